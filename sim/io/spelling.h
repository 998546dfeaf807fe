// Small helpers for reading and suggesting names, and for printing counts.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim {

std::string Lowercase(std::string_view text);
std::string Uppercase(std::string_view text);
std::string Join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::vector<std::string> Split(std::string_view text, char separator);

std::string_view Trimmed(std::string_view text);
// The parts between blanks.
std::vector<std::string> Words(std::string_view text);

// The whole text as a number, or nothing.
template <class T>
std::optional<T> ParseNumber(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// An edit adds, drops or changes a letter, or swaps two neighbours.
size_t EditDistance(std::string_view a, std::string_view b);
// The candidate that takes the fewest edits to reach.
std::string Nearest(std::string_view word, const std::vector<std::string>& candidates);

// 1234567 as "1,234,567".
std::string Grouped(int64_t number);
// "1 core", "64 cores".
std::string Counted(int64_t count, std::string_view noun);

}  // namespace aicsim
