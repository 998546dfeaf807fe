#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "isa/lanes/primitives.h"
#include "isa/lanes/targets.h"
#include "tools/dev/bench/layers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/dev/bench/layer_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace aicsim::bench::layer_loops::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 8>;  // A row is a whole number of these.
using V = hn::Vec<Floats>;
using Half = hwy::float16_t;
using Brain = hwy::bfloat16_t;
constexpr Floats d;
constexpr int kLanes = hn::MaxLanes(d);

template <class T>
HWY_INLINE V Load(const uint8_t* from, int64_t at) {
  const auto stored = hn::LoadU(hn::Rebind<T, Floats>(), reinterpret_cast<const T*>(from) + at);
  if constexpr (sizeof(T) == 4) {
    return stored;
  } else {
    return hn::PromoteTo(d, stored);
  }
}

template <class T>
HWY_INLINE void Store(V value, uint8_t* to, int64_t at) {
  const hn::Rebind<T, Floats> stored;
  if constexpr (sizeof(T) == 4) {
    hn::StoreU(value, stored, reinterpret_cast<T*>(to) + at);
  } else if constexpr (sizeof(T) == 2) {
    hn::StoreU(hn::DemoteTo(stored, value), stored, reinterpret_cast<T*>(to) + at);
  } else {
    hn::StoreU(hn::DemoteTo(stored, hn::NearestInt(value)), stored, reinterpret_cast<T*>(to) + at);
  }
}

HWY_INLINE V Average(V sums) { return hn::Mul(hn::SumOfLanes(d, sums), hn::Set(d, 1.0F / kWidth)); }
HWY_INLINE V InverseRoot(V value) { return hn::Div(hn::Set(d, 1), hn::Sqrt(hn::Add(value, hn::Set(d, kEpsilon)))); }

void AddRmsNorm(const LayerData& given) {
  const auto [x, y, weight, out, rows] = given;
  alignas(64) float sums[kWidth];
  for (int64_t at = 0; at < rows * kWidth; at += kWidth) {
    V squares = hn::Zero(d);
    for (int i = 0; i < kWidth; i += kLanes) {
      const V sum = hn::Add(Load<Brain>(x, at + i), Load<Brain>(y, at + i));
      hn::Store(sum, d, sums + i);
      squares = hn::Add(squares, hn::Mul(sum, sum));
    }
    const V scale = InverseRoot(Average(squares));
    for (int i = 0; i < kWidth; i += kLanes)
      Store<Brain>(hn::Mul(hn::Mul(hn::Load(d, sums + i), scale), Load<Brain>(weight, i)), out, at + i);
  }
}

void LayerNorm(const LayerData& given) {
  const auto [x, y, weight, out, rows] = given;
  for (int64_t at = 0; at < rows * kWidth; at += kWidth) {
    V mean = hn::Zero(d);
    for (int i = 0; i < kWidth; i += kLanes) mean = hn::Add(mean, Load<Half>(x, at + i));
    mean = Average(mean);
    V squares = hn::Zero(d);
    for (int i = 0; i < kWidth; i += kLanes) {
      const V centred = hn::Sub(Load<Half>(x, at + i), mean);
      squares = hn::Add(squares, hn::Mul(centred, centred));
    }
    const V scale = InverseRoot(Average(squares));
    for (int i = 0; i < kWidth; i += kLanes)
      Store<Half>(hn::Mul(hn::Mul(hn::Sub(Load<Half>(x, at + i), mean), scale), Load<Half>(weight, i)), out, at + i);
  }
}

void Softmax(const LayerData& given) {
  const auto [x, y, weight, out, rows] = given;
  alignas(64) float powers[kWidth];
  for (int64_t at = 0; at < rows * kWidth; at += kWidth) {
    V top = Load<float>(x, at);
    for (int i = 0; i < kWidth; i += kLanes) top = hn::Max(top, Load<float>(x, at + i));
    top = hn::MaxOfLanes(d, top);
    V sum = hn::Zero(d);
    for (int i = 0; i < kWidth; i += kLanes) {
      const V power = hn::Exp(d, hn::Sub(Load<float>(x, at + i), top));
      hn::Store(power, d, powers + i);
      sum = hn::Add(sum, power);
    }
    sum = hn::SumOfLanes(d, sum);
    for (int i = 0; i < kWidth; i += kLanes) Store<float>(hn::Div(hn::Load(d, powers + i), sum), out, at + i);
  }
}

void SwiGlu(const LayerData& given) {
  const auto [x, y, weight, out, rows] = given;
  alignas(64) float gated[kWidth];
  for (int64_t at = 0; at < rows * kWidth; at += kWidth) {
    V top = hn::Zero(d);
    for (int i = 0; i < kWidth; i += kLanes) {
      const V a = Load<Half>(x, at + i);
      const V value = hn::Mul(hn::Div(a, hn::Add(hn::Exp(d, hn::Neg(a)), hn::Set(d, 1))), Load<Half>(y, at + i));
      hn::Store(value, d, gated + i);
      top = hn::Max(top, hn::Abs(value));
    }
    const V scale = hn::Div(hn::Set(d, 127), hn::MaxOfLanes(d, top));
    for (int i = 0; i < kWidth; i += kLanes) Store<int8_t>(hn::Mul(hn::Load(d, gated + i), scale), out, at + i);
  }
}

void Rope(const LayerData& given) {
  constexpr int kHalf = kHeadWidth / 2;
  const auto [x, y, weight, out, rows] = given;
  for (int64_t row = 0; row < rows * kHeadWidth; row += kHeadWidth) {
    for (int64_t at = row; at < row + kHalf; at += kLanes) {
      const V low = Load<Half>(x, at);
      const V high = Load<Half>(x, at + kHalf);
      const V cosine = Load<Half>(y, at);
      const V sine = Load<Half>(y, at + kHalf);
      Store<Half>(hn::Sub(hn::Mul(low, cosine), hn::Mul(high, sine)), out, at);
      Store<Half>(hn::Add(hn::Mul(high, cosine), hn::Mul(low, sine)), out, at + kHalf);
    }
  }
}

void GatherRows(const LayerData& given) {
  constexpr int64_t kRowBytes = kWidth * sizeof(Half);
  const auto [x, y, weight, out, rows] = given;
  for (int64_t row = 0; row < rows; ++row)
    std::memcpy(out + row * kRowBytes, x + reinterpret_cast<const int32_t*>(y)[row] * kRowBytes, kRowBytes);
}

// Finds the best score and strikes it out, as often as asked.
void TopExperts(const LayerData& given) {
  const auto [x, y, weight, out, rows] = given;
  auto* pairs = reinterpret_cast<float*>(out);
  alignas(64) float scores[kExperts];
  for (int64_t row = 0; row < rows; ++row) {
    std::memcpy(scores, x + row * sizeof(scores), sizeof(scores));
    for (int round = 0; round < kChosenExperts; ++round) {
      V top = hn::Load(d, scores);
      for (int i = 0; i < kExperts; i += kLanes) top = hn::Max(top, hn::Load(d, scores + i));
      top = hn::MaxOfLanes(d, top);
      int best = 0;
      while (hn::AllFalse(d, hn::Eq(top, hn::Load(d, scores + best)))) best += kLanes;
      best += static_cast<int>(hn::FindFirstTrue(d, hn::Eq(top, hn::Load(d, scores + best))));
      *pairs++ = std::exchange(scores[best], -INFINITY);
      *pairs++ = std::bit_cast<float>(best);
    }
  }
}

void ListLoops(LayerLoops* loops) { *loops = {AddRmsNorm, LayerNorm, Softmax, SwiGlu, Rope, GatherRows, TopExperts}; }

}  // namespace aicsim::bench::layer_loops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aicsim::bench {

LayerLoops BestLayerLoops() {
  using namespace layer_loops;
  using isa::lanes::Target;
  LayerLoops loops{};
  AICSIM_FOR_TARGET(isa::lanes::BestTarget(), ListLoops)(&loops);
  return loops;
}

}  // namespace aicsim::bench
#endif
