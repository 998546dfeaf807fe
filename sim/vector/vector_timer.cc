#include "sim/vector/vector_timer.h"

#include <xxhash.h>

#include <unordered_map>

#include "sim/vector/assess.h"
#include "sim/vector/fusion.h"
#include "sim/vector/lowering.h"

namespace aicsim::sim {
namespace vector {

template <class T>
Digest DigestOf(std::span<const T> items, const Digest& seed = {}) {
  const XXH128_hash_t hash = XXH3_128bits(items.data(), items.size_bytes());
  return {hash.low64 ^ seed[0], hash.high64 ^ seed[1]};
}

// Pieces by digest. It forgets everything when it is full, which changes no result.
class Memo {
 public:
  using Entry = VectorTimer::Handle;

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
  // An entry has grown.
  void Charge(size_t bytes) { bytes_ += bytes; }

 private:
  struct FirstWord {
    size_t operator()(const Digest& digest) const noexcept { return digest[0]; }
  };

  bool on_;
  size_t bytes_ = 0;
  std::unordered_map<Digest, Entry, FirstWord> entries_;
};

size_t BytesOf(const std::vector<Statement>& calls) {
  size_t bytes = calls.size() * sizeof(Statement);
  for (const Statement& call : calls) bytes += call.operands.capacity() * sizeof(uint32_t) + BytesOf(call.body);
  return bytes;
}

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
  // Sets `last` from the memo, or else from what `recover` gives.
  template <class Recover>
  void Find(const vector::Digest& key, bool may_fuse, const Recover& recover) {
    const vector::Memo::Entry* known = memo.Find(key);
    last = known != nullptr ? *known : Keep(key, recover(), may_fuse);
  }

  Handle Keep(const vector::Digest& key, vector::Source source, bool may_fuse) {
    may_fuse = may_fuse && vector::MayFuse(source);
    const size_t bytes = may_fuse ? vector::BytesOf(source.calls) : 0;
    Handle piece = std::make_shared<vector::Piece>(
        vector::Piece{key, may_fuse, 1, std::make_shared<const vector::Source>(std::move(source))});
    memo.Add(key, piece, bytes);
    return piece;
  }

  std::shared_ptr<const vector::UnitSpec> spec;
  vector::Memo memo;
  Handle last;
  Handle engine = std::make_shared<vector::Piece>();
  std::vector<isa::Instr> canonical;
  std::vector<uint64_t> descriptor;
};

VectorTimer::VectorTimer(const Chip& chip, bool memoise)
    : parts_(new Parts{std::make_shared<const vector::UnitSpec>(chip), vector::Memo(memoise)}) {}

VectorTimer::~VectorTimer() = default;

const VectorCost& VectorTimer::Assess(vector::Piece& piece) {
  vector::Lowered lowered = vector::Lower(*parts_->spec, *piece.source);
  VectorCost& cost = piece.cost.emplace(vector::Assess({parts_->spec, std::move(lowered.program)}, lowered.spills));
  if (lowered.assumed) cost.caveats |= Bit(VectorCaveat::kAssumedSequence);
  if (piece.parts > 1) cost.caveats |= Bit(VectorCaveat::kFusion);
  if (!piece.may_fuse) piece.source = nullptr;
  parts_->memo.Charge(vector::BytesOf(cost));
  return cost;
}

const VectorCost& VectorTimer::TimeBehindAnother(vector::Piece& piece) {
  if (piece.cost_behind_another) return *piece.cost_behind_another;
  const VectorCost& alone = Time(piece);
  if (alone.function == nullptr || alone.lines.empty()) return alone;
  VectorCost& cost = piece.cost_behind_another.emplace(alone);
  cost.cycles += parts_->spec->switch_cycles;
  cost.lines.front().cycles += parts_->spec->switch_cycles;
  return cost;
}

// The compiler backs off before the function grows too long or its registers spill.
VectorTimer::Handle VectorTimer::Join(const vector::Piece& first, const vector::Piece& second) {
  const std::array keys = {first.digest, second.digest};
  const vector::Digest key = vector::DigestOf<vector::Digest>(keys, {2, 2});
  if (const vector::Memo::Entry* known = parts_->memo.Find(key)) return *known;
  const int parts = first.parts + second.parts;
  std::optional<vector::Source> fused;
  if (parts <= parts_->spec->most_fused) fused = vector::Fuse(*first.source, *second.source);
  if (!fused || vector::Lower(*parts_->spec, *fused).spills > 0) {
    parts_->memo.Add(key, nullptr);
    return nullptr;
  }
  Handle piece = parts_->Keep(key, std::move(*fused), true);
  piece->parts = parts;
  return piece;
}

// A function that gathers has an empty entry under its digest, and its pieces under that and its side words together.
const VectorTimer::Handle& VectorTimer::Find(const isa::VectorFunction& function) {
  vector::Memo& memo = parts_->memo;
  const vector::Memo::Entry* known = memo.Find(function.digest);
  if (known != nullptr && *known == nullptr) known = memo.Find(vector::DigestOf(function.side_words, function.digest));
  if (known != nullptr) return parts_->last = *known;

  const bool gathers = vector::Canonicalize(function, parts_->canonical);
  const std::span<const isa::Instr> canonical = parts_->canonical;
  parts_->Find(vector::DigestOf(canonical, {1, 1}), true, [&] { return vector::Recover(canonical); });
  if (gathers) memo.Add(vector::DigestOf(function.side_words, function.digest), parts_->last);
  memo.Add(function.digest, gathers ? nullptr : parts_->last);
  return parts_->last;
}

const VectorTimer::Handle& VectorTimer::Find(const isa::TensorOp& op) {
  const vector::UnitSpec& spec = *parts_->spec;
  if (const std::optional<int64_t> busy = vector::EngineCycles(spec, op)) {
    const int64_t cycles = spec.start_cycles + *busy + spec.drain_cycles;
    parts_->engine->cost = {.cycles = cycles,
                            .overlap_cycles = spec.overlap_cycles,
                            .instructions = 1,
                            .issue_cycles = *busy,
                            .limit = VectorLimit::kPort,
                            .busiest_unit = isa::Info(op.op).name,
                            .lines = {{op.site, cycles, 1}}};
    return parts_->engine;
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
  // The compiler cannot see through the strides of the repeat form.
  parts_->Find(vector::DigestOf<uint64_t>(words), op.counted, [&] { return vector::LibraryFunction(op); });
  return parts_->last;
}

}  // namespace aicsim::sim
