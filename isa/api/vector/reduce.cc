#include "isa/api/vector/reduce.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/api/vector/engine.h"

namespace aicsim::isa {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

Op OpOf(ReduceType type, ReduceGroup group, Call call) {
  constexpr Op kBlocks[] = {Op::kBlockSum, Op::kBlockMax, Op::kBlockMin};
  constexpr Op kRepeats[] = {Op::kReduceSum, Op::kReduceMax, Op::kReduceMin};
  if (type == ReduceType::NONE || (group == ReduceGroup::kPair && type != ReduceType::SUM)) {
    NotOnThisChip(fmt::format("{} of this ReduceType", call.api).c_str(), call.site);
  }
  return group == ReduceGroup::kPair ? Op::kPairSum
                                     : (group == ReduceGroup::kBlock ? kBlocks : kRepeats)[static_cast<int>(type)];
}

// Reduces any number of elements as one tree, in scratch that has room for them padded to a power of two.
uint64_t ReduceAsTree(const SweptCall& call, DType dtype, const std::byte* elements, int64_t count) {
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
void AddInSequence(const SweptCall& call, DType dtype, void* sum, const std::byte* rows, int64_t count, int64_t width) {
  const int64_t row_bytes = width * Bytes(dtype);
  const int64_t step_bytes = std::max<int64_t>(row_bytes, lanes::kLoopBytes);
  std::array<std::byte, kVectorBytes> total;
  std::memcpy(total.data(), rows, step_bytes);
  for (int64_t i = 1, lanes = step_bytes / Bytes(dtype); i < count; ++i)
    lanes::Compute(Op::kAdd, dtype, call.mode(), total.data(), total.data(), rows + i * row_bytes, nullptr, lanes);
  std::memcpy(sum, total.data(), row_bytes);
}

// Keeps the extreme of all repeats and its place in the source, where the scalar unit can ask for them.
void KeepExtreme(const SweptCall& call, const Stream& source, const std::byte* all, const std::byte* extremes) {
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

}  // namespace

void ReduceGroups(Call call, ReduceType type, ReduceGroup group, const Sweep& sweep, const VectorOperand& dst,
                  const VectorOperand& src, ReduceOrder order) {
  const Op op = OpOf(type, group, call);
  const DType dtype = dst.dtype;
  SweptCall swept(call, op, src.dtype, sweep, Bits(src.dtype));
  if (dtype != src.dtype && (op != Op::kReduceSum || !IsInteger(dtype) || Bits(dtype) != 32 || Bits(src.dtype) != 16)) {
    swept.Lacks(fmt::format("{} from {} to {}", call.api, Name(src.dtype), Name(dtype)));
  }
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
  const bool stores_all = groups == 1 || (swept.core.arch == Arch::k950 && !swept.command.counted);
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
  if (group == ReduceGroup::kRepeat && swept.core.arch == Arch::k910B) {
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
}

void ReduceAll(Call call, ReduceType type, Sweep sweep, const VectorOperand& dst, const VectorOperand& src,
               bool with_index) {
  const DType dtype = src.dtype;
  const int element_bytes = Bytes(dtype);
  sweep.repeat_bits = 31;
  SweptCall swept(call, OpOf(type, ReduceGroup::kRepeat, call), dtype, sweep, Bits(dtype));
  if (swept.empty()) return;
  // With a stride of zero, UB does not bound the work.
  if (!swept.InRange("repeatTime", swept.repeats(), 0, UINT16_MAX)) return;

  const Stream source = swept.StreamOf("src", src, 1);
  swept.ReadLanes(source);
  swept.Write("dst", dst.at, Run((with_index ? 2 : 1) * element_bytes), element_bytes);
  swept.command.destination = {dtype, dst.at.address, 1, 0};
  if (!swept.Issue()) return;

  const Op op = swept.command.op;
  const int64_t repeats = swept.repeats();
  const std::byte* all = swept.Gathered(source, lanes::Identity(op, dtype));
  std::byte* partial = swept.Scratch(1, std::max<int64_t>(repeats * element_bytes, kVectorBytes));
  VectorModes& modes = swept.state.vector;
  const bool on_950 = swept.core.arch == Arch::k950;
  if (type == ReduceType::SUM && on_950 && (element_bytes == 8 || (swept.command.counted && repeats <= 4))) {
    AddInSequence(swept, dtype, partial, all, repeats, swept.lanes());
    modes.sum_bits = ReduceAsTree(swept, dtype, partial, swept.lanes());
  } else {
    lanes::Reduce(op, dtype, swept.mode(), partial, all, repeats * swept.lanes(), swept.lanes());
    if (type != ReduceType::SUM) {
      KeepExtreme(swept, source, all, partial);
    } else if (!on_950 && sweep.counted) {
      AddInSequence(swept, dtype, &modes.sum_bits, partial, repeats, 1);
    } else {
      modes.sum_bits = ReduceAsTree(swept, dtype, partial, repeats);
    }
  }
  StoreExtreme(swept.At(dst.at), with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE,
               element_bytes, type == ReduceType::SUM ? &modes.sum_bits : &modes.extreme_bits, modes.extreme_index);
}

uint64_t LastSumBits(Call call) { return AwaitVectorUnit(call.site).sum_bits; }

uint64_t LastExtremeBits(Call call, bool index) {
  Checks(call).Require(Arch::k910B);
  const VectorModes& modes = AwaitVectorUnit(call.site);
  return index ? modes.extreme_index : modes.extreme_bits;
}

}  // namespace aicsim::isa
