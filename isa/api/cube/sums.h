// What is known of the sums in L0C: their layout, and their unit flags. Users' files do not include this.
//
// The chip has a unit flag for each 512 bytes. Here an Mmad's whole tile has one, and the order that it gives becomes
// flags between M and FIX with ids that kernels cannot use.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/record/command.h"

namespace aicsim::isa {

class Checks;

class Sums {
 public:
  // These come before and after an Mmad into `bytes`. The first gives the id of the flag that the second sets.
  uint8_t BeginMmad(const Checks& checks, LocalBytes bytes, uint32_t strip_rows, uint8_t unit_flag);
  void EndMmad(const Checks& checks, uint8_t flag);
  // Likewise for a Fixpipe. `strip_rows` is 0 if it reads only one strip.
  void BeginFixpipe(const Checks& checks, LocalBytes bytes, uint32_t strip_rows, uint8_t unit_flag);
  void EndFixpipe(const Checks& checks, LocalBytes bytes, uint8_t unit_flag);

  // The Matmul class hands its buffers on in the same way: `pipe` waits for all that has been handed to it in `bytes`.
  void Hand(const Checks& checks, LocalBytes bytes, Pipe from, Pipe to);
  void Await(const Checks& checks, LocalBytes bytes, Pipe pipe);

  void ClearFlags();
  void EndBlock() const;

 private:
  struct Tile {
    LocalBytes bytes;
    uint32_t strip_rows;
    Site site;
    bool is_ready = false;  // Its unit flag has been set,
    bool is_taken = false;  // and a Fixpipe has cleared some of it.
  };
  struct Pending {
    LocalBytes bytes;
    Sync wait;
  };

  uint8_t Reserve(const Checks& checks, LocalBytes bytes, Pipe from, Pipe to,
                  Sync::Origin origin = Sync::Origin::kUnitFlag);

  std::vector<Tile> tiles_;
  std::vector<Pending> pending_;  // Oldest first.
};

}  // namespace aicsim::isa
