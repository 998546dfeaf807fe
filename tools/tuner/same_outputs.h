// Compares what two runs of a sweep left in their folders.
#pragma once

#include <optional>
#include <string>

#include "tools/compare/closeness.h"

namespace aicsim::tools {

// Nothing if they are the same but for rounding. Programs are compared by the bytes that they copied from the device,
// or, where those are none or differ in number, by what they printed.
std::optional<std::string> HowOutputsDiffer(const std::string& folder, const std::string& reference,
                                            const Closeness& closeness);

void RemoveOutputs(const std::string& folder);

}  // namespace aicsim::tools
