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

constexpr uint32_t kMaxHeaderBytes = 1 << 20;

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
  const auto* found = std::ranges::find(kNpyCodes, code, &std::pair<std::string_view, DType>::first);
  if (found == std::end(kNpyCodes))
    throw InputError(fmt::format("its dtype '{}' is not a supported number type", code));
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
  const std::string magic = read(kNpyMagic.size());
  if (magic.empty()) throw InputError("it is empty");
  if (magic.starts_with("PK")) throw InputError("it is a zip archive (.npz), not one .npy array");
  if (magic != kNpyMagic) throw InputError("it is not a .npy file; give raw data as FILE:DTYPE:SHAPE");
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

}  // namespace aicsim::tools
