// The parameters of the cube core's calls, with the vendor's names, field order and defaults.
#pragma once

#include <cstdint>

#include "isa/api/language/keywords.h"
#include "isa/numbers/number_types.h"

// Each mode whose name starts with V takes a scale for each column.
enum QuantMode_t {
  NoQuant,
  F322F16,
  F322BF16,
#define AICSIM_SCALED(name) name, V##name
  AICSIM_SCALED(DEQF16),
  AICSIM_SCALED(REQ8),
  AICSIM_SCALED(QF322B8_PRE),
  AICSIM_SCALED(QS322BF16_PRE),
  AICSIM_SCALED(QF322F16_PRE),
  AICSIM_SCALED(QF322BF16_PRE),
  AICSIM_SCALED(QF322F32_PRE),
  AICSIM_SCALED(QF322FP8_PRE),
  AICSIM_SCALED(QF322HIF8_PRE),
  AICSIM_SCALED(QF322HIF8_PRE_HYBRID),
  // Template libraries name these too. They are not modelled.
  AICSIM_SCALED(QF322S4_PRE),
  AICSIM_SCALED(REQ4),
  AICSIM_SCALED(DEQS16),
  AICSIM_SCALED(SHIFTS322S16),
  AICSIM_SCALED(QF162B8_PRE),
  AICSIM_SCALED(QF162S4_PRE),
#undef AICSIM_SCALED
};

// A second quantisation, of which only NoConv is modelled.
enum QuantMode_post {
  NoConv,
  QS162B8_POST,
  VQS162B8_POST,
  QF162B8_POST,
  VQF162B8_POST,
  QS162S4_POST,
  VQS162S4_POST,
  QF162S4_POST,
  VQF162S4_POST,
  QS162S16_POST,
  VQS162S16_POST,
  QF162S16_POST,
  VQF162S16_POST,
};

namespace AscendC {

using ::QuantMode_t;

inline constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024;
inline constexpr uint32_t TOTAL_L0B_SIZE = 64 * 1024;
inline namespace AICSIM_ARCH {
inline constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - (__NPU_ARCH__ == 2201 ? 256 : 0);
inline constexpr uint32_t TOTAL_L0C_SIZE = (__NPU_ARCH__ == 2201 ? 128 : 256) * 1024;
}  // namespace AICSIM_ARCH

// In L0, these say that the operand has MX scales.
struct mx_fp8_e4m3_t : fp8_e4m3fn_t {};
struct mx_fp8_e5m2_t : fp8_e5m2_t {};

}  // namespace AscendC

template <>
struct aicsim::isa::DTypeOf<AscendC::mx_fp8_e4m3_t> : DTypeConstant<DType::kF8E4M3> {};
template <>
struct aicsim::isa::DTypeOf<AscendC::mx_fp8_e5m2_t> : DTypeConstant<DType::kF8E5M2> {};

namespace AscendC {

// ---- Copies into L1, and loads.

struct Dn2NzParams {
  constexpr Dn2NzParams() {}
  constexpr Dn2NzParams(uint16_t matrices, uint16_t rows, uint32_t columns, uint64_t src_matrix, uint64_t src_column,
                        uint16_t dst_strip, uint16_t dst_row, uint32_t dst_matrix)
      : dnNum(matrices),
        nValue(rows),
        dValue(columns),
        srcDnMatrixStride(src_matrix),
        srcDValue(src_column),
        dstNzC0Stride(dst_strip),
        dstNzNStride(dst_row),
        dstNzMatrixStride(dst_matrix) {}
  uint16_t dnNum = 0, nValue = 0;
  uint32_t dValue = 0;
  uint64_t srcDnMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
  uint32_t dstNzMatrixStride = 0;
};

struct LoadData2DParams {
  constexpr LoadData2DParams() {}
  constexpr LoadData2DParams(uint16_t first, uint8_t repeats, uint16_t src_stride, uint8_t id, uint16_t dst_gap,
                             bool transpose, uint8_t backwards)
      : startIndex(first),
        dstGap(dst_gap),
        srcStride(src_stride),
        ifTranspose(transpose),
        repeatTimes(repeats),
        sid(id),
        addrMode(backwards) {}
  uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
  bool ifTranspose = false;
  uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
  constexpr LoadData2DParamsV2() {}
  constexpr LoadData2DParamsV2(uint32_t first_m, uint32_t first_k, uint16_t m, uint16_t k, int32_t src_stride,
                               uint16_t dst_stride, bool transpose, uint8_t id)
      : mStartPosition(first_m),
        kStartPosition(first_k),
        mStep(m),
        kStep(k),
        srcStride(src_stride),
        dstStride(dst_stride),
        ifTranspose(transpose),
        sid(id) {}
  uint32_t mStartPosition = 0, kStartPosition = 0;
  uint16_t mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;
};

struct LoadData2dTransposeParams {
  constexpr LoadData2dTransposeParams() {}
  constexpr LoadData2dTransposeParams(uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap,
                                      uint16_t dst_fractal_gap, uint8_t backwards = 0)
      : startIndex(first),
        repeatTimes(repeats),
        srcStride(src_stride),
        dstGap(dst_gap),
        dstFracGap(dst_fractal_gap),
        addrMode(backwards) {}
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;
};

// Its source is counted in fractals, and not in squares.
struct LoadData2dTransposeParamsV2 : LoadData2dTransposeParams {
  constexpr LoadData2dTransposeParamsV2() {}
  constexpr LoadData2dTransposeParamsV2(uint16_t first, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap,
                                        uint16_t dst_fractal_gap, uint16_t src_fractal_gap, uint8_t backwards = 0)
      : LoadData2dTransposeParams(first, repeats, src_stride, dst_gap, dst_fractal_gap, backwards),
        srcFracGap(src_fractal_gap) {}
  uint16_t srcFracGap = 0;
};

struct LoadData2DMxParams {
  constexpr LoadData2DMxParams() {}
  constexpr LoadData2DMxParams(uint16_t first_x, uint16_t first_y, uint8_t x, uint8_t y, uint16_t src_stride,
                               uint16_t dst_stride)
      : xStartPosition(first_x),
        yStartPosition(first_y),
        xStep(x),
        yStep(y),
        srcStride(src_stride),
        dstStride(dst_stride) {}
  uint16_t xStartPosition = 0, yStartPosition = 0;
  uint8_t xStep = 0, yStep = 0;
  uint16_t srcStride = 0, dstStride = 0;
};

}  // namespace AscendC

namespace aicsim::isa::cube {

// The fields of a 3D load that do not depend on its dtype.
struct Unfolding {
  uint8_t padList[4] = {};  // Left, right, top, bottom.
  uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

}  // namespace aicsim::isa::cube

namespace AscendC {

template <class T>
struct LoadData3DParamsV2 : aicsim::isa::cube::Unfolding {
  constexpr LoadData3DParamsV2() {}
  constexpr LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width, uint16_t channels, uint16_t k,
                               uint16_t m, uint16_t first_k, uint16_t first_m, uint8_t stride_w, uint8_t stride_h,
                               uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w, uint8_t dilation_h,
                               bool transpose, bool small_k, T pad, bool wide = false, bool tall = false,
                               bool right = false)
      : Unfolding{{pads[0], pads[1], pads[2], pads[3]},
                  height,
                  width,
                  channels,
                  k,
                  m,
                  first_k,
                  first_m,
                  stride_w,
                  stride_h,
                  filter_w,
                  filter_h,
                  dilation_w,
                  dilation_h,
                  transpose,
                  small_k,
                  wide,
                  tall,
                  right},
        padValue(pad) {}
  T padValue{};
};

struct LoadData3DParamsV2Pro {
  constexpr LoadData3DParamsV2Pro() {}
  constexpr LoadData3DParamsV2Pro(uint16_t channels, bool transpose, bool small_k, bool wide, bool tall, bool right,
                                  uint64_t window, uint64_t filter)
      : channelSize(channels),
        enTranspose(transpose),
        enSmallK(small_k),
        filterSizeW(wide),
        filterSizeH(tall),
        fMatrixCtrl(right),
        extConfig(window),
        filterConfig(filter) {}
  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x10101010101;
};

// Only older chips take it, but kernels keep their branches for those.
template <class T>
struct LoadData3DParamsV1 {
  uint8_t padList[4] = {};
  uint16_t l1H = 0, l1W = 0, c1Index = 0;
  uint8_t fetchFilterW = 0, fetchFilterH = 0;
  int16_t leftTopW = 0, leftTopH = 0;
  uint8_t strideW = 0, strideH = 0, filterW = 0, filterH = 0, dilationFilterW = 0, dilationFilterH = 0;
  uint8_t jumpStride = 0, repeatMode = 0, repeatTime = 0, cSize = 0;
  T padValue{};

  constexpr LoadData3DParamsV1() {}
  template <class... Fields>
  constexpr LoadData3DParamsV1(const uint8_t[4], Fields...) {}
};

struct LoadImageToLocalParams {
  uint16_t horizSize = 0, vertSize = 0, horizStartPos = 0, vertStartPos = 0, srcHorizSize = 0;
  uint8_t topPadSize = 0, botPadSize = 0;
  uint16_t leftPadSize = 0, rightPadSize = 0;
  uint8_t sid = 0;
};

struct IsResetLoad3dConfig {
  constexpr IsResetLoad3dConfig(bool sets_image = true, bool sets_padding = true)
      : isSetFMatrix(sets_image), isSetPadding(sets_padding) {}
  bool isSetFMatrix, isSetPadding;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
  constexpr LoadDataRepeatParam() {}
  constexpr LoadDataRepeatParam(uint16_t stride, uint8_t repeats, uint8_t mode, uint16_t dst_stride = 0)
      : repeatStride(stride), repeatTime(repeats), repeatMode(mode), dstStride(dst_stride) {}
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0, reserved = 0;
  uint16_t dstStride = 0;
};
using LoadDataRepeatParamWithStride = LoadDataRepeatParam;

template <class T>
struct InitConstValueParams {
  constexpr InitConstValueParams() {}
  constexpr InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
  constexpr InitConstValueParams(uint16_t repeats, T value) : repeatTimes(repeats), initValue(value) {}
  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue{};
};

// ---- Mmad.

struct MmadParams {
  constexpr MmadParams() {}
  constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool adds, int32_t, bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(adds) {}
  constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit_flag, bool from_bias,
                       bool from_zero)
      : m(rows), n(columns), k(depth), unitFlag(unit_flag), cmatrixSource(from_bias), cmatrixInitVal(from_zero) {}
  uint16_t m = 0, n = 0, k = 0;
  bool isBias = false;
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
  uint8_t unitFlag = 0;
  bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

// ---- Fixpipe.

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
  constexpr FixpipeConfig(CO2Layout layout, bool to_ub = false, bool = false) : format(layout), isToUB(to_ub) {}
  CO2Layout format;
  bool isToUB;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
  constexpr FixpipeParamsV220() {}
  constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src_stride, uint32_t dst_stride, bool relu)
      : nSize(n), mSize(m), srcStride(src_stride), dstStride(dst_stride), reluEn(relu) {}
  constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src_stride, uint32_t dst_stride, bool relu,
                              QuantMode_t mode, int64_t scale, uint16_t matrices, uint16_t src_matrix,
                              uint16_t dst_matrix, uint8_t unit_flag, bool split = false)
      : nSize(n),
        mSize(m),
        srcStride(src_stride),
        dstStride(dst_stride),
        quantPre(mode),
        deqScalar(scale),
        ndNum(matrices),
        srcNdStride(src_matrix),
        dstNdStride(dst_matrix),
        reluEn(relu),
        unitFlag(unit_flag),
        isChannelSplit(split) {}
  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;
};
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

struct Nz2NdParams {
  constexpr Nz2NdParams(uint16_t matrices = 1, uint16_t src_matrix = 0, uint32_t dst_matrix = 0)
      : ndNum(matrices), srcNdStride(src_matrix), dstNdStride(dst_matrix) {}
  constexpr Nz2NdParams(bool to_rows, uint16_t matrices, uint16_t src_matrix, uint32_t dst_matrix, uint16_t columns)
      : ndNum(matrices), srcNdStride(src_matrix), dstNdStride(dst_matrix), nz2ndEn(to_rows), originalNSize(columns) {}
  uint16_t ndNum, srcNdStride;
  uint32_t dstNdStride;
  // Only for FixpipeParams.
  bool nz2ndEn = false;
  uint16_t originalNSize = 0;
};

struct QuantParams {
  constexpr QuantParams(QuantMode_t mode = NoQuant, uint64_t scale = 0) : quantPre(mode), deqScalar(scale) {}
  QuantMode_t quantPre;
  uint64_t deqScalar;
};

// The oldest form, in which a burst is a strip. Lengths count 32 bytes, and the source's gap counts fractals of sums.
template <class T = int32_t>
struct FixpipeParams {
  constexpr FixpipeParams() {}
  constexpr FixpipeParams(uint16_t strips, uint16_t length, uint16_t src_gap, uint32_t dst_gap)
      : cburstNum(strips), burstLen(length), srcStride(src_gap), dstStride(dst_gap) {}
  uint16_t cburstNum = 1, burstLen = 1, srcStride = 0;
  uint32_t dstStride = 0;  // With nz2ndEn, the pitch of the rows in elements.
  QuantParams quantParams;
  bool reluEn = false;
  Nz2NdParams nz2ndParams;
  uint8_t unitFlag = 0;
};

enum class ReluMode : uint8_t { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };
enum class ClipReluMode : uint8_t { NOCLIP_RELU, CLIP_RELU };

struct Nz2DnParams {
  constexpr Nz2DnParams(uint16_t matrices = 1, uint16_t src_matrix = 0, uint32_t dst_matrix = 0, uint16_t src_row = 0)
      : dnNum(matrices), srcNzMatrixStride(src_matrix), dstDnMatrixStride(dst_matrix), srcNzC0Stride(src_row) {}
  uint16_t dnNum, srcNzMatrixStride;
  uint32_t dstDnMatrixStride;
  uint16_t srcNzC0Stride;
};

template <CO2Layout layout>
struct TransformParams {
  using PARAMS = std::conditional_t<layout == CO2Layout::NZ, uint8_t,
                                    std::conditional_t<layout == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
};

template <CO2Layout layout = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
  constexpr FixpipeParamsArch3510() {}
  constexpr FixpipeParamsArch3510(uint16_t n, uint16_t m, uint16_t src_stride, uint32_t dst_stride)
      : nSize(n), mSize(m), srcStride(src_stride), dstStride(dst_stride) {}
  ReluMode preReluMode = ReluMode::NO_RELU;
  ClipReluMode preClipReluMode = ClipReluMode::NOCLIP_RELU;
  uint64_t reluScalar = 0, vectorRelu = 0;
  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0, dualDstCtl = 0;
  bool subBlockId = false;
  typename TransformParams<layout>::PARAMS params{};
  bool isChannelSplit = false;
};

template <CO2Layout layout = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<layout> {
  using FixpipeParamsArch3510<layout>::FixpipeParamsArch3510;
};

struct DataCopyCO12DstParams {
  constexpr DataCopyCO12DstParams() {}
  constexpr DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride, QuantMode_t mode,
                                  uint8_t relu, bool split, bool to_rows)
      : nSize(n),
        mSize(m),
        dstStride(dst_stride),
        srcStride(src_stride),
        quantPre(mode),
        reluPre(relu),
        channelSplit(split),
        nz2ndEn(to_rows) {}
  uint8_t sid = 0;
  uint16_t nSize = 0, mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  uint8_t unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
};

}  // namespace AscendC
