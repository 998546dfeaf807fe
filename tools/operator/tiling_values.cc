#include "tools/operator/tiling_values.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "isa/record/error.h"
#include "sim/io/json_field.h"
#include "tools/rewrite/tokens.h"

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
    if (value.is_object()) result.member_names.insert(key);
    Flatten(member, path.empty() ? key : path + "." + key, depth + 1, result);
  }
}

}  // namespace

TilingValues TilingValues::Parse(const std::string& json, const std::string& source) {
  const JsonField file = JsonField::Parse(json, source);
  const nlohmann::json& document = file.json();
  try {
    if (!document.is_object()) throw InputError("it must be a JSON object");
    TilingValues values;
    Flatten(document, "", 0, values);
    return values;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read the tiling in {}: {}", source, error.what()));
  }
}

}  // namespace aicsim::launch
