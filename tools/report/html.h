// A profile as one page that needs no network. The page's script draws it from the profile's own JSON.
#pragma once

#include <string>

#include "sim/profile/profile.h"

namespace aicsim::tools {

std::string HtmlPage(sim::Profile profile);

}  // namespace aicsim::tools
