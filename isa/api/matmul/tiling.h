// The tiling of the Matmul class, as kernels and their host code share it.
#pragma once

#include <cstdint>

// clang-format off
#define AICSIM_CUBE_TILING(F)                                                                                          \
  F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK) F(baseM) F(baseN) F(baseK)         \
  F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength) F(iterateOrder) F(shareMode) F(shareL1Size)         \
  F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN) F(singleBatchM) F(singleBatchN) F(stepKa) F(stepKb)               \
  F(depthAL1CacheUB) F(depthBL1CacheUB) F(dbL0A) F(dbL0B) F(dbL0C) F(ALayoutInfoB) F(ALayoutInfoS) F(ALayoutInfoN)     \
  F(ALayoutInfoG) F(ALayoutInfoD) F(BLayoutInfoB) F(BLayoutInfoS) F(BLayoutInfoN) F(BLayoutInfoG) F(BLayoutInfoD)      \
  F(CLayoutInfoB) F(CLayoutInfoS1) F(CLayoutInfoN) F(CLayoutInfoG) F(CLayoutInfoS2) F(BatchNum) F(mxTypePara)
// clang-format on

namespace aicsim::isa {

// Neither chip uses depthAL1CacheUB. This value there says that aicsim's search made the tiling, so that a kernel which
// changes some of its fields may have expected other values in the rest.
inline constexpr int32_t kOwnSearch = 1;
// The name that the Mmads of such a tiling have in a profile.
inline constexpr char kOwnSearchName[] = "Matmul with aicsim's tiling";

}  // namespace aicsim::isa

namespace AscendC::tiling {

struct TCubeTiling {
#define AICSIM_FIELD_OF_TILING(name) int32_t name = 0;
  AICSIM_CUBE_TILING(AICSIM_FIELD_OF_TILING)
#undef AICSIM_FIELD_OF_TILING
};

}  // namespace AscendC::tiling

#ifdef __NPU_ARCH__
using AscendC::tiling::TCubeTiling;
#endif
