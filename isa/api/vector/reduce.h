// The reductions of the memory-based vector API.
#pragma once

#include <cstdint>

#include "isa/api/vector/sweep.h"

namespace AscendC {
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
}

namespace aicsim::isa {

enum class ReduceGroup : uint8_t { kPair, kBlock, kRepeat };

// The destination's repeat stride counts the results of one repeat.
void ReduceGroups(Call call, AscendC::ReduceType type, ReduceGroup group, const Sweep& sweep, const VectorOperand& dst,
                  const VectorOperand& src, AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE);
void ReduceAll(Call call, AscendC::ReduceType type, Sweep sweep, const VectorOperand& dst, const VectorOperand& src,
               UbRef work, bool with_index);

// `dtype` is what the caller reads the bits as, or kBool if it takes them as they are.
uint64_t LastSumBits(Call call, DType dtype = DType::kBool);
uint64_t LastExtremeBits(Call call, DType dtype, bool index);

}  // namespace aicsim::isa

namespace AscendC {

#define AICSIM_STRIDES uint32_t dst_repeat_stride, uint32_t src_block_stride, uint32_t src_repeat_stride
#define AICSIM_REDUCE(Name, type, group, ...)                                                                         \
  aicsim::isa::ReduceGroups({#Name, site}, type, aicsim::isa::ReduceGroup::group,                                     \
                            {mask, set_mask, repeats, {1, dst_repeat_stride}, {src_block_stride, src_repeat_stride}}, \
                            __VA_ARGS__)

template <ReduceType type, class T, class U, bool set_mask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicsim::isa::LaneMask mask, int64_t repeats,
                    AICSIM_STRIDES, AICSIM_SITE) {
  AICSIM_REDUCE(ReducePairElem, type, kPair, dst, src);
}
template <ReduceType type, class T, class U, bool set_mask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicsim::isa::LaneMask mask, int64_t repeats,
                     AICSIM_STRIDES, AICSIM_SITE) {
  AICSIM_REDUCE(ReduceDataBlock, type, kBlock, dst, src);
}
template <ReduceType type, class T, class U, bool set_mask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicsim::isa::LaneMask mask, int64_t repeats,
                  AICSIM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, AICSIM_SITE) {
  AICSIM_REDUCE(ReduceRepeat, type, kRepeat, dst, src, order);
}

// The older spellings. Those for pairs and blocks take the repeats before the mask.
#define AICSIM_OLD_REDUCE(Name, type, group)                                                                   \
  template <class T, bool set_mask = true>                                                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, aicsim::isa::LaneMask mask, \
            AICSIM_STRIDES, AICSIM_SITE) {                                                                     \
    AICSIM_REDUCE(Name, ReduceType::type, group, dst, src);                                                    \
  }
AICSIM_OLD_REDUCE(PairReduceSum, SUM, kPair)
AICSIM_OLD_REDUCE(BlockReduceSum, SUM, kBlock)
AICSIM_OLD_REDUCE(BlockReduceMax, MAX, kBlock)
AICSIM_OLD_REDUCE(BlockReduceMin, MIN, kBlock)

#define AICSIM_WHOLE_REDUCE(Name, type)                                                                        \
  template <class T, bool set_mask = true, class U>                                                            \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, aicsim::isa::LaneMask mask, int64_t repeats, \
            AICSIM_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, AICSIM_SITE) {                 \
    AICSIM_REDUCE(Name, ReduceType::type, kRepeat, dst, src, order);                                           \
  }
AICSIM_WHOLE_REDUCE(WholeReduceSum, SUM)
AICSIM_WHOLE_REDUCE(WholeReduceMax, MAX)
AICSIM_WHOLE_REDUCE(WholeReduceMin, MIN)

template <class T, bool set_mask = true, class U>
void RepeatReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, int64_t repeats, int32_t mask, uint32_t,
                     uint32_t src_block_stride, uint32_t dst_repeat_stride, uint32_t src_repeat_stride, AICSIM_SITE) {
  AICSIM_REDUCE(RepeatReduceSum, ReduceType::SUM, kRepeat, dst, src);
}

template <class T, bool set_mask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int64_t count,
               AICSIM_SITE) {
  aicsim::isa::ReduceAll({"ReduceSum", site}, ReduceType::SUM, {count, set_mask}, dst, src, work, false);
}
template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               aicsim::isa::LaneMask mask, int64_t repeats, uint32_t repeat_stride, AICSIM_SITE) {
  aicsim::isa::ReduceAll({"ReduceSum", site}, ReduceType::SUM, {mask, true, repeats, {1, 1}, {1, repeat_stride}}, dst,
                         src, work, false);
}

#define AICSIM_REDUCE_TO_EXTREME(Name, type)                                                                        \
  template <class T>                                                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int64_t count,        \
            bool with_index = false, AICSIM_SITE) {                                                                 \
    aicsim::isa::ReduceAll({#Name, site}, ReduceType::type, count, dst, src, work, with_index);                     \
  }                                                                                                                 \
  template <class T>                                                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,                       \
            aicsim::isa::LaneMask mask, int64_t repeats, uint32_t repeat_stride, bool with_index = false,           \
            AICSIM_SITE) {                                                                                          \
    aicsim::isa::ReduceAll({#Name, site}, ReduceType::type, {mask, true, repeats, {1, 1}, {1, repeat_stride}}, dst, \
                           src, work, with_index);                                                                  \
  }
AICSIM_REDUCE_TO_EXTREME(ReduceMax, MAX)
AICSIM_REDUCE_TO_EXTREME(ReduceMin, MIN)

#undef AICSIM_STRIDES
#undef AICSIM_REDUCE
#undef AICSIM_OLD_REDUCE
#undef AICSIM_WHOLE_REDUCE
#undef AICSIM_REDUCE_TO_EXTREME

template <class T>
T GetReduceRepeatSumSpr(AICSIM_SITE) {
  return aicsim::isa::ScalarOfBits<T>(
      aicsim::isa::LastSumBits({"GetReduceRepeatSumSpr", site}, aicsim::isa::kDType<T>));
}
template <class T>
T GetAccVal(AICSIM_SITE) {
  return GetReduceRepeatSumSpr<T>(site);
}
template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index, AICSIM_SITE) {
  value = aicsim::isa::ScalarOfBits<T>(
      aicsim::isa::LastExtremeBits({"GetReduceRepeatMaxMinSpr", site}, aicsim::isa::kDType<T>, false));
  index = aicsim::isa::ScalarOfBits<T>(
      aicsim::isa::LastExtremeBits({"GetReduceRepeatMaxMinSpr", site}, aicsim::isa::kDType<T>, true));
}
template <class T>
void GetReduceMaxMinCount(T& value, T& index, AICSIM_SITE) {
  GetReduceRepeatMaxMinSpr(value, index, site);
}

}  // namespace AscendC
