// The yardstick of each op family: the plain loop that a SIMD programmer would write, sharing no code with aicsim's.
// None has to treat NaN, subnormals or overflow as the chip does. Where SIMD is no quicker on AVX2, the loop is scalar.
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "isa/lanes/primitives.h"
#include "isa/lanes/targets.h"
#include "tools/dev/bench/families.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/dev/bench/family_loops.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace aicsim::bench::HWY_NAMESPACE {
namespace {

#if AICSIM_PORTABLE_LANES
void ListYardsticks(Yardsticks*) {}
#else

namespace hn = hwy::HWY_NAMESPACE;
using enum isa::DType;
using isa::DType;

// ---- Elements

// Several loops rely on a vector lying within one of the chip's blocks.
template <class T>
using BlockOf = hn::CappedTag<T, 32 / sizeof(T)>;

template <DType dtype>
using Stored =
    std::conditional_t<dtype == kF32, float,
                       std::conditional_t<IsInteger(dtype) && !IsUnsigned(dtype), hwy::SignedFromSize<Bytes(dtype)>,
                                          hwy::UnsignedFromSize<Bytes(dtype)>>>;
// Every float computes as a float32.
template <DType dtype>
using Tag = BlockOf<std::conditional_t<IsFloat(dtype), float, Stored<dtype>>>;
using Floats = Tag<kF32>;
using Words = Tag<kS32>;

// Element `i` and its neighbours, in lanes that may be wider.
template <DType dtype, class D>
HWY_INLINE hn::Vec<D> Get(D d, const void* from, size_t i) {
  const auto raw = hn::LoadU(hn::Rebind<Stored<dtype>, D>(), static_cast<const Stored<dtype>*>(from) + i);
  const hn::RebindToSigned<D> whole;
  if constexpr (dtype == kF16) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), raw));
  } else if constexpr (dtype == kBF16) {
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(whole, raw)));
  } else if constexpr (sizeof(Stored<dtype>) == sizeof(hn::TFromD<D>)) {
    return hn::BitCast(d, raw);
  } else {
    return hn::PromoteTo(d, raw);
  }
}

// The upper bits of each float32, rounded to nearest even.
template <int kDropped, class V>
HWY_INLINE auto UpperBits(V v) {
  const hn::RebindToUnsigned<hn::DFromV<V>> d;
  const auto bits = hn::BitCast(d, v);
  const auto bias =
      hn::Add(hn::Set(d, (1U << (kDropped - 1)) - 1), hn::And(hn::ShiftRight<kDropped>(bits), hn::Set(d, 1)));
  return hn::BitCast(hn::RebindToSigned<decltype(d)>(), hn::ShiftRight<kDropped>(hn::Add(bits, bias)));
}

template <DType dtype, class V>
HWY_INLINE void Put(V v, void* to, size_t i) {
  const hn::Rebind<Stored<dtype>, hn::DFromV<V>> d;
  auto* const at = static_cast<Stored<dtype>*>(to) + i;
  if constexpr (dtype == kF16) {
    hn::StoreU(hn::BitCast(d, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(d)>(), v)), d, at);
  } else if constexpr (dtype == kBF16) {
    hn::StoreU(hn::DemoteTo(d, UpperBits<16>(v)), d, at);
  } else if constexpr (sizeof(Stored<dtype>) == sizeof(hn::TFromV<V>)) {
    hn::StoreU(hn::BitCast(d, v), d, at);
  } else if constexpr (sizeof(hn::TFromV<V>) == 8 && dtype == kS32 && std::is_integral_v<hn::TFromV<V>>) {
    hn::StoreU(hn::BitCast(d, hn::TruncateTo(hn::RebindToUnsigned<decltype(d)>(), hn::BitCast(Tag<kU64>(), v))), d, at);
  } else {
    hn::StoreU(hn::DemoteTo(d, v), d, at);
  }
}

// ---- Shapes of loop

template <DType to, DType from, class D, class Body>
void MapLanes(const void* x, const void* y, void* out, size_t count) {
  const D d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) Put<to>(Body()(d, Get<from>(d, x, i), Get<from>(d, y, i)), out, i);
}

// Calls body(x, y, out, elements) for each run of `kBytes` of x.
template <DType dtype, size_t kBytes, class Body>
void MapRuns(const void* x, const void* y, void* out, size_t count) {
  using T = Stored<dtype>;
  constexpr size_t kRun = kBytes / sizeof(T);
  for (size_t i = 0; i < count; i += kRun) {
    Body().template operator()<dtype, kRun>(static_cast<const T*>(x) + i, static_cast<const T*>(y) + i,
                                            static_cast<T*>(out) + i);
  }
}

// Of each run of `kBytes`. A tile's results lie at its start.
template <DType dtype, size_t kBytes, bool kSum>
void Fold(const void* x, const void*, void* out, size_t count) {
  constexpr size_t kRun = kBytes / Bytes(dtype);
  constexpr size_t kTile = kTileBytes / Bytes(dtype);
  const hn::CappedTag<hn::TFromD<Tag<dtype>>, kRun> d;
  const auto join = [](auto a, auto b) HWY_ATTR { return kSum ? hn::Add(a, b) : hn::Max(a, b); };
  const size_t n = hn::Lanes(d);
  for (size_t first = 0; first < count; first += kRun) {
    auto a = Get<dtype>(d, x, first);
    if constexpr (kRun >= 64) {
      auto b = Get<dtype>(d, x, first + n);
      for (size_t i = first + 2 * n; i < first + kRun; i += 2 * n) {
        a = join(a, Get<dtype>(d, x, i));
        b = join(b, Get<dtype>(d, x, i + n));
      }
      a = join(a, b);
    } else {
      for (size_t i = n; i < kRun; i += n) a = join(a, Get<dtype>(d, x, first + i));
    }
    const auto all = hn::GetLane(kSum ? hn::SumOfLanes(d, a) : hn::MaxOfLanes(d, a));
    Put<dtype>(hn::Set(hn::CappedTag<hn::TFromD<Tag<dtype>>, 1>(), all), out,
               first - first % kTile + first % kTile / kRun);
  }
}

// Each eight places are read before any is used, so that no load waits for the address of a store.
template <bool kGather, size_t kScale, class T, class Index>
HWY_INLINE void Move(const T* from, const Index* indices, T* to, size_t count) {
  for (size_t first = 0; first < count; first += 8) {
    [&]<size_t... i>(std::index_sequence<i...>) {
      const size_t places[] = {indices[first + i] / kScale...};
      const T values[] = {from[kGather ? places[i] : first + i]...};
      ((to[kGather ? first + i : places[i]] = values[i]), ...);
    }(std::make_index_sequence<8>());
  }
}

template <DType dtype, bool kGather>
void Permute(const void* x, const void* y, void* out, size_t count) {
  using T = Stored<dtype>;
  constexpr size_t kTile = kTileBytes / sizeof(uint32_t);
  for (size_t i = 0; i < count; i += kTile)
    Move<kGather, sizeof(T)>(static_cast<const T*>(x) + i, static_cast<const uint32_t*>(y) + i,
                             static_cast<T*>(out) + i, kTile);
}

// ---- Loops of their own

void MultiplyComplex(const void* x, const void* y, void* out, size_t count) {
  const Floats d;
  for (size_t i = 0; i < 2 * count; i += hn::Lanes(d)) {
    const auto a = Get<kF32>(d, x, i);
    const auto b = Get<kF32>(d, y, i);
    const auto straight = hn::Mul(hn::DupEven(a), b);
    const auto crossed = hn::Mul(hn::DupOdd(a), hn::Reverse2(d, b));
    Put<kF32>(hn::OddEven(hn::Add(straight, crossed), hn::Sub(straight, crossed)), out, i);
  }
}

// By way of the two halves of each byte, so the elements are out of order.
template <DType from, class Body>
void ToNibbles(const void* x, const void*, void* out, size_t count) {
  const Floats d;
  const auto nibbles = [&](size_t i)
                           HWY_ATTR { return hn::And(Body()(d, Get<from>(d, x, i), 0), hn::Set(Words(), 15)); };
  for (size_t i = 0; i < count; i += 2 * hn::Lanes(d))
    Put<kU8>(hn::Or(nibbles(i), hn::ShiftLeft<4>(nibbles(i + hn::Lanes(d)))), out, i / 2);
}

void FromNibbles(const void* x, const void*, void* out, size_t count) {
  for (size_t i = 0; i < count; i += 2 * hn::Lanes(Words())) {
    const auto pairs = Get<kS8>(Words(), x, i / 2);
    Put<kF16>(hn::ConvertTo(Floats(), hn::ShiftRight<28>(hn::ShiftLeft<28>(pairs))), out, i);
    Put<kF16>(hn::ConvertTo(Floats(), hn::ShiftRight<4>(pairs)), out, i + hn::Lanes(Words()));
  }
}

// A small float, from a float32 that is in its range.
template <int kBits, int kFraction, int kBias, class V>
HWY_INLINE auto SmallFloat(V v) {
  const auto rebiased = hn::Sub(UpperBits<23 - kFraction>(hn::Abs(v)), hn::Set(Words(), (127 - kBias) << kFraction));
  const auto sign = hn::And(hn::ShiftRight<32 - kBits>(hn::BitCast(Words(), v)), hn::Set(Words(), 1 << (kBits - 1)));
  return hn::Or(sign, hn::Max(rebiased, hn::Zero(Words())));
}

// Four tables, so that equal bytes in a row do not wait for each other.
void CountBytes(const void* x, const void*, void* out, size_t count) {
  for (size_t first = 0; first < count; first += kTileBytes) {
    const auto* bytes = static_cast<const uint8_t*>(x) + first;
    uint16_t counts[4][256]{};
    for (size_t i = 0; i < kTileBytes; i += 4) {
#pragma GCC unroll 4
      for (size_t k = 0; k < 4; ++k) ++counts[k][bytes[i + k]];
    }
    for (size_t bin = 0; bin < 256; ++bin)
      static_cast<uint16_t*>(out)[first / 2 + bin] = counts[0][bin] + counts[1][bin] + counts[2][bin] + counts[3][bin];
  }
}

// Keeps the positive elements. A table gives the byte shuffle for each mask of up to eight lanes.
template <DType dtype>
void KeepPositive(const void* x, const void*, void* out, size_t count) {
  using T = hwy::SignedFromSize<Bytes(dtype)>;
  constexpr size_t kLanes = std::min<size_t>(8, 16 / sizeof(T));
  static constexpr auto kShuffles = [] {
    std::array<std::array<uint8_t, 16>, 1 << kLanes> shuffles{};
    for (size_t bits = 0; bits < shuffles.size(); ++bits) {
      for (size_t byte = 0, kept = 0; byte < kLanes * sizeof(T); ++byte) {
        if ((bits >> byte / sizeof(T) & 1) != 0) shuffles[bits][kept++] = byte;
      }
    }
    return shuffles;
  }();
  const hn::FixedTag<T, kLanes> d;
  T* to = static_cast<T*>(out);
  for (size_t i = 0; i < count; i += kLanes) {
    const auto v = hn::LoadU(d, static_cast<const T*>(x) + i);
    uint8_t bits[8];
    hn::StoreMaskBits(d, hn::Gt(v, hn::Zero(d)), bits);
    hn::StoreU(hn::TableLookupBytes(v, hn::LoadU(d, reinterpret_cast<const T*>(kShuffles[bits[0]].data()))), d, to);
    to += std::popcount(bits[0]);
  }
}

// Each 16 blocks as a matrix, by four perfect shuffles.
template <class T>
void Transpose(const void* x, const void*, void* out, size_t count) {
  constexpr size_t kHalf = 256 / sizeof(T);
  const BlockOf<T> d;
  for (size_t first = 0; first < count; first += 2 * kHalf) {
    T between[2][2 * kHalf];
    const T* from = static_cast<const T*>(x) + first;
    for (T* to : {+between[0], +between[1], +between[0], static_cast<T*>(out) + first}) {
      for (size_t i = 0; i < kHalf; i += hn::Lanes(d))
        hn::StoreInterleaved2(hn::LoadU(d, from + i), hn::LoadU(d, from + kHalf + i), d, to + 2 * i);
      from = to;
    }
  }
}

struct Scored {
  float score;
  float index;
};

// Each record's place is the number of better ones. Ties are broken by position, in the score's last bits.
void Sort32(const void* x, const void* y, void* out, size_t count) {
  const Words d;
  for (size_t first = 0; first < count; first += 32) {
    int32_t keys[32];
    int32_t places[32];
    for (size_t i = 0; i < 32; i += hn::Lanes(d)) {
      const auto bits = Get<kS32>(d, x, first + i);
      const auto ordered = hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(d, INT32_MAX)));
      Put<kS32>(hn::Sub(hn::Or(ordered, hn::Set(d, 31)), hn::Iota(d, i)), keys, i);
    }
    for (size_t i = 0; i < 32; i += hn::Lanes(d)) {
      const auto own = Get<kS32>(d, keys, i);
      auto better = hn::Zero(d);
#pragma GCC unroll 8
      for (const int32_t key : keys) better = hn::Sub(better, hn::VecFromMask(d, hn::Gt(hn::Set(d, key), own)));
      Put<kS32>(better, places, i);
    }
    for (size_t i = 0; i < 32; ++i)
      static_cast<Scored*>(out)[first + places[i]] = {static_cast<const float*>(x)[first + i],
                                                      static_cast<const float*>(y)[first + i]};
  }
}

// Of two adjacent lists of `n` records, with no branch on the scores.
void MergeTwo(const Scored* a, size_t n, Scored* to) {
  const Scored* b = a + n;
  const Scored* const ends[] = {b, b + n};
  while (a != ends[0] && b != ends[1]) {
    const size_t second = b->score > a->score ? 1 : 0;
    *to++ = a[(b - a) * second];
    a += 1 - second;
    b += second;
  }
  std::copy(b, ends[1], std::copy(a, ends[0], to));
}

void MergeFour(const void* x, const void*, void* out, size_t count) {
  constexpr size_t kRecords = kTileBytes / sizeof(Scored);
  for (size_t first = 0; first < count / 2; first += kRecords) {
    Scored halves[kRecords];
    for (const size_t at : {size_t{0}, kRecords / 2})
      MergeTwo(static_cast<const Scored*>(x) + first + at, kRecords / 4, halves + at);
    MergeTwo(halves, kRecords / 2, static_cast<Scored*>(out) + first);
  }
}

struct Softmax {
  template <DType dtype, size_t kRun>
  HWY_INLINE void operator()(const void* x, const void*, void* out) const {
    const Floats d;
    float powers[kRun];
    auto most = Get<dtype>(d, x, 0);
    auto sum = hn::Zero(d);
    for (size_t i = 0; i < kRun; i += hn::Lanes(d)) most = hn::Max(most, Get<dtype>(d, x, i));
    most = hn::MaxOfLanes(d, most);
    for (size_t i = 0; i < kRun; i += hn::Lanes(d)) {
      const auto power = hn::Exp(d, hn::Sub(Get<dtype>(d, x, i), most));
      Put<kF32>(power, powers, i);
      sum = hn::Add(sum, power);
    }
    const auto scale = hn::Div(hn::Set(d, 1), hn::SumOfLanes(d, sum));
    for (size_t i = 0; i < kRun; i += hn::Lanes(d)) Put<dtype>(hn::Mul(Get<kF32>(d, powers, i), scale), out, i);
  }
};

// Like the kernel, it finds its scales and offsets in y.
struct LayerNorm {
  template <DType dtype, size_t kRun>
  HWY_INLINE void operator()(const void* x, const void* y, void* out) const {
    const Floats d;
    auto sum = hn::Zero(d);
    auto squares = hn::Zero(d);
    for (size_t i = 0; i < kRun; i += hn::Lanes(d)) sum = hn::Add(sum, Get<dtype>(d, x, i));
    const auto mean = hn::Mul(hn::SumOfLanes(d, sum), hn::Set(d, 1.0F / kRun));
    const auto centred = [&](size_t i) HWY_ATTR { return hn::Sub(Get<dtype>(d, x, i), mean); };
    for (size_t i = 0; i < kRun; i += hn::Lanes(d)) squares = hn::MulAdd(centred(i), centred(i), squares);
    const auto scale = hn::Set(d, 1 / std::sqrt(hn::GetLane(hn::SumOfLanes(d, squares)) / kRun + 1e-5F));
    for (size_t i = 0; i < kRun; i += hn::Lanes(d))
      Put<dtype>(hn::MulAdd(hn::Mul(centred(i), scale), Get<dtype>(d, y, i), Get<dtype>(d, y, kRun - hn::Lanes(d) - i)),
                 out, i);
  }
};

// ---- The list

#define LANES(...) []([[maybe_unused]] auto d, auto a, [[maybe_unused]] auto b) HWY_ATTR { return __VA_ARGS__; }
#define RUN(...)                                                                                 \
  []<DType dtype, size_t n>(const auto* x, [[maybe_unused]] const auto* y, auto* out) HWY_ATTR { \
    [[maybe_unused]] const Tag<dtype> d;                                                         \
    __VA_ARGS__;                                                                                 \
  }
#define EACH_VECTOR(i, n) for (size_t i = 0; i < (n); i += hn::Lanes(d))

constexpr bool kExact = true;
constexpr bool kNear = false;

class List {
 public:
  explicit List(Yardsticks& all) : all_(all) {
    Arithmetic();
    Conversions();
    Folds<kS32, kF16, kF32>();
    Moves();
  }

 private:
  void Add(const std::string& op, DType dtype, bool exact, Loop loop) { all_[{op, dtype}] = {loop, exact}; }

  template <DType... dtype, class Body>
  void Lanes(const char* op, bool exact, Body) {
    (Add(op, dtype, exact, MapLanes<dtype, dtype, Tag<dtype>, Body>), ...);
  }
  template <size_t kBytes, DType... dtype, class Body>
  void Runs(const char* op, bool exact, Body) {
    (Add(op, dtype, exact, MapRuns<dtype, kBytes, Body>), ...);
  }
  // In lanes of `via`.
  template <DType to, DType from, DType via, class Body>
  void Cast(Body, bool exact = kExact) {
    Add(std::string("Cast to ") + Name(to), from, exact, MapLanes<to, from, Tag<via>, Body>);
  }

  void Arithmetic() {
    Lanes<kS8, kS16, kS32, kU32, kS64, kF16, kBF16, kF32>("Add", kExact, LANES(hn::Add(a, b)));
    Lanes<kS16, kS32, kBF16>("Mul", kExact, LANES(hn::Mul(a, b)));
    Runs<256, kS64>("Mul", kExact, RUN(for (size_t i = 0; i < n; ++i) out[i] = x[i] * y[i]));
    Add("Mul", kC64, kExact, MultiplyComplex);
    Lanes<kS8, kS64, kF16, kBF16, kF32>("Max", kExact, LANES(hn::Max(a, b)));
    Lanes<kF16, kF32>("Div", kExact, LANES(hn::Div(a, b)));
    const auto by_floats = LANES(hn::ConvertTo(d, hn::Div(hn::ConvertTo(Floats(), a), hn::ConvertTo(Floats(), b))));
    const auto by_doubles = LANES(hn::Div(a, b));
    Add("Div", kS16, kExact, MapLanes<kS16, kS16, Words, decltype(by_floats)>);
    Add("Div", kS32, kExact, MapLanes<kS32, kS32, BlockOf<double>, decltype(by_doubles)>);
    Runs<256, kS64>("Div", kExact, RUN(for (size_t i = 0; i < n; ++i) out[i] = x[i] / y[i]));
    Lanes<kS32, kF16, kF32>("Muls", kExact, LANES(hn::Mul(a, hn::Set(d, 3))));
    Lanes<kF16, kBF16, kF32>("MulAddDst", kNear, LANES(hn::MulAdd(a, b, hn::Add(a, hn::Set(d, 1)))));
    Lanes<kF16, kF32>("Relu", kExact, LANES(hn::Max(a, hn::Zero(d))));
    Lanes<kF16, kF32>("Exp", kNear, LANES(hn::Exp(d, a)));
    Lanes<kF16, kF32>("Ln", kNear, LANES(hn::Log(d, hn::Abs(a))));
    Lanes<kF16, kF32>("Sqrt", kExact, LANES(hn::Sqrt(hn::Abs(a))));
    Lanes<kF16, kF32>("Rsqrt", kNear, LANES(hn::Div(hn::Set(d, 1), hn::Sqrt(hn::Abs(a)))));
    Lanes<kF16, kF32>("Floor", kExact, LANES(hn::Floor(a)));
    Lanes<kU16, kU64>("And", kExact, LANES(hn::And(a, b)));
    Lanes<kS8, kS16, kS32, kS64>("ShiftRight", kExact, LANES(hn::ShiftRight<3>(a)));
    Lanes<kS8, kS32, kS64, kF16, kBF16, kF32>("Compare and Select", kExact, LANES(hn::IfThenElse(hn::Gt(a, b), a, b)));
    Lanes<kF16, kF32>("Add where larger", kExact, LANES(hn::IfThenElseZero(hn::Gt(a, b), hn::Add(a, b))));
    Lanes<kF16, kF32>("Sigmoid", kNear, LANES(hn::Div(hn::Set(d, 1), hn::Add(hn::Exp(d, hn::Neg(a)), hn::Set(d, 1)))));
    Runs<2 * kRowLength, kF16>("SoftMax", kNear, Softmax());
    Runs<4 * kRowLength, kF32>("SoftMax", kNear, Softmax());
    Runs<2 * kRowLength, kF16>("LayerNorm", kNear, LayerNorm());
    Runs<4 * kRowLength, kF32>("LayerNorm", kNear, LayerNorm());
  }

  void Conversions() {
    const auto same = LANES(a);
    const auto nearest = LANES(hn::NearestInt(a));
    const auto real = LANES(hn::ConvertTo(Floats(), a));
    const auto fp8 = LANES(SmallFloat<8, 3, 7>(a));
    const auto fp4 = LANES(SmallFloat<4, 1, 1>(a));
    Cast<kF16, kF32, kF32>(same, kNear);  // It also stands for rounding ties away.
    Cast<kF32, kF16, kF32>(same);
    Cast<kBF16, kF32, kF32>(same);
    Cast<kF32, kBF16, kF32>(same);
    Cast<kBF16, kF16, kF32>(same);
    Cast<kS32, kF32, kF32>(nearest);
    Cast<kS8, kF16, kF32>(nearest);
    Cast<kS16, kF16, kF32>(nearest);
    Cast<kF32, kS32, kS32>(real);
    Cast<kF16, kS8, kS32>(real);
    Cast<kF16, kS16, kS32>(real);
    Cast<kS16, kS8, kS16>(same);
    Cast<kS32, kS16, kS32>(same);
    Cast<kS16, kS32, kS32>(same);
    Cast<kS64, kS32, kS64>(same);
    Cast<kS32, kS64, kS64>(same);
    Cast<kF8E4M3, kF32, kF32>(fp8);
    Add("Cast to hifloat8", kF32, kNear, [](const void* x, const void*, void* out, size_t count) {
      static uint8_t codes[1 << 13];  // By sign, exponent and four bits. What it holds does not change the time.
      codes[count % 2] = 1;
      for (size_t i = 0; i < count; ++i)
        static_cast<uint8_t*>(out)[i] = codes[static_cast<const uint32_t*>(x)[i] >> 19];
    });
    Add("CastDequant", kS16, kExact, [](const void* x, const void* y, void* out, size_t count) HWY_ATTR {
      const Words d;
      for (size_t i = 0; i < count; i += hn::Lanes(d)) {
        for (const size_t half : {0, 1}) {
          const auto scaled =
              hn::Mul(hn::ConvertTo(Floats(), Get<kS16>(d, half == 0 ? x : y, i)), hn::Set(Floats(), 0.5F));
          Put<kS8>(hn::Add(hn::NearestInt(scaled), hn::Set(d, 3)), out, i / 16 * 32 + 16 * half + i % 16);
        }
      }
    });
    Cast<kF32, kF8E4M3, kS32>(
        LANES(hn::Or(hn::ShiftLeft<24>(hn::And(a, hn::Set(d, 0x80))),
                     hn::ShiftLeft<20>(hn::Add(hn::And(a, hn::Set(d, 0x7F)), hn::Set(d, 120 << 3))))));
    Add("Cast to int64", kF32, kExact, [](const void* x, const void*, void* out, size_t count) {
      for (size_t i = 0; i < count; ++i) static_cast<int64_t*>(out)[i] = std::llrint(static_cast<const float*>(x)[i]);
    });
    Add("Cast to float32", kS64, kExact, [](const void* x, const void*, void* out, size_t count) {
      for (size_t i = 0; i < count; ++i)
        static_cast<float*>(out)[i] = static_cast<float>(static_cast<const int64_t*>(x)[i]);
    });
    Add("Cast to float4_e2m1", kBF16, kNear, ToNibbles<kBF16, decltype(fp4)>);
    Add("Cast to int4", kF16, kNear, ToNibbles<kF16, decltype(nearest)>);
    Add("Cast to float16", kS4, kNear, FromNibbles);
  }

  template <DType... dtype>
  void Folds() {
    (Add("sum of each block", dtype, kNear, Fold<dtype, 32, true>), ...);
    (Add("sum of each 256 bytes", dtype, IsInteger(dtype), Fold<dtype, 256, true>), ...);
    (Add("maximum of each 256 bytes", dtype, IsInteger(dtype), Fold<dtype, 256, false>), ...);
    (Add("ReduceSum", dtype, IsInteger(dtype), Fold<dtype, kTileBytes, true>), ...);
    (Add("ReduceMax", dtype, kNear, Fold<dtype, kTileBytes, false>), ...);
  }

  template <DType... dtype>
  void Permutations() {
    (Add("Gather", dtype, kExact, Permute<dtype, true>), ...);
    (Add("Scatter", dtype, kExact, Permute<dtype, false>), ...);
  }
  template <DType... dtype>
  void Squeezes() {
    (Add("Squeeze", dtype, kNear, KeepPositive<dtype>), ...);
  }

  // Loops that only move elements see their bits.
  template <class T>
  using Bits = BlockOf<std::remove_cvref_t<T>>;

  void Moves() {
    Runs<256, kF16, kF32>("Duplicate", kExact, RUN(std::fill_n(out, n, x[0])));
    const auto ramp = RUN(auto index = hn::Iota(d, 0); EACH_VECTOR(i, n) {
      Put<dtype>(hn::Add(Get<dtype>(d, x, i), index), out, i);
      index = hn::Add(index, hn::Set(d, hn::Lanes(d)));
    });
    Runs<256, kS16, kS32, kF32>("Arange", kExact, ramp);
    Runs<kTileBytes, kS32, kF32>("CreateVecIndex", kExact, ramp);
    Runs<kTileBytes, kF16, kF32>(
        "Brcb", kExact,
        RUN(const hn::CappedTag<float, 1> one; EACH_VECTOR(i, n) Put<dtype>(
                hn::Add(Get<dtype>(d, x, i), hn::Set(d, hn::GetLane(Get<dtype>(one, y, i * sizeof(*x) / 32)))), out,
                i)));
    Runs<kTileBytes, kF16, kF32>(
        "Add of a block to each repeat", kExact,
        RUN(constexpr size_t kBlock = 32 / sizeof(*x); EACH_VECTOR(i, n) Put<dtype>(
                hn::Add(Get<dtype>(d, x, i), Get<dtype>(d, y, i / (8 * kBlock) * kBlock + i % kBlock)), out, i)));

    // The register kernels keep the larger of their two results, and these the same of neighbouring vectors' bits.
    Runs<256, kS8, kF16, kF32>("Interleave", kNear,
                               RUN(const Bits<decltype(*x)> b; for (size_t i = 0; i < n; i += hn::Lanes(b)) {
                                 hn::StoreU(hn::Max(hn::InterleaveLower(b, hn::LoadU(b, x + i), hn::LoadU(b, y + i)),
                                                    hn::InterleaveUpper(b, hn::LoadU(b, x + i), hn::LoadU(b, y + i))),
                                            b, out + i);
                               }));
    Runs<256, kS8, kF16, kF32>("DeInterleave", kNear,
                               RUN(const Bits<decltype(*x)> b; for (size_t i = 0; i < n; i += hn::Lanes(b)) {
                                 hn::StoreU(hn::Max(hn::ConcatEven(b, hn::LoadU(b, x + i), hn::LoadU(b, y + i)),
                                                    hn::ConcatOdd(b, hn::LoadU(b, x + i), hn::LoadU(b, y + i))),
                                            b, out + i);
                               }));
    Runs<kTileBytes, kS8, kF16, kF32>(
        "Interleave of halves", kExact,
        RUN(const Bits<decltype(*x)> b; for (size_t i = 0; i < n / 2; i += hn::Lanes(b))
                hn::StoreInterleaved2(hn::LoadU(b, x + i), hn::LoadU(b, x + n / 2 + i), b, out + 2 * i)));
    Runs<kTileBytes, kS8, kF16, kF32>("DeInterleave to halves", kExact,
                                      RUN(const Bits<decltype(*x)> b; for (size_t i = 0; i < n / 2; i += hn::Lanes(b)) {
                                        auto even = hn::Zero(b), odd = even;
                                        hn::LoadInterleaved2(b, x + 2 * i, even, odd);
                                        hn::StoreU(even, b, out + i);
                                        hn::StoreU(odd, b, out + n / 2 + i);
                                      }));
    Add("Transpose", kF16, kExact, Transpose<uint16_t>);
    Add("Transpose", kF32, kExact, Transpose<uint32_t>);

    Runs<256, kU8, kU16, kU32>("Gather in a register", kExact, RUN(Move<true, 1>(x, y, out, n)));
    Runs<256, kU16, kU32>("Scatter in a register", kExact, RUN(Move<false, 1>(x, y, out, n)));
    Permutations<kU8, kF16, kF32>();
    Squeezes<kS8, kS16, kS32, kF16, kF32>();
    // A prefix sum within 16 bytes, and a carry from one to the next.
    Runs<256, kS8, kS16, kS32>(
        "Unsqueeze", kExact,
        RUN(const hn::Full128<Stored<dtype>> q; Stored<dtype> before = 0; for (size_t i = 0; i < n; i += hn::Lanes(q)) {
          const auto own = hn::VecFromMask(q, hn::Gt(hn::LoadU(q, x + i), hn::Zero(q)));
          auto sum = hn::Add(own, hn::ShiftLeftBytes<8>(own));
          sum = hn::Add(sum, hn::ShiftLeftBytes<4>(sum));
          if (sizeof(*x) < 4) sum = hn::Add(sum, hn::ShiftLeftBytes<2>(sum));
          if (sizeof(*x) < 2) sum = hn::Add(sum, hn::ShiftLeftBytes<1>(sum));
          hn::StoreU(hn::Sub(hn::Set(q, before), hn::Sub(sum, own)), q, out + i);
          before += hn::CountTrue(q, hn::MaskFromVec(own));
        }));
    Add("Histograms", kU8, kExact, CountBytes);
    Add("Sort32", kF32, kNear, Sort32);
    Add("MrgSort", kF32, kExact, MergeFour);
  }

  Yardsticks& all_;
};

#undef LANES
#undef RUN
#undef EACH_VECTOR

void ListYardsticks(Yardsticks* all) { const List list(*all); }
#endif

}  // namespace
}  // namespace aicsim::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aicsim::bench {

Yardsticks BestYardsticks() {
  using isa::lanes::Target;
  Yardsticks all;
  AICSIM_FOR_TARGET(isa::lanes::BestTarget(), ListYardsticks)(&all);
  return all;
}

}  // namespace aicsim::bench
#endif
