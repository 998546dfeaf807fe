target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/sim/host/include)
# The size functions ask the host runtime for the chip, and some tests run the sanitizer.
target_link_libraries(${target} PRIVATE aicsim_sim)
