// The files that `roost new` writes, with @KEY@ for what it fills in.
#pragma once

#include <array>
#include <string_view>

namespace roost::cli {

struct ProjectFile {
  std::string_view name;
  std::string_view text;
};

inline constexpr std::string_view projectSteps = R"(  cmake -S . -B build && cmake --build build
  ctest --test-dir build
  roost deploy build/@NAME@.so      # with ROOST_HOME set to a running container's home
  roost send @NAME@.in world
  roost receive @NAME@.out --count 1
)";

inline constexpr std::array projectFiles{
    ProjectFile{"@NAME@.cpp", R"(#include <roost/roost.hpp>

class @CLASS@ : public roost::Handler {
 public:
  // Runs once for each pooled instance. The settings are in @NAME@.toml.
  explicit @CLASS@(roost::Context& context) : greeting_(context.setting<std::string>("greeting", "Hello")) {}

  // One transaction: returning commits it; throwing rolls it back, and the message is retried.
  void onMessage(const roost::Message& message, roost::Session& session) override {
    if (message.text().empty()) return session.reject("nobody to greet");
    session.send(roost::queue("@NAME@.out"), roost::textMessage(greeting_ + ", " + std::string(message.text())));
  }

 private:
  std::string greeting_;
};

ROOST_HANDLER(@CLASS@, .name = "@NAME@", .queue = "@NAME@.in");
)"},
    ProjectFile{"@NAME@_test.cpp", R"(#include <roost/testing.hpp>

#include <gtest/gtest.h>

TEST(@CLASS@, GreetsAsItsSettingsSay) {
  roost::testing::Container container;
  container.deploy("@NAME@", {.settings = {{"greeting", "Hi"}}});
  container.send("@NAME@.in", "world");
  EXPECT_EQ(container.sentTexts("@NAME@.out"), std::vector<std::string>{"Hi, world"});
}

TEST(@CLASS@, RejectsAnEmptyMessage) {
  roost::testing::Container container;
  container.deploy("@NAME@");
  container.send("@NAME@.in", "");
  EXPECT_EQ(container.deadLetters().at(0).reason(), "nobody to greet");
}
)"},
    ProjectFile{"@NAME@.toml", R"(# Deployed beside @NAME@.so; it overrides what ROOST_HANDLER declares.
[handler.@NAME@]
pool = 8

[handler.@NAME@.settings]
greeting = "Hello"
)"},
    ProjectFile{"CMakeLists.txt", R"cmake(cmake_minimum_required(VERSION 4.4)
project(@NAME@ LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

set(ROOST_GIT_URL @GIT@ CACHE STRING "Roost's repository; leave it empty to use an installed Roost")
set(ROOST_GIT_TAG @TAG@ CACHE STRING "The tag or commit to fetch")
if(ROOST_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Roost GIT_REPOSITORY ${ROOST_GIT_URL} GIT_TAG ${ROOST_GIT_TAG})
  FetchContent_MakeAvailable(Roost)
else()
  find_package(Roost REQUIRED HINTS @PREFIX@)
endif()

roost_add_plugin(@NAME@ @NAME@.cpp)
configure_file(@NAME@.toml @NAME@.toml COPYONLY) # `roost deploy` takes it from beside the library

find_package(GTest)
if(GTest_FOUND AND TARGET Roost::testing)
  enable_testing()
  add_executable(@NAME@_test @NAME@_test.cpp @NAME@.cpp)
  target_link_libraries(@NAME@_test PRIVATE Roost::testing GTest::gtest_main)
  add_test(NAME @NAME@ COMMAND @NAME@_test)
else()
  message(WARNING "The test is left out: it needs GoogleTest (Debian: libgtest-dev) and Roost::testing")
endif()
)cmake"},
    ProjectFile{".gitignore", "/build/\n"}};

}  // namespace roost::cli
