find_package(GTest REQUIRED)

# roost_test(name targets...) makes the GoogleTest program <name>_test from the folder's *_test.cpp files.
function(roost_test name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0) # the code under test is optimized; the tests compile faster without
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

roost_add_folders(.)
