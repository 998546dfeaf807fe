# A project as it would be written for the vendor's toolkit. With aicsim on PATH:
#
#   cmake -S examples -B /tmp/examples && cmake --build /tmp/examples && /tmp/examples/add
cmake_minimum_required(VERSION 3.16)
set(CMAKE_ASC_ARCHITECTURES dav-3510 CACHE STRING "dav-3510 or dav-2201")
find_package(ASC REQUIRED)
project(examples LANGUAGES ASC)

add_executable(add add.asc)
