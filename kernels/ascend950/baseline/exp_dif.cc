// An equivalent of the vendor's expand-exp-dif: scalar loops over the outer axes, and a form for the inner two.
#include "kernels/ascend950/exp_dif.h"

#include "kernels/ascend950/baseline/pass.h"

namespace aicsim::kernels::baseline {
namespace {

template <class T>
struct Plane {
  __ubuf__ T* first;
  int32_t row_stride;  // 0 if it has one row.
  bool per_row;        // It has one column.

  Plane Row(int32_t row) const { return {first + row * row_stride, row_stride, per_row}; }
};

enum class Step : uint8_t { kCopy, kSubtract, kExp, kFused };

// Every row takes at least one vector, and an operand with one row is loaded again for each.
template <Step kStep, class T>
__simd_vf__ void RowPass(uint16_t rows, uint32_t columns, Plane<T> z, Plane<T> x, Plane<T> y = {}) {
  constexpr int kLanes = tiling::kVectorBytes / sizeof(T);
  constexpr bool kBinary = kStep == Step::kSubtract || kStep == Step::kFused;
  const uint16_t vectors = tiling::CeilDiv(columns, kLanes);
  RegTensor<T> a, b, result;
  for (uint16_t row = 0; row < rows; ++row) {
    __ubuf__ T* x_row = x.Row(row).first;
    __ubuf__ T* y_row = y.Row(row).first;
    if (x.per_row) LoadOne<kLanes>(a, x_row);
    if (y.per_row) LoadOne<kLanes>(b, y_row);
    uint32_t left = columns;
    for (uint16_t v = 0; v < vectors; ++v) {
      const int32_t column = v * kLanes;
      MaskReg mask = Reg::UpdateMask<T>(left);
      if (!x.per_row) Reg::LoadAlign(a, x_row + column);
      if (kBinary && !y.per_row) Reg::LoadAlign(b, y_row + column);
      if constexpr (kStep == Step::kSubtract) Reg::Sub(result, a, b, mask);
      if constexpr (kStep == Step::kExp) Reg::Exp(result, a, mask);
      if constexpr (kStep == Step::kFused) ExpDif(result, a, b, mask);
      Reg::StoreAlign(z.Row(row).first + column, kStep == Step::kCopy ? a : result, mask);
    }
  }
}

template <class T>
__aicore__ void ExpDifPlane(uint32_t rows, uint32_t columns, Plane<T> z, Plane<T> x, Plane<T> y) {
  const auto has_one_row = [&](const Plane<T>& plane) { return rows > 1 && plane.row_stride == 0; };
  if (!x.per_row && !y.per_row) {
    if (has_one_row(x) || has_one_row(y)) return RowPass<Step::kFused>(rows, columns, z, x, y);
    if (z.row_stride == static_cast<int32_t>(columns)) columns *= std::exchange(rows, 1);
    RowPass<Step::kSubtract>(rows, columns, z, x, y);
    return RowPass<Step::kExp>(rows, columns, z, z);
  }
  Plane<T>& wide = y.per_row ? x : y;
  if (has_one_row(wide)) {
    RowPass<Step::kCopy>(rows, columns, z, wide);
    wide = z;
  }
  if (!has_one_row(y.per_row ? y : x)) return RowPass<Step::kFused>(rows, columns, z, x, y);
  for (uint32_t row = 0; row < rows; ++row) RowPass<Step::kFused>(1, columns, z.Row(row), x.Row(row), y.Row(row));
}

template <class T>
__aicore__ void ExpDifPlanes(tiling::Space space, __ubuf__ T* z, __ubuf__ T* x, __ubuf__ T* y) {
  const tiling::Axis columns = space.RemoveLast();
  const tiling::Axis rows = space.RemoveLast();
  for (tiling::Cursor at(space); !at.done(); at.Next()) {
    const auto plane = [&](__ubuf__ T* first, int t) {
      return Plane<T>{first + at.offset(t), static_cast<int32_t>(rows.stride[t]), columns.stride[t] == 0};
    };
    ExpDifPlane(rows.extent, columns.extent, plane(z, 2), plane(x, 0), plane(y, 1));
  }
}

}  // namespace

template <class T>
__aicore__ void ExpDifTile(const Tile& tile) {
  const auto data = [&](int t) { return PointerTo<T>(tile.data[t]); };
  if constexpr (std::is_same_v<T, bfloat16_t>) {
    const auto wide = [&](int t) { return PointerTo<float>(tile.temporaries[t]); };
    CastPass(tile.space.Span(0), wide(0), data(0));
    CastPass(tile.space.Span(1), wide(1), data(1));
    ExpDifPlanes(tile.space, wide(2), wide(0), wide(1));
    CastPass(tile.span(), data(2), wide(2));
  } else {
    ExpDifPlanes(tile.space, data(2), data(0), data(1));
  }
}

template void ExpDifTile<float>(const Tile& tile);
template void ExpDifTile<half>(const Tile& tile);
template void ExpDifTile<bfloat16_t>(const Tile& tile);

}  // namespace aicsim::kernels::baseline
