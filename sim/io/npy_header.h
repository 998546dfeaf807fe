// How numpy's .npy format names a dtype and begins a file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/numbers/dtype.h"

namespace aicsim {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

inline constexpr std::pair<std::string_view, isa::DType> kNpyCodes[] = {
    {"b1", isa::DType::kBool}, {"i1", isa::DType::kS8},   {"u1", isa::DType::kU8},  {"i2", isa::DType::kS16},
    {"u2", isa::DType::kU16},  {"i4", isa::DType::kS32},  {"u4", isa::DType::kU32}, {"i8", isa::DType::kS64},
    {"u8", isa::DType::kU64},  {"f2", isa::DType::kF16},  {"f4", isa::DType::kF32}, {"f8", isa::DType::kF64},
    {"c8", isa::DType::kC64},  {"c16", isa::DType::kC128}};

// Empty for a dtype that numpy lacks, which ml_dtypes saves as opaque bytes.
std::string_view NumpyCode(isa::DType dtype);

std::string NpyHeaderBytes(isa::DType dtype, const std::vector<int64_t>& shape);

}  // namespace aicsim
