#include "sim/host/include/tiling/matmul_tiling.h"

#include <algorithm>
#include <limits>

namespace matmul_tiling {
namespace {

constexpr int32_t kFractalSide = 16;
constexpr int64_t kOperandBytes = 64 << 10;  // Of L0A, and of L0B.

int32_t Parts(int32_t size, int32_t part) { return (size + part - 1) / std::max(part, 1); }
int32_t Rounded(int32_t size, int32_t unit) { return Parts(size, unit) * unit; }
int32_t GivenOr(int32_t given, int32_t otherwise) { return given > 0 ? given : otherwise; }

int32_t BitsOf(DataType dtype) {
  using enum DataType;
  if (dtype == DT_INT4 || dtype == DT_FLOAT4_E2M1 || dtype == DT_FLOAT4_E1M2) return 4;
  return dtype == DT_FLOAT ? 32 : dtype == DT_FLOAT16 || dtype == DT_BF16 || dtype == DT_BFLOAT16 ? 16 : 8;
}

}  // namespace

MatmulApiTilingBase::MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::L1, l1_bytes_);
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::L0_C, l0c_bytes_);
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes_);
}

int32_t MatmulApiTilingBase::SetBufferSpace(int32_t l1, int32_t l0c, int32_t ub, int32_t /*bias_table*/) {
  for (const auto& [given, bytes] : {std::pair(l1, &l1_bytes_), {l0c, &l0c_bytes_}, {ub, &ub_bytes_}}) {
    if (given > 0) *bytes = std::min<uint64_t>(*bytes, given);
  }
  return 0;
}

// The split that leaves a core the least to do, counting what it reads as well as what it multiplies.
MatmulApiTilingBase::Sizes MatmulApiTilingBase::SplitOverCores() const {
  constexpr double kProductsPerElementRead = 96;
  const Sizes all{GivenOr(shape_.m, whole_.m), GivenOr(shape_.n, whole_.n), GivenOr(shape_.k, whole_.k)};
  const int32_t square = std::max(kFractalSide, 256 / BitsOf(dtype_));
  const auto share = [&](int32_t size, int32_t parts, int32_t given, int32_t unit) {
    return GivenOr(given, std::min(size, Rounded(Parts(size, parts), GivenOr(unit, square))));
  };
  Sizes best = all;
  double least = std::numeric_limits<double>::infinity();
  for (int32_t k_parts = 1; k_parts <= (splits_k_ ? cores_ : 1); ++k_parts) {
    for (int32_t m_parts = 1; m_parts * k_parts <= cores_; ++m_parts) {
      const Sizes single{share(all.m, m_parts, single_.m, GivenOr(unit_.m, fixed_.m)),
                         share(all.n, cores_ / m_parts / k_parts, single_.n, GivenOr(unit_.n, fixed_.n)),
                         share(all.k, k_parts, single_.k, unit_.k)};
      if (single_.k <= 0 && all.k % single.k != 0) continue;  // Kernels that split K seldom allow for a tail.
      const double waves = Parts(Parts(all.m, single.m) * Parts(all.n, single.n) * Parts(all.k, single.k), cores_);
      // An operand is read again for each base block of the other, unless it is only one block itself, and stays in L1.
      const int32_t down = Parts(single.m, GivenOr(fixed_.m, single.m));
      const int32_t across = Parts(single.n, GivenOr(fixed_.n, single.n));
      const double read =
          down == 1 || across == 1 ? single.m + single.n : 1.0 * single.m * across + 1.0 * single.n * down;
      const double cost = waves * single.k * (1.0 * single.m * single.n + kProductsPerElementRead * read);
      // Of equals, it takes the one with most parts along M, which is what kernels that do not ask tend to assume.
      if (cost < least || (cost == least && k_parts == 1)) least = cost, best = single;
    }
  }
  return best;
}

int64_t MatmulApiTilingBase::GetTiling(AscendC::tiling::TCubeTiling& tiling) {
  const Sizes all{GivenOr(shape_.m, whole_.m), GivenOr(shape_.n, whole_.n), GivenOr(shape_.k, whole_.k)};
  if (std::min({all.m, all.n, all.k, cores_}) <= 0) return -1;
  const Sizes single = SplitOverCores();
  const int64_t bits = BitsOf(dtype_);
  const auto c0 = static_cast<int32_t>(256 / bits);
  const int32_t square = std::max(kFractalSide, c0);
  const auto sums = static_cast<int64_t>(std::min(l0c_bytes_, to_ub_ ? ub_bytes_ / 2 : l0c_bytes_) / sizeof(float));
  const auto pick = [](int32_t fixed, int64_t room, int32_t size, int32_t largest, int32_t unit) {
    return GivenOr(
        fixed, std::max<int32_t>(
                   std::min<int64_t>({room, Rounded(size, unit), GivenOr(largest, INT32_MAX)}) / unit * unit, unit));
  };
  const int32_t n =
      pick(fixed_.n, std::min<int64_t>(256, sums / GivenOr(fixed_.m, square)), single.n, largest_base_.n, square);
  const int32_t m = pick(fixed_.m, std::min<int64_t>(256, sums / n), single.m, largest_base_.m, square);
  const int32_t k = pick(fixed_.k, kOperandBytes / 2 * 8 / bits / std::max(m, n), single.k, largest_base_.k, square);
  const int64_t a_bytes = int64_t{Rounded(m, square)} * Rounded(k, square) * bits / 8;
  const int64_t b_bytes = int64_t{Rounded(n, square)} * Rounded(k, square) * bits / 8;
  // The bias and the scales have a row each.
  const int64_t pairs =
      (static_cast<int64_t>(l1_bytes_) - (has_bias_ || bits <= 8 ? 16 * Rounded(n, kFractalSide) : 0)) /
      (a_bytes + b_bytes);
  const int64_t sum_bytes = int64_t{m} * n * 4;
  if (pairs < 1 || std::max(a_bytes, b_bytes) > kOperandBytes || sum_bytes > static_cast<int64_t>(l0c_bytes_))
    return -1;
  const auto step = static_cast<int32_t>(std::clamp<int64_t>(pairs / 2, 1, Parts(single.k, k)));
  const int32_t depth = pairs > 1 && step < Parts(single.k, k) ? 2 * step : step;
  tiling = found_ = {
      .usedCoreNum = std::min(cores_, Parts(all.m, single.m) * Parts(all.n, single.n) * Parts(all.k, single.k)),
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
      .depthA1 = depth,
      .depthB1 = depth,
      .stepM = 1,
      .stepN = 1,
      .isBias = has_bias_ ? 1 : 0,
      .iterateOrder = order_ == MatrixTraverse::FIRSTN ? 1 : 0,
      .shareL1Size = static_cast<int32_t>(depth * (a_bytes + b_bytes)),
      .shareL0CSize = static_cast<int32_t>(sum_bytes),
      .batchM = 1,
      .batchN = 1,
      .singleBatchM = 1,
      .singleBatchN = 1,
      .stepKa = step,
      .stepKb = step,
      .dbL0A = 2 * a_bytes <= kOperandBytes ? 2 : 1,
      .dbL0B = 2 * b_bytes <= kOperandBytes ? 2 : 1,
      .dbL0C = 1};
  return 0;
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) const {
  cores = found_.usedCoreNum;
  along_m = Parts(GivenOr(shape_.m, found_.M), found_.singleCoreM);
  along_n = Parts(GivenOr(shape_.n, found_.N), found_.singleCoreN);
  return 0;
}

}  // namespace matmul_tiling
