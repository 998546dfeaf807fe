# The package is plain Python that runs bin/aicsim, so building it takes only links.
file(GLOB modules CONFIGURE_DEPENDS aicsim/*.py aicsim/py.typed)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/aicsim)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${PROJECT_BINARY_DIR}/python/aicsim/${name} SYMBOLIC)
endforeach()
install(FILES ${modules} DESTINATION python/aicsim)
