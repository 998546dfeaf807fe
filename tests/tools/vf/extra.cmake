aicsim_add_ascendc(${target} ${folder}/sources.asc)
