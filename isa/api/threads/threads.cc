// Runs the threads of one SIMT function. The lanes of a warp go in lockstep, and warps take turns.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "isa/api/memory/checks.h"
#include "isa/api/threads/operations.h"

namespace aicsim::isa {
namespace {

constexpr uint32_t kTurnSteps = 32;  // Of a warp. It bounds a command's size, and lets a spin wait for another warp.
constexpr uint32_t kLeastCacheBytes = 32 << 10;
constexpr uint32_t kMostCacheBytes = 128 << 10;
constexpr uint64_t kMaxBlocks = 65535;
constexpr uint64_t kMaxSteps = uint64_t{1} << 27;  // Of one function: four billion accesses.
// Threads that have done nothing new for this many rounds and steps are taken to wait for ever.
constexpr uint64_t kIdleRounds = 1024;
constexpr uint64_t kIdleSteps = 1 << 19;
constexpr uint64_t kClockCyclesPerStep = 10;

uint64_t Volume(Dim3 size) { return uint64_t{size.x} * size.y * size.z; }
Dim3 IndexIn(Dim3 size, uint64_t n) { return Dim3(n % size.x, n / size.x % size.y, n / size.x / size.y); }

const char* NameOf(ThreadOp op) {
  return op == ThreadOp::kLoad ? "a thread's load" : op == ThreadOp::kStore ? "a thread's store" : "a thread's atomic";
}

}  // namespace

class Threads {
 public:
  Threads(Core& core, const ThreadCode& code, const void* arguments, Dim3 threads, Dim3 grid)
      : core_(core),
        state_(core.tensor_state()),
        code_(code),
        sites_(code.sites, code.site_count),
        dimensions_{threads, IndexIn(grid, core.block_index), grid},
        thread_count_(Volume(threads)),
        warps_((thread_count_ + kWarpLanes - 1) / kWarpLanes),
        frames_(std::make_unique_for_overwrite<Line[]>(size_t{code.frame_bytes} * thread_count_ / sizeof(Line) + 1)),
        windows_(sites_.size()),
        last_addresses_(sites_.size() * warps_.size()) {
    Dim3 index(0, 0, 0);
    for (uint32_t number = 0; number < thread_count_; ++number) {
      new (FrameOf(number)) ThreadIdentity{index, number};
      if (++index.x == threads.x)
        index = index.y + 1 == threads.y ? Dim3(0, 0, index.z + 1) : Dim3(0, index.y + 1, index.z);
    }
    for (uint32_t first = 0; WarpState & warp : warps_) {
      warp.frames = FrameOf(first);
      warp.arguments = arguments;
      warp.dimensions = dimensions_;
      std::ranges::fill(warp.keys, 0);
      warp.ready = ~0U >> (kWarpLanes - std::min(kWarpLanes, thread_count_ - first));
      first += kWarpLanes;
    }
    synchronises_ = std::ranges::any_of(sites_, [](const ThreadSite& site) {
      return site.action.op == ThreadOp::kFence || site.action.op == ThreadOp::kAtomic;
    });
  }

  void Run() {
    bool begins = true;
    for (auto end = ThreadWork::End::kPause; end != ThreadWork::End::kReturn;) {
      for (WarpState& warp : warps_) Turn(warp);
      const bool is_ready = std::ranges::any_of(warps_, [](const WarpState& warp) { return warp.ready != 0; });
      end = is_ready           ? ThreadWork::End::kPause
            : ReleaseBarrier() ? ThreadWork::End::kBarrier
                               : ThreadWork::End::kReturn;
      core_.Emit(ThreadWork{sites_[0].site(), sites_, steps_, addresses_, dimensions_[0], core_.block_index,
                            CacheBytes(), std::exchange(begins, false), end});
      Watch();
      steps_.clear();
      addresses_.clear();
    }
  }

  const void* Builtin(uint32_t which) const {
    return which == 0 ? static_cast<const void*>(FrameOf(NumberOf(current_->lane))) : &dimensions_[which - 1];
  }

  // These have no site, so they are only checked for their bounds.
  void* AccessAlone(void* at, uint64_t bytes, bool writes, Site site) {
    const Window window = Resolve(reinterpret_cast<uintptr_t>(at), bytes, writes ? ThreadOp::kStore : ThreadOp::kLoad,
                                  site, current_->lane);
    if (window.is_shared) NotModelled("an access to GM or UB from a thread's function that cannot be inlined", site);
    return window.bytes != 0 ? at : state_.plain.Stray(bytes);
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  struct WarpState : Warp {
    WarpState() {}  // NOLINT(modernize-use-equals-default): the operands need no zeros.

    uint32_t ready = 0;
    uint32_t waiting = 0;  // At a barrier.
    uint64_t clock = 0;
  };
  // Host addresses that one check covers. Empty for an access that is out of bounds.
  struct Window {
    uint64_t low = 0;
    uint64_t bytes = 0;
    uint64_t address = 0;  // On the chip.
    Space space = Space::kUb;
    bool is_shared = false;  // Else it is the thread's own, or a constant.

    bool Holds(uint64_t at, uint64_t size) const { return at - low < bytes && at - low + size <= bytes; }
  };

  std::byte* FrameOf(uint32_t thread) const {
    return reinterpret_cast<std::byte*>(frames_.get()) + size_t{thread} * code_.frame_bytes;
  }
  uint32_t NumberOf(uint32_t lane) const { return (current_ - warps_.data()) * kWarpLanes + lane; }

  void Turn(WarpState& warp) {
    current_ = &warp;
    for (uint32_t step = 0; step < kTurnSteps && warp.ready != 0; ++step) {
      // Lanes that spin must not keep those that they wait for from going on.
      auto [key, lanes] = Choose(warp, idle_rounds_ > 1 && step == 0);
      const auto index = static_cast<uint16_t>(key);
      const bool jumped = key >> 16 != sites_[index].rank;
      if (jumped && lanes != warp.ready) {
        ForEachLane(warp.ready, [&, rank = key >> 16](uint32_t lane) {
          const auto own = static_cast<uint16_t>(warp.keys[lane]);
          if (warp.keys[lane] >> 16 == rank) warp.keys[lane] = uint32_t{sites_[own].rank} << 16 | own;
        });
        std::tie(key, lanes) = Choose(warp, false);
      }
      Execute(warp, static_cast<uint16_t>(key), lanes, jumped);
    }
  }

  static std::pair<uint32_t, uint32_t> Choose(const WarpState& warp, bool last) {
    const uint32_t flip = last ? ~0U : 0;
    uint32_t least = ~0U;
    uint32_t differences = 0;
    const uint32_t first = warp.keys[__builtin_ctz(warp.ready)];
    ForEachLane(warp.ready, [&](uint32_t lane) { differences |= warp.keys[lane] ^ first; });
    if (differences == 0) return {first, warp.ready};
    ForEachLane(warp.ready, [&](uint32_t lane) { least = std::min(least, warp.keys[lane] ^ flip); });
    uint32_t lanes = 0;
    ForEachLane(warp.ready, [&](uint32_t lane) { lanes |= uint32_t{warp.keys[lane] == (least ^ flip)} << lane; });
    return {least ^ flip, lanes};
  }

  void Execute(WarpState& warp, uint16_t index, uint32_t lanes, bool jumped) {
    const ThreadAction action = sites_[index].action;
    if (action.op == ThreadOp::kStart) return code_.advance(&warp, index, lanes);
    WarpStep step{.lanes = lanes, .site = index, .warp = static_cast<uint8_t>(&warp - warps_.data()), .jumped = jumped};
    ForEachLane(lanes, [&](uint32_t lane) { step.work = std::max(step.work, warp.work[lane]); });
    warp.clock += static_cast<uint32_t>(step.work) + kClockCyclesPerStep;
    if (action.is_access()) {
      action.bytes == 4   ? Access<uint32_t>(warp, step)
      : action.bytes == 8 ? Access<uint64_t>(warp, step)
      : action.bytes == 2 ? Access<uint16_t>(warp, step)
                          : Access<uint8_t>(warp, step);
    } else {
      steps_.push_back(step);
    }
    if (action.op == ThreadOp::kReturn || action.op == ThreadOp::kBarrier) {
      warp.ready &= ~lanes;
      warp.waiting |= action.op == ThreadOp::kBarrier ? lanes : 0;
      has_progressed_ |= action.op == ThreadOp::kReturn;
      return;
    }
    if (action.op == ThreadOp::kClock) {
      ForEachLane(lanes, [&](uint32_t lane) { warp.a[lane] = warp.clock; });
      has_progressed_ = true;
    } else if (action.op >= ThreadOp::kBallot && !ExchangeInWarp(action, warp, lanes)) {
      core_.Report({FaultKind::kParamRange, sites_[index].site(), "a shuffle's width is not a power of 2 from 1 to 32",
                    "pass 1, 2, 4, 8, 16 or 32"});
    }
    code_.advance(&warp, index, lanes);
  }

  template <class Word>
  void Access(WarpState& warp, WarpStep step) {
    const ThreadSite& site = sites_[step.site];
    const ThreadAction action = site.action;
    const uint64_t first_address = warp.a[std::countr_zero(step.lanes)];
    has_progressed_ |=
        std::exchange(last_addresses_[step.warp * sites_.size() + step.site], first_address) != first_address;
    Window& window = windows_[step.site];
    for (uint32_t left = step.lanes; left != 0; left &= ~step.lanes, step.work = 0) {
      const int first = std::countr_zero(left);
      if (!window.Holds(warp.a[first], sizeof(Word)))
        window = Resolve(warp.a[first], sizeof(Word), action.op, site.site(), first);
      if (window.bytes == 0) {
        step.lanes = 1U << first;
        warp.a[first] = 0;
        continue;
      }
      step.lanes = LanesIn(window, warp, left, sizeof(Word));
      step.accesses = window.is_shared;
      if (window.is_shared) Describe(step, window, warp, site);
      step.unchanged = Move<Word>(warp, action, step.lanes);
      has_progressed_ |= action.op != ThreadOp::kLoad && step.unchanged != step.lanes;
      steps_.push_back(step);
    }
  }

  static uint32_t LanesIn(const Window& window, const Warp& warp, uint32_t lanes, uint64_t bytes) {
    const uint64_t last = window.bytes - bytes;
    uint64_t outside = 0;  // Its top bit, by a test that the compiler can vectorise.
    ForEachLane(lanes,
                [&](uint32_t lane) { outside |= (warp.a[lane] - window.low) | (last - (warp.a[lane] - window.low)); });
    if (outside >> 63 == 0) return lanes;
    uint32_t inside = 0;
    ForEachLane(lanes, [&](uint32_t lane) { inside |= uint32_t{warp.a[lane] - window.low <= last} << lane; });
    return inside;
  }

  // Fills in the step's addresses, and makes the checks that need no history.
  void Describe(WarpStep& step, const Window& window, const Warp& warp, const ThreadSite& site) {
    const uint64_t shift = window.address - window.low;
    const uint64_t first = warp.a[__builtin_ctz(step.lanes)];
    const uint32_t others = step.lanes & (step.lanes - 1);
    const uint64_t stride = others == 0 ? 0 : warp.a[std::countr_zero(others)] - first;
    uint64_t differences = 0;
    uint64_t expected = first;
    ForEachLane(step.lanes,
                [&](uint32_t lane) { differences |= warp.a[lane] ^ std::exchange(expected, expected + stride); });
    step.space = window.space;
    step.listed = differences != 0;
    step.stride = static_cast<int64_t>(stride);
    step.address = step.listed ? addresses_.size() : first + shift;
    if (step.listed) {
      addresses_.resize(addresses_.size() + step.count());
      uint64_t* next = &addresses_[step.address];
      ForEachLane(step.lanes, [&](uint32_t lane) { *next++ = warp.a[lane] + shift; });
    }

    const ThreadAction action = site.action;
    if (action.Has(ThreadAction::kAligned) && (((first + shift) | stride | differences) & (action.bytes - 1)) != 0) {
      core_.Report({FaultKind::kUbMisaligned, site.site(),
                    fmt::format("{} of {} bytes has an address in {} that is not a multiple of that", NameOf(action.op),
                                action.bytes, window.space == Space::kUb ? "UB" : "GM"),
                    "align the data to the type, or use a narrower type"});
    }
    if (action.op == ThreadOp::kAtomic && action.bytes == 8 && window.space == Space::kUb) {
      core_.Report({FaultKind::kParamRange, site.site(), "an atomic of 64 bits works only on GM", "use 32 bits in UB"});
    }
    const bool may_synchronise =
        action.op == ThreadOp::kAtomic || (synchronises_ && action.Has(ThreadAction::kUncached));
    if (may_synchronise && window.space == Space::kGm) core_.host().TakeTurn();
  }

  // Gives the lanes that changed nothing.
  template <class Word>
  static uint32_t Move(Warp& warp, ThreadAction action, uint32_t lanes) {
    const auto load = [&](uint32_t lane) {
      Word word;
      std::memcpy(&word, reinterpret_cast<const void*>(warp.a[lane]), sizeof word);
      return word;
    };
    uint32_t unchanged = 0;
    const auto store = [&](uint32_t lane, Word old, Word word) {
      unchanged |= uint32_t{old == word} << lane;
      std::memcpy(reinterpret_cast<void*>(warp.a[lane]), &word, sizeof word);
    };
    if (action.op == ThreadOp::kLoad) {
      ForEachLane(lanes, [&](uint32_t lane) { warp.a[lane] = load(lane); });
    } else if (action.op == ThreadOp::kStore) {
      ForEachLane(lanes, [&](uint32_t lane) { store(lane, load(lane), warp.b[lane]); });
    } else {
      const bool counts = action.combine == Combine::kAdd && action.number < ThreadNumber::kFloat;
      ForEachLane(lanes, [&](uint32_t lane) {
        const Word old = load(lane);
        store(lane, old, counts ? old + warp.b[lane] : Combined(action, old, warp.b[lane], warp.c[lane]));
        warp.a[lane] = old;
      });
    }
    return unchanged;
  }

  [[gnu::noinline]] Window Resolve(uint64_t at, uint64_t bytes, ThreadOp op, Site site, uint32_t lane) {
    const auto ub = reinterpret_cast<uintptr_t>(core_.ub);
    for (const Window own :
         {Window{reinterpret_cast<uintptr_t>(FrameOf(0)), uint64_t{code_.frame_bytes} * thread_count_},
          Window{core_.stack_low, core_.stack_bytes}}) {
      if (own.Holds(at, bytes)) return own;
    }
    const auto offset = static_cast<int64_t>(at - ub);
    if (offset > -int64_t{Core::kMaxUbBytes} && offset < Core::kMaxUbBytes) {
      const UbLayout& layout = state_.layout;
      const uint64_t top = core_.allocatable_bytes() - layout.high_array_bytes;
      for (const Window window : {Window{ub, DeclaredBytes(), 0, Space::kUb, true},
                                  Window{ub + top, layout.high_array_bytes, top, Space::kUb, true}}) {
        if (window.Holds(at, bytes)) return window;
      }
      const Window whole{ub, core_.ub_bytes, 0, Space::kUb, true};
      const bool is_tolerated = whole.Holds(at, bytes) && !state_.threads.grid && state_.threads.dynamic_ub_bytes == 0;
      core_.Report({FaultKind::kUbOutOfBounds,
                    site,
                    fmt::format("{} covers UB bytes {}..{}, but the kernel has declared {}", NameOf(op), offset,
                                offset + static_cast<int64_t>(bytes) - 1, DeclaredBytes()),
                    "check the index, or declare more dynamic UB at the launch: the rest is the threads' data cache",
                    {{{}, WhichThread(lane)}},
                    is_tolerated ? Severity::kWarning : Severity::kError});
      return is_tolerated ? whole : Window();
    }
    const auto* pointer = reinterpret_cast<const std::byte*>(at);
    const PlainMemory::Window found = state_.plain.WindowOf(pointer, core_.memory());
    Window window{found.low, found.bytes, 0, Space::kGm, found.is_gm};
    if (found.is_gm) window.address = core_.memory().Before(pointer)->device;
    if (window.Holds(at, bytes)) return window;
    core_.CheckGm(pointer, 0, static_cast<int64_t>(bytes), NameOf(op), site);
    return {};
  }

  std::string WhichThread(uint32_t lane) const {
    return fmt::format("in thread {} of block {}", NumberOf(lane), core_.block_index);
  }

  // From address 0: static arrays, and then the launch's dynamic memory or else whatever has been allocated.
  uint64_t DeclaredBytes() const {
    const UbLayout& layout = state_.layout;
    const uint64_t dynamic = state_.threads.dynamic_ub_bytes;
    const bool has_array = std::ranges::any_of(layout.arrays, [&](const UbLayout::Array& array) {
      return array.buffer->bytes == WholeBlocks(static_cast<int64_t>(dynamic));
    });
    uint64_t end = layout.low_array_bytes + (has_array ? 0 : dynamic);
    for (const UbBuffer& buffer : layout.buffers) {
      if (buffer.end() <= core_.allocatable_bytes() - layout.high_array_bytes)
        end = std::max<uint64_t>(end, buffer.end());
    }
    return std::min<uint64_t>(end, core_.ub_bytes);
  }

  uint32_t CacheBytes() {
    const int64_t used = static_cast<int64_t>(DeclaredBytes()) + state_.layout.high_array_bytes;
    const int64_t left = core_.allocatable_bytes() - used;
    if (left < kLeastCacheBytes && !std::exchange(has_small_cache_, true)) {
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
    uint32_t arrived = 0;
    bool has_reported = false;
    for (WarpState& warp : warps_) {
      current_ = &warp;
      arrived += std::popcount(warp.waiting);
      for (warp.ready = std::exchange(warp.waiting, 0); warp.ready != 0;) {
        const auto [key, lanes] = Choose(warp, false);
        const std::pair here(static_cast<uint16_t>(key), NumberOf(std::countr_zero(lanes)));
        if (!first) first = here;
        if (here.first != first->first && !std::exchange(has_reported, true)) {
          core_.Report(
              {FaultKind::kBarrierDivergence,
               sites_[here.first].site(),
               fmt::format("thread {} waits at this barrier, and thread {} at another", here.second, first->second),
               "move the barrier out of the branch, so that every thread reaches the same call",
               {{sites_[first->first].site(), "the other barrier is here"}}});
        }
        warp.ready &= ~lanes;
        warp.waiting |= lanes;
        code_.advance(&warp, here.first, lanes);
      }
      warp.ready = std::exchange(warp.waiting, 0);
    }
    if (first && arrived != thread_count_) {
      core_.Report({FaultKind::kBarrierDivergence,
                    sites_[first->first].site(),
                    fmt::format("only {} of the {} threads reach this barrier: the others have returned", arrived,
                                thread_count_),
                    "let every thread reach the barrier, and have the spare ones skip only the work",
                    {},
                    Severity::kWarning});
    }
    return first.has_value();
  }

  // Stops threads that will never end.
  void Watch() {
    if (steps_.empty()) return;
    const Site site = sites_[steps_.back().site].site();
    if ((step_count_ += steps_.size()) > kMaxSteps) {
      core_.Fail({FaultKind::kRunaway, site,
                  fmt::format("the threads are still running after {} steps of warps", step_count_),
                  "check the loop's bound; if the work is really this long, deal it to more blocks"});
    }
    if (std::exchange(has_progressed_, false)) return void(idle_rounds_ = idle_steps_ = 0);
    idle_steps_ += steps_.size();
    if (++idle_rounds_ > kIdleRounds && idle_steps_ > kIdleSteps) {
      core_.Fail({FaultKind::kDeadlock, site, "every thread that is still running polls, and nothing changes",
                  "check that some thread or block sets what these wait for, and that it has a core to run on"});
    }
    core_.host().Yield();
  }

  Core& core_;
  TensorState& state_;
  const ThreadCode& code_;
  const std::span<const ThreadSite> sites_;
  const Dim3 dimensions_[3];
  const uint32_t thread_count_;
  std::vector<WarpState> warps_;
  const std::unique_ptr<Line[]> frames_;
  WarpState* current_ = nullptr;
  std::vector<Window> windows_;           // The last that each site has reached.
  std::vector<uint64_t> last_addresses_;  // By warp and site.
  std::vector<WarpStep> steps_;
  std::vector<uint64_t> addresses_;
  bool synchronises_ = false;
  bool has_progressed_ = false;
  bool has_small_cache_ = false;
  uint64_t step_count_ = 0;
  uint64_t idle_rounds_ = 0;
  uint64_t idle_steps_ = 0;
};

void* AccessFromThread(Threads& threads, void* at, uint64_t bytes, bool writes, Site site) {
  return threads.AccessAlone(at, bytes, writes, site);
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
  if ((core.held_pipes >> static_cast<int>(Pipe::kVector) & 1) != 0) {
    NotModelled("a SIMT function behind a wait whose flag is not yet set", site);
  }
  const Dim3 grid = state.grid.value_or(Dim3(core.block_count));
  const uint32_t bound = std::min(code->bound, kMaxThreads);
  if (Volume(grid) > kMaxBlocks) {
    core.Fail({FaultKind::kLaunchLimit, site,
               fmt::format("the grid has {} blocks, but the chip takes {}", Volume(grid), kMaxBlocks),
               "launch fewer blocks, and give each a loop"});
  }
  if (Volume(*threads) - 1 >= bound) {
    checks.Report(FaultKind::kLaunchLimit,
                  fmt::format("the function is started with {} threads, but it takes 1 to {}", Volume(*threads), bound),
                  "start fewer, or raise the bound with __launch_bounds__, up to 2048");
    if (Volume(*threads) - 1 >= kMaxThreads) return;
  }
  Threads running_threads(core, *code, arguments, *threads, grid);
  state.running = &running_threads;
  running_threads.Run();
  state.running = nullptr;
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
