cmake_minimum_required(VERSION 3.25)
project(aicsim VERSION 0.1.0 DESCRIPTION "Simulator, sanitizer and profiler for Ascend C vector kernels" LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/rewrite.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_subdirectory(isa)
add_subdirectory(sim)
add_subdirectory(tiling)
add_subdirectory(kernels)
add_subdirectory(kernels/host)
add_subdirectory(tools)

include(cmake/package.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
