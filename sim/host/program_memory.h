// The host's pages behind a program's allocations.
//
// Allocations lie far apart, so that an offset which leaves one does not land in the next. Those that the host may not
// touch are closed to it between calls of the runtime, so that a touch raises a signal.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>

namespace aicsim::sim {

class ProgramMemory {
 public:
  enum class Kind : uint8_t {
    kDevice,  // Only for kernels and the runtime's copies.
    kShared,  // The host may use it too, as in the vendor's CPU mode.
    kPinned,  // The host's, which a stream may copy from or to while the host goes on.
  };
  struct Block {
    uint64_t bytes;
    Kind kind;
    int protection = PROT_NONE;         // While it is closed.
    std::function<bool()> is_released;  // Of pinned memory that a stream is using.
  };

  // Zeros, or the bytes of a file. Null if the host has too little memory.
  std::byte* Allocate(uint64_t bytes, Kind kind, int file = -1);
  // Null for an address in no block.
  const std::pair<std::byte* const, Block>* Find(const void* address) const;
  void Free(std::byte* start);

  // Until `is_released`, the host may only do to this pinned block what `protection` allows.
  void Lend(std::byte* start, int protection, std::function<bool()> is_released);
  // Call it when the host has waited for a stream.
  void TakeBackLoans();

  void Open(const void* address);
  void OpenAll();
  // That takes time for each block, so a program with very many calls and blocks has them closed only after some calls.
  void CloseAll();

 private:
  static constexpr uintptr_t kFirstAddress = uintptr_t{0x20} << 40;
  static constexpr uintptr_t kLastAddress = uintptr_t{0x50} << 40;

  std::map<std::byte*, Block, std::less<>> blocks_;
  std::set<std::byte*> open_;  // But to be closed.
  std::set<std::byte*> closed_;
  std::set<std::byte*> lent_;
  int64_t cost_of_open_ = 0;
  int64_t credit_ = 16384;
  uintptr_t next_address_ = kFirstAddress;
};

}  // namespace aicsim::sim
