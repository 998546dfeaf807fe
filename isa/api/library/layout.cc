// The library's functions that choose and move elements.
#include <fmt/core.h>

#include <algorithm>

#include "isa/api/library/expansion.h"

namespace aicsim::isa::library {
namespace {

using AscendC::DataFormat;
using AscendC::TransposeType;

constexpr int64_t kFractal = 16;

// Gathers need indices of 32 bits.
DType GatherLanes(const Operand& tensor) { return BitsFor(tensor.dtype, 4); }

// The layouts of [batch, heads, sequence, width] that Transpose converts between. NZ is strips of 16 columns.
struct Heads {
  enum class Layout : uint8_t { kSplitNz, kSplitNd, kMergedNz, kMergedNd, kSwappedNz, kSwappedNd };

  int64_t At(Layout layout, int64_t b, int64_t n, int64_t s, int64_t d) const {
    const auto pitch = [](int64_t columns) { return CeilDiv(columns, kFractal) * kFractal; };
    const auto nz = [&](int64_t matrix, int64_t rows, int64_t columns, int64_t row, int64_t column) {
      return (matrix * pitch(columns) + column / kFractal * kFractal) * rows + row * kFractal + column % kFractal;
    };
    // clang-format off
    switch (layout) {
      case Layout::kSplitNz: return nz(b * heads + n, sequence, width, s, d);
      case Layout::kSplitNd: return ((b * heads + n) * sequence + s) * pitch(width) + d;
      case Layout::kMergedNz: return nz(b, sequence, heads * width, s, n * width + d);
      case Layout::kMergedNd: return (b * sequence + s) * pitch(heads * width) + n * width + d;
      case Layout::kSwappedNz: return nz(b * sequence + s, heads, width, n, d);
      default: return ((b * sequence + s) * heads + n) * width + d;
    }
    // clang-format on
  }

  int64_t batch, heads, sequence, width;
};

void PermuteHeads(Contract& c, TransposeType type, const Heads& shape, const Operand& dst, const Operand& src) {
  using enum Heads::Layout;
  // To and from, in the order of TransposeType.
  constexpr std::pair<Heads::Layout, Heads::Layout> kLayouts[] = {{kSwappedNd, kSplitNz}, {kSwappedNz, kSplitNz},
                                                                  {kSplitNz, kMergedNz},  {kSplitNd, kMergedNz},
                                                                  {kMergedNd, kSplitNz},  {kMergedNz, kSplitNz}};
  const size_t index = static_cast<size_t>(type) - static_cast<size_t>(TransposeType::TRANSPOSE_NZ2ND_0213);
  if (index >= std::size(kLayouts)) {
    c.core.Refuse(c.call.site,
                  "Transpose with a tiling takes only the TransposeTypes 1 to 7, and on the Ascend 950 13 to 16");
  }
  c.ExpectMultiple("S", shape.sequence, kFractal);
  const auto [to, from] = kLayouts[index];
  Expansion e(c, BitsFor(dst.dtype));
  for (int64_t head = 0; head < shape.batch * shape.heads; ++head) {
    const int64_t b = head / shape.heads;
    const int64_t n = head % shape.heads;
    // A run of columns stays within one strip of either side.
    for (int64_t d = 0, run = 0; d < shape.width; d += run) {
      run = std::min(shape.width - d, kFractal - std::max(d % kFractal, (n * shape.width + d) % kFractal));
      const auto step = [&](Heads::Layout layout) { return shape.At(layout, 0, 0, 1, 0); };
      e.Copy(dst, shape.At(to, b, n, 0, d), src, shape.At(from, b, n, 0, d),
             {{shape.sequence, step(to), step(from)}, {run, 1, 1}});
    }
  }
}

void CheckAxis(const Contract& c, int named, Matrix to, int actual, const Operand& src) {
  if (actual == 0) c.RequireWholeBlocks("srcShape[1]", to.columns, src, to.rows);
  if (named == actual) return;
  c.core.Report({FaultKind::kConstraint,
                 c.call.site,
                 fmt::format("Broadcast's axis is {}, but its shapes differ along axis {}", named, actual),
                 "name the axis on which srcShape is 1",
                 {},
                 c.on_910b() ? Severity::kError : Severity::kWarning});
}

}  // namespace

void Choose(const Request& request, const Rows& rows, const Operand& dst, const Operand& yes, const Operand& no,
            const Operand& condition, int64_t condition_pitch) {
  Contract c(request, dst.dtype);
  const bool selects = request.function == Function::kSelect;
  c.RequireDTypeOf("mask", condition.dtype,
                   selects ? kInts8 | kInts16 | kInts32 | DType::kBool : DTypeSet(DType::kBool));
  c.Result("dst", dst)
      .Source(selects ? "src1" : "src0", yes)
      .Source(selects ? "src0" : "src1", no)
      .Source("mask", condition);
  if (selects) {
    if (!c.InRange("maskLastAxis", condition_pitch, rows.columns, UINT32_MAX)) return;
    c.RequireWholeBlocks("srcLastAxis", rows.pitch, dst, rows.count);
    c.ExpectMultiple("maskLastAxis", condition_pitch, std::max<int64_t>(16, BlockElements(condition)));
    // The 910B first squeezes the padding out of the mask.
    const bool squeezes = condition_pitch != rows.columns;
    const int64_t count = rows.count * rows.columns;
    c.GivenUpIf(c.on_910b() && squeezes && request.reuses_source);
    c.Takes(c.table.Select(count, squeezes && !request.reuses_source ? count * Bytes(condition.dtype) : 0));
  }
  Expansion e(c, BitsFor(dst.dtype, Bytes(condition.dtype)));
  for (const int64_t row : e.Times(rows.count)) {
    for (const int64_t j : e.Vectors(rows.columns)) {
      const int64_t at = row * rows.pitch + j;
      const Truth chosen = Unequal(e.LoadBits(condition, row * condition_pitch + j), 0);
      e.StoreBits(dst, at, Where(chosen, e.LoadBits(yes, at), e.LoadBits(no, at)));
    }
  }
}

// Modes 1 and 2 have a byte for each element, and 3 and 4 a bit. Mode 0 goes by the shapes.
void Drop(const Request& request, uint32_t mode, float keep, const AscendC::DropOutShapeInfo& shape, const Operand& dst,
          const Operand& src, const Operand& mask) {
  Contract c(request, src.dtype);
  const bool bits = mode == 0 ? shape.maskLastAxis < shape.srcLastAxis : mode > 2;
  const int64_t mask_bytes = bits ? CeilDiv(shape.srcLastAxis, 8) : shape.srcLastAxis;
  if (!c.InRange("dropOutMode", mode, 0, 4) || !c.InRange("maskLastAxis", shape.maskLastAxis, mask_bytes, UINT32_MAX))
    return;
  const bool padded = shape.maskLastAxis > mask_bytes;
  c.Expect(keep > 0 && keep <= 1, "its keepProb lie between 0 and 1");
  c.Expect(!padded || shape.firstAxis == 1 || (mode != 2 && mode != 3),
           "a mask with padding have the dropOutMode 0, 1 or 4");
  c.Expect(!padded || mask_bytes % 2 == 0, "a mask with padding have an even number of bytes before it");
  c.Result("dst", dst).Source("src", src).Source("mask", mask).GivenUpIf(c.on_910b() && padded && shape.firstAxis > 1);
  c.Takes(c.table.DropOut(int64_t{shape.firstAxis} * shape.srcLastAxis));
  Expansion e(c, DType::kF32);
  const Value lane = e.Indices();
  for (const int64_t row : e.Times(shape.firstAxis)) {
    for (const int64_t j : e.Vectors(shape.srcLastAxis)) {
      const int64_t first = row * shape.maskLastAxis;
      Value kept = bits ? e.Constant(0, DType::kU32) : e.LoadBits(mask, first + j);
      for (int byte = 0; bits && byte < 8 && j + int64_t{8} * byte < shape.srcLastAxis; ++byte) {
        const Value bit =
            Apply(Op::kShiftRight, e.LoadBits(mask, first + j / 8 + byte, 0), (lane - 8 * byte).As(DType::kU32));
        kept = kept | (bit & 1);
      }
      const int64_t at = row * shape.srcLastAxis + j;
      e.Store(dst, at, Where(Unequal(kept, 0), e.Load(src, at) * (1 / keep), 0));
    }
  }
}

// ---- Moving

void Spread(const Request& request, const Operand& dst, const Operand& src, uint32_t rank, int axis,
            const uint32_t* dst_shape, const uint32_t* src_shape, bool src_padded) {
  Contract c(request, dst.dtype);
  if (c.on_910b() && (rank > 2 || axis > 1)) {
    c.core.Refuse(request.site,
                  "Broadcast takes only 1 or 2 dimensions on the Ascend 910B: merge the others, or loop over them");
  }
  if (!c.InRange("rank", rank, 1, 9)) return;
  c.Expect(!src_padded, "constSrcInnerPad be false");
  std::vector<Axis> axes(rank);
  int64_t dst_stride = 1;
  int64_t src_stride = 1;
  for (uint32_t i = rank; i-- > 0;) {
    if (src_shape[i] != 1 && !c.InRange("an axis of srcShape that is not 1", src_shape[i], dst_shape[i], dst_shape[i]))
      return;
    axes[i] = {dst_shape[i], dst_stride, src_shape[i] == 1 ? 0 : src_stride};
    dst_stride *= dst_shape[i];
    src_stride *= src_padded && i + 1 == rank ? Padded(src_shape[i], src) : src_shape[i];
  }
  c.Result("dst", dst);
  if (c.on_910b()) {
    c.Source("src", src, dst_stride == src_stride ? InPlace::kUnknown : InPlace::kBreaks);
  } else {
    c.Parameter("src", src);
  }
  if (axis >= 0 && rank <= 2) {
    const Matrix to{rank == 2 ? dst_shape[0] : 1, dst_shape[rank - 1], Bytes(dst.dtype)};
    if (rank == 2 && src_stride != 1 && src_stride != dst_stride)
      CheckAxis(c, axis, to, src_shape[0] == 1 ? 0 : 1, src);
    c.Takes(c.table.Broadcast(to, rank == 2 ? src_shape[0] : 1, src_shape[rank - 1]));
  }
  Expansion(c, BitsFor(dst.dtype)).Copy(dst, 0, src, 0, axes);
}

void PadRows(const Request& request, const Rows& rows, const Operand& dst, const Operand& src, const Operand& filler,
             int64_t left, int64_t right) {
  Contract c(request, dst.dtype);
  const int64_t pitch = Padded(rows.pitch, dst);
  if (!c.InRange("padded width", left + rows.columns + right, 0, pitch)) return;
  c.Expect(rows.columns != pitch, "its rows not be whole blocks of data already");
  c.Expect(rows.pitch != pitch || left == 0, "rows that are whole blocks be padded only on the right");
  c.ExpectMultiple("number of source elements", rows.count * rows.pitch, BlockElements(src));
  c.Result("dst", dst).Source("src", src, rows.pitch == pitch ? InPlace::kWorks : InPlace::kBreaks);
  c.Takes(c.table.Pad(rows.count * rows.pitch));
  Expansion e(c, BitsFor(dst.dtype));
  e.Copy(dst, left, src, 0, {{rows.count, pitch, rows.pitch}, {rows.columns, 1, 1}});
  e.Copy(dst, 0, filler, 0, {{rows.count, pitch, 0}, {left, 1, 0}});
  e.Copy(dst, left + rows.columns, filler, 0, {{rows.count, pitch, 0}, {right, 1, 0}});
}

void TrimRows(const Request& request, const Rows& rows, const Operand& dst, const Operand& src) {
  Contract c(request, dst.dtype);
  c.RequireWholeBlocks("srcWidth", rows.pitch, src, rows.count);
  c.Expect(rows.columns < rows.pitch && rows.pitch - rows.columns < BlockElements(src),
           "its rightPad be above 0, and less than 32 bytes");
  c.Result("dst", dst).Source("src", src);
  Expansion(c, BitsFor(dst.dtype)).Copy(dst, 0, src, 0, {{rows.count, rows.columns, rows.pitch}, {rows.columns, 1, 1}});
}

// Our tiling function leaves the shape in the first four parameters, with leading ones.
void Permute(Request request, TransposeType type, const ConfusionTransposeTiling& shape, const Operand& dst,
             const Operand& src) {
  const int64_t b = shape.param0;
  const int64_t n = shape.param1;
  const int64_t h = shape.param2;
  const int64_t w = shape.param3;
  if (type >= TransposeType::TRANSPOSE_ND2ND_021) request.function = Function::kTransposeOfAxes;
  if (type == TransposeType::TRANSPOSE_ND2NZ_WITH_INTLV) request.function = Function::kInterleavingTranspose;
  Contract c(request, dst.dtype);
  c.Result("dst", dst).Source("src", src).Takes(c.table.Transpose(type, h, Bytes(dst.dtype)));
  if (type == TransposeType::TRANSPOSE_ND2ND_ONLY) {
    c.ExpectMultiple("H", h, kFractal);
    c.ExpectMultiple("W", w, kFractal);
  }
  std::vector<Axis> axes;
  switch (type) {
    case TransposeType::TRANSPOSE_ND2NZ_WITH_INTLV:
      axes = {{w / 2, 2 * h, 2}, {h, 2, w}, {2, 1, 1}};
      break;
    case TransposeType::TRANSPOSE_ND2ND_ONLY:
    case TransposeType::TRANSPOSE_ND2ND_021:
      axes = {{n, w * h, h * w}, {w, h, 1}, {h, 1, w}};
      break;
    case TransposeType::TRANSPOSE_ND2ND_102:
      axes = {{h, n * w, w}, {n, w, h * w}, {w, 1, 1}};
      break;
    case TransposeType::TRANSPOSE_ND2ND_210:
      axes = {{w, h * n, 1}, {h, n, w}, {n, 1, h * w}};
      break;
    default:
      return PermuteHeads(c, type, {b, n, h, w}, dst, src);
  }
  Expansion(c, GatherLanes(dst)).Copy(dst, 0, src, 0, axes);
}

// The blocked formats are [D, C1, HW, N, C0], with N padded, and [N, D, C1, HW, C0]. NCDHW pads HW.
void Reformat(const Request& request, const AscendC::TransDataConfig& formats, const int64_t (&ncdhw)[5],
              const Operand& dst, const Operand& src) {
  const auto [n, c, d, h, w] = ncdhw;
  const bool to_blocked = formats.srcFormat == DataFormat::NCDHW;
  const bool fractal = (to_blocked ? formats.dstFormat : formats.srcFormat) == DataFormat::FRACTAL_Z_3D;
  const int64_t plane = CeilDiv(h * w, kFractal) * kFractal;
  const int64_t blocks = CeilDiv(c, kFractal);
  const int64_t batch = fractal ? CeilDiv(n, kFractal) * kFractal : n;
  const int64_t per_pixel = fractal ? batch * kFractal : kFractal;
  const int64_t per_block = h * w * per_pixel;
  const int64_t per_image = fractal ? kFractal : d * blocks * per_block;
  const Operand zero = Operand::Of<int64_t>(0);

  Contract contract(request, dst.dtype);
  const DataFormat other = to_blocked ? formats.dstFormat : formats.srcFormat;
  if ((!fractal && other != DataFormat::NDC1HWC0) || (!to_blocked && formats.dstFormat != DataFormat::NCDHW)) {
    contract.core.Refuse(request.site, "TransData converts only between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D");
  }
  contract.Result("dst", dst).Source("src", src).Takes(contract.table.TransData(formats, ncdhw));
  Expansion e(contract, GatherLanes(dst));
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t channels = std::min(kFractal, c - block * kFractal);
    const int64_t plain = block * kFractal * d * plane;
    const int64_t blocked = block * per_block;
    if (!to_blocked) {
      e.Copy(dst, plain, src, blocked,
             {{n, c * d * plane, per_image},
              {channels, d * plane, 1},
              {d, plane, blocks * per_block},
              {h * w, 1, per_pixel}});
      continue;
    }
    const auto copy = [&](const Operand& from, int64_t first, int64_t images, int64_t count) {
      e.Copy(dst, blocked + first, from, plain,
             {{images, per_image, c * d * plane},
              {d, blocks * per_block, plane},
              {h * w, per_pixel, 1},
              {count, 1, d * plane}});
    };
    copy(src, 0, n, channels);
    copy(zero, channels, n, kFractal - channels);
    copy(zero, n * per_image, batch - n, kFractal);
  }
  if (!to_blocked) e.Copy(dst, h * w, zero, 0, {{n * c * d, plane, 0}, {plane - h * w, 1, 0}});
}

}  // namespace aicsim::isa::library
