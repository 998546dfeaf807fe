#include "isa/api/memory/sync.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/api/memory/checks.h"
#include "isa/api/memory/pipes.h"

namespace aicsim::isa {
namespace {

uint32_t EventId(const Checks& checks, int64_t id) {
  if (id == kEventIds && checks.chip().ninth_event_id) {
    checks.core.Report({.kind = FaultKind::kParamRange,
                        .site = checks.call.site,
                        .message = fmt::format("{}'s event id is 8, outside the documented 0..7", checks.call.api),
                        .fix = "use an id from 0 to 7",
                        .severity = Severity::kWarning});
    return id;
  }
  return checks.Narrow("event id", id, 3);
}

void EmitMutex(Call call, Sync::Kind kind, pipe_t pipe, int64_t id) {
  const Checks checks(call);
  checks.Require(checks.chip().mutexes);
  if (pipe == PIPE_ALL) checks.Refuse("PIPE_ALL", "one pipe");
  checks.core.Emit(
      Sync{.site = call.site, .kind = kind, .pipe = PipeOf(pipe, call.site), .id = checks.Narrow("id", id, 5)});
}

// A stream of signals between cores. Its rounds rotate over several counters, so that a core which is ahead does not
// count towards a round that others have yet to finish.
class Channel {
 public:
  enum class Family : uint32_t { kAllCores, kFlag, kBlockEvent, kBlockOrder, kGroup };

  Channel(Family family, uint32_t key, Site site)
      : core_(Core::Running(site)),
        id_((static_cast<uint32_t>(family) << 24 | (key & 0xFFFFFF)) * kRounds),
        site_(site) {}

  void Signal(Pipe pipe) const {
    core_.tensor_state().nddma_cache.BeforeSignal();
    Emit(Sync::Kind::kSignal, pipe, core_.tensor_state().signals_sent[id_]++, 0);
  }
  void Await(Pipe pipe, uint32_t senders) const {
    Emit(Sync::Kind::kAwait, pipe, core_.tensor_state().signals_awaited[id_]++, senders);
  }
  bool HasSignalled() const { return core_.tensor_state().signals_sent.contains(id_); }
  bool IsFull() const {
    return HasSignalled() &&
           core_.tensor_state().signals_sent[id_] >= core_.tensor_state().signals_awaited[id_] + kRounds - 1;
  }

 private:
  static constexpr uint32_t kRounds = 16;  // The chip's counters have four bits.

  void Emit(Sync::Kind kind, Pipe pipe, uint32_t round, uint32_t senders) const {
    core_.Emit(Sync{.site = site_,
                    .kind = kind,
                    .pipe = pipe,
                    .origin = Sync::Origin::kLibrary,
                    .id = id_ + round % kRounds,
                    .count = (round / kRounds + 1) * senders});
  }

  Core& core_;
  uint32_t id_;
  Site site_;
};

// Holding the scalar unit holds all later work.
Pipe Waiter(pipe_t pipe, Site site) { return pipe == PIPE_ALL ? Pipe::kScalar : PipeOf(pipe, site); }

void Drain(Site site) { Core::Running(site).Emit(Sync{.site = site, .origin = Sync::Origin::kLibrary}); }

// Signals once all of the core's earlier work has finished.
void SignalDrained(const Channel& channel, Site site) {
  Drain(site);
  channel.Signal(Pipe::kScalar);
}

Channel FlagChannel(int mode, uint32_t id, Site site) {
  if (mode != 0) NotModelled("a cross-core flag within one AI Core (modes 1, 2 and 4)", site);
  return {Channel::Family::kFlag, id % 16, site};
}

void CheckFlagsOfSyncAll(const Checks& checks) {
  if (!checks.state.syncs_all || !checks.state.uses_flags_of_sync_all) return;
  checks.Warn(FaultKind::kConstraint, "the kernel uses cross-core flags from 11 to 14, which SyncAll uses too",
              "give CrossCoreSetFlag an id from 0 to 10");
}

// The part of a workspace in GM in which a call counts. It must start as zeros.
class Counters : Checks {
 public:
  Counters(Call call, const void* workspace, Extent extent)
      : Checks(call),
        bytes_(static_cast<const std::byte*>(workspace) + extent.low, extent.high - extent.low),
        address_(InGm(bytes_.data(), {0, std::ssize(bytes_)})) {
    if (!address_) return;
    core.Emit(ScalarOp{call.site, call.api, ScalarOp::Kind::kPresume, Space::kGm, *address_,
                       static_cast<uint32_t>(bytes_.size())});
  }

  // Only after a wait: until then another core may still be clearing them.
  void RequireZeros() const {
    if (!address_ || std::ranges::count(bytes_, std::byte{0}) == std::ssize(bytes_)) return;
    Report(FaultKind::kConstraint,
           fmt::format("{}'s workspace in GM does not start as zeros, so cores can pass early or hang", call.api),
           "clear it with aclrtMemset before the launch, or let every core clear all of it first");
  }
  uint64_t address() const { return address_.value_or(0); }

 private:
  std::span<const std::byte> bytes_;
  std::optional<uint64_t> address_;
};

Channel BlockChannel(Call call, int32_t block, int32_t event) {
  const Checks checks(call);
  checks.InRange("blockIdx", block, 0, checks.core.block_count - 1);
  return {Channel::Family::kBlockEvent, checks.Narrow("eventID", event, 12) << 12 | (block & 0xFFF), call.site};
}

Counters BlockCounter(Call call, GmRef workspace, int32_t block, int32_t event) {
  const int64_t offset = (Core::Running(call.site).block_count * event + block) * kBlockBytes;
  return {call, workspace.pointer, {offset, offset + kBlockBytes}};
}

Channel GroupChannel(const Counters& counters, Site site) {
  return {Channel::Family::kGroup, static_cast<uint32_t>(counters.address() >> 9), site};
}

Channel OrderChannel(int64_t block, Site site) {
  return {Channel::Family::kBlockOrder, static_cast<uint32_t>(block), site};
}

}  // namespace

void SetEventFlag(AscendC::HardEvent event, int64_t id, Site site) {
  const Checks checks({"SetFlag", site});
  const auto [source, target] = RouteOf(event, site);
  // A flag from a pipe to itself is a barrier, which its wait stands for.
  if (source == target) return;
  checks.core.Emit(
      Sync{.site = site, .kind = Sync::Kind::kSet, .pipe = source, .other = target, .id = EventId(checks, id)});
}

void WaitEventFlag(AscendC::HardEvent event, int64_t id, Site site) {
  const Checks checks({"WaitFlag", site});
  const auto [source, target] = RouteOf(event, site);
  checks.core.Emit(
      source == target
          ? Sync{.site = site, .pipe = target}
          : Sync{.site = site, .kind = Sync::Kind::kWait, .pipe = target, .other = source, .id = EventId(checks, id)});
}

void BarrierOn(pipe_t pipe, Site site) {
  const Checks checks({"PipeBarrier", site});
  if (pipe == PIPE_S) {
    checks.Report(FaultKind::kParamRange, "PipeBarrier does not take PIPE_S",
                  "remove it: scalar work is in order already");
  } else if (pipe != PIPE_M && pipe != PIPE_MTE1 && pipe != PIPE_FIX) {  // A vector core has no work on those.
    checks.core.Emit(Sync{.site = site, .pipe = PipeOf(pipe, site)});
  }
}

void LockMutex(pipe_t pipe, int64_t id, Site site) { EmitMutex({"Mutex::Lock", site}, Sync::Kind::kLock, pipe, id); }
void UnlockMutex(pipe_t pipe, int64_t id, Site site) {
  EmitMutex({"Mutex::Unlock", site}, Sync::Kind::kUnlock, pipe, id);
}

void SyncCores(int64_t cores, pipe_t trigger, pipe_t waiter, Site site) {
  const Checks checks({"SyncAll", site});
  if (cores == 0 || !checks.InRange("usedCores", cores, 0, checks.core.block_count)) cores = checks.core.block_count;
  const Channel channel(Channel::Family::kAllCores, cores, site);
  if (trigger == PIPE_ALL) {
    SignalDrained(channel, site);
  } else {
    channel.Signal(PipeOf(trigger, site));
  }
  channel.Await(Waiter(waiter, site), cores);
}

void SyncCoresByFlags(pipe_t trigger, pipe_t waiter, Site site) {
  const Checks checks({"SyncAll", site});
  for (const pipe_t pipe : {trigger, waiter}) {
    if (pipe == PIPE_ALL) continue;
    checks.Require(checks.chip().cross_core_wait_has_pipe, "SyncAll with a SyncAllConfig");
    if (pipe != PIPE_MTE2 && pipe != PIPE_MTE3) checks.Refuse("this pipe", "PIPE_MTE2, PIPE_MTE3 and PIPE_ALL");
  }
  checks.state.syncs_all = true;
  CheckFlagsOfSyncAll(checks);
  SyncCores(0, trigger, waiter, site);
}

void SyncCoresInGm(GmRef workspace, UbRef copy, int64_t cores, Site site) {
  const Checks checks({"SyncAll", site});
  const Extent extent{0,
                      kBlockBytes * (cores > 0 ? std::min(cores, checks.core.block_count) : checks.core.block_count)};
  const Counters counters(checks.call, workspace.pointer, extent);
  if (checks.InUb("ubWorkspace", copy, extent)) {
    Drain(site);
    checks.core.Spoil(copy.address, extent.high, checks.call.api, site);
  }
  SyncCores(cores, PIPE_ALL, PIPE_ALL, site);
  counters.RequireZeros();
}

void SetCrossCoreFlag(int mode, pipe_t pipe, uint32_t id, Site site) {
  const Checks checks({"CrossCoreSetFlag", site});
  const Channel channel = FlagChannel(mode, id, site);
  checks.Caution("flagId", id, 0, 15);
  if (pipe == PIPE_S || pipe == PIPE_ALL) {
    checks.Warn(FaultKind::kParamRange, "CrossCoreSetFlag takes neither PIPE_S nor PIPE_ALL in this mode",
                "name the pipe whose work the other cores wait for, such as PIPE_MTE3");
  }
  if (channel.IsFull()) {
    checks.Report(FaultKind::kConstraint,
                  fmt::format("cross-core flag {} is set 16 times with no wait, and its counter has 4 bits", id),
                  "wait for the flag before it has been set more than 15 times");
  }
  checks.state.uses_flags_of_sync_all |= id >= 11 && id <= 14;
  CheckFlagsOfSyncAll(checks);
  pipe == PIPE_ALL ? SignalDrained(channel, site) : channel.Signal(PipeOf(pipe, site));
}

void WaitCrossCoreFlag(int mode, pipe_t pipe, uint32_t id, Site site) {
  const Core& core = Core::Running(site);
  // The 910B ignores the pipe, and holds the scalar unit.
  FlagChannel(mode, id, site)
      .Await(FeaturesOf(core.arch).cross_core_wait_has_pipe ? Waiter(pipe, site) : Pipe::kScalar, core.block_count);
}

void SignalBlock(GmRef workspace, int32_t block, int32_t event, Site site) {
  BlockCounter({"IBSet", site}, workspace, block, event);
  SignalDrained(BlockChannel({"IBSet", site}, block, event), site);
}

void AwaitBlock(GmRef workspace, int32_t block, int32_t event, Site site) {
  const Counters counter = BlockCounter({"IBWait", site}, workspace, block, event);
  Drain(site);
  BlockChannel({"IBWait", site}, block, event).Await(Pipe::kScalar, 1);
  counter.RequireZeros();
}

void ArriveAtGroup(const void* workspace, Site site) {
  GroupChannel({{"GroupBarrier::Arrive", site}, workspace, {0, kBlockBytes}}, site).Signal(Pipe::kMte3);
}

void AwaitGroup(const void* workspace, uint32_t arrivals, Site site) {
  const Counters counter({"GroupBarrier::Wait", site}, workspace, {0, kBlockBytes});
  GroupChannel(counter, site).Await(Pipe::kScalar, arrivals);
  counter.RequireZeros();
}

}  // namespace aicsim::isa

namespace AscendC {

using namespace aicsim::isa;

void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>& copy,
                                   Site site) {
  const Checks checks({"InitDetermineComputeWorkspace", site});
  const int64_t bytes = checks.core.block_count * kBlockBytes;
  checks.InGm(workspace.GetPhyAddr(), {0, bytes});
  checks.InUb("ubWorkspace", copy, {0, bytes + kBlockBytes});
  Drain(site);
}

// The blocks take turns in a ring, which block 0 enters without waiting.
void WaitPreBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, Site site) {
  const Core& core = Core::Running(site);
  Drain(site);
  if (core.block_index == 0 && !OrderChannel(0, site).HasSignalled()) return;
  OrderChannel((core.block_index + core.block_count - 1) % core.block_count, site).Await(Pipe::kScalar, 1);
}

void NotifyNextBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, Site site) {
  SignalDrained(OrderChannel(Core::Running(site).block_index, site), site);
}

}  // namespace AscendC
