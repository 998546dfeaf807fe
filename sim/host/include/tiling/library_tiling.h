// The host's side of the high-level library: the tilings that its functions ask for, under the vendor's signatures.
// They hold the shapes, and the scratch that they were made for. library_sizes.h says how much that should be.
#pragma once

#include <algorithm>
#include <tuple>

#include "register/tilingdata_base.h"
#include "securec.h"
#include "tiling/library_sizes.h"

namespace aicsim::isa::library {

// As many rows at a time as `room` holds.
inline SoftMaxTiling SoftmaxTilingOf(const ge::Shape& shape, int64_t room, const Scratch& scratch) {
  const Matrix m = MatrixOf(shape, 0);
  SoftMaxTiling tiling{};
  std::tie(tiling.srcM, tiling.srcK, tiling.srcSize, tiling.splitK) =
      std::tuple(m.rows, m.columns, m.rows * m.columns, m.columns);
  tiling.splitM = scratch.least == 0 ? m.rows : std::min(m.rows, room / scratch.least);
  return tiling;
}

// The shape is [B, S, H, H before padding].
template <class Tiling>
Tiling NormTilingOf(const ge::Shape& shape) {
  Tiling tiling{};
  std::tie(tiling.bLength, tiling.sLength, tiling.hLength, tiling.originalHLength) =
      std::tuple(Back(shape, 4), Back(shape, 3), Back(shape, 2), Back(shape, 1));
  return tiling;
}

}  // namespace aicsim::isa::library

#define AICSIM_USING using namespace aicsim::isa::library

namespace AscendC {

inline void SoftMaxTilingFunc(const TensorShape& shape, uint32_t size, uint32_t room, SoftMaxTiling& tiling) {
  AICSIM_USING;
  tiling = SoftmaxTilingOf(shape, room, HostTable().Softmax(MatrixOf(shape, size)));
}
inline void LogSoftMaxTilingFunc(const TensorShape& shape, uint32_t size, uint32_t room, LogSoftMaxTiling& tiling) {
  SoftMaxTilingFunc(shape, size, room, tiling);
}
inline void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t size, uint32_t room, SoftMaxTiling& tiling,
                                  bool front = false) {
  AICSIM_USING;
  tiling = SoftmaxTilingOf(shape, room, HostTable().SoftmaxGrad(MatrixOf(shape, size), front));
}
inline void SoftMaxFlashTilingFunc(const TensorShape& shape, uint32_t size, uint32_t room, SoftMaxTiling& tiling,
                                   bool update = false) {
  AICSIM_USING;
  tiling = SoftmaxTilingOf(shape, room, HostTable().Flash(MatrixOf(shape, size), update));
}
inline void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t size, uint32_t sum_size, uint32_t room,
                                     SoftMaxTiling& tiling, bool update, bool = false, bool = false) {
  AICSIM_USING;
  tiling = SoftmaxTilingOf(shape, room, HostTable().FlashV2(MatrixOf(shape, size), {sum_size, update}));
}
inline void SoftMaxFlashV3TilingFunc(const TensorShape& shape, uint32_t size, uint32_t sum_size, uint32_t room,
                                     SoftMaxTiling& tiling, bool update, bool = false) {
  AICSIM_USING;
  tiling = SoftmaxTilingOf(shape, room, HostTable().FlashV3(MatrixOf(shape, size), {sum_size, update}));
}
inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t size = 2) {
  return tiling.srcM % 8 == 0 && tiling.srcK % 64 == 0 && tiling.srcK * size >= 256 && tiling.srcK < 2048;
}

inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t room, uint32_t, bool, LayerNormTiling& tiling) {
  tiling = aicsim::isa::library::NormTilingOf<LayerNormTiling>(shape);
  tiling.tmpBufSize = room / sizeof(float);
}
inline void GetLayerNormGradNDTilingInfo(const TensorShape& shape, uint32_t room, uint32_t, bool,
                                         LayerNormGradTiling& tiling) {
  tiling = aicsim::isa::library::NormTilingOf<LayerNormGradTiling>(shape);
  tiling.stackBufferSize = room;
}
inline void GetLayerNormGradBetaNDTilingInfo(const TensorShape& shape, uint32_t room, uint32_t, bool,
                                             LayerNormGradBetaTiling& tiling) {
  tiling = aicsim::isa::library::NormTilingOf<LayerNormGradBetaTiling>(shape);
  tiling.stackBufferSize = room;
}
inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, bool,
                                     LayerNormSeparateTiling& tiling) {
  AICSIM_USING;
  tiling = {Back(shape, 2), Back(shape, 1)};
}
inline bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t,
                                 RmsNormTiling& tiling, bool = false) {
  AICSIM_USING;
  tiling = {Back(shape, 3), Back(shape, 2), Back(shape, 1), Back(unpadded, 1),
            1 / static_cast<float>(Back(unpadded, 1))};
  return true;
}
inline bool GetDeepNormTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t room, uint32_t, bool,
                                  bool, DeepNormTiling& tiling) {
  AICSIM_USING;
  tiling = {Back(shape, 3), Back(shape, 2), Back(shape, 1), Back(unpadded, 1)};
  tiling.tmpBufSize = room / sizeof(float);
  return true;
}

inline bool GetBatchNormNDTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t room, uint32_t,
                                     bool, BatchNormTiling& tiling, bool = false) {
  AICSIM_USING;
  tiling = {Back(unpadded, 3), Back(shape, 2) * Back(shape, 1), room};
  return true;
}
// The shape is [N, C, H, W], and each H by W plane starts on a block.
inline void GetGroupNormNDTilingInfo(const TensorShape& shape, uint32_t room, uint32_t element_bytes, bool,
                                     uint32_t groups, GroupNormTiling& tiling) {
  AICSIM_USING;
  const uint32_t plane = Back(shape, 2) * Back(shape, 1);
  const uint32_t block = 32 / element_bytes;
  tiling = {Back(shape, 4),
            Back(shape, 3),
            plane,
            groups,
            groups == 0 ? 0 : Back(shape, 3) / groups,
            (plane + block - 1) / block * block,
            room};
}

inline void PadTilingFunc(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t,
                          PadTiling& tiling) {
  AICSIM_USING;
  tiling = {Back(shape, 2), Back(shape, 1), Back(unpadded, 1)};
}
inline void UnPadTilingFunc(const TensorShape& shape, uint32_t, uint32_t, UnPadTiling& tiling) {
  AICSIM_USING;
  tiling = {Back(shape, 2), Back(shape, 1)};
}
inline void GetTransposeTilingInfo(const TensorShape& shape, uint32_t, uint32_t, uint32_t,
                                   ConfusionTransposeTiling& tiling) {
  AICSIM_USING;
  tiling = {Back(shape, 4), Back(shape, 3), Back(shape, 2), Back(shape, 1)};
}
inline constexpr auto GetConfusionTransposeTilingInfo = GetTransposeTilingInfo;
inline void GetConfusionTransposeOnlyTilingInfo(const TensorShape& shape, uint32_t room, uint32_t size,
                                                ConfusionTransposeTiling& tiling) {
  GetTransposeTilingInfo(shape, room, size, static_cast<uint32_t>(TransposeType::TRANSPOSE_ND2ND_ONLY), tiling);
}

inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t inner, int32_t outer, int32_t, uint32_t,
                           bool indexed, TopKMode mode, bool largest, TopkTiling& tiling) {
  const int64_t bytes = aicsim::isa::library::HostTable().TopK(outer, inner, {indexed, mode, largest}).most;
  tiling = {static_cast<int32_t>(bytes / 4), inner * outer, inner};
  return true;
}

}  // namespace AscendC

#undef AICSIM_USING
