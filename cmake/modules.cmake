# One folder is one target. A module's headers are included as "name/header.hpp" and are found only by the targets
# that declare a dependency on it, so a wrong-way include does not compile.

# roost_module(name [PUBLIC targets...] [PRIVATE targets...]) makes roost_<name> from the folder's sources.
function(roost_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(includes ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${includes})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${includes}/${name} SYMBOLIC)
  if(sources)
    add_library(roost_${name} STATIC ${sources})
    target_include_directories(roost_${name} PUBLIC $<BUILD_INTERFACE:${includes}>)
    target_link_libraries(roost_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    if(ROOST_SANITIZE) # an outside project that links the library needs the runtime too
      target_link_options(roost_${name} INTERFACE -fsanitize=${ROOST_SANITIZE})
    endif()
  else()
    add_library(roost_${name} INTERFACE)
    target_include_directories(roost_${name} INTERFACE $<BUILD_INTERFACE:${includes}>)
    target_link_libraries(roost_${name} INTERFACE ${arg_PUBLIC})
  endif()
endfunction()

# Adds each folder below `parent` that has a CMakeLists.txt.
function(roost_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(NORMAL_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
