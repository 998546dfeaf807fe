aicsim_layer(aicsim_host_operators)
set_source_files_properties(rows.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # It includes itself once per instruction set.
target_link_libraries(aicsim_host_operators PUBLIC aicsim_tiling PRIVATE Threads::Threads)
target_include_directories(aicsim_host_operators SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(aicsim_kernels INTERFACE aicsim_host_operators)
