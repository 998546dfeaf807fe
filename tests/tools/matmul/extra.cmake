add_dependencies(${target} aicsim)
