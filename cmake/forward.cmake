# The vendor spreads its declarations over many headers. Each path here becomes a file that includes the one of ours.

function(aicsim_forward header)
  foreach(path IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${headers}/forward/${path}.h CONTENT "#include <${header}>\n")
  endforeach()
endfunction()

aicsim_forward(acl/acl.h acl/acl_base acl/acl_rt)
aicsim_forward(tiling/platform/platform_ascendc.h platform/platform_ascendc platform/soc_spec
               utils/tiling/platform/platform_ascendc)
aicsim_forward(kernel_operator.h cpu_debug_launch kernel_operator_list_tensor_intf utils/debug/asc_printf
               utils/debug/asc_dump)
