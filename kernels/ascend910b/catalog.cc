// The kernels for the 910B. Its vector instructions work on UB, so each step of a formula is a call on a whole tile,
// and a barrier parts it from the steps that it depends on. The methods are those of ascend950/divide.h.
#include "kernels/catalog.h"

#include "kernels/ascend910b/exp_dif.h"
#include "kernels/schedule/tile_loop.h"

namespace aicsim::kernels {
namespace {

using namespace AscendC;

using Floats = LocalTensor<float>;

__aicore__ void Barrier() { PipeBarrier<PIPE_V>(); }

// A tile whose inputs are expanded to type Wide in the first two temporaries.
template <class T, class Wide>
struct Widened {
  explicit Widened(const Tile& of)
      : tile(of), count(of.span()), z(of.data[2].ReinterpretCast<T>()), x(Temporary(0)), y(Temporary(1)) {
    for (const int t : {0, 1}) MoveElements(tile.space, View<Wide>{tile.temporaries[t], 2}, View<T>{tile.data[t], t});
    Barrier();
  }

  template <class U = Wide>
  LocalTensor<U> Temporary(int index) const {
    return tile.temporaries[index].ReinterpretCast<U>();
  }
  // Comparisons take whole vectors.
  int32_t whole() const { return tiling::RoundUp(count, tiling::kVectorBytes / sizeof(Wide)); }

  const Tile& tile;
  int32_t count;
  LocalTensor<T> z;
  LocalTensor<Wide> x, y;
};

// The 910B has no compensated divide. Of the quotient and its two neighbours, this keeps the one with the least
// residual. It overwrites x and y, and takes temporaries 2 to 7.
template <class T>
__aicore__ void CorrectlyRounded(const Floats& best, const Widened<T, float>& w) {
  constexpr SELMODE kTensors = SELMODE::VSEL_TENSOR_TENSOR_MODE;
  const Floats q = w.Temporary(2), least = w.Temporary(3), candidate = w.Temporary(4), residual = w.Temporary(5);
  const Floats chosen = w.Temporary(6);
  const Bytes mask = w.tile.temporaries[7];
  const int32_t n = w.count;
  Div(q, w.x, w.y, n);

  // Tiny operands are lifted, so that no residual underflows.
  Abs(least, w.x, n);
  Duplicate(candidate, 0x1p64f, n);
  Barrier();
  Compares(mask, least, 0x1p-64f, CMPMODE::LT, w.whole());
  Barrier();
  Select(candidate, mask, candidate, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, n);
  Barrier();
  Mul(w.x, w.x, candidate, n);
  Mul(w.y, w.y, candidate, n);
  Barrier();
  Muls(w.y, w.y, -1.0f, n);

  for (const int32_t step : {0, -1, 1}) {
    const Floats& value = step == 0 ? chosen : candidate;
    const Floats& error = step == 0 ? least : residual;
    Adds(value.ReinterpretCast<int32_t>(), q.ReinterpretCast<int32_t>(), step, n);
    Muls(error, w.x, 1.0f, n);
    Barrier();
    MulAddDst(error, value, w.y, n);
    Barrier();
    Abs(error, error, n);
    if (step == 0) continue;
    Barrier();
    Compare(mask, residual, least, CMPMODE::LT, w.whole());
    Barrier();
    Select(chosen, mask, candidate, chosen, kTensors, n);
    Min(least, least, residual, n);
    Barrier();
  }

  // q / q is NaN just where q is zero, infinite or NaN, and there q stands.
  Div(residual, q, q, n);
  Barrier();
  Compare(mask, residual, residual, CMPMODE::EQ, w.whole());
  Barrier();
  Select(best, mask, chosen, q, kTensors, n);
}

template <class T, bool kFloors>
__aicore__ void ExactDivideTile(const Tile& tile) {
  const Widened<T, float> w(tile);
  const Floats q = sizeof(T) == 4 ? w.z.template ReinterpretCast<float>() : w.x;
  CorrectlyRounded(q, w);
  if constexpr (kFloors) {
    Barrier();
    Cast(q, q, RoundMode::CAST_FLOOR, w.count);
  }
  if constexpr (sizeof(T) == 2) {
    Barrier();
    Cast(w.z, q, RoundMode::CAST_RINT, w.count);
  }
}

template <class T>
__aicore__ void ShortDivideTile(const Tile& tile) {
  const Widened<T, float> w(tile);
  Div(w.x, w.x, w.y, w.count);
  Barrier();
  if constexpr (std::is_same_v<T, half>) {
    for (const float scale : {0x1p-112f, 0x1p112f}) {
      Muls(w.x, w.x, scale, w.count);
      Barrier();
    }
  }
  Cast(w.z, w.x, RoundMode::CAST_RINT, w.count);
}

// The cast back saturates, so the one quotient that has to wrap, 128, is replaced first.
template <class T>
__aicore__ void ByteDivideTile(const Tile& tile) {
  const Widened<T, half> w(tile);
  const LocalTensor<half> nudge = w.Temporary(2);
  const Bytes mask = tile.temporaries[3];
  Mins(nudge, w.y, half(0.5f), w.count);
  Compares(mask, w.y, half(0.0f), CMPMODE::NE, w.whole());
  Barrier();
  Maxs(nudge, nudge, half(-0.5f), w.count);
  Barrier();
  Add(w.x, w.x, nudge, w.count);
  Barrier();
  Div(w.x, w.x, w.y, w.count);
  Barrier();
  Select(w.x, mask, w.x, half(0.0f), SELMODE::VSEL_TENSOR_SCALAR_MODE, w.count);
  Barrier();
  if constexpr (std::is_signed_v<T>) {
    Compares(mask, w.x, half(128.0f), CMPMODE::LT, w.whole());
    Barrier();
    Select(w.x, mask, w.x, half(-128.0f), SELMODE::VSEL_TENSOR_SCALAR_MODE, w.count);
    Barrier();
  }
  Cast(w.z, w.x, RoundMode::CAST_FLOOR, w.count);
}

__aicore__ void Int32DivideTile(const Tile& tile) {
  const Widened<int32_t, int32_t> w(tile);
  const Floats inverse = w.Temporary<float>(2), value = w.Temporary<float>(3);
  const Bytes nonzero = tile.temporaries[4];
  const int32_t n = w.count;
  Cast(value, w.y, RoundMode::CAST_RINT, n);
  Duplicate(inverse, 1.0f, n);
  Barrier();
  Compares(nonzero, value, 0.0f, CMPMODE::NE, w.whole());
  Div(inverse, inverse, value, n);
  Barrier();
  Select(inverse, nonzero, inverse, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, n);
  Cast(value, w.x, RoundMode::CAST_RINT, n);
  Barrier();
  Mul(value, value, inverse, n);
  Barrier();
  Cast(w.z, value, RoundMode::CAST_RINT, n);
  Barrier();
  Mul(w.y, w.z, w.y, n);
  Barrier();
  Sub(w.x, w.x, w.y, n);
  Barrier();
  Cast(value, w.x, RoundMode::CAST_RINT, n);
  Barrier();
  Mul(value, value, inverse, n);
  Barrier();
  Abs(inverse, inverse, n);
  Barrier();
  Axpy(value, inverse, 0.5f, n);
  Barrier();
  Cast(w.x, value, RoundMode::CAST_FLOOR, n);
  Barrier();
  Add(w.z, w.z, w.x, n);
}

}  // namespace

std::vector<Entry> Ascend910BKernels() {
  using enum Operator;
  using enum isa::DType;
  constexpr tiling::Work kExact{.cycles = 50, .calls = 32, .temporaries = 8};
  constexpr tiling::Work kShort{.cycles = 8, .calls = 5, .temporaries = 2};
  constexpr tiling::Work kByte{.lanes = 128, .cycles = 16, .calls = 9, .temporaries = 4, .temporary_bytes = 2};
  constexpr tiling::Work kInt32{.cycles = 24, .calls = 15, .temporaries = 5};
  std::vector<Entry> entries = {
      {kDiv, kF32, TileKernel<ExactDivideTile<float, false>>, kExact},
      {kDiv, kF16, TileKernel<ShortDivideTile<half>>, kShort},
      {kDiv, kBF16, TileKernel<ShortDivideTile<bfloat16_t>>, kShort},
      {kFloorDiv, kF32, TileKernel<ExactDivideTile<float, true>>, kExact},
      {kFloorDiv, kF16, TileKernel<ExactDivideTile<half, true>>, kExact},
      {kFloorDiv, kBF16, TileKernel<ExactDivideTile<bfloat16_t, true>>, kExact},
      {kExpandExpDif, kF32, TileKernel<ExpDifTile<float>>, {.cycles = 3, .calls = 2}},
      {kExpandExpDif, kF16, TileKernel<ExpDifTile<half>>, {.lanes = 128, .cycles = 5, .calls = 2}},
      {kExpandExpDif, kBF16, TileKernel<ExpDifTile<bfloat16_t>>, kShort},
  };
  for (const Operator op : {kDiv, kFloorDiv}) {
    entries.push_back({op, kS8, TileKernel<ByteDivideTile<int8_t>>, kByte});
    entries.push_back({op, kU8, TileKernel<ByteDivideTile<uint8_t>>, kByte});
    entries.push_back({op, kS32, TileKernel<Int32DivideTile>, kInt32});
  }
  return entries;
}

}  // namespace aicsim::kernels
