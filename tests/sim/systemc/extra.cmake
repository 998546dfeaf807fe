target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/examples/systemc/channels.cc)
target_link_libraries(${target} PRIVATE PkgConfig::systemc)
