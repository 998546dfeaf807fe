// Happens-before among the threads of a launch that synchronise by hand.
//
// A fence releases what its warp has done and has learnt. A later store or atomic leaves that at its address, and
// whoever reads it there learns it. Vector clocks of so many warps would be too large, so what is known is a node of a
// graph, which is searched only when two threads meet. The nodes are numbered in order, and their numbers serve as
// time.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/record/thread_code.h"
#include "sim/check/order.h"

namespace aicsim::sim::check {

class ThreadOrder {
 public:
  using Node = uint32_t;  // 0 knows nothing.
  static constexpr uint8_t kAllWarps = 64;
  static constexpr uint8_t kNoWarp = 65;

  // One run of a SIMT function.
  struct Call {
    std::span<const isa::ThreadSite> sites;
    int64_t block = 0;
    int core = 0;
    Epoch awaits = 0;  // The waits on other cores that came before it.
  };

  // Gives the call's number.
  uint32_t Begin(const Call& call);
  // The nodes that follow are that call's.
  void Resume(uint32_t call);
  // Knows what the two know, and what the warp has done until now.
  Node Add(uint8_t warp, Node a, Node b = 0);
  Node Join(Node a, Node b);

  uint32_t now() const { return first_ + nodes_.size() - 1; }
  // Null for a time so long ago that it is forgotten.
  const Call* CallAt(uint32_t time) const { return time < first_ ? nullptr : &calls_[nodes_[time - first_].call]; }
  // Whether the node knows of what a warp did at a time that is not forgotten.
  bool Knows(Node node, uint32_t time, uint32_t warp);

 private:
  struct Entry {
    uint32_t call;
    Node parents[2];
    uint8_t warp;
  };
  // `node` knows what a warp did before `until`.
  struct Answer {
    Node node = 0;
    uint32_t until = 0;
  };

  uint64_t ActorOf(uint32_t time, uint32_t warp) const { return CallAt(time)->block << 8 | warp; }

  std::vector<Call> calls_;
  uint32_t call_ = 0;
  std::deque<Entry> nodes_;
  Node first_ = 1;

  // The search from one node goes back only as far as has been asked.
  Node root_ = 0;
  std::vector<Node> open_;                          // A heap.
  std::unordered_map<uint64_t, uint32_t> reached_;  // By actor, its latest node.
  // The last for each actor. The next holder of a lock asks the same, and need not go further back than that.
  std::unordered_map<uint64_t, Answer> answers_;
};

}  // namespace aicsim::sim::check
