// The Tensor API tells a pointer's memory from the qualifier in its type. Here types have none.
#pragma once

#include "tools/driver/rewrite/tokens.h"

namespace aicsim::rewrite {

// Turns the MakeMemPtr(pointer) at `at` into the form that names the memory, if a cast or the pointer's declaration
// says which it is. The library takes any other pointer to be in GM.
void StateLocation(Tokens& tokens, int at);

}  // namespace aicsim::rewrite
