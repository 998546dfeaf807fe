#include "tools/dev/bench/loops.h"

#include "isa/lanes/primitives.h"
#include "isa/lanes/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/dev/bench/loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace aicsim::bench::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using V = hn::Vec<Floats>;

HWY_INLINE V Splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE V Quotient(V x, V y) { return hn::Div(x, y); }
HWY_INLINE V FloorQuotient(V x, V y) { return hn::Floor(hn::Div(x, y)); }
HWY_INLINE V ExpDif(V x, V y) { return hn::Exp(Floats(), hn::Sub(x, y)); }
HWY_INLINE V Sum(V x, V y) { return hn::Add(x, y); }
HWY_INLINE V Larger(V x, V y) { return hn::IfThenElse(hn::Gt(x, y), x, y); }
HWY_INLINE V RootOfLog(V x, V y) { return hn::Sqrt(hn::Abs(hn::Log(Floats(), hn::Abs(hn::Mul(x, y))))); }

// The same 15 operations as the kernel.
HWY_INLINE V Gelu(V x, V y) {
  V t = hn::Mul(hn::Add(hn::Mul(hn::Mul(hn::Mul(x, x), x), Splat(0.044715F)), x), Splat(1.5957691F));
  t = hn::Exp(Floats(), hn::Max(hn::Min(t, Splat(20)), Splat(-20)));
  t = hn::Div(hn::Add(t, Splat(-1)), hn::Add(t, Splat(1)));
  return hn::Mul(hn::Mul(hn::Mul(hn::Add(t, Splat(1)), x), Splat(0.5F)), y);
}

// Computes in float32, whatever T is.
template <class T, V (*kBody)(V, V)>
void Map(const void* x, const void* y, void* out, size_t count) {
  const Floats d;
  const hn::Rebind<T, Floats> stored;
  const hn::RebindToSigned<Floats> whole;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto a = hn::LoadU(stored, static_cast<const T*>(x) + i);
    const auto b = hn::LoadU(stored, static_cast<const T*>(y) + i);
    T* const to = static_cast<T*>(out) + i;
    if constexpr (sizeof(T) == 4) {
      hn::StoreU(kBody(a, b), stored, to);
    } else if constexpr (sizeof(T) == 2) {
      hn::StoreU(hn::DemoteTo(stored, kBody(hn::PromoteTo(d, a), hn::PromoteTo(d, b))), stored, to);
    } else {
      const V result = kBody(hn::ConvertTo(d, hn::PromoteTo(whole, a)), hn::ConvertTo(d, hn::PromoteTo(whole, b)));
      hn::StoreU(hn::DemoteTo(stored, hn::ConvertTo(whole, result)), stored, to);
    }
  }
}

void FloorDivideInt32(const void* x, const void* y, void* out, size_t count) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<int32_t, decltype(d)> whole;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto a = hn::PromoteTo(d, hn::LoadU(whole, static_cast<const int32_t*>(x) + i));
    const auto b = hn::PromoteTo(d, hn::LoadU(whole, static_cast<const int32_t*>(y) + i));
    hn::StoreU(hn::DemoteTo(whole, hn::Floor(hn::Div(a, b))), whole, static_cast<int32_t*>(out) + i);
  }
}

void AddInt16(const void* x, const void* y, void* out, size_t count) {
  const hn::ScalableTag<int16_t> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto sum =
        hn::Add(hn::LoadU(d, static_cast<const int16_t*>(x) + i), hn::LoadU(d, static_cast<const int16_t*>(y) + i));
    hn::StoreU(sum, d, static_cast<int16_t*>(out) + i);
  }
}

// y times the sum of each 64 elements of x.
void SumOf64(const void* x, const void* y, void* out, size_t count) {
  const Floats d;
  const auto* a = static_cast<const float*>(x);
  const auto* b = static_cast<const float*>(y);
  for (size_t row = 0; row < count; row += 64) {
    V sum = hn::Zero(d);
    for (size_t i = row; i < row + 64; i += hn::Lanes(d)) sum = hn::Add(sum, hn::LoadU(d, a + i));
    sum = hn::SumOfLanes(d, sum);
    for (size_t i = row; i < row + 64; i += hn::Lanes(d))
      hn::StoreU(hn::Mul(hn::LoadU(d, b + i), sum), d, static_cast<float*>(out) + i);
  }
}

// Within each 64 elements of x, by the low bits of y.
void Gather(const void* x, const void* y, void* out, size_t count) {
  const Floats d;
  const hn::RebindToSigned<Floats> whole;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto index = hn::And(hn::LoadU(whole, static_cast<const int32_t*>(y) + i), hn::Set(whole, 63));
    hn::StoreU(hn::GatherIndex(d, static_cast<const float*>(x) + i / 64 * 64, index), d, static_cast<float*>(out) + i);
  }
}

// A divide of rows of kColumns. An operand has one value for each row, one for each column, or both.
template <bool kXRows, bool kXColumns, bool kYRows, bool kYColumns>
void DivideRows(const void* x, const void* y, void* out, size_t count) {
  const Floats d;
  const auto at = [d](const void* from, bool rows, bool columns, size_t row, size_t column) HWY_ATTR {
    const auto* values = static_cast<const float*>(from);
    return columns ? hn::LoadU(d, values + (rows ? row * kColumns : 0) + column) : hn::Set(d, values[row]);
  };
  for (size_t row = 0; row < count / kColumns; ++row) {
    for (size_t i = 0; i < kColumns; i += hn::Lanes(d)) {
      hn::StoreU(hn::Div(at(x, kXRows, kXColumns, row, i), at(y, kYRows, kYColumns, row, i)), d,
                 static_cast<float*>(out) + row * kColumns + i);
    }
  }
}

void DivideRowsOf4(const void* x, const void* y, void* out, size_t count) {
  const hn::CappedTag<float, 4> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto divisor = hn::Set(d, static_cast<const float*>(y)[i / 4]);
    hn::StoreU(hn::Div(hn::LoadU(d, static_cast<const float*>(x) + i), divisor), d, static_cast<float*>(out) + i);
  }
}

// x lies column by column. Each square of it is turned over in the cache.
void DivideTransposed(const void* x, const void* y, void* out, size_t count) {
  constexpr size_t kSide = 64;
  const size_t rows = count / kColumns;
  alignas(64) float square[kSide][kSide];
  for (size_t top = 0; top < rows; top += kSide) {
    for (size_t left = 0; left < kColumns; left += kSide) {
      for (size_t j = 0; j < kSide; ++j) {
        for (size_t i = 0; i < kSide; ++i) square[i][j] = static_cast<const float*>(x)[(left + j) * rows + top + i];
      }
      for (size_t i = 0, at = top * kColumns + left; i < kSide; ++i, at += kColumns) {
        Map<float, Quotient>(square[i], static_cast<const float*>(y) + at, static_cast<float*>(out) + at, kSide);
      }
    }
  }
}

void ListLoops(Loops* loops) {
  using Half = hwy::float16_t;
  *loops = {.divide = Map<float, Quotient>,
            .divide_half = Map<Half, Quotient>,
            .floor_divide = Map<float, FloorQuotient>,
            .floor_divide_int32 = FloorDivideInt32,
            .floor_divide_int8 = Map<int8_t, FloorQuotient>,
            .exp_dif = Map<float, ExpDif>,
            .exp_dif_half = Map<Half, ExpDif>,
            .gelu = Map<float, Gelu>,
            .add_int16 = AddInt16,
            .add_half = Map<Half, Sum>,
            .select = Map<float, Larger>,
            .sum_of_64 = SumOf64,
            .gather = Gather,
            .root_of_log = Map<float, RootOfLog>,
            .divide_by_row = DivideRows<true, true, true, false>,
            .divide_by_column = DivideRows<true, true, false, true>,
            .divide_outer = DivideRows<true, false, false, true>,
            .divide_rows_of_4 = DivideRowsOf4,
            .divide_transposed = DivideTransposed};
}

}  // namespace aicsim::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aicsim::bench {

Loops BestLoops() {
  using isa::lanes::Target;
  Loops loops{};
  AICSIM_FOR_TARGET(isa::lanes::BestTarget(), ListLoops)(&loops);
  return loops;
}

}  // namespace aicsim::bench
#endif
