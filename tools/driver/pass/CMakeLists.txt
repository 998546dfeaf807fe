# The plugin runs inside clang, on the machine that builds, and takes LLVM's symbols from there.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(aicsim_pass MODULE ${sources})
aicsim_compile_with_clang(aicsim_pass)
target_include_directories(aicsim_pass PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(aicsim_pass SYSTEM PRIVATE ${AICSIM_LLVM_HEADERS})
# Its time goes in LLVM's own code, and every kernel waits for it to be built.
target_compile_options(aicsim_pass PRIVATE -O0 -fno-rtti -fno-exceptions -fvisibility=hidden -fno-sanitize=all)
target_link_options(aicsim_pass PRIVATE -fno-sanitize=all)
set_source_files_properties(layout.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fexceptions)
set_target_properties(aicsim_pass PROPERTIES PREFIX "" OUTPUT_NAME pass LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/aicsim
                      CXX_LINKER_LAUNCHER "sh;${PROJECT_SOURCE_DIR}/cmake/replace-compiler;${AICSIM_CLANG}")
