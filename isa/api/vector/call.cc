// One call of the vector unit: whether the chip has it, the bytes that it touches, and its command.
#include <fmt/core.h>

#include <algorithm>

#include "isa/api/vector/engine.h"

namespace aicsim::isa {
namespace {

constexpr uint32_t kResultFlag = 14;  // An id that neither kernels nor queues use.

constexpr DTypeSet DTypesOn910B(Op op) {
  constexpr DTypeSet kFloats = DType::kF16 | DType::kF32;
  constexpr DTypeSet kWords = DType::kS16 | DType::kU16;
  constexpr DTypeSet kIntegers = kWords | DType::kS32 | DType::kU32;
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kMax:
    case Op::kMin:
    case Op::kArange:
      return kFloats | DType::kS16 | DType::kS32;
    case Op::kAbs:
    case Op::kDiv:
    case Op::kExp:
    case Op::kLn:
    case Op::kSqrt:
    case Op::kReciprocalCoarse:
    case Op::kRsqrtCoarse:
    case Op::kLeakyRelu:
    case Op::kAxpy:
    case Op::kMulAddDst:
    case Op::kMulDstAdd:
    case Op::kMulAddRelu:
    case Op::kSelect:
    case Op::kReduceSum:
    case Op::kReduceMax:
    case Op::kReduceMin:
    case Op::kBlockSum:
    case Op::kBlockMax:
    case Op::kBlockMin:
    case Op::kPairSum:
    case Op::kSort32:
    case Op::kMergeSort:
      return kFloats;
    case Op::kRelu:
    case Op::kCompare:
      return kFloats | DType::kS32;
    case Op::kAddRelu:
    case Op::kSubRelu:
    case Op::kAddReluCast:
    case Op::kSubReluCast:
      return kFloats | DType::kS16;
    case Op::kMulCast:
      return DType::kF16;
    case Op::kAnd:
    case Op::kOr:
    case Op::kNot:
      return kWords;
    case Op::kShiftLeft:
    case Op::kShiftRight:
    case Op::kShiftRightRound:
      return kIntegers;
    case Op::kDuplicate:
    case Op::kMove:
    case Op::kBroadcastBlocks:
    case Op::kGatherElements:
    case Op::kGatherBlocks:
    case Op::kGatherMask:
      return kIntegers | kFloats | DType::kBF16;
    case Op::kCast:
    case Op::kCastDequant:
    case Op::kAddDeqRelu:
    case Op::kTranspose:
    case Op::kTransposeBlocks:
      return Info(op).dtypes;
    default:
      return {};
  }
}

bool Intersect(const Region& a, const Region& b) {
  const Extent first = ExtentOf(a);
  const Extent second = ExtentOf(b);
  const int64_t distance = b.address - a.address;
  return first.low < distance + second.high && distance + second.low < first.high;
}

}  // namespace

VectorCall::VectorCall(Call call, Op op, DType dtype) : Checks(call), command{call.site, call.api, op} {
  if (!Info(op).dtypes.Has(dtype) || (core.arch == Arch::k910B && !DTypesOn910B(op).Has(dtype))) {
    Lacks(fmt::format("{} of {}", call.api, Name(dtype)));
  }
  state.work.reads.clear();
  state.work.writes.clear();
}

void VectorCall::Access(std::vector<Region>& regions, const char* operand, UbRef start, const Region& region,
                        uint32_t alignment) {
  const int64_t offset = region.address;
  const Extent extent = ExtentOf(region);
  in_bounds_ = in_bounds_ && InUb(operand, start, {offset + extent.low, offset + extent.high}, alignment);
  regions.push_back(region);
  regions.back().address += static_cast<int32_t>(start.address);
}

void VectorCall::AccessRun(std::vector<Region>& regions, const char* operand, UbRef start, int64_t bytes,
                           uint32_t alignment) {
  in_bounds_ = in_bounds_ && InUb(operand, start, {0, bytes}, alignment);
  static constexpr Region kEmpty;  // Copying it is quicker than the string instruction that would clear a new one.
  Region& region = regions.emplace_back(kEmpty);
  region.address = start.address;
  region.run_bytes = bytes;
}

void VectorCall::Read(const char* operand, UbRef start, const Region& region, uint32_t alignment) {
  Access(state.work.reads, operand, start, region, alignment);
}

void VectorCall::Write(const char* operand, UbRef start, const Region& region, uint32_t alignment) {
  Access(state.work.writes, operand, start, region, alignment);
}

void VectorCall::RequireDisjoint() const {
  for (const Region& write : state.work.writes) {
    if (std::ranges::any_of(state.work.reads, [&](const Region& read) { return Intersect(read, write); })) {
      return Report(FaultKind::kOperandOverlap, fmt::format("{}'s destination overlaps its source", call.api),
                    "give the result a buffer of its own: this call does not work in place");
    }
  }
}

void VectorCall::DescribeSource(DType dtype, UbRef at, uint32_t block_stride, uint32_t repeat_stride) {
  sources_[command.sources.size()] = {dtype, at.address, block_stride, repeat_stride};
  command.sources = {sources_.data(), command.sources.size() + 1};
}

bool VectorCall::Issue() {
  if (!in_bounds_) return false;
  command.reads = state.work.reads;
  command.writes = state.work.writes;
  core.Emit(command);
  return true;
}

const VectorModes& AwaitVectorUnit(Site site) {
  Core& core = Core::Running(site);
  core.Emit(Sync{site, Sync::Kind::kSet, Pipe::kVector, Pipe::kScalar, Sync::Origin::kLibrary, kResultFlag});
  core.Emit(Sync{site, Sync::Kind::kWait, Pipe::kScalar, Pipe::kVector, Sync::Origin::kLibrary, kResultFlag});
  return core.tensor_state().vector;
}

std::byte* VectorCall::Scratch(int index, size_t bytes) const {
  std::vector<std::byte>& scratch = state.work.scratch[index];
  if (scratch.size() < bytes + lanes::kLoopBytes) scratch.resize(bytes + lanes::kLoopBytes);
  return scratch.data();
}

bool VectorCall::HasWork(int64_t amount) const {
  if (amount == 0 && core.arch == Arch::k950) {
    core.Report({.kind = FaultKind::kParamRange,
                 .site = call.site,
                 .message = fmt::format(
                     "{} is given no elements, and the 950 does not promise that it then does nothing", call.api),
                 .fix = "skip the call when there is no work",
                 .severity = Severity::kWarning});
  }
  return amount > 0;
}

}  // namespace aicsim::isa
