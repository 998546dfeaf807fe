#include "isa/api/vector/reduce.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/api/language/precision.h"
#include "isa/api/vector/engine.h"

namespace aicsim::isa {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

Op OpOf(ReduceType type, ReduceGroup group, Call call) {
  if (type == ReduceType::NONE || (group == ReduceGroup::kPair && type != ReduceType::SUM)) {
    Refuse(call, "this ReduceType", group == ReduceGroup::kPair ? "SUM" : "SUM, MAX and MIN");
  }
  return isa::OpOf(type, group == ReduceGroup::kPair    ? Op::kPairSum
                         : group == ReduceGroup::kBlock ? Op::kBlockSum
                                                        : Op::kReduceSum);
}

// Reduces any number of elements as one tree, in scratch that has room for them padded to a power of two.
[[gnu::noinline]] uint64_t ReduceAsTree(const SweptCall& call, DType dtype, const std::byte* elements, int64_t count) {
  const Op op = call.command.op;
  const int64_t padded = std::max<uint64_t>(std::bit_ceil<uint64_t>(count), 2);
  const uint64_t identity = lanes::Identity(op, dtype);
  std::byte* leaves = call.Scratch(2, padded * Bytes(dtype));
  std::memcpy(leaves, elements, count * Bytes(dtype));
  lanes::Fill(Bytes(dtype), leaves + count * Bytes(dtype), &identity, padded - count);
  uint64_t result = 0;
  lanes::Reduce(op, dtype, call.mode(), &result, leaves, padded, padded);
  return result;
}

// Adds `count` rows of `width` elements, one after another. A narrow row lies in scratch, where a whole step of the
// loop may be read.
[[gnu::noinline]] void AddInSequence(const SweptCall& call, DType dtype, void* sum, const std::byte* rows,
                                     int64_t count, int64_t width) {
  const int64_t row_bytes = width * Bytes(dtype);
  const int64_t step_bytes = std::max<int64_t>(row_bytes, lanes::kLoopBytes);
  std::array<std::byte, kVectorBytes> total;
  std::memcpy(total.data(), rows, step_bytes);
  for (int64_t i = 1, lanes = step_bytes / Bytes(dtype); i < count; ++i)
    lanes::Compute(Op::kAdd, dtype, call.mode(), total.data(), total.data(), rows + i * row_bytes, nullptr, lanes);
  std::memcpy(sum, total.data(), row_bytes);
}

bool KeepsExtreme(const SweptCall& call, const Stream& source) {
  return !call.state.vector.counter_mode && source.Adjoins() && source.repeat_stride_bytes == kVectorBytes;
}

// Keeps the extreme of all repeats and its place in the source, where the scalar unit can ask for them.
[[gnu::noinline]] void KeepExtreme(const SweptCall& call, const Stream& source, const std::byte* all,
                                   const std::byte* extremes) {
  VectorModes& modes = call.state.vector;
  modes.extreme_bits = ReduceAsTree(call, source.dtype, extremes, call.repeats());
  const int64_t repeat = lanes::FirstIndex(source.dtype, extremes, call.repeats(), &modes.extreme_bits);
  modes.extreme_index = repeat * source.repeat_stride_bytes / Bytes(source.dtype) +
                        lanes::FirstIndex(source.dtype, all + repeat * kVectorBytes, call.lanes(), &modes.extreme_bits);
}

// Stores one repeat's extreme, its index, or both.
void StoreExtreme(std::byte* to, ReduceOrder order, int element_bytes, const void* value, uint64_t index) {
  if (order == ReduceOrder::ORDER_ONLY_INDEX) return void(std::memcpy(to, &index, sizeof(uint32_t)));
  const bool index_first = order == ReduceOrder::ORDER_INDEX_VALUE;
  WithElementOf(element_bytes, [&]<class T>(T) {
    std::memcpy(to + (index_first ? sizeof(T) : 0), value, sizeof(T));
    if (order != ReduceOrder::ORDER_ONLY_VALUE) std::memcpy(to + (index_first ? 0 : sizeof(T)), &index, sizeof(T));
  });
}

// How many bytes of its work tensor a reduction of a whole tensor writes.
int64_t WorkBytes(const SweptCall& call, ReduceType type, bool counted, int element_bytes, bool with_index) {
  const int64_t repeats = call.repeats();
  if (call.chip().registers) {
    const bool in_registers =
        type != ReduceType::SUM || element_bytes == 8 || repeats <= (call.command.counted ? 4 : 1);
    return in_registers ? 0 : repeats * element_bytes;
  }
  if (type == ReduceType::SUM) return counted ? 0 : repeats * element_bytes;
  // Each stage gives a value and an index for each repeat. To find the index, the later stages are kept apart.
  int64_t stage = 2 * repeats * element_bytes;
  if (!with_index) return stage;
  int64_t bytes = 0;
  while (stage > 2 * element_bytes) {
    bytes += WholeBlocks(stage);
    stage = 2 * CeilDiv(stage, kVectorBytes) * element_bytes;
  }
  return repeats == 1 ? 0 : bytes + stage;
}

// The work tensor may hold the result, or start where the source does.
[[gnu::noinline]] void UseWork(const SweptCall& call, UbRef work, int64_t bytes, const Stream& source, Extent result) {
  if (bytes == 0 || !call.InUb("sharedTmpBuffer", work, {0, bytes})) return;
  const int64_t ahead = int64_t{work.address} - source.at.address;
  if (source.repeat_stride_bytes == kVectorBytes && ahead >= kVectorBytes && ahead < source.BytesOf(call.count())) {
    call.Report(FaultKind::kScratchMisuse,
                fmt::format("{}'s sharedTmpBuffer lies within src, so it overwrites elements before they are read",
                            call.call.api),
                "give the call a work tensor of its own");
  }
  const int64_t end = work.address + bytes;
  for (const auto [low, high] :
       {Extent{work.address, std::min(end, result.low)}, Extent{std::max<int64_t>(work.address, result.high), end}}) {
    if (low < high) call.core.Spoil(low, high - low, call.call.api, call.call.site);
  }
}

void CheckReadAs(const Checks& checks, DType dtype) {
  if (dtype == DType::kBool) return;
  checks.RequireDType(dtype, kHalfAndFloat);
  if (const DType reduced = checks.state.vector.reduced_dtype; reduced != dtype && reduced != DType::kBool) {
    checks.Report(
        FaultKind::kConstraint,
        fmt::format("{} reads as {} what a reduction of {} left", checks.call.api, Name(dtype), Name(reduced)),
        "read it in the reduction's dtype");
  }
}

}  // namespace

void ReduceGroups(Call call, ReduceType type, ReduceGroup group, const Sweep& sweep, const VectorOperand& dst,
                  const VectorOperand& src, ReduceOrder order) {
  const Op op = OpOf(type, group, call);
  const DType dtype = dst.dtype;
  SweptCall swept(call, op, src.dtype, sweep, Bits(src.dtype));
  swept.RequireResult(
      dtype, src.dtype,
      op == Op::kReduceSum && kInts16.Has(src.dtype) ? IntegerDType(4, !IsUnsigned(src.dtype)) : src.dtype);
  if (swept.empty()) return;

  if (type == ReduceType::SUM) order = ReduceOrder::ORDER_ONLY_VALUE;
  const int element_bytes = Bytes(dtype);
  const int64_t result_bytes = order == ReduceOrder::ORDER_ONLY_VALUE   ? element_bytes
                               : order == ReduceOrder::ORDER_ONLY_INDEX ? sizeof(uint32_t)
                                                                        : 2 * element_bytes;
  const int64_t width = group == ReduceGroup::kPair    ? 2
                        : group == ReduceGroup::kBlock ? swept.lanes() / 8
                                                       : swept.lanes();
  const int64_t groups = swept.lanes() / width;
  const int64_t stride_bytes = swept.Narrow("dstRepStride", sweep.strides[0].repeat, 16) * groups * result_bytes;

  // For a group with no active lane, the 950 stores the identity and the 910B stores nothing.
  const Stream source = swept.StreamOf("src", src, 1);
  swept.ReadLanes(source);
  const bool stores_all = groups == 1 || (swept.chip().registers && !swept.command.counted);
  const Patch all_groups{0, swept.repeats(), 0, swept.lanes()};
  const std::span<const Patch> patches = stores_all ? std::span(&all_groups, 1) : swept.PatchesByRepeat({});
  const auto groups_of = [&](const Patch& patch) {
    return Extent{patch.first_lane / width, CeilDiv(patch.first_lane + patch.lanes, width)};
  };
  for (const Patch& patch : patches) {
    const auto [first, end] = groups_of(patch);
    const Region row = Run((end - first) * result_bytes, patch.first_repeat * stride_bytes + first * result_bytes);
    swept.Write("dst", dst.at, Repeated(row, patch.repeats, stride_bytes),
                std::min<int64_t>(groups * result_bytes, kBlockBytes));
  }
  swept.command.destination = {dtype, dst.at.address, 1, static_cast<uint32_t>(stride_bytes / kBlockBytes)};
  if (!swept.Issue()) return;

  const int64_t count = swept.repeats() * swept.lanes();
  const std::byte* all = swept.Gathered(source, lanes::Identity(op, src.dtype));
  if (dtype != src.dtype) {
    std::byte* wide = swept.Scratch(2, count * element_bytes);
    lanes::Convert({dtype, src.dtype}, wide, all, count);
    all = wide;
  }
  std::byte* results = swept.Scratch(1, count / width * element_bytes);
  lanes::Reduce(op, dtype, swept.mode(), results, all, count, width);
  if (group == ReduceGroup::kRepeat && swept.chip().extreme_register) {
    swept.state.vector.reduced_dtype = dtype;
    swept.state.vector.extreme_is_kept = type != ReduceType::SUM && KeepsExtreme(swept, source);
    type == ReduceType::SUM ? AddInSequence(swept, dtype, &swept.state.vector.sum_bits, results, swept.repeats(), 1)
                            : KeepExtreme(swept, source, all, results);
  }

  for (const Patch& patch : patches) {
    const auto [first, end] = groups_of(patch);
    const bool adjoin =
        order == ReduceOrder::ORDER_ONLY_VALUE && end - first == groups && stride_bytes == groups * result_bytes;
    const int64_t step = adjoin ? patch.repeats : 1;
    for (int64_t repeat = patch.first_repeat; repeat < patch.first_repeat + patch.repeats; repeat += step) {
      std::byte* to = swept.At(dst.at) + repeat * stride_bytes + first * result_bytes;
      const std::byte* from = results + (repeat * groups + first) * element_bytes;
      if (order == ReduceOrder::ORDER_ONLY_VALUE) {
        std::memcpy(to, from, step * (end - first) * result_bytes);
      } else {
        StoreExtreme(to, order, element_bytes, from,
                     lanes::FirstIndex(dtype, all + repeat * kVectorBytes, width, from));
      }
    }
  }
  swept.UseReserveForMask();
}

[[gnu::flatten]] void ReduceAll(Call call, ReduceType type, Sweep sweep, const VectorOperand& dst,
                                const VectorOperand& src, UbRef work, bool with_index) {
  const DType dtype = src.dtype;
  const int element_bytes = Bytes(dtype);
  sweep.repeat_bits = 31;
  SweptCall swept(call, OpOf(type, ReduceGroup::kRepeat, call), dtype, sweep, Bits(dtype),
                  SweptCall::Counter::kWholeCall, Variant::kWhole);
  if (swept.empty()) return;
  // With a stride of zero, UB does not bound the work.
  if (!swept.InRange("repeatTime", swept.repeats(), 0, UINT16_MAX)) return;

  const Stream source = swept.StreamOf("src", src, 1);
  swept.ReadLanes(source);
  const int64_t result_bytes = (with_index ? 2 : 1) * element_bytes;
  swept.Write("dst", dst.at, Run(result_bytes), element_bytes);
  if (dst.at.address % result_bytes == static_cast<uint32_t>(element_bytes)) {
    swept.Warn(FaultKind::kUbMisaligned,
               fmt::format("{}'s dst holds a value and an index, so it must start on {} bytes", call.api, result_bytes),
               "start it at an even element");
  }
  swept.command.destination = {dtype, dst.at.address, 1, 0};
  if (!swept.Issue()) return;

  const Op op = swept.command.op;
  const int64_t repeats = swept.repeats();
  const std::byte* all = swept.Gathered(source, lanes::Identity(op, dtype));
  std::byte* partial = swept.Scratch(1, std::max<int64_t>(repeats * element_bytes, kVectorBytes));
  VectorModes& modes = swept.state.vector;
  const bool in_registers = swept.chip().registers;
  modes.reduced_dtype = dtype;
  modes.extreme_is_kept = type != ReduceType::SUM && KeepsExtreme(swept, source);
  if (type == ReduceType::SUM && in_registers && (element_bytes == 8 || (swept.command.counted && repeats <= 4))) {
    AddInSequence(swept, dtype, partial, all, repeats, swept.lanes());
    modes.sum_bits = ReduceAsTree(swept, dtype, partial, swept.lanes());
  } else {
    lanes::Reduce(op, dtype, swept.mode(), partial, all, repeats * swept.lanes(), swept.lanes());
    if (type != ReduceType::SUM) {
      KeepExtreme(swept, source, all, partial);
    } else if (!in_registers && sweep.counted) {
      AddInSequence(swept, dtype, &modes.sum_bits, partial, repeats, 1);
    } else {
      modes.sum_bits = ReduceAsTree(swept, dtype, partial, repeats);
    }
  }
  StoreExtreme(swept.At(dst.at), with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE,
               element_bytes, type == ReduceType::SUM ? &modes.sum_bits : &modes.extreme_bits, modes.extreme_index);
  if (with_index && element_bytes == 2 && modes.extreme_index > UINT16_MAX) {
    swept.Report(FaultKind::kParamRange,
                 fmt::format("{} finds index {}, which does not fit 16 bits", call.api, modes.extreme_index),
                 "reduce at most 65,536 elements a call");
  }
  UseWork(swept, work, WorkBytes(swept, type, sweep.counted, element_bytes, with_index), source,
          {dst.at.address, dst.at.address + result_bytes});
}

uint64_t LastSumBits(Call call, DType dtype) {
  CheckReadAs(Checks(call), dtype);
  return AwaitVectorUnit(call.site).sum_bits;
}

uint64_t LastExtremeBits(Call call, DType dtype, bool index) {
  const Checks checks(call);
  checks.Require(checks.chip().extreme_register);
  CheckReadAs(checks, dtype);
  const VectorModes& modes = AwaitVectorUnit(call.site);
  if (!modes.extreme_is_kept && !index) {
    checks.Warn(FaultKind::kConstraint,
                fmt::format("{} follows no maximum or minimum of adjacent repeats in the normal mask mode", call.api),
                "read the reduction's dst instead");
  }
  return index ? modes.extreme_index : modes.extreme_bits;
}

}  // namespace aicsim::isa
