// Carries out the accesses of one SIMT function's warps: checks their bounds, moves their values, and records them.
#pragma once

#include <span>
#include <vector>

#include "isa/core/core.h"

namespace aicsim::isa {

// The steps of the stretch in progress. A host thread has one such record, so that it stays in the host's cache.
struct ThreadRecord {
  std::vector<WarpStep> steps;
  std::vector<uint64_t> addresses;  // It only grows.
  size_t addresses_used = 0;
};

class ThreadMemory {
 public:
  ThreadMemory(Core& core, const ThreadCode& code, const void* arguments, std::span<const std::byte> frames);

  // `record` takes the steps until the next call. `alone` says that the core already has its turn.
  void BeginStretch(ThreadRecord& record, bool alone) { record_ = &record, is_alone_ = alone; }
  // Carries out the record's last step, and completes that. Returns whether any byte has changed.
  bool Access(Warp& warp, uint8_t bytes) {
    return bytes == 4   ? Access<uint32_t>(warp)
           : bytes == 8 ? Access<uint64_t>(warp)
           : bytes == 2 ? Access<uint16_t>(warp)
                        : Access<uint8_t>(warp);
  }
  // Of a function that could not be inlined. Gives the address to use.
  void* AccessAlone(void* at, uint64_t bytes, bool writes, Site site, uint32_t thread);

  bool IsInUb(uint16_t site) const { return windows_[site].is_shared && windows_[site].space == Space::kUb; }
  std::span<const StoredValue> stored() const { return stored_; }
  // From address 0: static arrays, and then the launch's dynamic memory or else whatever has been allocated.
  uint64_t DeclaredUbBytes() const;

 private:
  // Host addresses that one check covers. Empty for an access that is out of bounds.
  struct Window {
    uint64_t low = 0;
    uint64_t bytes = 0;
    uint64_t address = 0;  // On the chip.
    Space space = Space::kUb;
    bool is_shared = false;  // Else it is the thread's own, or a constant.
    bool is_writable = true;
    bool scatters = false;      // The site has stopped following a pattern here.
    uint32_t ragged_lanes = 0;  // Of its last step that had several holes.

    bool Holds(uint64_t at, uint64_t size) const { return at - low < bytes && at - low + size <= bytes; }
  };

  template <class Word>
  bool Access(Warp& warp);
  template <class Word>
  bool AccessWindow(Warp& warp, WarpStep* step, Window& window);
  template <bool kAllLanes>
  bool Describe(WarpStep& step, Window& window, const uint64_t* at, uint32_t count, uint64_t bytes);
  static bool HasNoPattern(uint32_t lanes, std::span<const uint64_t> addresses, Window& window);
  void Check(const WarpStep& step, uint64_t address_bits);
  void NoteStored(const Warp& warp, const WarpStep& step);
  void TakeTurn();
  Window Resolve(uint64_t at, uint64_t bytes, ThreadOp op, Site site, uint32_t thread);
  Window ResolveInUb(uint64_t at, uint64_t bytes, ThreadOp op, Site site, uint32_t thread);
  Fault::Note WhichThread(uint32_t thread) const;

  Core& core_;
  TensorState& state_;
  const std::span<const ThreadSite> sites_;
  const std::span<const std::byte> frames_;
  std::vector<Window> windows_;  // The last that each site has reached.
  std::vector<StoredValue> stored_;
  std::vector<const std::byte*> writable_;  // The starts of allocations.
  bool writes_anywhere_ = false;
  ThreadRecord* record_ = nullptr;
  bool is_alone_ = false;
};

}  // namespace aicsim::isa
