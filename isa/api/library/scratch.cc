#include "isa/api/library/scratch.h"

#include <algorithm>
#include <bit>

#include "isa/api/library/function_table.h"

namespace aicsim::isa::library {
namespace {

using std::max;
using std::min;

constexpr int64_t kRepeatBytes = kVectorBytes;

int64_t Shares(int64_t count, int64_t share) { return (count + share - 1) / share; }
int64_t Up(int64_t count, int64_t multiple) { return Shares(count, multiple) * multiple; }
int64_t PerBlock(int64_t size) { return kBlockBytes / std::clamp<int64_t>(size, 1, kBlockBytes); }
int64_t AtLeast(int64_t least, int64_t value) { return max(least, value); }
int64_t PowerOfTwoBelow(int64_t x) { return x <= 1 ? 1 : static_cast<int64_t>(std::bit_floor<uint64_t>(x - 1)); }

// The size function's figures, for a call that touches none of it unless `used`.
Scratch UsedIf(bool used, Scratch scratch) {
  if (!used) scratch.needed = scratch.written = 0;
  return scratch;
}
Scratch Only910BUses(Arch arch, const Scratch& scratch) { return UsedIf(arch == Arch::k910B, scratch); }
Scratch Unreported() { return {.reported = false}; }

// For a call that works through as many rows at a time as fit.
Scratch FloatsForEachRow(int64_t rows, int64_t floats) { return {4 * rows * floats, 4 * floats}; }

int64_t CopiesOf(Function function, int64_t size, bool reuse) {
  const FunctionInfo& info = InfoOf(function);
  return size != 4 ? info.half : reuse ? info.reused : info.single;
}

int64_t NormCopies(int64_t size, bool reuse) { return size == 4 && reuse ? 2 : 3; }

Scratch SoftmaxOn950(Matrix m, int64_t floats_beside_a_row) {
  const auto floor = [&](int64_t beside) { return m.rows * (beside + m.columns) + 256 + Up(m.rows, 8); };
  const int64_t row = PerBlock(m.size) + m.columns;
  return {4 * max(floor(8), m.rows * (row + 64)), 4 * max(floor(floats_beside_a_row), m.rows * row)};
}

}  // namespace

// ---- Element by element

Scratch ScratchTable::Elementwise(Function function, int64_t count, int64_t size, bool reuse) const {
  const bool on_950 = arch == Arch::k950;
  const bool single = size == 4;
  const int64_t copies = CopiesOf(function, size, reuse);
  const Scratch usual{copies * max(count * size, kRepeatBytes), copies * kRepeatBytes};
  const Scratch in_floats{copies * max(4 * count, kRepeatBytes), copies * kRepeatBytes};
  switch (function) {
    case Function::kCeil:
    case Function::kTrunc:
    case Function::kFmod:  // Of floats they write nothing, but divide by the number of 128-byte parts.
      return Only910BUses(arch, single ? Scratch{usual.most, usual.least, 128, 0} : usual);
    case Function::kRound:
      return on_950 ? Unreported() : usual;
    case Function::kLgamma:
      return on_950 ? Scratch{4 * count} : usual;
    case Function::kDigamma:
      return on_950 ? Scratch{single ? 0 : 4 * max(2 * count, kRepeatBytes)} : usual;
    case Function::kExp:
      return UsedIf(false, in_floats);
    case Function::kTaylorExp:
      return on_950 ? Scratch{in_floats.most, in_floats.least, kRepeatBytes, kRepeatBytes} : in_floats;
    case Function::kLog2:
      return Only910BUses(arch, single ? Scratch{} : Scratch{max(4 * count, kRepeatBytes), kRepeatBytes});
    case Function::kAcosh:
      return Only910BUses(arch, {size * max(copies * count, kRepeatBytes), usual.least});
    case Function::kClampMax:
    case Function::kClampMin:
      return UsedIf(false, {max(count, 8 * PerBlock(size)), 8 * PerBlock(size)});
    case Function::kGelu:
    case Function::kFasterGelu:
    case Function::kFasterGeluV2:
      return Only910BUses(arch, {AtLeast(768, 12 * count), 768});
    case Function::kReGlu:
      return single ? UsedIf(false, {kRepeatBytes}) : Only910BUses(arch, usual);
    case Function::kReducedSin:
    case Function::kReducedCos:
    case Function::kSinCos:
      return {8 * Up(count, 32) + 32};
    default:
      return Only910BUses(arch, usual);
  }
}

Factors ScratchTable::ElementwiseFactors(Function function, int64_t size) const {
  const bool single = size == 4;
  switch (function) {
    case Function::kAxpy:
      return {single ? 1 : 4};
    case Function::kLgamma:
      return {single ? 8 : 13};
    case Function::kDigamma:
      return {arch == Arch::k910B ? CopiesOf(function, size, false) : single ? 0 : 4};
    case Function::kTaylorExp:
      return {single ? 3 : 8};
    case Function::kClampMax:
      return {1};
    case Function::kReducedSin:
    case Function::kReducedCos:
    case Function::kSinCos:
      return single ? Factors{2, 32} : Factors{4};
    default:
      return {CopiesOf(function, size, false)};
  }
}

Factors ScratchTable::PowerFactors(int64_t size, bool integers, bool has_scalar) const {
  if (arch == Arch::k950) return {integers ? 0 : size == 4 ? 3 : 6};
  if (integers) return {has_scalar ? 7 : 6};
  return {size != 4 ? 14 : has_scalar ? 5 : 4, kRepeatBytes};
}

Scratch ScratchTable::Power(int64_t count, int64_t size, bool integers, bool has_scalar, bool precise) const {
  if (arch == Arch::k950) return UsedIf(precise, {integers ? 0 : 12 * count});
  const auto [copies, extra] = PowerFactors(size, integers, has_scalar);
  const int64_t unit = size == 2 && !integers ? 128 : kRepeatBytes;
  return {copies * max(count * size, unit) + extra, copies * unit + extra};
}

// ---- Reductions

Scratch ScratchTable::Reduce(Function function, DType dtype, bool along_rows, int64_t rows, int64_t columns,
                             bool reuse) const {
  const int64_t kept = along_rows ? rows : columns;
  const int64_t folded = along_rows ? columns : rows;
  const int64_t half = PowerOfTwoBelow(folded);
  const int64_t part = kept == 1 && std::has_single_bit<uint64_t>(folded) ? folded : half;
  const bool of_truths = dtype == DType::kU8 && (function == Function::kReduceAny || function == Function::kReduceAll);
  if (along_rows && of_truths) return {2 * Up(folded, 32) + 32 * kept};
  if (along_rows && function == Function::kReduceProd) return {(reuse ? 0 : 4 * AtLeast(8, part) + 32 * kept) + 256};
  if (reuse) return {};

  const bool adds = function == Function::kReduceSum || function == Function::kReduceMean;
  const int64_t size = adds || dtype == DType::kF32 || dtype == DType::kS32 ? 4 : dtype == DType::kF16 ? 2 : 1;
  if (!along_rows) return {half * Up(kept * size, kBlockBytes)};
  if (adds) return {folded <= 64 ? 0 : 4 * kept * part};
  return {folded <= PerBlock(size) ? 0 : folded < 8 * PerBlock(size) ? 32 * kept : 256 * kept};
}

// A row that is longer than a repeat leaves the sum of each repeat there. The 950 keeps those of all rows.
Scratch ScratchTable::Sum(Function function, Matrix m, int64_t pitch, int64_t sum_size) const {
  const int64_t repeats = Shares(m.columns * m.size, kRepeatBytes);
  const bool widens = sum_size > m.size;
  Scratch scratch{function == Function::kSum ? Up(m.size * repeats, 32)
                  : widens                   ? Up(Shares(m.columns, 64), 32) + 4 * Up(m.columns, 16)
                                             : Up(repeats, 32)};
  if (arch == Arch::k910B) return UsedIf(widens || repeats > 1, scratch);
  scratch.needed = scratch.written = ((m.rows - 1) * Up(Shares(pitch * m.size, kRepeatBytes), 32) + repeats) * m.size;
  return UsedIf(repeats > 1 && m.rows > 0, scratch);
}

Scratch ScratchTable::XorSum(int64_t count, int64_t size, bool reuse) const {
  return Only910BUses(arch, {(reuse ? 2 : 3) * max(count * size, kRepeatBytes)});
}

Scratch ScratchTable::CumSum(Matrix m, bool along_rows) const {
  if (!along_rows) return {m.size == 4 ? 0 : 4 * m.rows * m.columns};
  const int64_t row = (m.size == 4 ? 2 : 3) * m.size * m.columns;
  return {row * Up(m.rows, 16), row * 16};
}

// ---- Softmax

Scratch ScratchTable::Softmax(Matrix m) const {
  return arch == Arch::k950 ? SoftmaxOn950(m, 8) : FloatsForEachRow(m.rows, PerBlock(m.size) + m.columns + 64);
}

Scratch ScratchTable::SimpleSoftmax(Matrix m) const { return Only910BUses(arch, Softmax(m)); }

Scratch ScratchTable::Flash(Matrix m, bool updates) const {
  if (!updates) return Softmax(m);
  const int64_t block = PerBlock(m.size);
  if (arch == Arch::k910B) return FloatsForEachRow(m.rows, 4 * block + 2 * m.columns);
  return {4 * m.rows * (block + m.columns + 64), 4 * m.rows * (block + m.columns)};
}

Scratch ScratchTable::FlashV2(Matrix m, FlashOptions options) const {
  const bool on_950 = arch == Arch::k950;
  const bool halves = m.size != 4;
  if (on_950 && !options.updates) {
    // The vendor's own example gives the first call the smaller scratch of those that update.
    Scratch scratch = SoftmaxOn950(m, options.basic_block ? 4 : 8);
    options.updates = true;
    scratch.needed = min(scratch.needed, FlashV2(m, options).needed);
    return scratch;
  }

  const int64_t block = PerBlock(options.sum_size);
  int64_t row = block + 64 + (halves ? m.columns : 0);
  if (halves && !options.basic_block) row += block;
  if (on_950) {
    const int64_t least =
        4 * (halves ? Up(2 * m.rows, 128) + m.rows * ((options.sum_size == 4 ? 3 : 2) * block + m.columns)
                    : Up(m.rows, 64) + 2 * m.rows * block);
    const int64_t most = m.rows <= 2 ? least : 4 * m.rows * row;
    return {most, least, min(most, least)};
  }

  int64_t most_rows = m.rows;
  int64_t least_rows = 1;
  if (options.basic_block) {
    if (m.columns == 1024) row += 64;
    while (most_rows > 1 && most_rows * m.columns >= 16384) most_rows /= 2;
    least_rows = 8;
  }
  if (options.compact) least_rows = min(PerBlock(m.size), m.rows);
  return {4 * most_rows * row, 4 * least_rows * row, 4 * min(most_rows, least_rows) * row};
}

Scratch ScratchTable::FlashV3(Matrix m, FlashOptions options) const {
  const int64_t block = PerBlock(options.sum_size);
  if (arch == Arch::k910B) return FloatsForEachRow(m.rows, 5 * block + 2 * m.columns + 64);
  return {4 * m.rows * (m.columns + 64 + (options.updates ? block : 0))};
}

Scratch ScratchTable::SoftmaxGrad(Matrix m, bool only_sums) const {
  const int64_t block = PerBlock(m.size);
  const int64_t row = 64 + (m.size != 4 ? 2 * block + 3 * m.columns : (only_sums ? 1 : 2) * block + m.columns);
  if (arch == Arch::k910B) return FloatsForEachRow(m.rows, row);
  const int64_t least = 4 * (only_sums ? Up(m.rows, 64) : Up(2 * m.rows, 128));
  return {4 * m.rows * row, least, min(4 * m.rows * row, least)};
}

// ---- Normalisation

Scratch ScratchTable::LayerNorm(Matrix m, bool reuse) const {
  const auto of = [&](int64_t rows) {
    return NormCopies(m.size, reuse) * Up(4 * rows * m.columns, 32) + 2 * Up(4 * m.rows, 32);
  };
  return Only910BUses(arch, {of(m.rows), of(1)});
}

Scratch ScratchTable::LayerNormWithRstd(Matrix m, int64_t gamma_size, bool gives_rstd) const {
  if (arch == Arch::k950) return {4 * (Up(Shares(m.columns, 64), 128) + (gives_rstd ? 1 : 2) * m.rows)};
  const Scratch rest = Normalize(m, gamma_size);
  return {rest.most + Up(4 * m.rows, 32), rest.least + Up(4 * m.rows, 32)};
}

Scratch ScratchTable::Normalize(Matrix m, int64_t gamma_size) const {
  if (arch == Arch::k950) return {};
  const int64_t pitch = Up(m.columns, PerBlock(m.size));
  return {8 * pitch * (1 + Up(m.rows, 8)), max(Up(4 * m.rows, 32), (gamma_size == 2 ? 16 : 8) * pitch)};
}

Scratch ScratchTable::RmsNorm(Matrix m) const {
  const int64_t row = (m.size == 4 ? 1 : 2) * m.columns;
  const Scratch sizes{4 * (m.rows * row + Up(m.rows, PerBlock(m.size))), 4 * (row + 8)};
  return arch == Arch::k910B ? sizes : Scratch{sizes.most, sizes.least, min(4 * m.rows, sizes.least), 4 * m.rows};
}

Scratch ScratchTable::GroupNorm(Matrix planes, int64_t group_rows, bool reuse) const {
  const int64_t plane = NormCopies(planes.size, reuse) * 4 * Up(planes.columns, PerBlock(planes.size));
  const int64_t moments = 2 * Up(4 * (planes.rows / AtLeast(1, group_rows)), 32);
  return {planes.rows * plane + moments, group_rows * plane + moments};
}

Scratch ScratchTable::BatchNorm(Matrix m, bool basic_block) const {
  const int64_t moments = 2 * Up(4 * m.columns, 32);
  const int64_t unit = basic_block ? 256 : m.size == 4 ? 32 : 64;
  return {3 * Up(4 * m.rows * m.columns, 32) + moments, 3 * m.rows * unit + moments};
}

Scratch ScratchTable::LayerNormGrad(Matrix m, bool reuse) const {
  const bool reused = reuse && m.size == 4;
  if (arch == Arch::k950) return {reused ? 0 : 8 * Up(m.columns, 8)};
  const int64_t row = (m.size != 4 ? 9 : reused ? 4 : 6) * m.size * m.columns;
  return {row * max(m.rows, m.columns), row * min(m.rows, m.columns)};
}

Scratch ScratchTable::LayerNormGradBeta(Matrix m) const {
  return Only910BUses(arch, FloatsForEachRow(m.rows, (m.size == 4 ? 2 : 4) * m.columns));
}

Scratch ScratchTable::WelfordUpdate(int64_t count, int64_t size, bool reuse) const {
  const int64_t least = arch == Arch::k950 ? 0 : size != 4 ? 768 : reuse ? 256 : 512;
  return {least * Shares(count, 64), least};
}

Scratch ScratchTable::WelfordFinalize(int64_t count) const {
  if (arch == Arch::k910B) return {AtLeast(1024, 512 + 8 * count), 1024};
  return {4 * (count + Up(PowerOfTwoBelow(count + 1) / 64, 128))};
}

// ---- Quantisation

Scratch ScratchTable::Quant(int64_t count) const { return Only910BUses(arch, {Up(AtLeast(512, 2 * count), 32), 512}); }

Scratch ScratchTable::Dequant(int64_t rows, int64_t columns) const {
  return Only910BUses(arch, {4 * (72 + columns + rows * columns), 4 * (72 + 2 * columns)});
}

Scratch ScratchTable::AntiQuant(int64_t rows, int64_t count, int64_t scales, bool transposed, DType from,
                                DType to) const {
  if (kFloats4.Has(from)) return {transposed ? 2 * Up(scales, 32) : 0};
  if (to == DType::kF16) return {};
  if (scales <= 1) return Only910BUses(arch, {4 * count, 1024, min<int64_t>(4 * count, 1024)});
  return Only910BUses(arch, {transposed ? 320 * scales : 8 * scales + 256 * rows});
}

// ---- Choosing and moving

Scratch ScratchTable::Select(int64_t count, int64_t mask_bytes) const {
  const auto of = [&](int64_t part) { return AtLeast(1024, 2 * Up(part, 32) + 512) + Up(mask_bytes, 32); };
  return Only910BUses(arch, {of(count), of(min<int64_t>(count, 4096))});
}

Scratch ScratchTable::DropOut(int64_t count) const { return Only910BUses(arch, {AtLeast(512, 8 * count), 512}); }

Scratch ScratchTable::Broadcast(Matrix to, int64_t source_rows, int64_t source_columns) const {
  const int64_t given = source_rows * source_columns;
  const int64_t count = to.rows * to.columns;
  const int64_t widened = to.size == 1 ? 2 * (Up(given, 16) + Up(count, 16)) : 0;
  if (given == count || given == 1) return Only910BUses(arch, {to.size == 1 ? widened + 32 : 0});
  if (arch == Arch::k950) return Unreported();
  if (source_columns == to.columns) return {widened + 32};
  const int64_t block = PerBlock(to.size);
  const int64_t padded = to.columns % block == 0 ? 0 : Up(to.columns, block);
  const int64_t most = widened + 32 * Up(to.rows, 8) + to.rows * to.size * padded;
  const int64_t least = widened + 32 * block + 32 * padded;
  return {most, least, min(most, least)};
}

Scratch ScratchTable::Pad(int64_t count) const { return Only910BUses(arch, {64 * Up(count, 16), 1024}); }

Scratch ScratchTable::Transpose(AscendC::TransposeType type, int64_t sequence, int64_t size) const {
  using enum AscendC::TransposeType;
  if (type == TRANSPOSE_NZ2ND_0213 || type == TRANSPOSE_NZ2NZ_0213) return {16 * size * Up(sequence, 16), 256 * size};
  return {type >= TRANSPOSE_NZ2NZ_012_WITH_N && type <= TRANSPOSE_NZ2NZ_012_WITHOUT_N ? 512 * size : 0};
}

Scratch ScratchTable::TransData(const AscendC::TransDataConfig& formats, const int64_t (&ncdhw)[5]) const {
  using AscendC::DataFormat;
  const auto [n, c, d, h, w] = ncdhw;
  const int64_t channel = 2 * d * Up(h * w, 16);
  const int64_t padded = Up(n, 16) * Up(c, 16) * channel;
  if (formats.dstFormat == DataFormat::NDC1HWC0) return {channel * (1 + Up(c, 16))};
  if (formats.srcFormat == DataFormat::NDC1HWC0) return {channel * Up(c, 16) + 512};
  if (formats.dstFormat == DataFormat::FRACTAL_Z_3D) return {max(c * channel, 2 * d * h * w * Up(n, 16)) + padded};
  return {n % 16 == 0 && c % 16 == 0 ? padded : 2 * padded};
}

// ---- Sorting

Scratch ScratchTable::MergeSort(int64_t count) const { return {8 * count}; }

Scratch ScratchTable::RadixSort(int64_t count, int64_t size, SortIndices indices, bool reuse) const {
  const bool makes_indices = indices.source_size == 0 && indices.result_size != 0;
  int64_t each = 7;
  if (makes_indices) each += size == 1 ? -2 : 4;
  if (size > 1 && !reuse) each += size + indices.source_size;
  return {each * Up(count, 32) + 512};
}

Scratch ScratchTable::TopK(int64_t outer, int64_t inner, TopKOptions options) const {
  const int64_t index = options.indexed ? 0 : 4;
  if (options.mode == AscendC::TopKMode::TOPK_NORMAL) return {(16 + index) * inner};
  if (arch == Arch::k950) return {(8 + index) * inner * outer};
  return {(8 + index + (options.largest ? 0 : 4)) * inner * outer + 64};
}

Scratch ScratchTable::RadixTopK(int64_t outer, int64_t inner, int64_t k, DType dtype, TopKOptions options, bool sorted,
                                bool reuse) const {
  const int64_t size = Bytes(dtype);
  int64_t bytes = size * (size == 8 ? AtLeast(256, inner) : inner) + AtLeast(512, 4 * inner);
  if (!reuse && (!IsUnsigned(dtype) || !options.largest)) bytes += size * inner;
  if (!options.indexed) bytes += 4 * inner * (options.mode == AscendC::TopKMode::TOPK_NSMALL ? outer : 1);
  return {bytes + (sorted ? RadixSort(k, size, {4, 4}, reuse).most : 0)};
}

}  // namespace aicsim::isa::library
