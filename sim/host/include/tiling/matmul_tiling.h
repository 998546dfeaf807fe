// The host's search for a tiling of the Matmul class. The vendor does not describe its own, so this one is aicsim's:
// any tiling within the documented rules gives the same values.
#pragma once

#include <cstdint>

#include "isa/api/matmul/tiling.h"
#include "sim/host/include/graph/types.h"
#include "sim/host/include/register/tilingdata_base.h"
#include "sim/host/include/tiling/platform/platform_ascendc.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(TCubeTiling)
#define AICSIM_FIELD_OF_TILING(name) TILING_DATA_FIELD_DEF(int32_t, name)
AICSIM_CUBE_TILING(AICSIM_FIELD_OF_TILING)
#undef AICSIM_FIELD_OF_TILING
END_TILING_DATA_DEF

}  // namespace optiling

namespace matmul_tiling {

// In a file with kernels these names are macros, which graph/types.h explains.
#pragma push_macro("AICSIM_DTYPE")
#undef AICSIM_DTYPE
#define AICSIM_DTYPE(code) DT_NUMBER_##code
#define AICSIM_ENUMERATOR(name, code, bits) DT_##name = (code),
enum class DataType : int32_t { DT_FIRST, AICSIM_GRAPH_DTYPES(AICSIM_ENUMERATOR) DT_BFLOAT16 = 33 };
#undef AICSIM_ENUMERATOR
#pragma pop_macro("AICSIM_DTYPE")
constexpr DataType operator+(DataType first, int code) { return static_cast<DataType>(static_cast<int>(first) + code); }

enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  SPM,
  TSCM,
  MAX,
  LCM = VECCALC,
  SHM = SPM
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

inline constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4, C0_SIZE = 16,
                         C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

struct SysTilingTempBufSize {
  int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t type = 1, bool caches_ub = false, ScheduleType schedule = {}, MatrixTraverse order = {},
                     bool by_vector = false)
      : mmConfigType(type),
        enableL1CacheUB(caches_ub),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(by_vector) {}
  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

// Setters return 0. A size of -1 leaves the choice open.
class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase() : MatmulApiTilingBase(*platform_ascendc::PlatformAscendCManager::GetInstance()) {}
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform);
  explicit MatmulApiTilingBase(const PlatformInfo& platform);
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition position, CubeFormat format, DataType dtype, bool turned = false) {
    return a_ = {position, format, dtype, turned, a_.has_scales_in_l1}, 0;
  }
  int32_t SetBType(TPosition position, CubeFormat format, DataType dtype, bool turned = false) {
    return b_ = {position, format, dtype, turned, b_.has_scales_in_l1}, 0;
  }
  int32_t SetScaleAType(TPosition position, CubeFormat, bool = false) {
    return a_.has_scales_in_l1 = position == TPosition::TSCM, 0;
  }
  int32_t SetScaleBType(TPosition position, CubeFormat, bool = true) {
    return b_.has_scales_in_l1 = position == TPosition::TSCM, 0;
  }
  int32_t SetCType(TPosition position, CubeFormat format, DataType dtype) { return c_ = {position, format, dtype}, 0; }
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetMadType(MatrixMadType type) { return is_scaled_ = type == MatrixMadType::MXMODE, 0; }
  int32_t SetSparse(bool on = false) { return is_sparse_ = on, 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return shape_ = {m, n, k}, 0; }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) { return whole_ = {m, n, ka}, whole_kb_ = kb, 0; }
  int32_t EnableBias(bool on = false) { return has_bias_ = on, 0; }
  int32_t SetBias(bool on = false) { return EnableBias(on); }
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return fixed_ = {m, n, k}, 0; }
  int32_t SetSplitRange(int32_t m = -1, int32_t n = -1, int32_t k = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
    return largest_base_ = {m, n, k}, 0;
  }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t bias_table = -1);
  int32_t SetTraverse(MatrixTraverse order) { return order_ = order, 0; }
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    order_ = params.traverse != MatrixTraverse::NOSET ? params.traverse : order_;
  }
  void SetMatmulConfigParams(int32_t type = 1, bool caches_ub = false, ScheduleType schedule = {},
                             MatrixTraverse order = {}, bool by_vector = false) {
    SetMatmulConfigParams(MatmulConfigParams(type, caches_ub, schedule, order, by_vector));
  }

  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) { return axes_[0] = {b, s, n, g, d}, 0; }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) { return axes_[1] = {b, s, n, g, d}, 0; }
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) { return axes_[2] = {b, s, n, g, d}, 0; }
  int32_t SetBatchNum(int32_t count) { return batch_ = count, 0; }
  int32_t SetBatchInfoForNormal(int32_t a_count, int32_t b_count, int32_t m, int32_t n, int32_t k);

  // -1 if no tiling fits.
  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling);
  int64_t GetTiling(optiling::TCubeTiling& tiling) {
    const int64_t status = GetTiling(found_);
#define AICSIM_FIELD_OF_TILING(name) tiling.name = found_.name;
    AICSIM_CUBE_TILING(AICSIM_FIELD_OF_TILING)
#undef AICSIM_FIELD_OF_TILING
    return status;
  }
  int32_t GetBaseM() const { return found_.baseM; }
  int32_t GetBaseN() const { return found_.baseN; }
  int32_t GetBaseK() const { return found_.baseK; }
  // Banks of L1 are not modelled, so a kernel would gain nothing.
  bool EnableL1BankConflictOptimise() const { return false; }

 protected:
  struct Sizes {
    int32_t m = -1, n = -1, k = -1;
  };

  Sizes Shape() const;

  int32_t cores_ = 1;
  bool splits_k_ = false;
  Sizes single_, unit_, largest_single_, smallest_single_;
  AscendC::tiling::TCubeTiling found_;

 private:
  struct Matrix {
    TPosition position = TPosition::GM;
    CubeFormat format = CubeFormat::ND;
    DataType dtype = DataType::DT_FLOAT16;
    bool turned = false, has_scales_in_l1 = false;
  };
  struct Axes {
    int32_t b = 0, s = 0, n = 0, g = 0, d = 0;
  };

  Sizes Units() const;
  Sizes SplitOverCores() const;
  Sizes BaseBlock(Sizes single) const;

  Sizes shape_, whole_, fixed_, largest_base_;
  int32_t whole_kb_ = -1, batch_ = 0;
  Matrix a_, b_, c_;
  Axes axes_[3];
  MatrixTraverse order_ = MatrixTraverse::NOSET;
  bool has_bias_ = false, is_scaled_ = false, is_sparse_ = false;
  uint64_t l1_bytes_ = 0, l0c_bytes_ = 0, ub_bytes_ = 0;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t cores) { return cores_ = cores, 0; }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return single_ = {m, n, k}, 0; }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return unit_ = {m, n, k}, 0; }
  int32_t SetSingleRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1, int32_t least_m = -1,
                         int32_t least_n = -1, int32_t least_k = -1) {
    return largest_single_ = {most_m, most_n, most_k}, smallest_single_ = {least_m, least_n, least_k}, 0;
  }
  void EnableMultiCoreSplitK(bool on) { splits_k_ = on; }
  void SetSplitK(bool on) { splits_k_ = on; }
  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    return m = found_.singleCoreM, n = found_.singleCoreN, k = found_.singleCoreK, 0;
  }
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) const;
};

// It tiles one matrix of a batch for one core.
class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return single_ = {m, n, k}, 0; }
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n, int32_t& batch_m, int32_t& batch_n) const {
    return cores = along_m = along_n = batch_m = batch_n = 1, 0;
  }
};

}  // namespace matmul_tiling

// What the class takes of each memory. It needs none of UB on these chips.
#define AICSIM_TEMPORARY_SIZES(Name)                                                                          \
  inline int32_t Name(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {            \
    return sizes = {0, tiling.shareL1Size, tiling.shareL0CSize}, 0;                                           \
  }                                                                                                           \
  inline int32_t Name##V2(AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) { \
    return sizes = {0, tiling.shareL1Size, tiling.shareL0CSize}, 0;                                           \
  }
AICSIM_TEMPORARY_SIZES(MatmulGetTmpBufSize)
AICSIM_TEMPORARY_SIZES(MultiCoreMatmulGetTmpBufSize)
AICSIM_TEMPORARY_SIZES(BatchMatmulGetTmpBufSize)
#undef AICSIM_TEMPORARY_SIZES
