// The host's size functions, against the figures that the vendor's own unit tests expect.
#include "tests/isa/library/fixture.h"

namespace aicsim::isa {
namespace {

using Sizes = std::pair<uint32_t, uint32_t>;  // The maximum and the minimum.
constexpr uint32_t kUnset = 77;
const platform_ascendc::PlatformAscendC kPlatform(nullptr);

TensorShape Of(const std::vector<int64_t>& dims) { return TensorShape(dims); }

#define SIZES(function, ...)                          \
  [&] {                                               \
    Sizes sizes(kUnset, kUnset);                      \
    function(__VA_ARGS__, sizes.first, sizes.second); \
    return sizes;                                     \
  }()
#define EXPECT_SIZES(most, least, Name, ...) EXPECT_EQ(SIZES(Get##Name##MaxMinTmpSize, __VA_ARGS__), Sizes(most, least))
#define EXPECT_SIZE(bytes, ...) EXPECT_SIZES(bytes, bytes, __VA_ARGS__)

TEST_P(Library, SizesOfElementwiseFunctions) {
  const TensorShape many = Of({128, 128});
  EXPECT_SIZES(512, 256, Tanh, Of({128}), 4, false);
  EXPECT_SIZES(1024, 1024, Tanh, Of({32}), 2, false);
  EXPECT_SIZES(327680, 1280, Atan, many, 4, false);
  EXPECT_SIZES(49152, 768, Erf, Of({4096}), 4, false);
  EXPECT_SIZES(131072, 512, Sin, many, 4, true);
  EXPECT_SIZES(196608, 768, Exp, many, 4, false);
  EXPECT_SIZES(262144, 1024, Exp, many, 2, false);
  EXPECT_SIZES(512, 256, Log2, Of({128}), 2, false);
  EXPECT_SIZE(0, Log2, Of({128}), 4, false);
  EXPECT_SIZES(65536, 512, Acosh, many, 2, false);
  EXPECT_SIZES(16384, 64, Clamp, many, 4, false);
  EXPECT_SIZES(196608, 768, Gelu, many, 4);
  EXPECT_SIZES(12288, 1536, ReGlu, Of({1024}), 2, false);
  EXPECT_SIZE(0, Where, kPlatform, many, 4, false);
  EXPECT_SIZE(On950() ? kUnset : 256, Round, kPlatform, Of({128}), 2, false);
  Sizes sizes;
  GetSwiGLUMaxMinTmpSize(Of({5120}), 2, sizes.first, sizes.second, false);
  EXPECT_EQ(sizes, Sizes(61440, 1536));

  EXPECT_EQ(SIZES(GetSinTmpBufferFactorSize, 4), Sizes(3, 0));
  EXPECT_EQ(SIZES(GetAxpyTmpBufferFactorSize, 4), Sizes(1, 0));
  EXPECT_EQ(SIZES(GetLgammaTmpBufferFactorSize, 2), Sizes(13, 0));
  EXPECT_EQ(SIZES(GetPowerTmpBufferFactorSize, true, false, false, 4), On950() ? Sizes(3, 0) : Sizes(5, 256));
}

TEST_P(Library950, SizesOfItsOwnAlgorithms) {
  const TensorShape many = Of({128, 128});
  EXPECT_SIZE(6144, Power, Of({512}), Of({512}), false, 4, false);
  EXPECT_SIZE(0, Power, Of({512}), Of({1}), true, 4, false);
  EXPECT_SIZE(131104, Sin, SinConfig{SinAlgo::RADIAN_REDUCTION}, many, 4, false);
  EXPECT_SIZE(0, Cos, CosConfig{}, many, 4, false);
  EXPECT_SIZE(65536, Lgamma, many, 2, false);
  EXPECT_SIZE(65536, Lgamma, many, 4, false);
  EXPECT_SIZE(0, Digamma, many, 4, false);
  EXPECT_SIZE(9728, Sort, Of({1024}), ge::DT_INT16, ge::DT_UINT32, false, SortConfig());
  EXPECT_SIZE(7680, Sort, Of({1024}), ge::DT_UINT8, ge::DT_UINT32, false, SortConfig());

  EXPECT_SIZE(1024, LayerNormGrad, Of({2, 8, 128, 128}), 4, false);
  EXPECT_SIZE(0, LayerNormGrad, Of({2, 8, 128, 128}), 4, true);
  EXPECT_EQ(GetSoftMaxMaxTmpSize(many, 2, false), 106496);
  EXPECT_EQ(GetSoftMaxMinTmpSize(many, 2, false), 73728);
  EXPECT_EQ(GetSoftMaxFlashMinTmpSize(many, 2, true, false), 73728);
  EXPECT_EQ(GetSoftMaxFlashV2MinTmpSize(Of({9, 448}), 2, 2, false), 17504);
  Sizes sizes;
  GetSoftMaxFlashV3MaxMinTmpSize(Of({8, 1024}), 2, 4, sizes.first, sizes.second, false);
  EXPECT_EQ(sizes, Sizes(34816, 34816));
}

TEST_P(Library, SizesOfReductions) {
  constexpr ReducePattern kRows = ReducePattern::AR;
  EXPECT_SIZE(32768, ReduceSum, Of({128, 128}), ge::DT_FLOAT, kRows, true, false);
  EXPECT_SIZE(0, ReduceSum, Of({128, 32}), ge::DT_FLOAT, kRows, true, false);
  EXPECT_SIZE(0, ReduceMax, Of({16, 8}), ge::DT_FLOAT, kRows, true, false);
  EXPECT_SIZE(0, ReduceMax, Of({16, 16}), ge::DT_FLOAT, kRows, true, true);
  EXPECT_SIZE(4608, ReduceProd, Of({128, 128}), ge::DT_FLOAT, kRows, true, false);
  EXPECT_SIZE(256, ReduceProd, Of({128, 128}), ge::DT_FLOAT, kRows, true, true);
  EXPECT_SIZE(32, Sum, 8, 2, false);
  EXPECT_SIZE(32, Sum, 8, 4, false);
  EXPECT_SIZE(32, Mean, 8, 4, 4, false);
  EXPECT_SIZE(96, Mean, 8, 2, 4, false);
  EXPECT_SIZE(98304, ReduceXorSum, Of({16384}), 2, false);
  EXPECT_SIZE(65536, ReduceXorSum, Of({16384}), 2, true);
  EXPECT_SIZE(1024, TopK, kPlatform, 64, 1, false, true, TopKMode::TOPK_NORMAL, true, 4);
  EXPECT_EQ(GetSortTmpSize(kPlatform, 64, 4), 512);
  EXPECT_EQ(GetConcatTmpSize(kPlatform, 64, 4), 0);
}

TEST_P(Library, SizesOfNorms) {
  EXPECT_SIZES(On950() ? 0 : 1536, On950() ? 0 : 768, WelfordUpdate, Of({1, 128}), 2, 4, false, false);
  EXPECT_SIZE(On950() ? 768 : 1024, WelfordFinalize, Of({64}), 4, false);
  EXPECT_SIZES(On950() ? 0 : 2304, On950() ? 0 : 256, Normalize, Of({4, 32}), 4, 4, false, true, false);
  EXPECT_SIZES(8704, 96, RmsNorm, Of({4, 32, 16}), 4);
  EXPECT_SIZES(197120, 3584, GroupNorm, Of({16, 16, 8, 8}), 4, false, 4);
  EXPECT_SIZES(16777216, 1024, LayerNormGradBeta, Of({128, 128, 128, 128}), 4, false);
}

TEST_P(Library, SizesOfMovingAndQuantising) {
  EXPECT_EQ(SIZES(GetBroadCastMaxMinTmpSize, kPlatform, Of({32, 1}), Of({32, 32}), 2, false).second,
            On950() ? kUnset : 512);
  EXPECT_SIZE(2560, Select, Of({1024}), Of({1}), 2, Of({1024}), 1, false);
  EXPECT_SIZE(512, DropOut, Of({16}), 4, false);
  EXPECT_SIZES(1024, 512, AscendQuant, Of({512}), 2);
  EXPECT_SIZES(1696, 544, AscendDequant, Of({10, 32}), 4);
  EXPECT_SIZE(0, AscendAntiQuant, Of({64, 64}), Of({2, 64}), false, ge::DT_FLOAT4_E2M1, ge::DT_BF16);
  for (const uint32_t type : {13, 14, 15}) EXPECT_SIZE(0, Transpose, Of({4, 16, 16}), 2, type);
}

}  // namespace
}  // namespace aicsim::isa
