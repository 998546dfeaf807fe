#include "sim/vector/passes.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <utility>

#include "isa/record/instr.h"

namespace aicsim::sim::vector {
namespace {

bool IsLoop(const Node& node) { return node.role == Role::kLoop; }
bool AlwaysRuns(const Node& node) { return node.operands.size() <= 1; }

void LeaveLoop(Node& node) {
  if (node.steady_loops != Node::kConstant && node.steady_loops > 0) --node.steady_loops;
}

// How many nodes assign each variable.
std::vector<int> CountWriters(const Program& program, uint32_t variables) {
  std::vector<int> writers(variables + 1);
  ForEachNode(program, [&](const Node& node) {
    for (const Register result : node.results) writers[result.number] += result ? 1 : 0;
  });
  return writers;
}

void EraseUnless(Program& program, const std::vector<bool>& needed) {
  for (Node& node : program) EraseUnless(node.body, needed);
  std::erase_if(program, [&](const Node& node) {
    if (IsLoop(node)) return node.body.empty();
    const bool pure = node.role == Role::kCompute || node.role == Role::kLoad;
    return pure && !needed[node.results[0].number] && !needed[node.results[1].number];
  });
}

class Hoister {
 public:
  Hoister(const Program& program, uint32_t variables, int limit)
      : writers_(CountWriters(program, variables)), written_in_(variables + 1), limit_(limit) {}

  void Visit(Program& nodes) {
    if (std::ranges::none_of(nodes, IsLoop)) return;
    Program result;
    for (Node& node : nodes) {
      if (IsLoop(node)) MoveOut(node, result);
      result.push_back(std::move(node));
    }
    nodes = std::move(result);
  }

  void ShareConstants(Program& program) {
    std::map<std::pair<uint64_t, uint32_t>, Register> known;  // By constant and mask.
    std::vector<Register> same(writers_.size());
    const auto replace = [&](Node& node) {
      for (Register& source : node.sources) source = same[source.number] ? same[source.number] : source;
    };
    for (Node& node : program) {
      replace(node);
      if (node.constant == 0 || node.steady_loops != Node::kConstant || writers_[node.results[0].number] != 1 ||
          writers_[node.sources[0].number] > 1) {
        continue;
      }
      const std::pair<uint64_t, uint32_t> key(node.constant, node.sources[0].number);
      same[node.results[0].number] = known.try_emplace(key, node.results[0]).first->second;
    }
    ForEachNode(program, replace);
  }

 private:
  void MoveOut(Node& loop, Program& before) {
    Visit(loop.body);
    const int id = ++loops_;
    ForEachNode(loop.body, [&](const Node& node) {
      for (const Register result : node.results) written_in_[result.number] = id;
    });
    const auto changes = [&](Register source) { return source && written_in_[source.number] == id; };
    const auto reassigned = [&](Register result) { return writers_[result.number] > 1; };
    Program body;
    int moved = 0;
    for (Node& node : loop.body) {
      const bool invariant = moved < limit_ && node.role == Role::kCompute && node.steady_loops > 0 &&
                             AlwaysRuns(node) && std::ranges::none_of(node.sources, changes) &&
                             std::ranges::none_of(node.results, reassigned);
      if (invariant) {
        for (const Register result : node.results) written_in_[result.number] = 0;
        LeaveLoop(node);
        ++moved;
      }
      (invariant ? before : body).push_back(std::move(node));
    }
    loop.body = std::move(body);
  }

  const std::vector<int> writers_;
  std::vector<int> written_in_;  // The loop in hand, if it assigns the variable.
  const int limit_;
  int loops_ = 0;
};

// How often each variable is read.
using Reads = std::unordered_map<uint32_t, int>;
Reads CountReads(const Program& program) {
  Reads reads;
  ForEachNode(program, [&](const Node& node) {
    for (const Register source : node.sources) ++reads[source.number];
  });
  return reads;
}

class Unroller {
 public:
  Unroller(const Node& loop, const Reads& all_reads, uint32_t& variables, uint32_t width)
      : loop_(loop), all_reads_(all_reads), own_reads_(CountReads(loop.body)), variables_(variables), width_(width) {}

  // Appends the unrolled loop, then one for the trips that are left over.
  void AppendTo(Program& out, uint64_t runs, uint32_t copies) {
    // Which trips of the original each copy takes; the last entry is for those left over.
    std::vector<std::vector<uint64_t>> trips(copies + 1);
    Node main{.role = Role::kLoop, .site = loop_.site, .software = loop_.software};
    Node rest = main;
    for (uint64_t run = 0, trip = 0; run < runs; ++run) {
      const uint32_t count = loop_.Operand(run) == Node::kNotRun ? 0 : loop_.Operand(run);
      main.operands.push_back(count < copies ? Node::kNotRun : count / copies);
      rest.operands.push_back(count % copies == 0 ? Node::kNotRun : count % copies);
      for (uint32_t i = 0; i < count; ++i) trips[i < count - count % copies ? i % copies : copies].push_back(trip++);
    }
    if (!trips.front().empty()) main.body = Interleave(trips, copies);
    for (const Node& node : loop_.body) {
      if (!trips.back().empty()) rest.body.push_back(CopyFor(node, trips.back()));
    }
    for (Node* loop : {&main, &rest}) {
      Condense(loop->operands);
      if (!loop->body.empty()) out.push_back(std::move(*loop));
    }
  }

 private:
  static Node CopyFor(const Node& node, const std::vector<uint64_t>& trips) {
    Node copy = node;
    if (AlwaysRuns(node)) return copy;
    copy.operands.clear();
    for (const uint64_t trip : trips) copy.operands.push_back(node.operands[trip]);
    return copy;
  }

  // A variable that is read before it is written carries a value from trip to trip, so the nodes that use it stay
  // together in each copy. So does a body with a barrier.
  void FindCarried() {
    const Program& body = loop_.body;
    std::unordered_map<uint32_t, size_t> first_read;
    reach_.resize(body.size());
    for (size_t at = 0; at < body.size(); ++at) {
      reach_[at] = at;
      if (body[at].role == Role::kBarrier) reach_[0] = body.size() - 1;
      for (const Register source : body[at].sources) {
        if (source && !local_.contains(source.number)) first_read.try_emplace(source.number, at);
      }
      for (const Register result : body[at].results) {
        if (const auto read = first_read.find(result.number); read != first_read.end()) {
          carried_.try_emplace(result.number, read->second);
        } else if (result) {
          local_.try_emplace(result.number, local_.size());
        }
      }
      const auto extend = [&](Register used) {
        const auto carried = carried_.find(used.number);
        if (carried != carried_.end()) reach_[carried->second] = std::max(reach_[carried->second], at);
      };
      std::ranges::for_each(body[at].sources, extend);
      std::ranges::for_each(body[at].results, extend);
    }
  }

  Program Interleave(const std::vector<std::vector<uint64_t>>& trips, uint32_t copies) {
    FindCarried();
    const uint32_t base = variables_ + 1;
    variables_ += copies * local_.size();
    Program body;
    const auto append = [&](size_t at, uint32_t copy) {
      const auto rename = [&](Register& used) {  // The last copy keeps the names that later code reads.
        const auto local = local_.find(used.number);
        if (local == local_.end() || (copy + 1 == copies && IsReadOutside(used.number))) return;
        used.number = base + copy * local_.size() + local->second;
      };
      Node& node = body.emplace_back(CopyFor(loop_.body[at], trips[copy]));
      std::ranges::for_each(node.sources, rename);
      std::ranges::for_each(node.results, rename);
    };
    for (uint32_t group = 0; group < copies; group += width_) {
      for (size_t begin = 0, end = 0; begin < reach_.size(); begin = end) {
        for (size_t last = begin; end <= last; ++end) last = std::max(last, reach_[end]);
        for (uint32_t copy = group; copy < std::min(copies, group + width_); ++copy) {
          for (size_t at = begin; at < end; ++at) append(at, copy);
        }
      }
    }
    return body;
  }

  bool IsReadOutside(uint32_t variable) {
    const auto all = all_reads_.find(variable);
    return all != all_reads_.end() && all->second > own_reads_[variable];
  }

  const Node& loop_;
  const Reads& all_reads_;
  Reads own_reads_;
  uint32_t& variables_;
  const uint32_t width_;
  std::unordered_map<uint32_t, size_t> local_;    // Variables that live within one trip, numbered from 0.
  std::unordered_map<uint32_t, size_t> carried_;  // The others that the body writes, and where it first reads them.
  std::vector<size_t> reach_;                     // For each node, the last that must stay with it.
};

uint64_t TripsOf(const Node& loop, uint64_t runs) {
  uint64_t trips = 0;
  for (uint64_t run = 0; run < runs; ++run) trips += loop.Operand(run) == Node::kNotRun ? 0 : loop.Operand(run);
  return trips;
}

// A bare pragma needs a constant trip count.
uint32_t CopiesOf(const Node& loop) {
  constexpr uint32_t kMostNodes = 1 << 14;
  uint32_t copies = loop.unroll;
  if (loop.unroll == isa::LoopMode::kUnrollFully) copies = AlwaysRuns(loop) ? loop.Operand(0) : 1;
  return copies * loop.body.size() > kMostNodes || std::ranges::any_of(loop.body, IsLoop) ? 1 : copies;
}

void UnrollIn(Program& nodes, uint64_t trips, const Reads& reads, uint32_t& variables, uint32_t width) {
  Program result;
  for (Node& node : nodes) {
    if (IsLoop(node)) UnrollIn(node.body, TripsOf(node, trips), reads, variables, width);
    if (const uint32_t copies = CopiesOf(node); copies > 1) {
      Unroller(node, reads, variables, width).AppendTo(result, trips, copies);
    } else {
      result.push_back(std::move(node));
    }
  }
  nodes = std::move(result);
  DissolveSingleTrips(nodes);
}

}  // namespace

void DissolveSingleTrips(Program& program) {
  if (std::ranges::none_of(program, IsLoop)) return;
  Program result;
  for (Node& node : program) {
    DissolveSingleTrips(node.body);
    if (IsLoop(node) && AlwaysRuns(node) && node.Operand(0) == 1) {
      std::ranges::for_each(node.body, LeaveLoop);
      std::ranges::move(node.body, std::back_inserter(result));
    } else {
      result.push_back(std::move(node));
    }
  }
  program = std::move(result);
}

void RemoveDeadCode(Program& program, uint32_t variables) {
  std::vector<const Node*> nodes;
  ForEachNode(program, [&](const Node& node) { nodes.push_back(&node); });
  std::vector<bool> needed(variables + 1);
  for (bool grew = true; std::exchange(grew, false);) {
    for (auto at = nodes.rbegin(); at != nodes.rend(); ++at) {
      const Node& node = **at;
      if (node.role != Role::kStore && !needed[node.results[0].number] && !needed[node.results[1].number]) continue;
      for (const Register source : node.sources) {
        if (source && !needed[source.number]) grew = needed[source.number] = true;
      }
    }
  }
  EraseUnless(program, needed);
}

void Hoist(Program& program, uint32_t variables, int limit) {
  Hoister hoister(program, variables, limit);
  hoister.Visit(program);
  if (limit > 0) hoister.ShareConstants(program);
}

void Unroll(Program& program, uint32_t& variables, int width) {
  UnrollIn(program, 1, CountReads(program), variables, width);
}

}  // namespace aicsim::sim::vector
