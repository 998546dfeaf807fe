file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/schedule/*.h ${PROJECT_SOURCE_DIR}/kernels/ascend950/*.h)
aicsim_add_ascendc(${target} ${headers} ${CMAKE_CURRENT_LIST_DIR}/own_kernels.asc)
