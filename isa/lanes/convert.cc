// Conversions: which ones the chip has, and the passes that each takes.
#include "isa/lanes/primitives.h"
#include "isa/numbers/number.h"

namespace aicsim::isa::lanes {

DirectLoop direct_loops[2][kDTypeCount][kDTypeCount];

namespace {

using enum DType;

// Fills in what the chip does whatever it is asked.
Conversion Settled(Conversion conversion) {
  const DType to = conversion.to;
  const DType from = conversion.from;
  if (conversion.rounding == Rounding::kNone) conversion.rounding = Rounding::kRint;
  if (IsFloat(to)) {
    const bool is_short = Bits(from) < 16 || from == kS16 || (to == kBF16 && from == kF16);
    const bool has_range = Bits(to) >= 32 || to == from || (Bits(to) == 16 && is_short);
    conversion.saturate = !has_range && (conversion.saturate || !IsFloat(from));
  } else if (!IsFloat(from) && Bits(to) > Bits(from)) {
    conversion.saturate = true;  // A negative number widens to an unsigned zero.
  }
  return conversion;
}

// A whole number of granules, at most a chunk.
void ConvertChunk(const Conversion& conversion, void* dst, const void* src, size_t count) {
  const int from_bits = Bits(conversion.from);
  const int to_bits = Bits(conversion.to);
  const bool wide = from_bits == 64 || to_bits == 64;
  Scratch words;
  Scratch wide_words;
  if (from_bits < 32) {
    (from_bits == 4 ? primitives.spread_nibbles : primitives.spread[SizeIndex(from_bits / 8)][2])(words, src, count, 0);
    primitives.decode(conversion, words, words, count, 0);
    src = words;
  }
  if (from_bits == 64 && (to_bits == 4 || conversion.to == kHiF8 || conversion.to == kF8E8M0)) {
    ConvertChunk({kF32, conversion.from, Rounding::kOdd}, words, src, count);  // These come only from 32-bit lanes.
    return ConvertChunk({conversion.to, kF32, conversion.rounding, conversion.saturate}, dst, words, count);
  }
  if (wide && from_bits < 64) {
    primitives.widen(conversion, wide_words, src, count, 0);
    src = wide_words;
  }
  if (to_bits == (wide ? 64 : 32)) return primitives.encode[wide](conversion, dst, src, count, 0);
  primitives.encode[wide](conversion, words, src, count, 0);
  (to_bits == 4 ? primitives.pick_nibbles : primitives.pick[SizeIndex(to_bits / 8)][wide ? 3 : 2])(dst, words, count,
                                                                                                   0);
}

}  // namespace

void Convert(const Conversion& conversion, void* dst, const void* src, size_t count) {
  const DType to = conversion.to;
  const DType from = conversion.from;
  if (IsComplex(to))
    return Convert({PartOf(to), PartOf(from), conversion.rounding, conversion.saturate}, dst, src, 2 * count);

  const DirectLoop direct = DirectLoopOf(conversion, false);
  const auto whole = [&](size_t n, void* out, const void* in) {
    if (direct != nullptr) return direct(out, in, n, conversion, 0);
    const Conversion settled = Settled(conversion);
    InChunks(
        n, [&](size_t part, void* o, const void* i) { ConvertChunk(settled, o, i, part); }, Stream(out, Bits(to)),
        Stream(in, Bits(from)));
  };
  InGranules(count, kGranule / 2, whole, Stream(dst, Bits(to)), Stream(src, Bits(from)));
}

void ConvertInRegister(Conversion conversion, void* dst, const void* src, int slot) {
  if (const DirectLoop loop = DirectLoopOf(conversion, true))
    return ConvertInRegister(loop, conversion, dst, src, slot);
  const int from_bits = Bits(conversion.from);
  const int to_bits = Bits(conversion.to);
  const int narrow_bits = std::min(from_bits, to_bits);
  const size_t count = 8 * kRegisterBytes / std::max(from_bits, to_bits);
  if (std::max(from_bits, to_bits) == 32 && !IsComplex(conversion.to)) {
    const Conversion settled = Settled(conversion);
    if (from_bits < 32) primitives.decode(settled, dst, src, count, slot * from_bits);
    return primitives.encode[0](settled, dst, from_bits < 32 ? dst : src, count, to_bits < 32 ? slot * to_bits : 0);
  }
  if (from_bits == to_bits) return Convert(conversion, dst, src, count);

  const int unit_bytes = (narrow_bits + 7) / 8;
  const size_t units = count * narrow_bits / 8 / unit_bytes;
  const int ratio = static_cast<int>(kRegisterBytes / (units * unit_bytes));
  Scratch dense;
  if (from_bits < to_bits) {
    Pick(unit_bytes, ratio, slot, dense, src, units);
    Convert(conversion, dst, dense, count);
  } else {
    Convert(conversion, dense, src, count);
    Spread(unit_bytes, ratio, slot, dst, dense, units);
  }
}

}  // namespace aicsim::isa::lanes

namespace aicsim::isa {

uint64_t EncodeNumber(DType dtype, double value) {
  if (dtype == DType::kF64) return std::bit_cast<uint64_t>(value);
  using lanes::Rounding;
  uint64_t bits = 0;
  lanes::Convert({dtype, DType::kF64, dtype == DType::kHiF8 ? Rounding::kRound : Rounding::kRint}, &bits, &value, 1);
  return bits;
}

double DecodeNumber(DType dtype, uint64_t bits) {
  double value = std::bit_cast<double>(bits);
  if (dtype != DType::kF64) lanes::Convert({DType::kF64, dtype}, &value, &bits, 1);
  return value;
}

}  // namespace aicsim::isa
