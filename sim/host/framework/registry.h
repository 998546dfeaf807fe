// The operators that are linked into this program.
#pragma once

#include <string>
#include <vector>

#include "sim/host/framework/signature.h"

namespace aicsim::host {

// Of every OpDef, for the chip of ThePlatform.
std::vector<Signature> Signatures();

// The program's BEGIN_TILING_DATA_DEF lists and their registrations, as source with all sizes worked out.
std::string TilingLists();

// From now on errors are kept, not printed. Gives those kept since the last call, one to a line.
std::string TakeErrors();

}  // namespace aicsim::host
