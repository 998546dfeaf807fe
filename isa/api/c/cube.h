// The cube core's C API. Each call is one of the basic API, on pointers and with its fields spelt out.
#pragma once

#include <cstdint>

#include "isa/api/c/copy.h"
#include "isa/api/cube/cube.h"

union asc_fill_value_config {
  uint64_t config = 0;
  __extension__ struct {
    uint64_t repeat : 15, reserved1 : 1, blk_num : 15, reserved2 : 1, dst_gap : 15, reserved3 : 17;
  };
};
union asc_load3d_v2_config {
  uint64_t config = 1 << 16;
  __extension__ struct {
    uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1, reserved2 : 39;
  };
};
union asc_l13d_fmatrix_config {
  uint64_t config = 0;
  __extension__ struct {
    uint16_t l1_height, l1_width;
    uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
  };
};
union asc_set_l0c_copy_params_config {
  uint64_t config = 0;
  __extension__ struct {
    uint16_t nd_num, src_nd_stride, dst_nd_stride;
  };
};
inline constexpr asc_fill_value_config ASC_FILL_VALUE_DEFAULT_CFG{};
inline constexpr asc_load3d_v2_config ASC_DEFAULT_LOAD3D_V2_CONFIG{};
inline constexpr asc_l13d_fmatrix_config ASC_DEFAULT_L13D_FMATRIX_CONFIG{};
inline constexpr asc_set_l0c_copy_params_config ASC_DEFAULT_SET_L0C_COPY_PARAMS_CFG{};

namespace aicsim::isa::cube {

// `address` is that of an array or a tensor, which knows its memory. Any other is an offset in `space`, in its low
// bits.
Operand OperandAt(uintptr_t address, Space space, DType dtype);

template <class T>
constexpr DType PointedDType() {
  return kDType<std::conditional_t<std::is_void_v<T>, uint8_t, std::remove_cv_t<T>>>;
}
template <class T>
Operand At(T* pointer, Space space) {
  return OperandAt(reinterpret_cast<uintptr_t>(pointer), space, PointedDType<T>());
}
template <class T>
Operand InGm(T* pointer, raw::L2Mode l2 = 0) {
  return {GmRef{pointer, l2.bypass}, PointedDType<T>()};
}
template <class T>
Operand InUb(T* pointer, bool second_core = false) {
  Operand operand(UbRefOf(pointer), PointedDType<T>());
  operand.vector_core = second_core ? 1 : 0;
  return operand;
}

// On the 950 its unit is half that of DataCopy.
void CopyToFixpipeBuffer(Call call, const Operand& to, const Operand& from, const Bursts& bursts);
// The 950's copies into L1, whose strides count bytes. They take the rest from the core's modes.
void CopyToStripsAsSet(Call call, const Operand& to, const Operand& from, bool by_columns, uint64_t pitch_bytes,
                       uint16_t rows, uint32_t columns, uint64_t matrix_bytes, bool small_c0);
void CopyPitchedRows(Call call, const Operand& to, const Operand& from, const Bursts& pitches, Padding padding);
// The high half of `c` may be the address of a bias.
void MultiplyAt(Call call, uintptr_t c, DType sums, Operand a, Operand b, AscendC::MmadParams params, bool option,
                Product product);

// The fields that all copies out of L0C have. `others` is not 0 if the call asks for more than the model has.
struct SumsCopy {
  uint16_t columns, rows;
  uint32_t destination_stride;
  uint16_t source_strip_rows;
  uint8_t unit_flag;
  uint64_t mode;
  uint8_t relu;
  bool splits_channels, to_rows, to_columns = false;
  uint64_t others = 0;
  uint8_t split = 0;
};
void UnloadAsSet(Call call, const Operand& to, const Operand& from, const SumsCopy& copy);

}  // namespace aicsim::isa::cube

// A call, and its twin that waits for it. T, U and V are for its parameters to use.
#define AICSIM_CUBE_FORM(name, parameters, ...)             \
  template <class T = void, class U = void, class V = void> \
  void name(AICSIM_LIST parameters, AICSIM_SITE) {          \
    using namespace aicsim::isa;                            \
    using namespace aicsim::isa::cube;                      \
    const Call call{#name, site};                           \
    __VA_ARGS__;                                            \
  }
#define AICSIM_CUBE_CALL(name, parameters, ...)   \
  AICSIM_CUBE_FORM(name, parameters, __VA_ARGS__) \
  AICSIM_CUBE_FORM(name##_sync, parameters, __VA_ARGS__; pipe_barrier(PIPE_ALL, site))

// clang-format off
#define AICSIM_BURSTS int64_t count, int64_t length, int64_t src_gap, int64_t dst_gap
#define AICSIM_BURST_COPY(name, Copy, to, from)                                                \
  AICSIM_CUBE_CALL(name, (T* dst, U* src, uint32_t bytes), CopyRun(call, to, from, bytes))     \
  AICSIM_CUBE_CALL(name, (T* dst, U* src, AICSIM_BURSTS), Copy(call, to, from, {count, length, src_gap, dst_gap}))
AICSIM_BURST_COPY(asc_copy_l12fb, CopyToFixpipeBuffer, At(dst, Space::kFixpipe), At(src, Space::kL1))
AICSIM_BURST_COPY(asc_copy_l12gm, CopyBursts, InGm(dst), At(src, Space::kL1))
AICSIM_BURST_COPY(asc_copy_ub2l1, CopyBursts, At(dst, Space::kL1), InUb(src))
#undef AICSIM_BURST_COPY
AICSIM_CUBE_CALL(asc_copy_l12ub, (T* dst, U* src, bool second_core, AICSIM_BURSTS),
                 CopyBursts(call, InUb(dst, second_core), At(src, Space::kL1), {count, length, src_gap, dst_gap}))
AICSIM_CUBE_CALL(asc_copy_l12bt, (uint64_t dst, T* src, uint32_t bytes),
                 CopyRun(call, OperandAt(dst, Space::kBias, DType::kF32), At(src, Space::kL1), bytes))
AICSIM_CUBE_CALL(asc_copy_l12bt, (uint64_t dst, T* src, uint16_t widens, AICSIM_BURSTS),
                 Operand from = At(src, Space::kL1);
                 if (widens == 0 || from.dtype != DType::kBF16) from.dtype = widens != 0 ? DType::kF16 : DType::kF32;
                 CopyBursts(call, OperandAt(dst, Space::kBias, DType::kF32), from, {count, length, src_gap, dst_gap}))

// A whole number is 32 bits of the pattern.
#define AICSIM_FILL(name, space)                                                                           \
  AICSIM_CUBE_CALL(name, (T* dst, U value, const asc_fill_value_config& config),                           \
                   Operand to = At(dst, space);                                                            \
                   to.dtype = std::is_integral_v<U> ? DType::kU32 : kDType<U>;                             \
                   FillBlocks(call, to, config.repeat, config.blk_num, config.dst_gap, BitsOfScalar(value)))
AICSIM_FILL(asc_fill_l1, Space::kL1)
AICSIM_FILL(asc_fill_l0a, Space::kL0A)
AICSIM_FILL(asc_fill_l0b, Space::kL0B)
#undef AICSIM_FILL

#define AICSIM_UNFOLD(name, space)                                                                                  \
  AICSIM_CUBE_CALL(name, (T* dst, U* src, uint16_t k, uint16_t m, uint16_t first_k, uint16_t first_m,               \
                          uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h,                   \
                          uint8_t dilation_w, uint8_t dilation_h, bool wide, bool tall, bool turns, bool right,     \
                          uint16_t channels),                                                                       \
                   LoadUnfolded(call, At(dst, space), At(src, Space::kL1),                                          \
                                Unfolding{{}, 0, 0, channels, k, m, first_k, first_m, stride_w, stride_h, filter_w, \
                                          filter_h, dilation_w, dilation_h, turns, false, wide, tall, right}))
AICSIM_UNFOLD(asc_copy_l12l0a, Space::kL0A)
AICSIM_UNFOLD(asc_copy_l12l0b, Space::kL0B)
#undef AICSIM_UNFOLD

// `option` is k_direction_align on the 910B, and disable_gemv on the 950.
#define AICSIM_MMAD(name, product, ...)                                                                          \
  AICSIM_CUBE_CALL(name, (T* c, U* a, V* b, uint16_t m, uint16_t k, uint16_t n, __VA_ARGS__, bool from_bias,     \
                          bool from_zero),                                                                       \
                   MultiplyAt(call, reinterpret_cast<uintptr_t>(c), kDType<T>, At(a, Space::kL0A),               \
                              At(b, Space::kL0B), {m, n, k, unit_flag, from_bias, from_zero}, option, Product::product))
AICSIM_MMAD(asc_mmad, kPlain, uint8_t unit_flag, bool option)

// What follows the strides in a copy out of L0C.
#define AICSIM_SUMS T* dst, U* src, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride
#define AICSIM_CONVERSION uint8_t unit_flag, uint64_t mode, uint8_t relu, bool splits, bool to_rows
#define AICSIM_SUMS_COPY n, m, dst_stride, src_stride, unit_flag, mode, relu, splits, to_rows

inline namespace AICSIM_ARCH {
#if __NPU_ARCH__ == 2201

#define AICSIM_FRACTALS(name, space, from)                                                                        \
  AICSIM_CUBE_CALL(name, (T* dst, U* src, uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap), \
                   LoadFractals(call, At(dst, space), from, {first, repeats, src_stride, 0, dst_gap, false, 0}))
AICSIM_FRACTALS(asc_copy_gm2l0a, Space::kL0A, InGm(src))
AICSIM_FRACTALS(asc_copy_gm2l0b, Space::kL0B, InGm(src))
AICSIM_FRACTALS(asc_copy_l12l0a, Space::kL0A, At(src, Space::kL1))
AICSIM_FRACTALS(asc_copy_l12l0b, Space::kL0B, At(src, Space::kL1))
#undef AICSIM_FRACTALS

AICSIM_CUBE_CALL(asc_copy_gm2l1, (T* dst, U* src, uint32_t bytes), CopyRun(call, At(dst, Space::kL1), InGm(src), bytes))
// Pointers of one type choose the load of fractals, whose four fields are those of asc_copy_gm2l0a.
AICSIM_CUBE_CALL(asc_copy_gm2l1, (T* dst, U* src, uint16_t a, uint16_t b, uint16_t c, uint16_t dst_gap),
                 std::is_same_v<T, U> && !std::is_void_v<T>
                     ? LoadFractals(call, At(dst, Space::kL1), InGm(src), {a, uint8_t(b), c, 0, dst_gap, false, 0})
                     : CopyBursts(call, At(dst, Space::kL1), InGm(src), {a, b, c, dst_gap}))
AICSIM_CUBE_CALL(asc_copy_gm2l1_nd2nz, (T* dst, U* src, uint16_t matrices, uint16_t rows, uint16_t columns,
                                        uint16_t src_matrix, uint16_t src_row, uint16_t dst_strip, uint16_t dst_row,
                                        uint16_t dst_matrix),
                 RowsToStrips(call, At(dst, Space::kL1), InGm(src),
                              {matrices, rows, columns, src_matrix, src_row, dst_strip, dst_row, dst_matrix}))

#define AICSIM_SQUARES(name, space)                                                                               \
  AICSIM_CUBE_CALL(name, (T* dst, U* src, uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap, \
                          bool backwards, uint16_t dst_fractal_gap),                                              \
                   LoadSquares(call, At(dst, space), At(src, Space::kL1),                                         \
                               {first, repeats, src_stride, dst_gap, dst_fractal_gap, backwards}, nullptr))
AICSIM_SQUARES(asc_copy_l12l0a_trans, Space::kL0A)
AICSIM_SQUARES(asc_copy_l12l0b_trans, Space::kL0B)
#undef AICSIM_SQUARES
AICSIM_CUBE_CALL(asc_copy_l12l0b_sparse, (T* dst, U* src, V* indices, uint16_t first, uint8_t repeats),
                 LoadSparse(call, At(dst, Space::kL0B), At(src, Space::kL1), At(indices, Space::kL1), first, repeats))

AICSIM_MMAD(asc_mmad_s4, kPlain, uint8_t unit_flag, bool option)
// These have offsets that the chip ignores.
AICSIM_MMAD(asc_mmad, kPlain, uint8_t, uint8_t, uint8_t unit_flag, bool option, bool)
AICSIM_MMAD(asc_mmad_s4, kPlain, uint8_t, uint8_t, uint8_t unit_flag, bool option, bool)
AICSIM_CUBE_CALL(asc_mmad_sparse, (T* c, U* a, V* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                                   bool from_bias, bool from_zero),
                 MultiplyAt(call, reinterpret_cast<uintptr_t>(c), kDType<T>, At(a, Space::kL0A), At(b, Space::kL0B),
                            {m, n, k, unit_flag, from_bias, from_zero}, false, Product::kSparse))

AICSIM_CUBE_CALL(asc_copy_l0c2gm, (AICSIM_SUMS, AICSIM_CONVERSION),
                 UnloadAsSet(call, InGm(dst), At(src, Space::kL0C), {AICSIM_SUMS_COPY}))
AICSIM_CUBE_CALL(asc_copy_l0c2l1, (AICSIM_SUMS, AICSIM_CONVERSION),
                 UnloadAsSet(call, At(dst, Space::kL1), At(src, Space::kL0C), {AICSIM_SUMS_COPY}))

#else

AICSIM_CUBE_CALL(asc_copy_gm2l1, (T* dst, U* src, int64_t count, int64_t length, uint8_t pad_mode, int64_t src_gap,
                                  int64_t dst_gap),
                 if (pad_mode != 0) NotModelled("asc_copy_gm2l1 with a pad_func_mode", site);
                 CopyBursts(call, At(dst, Space::kL1), InGm(src), {count, length, src_gap, dst_gap}))
AICSIM_CUBE_CALL(asc_copy_gm2l1, (T*, U*, uint32_t, uint32_t, uint16_t, uint16_t, uint16_t, uint8_t, uint8_t),
                 NotModelled("asc_copy_gm2l1 of fractals", call.site))
AICSIM_CUBE_CALL(asc_copy_gm2l1_align, (T* dst, U* src, int64_t count, int64_t bytes, uint8_t left, uint8_t right,
                                        bool constant, aicsim::isa::raw::L2Mode l2, int64_t src_pitch, int64_t dst_pitch),
                 CopyPitchedRows(call, At(dst, Space::kL1), InGm(src, l2), {count, bytes, src_pitch, dst_pitch},
                                 {constant, left, right, 0}))
#define AICSIM_TO_STRIPS(name, by_columns)                                                                     \
  AICSIM_CUBE_CALL(name, (T* dst, U* src, uint64_t pitch_bytes, aicsim::isa::raw::L2Mode l2, uint16_t rows,    \
                          uint32_t columns, uint64_t matrix_bytes, bool small_c0),                             \
                   CopyToStripsAsSet(call, At(dst, Space::kL1), InGm(src, l2), by_columns, pitch_bytes, rows,  \
                                     columns, matrix_bytes, small_c0))
AICSIM_TO_STRIPS(asc_copy_gm2l1_nd2nz, false)
AICSIM_TO_STRIPS(asc_copy_gm2l1_dn2nz, true)
#undef AICSIM_TO_STRIPS

#define AICSIM_WINDOW(name, space, turns)                                                                       \
  AICSIM_CUBE_CALL(name, (T* dst, U* src, uint16_t first_m, uint16_t first_k, uint8_t m, uint8_t k,             \
                          int16_t src_stride, uint16_t dst_stride),                                             \
                   LoadWindow(call, At(dst, space), At(src, Space::kL1),                                        \
                              {first_m, first_k, m, k, src_stride, dst_stride, turns, 0}))
// The scales' address is a sixteenth of their operand's.
#define AICSIM_LOADS(name, space)                                                                               \
  AICSIM_WINDOW(name, space, false)                                                                             \
  AICSIM_WINDOW(name##_transpose, space, true)                                                                  \
  AICSIM_CUBE_CALL(name##_mx, (uint64_t dst, T* src, uint16_t first_x, uint16_t first_y, uint8_t x, uint8_t y,  \
                               uint16_t src_stride, uint16_t dst_stride),                                       \
                   LoadScales(call, OperandAt(16 * dst, space, DType::kU8), At(src, Space::kL1),                \
                              {first_x, first_y, x, y, src_stride, dst_stride}))
AICSIM_LOADS(asc_copy_l12l0a, Space::kL0A)
AICSIM_LOADS(asc_copy_l12l0b, Space::kL0B)
#undef AICSIM_LOADS
#undef AICSIM_WINDOW
AICSIM_CUBE_CALL(asc_copy_l12l0b_trans, (T* dst, U* src, uint16_t first, uint8_t repeats, uint16_t src_stride,
                                         uint16_t dst_gap, uint16_t dst_fractal_gap, uint16_t src_fractal_gap),
                 LoadSquares(call, At(dst, Space::kL0B), At(src, Space::kL1),
                             {first, repeats, src_stride, dst_gap, dst_fractal_gap}, &src_fractal_gap))

AICSIM_MMAD(asc_mmad_mx, kScaled, uint8_t unit_flag, bool option)

#define AICSIM_UNLOAD(name, to, split, ...)                                                                          \
  AICSIM_CUBE_CALL(name, (AICSIM_SUMS, __VA_ARGS__, uint8_t clips, AICSIM_CONVERSION, uint64_t mode_after,           \
                          uint8_t relu_after, bool clips_after, uint8_t combines, bool dequantises, bool pads,       \
                          bool broadcasts, bool to_columns),                                                         \
                   UnloadAsSet(call, to, At(src, Space::kL0C),                                                       \
                               {AICSIM_SUMS_COPY, to_columns,                                                        \
                                mode_after | clips | relu_after | clips_after | combines | dequantises | pads | broadcasts, \
                                split}))
AICSIM_UNLOAD(asc_copy_l0c2gm, InGm(dst, l2), 0, aicsim::isa::raw::L2Mode l2)
AICSIM_UNLOAD(asc_copy_l0c2l1, At(dst, Space::kL1), 0, aicsim::isa::raw::L2Mode)
AICSIM_UNLOAD(asc_copy_l0c2ub, InUb(dst, second_core), split, uint8_t split, bool second_core)
#undef AICSIM_UNLOAD

#endif
}  // namespace AICSIM_ARCH
// clang-format on

#undef AICSIM_SUMS_COPY
#undef AICSIM_CONVERSION
#undef AICSIM_SUMS
#undef AICSIM_MMAD
#undef AICSIM_BURSTS
#undef AICSIM_CUBE_CALL
#undef AICSIM_CUBE_FORM

// ---- Modes.

inline void asc_set_gm2l1_nz_para(uint64_t word, AICSIM_SITE) { RunningCubeModes(site).strips_word = word; }
inline void asc_set_gm2l1_pad(uint32_t bits, AICSIM_SITE) { RunningCubeModes(site).copy_pad_bits = bits; }
inline void asc_set_gm2l1_loop_size(uint32_t inner, uint32_t outer, AICSIM_SITE) {
  RunningCubeModes(site).loops.loop1Size = inner;
  RunningCubeModes(site).loops.loop2Size = outer;
}
inline void asc_set_gm2l1_loop1_stride(uint64_t src_stride, uint64_t dst_stride, AICSIM_SITE) {
  RunningCubeModes(site).loops.loop1SrcStride = src_stride;
  RunningCubeModes(site).loops.loop1DstStride = dst_stride;
}
inline void asc_set_gm2l1_loop2_stride(uint64_t src_stride, uint64_t dst_stride, AICSIM_SITE) {
  RunningCubeModes(site).loops.loop2SrcStride = src_stride;
  RunningCubeModes(site).loops.loop2DstStride = dst_stride;
}

inline void asc_set_l13d_fmatrix(const asc_l13d_fmatrix_config& image, AICSIM_SITE) {
  RunningCubeModes(site).SetImage(0, image.config);
}
inline void asc_set_l13d_fmatrix_b(const asc_l13d_fmatrix_config& image, AICSIM_SITE) {
  RunningCubeModes(site).SetImage(1, image.config);
}
template <class T>
void asc_set_l13d_padding(T value, AICSIM_SITE) {
  AscendC::SetLoadDataPaddingValue(value, site);
}
// On the 950, the high half has the destination's stride and its first fractal.
inline void asc_set_l13d_rpt(const asc_load3d_v2_config& repeat, AICSIM_SITE) {
  RunningCubeModes(site).repeat = {static_cast<uint16_t>(repeat.rpt_stride), static_cast<uint8_t>(repeat.rpt_time),
                                   static_cast<uint8_t>(repeat.rpt_mode), static_cast<uint16_t>(repeat.config >> 32)};
  RunningCubeModes(site).first_fractal = repeat.config >> 48;
}
inline void asc_set_l13d_size(uint32_t bytes, AICSIM_SITE) { AscendC::SetLoadDataBoundary(bytes, site); }

inline void asc_enable_hf32(AICSIM_SITE) { AscendC::SetHF32Mode(true, site); }
inline void asc_set_fp32_mode(AICSIM_SITE) { AscendC::SetHF32Mode(false, site); }
inline void asc_enable_hf32_trans(uint32_t mode, AICSIM_SITE) { AscendC::SetHF32TransMode(mode != 0, site); }
inline void asc_enable_hif8(AICSIM_SITE) { RunningCubeModes(site).hif8 = true; }
inline void asc_enable_fp8(AICSIM_SITE) { RunningCubeModes(site).hif8 = false; }
inline void asc_set_mmad_direction_m() { AscendC::SetMMColumnMajor(); }
inline void asc_set_mmad_direction_n() { AscendC::SetMMRowMajor(); }

inline void asc_set_l0c2gm_nz2nd(uint16_t matrices, uint16_t src_stride, uint32_t dst_stride, AICSIM_SITE) {
  AscendC::SetFixpipeNz2ndFlag(matrices, src_stride, dst_stride, site);
}
inline void asc_set_l0c_copy_params(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride, AICSIM_SITE) {
  AscendC::SetFixpipeNz2ndFlag(matrices, src_stride, dst_stride, site);
}
inline void asc_set_l0c2gm_channel_para(uint64_t word, AICSIM_SITE) {
  RunningCubeModes(site).source_row_step = word >> 48;
}
inline void asc_set_l0c_copy_prequant(uint64_t scale, AICSIM_SITE) { AscendC::SetFixpipePreQuantFlag(scale, site); }
// The addresses count 128 bytes.
inline void asc_set_l0c2gm_config(uint64_t /*relu*/, uint64_t scales, bool clears_unit_flags, AICSIM_SITE) {
  RunningCubeModes(site).scales_offset = (scales & 0xFF) * 128;
  if (clears_unit_flags) ClearUnitFlags(site);
}
inline uint64_t asc_get_l0c2gm_prequant(AICSIM_SITE) { return RunningCubeModes(site).scales_offset / 128; }
