// Chooses the tiles, cores and buffers of the row schedule for a loop nest, by an estimate of its cycles.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tiling/row_plan.h"

namespace aicsim::rows {

struct Stream {
  int tensor;  // Streams of one tensor have the same number.
  int bytes;
  Span span;
  int64_t offset;
  std::vector<int64_t> strides;
};

struct Buffer {
  int bytes;
  Span span;
  int half;  // Of the banks, in which it starts.
};

struct Phase {
  PhasePlan plan;
  double vector_cycles;  // For 64 elements.
  double row_cycles;
  double tile_cycles;
  double reading;  // The share of that work for which it holds its inputs' slots,
  double writing;  // and its outputs'.
};

struct Body {
  std::vector<Phase> phases;
  std::vector<Buffer> buffers;
};

struct Nest {
  std::vector<int64_t> extents;
  uint32_t reduced;
  int totals;       // Reductions.
  int meetings;     // How often a team must meet: the depth to which reductions depend on each other.
  int total_bytes;  // Of the widest.
  std::vector<Stream> streams;
  Body resident;
  Body in_pieces;
};

// In cycles, and bytes a cycle. The figures only rank the choices, and so are rough.
struct Chip {
  int64_t cores;
  int64_t ub_bytes;
  bool has_registers;

  double hbm_rate() const { return has_registers ? 1000 : 790; }
  double l2_rate() const { return 3200; }
  double read_rate() const { return has_registers ? 136 : 110; }
  double write_rate() const { return has_registers ? 136 : 64; }
  double l2_bytes() const { return has_registers ? 118e6 : 177e6; }
  // Cores are started one by one, and those that start together wait for each other.
  double CyclesToStart(double count) const {
    return has_registers ? 25 * count + 96 * std::min(count, 32.0) : 170 * count;
  }
};

struct Choice {
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t cores = 1;
  int64_t team = 1;
  int64_t input_slots = 2;
  int64_t output_slots = 2;
  double cycles = 0;
};

inline int64_t CeilDiv(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
inline int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }

// All that follows from one choice.
class Layout {
 public:
  Layout(const Nest& nest, const Chip& chip, const Choice& choice) : nest_(nest), chip_(chip), choice_(choice) {
    for (size_t a = 0; a < nest.extents.size(); ++a) {
      const int64_t tiles = CeilDiv(nest.extents[a], TileExtent(a));
      (IsReduced(a) ? pieces_ : groups_) *= IsReduced(a) ? std::max<int64_t>(tiles, 1) : tiles;
      is_empty_ = is_empty_ || nest.extents[a] == 0;
    }
    if (is_empty_) pieces_ = 1;
    pieces_per_core_ = CeilDiv(pieces_, choice.team);
    choice_.team = CeilDiv(pieces_, pieces_per_core_);
    groups_per_core_ = choice_.team > 1 ? 1 : std::max<int64_t>(CeilDiv(groups_, choice.cores), 1);
    choice_.cores = std::max<int64_t>(CeilDiv(groups_, groups_per_core_) * choice_.team, 1);
    body_ = pieces_per_core_ == 1 ? &nest.resident : &nest.in_pieces;
    int64_t steps = 0;
    for (const Phase& phase : body_->phases) {
      steps += groups_per_core_ * (phase.plan.visits_pieces != 0 ? pieces_per_core_ : 1);
      outputs_ |= phase.plan.writes;
    }
    choice_.input_slots = std::max<int64_t>(std::min(choice.input_slots, steps), 1);
    choice_.output_slots = std::max<int64_t>(std::min(choice.output_slots, steps), 1);
    JoinStreams();
    Allocate();
  }

  bool fits() const { return choice_.cores <= chip_.cores && ub_bytes_ <= chip_.ub_bytes; }
  bool is_resident() const { return body_ == &nest_.resident; }
  const Choice& choice() const { return choice_; }
  int64_t workspace_bytes() const { return choice_.team > 1 ? nest_.totals * choice_.cores * TotalsBytes() : 0; }

  // Copies in, vector work and copies out form a pipeline, which runs at the pace of its slowest part.
  double Cycles() const {
    constexpr double kReadLatency = 600;
    constexpr double kSaturatedWait = 1100;
    constexpr double kWriteLatency = 300;
    constexpr double kMeeting = 2000;
    const double cores = Real(choice_.cores);
    double steady = 0;
    double ends = 0;
    uint32_t seen = 0;
    for (const Phase& phase : body_->phases) {
      const uint32_t moving = phase.plan.reads & ~held_;
      const Traffic in = TrafficOf(moving, chip_.read_rate(), 2);
      const Traffic out = TrafficOf(phase.plan.writes, chip_.write_rate(), 4);
      const double hbm = TrafficOf(moving & ~seen, 1, 0).cold_bytes * cores / chip_.hbm_rate();
      const double vector =
          phase.tile_cycles +
          Real(choice_.rows) * (phase.row_cycles + Real(CeilDiv(choice_.columns, 64)) * phase.vector_cycles);
      const double scalar = 100 + 50 * (in.copies + out.copies);
      const double pace =
          std::max({in.cycles, out.cycles, hbm, (in.bytes + out.bytes) * cores / chip_.l2_rate(), vector, scalar});
      const double steps = Real(groups_per_core_ * (phase.plan.visits_pieces != 0 ? pieces_per_core_ : 1));
      const double latency = kReadLatency + kSaturatedWait * hbm * hbm / (pace * pace);
      const double read_loop = (latency + in.cycles + phase.reading * vector) / Real(choice_.input_slots);
      const double write_loop = (kWriteLatency + out.cycles + phase.writing * vector) / Real(choice_.output_slots);
      steady += steps * std::max({pace, steps > Real(choice_.input_slots) ? read_loop : 0,
                                  steps > Real(choice_.output_slots) ? write_loop : 0});
      steady += steps * 0.03 * vector;  // Of plans that memory limits, the one with time to spare is the safer.
      const double last_write = std::max(out.cycles, out.bytes * cores / chip_.l2_rate());
      ends = std::max(ends, std::max(in.cycles, hbm) + vector + last_write - pace);
      seen |= moving;
    }
    const double held = TrafficOf(held_, chip_.read_rate(), 2).cycles;
    const double cold = TrafficOf(held_, 1, 0).bytes / chip_.hbm_rate();
    return chip_.CyclesToStart(cores) + held + cold + steady + ends +
           (choice_.team > 1 ? kMeeting * nest_.meetings : 0);
  }

  template <class Plan>
  void Write(Plan& plan, int64_t exchange_offset) const {
    plan = {};
    for (size_t a = 0; a < nest_.extents.size(); ++a) {
      // A reduction over nothing runs on one tile that has no rows or no columns.
      const bool is_emptied = is_empty_ && IsReduced(a);
      plan.extent[a] = !is_emptied ? nest_.extents[a] : a == EmptiedAxis() ? 0 : 1;
      for (size_t s = 0; s < nest_.streams.size(); ++s) plan.stream[s].stride[a] = nest_.streams[s].strides[a];
    }
    plan.groups = groups_;
    plan.groups_per_core = groups_per_core_;
    plan.pieces = pieces_;
    plan.pieces_per_core = pieces_per_core_;
    plan.exchange_offset = exchange_offset;
    plan.reduced = nest_.reduced;
    plan.rows = Word(choice_.rows);
    plan.columns = Word(choice_.columns);
    plan.pitch = Word(pitch_);
    plan.team = Word(choice_.team);
    plan.meetings = Word(choice_.team > 1 ? nest_.meetings : 0);
    plan.input_slots = Word(choice_.input_slots);
    plan.output_slots = Word(choice_.output_slots);
    plan.exchange_address = Word(exchange_address_);
    plan.exchange_bytes = Word(TotalsBytes());
    plan.ub_bytes = Word(ub_bytes_);
    uint32_t copied = 0;
    for (size_t s = 0; s < nest_.streams.size(); ++s) {
      const Stream& stream = nest_.streams[s];
      const Place& place = places_[s];
      const Place& leader = places_[place.leader];
      auto& to = plan.stream[s];
      to.offset = stream.offset;
      to.address = Word(leader.address + (stream.offset - nest_.streams[place.leader].offset) * stream.bytes);
      to.slot_bytes = Word(Has(held_, s) ? 0 : leader.slot_bytes);
      to.pitch = Word(PitchOf(place.leader));
      to.extra_columns = Word(place.extra_columns);
      to.bytes = static_cast<uint8_t>(stream.bytes);
      to.span = stream.span;
      to.bypasses_l2 = BypassesL2(s) ? 1 : 0;
      if (place.leader == s && !(is_empty_ && VariesOnReduced(s))) copied |= 1U << s;
    }
    plan.held = held_ & copied;
    plan.phases = Word(static_cast<int64_t>(body_->phases.size()));
    for (size_t p = 0; p < body_->phases.size(); ++p) {
      const PhasePlan& phase = body_->phases[p].plan;
      plan.phase[p] = {phase.reads & copied & ~held_, phase.writes & copied, phase.visits_pieces};
    }
    for (size_t b = 0; b < buffers_.size(); ++b) plan.buffer[b] = Word(buffers_[b]);
  }

 private:
  struct Place {
    size_t leader = 0;  // The stream whose copy carries this one.
    int64_t extra_columns = 0;
    int64_t address = 0;
    int64_t slot_bytes = 0;
  };
  struct Traffic {
    double copies = 0;
    double cycles = 0;
    double bytes = 0;
    double cold_bytes = 0;  // Its share of what must come from HBM.
  };

  static double Real(int64_t count) { return static_cast<double>(count); }
  static uint32_t Word(int64_t count) { return static_cast<uint32_t>(count); }
  static bool Has(uint32_t bits, size_t index) { return (bits >> index & 1) != 0; }

  size_t last() const { return nest_.extents.size() - 1; }
  bool IsReduced(size_t axis) const { return Has(nest_.reduced, axis); }
  size_t EmptiedAxis() const { return IsReduced(last()) ? last() : last() - 1; }
  int64_t TileExtent(size_t axis) const {
    return axis == last() ? choice_.columns : axis + 1 == last() ? choice_.rows : 1;
  }
  int64_t TotalsBytes() const {
    return RoundUp((IsReduced(last()) ? choice_.rows : choice_.columns) * nest_.total_bytes, kBlockBytes);
  }

  bool VariesOnReduced(size_t stream) const {
    for (size_t a = 0; a <= last(); ++a) {
      if (IsReduced(a) && nest_.streams[stream].strides[a] != 0) return true;
    }
    return false;
  }

  // How many tiles read the same part of a stream.
  int64_t Readers(size_t stream) const {
    int64_t readers = 1;
    for (size_t a = 0; a <= last(); ++a) {
      if (nest_.streams[stream].strides[a] == 0)
        readers *= std::max<int64_t>(CeilDiv(nest_.extents[a], TileExtent(a)), 1);
    }
    return readers;
  }

  // Inputs that are read once go past L2 if they would push the outputs out of it.
  bool BypassesL2(size_t stream) const {
    const double bytes = TrafficOf(~0U, 1, 0).cold_bytes * Real(groups_ * pieces_);
    return bytes > chip_.l2_bytes() && is_resident() && !Has(outputs_, stream) && Readers(stream) == 1;
  }

  // Slices that lie side by side in short rows go in one copy, since short bursts waste bandwidth.
  void JoinStreams() {
    int narrowest = 4;
    for (const Stream& stream : nest_.streams) narrowest = std::min(narrowest, stream.bytes);
    for (const Buffer& buffer : body_->buffers) narrowest = std::min(narrowest, buffer.bytes);
    pitch_ = RoundUp(choice_.columns, chip_.has_registers ? kBlockBytes / narrowest : 64);
    places_.resize(nest_.streams.size());
    for (size_t s = 0; s < places_.size(); ++s) places_[s].leader = s;
    if (nest_.totals > 0 || choice_.columns != nest_.extents[last()]) return;
    for (size_t s = 0; s < places_.size(); ++s) {
      const Stream& first = nest_.streams[s];
      if (places_[s].leader != s || (first.span & kPerColumn) == 0 || first.strides[last()] != 1) continue;
      if (choice_.columns * first.bytes % kBlockBytes != 0) continue;
      for (size_t t = s + 1; t < places_.size(); ++t) {
        const Stream& next = nest_.streams[t];
        if (next.tensor != first.tensor || next.strides != first.strides || next.span != first.span ||
            next.offset != first.offset + choice_.columns + places_[s].extra_columns) {
          continue;
        }
        const int64_t width = 2 * choice_.columns + places_[s].extra_columns;
        if (first.span == kWhole && choice_.rows > 1 && width > first.strides[last() - 1]) continue;
        places_[t].leader = s;
        places_[s].extra_columns += choice_.columns;
        // A vector function has one pitch for all its operands.
        if (chip_.has_registers) pitch_ = std::max(pitch_, RoundUp(width, kBlockBytes / narrowest));
      }
    }
  }

  int64_t PitchOf(size_t stream) const {
    if (chip_.has_registers || places_[stream].extra_columns == 0) return pitch_;
    // Calls on operands of the usual pitch also write the padding, where a neighbour would lie.
    return std::max(choice_.columns + places_[stream].extra_columns, pitch_ + 64);
  }

  int64_t BytesOf(Span span, int64_t bytes, int64_t pitch) const {
    if (span == kRowBlocks) return RoundUp(choice_.rows, 8) * kBlockBytes;
    if (span == kPartials) return choice_.rows * (RoundUp(pitch / 8, 64) + RoundUp(CeilDiv(pitch, 64), 64)) * bytes;
    return bytes * (span == kWhole       ? choice_.rows * pitch
                    : span == kPerColumn ? pitch
                    : span == kPerRow    ? RoundUp(choice_.rows, 64)
                                         : 64);
  }

  // Two vectors avoid each other's banks if their addresses differ by 256 modulo 512; `half` picks one of the two.
  int64_t Take(int64_t bytes, size_t half) {
    int64_t address = RoundUp(ub_bytes_, kVectorBytes);
    if (static_cast<size_t>(address / kVectorBytes % 2) != half % 2) address += kVectorBytes;
    ub_bytes_ = address + bytes;
    return address;
  }

  // On the 910B a call is slower if it reads one 64 KiB set of banks in the half in which it is writing. So whole
  // temporaries lie below and above the rest in turn, and each of the three parts starts a set if there is room.
  void Allocate() {
    constexpr int64_t kSetBytes = 65536;
    int64_t spare_bytes = 0;
    buffers_.resize(body_->buffers.size());
    for (int attempt = 0; attempt < (chip_.has_registers ? 1 : 2) && ub_bytes_ <= chip_.ub_bytes; ++attempt) {
      if (attempt > 0) spare_bytes = chip_.ub_bytes - ub_bytes_;
      ub_bytes_ = 0;
      for (int part = 0; part < 3; ++part) {
        const int64_t gap = std::min(RoundUp(ub_bytes_, kSetBytes) - ub_bytes_, spare_bytes) / 512 * 512;
        ub_bytes_ += gap;
        spare_bytes -= gap;
        if (part == 1) AllocateStreams();
        for (size_t b = 0, wholes = 0; b < buffers_.size(); ++b) {
          const Buffer& buffer = body_->buffers[b];
          const int wanted = buffer.span != kWhole ? 1 : wholes++ % 2 == 0 ? 0 : 2;
          if (wanted == part) buffers_[b] = Take(BytesOf(buffer.span, buffer.bytes, pitch_), buffer.half);
        }
      }
    }
  }

  void AllocateStreams() {
    for (size_t s = 0; s < places_.size(); ++s) {
      const Stream& stream = nest_.streams[s];
      const bool is_output = Has(outputs_, s);
      if (!is_output && Readers(s) >= groups_ * pieces_) held_ |= 1U << s;
      if (places_[s].leader != s) continue;
      const int64_t slots = Has(held_, s) ? 1 : is_output ? choice_.output_slots : choice_.input_slots;
      places_[s].slot_bytes = RoundUp(BytesOf(stream.span, stream.bytes, PitchOf(s)), int64_t{2} * kVectorBytes);
      places_[s].address = Take(slots * places_[s].slot_bytes, s);
    }
    if (choice_.team > 1) exchange_address_ = Take(choice_.team * TotalsBytes(), 0);
  }

  Traffic TrafficOf(uint32_t streams, double rate, double burst_cycles) const {
    Traffic traffic;
    for (size_t s = 0; s < places_.size(); ++s) {
      const Stream& stream = nest_.streams[s];
      if (!Has(streams, s) || places_[s].leader != s) continue;
      const int64_t columns = choice_.columns + places_[s].extra_columns;
      const int64_t run = stream.bytes * ((stream.span & kPerColumn) != 0 ? columns
                                          : stream.span == kPerRow        ? choice_.rows
                                                                          : 1);
      const double bursts = stream.span == kWhole ? Real(choice_.rows) : 1;
      const bool is_dense = stream.span == kWhole && stream.strides[last() - 1] == columns;
      const double bytes = bursts * Real(is_dense ? run : RoundUp(run, 128) + (run < 512 ? 64 : 16));
      traffic.copies += 1;
      traffic.cycles += std::max({40.0, bursts * burst_cycles, bursts * Real(run) / rate});
      traffic.bytes += bytes;
      traffic.cold_bytes += bytes / Real(Readers(s));
    }
    return traffic;
  }

  const Nest& nest_;
  Chip chip_;
  Choice choice_;
  const Body* body_ = nullptr;
  bool is_empty_ = false;
  int64_t groups_ = 1;
  int64_t groups_per_core_ = 1;
  int64_t pieces_ = 1;
  int64_t pieces_per_core_ = 1;
  int64_t pitch_ = 0;
  uint32_t outputs_ = 0;
  uint32_t held_ = 0;
  std::vector<Place> places_;
  std::vector<int64_t> buffers_;
  int64_t exchange_address_ = 0;
  int64_t ub_bytes_ = 0;
};

// Sizes that cut `extent` evenly, in whole units unless they cover it, from `most` down by about a quarter each time.
inline std::vector<int64_t> TileSizes(int64_t extent, int64_t most, int64_t unit, int64_t cores) {
  std::vector<int64_t> sizes;
  for (int64_t limit = std::max<int64_t>(std::min(extent, most), 1); limit >= 1; limit = limit * 3 / 4) {
    int64_t tiles = std::max<int64_t>(CeilDiv(extent, limit), 1);
    if (tiles > cores) tiles = RoundUp(tiles, cores);
    const int64_t size = std::max<int64_t>(std::min(RoundUp(CeilDiv(extent, tiles), unit), extent), 1);
    if (sizes.empty() || size < sizes.back()) sizes.push_back(size);
  }
  const int64_t share = std::min(RoundUp(CeilDiv(extent, cores), unit), extent);
  if (share >= 1 && share <= most && std::count(sizes.begin(), sizes.end(), share) == 0) sizes.push_back(share);
  return sizes;
}

// The most rows that one copy and one repeated instruction can take.
inline int64_t MostRows(const Nest& nest, const Chip& chip) {
  const size_t last = nest.extents.size() - 1;
  for (const Stream& stream : nest.streams) {
    const int64_t stride = stream.strides[last - 1];
    const bool overlaps = stream.strides[last] == 1 && stride < nest.extents[last];
    if (stream.span == kWhole && (overlaps || stride * stream.bytes > INT32_MAX)) return 1;
  }
  return chip.has_registers ? 2048 : 248;
}

// Every choice that fits UB and is worth a trial, the cheapest first.
inline std::vector<Choice> Choices(const Nest& nest, const Chip& chip) {
  const size_t last = nest.extents.size() - 1;
  constexpr int64_t kLeastElements = 512;  // Smaller tiles cost more than they overlap.
  std::vector<Choice> choices;
  const auto consider = [&](Choice choice) {
    for (const int64_t slots : {6, 5, 4, 3, 2}) {  // Of inputs and outputs together.
      choice.output_slots = slots > 3 ? 2 : 1;
      choice.input_slots = slots - choice.output_slots;
      const Layout layout(nest, chip, choice);
      if (!layout.fits()) continue;
      choices.push_back(layout.choice());
      choices.back().cycles = layout.Cycles();
      return;
    }
  };
  for (int64_t cores = chip.cores; cores >= 1; cores = cores == chip.cores && cores > 3 ? cores * 2 / 3 : cores / 2) {
    for (const int64_t columns :
         TileSizes(nest.extents[last], chip.ub_bytes / 4, nest.extents[last] > 16384 ? 256 : 64, cores)) {
      const int64_t most_rows = std::min(MostRows(nest, chip), chip.ub_bytes / 2 / columns);
      const size_t before = choices.size();
      for (const int64_t rows : TileSizes(nest.extents[last - 1], most_rows, 1, cores)) {
        if (rows * columns < kLeastElements && choices.size() > before) break;
        consider({rows, columns, cores, 1});
        int64_t groups = 1;
        for (size_t a = 0; a <= last; ++a) {
          if ((nest.reduced >> a & 1) == 0)
            groups *= CeilDiv(nest.extents[a], a == last ? columns : a + 1 == last ? rows : 1);
        }
        if (nest.totals > 0 && groups > 0 && 2 * groups <= cores) consider({rows, columns, cores, cores / groups});
      }
    }
  }
  std::stable_sort(choices.begin(), choices.end(),
                   [](const Choice& a, const Choice& b) { return a.cycles < b.cycles; });
  return choices;
}

// Writes the cheapest plan, and adds its needs to those of the launch. False if no tile fits UB.
template <class Plan>
bool PlanNest(const Nest& nest, const Chip& chip, Plan& plan, int64_t& cores, int64_t& workspace_bytes) {
  const std::vector<Choice> choices = Choices(nest, chip);
  if (choices.empty()) return false;
  const Layout layout(nest, chip, choices.front());
  layout.Write(plan, workspace_bytes);
  cores = std::max(cores, layout.choice().cores);
  workspace_bytes += layout.workspace_bytes();
  return true;
}

}  // namespace aicsim::rows
