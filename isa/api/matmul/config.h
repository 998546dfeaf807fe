// What the Matmul class is told when it is compiled. Most of the vendor's switches only save scalar time, and are
// taken and ignored.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/api/cube/cube.h"
#include "isa/api/matmul/tiling.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255
};

struct MatmulConfig {
  bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0, stepN = 0, baseMN = 0,
           singleCoreMN = 0;
  bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false, doSpecialMDL = false,
       enableInit = true;
  BatchMode batchMode{};
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true,
       enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType{};
  bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false,
       enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false,
       isCO1Shared = false;
  uint32_t sharedCO1BufferSize = 64 * 1024;
  BatchOutMode bmmOutMode{};
  bool enableL1BankConflictOptimise = false, enableRelu = false;
};

// The groups of settings that GetMMConfig takes.
struct MatmulShapeParams {
  constexpr void ApplyTo(MatmulConfig& config) const {
    config.singleCoreM = singleCoreM, config.singleCoreN = singleCoreN, config.singleCoreK = singleCoreK;
    config.basicM = basicM, config.basicN = basicN, config.basicK = basicK;
  }
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulQuantParams {
  constexpr void ApplyTo(MatmulConfig&) const {}
  bool isPerTensor, hasAntiQuantOffset;
};
struct MatmulBatchParams {
  constexpr void ApplyTo(MatmulConfig&) const {}
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode{};
};
struct MatmulBiasParams {
  constexpr void ApplyTo(MatmulConfig& config) const { config.enableSetBias = enableSetBias; }
  bool enableSetBias = true;
};
struct MatmulFuncParams {
  constexpr void ApplyTo(MatmulConfig& config) const {
    config.iterateOrder = iterateOrder, config.isPartialOutput = isPartialOutput;
    config.isEnableChannelSplit = isEnableChannelSplit, config.enableRelu = enableRelu;
  }
  bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
  uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false,
       isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false,
       enableRelu = false;
};

constexpr MatmulConfig GetNormalConfig(bool = false, bool = false, bool = false, BatchMode = {}, bool = true,
                                       IterateOrder order = IterateOrder::UNDEF, ScheduleType = {},
                                       bool unit_flag = true, bool dual_master = false, BatchOutMode = {}) {
  MatmulConfig config{true};
  config.iterateOrder = order, config.enUnitFlag = unit_flag, config.enableMixDualMaster = dual_master;
  return config;
}
constexpr MatmulConfig GetMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false, bool = false, bool = false,
                                    bool unit_flag = false, bool = true, bool = true, bool = false,
                                    bool dual_master = false, bool = false, bool = false) {
  MatmulConfig config{false, false, true};
  config.enUnitFlag = unit_flag, config.enableMixDualMaster = dual_master;
  return config;
}
constexpr MatmulConfig GetSpecialMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false, bool = false,
                                           bool = false) {
  return GetMDLConfig();
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool = false, bool = false, BatchMode = {}) {
  return {false, true, false, m, n, k};
}
constexpr MatmulConfig GetIBShareNormConfig(bool = false, bool = false, bool = false, BatchMode = {}, bool = false,
                                            bool unit_flag = true) {
  return GetNormalConfig(false, false, false, {}, true, IterateOrder::UNDEF, {}, unit_flag);
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode mode, class... Groups>
constexpr MatmulConfig GetMMConfig(const Groups&... groups) {
  MatmulConfig config =
      mode == MatmulConfigMode::CONFIG_MDL || mode == MatmulConfigMode::CONFIG_SPECIALMDL ? CFG_MDL : CFG_NORM;
  (groups.ApplyTo(config), ...);
  return config;
}

// A field of -1 is taken from the tiling that Init is given.
struct MatmulApiStaticTiling {
#define AICSIM_FIELD_OF_TILING(name) int32_t name = -1;
  AICSIM_CUBE_TILING(AICSIM_FIELD_OF_TILING)
#undef AICSIM_FIELD_OF_TILING
  MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

template <TPosition position, CubeFormat layout, class Element, bool may_turn = false,
          LayoutMode batches = LayoutMode::NONE, bool is_shared = false, TPosition origin = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position;
  static constexpr CubeFormat format = layout;
  static constexpr bool isTrans = may_turn;
  static constexpr bool ibShare = is_shared;
  static constexpr TPosition srcPos = origin;
};

template <class T>
struct GetMmDstType {
  using Type = std::conditional_t<IsInteger(aicsim::isa::kDType<T>), int32_t, float>;
};

template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1_bytes = TOTAL_L1_SIZE) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  if (config.basicM * config.basicN * config.basicK == 0) return tiling;
  tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
  tiling.dbL0A = tiling.dbL0B = 2, tiling.isBias = config.enableSetBias;
  if (config.singleCoreM * config.singleCoreN * config.singleCoreK == 0) return tiling;
  tiling.M = tiling.singleCoreM = config.singleCoreM;
  tiling.N = tiling.singleCoreN = config.singleCoreN;
  tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
  const int64_t pair_bytes = aicsim::isa::BytesOf<typename A::T>((config.basicM + config.basicN) * config.basicK);
  tiling.stepKa = tiling.stepKb = l1_bytes >= 4 * pair_bytes ? static_cast<int32_t>(l1_bytes / 2 / pair_bytes) : 1;
  tiling.depthA1 = tiling.depthB1 = 2 * tiling.stepKa;
  tiling.stepM = tiling.stepN = tiling.dbL0C = 1, tiling.iterateOrder = 0;
  return tiling;
}

}  // namespace AscendC
