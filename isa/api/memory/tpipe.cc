// TPipe's life, and the ids of flags and mutexes that it hands out.
#include <fmt/core.h>

#include <bit>

#include "isa/api/memory/buffers.h"
#include "isa/api/memory/queues.h"
#include "isa/api/memory/sync.h"
#include "isa/api/memory/system.h"

namespace aicsim::isa {
namespace {

constexpr uint32_t kUserMutexes = 28;

void DrainPipes(Core& core, Site site) { core.Emit(Sync{.site = site, .origin = Sync::Origin::kLibrary}); }

}  // namespace

void ResetPool(UbPool& pool, Site site) {
  Core& core = Core::Running(site);
  SettleQueues(core, pool.begin, pool.end != 0 ? pool.end : UINT32_MAX, site);
  DrainPipes(core, site);
  pool.next = pool.begin;
  pool.buffers = 0;
}

}  // namespace aicsim::isa

namespace AscendC {

using namespace aicsim::isa;

void TPipe::Init(Site site) {
  Core& core = Core::Running(site);
  UbLayout& layout = core.tensor_state().layout;
  if (layout.pipe != nullptr && layout.pipe != this) {
    core.Report({FaultKind::kQueueMisuse,
                 site,
                 "a second TPipe is made while another lives",
                 "pass the first one on, or call its Destroy",
                 {{layout.pipe->site_, "the first is made here"}},
                 Severity::kWarning});
  }
  site_ = site;
  pool_ = {};
  layout.pipe = this;
  layout.reaches_reserve = false;
  layout.pools_end = 0;
  for (UbBuffer& buffer : layout.buffers) buffer.covered |= buffer.state != UbBuffer::State::kPlain;
  layout.taken_mutexes = 0;
  layout.cube_pools = {};
  layout.matmul_l1 = {};
  if (core.kind == CoreKind::kCube) TakenFlags(core, {Pipe::kCube, Pipe::kMte1}) |= layout.preset_flags = kPresetFlags;
  InitSocState(site);
}

void TPipe::Reset(Site site) {
  ResetPool(pool_, site);
  Core::Running(site).tensor_state().layout.taken_flags = {};
  Init(site);
}

void TPipe::DestroyWithoutPipeAll(Site site) {
  Core& core = Core::Running(site);
  SettleQueues(core, 0, UINT32_MAX, site);
  if (UbLayout& layout = core.tensor_state().layout; layout.pipe == this) {
    for (uint32_t id = 0; kPresetFlags >> id != 0; ++id) {
      if (((layout.own_flags & ~layout.preset_flags) >> id & 1) != 0) WaitEventFlag(HardEvent::M_MTE1, id, site);
    }
    layout.preset_flags = 0;
  }
  if (core.tensor_state().layout.pipe == this) core.tensor_state().layout.pipe = nullptr;
}

void TPipe::Destroy(Site site) {
  DestroyWithoutPipeAll(site);
  DrainPipes(Core::Running(site), site);
}

void TPipe::CheckSpill(const char* api, int64_t end_bytes, Site site) const {
  if (end_bytes <= static_cast<int64_t>(spill_.GetSize())) return;
  Checks({api, site})
      .Warn(FaultKind::kGmOutOfBounds,
            fmt::format("{} reaches byte {} of an SPM buffer that has {}", api, end_bytes - 1, spill_.GetSize()),
            "give InitSpmBuffer a larger size");
}

TEventID TPipe::FetchEventID(HardEvent event, Site site) {
  Core& core = Core::Running(site);
  const Route route = RouteOf(event, site);
  const int id = std::countr_one(TakenFlags(core, route));
  if (id >= kEventIds) {
    core.Fail(
        {FaultKind::kParamRange, site,
         fmt::format("all {} event ids from {} to {} are taken", kEventIds, Name(route.source), Name(route.target)),
         "call ReleaseEventID on each id once it has served"});
  }
  return id;
}

TEventID TPipe::AllocEvent(HardEvent event, Site site) {
  const TEventID id = FetchEventID(event, site);
  TakenFlags(Core::Running(site), RouteOf(event, site)) |= uint64_t{1} << id;
  return id;
}

void TPipe::ReleaseEvent(HardEvent event, TEventID id, Site site) {
  const Checks checks({"ReleaseEventID", site});
  uint64_t& taken = TakenFlags(checks.core, RouteOf(event, site));
  const uint64_t bit = uint64_t{1} << checks.Narrow("id", id, 3);
  if ((taken & bit) == 0) {
    checks.Warn(FaultKind::kConstraint, fmt::format("ReleaseEventID is given id {}, which is not allocated", id),
                "release only ids from AllocEventID, once each: FetchEventID takes none");
  }
  taken &= ~bit;
}

MutexID AllocMutexID(Site site) {
  const Checks checks({"AllocMutexID", site});
  checks.Require(checks.chip().mutexes);
  const uint32_t id = std::countr_one(checks.state.layout.taken_mutexes);
  if (id >= kUserMutexes) {
    checks.core.Fail({FaultKind::kLockMisuse, site, fmt::format("all {} mutex ids are taken", kUserMutexes),
                      "call ReleaseMutexID on each id once it has served"});
  }
  checks.state.layout.taken_mutexes |= 1U << id;
  return id;
}

void ReleaseMutexID(MutexID id, Site site) {
  const Checks checks({"ReleaseMutexID", site});
  checks.Require(checks.chip().mutexes);
  const uint32_t bit = 1U << checks.Narrow("id", id, 5);
  if ((checks.state.layout.taken_mutexes & bit) == 0) {
    checks.Warn(FaultKind::kLockMisuse, fmt::format("ReleaseMutexID is given id {}, which is not allocated", id),
                "release only ids from AllocMutexID, once each");
  }
  checks.state.layout.taken_mutexes &= ~bit;
}

}  // namespace AscendC

AscendC::TPipe* GetTPipePtr(aicsim::isa::Site site) {
  return aicsim::isa::Core::Running(site).tensor_state().layout.pipe;
}
