#include "sim/vector/program.h"

#include <algorithm>
#include <bitset>
#include <functional>
#include <utility>

namespace aicsim::sim::vector {

void Condense(std::vector<uint32_t>& operands) {
  if (operands.size() > 1 && std::ranges::adjacent_find(operands, std::not_equal_to()) == operands.end()) {
    operands = std::vector{operands.front()};
  }
}

Node BarrierNode(Accesses awaited, Accesses held, isa::Site site) {
  return {.role = Role::kBarrier, .opcode = {"MEMBAR"}, .site = site, .awaited = awaited, .held = held};
}

void SetUpPointers(Program& program) {
  std::bitset<256> ready;
  Program result;
  const auto set_up = [&](Node& user) {
    const uint8_t pointer = std::exchange(user.pointer, 0);
    if (pointer == 0 || ready[pointer]) return;
    ready[pointer] = true;
    result.push_back({.role = Role::kScalar, .opcode = {"SMOV"}, .site = user.site});
  };
  result.reserve(program.size());
  for (Node& node : program) {
    if (node.role == Role::kLoop) {
      ready.reset();
      for (Node& inner : node.body) set_up(inner);
      SetUpPointers(node.body);
    }
    set_up(node);
    result.push_back(std::move(node));
  }
  program = std::move(result);
}

}  // namespace aicsim::sim::vector
