# Each file of loops includes itself once per instruction set, so they cannot be united.
file(GLOB loops CONFIGURE_DEPENDS *loops.cc)
add_library(aicsim_bench_loops STATIC ${loops})
set_target_properties(aicsim_bench_loops PROPERTIES UNITY_BUILD OFF)
target_link_libraries(aicsim_bench_loops PUBLIC aicsim_isa)
target_include_directories(aicsim_bench_loops SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

add_executable(aicsim-bench main.cc table.cc layer_table.cc family_table.cc thread_table.cc command_table.cc workbench.cc)
aicsim_add_ascendc(aicsim-bench kernels.asc layers.asc families.asc threads.asc cube_table.asc scaling_table.asc)
target_compile_definitions(aicsim-bench PRIVATE AICSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(aicsim-bench aicsim)  # It times the commands too.
target_link_libraries(aicsim-bench PRIVATE aicsim_tools aicsim_bench_loops ${CMAKE_DL_LIBS})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/aicsim-bench.rewritten/tools/dev/bench/families.asc.cc
                            ${CMAKE_CURRENT_BINARY_DIR}/aicsim-bench.rewritten/tools/dev/bench/scaling_table.asc.cc
                            ${CMAKE_CURRENT_BINARY_DIR}/aicsim-bench.rewritten/tools/dev/bench/cube_table.asc.cc
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
