#include "sim/vector/calls.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "isa/decode.h"
#include "sim/vector/banks.h"

namespace aicsim::sim::vector {
namespace {

using isa::Instr;
using isa::Op;

bool Gathers(const Instr& instr) { return isa::IsIndexed(instr) && instr.op != Op::kStoreSqueezed; }

uint32_t GatherOperand(const Instr& instr, std::span<const uint32_t> addresses) {
  const uint32_t lane_bytes = instr.op == Op::kLoadGatheredBlocks ? kRowBytes : isa::MaskPitch(instr);
  const uint32_t bank_address = addresses.front() % kBankPeriodBytes / kRowBytes * kRowBytes;
  return (GatherRounds(addresses, lane_bytes) - 1) << Instr::kAddressBits | bank_address;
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
  explicit Recovery(std::span<const Instr> records) : records_(records), call_of_(records.size()) {}

  Source Run() {
    for (uint32_t index = 0; index < records_.size(); ++index) {
      const Instr& instr = records_[index];
      if (instr.op == Op::kLoopTrip) {
        BeginTrip(instr);
      } else if (instr.op == Op::kLoopExit) {
        if (const size_t depth = DepthOf(instr); depth > 0) frames_.resize(depth);
      } else if (instr.op != Op::kMoreSources) {
        Add(index);
      }
    }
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
    Call call;
    uint32_t parent = 0;
    uint32_t last_scalar = 0;
    std::array<Read, 8> reads{};  // The first and then the second registers of its sources.
    // Of a loop.
    uint64_t trips = 0;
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
        if (id != isa::kNoValue) Note(read[slot], ResultAt(id, index), first_run, fresh_loops);
      }
    };
    note(instr, found.reads.data());
    if (index > 0 && records_[index - 1].op == Op::kMoreSources) note(records_[index - 1], found.reads.data() + 4);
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
      }
    }
    for (auto call = static_cast<uint32_t>(found_.size()) - 1; call > 0; --call) {
      for (const Read& read : found_[call].reads) {
        if (read.first == 0 || read.later == 0 || VariableOf(read.first) == VariableOf(read.later)) continue;
        uint32_t loop = call;
        for (int level = 0; level < read.fresh_loops; ++level) loop = found_[loop].parent;
        const bool shares = needed_until[read.first] < loop && Encloses(found_[loop].parent, read.first / 2);
        const std::pair copy(read.later, read.first);
        if (shares || loop == call || FileOf(read.first) == isa::RegisterFile::kUnaligned) {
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

  Register RegisterOf(Result result) {
    if (result == 0) return {};
    const Result variable = FileOf(VariableOf(result)) == FileOf(result) ? VariableOf(result) : result;
    return ResultOf(found_[result / 2].call.instr, static_cast<int>(result % 2), variable);
  }

  std::vector<Call> Build(uint32_t loop) {
    std::vector<Call> calls;
    for (const uint32_t child : found_[loop].children) {
      Found& found = found_[child];
      for (const auto& [to, from] : found.copies) {
        const Op op = FileOf(to) == isa::RegisterFile::kMask ? Op::kMaskMove : Op::kMove;
        calls.push_back({.instr = {found.call.instr.site, op, isa::DType::kU32, isa::DType::kU32},
                         .sources = {Pair{RegisterOf(from)}},
                         .results = {RegisterOf(to)}});
      }
      Call& call = calls.emplace_back(std::move(found.call));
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
  std::unordered_map<uint32_t, uint32_t> orders;
  const auto order = [&](uint32_t scalar) { return orders.try_emplace(scalar, orders.size() + 1).first->second; };
  const bool gathers = std::ranges::any_of(records, Gathers);
  size_t side = 0;
  for (size_t index = 0; index < records.size(); ++index) {
    Instr& instr = records[index];
    const size_t side_count = gathers ? isa::SideWordCount(instr) : 0;
    if (isa::IsAccess(instr)) {
      instr.mode &= ~Instr::kSkipped;
      if (Gathers(instr)) instr.operand = GatherOperand(instr, function.side_words.subspan(side, side_count));
      if (instr.op == Op::kLoadBlocks || instr.op == Op::kStoreBlocks) {
        instr.mode = (instr.mode & ~Instr::kVariant) | EnabledBlocks(instr, function.instrs.first(index));
      }
    } else if (instr.op == Op::kUpdateMask) {
      instr.operand = instr.operand * isa::Bytes(instr.dtype) >= isa::kVectorBytes ? 0 : order(instr.operand);
    } else if (isa::FormOf(instr) != isa::Form::kMarker && isa::HasScalar(instr)) {
      instr.operand = order(instr.operand);
    }
    side += side_count;
  }
  return gathers;
}

Source Recover(std::span<const Instr> canonical) { return Recovery(canonical).Run(); }

}  // namespace aicsim::sim::vector
