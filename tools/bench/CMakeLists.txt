aicsim_layer(aicsim_bench_loops EXCLUDE "main.cc")
set_target_properties(aicsim_bench_loops PROPERTIES UNITY_BUILD OFF)
target_link_libraries(aicsim_bench_loops PUBLIC aicsim_isa)
target_include_directories(aicsim_bench_loops SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

add_executable(aicsim-bench main.cc)
aicsim_add_ascendc(aicsim-bench kernels.asc)
target_link_libraries(aicsim-bench PRIVATE aicsim_tools aicsim_bench_loops)
