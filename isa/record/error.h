// The exception for anything that the user can put right. The command line prints it and exits with status 2.
#pragma once

#include <stdexcept>

namespace aicsim {

class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace aicsim
