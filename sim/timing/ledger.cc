#include "sim/timing/ledger.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string_view>
#include <tuple>

namespace aicsim::sim::timing {

Ledger::Line& Ledger::Find(isa::Site site, isa::CoreKind kind) {
  Line& line = lines_[{site.bits(), kind}];
  line.site = site;
  return line;
}

Moment Ledger::AddLink(Moment start, Account& account) {
  --links_left_;
  links_.push_back({start, &account});
  return {start.at(), static_cast<uint32_t>(links_.size())};
}

std::vector<LineTime> Ledger::Close(Moment end) {
  for (Moment now = end; now.link() != 0 && links_left_ > 0;) {
    const Link& link = links_[now.link() - 1];
    link.account->critical += now.at() - link.start.at();
    now = link.start;
  }

  // A header's line has a site in each file that includes it.
  std::map<std::tuple<SourceLine, Pipe, isa::CoreKind>, Account> merged;
  for (const auto& [key, line] : lines_) {
    for (const Pipe pipe : isa::kPipes) {
      const Account& part = line.accounts[pipe];
      if (part.calls == 0) continue;
      Account& sum = merged[{SourceLine::Of(line.site), pipe, key.second}];
      if (sum.api == nullptr || std::string_view(part.api) < sum.api) sum.api = part.api;
      sum.calls += part.calls;
      sum.busy += part.busy;
      sum.critical += part.critical;
      for (int stall = 0; stall < Stall::kCount; ++stall) sum.waiting[stall] += part.waiting[stall];
    }
  }

  std::vector<LineTime> times;
  for (const auto& [key, sum] : merged) {
    times.push_back({.where = std::get<SourceLine>(key),
                     .pipe = std::get<Pipe>(key),
                     .kind = std::get<isa::CoreKind>(key),
                     .api = sum.api,
                     .calls = sum.calls,
                     .busy = sum.busy,
                     .waiting = std::accumulate(sum.waiting.begin(), sum.waiting.end(), Cycles{0}),
                     .stall = Stall(static_cast<int>(std::ranges::max_element(sum.waiting) - sum.waiting.begin())),
                     .critical = sum.critical});
  }
  return times;
}

}  // namespace aicsim::sim::timing
