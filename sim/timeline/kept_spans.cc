#include "sim/timeline/kept_spans.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace aicsim::sim {

void KeptSpans::Add(Span span) {
  std::vector<Span>& spans = current_.spans;
  spans.push_back(std::move(span));
  current_.launch.cut = spans.size() == kOfOneCore;
  if (spans.size() != kOfSeveralCores) return;
  const auto [first, last] = std::ranges::minmax(spans, {}, &Span::core);
  core_limit_ = std::max(last.core, first.core + 1);
  std::erase_if(spans, [&](const Span& kept) { return kept.core >= core_limit_; });
}

void KeptSpans::EndLaunch(const LaunchProfile& launch, int64_t start_ns) {
  Kept newest = std::exchange(current_, {});
  core_limit_ = std::numeric_limits<int>::max();
  newest.launch = {launch.kernel, launch.cycles, start_ns, std::ssize(newest.spans), newest.launch.cut};
  bool is_longest = true;
  for (const Kept& kept : kept_) {
    if (kept.launch.kernel != launch.kernel) continue;
    if (kept.launch.cycles == launch.cycles) return;
    is_longest = is_longest && kept.launch.cycles < launch.cycles;
  }
  if (is_longest) MakeRoom(newest);
  if (newest.spans.empty() || total_ + newest.spans.size() > (is_longest ? 2 : 1) * kOfAllLaunches) return;
  total_ += newest.spans.size();
  kept_.push_back(std::move(newest));
}

// At the cost of the same kernel's latest launches.
void KeptSpans::MakeRoom(const Kept& newest) {
  for (size_t i = kept_.size(); i-- > 0 && total_ + newest.spans.size() > kOfAllLaunches;) {
    if (kept_[i].launch.kernel != newest.launch.kernel) continue;
    total_ -= kept_[i].spans.size();
    kept_.erase(kept_.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

void KeptSpans::MoveTo(Detail& detail) {
  for (Kept& kept : std::exchange(kept_, {})) {
    detail.launches.push_back(kept.launch);
    detail.timeline_cut = detail.timeline_cut || kept.launch.cut;
    std::ranges::move(kept.spans, std::back_inserter(detail.timeline));
  }
  total_ = 0;
}

}  // namespace aicsim::sim
