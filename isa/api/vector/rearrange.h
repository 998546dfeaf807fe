// The memory-based vector calls that move elements about: broadcasts, gathers, transposes and sorts.
#pragma once

#include <cstdint>

#include "isa/api/vector/sweep.h"

namespace AscendC {

struct BrcbRepeatParams {
  constexpr BrcbRepeatParams() {}
  constexpr BrcbRepeatParams(uint32_t block_stride, uint32_t repeat_stride)
      : dstBlkStride(block_stride), dstRepStride(repeat_stride) {}

  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint32_t dstBlkStride = 1;
  uint32_t dstRepStride = 8;
};
struct GatherRepeatParams : BrcbRepeatParams {
  using BrcbRepeatParams::BrcbRepeatParams;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
inline constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

struct GatherMaskParams {
  constexpr GatherMaskParams() {}
  constexpr GatherMaskParams(uint32_t block_stride, uint32_t repeats, uint32_t repeat_stride, uint32_t pattern_stride)
      : src0BlockStride(block_stride),
        repeatTimes(repeats),
        src0RepeatStride(repeat_stride),
        src1RepeatStride(pattern_stride) {}

  uint32_t src0BlockStride = 1;
  uint32_t repeatTimes = 0;
  uint32_t src0RepeatStride = 8;
  uint32_t src1RepeatStride = 8;
};

struct TransposeParamsExt {
  constexpr TransposeParamsExt() {}
  constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

  uint16_t nSize = 0;
  uint16_t cSize = 0;
  uint16_t hSize = 0;
  uint16_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() {}
  constexpr TransDataTo5HDParams(bool dst_high, bool src_high, uint32_t repeats, uint16_t dst_stride,
                                 uint16_t src_stride)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_stride),
        srcRepStride(src_stride) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  uint32_t repeatTimes = 1;
  uint16_t dstRepStride = 0;
  uint16_t srcRepStride = 0;
};

struct MrgSort4Info {
  MrgSort4Info() {}
  MrgSort4Info(const uint16_t lengths[MRG_SORT_ELEMENT_LEN], bool stop_when_exhausted, uint16_t valid, uint32_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stop_when_exhausted),
        validBit(valid),
        repeatTimes(repeats) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint32_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList() {}
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                 const LocalTensor<T>& fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1;
  LocalTensor<T> src2;
  LocalTensor<T> src3;
  LocalTensor<T> src4;
};

void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth, AICSIM_SITE);

}  // namespace AscendC

namespace aicsim::isa {

// The 16 rows that one side of TransDataTo5HD starts at.
struct BlockList {
  BlockList(const uint64_t* addresses, Site site);
  BlockList(const AscendC::LocalTensor<uint64_t>& addresses, Site site);
  template <class T>
  explicit BlockList(const AscendC::LocalTensor<T>* tensors) {
    for (int i = 0; i < AscendC::NCHW_CONV_ADDR_LIST_SIZE; ++i) rows[i] = tensors[i];
  }

  UbRef rows[AscendC::NCHW_CONV_ADDR_LIST_SIZE];
};

void BroadcastToBlocks(Call call, const VectorOperand& dst, UbRef src, int64_t repeats,
                       const AscendC::BrcbRepeatParams& params);
void GatherWholeBlocks(Call call, const VectorOperand& dst, UbRef src, UbRef offsets, int64_t repeats,
                       const AscendC::BrcbRepeatParams& params);
// Moves the elements of `swept` from or to the byte offsets in `indexed`, as `op` says.
void MoveIndexed(Call call, Op op, const Sweep& sweep, const VectorOperand& swept, UbRef indexed, UbRef offsets,
                 uint32_t base);
// The pattern is a tensor of bits, or the number of a fixed one. It gives how many elements it kept.
uint64_t GatherByPattern(Call call, const VectorOperand& dst, const VectorOperand& src, const VectorOperand& pattern,
                         bool counted, uint32_t count, const AscendC::GatherMaskParams& params);
// Each side is two tensors of `count` elements, but for a single source of `count` in all.
void Zip(Call call, Op op, const SourcePair& dst, const SourcePair& src, int64_t count);
void TransposeTensor(Call call, const VectorOperand& dst, UbRef src, UbRef buffer = {},
                     const AscendC::TransposeParamsExt& params = {0, 0, 16, 16,
                                                                  AscendC::TransposeType::TRANSPOSE_ND2ND_B16});
void TransposeRows(Call call, DType dtype, const BlockList& dst, const BlockList& src,
                   const AscendC::TransDataTo5HDParams& params);
void SortByScore(Call call, const VectorOperand& dst, UbRef scores, UbRef indices, int64_t repeats);
// SortByScore, under the rules that Sort32 has for its operands.
void SortGroups(Call call, const VectorOperand& dst, UbRef scores, UbRef indices, int64_t repeats);
void MergeByScore(Call call, const VectorOperand& dst, const UbRef (&lists)[4], const AscendC::MrgSort4Info& params);

}  // namespace aicsim::isa

namespace AscendC {

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params,
          AICSIM_SITE) {
  aicsim::isa::BroadcastToBlocks({"Brcb", site}, dst, src, repeats, params);
}

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeats, const GatherRepeatParams& params, AICSIM_SITE) {
  aicsim::isa::GatherWholeBlocks({"Gatherb", site}, dst, src, offsets, repeats, params);
}

#define AICSIM_INDEXED(Name, swept, indexed)                                                                           \
  template <class T>                                                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base, \
            int64_t count, AICSIM_SITE) {                                                                              \
    MoveIndexed({#Name, site}, aicsim::isa::Op::k##Name##Elements, count, swept, indexed, offsets, base);              \
  }                                                                                                                    \
  template <class T>                                                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base, \
            aicsim::isa::LaneMask mask, int64_t repeats, uint32_t repeat_stride, AICSIM_SITE) {                        \
    MoveIndexed({#Name, site}, aicsim::isa::Op::k##Name##Elements, {mask, true, repeats, {1, repeat_stride}}, swept,   \
                indexed, offsets, base);                                                                               \
  }
AICSIM_INDEXED(Gather, dst, src)
AICSIM_INDEXED(Scatter, src, dst)
#undef AICSIM_INDEXED

template <class T, class U, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counted,
                uint32_t count, const GatherMaskParams& params, uint64_t& kept, AICSIM_SITE) {
  kept = aicsim::isa::GatherByPattern({"GatherMask", site}, dst, src, pattern, counted, count, params);
}
template <class T, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counted, uint32_t count,
                const GatherMaskParams& params, uint64_t& kept, AICSIM_SITE) {
  kept = GatherByPattern({"GatherMask", site}, dst, src, aicsim::isa::VectorOperand::Of<uint8_t>(pattern), counted,
                         count, params);
}

template <class T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int64_t count, AICSIM_SITE) {
  Zip({"Interleave", site}, aicsim::isa::Op::kInterleave, {dst0, dst1}, {src0, src1}, count);
}
template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int64_t count, AICSIM_SITE) {
  Zip({"DeInterleave", site}, aicsim::isa::Op::kDeInterleave, {dst0, dst1}, {src0, src1}, count);
}
template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int64_t count,
                  AICSIM_SITE) {
  Zip({"DeInterleave", site}, aicsim::isa::Op::kDeInterleave, {dst0, dst1}, {src}, count);
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_SITE) {
  aicsim::isa::TransposeTensor({"Transpose", site}, dst, src);
}
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& buffer,
               const TransposeParamsExt& params, AICSIM_SITE) {
  aicsim::isa::TransposeTensor({"Transpose", site}, dst, src, buffer, params);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    AICSIM_SITE) {
  TransposeRows({"TransDataTo5HD", site}, aicsim::isa::kDType<T>, aicsim::isa::BlockList(dst),
                aicsim::isa::BlockList(src), params);
}
template <class T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params, AICSIM_SITE) {
  TransposeRows({"TransDataTo5HD", site}, aicsim::isa::kDType<T>, {dst, site}, {src, site}, params);
}
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, AICSIM_SITE) {
  TransposeRows({"TransDataTo5HD", site}, aicsim::isa::kDType<T>, {dst, site}, {src, site}, params);
}
// Not documented, but production kernels call it.
template <class T>
void TransDataTo5HDImpl(T* const dst[], T* const src[], const TransDataTo5HDParams& params, AICSIM_SITE) {
  TransDataTo5HD<T>(reinterpret_cast<const uint64_t*>(dst), reinterpret_cast<const uint64_t*>(src), params, site);
}

// Sorted data is records of 8 bytes: a score, and at byte 4 an index.
template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int64_t repeats, AICSIM_SITE) {
  aicsim::isa::SortGroups({"Sort32", site}, dst, scores, indices, repeats);
}
template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, AICSIM_SITE) {
  aicsim::isa::MergeByScore({"MrgSort", site}, dst, {src.src1, src.src2, src.src3, src.src4}, params);
}

}  // namespace AscendC
