// Expanding a compact input on the 950: row by row, or by a gather where rows are short.
#include "kernels/schedule/spread.h"

#include "kernels/ascend950/elementwise.h"
#include "tiling/gather.h"

namespace aicsim::kernels {
inline namespace AICSIM_ARCH {
namespace {

using tiling::kSource;
using tiling::kTarget;

template <class T>
struct Identity {
  using Inputs = std::tuple<T>;
  using Outputs = std::tuple<T>;
  static constexpr tiling::Work kWork = {sizeof(T) == 8 ? 64 : tiling::kVectorBytes / sizeof(T)};
  __simd_callee__ void operator()(Vector<T, kWork.lanes>& out, Vector<T, kWork.lanes>& in, MaskReg&) { out = in; }
};

// Along the rows for their whole vectors, if those outnumber the rows, and down the rows for the rest.
template <class T>
__aicore__ void SpreadRows(const tiling::Space& space, const Bytes& expanded, const Bytes& slot) {
  constexpr int kLanes = Identity<T>::kWork.lanes;
  Tile tile{space.MergedRows(), {slot, expanded}};
  tiling::Axis& columns = tile.space.axes[tile.space.rank - 1];
  const int64_t rows = tile.space.rank > 1 ? tile.space.axes[tile.space.rank - 2].extent : 1;
  const int64_t along = columns.extent / kLanes > rows ? tiling::RoundDown(columns.extent, kLanes) : 0;
  const int64_t rest = columns.extent - along;
  if (along > 0) {
    columns.extent = along;
    Elementwise<Identity<T>>::Compute(tile, Walk::kAlong);
  }
  if (rest > 0) {
    columns.extent = rest;
    tile.data = {slot[along * columns.stride[kSource] * sizeof(T)], expanded[along * sizeof(T)]};
    Elementwise<Identity<T>>::Compute(tile, Walk::kDown);
  }
}

// Lane p of a tile comes from index sum(floor(p / pitch) * weight) over the axes.
struct IndexTerms {
  uint16_t count = 0;
  float inverse_pitch[tiling::kMaxAxes];
  int32_t weight[tiling::kMaxAxes];
};

// The quotients are exact in float32: p is under 2^20, and the half added to it keeps each clear of an integer. The
// terms are not, since those of a transposed source are huge and cancel. So they are summed as integers, which may
// wrap.
template <class Index>
__simd_vf__ void BuildTable(__ubuf__ Index* table, uint16_t vectors, const IndexTerms& terms) {
  MaskReg all = Reg::CreateMask<float>();
  RegTensor<float> lane, quotient;
  RegTensor<int32_t> term, index;
  Reg::Arange(lane, 0.5f);
  for (uint16_t v = 0; v < vectors; ++v) {
    Reg::Duplicate(index, 0);
    for (uint16_t i = 0; i < terms.count; ++i) {
      Reg::Muls(quotient, lane, terms.inverse_pitch[i], all);
      Convert<RoundMode::CAST_FLOOR>(term, quotient, all);
      Reg::Muls(term, term, terms.weight[i], all);
      Reg::Add(index, index, term, all);
    }
    StoreLanes<64>(table + v * 64, As<Index>(index), all);
    Reg::Adds(lane, lane, 64.0f, all);
  }
}

// Each vector of the table stays in a register while it serves every period.
template <class T, class Index>
__simd_vf__ void GatherPeriods(__ubuf__ T* to, __ubuf__ T* from, __ubuf__ Index* table, tiling::GatherTable shape,
                               uint16_t periods) {
  constexpr int kLanes = tiling::kVectorBytes / sizeof(Index);
  const uint16_t vectors = tiling::CeilDiv(shape.period, kLanes);
  uint32_t lanes_left = shape.period;
  RegTensor<Index> index, values;
  for (uint16_t v = 0; v < vectors; ++v) {
    MaskReg valid = Reg::UpdateMask<Index>(lanes_left);
    Reg::LoadAlign(index, table + v * kLanes);
    for (uint16_t period = 0; period < periods; ++period) {
      Reg::Gather(values, from, index, valid);
      StoreLanes<kLanes>(to + period * shape.period + v * kLanes, As<T>(values), valid);
      Reg::Adds(index, index, static_cast<Index>(shape.step), valid);
    }
  }
}

}  // namespace

__aicore__ void PrepareSpread(const tiling::Plan& plan, int tensor, const Bytes& expanded) {
  const tiling::Operand& operand = plan.operands[tensor];
  if (operand.spread != tiling::Spread::kGather) return;
  const tiling::Space space = tiling::GatherSpace(plan, tensor);
  IndexTerms terms;
  for (int a = 0; a < space.rank; ++a) {
    // A step on this axis also undoes a whole walk along the next one in.
    const tiling::Offsets& stride = space.axes[a].stride;
    const tiling::Offsets& inner = a + 1 < space.rank ? space.axes[a + 1].stride : tiling::Offsets{0, 1};
    const int64_t weight = stride[kSource] - stride[kTarget] / inner[kTarget] * inner[kSource];
    if (weight == 0) continue;
    terms.inverse_pitch[terms.count] = 1.0f / static_cast<float>(stride[kTarget]);
    terms.weight[terms.count++] = static_cast<int32_t>(weight);
  }
  const Bytes table = expanded[operand.scratch_offset];
  const uint16_t vectors = tiling::CeilDiv(operand.table.period, 64);
  if (operand.bytes < 4) return BuildTable(PointerTo<uint16_t>(table), vectors, terms);
  BuildTable(PointerTo<uint32_t>(table), vectors, terms);
}

__aicore__ void Spread(const tiling::Plan& plan, int tensor, const tiling::Index& extents, const Bytes& expanded,
                       const Bytes& slot) {
  const tiling::Operand& operand = plan.operands[tensor];
  tiling::Space space{2};
  for (int a = 0; a < plan.seen.rank; ++a) {
    space.Append({extents[a], {plan.copied.axes[a].stride[tensor], plan.seen.axes[a].stride[tensor]}});
  }
  WithUnsigned(operand.bytes, [&](auto element) {
    if (operand.spread == tiling::Spread::kRows) return SpreadRows<decltype(element)>(space, expanded, slot);
    using T = std::conditional_t<sizeof(element) == 8, uint32_t, decltype(element)>;
    using Index = Lane<tiling::GatherLanes(sizeof(T))>;
    const int64_t lanes = space.Span(kTarget) * tiling::LanesPerElement(operand.bytes);
    GatherPeriods(PointerTo<T>(expanded), PointerTo<T>(slot), PointerTo<Index>(expanded[operand.scratch_offset]),
                  operand.table, tiling::CeilDiv(lanes, operand.table.period));
  });
}

}  // namespace AICSIM_ARCH
}  // namespace aicsim::kernels
