# What the service installs besides the program, and how CPack packs it.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_custom_command(
  OUTPUT roost.1.gz roost.bash
  COMMAND roost manual > roost.1
  COMMAND gzip -9nf roost.1
  COMMAND roost completion > roost.bash
  DEPENDS roost
  COMMENT "Writing the man page and the bash completion")
add_custom_target(roost_manual ALL DEPENDS roost.1.gz roost.bash)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${generated}/roost.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT service)
install(FILES ${generated}/roost.bash RENAME roost DESTINATION share/bash-completion/completions COMPONENT service)
install(FILES roost.service DESTINATION lib/systemd/system COMPONENT service)
install(FILES sysusers.conf RENAME roost.conf DESTINATION lib/sysusers.d COMPONENT service)
install(FILES tmpfiles.conf RENAME roost.conf DESTINATION lib/tmpfiles.d COMPONENT service)
install(FILES roost.toml DESTINATION share/roost COMPONENT service)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/roost COMPONENT service)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME roost)
set(CPACK_PACKAGE_CONTACT "The Roost developers <roost@example.invalid>")
set(CPACK_PACKAGE_FILE_NAME roost-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_COMPONENTS_ALL service sdk)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_COMPONENT_SERVICE_DESCRIPTION "The container, its commands and the ready-made plugins, as a systemd service.")
set(CPACK_COMPONENT_SDK_DESCRIPTION "Headers, libraries and the CMake package for writing handlers and clients.")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_SERVICE_PACKAGE_NAME roost)
set(CPACK_DEBIAN_SERVICE_PACKAGE_SECTION net)
set(CPACK_DEBIAN_SERVICE_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVICE_PACKAGE_DEPENDS "procps, systemd | systemd-sysusers, systemd | systemd-tmpfiles")
set(CPACK_DEBIAN_SERVICE_PACKAGE_SUGGESTS roost-dev)
file(GLOB CPACK_DEBIAN_SERVICE_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_SDK_PACKAGE_NAME roost-dev)
set(CPACK_DEBIAN_SDK_PACKAGE_SECTION libdevel)
# A handler needs only a compiler; the client, the test kit and SQL need the rest.
set(CPACK_DEBIAN_SDK_PACKAGE_RECOMMENDS
    "roost, libboost-json1.81-dev, libboost-url1.81-dev, libgtest-dev, libsoci-dev, libssl-dev, \
libtomlplusplus-dev, zlib1g-dev")
include(CPack)
