// Reads JSON that users give. Whatever is not as asked throws an InputError that names its place in the file.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace aicsim {

// A value in a document, which it keeps alive.
class JsonField {
 public:
  static constexpr int kMaxNesting = 128;
  using Names = std::vector<std::string>;

  // `name` is what messages call the document.
  static JsonField Parse(std::string_view text, const std::string& name);

  [[noreturn]] void Refuse(std::string_view problem) const;
  JsonField Named(std::string path) const { return {json_, std::move(path)}; }

  const nlohmann::json& json() const { return *json_; }
  bool is_list() const;
  bool is_text() const;

  // Of an object. A null counts as absent.
  std::optional<JsonField> Find(const std::string& key) const;
  JsonField operator[](const std::string& key) const;
  Names Keys() const;
  void AllowOnly(const Names& keys) const;

  std::vector<JsonField> Items() const;
  // The items under a key that may be absent, or hold one item on its own.
  std::vector<JsonField> Items(const std::string& key) const;

  const std::string& Text() const;
  // Which of `choices` the text is, in any letter case.
  size_t Choice(const Names& choices) const;
  double Number() const;
  // The value, if it is written as an integer and fits.
  std::optional<int64_t> ExactInteger() const;
  int64_t Integer(int64_t low, int64_t high) const;
  int64_t Integer(const std::string& key, int64_t low, int64_t high, int64_t otherwise) const;

 private:
  JsonField(std::shared_ptr<const nlohmann::json> json, std::string path)
      : json_(std::move(json)), path_(std::move(path)) {}

  std::shared_ptr<const nlohmann::json> json_;
  std::string path_;
};

}  // namespace aicsim
