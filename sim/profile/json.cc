#include "sim/profile/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <type_traits>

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
  void operator()(const char* name, const std::optional<T>& value) {
    if (value) (*this)(name, *value);
  }

  template <class T>
  void Write(const T& value) {
    if constexpr (requires { Spellings(value); }) {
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
        std::vector<isa::PipeRow> pipes;
        for (const isa::Pipe pipe : value.Pipes()) pipes.push_back(RowOf(pipe));
        (*this)("pipes", pipes);
        profile_ = &value;
      }
      Fields(*this, const_cast<T&>(value));
      if constexpr (std::is_same_v<T, LaunchProfile>) {
        const bool has_cube = value.Has(isa::CoreKind::kCube);
        for (const isa::PipeRow& pipe : isa::kPipeTable) {
          const std::string name = pipe.metric + std::string("_us");
          if (has_cube || Has(isa::CoreKind::kVector, pipe.id)) (*this)(name.c_str(), profile_->BusyUs(value, pipe.id));
          if (has_cube && pipe.cores == isa::kEveryCore)
            (*this)(("aiv_" + name).c_str(), profile_->BusyUs(value, pipe.id, isa::CoreKind::kVector));
        }
      }
      text += '}';
    }
  }

 private:
  const Profile* profile_ = nullptr;
};

template <class T>
void ReadJson(const JsonField& json, T& value) {
  if constexpr (requires { Spellings(value); }) {
    const auto names = Spellings(value);
    value = static_cast<T>(static_cast<int>(json.Choice({names.begin(), names.end()})));
  } else if constexpr (std::is_same_v<T, bool>) {
    value = json.json() == true;
  } else if constexpr (std::is_arithmetic_v<T>) {
    // Far above what a run can reach, and low enough to add up.
    constexpr double kLargest = std::min(0x1p50, static_cast<double>(std::numeric_limits<T>::max()));
    if (json.Number() > kLargest || json.Number() < (std::is_signed_v<T> ? -kLargest : 0))
      json.Refuse("is out of range");
    value = static_cast<T>(json.Number());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = json.Text();
  } else if constexpr (requires { value.has_value(); }) {
    ReadJson(json, value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    for (const JsonField& item : json.Items()) ReadJson(item, value.emplace_back());
  } else {
    auto read_field = [&](const char* name, auto& field) {
      if (const std::optional<JsonField> found = json.Find(name)) ReadJson(*found, field);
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
  const JsonField json = JsonField::Parse(text, file);
  if (!json.Find("launches")) json.Refuse("it has no launches; --json writes profiles");
  if (json["format"].Number() != kProfileFormat) json.Refuse("this release reads profiles of format 1");
  Profile profile;
  ReadJson(json, profile);
  return profile;
}

}  // namespace aicsim::sim
