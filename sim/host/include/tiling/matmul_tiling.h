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
enum class DataType : int32_t { DT_FIRST, AICSIM_GRAPH_DTYPES(AICSIM_ENUMERATOR) DT_BFLOAT16 = 27 };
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
  LCM = VECCALC
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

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
  explicit MatmulApiTilingBase(const PlatformInfo& platform) : MatmulApiTilingBase() {
    SetBufferSpace(static_cast<int32_t>(platform.l1Size), static_cast<int32_t>(platform.l0CSize));
  }

  int32_t SetAType(TPosition, CubeFormat, DataType dtype, bool = false) { return dtype_ = dtype, 0; }
  int32_t SetBType(TPosition, CubeFormat, DataType, bool = false) { return 0; }
  int32_t SetCType(TPosition position, CubeFormat, DataType) {
    return to_ub_ = position >= TPosition::VECIN && position <= TPosition::VECCALC, 0;
  }
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetMadType(MatrixMadType) { return 0; }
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

 protected:
  struct Sizes {
    int32_t m = -1, n = -1, k = -1;
  };

  int32_t cores_ = 1;
  bool splits_k_ = false;
  Sizes single_, unit_;
  AscendC::tiling::TCubeTiling found_;
  Sizes shape_;

 private:
  Sizes SplitOverCores() const;

  Sizes whole_, fixed_, largest_base_;
  int32_t whole_kb_ = -1;
  DataType dtype_ = DataType::DT_FLOAT16;
  MatrixTraverse order_ = MatrixTraverse::NOSET;
  bool has_bias_ = false, to_ub_ = false;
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
  void EnableMultiCoreSplitK(bool on) { splits_k_ = on; }
  void SetSplitK(bool on) { splits_k_ = on; }
  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    return m = found_.singleCoreM, n = found_.singleCoreN, k = found_.singleCoreK, 0;
  }
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) const;
};

}  // namespace matmul_tiling
