aicsim_add_ascendc(${target} ${folder}/compiler.asc)
