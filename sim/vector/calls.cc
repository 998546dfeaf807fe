#include "sim/vector/calls.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "isa/api/library/order.h"
#include "isa/core/decode.h"
#include "isa/record/ranks.h"
#include "sim/vector/banks.h"

namespace aicsim::sim::vector {
namespace {

using isa::Instr;
using isa::Op;

bool Gathers(const Instr& instr) { return isa::IsIndexed(instr) && instr.op != Op::kStoreSqueezed; }

// Gives each run of a gather or scatter the mean conflicts of its call, from a sample of its runs, so that indices that
// come from data give few different functions.
void PriceGathers(std::span<const uint32_t> side_words, std::vector<Instr>& records) {
  constexpr uint32_t kFirstSamples = 4;
  constexpr uint32_t kSamplePeriod = 17;
  struct Tally {
    uint32_t runs = 0;
    uint32_t samples = 0;
    uint32_t rounds = 0;
  };
  std::map<std::pair<uint64_t, Op>, Tally> tallies;
  for (const Instr& instr : records) {
    const std::span<const uint32_t> words = side_words.first(isa::SideWordCount(instr));
    side_words = side_words.subspan(words.size());
    if (!Gathers(instr)) continue;
    Tally& tally = tallies[{instr.site.bits(), instr.op}];
    if (tally.runs++ >= kFirstSamples && tally.runs % kSamplePeriod != 0) continue;
    ++tally.samples;
    tally.rounds += GatherRounds(words, instr.op == Op::kLoadGatheredBlocks ? kRowBytes : isa::MaskPitch(instr));
  }
  for (Instr& instr : records) {
    if (!Gathers(instr)) continue;
    Tally& tally = tallies[{instr.site.bits(), instr.op}];
    const uint32_t rounds = (tally.rounds + tally.samples / 2) / tally.samples;
    instr.operand = (rounds - 1) << Instr::kAddressBits | tally.runs++ % 2 * isa::kVectorBytes;
  }
}

// Up to the last block that a mask made from a count or a pattern enables. Any other mask is taken to be full.
int EnabledBlocks(const Instr& instr, std::span<const Instr> earlier) {
  constexpr uint32_t kBlocks = isa::kVectorBytes / isa::kBlockBytes;
  const uint32_t producer = isa::ProducerOf(instr.sources[Instr::kMask]);
  if (producer >= earlier.size() || !isa::IsStaticMask(earlier[producer])) return kBlocks;
  const Instr& mask = earlier[producer];
  return static_cast<int>(std::clamp((mask.operand * isa::Bytes(mask.dtype) + kRowBytes - 1) / kRowBytes, 1U, kBlocks));
}

bool SameCall(const Instr& a, const Instr& b) {
  const bool blocks = a.op == Op::kLoadBlocks || a.op == Op::kStoreBlocks;
  return a.op == b.op && a.site == b.site && a.dtype == b.dtype && (a.mode == b.mode || blocks) &&
         (a.op != Op::kLoopTrip || a.operand == b.operand);
}

// Matches each trip of a loop with the calls of its earlier trips. A source that comes from different calls in
// different trips is a variable that all of those calls assign.
class Recovery {
 public:
  // The loops whose ids are in `written_out` count as straight-line code.
  Recovery(std::span<const Instr> records, const std::set<uint32_t>& written_out)
      : records_(records), call_of_(records.size()) {
    for (uint32_t index = 0; index < records_.size(); ++index) {
      const Instr& instr = records_[index];
      if (isa::FormOf(instr) != isa::Form::kMarker) {
        Add(index);
      } else if (instr.op == Op::kMoreSources || written_out.contains(instr.operand)) {
        continue;
      } else if (instr.op == Op::kLoopTrip) {
        BeginTrip(instr);
      } else if (const size_t depth = DepthOf(instr); depth > 0) {
        frames_.resize(depth);
      }
    }
  }

  // Registers cannot be indexed, so the compiler writes out a short loop that walks an array of them. Adds the ids of
  // such loops, and says whether there were any.
  bool AddArrayLoops(std::set<uint32_t>& ids) const {
    constexpr uint32_t kMostTrips = 64;
    const size_t before = ids.size();
    for (const Found& loop : found_) {
      const auto is_short = [](uint32_t trips) { return trips <= kMostTrips || trips == Node::kNotRun; };
      if (loop.walks_array && loop.call.instr.op == Op::kLoopTrip &&
          std::ranges::all_of(loop.call.operands, is_short)) {
        ids.insert(loop.call.instr.operand);
      }
    }
    return ids.size() > before;
  }

  Source Finish() {
    JoinVariables();
    return {Build(0), static_cast<uint32_t>(variable_.size())};
  }

 private:
  // 2 * call + which of its results. Call 0 is the function itself, so 0 is none.
  using Result = uint32_t;

  struct Read {
    Result first = 0;
    Result later = 0;  // Any other producer.
    // Whenever it read `first`, at least so many enclosing loops were in their first trip.
    uint8_t fresh_loops = UINT8_MAX;
  };

  struct Found {
    Statement call;
    uint32_t parent = 0;
    uint32_t last_scalar = 0;
    uint32_t last_record = 0;
    std::array<Read, 8> reads{};  // The first and then the second registers of its sources.
    // Of a loop.
    uint64_t trips = 0;
    bool walks_array = false;
    std::vector<uint32_t> children;
    std::vector<std::pair<Result, Result>> copies;  // To and from, before the loop.
  };

  struct Frame {
    uint32_t loop = 0;
    uint32_t cursor = 0;
    uint8_t fresh_loops = 0;
  };

  // Of the open loop that a marker belongs to, or 0.
  size_t DepthOf(const Instr& marker) const {
    size_t depth = frames_.size() - 1;
    while (depth > 0 && found_[frames_[depth].loop].call.instr.operand != marker.operand) --depth;
    return depth;
  }

  void BeginTrip(const Instr& marker) {
    if (const size_t depth = DepthOf(marker); depth > 0) {
      frames_.resize(depth + 1);
      frames_.back() = {.loop = frames_.back().loop};
    } else {
      const auto fresh_loops = static_cast<uint8_t>(frames_.back().fresh_loops + 1);
      frames_.push_back({.loop = Match(marker, 0), .fresh_loops = fresh_loops});
    }
    Found& loop = found_[frames_.back().loop];
    ++loop.trips;
    ++loop.call.operands.back();
  }

  uint32_t Match(const Instr& instr, uint32_t operand) {
    Frame& frame = frames_.back();
    std::vector<uint32_t>* children = &found_[frame.loop].children;
    uint32_t at = frame.cursor;
    while (at < children->size() && !SameCall(found_[(*children)[at]].call.instr, instr)) ++at;
    if (at == children->size()) {
      at = frame.cursor;
      children->insert(children->begin() + at, static_cast<uint32_t>(found_.size()));
      found_.push_back({.call = {instr}, .parent = frame.loop, .last_scalar = instr.operand});
      variable_.push_back(static_cast<Result>(variable_.size()));
      variable_.push_back(static_cast<Result>(variable_.size()));
      children = &found_[frame.loop].children;
    }
    frame.cursor = at + 1;
    std::vector<uint32_t>& operands = found_[(*children)[at]].call.operands;
    while (operands.size() + 1 < found_[frame.loop].trips) operands.push_back(Node::kNotRun);
    operands.push_back(operand);
    return (*children)[at];
  }

  void Add(uint32_t index) {
    const Instr& instr = records_[index];
    const bool is_access = isa::IsAccess(instr);
    const uint32_t rounds = Gathers(instr) ? isa::ExtentOf(instr) : 0;
    call_of_[index] = Match(instr, is_access ? isa::AddressOf(instr) | rounds << Node::kAddressBits : 0);
    Found& found = found_[call_of_[index]];
    const uint8_t fresh_loops = frames_.back().fresh_loops;
    if (std::exchange(found.last_scalar, instr.operand) != instr.operand) {
      found.call.steady_loops = std::min(found.call.steady_loops, fresh_loops);
    }
    const bool first_run = call_of_[index] > newest_call_;
    newest_call_ = std::max(newest_call_, call_of_[index]);
    const auto note = [&](const Instr& record, Read* read) {
      for (int slot = 0; slot < 4; ++slot) {
        const isa::ValueId id = isa::SourceOf(record, slot);
        if (id == isa::kNoValue) continue;
        const Result result = ResultAt(id, index);
        if (result != 0) NoteArrays(read[slot], result, isa::ProducerOf(id), !first_run && fresh_loops == 0);
        Note(read[slot], result, first_run, fresh_loops);
      }
    };
    note(instr, found.reads.data());
    if (index > 0 && records_[index - 1].op == Op::kMoreSources) note(records_[index - 1], found.reads.data() + 4);
    found.last_record = index;
  }

  // A loop fills an array if a result is read after its call has run again, except by a later trip of a plain hardware
  // loop, which only keeps a previous value. It reads an array if a later trip takes a new value from outside it.
  void NoteArrays(const Read& read, Result result, uint32_t record, bool later_trip) {
    const Found& producer = found_[result / 2];
    const uint32_t loop = frames_.back().loop;
    if (producer.last_record != record &&
        !(later_trip && producer.parent == loop && found_[loop].call.instr.mode == 0)) {
      found_[producer.parent].walks_array = true;
    }
    if (later_trip && result != read.first && result != read.later && !Encloses(loop, result / 2)) {
      found_[loop].walks_array = true;
    }
  }

  Result ResultAt(isa::ValueId id, uint32_t reader) const {
    const uint32_t producer = isa::ProducerOf(id);
    return producer < reader && call_of_[producer] != 0 ? 2 * call_of_[producer] + id % 2 : 0;
  }

  void Note(Read& read, Result result, bool first_run, uint8_t fresh_loops) {
    if (first_run) read.first = result;
    if (result == read.first) {
      read.fresh_loops = std::min(read.fresh_loops, fresh_loops);
    } else if (result != read.later && result != 0) {
      if (read.later != 0) Join(read.later, result);
      read.later = result;
    }
  }

  Result VariableOf(Result result) {
    while (variable_[result] != result) result = variable_[result] = variable_[variable_[result]];
    return result;
  }
  void Join(Result a, Result b) { variable_[VariableOf(a)] = VariableOf(b); }

  bool Encloses(uint32_t loop, uint32_t call) const {
    while (call > loop) call = found_[call].parent;
    return call == loop;
  }

  // A loop-carried variable shares a register with its initial value, unless that is needed again: then it is a copy.
  void JoinVariables() {
    std::vector<uint32_t> needed_until(variable_.size());
    for (uint32_t call = 1; call < found_.size(); ++call) {
      for (const Read& read : found_[call].reads) {
        if (read.later == 0) needed_until[read.first] = call;
        for (const Result result : {2 * call, 2 * call + 1}) {  // Unaligned state is updated in place.
          if (IsState(result) && IsState(read.first)) Join(result, read.first);
        }
      }
    }
    for (auto call = static_cast<uint32_t>(found_.size()) - 1; call > 0; --call) {
      for (const Read& read : found_[call].reads) {
        if (read.first == 0 || read.later == 0 || VariableOf(read.first) == VariableOf(read.later)) continue;
        uint32_t loop = call;
        for (int level = 0; level < read.fresh_loops; ++level) loop = found_[loop].parent;
        const bool shares = needed_until[read.first] < loop && Encloses(found_[loop].parent, read.first / 2);
        const std::pair copy(read.later, read.first);
        if (shares || loop == call || IsState(read.first)) {
          Join(read.first, read.later);
          needed_until[read.first] = UINT32_MAX;
        } else if (std::ranges::count(found_[loop].copies, copy) == 0) {
          found_[loop].copies.push_back(copy);
        }
      }
    }
  }

  isa::RegisterFile FileOf(Result result) const {
    if (result < 2) return isa::RegisterFile::kNone;
    return isa::FileOfResult(found_[result / 2].call.instr, static_cast<int>(result % 2));
  }

  bool IsState(Result result) const { return FileOf(result) == isa::RegisterFile::kUnaligned; }

  Register RegisterOf(Result result) {
    if (result == 0) return {};
    const Result variable = FileOf(VariableOf(result)) == FileOf(result) ? VariableOf(result) : result;
    return ResultOf(found_[result / 2].call.instr, static_cast<int>(result % 2), variable);
  }

  std::vector<Statement> Build(uint32_t loop) {
    std::vector<Statement> calls;
    for (const uint32_t child : found_[loop].children) {
      Found& found = found_[child];
      for (const auto& [to, from] : found.copies) {
        const Op op = FileOf(to) == isa::RegisterFile::kMask ? Op::kMaskMove : Op::kMove;
        calls.push_back({.instr = {found.call.instr.site, op, isa::DType::kU32, isa::DType::kU32},
                         .sources = {Pair{RegisterOf(from)}},
                         .results = {RegisterOf(to)}});
      }
      Statement& call = calls.emplace_back(std::move(found.call));
      call.operands.resize(found_[loop].trips, Node::kNotRun);
      Condense(call.operands);
      for (size_t slot = 0; slot < found.reads.size(); ++slot) {
        const Read& read = found.reads[slot];
        call.sources[slot % 4][slot / 4] = RegisterOf(read.later != 0 ? read.later : read.first);
      }
      call.results = {RegisterOf(2 * child), RegisterOf(2 * child + 1)};
      call.body = Build(child);
    }
    return calls;
  }

  std::span<const Instr> records_;
  std::vector<uint32_t> call_of_;  // By record.
  std::vector<Found> found_{{.trips = 1}};
  std::vector<Result> variable_{0, 1};  // A union-find forest.
  std::vector<Frame> frames_{1};
  uint32_t newest_call_ = 0;
};

}  // namespace

Register ResultOf(const Instr& instr, int which, uint32_t number) {
  const isa::RegisterFile file = isa::FileOfResult(instr, which);
  if (file == isa::RegisterFile::kNone) return {};
  return {number, file == isa::RegisterFile::kVector ? File::kVector
                  : file == isa::RegisterFile::kMask ? File::kMask
                                                     : File::kState};
}

bool Canonicalize(const isa::VectorFunction& function, std::vector<Instr>& records) {
  records.assign(function.instrs.begin(), function.instrs.end());
  isa::Ranks ranks;
  const bool gathers = std::ranges::any_of(records, Gathers);
  if (gathers) PriceGathers(function.side_words, records);
  if (function.api != nullptr) isa::library::PutInCanonicalOrder(records);
  for (size_t index = 0; index < records.size(); ++index) {
    Instr& instr = records[index];

    if (isa::IsAccess(instr)) {
      instr.mode &= ~Instr::kSkipped;

      if (instr.op == Op::kLoadBlocks || instr.op == Op::kStoreBlocks) {
        instr.mode = (instr.mode & ~Instr::kVariant) | EnabledBlocks(instr, function.instrs.first(index));
      }
    } else if (instr.op == Op::kUpdateMask) {
      instr.operand = instr.operand * isa::Bytes(instr.dtype) >= isa::kVectorBytes ? 0 : ranks.Of(instr.operand);
    } else if (isa::HasScalar(instr)) {
      instr.operand = ranks.Of(instr.operand);
    }
  }
  return gathers;
}

Source Recover(std::span<const Instr> canonical) {
  for (std::set<uint32_t> written_out;;) {
    Recovery recovery(canonical, written_out);
    if (!recovery.AddArrayLoops(written_out)) return recovery.Finish();
  }
}

}  // namespace aicsim::sim::vector
