# Built only on request, and for the accuracy test.
pkg_check_modules(nlopt REQUIRED IMPORTED_TARGET nlopt)
add_library(aicsim_calibration STATIC EXCLUDE_FROM_ALL
  cases.cc description.cc fit.cc instructions.cc measurements.cc recording.cc report.cc)
aicsim_unite_folders(aicsim_calibration)
aicsim_cold_folders(aicsim_calibration -Og calibrate)
target_link_libraries(aicsim_calibration PUBLIC aicsim_tools PRIVATE nlohmann_json::nlohmann_json PkgConfig::nlopt)

set(chips 950 910b)
set(architectures 3510 2201)
foreach(chip arch IN ZIP_LISTS chips architectures)
  add_library(aicsim_calibration_${chip} STATIC EXCLUDE_FROM_ALL)
  target_link_libraries(aicsim_calibration_${chip} PRIVATE aicsim_isa)
  aicsim_add_ascendc(aicsim_calibration_${chip} ARCH ${arch} kernels/ascend${chip}.asc kernels/cube.asc kernels/softmax.h)
  target_link_libraries(aicsim_calibration PRIVATE aicsim_calibration_${chip})
endforeach()
aicsim_add_ascendc(aicsim_calibration_950 ARCH 3510 kernels/threads.asc)

add_executable(aicsim-calibrate EXCLUDE_FROM_ALL main.cc)
target_link_libraries(aicsim-calibrate PRIVATE aicsim_calibration)
target_compile_definitions(aicsim-calibrate PRIVATE AICSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
