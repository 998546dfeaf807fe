// On the 950 a memory-based call is a loop over its repeats: a tail mask if it counts elements, a load of each source,
// the operation and a store. The loops of the ops that only that API has are assumed.
#include <algorithm>

#include "isa/core/decode.h"
#include "sim/vector/calls.h"

namespace aicsim::sim::vector {
namespace {

using isa::DType;
using isa::Form;
using isa::Instr;
using isa::Op;
using Operand = isa::TensorOp::Operand;

DType UnsignedOf(int bytes) {
  return bytes == 1 ? DType::kU8 : bytes == 2 ? DType::kU16 : bytes == 4 ? DType::kU32 : DType::kU64;
}

class LibraryLoop {
 public:
  explicit LibraryLoop(const isa::TensorOp& op) : op_(op), lane_(op.destination.dtype) {
    for (const Operand& source : op.sources) {
      if (isa::Bits(source.dtype) > isa::Bits(lane_)) lane_ = source.dtype;
    }
    type_ = op.sources.empty() || op.op == Op::kSelect ? lane_ : op.sources.front().dtype;
  }

  Source Build() {
    mask_ = Add(op_.counted ? Op::kUpdateMask : Op::kCreateMask, {}, lane_, lane_).results[0];
    const Pair results = Compute(LoadSources());
    if (!ReducesToOne(op_)) Store(results);
    Statement loop{.instr = {op_.site, Op::kLoopTrip}, .operands = {op_.repeats}, .body = std::move(calls_)};
    calls_ = {std::move(loop)};
    if (ReducesToOne(op_)) ReduceThroughUb(results[0]);
    return {std::move(calls_), variables_, isa::Info(op_.op).form == Form::kTensor || ReducesToOne(op_)};
  }

 private:
  using Sources = std::array<Register, 3>;

  Statement& Add(Op op, const Sources& sources, DType to, DType from, uint8_t mode = 0) {
    Statement& call = calls_.emplace_back(Statement{
        .instr = {op_.site, op, to, from, mode}, .sources = {Pair{sources[0]}, {sources[1]}, {sources[2]}, {mask_}}});
    if (op == Op::kLoad || op == Op::kLoadMask) call.sources = {};
    for (int which = 0; which < 2; ++which) call.results[which] = ResultOf(call.instr, which, ++variables_);
    return call;
  }

  Register Access(Op op, const Operand& operand, const Sources& sources = {}) {
    const DType element = UnsignedOf(isa::Bytes(operand.dtype));
    const DType lane = UnsignedOf(isa::Bytes(lane_));
    const bool load = isa::Info(op).form == Form::kLoad;
    Statement& call = Add(op, sources, load ? lane : element, load ? element : lane);
    if (operand.block_stride != 1 && (op == Op::kLoad || op == Op::kStore)) {
      call.instr.op = load ? Op::kLoadBlocks : Op::kStoreBlocks;
      call.instr.mode = static_cast<uint8_t>(std::max(1, 8 * isa::Bytes(element) / isa::Bytes(lane)));
      call.instr.operand = operand.block_stride << Instr::kAddressBits;
    }
    for (uint32_t repeat = 0; repeat < op_.repeats; ++repeat) {
      call.operands.push_back((operand.address + repeat * operand.repeat_stride * isa::kBlockBytes) % kSpillAddress);
    }
    return call.results[0];
  }

  Sources LoadSources() {
    Sources loaded{};
    size_t slot = 0;
    for (const Operand& source : op_.sources) {
      if (source.dtype == DType::kBool && lane_ != DType::kBool) {
        choice_ = Access(Op::kLoadMask, source);
      } else if (slot < loaded.size()) {
        loaded[slot++] = Access(Op::kLoad, source);
      }
    }
    return loaded;
  }

  Pair Compute(const Sources& in) {
    const DType to = op_.destination.dtype;
    const auto cast = [&](Pair x, DType from, DType into) { return Add(Op::kCast, {x[0]}, into, from).results; };
    const auto scaled = [&](Pair x) {
      return Add(Op::kMul, {cast(x, type_, DType::kF32)[0]}, DType::kF32, DType::kF32, Instr::kScalar).results;
    };
    const auto plain = [&](Op op) { return Add(op, in, type_, type_).results; };
    if (ReducesToOne(op_)) {
      Statement& running = Add(op_.op == Op::kReduceSum ? Op::kAdd : Op::kMax, in, type_, type_);
      return running.sources[1] = running.results;
    }
    switch (op_.op) {
      case Op::kAddReluCast:
      case Op::kSubReluCast:
        return cast(plain(Op::kAddRelu), type_, to);
      case Op::kMulCast:
        return cast(plain(Op::kMul), type_, to);
      case Op::kAddDeqRelu:
        return Add(Op::kRelu, {cast(scaled(plain(Op::kAdd)), DType::kF32, to)[0]}, to, to).results;
      case Op::kCastDequant:
        return cast(cast(scaled({in[0]}), DType::kF32, DType::kS32), DType::kS32, to);
      case Op::kGatherElements:
      case Op::kGatherBlocks:
        return {Access(op_.op == Op::kGatherBlocks ? Op::kLoadGatheredBlocks : Op::kLoadGathered, op_.destination, in)};
      case Op::kGatherMask:
        return plain(Op::kSqueeze);
      default:
        break;
    }
    const Form form = isa::Info(op_.op).form;
    if (form == Form::kTensor) return {in[0]};
    Statement& call = Add(op_.op, in, form == Form::kCast ? to : type_, type_, op_.scalar_source ? Instr::kScalar : 0);
    if (choice_) call.sources[Instr::kMask] = {choice_};
    return call.results;
  }

  // These calls take a work buffer, so partial results are taken to pass through UB on their way to a second stage.
  void ReduceThroughUb(Register running) {
    const auto reduce = [&](Register value) { Store(Add(op_.op, {value}, type_, type_).results); };
    reduce(running);
    calls_.push_back({.instr = {op_.site, Op::kLocalMemBar}});
    calls_.back().instr.operand = isa::AccessKinds::kVectorStore | isa::AccessKinds::kVectorLoad
                                                                       << isa::AccessKinds::kHeldShift;
    reduce(Access(Op::kLoad, op_.destination));
  }

  void Store(Pair results) {
    Op op = Op::kStore;
    if (isa::Info(op_.op).form == Form::kReduce) op = Op::kStoreUnaligned;
    if (op_.op == Op::kGatherMask) op = Op::kStoreSqueezed;
    if (op_.op == Op::kScatterElements) op = Op::kStoreScattered;
    for (const Register value : results) {
      if (!value) continue;
      const Register state = Access(value.file == File::kMask ? Op::kStoreMask : op, op_.destination, {value});
      calls_.back().sources[1] = {state};  // Unaligned stores go on from one repeat to the next.
    }
  }

  const isa::TensorOp& op_;
  DType lane_;  // The widest operand's type.
  DType type_;  // The one that it computes on.
  Register mask_;
  Register choice_;  // A mask that is an operand.
  std::vector<Statement> calls_;
  uint32_t variables_ = 0;
};

}  // namespace

int64_t WrittenBytes(const isa::TensorOp& op) {
  int64_t total = 0;
  for (const isa::Region& region : op.writes) {
    auto bytes = static_cast<int64_t>(region.run_bytes);
    for (int axis = 0; axis < region.rank; ++axis) bytes *= region.axes[axis].count;
    total += bytes;
  }
  return total;
}

bool ReducesToOne(const isa::TensorOp& op) {
  return (op.op == Op::kReduceSum || op.op == Op::kReduceMax || op.op == Op::kReduceMin) && op.repeats > 1 &&
         WrittenBytes(op) == isa::Bytes(op.destination.dtype);
}

Source LibraryFunction(const isa::TensorOp& op) { return LibraryLoop(op).Build(); }

}  // namespace aicsim::sim::vector
