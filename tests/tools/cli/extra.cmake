target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json)

# The Python package, under the system's Python, for which Debian packages pytest and numpy.
if(NOT AICSIM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  find_program(AICSIM_PYTHON python3 HINTS /usr/bin)
  add_test(NAME tools_python_test COMMAND ${AICSIM_PYTHON} -m pytest -q WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(tools_python_test PROPERTIES LABELS tools
                       ENVIRONMENT "${environment};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
