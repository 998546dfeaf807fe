// Short rows that share a vector of 64 lanes. They lie `kPitch` elements apart, and each trip takes the next vector.
#pragma once

#include "kernels/ascend950/lanes.h"

namespace aicsim::kernels {

template <uint32_t kPitch>
class PackedRows {
 public:
  static_assert(kPitch == 8 || kPitch == 16 || kPitch == 32);

  __simd_callee__ explicit PackedRows(MaskReg& all) {
    Reg::Arange(As<int32_t>(lane_), 0);
    Reg::Duplicate(column_, kPitch - 1);
    Reg::And(column_, column_, lane_, all);
    Reg::ShiftRights(row_, lane_, int16_t{kPitch == 8 ? 3 : kPitch == 16 ? 4 : 5}, all);
    Reg::Compares<uint32_t, CMPMODE::LT>(first_lanes_, lane_, kRows, all);
  }

  // The lanes that hold elements. It takes a vector off `left`.
  __simd_callee__ MaskReg Mask(uint32_t& left, uint32_t columns) {
    MaskReg in_tile = Reg::UpdateMask<uint32_t>(left);
    MaskReg valid;
    Reg::Compares<uint32_t, CMPMODE::LT>(valid, column_, columns, in_tile);
    return valid;
  }

  // Gives every row what the first has.
  template <class T>
  __simd_callee__ void Repeat(RegTensor<T>& vector) {
    RegTensor<uint32_t> first = As<uint32_t>(vector);
    Reg::Gather(As<uint32_t>(vector), first, column_);
  }

  // Each row's value, in all of its lanes.
  template <class T>
  __simd_callee__ void LoadRows(RegTensor<T>& vector, __ubuf__ T* values, uint16_t trip, MaskReg& valid) {
    RegTensor<uint32_t> index;
    Reg::Adds(index, row_, trip * kRows, valid);
    Reg::Gather(vector, values, index, valid);
  }

  // Stores a total for each row: first of each block of 8 lanes, and then of neighbouring blocks.
  template <Reg::ReduceType kType, class T>
  __simd_callee__ void Reduce(__ubuf__ T* totals, RegTensor<T>& terms, uint16_t trip, MaskReg& all) {
    RegTensor<T> total;
    RegTensor<uint32_t> index;
    Reg::ReduceDataBlock<kType>(total, terms, all);
    if constexpr (kPitch >= 16) FoldPairs<kType>(total, all);
    if constexpr (kPitch >= 32) FoldPairs<kType>(total, all);
    Reg::Adds(index, lane_, trip * kRows, first_lanes_);
    Reg::Scatter(totals, total, index, first_lanes_);
  }

 private:
  static constexpr uint32_t kRows = 64 / kPitch;

  template <Reg::ReduceType kType, class T>
  __simd_callee__ static void FoldPairs(RegTensor<T>& vector, MaskReg& all) {
    RegTensor<T> even, odd;
    Reg::DeInterleave(even, odd, vector, vector);
    if constexpr (kType == Reg::ReduceType::SUM) Reg::Add(vector, even, odd, all);
    if constexpr (kType == Reg::ReduceType::MAX) Reg::Max(vector, even, odd, all);
    if constexpr (kType == Reg::ReduceType::MIN) Reg::Min(vector, even, odd, all);
  }

  RegTensor<uint32_t> lane_, column_, row_;
  MaskReg first_lanes_;
};

}  // namespace aicsim::kernels
