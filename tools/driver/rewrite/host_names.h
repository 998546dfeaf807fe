// The vendor compiles host and device code apart, so a function may have one body for each. Here they share a file.
#pragma once

#include "tools/driver/rewrite/tokens.h"

namespace aicsim::rewrite {

// Where a host function and a device function have one signature, gives the name a suffix in all host code.
void RenameHostTwins(Tokens& tokens);

}  // namespace aicsim::rewrite
