// The values that go into and come out of each call, for debugging. They are gathered only while a core has an
// inspector, so an ordinary run pays nothing. Users' files do not include this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "isa/numbers/dtype.h"
#include "isa/record/op.h"
#include "isa/record/site.h"

namespace aicsim::isa {

struct InspectedCall {
  struct Operand {
    const char* name = "";
    DType dtype = DType::kU8;
    std::vector<std::byte> bytes;  // Its elements, side by side.
    bool is_scalar = false;

    size_t size() const { return bytes.size() / Bytes(dtype); }
  };
  enum class Flow : uint8_t {
    kLanewise,  // Element i of the result is computed from element i of each source.
    kMixed,     // Any result may be computed from any element.
    kMoved,     // Nothing is computed: elements are moved, chosen, or taken as bits.
  };

  Site site;
  const char* api = "";
  Flow flow = Flow::kMoved;
  std::vector<Operand> sources;
  std::vector<Operand> results;
  std::vector<bool> enabled;  // By element of the sources; empty if all are.
  int thread = -1;            // Of SIMT code, whose operands have one element.
};

// Of the reductions, only sums compute.
constexpr InspectedCall::Flow FlowOf(Op op) {
  using enum InspectedCall::Flow;
  const Form form = Info(op).form;
  if (op == Op::kReduceSum || op == Op::kBlockSum || op == Op::kPairSum) return kMixed;
  const bool computes = form == Form::kUnary || form == Form::kBinary || form == Form::kTernary ||
                        form == Form::kCast || op == Op::kAddReluCast || op == Op::kSubReluCast || op == Op::kMulCast ||
                        op == Op::kAddDeqRelu;
  return computes && !Is(op, kBitwise) ? kLanewise : kMoved;
}

class Inspector {
 public:
  virtual ~Inspector() = default;
  // On the thread of the core that made the call, which is `running`.
  virtual void Inspect(const InspectedCall& call) = 0;
};

}  // namespace aicsim::isa
