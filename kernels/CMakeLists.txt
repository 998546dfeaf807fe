# The tile loop in schedule/ is compiled once for each chip.
add_library(aicsim_kernels_910b OBJECT)
aicsim_add_ascendc(aicsim_kernels_910b ARCH 2201 schedule ascend910b)
target_link_libraries(aicsim_kernels_910b PRIVATE aicsim_tiling)

add_library(aicsim_kernels STATIC $<TARGET_OBJECTS:aicsim_kernels_910b>)
aicsim_add_ascendc(aicsim_kernels schedule ascend950)
target_link_libraries(aicsim_kernels PUBLIC aicsim_tiling)

# What is inlined decides the scalar counts, so every preset compiles each chip's kernels as one file.
set_target_properties(aicsim_kernels aicsim_kernels_910b PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
