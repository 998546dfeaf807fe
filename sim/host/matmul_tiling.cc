#include "sim/host/include/tiling/matmul_tiling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace matmul_tiling {
namespace {

constexpr int32_t kFractalSide = 16;
constexpr int32_t kLargestBase = 256;
constexpr int64_t kOperandBytes = 64 << 10;  // Of L0A, and of L0B.

int32_t Parts(int32_t size, int32_t part) {
  return static_cast<int32_t>((int64_t{size} + part - 1) / std::max(part, 1));
}
int32_t Rounded(int32_t size, int32_t unit) { return Parts(size, unit) * unit; }
int32_t GivenOr(int32_t given, int32_t otherwise) { return given > 0 ? given : otherwise; }

// The longest side of a base block that there is room for. One that divides `size` is taken if it is over half as long.
int32_t SideOfBase(int32_t fixed, int64_t room, int32_t size, int32_t largest, int32_t unit) {
  if (fixed > 0) return fixed;
  const auto longest = static_cast<int32_t>(std::max<int64_t>(
      std::min<int64_t>({room, Rounded(size, unit), GivenOr(largest, INT32_MAX)}) / unit * unit, unit));
  for (int32_t side = longest; longest < size && 2 * side > longest; side -= unit) {
    if (size % side == 0) return side;
  }
  return longest;
}

int32_t BitsOf(DataType dtype) {
  using enum DataType;
  if (dtype == DT_INT4 || dtype == DT_FLOAT4_E2M1 || dtype == DT_FLOAT4_E1M2) return 4;
  return dtype == DT_FLOAT || dtype == DT_INT32                            ? 32
         : dtype == DT_FLOAT16 || dtype == DT_BF16 || dtype == DT_BFLOAT16 ? 16
                                                                           : 8;
}

}  // namespace

MatmulApiTilingBase::MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::L1, l1_bytes_);
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::L0_C, l0c_bytes_);
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes_);
}

MatmulApiTilingBase::MatmulApiTilingBase(const PlatformInfo& platform) : MatmulApiTilingBase() {
  SetBufferSpace(static_cast<int32_t>(platform.l1Size), static_cast<int32_t>(platform.l0CSize),
                 static_cast<int32_t>(platform.ubSize));
}

int32_t MatmulApiTilingBase::SetBufferSpace(int32_t l1, int32_t l0c, int32_t ub, int32_t /*bias_table*/) {
  for (const auto& [given, bytes] : {std::pair(l1, &l1_bytes_), {l0c, &l0c_bytes_}, {ub, &ub_bytes_}}) {
    if (given > 0) *bytes = std::min<uint64_t>(*bytes, given);
  }
  return 0;
}

int32_t MatmulApiTilingBase::SetBatchInfoForNormal(int32_t a_count, int32_t b_count, int32_t m, int32_t n, int32_t k) {
  if (std::min({a_count, b_count, m, n, k}) <= 0) return -1;
  SetALayout(a_count, m, 1, 1, k);
  SetBLayout(b_count, n, 1, 1, k);
  SetCLayout(std::max(a_count, b_count), m, 1, 1, n);
  return SetBatchNum(std::max(a_count, b_count));
}

MatmulApiTilingBase::Sizes MatmulApiTilingBase::Shape() const {
  return {GivenOr(shape_.m, whole_.m), GivenOr(shape_.n, whole_.n), GivenOr(shape_.k, whole_.k)};
}

// What the sides of a base block are multiples of. An operand that lies across K is turned in whole squares.
MatmulApiTilingBase::Sizes MatmulApiTilingBase::Units() const {
  const int32_t square = std::max(kFractalSide, 256 / BitsOf(a_.dtype));
  const auto is_turned = [](const Matrix& matrix) {
    return matrix.turned != (matrix.format == CubeFormat::COLUMN_MAJOR);
  };
  const int32_t strip_of_c = c_.format == CubeFormat::NZ ? 256 / BitsOf(c_.dtype) : 0;
  return {is_turned(a_) ? square : kFractalSide, std::max(is_turned(b_) ? kFractalSide : square, strip_of_c),
          is_scaled_ || is_sparse_ ? 64 : square};
}

// The split that leaves a core the least to do, counting what it reads as well as what it multiplies. Many kernels
// allow for no more than the vendor's search happens to give them, so it leans to splits that any kernel can take: with
// no tails, and with an even number of cores, since two vector cores make a block.
MatmulApiTilingBase::Sizes MatmulApiTilingBase::SplitOverCores() const {
  constexpr double kProductsPerElementRead = 96;
  constexpr double kAwkwardness = 1.5;
  constexpr int32_t kScaledColumns = 128;  // Fewer would make the rows of MX scales too short to read well.
  const Sizes all = Shape();
  const Sizes unit = Units();
  const auto share = [](int32_t size, int32_t parts, int32_t given, int32_t step, int32_t least, int32_t most) {
    const int32_t even = std::max(Rounded(Parts(size, parts), step), least);
    return GivenOr(given, std::min({size, even, GivenOr(most, size)}));
  };
  // What the kernel keeps in L1 itself is whole there.
  const auto parts_of = [&](const Matrix& matrix) {
    return matrix.position == TPosition::TSCM || matrix.has_scales_in_l1 ? 1 : cores_;
  };
  const int32_t n_unit = GivenOr(unit_.n, GivenOr(fixed_.n, is_scaled_ ? kScaledColumns : unit.n));
  Sizes best = all;
  double least = std::numeric_limits<double>::infinity();
  for (int32_t k_parts = 1; k_parts <= (splits_k_ ? cores_ : 1); ++k_parts) {
    for (int32_t m_parts = 1; m_parts <= std::min(parts_of(a_), cores_ / k_parts); ++m_parts) {
      for (int32_t n_parts = 1; n_parts <= std::min(parts_of(b_), cores_ / k_parts / m_parts); ++n_parts) {
        const Sizes single{share(all.m, m_parts, single_.m, GivenOr(unit_.m, GivenOr(fixed_.m, unit.m)),
                                 smallest_single_.m, largest_single_.m),
                           share(all.n, n_parts, single_.n, n_unit, smallest_single_.n, largest_single_.n),
                           share(all.k, k_parts, single_.k, GivenOr(unit_.k, unit.k), smallest_single_.k,
                                 splits_k_ ? largest_single_.k : -1)};
        if (k_parts > 1 && single_.k <= 0 && all.k % single.k != 0) continue;
        const double pieces = 1.0 * Parts(all.m, single.m) * Parts(all.n, single.n) * Parts(all.k, single.k);
        // An operand is read again for each base block of the other, unless it is only one block itself.
        const int32_t down = Parts(single.m, GivenOr(fixed_.m, single.m));
        const int32_t across = Parts(single.n, GivenOr(fixed_.n, single.n));
        const double read =
            down == 1 || across == 1 ? 1.0 * single.m + single.n : 1.0 * single.m * across + 1.0 * single.n * down;
        double cost =
            std::ceil(pieces / cores_) * single.k * (1.0 * single.m * single.n + kProductsPerElementRead * read);
        if (all.m % single.m != 0 || all.n % single.n != 0) cost *= kAwkwardness;
        if (cores_ % 2 == 0 && std::fmod(pieces, 2) != 0) cost *= kAwkwardness;
        // Of equals, it takes the one with most parts along M, which is what kernels that do not ask tend to assume.
        if (cost < least || (cost == least && k_parts == 1 && single.m < best.m)) least = cost, best = single;
      }
    }
  }
  return best;
}

MatmulApiTilingBase::Sizes MatmulApiTilingBase::BaseBlock(Sizes single) const {
  const Sizes unit = Units();
  const bool to_ub = c_.position >= TPosition::VECIN && c_.position <= TPosition::VECCALC;
  const auto sums = static_cast<int64_t>(std::min(l0c_bytes_, to_ub ? ub_bytes_ / 2 : l0c_bytes_) / sizeof(float));
  const int64_t elements = kOperandBytes * 8 / BitsOf(a_.dtype);
  const int64_t longest = std::min<int64_t>(kLargestBase, elements / GivenOr(fixed_.k, 1));
  const auto fixed = [](int32_t side) { return side > 0 ? Rounded(side, kFractalSide) : -1; };
  Sizes base;
  base.n = SideOfBase(fixed(fixed_.n), std::min(longest, sums / GivenOr(fixed_.m, unit.m)), single.n, largest_base_.n,
                      unit.n);
  base.m = SideOfBase(fixed(fixed_.m), std::min(longest, sums / base.n), single.m, largest_base_.m, unit.m);
  base.k = SideOfBase(fixed_.k, elements / 2 / std::max(base.m, base.n), single.k, largest_base_.k, unit.k);
  return base;
}

int64_t MatmulApiTilingBase::GetTiling(AscendC::tiling::TCubeTiling& tiling) {
  const Sizes all = Shape();
  if (std::min({all.m, all.n, all.k, cores_}) <= 0) return -1;
  const Sizes single = SplitOverCores();
  const auto [m, n, k] = BaseBlock(single);
  const int64_t bits = BitsOf(a_.dtype);
  const int64_t a_bytes = int64_t{m} * k * bits / 8;
  const int64_t b_bytes = int64_t{n} * k * bits / (is_sparse_ ? 16 : 8);
  const int64_t sum_bytes = int64_t{m} * n * 4;
  // A base block of each in L1, with its scales or indices. The bias and the quantisation words have a row each.
  const int64_t a_cached = a_.position == TPosition::TSCM ? 0 : a_bytes + (is_scaled_ ? m * k / 32 : 0);
  const int64_t b_cached =
      b_.position == TPosition::TSCM ? 0 : b_bytes + (is_scaled_ ? n * k / 32 : 0) + (is_sparse_ ? n * k / 8 : 0);
  const int64_t row_bytes = (has_bias_ ? 4 * n : 0) + (std::min<int64_t>(bits, BitsOf(c_.dtype)) <= 8 ? 8 * n : 0);
  const int64_t pairs = (static_cast<int64_t>(l1_bytes_) - row_bytes) / std::max<int64_t>(a_cached + b_cached, 1);
  if (pairs < 1 || std::max(a_bytes, b_bytes) > kOperandBytes || sum_bytes > static_cast<int64_t>(l0c_bytes_))
    return -1;
  // The vendor's published step is a power of two. Programs that then deepen one side rely on the room that leaves.
  const auto most = static_cast<uint32_t>(std::max<int64_t>(pairs / 2, 1));
  const auto along_k = static_cast<uint32_t>(Parts(single.k, k));
  const auto step = static_cast<int32_t>(along_k <= most ? along_k : std::bit_floor(most));
  const auto depth_for = [&](int32_t blocks) {
    return pairs > 1 && (step < Parts(single.k, k) || blocks > 1) ? 2 * step : step;
  };
  const int32_t a_depth = depth_for(Parts(single.m, m));
  const int32_t b_depth = depth_for(Parts(single.n, n));
  const int64_t pieces = int64_t{Parts(all.m, single.m)} * Parts(all.n, single.n) * Parts(all.k, single.k);
  tiling = found_ = {.usedCoreNum = static_cast<int32_t>(std::min<int64_t>(cores_, pieces)),
                     .M = GivenOr(whole_.m, all.m),
                     .N = GivenOr(whole_.n, all.n),
                     .Ka = GivenOr(whole_.k, all.k),
                     .Kb = GivenOr(whole_kb_, all.k),
                     .singleCoreM = single.m,
                     .singleCoreN = single.n,
                     .singleCoreK = single.k,
                     .baseM = m,
                     .baseN = n,
                     .baseK = k,
                     .depthA1 = a_depth,
                     .depthB1 = b_depth,
                     .stepM = 1,
                     .stepN = 1,
                     .isBias = has_bias_ ? 1 : 0,
                     .iterateOrder = order_ == MatrixTraverse::FIRSTN ? 1 : 0,
                     .shareL1Size = static_cast<int32_t>(a_depth * a_cached + b_depth * b_cached + row_bytes),
                     .shareL0CSize = static_cast<int32_t>(sum_bytes),
                     .batchM = 1,
                     .batchN = 1,
                     .singleBatchM = 1,
                     .singleBatchN = 1,
                     .stepKa = step,
                     .stepKb = step,
                     .depthAL1CacheUB = aicsim::isa::kOwnSearch,
                     .dbL0A = 2 * a_bytes <= kOperandBytes ? 2 : 1,
                     .dbL0B = 2 * b_bytes <= kOperandBytes ? 2 : 1,
                     .dbL0C = 1,
                     .ALayoutInfoB = axes_[0].b,
                     .ALayoutInfoS = axes_[0].s,
                     .ALayoutInfoN = axes_[0].n,
                     .ALayoutInfoG = axes_[0].g,
                     .ALayoutInfoD = axes_[0].d,
                     .BLayoutInfoB = axes_[1].b,
                     .BLayoutInfoS = axes_[1].s,
                     .BLayoutInfoN = axes_[1].n,
                     .BLayoutInfoG = axes_[1].g,
                     .BLayoutInfoD = axes_[1].d,
                     .CLayoutInfoB = axes_[2].b,
                     .CLayoutInfoS1 = axes_[2].s,
                     .CLayoutInfoN = axes_[2].n,
                     .CLayoutInfoG = axes_[2].g,
                     .CLayoutInfoS2 = axes_[2].d,
                     .BatchNum = batch_,
                     .mxTypePara = is_scaled_ ? 0x01010101 : 0};
  return 0;
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) const {
  cores = found_.usedCoreNum;
  along_m = Parts(Shape().m, found_.singleCoreM);
  along_n = Parts(Shape().n, found_.singleCoreN);
  return 0;
}

}  // namespace matmul_tiling
