// Which axes of a loop nest are a tile's rows and columns.
#pragma once

#include "tools/fuse/stages.h"

namespace aicsim::fuse {

inline constexpr int kMostStageAxes = 10;

// Merges and orders the axes, and then works out each value's span and level.
void ChooseAxes(Stage& stage, const Sizes& sizes, bool gathers);

}  // namespace aicsim::fuse
