// A matcher for how a ShellTest command ended.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace aicsim::driver {

MATCHER_P2(Ends, status, text, "") {
  *result_listener << "status " << arg.status << " after\n" << arg.out << arg.err;
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

}  // namespace aicsim::driver
