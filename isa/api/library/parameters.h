// The high-level library's configurations, shapes and tilings. Kernels brace-initialise these, and tilings travel as
// bytes, so every field is in the vendor's order. Our expansions read little more than the shapes.
#pragma once

#include <cstdint>
#include <tuple>

#include "isa/api/language/enums.h"

namespace AscendC {

// ---- Mathematics

#define AICSIM_ALGORITHMS(Name, default_name, first, second) \
  enum class Name##Algo{first, second};                      \
  struct Name##Config {                                      \
    Name##Algo algo = Name##Algo::first;                     \
  };                                                         \
  inline constexpr Name##Config default_name;
AICSIM_ALGORITHMS(Atan, defaultAtanConfig, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
AICSIM_ALGORITHMS(Cos, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
AICSIM_ALGORITHMS(Sin, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
AICSIM_ALGORITHMS(Erf, defaultErfConfig, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
AICSIM_ALGORITHMS(Power, defaultPowerConfig, INTRINSIC, DOUBLE_FLOAT_TECH)
AICSIM_ALGORITHMS(Tanh, DEFAULT_TANH_CONFIG, INTRINSIC, SUBSECTION_COMPENSATION)
#undef AICSIM_ALGORITHMS

#define AICSIM_REUSE(Name, NAME, ...) \
  struct Name##Config {               \
    bool isReuseSource = false;       \
    __VA_ARGS__                       \
  };                                  \
  inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
AICSIM_REUSE(BitwiseAnd, BITWISE_AND, )
AICSIM_REUSE(BitwiseNot, BITWISE_NOT, )
AICSIM_REUSE(BitwiseOr, BITWISE_OR, )
AICSIM_REUSE(BitwiseXor, BITWISE_XOR, )
AICSIM_REUSE(Clamp, CLAMP, )
AICSIM_REUSE(Fma, FMA, )
AICSIM_REUSE(IsInf, IS_INF, )
AICSIM_REUSE(IsNan, IS_NAN, )
AICSIM_REUSE(LogicalAnd, LOGICAL_AND, )
AICSIM_REUSE(LogicalAnds, LOGICAL_ANDS, int8_t scalarTensorIndex = 1;)
AICSIM_REUSE(LogicalNot, LOGICAL_NOT, )
AICSIM_REUSE(LogicalOr, LOGICAL_OR, )
AICSIM_REUSE(LogicalOrs, LOGICAL_ORS, int8_t scalarTensorIndex = 1;)
AICSIM_REUSE(LogicalXor, LOGICAL_XOR, )
AICSIM_REUSE(Rint, RINT, )
AICSIM_REUSE(SinCos, SINCOS, )
#undef AICSIM_REUSE

inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
  FmodAlgo algo = FmodAlgo::NORMAL;
  uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG;

inline constexpr uint16_t PHILOX_KEY_SIZE = 2;
inline constexpr uint16_t PHILOX_COUNTER_SIZE = 4;
using PhiloxKey = uint32_t[PHILOX_KEY_SIZE];
using PhiloxCounter = uint32_t[PHILOX_COUNTER_SIZE];
struct PhiloxRandomParams {
  uint32_t stride, row, column;
};

// ---- Reductions

enum class ReducePattern : uint32_t { AR, RA };
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

struct SumParams {
  uint32_t outter = 1, inner = 0, n = 0;
};
struct MeanParams {
  uint32_t outter = 1, inner = 0, n = 0;
};

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

// ---- Softmax and normalisation

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
  constexpr SoftmaxConfig(bool check = true, uint32_t m = 0, uint32_t k = 0,
                          SoftmaxMode output = SoftmaxMode::SOFTMAX_NORMAL)
      : isCheckTiling(check), oriSrcM(m), oriSrcK(k), mode(output) {}

  bool isCheckTiling;
  uint32_t oriSrcM, oriSrcK;
  SoftmaxMode mode;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;
struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};
struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375;
};

struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;
struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};
struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM;
inline constexpr NormalizeConfig NLCFG_NOBETA = {ReducePattern::AR, -1, true, false};
inline constexpr NormalizeConfig NLCFG_NOGAMMA = {ReducePattern::AR, -1, false, true};
inline constexpr NormalizeConfig NLCFG_NOOPT = {ReducePattern::AR, -1, true, true};
struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

struct WelfordUpdateConfig {
  constexpr WelfordUpdateConfig(bool in_place = false) : isInplace(in_place) {}

  bool isInplace;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
};
struct WelfordFinalizeConfig {
  constexpr WelfordFinalizeConfig(bool corrected = false) : isCorrection(corrected) {}

  bool isCorrection;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec, rRecWithCorrection;
};

// ---- Quantisation

enum class QuantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
using DequantizePolicy = QuantizePolicy;
using AntiQuantizePolicy = QuantizePolicy;
struct QuantizeConfig {
  QuantizePolicy policy;
  bool hasOffset;
  RoundMode roundMode = RoundMode::CAST_RINT;
  int32_t kDim = 1;
};
struct DequantizeConfig {
  DequantizePolicy policy;
  bool hasOffset = false;
  int32_t kDim = 1;
};
using AntiQuantizeConfig = DequantizeConfig;
struct QuantizeParams {
  uint32_t m, n, groupSize = 0;
};
using DequantizeParams = QuantizeParams;
using AntiQuantizeParams = QuantizeParams;

struct AscendQuantConfig {
  constexpr AscendQuantConfig(bool offset = false, int32_t k_axis = 1, RoundMode rounding = RoundMode::CAST_RINT)
      : AscendQuantConfig(0, 0, 0, 0, offset, k_axis, rounding) {}
  constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t room, bool offset = false,
                              int32_t k_axis = 1, RoundMode rounding = RoundMode::CAST_RINT)
      : calcCount(count),
        offsetCount(offsets),
        scaleCount(scales),
        workLocalSize(room),
        hasOffset(offset),
        kDim(k_axis),
        roundMode(rounding) {}

  uint32_t calcCount, offsetCount, scaleCount, workLocalSize;
  bool hasOffset;
  int32_t kDim;
  RoundMode roundMode;
};
struct AscendDeQuantConfig {
  bool hasOffset;
  int32_t kDim = 1;
};
struct AscendAntiQuantConfig {
  bool hasOffset, isTranspose;
  int32_t kDim = 1;
};
using AscendQuantPolicy = QuantizePolicy;
using AscendDeQuantPolicy = QuantizePolicy;
using AscendAntiQuantPolicy = QuantizePolicy;
struct AscendQuantParam {
  uint32_t m, n, calCount, groupSize = 0;
};
using AscendDeQuantParam = AscendQuantParam;
using AscendAntiQuantParam = AscendQuantParam;
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;
enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
  uint32_t m, n, calCount;
};
struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

// ---- Choosing, moving and sorting

struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
using SelectWithBytesMaskShapeInfo = DropOutShapeInfo;

struct PadParams {
  uint16_t leftPad = 0, rightPad = 0;
  int32_t padValue = 0;
};
struct UnPadParams {
  uint16_t leftPad = 0, rightPad = 0;
};

struct TransDataConfig {
  DataFormat srcFormat, dstFormat;
};
template <class From, class To>
struct TransDataParams {
  From srcLayout;
  To dstLayout;
};

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};
inline constexpr SortConfig DEFAULT_SORT_CONFIG;

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
  TopKAlgo algo = TopKAlgo::MERGE_SORT;
  TopKOrder order = TopKOrder::UNSET;
  bool sorted = true;
};
inline constexpr TopKConfig defaultTopKConfig;
struct TopKInfo {
  int32_t outter = 1, inner = 0, n = 0;
};

// ---- Tilings

namespace tiling {

struct SoftMaxTiling {
  uint32_t srcM, srcK, srcSize, outMaxM, outMaxK, outMaxSize, splitM, splitK, splitSize, reduceM, reduceK, reduceSize,
      rangeM, tailM, tailSplitSize, tailReduceSize;
};
using LogSoftMaxTiling = SoftMaxTiling;

struct LayerNormTiling {
  uint32_t bLength, sLength, hLength, originalHLength, inputXSize, meanVarSize, numberOfTmpBuf, meanTmpTensorPos,
      meanTmpTensorSize, varianceTmpTensorPos, varianceTmpTensorSize, tmpBufSize, oneTmpSize, firstTmpStartPos,
      secondTmpStartPos, thirdTmpStartPos, loopRound, inputRoundSize, inputTailSize, inputTailPos, meanVarRoundSize,
      meanVarTailSize, meanVarTailPos, bshCurLength, bsCurLength;
  float lastDimValueBack;
};
using DeepNormTiling = LayerNormTiling;

struct LayerNormSeparateTiling {
  uint32_t aLength, rLength, halfAddRepeatTimes, rHeadLength;
  float k2Rec, k2RRec;
  uint32_t inputXSize, meanVarSize, numberOfTmpBuf, varianceTmpTensorPos, varianceTmpTensorSize, tmpBufSize, oneTmpSize,
      firstTmpStartPos, secondTmpStartPos, thirdTmpStartPos, loopRound, inputRoundSize, inputTailSize, inputTailPos,
      meanVarRoundSize, meanVarTailSize, meanVarTailPos, arCurLength, aCurLength;
  float rValueBack;
};

struct RmsNormTiling {
  uint32_t bLength, sLength, hLength, originalHLength;
  float reciprocalOfHLength;
  uint32_t mainBshLength, mainBsLength, mainBsLengthAlign, loopRound, inputTailPos, tailBshLength, tailBsLength;
};

// These end in fields that only the vendor's own code reads.
struct BatchNormTiling {
  uint32_t originalBLength, meanVarSize, scratch_bytes, reserved[17];
};
struct GroupNormTiling {
  uint32_t n, c, hw, g, d, hwAlignSize, scratch_bytes, reserved[23];
};
struct LayerNormGradTiling {
  uint32_t stackBufferSize, bLength, sLength, hLength, originalHLength, reserved[25];
};
struct LayerNormGradBetaTiling {
  uint32_t stackBufferSize, bLength, sLength, hLength, originalHLength, reserved[15];
};
struct PadTiling {
  uint32_t srcHeight, srcWidth, srcOriWidth, reserved[23];
};
struct UnPadTiling {
  uint32_t srcHeight, srcWidth, reserved[6];
};
struct TopkTiling {
  int32_t tmpLocalSize, allDataSize, innerDataSize, reserved[25];
};

struct ConfusionTransposeTiling {
  uint32_t param0, param1, param2, param3, param4, param5, param6, param7, param8, param9, param10, param11, param12,
      param13, param14, param15, param16, param17;
};

}  // namespace tiling
}  // namespace AscendC

// Kernels name the tilings without a namespace, and host code in `optiling`.
#define AICSIM_TILINGS                                                                                            \
  using AscendC::tiling::SoftMaxTiling, AscendC::tiling::LogSoftMaxTiling, AscendC::tiling::LayerNormTiling,      \
      AscendC::tiling::DeepNormTiling, AscendC::tiling::LayerNormSeparateTiling, AscendC::tiling::RmsNormTiling,  \
      AscendC::tiling::LayerNormGradTiling, AscendC::tiling::LayerNormGradBetaTiling, AscendC::tiling::PadTiling, \
      AscendC::tiling::UnPadTiling, AscendC::tiling::TopkTiling, AscendC::tiling::ConfusionTransposeTiling,       \
      AscendC::tiling::BatchNormTiling, AscendC::tiling::GroupNormTiling
AICSIM_TILINGS;
namespace optiling {
AICSIM_TILINGS;
}
#undef AICSIM_TILINGS
