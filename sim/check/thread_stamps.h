// Which threads last touched each byte of a memory.
//
// Only pages that are touched take room. Scattered cells go to a hash table instead, while they are far apart. The
// pages of a regular kernel repeat one another, so those that have not been used for a while are kept once.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace aicsim::sim::check {

// One access of one thread. Later stamps are larger, and 0 is none.
struct Stamp {
  enum class Kind : uint8_t {
    kLoad,
    kPoll,  // A load that expects others to be writing.
    kAtomic,
    kStore,
    kSignal,  // A store that expects others to be polling.
  };
  static constexpr int kSiteShift = 11, kKindShift = 29, kTimeShift = 32;
  // On a cell's second stamp: the first is of the same time and kind, and of another warp. They stand for all such.
  static constexpr uint64_t kCrowded = 1 << (kKindShift - 1);

  static Stamp Of(uint32_t time, Kind kind = {}, uint16_t site = 0, uint32_t thread = 0) {
    return {uint64_t{time} << kTimeShift | static_cast<uint64_t>(kind) << kKindShift | uint64_t{site} << kSiteShift |
            thread};
  }
  uint32_t time() const { return bits >> kTimeShift; }
  Kind kind() const { return static_cast<Kind>(static_cast<uint32_t>(bits) >> kKindShift); }
  uint16_t site() const { return bits >> kSiteShift; }
  uint32_t thread() const { return bits % (1 << kSiteShift); }
  uint32_t warp() const { return thread() / 32; }

  uint64_t bits = 0;
};

// The last store to some bytes, and two of the loads and atomics since.
struct Cell {
  Stamp store, first, second;
};

class Stamps {
 public:
  static constexpr int kPageShift = 10;
  static constexpr uint64_t kPageBytes = 1 << kPageShift;

  // A cell that is in no page. Its address is 0 if the slot is free.
  struct Lone {
    uint64_t address = 0;
    Cell cell;
  };
  // Fresh memory is slow, so this serves all the cores of a host thread.
  struct Spare {
    std::array<std::vector<std::unique_ptr<Cell[]>>, 4> pages;  // By the shift of their cells.
    std::vector<Lone> table;                                    // All free.
  };

  explicit Stamps(Spare& spare) : spare_(spare) {}

  // The cells of 2^shift bytes at a multiple of that, valid until the next call. A lone access promises no neighbours.
  std::span<Cell> At(uint64_t address, int shift, bool is_lone);
  // The quick way, if they are one cell of a page in use. Else null.
  Cell* RecentAt(uint64_t address, int shift) const {
    const Recent& recent = recent_[(address >> kPageShift) % kRecent];
    const uint64_t key = (address & (-kPageBytes | ((uint64_t{1} << shift) - 1))) | shift << kKeyShift;
    return recent.key == key ? recent.cells + (address % kPageBytes >> shift) : nullptr;
  }
  // So many such cells in a row, or none if they are not side by side.
  std::span<Cell> RowAt(uint64_t address, int shift, size_t count) {
    if (address % kPageBytes + (count << shift) > kPageBytes) return {};
    if (RecentAt(address, shift) == nullptr) At(address >> shift << shift, shift, false);
    Cell* const first = RecentAt(address, shift);
    return {first, first != nullptr ? count : 0};
  }
  // Whether the address is in a page, or goes on from a row of lone cells of so many bytes.
  bool HasNeighbours(uint64_t address, uint64_t bytes);
  // A lone access to the address follows soon.
  [[gnu::always_inline]] void Prefetch(uint64_t address) const {
    if (!table_.empty()) __builtin_prefetch(&table_[SlotOf(address)]);
  }
  void Clear();

 private:
  static constexpr size_t kRecent = 256;  // All of UB.
  static constexpr int kKeyShift = 4;     // A key has the page's address, and above a cell's bytes, its shift.

  // It has either `cells` or `frozen`.
  struct Page {
    std::unique_ptr<Cell[]> cells;
    std::shared_ptr<const Cell[]> frozen;  // Its times count from `base`.
    uint32_t base = 0;
    uint8_t shift = 0;         // A cell stands for as many bytes as the narrowest access has had.
    bool is_patterned = true;  // No lone access has touched it.
  };
  struct Recent {
    uint64_t key = UINT64_MAX;
    Cell* cells = nullptr;
  };

  static uint64_t KeyOf(uint64_t address, int shift) { return (address & -kPageBytes) | shift << kKeyShift; }
  size_t SlotOf(uint64_t address) const { return (address * 0x9E3779B97F4A7C15 >> 32) & (table_.size() - 1); }
  Lone& Find(uint64_t address);
  Cell& AddLone(uint64_t address);
  void Adopt(Page& page, uint64_t start);
  void Expand(Page& page, int shift);
  void Freeze();

  Spare& spare_;
  std::unordered_map<uint64_t, Page> pages_;
  std::vector<Lone> table_;                     // Of a power of 2 slots. A page overrules it.
  std::vector<uint32_t> used_;                  // Its slots.
  uint64_t lowest_ = UINT64_MAX, highest_ = 0;  // Of their addresses.
  int lone_shift_ = 0;
  std::array<Recent, kRecent> recent_;
  std::vector<Page*> warm_;                                           // Patterned pages that have cells.
  std::unordered_map<uint64_t, std::shared_ptr<const Cell[]>> kept_;  // By hash.
};

}  // namespace aicsim::sim::check
