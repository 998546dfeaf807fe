#include "isa/api/threads/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "isa/api/memory/checks.h"
#include "isa/api/threads/operations.h"

namespace aicsim::isa {
namespace {

// Among lanes that still follow a pattern.
constexpr uint32_t kMaxChangesOfStride = 8;
constexpr int kMaxRunsOfLanes = 2;
constexpr uint64_t kHostLineBytes = 64;

const char* NameOf(ThreadOp op) {
  return op == ThreadOp::kLoad ? "a thread's load" : op == ThreadOp::kStore ? "a thread's store" : "a thread's atomic";
}

template <class Word>
Word LoadWord(uint64_t at) {
  Word word;
  std::memcpy(&word, reinterpret_cast<const void*>(at), sizeof word);
  return word;
}

// These two give the lanes that changed nothing.
template <class Word>
uint32_t MoveRow(Warp& warp, ThreadOp op) {
  auto* const row = reinterpret_cast<std::byte*>(warp.a[0]);
  Word old[kWarpLanes];
  std::memcpy(old, row, sizeof old);
  // The next warp is likely to go on from here, and the host cannot foresee that.
  for (uint64_t at = 0; at < sizeof old; at += kHostLineBytes)
    __builtin_prefetch(reinterpret_cast<const void*>(warp.a[0] + 2 * sizeof old + at));
  if (op == ThreadOp::kLoad) {
    ForEachLane(~0U, [&](size_t lane) { warp.a[lane] = old[lane]; });
    return 0;
  }
  Word words[kWarpLanes];
  uint32_t unchanged = 0;
  ForEachLane(~0U, [&](size_t lane) { words[lane] = warp.b[lane]; });
  ForEachLane(~0U, [&](size_t lane) { unchanged |= kLaneBits[lane] & -uint32_t{old[lane] == words[lane]}; });
  std::memcpy(row, words, sizeof words);
  return unchanged;
}

template <class Word>
uint32_t MoveEach(Warp& warp, ThreadAction action, uint32_t lanes) {
  uint32_t unchanged = 0;
  const auto update = [&](auto value_of) {
    ForEachLane(lanes, [&](size_t lane) {
      const uint64_t at = warp.a[lane];
      const Word old = LoadWord<Word>(at);
      const Word word = value_of(lane, old);
      std::memcpy(reinterpret_cast<void*>(at), &word, sizeof word);
      unchanged |= kLaneBits[lane] & -uint32_t{old == word};
      warp.a[lane] = old;
    });
  };
  if (action.op == ThreadOp::kLoad) {
    ForEachLane(lanes, [&](size_t lane) { warp.a[lane] = LoadWord<Word>(warp.a[lane]); });
  } else if (action.op == ThreadOp::kStore) {
    update([&](size_t lane, Word) { return warp.b[lane]; });
  } else if (action.combine == Combine::kAdd && action.number < ThreadNumber::kFloat) {
    update([&](size_t lane, Word old) { return old + warp.b[lane]; });
  } else {
    const uint64_t* const compared = action.combine == Combine::kCompare ? warp.c : warp.b;
    update([&](size_t lane, Word old) { return Combined(action, old, warp.b[lane], compared[lane]); });
  }
  return unchanged;
}

}  // namespace

ThreadMemory::ThreadMemory(Core& core, const ThreadCode& code, const void* arguments, std::span<const std::byte> frames)
    : core_(core),
      state_(core.tensor_state()),
      sites_(code.sites, code.site_count),
      frames_(frames),
      windows_(sites_.size()),
      stored_(sites_.size()) {
  for (const uint32_t offset : std::span(code.written, code.written_count)) {
    writes_anywhere_ |= offset == ThreadCode::kAnywhere;
    if (writes_anywhere_) break;
    const auto* pointer = LoadWord<const std::byte*>(reinterpret_cast<uintptr_t>(arguments) + offset);
    const GlobalMemory::Range* range = core.memory().Before(pointer);
    if (range != nullptr && range->Holds(pointer, 0)) {
      writable_.push_back(range->host);
    } else {  // An index may yet lead from there into any allocation.
      writes_anywhere_ =
          pointer != nullptr &&
          reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(core.ub) >= Core::kMaxUbBytes;
    }
  }
}

// It is one step, unless its lanes lie in several windows.
template <class Word>
bool ThreadMemory::Access(Warp& warp) {
  std::vector<WarpStep>& steps = record_->steps;
  const ThreadSite& site = sites_[steps.back().site];
  Window& window = windows_[steps.back().site];
  bool changes = false;
  for (uint32_t left = steps.back().lanes;;) {
    const int first = std::countr_zero(left);
    if (!window.Holds(warp.a[first], sizeof(Word))) [[unlikely]]
      window =
          Resolve(warp.a[first], sizeof(Word), site.action.op, site.site(), steps.back().warp * kWarpLanes + first);
    if (window.bytes != 0) {
      changes |= AccessWindow<Word>(warp, &steps.back(), window);
    } else {
      steps.back().lanes = 1U << first;
      warp.a[first] = 0;
    }
    const WarpStep& done = steps.back();
    if ((left &= ~done.lanes) == 0) return changes;
    steps.push_back({.lanes = left, .site = done.site, .warp = done.warp});
  }
}

// Leaves in the step only the lanes that lie in the window.
template <class Word>
[[gnu::always_inline]] inline bool ThreadMemory::AccessWindow(Warp& warp, WarpStep* step, Window& window) {
  const ThreadAction action = sites_[step->site].action;
  uint32_t lanes = step->lanes;
  if (lanes != ~0U || !Describe<true>(*step, window, warp.a, kWarpLanes, sizeof(Word))) {
    const uint64_t low = window.low;
    const uint64_t last = window.bytes - sizeof(Word);
    uint64_t inside[kWarpLanes];
    uint32_t count = 0;
    ForEachLane(lanes, [&](size_t lane) {
      warp.a[lane] - low <= last ? void(inside[count++] = warp.a[lane]) : void(lanes &= ~kLaneBits[lane]);
    });
    step->lanes = lanes;
    Describe<false>(*step, window, inside, count, sizeof(Word));
  }
  if (step->accesses && step->space == Space::kGm && action.op != ThreadOp::kLoad) {
    if (action.op == ThreadOp::kAtomic || step->scattered) TakeTurn(), step = &record_->steps.back();
    if (action.op == ThreadOp::kStore) NoteStored(warp, *step);
  }
  const bool is_row = lanes == ~0U && !step->listed && step->stride == sizeof(Word) && action.op != ThreadOp::kAtomic;
  step->unchanged = is_row ? MoveRow<Word>(warp, action.op) : MoveEach<Word>(warp, action, lanes);
  return action.op != ThreadOp::kLoad && step->unchanged != lanes;
}

// Fills in the step's addresses. False if one lies outside the window, which the first does not.
template <bool kAllLanes>
inline bool ThreadMemory::Describe(WarpStep& step, Window& window, const uint64_t* __restrict at, uint32_t count,
                                   uint64_t bytes) {
  const auto for_each = [&](auto visit) {
    if constexpr (kAllLanes) return ForEachLane(~0U, visit);
    for (size_t n = 0; n < count; ++n) visit(n);
  };
  const uint64_t low = window.low;
  const uint64_t last = window.bytes - bytes;
  const uint64_t shift = window.address - low;
  const uint64_t stride = count > 1 ? at[1] - at[0] : 0;
  uint64_t differences = at[count - 1] ^ (at[0] + (count - 1) * stride);
  if (differences == 0) {
    uint64_t expected = at[0];
    for_each([&](size_t n) { differences |= at[n] ^ std::exchange(expected, expected + stride); });
  }
  step.accesses = window.is_shared;
  step.writable = window.is_writable;
  step.space = window.space;
  step.listed = differences != 0;
  step.stride = static_cast<int64_t>(stride);
  step.address = at[0] + shift;
  uint64_t address_bits = step.address | stride;
  if (!step.listed) {
    // The second address bounds the stride, so that the others cannot have wrapped round.
    if (at[count - 1] - low > last || at[0] + stride - low > last) return false;
  } else {
    ThreadRecord& record = *record_;
    if (record.addresses_used + kWarpLanes > record.addresses.size())
      record.addresses.resize(2 * record.addresses.size() + kWarpLanes);
    uint64_t* const list = &record.addresses[record.addresses_used];
    uint64_t outside = 0;  // Its top bit, by a test that the compiler can vectorise.
    for_each([&](size_t n) {
      outside |= (at[n] - low) | (last - (at[n] - low));
      address_bits |= list[n] = at[n] + shift;
    });
    if (outside >> 63 != 0) return false;
    step.address = record.addresses_used;
    record.addresses_used += count;
    if (window.space == Space::kGm && !window.scatters) window.scatters = HasNoPattern(step.lanes, {at, count}, window);
  }
  step.scattered = window.scatters;
  if (window.is_shared && ((address_bits & (bytes - 1)) != 0 || (bytes == 8 && window.space == Space::kUb)))
    Check(step, address_bits);
  return true;
}

// Either the stride keeps changing, or the lanes that a branch leaves out do.
bool ThreadMemory::HasNoPattern(uint32_t lanes, std::span<const uint64_t> addresses, Window& window) {
  if (std::popcount(lanes & ~(lanes << 1)) > kMaxRunsOfLanes) {
    const uint32_t last = std::exchange(window.ragged_lanes, lanes);
    if (last != 0 && last != lanes) return true;
  }
  uint32_t changes = 0;
  for (size_t n = 2; n < addresses.size(); ++n)
    changes += addresses[n] - addresses[n - 1] != addresses[n - 1] - addresses[n - 2];
  return changes > kMaxChangesOfStride;
}

[[gnu::noinline]] void ThreadMemory::Check(const WarpStep& step, uint64_t address_bits) {
  const ThreadSite& site = sites_[step.site];
  const ThreadAction action = site.action;
  if (action.Has(ThreadAction::kAligned) && (address_bits & (action.bytes - 1)) != 0) {
    const ThreadWork work{.addresses = record_->addresses};
    uint32_t lanes = step.lanes;
    for (int n = 0; work.AddressOf(step, n) % action.bytes == 0; ++n) lanes &= lanes - 1;
    core_.Report({FaultKind::kUbMisaligned,
                  site.site(),
                  fmt::format("{} of {} bytes has an address in {} that is not a multiple of that", NameOf(action.op),
                              action.bytes, Name(step.space)),
                  "align the data to the type, or use a narrower type",
                  {WhichThread(step.warp * kWarpLanes + std::countr_zero(lanes))}});
  }
  if (action.op == ThreadOp::kAtomic && action.bytes == 8 && step.space == Space::kUb) {
    core_.Report({FaultKind::kParamRange,
                  site.site(),
                  "an atomic of 64 bits works only on GM",
                  "use 32 bits in UB",
                  {WhichThread(step.warp * kWarpLanes + std::countr_zero(step.lanes))}});
  }
}

inline void ThreadMemory::NoteStored(const Warp& warp, const WarpStep& step) {
  using enum StoredValue::Kind;
  StoredValue& stored = stored_[step.site];
  if (stored.kind == kMany) return;
  const uint64_t bits = warp.b[std::countr_zero(step.lanes)];
  stored = {AreEqual(warp.b, step.lanes) && (stored.kind == kNone || stored.bits == bits) ? kOne : kMany, bits};
}

template bool ThreadMemory::Access<uint8_t>(Warp&);
template bool ThreadMemory::Access<uint16_t>(Warp&);
template bool ThreadMemory::Access<uint32_t>(Warp&);
template bool ThreadMemory::Access<uint64_t>(Warp&);

// Other cores use the record meanwhile.
void ThreadMemory::TakeTurn() {
  if (std::exchange(is_alone_, true)) return;
  ThreadRecord& record = *record_;
  const std::vector<WarpStep> steps = record.steps;
  const std::vector addresses(record.addresses.data(), record.addresses.data() + record.addresses_used);
  core_.host().TakeTurn();
  record.steps = steps;
  std::ranges::copy(addresses, record.addresses.begin());
  record.addresses_used = addresses.size();
}

void* ThreadMemory::AccessAlone(void* at, uint64_t bytes, bool writes, Site site, uint32_t thread) {
  const Window window =
      Resolve(reinterpret_cast<uintptr_t>(at), bytes, writes ? ThreadOp::kStore : ThreadOp::kLoad, site, thread);
  if (window.is_shared) NotModelled("an access to GM or UB from a thread's function that cannot be inlined", site);
  return window.bytes != 0 ? at : state_.plain.Stray(bytes);
}

[[gnu::noinline]] ThreadMemory::Window ThreadMemory::Resolve(uint64_t at, uint64_t bytes, ThreadOp op, Site site,
                                                             uint32_t thread) {
  for (const Window own : {Window{reinterpret_cast<uintptr_t>(frames_.data()), frames_.size()},
                           Window{core_.stack_low, core_.stack_bytes}}) {
    if (own.Holds(at, bytes)) return own;
  }
  const auto* pointer = reinterpret_cast<const std::byte*>(at);
  const auto offset = static_cast<int64_t>(at - reinterpret_cast<uintptr_t>(core_.ub));
  const GlobalMemory::Range* range = core_.memory().Before(pointer);
  if (range != nullptr && range->Holds(pointer, bytes)) {
    bool is_writable = writes_anywhere_ || std::ranges::count(writable_, range->host) != 0;
    if (!is_writable && op != ThreadOp::kLoad) {  // An index has led here from another allocation.
      is_writable = true;
      writable_.push_back(range->host);
      std::ranges::fill(windows_, Window());
    }
    if (state_.plain.WindowOf(pointer, core_.memory()).is_gm)
      return {reinterpret_cast<uintptr_t>(range->host), range->bytes, range->device, Space::kGm, true, is_writable};
  } else if (offset > -int64_t{Core::kMaxUbBytes} && offset < Core::kMaxUbBytes) {
    return ResolveInUb(at, bytes, op, site, thread);
  }
  const PlainMemory::Window found = state_.plain.WindowOf(pointer, core_.memory());
  if (const Window window{found.low, found.bytes}; !found.is_gm && window.Holds(at, bytes)) return window;
  Fault fault = core_.OutsideGm(pointer, static_cast<int64_t>(bytes), NameOf(op), site);
  fault.fix = "check the index, also in the threads that have no element left";
  fault.notes.push_back(WhichThread(thread));
  core_.Report(std::move(fault));
  return {};
}

ThreadMemory::Window ThreadMemory::ResolveInUb(uint64_t at, uint64_t bytes, ThreadOp op, Site site, uint32_t thread) {
  const auto ub = reinterpret_cast<uintptr_t>(core_.ub);
  const UbLayout& layout = state_.layout;
  const uint64_t top = core_.allocatable_bytes() - layout.high_array_bytes;
  for (const Window window : {Window{ub, DeclaredUbBytes(), 0, Space::kUb, true},
                              Window{ub + top, layout.high_array_bytes, top, Space::kUb, true}}) {
    if (window.Holds(at, bytes)) return window;
  }
  const Window whole{ub, core_.ub_bytes, 0, Space::kUb, true};
  const bool is_tolerated = whole.Holds(at, bytes) && !state_.threads.grid && state_.threads.dynamic_ub_bytes == 0;
  const auto offset = static_cast<int64_t>(at - ub);
  core_.Report({FaultKind::kUbOutOfBounds,
                site,
                fmt::format("{} covers UB bytes {}..{}, but the kernel has declared {}", NameOf(op), offset,
                            offset + static_cast<int64_t>(bytes) - 1, DeclaredUbBytes()),
                "check the index, or declare more dynamic UB at the launch: the rest is the threads' data cache",
                {WhichThread(thread)},
                is_tolerated ? Severity::kWarning : Severity::kError});
  return is_tolerated ? whole : Window();
}

Fault::Note ThreadMemory::WhichThread(uint32_t thread) const {
  return {{}, fmt::format("in thread {} of block {}", thread, core_.block_index)};
}

uint64_t ThreadMemory::DeclaredUbBytes() const {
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

}  // namespace aicsim::isa
