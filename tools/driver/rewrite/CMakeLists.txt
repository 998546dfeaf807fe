# It uses the standard library alone, since the kernels of every other target wait for it.
add_library(aicsim_rewrite STATIC host_names.cc pointer_locations.cc rewrite.cc tokens.cc)
target_include_directories(aicsim_rewrite PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(aicsim_tools PUBLIC aicsim_rewrite)

add_executable(aicsim-rewrite main.cc)
target_link_libraries(aicsim-rewrite PRIVATE aicsim_rewrite)
set_target_properties(aicsim-rewrite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
