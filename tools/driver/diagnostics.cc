#include "tools/driver/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>

namespace aicsim::driver {
namespace {

bool HasAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

std::string WithoutColour(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\033') {
      i = std::min(text.find_first_of("mK", i), text.size());
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string_view QuotedName(std::string_view text) {
  text.remove_prefix(std::min(text.find('\''), text.size()));
  const auto is_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; };
  const auto begin = std::ranges::find_if(text, is_name);
  return {begin, std::find_if_not(begin, text.end(), is_name)};
}

struct Error {
  std::string_view place;
  std::string_view message;
  std::string_view missing_name;  // Empty for any other kind of error.
};

Error ErrorAt(std::string_view text, size_t at) {
  const size_t line = text.rfind('\n', at) + 1;
  const std::string_view message = text.substr(at, text.find('\n', at) - at);
  const bool is_missing =
      HasAny(message, {"no member named", "no type named", "no template named", "undeclared", "unknown type name"});
  return {text.substr(line, text.find(": ", line) - line), message, is_missing ? QuotedName(message) : ""};
}

}  // namespace

std::optional<std::string> PlainCause(std::string_view coloured) {
  const std::string text = WithoutColour(coloured);
  const std::string_view diagnostics = text;
  if (HasAny(diagnostics, {"to `main'", "to 'main'", "to symbol 'main'", "undefined symbol: main\n"})) {
    return "the program has no main(); `aicsim launch` runs a kernel that has no host code";
  }
  if (HasAny(diagnostics, {"undefined symbol: gert::", "to `gert::", "to 'gert::"})) {
    return "the program runs a tiling function, whose framework (gert) is not modelled: fill the tiling struct by hand";
  }
  // The first error may be in any of a kernel's helpers.
  for (size_t error = 0; (error = diagnostics.find("error: ", error + 1)) != std::string_view::npos;) {
    const Error cube = ErrorAt(diagnostics, error);
    if (HasAny(cube.missing_name, {"Hccl", "HCCL", "Hcomm"}) ||
        (HasAny(cube.message, {"hccl", "hcomm"}) && HasAny(cube.message, {"file not found"}))) {
      return fmt::format("{}: {} is for communication between devices, which is not modelled", cube.place,
                         cube.missing_name.empty() ? "this header" : cube.missing_name);
    }
    if (HasAny(cube.missing_name, {"MATMUL_", "Conv2D", "Conv3D", "GetGemmTiling", "AippFunctions", "CubeResGroup",
                                   "KfcWorkspace", "asc_copy_l1", "asc_copy_gm2l1"})) {
      return fmt::format("{}: {} belongs to a part of the cube's API that is not modelled", cube.place,
                         cube.missing_name);
    }
  }
  const size_t error = diagnostics.find("error: ");
  if (error == std::string_view::npos) return std::nullopt;
  const Error first = ErrorAt(diagnostics, error);
  const std::string_view name = first.missing_name;
  const auto say = [&](std::string_view cause) { return fmt::format("{}: {}", first.place, cause); };
  if (name == "__default_tiling_struct") {
    return say("GET_TILING_DATA needs REGISTER_TILING_DEFAULT, or `aicsim launch` to derive the struct");
  }
  if (name.starts_with("DTYPE_")) {
    return say(fmt::format("{0} is not defined: give -D{0}=TYPE, or to `aicsim launch` a tensor or --dtype", name));
  }
  if (!name.empty() && HasAny(first.message, {"AscendC"}) && !HasAny(first.message, {"did you mean"})) {
    return say(fmt::format("{} is not modelled, or is misspelt; `aicsim isa` lists what is", name));
  }
  return std::nullopt;
}

}  // namespace aicsim::driver
