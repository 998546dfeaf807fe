#include "isa/lanes/matrix_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "isa/lanes/primitives.h"
#include "isa/lanes/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/matrix_loops.cc"
#include <hwy/foreach_target.h>
// Highway itself comes after the header that re-includes this file.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kStrip = 16;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();  // Hosts differ in the payload that they keep.

#if AICSIM_PORTABLE_LANES  // Their MulAdd is not fused.

void MultiplyAddAll(const MatrixProduct& p) {
  for (int64_t i = 0; i < p.strips * p.rows * kStrip; ++i) {
    const int64_t row = i / kStrip % p.rows;
    const float* a = p.a + row / kStrip * p.a_row_step + row % kStrip * p.block;
    const float* b = p.b + i / kStrip / p.rows * p.b_strip_step + i % kStrip;
    float sum = p.c[i];
    for (int64_t k = 0; k < p.depth; ++k)
      sum = std::fma(a[k / p.block * p.a_block_step + k % p.block], b[k * kStrip], sum);
    p.c[i] = std::isnan(sum) ? kNan : sum;
  }
}

void Turn(float* to, const float* from, int64_t length) {
  for (int64_t i = 0; i < kStrip * length; ++i) to[i] = from[i % kStrip * length + i / kStrip];
}

void AddWhole(int32_t* sums, const float* terms, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    sums[i] = static_cast<int32_t>(std::clamp<int64_t>(sums[i] + static_cast<int64_t>(terms[i]), INT32_MIN, INT32_MAX));
}

#else

using Tag = hn::CappedTag<float, kStrip>;
constexpr int kLanes = hn::MaxLanes(Tag());
constexpr int kPerStrip = kStrip / kLanes;
constexpr int kTileRows = kLanes == kStrip ? 8 : 4;

// Holds a tile of sums in registers for the whole depth.
template <int kStrips, int kBlock>
void AddTile(const MatrixProduct& p, const float* a, const float* b, float* c) {
  constexpr int kVectors = kStrips * kPerStrip;
  const Tag d;
  const int64_t c_step = p.rows * kStrip;
  const int64_t b_step = p.b_strip_step;
  const auto sum_at = [=](int i) {
    return c + i % kVectors / kPerStrip * c_step + i / kVectors * kStrip + i % kPerStrip * kLanes;
  };
  hn::Vec<Tag> sums[kTileRows * kVectors];
#pragma GCC unroll 32
  for (int i = 0; i < kTileRows * kVectors; ++i) sums[i] = hn::LoadU(d, sum_at(i));
  for (int64_t left = p.depth; left > 0; left -= kBlock, a += p.a_block_step) {
    for (const float *factor = a, *end = a + std::min<int64_t>(left, kBlock); factor != end; ++factor, b += kStrip) {
      hn::Vec<Tag> columns[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) columns[v] = hn::LoadU(d, b + v / kPerStrip * b_step + v % kPerStrip * kLanes);
#pragma GCC unroll 32
      for (int i = 0; i < kTileRows * kVectors; ++i)
        sums[i] = hn::MulAdd(hn::Set(d, factor[i / kVectors * kBlock]), columns[i % kVectors], sums[i]);
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < kTileRows * kVectors; ++i)
    hn::StoreU(hn::IfThenElse(hn::IsNaN(sums[i]), hn::Set(d, kNan), sums[i]), d, sum_at(i));
}

template <int kBlock>
void AddTiles(const MatrixProduct& p) {
  for (int64_t strip = 0; strip < p.strips;) {
    const bool takes_two = kPerStrip == 1 && strip + 1 < p.strips;
    const auto add = takes_two ? AddTile < kPerStrip == 1 ? 2 : 1, kBlock > : AddTile<1, kBlock>;
    for (int64_t row = 0; row < p.rows; row += kTileRows)
      add(p, p.a + row / kStrip * p.a_row_step + row % kStrip * kBlock, p.b + strip * p.b_strip_step,
          p.c + (strip * p.rows + row) * kStrip);
    strip += takes_two ? 2 : 1;
  }
}

void MultiplyAddAll(const MatrixProduct& p) {
  (p.block == 8 ? AddTiles<8> : p.block == 16 ? AddTiles<16> : p.block == 32 ? AddTiles<32> : AddTiles<64>)(p);
}

void AddWhole(int32_t* sums, const float* terms, int64_t count) {
  const hn::RebindToSigned<Tag> d;
  for (int64_t i = 0; i < count; i += kLanes) {
    const auto old = hn::LoadU(d, sums + i), term = hn::ConvertTo(d, hn::LoadU(Tag(), terms + i)), sum = old + term;
    const auto overflows = hn::AndNot(old ^ term, old ^ sum) < hn::Zero(d);
    hn::StoreU(hn::IfThenElse(overflows, hn::ShiftRight<31>(old) ^ hn::Set(d, INT32_MAX), sum), d, sums + i);
  }
}

// In squares of 4 by 4.
void Turn(float* to, const float* from, int64_t length) {
  const hn::Full128<float> d;
  for (int64_t row = 0; row < kStrip; row += 4) {
    for (int64_t column = 0; column < length; column += 4) {
      const float* in = from + row * length + column;
      float* out = to + column * kStrip + row;
      const auto r0 = hn::LoadU(d, in), r1 = hn::LoadU(d, in + length), r2 = hn::LoadU(d, in + 2 * length),
                 r3 = hn::LoadU(d, in + 3 * length);
      const auto low_even = hn::InterleaveLower(d, r0, r2), low_odd = hn::InterleaveLower(d, r1, r3);
      const auto high_even = hn::InterleaveUpper(d, r0, r2), high_odd = hn::InterleaveUpper(d, r1, r3);
      hn::StoreU(hn::InterleaveLower(d, low_even, low_odd), d, out);
      hn::StoreU(hn::InterleaveUpper(d, low_even, low_odd), d, out + kStrip);
      hn::StoreU(hn::InterleaveLower(d, high_even, high_odd), d, out + 2 * kStrip);
      hn::StoreU(hn::InterleaveUpper(d, high_even, high_odd), d, out + 3 * kStrip);
    }
  }
}

#endif

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aicsim::isa::lanes {

void MultiplyAdd(const MatrixProduct& product) {
  static const auto loop = AICSIM_FOR_TARGET(BestTarget(), MultiplyAddAll);
  loop(product);
}

void AddSaturating(int32_t* sums, const float* terms, int64_t count) {
  static const auto loop = AICSIM_FOR_TARGET(BestTarget(), AddWhole);
  loop(sums, terms, count);
}

void TurnRows(float* to, const float* from, int64_t length) {
  static const auto loop = AICSIM_FOR_TARGET(BestTarget(), Turn);
  loop(to, from, length);
}

}  // namespace aicsim::isa::lanes
#endif
