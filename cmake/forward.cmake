# The vendor spreads its declarations over many headers. Each path here becomes a file that includes one of ours.

# Each of NAMES, put for the @ in each of PATHS.
function(aicsim_forward header)
  cmake_parse_arguments(ARG "" "" "PATHS;NAMES" ${ARGN})
  foreach(pattern IN LISTS ARG_PATHS)
    foreach(name IN LISTS ARG_NAMES)
      string(REPLACE @ ${name} path ${pattern})
      file(CONFIGURE OUTPUT ${headers}/forward/${path}.h CONTENT "#include <${header}>\n")
    endforeach()
  endforeach()
endfunction()

aicsim_forward(acl/acl.h PATHS acl/acl_@ NAMES base rt prof)
aicsim_forward(platform/platform_info.h PATHS @
  NAMES platform/platform_ascendc platform/platform_infos_def platform/platform_info_def platform/soc_spec platform_info
        utils/tiling/platform/platform_ascendc)
aicsim_forward(tiling/tiling_api.h PATHS @ NAMES adv_api/tiling_api tiling_api)
aicsim_forward(tiling/template_argument.h PATHS @/template_argument NAMES ascendc/host_api/tiling utils/tiling)
aicsim_forward(register/op_impl_registry.h PATHS @
  NAMES base/registry/op_impl_space_registry_v2 error_manager/error_manager error_manager external/graph/types
        register/device_op_impl_registry register/op_impl_kernel_registry register/op_impl_registry_base
        register/register register/op_tiling_registry register/op_compile_info_base)
aicsim_forward(register/op_impl_registry.h PATHS graph/@
  NAMES ascend_string error_codes ge_error_codes operator operator_reg tensor utils/type_utils)
aicsim_forward(register/op_impl_registry.h PATHS runtime/@
  NAMES runtime_attrs tensor tiling_context)
aicsim_forward(register/op_impl_registry.h PATHS exe_graph/runtime/@ runtime/@
  NAMES compute_node_info continuous_vector expand_dims_type extended_kernel_context infer_datatype_context
        infer_shape_context infer_shape_range_context kernel_context kernel_run_context range runtime_tensor shape
        storage_format storage_shape stride tensor_data tiling_data tiling_parse_context)
aicsim_forward(register/op_def_registry.h PATHS register/op_@ NAMES config_registry def def_factory)
aicsim_forward(base/context_builder/op_context_builders.h PATHS op_@_context_builder base/context_builder/op_@_context_builder
  NAMES infer_datatype infer_shape infer_shape_range kernel_run tiling tiling_parse)
aicsim_forward(aclnn/acl_meta.h PATHS aclnn/@ NAMES aclnn_base)

# Kernels' tiling structs include this for the library's own, and host code includes those structs.
file(CONFIGURE OUTPUT ${headers}/forward/kernel_tiling/kernel_tiling.h
     CONTENT "#ifdef __NPU_ARCH__\n#include <kernel_operator.h>\n#else\n#include <tiling/tiling_api.h>\n\
using AscendC::tiling::TCubeTiling;\n#endif\n")
aicsim_forward(simt_api/asc_simt.h PATHS simt_api/@
  NAMES asc_bf16 asc_fp16 asc_fp8 common_functions device_atomic_functions device_functions device_sync_functions
        device_types device_warp_functions math_constants math_functions vector_functions)
aicsim_forward(simt_api/asc_simt.h PATHS simt_api/cpp/kernel_simt_@
  NAMES intf utils atomic_intf bessel_intf cast_intf cmp_intf common_intf math_intf print_intf transcendental_intf
        warp_level_intf)

aicsim_forward(kernel_operator.h PATHS @
  NAMES cpu_debug_launch kernel_fp16 kernel_bf16 kernel_log kernel_utils
        adv_api/kernel_api lib/kernel_api impl/dav_c220/kernel_operator_reg_others_impl)
aicsim_forward(kernel_operator.h PATHS utils/@ include/utils/@
  NAMES common_types debug/asc_assert debug/asc_dump debug/asc_printf debug/asc_time base/sys_constants base/sys_macros)
aicsim_forward(isa/api/c/tensor_api.h PATHS utils/std/@ include/utils/std/@
  NAMES algorithm cmath tuple type_traits utility)
aicsim_forward(isa/api/c/tensor_api.h PATHS impl/utils/std/@
  NAMES algorithm/max algorithm/min cmath/ceil_align cmath/ceil_division cmath/divide cmath/sqrt type_traits/enable_if
        type_traits/integral_constant type_traits/is_const type_traits/is_integral)
aicsim_forward(kernel_operator.h PATHS kernel_@ basic_api/kernel_@
  NAMES base_types basic_intf common cube_intf macros operator_intf prof_trace_intf tensor tpipe type vec_intf)
aicsim_forward(kernel_operator.h PATHS kernel_struct_@ basic_api/kernel_struct_@
  NAMES binary brcb data_copy fixpipe gather mm proposal transpose unary vdeq)
aicsim_forward(kernel_operator.h PATHS kernel_operator_@_intf basic_api/kernel_operator_@_intf
  NAMES atomic block_sync cache common data_copy determine_compute_sync dump_tensor limits list_tensor proposal scalar
        set_atomic swap_mem sys_var utils vec_binary vec_binary_scalar vec_brcb vec_cmpsel vec_createvecindex
        vec_duplicate vec_gather vec_gather_mask vec_mulcast vec_reduce vec_scatter vec_ternary_scalar vec_transpose
        vec_unary vec_vconv fixpipe mm mm_bitmode)
aicsim_forward(kernel_operator.h PATHS reg_compute/kernel_reg_compute_@ basic_api/reg_compute/kernel_reg_compute_@
  NAMES intf utils)
aicsim_forward(lib/matmul_intf.h PATHS matmul/@ lib/matmul/@ lib/matrix/matmul/@ adv_api/matmul/@
  NAMES constant_tiling matmul matmul_client matmul_config matmul_intf tiling)
aicsim_forward(tiling/tiling_api.h PATHS tiling/matmul/@ lib/matmul/@ adv_api/matmul/@
  NAMES bmm_tiling matmul_tiling matmul_tiling_base matmul_tilingdata)

function(aicsim_forward_library group)
  aicsim_forward(kernel_operator.h PATHS adv_api/${group}/@ lib/${group}/@ lib/${group}/kernel_operator_@_intf
                 NAMES ${ARGN})
  aicsim_forward(tiling/tiling_api.h PATHS tiling/${group}/@_tiling adv_api/${group}/@_tiling lib/${group}/@_tiling
                 NAMES ${ARGN})
endfunction()
aicsim_forward_library(math
  acos acosh asin asinh atan atanh axpy ceil clamp cos cosh cumsum digamma erf erfc exp floor fma fmod frac hypot
  is_finite is_inf is_nan lgamma log philox power rint round sign sin sincos sinh tan tanh trunc where xor
  bitwise_and bitwise_not bitwise_or bitwise_xor logical_and logical_ands logical_not logical_or logical_ors logical_xor)
aicsim_forward_library(activation
  geglu gelu logsoftmax reglu sigmoid silu simplesoftmax softmax softmaxflash softmaxflashv2 softmaxflashv3 softmaxgrad
  swiglu swish)
aicsim_forward_library(normalization
  batchnorm deepnorm groupnorm layernorm layernormgrad layernormgradbeta normalize rmsnorm welfordfinalize)
aicsim_forward_library(quantization antiquantize ascend_antiquant ascend_dequant ascend_quant dequantize quantize)
aicsim_forward_library(reduce mean reduce reduce_xor_sum sum)
aicsim_forward_library(transpose confusion_transpose transdata)
aicsim_forward_library(filter dropout)
aicsim_forward_library(select selectwithbytesmask)
aicsim_forward_library(utils init_global_memory)
aicsim_forward_library(pad broadcast pad)
aicsim_forward_library(index arithprogression)
aicsim_forward_library(sort sort topk)
aicsim_forward_library(sigmoid sigmoid)

aicsim_forward(c_api/asc_simd.h PATHS c_api/@ include/c_api/@
  NAMES utils_intf atomic/atomic cache_ctrl/cache_ctrl misc/misc scalar_compute/scalar_compute sync/sync sys_var/sys_var
        vector_compute/vector_compute vector_datamove/vector_datamove reg_compute/reg_convert reg_compute/reg_load
        reg_compute/reg_store reg_compute/reg_vector cube_compute/cube_compute cube_datamove/cube_datamove)
aicsim_forward(c_api/asc_simd.h PATHS include/c_api/@ NAMES asc_simd)
