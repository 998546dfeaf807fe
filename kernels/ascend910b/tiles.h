// The 910B's vector calls on tiles of the row schedule. Each takes the place of its result, and gives that result:
//
//   const auto square = Mul(t0, x, x);
//
// Rows are padded to 64 elements. A call may compute on the padding, which never reaches GM.
#pragma once

#include "kernel_operator.h"
#include "kernels/schedule/rows.h"

namespace aicsim::rows {

using AscendC::CMPMODE;
using AscendC::LocalTensor;
using AscendC::RoundMode;

constexpr uint32_t kLanes = 64;
constexpr uint32_t kMostRepeats = 255;

__aicore__ inline uint32_t Padded(uint32_t columns) { return (columns + kLanes - 1) / kLanes * kLanes; }

template <class T>
struct Operand {
  LocalTensor<T> data;
  uint32_t pitch;        // 0 if all rows are the same.
  uint32_t column_step;  // 0 if a row is one block of equal elements.
};

struct Place {
  LocalTensor<uint8_t> data;
  uint32_t rows;
  uint32_t columns;
  uint32_t pitch;

  template <class T>
  __aicore__ inline Operand<T> As() const {
    return {data.ReinterpretCast<T>(), pitch, 1};
  }
  // From the first element to the end of the last row's padding.
  __aicore__ inline uint32_t count() const { return rows * columns == 0 ? 0 : (rows - 1) * pitch + Padded(columns); }
};

// One operand of one instruction. The strides count blocks.
template <class T>
struct Strided {
  LocalTensor<T> first;
  uint8_t block_stride;
  uint8_t repeat_stride;
};

template <class T>
__aicore__ inline Strided<T> From(const Operand<T>& x, uint32_t row, uint32_t column, uint32_t repeat_elements) {
  return {x.data[row * x.pitch + column * x.column_step], static_cast<uint8_t>(x.column_step),
          static_cast<uint8_t>(repeat_elements * sizeof(T) / kBlockBytes)};
}

// Calls issue(mask, repeats, operands...) until the place is covered. It repeats along the longer of its two axes.
template <class Issue, class... T>
__aicore__ inline void Cover(const Place& place, Issue issue, const Operand<T>&... x) {
  constexpr uint32_t kWidth = ((sizeof(T) == 4) || ...) ? kLanes : 2 * kLanes;
  uint32_t rows = place.rows;
  uint32_t columns = place.columns;
  if (rows == 0 || columns == 0) return;
  const bool can_go_down = (x.pitch | ...) * sizeof(float) <= kMostRepeats * kBlockBytes;
  if (columns <= kLanes && can_go_down) return issue(columns, rows, From(x, 0, 0, x.pitch)...);
  if (((x.pitch == Padded(columns) && x.column_step == 1) && ...)) {
    columns += (rows - 1) * place.pitch;
    rows = 1;
  }
  if (rows * kWidth > columns && rows > 1 && can_go_down) {
    for (uint32_t column = 0; column < columns; column += kWidth) {
      issue(columns - column < kWidth ? columns - column : kWidth, rows, From(x, 0, column, x.pitch)...);
    }
    return;
  }
  for (uint32_t row = 0; row < rows; ++row) {
    for (uint32_t column = 0; column < columns;) {
      const uint32_t whole = (columns - column) / kWidth;
      const uint32_t repeats = whole == 0 ? 1 : whole < kMostRepeats ? whole : kMostRepeats;
      issue(whole == 0 ? columns - column : kWidth, repeats, From(x, row, column, kWidth * x.column_step)...);
      column += repeats * kWidth;
    }
  }
}

#define TILE_BINARY(Name)                                                                                     \
  template <class T>                                                                                          \
  __aicore__ inline Operand<T> Name(const Place& place, const Operand<T>& x, const Operand<T>& y) {           \
    const auto issue = [](uint64_t mask, uint8_t repeats, Strided<T> to, Strided<T> a, Strided<T> b) {        \
      AscendC::Name(to.first, a.first, b.first, mask, repeats,                                                \
                    {1, a.block_stride, b.block_stride, to.repeat_stride, a.repeat_stride, b.repeat_stride}); \
    };                                                                                                        \
    Cover(place, issue, place.As<T>(), x, y);                                                                 \
    return place.As<T>();                                                                                     \
  }
// With no scalar or with one.
#define TILE_UNARY(Name)                                                                         \
  template <class T, class... Scalar>                                                            \
  __aicore__ inline Operand<T> Name(const Place& place, const Operand<T>& x, Scalar... scalar) { \
    const auto issue = [=](uint64_t mask, uint8_t repeats, Strided<T> to, Strided<T> a) {        \
      AscendC::Name(to.first, a.first, scalar..., mask, repeats,                                 \
                    {1, a.block_stride, to.repeat_stride, a.repeat_stride});                     \
    };                                                                                           \
    Cover(place, issue, place.As<T>(), x);                                                       \
    return place.As<T>();                                                                        \
  }
TILE_BINARY(Add)
TILE_BINARY(Sub)
TILE_BINARY(Mul)
TILE_BINARY(Div)
TILE_BINARY(Max)
TILE_BINARY(Min)
TILE_BINARY(MulAddDst)
TILE_UNARY(Abs)
TILE_UNARY(Relu)
TILE_UNARY(Exp)
TILE_UNARY(Ln)
TILE_UNARY(Sqrt)
TILE_UNARY(Copy)
TILE_UNARY(Adds)
TILE_UNARY(Muls)
TILE_UNARY(Maxs)
TILE_UNARY(Mins)
TILE_UNARY(ShiftLeft)
TILE_UNARY(ShiftRight)
#undef TILE_UNARY
#undef TILE_BINARY

template <class To, RoundMode kMode = RoundMode::CAST_NONE, class T>
__aicore__ inline Operand<To> Cast(const Place& place, const Operand<T>& x) {
  const auto issue = [](uint64_t mask, uint8_t repeats, Strided<To> to, Strided<T> a) {
    AscendC::Cast(to.first, a.first, kMode, mask, repeats, {1, a.block_stride, to.repeat_stride, a.repeat_stride});
  };
  Cover(place, issue, place.As<To>(), x);
  return place.As<To>();
}

template <class To, class T>
__aicore__ inline Operand<To> Bits(const Operand<T>& x) {
  return {x.data.template ReinterpretCast<To>(), x.pitch, x.column_step};
}

// x * y + z, rounded once. The place must be neither x's nor y's.
template <class T>
__aicore__ inline Operand<T> MultiplyAdd(const Place& place, const Operand<T>& x, const Operand<T>& y,
                                         const Operand<T>& z) {
  Copy(place, z);
  Barrier();
  return MulAddDst(place, x, y);
}

// Gives each of `count` values a block, which then stands for a whole row. One value stands for all the rows.
template <class T>
__aicore__ inline Operand<T> Spread(const Place& place, const Operand<T>& x, uint32_t count) {
  if (count > 0) AscendC::Brcb(place.As<T>().data, x.data, static_cast<uint8_t>((count + 7) / 8), {1, 8});
  return {place.As<T>().data, count > 1 ? static_cast<uint32_t>(kBlockBytes / sizeof(T)) : 0, 0};
}

// One block, which stands for every element.
template <class T>
__aicore__ inline Operand<T> Everywhere(const Operand<T>& x) {
  return {x.data, 0, 0};
}

// The operands of the rest must be laid out as the place is.

template <class T>
__aicore__ inline Operand<T> Fill(const Place& place, T value) {
  if (place.count() > 0) AscendC::Duplicate(place.As<T>().data, value, static_cast<int32_t>(place.count()));
  return place.As<T>();
}

template <class T>
__aicore__ inline Operand<T> And(const Place& place, const Operand<T>& x, const Operand<T>& y) {
  const auto halves = static_cast<int32_t>(place.count() * sizeof(T) / 2);
  if (halves > 0) AscendC::And(place.As<uint16_t>().data, Bits<uint16_t>(x).data, Bits<uint16_t>(y).data, halves);
  return place.As<T>();
}

// A bit for each element. `y` is an operand or a scalar.
template <CMPMODE kMode, class T, class Y>
__aicore__ inline Operand<uint8_t> Compare(const Place& place, const Operand<T>& x, const Y& y) {
  if (place.count() == 0) return place.As<uint8_t>();
  if constexpr (AscendC::IsSameType<Y, T>::value) {
    AscendC::Compares(place.data, x.data, y, kMode, place.count());
  } else {
    AscendC::Compare(place.data, x.data, y.data, kMode, place.count());
  }
  return place.As<uint8_t>();
}

template <class Y>
__aicore__ inline Operand<float> Select(const Place& place, const Operand<uint8_t>& bits, const Operand<float>& x,
                                        const Y& y) {
  const LocalTensor<float> to = place.As<float>().data;
  if (place.count() == 0) return place.As<float>();
  if constexpr (AscendC::IsSameType<Y, float>::value) {
    AscendC::Select(to, bits.data, x.data, y, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, place.count());
  } else {
    AscendC::Select(to, bits.data, x.data, y.data, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, place.count());
  }
  return place.As<float>();
}

template <Fold kFold>
__aicore__ inline float Identity() {
  return kFold == Fold::kSum ? 0.0F : kFold == Fold::kMax ? -__builtin_inff() : __builtin_inff();
}

// Writes the identity over the padding of each row.
template <Fold kFold>
__aicore__ inline void ClearPadding(const Place& rows) {
  if (rows.columns % kLanes == 0) return;
  uint64_t mask[] = {~uint64_t{0} << rows.columns % kLanes, 0};
  const LocalTensor<float> last = rows.As<float>().data[Padded(rows.columns) - kLanes];
  const bool repeats = rows.pitch * sizeof(float) <= kMostRepeats * kBlockBytes;
  for (uint32_t row = 0; row < (repeats ? 1 : rows.rows); ++row) {
    AscendC::Duplicate(last[row * rows.pitch], Identity<kFold>(), mask, repeats ? rows.rows : 1, 1,
                       repeats ? rows.pitch / 8 : 8);
  }
  Barrier();
}

// Each block of `from` becomes one element of `to`. A block takes a seventh of the time of a whole vector.
template <Fold kFold>
__aicore__ inline void ReduceBlocks(const Place& to, const Place& from) {
  const bool is_dense = from.pitch == Padded(from.columns) && to.pitch == to.columns;
  const uint32_t vectors = (is_dense ? from.rows : 1) * Padded(from.columns) / kLanes;
  for (uint32_t row = 0; row < (is_dense ? 1 : from.rows); ++row) {
    for (uint32_t done = 0; done < vectors; done += kMostRepeats) {
      const LocalTensor<float> result = to.As<float>().data[row * to.pitch + done * 8];
      const LocalTensor<float> source = from.As<float>().data[row * from.pitch + done * kLanes];
      const auto repeats = static_cast<int32_t>(vectors - done < kMostRepeats ? vectors - done : kMostRepeats);
      if constexpr (kFold == Fold::kSum) AscendC::BlockReduceSum(result, source, repeats, kLanes, 1, 1, 8);
      if constexpr (kFold == Fold::kMax) AscendC::BlockReduceMax(result, source, repeats, kLanes, 1, 1, 8);
      if constexpr (kFold == Fold::kMin) AscendC::BlockReduceMin(result, source, repeats, kLanes, 1, 1, 8);
    }
  }
  Barrier();
}

// One value for each row of x, whose extents are those of `partials`. It overwrites x's padding.
template <Fold kFold>
__aicore__ inline Operand<float> ReduceAlong(const Place& place, const Operand<float>& x, const Place& partials) {
  if (partials.columns == 0) return Fill(place, Identity<kFold>());
  Place from{Bits<uint8_t>(x).data, partials.rows, partials.columns, x.pitch};
  const uint32_t second_part = partials.rows * Padded(partials.pitch / 8) * sizeof(float);
  for (uint32_t level = 0; from.columns > kLanes; ++level) {
    ClearPadding<kFold>(from);
    const uint32_t columns = Padded(from.columns) / 8;
    const Place to{partials.data[level % 2 * second_part], from.rows, columns,
                   columns > kLanes ? Padded(columns) : columns};
    ReduceBlocks<kFold>(to, from);
    from = to;
  }
  constexpr auto kValues = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
  const LocalTensor<float> result = place.As<float>().data;
  const bool repeats = from.pitch * sizeof(float) <= kMostRepeats * kBlockBytes;
  const int32_t count = repeats ? from.rows : 1;
  const int32_t stride = repeats ? from.pitch / 8 : 8;
  for (uint32_t row = 0; row < (repeats ? 1 : from.rows); ++row) {
    const LocalTensor<float> source = from.As<float>().data[row * from.pitch];
    const auto mask = static_cast<int32_t>(from.columns);
    if constexpr (kFold == Fold::kSum) AscendC::WholeReduceSum(result[row], source, mask, count, 1, 1, stride);
    if constexpr (kFold == Fold::kMax) AscendC::WholeReduceMax(result[row], source, mask, count, 1, 1, stride, kValues);
    if constexpr (kFold == Fold::kMin) AscendC::WholeReduceMin(result[row], source, mask, count, 1, 1, stride, kValues);
  }
  return place.As<float>();
}

// One value for each column of x, whose extents are those of `scratch`.
template <Fold kFold>
__aicore__ inline Operand<float> ReduceDown(const Place& place, const Operand<float>& x, const Place& scratch) {
  if (scratch.rows == 0) return Fill(place, Identity<kFold>());
  const LocalTensor<float> halved = scratch.As<float>().data;
  const uint32_t pairs = scratch.rows / 2;
  const uint32_t left = scratch.rows - pairs;
  if (pairs > 0) Combine<kFold>(halved, x.data, x.data[left * x.pitch], (pairs - 1) * x.pitch + scratch.columns);
  if (left > pairs) Assign(halved[pairs * x.pitch], x.data[pairs * x.pitch], scratch.columns);
  Barrier();
  FoldRows<kFold>(place.As<float>().data, halved, left, scratch.columns, x.pitch);
  return place.As<float>();
}

}  // namespace aicsim::rows
