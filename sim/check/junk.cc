#include "sim/check/junk.h"

#include <fmt/core.h>

#include <cstring>
#include <limits>
#include <utility>

#include "isa/core/core.h"
#include "sim/check/sanitizer.h"

namespace aicsim::sim::check {
namespace {

constexpr size_t kMaxIdleSteps = 4096;

int64_t SizeOf(const isa::Region& region) {
  auto bytes = static_cast<int64_t>(region.run_bytes);
  for (int i = 0; i < region.rank; ++i) bytes *= region.axes[i].count;
  return bytes;
}

// The size of one result. A maximum or a minimum may come with its index.
int64_t ResultBytes(const isa::TensorOp& op, const isa::Region& written) {
  const int64_t bytes = IsBitwise(op.op) ? 1 : Bytes(op.destination.dtype);
  const bool is_extreme = op.op == isa::Op::kReduceMax || op.op == isa::Op::kReduceMin;
  return is_extreme && SizeOf(written) != bytes * op.repeats ? std::min(2 * bytes, SizeOf(written)) : bytes;
}

// Visits each run of a region in order, with the number of bytes before it.
void ForEachRunInOrder(const isa::Region& region, const std::function<void(Span, int64_t)>& visit) {
  const auto run_bytes = static_cast<int64_t>(region.run_bytes);
  for (int64_t position = 0, size = SizeOf(region); position < size; position += run_bytes) {
    auto address = static_cast<int64_t>(region.address);
    for (int64_t i = 0, rest = position / run_bytes; i < region.rank; rest /= region.axes[i++].count) {
      address += rest % region.axes[i].count * region.axes[i].stride_bytes;
    }
    visit({address, address + run_bytes}, position);
  }
}

template <class Run>
std::span<const Run> RunsWithin(const std::vector<Run>& runs, Span bytes) {
  const auto first = std::ranges::partition_point(runs, [&](const Run& run) { return run.bytes.end <= bytes.begin; });
  return {first, std::partition_point(first, runs.end(), [&](const Run& run) { return run.bytes.begin < bytes.end; })};
}

}  // namespace

void Junk::Reset() {
  runs_.assign(1, {{0, std::numeric_limits<int32_t>::max()}});
  hand_overs_ = 0;
  ++changes_;
}

// The map of junk.

std::span<const Junk::Run> Junk::Within(Span bytes) const { return RunsWithin(runs_, bytes); }

std::optional<Junk::Run> Junk::FirstIn(const Shape& shape) const {
  for (const Run& run : Within(shape.hull())) {
    if (const std::optional<Span> bytes = shape.Meet(Shape(run.bytes))) return Run{*bytes, run.origin};
  }
  return std::nullopt;
}

bool Junk::Touches(std::span<const Access> accesses) const {
  for (const Access& access : accesses) {
    const Span hull = access.bytes.hull();
    // Once every buffer has been written, the first junk lies past them all.
    if (access.space == isa::Space::kUb && hull.end > runs_.front().bytes.begin && !Within(hull).empty()) return true;
  }
  return false;
}

void Junk::Write(const Shape& written, Runs junk) {
  const std::span<const Run> old = Within(written.hull());
  if (old.empty() && junk.empty()) return;
  // Strided shapes have thousands of runs, which nearly always come in order.
  const auto sort = [](auto& items, auto key) {
    if (!std::ranges::is_sorted(items, {}, key)) std::ranges::sort(items, {}, key);
  };
  spans_.clear();
  if (!old.empty())
    written.ForEachRun(old.front().bytes.With(old.back().bytes), [this](Span part) { spans_.push_back(part); });
  sort(spans_, &Span::begin);
  auto part = spans_.begin();
  int64_t kept_from = 0;
  for (const Run& run : old) {
    kept_from = std::max(kept_from, run.bytes.begin);
    for (; part != spans_.end() && part->begin < run.bytes.end; ++part) {
      if (kept_from < part->begin) junk.push_back({{kept_from, part->begin}, run.origin});
      kept_from = std::max(kept_from, part->end);
    }
    if (kept_from < run.bytes.end) junk.push_back({{kept_from, run.bytes.end}, run.origin});
  }
  sort(junk, [](const Run& run) { return std::pair(run.bytes.begin, run.origin); });
  merged_.clear();
  for (const Run& run : junk) {
    if (!merged_.empty() &&
        run.bytes.begin < merged_.back().bytes.end + (run.origin == merged_.back().origin ? 1 : 0)) {
      merged_.back().bytes = merged_.back().bytes.With(run.bytes);
    } else {
      merged_.push_back(run);
    }
  }
  if (std::ranges::equal(old, merged_)) return;
  const auto first = runs_.begin() + (old.data() - runs_.data());
  runs_.insert(runs_.erase(first, first + std::ssize(old)), merged_.begin(), merged_.end());
  ++changes_;
}

// A kernel with padded rows has junk between them for good. Its steps soon stop changing anything, and are skipped.
template <class Step>
void Junk::UnlessIdle(std::span<const Access> accesses, uint64_t salt, Step step) {
  for (const Access& access : accesses) {
    if (access.space == isa::Space::kUb) salt = access.bytes.Hash(salt ^ access.site.bits());
  }
  if (std::exchange(idle_since_, changes_) != changes_ || idle_.size() > kMaxIdleSteps) idle_.clear();
  if (idle_.contains(salt)) return;
  step();
  if (idle_since_ == changes_) idle_.insert(salt);
}

// Origins.

Junk::Origin Junk::Intern(isa::Site site, const auto& describe) {
  const auto known = std::ranges::find(origins_.begin() + 1, origins_.end(), site, &isa::Fault::Note::site);
  if (known != origins_.end()) return known - origins_.begin();
  origins_.push_back({site, describe()});
  return origins_.size() - 1;
}

Junk::Origin Junk::OriginOf(const Run& run, const Access& reader) {
  if (run.origin != kNeverWritten) return run.origin;
  return Intern(reader.site, [&] {
    return fmt::format("they come from {}, which {} reads here and nothing has written",
                       report_.Describe(isa::Space::kUb, run.bytes), reader.api);
  });
}

void Junk::Escape(const Access& read, std::string_view how) {
  AdoptRawStores(read.bytes.hull());
  const std::optional<Run> run = FirstIn(read.bytes);
  if (!run) return;
  isa::Fault fault{
      FaultKind::kUninitRead, read.site,
      fmt::format("{} {} bytes that {}", read.api, how,
                  run->origin == kNeverWritten ? "nothing has written" : "hold arbitrary values"),
      "initialise the bytes (Duplicate, or a pad value), or leave them out with a mask or an exact length"};
  if (run->origin != kNeverWritten) fault.notes.push_back(origins_[run->origin]);
  fault.notes.push_back({{}, report_.Describe(isa::Space::kUb, run->bytes)});
  report_(std::move(fault));
  ++changes_;
}

// Stores through raw pointers are not in the stream, but they show: the block no longer holds what UB began with.
// Blocks that the accesses `done` have written tell nothing.
void Junk::AdoptRawStores(Span bytes, std::span<const Access> done) {
  if (isa::running == nullptr) return;
  const auto is_stored = [](std::byte byte) { return byte != isa::Core::kJunk; };
  const std::byte* ub = isa::running->ub;
  std::vector<Span> adopted;
  for (const Run& run : Within(bytes)) {
    if (run.origin != kNeverWritten) continue;
    const Span part = run.bytes.Within(bytes).Within({0, isa::running->ub_bytes});
    if (part.empty() ||
        (!is_stored(ub[part.begin]) && std::memcmp(ub + part.begin + 1, ub + part.begin, part.size() - 1) == 0)) {
      continue;
    }
    for (int64_t at = part.begin / isa::kBlockBytes * isa::kBlockBytes; at < part.end; at += isa::kBlockBytes) {
      const Span block = run.bytes.Within({at, at + isa::kBlockBytes});
      const auto wrote = [&](const Access& access) { return !IsRead(access.mode) && access.bytes.Meet(Shape(block)); };
      if (std::any_of(ub + block.begin, ub + block.end, is_stored) && std::ranges::none_of(done, wrote)) {
        adopted.push_back(block);
      }
    }
  }
  for (const Span block : adopted) Write(Shape(block));
}

void Junk::ScalarHandsOver() {
  if (hand_overs_ == kHandOversSearched) return;
  ++hand_overs_;
  for (const Buffers::Buffer& buffer : buffers_.all()) AdoptRawStores(buffer.bytes);
}

// Commands.

Junk::Runs Junk::JunkResults(const isa::Region& read, const Access& reader, int64_t elements, bool only_whole) {
  const int64_t size = SizeOf(read);
  Runs results;
  ForEachRunInOrder(read, [&](Span bytes, int64_t position) {
    for (const Run& run : Within(bytes)) {
      const Run part{run.bytes.Within(bytes), run.origin};
      const Span from = part.bytes.Shifted(position - bytes.begin);
      const Span to{(from.begin * elements + (only_whole ? size - 1 : 0)) / size,
                    (from.end * elements + (only_whole ? 0 : size - 1)) / size};
      if (!to.empty()) results.push_back({to, OriginOf(part, reader)});
    }
  });
  return results;
}

void Junk::Place(const Runs& results, const isa::Region& written, int64_t element_bytes, Runs& junk) {
  if (results.empty()) return;
  ForEachRunInOrder(written, [&](Span bytes, int64_t position) {
    const Span elements{position / element_bytes, (position + bytes.size() + element_bytes - 1) / element_bytes};
    for (const Run& run : RunsWithin(results, elements)) {
      const Span place{run.bytes.begin * element_bytes, run.bytes.end * element_bytes};
      junk.push_back({place.Shifted(bytes.begin - position).Within(bytes), run.origin});
    }
  });
}

// Those of a data source's results that the mask picks. Where the mask is not one run of UB, none are.
Junk::Runs Junk::Selected(const Runs& results, const isa::TensorOp& select, size_t source) {
  const isa::Region& mask = select.reads.back();
  if (isa::running == nullptr || select.sources.back().dtype != isa::DType::kBool || select.writes.size() > 1 ||
      mask.rank > 0)
    return {};
  Runs selected;
  for (const Run& run : results) {
    for (int64_t i = run.bytes.begin; i < run.bytes.end; ++i) {
      const bool picks_first = (std::to_integer<int>(isa::running->ub[mask.address + i / 8]) >> i % 8 & 1) != 0;
      if (picks_first == (source == 0)) selected.push_back({{i, i + 1}, run.origin});
    }
  }
  return selected;
}

void Junk::Follow(const isa::Copy& copy, std::span<const Access> accesses) {
  const bool pads_with_junk = copy.pad_is_junk && copy.left_pad_bytes + copy.right_pad_bytes > 0;
  if (!pads_with_junk && !Touches(accesses)) return;
  UnlessIdle(accesses, 2 * copy.destination.run_bytes + (pads_with_junk ? 1 : 0), [&] {
    const Access& read = accesses[0];
    if (copy.destination.space == isa::Space::kGm) return Escape(read, "stores to GM");
    Runs junk;
    if (copy.source.space == isa::Space::kUb) {
      AdoptRawStores(read.bytes.hull());
      Place(JunkResults(copy.source, read, SizeOf(copy.destination)), copy.destination, 1, junk);
    } else if (pads_with_junk) {
      const Origin origin = Intern(
          copy.site, [&] { return fmt::format("they come from padding to which {} gives no value here", copy.api); });
      ForEachRunInOrder(copy.destination, [&](Span data, int64_t) {
        if (copy.left_pad_bytes > 0) junk.push_back({{data.begin - copy.left_pad_bytes, data.begin}, origin});
        if (copy.right_pad_bytes > 0) junk.push_back({{data.end, data.end + copy.right_pad_bytes}, origin});
      });
    }
    Write(accesses[1].bytes, std::move(junk));
  });
}

void Junk::Follow(const isa::TensorOp& op, std::span<const Access> accesses) {
  if (op.writes.empty() || !Touches(accesses)) return;
  UnlessIdle(accesses, static_cast<uint64_t>(op.op), [&] {
    const bool in_order = op.lanewise || Info(op.op).form == isa::Form::kReduce;
    std::vector<Runs> junk(op.writes.size());
    for (size_t i = 0; i < op.reads.size(); ++i) {
      AdoptRawStores(accesses[i].bytes.hull());
      if (!FirstIn(accesses[i].bytes)) continue;
      const size_t target = i % op.writes.size();
      const size_t source = i / op.writes.size();
      const isa::Region& written = op.writes[target];
      // Where elements go to places that no record gives, only a source that is all junk is known to spoil them.
      const int64_t element_bytes = in_order ? ResultBytes(op, written) : SizeOf(written);
      Runs results = JunkResults(op.reads[i], accesses[i], SizeOf(written) / element_bytes,
                                 !in_order || op.destination.dtype == isa::DType::kBool);
      if (op.op == isa::Op::kSelect && op.sources[source].dtype != isa::DType::kBool)
        results = Selected(results, op, source);
      Place(results, written, element_bytes, junk[target]);
    }
    for (size_t i = 0; i < junk.size(); ++i) Write(accesses[op.reads.size() + i].bytes, std::move(junk[i]));
  });
}

void Junk::Follow(const isa::VectorFunction& function, const Footprint& footprint) {
  const std::span<const Access> accesses = footprint.accesses;
  if (!Touches(accesses)) return;
  // Where data decides what is written, no run is like another.
  if (footprint.masks_stores) ++changes_;
  UnlessIdle(accesses, function.digest[0], [&] {
    bool by_lanes = footprint.masks_stores;
    for (const Access& access : accesses) {
      if (!IsRead(access.mode)) continue;
      AdoptRawStores(access.bytes.hull(), accesses);
      by_lanes |= FirstIn(access.bytes).has_value();
    }
    if (by_lanes) return FollowLanes(function);
    for (const Access& access : accesses) {
      if (!IsRead(access.mode)) Write(access.bytes);
    }
  });
}

void Junk::FollowLanes(const isa::VectorFunction& function) {
  struct Value {
    Lanes junk;
    Origin origin = kNeverWritten;

    void Add(const Lanes& lanes, Origin from) {
      if (lanes.any() && !junk.any()) origin = from;
      junk |= lanes;
    }
  };
  LaneFlow flow(function, true);
  const Runs before = runs_;
  const uint64_t changes_before = changes_;
  std::vector<Value> values(isa::ResultOf(function.instrs.size()));
  for (isa::ValueId id = isa::ResultOf(0); id < values.size(); ++id) {
    const uint32_t index = isa::ProducerOf(id);
    const int which = static_cast<int>(id % 2);
    const isa::Instr& instr = function.instrs[index];
    if (!flow.demanded(index, which).any()) continue;
    Value& value = values[id];
    for (const Link& link : flow.Links(index, which)) {
      value.Add(link.Forwards(values[link.source].junk), values[link.source].origin);
    }
    if (!IsAccess(instr)) continue;
    for (const Transfer& transfer : flow.Transfers(index, which)) {
      if (IsStore(instr)) {
        Runs junk;
        transfer.ForEachRunOf(value.junk, [&](Span bytes) { junk.push_back({bytes, value.origin}); });
        Write(Shape(transfer.bytes), std::move(junk));
        continue;
      }
      for (const Run& run : Within(transfer.bytes)) {
        const Run part{run.bytes.Within(transfer.bytes), run.origin};
        value.Add(transfer.LanesOf(part.bytes), OriginOf(part, AccessOf(instr, part.bytes)));
      }
    }
  }
  if (runs_ == before) changes_ = changes_before;
}

void Junk::Spoil(const Access& access) {
  const Origin origin = Intern(
      access.site, [&] { return fmt::format("they come from {}, which uses them as scratch here", access.api); });
  Write(access.bytes, {{access.bytes.hull(), origin}});
}

void Junk::Follow(const isa::ScalarOp& op) {
  const Access access = AccessOf(op);
  if (!Touches({&access, 1})) return;
  if (IsRead(access.mode) && !op.may_write) return Escape(access, "reads");
  Write(access.bytes);
}

}  // namespace aicsim::sim::check
