#include "isa/api/memory/sync.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/api/memory/channel.h"
#include "isa/api/memory/checks.h"
#include "isa/api/memory/pipes.h"
#include "isa/api/memory/system.h"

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
  if (!CoreHas(PipeOf(pipe, call.site))) return;
  checks.core.Emit(
      Sync{.site = call.site, .kind = kind, .pipe = PipeOf(pipe, call.site), .id = checks.Narrow("id", id, 5)});
}

// The cores of the running one's kind in the launch.
int64_t PeersOf(const Core& core) { return core.block_count * core.task_ratio; }

uint8_t PresetBitOf(Route route, int64_t id) {
  return route.source == Pipe::kCube && route.target == Pipe::kMte1 ? 1 << (id & 7) & kPresetFlags : 0;
}

// Holding the scalar unit holds all later work.
Pipe Waiter(pipe_t pipe, Site site) {
  return pipe == PIPE_ALL || !CoreHas(PipeOf(pipe, site)) ? Pipe::kScalar : PipeOf(pipe, site);
}

void Drain(Site site) { Core::Running(site).Emit(Sync{.site = site, .origin = Sync::Origin::kLibrary}); }

// Signals once all of the core's earlier work has finished.
void SignalDrained(const Channel& channel, Site site) {
  Drain(site);
  channel.Signal(Pipe::kScalar);
}

// Mode 0: among all the cores of a kind.
Channel FlagChannel(const Checks& checks, uint32_t id) {
  return {Channel::Family::kFlag, id % 16 + 16 * static_cast<uint32_t>(checks.core.kind), checks.call.site};
}

using enum Channel::Way;

Channel FlagChannel(const Checks& checks, uint32_t way, uint32_t id) {
  return Channel::WithinGroup(way, id, checks.call.site);
}

bool HasMode(const Checks& checks, int mode) {
  const Core& core = checks.core;
  const bool is_mixed = core.group.cubes != 0 && core.group.vectors != 0;
  if (mode == 4) checks.Require(checks.chip().newer_cube, "a cross-core flag in mode 4");
  if (mode == 4 && is_mixed && core.group.vectors == 1) {
    checks.Warn(FaultKind::kCrossCoreMisuse,
                fmt::format("{} in mode 4 is documented only for __mix__(1, 2)", checks.call.api), "use mode 2");
  }
  if (mode == 0 || (mode == 1 && core.kind == CoreKind::kVector) || ((mode == 2 || mode == 4) && is_mixed)) return true;
  checks.Report(
      FaultKind::kCrossCoreMisuse, fmt::format("{} in mode {} has no core to pair with", checks.call.api, mode),
      "mode 1 is among a group's vector cores; modes 2 and 4 need a kernel that is __mix__(1, 1) or __mix__(1, 2)");
  return false;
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
  checks.InRange("blockIdx", block, 0, PeersOf(checks.core) - 1);
  return {Channel::Family::kBlockEvent, checks.Narrow("eventID", event, 12) << 12 | (block & 0xFFF), call.site};
}

Counters BlockCounter(Call call, GmRef workspace, int32_t block, int32_t event) {
  const int64_t offset = (PeersOf(Core::Running(call.site)) * event + block) * kBlockBytes;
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
  if (source == target || !CoreHas({source, target})) return;
  checks.state.layout.own_flags |= PresetBitOf({source, target}, id);
  checks.core.Emit(
      Sync{.site = site, .kind = Sync::Kind::kSet, .pipe = source, .other = target, .id = EventId(checks, id)});
}

void WaitEventFlag(AscendC::HardEvent event, int64_t id, Site site) {
  const Checks checks({"WaitFlag", site});
  const auto [source, target] = RouteOf(event, site);
  if (!CoreHas({source, target})) return;
  if (const uint8_t bit = PresetBitOf({source, target}, id); bit != 0) {
    UbLayout& layout = checks.state.layout;
    if ((layout.preset_flags & ~layout.own_flags & bit) != 0) {
      layout.preset_flags ^= bit;
      SetEventFlag(event, id, site);
    }
    layout.own_flags &= ~bit;
  }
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
  } else if (CoreHas(PipeOf(pipe, site))) {
    checks.core.Emit(Sync{.site = site, .pipe = PipeOf(pipe, site)});
  }
}

void LockMutex(pipe_t pipe, int64_t id, Site site) { EmitMutex({"Mutex::Lock", site}, Sync::Kind::kLock, pipe, id); }
void UnlockMutex(pipe_t pipe, int64_t id, Site site) {
  EmitMutex({"Mutex::Unlock", site}, Sync::Kind::kUnlock, pipe, id);
}

void SyncCores(int64_t cores, pipe_t trigger, pipe_t waiter, Site site) {
  const Checks checks({"SyncAll", site});
  if (checks.core.kind == CoreKind::kCube) return;
  if (cores == 0 || !checks.InRange("usedCores", cores, 0, PeersOf(checks.core))) cores = PeersOf(checks.core);
  const Channel channel(Channel::Family::kAllCores, cores, site);
  if (trigger == PIPE_ALL) {
    SignalDrained(channel, site);
  } else {
    channel.Signal(PipeOf(trigger, site));
  }
  channel.Await(Waiter(waiter, site), cores);
}

void SyncCoresByFlags(bool vector_only, pipe_t trigger, pipe_t waiter, Site site) {
  const Checks checks({"SyncAll", site});
  if (!vector_only && checks.core.group.cubes != 0) {
    const Channel channel(Channel::Family::kAllCores, 0, site);
    SignalDrained(channel, site);
    return channel.Await(Pipe::kScalar, checks.core.block_count * checks.core.group.size());
  }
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
  const Extent extent{0, kBlockBytes * (cores > 0 ? std::min(cores, PeersOf(checks.core)) : PeersOf(checks.core))};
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
  if (!HasMode(checks, mode)) return;
  const bool is_cube = checks.core.kind == CoreKind::kCube;
  const uint32_t own = checks.core.sub_block;
  const Channel channel = mode == 0 ? FlagChannel(checks, id)
                                    : FlagChannel(checks,
                                                  mode == 1   ? kAmongVectors
                                                  : mode == 2 ? (is_cube ? kToVectors : kFromVector + own)
                                                  : is_cube   ? kToOneVector + id / 16 % 2
                                                              : kFromOneVector + own,
                                                  id);
  checks.Caution("flagId", id, 0, mode == 4 && is_cube ? 31 : 15);
  if ((pipe == PIPE_S && mode != 4) || pipe == PIPE_ALL) {
    checks.Warn(FaultKind::kParamRange, "CrossCoreSetFlag takes neither PIPE_S nor PIPE_ALL in this mode",
                "name the pipe whose work the other cores wait for, such as PIPE_MTE3");
  }
  if (mode != 4 && ((mode != 0 && FlagChannel(checks, id).IsAhead()) ||
                    (mode != 1 && FlagChannel(checks, kAmongVectors, id).IsAhead()))) {
    checks.Report(
        FaultKind::kCrossCoreMisuse,
        fmt::format("cross-core flag {} is set in mode {} before its set in another mode has been awaited", id, mode),
        "wait for the flag first, or give each mode an id of its own");
  }
  if (mode <= 1 && channel.IsFull()) {
    checks.Report(FaultKind::kConstraint,
                  fmt::format("cross-core flag {} is set 16 times with no wait, and its counter has 4 bits", id),
                  "wait for the flag before it has been set more than 15 times");
  }
  if (id % 16 < checks.state.flags_of_matmul) {
    checks.Warn(FaultKind::kCrossCoreMisuse,
                fmt::format("CrossCoreSetFlag uses flag {}, which REGIST_MATMUL_OBJ has taken", id % 16),
                fmt::format("use an id from {} up", checks.state.flags_of_matmul));
  }
  checks.state.uses_flags_of_sync_all |= id >= 11 && id <= 14;
  CheckFlagsOfSyncAll(checks);
  pipe == PIPE_ALL ? SignalDrained(channel, site) : channel.Signal(Waiter(pipe, site));
}

void WaitCrossCoreFlag(int mode, pipe_t pipe, uint32_t id, Site site) {
  const Checks checks({"CrossCoreWaitFlag", site});
  const Core& core = checks.core;
  const bool is_cube = core.kind == CoreKind::kCube;
  // The 910B ignores the pipe, and holds the scalar unit.
  const Pipe waiter = checks.chip().cross_core_wait_has_pipe ? Waiter(pipe, site) : Pipe::kScalar;
  if (mode == 4) {
    if (HasMode(checks, mode))
      FlagChannel(checks, is_cube ? kFromOneVector + id / 16 % 2 : kToOneVector + core.sub_block, id).Await(waiter, 1);
    return;
  }
  // The other modes share their counters, so the sets decide which it is. In modes 0 and 1 this core has made one.
  if (const Channel pair = FlagChannel(checks, kAmongVectors, id); pair.IsAhead())
    return pair.Await(waiter, core.task_ratio);
  if (const Channel all = FlagChannel(checks, id); all.IsAhead() || core.group.cubes == 0 || core.group.vectors == 0) {
    if (HasMode(checks, mode)) all.Await(waiter, PeersOf(core));
  } else if (is_cube) {
    for (uint32_t sender = 0; sender < core.group.vectors; ++sender)
      FlagChannel(checks, kFromVector + sender, id).Await(waiter, 1);
  } else {
    FlagChannel(checks, kToVectors, id).Await(waiter, 1);
  }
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
  const int64_t bytes = PeersOf(checks.core) * kBlockBytes;
  checks.InGm(workspace.GetPhyAddr(), {0, bytes});
  checks.InUb("ubWorkspace", copy, {0, bytes + kBlockBytes});
  Drain(site);
}

// The blocks take turns in a ring, which block 0 enters without waiting.
void WaitPreBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, Site site) {
  const Core& core = Core::Running(site);
  Drain(site);
  if (GetBlockIdx() == 0 && !OrderChannel(0, site).HasSignalled()) return;
  OrderChannel((GetBlockIdx() + PeersOf(core) - 1) % PeersOf(core), site).Await(Pipe::kScalar, 1);
}

void NotifyNextBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, Site site) {
  SignalDrained(OrderChannel(GetBlockIdx(), site), site);
}

}  // namespace AscendC
