// The element types of tensors and registers.
#pragma once

#include <cstdint>

namespace aicsim::isa {

enum class DType : uint8_t {
  kBool,
  kS4,
  kS8,
  kU8,
  kS16,
  kU16,
  kS32,
  kU32,
  kS64,
  kU64,
  kF4E2M1,
  kF4E1M2,
  kF8E4M3,
  kF8E5M2,
  kF8E8M0,
  kHiF8,
  kF16,
  kBF16,
  kF32,
  kF64,
  kC32,  // Two float16, the real part first.
  kC64,
  kC128,
};
inline constexpr int kDTypeCount = static_cast<int>(DType::kC128) + 1;

struct DTypeInfo {
  const char* name;  // numpy's and ml_dtypes' spelling, where they have one.
  int bits;
};

inline constexpr DTypeInfo kDTypes[kDTypeCount] = {
    {"bool", 8},        {"int4", 4},        {"int8", 8},          {"uint8", 8},       {"int16", 16},
    {"uint16", 16},     {"int32", 32},      {"uint32", 32},       {"int64", 64},      {"uint64", 64},
    {"float4_e2m1", 4}, {"float4_e1m2", 4}, {"float8_e4m3fn", 8}, {"float8_e5m2", 8}, {"float8_e8m0", 8},
    {"hifloat8", 8},    {"float16", 16},    {"bfloat16", 16},     {"float32", 32},    {"float64", 64},
    {"complex32", 32},  {"complex64", 64},  {"complex128", 128}};

constexpr const char* Name(DType dtype) { return kDTypes[static_cast<int>(dtype)].name; }
constexpr int Bits(DType dtype) { return kDTypes[static_cast<int>(dtype)].bits; }
// Of one storage unit: 4-bit types are stored in pairs.
constexpr int Bytes(DType dtype) { return (Bits(dtype) + 7) / 8; }

constexpr bool IsInteger(DType dtype) { return dtype >= DType::kS4 && dtype <= DType::kU64; }
constexpr bool IsUnsigned(DType d) {
  return d == DType::kU8 || d == DType::kU16 || d == DType::kU32 || d == DType::kU64;
}
constexpr bool IsFloat(DType dtype) { return dtype >= DType::kF4E2M1 && dtype <= DType::kF64; }
constexpr bool IsComplex(DType dtype) { return dtype >= DType::kC32; }

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(DType dtype) : bits_(1U << static_cast<int>(dtype)) {}
  constexpr bool Has(DType dtype) const { return (bits_ & DTypeSet(dtype).bits_) != 0; }
  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }
  constexpr DTypeSet Without(DTypeSet others) const {
    others.bits_ = bits_ & ~others.bits_;
    return others;
  }
  constexpr bool empty() const { return bits_ == 0; }

 private:
  uint32_t bits_ = 0;
};
constexpr DTypeSet operator|(DType a, DType b) { return DTypeSet(a) | DTypeSet(b); }

}  // namespace aicsim::isa
