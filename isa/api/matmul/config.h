// What the Matmul class is told when it is compiled. Most of the vendor's switches only save scalar time, and are
// kept for kernels to read back, but change nothing.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "isa/api/cube/cube.h"
#include "isa/api/matmul/tiling.h"
#include "isa/api/memory/scalar.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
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
  constexpr void ApplyTo(MatmulConfig& to) const {
    to.singleCoreM = singleCoreM, to.singleCoreN = singleCoreN, to.singleCoreK = singleCoreK;
    to.basicM = basicM, to.basicN = basicN, to.basicK = basicK;
  }
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulQuantParams {
  constexpr void ApplyTo(MatmulConfig& to) const {
    to.isPerTensor = isPerTensor, to.hasAntiQuantOffset = hasAntiQuantOffset;
  }
  bool isPerTensor, hasAntiQuantOffset;
};
struct MatmulBatchParams {
  constexpr void ApplyTo(MatmulConfig& to) const {
    to.isNBatch = isNBatch, to.batchMode = batchMode, to.isBiasBatch = isBiasBatch, to.bmmOutMode = bmmOutMode;
  }
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode{};
};
struct MatmulBiasParams {
  constexpr void ApplyTo(MatmulConfig& to) const { to.enableSetBias = enableSetBias; }
  bool enableSetBias = true;
};
struct MatmulFuncParams {
  constexpr void ApplyTo(MatmulConfig& to) const {
    to.intrinsicsCheck = intrinsicsCheck, to.enVecND2NZ = enVecND2NZ, to.enableDoubleCache = enableDoubleCache;
    to.enableL1CacheUB = enableL1CacheUB, to.doMTE2Preload = doMTE2Preload, to.iterateOrder = iterateOrder;
    to.scheduleType = scheduleType, to.enableReuse = enableReuse, to.enableUBReuse = enableUBReuse;
    to.isPartialOutput = isPartialOutput, to.isA2B2Shared = isA2B2Shared;
    to.isEnableChannelSplit = isEnableChannelSplit, to.enableKdimReorderLoad = enableKdimReorderLoad;
    to.enableL1BankConflictOptimise = enableL1BankConflictOptimise, to.enableRelu = enableRelu;
  }
  bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
  uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false,
       isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false,
       enableRelu = false;
};

constexpr MatmulConfig GetNormalConfig(bool long_rows = false, bool loops_batches = false, bool by_vector = false,
                                       BatchMode batch_mode = BatchMode::BATCH_LESS_THAN_L1, bool reuse = true,
                                       IterateOrder order = IterateOrder::UNDEF, ScheduleType schedule = {},
                                       bool unit_flag = true, bool dual_master = false, BatchOutMode out_mode = {}) {
  MatmulConfig config{true};
  config.intrinsicsCheck = long_rows, config.isNBatch = loops_batches, config.enVecND2NZ = by_vector;
  config.batchMode = batch_mode, config.enableReuse = reuse, config.iterateOrder = order;
  config.scheduleType = schedule, config.enUnitFlag = unit_flag, config.enableMixDualMaster = dual_master;
  config.bmmOutMode = out_mode;
  return config;
}
constexpr MatmulConfig GetMDLConfig(bool long_rows = false, bool loops_batches = false, uint32_t preload = 0,
                                    bool by_vector = false, bool per_tensor = false, bool has_offset = false,
                                    bool unit_flag = false, bool reuse = true, bool reuses_ub = true,
                                    bool caches_ub = false, bool dual_master = false, bool reorders_k = false,
                                    bool = false) {
  MatmulConfig config = GetNormalConfig(long_rows, loops_batches, by_vector, BatchMode::NONE, reuse,
                                        IterateOrder::UNDEF, {}, unit_flag, dual_master);
  config.doNorm = false, config.doMultiDataLoad = true, config.doMTE2Preload = preload;
  config.isPerTensor = per_tensor, config.hasAntiQuantOffset = has_offset, config.enableUBReuse = reuses_ub;
  config.enableL1CacheUB = caches_ub, config.enableKdimReorderLoad = reorders_k;
  return config;
}
constexpr MatmulConfig GetSpecialMDLConfig(bool long_rows = false, bool loops_batches = false, uint32_t preload = 0,
                                           bool by_vector = false, bool per_tensor = false, bool has_offset = false) {
  MatmulConfig config = GetMDLConfig(long_rows, loops_batches, preload, by_vector, per_tensor, has_offset);
  config.doMultiDataLoad = false, config.doSpecialMDL = true;
  return config;
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool long_rows = false,
                                      bool loops_batches = false,
                                      BatchMode batch_mode = BatchMode::BATCH_LESS_THAN_L1) {
  MatmulConfig config = GetNormalConfig(long_rows, loops_batches, false, batch_mode);
  config.doNorm = false, config.doBasicBlock = true, config.basicM = m, config.basicN = n, config.basicK = k;
  return config;
}
constexpr MatmulConfig GetIBShareNormConfig(bool long_rows = false, bool loops_batches = false, bool by_vector = false,
                                            BatchMode batch_mode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool double_cache = false, bool unit_flag = true) {
  MatmulConfig config = GetNormalConfig(long_rows, loops_batches, by_vector, batch_mode);
  config.doNorm = false, config.doIBShareNorm = true, config.enableDoubleCache = double_cache;
  config.enUnitFlag = unit_flag;
  return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode mode, class... Groups>
constexpr MatmulConfig GetMMConfig(const Groups&... groups) {
  constexpr MatmulConfig kByMode[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
  MatmulConfig config = kByMode[static_cast<int>(mode)];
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

struct MatrixOffset {
  int32_t offset, row, col, height, width;
};

namespace AscendC {

using ::BatchMode, ::CubeFormat, ::IterateOrder, ::LayoutMode, ::MatmulApiStaticTiling, ::MatmulConfig;

template <TPosition position, CubeFormat storage, class Element, bool may_turn = false,
          LayoutMode batches = LayoutMode::NONE, bool is_shared = false, TPosition origin = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position;
  static constexpr CubeFormat format = storage;
  static constexpr bool isTrans = may_turn;
  static constexpr LayoutMode layout = batches;
  static constexpr bool ibShare = is_shared;
  static constexpr TPosition srcPos = origin;
};

template <TPosition position, TPosition scale_position, CubeFormat storage, class Element, bool may_turn = false,
          TPosition origin = TPosition::GM, CubeFormat scale_storage = storage, bool scale_may_turn = may_turn,
          TPosition scale_origin = origin>
struct MatmulTypeWithScale : MatmulType<position, storage, Element, may_turn> {
  static constexpr TPosition scalePosition = scale_position;
  static constexpr CubeFormat scaleFormat = scale_storage;
  static constexpr bool isScaleTrans = scale_may_turn;
  static constexpr TPosition srcScalePos = scale_origin;
};

template <TPosition position, TPosition index_position, CubeFormat storage, class Element, bool may_turn = false,
          LayoutMode batches = LayoutMode::NONE, bool is_shared = false>
struct SparseMatmulType : MatmulType<position, storage, Element, may_turn, batches, is_shared> {
  static constexpr TPosition indexPosition = index_position;
};

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

constexpr bool PhyPosIsGM(TPosition position) { return position == TPosition::GM || position == TPosition::CO2; }
constexpr bool PhyPosIsUB(TPosition position) { return position >= TPosition::VECIN && position <= TPosition::VECCALC; }
constexpr bool PhyPosIsL0C(TPosition position) { return position == TPosition::CO1; }
constexpr bool PhyPosIsL1(TPosition position) {
  return position == TPosition::A1 || position == TPosition::B1 || position == TPosition::C1 ||
         position == TPosition::TSCM;
}

template <class T>
struct GetMmDstType {
  using Type = std::conditional_t<IsInteger(aicsim::isa::kDType<T>), int32_t, float>;
};

template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1_bytes = TOTAL_L1_SIZE) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return tiling;
  const int64_t a_bytes = aicsim::isa::BytesOf<typename A::T>(int64_t{config.basicM} * config.basicK);
  const int64_t b_bytes = aicsim::isa::BytesOf<typename B::T>(int64_t{config.basicN} * config.basicK);
  tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
  tiling.dbL0A = 2 * a_bytes <= TOTAL_L0A_SIZE ? 2 : 1, tiling.dbL0B = 2 * b_bytes <= TOTAL_L0B_SIZE ? 2 : 1;
  tiling.isBias = config.enableSetBias;
  if (config.singleCoreM == 0 || config.singleCoreN == 0 || config.singleCoreK == 0) return tiling;
  tiling.M = tiling.singleCoreM = config.singleCoreM;
  tiling.N = tiling.singleCoreN = config.singleCoreN;
  tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
  const auto pairs = static_cast<int32_t>(l1_bytes / (a_bytes + b_bytes));
  const int32_t along_k = (tiling.singleCoreK + tiling.baseK - 1) / tiling.baseK;
  tiling.stepKa = tiling.stepKb = pairs < 2 ? 1 : pairs / 2 < along_k ? pairs / 2 : along_k;
  tiling.depthA1 = tiling.depthB1 = pairs < 2 ? 1 : 2 * tiling.stepKa;
  tiling.stepM = tiling.stepN = tiling.dbL0C = 1, tiling.iterateOrder = 0;
  tiling.depthAL1CacheUB = aicsim::isa::kOwnSearch;
  return tiling;
}

// Each shape is a tuple of constants: M, N and K. That of L1 may give B a K of its own.
template <class A, class B, class C, class Bias, class Single, class InL1, class Base>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(MatmulConfig config, int32_t l1_bytes = TOTAL_L1_SIZE) {
  using std::tuple_element_t;
  MatmulShapeParams{tuple_element_t<0, Single>::value, tuple_element_t<1, Single>::value,
                    tuple_element_t<2, Single>::value, tuple_element_t<0, Base>::value,
                    tuple_element_t<1, Base>::value,   tuple_element_t<2, Base>::value}
      .ApplyTo(config);
  MatmulApiStaticTiling tiling = GetMatmulApiTiling<A, B, C, Bias>(config, l1_bytes);
  constexpr int32_t kM = tuple_element_t<0, InL1>::value, kN = tuple_element_t<1, InL1>::value,
                    kOfA = tuple_element_t<2, InL1>::value,
                    kOfB = tuple_element_t<std::tuple_size_v<InL1> - 1, InL1>::value;
  if (kM == 0 || kN == 0 || kOfA == 0 || kOfB == 0 || tiling.baseM <= 0) return tiling;
  tiling.stepM = CeilDivision(kM, tiling.baseM), tiling.stepN = CeilDivision(kN, tiling.baseN);
  tiling.stepKa = CeilDivision(kOfA, tiling.baseK), tiling.stepKb = CeilDivision(kOfB, tiling.baseK);
  const bool has_room_twice = 2 * (aicsim::isa::BytesOf<typename A::T>(int64_t{kM} * kOfA) +
                                   aicsim::isa::BytesOf<typename B::T>(int64_t{kN} * kOfB)) <=
                              l1_bytes;
  tiling.depthA1 = tiling.stepM * tiling.stepKa * (has_room_twice ? 2 : 1);
  tiling.depthB1 = tiling.stepN * tiling.stepKb * (has_room_twice ? 2 : 1);
  return tiling;
}

}  // namespace AscendC
