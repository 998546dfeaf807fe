#include "tools/operator/tiling_values.h"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/json_field.h"
#include "sim/io/spelling.h"
#include "tools/driver/rewrite/tokens.h"

namespace aicsim::launch {
namespace {

constexpr int kMaxTilingDepth = 32;
constexpr size_t kMaxTilingNumbers = 20'000;

void Flatten(const nlohmann::json& value, const std::string& path, int depth, TilingValues& result) {
  if (depth > kMaxTilingDepth) throw InputError(fmt::format("it nests more than {} deep", kMaxTilingDepth));
  if (value.is_number() || value.is_boolean()) {
    result.words.insert(result.words.end(), {"field", path, value.is_number() ? value.dump() : value ? "1" : "0"});
    if (result.words.size() / 3 <= kMaxTilingNumbers) return;
    throw InputError(fmt::format("it has more than {} numbers; give the tiling as raw bytes", kMaxTilingNumbers));
  }
  if (!value.is_structured()) throw InputError(fmt::format("{} must be a number, not {}", path, value.type_name()));
  for (const auto& [key, member] : value.items()) {
    if (value.is_object() && !rewrite::IsWord(key)) throw InputError(fmt::format("'{}' cannot name a member", key));
    Flatten(member, path.empty() ? key : path + "." + key, depth + 1, result);
  }
}

}  // namespace

TilingValues::TilingValues(const std::string& spelling) {
  std::error_code absent;
  if (spelling.starts_with('{')) {
    *this = Parse(spelling, "--tiling");
  } else if (Lowercase(spelling).ends_with(".json")) {
    *this = Parse(ReadFile(spelling), spelling);
  } else if (spelling.find('=') != std::string::npos && !std::filesystem::exists(spelling, absent)) {
    for (const std::string& pair : Split(spelling, ',')) {
      const std::vector<std::string> sides = Split(pair, '=');
      if (sides.size() != 2 || !ParseNumber<double>(Trimmed(sides[1]))) {
        throw InputError(fmt::format("expected a tiling field's NAME=NUMBER, not '{}'", pair));
      }
      words.insert(words.end(), {"field", std::string(Trimmed(sides[0])), std::string(Trimmed(sides[1]))});
    }
  } else if (!spelling.empty()) {
    bytes = ReadFile(spelling);
  }
}

TilingValues TilingValues::Parse(const std::string& json, const std::string& source) {
  const JsonField file = JsonField::Parse(json, source);
  const nlohmann::json& document = file.json();
  try {
    if (!document.is_object()) throw InputError("it must be a JSON object");
    TilingValues values("");
    Flatten(document, "", 0, values);
    return values;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read the tiling in {}: {}", source, error.what()));
  }
}

}  // namespace aicsim::launch
