target_link_libraries(${target} PRIVATE aicsim_calibration)
