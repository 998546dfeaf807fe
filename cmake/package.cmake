# What users' programs are built against. The build tree is laid out like an installation, and the driver finds all
# of it from its own path:
#
#   bin/aicsim   lib/libaicsim.so   include/aicsim/{isa,sim,...}   lib/cmake/{aicsim,ASC}

# The layers' objects, not their whole archives: CMake may name an archive twice, which only mold forgives.
set(layers aicsim_isa aicsim_sim aicsim_tiling aicsim_kernels aicsim_kernels_910b)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(aicsim_runtime SHARED ${objects} sim/host/exits/exits.cc)
target_link_libraries(aicsim_runtime PRIVATE aicsim_sim aicsim_kernels)
# Calls within the library bind directly, and its exit handler outlives a dlclose.
target_link_options(aicsim_runtime PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(aicsim_runtime PROPERTIES OUTPUT_NAME aicsim)
add_dependencies(aicsim aicsim_runtime aicsim_pass)

# The runtime stands in for the vendor's libraries, so each of those is an empty archive.
foreach(name acl_rt ascend_dump ascendalog ascendc_runtime ascendcl c_sec error_manager graph_base mmpa nnopbase platform profapi
             register runtime tiling_api unified_dlog)
  file(CONFIGURE OUTPUT lib/aicsim/lib${name}.a CONTENT "!<arch>\n")
endforeach()

set(headers ${PROJECT_BINARY_DIR}/include/aicsim)
file(MAKE_DIRECTORY ${headers})
set(public_layers isa sim tiling kernels)
foreach(layer IN LISTS public_layers)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${headers}/${layer} SYMBOLIC)
endforeach()
include(cmake/forward.cmake)

file(GLOB files CONFIGURE_DEPENDS cmake/ASC/*)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} lib/cmake/ASC/${name} COPYONLY)
endforeach()
configure_file(cmake/aicsimConfig.cmake lib/cmake/aicsim/aicsimConfig.cmake COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(lib/cmake/aicsim/aicsimConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS aicsim aicsim_runtime RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/aicsim ${PROJECT_BINARY_DIR}/lib/cmake DESTINATION lib)
install(DIRECTORY ${public_layers} ${headers}/forward DESTINATION include/aicsim
        FILES_MATCHING PATTERN "*.h" PATTERN "*.def" PATTERN chips EXCLUDE)
install(DIRECTORY kernels DESTINATION include/aicsim FILES_MATCHING PATTERN "*.cc")  # Reports quote them.
install(DIRECTORY docs examples DESTINATION share/doc/aicsim)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md NOTICE DESTINATION share/doc/aicsim)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The aicsim project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${AICSIM_CLANG_MAJOR}, binutils")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
