aicsim_layer(aicsim_sim EXCLUDE ^host/exits/)
aicsim_cold_folders(aicsim_sim -Og host io profile timeline)
aicsim_cold_folders(aicsim_sim -O0 framework)
target_link_libraries(aicsim_sim PUBLIC aicsim_isa
  PRIVATE Threads::Threads Boost::context PkgConfig::systemc PkgConfig::xxhash nlohmann_json::nlohmann_json)
# From its headers alone: Debian's library is not optimised, and takes a third of a small run to read a chip.
target_include_directories(aicsim_sim SYSTEM PRIVATE $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
# Debian builds SystemC as C++17, and the library checks that when linking.
target_compile_definitions(aicsim_sim PRIVATE SC_CPLUSPLUS=201703L)
target_include_directories(aicsim_sim PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# A built-in chip is the TOML files of its folder, in name order.
foreach(chip ascend950 ascend910b)
  file(GLOB parts CONFIGURE_DEPENDS chips/${chip}/*.toml)
  aicsim_embed(${CMAKE_CURRENT_BINARY_DIR}/chips/${chip}.inc ${parts})
endforeach()
aicsim_embed(${CMAKE_CURRENT_BINARY_DIR}/chips/parts.inc chips/parts.toml)
