# find_package(ASC): makes ASC a language of CMake, as the vendor's package does, compiled by `aicsim cc`.

get_filename_component(AICSIM_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# Host files in plain C or C++ need the runtime too, under any of the vendor's library names.
foreach(folder "" isa/include sim/host/include forward)
  include_directories(SYSTEM "${AICSIM_PREFIX}/include/aicsim/${folder}")
endforeach()
link_directories("${AICSIM_PREFIX}/lib/aicsim")
link_libraries("${AICSIM_PREFIX}/lib/libaicsim.so")
