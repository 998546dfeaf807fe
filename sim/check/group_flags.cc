#include "sim/check/group_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "sim/io/spelling.h"

namespace aicsim::sim::check {

std::vector<int> GroupFlags::ReceiversOf(const Sync& signal, int sender) const {
  std::vector<int> cores;
  for (uint32_t bits = isa::Channel::ReceiversOf(signal, launch_.group); bits != 0; bits &= bits - 1)
    cores.push_back(sender - sender % launch_.group.size() + std::countr_zero(bits));
  return cores;
}

void GroupFlags::Signal(int core, const Sync& signal, const std::function<Epoch(int)>& awaits_of) {
  constexpr uint32_t kMost = kRounds - 1;
  if (isa::Channel::ReceiversOf(signal, launch_.group) == 0) return;
  Flag& flag = flags_[signal.id / kRounds];
  flag.last_signal = signal;
  flag.last_sender = core;
  const uint32_t earlier = flag.members[core].signals++;
  if (earlier < kMost || flag.has_overflowed) return;
  for (const int receiver : ReceiversOf(signal, core)) {
    const Member& member = flag.members[receiver];
    if (member.waits > earlier - kMost && member.numbers[(earlier - kMost) % kRounds] <= awaits_of(receiver)) continue;
    flag.has_overflowed = true;
    return launch_.report(
        core, {isa::FaultKind::kCrossCoreOverflow, signal.site,
               "nothing keeps this flag from being set 16 times ahead of its waits, and its counter holds only 15",
               "let the receiver answer with a flag of its own, and wait for that at least once in 15 sets"});
  }
}

void GroupFlags::Await(int core, const Sync& await, Epoch number) {
  if (isa::Channel::ReceiversOf(await, launch_.group) == 0) return;
  Member& member = flags_[await.id / kRounds].members[core];
  member.numbers[member.waits++ % kRounds] = number;
}

void GroupFlags::CheckAllAwaited() const {
  for (const auto& [channel, flag] : flags_) {
    if (flag.last_sender < 0) continue;
    const uint32_t signals = flag.members.at(flag.last_sender).signals;
    const auto waits_of = [&members = flag.members](int core) {
      return members.contains(core) ? members.at(core).waits : 0;
    };
    const std::vector<int> receivers = ReceiversOf(flag.last_signal, flag.last_sender);
    if (receivers.empty()) continue;
    const auto [idlest, busiest] = std::ranges::minmax(receivers, {}, waits_of);
    if (waits_of(idlest) >= signals) continue;
    // The vendor's examples leave the flag to a vector core that has no work.
    launch_.report(flag.last_sender,
                   {isa::FaultKind::kCrossCoreMisuse,
                    flag.last_signal.site,
                    fmt::format("this flag has {} but {} on core {}, so it is still set when the kernel ends",
                                Counted(signals, "set"), Counted(waits_of(idlest), "wait"), idlest),
                    "give each CrossCoreSetFlag a CrossCoreWaitFlag on every core that it reaches",
                    {},
                    waits_of(busiest) >= signals ? isa::Severity::kWarning : isa::Severity::kError});
  }
}

}  // namespace aicsim::sim::check
