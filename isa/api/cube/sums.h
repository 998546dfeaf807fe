// What is known of the sums in L0C: their layout, their junk and their unit flags. Users' files do not include this.
//
// The chip has a unit flag for each 512 bytes. Here an Mmad's whole tile has one, and the order that it gives becomes
// flags between M and FIX with ids that kernels cannot use.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/record/command.h"
#include "isa/record/fault.h"

namespace aicsim::isa {

class Checks;

class Sums {
 public:
  // These come before and after an Mmad into `bytes`. The first gives the id of the flag that the second sets.
  uint8_t BeginMmad(const Checks& checks, LocalBytes bytes, uint32_t strip_rows, uint8_t unit_flag, bool accumulates);
  void EndMmad(const Checks& checks, uint8_t flag);
  // Likewise for a Fixpipe. `strip_rows` is 0 if it reads only one strip.
  void BeginFixpipe(const Checks& checks, LocalBytes bytes, uint32_t strip_rows, uint32_t fractals, uint8_t unit_flag);
  void EndFixpipe(const Checks& checks, LocalBytes bytes, uint8_t unit_flag);

  // The Matmul class hands its buffers on in the same way: `pipe` waits for all that has been handed to it in `bytes`.
  void Hand(const Checks& checks, LocalBytes bytes, Pipe from, Pipe to);
  void Await(const Checks& checks, LocalBytes bytes, Pipe pipe);

  // An Mmad has taken unwritten bytes into some of its sums, or into the very first, which is never padding.
  struct Junk {
    Site site;
    bool is_in_first = false;
  };
  void NoteJunk(LocalBytes bytes, Junk junk);
  std::optional<Junk> JunkIn(LocalBytes bytes) const;

  // A GEMV wants its row in one piece. These follow the rows that an ND2NZ copy has spread over fractals, into L0A.
  void NoteSpreadRow(LocalBytes bytes) { spread_rows_.push_back(bytes); }
  void NoteCopy(const Copy& copy);
  bool IsSpreadRow(uint32_t address) const;

  void ClearFlags();
  void EndBlock() const;

 private:
  struct Tile {
    LocalBytes bytes;
    uint32_t strip_rows;
    Site site;
    bool is_ready = false;     // Its unit flag has been set,
    uint32_t taken_bytes = 0;  // and Fixpipes have cleared that of so many bytes.
    std::optional<Junk> junk;

    bool is_held() const { return is_ready && taken_bytes < bytes.size; }
    Severity severity() const { return taken_bytes == 0 ? Severity::kError : Severity::kWarning; }
  };
  struct Pending {
    LocalBytes bytes;
    Sync wait;
  };

  uint8_t Reserve(const Checks& checks, LocalBytes bytes, Pipe from, Pipe to,
                  Sync::Origin origin = Sync::Origin::kUnitFlag);

  std::vector<Tile> tiles_;
  std::vector<LocalBytes> spread_rows_;
  std::vector<Pending> pending_;  // Oldest first.
};

}  // namespace aicsim::isa
