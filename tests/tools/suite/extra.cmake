set(kernels ${PROJECT_SOURCE_DIR}/kernels)
file(GLOB headers CONFIGURE_DEPENDS ${kernels}/schedule/*.h ${kernels}/ascend950/*.h)
aicsim_add_ascendc(${target} ${headers} ${CMAKE_CURRENT_LIST_DIR}/own_body.asc ${CMAKE_CURRENT_LIST_DIR}/tile_operation.asc)

add_library(${target}_910b OBJECT)
aicsim_add_ascendc(${target}_910b ARCH 2201 ${CMAKE_CURRENT_LIST_DIR}/tile_operation.asc)
target_compile_options(${target}_910b PRIVATE -O0)
target_link_libraries(${target}_910b PRIVATE aicsim_tools GTest::gtest)
target_link_libraries(${target} PRIVATE ${target}_910b)
