#include "sim/io/json_field.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim {
namespace {

// The library has no such limit, and takes a hundred bytes of memory for each bracket that is open.
bool NestsTooDeep(std::string_view text) {
  bool quoted = false;
  int depth = 0;
  for (size_t at = 0; at < text.size() && depth <= JsonField::kMaxNesting; ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') quoted = !quoted;
    if (!quoted) depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > JsonField::kMaxNesting;
}

}  // namespace

JsonField JsonField::Parse(std::string_view text, const std::string& name) {
  if (NestsTooDeep(text)) throw InputError(fmt::format("{}: it nests more than {} deep", name, kMaxNesting));
  try {
    return {std::make_shared<const nlohmann::json>(nlohmann::json::parse(text)), name};
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(fmt::format("{}: not valid JSON in UTF-8: {}", name, message.substr(message.find("] ") + 2, 300)));
  }
}

void JsonField::Refuse(std::string_view problem) const { throw InputError(fmt::format("{}: {}", path_, problem)); }

bool JsonField::is_list() const { return json_->is_array(); }
bool JsonField::is_text() const { return json_->is_string(); }

std::optional<JsonField> JsonField::Find(const std::string& key) const {
  if (!json_->is_object()) Refuse("must be an object");
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return JsonField({json_, &*found}, path_ + "." + key);
}

JsonField JsonField::operator[](const std::string& key) const {
  const std::optional<JsonField> found = Find(key);
  if (!found) Refuse(fmt::format("needs \"{}\"", key));
  return *found;
}

JsonField::Names JsonField::Keys() const {
  if (!json_->is_object()) Refuse("must be an object");
  Names keys;
  for (const auto& item : json_->items()) keys.push_back(item.key());
  return keys;
}

void JsonField::AllowOnly(const Names& keys) const {
  for (const std::string& key : Keys()) {
    if (std::ranges::count(keys, key) > 0) continue;
    Refuse(fmt::format("unknown key \"{}\"; the nearest is \"{}\"", key.substr(0, 100), Nearest(key, keys)));
  }
}

std::vector<JsonField> JsonField::Items() const {
  if (!is_list()) Refuse("must be a list");
  std::vector<JsonField> items;
  for (const nlohmann::json& item : *json_)
    items.push_back({{json_, &item}, fmt::format("{}[{}]", path_, items.size())});
  return items;
}

std::vector<JsonField> JsonField::Items(const std::string& key) const {
  const std::optional<JsonField> found = Find(key);
  if (!found) return {};
  return found->is_list() ? found->Items() : std::vector{*found};
}

const std::string& JsonField::Text() const {
  if (!is_text()) Refuse("must be a string");
  return json_->get_ref<const std::string&>();
}

size_t JsonField::Choice(const Names& choices) const {
  const auto found = std::ranges::find(choices, Lowercase(Text()), Lowercase);
  if (found == choices.end()) Refuse(fmt::format("\"{}\" is not one of {}", Text().substr(0, 100), Join(choices)));
  return found - choices.begin();
}

double JsonField::Number() const {
  if (!json_->is_number()) Refuse("must be a number");
  return json_->get<double>();
}

std::optional<int64_t> JsonField::ExactInteger() const {
  const bool fits = json_->is_number_integer() && (!json_->is_number_unsigned() || json_->get<int64_t>() >= 0);
  return fits ? std::optional(json_->get<int64_t>()) : std::nullopt;
}

int64_t JsonField::Integer(int64_t low, int64_t high) const {
  const double number = json_->is_number() ? Number() : NAN;
  if (number != std::floor(number) || number < static_cast<double>(low) || number > static_cast<double>(high)) {
    Refuse(fmt::format("must be a whole number from {} to {}", Grouped(low), Grouped(high)));
  }
  return static_cast<int64_t>(number);
}

int64_t JsonField::Integer(const std::string& key, int64_t low, int64_t high, int64_t otherwise) const {
  const std::optional<JsonField> found = Find(key);
  return found ? found->Integer(low, high) : otherwise;
}

}  // namespace aicsim
