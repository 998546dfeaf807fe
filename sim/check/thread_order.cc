#include "sim/check/thread_order.h"

#include <algorithm>

namespace aicsim::sim::check {
namespace {

constexpr size_t kMaxNodes = size_t{1} << 22;

}  // namespace

uint32_t ThreadOrder::Begin(const Call& call) {
  calls_.push_back(call);
  return calls_.size() - 1;
}

void ThreadOrder::Resume(uint32_t call) {
  call_ = call;
  Add(kNoWarp, 0);
}

ThreadOrder::Node ThreadOrder::Add(uint8_t warp, Node a, Node b) {
  if (nodes_.size() == kMaxNodes) nodes_.pop_front(), ++first_;
  nodes_.push_back({call_, {a, b}, warp});
  return now();
}

ThreadOrder::Node ThreadOrder::Join(Node a, Node b) {
  const auto [early, late] = std::minmax(a, b);
  if (early < first_ || early == late || std::ranges::count(nodes_[late - first_].parents, early) != 0) return late;
  return Add(kNoWarp, a, b);
}

bool ThreadOrder::Knows(Node node, uint32_t time, uint32_t warp) {
  if (node <= time) return false;
  if (node != root_) {
    root_ = node;
    open_.assign(1, node);
    reached_ = decltype(reached_)();  // Clearing would keep the buckets of a long search.
  }
  const uint64_t actor = ActorOf(time, warp);
  const uint64_t block = ActorOf(time, kAllWarps);
  Answer& answer = answers_[actor];
  uint32_t until = std::max(reached_[actor], reached_[block]);
  while (until <= time && !open_.empty() && open_.front() > time) {
    const Node next = open_.front();
    if (next == answer.node && answer.until > time) {
      until = reached_[actor] = answer.until;
      break;
    }
    while (!open_.empty() && open_.front() == next) std::ranges::pop_heap(open_), open_.pop_back();
    const Entry& entry = nodes_[next - first_];
    for (const Node parent : entry.parents) {
      if (parent != 0) open_.push_back(parent), std::ranges::push_heap(open_);
    }
    if (entry.warp == kNoWarp) continue;
    const uint64_t own = ActorOf(next, entry.warp);
    reached_[own] = std::max(reached_[own], next);
    if (own == actor || own == block) until = next;
  }
  if (until > time) answer = {node, until};
  return until > time;
}

}  // namespace aicsim::sim::check
