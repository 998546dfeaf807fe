// On the 950 a memory-based call is a loop over its repeats: a tail mask if it counts elements, a load of each source,
// the operation and a store.
#include <algorithm>

#include "isa/decode.h"
#include "sim/vector/calls.h"

namespace aicsim::sim::vector {
namespace {

using isa::DType;
using isa::Form;
using isa::Instr;
using isa::Op;
using Operand = isa::TensorOp::Operand;

DType UnsignedOf(int bytes) {
  return std::array{DType::kU8, DType::kU16, DType::kU32, DType::kU64}[bytes < 8 ? bytes / 2 : 3];
}

class LibraryLoop {
 public:
  explicit LibraryLoop(const isa::TensorOp& op) : op_(op), lane_(op.destination.dtype) {
    for (const Operand& source : op.sources) {
      if (isa::Bits(source.dtype) > isa::Bits(lane_)) lane_ = source.dtype;
    }
  }

  Source Build() {
    const Register mask = Add(op_.counted ? Op::kUpdateMask : Op::kCreateMask, lane_, lane_, File::kMask).results[0];
    std::array<Pair, 4> sources{};
    sources[Instr::kMask] = {mask};
    size_t slot = 0;
    for (const Operand& source : op_.sources) {
      const bool is_mask = op_.op == Op::kSelect && isa::Bits(source.dtype) < isa::Bits(lane_);
      const Register loaded =
          Access(is_mask ? Op::kLoadMask : Op::kLoad, source, is_mask ? File::kMask : File::kVector).results[0];
      sources[is_mask ? Instr::kMask : std::min<size_t>(slot++, Instr::kOld)] = {loaded};
    }
    Store(Compute(sources), mask);
    Call loop{.instr = {op_.site, Op::kLoopTrip}, .operands = {op_.repeats}, .body = std::move(body_)};
    return {{std::move(loop)}, variables_};
  }

 private:
  Call& Add(Op op, DType to, DType from, File file) {
    return body_.emplace_back(Call{.instr = {op_.site, op, to, from}, .results = {Register{++variables_, file}}});
  }

  Call& Access(Op op, const Operand& operand, File file) {
    const DType element = UnsignedOf(isa::Bytes(operand.dtype));
    const DType lane = UnsignedOf(isa::Bytes(lane_));
    const bool load = isa::Info(op).form == Form::kLoad;
    Call& call = Add(op, load ? lane : element, load ? element : lane, file);
    if (operand.block_stride != 1 && (op == Op::kLoad || op == Op::kStore)) {
      call.instr.op = load ? Op::kLoadBlocks : Op::kStoreBlocks;
      call.instr.mode = static_cast<uint8_t>(std::max(1, 8 * isa::Bytes(element) / isa::Bytes(lane)));
      call.instr.operand = operand.block_stride << Instr::kAddressBits;
    }
    for (uint32_t repeat = 0; repeat < op_.repeats; ++repeat) {
      call.operands.push_back((operand.address + repeat * operand.repeat_stride * isa::kBlockBytes) % kSpillAddress);
    }
    return call;
  }

  Register Compute(const std::array<Pair, 4>& sources) {
    const Form form = isa::Info(op_.op).form;
    if (form == Form::kTensor) return sources[0][0];
    const DType from = op_.sources.empty() || form == Form::kSelect ? lane_ : op_.sources.front().dtype;
    const DType to = form == Form::kCast ? op_.destination.dtype : from;
    Call& call = Add(op_.op, to, from, form == Form::kCompare ? File::kMask : File::kVector);
    call.instr.mode = op_.scalar_source ? Instr::kScalar : 0;
    call.sources = sources;
    return call.results[0];
  }

  void Store(Register value, Register mask) {
    const bool reduces = isa::Info(op_.op).form == Form::kReduce;
    const Op op = value.file == File::kMask ? Op::kStoreMask : reduces ? Op::kStoreUnaligned : Op::kStore;
    Call& call = Access(op, op_.destination, File::kVector);
    call.results = {};
    call.sources = {Pair{value}, {}, {}, Pair{mask}};
  }

  const isa::TensorOp& op_;
  DType lane_;  // The widest operand's type.
  std::vector<Call> body_;
  uint32_t variables_ = 0;
};

}  // namespace

Source LibraryFunction(const isa::TensorOp& op) { return LibraryLoop(op).Build(); }

}  // namespace aicsim::sim::vector
