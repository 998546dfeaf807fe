// The op table as text for a terminal, as JSON, and as the page docs/ops.md.
#pragma once

#include <string>

namespace aicsim::tools {

// These list the ops whose name or instruction contains `word`, in any case. It is an InputError if none does.
std::string OpsText(const std::string& word = "");
std::string OpsJson(const std::string& word = "");

std::string OpsMarkdown();

}  // namespace aicsim::tools
