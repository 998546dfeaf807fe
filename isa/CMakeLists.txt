aicsim_layer(aicsim_isa)
target_include_directories(aicsim_isa PUBLIC ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_link_libraries(aicsim_isa PUBLIC fmt::fmt PRIVATE hwy::hwy PkgConfig::xxhash)
