// Carries out the jobs of all the Matmul objects on a cube core, with the basic calls. Users' files do not include
// this.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/api/matmul/job.h"
#include "isa/api/matmul/shelves.h"

namespace aicsim::isa::cube {

class Engine {
 public:
  void Run(const Recipe& recipe, const Callbacks& callbacks, const Job& job);
  // False if the job would overwrite sums that the other vector core has yet to take.
  bool HasRoomFor(const Job& job) const;
  // That vector core will take no more sums.
  void Forget(int client);
  // Waits for all that its pipes have handed on, so that the kernel may use the cube's memories itself.
  void Settle(Call call);
  void Limit(uint32_t l1_address) { shelves_.Limit(l1_address); }

 private:
  // A block of sums in L0C.
  struct Tile {
    bool IsOf(const Job& job) const { return owner == job.owner && client == job.client; }

    const void* owner;
    int client;
    LocalBytes bytes;
    bool is_awaited = true;   // No store has taken it yet.
    bool is_flagged = false;  // Its unit flag is set.
  };

  std::optional<LocalBytes> FreeTile(const Job& job, bool spares_own) const;
  Tile& TileFor(const Job& job);
  template <class Test>
  void Release(Test test);
  void Compute(const Recipe& recipe, const Callbacks& callbacks, const Job& job, const Place& place);
  void Store(const Recipe& recipe, const Callbacks& callbacks, const Job& job, const Place& place);

  Shelves shelves_;
  std::vector<Tile> tiles_;  // Oldest first.
  uint64_t loads_ = 0, blocks_ = 0;
  bool is_settled_ = true;
};

}  // namespace aicsim::isa::cube
