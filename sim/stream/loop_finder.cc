#include "sim/stream/loop_finder.h"

#include <limits>
#include <tuple>
#include <utility>

namespace aicsim::sim {
namespace {

constexpr size_t kMaxTripCommands = 1024;
constexpr size_t kArenaBytes = 256 << 10;
constexpr size_t kMaxRecords = 1 << 14;
// Keeping copies costs a kernel that has no loop, so after this many failures in a row the finder rests.
constexpr int kMaxFailures = 8;
constexpr int64_t kRestCommands = 8192;

// In GM, they may lie anywhere.
inline bool SameBytes(const isa::Region& a, const isa::Region& b) {
  return a.space == b.space && (a.space == isa::Space::kGm || a.address == b.address) && a.run_bytes == b.run_bytes &&
         a.rank == b.rank && std::equal(a.axes.begin(), a.axes.begin() + a.rank, b.axes.begin());
}

}  // namespace

void LoopFinder::Reset(Observer& next, bool enabled) {
  Forget();
  next_ = &next;
  patience_ = kFirstPatience;
  failures_ = 0;
  rest_ = enabled ? 0 : std::numeric_limits<int64_t>::max();
}

// Trip 1 gives each copy its stride.
bool LoopFinder::Matches(const isa::Copy& copy, const isa::Copy& kept) {
  const auto rest = [](const isa::Copy& c) {
    return std::tie(c.site, c.api, c.pipe, c.element_bytes, c.left_pad_bytes, c.right_pad_bytes, c.pad_is_junk, c.nddma,
                    c.atomic, c.bypass_l2, c.receiver);
  };
  if (rest(copy) != rest(kept) || !SameBytes(copy.source, kept.source) ||
      !SameBytes(copy.destination, kept.destination)) {
    return false;
  }
  const auto moved = static_cast<int64_t>(GmSide(copy).address - GmSide(kept).address);
  int64_t& stride = gm_strides_[expected_ - commands_.data()];
  if (trip_ == 1) stride = moved;
  return moved == trip_ * stride;
}

bool LoopFinder::Matches(const isa::VectorFunction& function, const isa::VectorFunction& kept) {
  return function.digest == kept.digest && function.site == kept.site && function.api == kept.api &&
         std::ranges::equal(function.side_words, kept.side_words);
}

bool LoopFinder::Matches(const isa::TensorOp& op, const isa::TensorOp& kept) {
  const auto rest = [](const isa::TensorOp& o) {
    return std::tie(o.site, o.api, o.op, o.scalar_source, o.counted, o.repeats, o.destination, o.lanewise, o.sets_mask,
                    o.expanded, o.pattern);
  };
  const bool flows_alike =
      op.flow == nullptr || kept.flow == nullptr ? op.flow == kept.flow : Matches(*op.flow, *kept.flow);
  return rest(op) == rest(kept) && flows_alike && std::ranges::equal(op.sources, kept.sources) &&
         std::ranges::equal(op.reads, kept.reads, SameBytes) && std::ranges::equal(op.writes, kept.writes, SameBytes);
}

// Not if it may involve other cores.
bool LoopFinder::MayRepeat(const isa::Command& command) {
  if (const auto* sync = std::get_if<isa::Sync>(&command)) {
    return sync->kind != isa::Sync::Kind::kSignal && sync->kind != isa::Sync::Kind::kAwait;
  }
  if (const auto* op = std::get_if<isa::ScalarOp>(&command)) {
    return op->space == isa::Space::kUb && op->kind <= isa::ScalarOp::Kind::kWrite;
  }
  if (const auto* copy = std::get_if<isa::Copy>(&command)) return !copy->atomic && copy->receiver < 0;
  return !std::holds_alternative<isa::BlockEnd>(command) && !std::holds_alternative<isa::ThreadWork>(command);
}

// Points `items` at a copy in the arena, if there is room.
template <class T>
bool LoopFinder::Own(std::span<const T>& items) {
  const size_t bytes = (items.size_bytes() + alignof(std::max_align_t) - 1) & -alignof(std::max_align_t);
  if (bytes > kArenaBytes - arena_used_) return false;
  if (arena_ == nullptr) arena_ = std::make_unique_for_overwrite<std::byte[]>(kArenaBytes);
  T* copy = reinterpret_cast<T*>(arena_.get() + arena_used_);
  std::uninitialized_copy(items.data(), items.data() + items.size(), copy);
  items = {copy, items.size()};
  arena_used_ += bytes;
  return true;
}

bool LoopFinder::OwnRecords(isa::VectorFunction& function) {
  if (!Own(function.side_words)) return false;
  if (!functions_.contains(function.digest) && (records_ += function.instrs.size()) > kMaxRecords) return false;
  function.instrs =
      functions_.try_emplace(function.digest, function.instrs.begin(), function.instrs.end()).first->second;
  return true;
}

bool LoopFinder::Keep(const isa::Command& command) {
  isa::Command& kept = commands_.emplace_back(command);
  gm_strides_.push_back(0);
  expected_ = commands_.data();
  if (auto* function = std::get_if<isa::VectorFunction>(&kept)) return OwnRecords(*function);
  auto* op = std::get_if<isa::TensorOp>(&kept);
  if (op != nullptr && op->flow != nullptr) {
    isa::VectorFunction flow = *op->flow;
    std::span<const isa::VectorFunction> owned(&flow, 1);
    if (!OwnRecords(flow) || !Own(owned)) return false;
    op->flow = owned.data();
  }
  return op == nullptr || (Own(op->sources) && Own(op->reads) && Own(op->writes));
}

void LoopFinder::Pass(const isa::Command& command) {
  const bool may_repeat = MayRepeat(command);
  const bool has_matched = trip_ > 1 || expected_ != commands_.data();
  const bool is_too_long = commands_.size() >= patience_;
  if (expected_ != nullptr && (has_matched || is_too_long || !may_repeat)) Flush();
  if (is_too_long) patience_ = std::min(2 * patience_, kMaxTripCommands);
  if (rest_ > 0) {
    --rest_;
  } else if (may_repeat && !Keep(command)) {
    Flush();
  }
  next_->Consume(command);
}

void LoopFinder::PassWholeTrips() {
  if (passed_ < trip_) next_->Repeat({commands_, gm_strides_, std::exchange(passed_, trip_), trip_});
}

void LoopFinder::Flush() {
  if (expected_ == nullptr) return;
  PassWholeTrips();
  const std::span<const isa::Command> part(commands_.data(), expected_ - commands_.data());
  Trips{part, gm_strides_, trip_, trip_ + 1}.ForEachCommand([this](const isa::Command& held) { next_->Consume(held); });
  failures_ = trip_ > 2 ? 0 : failures_ + 1;
  if (failures_ == kMaxFailures) {
    rest_ = kRestCommands;
    failures_ = 0;
  }
  Forget();
}

void LoopFinder::Forget() {
  commands_.clear();
  gm_strides_.clear();
  arena_used_ = 0;
  if (records_ > kMaxRecords) {
    functions_.clear();
    records_ = 0;
  }
  expected_ = nullptr;
  trip_ = passed_ = 1;
}

}  // namespace aicsim::sim
