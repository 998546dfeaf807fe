// A graph's kernel under the row schedule, as source that needs nothing but the vendor's API.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/fuse/lower.h"
#include "tools/fuse/tile_code.h"

namespace aicsim::fuse {

class RowKernel {
 public:
  struct Nest {
    TileCode resident;
    TileCode in_pieces;  // It has no phases if the resident body serves every tile.
    rows::Nest for_planner;
  };

  // The graph must outlive it.
  RowKernel(const Graph& graph, const Tensors& tensors, const Arithmetic& arithmetic);

  const Graph& graph() const { return graph_; }
  const Stages& stages() const { return stages_; }
  const std::vector<Nest>& nests() const { return nests_; }
  bool on_910b() const { return arch_ == isa::Arch::k910B; }
  // Whether its cores may wait for each other.
  bool may_meet() const;

  // The tiling data, as the struct `name`.
  std::string TilingStruct(const std::string& name) const;
  // Its functions, of which the last is Run(tiling, tensors..., workspace). `resident` picks one body for each stage;
  // if it is empty, the tiling data does.
  std::string DeviceCode(const std::string& tiling_struct, const std::vector<bool>& resident) const;
  // The schedule's headers that the device code needs, as paths from our root, each after those that it includes.
  std::vector<std::string> Headers() const;
  // "x_gm", for each input and output.
  std::vector<std::string> Parameters() const;

 private:
  std::string StageCode(size_t index, bool resident, const std::string& name, const std::string& tiling_struct) const;

  const Graph& graph_;
  isa::Arch arch_;
  Stages stages_;
  std::vector<Nest> nests_;
};

// One of the schedule's headers, with its names in the namespace `space`.
std::string HeaderText(const std::string& path, const std::string& space);

}  // namespace aicsim::fuse
