// How a call of the memory-based vector API says which elements it covers, and the mask state that it may lean on.
#pragma once

#include <cstdint>

#include "isa/api/memory/tensor.h"

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

// Strides count 32-byte blocks. They are wider than the chip's fields, so that one which does not fit is reported.
struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() {}
  constexpr UnaryRepeatParams(uint32_t dst_block, uint32_t src_block, uint32_t dst_repeat, uint32_t src_repeat,
                              bool half_block = false)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat),
        halfBlock(half_block) {}

  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint32_t dstBlkStride = 1;
  uint32_t srcBlkStride = 1;
  uint32_t dstRepStride = 8;
  uint32_t srcRepStride = 8;
  bool repeatStrideMode = false;
  bool strideSizeMode = false;
  bool halfBlock = false;
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() {}
  constexpr BinaryRepeatParams(uint32_t dst_block, uint32_t src0_block, uint32_t src1_block, uint32_t dst_repeat,
                               uint32_t src0_repeat, uint32_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}

  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint32_t dstBlkStride = 1;
  uint32_t src0BlkStride = 1;
  uint32_t src1BlkStride = 1;
  uint32_t dstRepStride = 8;
  uint32_t src0RepStride = 8;
  uint32_t src1RepStride = 8;
  bool repeatStrideMode = false;
  bool strideSizeMode = false;
};

struct CopyRepeatParams {
  constexpr CopyRepeatParams() {}
  constexpr CopyRepeatParams(uint32_t dst_block, uint32_t src_block, uint32_t dst_repeat, uint32_t src_repeat)
      : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}

  uint32_t dstStride = DEFAULT_DATA_COPY_STRIDE;
  uint32_t srcStride = DEFAULT_DATA_COPY_STRIDE;
  uint32_t dstRepeatSize = 8;
  uint32_t srcRepeatSize = 8;
};

// Which of two tensors stands for a scalar.
struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;
struct BinaryDefaultType {};

void SetMaskCount(AICSIM_SITE);
void SetMaskNorm(AICSIM_SITE);
void ResetMask(AICSIM_SITE);

}  // namespace AscendC

namespace aicsim::isa {

// The API's `mask`: a number of leading lanes, or an array with a bit for each.
struct LaneMask {
  template <class Count, std::enable_if_t<std::is_convertible_v<Count, uint64_t>, int> = 0>
  constexpr LaneMask(Count count) : leading(count) {}
  constexpr LaneMask(const uint64_t* words) : bits(words) {}

  uint64_t leading = 0;
  const uint64_t* bits = nullptr;
};

struct Sweep {
  struct Strides {
    uint32_t block = 1;
    uint32_t repeat = 8;
  };

  // The first `count` elements.
  constexpr Sweep(int64_t count, bool set_mask = true) : mask(count), counted(true), sets_mask(set_mask) {}
  // Repeats under a mask, which is the core's unless `set_mask`.
  constexpr Sweep(LaneMask lanes, bool set_mask, int64_t times, Strides dst, Strides src0 = {1, 8},
                  Strides src1 = {1, 8}, uint8_t repeat_stride_bits = 16)
      : mask(lanes), repeats(times), strides{dst, src0, src1}, sets_mask(set_mask), stride_bits(repeat_stride_bits) {}
  constexpr Sweep(LaneMask lanes, bool set_mask, int64_t times, const AscendC::UnaryRepeatParams& p)
      : Sweep(lanes, set_mask, times, {p.dstBlkStride, p.dstRepStride}, {p.srcBlkStride, p.srcRepStride},
              {p.srcBlkStride, p.srcRepStride}, 8) {}
  constexpr Sweep(LaneMask lanes, bool set_mask, int64_t times, const AscendC::BinaryRepeatParams& p)
      : Sweep(lanes, set_mask, times, {p.dstBlkStride, p.dstRepStride}, {p.src0BlkStride, p.src0RepStride},
              {p.src1BlkStride, p.src1RepStride}, 8) {}

  LaneMask mask;
  int64_t repeats = 1;
  Strides strides[3];  // Of the destination, then the sources.
  bool counted = false;
  bool sets_mask;
  uint8_t stride_bits = 8;  // Of the chip's field for a repeat stride.
  uint8_t repeat_bits = 8;
};

struct VectorOperand {
  enum class Kind : uint8_t { kNone, kTensor, kElement, kScalar };  // kElement: a tensor's first, as a scalar.

  constexpr VectorOperand() {}
  template <class T>
  VectorOperand(const AscendC::LocalTensor<T>& tensor) : at(tensor), dtype(kDType<T>), kind(Kind::kTensor) {}

  // Either side of a call that takes a scalar of type T.
  template <class T, class Value>
  static VectorOperand Of(const Value& value, bool = true) {
    VectorOperand scalar;
    scalar.bits = BitsOfScalar(static_cast<T>(value));
    scalar.dtype = kDType<T>;
    scalar.kind = Kind::kScalar;
    return scalar;
  }
  template <class T, class U>
  static VectorOperand Of(const AscendC::LocalTensor<U>& tensor, bool as_element = true) {
    VectorOperand operand(tensor);
    if (as_element) operand.kind = Kind::kElement;
    return operand;
  }

  UbRef at;
  uint64_t bits = 0;
  DType dtype = DType::kU8;
  Kind kind = Kind::kNone;
};

// The element type of whichever of two operands is a tensor.
template <class A, class B>
struct TensorAmong : TensorAmong<B, void> {};
template <class T, class B>
struct TensorAmong<AscendC::LocalTensor<T>, B> {
  using Element = T;
};
template <>
struct TensorAmong<void, void> {};

// The sources of a call that takes a tensor and a scalar in either order. Of two tensors, `config` names the scalar.
struct SourcePair {
  SourcePair(const VectorOperand& first = {}, const VectorOperand& second = {}) : a(first), b(second) {}
  template <class A, class B, class T = typename TensorAmong<A, B>::Element>
  SourcePair(const A& first, const B& second, int scalar_index)
      : a(VectorOperand::Of<T>(first, std::is_same_v<A, B> && scalar_index == 0)),
        b(VectorOperand::Of<T>(second, std::is_same_v<A, B> && scalar_index == 1)) {}

  VectorOperand a;
  VectorOperand b;
};

void SetMaskWords(uint64_t high, uint64_t low, Site site);
void SetLeadingLanes(uint64_t count, Site site);

}  // namespace aicsim::isa

namespace AscendC {

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, AICSIM_SITE) {
  SetMaskWords(high, low, site);
}
template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t count, AICSIM_SITE) {
  mode == MaskMode::COUNTER ? SetMaskWords(0, count, site) : SetLeadingLanes(count, site);
}

}  // namespace AscendC
