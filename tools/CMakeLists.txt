# A folder with its own CMakeLists.txt builds its own targets; the rest, less the command line, is one library.
file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM lists REPLACE "/CMakeLists.txt" "" OUTPUT_VARIABLE own_folders)
list(JOIN own_folders "|" own_pattern)

aicsim_layer(aicsim_tools EXCLUDE "^(${own_pattern})/")
target_link_libraries(aicsim_tools PUBLIC aicsim_sim aicsim_kernels PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)
target_compile_definitions(aicsim_tools PUBLIC AICSIM_VERSION="${PROJECT_VERSION}")

foreach(folder IN LISTS own_folders)
  add_subdirectory(${folder})
endforeach()
