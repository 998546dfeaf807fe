// The one device of a user's program. Its settings come from the environment, and it reports when the program ends.
//
// The program's exit status becomes 1 if the sanitizer found an error, and 2 if the run could not be simulated.
#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <string>

#include "sim/launch/device.h"

namespace aicsim::sim {

// Sole use of the device, for as long as this lives.
class ProgramDevice {
 public:
  ProgramDevice();
  Device* operator->() const { return device_; }

  // Zeroed global memory, or null if the host has too little. Reports call it by its name, or else by its number.
  void* Allocate(uint64_t bytes, std::string name = "");
  // False for an address that Allocate did not give, or that is already free.
  bool Free(void* address);

  // The simulated time of all launches so far.
  double ElapsedUs() const;

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  Device* device_;
};

// Reports what has run so far, prints the error, and ends the program with status 2.
[[noreturn]] void Refuse(const std::exception& error);

}  // namespace aicsim::sim
