// DataCopy and DataCopyPad in all their forms, and the modes that govern them.
#pragma once

#include <cstdint>

#include "isa/api/memory/tensor.h"

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct DataCopyParams {
  constexpr DataCopyParams() {}
  constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t source_gap, uint16_t destination_gap)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(destination_gap) {}

  uint16_t blockCount = 1;
  uint16_t blockLen = 0;
  union {
    uint16_t srcStride = 0;
    uint16_t srcGap;
  };
  union {
    uint16_t dstStride = 0;
    uint16_t dstGap;
  };
};

inline namespace AICSIM_ARCH {
struct DataCopyExtParams {
  using Gap = std::conditional_t<__NPU_ARCH__ == 2201, uint32_t, int64_t>;

  constexpr DataCopyExtParams() = default;
  constexpr DataCopyExtParams(uint16_t count, uint32_t bytes, Gap source_gap, Gap destination_gap, uint32_t reserved)
      : blockCount(count), blockLen(bytes), srcStride(source_gap), dstStride(destination_gap), rsv(reserved) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  Gap srcStride = 0;
  Gap dstStride = 0;
  uint32_t rsv = 0;
};
}  // namespace AICSIM_ARCH

template <class T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() {}
  constexpr DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue{};
};

// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

// These act only on the cube unit's paths, so copies between GM and UB ignore them.
enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL,
  BLOCK_MODE_MATRIX,
  BLOCK_MODE_VECTOR,
  BLOCK_MODE_SMALL_CHANNEL,
  BLOCK_MODE_DEPTHWISE,
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
};

struct LoopModeParams {
  constexpr LoopModeParams(uint32_t inner = 0, uint32_t outer = 0, uint64_t inner_src = 0, uint64_t inner_dst = 0,
                           uint64_t outer_src = 0, uint64_t outer_dst = 0)
      : loop1Size(inner),
        loop2Size(outer),
        loop1SrcStride(inner_src),
        loop1DstStride(inner_dst),
        loop2SrcStride(outer_src),
        loop2DstStride(outer_dst) {}

  uint32_t loop1Size, loop2Size;
  uint64_t loop1SrcStride, loop1DstStride, loop2SrcStride, loop2DstStride;
};

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xFFFF;

  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad;
  uint16_t loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;

template <uint8_t rank>
struct NdDmaLoopInfo {
  static_assert(rank >= 1 && rank <= 5, "an NDDMA has 1 to 5 dimensions");

  uint64_t loopSrcStride[rank] = {};
  uint32_t loopDstStride[rank] = {};
  uint32_t loopSize[rank] = {};
  uint8_t loopLpSize[rank] = {};
  uint8_t loopRpSize[rank] = {};
};

template <class T, uint8_t rank>
struct NdDmaParams {
  NdDmaLoopInfo<rank> loopInfo;
  T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig;
template <uint8_t rank>
using MultiCopyLoopInfo = NdDmaLoopInfo<rank>;
template <class T, uint8_t rank>
using MultiCopyParams = NdDmaParams<T, rank>;

struct SliceInfo {
  constexpr SliceInfo() {}
  constexpr SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
      : startIndex(first), endIndex(last), stride(gap), burstLen(blocks), shapeValue(extent) {}

  uint32_t startIndex = 0;
  uint32_t endIndex = ONE_BLK_SIZE - 1;
  uint32_t stride = 0;
  uint32_t burstLen = ONE_BLK_SIZE;
  uint32_t shapeValue = 0;
};

struct Nd2NzParams {
  constexpr Nd2NzParams() {}
  constexpr Nd2NzParams(uint16_t matrices, uint16_t rows, uint32_t columns, uint64_t src_matrix, uint64_t src_row,
                        uint16_t dst_strip, uint16_t dst_row, uint32_t dst_matrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(src_matrix),
        srcDValue(src_row),
        dstNzC0Stride(dst_strip),
        dstNzNStride(dst_row),
        dstNzMatrixStride(dst_matrix) {}

  uint16_t ndNum = 0;
  uint16_t nValue = 0;
  uint32_t dValue = 0;
  uint64_t srcNdMatrixStride = 0;
  uint64_t srcDValue = 0;
  uint16_t dstNzC0Stride = 0;
  uint16_t dstNzNStride = 0;
  uint32_t dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
  constexpr Nz2NdParamsFull() {}
  constexpr Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t src_matrix, uint16_t src_strip,
                            uint16_t dst_row, uint16_t dst_matrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(src_matrix),
        srcNStride(src_strip),
        dstDStride(dst_row),
        dstNdMatrixStride(dst_matrix) {}

  uint16_t ndNum = 1;
  uint16_t nValue = 0;
  uint16_t dValue = 0;
  uint16_t srcNdMatrixStride = 1;
  uint16_t srcNStride = 0;
  uint16_t dstDStride = 0;
  uint16_t dstNdMatrixStride = 1;
};

}  // namespace AscendC

namespace aicsim::isa {

// The two ends of a copy.
struct CopyEnds {
  enum class Way : uint8_t { kIn, kOut, kWithinUb };

  CopyEnds(UbRef to, GmRef from, uint32_t bytes) : way(Way::kIn), element_bytes(bytes), ub_to(to), gm(from) {}
  CopyEnds(GmRef to, UbRef from, uint32_t bytes) : way(Way::kOut), element_bytes(bytes), ub_from(from), gm(to) {}
  CopyEnds(UbRef to, UbRef from, uint32_t bytes)
      : way(Way::kWithinUb), element_bytes(bytes), ub_to(to), ub_from(from) {}

  Way way;
  uint32_t element_bytes;
  UbRef ub_to;
  UbRef ub_from;
  GmRef gm;
};

// The API's blockCount, blockLen, srcStride and dstStride, in whatever units the call gives them.
struct Bursts {
  int64_t count;
  int64_t length;
  int64_t source_gap;
  int64_t destination_gap;
};

template <class Params>
Bursts BurstsOf(const Params& params) {
  return {params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

// Its value is the bits of an element.
using Padding = AscendC::DataCopyPadExtParams<uint64_t>;

template <class T>
Padding PaddingOf(const AscendC::DataCopyPadExtParams<T>& pad) {
  return {pad.isPad, pad.leftPadding, pad.rightPadding, BitsOfScalar(pad.paddingValue)};
}

struct NdDmaAxis {
  uint64_t source_stride;  // All in elements.
  uint32_t destination_stride;
  uint32_t size;
  uint16_t left_padding;
  uint16_t right_padding;
};

void CopyBytes(Call call, const CopyEnds& ends, int64_t bytes);
void CopyBlocks(Call call, const CopyEnds& ends, const Bursts& bursts);
void CopyPadded(Call call, const CopyEnds& ends, const Bursts& bursts, const Padding& padding,
                AscendC::PaddingMode mode);
// CopyPadded for callers that work out gaps of their own, and so are not bound by its page.
void CopyRows(Call call, const CopyEnds& ends, const Bursts& bursts, const Padding& padding, AscendC::PaddingMode mode);
void CopyNdDma(Call call, const CopyEnds& ends, const NdDmaAxis* axes, int rank, bool pad_with_nearest,
               uint64_t pad_bits);
void CopySlices(Call call, const CopyEnds& ends, const AscendC::SliceInfo* to, const AscendC::SliceInfo* from,
                uint32_t rank);
void CopyToNz(Call call, const CopyEnds& ends, const AscendC::Nd2NzParams& params);
void CopyFromNz(Call call, const CopyEnds& ends, const AscendC::Nz2NdParamsFull& params);

// Fills GM from a pattern that it lays in free UB, and does not wait for the copy.
void FillGm(Call call, GmRef to, DType dtype, uint64_t count, uint64_t bits);

void SetPadBits(uint64_t bits, Site site);
void SetDmaAtomic(Op op, DType dtype, Site site);
void SetDmaAtomicType(DType dtype, Site site);

}  // namespace aicsim::isa

namespace AscendC {

#define AICSIM_DATA_COPY(To, From)                                                                                     \
  template <class T>                                                                                                   \
  void DataCopy(const To<T>& dst, const From<T>& src, uint32_t count, AICSIM_SITE) {                                   \
    aicsim::isa::CopyBytes({"DataCopy", site}, {dst, src, sizeof(T)}, aicsim::isa::BytesOf<T>(count));                 \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params, AICSIM_SITE) {                     \
    aicsim::isa::CopyBlocks({"DataCopy", site}, {dst, src, sizeof(T)}, aicsim::isa::BurstsOf(params));                 \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params, const DataCopyEnhancedParams&,     \
                AICSIM_SITE) {                                                                                         \
    DataCopy(dst, src, params, site);                                                                                  \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  void DataCopy(const To<T>& dst, const From<T>& src, const SliceInfo to[], const SliceInfo from[], uint32_t rank = 1, \
                AICSIM_SITE) {                                                                                         \
    aicsim::isa::CopySlices({"DataCopy", site}, {dst, src, sizeof(T)}, to, from, rank);                                \
  }
AICSIM_DATA_COPY(LocalTensor, GlobalTensor)
AICSIM_DATA_COPY(GlobalTensor, LocalTensor)
AICSIM_DATA_COPY(LocalTensor, LocalTensor)
#undef AICSIM_DATA_COPY

// The NZ forms take their parameters by deduction, so that a braced list means DataCopyParams.
template <class T, bool small_c0 = false, class Params, std::enable_if_t<std::is_same_v<Params, Nd2NzParams>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, AICSIM_SITE) {
  if (small_c0) NotModelled("DataCopy with enableSmallC0", site);
  aicsim::isa::CopyToNz({"DataCopy", site}, {dst, src, sizeof(T)}, params);
}
template <class T, class Params, std::enable_if_t<std::is_same_v<Params, Nz2NdParamsFull>, int> = 0>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, AICSIM_SITE) {
  aicsim::isa::CopyFromNz({"DataCopy", site}, {dst, src, sizeof(T)}, params);
}

template <class T, uint8_t rank, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, rank>& params, AICSIM_SITE) {
  const NdDmaLoopInfo<rank>& loops = params.loopInfo;
  aicsim::isa::NdDmaAxis axes[rank];
  for (int i = 0; i < rank; ++i) {
    axes[i] = {loops.loopSrcStride[i], loops.loopDstStride[i], loops.loopSize[i], loops.loopLpSize[i],
               loops.loopRpSize[i]};
    if (config.loopLpSize != NdDmaConfig::unsetPad) axes[i].left_padding = config.loopLpSize;
    if (config.loopRpSize != NdDmaConfig::unsetPad) axes[i].right_padding = config.loopRpSize;
  }
  CopyNdDma({"DataCopy", site}, {dst, src, sizeof(T)}, axes, rank, config.isNearestValueMode,
            aicsim::isa::BitsOfScalar(params.constantValue));
}

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& pad, AICSIM_SITE) {
  aicsim::isa::CopyPadded({"DataCopyPad", site}, {dst, src, sizeof(T)}, aicsim::isa::BurstsOf(params),
                          aicsim::isa::PaddingOf(pad), mode);
}
template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad, AICSIM_SITE) {
  aicsim::isa::CopyPadded({"DataCopyPad", site}, {dst, src, sizeof(T)}, aicsim::isa::BurstsOf(params), pad, mode);
}
template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params, AICSIM_SITE) {
  aicsim::isa::CopyPadded({"DataCopyPad", site}, {dst, src, sizeof(T)}, aicsim::isa::BurstsOf(params), {}, mode);
}
template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, AICSIM_SITE) {
  aicsim::isa::CopyPadded({"DataCopyPad", site}, {dst, src, sizeof(T)}, aicsim::isa::BurstsOf(params), {}, mode);
}

// Not documented, but production kernels call them.
template <class T>
void DataCopyPadGm2UBImpl(T* dst, const T* src, const DataCopyExtParams& params, const DataCopyPadExtParams<T>& pad,
                          AICSIM_SITE) {
  using namespace aicsim::isa;
  CopyPadded({"DataCopyPad", site}, {UbRefOf(dst), GmRef{src}, sizeof(T)}, BurstsOf(params), PaddingOf(pad),
             PaddingMode::Normal);
}
template <class T>
void DataCopyUB2GMImpl(T* dst, const T* src, const DataCopyParams& params, AICSIM_SITE) {
  using namespace aicsim::isa;
  CopyBlocks({"DataCopy", site}, {GmRef{dst}, UbRefOf(src), sizeof(T)}, BurstsOf(params));
}

template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, aicsim::isa::Exactly<T> value, AICSIM_SITE) {
  aicsim::isa::FillGm({"InitGlobalMemory", site}, dst, aicsim::isa::kDType<T>, count, aicsim::isa::BitsOfScalar(value));
}
template <class T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, aicsim::isa::Exactly<T> value = T(), AICSIM_SITE) {
  aicsim::isa::FillGm({"InitOutput", site}, dst, aicsim::isa::kDType<T>, count, aicsim::isa::BitsOfScalar(value));
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value, AICSIM_SITE) {
  SetPadBits(aicsim::isa::BitsOfScalar(value), site);
}

void SetLoopModePara(const LoopModeParams& params, DataCopyMVType way, AICSIM_SITE);
void ResetLoopModePara(DataCopyMVType way, AICSIM_SITE);
void NdDmaDci(AICSIM_SITE);

template <class T>
void SetAtomicAdd(AICSIM_SITE) {
  SetDmaAtomic(aicsim::isa::Op::kAdd, aicsim::isa::kDType<T>, site);
}
template <class T>
void SetAtomicMax(AICSIM_SITE) {
  SetDmaAtomic(aicsim::isa::Op::kMax, aicsim::isa::kDType<T>, site);
}
template <class T>
void SetAtomicMin(AICSIM_SITE) {
  SetDmaAtomic(aicsim::isa::Op::kMin, aicsim::isa::kDType<T>, site);
}
template <class T>
void SetAtomicType(AICSIM_SITE) {
  SetDmaAtomicType(aicsim::isa::kDType<T>, site);
}
void DisableDmaAtomic(AICSIM_SITE);
inline void SetAtomicNone(AICSIM_SITE) { DisableDmaAtomic(site); }

}  // namespace AscendC
