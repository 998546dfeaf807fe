file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(aicsim ${sources})
target_link_libraries(aicsim PRIVATE aicsim_tools CLI11::CLI11)
# Argument parsing is never hot, and optimising CLI11 would take longer than any other file.
target_compile_options(aicsim PRIVATE -O0)
aicsim_unite_folders(aicsim)
