# find_package(ASC): makes ASC a language of CMake, as the vendor's package does, compiled by `aicsim cc`.

include("${CMAKE_CURRENT_LIST_DIR}/../aicsim/aicsimConfig.cmake")
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

# Host files in plain C or C++ need the runtime too, under any of the vendor's library names.
include_directories(SYSTEM ${AICSIM_INCLUDE_DIRS})
link_directories("${AICSIM_PREFIX}/lib/aicsim")
link_libraries("${AICSIM_PREFIX}/lib/libaicsim.so")

function(ascendc_compile_definitions)
  target_compile_definitions(${ARGV})
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/npu_op.cmake")
