# A folder with its own CMakeLists.txt builds its own targets; the rest, less the command line, is one library.
file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt driver/*/CMakeLists.txt)
list(TRANSFORM lists REPLACE "/CMakeLists.txt" "" OUTPUT_VARIABLE own_folders)
list(JOIN own_folders "|" own_pattern)

aicsim_layer(aicsim_tools EXCLUDE "^(${own_pattern})/")
aicsim_cold_folders(aicsim_tools -O0 calls cases driver fuse operator process report suite tuner)
aicsim_cold_folders(aicsim_tools -Og vf)
target_link_libraries(aicsim_tools PUBLIC aicsim_sim aicsim_kernels PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)
target_compile_definitions(aicsim_tools PUBLIC AICSIM_VERSION="${PROJECT_VERSION}")
list(JOIN AICSIM_DEVICE_FLAGS " " device_flags)
file(CONFIGURE OUTPUT driver/clang.inc CONTENT [[
constexpr const char* kClangPath = "@AICSIM_CLANG@";
constexpr int kClangMajor = @AICSIM_CLANG_MAJOR@;
constexpr const char* kDeviceFlags = "@device_flags@";
]] @ONLY)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/report/page)
aicsim_embed(${CMAKE_CURRENT_BINARY_DIR}/page/head.inc ${page}/head.html)
aicsim_embed(${CMAKE_CURRENT_BINARY_DIR}/page/scripts.inc ${page}/elements.js ${page}/timeline.js ${page}/source.js
             ${page}/charts.js ${page}/sections.js)
target_include_directories(aicsim_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

foreach(folder IN LISTS own_folders)
  add_subdirectory(${folder})
endforeach()
