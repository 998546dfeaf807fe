aicsim_layer(aicsim_isa)
target_include_directories(aicsim_isa PUBLIC ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_link_libraries(aicsim_isa PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash)

# Highway's headers suffice: see lanes/targets.h.
target_include_directories(aicsim_isa SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
# Unoptimised intrinsics are too slow even for tests. Each loop file includes itself once per instruction set.
file(GLOB lanes CONFIGURE_DEPENDS lanes/*.cc)
set_source_files_properties(${lanes} PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;$<$<CONFIG:Dev>:-O1>" SKIP_UNITY_BUILD_INCLUSION ON)
if(AICSIM_SANITIZE)  # These checks would take minutes to compile into loops that only touch their arguments.
  set_property(SOURCE ${lanes} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope -fno-sanitize=thread)
  # Lanes take any address, and Highway's portable loads index it as it is.
  set_property(SOURCE ${lanes} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=alignment)
endif()
