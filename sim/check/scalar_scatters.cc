#include "sim/check/scalar_scatters.h"

#include <bit>

namespace aicsim::sim::check {

void RunsOfGroups(const isa::ScalarScatter& scatter, std::vector<std::vector<Span>>& runs) {
  constexpr size_t kCloseBytes = 512;  // For each run.
  runs.resize(std::max(runs.size(), scatter.groups.size()));
  for (std::vector<Span>& own : runs) own.clear();
  for (const isa::ScalarScatter::Part& part : scatter.parts) AppendRun(runs[part.group], BytesOf(part));
  for (size_t i = 0; i < scatter.groups.size(); ++i) {
    const Span hull = BytesOf(scatter.groups[i]);
    if (runs[i].size() == 1 || scatter.groups[i].bytes > kCloseBytes * runs[i].size()) continue;
    ElementSet bytes(hull, 0);
    bytes.UseBits();
    for (const Span run : runs[i]) bytes.Add(run);
    runs[i].clear();
    bytes.Find(hull, [&](Span run) { return runs[i].push_back(run), false; });
  }
}

Access ScatteredElements::Add(Access span, Span allocation, std::span<const Span> runs) {
  auto ends = static_cast<uint64_t>(kLineBytes);
  for (const Span run : runs.first(span.mode == Mode::kLineWriteBack ? 0 : runs.size())) ends |= run.begin | run.end;
  const int shift = std::countr_zero(ends);
  Sets*& sets = open_[{span.site.bits(), span.mode, allocation.begin, shift}];
  if (sets == nullptr) {
    const ElementSet none(LinesAround(allocation), shift, ElementSet::kKeptBytes);
    sets = &sets_.emplace_back(none, none);
  }
  sets->block.heir = &sets->earlier_blocks;
  for (const Span run : runs) sets->block.Add(run);
  span.only = &sets->block;
  return span;
}

void ScatteredElements::EndBlock() {
  for (Sets& sets : sets_) {
    if (!sets.block.empty()) sets.earlier_blocks.Add(sets.block.Take());
  }
}

}  // namespace aicsim::sim::check
