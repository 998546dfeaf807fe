#include "tiling/plan.h"

#include <fmt/core.h>

namespace aicsim::tiling {
namespace {

std::string StridesText(const Space& space, int tensor) {
  std::string text;
  for (int a = 0; a < space.rank; ++a) text += (a > 0 ? "," : "") + std::to_string(space.axes[a].stride[tensor]);
  return text;
}

std::string RouteText(const Plan& plan, int tensor) {
  const Operand& operand = plan.operands[tensor];
  constexpr std::array kCopies = {"block copy", "NDDMA", "scalar read and fill"};
  constexpr std::array kSpreads = {"", ", broadcast pass", ", gather pass", ", Brcb"};
  std::string text = fmt::format("{} x {} bytes, {}{}{}", operand.depth, operand.slots[0].bytes,
                                 kCopies[static_cast<int>(operand.copy)], operand.bypasses_l2 ? " past L2" : "",
                                 kSpreads[static_cast<int>(operand.spread)]);

  if (operand.spread != Spread::kNone) text += fmt::format(" into {} bytes", operand.expanded.bytes);
  for (int a = 0; a < plan.seen.rank; ++a) {
    if (plan.seen.axes[a].stride[tensor] == 0) return text + ", broadcast as the body reads it";
  }
  return text;
}

}  // namespace

Index Plan::Origin(int64_t tile) const {
  Index origin{};
  for (int i = 0; i < global.rank; ++i) {
    const int a = choice.column_major ? i : global.rank - 1 - i;
    const int64_t chunks = CeilDiv(global.axes[a].extent, choice.tile[a]);
    origin[a] = tile % chunks * choice.tile[a];
    tile /= chunks;
  }
  return origin;
}

std::string Summary(const Plan& plan) {
  const Choice& choice = plan.choice;
  return fmt::format("{}, tile {}, {} core{}, depth {}{}{}{}", Name(choice.schedule), ExtentsText(plan.seen),
                     plan.cores, plan.cores == 1 ? "" : "s", choice.depth,
                     choice.unroll > 1 ? fmt::format(", unroll {}", choice.unroll) : "",
                     choice.column_major ? ", column-major" : "", choice.spares_l2 ? ", past L2" : "");
}

std::string Explain(const Plan& plan) {
  if (plan.tiles == 0) return "the output is empty: there is nothing to run\n";
  std::string text = fmt::format("collapsed shape  {}\n", ExtentsText(plan.global));
  text += fmt::format("schedule         {}{}{}\n", Name(plan.choice.schedule),
                      plan.vendor_number != 0 ? fmt::format(" (the vendor's {})", plan.vendor_number) : "",
                      plan.choice.unroll > 1 ? fmt::format(", unrolled {} times", plan.choice.unroll) : "");
  text += fmt::format("tile             {}, {} in all{}\n", ExtentsText(plan.seen), plan.tiles,
                      plan.choice.column_major ? ", in column-major order" : "");
  text += fmt::format("cores            {}, with up to {} each\n", plan.cores, plan.tiles_per_core);
  text += fmt::format("buffers          {} bytes of UB\n", plan.ub_bytes);
  for (int t = 0; t < plan.tensors(); ++t) {
    const bool is_input = t < plan.inputs;
    text += fmt::format("  {:<15}strides {}: {}\n",
                        fmt::format("{} {}", is_input ? "input" : "output", 1 + t - (is_input ? 0 : plan.inputs)),
                        StridesText(plan.global, t), RouteText(plan, t));
  }
  if (plan.work.temporaries > 0) {
    text += fmt::format("  temporaries    {} x {} bytes\n", plan.work.temporaries, plan.temporaries[0].bytes);
  }
  return text;
}

}  // namespace aicsim::tiling
