#include "sim/check/footprint.h"

#include <xxhash.h>

#include <limits>
#include <utility>

#include "isa/lanes/register_loops.h"
#include "sim/check/scatters.h"

namespace aicsim::sim::check {
namespace {

using isa::Instr;

// The memo starts afresh once it holds this many accesses, streams and footprints.
constexpr size_t kMemoSize = 1 << 15;

// A run of bytes that one record loads or stores.
struct Touch {
  uint32_t index;
  Span bytes;
};

// In program order, and each record's by address.
std::vector<Touch> TouchesOf(LaneFlow& flow) {
  std::vector<Touch> touches;
  std::vector<Span> runs;
  for (uint32_t index = 0; index < flow.instrs().size(); ++index) {
    if (!IsAccess(flow.instrs()[index])) continue;
    runs.clear();
    for (const int which : {0, 1}) {
      if (!flow.demanded(index, which).any()) continue;
      for (const Transfer& transfer : flow.Transfers(index, which)) runs.push_back(transfer.bytes);
    }
    if (!std::ranges::is_sorted(runs, {}, &Span::begin)) std::ranges::sort(runs, {}, &Span::begin);
    for (const Span run : runs) {
      if (!touches.empty() && touches.back().index == index && run.begin <= touches.back().bytes.end) {
        touches.back().bytes = touches.back().bytes.With(run);
      } else {
        touches.push_back({index, run});
      }
    }
  }
  return touches;
}

// An access follows on from the one in its place in the loop's last trip, if it starts within that one's reach.
std::vector<Footprint::Stream> StreamsOf(std::span<const Instr> instrs, std::span<const Touch> touches) {
  std::vector<Footprint::Stream> streams;
  std::map<uint32_t, size_t> stream_of;  // By record.
  std::optional<uint32_t> trip;          // The last loop marker, if it began a trip.
  uint32_t period = 0;                   // The records since the trip before, if no other loop came between.
  uint32_t seen = 0;
  for (const auto& [index, bytes] : touches) {
    for (; seen < index; ++seen) {
      const bool begins = instrs[seen].op == isa::Op::kLoopTrip;
      if (!begins && instrs[seen].op != isa::Op::kLoopExit) continue;
      period = begins && trip && instrs[*trip].operand == instrs[seen].operand ? seen - *trip : 0;
      trip = begins ? std::optional(seen) : std::nullopt;
    }
    const Instr& instr = instrs[index];
    const Instr& last = instrs[index - period];
    const bool follows =
        last.site == instr.site && last.op == instr.op && AddressOf(instr) - AddressOf(last) <= SpanBytes(last);
    const auto earlier = stream_of.find(follows ? index - period : index);
    const size_t stream =
        stream_of.try_emplace(index, earlier != stream_of.end() ? earlier->second : streams.size()).first->second;
    if (stream == streams.size()) {
      const Access access = AccessOf(instr, bytes);
      streams.push_back({AddressOf(instr), bytes, access.api, access.site, access.mode});
    }
    streams[stream].bytes = streams[stream].bytes.With(bytes);
  }
  return streams;
}

// Which loads and stores have finished before each record starts. Documented: only registers and LocalMemBar order
// them.
class InnerOrder {
 public:
  explicit InnerOrder(const LaneFlow& flow) : flow_(flow), records_(flow.instrs().size()) {
    Finished before_loads;
    Finished before_stores;
    for (uint32_t index = 0; index < records_.size(); ++index) {
      const Instr& instr = flow.instrs()[index];
      if (instr.op == isa::Op::kLocalMemBar) {
        using Kinds = isa::AccessKinds;
        const Finished awaited{(instr.operand & Kinds::kVectorLoad) != 0 ? index : 0,
                               (instr.operand & Kinds::kVectorStore) != 0 ? index : 0};
        if ((instr.operand >> Kinds::kHeldShift & Kinds::kVectorLoad) != 0) before_loads.Join(awaited);
        if ((instr.operand >> Kinds::kHeldShift & Kinds::kVectorStore) != 0) before_stores.Join(awaited);
      }
      NoteReload(index);
      Finished& finished = records_[index].finished;
      if (IsAccess(instr)) finished = IsLoad(instr) ? before_loads : before_stores;
      ForEachProducer(index, [&](uint32_t producer) { finished.Join(records_[producer].finished); });
    }
    for (uint32_t index = records_.size(); index-- > 0;) {
      uint32_t& first_store = records_[index].first_store;
      if (IsStore(flow.instrs()[index])) first_store = index;
      ForEachProducer(index, [&](uint32_t from) {
        records_[from].first_store = std::min(records_[from].first_store, first_store);
      });
    }
  }

  bool Orders(uint32_t earlier, uint32_t later) {
    const Finished& finished = records_[later].finished;
    if (records_[earlier].first_store < finished.stores) return true;
    return (IsLoad(flow_.instrs()[earlier]) && earlier < finished.loads) || Feeds(earlier, later);
  }

 private:
  // All loads, and all stores, before these records.
  struct Finished {
    uint32_t loads = 0;
    uint32_t stores = 0;

    void Join(const Finished& other) { *this = {std::max(loads, other.loads), std::max(stores, other.stores)}; }
  };
  struct Record {
    Finished finished;
    uint32_t first_store = std::numeric_limits<uint32_t>::max();  // That depends on it, or itself.
    std::optional<uint32_t> stored_by;                            // The last store of its result.
    std::optional<uint32_t> reloads;                              // The store whose register and bytes it loads.
    uint32_t search = 0;
  };

  // Documented: a load into the register that was stored waits for that store.
  void NoteReload(uint32_t index) {
    const std::span<const Instr> instrs = flow_.instrs();
    if (!IsAccess(instrs[index])) return;
    const isa::ValueId value = instrs[index].sources[IsStore(instrs[index]) ? 0 : Instr::kOld];
    if (value < isa::ResultOf(0) || value >= isa::ResultOf(index)) return;
    std::optional<uint32_t>& store = records_[isa::ProducerOf(value)].stored_by;
    if (IsStore(instrs[index])) {
      store = index;
    } else if (store && AddressOf(instrs[*store]) == AddressOf(instrs[index])) {
      records_[index].reloads = store;
    }
  }

  template <class Visit>
  void ForEachProducer(uint32_t index, Visit visit) const {
    for (int slot = 0; slot <= Instr::kMask; ++slot) {
      if (const isa::ValueId id = flow_.Source(index, slot); id != isa::kNoValue) visit(isa::ProducerOf(id));
    }
    if (index > 0 && flow_.instrs()[index - 1].op == isa::Op::kMoreSources) visit(index - 1);
    if (records_[index].reloads) visit(*records_[index].reloads);
  }

  bool Feeds(uint32_t earlier, uint32_t later) {
    if (records_[earlier].first_store == later) return true;
    ++searches_;
    for (pending_.assign(1, later); !pending_.empty();) {
      const uint32_t index = pending_.back();
      pending_.pop_back();
      if (index == earlier) return true;
      ForEachProducer(index, [&](uint32_t from) {
        if (from >= earlier && std::exchange(records_[from].search, searches_) != searches_) pending_.push_back(from);
      });
    }
    return false;
  }

  const LaneFlow& flow_;
  std::vector<Record> records_;
  std::vector<uint32_t> pending_;
  uint32_t searches_ = 0;
};

// The touches that may meet a store.
std::vector<Touch> NearStores(std::span<const Instr> instrs, std::span<const Touch> touches) {
  Span stored{std::numeric_limits<int64_t>::max(), 0};
  for (const Touch& touch : touches) stored = IsStore(instrs[touch.index]) ? stored.With(touch.bytes) : stored;
  std::vector<Touch> near;
  std::ranges::copy_if(touches, std::back_inserter(near), [&](const Touch& t) { return t.bytes.Overlaps(stored); });
  return near;
}

std::vector<Footprint::Race> RacesOf(const LaneFlow& flow, std::span<const Touch> touches) {
  const std::span<const Instr> instrs = flow.instrs();
  std::vector<Footprint::Race> races;
  std::optional<InnerOrder> order;
  const auto check = [&](uint32_t earlier, const Touch& later, Span bytes) {
    const Instr& a = instrs[earlier];
    const Instr& b = instrs[later.index];
    // A load into the stored register waits for any bytes of the store. Storing one value twice over is harmless.
    if (IsStore(a) && IsLoad(b) && b.sources[Instr::kOld] == a.sources[0]) return;
    if (IsStore(a) && a.op == b.op && a.operand == b.operand && a.sources[0] == b.sources[0] && !IsIndexed(a)) return;
    if (!order) order.emplace(flow);
    const auto is_known = [&](const auto& race) { return race.earlier.site == a.site && race.later.site == b.site; };
    if (std::ranges::any_of(races, is_known) || order->Orders(earlier, later.index)) return;
    const bool same_register = IsStore(a) && IsStore(b) && (a.site == b.site || a.sources[0] == b.sources[0]);
    races.push_back({AccessOf(a, bytes), AccessOf(b, bytes), bytes, same_register});
  };

  // Between two neighbouring edges, all bytes have the same last store and the same loads since.
  struct Segment {
    std::optional<uint32_t> store;
    std::vector<uint32_t> loads;
  };
  std::vector<int64_t> edges;
  for (const Touch& touch : touches) edges.insert(edges.end(), {touch.bytes.begin, touch.bytes.end});
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  std::vector<Segment> segments(edges.size());
  for (const Touch& touch : touches) {
    for (size_t i = std::ranges::lower_bound(edges, touch.bytes.begin) - edges.begin(); edges[i] < touch.bytes.end;
         ++i) {
      Segment& segment = segments[i];
      if (segment.store) check(*segment.store, touch, {edges[i], edges[i + 1]});
      if (IsLoad(instrs[touch.index])) {
        segment.loads.push_back(touch.index);
        continue;
      }
      for (const uint32_t load : segment.loads) check(load, touch, {edges[i], edges[i + 1]});
      segment.loads.clear();
      segment.store = touch.index;
    }
  }
  return races;
}

}  // namespace

Access AccessOf(const Instr& instr, Span bytes) {
  const bool stores = IsStore(instr);
  const char* api = IsIndexed(instr) && instr.op != isa::Op::kStoreSqueezed ? (stores ? "Scatter" : "Gather")
                    : stores                                                ? "a register store"
                                                                            : "a register load";
  return {instr.site, api, isa::Space::kUb, stores ? Mode::kWrite : Mode::kRead, true, Shape(bytes)};
}

Span Footprint::Indexed::SpanIn(const isa::VectorFunction& function) const {
  uint32_t lowest = isa::kNoAddress;
  int32_t highest = 0;
  for (const uint32_t offset : side_offsets) {
    isa::lanes::register_loops.bound(&function.side_words[offset], SideWordCount(first), lowest, highest);
  }
  const bool of_blocks = first.op == isa::Op::kLoadGatheredBlocks;
  return {lowest,
          highest + int64_t{of_blocks ? isa::kBlockBytes : Bytes(IsLoad(first) ? first.source_dtype : first.dtype)}};
}

Footprint::Footprint(LaneFlow& flow) {
  const std::span<const Instr> instrs = flow.instrs();
  const std::vector<Touch> touches = TouchesOf(flow);
  for (const Touch& touch : touches) {
    accesses.push_back(AccessOf(instrs[touch.index], touch.bytes));
    FoldLast(accesses);
  }
  streams = StreamsOf(instrs, touches);
  races = RacesOf(flow, NearStores(instrs, touches));
  for (uint32_t index = 0; index < instrs.size(); ++index) {
    const Instr& instr = instrs[index];
    if (flow.LeavesOut(index) && flow.demanded(index, 0).any() && (instr.mode & Instr::kSkipped) == 0) {
      std::vector<Indexed>& lines = IsLoad(instr) ? gathers : scatters;
      const auto alike = std::ranges::find_if(lines, [&](const Indexed& known) {
        return known.first.site == instr.site && known.first.op == instr.op && known.first.operand == instr.operand &&
               SideWordCount(known.first) == SideWordCount(instr);
      });
      (alike != lines.end() ? *alike : lines.emplace_back(instr)).side_offsets.push_back(flow.side_offset(index));
    }
    if (IsStore(instr) && !IsIndexed(instr) && instr.sources[Instr::kMask] != isa::kNoValue &&
        !flow.demanded(index, 0).any()) {
      empty_stores.push_back(AccessOf(instr, Span{0, SpanBytes(instr)}.Shifted(AddressOf(instr))));
      FoldLast(empty_stores);
    }
    if (instr.op != isa::Op::kDiv || !IsInteger(instr.dtype)) continue;
    const Lanes demanded = flow.demanded(index, 0) | flow.demanded(index, 1);
    divisions.push_back({instr.site, flow.side_offset(index), demanded.Whole(MaskPitch(instr))});
  }
  approximate = flow.approximate();
  masks_stores = flow.masks_stores();
  uses_unwritten_register = flow.uses_unwritten_register();
}

const Footprint& FootprintMemo::Find(const Key& key, const isa::VectorFunction& function, bool exact) {
  if (const auto known = footprints_.find(key); known != footprints_.end()) return known->second;
  if (size_ > kMemoSize) *this = {};
  LaneFlow flow(function, exact ? LaneFlow::Reach::kThisRun : LaneFlow::Reach::kAnyRun);
  Footprint& footprint = footprints_.emplace(key, flow).first->second;
  if (function.api != nullptr) {
    footprint.streams.clear();  // A library call checks the bounds of its own operands.
    footprint.races.clear();    // Its order is ours to keep, and no kernel could add a barrier there.
    for (Access& access : footprint.accesses) access.api = function.api;
  }
  size_ += 1 + footprint.accesses.size() + footprint.streams.size() + footprint.divisions.size() +
           footprint.gathers.size() + footprint.scatters.size();
  return footprint;
}

Footprint* FootprintMemo::WithGathers(const Footprint& general, const isa::VectorFunction& function) {
  constexpr size_t kFewTables = 8;
  // A line that gathers row after row makes one access of the rows that are less than two blocks apart.
  const int64_t gap = general.gathers.size() > kFewTables ? 2 * isa::kBlockBytes : 0;
  Footprint& footprint = *(with_gathers_ = general);
  std::vector<Access>& accesses = footprint.accesses;
  for (const Footprint::Indexed& gathers : general.gathers) {
    const Span span = gathers.SpanIn(function);
    if (span.empty()) continue;
    const auto recent = std::span(accesses).last(std::min(accesses.size() - general.accesses.size(), kFewTables));
    auto* access = std::to_address(std::ranges::find_if(recent, [&](const Access& other) {
      return other.site == gathers.first.site && other.bytes.hull().Overlaps({span.begin - gap, span.end + gap});
    }));
    if (access == std::to_address(recent.end())) access = &accesses.emplace_back(AccessOf(gathers.first, span));
    access->bytes = Shape(access->bytes.hull().With(span));
    if (function.api == nullptr)
      footprint.streams.push_back({AddressOf(gathers.first), span, access->api, access->site, access->mode});
  }
  for (const Access& read : std::span(accesses).subspan(general.accesses.size())) {
    const auto stores_there = [&](const Access& other) { return !IsRead(other.mode) && other.bytes.Meet(read.bytes); };
    if (std::ranges::any_of(general.accesses, stores_there)) return nullptr;
  }
  return &footprint;
}

const Footprint& FootprintMemo::Of(const isa::VectorFunction& function, bool exact) {
  const Footprint& general = Find(function.digest, function, false);
  if (!(exact && general.approximate)) {
    if (general.gathers.empty() && general.scatters.empty()) return general;
    Footprint* const bounded = WithGathers(general, function);
    if (bounded != nullptr && AddScatters(*bounded, function, owners_)) return *bounded;
  }
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(function.side_words.data(), function.side_words.size_bytes(), function.digest[0]);
  return Find({hash.low64, hash.high64}, function, true);
}

}  // namespace aicsim::sim::check
