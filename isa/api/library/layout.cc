// The library's functions that choose, quantise, move and sort elements.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "isa/api/library/expansion.h"
#include "isa/api/reg/arithmetic.h"

namespace aicsim::isa::library {
namespace {

using AscendC::DataFormat;
using AscendC::TransposeType;

constexpr int64_t kFractal = 16;
constexpr int64_t kPairBytes = 8;
constexpr int64_t kPairsPerRepeat = 32;

// Gathers need indices of 32 bits.
DType GatherLanes(const Operand& tensor) { return BitsFor(tensor.dtype, 4); }

// Orders any real dtype's bits as its values are ordered.
uint64_t SortKey(DType dtype, const std::byte* element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, Bytes(dtype));
  const uint64_t sign = uint64_t{1} << (Bits(dtype) - 1);
  if (IsUnsigned(dtype)) return bits;
  return IsFloat(dtype) && bits >= sign ? 2 * sign - bits : bits ^ sign;
}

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

void PermuteHeads(Call call, TransposeType type, const Heads& shape, const Operand& dst, const Operand& src) {
  using enum Heads::Layout;
  // To and from, in the order of TransposeType.
  constexpr std::pair<Heads::Layout, Heads::Layout> kLayouts[] = {{kSwappedNd, kSplitNz}, {kSwappedNz, kSplitNz},
                                                                  {kSplitNz, kMergedNz},  {kSplitNd, kMergedNz},
                                                                  {kMergedNd, kSplitNz},  {kMergedNz, kSplitNz}};
  const size_t index = static_cast<size_t>(type) - static_cast<size_t>(TransposeType::TRANSPOSE_NZ2ND_0213);
  if (index >= std::size(kLayouts)) NotModelled("this TransposeType of the high-level Transpose", call.site);
  const auto [to, from] = kLayouts[index];
  Expansion e(call, BitsFor(dst.dtype));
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

}  // namespace

void Choose(Call call, const Rows& rows, const Operand& dst, const Operand& yes, const Operand& no,
            const Operand& condition, int64_t condition_pitch) {
  Expansion e(call, BitsFor(dst.dtype, Bytes(condition.dtype)));
  for (const int64_t row : e.Times(rows.count)) {
    for (const int64_t j : e.Vectors(rows.columns)) {
      const int64_t at = row * rows.pitch + j;
      const Truth chosen = Unequal(e.LoadBits(condition, row * condition_pitch + j), 0);
      e.StoreBits(dst, at, Where(chosen, e.LoadBits(yes, at), e.LoadBits(no, at)));
    }
  }
}

// Modes 1 and 2 have a byte for each element, and 3 and 4 a bit. Mode 0 goes by the shapes.
void Drop(Call call, uint32_t mode, float keep, const AscendC::DropOutShapeInfo& shape, const Operand& dst,
          const Operand& src, const Operand& mask) {
  Expansion e(call, DType::kF32);
  const bool bits = mode == 0 ? shape.maskLastAxis < shape.srcLastAxis : mode > 2;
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

void RunAffine(Call call, const Affine& a) {
  Expansion e(call, DType::kF32);
  // The 910B has no other way to or from 8 bits than through float16, and computes in that.
  const bool in_half =
      e.core.arch == Arch::k910B && (Bits(a.dst.dtype) <= 8 || (Bits(a.src.dtype) <= 8 && a.dst.dtype == DType::kF16));
  const auto rounded = [&](const Value& x) { return in_half ? x.To(DType::kF16).To(DType::kF32) : x; };
  const bool by_column = a.groups.columns == 1;
  const int64_t width = by_column ? a.rows.columns : std::min(a.groups.columns, a.rows.columns);
  if (!e.InRange("the group size", std::min(a.groups.rows, a.groups.columns), 1, Groups::kAll) || width == 0) return;
  const int64_t groups_per_row = CeilDiv(a.rows.columns, a.groups.columns);
  for (const int64_t row : e.Times(a.rows.count)) {
    for (const int64_t group : e.Times(CeilDiv(a.rows.columns, width))) {
      for (const int64_t i : e.Vectors(std::min(width, a.rows.columns - group * width))) {
        const int64_t column = group * width + i;
        const auto parameter = [&](const Operand& from) {
          const int64_t index = row / a.groups.rows * groups_per_row + column / a.groups.columns;
          return rounded(e.Load(from, index * a.scale_step, by_column ? a.scale_step : 0));
        };
        Value x = rounded(e.Load(a.src, row * a.rows.pitch + column));
        if (Exists(a.offset) && a.offset_first) x = rounded(x + parameter(a.offset));
        x = rounded(x * parameter(a.scale));
        if (Exists(a.offset) && !a.offset_first) x = rounded(x + parameter(a.offset));
        e.Store(a.dst, row * a.dst_pitch + column, x, 1, reg::RoundingOf(a.rounding));
      }
    }
  }
}

// A single row that is a multiple of `calCount` long stands for several.
void Dequantise(Call call, AscendC::DeQuantMode mode, AscendC::DequantParams shape, const Operand& dst,
                const Operand& src, const Operand& scale) {
  const uint32_t width = shape.calCount;
  if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && shape.m == 1 && width != 0 &&
      Padded(width, dst) == width && shape.n % width == 0) {
    shape = {shape.n / width, width, width};
  }
  // A 64-bit scale has its float32 in the low half.
  const bool wide = Bytes(scale.dtype) == 8;
  RunAffine(call, {.rows = {shape.m, width, shape.n},
                   .groups = {.columns = 1},
                   .dst = dst,
                   .src = src,
                   .scale = wide ? Retyped(scale, DType::kF32) : scale,
                   .dst_pitch = Padded(shape.n, dst),
                   .scale_step = wide ? 2 : 1});
}

void AntiQuantise(Call call, bool transposed, int64_t k, int64_t count, int64_t scales, const Operand& dst,
                  const Operand& src, const Operand& scale, const Operand& offset) {
  if (!Checks(call).InRange("k", k, 1, count)) return;
  const int64_t n = count / k;
  const int64_t group = CeilDiv(k, std::max<int64_t>(scales / n, 1));
  RunAffine(call, {transposed ? Rows{n, k, k} : Rows{k, n, n}, transposed ? Groups{1, group} : Groups{group, 1}, dst,
                   src, scale, offset, true});
}

// ---- Moving

void Spread(Call call, const Operand& dst, const Operand& src, uint32_t rank, const uint32_t* dst_shape,
            const uint32_t* src_shape, bool src_padded) {
  Expansion e(call, BitsFor(dst.dtype));
  if (!e.InRange("rank", rank, 1, 9)) return;
  std::vector<Axis> axes(rank);
  int64_t dst_stride = 1;
  int64_t src_stride = 1;
  for (uint32_t i = rank; i-- > 0;) {
    if (src_shape[i] != 1 && !e.InRange("an axis of srcShape that is not 1", src_shape[i], dst_shape[i], dst_shape[i]))
      return;
    axes[i] = {dst_shape[i], dst_stride, src_shape[i] == 1 ? 0 : src_stride};
    dst_stride *= dst_shape[i];
    src_stride *= src_padded && i + 1 == rank ? Padded(src_shape[i], src) : src_shape[i];
  }
  e.Copy(dst, 0, src, 0, axes);
}

void Repitch(Call call, const Rows& rows, const Operand& dst, int64_t dst_pitch, const Operand& src,
             const Operand& filler, int64_t left, int64_t right) {
  Expansion e(call, BitsFor(dst.dtype));
  e.Copy(dst, left, src, 0, {{rows.count, dst_pitch, rows.pitch}, {rows.columns, 1, 1}});
  e.Copy(dst, 0, filler, 0, {{rows.count, dst_pitch, 0}, {left, 1, 0}});
  e.Copy(dst, left + rows.columns, filler, 0, {{rows.count, dst_pitch, 0}, {right, 1, 0}});
}

// Our tiling function leaves the shape in the first four parameters, with leading ones.
void Permute(Call call, TransposeType type, const ConfusionTransposeTiling& shape, const Operand& dst,
             const Operand& src) {
  const int64_t b = shape.param0;
  const int64_t n = shape.param1;
  const int64_t h = shape.param2;
  const int64_t w = shape.param3;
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
      return PermuteHeads(call, type, {b, n, h, w}, dst, src);
  }
  Expansion(call, GatherLanes(dst)).Copy(dst, 0, src, 0, axes);
}

// The blocked formats are [D, C1, HW, N, C0], with N padded, and [N, D, C1, HW, C0]. NCDHW pads HW.
void Reformat(Call call, const AscendC::TransDataConfig& formats, const int64_t (&ncdhw)[5], const Operand& dst,
              const Operand& src) {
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

  Expansion e(call, GatherLanes(dst));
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

// ---- Sorting

// Sorts runs of 32, then merges four runs at a time between the two buffers, so as to end in `dst`.
void SortPairs(Call call, bool fully, int64_t repeats, const Operand& dst, const Operand& scores,
               const Operand& indices, const Operand& spare) {
  const int64_t count = fully ? repeats * kPairsPerRepeat : 0;
  Operand from = dst;
  Operand to = spare;
  for (int64_t run = kPairsPerRepeat; run < count; run *= 4) std::swap(from, to);
  SortByScore(call, from, scores.at, indices.at, repeats);
  for (int64_t run = kPairsPerRepeat; run < count; run *= 4, std::swap(from, to)) {
    SeparatePasses(call);
    for (int64_t first = 0; first < count; first += 4 * run) {
      UbRef lists[4];
      AscendC::MrgSort4Info info;
      for (int i = 0; i < 4 && first + i * run < count; ++i) {
        lists[i] = Retyped(from, from.dtype, (first + i * run) * kPairBytes).at;
        info.elementLengths[i] = std::min(run, count - first - i * run);
        info.validBit |= 1 << i;
      }
      if (info.validBit != 1) {
        MergeByScore(call, Retyped(to, to.dtype, first * kPairBytes), lists, info);
      } else {
        Expansion(call, DType::kU32)
            .Copy(Retyped(to, DType::kU32), 2 * first, Retyped(from, DType::kU32), 2 * first,
                  {{2 * (count - first), 1, 1}});
      }
    }
  }
}

void SplitPairs(Call call, int64_t repeats, const Operand& scores, const Operand& indices, const Operand& pairs) {
  Expansion e(call, DType::kU32);
  e.Copy(scores, 0, pairs, 0, {{repeats * kPairsPerRepeat, 1, kPairBytes / Bytes(pairs.dtype)}});
  e.Copy(indices, 0, Retyped(pairs, DType::kU32), 1, {{repeats * kPairsPerRepeat, 1, 2}});
}

// The host sorts, and each row is charged as a Sort32 and its rounds of merging.
void Rank(Call call, const Ranking& r) {
  Expansion e(call, DType::kU32);
  const int64_t count = r.rows.columns;
  if (!e.InRange("k", r.keep, 0, count) || r.keep == 0) return;
  const int64_t size = Bytes(r.src.dtype);
  const int64_t index_size = Bytes(r.dst_indices.dtype);
  const int64_t repeats = r.rows.count * CeilDiv(count, kPairsPerRepeat);
  e.Charge({Op::kSort32, DType::kF32, repeats});
  for (int64_t run = kPairsPerRepeat; run < count; run *= 4) e.Charge({Op::kMergeSort, DType::kF32, repeats});

  const auto pitch = [&](const Operand& result) { return r.padded ? Padded(r.keep, result) : r.keep; };
  for (int64_t row = 0; row < r.rows.count; ++row) {
    const std::byte* const values = e.Touch(r.src, row * r.rows.pitch, count, false);
    const std::byte* const labels =
        Exists(r.src_indices) ? e.Touch(r.src_indices, row * r.index_pitch, count, false) : nullptr;
    const std::byte* const finished = Exists(r.finished) ? e.Touch(r.finished, row, 1, false) : nullptr;
    std::byte* const best = e.Touch(r.dst, row * pitch(r.dst), r.keep, true);
    std::byte* const places =
        Exists(r.dst_indices) ? e.Touch(r.dst_indices, row * pitch(r.dst_indices), r.keep, true) : nullptr;
    if (values == nullptr || best == nullptr) return;

    struct Entry {
      uint64_t key, place, value = 0, label = place;
    };
    std::vector<Entry> entries;
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t key = SortKey(r.src.dtype, values + i * size);
      Entry& entry = entries.emplace_back(Entry{r.descending ? ~key : key, static_cast<uint64_t>(i)});
      std::memcpy(&entry.value, values + i * size, size);
      if (labels != nullptr) std::memcpy(&entry.label, labels + i * index_size, index_size);
      if (finished != nullptr && *finished != std::byte{0}) entry.label = count;
    }
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return std::pair(a.key, a.place) < std::pair(b.key, b.place); });
    for (int64_t i = 0; i < r.keep; ++i) {
      std::memcpy(best + i * size, &entries[i].value, size);
      if (places != nullptr) std::memcpy(places + i * index_size, &entries[i].label, index_size);
    }
  }
}

}  // namespace aicsim::isa::library
