// The host's search for tilings of random shapes, against the documented rules. It is plain host code.
#include <cstdio>
#include <cstdlib>
#include <random>

#include "kernel_tiling/kernel_tiling.h"
#include "lib/matmul/bmm_tiling.h"

using namespace matmul_tiling;

#define CHECK(rule) \
  if (!(rule)) return printf("wrong: %s for %d x %d x %d in round %d\n", #rule, m, n, k, round)

static int64_t Parts(int64_t size, int64_t part) { return (size + part - 1) / part; }

int main(int /*argc*/, char** argv) {
  const auto& platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
  uint64_t l0c = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::L0_C, l0c);
  std::mt19937 numbers(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(numbers() % most); };
  for (int round = 0; round < atoi(argv[1]); ++round) {
    const int m = up_to(1 << up_to(16)), n = up_to(1 << up_to(16)), k = up_to(1 << up_to(16));
    const int cores = up_to(64), bytes = 1 << (up_to(3) - 1), l1 = up_to(4) * (128 << 10);
    const int fixed_m = up_to(3) == 1 ? 32 * up_to(4) : -1, unit_n = up_to(3) == 1 ? 64 : -1;
    const bool splits_k = up_to(4) == 1, in_tscm = up_to(8) == 1;
    const DataType dtype = bytes == 1 ? DataType::DT_INT8 : bytes == 2 ? DataType::DT_BFLOAT16 : DataType::DT_FLOAT;
    MultiCoreMatmulTiling search(platform);
    search.SetDim(cores);
    search.SetAType(in_tscm ? TPosition::TSCM : TPosition::GM, CubeFormat::NZ, dtype, up_to(2) == 1);
    search.SetBType(TPosition::GM, CubeFormat::ND, dtype, up_to(2) == 1);
    search.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
    search.SetOrgShape(m, n, k);
    search.SetFixSplit(fixed_m);
    search.SetAlignSplit(-1, unit_n, -1);
    search.SetBufferSpace(l1);
    search.EnableMultiCoreSplitK(splits_k);
    TCubeTiling t;
    CHECK(search.GetTiling(t) == 0);
    CHECK(t.usedCoreNum == Parts(m, t.singleCoreM) * Parts(n, t.singleCoreN) * Parts(k, t.singleCoreK));
    CHECK(t.usedCoreNum <= cores && (splits_k || t.singleCoreK == k) && (!in_tscm || t.singleCoreM == m));
    CHECK((fixed_m < 0 || t.baseM == fixed_m) && (unit_n < 0 || t.singleCoreN == n || t.singleCoreN % unit_n == 0));
    CHECK(t.baseM % 16 == 0 && t.baseN % 16 == 0 && t.baseK % 16 == 0 && t.baseK * bytes % 32 == 0);
    CHECK(t.baseM * t.baseK * bytes * t.dbL0A <= 65536 && t.baseN * t.baseK * bytes * t.dbL0B <= 65536);
    CHECK(t.baseM * t.baseN * 4 * t.dbL0C <= static_cast<int>(l0c) && t.baseN <= 256);
    CHECK(((in_tscm ? 0 : t.depthA1 * t.baseM) + t.depthB1 * t.baseN) * t.baseK * bytes <= l1);
    CHECK(t.depthA1 == t.stepM * t.stepKa || t.depthA1 == 2 * t.stepM * t.stepKa);
  }
  puts("all right");
}
