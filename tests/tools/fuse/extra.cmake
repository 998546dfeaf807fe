# The tests build programs against the runtime.
add_dependencies(${target} aicsim)
