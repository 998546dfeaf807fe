#include "tiling/transfer.h"

#include <limits>

namespace aicsim::tiling {

Space Transfer(const Plan& plan, int tensor, const Index& extents) {
  Space transfer{2};
  for (int a = 0; a < plan.global.rank; ++a) {
    const Axis axis{extents[a], {plan.global.axes[a].stride[tensor], plan.copied.axes[a].stride[tensor]}};
    if (axis.extent == 1 || axis.stride[kUb] == 0) continue;
    int place = transfer.rank++;
    for (; place > 0 && transfer.axes[place - 1].stride[kUb] < axis.stride[kUb]; --place) {
      transfer.axes[place] = transfer.axes[place - 1];
    }
    transfer.axes[place] = axis;
  }
  return transfer.Merged();
}

Bursts::Bursts(const Space& transfer, int element_bytes) : loops(transfer) {
  const auto on_blocks = [&](const Axis& axis) { return axis.stride[kUb] * element_bytes % kBlockBytes == 0; };
  // A copy's GM stride is the gap between runs, which is unsigned and has 32 bits on the 910B.
  const auto has_gap = [&](const Axis& axis) {
    return axis.stride[kGm] >= run && axis.stride[kGm] * element_bytes <= std::numeric_limits<uint32_t>::max();
  };
  if (loops.rank > 0 && loops.last().stride[kGm] == 1 && loops.last().stride[kUb] == 1) run = loops.RemoveLast().extent;

  compact = loops.rank > 0 && !on_blocks(loops.last()) && loops.last().stride[kUb] == run && has_gap(loops.last());
  int longest = compact ? loops.rank - 1 : -1;
  for (int a = 0; a < loops.rank && !compact; ++a) {
    if (has_gap(loops.axes[a]) && (longest < 0 || loops.axes[a].extent >= loops.axes[longest].extent)) longest = a;
  }
  for (int a = 0; a < loops.rank - (compact ? 1 : 0); ++a) aligned = aligned && on_blocks(loops.axes[a]);
  rows = loops.Remove(longest);
}

}  // namespace aicsim::tiling
