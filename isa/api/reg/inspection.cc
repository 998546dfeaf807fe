#include "isa/api/reg/inspection.h"

#include <algorithm>
#include <utility>

#include "isa/core/inspector.h"

namespace aicsim::isa::reg {
namespace {

// A narrower element lies in the slot of its lane that the call's variant names. A pair has half of it in each
// register.
InspectedCall::Operand LanesOf(const char* name, const InstrHead& call, DType dtype, const Register* from, int pitch) {
  const int registers = Bytes(dtype) > pitch ? 2 : 1;
  const int size = Bytes(dtype) / registers;
  const int offset = size < pitch ? call.variant() * size % pitch : 0;
  InspectedCall::Operand operand{name, dtype};
  for (uint32_t at = offset; at < kVectorBytes; at += pitch) {
    for (int i = 0; i < registers; ++i)
      operand.bytes.insert(operand.bytes.end(), from[i].data() + at, from[i].data() + at + size);
  }
  return operand;
}

}  // namespace

void Inspected(InstrHead call, const Register* dst, const Register* a, const Register* b, uint64_t scalar,
               const Mask& mask, const std::function<void()>& compute) {
  const Form form = Info(call.op).form;
  const bool reduces = form == Form::kReduce;
  const DType from = call.source_dtype;
  const int pitch =
      (reduces ? Bytes(from) : std::max(Bytes(call.dtype), Bytes(from))) / (call.Has(Instr::kPair) ? 2 : 1);
  InspectedCall seen{call.site, Info(call.op).name, FlowOf(call.op)};
  seen.sources.push_back(LanesOf(b == nullptr ? "src" : "src0", call, from, a, pitch));
  if (b != nullptr) seen.sources.push_back(LanesOf("src1", call, from, b, pitch));
  if (b == nullptr && (call.Has(Instr::kScalar) || call.op == Op::kMulsCast)) {
    const auto* bytes = reinterpret_cast<const std::byte*>(&scalar);
    seen.sources.push_back({"scalar", from, {bytes, bytes + std::min<size_t>(Bytes(from), sizeof scalar)}, true});
  }
  if (form == Form::kTernary) seen.sources.push_back(LanesOf("old dst", call, call.dtype, dst, pitch));
  const int source_offset = Bytes(from) < pitch ? call.variant() * Bytes(from) % pitch : 0;
  for (uint32_t at = source_offset; at < kVectorBytes; at += pitch) seen.enabled.push_back(mask.bits().Has(at));

  Inspector* const inspector = std::exchange(running->inspector, nullptr);
  compute();
  running->inspector = inspector;
  seen.results.push_back(
      LanesOf("dst", call, call.dtype, dst,
              reduces ? std::max(pitch, Bytes(call.dtype) / (call.Has(Instr::kPair) ? 2 : 1)) : pitch));
  inspector->Inspect(seen);
}

}  // namespace aicsim::isa::reg
