#include "kernels/schedule/tile_loop.h"

#include <algorithm>

#include "kernels/schedule/spread.h"

namespace aicsim::kernels {
inline namespace AICSIM_ARCH {
namespace {

using AscendC::HardEvent;
using tiling::kGm;
using tiling::kUb;

constexpr int64_t kMaxBursts = 4095;

constexpr auto kInUb = AscendC::TPosition::VECCALC;

enum class Direction : uint8_t { kIn, kOut };

template <AscendC::PaddingMode kMode>
__aicore__ void CopyBursts(Direction direction, const Bytes& ub, const GlobalBytes& gm, int64_t count,
                           int64_t run_bytes, int64_t gm_gap_bytes, int64_t ub_gap_blocks) {
  AscendC::DataCopyExtParams params(count, run_bytes, gm_gap_bytes, ub_gap_blocks, 0);
  if (direction == Direction::kOut) std::swap(params.srcStride, params.dstStride);
#if __NPU_ARCH__ == 2201
  if (direction == Direction::kIn) return AscendC::DataCopyPad(ub, gm, params, {});
  AscendC::DataCopyPad(gm, ub, params);
#else
  if (direction == Direction::kIn) return AscendC::DataCopyPad<uint8_t, kMode>(ub, gm, params, {});
  AscendC::DataCopyPad<uint8_t, kMode>(gm, ub, params);
#endif
}

__aicore__ void CopyBlocks(Direction direction, const Bytes& ub, const GlobalBytes& gm, const tiling::Bursts& bursts,
                           int bytes) {
  const int64_t run_bytes = bursts.run * bytes;
  const int64_t gm_pitch = bursts.rows.stride[kGm] * bytes;
  const int64_t ub_pitch = bursts.rows.stride[kUb] * bytes;
  const int64_t gm_gap = std::max<int64_t>(gm_pitch - run_bytes, 0);
  const int64_t ub_gap = std::max<int64_t>(ub_pitch - run_bytes, 0) / tiling::kBlockBytes;
  // A whole number of blocks, so that each copy starts on one.
  const int64_t most_rows = tiling::RoundDown(kMaxBursts, tiling::kBlockBytes);
  const auto copy =
      bursts.compact ? CopyBursts<AscendC::PaddingMode::Compact> : CopyBursts<AscendC::PaddingMode::Normal>;
  for (tiling::Cursor at(bursts.loops); !at.done(); at.Next()) {
    for (int64_t row = 0; row < bursts.rows.extent; row += most_rows) {
      copy(direction, ub[at.offset(kUb) * bytes + row * ub_pitch], gm[at.offset(kGm) * bytes + row * gm_pitch],
           std::min(most_rows, bursts.rows.extent - row), run_bytes, gm_gap, ub_gap);
    }
  }
}

#if __NPU_ARCH__ != 2201
// The DMA takes the inner axes, and scalar loops the rest.
template <class T>
__aicore__ void CopyNd(const Bytes& ub, const GlobalBytes& gm, tiling::Space transfer) {
  AscendC::NdDmaParams<T, tiling::kNdDmaAxes> params{};
  for (int i = 0; i < tiling::kNdDmaAxes; ++i) {
    const tiling::Axis axis = transfer.RemoveLast();
    params.loopInfo.loopSize[i] = axis.extent;
    params.loopInfo.loopSrcStride[i] = axis.stride[kGm];
    params.loopInfo.loopDstStride[i] = axis.stride[kUb];
  }
  for (tiling::Cursor at(transfer); !at.done(); at.Next()) {
    AscendC::DataCopy(ub.ReinterpretCast<T>()[at.offset(kUb)], gm.ReinterpretCast<T>()[at.offset(kGm)], params);
  }
}

template <class T>
__aicore__ void FillWithScalar(const Bytes& ub, const GlobalBytes& gm, int64_t count) {
  AscendC::Duplicate(ub.ReinterpretCast<T>(), gm.ReinterpretCast<T>().GetValue(0), static_cast<int32_t>(count));
}
#endif

}  // namespace

__aicore__ TileLoop::TileLoop(const tiling::Plan& plan, const Addresses& tensors) : plan_(plan), tensors_(tensors) {
  first_ = AscendC::GetBlockIdx() * plan.tiles_per_core;
  count_ = std::clamp<int64_t>(plan.tiles - first_, 0, plan.tiles_per_core);
  if (count_ == 0) return;
  tile_.space = plan.seen;
  for (int t = 0; t < plan.tensors(); ++t) {
    const tiling::Operand& operand = plan.operands[t];
    for (int i = 0; i < operand.depth; ++i) {
      const auto [address, bytes] = operand.slots[i];
      if (t < plan.inputs) {
        const Bytes input(kInUb, address, bytes);  // Reports name a buffer by its line.
        streams_[t].slots[i] = input;
      } else {
        const Bytes output(kInUb, address, bytes);
        streams_[t].slots[i] = output;
      }
    }
    if (operand.spread != tiling::Spread::kNone) {
      streams_[t].expanded = Bytes(kInUb, operand.expanded.address, operand.expanded.bytes);
    }
#if __NPU_ARCH__ != 2201
    if (operand.copy == tiling::Copy::kNdDma) AscendC::NdDmaDci();
#endif
  }
  for (int i = 0; i < plan.work.temporaries; ++i) {
    tile_.temporaries[i] = Bytes(kInUb, plan.temporaries[i].address, plan.temporaries[i].bytes);
  }
}

__aicore__ bool TileLoop::Next() {
  if (index_ >= 0) CopyOut();
  if (++index_ >= count_) return false;
  Locate();
  CopyIn();
  if (index_ >= plan_.choice.depth) AscendC::WaitFlag<HardEvent::MTE3_V>(Stage());
  for (int t = plan_.inputs; t < plan_.tensors(); ++t) tile_.data[t] = NextSlot(t);
  return true;
}

__aicore__ void TileLoop::Locate() {
  const tiling::Index origin = plan_.Origin(first_ + index_);
  const tiling::Index before = extents_;
  for (int a = 0; a < plan_.global.rank; ++a) {
    extents_[a] = std::min(plan_.choice.tile[a], plan_.global.axes[a].extent - origin[a]);
    tile_.space.axes[a].extent = extents_[a];
  }
  for (int t = 0; t < plan_.tensors(); ++t) {
    int64_t offset = 0;
    int64_t place = 0;
    for (int a = 0; a < plan_.global.rank; ++a) {
      const tiling::Axis& axis = plan_.global.axes[a];
      offset += origin[a] * axis.stride[t];
      if (axis.stride[t] != 0) place = place * axis.extent + origin[a];
    }
    Stream& stream = streams_[t];
    stream.repeats = place == stream.place ? stream.repeats + 1 : 0;
    stream.offset = offset;
    if (extents_ != before) stream.bursts.reset();
    stream.place = place;
  }
}

// An input whose part is already in UB stays there. Its slots turn only when it is copied, so the slot that is
// overwritten was last read at least `depth` tiles ago, and the stage's flag covers it.
__aicore__ void TileLoop::CopyIn() {
  if (index_ >= plan_.choice.depth) AscendC::WaitFlag<HardEvent::V_MTE2>(Stage());
  const auto is_fetched = [&](int t) { return streams_[t].repeats < plan_.fetches; };
  for (int t = 0; t < plan_.inputs; ++t) {
    if (!is_fetched(t)) continue;
    tile_.data[t] = NextSlot(t);
    Fetch(t);
  }
  AscendC::SetFlag<HardEvent::MTE2_V>(Stage());

  const auto is_spread = [&](int t) { return is_fetched(t) && plan_.operands[t].spread != tiling::Spread::kNone; };
  for (int t = 0; t < plan_.inputs && index_ == 0; ++t) {
    if (is_spread(t)) PrepareSpread(plan_, t, streams_[t].expanded);
  }
  AscendC::WaitFlag<HardEvent::MTE2_V>(Stage());
  bool needs_barrier = plan_.work.temporaries > 0 && index_ > 0 && plan_.choice.depth > 1;
  for (int t = 0; t < plan_.inputs; ++t) {
    if (!is_spread(t)) continue;
    Spread(plan_, t, InputExtents(t), streams_[t].expanded, tile_.data[t]);
    tile_.data[t] = streams_[t].expanded;
    needs_barrier = true;
  }
  if (FreesInputsEarly() && HasSuccessor()) AscendC::SetFlag<HardEvent::V_MTE2>(Stage());
  // The 910B's vector instructions overlap: the body must wait for the spreads, and for its own last tile's steps.
  if (__NPU_ARCH__ == 2201 && needs_barrier) AscendC::PipeBarrier<PIPE_V>();
}

// A flag is set only if a later tile will wait for it, so that none is left set at the end.
__aicore__ void TileLoop::CopyOut() {
  if (!FreesInputsEarly() && HasSuccessor()) AscendC::SetFlag<HardEvent::V_MTE2>(Stage());
  AscendC::SetFlag<HardEvent::V_MTE3>(Stage());
  AscendC::WaitFlag<HardEvent::V_MTE3>(Stage());
  for (int t = plan_.inputs; t < plan_.tensors(); ++t) {
    CopyBlocks(Direction::kOut, tile_.data[t], InGm(t), BurstsOf(t), plan_.operands[t].bytes);
  }
  if (HasSuccessor()) AscendC::SetFlag<HardEvent::MTE3_V>(Stage());
}

// If every input is spread, the body reads none of their slots.
__aicore__ bool TileLoop::FreesInputsEarly() const {
  return std::none_of(plan_.operands.begin(), plan_.operands.begin() + plan_.inputs,
                      [](const tiling::Operand& input) { return input.spread == tiling::Spread::kNone; });
}

// An input is expanded to the full capacity where it broadcasts, even for a tile at an edge: the next may share it.
__aicore__ tiling::Index TileLoop::InputExtents(int tensor) const {
  tiling::Index extents = extents_;
  for (int a = 0; a < plan_.global.rank; ++a) {
    if (plan_.global.axes[a].stride[tensor] == 0) extents[a] = plan_.choice.tile[a];
  }
  return extents;
}

__aicore__ const Bytes& TileLoop::NextSlot(int tensor) {
  Stream& stream = streams_[tensor];
  return stream.slots[stream.transfers++ % plan_.operands[tensor].depth];
}

__aicore__ GlobalBytes TileLoop::InGm(int tensor) const {
  const tiling::Operand& operand = plan_.operands[tensor];
  GlobalBytes gm;
  gm.SetGlobalBuffer(tensors_[tensor] + streams_[tensor].offset * operand.bytes);
  if (operand.bypasses_l2) gm.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
  return gm;
}

__aicore__ const tiling::Bursts& TileLoop::BurstsOf(int tensor) {
  std::optional<tiling::Bursts>& bursts = streams_[tensor].bursts;
  if (!bursts) bursts.emplace(tiling::Transfer(plan_, tensor, extents_), plan_.operands[tensor].bytes);
  return *bursts;
}

__aicore__ void TileLoop::Fetch(int tensor) {
  const tiling::Operand& operand = plan_.operands[tensor];
  const Bytes& slot = tile_.data[tensor];
  if (operand.copy == tiling::Copy::kBlocks)
    return CopyBlocks(Direction::kIn, slot, InGm(tensor), BurstsOf(tensor), operand.bytes);
#if __NPU_ARCH__ != 2201
  const tiling::Space transfer = tiling::Transfer(plan_, tensor, InputExtents(tensor));
  WithUnsigned(operand.bytes, [&](auto element) {
    if (operand.copy == tiling::Copy::kNdDma) return CopyNd<decltype(element)>(slot, InGm(tensor), transfer);
    FillWithScalar<decltype(element)>(slot, InGm(tensor), transfer.elements());
  });
#endif
}

}  // namespace AICSIM_ARCH
}  // namespace aicsim::kernels
