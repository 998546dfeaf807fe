#include "sim/timing/tensor_unit.h"

#include <algorithm>
#include <span>
#include <string>

namespace aicsim::sim::timing {
namespace {

constexpr uint32_t kRepeatBlocks = isa::kVectorBytes / isa::kBlockBytes;
constexpr uint32_t kMaxGroups = 64;

// An op that no class names belongs to the class of its form.
const char* ClassOfForm(isa::Form form) {
  switch (form) {
    case isa::Form::kUnary:
    case isa::Form::kCast:
      return "unary";
    case isa::Form::kTernary:
      return "multiply_add";
    case isa::Form::kCompare:
      return "compare";
    case isa::Form::kSelect:
      return "select";
    case isa::Form::kFill:
      return "fill";
    case isa::Form::kReduce:
      return "block_reduce";
    case isa::Form::kBinary:
      return "binary";
    default:
      return "move";
  }
}

}  // namespace

TensorUnit::TensorUnit(const Chip& chip)
    : groups_(chip.Integer("banks.groups", 1, kMaxGroups)),
      blocks_per_bank_set_(groups_ * chip.Integer("banks.rows", 1, 1 << 16)),
      write_conflict_cycles_(chip.Number("banks.write_conflict_cycles", 0, 100)) {
  const auto read_class = [&](const std::string& name) {
    const auto figure = [&](const char* key) { return chip.Number("tensor." + name + "." + key, 0, 1e4); };
    return TimingClass{{figure("repeat_cycles_16"), figure("conflict_cycles_16")},
                       {figure("repeat_cycles_32"), figure("conflict_cycles_32")},
                       figure("floor_cycles"),
                       static_cast<uint32_t>(figure("latency_cycles"))};
  };
  for (const std::string& name : chip.Children("tensor")) {
    const TimingClass timing = read_class(name);
    const std::string named = " " + chip.Text("tensor." + name + ".ops") + " ";
    for (int op = 0; op < isa::kOpCount; ++op) {
      const bool by_form = classes_[op].floor_cycles == 0 && name == ClassOfForm(isa::kOps[op].form);
      if (by_form || named.find(" " + std::string(isa::kOps[op].name) + " ") != std::string::npos) {
        classes_[op] = timing;
      }
    }
  }
}

TensorUnit::Cost TensorUnit::Time(const isa::TensorOp& op) {
  const Layout layout = LayoutOf(op);
  uint32_t hash = layout.repeats;
  for (const Walk& walk : layout.walks) hash = (hash + walk.first_block + walk.repeat_stride) * 0x9E3779B1;
  Known& known = known_[hash >> 24];
  if (known.layout != layout) known = {layout, LostCycles(layout)};

  const TimingClass& timing = classes_[static_cast<int>(op.op)];
  const isa::DType dtype = op.sources.empty() ? op.destination.dtype : op.sources.front().dtype;
  const Rate& rate = isa::Bits(dtype) <= 16 ? timing.narrow : timing.wide;
  const auto cycles = [&](double lost) {
    return static_cast<uint32_t>(
        std::max(timing.floor_cycles, op.repeats * (rate.repeat_cycles + lost * rate.conflict_cycles)));
  };
  return {cycles(known.lost_cycles), timing.latency_cycles, cycles(known.lost_cycles) - cycles(0)};
}

TensorUnit::Layout TensorUnit::LayoutOf(const isa::TensorOp& op) {
  int widest = isa::Bits(op.destination.dtype);
  for (const auto& source : op.sources) widest = std::max(widest, isa::Bits(source.dtype));
  const auto walk = [&](const isa::TensorOp::Operand& operand) {
    const uint32_t blocks = operand.block_stride == 0 ? 1 : kRepeatBlocks * isa::Bits(operand.dtype) / widest;
    return Walk{operand.address / isa::kBlockBytes, operand.block_stride, operand.repeat_stride, std::max(blocks, 1U)};
  };
  Layout layout{.repeats = op.repeats};
  // A mask or a reduction's result is too small to get in the way.
  const isa::Form form = isa::Info(op.op).form;
  if (form != isa::Form::kReduce && form != isa::Form::kCompare) layout.walks[0] = walk(op.destination);
  for (size_t i = 0; i < std::min(op.sources.size(), layout.walks.size() - 1); ++i) {
    layout.walks[i + 1] = walk(op.sources[i]);
    // Sources that are the same bytes are read once.
    if (i > 0 && layout.walks[i + 1] == layout.walks[i]) layout.walks[i] = {};
  }
  return layout;
}

// A group of banks serves one read and one write in a cycle, if they are in different banks. A repeat's write comes
// with the reads of the next. The pattern recurs once the walks have been round all groups, so that much is enough.
double TensorUnit::LostCycles(const Layout& layout) const {
  const uint32_t repeats = std::min(layout.repeats, groups_);
  double lost = 0;
  for (uint32_t repeat = 1; repeat <= repeats; ++repeat) {
    std::array<uint32_t, kMaxGroups> reads{}, writes{}, banks_read{};
    bool collides = false;
    for (const Walk& source : std::span(layout.walks).subspan(1)) {
      // A source that does not advance was read by the first repeat.
      for (uint32_t i = 0; i < source.blocks && (source.repeat_stride != 0 || layout.repeats == 1); ++i) {
        const uint32_t block = source.first_block + repeat * source.repeat_stride + i * source.block_stride;
        ++reads[block % groups_];
        banks_read[block % groups_] |= 1U << (block / blocks_per_bank_set_ % 32);
      }
    }
    const Walk& destination = layout.walks[0];
    for (uint32_t i = 0; i < destination.blocks; ++i) {
      const uint32_t block =
          destination.first_block + (repeat - 1) * destination.repeat_stride + i * destination.block_stride;
      ++writes[block % groups_];
      collides |= (banks_read[block % groups_] >> (block / blocks_per_bank_set_ % 32) & 1) != 0;
    }
    const uint32_t fullest = std::max({std::ranges::max(reads), std::ranges::max(writes), 1U});
    lost += std::max(fullest - 1.0, collides ? write_conflict_cycles_ : 0);
  }
  return repeats == 0 ? 0 : lost / repeats;
}

}  // namespace aicsim::sim::timing
