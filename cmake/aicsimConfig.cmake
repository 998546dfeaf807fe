# find_package(aicsim): aicsim::aicsim is the simulator as a library, and aicsim::cli is the command.

if(TARGET aicsim::aicsim)
  return()
endif()
get_filename_component(AICSIM_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(AICSIM_INCLUDE_DIRS / /isa/include /sim/host/include /forward)
list(TRANSFORM AICSIM_INCLUDE_DIRS PREPEND "${AICSIM_PREFIX}/include/aicsim")

add_library(aicsim::aicsim INTERFACE IMPORTED)
set_target_properties(aicsim::aicsim PROPERTIES
  INTERFACE_LINK_LIBRARIES "${AICSIM_PREFIX}/lib/libaicsim.so"
  INTERFACE_INCLUDE_DIRECTORIES "${AICSIM_INCLUDE_DIRS}"
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_COMPILE_OPTIONS "-ffp-contract=off;-fno-strict-aliasing;-Wno-psabi")

add_executable(aicsim::cli IMPORTED)
set_target_properties(aicsim::cli PROPERTIES IMPORTED_LOCATION "${AICSIM_PREFIX}/bin/aicsim")
