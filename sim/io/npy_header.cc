#include "sim/io/npy_header.h"

#include <fmt/core.h>

#include <algorithm>

namespace aicsim {

std::string_view NumpyCode(isa::DType dtype) {
  const auto* found = std::ranges::find(kNpyCodes, dtype, &std::pair<std::string_view, isa::DType>::second);
  return found == std::end(kNpyCodes) ? "" : found->first;
}

std::string NpyHeaderBytes(isa::DType dtype, const std::vector<int64_t>& shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += fmt::format("{},", size);
  const std::string code = NumpyCode(dtype).empty() ? fmt::format("V{}", Bytes(dtype)) : std::string(NumpyCode(dtype));
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 Bytes(dtype) == 1 ? '|' : '<', code, sizes);
  constexpr size_t kLeadBytes = kNpyMagic.size() + 4;
  text.append(63 - (kLeadBytes + text.size()) % 64, ' ').push_back('\n');  // The data starts on 64 bytes.
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size()) + static_cast<char>(text.size() >> 8) +
         text;
}

}  // namespace aicsim
