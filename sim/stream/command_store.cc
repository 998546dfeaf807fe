#include "sim/stream/command_store.h"

namespace aicsim::sim {

void CommandStore::Own(isa::VectorFunction& function) {
  const auto [records, is_new] = records_.try_emplace(function.digest);
  if (is_new) records->second = Keep(function.instrs);
  function.instrs = records->second;
  function.side_words = Keep(function.side_words);
}

const isa::Command& CommandStore::Keep(const isa::Command& command) {
  isa::Command& kept = Keep(std::span(&command, 1)).front();
  if (auto* function = std::get_if<isa::VectorFunction>(&kept)) {
    Own(*function);
  } else if (auto* work = std::get_if<isa::ThreadWork>(&kept)) {
    work->steps = Keep(work->steps);
    work->addresses = Keep(work->addresses);
  } else if (auto* scatter = std::get_if<isa::ScalarScatter>(&kept)) {
    scatter->groups = Keep(scatter->groups);
    scatter->parts = Keep(scatter->parts);
  } else if (auto* op = std::get_if<isa::TensorOp>(&kept)) {
    op->sources = Keep(op->sources);
    op->reads = Keep(op->reads);
    op->writes = Keep(op->writes);
    if (op->flow != nullptr) {
      isa::VectorFunction& flow = Keep(std::span(op->flow, 1)).front();
      Own(flow);
      op->flow = &flow;
    }
  }
  return kept;
}

}  // namespace aicsim::sim
