// Small helpers for reading and suggesting names, and for printing counts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim {

std::string Lowercase(std::string_view text);
std::string Join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::vector<std::string> Split(std::string_view text, char separator);

// The candidate that takes the fewest edits to reach.
std::string Nearest(std::string_view word, const std::vector<std::string>& candidates);

// 1234567 as "1,234,567".
std::string Grouped(int64_t number);
// "1 core", "64 cores".
std::string Counted(int64_t count, std::string_view noun);

}  // namespace aicsim
