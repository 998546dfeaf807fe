set(CHIPS "ascend910b" "ascend950")
set(FOLDERS "arch22" "arch35")
add_all_modules_sources(OPTYPE pick COMPUTE_UNIT ${CHIPS} TILING_DIR ${FOLDERS})
add_kernel_sources(KERNEL_SRC arch35/pick_950.cpp COMPUTE_UNITS ascend950 AUTO_SYNC false
                   OPTIONS "-DMARK=7" "-mllvm -some-tuning")
