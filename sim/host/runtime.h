// The one device of a user's program. Its settings come from the environment, and it reports when the program ends.
//
// The program's exit status becomes 1 if the sanitizer found an error, and 2 if the run could not be simulated.
#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <string>

#include "sim/check/host_checks.h"
#include "sim/launch/device.h"

namespace aicsim::sim {

// A stream's handle holds its number. The default stream's is null.
inline Stream StreamOf(const void* handle) {
  return handle == nullptr ? 1 : static_cast<Stream>(reinterpret_cast<uintptr_t>(handle));
}

// Sole use of the device, for as long as this lives.
class ProgramDevice {
 public:
  ProgramDevice();
  ~ProgramDevice();
  Device* operator->() const { return device_; }

  // These give global memory, or null if the host has too little. Reports call it by its name, or else by its number.
  // Memory that the host may touch too. It starts as zeros, or with the bytes of a file, which it then is.
  void* Allocate(uint64_t bytes, std::string name = "", int file = -1, bool is_output = false);
  // As the chip's runtime gives it: junk, which only kernels and Copy may touch.
  void* AllocateOnDevice(uint64_t bytes);
  // Makes all of an allocation junk to the sanitizer.
  void Spoil(const void* allocation);
  // The host's memory, for copies that run behind its back.
  void* AllocatePinned(uint64_t bytes);
  // False for an address that was not given out as that kind of memory, or that is already free.
  bool Free(void* address, bool pinned = false);

  // A memset has no source. Stream kHost has finished the copy when this returns.
  void Copy(Stream stream, const char* api, void* to, const void* from, uint64_t bytes, int fill = 0);

  // Streams and events order work only for the sanitizer: all of it is done at once.
  HostChecks::Clock Record(Stream stream);
  void Wait(Stream stream, const HostChecks::Clock& finished);
  void WaitForAll();

  // The simulated time of all launches so far.
  double ElapsedUs() const;

 private:
  void* Map(void* address, uint64_t bytes, std::string name, bool is_output);

  std::unique_lock<std::recursive_mutex> lock_;
  Device* device_;
};

// Reports what has run so far, prints the error, and ends the program with status 2.
[[noreturn]] void Refuse(const std::exception& error);

}  // namespace aicsim::sim
