// Which threads last touched each byte of a memory.
//
// Only pages that are touched take room. One in which little is touched keeps a short list. The pages of a regular
// kernel repeat one another, so those that have not been used for a while are kept once.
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

  // Memory for pages, by the shift of their cells. Fresh memory is slow, so it serves all the cores of a host thread.
  using Spare = std::array<std::vector<std::unique_ptr<Cell[]>>, 4>;

  explicit Stamps(Spare& spare) : spare_(spare) {}

  // The cells of 2^shift bytes at a multiple of that, valid until the next call. A lone access promises no neighbours.
  [[gnu::always_inline]] std::span<Cell> At(uint64_t address, int shift, bool is_lone) {
    const Recent& recent = recent_[(address >> kPageShift) % kRecent];
    if (recent.key == KeyOf(address, shift)) [[likely]]
      return {recent.cells + (address % kPageBytes >> shift), 1};
    return Find(address, shift, is_lone);
  }
  // The cell at `address`, if the rest of its page follows it in cells of that size.
  Cell* RowAt(uint64_t address, int shift) {
    Cell* const cell = At(address, shift, false).data();
    return recent_[(address >> kPageShift) % kRecent].key == KeyOf(address, shift) ? cell : nullptr;
  }
  void Clear();

 private:
  static constexpr size_t kRecent = 256;  // All of UB.

  struct Entry {
    Cell cell;
    uint16_t offset;
  };
  // It has one of `cells`, `few` and `frozen`.
  struct Page {
    std::unique_ptr<Cell[]> cells;
    std::vector<Entry> few;
    std::shared_ptr<const Cell[]> frozen;  // Its times count from `base`.
    uint32_t base = 0;
    uint8_t shift = 0;         // A cell stands for as many bytes as the narrowest access has had.
    bool is_patterned = true;  // No lone access has touched it.
  };
  struct Recent {
    uint64_t key = UINT64_MAX;
    Cell* cells = nullptr;
  };

  static uint64_t KeyOf(uint64_t address, int shift) { return (address & -kPageBytes) | shift; }
  std::span<Cell> Find(uint64_t address, int shift, bool is_lone);
  void Expand(Page& page, int shift);
  void Freeze();

  Spare& spare_;
  std::unordered_map<uint64_t, Page> pages_;
  std::array<Recent, kRecent> recent_;
  std::vector<Page*> warm_;                                           // Patterned pages that have cells.
  std::unordered_map<uint64_t, std::shared_ptr<const Cell[]>> kept_;  // By hash.
};

}  // namespace aicsim::sim::check
