# Each folder tests/LAYER/AREA that holds *_test.cc files is one binary, LAYER_AREA_test, linked to that layer.
# A folder may add to its target, ${target}, in a file named extra.cmake.
find_package(GTest REQUIRED)

file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
list(TRANSFORM folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES folders)

set(environment AICSIM=$<TARGET_FILE:aicsim> XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
if(AICSIM_SANITIZE)
  # Programs load aicsim's runtime, so they need the same sanitizer's. The checks of UBSan would count as scalar work.
  string(REPLACE ",undefined" "" sanitizer ${AICSIM_SANITIZE})
  list(APPEND environment "AICSIM_CXX=${AICSIM_CLANG} -fsanitize=${sanitizer}" ASAN_OPTIONS=handle_segv=0)
endif()

foreach(folder IN LISTS folders)
  string(REGEX MATCH "^[^/]+" layer ${folder})
  string(REPLACE "/" "_" target ${folder}_test)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE aicsim_${layer} GTest::gmock GTest::gtest_main)
  # Tests spend their time in the libraries, so optimising them would only slow the build.
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${target} PROPERTIES LABELS ${layer} ENVIRONMENT "${environment}")
  file(GLOB extra CONFIGURE_DEPENDS ${folder}/extra.cmake)
  if(extra)
    include(${extra})
  endif()
endforeach()

# On x86-64 the tests above use AVX2 where the host has it. These repeat those that compute values, on portable lanes.
function(repeat_portably target filter)
  add_test(NAME ${target}_portable COMMAND ${target} --gtest_brief=1 --gtest_filter=${filter}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${target}_portable PROPERTIES LABELS portable ENVIRONMENT "${environment};AICSIM_HOST_SIMD=off")
endfunction()
repeat_portably(isa_library_test *)
repeat_portably(isa_memory_test *)
repeat_portably(isa_reg_test *)
repeat_portably(tools_tensor_test HostOperators.*)
repeat_portably(tools_cli_test Cases.TheSuiteIsRightClean*)
