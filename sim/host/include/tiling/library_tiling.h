// The host's side of the high-level library: the room for temporaries and the tilings that its functions ask for.
//
// These describe our expansions, which keep their temporaries in registers. The vendor's need more room.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <tuple>
#include <vector>

#include "graph/types.h"
#include "isa/api/library/parameters.h"
#include "register/tilingdata_base.h"
#include "securec.h"

namespace aicsim::isa::library {

// Never zero, so that a buffer of this size can be made.
inline constexpr uint32_t kTemporaryBytes = 256;

template <size_t from_end, class... Arguments>
bool SetPair(uint32_t first, uint32_t second, Arguments&... arguments) {
  std::get<sizeof...(arguments) - from_end>(std::tie(arguments...)) = first;
  std::get<sizeof...(arguments) - from_end + 1>(std::tie(arguments...)) = second;
  return true;
}

}  // namespace aicsim::isa::library

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

// ---- Room for temporaries. No argument matters but the two results, which are `from_end` places from the end.

#define AICSIM_PAIR(function, from_end, first, second)     \
  template <class... Arguments>                            \
  bool function(Arguments&&... arguments) {                \
    using namespace aicsim::isa::library;                  \
    return SetPair<from_end>(first, second, arguments...); \
  }
#define AICSIM_BYTES(function)                    \
  template <class... Arguments>                   \
  uint32_t function(const Arguments&...) {        \
    return aicsim::isa::library::kTemporaryBytes; \
  }
#define AICSIM_SIZES(Name)                                                   \
  AICSIM_PAIR(Get##Name##MaxMinTmpSize, 2, kTemporaryBytes, kTemporaryBytes) \
  AICSIM_PAIR(Get##Name##TmpBufferFactorSize, 2, 0, kTemporaryBytes)         \
  AICSIM_BYTES(Get##Name##MaxTmpSize)                                        \
  AICSIM_BYTES(Get##Name##MinTmpSize)

AICSIM_PAIR(GetSiluTmpSize, 2, kTemporaryBytes, kTemporaryBytes)
AICSIM_PAIR(GetSwishTmpSize, 2, kTemporaryBytes, kTemporaryBytes)
AICSIM_PAIR(GetSwiGLUMaxMinTmpSize, 3, kTemporaryBytes, kTemporaryBytes)
AICSIM_PAIR(GetSwiGLUTmpBufferFactorSize, 2, 0, kTemporaryBytes)
AICSIM_BYTES(GetConcatTmpSize)

inline bool GetRmsNormMaxMinTmpSize(const TensorShape&, uint32_t, uint32_t& most, uint32_t& least, bool = false) {
  return GetSiluTmpSize(most, least);
}
inline bool GetBatchNormMaxMinTmpSize(const TensorShape&, const TensorShape&, uint32_t, bool, uint32_t& most,
                                      uint32_t& least, bool = false) {
  return GetSiluTmpSize(most, least);
}
inline void GetSoftMaxFlashV3MaxMinTmpSize(const TensorShape&, uint32_t, uint32_t, uint32_t& most, uint32_t& least,
                                           bool, bool = false) {
  GetSiluTmpSize(most, least);
}

// A full sort merges between its result and this room.
template <class Platform>
uint32_t GetSortTmpSize(const Platform&, uint32_t count, uint32_t) {
  return 8 * count;
}
inline void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType, TensorDataType, bool, const SortConfig&,
                                 uint32_t& most, uint32_t& least) {
  most = least = GetSortTmpSize(0, static_cast<uint32_t>(shape.GetShapeSize()), 0);
}

// ---- Tilings, which hold the shapes.

inline void SoftMaxTilingFunc(const TensorShape& shape, uint32_t, uint32_t, SoftMaxTiling& tiling, bool = false) {
  const auto size = static_cast<uint32_t>(shape.GetShapeSize());
  tiling = {size == 0 ? 0 : size / shape.Back(1), shape.Back(1), size};
}
inline constexpr auto LogSoftMaxTilingFunc = [](const TensorShape& shape, auto&&... rest) {
  SoftMaxTilingFunc(shape, rest...);
};
inline constexpr auto SoftMaxGradTilingFunc = LogSoftMaxTilingFunc;
inline constexpr auto SoftMaxFlashTilingFunc = LogSoftMaxTilingFunc;
inline void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t, uint32_t, uint32_t, SoftMaxTiling& tiling,
                                     bool, bool = false, bool = false) {
  SoftMaxTilingFunc(shape, 0, 0, tiling);
}
inline void SoftMaxFlashV3TilingFunc(const TensorShape& shape, uint32_t, uint32_t, uint32_t, SoftMaxTiling& tiling,
                                     bool, bool = false) {
  SoftMaxTilingFunc(shape, 0, 0, tiling);
}
inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t = 2) {
  return tiling.srcM % 8 == 0 && tiling.srcK % 64 == 0;
}

// The shape is [B, S, H, H before padding].
template <class Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, Tiling& tiling) {
  tiling = {};
  std::tie(tiling.bLength, tiling.sLength, tiling.hLength, tiling.originalHLength) =
      std::tuple(shape.Back(4), shape.Back(3), shape.Back(2), shape.Back(1));
}
inline constexpr auto GetLayerNormGradNDTilingInfo = GetLayerNormNDTilingInfo<LayerNormGradTiling>;
inline constexpr auto GetLayerNormGradBetaNDTilingInfo = GetLayerNormNDTilingInfo<LayerNormGradBetaTiling>;
inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, bool,
                                     LayerNormSeparateTiling& tiling) {
  tiling = {shape.Back(2), shape.Back(1)};
}
inline bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t,
                                 RmsNormTiling& tiling, bool = false) {
  tiling = {shape.Back(3), shape.Back(2), shape.Back(1), unpadded.Back(1), 1 / static_cast<float>(unpadded.Back(1))};
  return true;
}
inline bool GetDeepNormTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t, bool, bool,
                                  DeepNormTiling& tiling) {
  tiling = {shape.Back(3), shape.Back(2), shape.Back(1), unpadded.Back(1)};
  return true;
}

inline bool GetBatchNormNDTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t, bool,
                                     BatchNormTiling& tiling, bool = false) {
  tiling = {unpadded.Back(3), shape.Back(2) * shape.Back(1)};
  return true;
}
// The shape is [N, C, H, W], and each H by W plane starts on a block.
inline void GetGroupNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t element_bytes, bool, uint32_t groups,
                                     GroupNormTiling& tiling) {
  const uint32_t plane = shape.Back(2) * shape.Back(1);
  const uint32_t block = ONE_BLK_SIZE / element_bytes;
  tiling = {shape.Back(4),
            shape.Back(3),
            plane,
            groups,
            groups == 0 ? 0 : shape.Back(3) / groups,
            (plane + block - 1) / block * block};
}

inline void PadTilingFunc(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t,
                          PadTiling& tiling) {
  tiling = {shape.Back(2), shape.Back(1), unpadded.Back(1)};
}
inline void UnPadTilingFunc(const TensorShape& shape, uint32_t, uint32_t, UnPadTiling& tiling) {
  tiling = {shape.Back(2), shape.Back(1)};
}
inline void GetTransposeTilingInfo(const TensorShape& shape, uint32_t, uint32_t, uint32_t,
                                   ConfusionTransposeTiling& tiling) {
  tiling = {shape.Back(4), shape.Back(3), shape.Back(2), shape.Back(1)};
}
inline constexpr auto GetConfusionTransposeTilingInfo = GetTransposeTilingInfo;

template <class Platform>
bool TopKTilingFunc(const Platform&, int32_t inner, int32_t outer, int32_t, uint32_t, bool, TopKMode, bool,
                    TopkTiling& tiling) {
  tiling = {aicsim::isa::library::kTemporaryBytes, inner * outer, inner};
  return true;
}

// The other functions that give room for temporaries.
// clang-format off
AICSIM_SIZES(Acos) AICSIM_SIZES(Acosh) AICSIM_SIZES(AntiQuantize) AICSIM_SIZES(Arange) AICSIM_SIZES(ArithProgression)
AICSIM_SIZES(AscendAntiQuant) AICSIM_SIZES(AscendDequant) AICSIM_SIZES(AscendQuant) AICSIM_SIZES(Asin)
AICSIM_SIZES(Asinh) AICSIM_SIZES(Atan) AICSIM_SIZES(Atanh) AICSIM_SIZES(Axpy) AICSIM_SIZES(BitwiseAnd)
AICSIM_SIZES(BitwiseNot) AICSIM_SIZES(BitwiseOr) AICSIM_SIZES(BitwiseXor) AICSIM_SIZES(BroadCast) AICSIM_SIZES(Ceil)
AICSIM_SIZES(Clamp) AICSIM_SIZES(ConfusionTranspose) AICSIM_SIZES(Cos) AICSIM_SIZES(Cosh) AICSIM_SIZES(CumSum)
AICSIM_SIZES(DeepNorm) AICSIM_SIZES(Dequantize) AICSIM_SIZES(Digamma) AICSIM_SIZES(DropOut) AICSIM_SIZES(Erf)
AICSIM_SIZES(Erfc) AICSIM_SIZES(Exp) AICSIM_SIZES(Floor) AICSIM_SIZES(Fma) AICSIM_SIZES(Fmod) AICSIM_SIZES(Frac)
AICSIM_SIZES(GeGLU) AICSIM_SIZES(Gelu) AICSIM_SIZES(GroupNorm) AICSIM_SIZES(Hypot) AICSIM_SIZES(IsInf)
AICSIM_SIZES(IsNan) AICSIM_SIZES(LayerNorm) AICSIM_SIZES(LayerNormGrad) AICSIM_SIZES(LayerNormGradBeta)
AICSIM_SIZES(Lgamma) AICSIM_SIZES(Log) AICSIM_SIZES(Log10) AICSIM_SIZES(Log2) AICSIM_SIZES(LogSoftMax)
AICSIM_SIZES(LogicalAnd) AICSIM_SIZES(LogicalAnds) AICSIM_SIZES(LogicalNot) AICSIM_SIZES(LogicalOr)
AICSIM_SIZES(LogicalOrs) AICSIM_SIZES(LogicalXor) AICSIM_SIZES(Mean) AICSIM_SIZES(Normalize) AICSIM_SIZES(Pad)
AICSIM_SIZES(Power) AICSIM_SIZES(Quantize) AICSIM_SIZES(ReGlu) AICSIM_SIZES(ReduceAll) AICSIM_SIZES(ReduceAny)
AICSIM_SIZES(ReduceMax) AICSIM_SIZES(ReduceMean) AICSIM_SIZES(ReduceMin) AICSIM_SIZES(ReduceProd)
AICSIM_SIZES(ReduceSum) AICSIM_SIZES(ReduceXorSum) AICSIM_SIZES(Rint) AICSIM_SIZES(Round) AICSIM_SIZES(Select)
AICSIM_SIZES(SelectWithBytesMask) AICSIM_SIZES(Sigmoid) AICSIM_SIZES(Sign) AICSIM_SIZES(Sin) AICSIM_SIZES(SinCos)
AICSIM_SIZES(Sinh) AICSIM_SIZES(SoftMax) AICSIM_SIZES(SoftMaxFlash) AICSIM_SIZES(SoftMaxFlashV2)
AICSIM_SIZES(SoftMaxGrad) AICSIM_SIZES(Sum) AICSIM_SIZES(Tan) AICSIM_SIZES(Tanh) AICSIM_SIZES(TopK)
AICSIM_SIZES(TransData) AICSIM_SIZES(Transpose) AICSIM_SIZES(Trunc) AICSIM_SIZES(UnPad) AICSIM_SIZES(WelfordFinalize)
AICSIM_SIZES(WelfordUpdate) AICSIM_SIZES(Where) AICSIM_SIZES(Xor)
#undef AICSIM_SIZES
#undef AICSIM_BYTES
#undef AICSIM_PAIR

}  // namespace AscendC
