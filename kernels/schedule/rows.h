// The row schedule: it walks one core's share of a plan's tiles, and does all the copying and waiting.
//
//   for (Schedule<MyPlan> tile(plan, {x, y}, workspace); tile.Next();) {
//     tile.AwaitOutputs();
//     Compute(tile.Output<half>(1), tile.Input<half>(0), tile.rows(), tile.columns());
//   }
//
// Inputs are fetched as many tiles ahead as they have slots, and each slot has its own flags. So the copy-in of later
// tiles, the vector work on this one and the copy-out of earlier ones overlap, and the body needs no flag of its own.
#pragma once

#include "kernel_operator.h"
#include "tiling/row_plan.h"

namespace aicsim::rows {

enum class Fold : uint8_t { kSum, kMax, kMin };

// The 910B's vector instructions overlap, so one must wait for those whose results it reads or overwrites.
__aicore__ inline void Barrier() {
#if __NPU_ARCH__ == 2201
  AscendC::PipeBarrier<PIPE_V>();
#endif
}

template <class T>
__aicore__ inline __ubuf__ T* Address(const AscendC::LocalTensor<T>& tensor) {
  return reinterpret_cast<__ubuf__ T*>(tensor.GetPhyAddr());
}

template <Fold kFold, class T>
__aicore__ inline void Combine(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& a,
                               const AscendC::LocalTensor<T>& b, uint32_t count) {
  if constexpr (kFold == Fold::kSum) {
    AscendC::Add(to, a, b, static_cast<int32_t>(count));
  } else if constexpr (kFold == Fold::kMax) {
    AscendC::Max(to, a, b, static_cast<int32_t>(count));
  } else {
    AscendC::Min(to, a, b, static_cast<int32_t>(count));
  }
}

template <class T>
__aicore__ inline void Assign(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& from, uint32_t count) {
  Combine<Fold::kMax>(to, from, from, count);
}

// Folds `rows` rows into `to` as a tree, and overwrites them on the way.
template <Fold kFold, class T>
__aicore__ inline void FoldRows(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& from, uint32_t rows,
                                uint32_t columns, uint32_t pitch) {
  for (; rows > 2; rows -= rows / 2) {
    Combine<kFold>(from, from, from[(rows - rows / 2) * pitch], (rows / 2 - 1) * pitch + columns);
    Barrier();
  }
  if (rows == 1) return Assign(to, from, columns);
  Combine<kFold>(to, from, from[pitch], columns);
}

template <class Plan>
class Schedule {
 public:
  // `tensors` holds the tensor of each stream.
  __aicore__ inline Schedule(const Plan& plan, GM_ADDR const (&tensors)[Plan::kStreams], GM_ADDR workspace)
      : plan_(plan), workspace_(workspace), ub_(AscendC::TPosition::VECCALC, 0, plan.ub_bytes) {
    for (int s = 0; s < Plan::kStreams; ++s) tensors_[s] = tensors[s];
    const auto core = static_cast<uint32_t>(AscendC::GetBlockIdx());
    member_ = plan.team > 1 ? core % plan.team : 0;
    const int64_t first_group = plan.team > 1 ? core / plan.team : core * plan.groups_per_core;
    if (first_group >= plan.groups) return;
    pieces_ = Least(plan.pieces - member_ * plan.pieces_per_core, plan.pieces_per_core);
    const int64_t groups = Least(plan.groups - first_group, plan.groups_per_core);
    for (uint32_t p = 0; p < plan.phases; ++p) {
      const int64_t steps = groups * (plan.phase[p].visits_pieces != 0 ? pieces_ : 1);
      steps_ += steps;
      sends_ += plan.phase[p].writes != 0 ? steps : 0;
    }
    Seek(ahead_, ~plan.reduced, first_group);
    Seek(ahead_, plan.reduced, member_ * plan.pieces_per_core);
    now_ = ahead_;
  }

  // Sends the last tile's outputs to GM and waits for the next tile's inputs. False when this core has no tile left.
  __aicore__ inline bool Next() {
    if (step_ >= 0) {
      FreeInputs();
      Send();
      Advance(now_);
      input_slot_ = Turned(input_slot_, plan_.input_slots);
    }
    if (++step_ >= steps_) {
      // A core with no work still takes part in the others' meetings.
      for (uint32_t m = 0; steps_ == 0 && m < plan_.meetings; ++m) Meet();
      return false;
    }
    while (step_ == 0 && fetched_ < Least(steps_, plan_.input_slots)) Fetch();
    holds_inputs_ = true;
    rows_ = Extent(now_, kRowAxis);
    columns_ = Extent(now_, kColumnAxis);
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(input_slot_);
    return true;
  }

  // Waits until an earlier tile's outputs have left their slots. The body calls it once, before it writes to them.
  __aicore__ inline void AwaitOutputs() const {
    if (sent_ >= plan_.output_slots && plan_.phase[now_.phase].writes != 0)
      AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(output_slot_);
  }

  // Lets a later tile's inputs take the place of this one's. Next does so if the body has not.
  __aicore__ inline void FreeInputs() {
    if (!holds_inputs_ || fetched_ == steps_) return;
    holds_inputs_ = false;
    AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(input_slot_);
    AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(input_slot_);
    Fetch();
  }

  __aicore__ inline uint32_t rows() const { return rows_; }
  __aicore__ inline uint32_t columns() const { return columns_; }
  __aicore__ inline uint32_t pitch() const { return plan_.pitch; }
  __aicore__ inline uint32_t pitch(int stream) const { return plan_.stream[stream].pitch; }
  __aicore__ inline uint32_t phase() const { return now_.phase; }
  __aicore__ inline bool is_first_piece() const { return now_.piece == 0; }
  // Whether what depends on the column alone may differ from the last tile's.
  __aicore__ inline bool has_new_columns() const { return step_ == 0 || plan_.columns < plan_.extent[kColumnAxis]; }
  // Whether this core now has its part of a total, and other cores have the rest.
  __aicore__ inline bool must_meet() const { return plan_.team > 1 && now_.piece + 1 == pieces_; }

  template <class T>
  __aicore__ inline AscendC::LocalTensor<T> Input(int stream) const {
    return Slot(stream, input_slot_).template ReinterpretCast<T>();
  }
  template <class T>
  __aicore__ inline AscendC::LocalTensor<T> Output(int stream) const {
    return Slot(stream, output_slot_).template ReinterpretCast<T>();
  }
  template <class T>
  __aicore__ inline AscendC::LocalTensor<T> Buffer(int index) const {
    return ub_[plan_.buffer[index]].template ReinterpretCast<T>();
  }

  // Folds this piece's result into the group's.
  template <Fold kFold, class T>
  __aicore__ inline void Accumulate(int total, int part) const {
    if (is_first_piece()) return Assign(Buffer<T>(total), Buffer<T>(part), totals());
    Combine<kFold>(Buffer<T>(total), Buffer<T>(total), Buffer<T>(part), totals());
  }

  // Softmax in one pass: a sum of exp(x - peak) keeps up with a peak that is still rising. `part` holds the largest x
  // of this piece, and is used up. The peak stays finite, so that a piece of nothing but -inf adds 0.
  __aicore__ inline void RaisePeak(int peak, int part, int sum) const {
    const auto count = static_cast<int32_t>(totals());
    if (is_first_piece()) {
      AscendC::Maxs(Buffer<float>(peak), Buffer<float>(part), -3.40282347e38F, count);
      return Barrier();
    }
    AscendC::Max(Buffer<float>(part), Buffer<float>(part), Buffer<float>(peak), count);
    AdoptPeak(peak, part, sum);
  }
  __aicore__ inline void AdoptPeak(int peak, int higher, int sum) const {
    const auto count = static_cast<int32_t>(totals());
    const AscendC::LocalTensor<float> factor = Buffer<float>(peak);
    Barrier();
    AscendC::Sub(factor, factor, Buffer<float>(higher), count);
    Barrier();
    AscendC::Exp(factor, factor, count);
    Barrier();
    AscendC::Mul(Buffer<float>(sum), Buffer<float>(sum), factor, count);
    Barrier();
    Assign(Buffer<float>(peak), Buffer<float>(higher), count);
    Barrier();
  }

  // A team shares a reduction in three steps: Publish, Meet and Collect. Each member folds all the parts in the same
  // order, so all get the same total.
  template <class T>
  __aicore__ inline void Publish(int reduction, int total) const {
    AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(kMostSlots);
    AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(kMostSlots);
    const AscendC::DataCopyExtParams copy(1, totals() * sizeof(T), 0, 0, 0);
    AscendC::DataCopyPad(Exchange(reduction, 0), Buffer<uint8_t>(total), copy);
  }
  __aicore__ inline void Meet() const { AscendC::SyncAll(); }
  template <Fold kFold, class T>
  __aicore__ inline void Collect(int reduction, int total, bool follows_another = false) const {
    if (follows_another) {
      AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(kMostSlots);
      AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(kMostSlots);
    }
    const AscendC::LocalTensor<uint8_t> parts = ub_[plan_.exchange_address];
    const uint32_t bytes = totals() * sizeof(T);
    const uint32_t gap = plan_.exchange_bytes - bytes;
    const AscendC::DataCopyExtParams copy(plan_.team, bytes, gap, gap / kBlockBytes, 0);
    AscendC::DataCopyPad(parts, Exchange(reduction, member_), copy, {});
    AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(kMostSlots);
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(kMostSlots);
    FoldRows<kFold>(Buffer<T>(total), parts.template ReinterpretCast<T>(), plan_.team, totals(),
                    plan_.exchange_bytes / sizeof(T));
  }

 private:
  static constexpr int kColumnAxis = Plan::kAxes - 1;
  static constexpr int kRowAxis = Plan::kAxes - 2;

  struct Cursor {
    int64_t origin[Plan::kAxes] = {};
    int64_t piece = 0;
    uint32_t phase = 0;
  };

  __aicore__ static inline int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }
  __aicore__ static inline uint32_t Turned(uint32_t slot, uint32_t slots) { return slot + 1 == slots ? 0 : slot + 1; }

  __aicore__ inline uint32_t totals() const { return (plan_.reduced >> kColumnAxis & 1) != 0 ? rows_ : columns_; }
  __aicore__ inline int64_t TileExtent(int axis) const {
    return axis == kColumnAxis ? plan_.columns : axis == kRowAxis ? plan_.rows : 1;
  }
  __aicore__ inline uint32_t Extent(const Cursor& at, int axis) const {
    return static_cast<uint32_t>(Least(TileExtent(axis), plan_.extent[axis] - at.origin[axis]));
  }
  __aicore__ inline AscendC::LocalTensor<uint8_t> Slot(int stream, uint32_t slot) const {
    return ub_[plan_.stream[stream].address + slot * plan_.stream[stream].slot_bytes];
  }
  // The part of the core that many before this one.
  __aicore__ inline AscendC::GlobalTensor<uint8_t> Exchange(int reduction, uint32_t before) const {
    const int64_t part = reduction * plan_.groups * plan_.team + AscendC::GetBlockIdx() - before;
    AscendC::GlobalTensor<uint8_t> gm;
    gm.SetGlobalBuffer(workspace_ + plan_.exchange_offset + part * plan_.exchange_bytes);
    return gm;
  }

  // Goes to a tile by its number among those on some of the axes.
  __aicore__ inline void Seek(Cursor& at, uint32_t axes, int64_t tile) const {
    for (int a = kColumnAxis; a >= 0; --a) {
      if ((axes >> a & 1) == 0) continue;
      at.origin[a] = 0;
      if (tile == 0 || plan_.extent[a] <= TileExtent(a)) continue;
      const int64_t tiles = (plan_.extent[a] + TileExtent(a) - 1) / TileExtent(a);
      at.origin[a] = tile % tiles * TileExtent(a);
      tile /= tiles;
    }
  }

  __aicore__ inline void Step(Cursor& at, uint32_t axes) const {
    for (int a = kColumnAxis; a >= 0; --a) {
      if ((axes >> a & 1) == 0) continue;
      at.origin[a] += TileExtent(a);
      if (at.origin[a] < plan_.extent[a]) return;
      at.origin[a] = 0;
    }
  }

  // To the next piece, else the next phase, else the next group.
  __aicore__ inline void Advance(Cursor& at) const {
    if (plan_.phase[at.phase].visits_pieces != 0 && ++at.piece < pieces_) return Step(at, plan_.reduced);
    at.piece = 0;
    if (pieces_ > 1) Seek(at, plan_.reduced, member_ * plan_.pieces_per_core);
    at.phase = Turned(at.phase, plan_.phases);
    if (at.phase == 0) Step(at, ~plan_.reduced);
  }

  __aicore__ inline AscendC::GlobalTensor<uint8_t> InGm(int s, const Cursor& at) const {
    const auto& stream = plan_.stream[s];
    int64_t offset = stream.offset;
    for (int a = 0; a < Plan::kAxes; ++a) offset += at.origin[a] * stream.stride[a];
    AscendC::GlobalTensor<uint8_t> gm;
    gm.SetGlobalBuffer(tensors_[s] + offset * stream.bytes);
    if (stream.bypasses_l2 != 0) gm.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
    return gm;
  }

  // As for a copy into UB.
  __aicore__ inline AscendC::DataCopyExtParams Bursts(int s, uint32_t rows, uint32_t columns) const {
    const auto& stream = plan_.stream[s];
    const uint32_t run = (stream.span & kPerColumn) != 0 ? columns + stream.extra_columns
                         : stream.span == kPerRow        ? rows
                                                         : 1;
    if (stream.span != kWhole || rows == 1) return {1, run * stream.bytes, 0, 0, 0};
    if (stream.stride[kRowAxis] == run && stream.pitch == run) return {1, rows * run * stream.bytes, 0, 0, 0};
    return {static_cast<uint16_t>(rows), run * stream.bytes,
            static_cast<uint32_t>(stream.stride[kRowAxis] - run) * stream.bytes,
            (stream.pitch - run) * stream.bytes / kBlockBytes, 0};
  }

#if __NPU_ARCH__ != 2201
  // Elements that lie apart in their rows.
  template <class T>
  __aicore__ inline void Gather(int s, uint32_t rows, uint32_t columns) const {
    const auto& stream = plan_.stream[s];
    AscendC::NdDmaParams<T, 2> copy{};
    for (int i = 0; i < 2; ++i) {
      copy.loopInfo.loopSrcStride[i] = stream.stride[kColumnAxis - i];
      copy.loopInfo.loopDstStride[i] = i == 0 ? 1 : stream.pitch;
      copy.loopInfo.loopSize[i] = i == 0 ? columns : stream.span == kWhole ? rows : 1;
    }
    if (fetched_ == 0) AscendC::NdDmaDci();
    AscendC::DataCopy(Slot(s, fetch_slot_).template ReinterpretCast<T>(), InGm(s, ahead_).template ReinterpretCast<T>(),
                      copy);
  }
#endif

  __aicore__ inline void Fetch() {
    const uint32_t reads = plan_.phase[ahead_.phase].reads | (fetched_ == 0 ? plan_.held : 0);
    const uint32_t rows = Extent(ahead_, kRowAxis);
    const uint32_t columns = Extent(ahead_, kColumnAxis);
#pragma unroll
    for (int s = 0; s < Plan::kStreams; ++s) {
      if ((reads >> s & 1) == 0) continue;
#if __NPU_ARCH__ != 2201
      if (const uint8_t bytes = plan_.stream[s].bytes; plan_.stream[s].stride[kColumnAxis] > 1) {
        if (bytes == 1) Gather<uint8_t>(s, rows, columns);
        if (bytes == 2) Gather<uint16_t>(s, rows, columns);
        if (bytes == 4) Gather<uint32_t>(s, rows, columns);
        if (bytes == 8) Gather<uint64_t>(s, rows, columns);
        continue;
      }
#endif
      AscendC::DataCopyPad(Slot(s, fetch_slot_), InGm(s, ahead_), Bursts(s, rows, columns), {});
    }
    AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(fetch_slot_);
    fetch_slot_ = Turned(fetch_slot_, plan_.input_slots);
    if (++fetched_ < steps_) Advance(ahead_);
  }

  // A flag is set only if a later tile will wait for it, so that none is left set at the end.
  __aicore__ inline void Send() {
    uint32_t writes = plan_.phase[now_.phase].writes;
    if (writes == 0) return;
    if (member_ != 0) writes &= ~TotalStreams();
    if (writes != 0) {
      AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(output_slot_);
      AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(output_slot_);
    }
#pragma unroll
    for (int s = 0; s < Plan::kStreams; ++s) {
      if ((writes >> s & 1) == 0) continue;
      const AscendC::DataCopyExtParams in = Bursts(s, rows_, columns_);
      const AscendC::DataCopyExtParams out(in.blockCount, in.blockLen, in.dstStride, in.srcStride, 0);
      AscendC::DataCopyPad(InGm(s, now_), Slot(s, output_slot_), out);
    }
    if (sent_++ + plan_.output_slots < sends_) AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(output_slot_);
    output_slot_ = Turned(output_slot_, plan_.output_slots);
  }

  // The outputs of which a whole team has the same values. Its first member writes them.
  __aicore__ inline uint32_t TotalStreams() const {
    uint32_t streams = 0;
    for (int s = 0; s < Plan::kStreams; ++s) streams |= (plan_.stream[s].span != kWhole ? 1U : 0U) << s;
    return streams;
  }

  const Plan& plan_;
  GM_ADDR tensors_[Plan::kStreams];
  GM_ADDR workspace_;
  AscendC::LocalTensor<uint8_t> ub_;
  uint32_t member_ = 0;
  int64_t pieces_ = 0;
  int64_t steps_ = 0;
  int64_t step_ = -1;
  int64_t fetched_ = 0;
  int64_t sends_ = 0;
  int64_t sent_ = 0;
  Cursor now_;
  Cursor ahead_;
  uint32_t rows_ = 0;
  uint32_t columns_ = 0;
  uint32_t input_slot_ = 0;
  uint32_t output_slot_ = 0;
  uint32_t fetch_slot_ = 0;
  bool holds_inputs_ = false;
};

}  // namespace aicsim::rows
