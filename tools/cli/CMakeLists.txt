file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(aicsim ${sources})
target_link_libraries(aicsim PRIVATE aicsim_tools CLI11::CLI11)
# Argument parsing is never hot, and optimising CLI11 would take longer than any other file.
target_compile_options(aicsim PRIVATE -O0)
# Of an inline function's copies the linker keeps the first, which would be the unoptimised one from here.
target_link_options(aicsim PRIVATE $<TARGET_FILE:aicsim_sim>)
aicsim_unite_folders(aicsim)
