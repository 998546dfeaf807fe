#include "sim/advice/assess.h"

#include <algorithm>

#include "isa/api/matmul/tiling.h"
#include "sim/advice/advice.h"
#include "sim/advice/assumptions.h"
#include "sim/advice/bound.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {

void Assess(Timing& timing, LaunchProfile& launch) {
  if (!launch.timed) return;
  const timing::Evidence evidence = timing.evidence();
  advice::FindBound(evidence, launch);
  launch.assumptions = advice::FindAssumptions(evidence, launch);
  for (const std::string& migration : evidence.chip.migrations()) launch.notes.push_back({{}, migration});
  if (const auto line = std::ranges::find(launch.lines, isa::kOwnSearchName, &LineTime::api);
      line != launch.lines.end()) {
    launch.notes.push_back(
        {line->where,
         "aicsim's own search chose this Matmul tiling. The vendor's may choose another, which takes another time"});
  }
  if (launch.repeats < evidence.asked_repeats) {
    launch.notes.push_back(
        {{}, "the launch is too long to keep for --repeat, so these are the times of its first run"});
  }
  const auto ran_to_its_end = [](const timing::Steps& log) {
    return !log.empty() && log.back().kind == timing::Step::Kind::kBlockEnd;
  };
  if (evidence.retime == nullptr) {
    launch.notes.push_back(
        {{}, "the program's own model is the memory, so there is no advice, and the bound leaves memory out"});
  } else if (evidence.log.empty()) {
    launch.notes.push_back(
        {{},
         evidence.asked ? "no advice for over " + Grouped(timing::kMaxLoggedSteps) + " commands: try a smaller size"
                        : "--explain finds the critical path and advice for a run this long"});
  } else if (std::ranges::all_of(evidence.log, ran_to_its_end)) {
    launch.advice = advice::Advise(evidence, launch);
  }
}

}  // namespace aicsim::sim
