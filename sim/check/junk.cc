#include "sim/check/junk.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <cstring>
#include <limits>
#include <utility>

namespace aicsim::sim::check {
namespace {

constexpr size_t kMemoRuns = 1 << 17;     // It starts afresh once it holds this many.
constexpr int64_t kSortedBytes = 32 * 8;  // One group of Sort32's results.
constexpr char kInitialiseUb[] =
    "initialise the bytes (Duplicate, or a pad value), or leave them out with a mask or an exact length";
constexpr char kInitialiseGm[] =
    "write the bytes first, with aclrtMemset or aclrtMemcpy or in a kernel: fresh GM does not hold zeros";

// The size of one result. A maximum or a minimum may come with its index.
int64_t ResultBytes(const isa::TensorOp& op, const isa::Region& written) {
  const int64_t bytes = IsBitwise(op.op) ? 1 : Bytes(op.destination.dtype);
  const bool is_extreme = op.op == isa::Op::kReduceMax || op.op == isa::Op::kReduceMin;
  return is_extreme && SizeOf(written) != bytes * op.repeats ? std::min(2 * bytes, SizeOf(written)) : bytes;
}

// Where the results, which are counted in elements, lie in `written`.
JunkRuns Placed(const JunkRuns& results, const isa::Region& written, int64_t element_bytes) {
  JunkRuns junk;
  if (results.empty()) return junk;
  ForEachRunInOrder(written, [&](Span bytes, int64_t position) {
    const Span elements{position / element_bytes, (position + bytes.size() + element_bytes - 1) / element_bytes};
    for (const JunkRun& run : RunsWithin(results, elements)) {
      const Span place{run.bytes.begin * element_bytes, run.bytes.end * element_bytes};
      junk.push_back({place.Shifted(bytes.begin - position).Within(bytes), run.origin});
    }
  });
  return junk;
}

// Lengthens the last run where it can.
void Extend(JunkRuns& runs, const JunkRun& run) {
  if (runs.empty() || runs.back().bytes.end != run.bytes.begin || runs.back().origin != run.origin) {
    return runs.push_back(run);
  }
  runs.back().bytes.end = run.bytes.end;
}

uint64_t HashOf(std::span<const std::byte> bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace

void Junk::Reset() {
  ub_.Reset({{{0, std::numeric_limits<int32_t>::max()}, kNeverWritten}});
  accumulator_.reset();
  empty_stores_.clear();
}

bool Junk::Touches(std::span<const Access> accesses) const {
  for (const Access& access : accesses) {
    if (!IsShared(access.space) && ub_.Touches(access.bytes.hull())) return true;
  }
  return false;
}

Junk::Memo::Step Junk::Record(std::span<const Access> accesses, const std::function<void()>& step) {
  Memo::Step recorded;
  for (const Access& access : accesses) {
    if (IsShared(access.space) || IsRead(access.mode)) continue;
    recorded.results.emplace_back(access.bytes.hull(), ub_.Clipped(access.bytes.hull()));
  }
  recording_ = &recorded;
  first_read_.reset();
  step();
  recorded.first_read = first_read_;
  recording_ = nullptr;
  std::erase_if(recorded.results, [&](const auto& result) { return result.second == ub_.Clipped(result.first); });
  for (auto& [span, runs] : recorded.results) runs = ub_.Clipped(span);
  return recorded;
}

bool Junk::Memoise(std::span<const Access> accesses, uint64_t salt, const auto& step) {
  uint64_t key = salt ^ buffers_.layout();
  for (const Access& access : accesses) {
    if (!IsShared(access.space)) key = ub_.Hash(access.bytes.hull(), access.bytes.Hash(key ^ access.site.bits()));
  }
  if (const auto known = memo_.steps.find(key); known != memo_.steps.end()) {
    for (const auto& [span, runs] : known->second.results) ub_.Write(Shape(span), runs);
    for (const auto& [origin, note] : known->second.notes) notes_.try_emplace(origin, note);
    first_read_ = known->second.first_read;
    return known->second.needs_data;
  }
  const uint64_t surprises = surprises_;
  Memo::Step recorded = Record(accesses, step);
  const bool needs_data = recorded.needs_data;
  if (surprises_ != surprises) return needs_data;
  if (memo_.size > kMemoRuns) memo_ = {};
  memo_.size += 8 * (1 + recorded.notes.size());
  for (const auto& [span, runs] : recorded.results) memo_.size += runs.size();
  memo_.steps.emplace(key, std::move(recorded));
  return needs_data;
}

// Origins and findings.

// Origins decide ties, so they hold no host address.
Junk::Origin Junk::Intern(isa::Site site, bool is_gm, const auto& describe) {
  const Origin origin =
      XXH3_64bits_withSeed(site.file(), std::strlen(site.file()), site.line()) << 2 | (is_gm ? kFromGm : 0);
  auto& notes = recording_ != nullptr ? recording_->notes : notes_;
  if (!notes.contains(origin)) notes_.try_emplace(origin, notes[origin] = {site, describe()});
  return origin;
}

Junk::Origin Junk::OriginOf(const JunkRun& run, const Access& reader) {
  if (run.origin != kNeverWritten) return run.origin;
  return Intern(reader.site, reader.space == isa::Space::kGm, [&] {
    return fmt::format("they come from {}, which {} reads here and {}", report_.Describe(reader.space, run.bytes),
                       reader.api,
                       reader.space == isa::Space::kGm ? "nothing has given values" : "nothing has written");
  });
}

isa::Fault Junk::Escape(const JunkRun& run, const Access& read, std::string_view how) {
  ++surprises_;
  const bool is_untouched = run.origin == kNeverWritten;
  isa::Fault fault{FaultKind::kUninitRead, read.site,
                   fmt::format("{} {} bytes that {}", read.api, how,
                               is_untouched && !IsShared(read.space) ? "nothing has written" : "hold arbitrary values"),
                   (run.origin & kFromGm) != 0 || read.space == isa::Space::kGm ? kInitialiseGm : kInitialiseUb};
  const auto store = std::ranges::find_if(empty_stores_, [&](const Access& empty) {
    return empty.bytes.hull().Contains({run.bytes.begin, run.bytes.begin + 1});
  });
  if (is_untouched && read.space == isa::Space::kUb && store != empty_stores_.end()) {
    fault.notes.push_back({std::exchange(fault.site, store->site), std::move(fault.message)});
    fault.message =
        fmt::format("{} writes nothing, because its mask is empty, and its destination is then used", store->api);
    fault.fix = "check the mask: UpdateMask counts its argument down, so set that count again before each loop";
  }
  if (!is_untouched) fault.notes.push_back(notes_[run.origin & ~kComputed]);
  fault.notes.push_back({{}, report_.Describe(read.space, run.bytes)});
  return fault;
}

void Junk::RequireWritten(const Access& access, std::string_view how) {
  const JunkMap* map = access.space == isa::Space::kGm ? gm_.Read(access.bytes) : &ub_;
  if (map == nullptr || !map->Touches(access.bytes.hull())) return;
  if (const std::optional<JunkRun> run = map->FirstIn(access.bytes)) report_(Escape(*run, access, how));
}

// Copies move whole blocks. So junk that is stored as it was found is padding if it fills the rest of a block of
// results, or if it came from GM with a block that has been partly written since.
bool Junk::IsPadding(const JunkRun& run, Span stored) const {
  const auto junk_bytes = [&](Span bytes) {
    int64_t count = 0;
    for (const JunkRun& other : ub_.Within(bytes)) count += other.bytes.Within(bytes).size();
    return count;
  };
  const Span block = Span{0, isa::kBlockBytes}.Shifted(run.bytes.begin / isa::kBlockBytes * isa::kBlockBytes);
  if ((run.origin & kComputed) != 0 || !block.Contains(run.bytes) || junk_bytes(block) == block.size()) return false;
  const Span rest{run.bytes.begin, block.end};
  return (run.origin & kFromGm) != 0 || (stored.Contains(rest) && junk_bytes(rest) == rest.size());
}

// Copies.

JunkRuns Junk::Results(const JunkMap& map, const isa::Region& read, const Access& reader, int64_t elements,
                       bool only_whole) {
  const int64_t size = SizeOf(read);
  JunkRuns results;
  ForEachRunInOrder(read, [&](Span bytes, int64_t position) {
    for (const JunkRun& run : map.Within(bytes)) {
      const JunkRun part{run.bytes.Within(bytes), run.origin};
      const Span from = part.bytes.Shifted(position - bytes.begin);
      const Span to{(from.begin * elements + (only_whole ? size - 1 : 0)) / size,
                    (from.end * elements + (only_whole ? 0 : size - 1)) / size};
      if (!to.empty()) results.push_back({to, OriginOf(part, reader)});
    }
  });
  return results;
}

void Junk::Follow(const isa::Copy& copy, std::span<const Access> accesses) {
  if (IsOfCube(copy.destination.space)) return LoadWhole(accesses);
  copy.destination.space == isa::Space::kGm ? Store(copy, accesses) : Load(copy, accesses);
}

void Junk::Load(const isa::Copy& copy, std::span<const Access> accesses) {
  const JunkMap* source = copy.source.space == isa::Space::kGm ? gm_.Read(accesses[0].bytes) : &ub_;
  const bool pads_with_junk = copy.pad_is_junk && copy.left_pad_bytes + copy.right_pad_bytes > 0;
  const auto step = [&] {
    JunkRuns junk;
    if (source != nullptr) {
      junk = Placed(Results(*source, copy.source, accesses[0], SizeOf(copy.destination)), copy.destination, 1);
    }
    if (pads_with_junk) {
      const Origin origin = Intern(copy.site, false, [&] {
        return fmt::format("they come from padding to which {} gives no value here", copy.api);
      });
      ForEachRunInOrder(copy.destination, [&](Span data, int64_t) {
        if (copy.left_pad_bytes > 0) junk.push_back({{data.begin - copy.left_pad_bytes, data.begin}, origin});
        if (copy.right_pad_bytes > 0) junk.push_back({{data.end, data.end + copy.right_pad_bytes}, origin});
      });
    }
    ub_.Write(accesses[1].bytes, std::move(junk));
  };
  if (source != nullptr && source != &ub_) return ++surprises_, step();
  if (pads_with_junk || Touches(accesses))
    Memoise(accesses, 2 * copy.destination.run_bytes + (pads_with_junk ? 1 : 0), step);
}

void Junk::Store(const isa::Copy& copy, std::span<const Access> accesses) {
  const Access& read = accesses[0];
  if (copy.atomic) RequireWritten(accesses[1], "atomically updates");
  gm_.Write(accesses[1].bytes, false);
  if (!Touches(accesses)) return;
  Memoise(accesses, 0, [&] {
    std::optional<JunkRun> worst;
    bool is_padding = true;
    ForEachRunInOrder(copy.source, [&](Span stored, int64_t) {
      for (const JunkRun& run : ub_.Within(stored)) {
        const JunkRun part{run.bytes.Within(stored), run.origin};
        if (is_padding && (!(is_padding = IsPadding(part, stored)) || !worst)) worst = part;
      }
    });
    if (!worst) return;
    isa::Fault fault = Escape(*worst, read, is_padding ? "pads a block in GM with" : "stores to GM");
    if (is_padding) {
      fault.severity = isa::Severity::kWarning;
      fault.fix = "if anything reads those bytes of GM, store an exact length with DataCopyPad";
    }
    report_(std::move(fault));
    for (const JunkRun& run : Placed(Results(ub_, copy.source, read, SizeOf(copy.destination)), copy.destination, 1)) {
      gm_.Write(Shape(run.bytes), true);
    }
  });
}

bool Junk::MaySkip(std::span<const Sweep> sweeps, Span trips) {
  return std::ranges::none_of(sweeps, [&](const Sweep& sweep) {
    return IsRead(sweep.access.mode) && gm_.Read(sweep.Over(trips.begin, trips.end).bytes) != nullptr;
  });
}

void Junk::Skip(std::span<const Sweep> sweeps, Span trips) {
  for (const Sweep& sweep : sweeps) {
    if (!IsRead(sweep.access.mode) && !trips.empty()) gm_.Write(sweep.Over(trips.begin, trips.end).bytes, false);
  }
}

// Memory-based calls.

JunkRuns Junk::ResultsOf(const isa::TensorOp& op, size_t read, const Access& reader,
                         std::span<const std::byte> choices) {
  const isa::Region& written = op.writes[read % op.writes.size()];
  const bool in_order = op.lanewise || Info(op.op).form == isa::Form::kReduce;
  // One junk score spoils all that is sorted with it. Indices only ride along, and padding may lack them.
  const bool sorts = op.op == isa::Op::kSort32 && SizeOf(written) % kSortedBytes == 0;
  const int64_t element_bytes = in_order ? ResultBytes(op, written) : sorts ? kSortedBytes : SizeOf(written);
  const bool only_whole = op.destination.dtype == isa::DType::kBool || (sorts && read > 0);
  JunkRuns junk =
      Placed(Results(ub_, op.reads[read], reader, SizeOf(written) / element_bytes, only_whole), written, element_bytes);
  for (JunkRun& run : junk) run.origin |= kComputed;
  if (op.op != isa::Op::kSelect || !op.lanewise || ChoicesOf(op).Contains(reader.bytes.hull())) return junk;

  JunkRuns selected;
  for (const JunkRun& run : junk) {
    for (int64_t at = run.bytes.begin; at < run.bytes.end; at += element_bytes) {
      if (Selects(op, choices, read, at)) Extend(selected, {{at, at + element_bytes}, run.origin});
    }
  }
  return selected;
}

void Junk::FollowRoutes(std::span<const Access> accesses) {
  const Access& reader = accesses.front();
  Span read = reader.bytes.hull();
  for (const Access& access : accesses) read = IsRead(access.mode) ? read.With(access.bytes.hull()) : read;
  std::vector<uint8_t> starts_junk(read.size());  // Of an element that starts at each byte.
  for (const JunkRun& run : ub_.Within(read)) {
    const Span starts = Span{run.bytes.begin - routes_.element_bytes + 1, run.bytes.end}.Within(read);
    std::fill_n(&starts_junk[starts.begin - read.begin], starts.size(), 1);
  }
  JunkRuns junk;
  std::vector<Span> written;
  for (size_t i = 0; i < routes_.from.size(); ++i) {
    const Span from = Span{0, routes_.element_bytes}.Shifted(routes_.from[i]);
    const int64_t shift = int64_t{routes_.to[i]} - from.begin;
    if (written.empty() || written.back().end != routes_.to[i]) written.push_back({routes_.to[i], routes_.to[i]});
    written.back().end += routes_.element_bytes;
    if (starts_junk[from.begin - read.begin] == 0) continue;
    for (const JunkRun& run : ub_.Within(from)) {
      const JunkRun part{run.bytes.Within(from), run.origin};
      Extend(junk, {part.bytes.Shifted(shift), OriginOf(part, reader) | kComputed});
    }
  }
  ub_.Write(std::span(written), std::move(junk));
}

void Junk::Move(const isa::TensorOp& op, std::span<const Access> accesses, std::span<const std::byte> choices) {
  std::vector<size_t> spoilt;
  for (size_t i = 0; i < op.reads.size(); ++i) {
    if (ub_.FirstIn(accesses[i].bytes)) spoilt.push_back(i);
  }
  const auto chooses = [&](size_t read) { return ChoicesOf(op).Contains(accesses[read].bytes.hull()); };
  const bool is_routed = !spoilt.empty() || op.op == isa::Op::kScatterElements;
  if (is_routed && std::ranges::none_of(spoilt, chooses) && routes_.Find(op, choices)) return FollowRoutes(accesses);
  std::vector<JunkRuns> junk(op.writes.size());
  for (const size_t read : spoilt) {
    std::ranges::copy(ResultsOf(op, read, accesses[read], choices), std::back_inserter(junk[read % junk.size()]));
  }
  for (size_t i = 0; i < junk.size(); ++i) ub_.Write(accesses[op.reads.size() + i].bytes, std::move(junk[i]));
}

void Junk::Follow(const isa::TensorOp& op, std::span<const Access> accesses, std::span<const std::byte> choices) {
  const bool accumulates = Info(op.op).form == isa::Form::kReduce;
  if (accumulates || op.op == isa::Op::kGatherMask || op.op == isa::Op::kMergeSort) accumulator_.reset();
  if (op.writes.empty() || !Touches(accesses)) return;
  const bool scatters = op.op == isa::Op::kScatterElements;
  const uint64_t salt = HashOf(std::as_bytes(std::span(op.pattern)),
                               static_cast<uint64_t>(op.op) << 8 | static_cast<uint64_t>(op.destination.dtype));
  const bool needs_data = Memoise(accesses, salt, [&] {
    for (const Access& read : accesses.first(op.reads.size())) {
      const std::optional<JunkRun> run = first_read_ ? std::nullopt : ub_.FirstIn(read.bytes);
      if (run) first_read_ = {run->bytes, OriginOf(*run, read) | kComputed};
    }
    recording_->needs_data = !choices.empty() && (first_read_ || scatters);
    if (!recording_->needs_data) Move(op, accesses, choices);
  });
  if (accumulates) accumulator_ = first_read_;
  if (!needs_data) return;
  ++surprises_;
  Memoise(accesses, HashOf(choices, salt), [&] { Move(op, accesses, choices); });
}

void Junk::ReadAccumulator(isa::Site site) {
  if (accumulator_) report_(Escape(*accumulator_, {site, "the scalar unit"}, "takes a result made from"));
}

// Vector functions.

void Junk::Follow(const isa::VectorFunction& function, const Footprint& footprint) {
  const std::span<const Access> accesses = footprint.accesses;
  if (function.api == nullptr)
    std::ranges::for_each(footprint.empty_stores, [&](const Access& store) { NoteIfEmpty(store); });
  if (!footprint.uses_unwritten_register && !Touches(accesses)) return;
  const auto reads_junk = [&](const Access& access) { return IsRead(access.mode) && ub_.FirstIn(access.bytes); };
  const bool needs_data = Memoise(accesses, function.digest[0], [&] {
    if (footprint.masks_stores || footprint.uses_unwritten_register || std::ranges::any_of(accesses, reads_junk)) {
      recording_->needs_data = !FollowEveryRun(function);
      return;
    }
    for (const Access& access : accesses) {
      if (!IsRead(access.mode)) ub_.Write(access.bytes);
    }
  });
  // The side words hold the masks and indices that come from data.
  if (needs_data) {
    Memoise(accesses, HashOf(std::as_bytes(function.side_words), function.digest[1]),
            [&] { FollowLanes({function, LaneFlow::Reach::kThisRun}, ub_); });
  }
  for (const Access& access : footprint.masks_stores&& function.api == nullptr ? accesses : std::span<const Access>()) {
    if (!IsRead(access.mode)) NoteIfEmpty(access);
  }
}

void Junk::NoteIfEmpty(const Access& store) {
  constexpr size_t kMostKept = 16;
  const Span bytes = store.bytes.hull();
  const std::optional<JunkRun> run = ub_.FirstIn(Shape(bytes));
  if (!run || run->origin != kNeverWritten || !run->bytes.Contains(bytes)) return;
  std::erase_if(empty_stores_, [&](const Access& other) { return bytes.Contains(other.bytes.hull()); });
  if (empty_stores_.size() == kMostKept) empty_stores_.pop_back();
  empty_stores_.insert(empty_stores_.begin(), store);
}

// Data seldom decides where junk goes. It cannot if the most that any run leaves is the least that every run leaves.
bool Junk::FollowEveryRun(const isa::VectorFunction& function) {
  LaneFlow any_run(function, LaneFlow::Reach::kAnyRun);
  if (any_run.masks_stores() || any_run.leaves_out_any()) return false;
  if (!any_run.approximate()) return FollowLanes(std::move(any_run), ub_), true;
  JunkMap most = ub_;
  JunkMap least = ub_;
  FollowLanes(std::move(any_run), most);
  FollowLanes({function, LaneFlow::Reach::kEveryRun}, least);
  const auto bytes_in = [](const JunkMap& map) {
    int64_t bytes = 0;
    for (const JunkRun& run : map.runs()) bytes += run.bytes.size();
    return bytes;
  };
  if (bytes_in(most) != bytes_in(least)) return false;
  ub_ = std::move(least);
  return true;
}

void Junk::FollowLanes(LaneFlow flow, JunkMap& ub) {
  struct Value {
    Lanes junk;
    Origin origin = kNeverWritten;

    void Add(const Lanes& lanes, Origin from) {
      if (lanes.any() && !junk.any()) origin = from | kComputed;
      junk |= lanes;
    }
  };
  std::vector<Value> values(isa::ResultOf(flow.instrs().size()));
  values[isa::kUnwritten].junk = Lanes::All();
  for (isa::ValueId id = isa::ResultOf(0); id < values.size(); ++id) {
    const uint32_t index = isa::ProducerOf(id);
    const int which = static_cast<int>(id % 2);
    const isa::Instr& instr = flow.instrs()[index];
    if (!flow.demanded(index, which).any()) continue;
    Value& value = values[id];
    for (const Link& link : flow.Links(index, which)) {
      if (link.source == isa::kUnwritten) {
        values[link.source].origin = Intern(instr.site, false, [] {
          return "they come from a register that is read here and that nothing has written";
        });
      }
      value.Add(link.Forwards(values[link.source].junk), values[link.source].origin);
    }
    if (!IsAccess(instr)) continue;
    for (const Transfer& transfer : flow.Transfers(index, which)) {
      if (IsStore(instr)) {
        JunkRuns junk;
        transfer.ForEachRunOf(value.junk, [&](Span bytes) { junk.push_back({bytes, value.origin}); });
        ub.Write(Shape(transfer.bytes), std::move(junk));
        continue;
      }
      for (const JunkRun& run : ub.Within(transfer.bytes)) {
        const JunkRun part{run.bytes.Within(transfer.bytes), run.origin};
        value.Add(transfer.LanesOf(part.bytes), OriginOf(part, AccessOf(instr, part.bytes)));
      }
    }
  }
}

// The rest.

void Junk::Spoil(const Access& access) {
  const Origin origin = Intern(access.site, false, [&] {
    return fmt::format("they come from {}, which uses them as scratch here", access.api);
  });
  ub_.Write(access.bytes, {{access.bytes.hull(), origin}});
}

void Junk::FollowThreads(std::span<const Access> relied_on, std::span<const Access> accesses) {
  for (const Access& access : relied_on) RequireWritten(access, IsRead(access.mode) ? "reads" : "atomically updates");
  for (const Access& access : accesses) {
    if (IsRead(access.mode) || access.only != nullptr) continue;
    access.space == isa::Space::kGm ? gm_.Write(access.bytes, false) : ub_.Write(access.bytes);
  }
}

void Junk::Follow(const isa::ScalarOp& op) {
  using enum isa::ScalarOp::Kind;
  if (op.kind != kRead && op.kind != kWrite && op.kind != kAtomic && op.kind != kPresume) return;
  const Access access = AccessOf(op);
  if (op.kind != kWrite)
    RequireWritten(access, op.kind == kAtomic ? "atomically updates" : op.kind == kRead ? "reads" : "relies on");
  if (op.kind != kWrite && op.kind != kAtomic) return;
  if (op.space == isa::Space::kGm) return gm_.Write(access.bytes, false);
  if (ub_.Touches(access.bytes.hull())) ub_.Write(access.bytes);
}

// Writes wait until a read comes near junk, and are then made together.
void Junk::Follow(const isa::ScalarScatter& scatter) {
  const auto may_hold = [this](isa::Space space, Span bytes) {
    return space == isa::Space::kGm ? gm_.MayHold(bytes) : ub_.Touches(bytes);
  };
  std::vector<char> is_near;
  for (const isa::ScalarOp& group : scatter.groups) is_near.push_back(may_hold(group.space, BytesOf(group)));
  if (std::ranges::count(is_near, true) == 0) return;
  isa::BySpace<std::vector<Span>> written;
  const auto write = [&](isa::Space space) {
    space == isa::Space::kGm ? gm_.WriteScattered(written[space]) : ub_.Write(written[space], {});
    written[space].clear();
  };
  for (const isa::ScalarScatter::Part& part : scatter.parts) {
    if (!is_near[part.group]) continue;
    const isa::ScalarOp& group = scatter.groups[part.group];
    if (group.kind == isa::ScalarOp::Kind::kWrite) {
      AppendRun(written[group.space], BytesOf(part));
    } else if (may_hold(group.space, BytesOf(part))) {
      write(group.space);
      Follow(scatter.OpOf(part));
    }
  }
  write(isa::Space::kUb);
  write(isa::Space::kGm);
}

}  // namespace aicsim::sim::check
