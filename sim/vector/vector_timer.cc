#include "sim/vector/vector_timer.h"

#include <xxhash.h>

#include <unordered_map>

#include "sim/vector/assess.h"
#include "sim/vector/lowering.h"

namespace aicsim::sim {
namespace vector {

using Digest = std::array<uint64_t, 2>;

template <class T>
Digest DigestOf(std::span<const T> items, const Digest& seed = {}) {
  const XXH128_hash_t hash = XXH3_128bits(items.data(), items.size_bytes());
  return {hash.low64 ^ seed[0], hash.high64 ^ seed[1]};
}

// Costs by digest. It forgets everything when it is full, which changes no result.
class Memo {
 public:
  using Entry = std::shared_ptr<const VectorCost>;

  explicit Memo(bool on) : on_(on) {}

  const Entry* Find(const Digest& digest) const {
    const auto found = entries_.find(digest);
    return found == entries_.end() ? nullptr : &found->second;
  }

  void Add(const Digest& digest, Entry entry, size_t bytes = 0) {
    constexpr size_t kMostBytes = 16 << 20;
    constexpr size_t kEntryBytes = 64;
    if (!on_) return;
    if (bytes_ + bytes > kMostBytes) *this = Memo(on_);
    bytes_ += bytes + kEntryBytes;
    entries_[digest] = std::move(entry);
  }

 private:
  struct FirstWord {
    size_t operator()(const Digest& digest) const noexcept { return digest[0]; }
  };

  bool on_;
  size_t bytes_ = 0;
  std::unordered_map<Digest, Entry, FirstWord> entries_;
};

size_t BytesOf(const VectorCost& cost) {
  size_t bytes = sizeof(cost) + cost.lines.size() * sizeof(VectorCost::Line);
  vector::ForEachNode(cost.function->program, [&](const vector::Node& node) {
    bytes += sizeof(node) + node.operands.capacity() * sizeof(uint32_t);
  });
  return bytes;
}

// The cycles of a call that runs on an engine of its own and not on the ports, or nothing.
std::optional<int64_t> EngineCycles(const vector::UnitSpec& spec, const isa::TensorOp& op) {
  constexpr int64_t kSortedBytes = 8;  // A score and its index.
  const bool sorts = op.op == isa::Op::kSort32 || op.op == isa::Op::kMergeSort;
  if (!sorts && op.op != isa::Op::kTranspose && op.op != isa::Op::kTransposeBlocks) return std::nullopt;
  const int64_t bytes_per_cycle = sorts ? spec.sort_elements_per_cycle * kSortedBytes : spec.transpose_bytes_per_cycle;
  return (vector::WrittenBytes(op) + bytes_per_cycle - 1) / bytes_per_cycle;
}

}  // namespace vector

struct VectorTimer::Parts {
  // Sets `last` from the memo, or else by lowering and running what `recover` gives.
  template <class Recover>
  void Time(const vector::Digest& key, const Recover& recover) {
    if (const vector::Memo::Entry* known = memo.Find(key)) {
      last = *known;
      return;
    }
    vector::Lowered lowered = vector::Lower(*spec, recover());
    VectorCost cost = vector::Assess({spec, std::move(lowered.program)}, lowered.spills);
    if (lowered.assumed) cost.caveats |= Bit(VectorCaveat::kAssumedSequence);
    last = std::make_shared<const VectorCost>(std::move(cost));
    memo.Add(key, last, vector::BytesOf(*last));
  }

  std::shared_ptr<const vector::UnitSpec> spec;
  vector::Memo memo;
  vector::Memo::Entry last;
  VectorCost engine;
  std::vector<isa::Instr> canonical;
  std::vector<uint64_t> descriptor;
};

VectorTimer::VectorTimer(const Chip& chip, bool memoise)
    : parts_(new Parts{std::make_shared<const vector::UnitSpec>(chip), vector::Memo(memoise)}) {}

VectorTimer::~VectorTimer() = default;

// A function that gathers has an empty entry under its digest, and its costs under that and its side words together.
const VectorCost& VectorTimer::Time(const isa::VectorFunction& function) {
  vector::Memo& memo = parts_->memo;
  const vector::Memo::Entry* known = memo.Find(function.digest);
  if (known != nullptr && *known == nullptr) known = memo.Find(vector::DigestOf(function.side_words, function.digest));
  if (known != nullptr) return **known;

  const bool gathers = vector::Canonicalize(function, parts_->canonical);
  const std::span<const isa::Instr> canonical = parts_->canonical;
  parts_->Time(vector::DigestOf(canonical, {1, 1}), [&] { return vector::Recover(canonical); });
  if (gathers) memo.Add(vector::DigestOf(function.side_words, function.digest), parts_->last);
  memo.Add(function.digest, gathers ? nullptr : parts_->last);
  return *parts_->last;
}

const VectorCost& VectorTimer::Time(const isa::TensorOp& op) {
  const vector::UnitSpec& spec = *parts_->spec;
  if (const std::optional<int64_t> busy = vector::EngineCycles(spec, op)) {
    const int64_t cycles = spec.start_cycles + *busy + spec.drain_cycles;
    return parts_->engine = {.cycles = cycles,
                             .overlap_cycles = spec.overlap_cycles,
                             .instructions = 1,
                             .issue_cycles = *busy,
                             .limit = VectorLimit::kPort,
                             .busiest_unit = isa::Info(op.op).name,
                             .lines = {{op.site, cycles, 1}}};
  }
  std::vector<uint64_t>& words = parts_->descriptor;
  const auto bit = [](bool set, int place) { return static_cast<uint64_t>(set) << place; };
  words = {op.site.bits(), uint64_t{op.repeats} << 32 | bit(op.scalar_source, 18) | bit(op.counted, 17) |
                               bit(vector::ReducesToOne(op), 16) | static_cast<uint64_t>(op.op)};
  const auto add = [&](const isa::TensorOp::Operand& operand) {
    words.push_back(uint64_t{operand.address} << 8 | static_cast<uint8_t>(operand.dtype));
    words.push_back(uint64_t{operand.block_stride} << 32 | operand.repeat_stride);
  };
  add(op.destination);
  for (const isa::TensorOp::Operand& source : op.sources) add(source);
  parts_->Time(vector::DigestOf<uint64_t>(words), [&] { return vector::LibraryFunction(op); });
  return *parts_->last;
}

}  // namespace aicsim::sim
