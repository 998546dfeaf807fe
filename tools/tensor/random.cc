#include "tools/tensor/random.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "isa/lanes/lanes.h"

namespace aicsim::tools {
namespace {

using isa::DType;

template <class Make>
void FillWords(const Tensor& tensor, uint64_t seed, Make make) {
  std::byte* const data = tensor.data();
  const uint64_t words = tensor.bytes() / 8;
  for (uint64_t i = 0; i < words; ++i) {
    const uint64_t word = make(RandomWord(seed, i));
    std::memcpy(data + 8 * i, &word, 8);
  }
  const uint64_t last = make(RandomWord(seed, words));
  std::memcpy(data + 8 * words, &last, tensor.bytes() % 8);
}

// A word with 1 in each of its lanes.
constexpr uint64_t Ones(int lane_bits) { return ~uint64_t{0} / (~uint64_t{0} >> (64 - lane_bits)); }

// Keeps the sign, the fraction and two bits of exponent from the random word, in all its lanes at once.
void FillFloats(const Tensor& tensor, uint64_t seed, int bits, int fraction_bits) {
  const uint64_t bias = (uint64_t{1} << (bits - fraction_bits - 2)) - 1;
  const uint64_t kept = Ones(bits) * (uint64_t{1} << (bits - 1) | ((uint64_t{4} << fraction_bits) - 1));
  const uint64_t quarter = Ones(bits) * ((bias - 2) << fraction_bits);
  FillWords(tensor, seed, [=](uint64_t word) { return (word & kept) + quarter; });
}

void FillIntegers(const Tensor& tensor, uint64_t seed, int bits, bool is_signed) {
  const uint64_t ones = Ones(bits);
  FillWords(tensor, seed, [=](uint64_t word) {
    uint64_t magnitude = word & ones * 0x7F;
    magnitude |= ~((magnitude + ones * 0x7F) >> 7) & ones;  // 0 becomes 1.
    const uint64_t negative = is_signed ? word >> 7 & ones : 0;
    return (magnitude ^ negative * (~uint64_t{0} >> (64 - bits))) + negative;
  });
}

void FillReals(const Tensor& tensor, uint64_t seed, double low, double high) {
  constexpr uint64_t kChunk = 1024;
  const DType dtype = tensor.dtype();
  const DType part = IsComplex(dtype) ? isa::lanes::PartOf(dtype) : dtype;
  const uint64_t size = Bytes(part);
  const auto rounding = part == DType::kHiF8 ? isa::lanes::Rounding::kRound : isa::lanes::Rounding::kRint;
  std::array<double, kChunk> values{};
  for (uint64_t done = 0; done < tensor.bytes(); done += kChunk * size) {
    const uint64_t count = std::min(kChunk, (tensor.bytes() - done) / size);
    for (uint64_t i = 0; i < count; i += Bytes(dtype) / size) {
      const double share = 0x1p-53 * static_cast<double>(static_cast<int64_t>(RandomWord(seed, done + i * size) >> 11));
      values[i] = std::clamp((1 - share) * low + share * high, low, high);
    }
    if (part == DType::kF64) {
      std::memcpy(tensor.data() + done, values.data(), count * size);
    } else {
      isa::lanes::Convert({part, DType::kF64, rounding}, tensor.data() + done, values.data(), count);
    }
  }
}

template <size_t kBytes>
void FillWholes(const Tensor& tensor, uint64_t seed, __int128 low, __int128 high) {
  std::byte* const data = tensor.data();
  for (uint64_t at = 0, end = tensor.bytes(); at < end; at += kBytes) {
    const auto value =
        static_cast<uint64_t>(low + (RandomWord(seed, at) * static_cast<__uint128_t>(high - low + 1) >> 64));
    std::memcpy(data + at, &value, kBytes);
  }
}

}  // namespace

void FillRandom(const Tensor& tensor, uint64_t seed, long double low, long double high) {
  const DType dtype = tensor.dtype();
  if (IsFloat(dtype) || IsComplex(dtype))
    return FillReals(tensor, seed, static_cast<double>(low), static_cast<double>(high));
  constexpr std::array kBySize = {FillWholes<1>, FillWholes<2>, FillWholes<4>, FillWholes<8>};
  kBySize[std::countr_zero<unsigned>(Bytes(dtype))](tensor, seed, static_cast<__int128>(low),
                                                    static_cast<__int128>(high));
}

void FillRandom(const Tensor& tensor, uint64_t seed) {
  switch (const DType dtype = tensor.dtype()) {
    case DType::kBool:
      return FillWords(tensor, seed, [](uint64_t word) { return word & Ones(8); });
    case DType::kF8E4M3:
      return FillFloats(tensor, seed, 8, 3);
    case DType::kF8E5M2:
      return FillFloats(tensor, seed, 8, 2);
    case DType::kF16:
    case DType::kC32:
      return FillFloats(tensor, seed, 16, 10);
    case DType::kBF16:
      return FillFloats(tensor, seed, 16, 7);
    case DType::kF32:
    case DType::kC64:
      return FillFloats(tensor, seed, 32, 23);
    case DType::kF64:
    case DType::kC128:
      return FillFloats(tensor, seed, 64, 52);
    default:
      return FillIntegers(tensor, seed, 8 * Bytes(dtype), IsInteger(dtype) && !IsUnsigned(dtype));
  }
}

}  // namespace aicsim::tools
