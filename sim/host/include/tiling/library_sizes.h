// The vendor's host functions that give the scratch of a library call, for the chip that is simulated. Each only hands
// its arguments to the table of isa/api/library/scratch.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "graph/types.h"
#include "isa/api/library/scratch.h"
#include "tiling/platform/platform_ascendc.h"

namespace aicsim::isa::library {

inline ScratchTable HostTable() {
  if (running != nullptr) return {running->arch};
  return {static_cast<Arch>(platform_ascendc::PlatformAscendCManager::GetInstance()->GetCurNpuArch())};
}

// Counting from the last axis, which is 1. Missing axes have one element.
inline uint32_t Back(const ge::Shape& shape, size_t axis) {
  return axis <= shape.GetDimNum() ? static_cast<uint32_t>(shape.GetDim(shape.GetDimNum() - axis)) : 1;
}
inline Matrix MatrixOf(const ge::Shape& shape, int64_t size) {
  return {shape.GetShapeSize() / std::max<int64_t>(Back(shape, 1), 1), Back(shape, 1), size};
}
// Of [B, S, H], which may be followed by H before padding.
inline Matrix NormMatrixOf(const ge::Shape& shape, int64_t size) {
  return shape.GetDimNum() == 4 ? Matrix{int64_t{Back(shape, 4)} * Back(shape, 3), Back(shape, 2), size}
                                : MatrixOf(shape, size);
}

inline DType ElementOf(ge::DataType type) {
  using D = DType;
  switch (int{type}) {
      // clang-format off
    case ge::DT_FLOAT: return D::kF32;
    case ge::DT_FLOAT16: return D::kF16;
    case ge::DT_BF16: return D::kBF16;
    case ge::DT_INT8: return D::kS8;
    case ge::DT_INT16: return D::kS16;
    case ge::DT_UINT16: return D::kU16;
    case ge::DT_INT32: return D::kS32;
    case ge::DT_UINT32: return D::kU32;
    case ge::DT_INT64: return D::kS64;
    case ge::DT_UINT64: return D::kU64;
    case ge::DT_FLOAT4_E2M1: return D::kF4E2M1;
    case ge::DT_FLOAT4_E1M2: return D::kF4E1M2;
    default: return D::kU8;
      // clang-format on
  }
}

inline bool Give(const Scratch& scratch, uint32_t& most, uint32_t& least) {
  if (!scratch.reported) return false;
  most = static_cast<uint32_t>(scratch.most);
  least = static_cast<uint32_t>(scratch.least);
  return true;
}
inline void Give(const Factors& factors, uint32_t& copies, uint32_t& extra) {
  copies = static_cast<uint32_t>(factors.copies);
  extra = static_cast<uint32_t>(factors.extra_bytes);
}

// A scalar has the shape [1].
inline Scratch SelectScratch(const ge::Shape& src0, const ge::Shape& src1, const ge::Shape& mask, int64_t mask_size,
                             bool reuse) {
  const ge::Shape& src = src0.GetShapeSize() < src1.GetShapeSize() ? src1 : src0;
  const bool copies_mask = !reuse && Back(mask, 1) > 1 && Back(mask, 1) != Back(src, 1);
  return HostTable().Select(src.GetShapeSize(), copies_mask ? src.GetShapeSize() * mask_size : 0);
}
inline Scratch AntiQuantScratch(const ge::Shape& src, const ge::Shape& scale, bool transposed, ge::DataType from,
                                ge::DataType to) {
  return HostTable().AntiQuant(MatrixOf(src, 0).rows, src.GetShapeSize(), scale.GetShapeSize(), transposed,
                               ElementOf(from), ElementOf(to));
}

}  // namespace aicsim::isa::library

#define AICSIM_USING using namespace aicsim::isa::library

// GetNameMaxMinTmpSize, with these parameters before its results.
#define AICSIM_SIZES(Name, scratch, ...)                                               \
  inline void Get##Name##MaxMinTmpSize(__VA_ARGS__, uint32_t& most, uint32_t& least) { \
    AICSIM_USING;                                                                      \
    Give(scratch, most, least);                                                        \
  }
// GetNameMaxTmpSize and GetNameMinTmpSize.
#define AICSIM_ENDS(Name, scratch, ...)                \
  inline uint32_t Get##Name##MaxTmpSize(__VA_ARGS__) { \
    AICSIM_USING;                                      \
    return static_cast<uint32_t>((scratch).most);      \
  }                                                    \
  inline uint32_t Get##Name##MinTmpSize(__VA_ARGS__) { \
    AICSIM_USING;                                      \
    return static_cast<uint32_t>((scratch).least);     \
  }
#define AICSIM_ALL_THREE(Name, scratch, ...) \
  AICSIM_SIZES(Name, scratch, __VA_ARGS__) AICSIM_ENDS(Name, scratch, __VA_ARGS__)
#define AICSIM_FACTORS(Name, factors, ...)                                                     \
  inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__, uint32_t& copies, uint32_t& extra) { \
    AICSIM_USING;                                                                              \
    Give(factors, copies, extra);                                                              \
  }
#define AICSIM_PLATFORM const platform_ascendc::PlatformAscendC&
#define AICSIM_TENSOR const TensorShape &shape, uint32_t size

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

// ---- Element by element

#define AICSIM_SCRATCH_OF(Row, reuse) HostTable().Elementwise(Function::k##Row, shape.GetShapeSize(), size, reuse)
#define AICSIM_FACTORS_OF(Row) HostTable().ElementwiseFactors(Function::k##Row, size)
#define AICSIM_PLAIN(Name)                                                      \
  AICSIM_SIZES(Name, AICSIM_SCRATCH_OF(Name, reuse), AICSIM_TENSOR, bool reuse) \
  AICSIM_FACTORS(Name, AICSIM_FACTORS_OF(Name), uint32_t size)
#define AICSIM_BY_PLATFORM(Name)                                                                 \
  AICSIM_SIZES(Name, AICSIM_SCRATCH_OF(Name, reuse), AICSIM_PLATFORM, AICSIM_TENSOR, bool reuse) \
  AICSIM_FACTORS(Name, AICSIM_FACTORS_OF(Name), AICSIM_PLATFORM, uint32_t size)
#define AICSIM_BY_CONFIG(Name)                                                                                     \
  AICSIM_SIZES(Name,                                                                                               \
               config.algo == Name##Algo::RADIAN_REDUCTION ? AICSIM_SCRATCH_OF(Reduced##Name, reuse) : Scratch(),  \
               const Name##Config& config, AICSIM_TENSOR, bool reuse)                                              \
  AICSIM_FACTORS(Name, config.algo == Name##Algo::RADIAN_REDUCTION ? AICSIM_FACTORS_OF(Reduced##Name) : Factors(), \
                 const Name##Config& config, uint32_t size)
// clang-format off
AICSIM_PLAIN(Acos) AICSIM_PLAIN(Acosh) AICSIM_PLAIN(Asin) AICSIM_PLAIN(Asinh) AICSIM_PLAIN(Atan) AICSIM_PLAIN(Atanh)
AICSIM_PLAIN(Axpy) AICSIM_PLAIN(Ceil) AICSIM_PLAIN(Cos) AICSIM_PLAIN(Cosh) AICSIM_PLAIN(Digamma) AICSIM_PLAIN(Erf)
AICSIM_PLAIN(Erfc) AICSIM_PLAIN(Floor) AICSIM_PLAIN(Fmod) AICSIM_PLAIN(Frac) AICSIM_PLAIN(GeGLU) AICSIM_PLAIN(Hypot)
AICSIM_PLAIN(Lgamma) AICSIM_PLAIN(Log) AICSIM_PLAIN(Log2) AICSIM_PLAIN(Log10) AICSIM_PLAIN(Sign) AICSIM_PLAIN(Sin)
AICSIM_PLAIN(Sinh) AICSIM_PLAIN(Tan) AICSIM_PLAIN(Tanh) AICSIM_PLAIN(Trunc) AICSIM_PLAIN(Xor)
AICSIM_BY_PLATFORM(BitwiseAnd) AICSIM_BY_PLATFORM(BitwiseNot) AICSIM_BY_PLATFORM(BitwiseOr)
AICSIM_BY_PLATFORM(BitwiseXor) AICSIM_BY_PLATFORM(Fma) AICSIM_BY_PLATFORM(IsInf) AICSIM_BY_PLATFORM(IsNan)
AICSIM_BY_PLATFORM(LogicalAnd) AICSIM_BY_PLATFORM(LogicalAnds) AICSIM_BY_PLATFORM(LogicalNot)
AICSIM_BY_PLATFORM(LogicalOr) AICSIM_BY_PLATFORM(LogicalOrs) AICSIM_BY_PLATFORM(LogicalXor) AICSIM_BY_PLATFORM(Rint)
AICSIM_BY_PLATFORM(Round) AICSIM_BY_PLATFORM(SinCos) AICSIM_BY_PLATFORM(Where)
AICSIM_BY_CONFIG(Sin) AICSIM_BY_CONFIG(Cos)
    // clang-format on

    AICSIM_SIZES(Clamp, AICSIM_SCRATCH_OF(ClampMax, reuse), AICSIM_TENSOR,
                 bool reuse) AICSIM_SIZES(ReGlu, AICSIM_SCRATCH_OF(ReGlu, reuse), AICSIM_TENSOR, bool reuse)
        AICSIM_SIZES(Sigmoid, AICSIM_SCRATCH_OF(Sigmoid, reuse), AICSIM_TENSOR,
                     bool reuse) AICSIM_ALL_THREE(Gelu, AICSIM_SCRATCH_OF(Gelu, false),
                                                  AICSIM_TENSOR) AICSIM_FACTORS(Clamp, AICSIM_FACTORS_OF(ClampMax),
                                                                                uint32_t size)
            AICSIM_FACTORS(Exp, AICSIM_FACTORS_OF(TaylorExp),
                           uint32_t size) AICSIM_FACTORS(SwiGLU, AICSIM_FACTORS_OF(SwiGLU), uint32_t size)
                AICSIM_SIZES(Power,
                             HostTable().Power(std::max(base.GetShapeSize(), exponent.GetShapeSize()), size, integers,
                                               base.GetShapeSize() == 1 || exponent.GetShapeSize() == 1),
                             const TensorShape& base, const TensorShape& exponent, bool integers, uint32_t size, bool)
                    AICSIM_FACTORS(Power,
                                   HostTable().PowerFactors(size, integers, !base_is_tensor || !exponent_is_tensor),
                                   bool base_is_tensor, bool exponent_is_tensor, bool integers, uint32_t size)

                        inline bool GetExpMaxMinTmpSize(AICSIM_TENSOR, bool reuse, uint32_t& most, uint32_t& least) {
  AICSIM_USING;
  return Give(AICSIM_SCRATCH_OF(TaylorExp, reuse), most, least);
}
inline void GetSwiGLUMaxMinTmpSize(AICSIM_TENSOR, uint32_t& most, uint32_t& least, bool reuse) {
  AICSIM_USING;
  Give(AICSIM_SCRATCH_OF(SwiGLU, reuse), most, least);
}
inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetSiluTmpSize(const TensorShape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetSwishTmpSize(const TensorShape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }

// ---- Reductions

#define AICSIM_REDUCTION(Name)                                                                                      \
  AICSIM_SIZES(Name,                                                                                                \
               HostTable().Reduce(Function::k##Name, ElementOf(type), pattern == ReducePattern::AR, Back(shape, 2), \
                                  Back(shape, 1), reuse),                                                           \
               const TensorShape& shape, TensorDataType type, ReducePattern pattern, bool, bool reuse)
AICSIM_REDUCTION(ReduceSum)
AICSIM_REDUCTION(ReduceMean)
AICSIM_REDUCTION(ReduceProd)
AICSIM_REDUCTION(ReduceMax)
AICSIM_REDUCTION(ReduceMin)
AICSIM_REDUCTION(ReduceAny)
AICSIM_REDUCTION(ReduceAll)
AICSIM_SIZES(Sum, HostTable().Sum(Function::kSum, {1, count, size}, count, size), uint32_t count, uint32_t size, bool)
AICSIM_SIZES(Mean, HostTable().Sum(Function::kMean, {1, count, size}, count, sum_size), uint32_t count, uint32_t size,
             uint32_t sum_size, bool)
// Assumed: enough for halves that are summed as floats.
AICSIM_FACTORS(Mean, Factors{size == 4 ? 1 : 3}, uint32_t size)
AICSIM_SIZES(ReduceXorSum, HostTable().XorSum(shape.GetShapeSize(), size, reuse), AICSIM_TENSOR, bool reuse)
AICSIM_SIZES(CumSum, HostTable().CumSum(MatrixOf(shape, size), last_axis), AICSIM_TENSOR, bool last_axis, bool)

// ---- Softmax and normalisation

AICSIM_ENDS(SoftMax, HostTable().Softmax(MatrixOf(shape, size)), AICSIM_TENSOR, bool)
AICSIM_ENDS(LogSoftMax, HostTable().Softmax(MatrixOf(shape, size)), AICSIM_TENSOR, bool)
AICSIM_ENDS(SoftMaxFlash, HostTable().Flash(MatrixOf(shape, size), update), AICSIM_TENSOR, bool update, bool)
AICSIM_ENDS(SoftMaxFlashV2, HostTable().FlashV2(MatrixOf(shape, size), {sum_size, update, basic_block, compact}),
            AICSIM_TENSOR, uint32_t sum_size, bool update, bool basic_block = false, bool compact = false)
AICSIM_ENDS(SoftMaxGrad, HostTable().SoftmaxGrad(MatrixOf(shape, size), front), AICSIM_TENSOR, bool front, bool)
AICSIM_SIZES(LayerNorm, HostTable().LayerNorm(NormMatrixOf(shape, size), reuse), AICSIM_TENSOR, bool reuse)
AICSIM_SIZES(LayerNorm, HostTable().LayerNormWithRstd(MatrixOf(shape, size), size, gives_rstd), AICSIM_TENSOR, bool,
             bool gives_rstd, bool)
AICSIM_SIZES(LayerNormGrad, HostTable().LayerNormGrad(NormMatrixOf(shape, size), reuse), AICSIM_TENSOR, bool reuse)
AICSIM_SIZES(LayerNormGradBeta, HostTable().LayerNormGradBeta(NormMatrixOf(shape, size)), AICSIM_TENSOR, bool)
AICSIM_SIZES(Normalize, HostTable().Normalize(MatrixOf(shape, size), gamma_size), const TensorShape& shape,
             uint32_t gamma_size, uint32_t size, bool, bool, bool)
AICSIM_SIZES(GroupNorm,
             HostTable().GroupNorm({int64_t{Back(shape, 4)} * Back(shape, 3), int64_t{Back(shape, 2)} * Back(shape, 1),
                                    size},
                                   Back(shape, 3) / std::max(groups, 1U), reuse),
             AICSIM_TENSOR, bool reuse, uint32_t groups)
AICSIM_SIZES(WelfordUpdate, HostTable().WelfordUpdate(shape.GetShapeSize(), size, reuse), AICSIM_TENSOR, uint32_t,
             bool reuse, bool)
AICSIM_SIZES(WelfordFinalize, HostTable().WelfordFinalize(shape.GetShapeSize()), const TensorShape& shape, uint32_t,
             bool)

inline void GetSoftMaxFlashV3MaxMinTmpSize(AICSIM_TENSOR, uint32_t sum_size, uint32_t& most, uint32_t& least,
                                           bool update, bool = false) {
  AICSIM_USING;
  Give(HostTable().FlashV3(MatrixOf(shape, size), {sum_size, update}), most, least);
}
inline bool GetDeepNormMaxMinTmpSize(AICSIM_TENSOR, bool reuse, bool, uint32_t& most, uint32_t& least) {
  AICSIM_USING;
  return Give(HostTable().LayerNorm(NormMatrixOf(shape, size), reuse), most, least);
}
inline bool GetRmsNormMaxMinTmpSize(AICSIM_TENSOR, uint32_t& most, uint32_t& least, bool = false) {
  AICSIM_USING;
  return Give(HostTable().RmsNorm(MatrixOf(shape, size)), most, least);
}
inline bool GetBatchNormMaxMinTmpSize(const TensorShape& shape, const TensorShape& unpadded, uint32_t size, bool,
                                      uint32_t& most, uint32_t& least, bool basic_block = false) {
  AICSIM_USING;
  return Give(HostTable().BatchNorm({Back(unpadded, 3), int64_t{Back(shape, 2)} * Back(shape, 1), size}, basic_block),
              most, least);
}

// ---- Quantisation

AICSIM_SIZES(AscendQuant, HostTable().Quant(shape.GetShapeSize()), const TensorShape& shape, uint32_t)
AICSIM_SIZES(Quantize, HostTable().Quant(shape.GetShapeSize()), const TensorShape& shape, uint32_t)
AICSIM_SIZES(AscendDequant, HostTable().Dequant(MatrixOf(shape, 4).rows, Back(shape, 1)), const TensorShape& shape,
             uint32_t)
AICSIM_FACTORS(AscendDequant, (shape.GetDimNum() == 1 ? Factors{2, 72} : Factors{1, 72 + Back(shape, 1)}),
               const TensorShape& shape)
AICSIM_SIZES(Dequantize, HostTable().Dequant(MatrixOf(shape, 4).rows, Back(shape, 1)), const TensorShape& shape,
             uint32_t)
AICSIM_FACTORS(Dequantize, (shape.GetDimNum() == 1 ? Factors{2, 72} : Factors{1, 72 + Back(shape, 1)}),
               const TensorShape& shape)
AICSIM_ALL_THREE(AscendAntiQuant, AntiQuantScratch(shape, scale, transposed, from, to), const TensorShape& shape,
                 const TensorShape& scale, bool transposed, TensorDataType from, TensorDataType to)
// Assumed: all of the maximum is extra.
AICSIM_FACTORS(AscendAntiQuant, (Factors{0, AntiQuantScratch(shape, scale, transposed, from, to).most}),
               const TensorShape& shape, const TensorShape& scale, bool transposed, TensorDataType from,
               TensorDataType to)
AICSIM_SIZES(AntiQuantize, Scratch(), const TensorShape&, const TensorShape&, bool, TensorDataType, TensorDataType)
AICSIM_FACTORS(AntiQuantize, Factors(), const TensorShape&, const TensorShape&, TensorDataType, TensorDataType)

inline void GetAscendQuantTmpBufferFactorSize(uint32_t& copies, uint32_t& extra) {
  aicsim::isa::library::Give(aicsim::isa::library::Factors{2}, copies, extra);
}
inline void GetQuantizeTmpBufferFactorSize(uint32_t& copies, uint32_t& extra) {
  aicsim::isa::library::Give(aicsim::isa::library::Factors{2}, copies, extra);
}

// ---- Choosing, moving and sorting

AICSIM_ALL_THREE(Select, SelectScratch(src0, src1, mask, mask_size, reuse), const TensorShape& src0,
                 const TensorShape& src1, uint32_t, const TensorShape& mask, uint32_t mask_size, bool reuse)
AICSIM_ALL_THREE(SelectWithBytesMask, SelectScratch(src0, src1, mask, mask_size, reuse), const TensorShape& src0,
                 const TensorShape& src1, uint32_t, const TensorShape& mask, uint32_t mask_size, bool reuse)
AICSIM_ALL_THREE(DropOut, HostTable().DropOut(shape.GetShapeSize()), const TensorShape& shape, uint32_t, bool)
AICSIM_SIZES(BroadCast, HostTable().Broadcast(MatrixOf(to, size), MatrixOf(from, size).rows, Back(from, 1)),
             AICSIM_PLATFORM, const TensorShape& from, const TensorShape& to, uint32_t size, bool)
AICSIM_SIZES(Pad, HostTable().Pad(shape.GetShapeSize()), const TensorShape& shape, uint32_t)
AICSIM_SIZES(UnPad, Scratch(), AICSIM_PLATFORM, const TensorShape&, uint32_t)
AICSIM_SIZES(Transpose, HostTable().Transpose(static_cast<TransposeType>(type), Back(shape, 2), size), AICSIM_TENSOR,
             uint32_t type)
AICSIM_SIZES(ConfusionTranspose, HostTable().Transpose(static_cast<TransposeType>(type), Back(shape, 2), size),
             AICSIM_TENSOR, uint32_t type)
AICSIM_SIZES(Sort,
             config.type == SortType::MERGE_SORT
                 ? HostTable().MergeSort(shape.GetShapeSize())
                 : HostTable().RadixSort(shape.GetShapeSize(), Bytes(ElementOf(values)),
                                         {config.hasSrcIndex ? Bytes(ElementOf(indices)) : 0,
                                          config.hasDstIndex ? Bytes(ElementOf(indices)) : 0},
                                         reuse),
             const TensorShape& shape, TensorDataType values, TensorDataType indices, bool reuse,
             const SortConfig& config)

inline bool GetTransDataMaxMinTmpSize(AICSIM_PLATFORM, const TensorShape& from, const TensorShape& to, TensorDataType,
                                      const TransDataConfig& config, uint32_t& most, uint32_t& least) {
  AICSIM_USING;
  const TensorShape& plain = config.srcFormat == DataFormat::NCDHW ? from : to;
  const int64_t ncdhw[] = {Back(plain, 5), Back(plain, 4), Back(plain, 3), Back(plain, 2), Back(plain, 1)};
  return Give(HostTable().TransData(config, ncdhw), most, least);
}
inline bool GetTopKMaxMinTmpSize(AICSIM_PLATFORM, int32_t inner, int32_t outer, bool, bool indexed, TopKMode mode,
                                 bool largest, uint32_t, uint32_t& most, uint32_t& least) {
  AICSIM_USING;
  return Give(HostTable().TopK(outer, inner, {indexed, mode, largest}), most, least);
}
inline bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outer, int32_t k, bool reuse, bool indexed, TopKMode mode,
                                 bool largest, TensorDataType type, const TopKConfig& config, uint32_t& most,
                                 uint32_t& least) {
  AICSIM_USING;
  const TopKOptions options{indexed, mode,
                            config.order == TopKOrder::UNSET ? largest : config.order == TopKOrder::LARGEST};
  return Give(HostTable().RadixTopK(outer, inner, k, ElementOf(type), options, config.sorted, reuse), most, least);
}
inline uint32_t GetSortTmpSize(AICSIM_PLATFORM, uint32_t count, uint32_t) {
  return static_cast<uint32_t>(aicsim::isa::library::HostTable().MergeSort(count).most);
}
inline uint32_t GetConcatTmpSize(AICSIM_PLATFORM, uint32_t, uint32_t) { return 0; }

}  // namespace AscendC

#undef AICSIM_USING
#undef AICSIM_SIZES
#undef AICSIM_ENDS
#undef AICSIM_ALL_THREE
#undef AICSIM_FACTORS
#undef AICSIM_PLATFORM
#undef AICSIM_TENSOR
#undef AICSIM_SCRATCH_OF
#undef AICSIM_FACTORS_OF
#undef AICSIM_PLAIN
#undef AICSIM_BY_PLATFORM
#undef AICSIM_BY_CONFIG
#undef AICSIM_REDUCTION
