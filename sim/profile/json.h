// Profiles as JSON, format 1. Reading takes what it knows and defaults the rest, so fields may be added freely.
#pragma once

#include <string>
#include <string_view>

#include "sim/profile/profile.h"

namespace aicsim::sim {

std::string ToJson(const Profile& profile);
// Throws InputError, naming `file`.
Profile ProfileFromJson(std::string_view text, const std::string& file);

// With its quotes. Bytes that are not UTF-8 are replaced.
std::string JsonString(std::string_view text);
std::string JsonList(std::vector<std::string> texts);

const char* SeverityName(isa::Severity severity);

}  // namespace aicsim::sim
