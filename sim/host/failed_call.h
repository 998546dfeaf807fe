// How a call of the host runtime says why it returns an error.
#pragma once

#include <string>

namespace aicsim::sim {

// Prints a warning, which aclGetRecentErrMsg then gives too.
void NoteFailedCall(const std::string& call, const std::string& why);

}  // namespace aicsim::sim
