#include "sim/vector/lowering.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "isa/core/decode.h"
#include "sim/vector/emitter.h"
#include "sim/vector/passes.h"

namespace aicsim::sim::vector {
namespace {

using isa::Instr;
using isa::Op;

Footprint FootprintOf(const Instr& instr) {
  if (instr.op == Op::kLoadBlocks || instr.op == Op::kStoreBlocks) {
    return {.blocks = static_cast<uint16_t>(isa::VariantOf(instr)),
            .stride_blocks = static_cast<uint16_t>(isa::ExtentOf(instr))};
  }
  if (isa::IsIndexed(instr)) return {isa::kVectorBytes};
  return {static_cast<uint16_t>(std::max(isa::SpanBytes(instr), 1U))};
}

Accesses AccessesOf(uint32_t kinds) {
  return ((kinds & isa::AccessKinds::kVectorLoad) != 0 ? Only(Role::kLoad) : 0) |
         ((kinds & isa::AccessKinds::kVectorStore) != 0 ? Only(Role::kStore) : 0);
}

// Chooses the instructions of each call.
class Selector {
 public:
  Selector(const UnitSpec& spec, uint32_t variables) : variables(variables), spec_(spec) {}

  Program Select(const std::vector<Statement>& calls) {
    Program out;
    for (const Statement& call : calls) {
      if (call.instr.op == Op::kLoopTrip) {
        out.push_back({.role = Role::kLoop,
                       .site = call.instr.site,
                       .operands = call.operands,
                       .body = Select(call.body),
                       .software = (call.instr.mode & isa::LoopMode::kSoftware) != 0,
                       .unroll = static_cast<uint8_t>(call.instr.mode & isa::LoopMode::kUnrollFully)});
      } else if (call.instr.op == Op::kLocalMemBar) {
        const uint32_t kinds = call.instr.operand;
        out.push_back(
            BarrierNode(AccessesOf(kinds), AccessesOf(kinds >> isa::AccessKinds::kHeldShift), call.instr.site));
        out.back().operands = call.operands;
      } else {
        SelectCall(call, out);
      }
    }
    return out;
  }

  uint32_t variables;
  bool assumed = false;

 private:
  void SelectCall(const Statement& call, Program& out) {
    const size_t first = out.size();
    const Pair old = call.sources[Instr::kOld];
    const bool selects = isa::IsMerging(call.instr) && call.instr.op != Op::kMove && !isa::IsAccess(call.instr);
    Emitter emit(spec_, call, variables, out);
    Pair results = IsSequence(call.instr) ? EmitSequence(call, emit) : EmitInstruction(call, selects, emit);
    assumed |= emit.assumed;
    for (size_t which = 0; which < results.size(); ++which) {
      if (!call.results[which] || !results[which]) continue;
      if (selects && call.results[which].file == File::kVector) {
        results[which] = emit.Select(call.sources[Instr::kMask][0], results[which], old[which]);
      }
      for (size_t at = first; at < out.size(); ++at) {
        std::ranges::replace(out[at].results, results[which], call.results[which]);
        std::ranges::replace(out[at].sources, results[which], call.results[which]);
      }
    }
  }

  Pair EmitInstruction(const Statement& call, bool selects, Emitter& emit) {
    const Instr& instr = call.instr;
    const bool reads_old = !selects || isa::FormOf(instr) == isa::Form::kTernary;
    // Accesses are timed by the width of their elements in UB, and conversions by both types.
    const isa::DType from = isa::IsStore(instr) ? instr.dtype : instr.source_dtype;
    const isa::DType to = isa::FormOf(instr) == isa::Form::kCast ? instr.dtype : from;
    Node& node =
        emit.Append(MnemonicOf(call), from, to,
                    {call.sources[0][0], call.sources[1][0], reads_old ? call.sources[Instr::kOld][0] : Register()});
    for (size_t which = 0; which < node.results.size(); ++which) {
      if (call.results[which]) node.results[which] = emit.Fresh(call.results[which].file);
    }
    if (node.IsAccess()) node.footprint = FootprintOf(instr);
    if (isa::PostUpdates(instr)) node.pointer = pointers_++ % UINT8_MAX + 1;
    if (instr.op == Op::kUpdateMask && instr.operand == 0) node.steady_loops = 0;  // It counts down.
    if (instr.op == Op::kCreateMask || instr.op == Op::kDuplicate) {
      node.constant = uint64_t{instr.operand} << 32 | static_cast<uint32_t>(instr.op) << 16 |
                      static_cast<uint32_t>(instr.dtype) << 8 | instr.mode;
    }
    return node.results;
  }

  const UnitSpec& spec_;
  uint32_t pointers_ = 0;
};

// Loops beyond the depth of the loop unit, counted from the innermost, are left to the scalar unit. Returns the depth.
int LimitHardwareLoops(Program& nodes, int limit) {
  int deepest = 0;
  for (Node& node : nodes) {
    if (node.role != Role::kLoop) continue;
    const int depth = LimitHardwareLoops(node.body, limit) + 1;
    node.software |= depth > limit;
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

// Hoisting and interleaving both take registers, and the compiler gives them up before it spills.
struct Effort {
  int hoisted;
  int interleaved;
};
constexpr Effort kEfforts[] = {{INT_MAX, 8}, {INT_MAX, 4}, {INT_MAX, 2}, {INT_MAX, 1}, {16, 1}, {8, 1}, {0, 1}};

struct Attempt {
  Program program;
  uint32_t variables;
  int excess = INT_MAX;
};

}  // namespace

Lowered Lower(const UnitSpec& spec, const Source& source) {
  Selector selector(spec, source.variables);
  Program plain = selector.Select(source.calls);
  DissolveSingleTrips(plain);

  Attempt best;
  for (const auto [hoisted, interleaved] : kEfforts) {
    Attempt attempt{plain, selector.variables};
    Hoist(attempt.program, attempt.variables, hoisted);
    RemoveDeadCode(attempt.program, attempt.variables);
    Unroll(attempt.program, attempt.variables, interleaved);
    attempt.excess = ExcessPressure(spec, attempt.program, attempt.variables);
    if (attempt.excess < best.excess) best = std::move(attempt);
    if (best.excess == 0) break;
  }
  const int spills = AllocateRegisters(spec, best.program, best.variables);
  LimitHardwareLoops(best.program, spec.loop_depth);
  SetUpPointers(best.program);
  return {std::move(best.program), spills, source.assumed || selector.assumed};
}

}  // namespace aicsim::sim::vector
