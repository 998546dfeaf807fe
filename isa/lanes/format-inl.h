// How each dtype's elements become Highway lanes and back, and the loop that maps a function over them.
//
// A format has `Lanes`, what arithmetic sees; `kBytes`, the memory that they come from; and Load and Store.
#if defined(AICSIM_LANES_FORMAT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AICSIM_LANES_FORMAT_INL_H
#undef AICSIM_LANES_FORMAT_INL_H
#else
#define AICSIM_LANES_FORMAT_INL_H
#endif

#include <hwy/highway.h>

#include "isa/lanes/primitives.h"
#include "isa/numbers/number.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class V>
using Tag = hn::DFromV<V>;
template <class V>
using Lane = hn::TFromV<V>;
template <class V>
concept FloatVector = std::is_floating_point_v<Lane<V>>;
template <class V>
concept IntegerVector = std::is_integral_v<Lane<V>>;

template <class V, class T>
HWY_INLINE V Constant(T value) {
  return hn::Set(Tag<V>(), static_cast<Lane<V>>(value));
}
template <class V>
HWY_INLINE auto Unsigned(V v) {
  return hn::BitCast(hn::RebindToUnsigned<Tag<V>>(), v);
}
template <class V>
HWY_INLINE auto Signed(V v) {
  return hn::BitCast(hn::RebindToSigned<Tag<V>>(), v);
}
template <class V>
HWY_INLINE auto Floating(V v) {
  return hn::BitCast(hn::RebindToFloat<Tag<V>>(), v);
}
// IfThenElse under a mask of another type of the same width.
template <class M, class V>
HWY_INLINE V Where(M mask, V yes, V no) {
  return hn::IfThenElse(hn::RebindMask(Tag<V>(), mask), yes, no);
}

// Memory may be unaligned even for one element.
template <class D>
HWY_INLINE hn::Vec<D> Read(D d, const void* from) {
  return hn::LoadU(d, static_cast<const hn::TFromD<D>*>(from));
}
template <class V>
HWY_INLINE void Write(V v, void* to) {
  hn::StoreU(v, Tag<V>(), static_cast<Lane<V>*>(to));
}

// The same integers in lanes of type T: extended by their own signedness, or cut to their low bits.
template <class T, class V>
HWY_INLINE auto Resized(V v) {
  const hn::Rebind<T, Tag<V>> d;
  if constexpr (sizeof(T) == sizeof(Lane<V>)) {
    return hn::BitCast(d, v);
  } else if constexpr (sizeof(T) < sizeof(Lane<V>)) {
    return hn::BitCast(d, hn::TruncateTo(hn::RebindToUnsigned<decltype(d)>(), Unsigned(v)));
  } else {
    using Sized = hwy::UnsignedFromSize<sizeof(Lane<V>) == 4 ? 8 : std::min<size_t>(sizeof(T), 4)>;
    using Next = std::conditional_t<std::is_signed_v<Lane<V>>, hwy::MakeSigned<Sized>, Sized>;
    return Resized<T>(hn::PromoteTo(hn::Rebind<Next, Tag<V>>(), v));
  }
}

// One bit a lane. Highway's own way for 16-bit lanes uses an instruction that takes some hosts hundreds of cycles.
template <class D, class M>
HWY_INLINE uint64_t BitsOfMask(D d, M mask) {
  uint64_t bits = 0;
  if constexpr (sizeof(hn::TFromD<D>) == 2) {
    const hn::Rebind<int8_t, D> bytes;
    bits = BitsOfMask(bytes, hn::MaskFromVec(hn::DemoteTo(bytes, Signed(hn::VecFromMask(d, mask)))));
  } else {
    hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  }
  return bits;
}

// For what no SIMD instruction does: applies a scalar function lane by lane.
template <class Result, class Function, class... V>
HWY_INLINE auto PerLane(Function function, V... sources) {
  using First = std::common_type_t<V...>;
  constexpr size_t kLanes = hn::MaxLanes(Tag<First>());
  Lane<First> in[sizeof...(V)][kLanes];
  Result out[kLanes];
  size_t next = 0;
  (Write(sources, in[next++]), ...);
  for (size_t i = 0; i < kLanes; ++i) out[i] = function([&](size_t source) { return in[source][i]; });
  return Read(hn::Rebind<Result, Tag<First>>(), out);
}

// Hosts differ in the NaN that they make, so every result takes the chip's.
template <class V>
HWY_INLINE V WithChipNan(V v) {
  return hn::IfThenElse(hn::IsNaN(v), Floating(Constant<decltype(Unsigned(v))>(0x7FFFFFFF)), v);
}

template <class T, class LaneType = T>
struct Integers {
  using Lanes = hn::Vec<hn::ScalableTag<LaneType>>;
  using Stored = hn::Rebind<T, Tag<Lanes>>;
  static constexpr size_t kElementBytes = sizeof(T);
  static constexpr size_t kBytes = hn::MaxLanes(Stored()) * sizeof(T);

  static HWY_INLINE Lanes Decode(hn::Vec<Stored> raw) { return Resized<LaneType>(raw); }
  static HWY_INLINE Lanes Load(const void* from) { return Decode(Read(Stored(), from)); }
  static HWY_INLINE void Store(Lanes v, void* to) { Write(Resized<T>(v), to); }
};

// float16 and bfloat16 compute in float32, which has so many more bits that rounding twice does no harm.
template <DType dtype>
struct Reals {
  using Lanes = hn::Vec<hn::ScalableTag<float>>;
  using Stored = hn::Rebind<hwy::UnsignedFromSize<Bytes(dtype)>, Tag<Lanes>>;
  using Raw = hn::Vec<Stored>;
  static constexpr size_t kElementBytes = Bytes(dtype);
  static constexpr size_t kBytes = hn::MaxLanes(Stored()) * kElementBytes;
  // The least float32 that rounds to a normal number.
  static constexpr float kLeastNormal = dtype == DType::kF16 ? 0x1p-14F - 0x1p-25F : 0x1p-126F;

  static HWY_INLINE Lanes Decode(Raw raw) {
    if constexpr (dtype == DType::kF16) {
#if AICSIM_PORTABLE_LANES
      return PerLane<float>([](auto in) { return Float16::FromBits(in(0)); }, raw);
#else
      return hn::PromoteTo(Tag<Lanes>(), hn::BitCast(hn::Rebind<hwy::float16_t, Stored>(), raw));
#endif
    } else {
      return Floating(hn::ShiftLeft<32 - Bits(dtype)>(Resized<uint32_t>(raw)));
    }
  }

  // The bits of the nearest bfloat16, in 32-bit lanes.
  static HWY_INLINE auto NearestUpperHalf(Lanes v) {
    using U = decltype(Unsigned(v));
    const U bias = hn::Add(Constant<U>(0x7FFF), hn::And(hn::ShiftRight<16>(Unsigned(v)), Constant<U>(1)));
    return Where(hn::IsNaN(v), Constant<U>(0x7FFF), hn::ShiftRight<16>(hn::Add(Unsigned(v), bias)));
  }

  static HWY_INLINE Raw Encode(Lanes v) {
    if constexpr (dtype == DType::kF16) {
#if AICSIM_PORTABLE_LANES
      return PerLane<uint16_t>([](auto in) { return Float16(in(0)).bits(); }, v);
#else
      return hn::BitCast(Stored(), hn::DemoteTo(hn::Rebind<hwy::float16_t, Stored>(), WithChipNan(v)));
#endif
    } else if constexpr (dtype == DType::kBF16) {
      return Resized<uint16_t>(NearestUpperHalf(v));
    } else {
      return Unsigned(WithChipNan(v));
    }
  }

  static HWY_INLINE Lanes Load(const void* from) { return Decode(Read(Stored(), from)); }
  static HWY_INLINE void Store(Lanes v, void* to) { Write(Encode(v), to); }
};

struct Doubles {
  using Lanes = hn::Vec<hn::ScalableTag<double>>;
  static constexpr size_t kElementBytes = sizeof(double);
  static constexpr size_t kBytes = hn::MaxLanes(Tag<Lanes>()) * sizeof(double);

  static HWY_INLINE Lanes Load(const void* from) { return Read(Tag<Lanes>(), from); }
};

// Splits two vectors' worth of memory into its even and odd elements.
template <class Format>
HWY_INLINE std::array<typename Format::Lanes, 2> LoadPairs(const void* from) {
  const typename Format::Stored d;
  hn::Vec<decltype(d)> even;
  hn::Vec<decltype(d)> odd;
  hn::LoadInterleaved2(d, static_cast<const Lane<decltype(even)>*>(from), even, odd);
  return {Format::Decode(even), Format::Decode(odd)};
}

struct ComplexLanes {
  Reals<DType::kF32>::Lanes real;
  Reals<DType::kF32>::Lanes imag;
};

template <DType part>
struct Complexes {
  using Part = Reals<part>;
  using Lanes = ComplexLanes;
  static constexpr size_t kElementBytes = 2 * Part::kElementBytes;
  static constexpr size_t kBytes = 2 * Part::kBytes;
  static constexpr float kLeastNormal = Part::kLeastNormal;

  static HWY_INLINE Lanes Load(const void* from) {
    const auto [real, imag] = LoadPairs<Part>(from);
    return {real, imag};
  }
  static HWY_INLINE void Store(const Lanes& v, void* to) {
    hn::StoreInterleaved2(Part::Encode(v.real), Part::Encode(v.imag), typename Part::Stored(),
                          static_cast<Lane<typename Part::Raw>*>(to));
  }
};

template <DType dtype>
using IntegerOf =
    std::conditional_t<IsUnsigned(dtype), hwy::UnsignedFromSize<Bytes(dtype)>, hwy::SignedFromSize<Bytes(dtype)>>;

template <DType dtype>
constexpr auto FormatOf() {
  if constexpr (IsInteger(dtype)) {
    return Integers<IntegerOf<dtype>>();
  } else if constexpr (IsComplex(dtype)) {
    return Complexes<PartOf(dtype)>();
  } else if constexpr (dtype == DType::kF64) {
    return Doubles();
  } else {
    return Reals<dtype>();
  }
}

// Walks along a source. A scalar is a source that does not advance.
template <class Format>
class Cursor {
 public:
  static_assert(Format::kBytes <= kLoopBytes);
  using Room = std::array<std::byte, Format::kBytes>;

  HWY_INLINE Cursor(const void* start, unsigned is_scalar, Room& room) : at_(static_cast<const std::byte*>(start)) {
    if (HWY_LIKELY(is_scalar == 0)) return;
    hwy::UnsignedFromSize<Format::kElementBytes> element;
    std::memcpy(&element, start, sizeof(element));
    constexpr hn::CappedTag<decltype(element), Format::kBytes / sizeof(element)> d;
    for (size_t i = 0; i < room.size(); i += hn::MaxLanes(d) * sizeof(element)) Write(hn::Set(d, element), &room[i]);
    at_ = room.data();
    step_ = 0;
  }

  HWY_INLINE typename Format::Lanes Next() {
    at_ += step_;
    return Format::Load(at_ - step_);
  }

 private:
  const std::byte* at_;
  size_t step_ = Format::kBytes;
};

// Walks along a destination.
template <class Format>
struct Writer {
  HWY_INLINE void Put(const typename Format::Lanes& v, std::byte* at) { Format::Store(v, at); }
  HWY_INLINE void Finish(std::byte*, const std::byte*) {}
};

// NaN is rare, so float32 only sums its results, and mends them afterwards if the sum shows one.
template <>
struct Writer<Reals<DType::kF32>> {
  using Format = Reals<DType::kF32>;

  HWY_INLINE Writer() : sum(Constant<Format::Lanes>(-0.0F)), other_sum(sum) {}

  HWY_INLINE void Put(Format::Lanes v, std::byte* at) {
    Write(v, at);
    const Format::Lanes next = hn::Add(sum, v);
    sum = other_sum;
    other_sum = next;
  }
  HWY_INLINE void Finish(std::byte* at, const std::byte* end) const {
    if (HWY_LIKELY(hn::AllFalse(Tag<Format::Lanes>(), hn::IsNaN(hn::Add(sum, other_sum))))) return;
    for (; at != end; at += Format::kBytes) Format::Store(Format::Load(at), at);
  }

  Format::Lanes sum;
  Format::Lanes other_sum;  // The two take turns, so that no addition waits for the last.
};

// The Loop of a function object that takes a format and three sources, of which it reads the first `kSources`.
template <class Format, class Function, int kSources>
HWY_NOINLINE void Map(void* dst, const void* a, const void* b, const void* c, size_t bytes, unsigned scalars) {
  typename Cursor<Format>::Room room[3];
  Cursor<Format> first(a, scalars & kScalarA, room[0]);
  Cursor<Format> second(b, kSources > 1 ? scalars & kScalarB : 0, room[1]);
  Cursor<Format> third(c, kSources > 2 ? scalars & kScalarC : 0, room[2]);
  auto* const start = static_cast<std::byte*>(dst);
  std::byte* to = start;
  Writer<Format> writer;
  do {
    const auto x = first.Next();
    const auto y = kSources > 1 ? second.Next() : x;
    const auto z = kSources > 2 ? third.Next() : x;
    writer.Put(Function()(Format(), x, y, z), to);
    to += Format::kBytes;
  } while (to != start + bytes);
  writer.Finish(start, start + bytes);
}

inline constexpr size_t kUnrolledBytes = 256;  // A register.

template <class Format, class Function, int kSources, bool kScalar>
HWY_INLINE void MapRegisters(void* dst, const void* a, const void* b, const void* c, size_t bytes) {
  constexpr size_t kAbreast = 4;  // Vectors with no store between them, whose steps the compiler can interleave.
  const auto at = [](const void* source, size_t offset) { return static_cast<const std::byte*>(source) + offset; };
  hn::TFromD<typename Format::Stored> element{};
  if (kScalar) std::memcpy(&element, b, sizeof(element));
  const auto scalar = Format::Decode(hn::Set(typename Format::Stored(), element));
  auto* const to = static_cast<std::byte*>(dst);
  Writer<Format> writer;
  size_t done = 0;
  do {
#pragma GCC unroll 8
    for (size_t i = 0; i < kUnrolledBytes; i += kAbreast * Format::kBytes) {
      typename Format::Lanes results[kAbreast];
#pragma GCC unroll 4
      for (size_t j = 0; j < kAbreast; ++j) {
        const size_t offset = done + i + j * Format::kBytes;
        const auto x = Format::Load(at(a, offset));
        const auto y = kSources < 2 ? x : kScalar ? scalar : Format::Load(at(b, offset));
        results[j] = Function()(Format(), x, y, kSources < 3 ? x : Format::Load(at(c, offset)));
      }
#pragma GCC unroll 4
      for (size_t j = 0; j < kAbreast; ++j) writer.Put(results[j], to + done + i + j * Format::kBytes);
    }
  } while ((done += kUnrolledBytes) != bytes);
  writer.Finish(to, to + bytes);
}

// The same Loop, for a function so quick that Map's own upkeep would double its time. Whole registers go unrolled.
template <class Format, class Function, int kSources>
void MapUnrolled(void* dst, const void* a, const void* b, const void* c, size_t bytes, unsigned scalars) {
  const bool whole = bytes % kUnrolledBytes == 0;
  if (whole && scalars == 0) return MapRegisters<Format, Function, kSources, false>(dst, a, b, c, bytes);
  if constexpr (kSources > 1) {
    if (whole && scalars == kScalarB) return MapRegisters<Format, Function, kSources, true>(dst, a, b, c, bytes);
  }
  Map<Format, Function, kSources>(dst, a, b, c, bytes, scalars);
}

}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
