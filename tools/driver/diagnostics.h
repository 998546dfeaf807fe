// Says in one line what the compiler's diagnostics would say in a page, where the cause is aicsim's own limits.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace aicsim::driver {

std::optional<std::string> PlainCause(std::string_view diagnostics);

}  // namespace aicsim::driver
