// What a stage does with one tile of the row schedule, as source for each chip.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tiling/row_planner.h"
#include "tools/fuse/stages.h"

namespace aicsim::fuse {

struct TileCode {
  std::string functions;
  std::string statements;  // Of the loop over tiles.
  rows::Body body;
};

// A stage is a sweep over the tile for each level of its reductions, and one for its outputs. A resident body does
// them all on one tile. Otherwise each is a phase of its own, which starts from nothing but the inputs and the totals.
class TileWriter {
 public:
  TileWriter(const Stage& stage, bool resident) : stage_(stage), values_(stage.values), resident_(resident) {}
  virtual ~TileWriter() = default;

  TileCode Write();

 protected:
  // Works out the targets, which are reductions or outputs, from what is `known_`. `later` are those of the later
  // sweeps that can use what this one leaves. It adds its cost to the last phase.
  virtual void Sweep(const std::vector<NodeId>& targets, const std::vector<NodeId>& later) = 0;
  // Statements that combine a sweep's results with those of other tiles.
  virtual void Combine(const std::string& statements, const std::vector<NodeId>& reductions) = 0;
  // The statements of the phase that has just ended.
  virtual std::string EndPhase() = 0;

  int NewBuffer(int bytes, rows::Span span);
  // Where a sweep leaves a reduction.
  int PartOf(NodeId reduction) const { return parts_.at(reduction); }
  static std::string FoldOf(const Node& reduction);

  const Stage& stage_;
  const Graph& values_;
  const bool resident_;
  std::map<NodeId, std::string> known_;  // The tensors in UB that hold values.
  std::map<NodeId, int> totals_;
  TileCode code_;

 private:
  std::string Combination(const std::vector<NodeId>& reductions) const;
  bool CanShareAPass(const std::vector<NodeId>& first, const std::vector<NodeId>& second) const;
  std::string CombinationWithPeak(NodeId peak, NodeId sum) const;

  std::map<NodeId, int> parts_;
};

// Its vector functions' names start with `prefix`.
TileCode WriteFor950(const Stage& stage, bool resident, const std::string& prefix);
TileCode WriteFor910B(const Stage& stage, bool resident);

}  // namespace aicsim::fuse
