#include "tools/tensor/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::tools {
namespace {

using isa::DType;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxHeaderBytes = 1 << 20;

constexpr std::pair<std::string_view, DType> kCodes[] = {
    {"b1", DType::kBool}, {"i1", DType::kS8},  {"u1", DType::kU8},  {"i2", DType::kS16},  {"u2", DType::kU16},
    {"i4", DType::kS32},  {"u4", DType::kU32}, {"i8", DType::kS64}, {"u8", DType::kU64},  {"f2", DType::kF16},
    {"f4", DType::kF32},  {"f8", DType::kF64}, {"c8", DType::kC64}, {"c16", DType::kC128}};

// Empty for a dtype that numpy lacks, which ml_dtypes saves as opaque bytes.
std::string_view NumpyCode(DType dtype) {
  const auto* found = std::ranges::find(kCodes, dtype, &std::pair<std::string_view, DType>::second);
  return found == std::end(kCodes) ? "" : found->first;
}

// The text that follows `key` in the header's Python dictionary, which has had its blanks removed.
std::string_view Field(std::string_view dictionary, std::string_view key) {
  const std::string label = fmt::format("'{}':", key);
  const size_t at = dictionary.find(label);
  if (at == std::string_view::npos) throw InputError(fmt::format("its header has no '{}'", key));
  return dictionary.substr(at + label.size());
}

std::string_view Enclosed(std::string_view text, char open, char close, const char* problem) {
  const size_t end = text.find(close, 1);
  if (!text.starts_with(open) || end == std::string_view::npos) throw InputError(problem);
  return text.substr(1, end - 1);
}

DType ResolveDType(std::string_view code, std::optional<DType> given) {
  const bool given_is_foreign = given && NumpyCode(*given).empty();
  if (given_is_foreign && code.size() == 2 && std::strchr("Vui", code[0]) && code[1] == '0' + isa::Bytes(*given)) {
    return *given;
  }
  if (code.starts_with('V')) {
    throw InputError(fmt::format("it does not name its dtype ({}): say which with --dtype, as in --dtype {}", code,
                                 code == "V4" ? "complex32" : "bfloat16"));
  }
  const auto* found = std::ranges::find(kCodes, code, &std::pair<std::string_view, DType>::first);
  if (found == std::end(kCodes)) throw InputError(fmt::format("its dtype '{}' is not a supported number type", code));
  if (given && *given != found->second) {
    throw InputError(fmt::format("it holds {}, but --dtype says {}", Name(found->second), Name(*given)));
  }
  return found->second;
}

Shape ReadShape(std::string_view tuple) {
  constexpr const char* kProblem = "its header has a malformed shape";
  std::vector<std::string> sizes = Split(Enclosed(tuple, '(', ')', kProblem), ',');
  if (sizes.back().empty()) sizes.pop_back();
  if (sizes.size() > Tensor::kMaxRank) throw InputError(fmt::format("it has more than {} axes", Tensor::kMaxRank));
  Shape shape;
  for (std::string& size : sizes) {
    if (size.ends_with('L')) size.pop_back();  // As Python 2 wrote it.
    if (shape.emplace_back(ParseNumber<int64_t>(size).value_or(-1)) < 0) throw InputError(kProblem);
  }
  return shape;
}

}  // namespace

NpyHeader ReadNpyHeader(const std::function<std::string(size_t)>& read, std::optional<DType> dtype) {
  const auto read_all = [&](size_t bytes) {
    std::string text = read(bytes);
    if (text.size() < bytes) throw InputError("it is truncated inside its header");
    return text;
  };
  const std::string magic = read(kMagic.size());
  if (magic.empty()) throw InputError("it is empty");
  if (magic.starts_with("PK")) throw InputError("it is a zip archive (.npz), not one .npy array");
  if (magic != kMagic) throw InputError("it is not a .npy file; give raw data as FILE:DTYPE:SHAPE");
  const int version = static_cast<unsigned char>(read_all(2)[0]);
  if (version < 1 || version > 3) throw InputError(fmt::format("its .npy version is {}, not 1 to 3", version));
  uint32_t length = 0;
  const std::string length_bytes = read_all(version == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes) throw InputError(fmt::format("its header claims {} bytes", length));

  std::string dictionary = read_all(length);
  std::erase_if(dictionary, [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; });
  std::ranges::replace(dictionary, '"', '\'');
  std::string_view code = Enclosed(Field(dictionary, "descr"), '\'', '\'', "it holds records, not plain numbers");
  const std::string_view order = Field(dictionary, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) throw InputError("its fortran_order is malformed");
  NpyHeader header{.shape = ReadShape(Field(dictionary, "shape")),
                   .fortran_order = order.starts_with("True"),
                   .big_endian = code.starts_with('>')};
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  header.dtype = ResolveDType(code, dtype);
  return header;
}

std::string NpyHeaderBytes(DType dtype, const Shape& shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += fmt::format("{},", size);
  const std::string code = NumpyCode(dtype).empty() ? fmt::format("V{}", Bytes(dtype)) : std::string(NumpyCode(dtype));
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 Bytes(dtype) == 1 ? '|' : '<', code, sizes);
  constexpr size_t kLeadBytes = kMagic.size() + 4;
  text.append(63 - (kLeadBytes + text.size()) % 64, ' ').push_back('\n');  // The data starts on 64 bytes.
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size()) + static_cast<char>(text.size() >> 8) +
         text;
}

}  // namespace aicsim::tools
