#include "sim/vector/tensor_unit.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <sstream>
#include <string>

namespace aicsim::sim {
namespace {

constexpr uint32_t kRepeatBlocks = isa::kVectorBytes / isa::kBlockBytes;
constexpr uint32_t kMaxGroups = 64;
constexpr size_t kMaxLayouts = 1 << 14;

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

// Sorts and transposes count their own repeats otherwise, or not at all.
uint32_t RepeatsOf(const isa::TensorOp& op) {
  using enum isa::Op;
  if (op.op != kSort32 && op.op != kMergeSort && op.op != kTranspose && op.op != kTransposeBlocks) return op.repeats;
  uint64_t written = 0;
  for (const isa::Region& region : op.writes) {
    uint64_t bytes = region.run_bytes;
    for (const isa::Region::Axis& axis : region.axes) bytes *= axis.count;
    written += bytes;
  }
  return std::max<uint64_t>(op.repeats, (written + isa::kVectorBytes - 1) / isa::kVectorBytes);
}

}  // namespace

TensorUnit::TensorUnit(const Chip& chip)
    : groups_(chip.Integer("banks.groups", 1, kMaxGroups)),
      blocks_per_bank_set_(groups_ * chip.Integer("banks.rows", 1, 1 << 16)),
      write_conflict_cycles_(chip.Number("banks.write_conflict_cycles", 0, 100)),
      merge_buffer_elements_(chip.Integer("merge.buffer_elements", 1, 1 << 12)),
      merge_refill_cycles_(chip.Number("merge.refill_cycles", 0, 100)) {
  const auto read_class = [&](const std::string& name) {
    const auto figure = [&](const std::string& key) { return chip.Number("tensor." + name + "." + key, 0, 1e4); };
    const auto of_width = [&](const std::string& bits) {
      return TimingClass{figure("repeat_cycles_" + bits), figure("conflict_cycles_" + bits), figure("floor_cycles"),
                         static_cast<uint32_t>(std::lround(figure("latency_cycles")))};
    };
    return std::array{of_width("16"), of_width("32")};
  };
  std::map<std::string, std::array<TimingClass, 2>> by_name;
  for (const std::string& name : chip.Children("tensor")) by_name[name] = read_class(name);
  for (int op = 0; op < isa::kOpCount; ++op) classes_[op] = by_name[ClassOfForm(isa::kOps[op].form)];
  for (const auto& [name, timing] : by_name) {
    const std::string key = "tensor." + name + ".ops";
    std::istringstream words(chip.Text(key));
    for (std::string word; words >> word;) {
      const auto* op = std::ranges::find_if(isa::kOps, [&](const isa::OpInfo& info) { return info.name == word; });
      if (op == std::end(isa::kOps)) chip.Refuse(key, "names that `aicsim isa` lists, which " + word + " is not");
      classes_[op - isa::kOps] = timing;
    }
  }
}

uint32_t TensorUnit::TimingClass::Cycles(uint32_t repeats, double lost_cycles) const {
  return std::lround(std::max(floor_cycles, repeats * (repeat_cycles + lost_cycles * conflict_cycles)));
}

size_t TensorUnit::Hash::operator()(const Layout& layout) const noexcept {
  return XXH3_64bits(&layout, sizeof(layout));
}

const TensorUnit::TimingClass& TensorUnit::ClassOf(const isa::TensorOp& op) const {
  const isa::DType dtype = op.sources.empty() ? op.destination.dtype : op.sources.front().dtype;
  return classes_[static_cast<int>(op.op)][isa::Bits(dtype) > 16 ? 1 : 0];
}

TensorUnit::Cost TensorUnit::Time(const isa::TensorOp& op) {
  const Layout layout = LayoutOf(op);
  if (lost_cycles_.size() > kMaxLayouts) lost_cycles_.clear();
  const auto [known, is_new] = lost_cycles_.try_emplace(layout);
  if (is_new) known->second = LostCycles(layout);

  const TimingClass& timing = ClassOf(op);
  const uint32_t cycles = timing.Cycles(layout.repeats, known->second);
  const uint32_t refills = op.op == isa::Op::kMergeSort ? RefillCycles(op) : 0;
  return {cycles + refills, timing.latency_cycles, cycles - timing.Cycles(layout.repeats, 0),
          static_cast<uint32_t>(
              std::lround(layout.repeats * (timing.repeat_cycles + known->second * timing.conflict_cycles)))};
}

// The head of each list is fetched ahead and merges at the peak rate. Past it, what to read next depends on the last
// comparison. A merge that names no lists, as in a library call, is taken to have long ones.
uint32_t TensorUnit::RefillCycles(const isa::TensorOp& op) const {
  constexpr int64_t kElementBytes = 8;  // A score and its index, whatever the score's width.
  int64_t elements = int64_t{RepeatsOf(op)} * isa::kVectorBytes / kElementBytes;
  for (const isa::Region& list : op.reads) {
    elements -= std::min<int64_t>(list.run_bytes / kElementBytes, merge_buffer_elements_) * list.axes[0].count;
  }
  return static_cast<uint32_t>(static_cast<double>(std::max<int64_t>(elements, 0)) * merge_refill_cycles_);
}

std::function<VectorAdvice()> TensorUnit::Adviser(const isa::TensorOp& op) const {
  return [this, site = op.site, layout = LayoutOf(op), timing = ClassOf(op)] {
    VectorAdvice advice;
    int64_t least = timing.Cycles(layout.repeats, LostCycles(layout));
    for (size_t operand = layout.walks.size(); operand-- > 0;) {
      const uint32_t block = layout.walks[operand].first_block;
      for (uint32_t shift = 1; shift < groups_ && layout.walks[operand].blocks > 0; ++shift) {
        Layout moved = layout;
        for (Walk& walk : moved.walks) walk.first_block += walk.first_block == block ? shift : 0;
        if (const int64_t cycles = timing.Cycles(layout.repeats, LostCycles(moved)); cycles < least) {
          advice.shift = {site, block * isa::kBlockBytes, shift * isa::kBlockBytes, least = cycles};
        }
      }
    }
    return advice;
  };
}

TensorUnit::Layout TensorUnit::LayoutOf(const isa::TensorOp& op) {
  int widest = isa::Bits(op.destination.dtype);
  for (const auto& source : op.sources) widest = std::max(widest, isa::Bits(source.dtype));
  const auto walk = [&](const isa::TensorOp::Operand& operand) {
    const uint32_t blocks = operand.block_stride == 0 ? 1 : kRepeatBlocks * isa::Bits(operand.dtype) / widest;
    return Walk{operand.address / isa::kBlockBytes, operand.block_stride, operand.repeat_stride, std::max(blocks, 1U)};
  };
  Layout layout{.repeats = RepeatsOf(op)};
  // A mask or a reduction's result is too small to get in the way.
  const isa::Form form = isa::Info(op.op).form;
  if (form != isa::Form::kReduce && form != isa::Form::kCompare) layout.walks[0] = walk(op.destination);
  for (size_t i = 0; i < std::min(op.sources.size(), layout.walks.size() - 1); ++i) {
    if (form == isa::Form::kSelect && op.sources[i].dtype != op.destination.dtype) continue;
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

}  // namespace aicsim::sim
