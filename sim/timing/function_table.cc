#include "sim/timing/function_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/io/spelling.h"

namespace aicsim::sim::timing {
namespace {

constexpr size_t kFunctionsNoted = 2;

// The calls from one line.
struct Tally {
  FunctionTime time;
  std::map<SourceLine, FunctionTime::Line> lines;
  const Function* heaviest = nullptr;
};

void Add(const Function& function, Tally& tally) {
  const auto weight = [](const Function& f) { return f.calls * f.cost.cycles; };
  if (tally.heaviest == nullptr || weight(function) > weight(*tally.heaviest)) tally.heaviest = &function;
  tally.time.calls += function.calls;
  tally.time.cycles += weight(function);
  tally.time.instructions += function.calls * function.cost.instructions;
  for (const VectorCost::Line& part : function.cost.lines) {
    const SourceLine where = SourceLine::Of(part.site == isa::Site() ? function.site : part.site);
    FunctionTime::Line& line = tally.lines.try_emplace(where, where).first->second;
    line.cycles += function.calls * part.cycles;
    line.instructions += function.calls * part.instructions;
  }
}

}  // namespace

void DescribeFunctions(std::span<const FunctionTable> tables, LaunchProfile& launch) {
  std::map<SourceLine, Tally> tallies;
  std::map<int, SourceLine> caveats;  // The first line that each applies to.
  for (const FunctionTable& table : tables) {
    for (const Function& function : table.functions()) {
      if (function.cost.function == nullptr) continue;
      const SourceLine where = SourceLine::Of(function.site);
      Add(function, tallies[where]);
      for (int caveat = 0; caveat < kVectorCaveatCount; ++caveat) {
        if ((function.cost.caveats >> caveat & 1) == 0) continue;
        const bool is_loop = caveat == static_cast<int>(VectorCaveat::kSoftwareLoop);
        caveats.try_emplace(caveat, is_loop ? SourceLine::Of(function.cost.software_loop) : where);
      }
    }
  }
  for (auto& [where, tally] : tallies) {
    FunctionTime& time = launch.functions.emplace_back(std::move(tally.time));
    time.where = where;
    time.limit = Name(tally.heaviest->cost.limit);
    if (const VectorCost& cost = tally.heaviest->cost;
        cost.limit == VectorLimit::kPort && cost.busiest_unit != "ports") {
      time.limit += " (" + cost.busiest_unit + ")";
    }
    time.spills = tally.heaviest->cost.spills;
    for (const auto& [unused, line] : tally.lines) time.lines.push_back(line);
  }
  std::ranges::stable_sort(launch.functions, std::greater(), &FunctionTime::cycles);

  for (const FunctionTime& time : std::span(launch.functions).first(std::min(tallies.size(), kFunctionsNoted))) {
    launch.notes.push_back(
        {time.where,
         fmt::format("vector function: {} a call for {}, limited by {}", Counted(time.cycles / time.calls, "cycle"),
                     Counted(time.instructions / time.calls, "instruction"), time.limit)});
  }
  for (const auto& [caveat, where] : caveats) {
    launch.notes.push_back({where, Describe(static_cast<VectorCaveat>(caveat))});
  }
}

}  // namespace aicsim::sim::timing
