// Register allocation by linear scan. A variable takes the lowest free name, and one that does not fit lives in UB.
#include <algorithm>
#include <utility>

#include "sim/vector/passes.h"

namespace aicsim::sim::vector {
namespace {

// Node n reads at position 2n and writes at 2n + 1.
struct Lifetime {
  Register variable;
  size_t begin = 0;
  size_t end = 0;
  double uses = 0;  // Weighted by loop depth.
};

class Lifetimes {
 public:
  Lifetimes(const Program& program, uint32_t variables) : index_(variables + 1) { Visit(program, 1); }

  std::vector<Lifetime> in_order;  // Of their beginnings.

 private:
  struct Loop {
    size_t begin;
    std::vector<size_t> live_through;
  };

  void Visit(const Program& nodes, double weight) {
    constexpr double kTripsGuess = 16;
    for (const Node& node : nodes) {
      for (const Register source : node.sources) {
        if (source && index_[source.number] == 0 && !loops_.empty()) early_reads_.push_back(source);
        if (source && index_[source.number] != 0) Use(source, position_, weight);
      }
      for (const Register result : node.results) {
        if (result) Use(result, position_ + 1, weight);
      }
      position_ += 2;
      if (node.role != Role::kLoop) continue;
      loops_.push_back({position_});
      Visit(node.body, weight * kTripsGuess);
      EndLoop();
    }
  }

  void Use(Register variable, size_t position, double weight) {
    size_t& index = index_[variable.number];
    if (index == 0) {
      in_order.push_back({variable, position});
      index = in_order.size();
    }
    Lifetime& life = in_order[index - 1];
    life.end = position;
    life.uses += weight;
    const auto outside = std::ranges::find_if(loops_, [&](const Loop& loop) { return loop.begin > life.begin; });
    if (outside != loops_.end()) outside->live_through.push_back(index - 1);
  }

  void EndLoop() {
    for (const size_t index : loops_.back().live_through) in_order[index].end = position_;
    if (loops_.size() == 1 && !early_reads_.empty()) {  // What an earlier trip wrote lives round the whole nest.
      for (const Register variable : std::exchange(early_reads_, {})) {
        if (index_[variable.number] == 0) continue;
        Lifetime& life = in_order[index_[variable.number] - 1];
        life.begin = loops_.back().begin - 1;
        life.end = position_;
      }
    }
    loops_.pop_back();
  }

  std::vector<size_t> index_;  // By variable: 1 + its place in `in_order`.
  std::vector<Loop> loops_;
  std::vector<Register> early_reads_;
  size_t position_ = 0;
};

struct Allocation {
  std::vector<uint32_t> names;  // By variable.
  std::vector<Register> spilled;
};

// Variables above `spillable` hold spilled values for one instruction.
Allocation Scan(const UnitSpec& spec, const Program& program, uint32_t variables, uint32_t spillable) {
  std::vector<Lifetime> lives = Lifetimes(program, variables).in_order;
  std::ranges::stable_sort(lives, {}, &Lifetime::begin);
  const std::array<size_t, 3> name_counts = {static_cast<size_t>(spec.vector_names),
                                             static_cast<size_t>(spec.mask_names),
                                             static_cast<size_t>(spec.state_names)};
  std::array<std::vector<const Lifetime*>, 3> holders;  // By File, then by name.
  Allocation allocation{std::vector<uint32_t>(variables + 1)};
  const auto worth = [&](const Lifetime* life) {
    return std::pair(life->variable.number > spillable, life->uses / static_cast<double>(life->end - life->begin + 1));
  };
  for (const Lifetime& life : lives) {
    const auto file = static_cast<size_t>(life.variable.file);
    std::vector<const Lifetime*>& held = holders[file];
    auto name = std::ranges::find_if(held, [&](const Lifetime* holder) { return holder->end < life.begin; });
    if (life.variable.file == File::kState) {  // As it is not renamed, it takes the name that has rested longest.
      name = held.size() < name_counts[file] ? held.end() : std::ranges::min_element(held, {}, &Lifetime::end);
    }
    if (name == held.end() && held.size() < name_counts[file]) name = held.insert(name, &life);
    if (name == held.end()) {
      name = std::ranges::min_element(held, {}, worth);
      const Lifetime* loser = worth(&life) < worth(*name) ? &life : *name;
      if (loser->variable.number <= spillable) {
        allocation.spilled.push_back(loser->variable);
        if (loser == &life) continue;
      }
    }
    *name = &life;
    allocation.names[life.variable.number] = static_cast<uint32_t>(name - held.begin()) + 1;
  }
  return allocation;
}

// Stores after each write and reloads before each read, with a barrier before every one, as the vendor's compiler does.
class Spiller {
 public:
  Spiller(const UnitSpec& spec, uint32_t& variables) : spec_(spec), variables_(variables), slot_(variables + 1) {}

  int count() const { return static_cast<int>(count_); }

  void Spill(Program& program, const std::vector<Register>& spilled) {
    for (const Register variable : spilled) slot_[variable.number] = ++count_;
    Rewrite(program);
  }

 private:
  bool InMemory(Register variable) const { return variable.number < slot_.size() && slot_[variable.number] != 0; }

  void Rewrite(Program& nodes) {
    Program result;
    for (Node& node : nodes) {
      Rewrite(node.body);
      for (const Register source : node.sources) {
        if (InMemory(source)) std::ranges::replace(node.sources, source, Move(Role::kLoad, source, node, result));
      }
      Program stores;
      for (Register& written : node.results) {
        if (InMemory(written)) written = Move(Role::kStore, written, node, stores);
      }
      result.push_back(std::move(node));
      std::ranges::move(stores, std::back_inserter(result));
    }
    nodes = std::move(result);
  }

  Register Move(Role role, Register variable, const Node& user, Program& out) {
    const bool load = role == Role::kLoad;
    const bool mask = variable.file == File::kMask;
    const Register temporary{++variables_, variable.file};
    const uint16_t bytes = mask ? 32 : 256;
    const char* mnemonic = load ? (mask ? "PLD" : "VLD") : (mask ? "PST" : "VST");
    out.push_back(BarrierNode(Only(load ? Role::kStore : Role::kLoad), Only(role), user.site));
    Node& node =
        out.emplace_back(Node{.role = role,
                              .opcode = spec_.Require(mnemonic, isa::DType::kU32, isa::DType::kU32),
                              .site = user.site,
                              .operands = {(kSpillAddress + 256 * slot_[variable.number]) & Node::kAddressMask},
                              .footprint = {bytes}});
    (load ? node.results[0] : node.sources[0]) = temporary;
    return temporary;
  }

  const UnitSpec& spec_;
  uint32_t& variables_;
  std::vector<uint32_t> slot_;  // By variable, from 1.
  uint32_t count_ = 0;
};

}  // namespace

int ExcessPressure(const UnitSpec& spec, const Program& program, uint32_t variables) {
  return static_cast<int>(Scan(spec, program, variables, variables).spilled.size());
}

int AllocateRegisters(const UnitSpec& spec, Program& program, uint32_t variables) {
  const uint32_t spillable = variables;
  Spiller spiller(spec, variables);
  Allocation allocation = Scan(spec, program, variables, spillable);
  while (!allocation.spilled.empty()) {
    spiller.Spill(program, allocation.spilled);
    allocation = Scan(spec, program, variables, spillable);
  }
  const auto rename = [&](Register& used) { used.number = allocation.names[used.number]; };
  ForEachNode(program, [&](Node& node) {
    std::ranges::for_each(node.sources, rename);
    std::ranges::for_each(node.results, rename);
  });
  return spiller.count();
}

}  // namespace aicsim::sim::vector
