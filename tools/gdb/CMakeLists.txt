configure_file(printers.py ${PROJECT_BINARY_DIR}/share/aicsim/printers.py COPYONLY)
install(FILES printers.py DESTINATION share/aicsim)
