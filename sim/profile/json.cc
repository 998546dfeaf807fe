#include "sim/profile/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "isa/error.h"
#include "sim/io/json_field.h"
#include "sim/io/spelling.h"
#include "sim/profile/fields.h"

namespace aicsim::sim {
namespace {

using Json = nlohmann::json;

constexpr int kProfileFormat = 1;

// Appends text as it goes: a run of many launches would make a large tree.
class JsonWriter {
 public:
  std::string text;

  template <class T>
  void operator()(const char* name, const T& value) {
    text.append(text.ends_with('{') ? "\"" : ", \"").append(name).append("\": ");
    Write(value);
  }

  template <class T>
  void Write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      text += JsonString(Spellings(value)[static_cast<int>(value)]);
    } else if constexpr (std::is_arithmetic_v<T>) {
      text += fmt::format("{}", value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      text += JsonString(value);
    } else if constexpr (requires { value.begin(); }) {
      text += '[';
      for (const auto& item : value) {
        text += text.ends_with('[') ? "\n" : ",\n";
        Write(item);
      }
      text += ']';
    } else {
      text += '{';
      if constexpr (std::is_same_v<T, Profile>) {
        (*this)("format", kProfileFormat);
        profile_ = &value;
      }
      Fields(*this, const_cast<T&>(value));
      if constexpr (std::is_same_v<T, LaunchProfile>) {
        (*this)("vec_us", profile_->BusyUs(value, isa::Pipe::kVector));
        (*this)("scalar_us", profile_->BusyUs(value, isa::Pipe::kScalar));
        (*this)("mte2_us", profile_->BusyUs(value, isa::Pipe::kMte2));
        (*this)("mte3_us", profile_->BusyUs(value, isa::Pipe::kMte3));
      }
      text += '}';
    }
  }

 private:
  const Profile* profile_ = nullptr;
};

template <class T>
void ReadJson(const Json& json, T& value) {
  if constexpr (std::is_enum_v<T>) {
    const auto names = Spellings(value);
    const auto found = std::ranges::find(names, json.get<std::string>());
    if (found == names.end()) throw InputError(fmt::format("the name {} is unknown", json.dump()));
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    // Far above what a run can reach, and low enough to add up.
    constexpr double kLargest = std::min(0x1p50, static_cast<double>(std::numeric_limits<T>::max()));
    const double number = json.get<double>();
    if (number > kLargest || number < (std::is_signed_v<T> ? -kLargest : 0)) {
      throw InputError(fmt::format("the number {} is out of range", number));
    }
    value = static_cast<T>(number);
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
    json.get_to(value);
  } else if constexpr (requires { value.begin(); }) {
    if constexpr (requires { value.resize(0); }) value.resize(json.get_ref<const Json::array_t&>().size());
    for (size_t i = 0; i < value.size(); ++i) ReadJson(json.at(i), value[i]);
  } else {
    if (!json.is_object()) throw InputError(fmt::format("it has a {} where an object belongs", json.type_name()));
    auto read_field = [&](const char* name, auto& field) {
      if (const auto found = json.find(name); found != json.end()) ReadJson(*found, field);
    };
    Fields(read_field, value);
  }
}

}  // namespace

const char* SeverityName(isa::Severity severity) { return Spellings(severity)[static_cast<int>(severity)]; }

std::string JsonString(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
  return plain ? fmt::format("\"{}\"", text) : Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string JsonList(std::vector<std::string> texts) {
  for (std::string& text : texts) text = JsonString(text);
  return "[" + Join(texts) + "]";
}

std::string ToJson(const Profile& profile) {
  JsonWriter writer;
  writer.Write(profile);
  return std::move(writer.text) + "\n";
}

Profile ProfileFromJson(std::string_view text, const std::string& file) {
  const JsonField document = JsonField::Parse(text, file);
  const Json& json = document.json();
  try {
    if (!json.is_object() || !json.contains("launches")) throw InputError("it has no launches; --json writes profiles");
    if (json.value("format", 0) != kProfileFormat) throw InputError("this release reads profiles of format 1");
    Profile profile;
    ReadJson(json, profile);
    return profile;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read the profile {}: {}", file, error.what()));
  }
}

}  // namespace aicsim::sim
