// Runs the threads of one SIMT function. The lanes of a warp go in lockstep, and warps take turns.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "isa/api/memory/checks.h"
#include "isa/api/threads/memory.h"
#include "isa/api/threads/operations.h"
#include "isa/core/inspector.h"
#include "isa/core/kernel_type.h"

namespace aicsim::isa {
namespace {

constexpr uint32_t kTurnSteps = 32;  // Of a warp. It bounds a command's size, and lets a spin wait for another warp.
constexpr uint32_t kLeastCacheBytes = 32 << 10;
constexpr uint32_t kMostCacheBytes = 128 << 10;
constexpr uint64_t kMaxBlocks = 65535;
constexpr uint64_t kMaxSteps = uint64_t{1} << 27;  // Of one function: four billion accesses.
constexpr uint64_t kClockCyclesPerStep = 10;

// A lull is a time in which every thread that can run has polled, every other core has too, and nothing has changed.
// After so many in a row, lanes stop waiting for those of their warp that spin; and after so many, it is a deadlock.
constexpr uint32_t kLullsToPart = 4;
constexpr uint32_t kLullsToFail = 256;
// Threads that poll now here and now there may be following a list.
constexpr uint64_t kWanderingSteps = 1 << 19;
// Scalar code that reads an address again need not be polling it.
constexpr uint32_t kLullsToFailWithScalar = 1 << 14;
constexpr size_t kScalarReadsKept = 16;
constexpr char kReadAgain[] = "read what it waits for through a volatile pointer, or with an atomic";

uint64_t Volume(Dim3 size) { return uint64_t{size.x} * size.y * size.z; }
Dim3 IndexIn(Dim3 size, uint64_t n) { return Dim3(n % size.x, n / size.x % size.y, n / size.x / size.y); }

// A compare-and-swap that is retried passes nothing on to other threads.
bool Synchronises(const ThreadSite& site) {
  const ThreadAction action = site.action;
  const bool may_wait =
      action.op == ThreadOp::kAtomic ? action.combine != Combine::kCompare : action.Has(ThreadAction::kUncached);
  return action.op == ThreadOp::kFence || (action.Has(ThreadAction::kPolls) && may_wait);
}

}  // namespace

class Threads {
 public:
  Threads(Core& core, const ThreadCode& code, const void* arguments, Dim3 threads, Dim3 grid)
      : core_(core),
        state_(core.tensor_state().threads),
        code_(code),
        sites_(code.sites, code.site_count),
        dimensions_{threads, IndexIn(grid, core.block_index), grid},
        thread_count_(Volume(threads)),
        synchronises_(std::ranges::any_of(sites_, Synchronises)),
        warps_((thread_count_ + kWarpLanes - 1) / kWarpLanes),
        frames_(std::make_unique_for_overwrite<Line[]>(LinesFor(size_t{code.frame_bytes} * thread_count_) +
                                                       LinesFor(code.argument_bytes))),
        memory_(core, code, arguments, {FrameOf(0), FrameOf(thread_count_)}),
        cache_bytes_(CacheBytes()) {
    Dim3 index(0, 0, 0);
    for (uint32_t number = 0; number < thread_count_; ++number) {
      new (FrameOf(number)) ThreadIdentity{index, number};
      if (++index.x == threads.x)
        index = index.y + 1 == threads.y ? Dim3(0, 0, index.z + 1) : Dim3(0, index.y + 1, index.z);
    }
    // The threads may outlive their call.
    void* const kept = &frames_[LinesFor(size_t{code.frame_bytes} * thread_count_)];
    std::memcpy(kept, arguments, code.argument_bytes);
    for (uint32_t first = 0; WarpState & warp : warps_) {
      warp.frames = FrameOf(first);
      warp.arguments = kept;
      warp.dimensions = dimensions_;
      warp.inspected = core.inspector != nullptr;
      std::ranges::fill(warp.keys, 0);
      warp.ready = ~0U >> (kWarpLanes - std::min(kWarpLanes, thread_count_ - first));
      first += kWarpLanes;
    }
  }

  enum class Until : uint8_t {
    kEnd,
    kScalarIsNeeded,  // Only the kernel's own scalar code may yet end their wait.
    kLull,            // That code is polling too.
  };

  // Returns whether they have ended.
  bool Run(Until until) {
    state_.running = this;
    bool waits = false;
    while (!has_ended_ && !waits) {
      RunStretch();
      waits = HaveAllPolled() && Wait(until);
    }
    if (waits && until == Until::kScalarIsNeeded) core_.Emit(Stretch({.talks = true}));
    state_.running = nullptr;
    return has_ended_;
  }

  // Whether the access shows that the scalar unit is polling.
  bool HearScalar(const void* at, bool writes) {
    talks_ = true;
    if (writes) lulls_ = 0;
    const bool polls = !writes && std::ranges::count(scalar_reads_, at) != 0;
    if (polls) scalar_reads_.clear();
    if (scalar_reads_.size() == kScalarReadsKept) scalar_reads_.erase(scalar_reads_.begin());
    if (!writes) scalar_reads_.push_back(at);
    return polls;
  }

  const void* Builtin(uint32_t which) const {
    return which == 0 ? static_cast<const void*>(FrameOf(Caller())) : &dimensions_[which - 1];
  }
  // The thread that is calling a function which could not be inlined.
  uint32_t Caller() const { return NumberOf(*current_, current_->lane); }
  ThreadMemory& memory() { return memory_; }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  struct WarpState : Warp {
    WarpState() {}  // NOLINT(modernize-use-equals-default): the operands need no zeros.

    uint32_t ready = 0;
    uint32_t waiting = 0;  // At a barrier.
    uint32_t polled = 0;   // Since the last change.
    uint32_t behind = 0;   // Others have gone ahead of them.
    uint64_t clock = 0;
  };
  struct Choice {
    uint32_t key;
    uint32_t lanes;
    uint32_t of_rank;  // Also those at other sites that have jumped back in the same loop.
  };
  // The addresses that a warp has polled at one site. A loop that reaches new ones is a search.
  struct Reach {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    uint64_t last = 0;
  };

  static size_t LinesFor(size_t bytes) { return bytes / sizeof(Line) + 1; }
  std::byte* FrameOf(uint32_t thread) const {
    return reinterpret_cast<std::byte*>(frames_.get()) + size_t{thread} * code_.frame_bytes;
  }
  uint32_t NumberOf(const WarpState& warp, uint32_t lane) const { return (&warp - warps_.data()) * kWarpLanes + lane; }

  ThreadWork Stretch(ThreadWork work) const {
    work.site = sites_[0].site();
    work.sites = sites_;
    work.threads = dimensions_[0];
    work.block = core_.block_index;
    work.cache_bytes = cache_bytes_;
    work.stored = memory_.stored();
    work.is_kernel = state_.grid.has_value();
    work.synchronises = synchronises_;
    return work;
  }

  void RunStretch() {
    static thread_local ThreadRecord record;
    core_.EmitScalarWork();  // It may let other cores run.
    if (synchronises_) core_.host().TakeTurn();
    record_ = &record;
    record.steps.clear();
    record.addresses_used = 0;
    memory_.BeginStretch(record, synchronises_);
    for (WarpState& warp : warps_) Turn(warp);
    const bool is_ready = std::ranges::any_of(warps_, [](const WarpState& warp) { return warp.ready != 0; });
    const auto end = is_ready           ? ThreadWork::End::kPause
                     : ReleaseBarrier() ? ThreadWork::End::kBarrier
                                        : ThreadWork::End::kReturn;
    has_ended_ = end == ThreadWork::End::kReturn;
    if ((step_count_ += record.steps.size()) > kMaxSteps && !has_ended_) {
      core_.Fail({FaultKind::kRunaway, sites_[record.steps.back().site].site(),
                  fmt::format("the threads are still running after {} steps of warps", step_count_),
                  "check the loop's bound; if the work is really this long, deal it to more blocks"});
    }
    core_.Emit(Stretch({.steps = record.steps,
                        .addresses = {record.addresses.data(), record.addresses_used},
                        .begins = !std::exchange(has_begun_, true),
                        .end = end,
                        .talks = talks_}));
  }

  void Turn(WarpState& warp) {
    current_ = &warp;
    const bool parts = has_parted_ || lulls_ >= kLullsToPart;
    uint32_t passed_over = 0;  // Lanes that spin, and that others may go ahead of.
    uint16_t last_spin = 0;
    uint64_t changes = changes_;
    for (uint32_t step = 0; step < kTurnSteps && (warp.ready & ~passed_over) != 0; ++step) {
      const uint32_t candidates = warp.ready & ~passed_over;
      Choice choice = Choose(warp, candidates);
      const bool jumped = choice.key >> 16 != sites_[static_cast<uint16_t>(choice.key)].rank;
      if (jumped && choice.of_rank != choice.lanes) {
        ForEachLane(choice.of_rank, [&](size_t lane) {
          const auto own = static_cast<uint16_t>(warp.keys[lane]);
          warp.keys[lane] = uint32_t{sites_[own].rank} << 16 | own;
        });
        choice = Choose(warp, candidates);
      }
      if (warp.behind != 0 && !Rejoin(warp, choice, passed_over)) return;
      const uint32_t lanes = choice.lanes;
      const auto index = static_cast<uint16_t>(choice.key);
      const ThreadAction action = sites_[index].action;
      const bool repeats = action.Has(ThreadAction::kSpins) && NotePoll(warp, index, lanes);
      const uint64_t before = changes_;
      Execute(warp, index, lanes, jumped);
      if (passed_over != 0 && changes_ != before && action.is_access()) ReportParting(warp, passed_over, index, lanes);
      if (!action.Has(ThreadAction::kSpins)) continue;
      const bool is_in_vain = repeats && last_spin == index && changes == changes_;
      last_spin = index;
      changes = changes_;
      if (is_in_vain && !parts) return;
      if (is_in_vain) warp.behind |= passed_over |= lanes;
    }
  }

  // The lanes that go next. The keys are taken four at a time, as signed numbers, which every host's vectors compare.
  [[gnu::always_inline]] static Choice Choose(const WarpState& warp, uint32_t candidates) {
    using Four = int32_t __attribute__((vector_size(16), may_alias));
    constexpr size_t kFours = kWarpLanes / 4;
    const auto* const keys = reinterpret_cast<const Four*>(warp.keys);
    const auto* const bits = reinterpret_cast<const Four*>(kLaneBits.data());
    const auto any_of = [](Four four) { return static_cast<uint32_t>(four[0] | four[1] | four[2] | four[3]); };
    if (candidates == ~0U) {
      Four differences{};
#pragma GCC unroll 8
      for (size_t i = 0; i < kFours; ++i) differences |= keys[i] ^ static_cast<int32_t>(warp.keys[0]);
      if (any_of(differences) == 0) return {warp.keys[0], candidates, candidates};
    }
    Four least = Four{} + INT32_MAX;
#pragma GCC unroll 8
    for (size_t i = 0; i < kFours; ++i) {
      const Four key = (keys[i] | ((bits[i] & static_cast<int32_t>(candidates)) == 0)) ^ INT32_MIN;
      least = key < least ? key : least;
    }
    const int32_t key = std::min(std::min(least[0], least[1]), std::min(least[2], least[3])) ^ INT32_MIN;
    Four lanes{};
    Four of_rank{};
#pragma GCC unroll 8
    for (size_t i = 0; i < kFours; ++i) {
      lanes |= bits[i] & (keys[i] == key);
      of_rank |= bits[i] & ((keys[i] ^ key) >> 16 == 0);
    }
    return {static_cast<uint32_t>(key), any_of(lanes) & candidates, any_of(of_rank) & candidates};
  }

  void Execute(WarpState& warp, uint16_t index, uint32_t lanes, bool jumped) {
    const ThreadAction action = sites_[index].action;
    if (action.op == ThreadOp::kStart) return code_.advance(&warp, index, lanes);
    uint64_t work = warp.work[__builtin_ctz(lanes)];
    if (lanes != ~0U || !AreEqual(warp.work, ~0U))
      ForEachLane(lanes, [&](size_t lane) { work = std::max(work, warp.work[lane]); });
    warp.clock += static_cast<uint32_t>(work) + kClockCyclesPerStep;
    WarpStep& step = record_->steps.emplace_back();
    step.work = work;
    step.lanes = lanes;
    step.site = index;
    step.warp = &warp - warps_.data();
    step.jumped = jumped;
    if (action.is_access()) {
      changes_ += memory_.Access(warp, action.bytes);
      return code_.advance(&warp, index, lanes);
    }
    if (action.op == ThreadOp::kReturn || action.op == ThreadOp::kBarrier) {
      warp.ready &= ~lanes;
      warp.waiting |= action.op == ThreadOp::kBarrier ? lanes : 0;
      changes_ += action.op == ThreadOp::kReturn;
      return;
    }
    if (action.op == ThreadOp::kClock) {
      ForEachLane(lanes, [&](size_t lane) { warp.a[lane] = warp.clock; });
    } else if (action.op == ThreadOp::kSpin && !action.Has(ThreadAction::kSpins) &&
               !std::exchange(has_dropped_loop_, true)) {
      core_.Report(
          {FaultKind::kDeadlock,
           sites_[index].site(),
           "this loop does not read memory again, so it either never ends or is dropped by the compiler, as here",
           kReadAgain,
           {{{}, fmt::format("in thread {} of block {}", NumberOf(warp, std::countr_zero(lanes)), core_.block_index)}},
           Severity::kWarning});
    } else if (action.op >= ThreadOp::kBallot && !ExchangeInWarp(action, warp, lanes)) {
      core_.Report({FaultKind::kParamRange, sites_[index].site(), "a shuffle's width is not a power of 2 from 1 to 32",
                    "pass 1, 2, 4, 8, 16 or 32"});
    }
    code_.advance(&warp, index, lanes);
  }

  uint32_t CacheBytes() const {
    const int64_t used = static_cast<int64_t>(memory_.DeclaredUbBytes()) + core_.tensor_state().layout.high_array_bytes;
    const int64_t left = core_.allocatable_bytes() - used;
    if (left < kLeastCacheBytes) {
      core_.Report(
          {FaultKind::kLaunchLimit, sites_[0].site(),
           fmt::format("the kernel takes {} bytes of UB, which leaves the threads' data cache under 32 KiB", used),
           fmt::format("use at most {} bytes", core_.allocatable_bytes() - kLeastCacheBytes)});
    }
    return std::clamp<int64_t>(left, kLeastCacheBytes, kMostCacheBytes);
  }

  // Called when no thread can go on. False if none waits.
  bool ReleaseBarrier() {
    std::optional<std::pair<uint16_t, uint32_t>> first;  // A site and its thread.
    std::optional<uint32_t> absent;
    uint32_t arrived = 0;
    bool has_reported = false;
    for (WarpState& warp : warps_) {
      current_ = &warp;
      arrived += std::popcount(warp.waiting);
      if (!absent && warp.waiting != ~0U) absent = NumberOf(warp, std::countr_one(warp.waiting));
      warp.ready = warp.waiting;
      while (warp.waiting != 0) {
        const auto [key, lanes, of_rank] = Choose(warp, warp.waiting);
        const std::pair here(static_cast<uint16_t>(key), NumberOf(warp, std::countr_zero(lanes)));
        if (!first) first = here;
        if (here.first != first->first && !std::exchange(has_reported, true)) {
          core_.Report(
              {FaultKind::kBarrierDivergence,
               sites_[here.first].site(),
               fmt::format("thread {} waits at this barrier, and thread {} at another", here.second, first->second),
               "move the barrier out of the branch, so that every thread reaches the same call",
               {{sites_[first->first].site(), "the other barrier is here"},
                {{}, fmt::format("in block {}", core_.block_index)}}});
        }
        warp.waiting &= ~lanes;
        code_.advance(&warp, here.first, lanes);
      }
    }
    if (first && arrived != thread_count_) {
      core_.Report({FaultKind::kBarrierDivergence,
                    sites_[first->first].site(),
                    fmt::format("only {} of the {} threads reach this barrier: the others have returned", arrived,
                                thread_count_),
                    "let every thread reach the barrier, and have the spare ones skip only the work",
                    {{{},
                      fmt::format("thread {} waits, and thread {} has returned, in block {}", first->second, *absent,
                                  core_.block_index)}},
                    Severity::kWarning});
    }
    return first.has_value();
  }

  // Threads that wait.

  // Returns whether the warp polls the same address as last time.
  bool NotePoll(WarpState& warp, uint16_t site, uint32_t lanes) {
    warp.polled |= lanes;
    last_poll_ = {site, NumberOf(warp, std::countr_zero(lanes))};
    if (!sites_[site].action.is_access()) return true;
    reaches_.resize(warps_.size() * sites_.size());
    Reach& reach = reaches_[(&warp - warps_.data()) * sites_.size() + site];
    const uint64_t at = warp.a[std::countr_zero(lanes)];
    changes_ += at < reach.low || at > reach.high;
    const bool repeats = at == reach.last;
    wanders_ |= !repeats;
    reach = {std::min(reach.low, at), std::max(reach.high, at), at};
    return repeats;
  }

  // Lanes count as having polled if they stand behind some of their warp that have.
  bool HaveAllPolled() {
    if (last_poll_.first == 0 || has_ended_) return false;
    const bool has_changed = std::exchange(changes_seen_, changes_) != changes_;
    const auto has_polled = [](const WarpState& warp) { return warp.polled != 0; };
    const bool have_all = !has_changed && std::ranges::any_of(warps_, has_polled) &&
                          std::ranges::all_of(warps_, [&](const WarpState& warp) {
                            return warp.ready == 0 || (warp.polled & warp.ready) != 0;
                          });
    if (has_changed) {
      lulls_ = 0;
      steps_at_change_ = step_count_;
      has_news_ = true;
      wanders_ = false;
    }
    if (has_changed || have_all) {
      for (WarpState& warp : warps_) warp.polled = 0;
    }
    return have_all;
  }

  // Lets the other cores run. Returns whether the scalar code is to go on.
  bool Wait(Until until) {
    const auto [site, thread] = last_poll_;
    const bool is_lull = core_.host().Poll(std::exchange(has_news_, false));
    lulls_ = is_lull ? lulls_ + 1 : 0;
    if (until == Until::kScalarIsNeeded && (is_lull || memory_.IsInUb(site))) return true;
    if (lulls_ <= (until == Until::kLull ? kLullsToFailWithScalar : kLullsToFail) ||
        (wanders_ && step_count_ - steps_at_change_ <= kWanderingSteps)) {
      return until == Until::kLull;
    }
    const bool is_cached = sites_[site].action.op == ThreadOp::kSpin;
    core_.Fail({FaultKind::kDeadlock,
                sites_[site].site(),
                is_cached ? "this loop never ends: it does not read memory again"
                          : "every thread that is still running polls, and nothing changes",
                is_cached ? kReadAgain
                : state_.grid
                    ? "check that some thread sets what these wait for, and that its block has a core to run on"
                    : "check that some thread sets what these wait for, and that its block has a core to run "
                      "on; scalar code must set it before its next vector call or flag on pipe V",
                {{{}, fmt::format("in thread {} of block {}", thread, core_.block_index)}}});
  }

  // A warp operation does wait for lanes that are behind, which then go next. False if they are still spinning.
  bool Rejoin(WarpState& warp, Choice& choice, uint32_t passed_over) const {
    const auto index = static_cast<uint16_t>(choice.key);
    ForEachLane(warp.ready, [&](size_t lane) {
      choice.lanes |= static_cast<uint16_t>(warp.keys[lane]) == index ? kLaneBits[lane] : 0;
    });
    if (choice.lanes == warp.ready) warp.behind = 0;
    const uint32_t missing = warp.behind & warp.ready & ~choice.lanes;
    if (sites_[index].action.op < ThreadOp::kBallot || missing == 0) return true;
    if ((missing & ~passed_over) == 0) return false;
    choice = Choose(warp, missing & ~passed_over);
    return true;
  }

  void ReportParting(const WarpState& warp, uint32_t spinning, uint16_t site, uint32_t lanes) {
    if (std::exchange(has_parted_, true)) return;
    const int lane = std::countr_zero(spinning);
    core_.Report(
        {FaultKind::kDeadlock,
         sites_[static_cast<uint16_t>(warp.keys[lane])].site(),
         fmt::format("thread {} spins until thread {} goes on, but the chip may hold that lane of its warp until the "
                     "loop has ended",
                     NumberOf(warp, lane), NumberOf(warp, std::countr_zero(lanes))),
         "do the work inside the loop, in the trip that succeeds, or let one lane of each warp do the waiting",
         {{sites_[site].site(), "the other thread goes on here"}, {{}, fmt::format("in block {}", core_.block_index)}},
         Severity::kWarning});
  }

  Core& core_;
  ThreadState& state_;
  const ThreadCode& code_;
  const std::span<const ThreadSite> sites_;
  const Dim3 dimensions_[3];
  const uint32_t thread_count_;
  const bool synchronises_;
  std::vector<WarpState> warps_;
  const std::unique_ptr<Line[]> frames_;  // The arguments follow them.
  ThreadMemory memory_;
  const uint32_t cache_bytes_;
  ThreadRecord* record_ = nullptr;
  WarpState* current_ = nullptr;
  bool has_begun_ = false;
  bool has_ended_ = false;
  uint64_t step_count_ = 0;

  uint64_t changes_ = 0;  // Steps that have changed memory, or have got further in another way.
  uint64_t changes_seen_ = 0;
  uint64_t steps_at_change_ = 0;
  bool wanders_ = false;
  bool has_news_ = true;  // For other cores.
  uint32_t lulls_ = 0;
  bool has_parted_ = false;
  bool has_dropped_loop_ = false;
  std::pair<uint16_t, uint32_t> last_poll_;  // A site and a thread.
  std::vector<Reach> reaches_;               // By warp and site.
  bool talks_ = false;
  std::vector<const void*> scalar_reads_;
};

void* AccessFromThread(Threads& threads, void* at, uint64_t bytes, bool writes, Site site) {
  return threads.memory().AccessAlone(at, bytes, writes, site, threads.Caller());
}

namespace {

void Resume(Core& core, Threads::Until until) {
  std::shared_ptr<Threads>& waiting = core.tensor_state().threads.waiting;
  const auto finish = std::exchange(core.finish_threads, nullptr);
  waiting->Run(until) ? waiting.reset() : void(core.finish_threads = finish);
}

}  // namespace

void ServeThreads(Core& core, const void* at, bool writes) {
  if (core.tensor_state().threads.waiting->HearScalar(at, writes)) Resume(core, Threads::Until::kLull);
}

void PrepareThreads(Dim3 threads, const Dim3* grid) {
  ThreadState& state = Core::Running().tensor_state().threads;
  state.threads = threads;
  if (grid != nullptr) state.grid = *grid;
}

void* UbAt(uint64_t offset) { return Core::Running().ub + offset; }

void DeclareDynamicUb(uint64_t bytes) { Core::Running().tensor_state().threads.dynamic_ub_bytes = bytes; }

extern "C" {

void aicsim_run_threads(const ThreadCode* code, const void* arguments) {
  const Site site = code->sites[0].site();
  const Checks checks({"SIMT code", site});
  if (checks.core.arch != Arch::k950) NotOnThisChip(checks.call.api, site);
  Core& core = checks.core;
  ThreadState& state = checks.state.threads;
  const std::optional<Dim3> threads = std::exchange(state.threads, std::nullopt);
  if (!threads || state.running != nullptr) {
    core.Refuse(site, "a SIMT function must be started by asc_vf_call, or as a pure kernel by <<<grid, block>>>");
  }
  if (core.kind == CoreKind::kCube) return;  // As with any vector call.
  aicsim_state_group(0, 1);                  // A run that only asks for the kernel's type must not touch GM.
  if ((core.held_pipes >> static_cast<int>(Pipe::kVector) & 1) != 0) {
    NotModelled("a SIMT function behind a wait whose flag is not yet set", site);
  }
  Dim3 grid = state.grid.value_or(Dim3(core.block_count));
  const uint32_t bound = std::min(code->bound, kMaxThreads);
  if (Volume(grid) > kMaxBlocks) {
    core.Fail({FaultKind::kLaunchLimit, site,
               fmt::format("the grid has {} blocks, but the chip takes {}", Volume(grid), kMaxBlocks),
               "launch fewer blocks, and give each a loop"});
  }
  if (Volume(grid) != static_cast<uint64_t>(core.block_count)) grid = Dim3(core.block_count);  // The tuner has set it.
  if (Volume(*threads) - 1 >= bound) {
    checks.Report(FaultKind::kLaunchLimit,
                  fmt::format("the function is started with {} threads, but it takes 1 to {}", Volume(*threads), bound),
                  "start fewer, or raise the bound with __launch_bounds__, up to 2048");
    if (Volume(*threads) - 1 >= kMaxThreads) return;
  }
  if (core.finish_threads != nullptr) core.finish_threads(core);
  state.waiting = std::make_shared<Threads>(core, *code, arguments, *threads, grid);
  core.finish_threads = [](Core& own) { Resume(own, Threads::Until::kEnd); };
  Resume(core, state.grid ? Threads::Until::kEnd : Threads::Until::kScalarIsNeeded);
}

void aicsim_thread_result(Site site, const char* api, uint32_t bytes, float result, uint32_t operands, float x, float y,
                          float z) {
  if (std::isfinite(result)) return;
  Core& core = Core::Running();
  const auto number = [](const char* name, auto value) {
    const auto raw = std::as_bytes(std::span(&value, 1));
    return InspectedCall::Operand{name, kDType<decltype(value)>, {raw.begin(), raw.end()}};
  };
  InspectedCall call{site, api, InspectedCall::Flow::kLanewise, {number("x", x), number("y", y), number("z", z)}};
  call.sources.resize(operands);
  call.results = {bytes == 2 ? number("result", Float16(result)) : number("result", result)};
  call.thread = static_cast<int>(core.tensor_state().threads.running->Caller());
  core.inspector->Inspect(call);
}

uint64_t aicsim_thread_op(uint64_t /*action*/, uint64_t /*a*/, uint64_t /*b*/, uint64_t /*c*/) {
  Core::Running().Refuse({},
                         "a SIMT barrier, atomic or warp operation is outside thread code, or behind recursion, a "
                         "function pointer or a call to another file");
}

const void* aicsim_builtin(uint32_t which) {
  Core& core = Core::Running();
  const Threads* threads = core.tensor_state().threads.running;
  if (threads == nullptr)
    core.Refuse({},
                "threadIdx, blockDim, blockIdx and gridDim exist only in SIMT code: a pure kernel needs --enable-simt");
  return threads->Builtin(which);
}
}

}  // namespace aicsim::isa
