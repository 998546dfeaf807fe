// The Matmul class's room in L1, and what it holds there. Users' files do not include this.
//
// All the objects of a core share one stretch of L1, and each lays it out anew when its turn comes. Every input that
// comes from GM has a shelf of slots. A slot holds a chunk: the lines of one base block, for a few base blocks of K.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/api/matmul/job.h"

namespace aicsim::isa::cube {

class Shelves {
 public:
  // What a slot holds, if its version is not 0.
  struct Chunk {
    bool operator==(const Chunk&) const = default;

    uint64_t version = 0;
    int client = 0;
    const void* source = nullptr;
    int64_t first_line = 0, lines = 0, first_k = 0, depth = 0;
  };
  struct Slot {
    Chunk chunk;
    LocalBytes bytes;
    bool is_unread = false;
  };

  // Takes the room that an object will need, if there is so much, before the kernel's own buffers do.
  static void Reserve(Call call, const Recipe& recipe, const Callbacks& callbacks, Problem problem);
  // Lays the room out for a job.
  void Arrange(const Recipe& recipe, const Callbacks& callbacks, const Job& job);
  // Vector cores have taken all of L1 from this address on.
  void Limit(uint32_t address) { ceiling_ = std::min(ceiling_, address); }

  int64_t chunk_depth(int input) const { return plan_.shelves[input].chunk_depth; }
  bool has_spare_slot(int input) const { return plan_.shelves[input].slots > 1; }
  // The slot that holds the chunk, if one does.
  Slot* Find(int input, const Chunk& chunk);
  // Gives the chunk the slot that was filled longest ago, other than `kept`.
  Slot& Assign(Call call, int input, const Chunk& chunk, const Slot* kept);
  LocalBytes bias_row() const { return {rows_, static_cast<uint32_t>(plan_.bias_bytes)}; }
  LocalBytes quant_row() const { return {rows_ + bias_row().size, static_cast<uint32_t>(plan_.quant_bytes)}; }

  struct Plan {
    struct Shelf {
      bool operator==(const Shelf&) const = default;

      int64_t chunk_depth = 0, slot_bytes = 0, slots = 0;
    };
    int64_t bytes() const;

    uint32_t address = 0;
    std::array<Shelf, kInputCount> shelves;
    int64_t bias_bytes = 0, quant_bytes = 0;
  };

 private:
  Plan plan_;
  std::array<std::vector<Slot>, kInputCount> slots_;
  std::array<size_t, kInputCount> next_slots_{};
  uint32_t rows_ = 0;
  uint32_t ceiling_ = UINT32_MAX;
};

}  // namespace aicsim::isa::cube
