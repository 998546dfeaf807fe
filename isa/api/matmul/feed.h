// Brings a job's inputs from GM, through L1, to where Mmad and Fixpipe read them. Users' files do not include this.
#pragma once

#include <optional>

#include "isa/api/matmul/job.h"
#include "isa/api/matmul/shelves.h"
#include "isa/api/matmul/use.h"

namespace aicsim::isa::cube {

class Feed {
 public:
  Feed(const Recipe& recipe, const Callbacks& callbacks, const Job& job, const Place& place, Shelves& shelves)
      : recipe_(recipe), callbacks_(callbacks), job_(job), problem_(job.problem), place_(place), shelves_(shelves) {}

  // Loads one base block of A and one of B, with their scales or indices.
  void Load(int64_t k, int64_t depth, LocalBytes l0a, LocalBytes l0b);
  // Loads the block's bias into its table.
  Operand LoadBias();
  // The block's quantisation words, in L1. FIX holds them for as long as `use` lives.
  Operand FetchQuantWords(std::optional<Use>& use);

  // What Mmad takes of a base block's K: MX takes whole pairs of scales.
  int64_t Padded(int64_t depth) const { return recipe_.Takes(kScalesOfA) ? RoundUp(depth, kScaledDepth) : depth; }

 private:
  // A part of an input in L1, in which the block starts at `line` and `k`.
  struct Held {
    Operand at;
    int64_t lines, depth, line, k;
  };

  bool IsCached(int input) const { return recipe_.Takes(input) && !LiesIn(problem_.inputs[input].at, Space::kL1); }
  void LoadSide(int side, const Held (&held)[kInputCount], int64_t depth, LocalBytes l0);
  Shelves::Slot& Fetch(int input, int64_t first_k, const Shelves::Slot* kept);
  void CopyOperand(int side, const Shelves::Chunk& chunk, LocalBytes slot);
  void CopyScales(int input, const Shelves::Chunk& chunk, const Operand& to);
  void CopyIndices(const Shelves::Chunk& chunk, const Operand& to);

  const Recipe& recipe_;
  const Callbacks& callbacks_;
  const Job& job_;
  const Problem& problem_;
  const Place& place_;
  Shelves& shelves_;
};

}  // namespace aicsim::isa::cube
