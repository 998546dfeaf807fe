// The register API's types and modes, under the vendor's names.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/api/language/enums.h"
#include "isa/api/memory/operands.h"
#include "isa/api/reg/execute.h"
#include "isa/api/reg/rules.h"
#include "isa/numbers/number_types.h"

namespace AscendC {
namespace Reg {

struct DefaultType {};

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1};
inline constexpr RegTrait RegTraitNumTwo = {2};

// Every instance has the same layout, because kernels cast references between them. A pair holds the low halves, or
// the real parts, in reg[0].
template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
  static_assert(regTrait.REG_NUM == 1 || sizeof(T) == 8 || std::is_same_v<T, complex32>,
                "Reg::RegTensor: RegTraitNumTwo is for 64-bit and complex types");

  using ActualT = T;
  using RegType = RegTensor<T>;
  static constexpr RegTrait trait = regTrait;
  static constexpr int REG_NUM = regTrait.REG_NUM;

  RegTensor() {}  // NOLINT(modernize-use-equals-default): `RegTensor<T>{}` must not zero the bytes.
  // A cast by value keeps the bits, as it does between the device compiler's vector types.
  template <class U>
  explicit RegTensor(const RegTensor<U>& other) : reg{other.reg[0]} {}

  aicsim::isa::Register reg[REG_NUM];
};

using MaskReg = aicsim::isa::Mask;
using AddrReg = aicsim::isa::AddressRegister;
using UnalignRegForLoad = aicsim::isa::UnalignedState;
using UnalignRegForStore = aicsim::isa::UnalignedState;
using UnalignReg = aicsim::isa::UnalignedState;

using AscendC::ReduceType;

// clang-format off
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HighLowPart { LOWEST, HIGHEST };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class HistogramsBinType { BIN0, BIN1, BIN2, BIN3, BIN4, BIN5, BIN6, BIN7 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class StoreMode { NOSTORED, STORED };
enum class RoundControl { NO_ROUND, ROUND };
enum class PairReduce { SUM };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = DIST_US };
enum class LoadDist {
  DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8 = 6, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
  DIST_BDINTLV, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_BLK, DIST_E2B_B16, DIST_E2B_B32,
  DIST_UNPACK_B32, DIST_DINTLV_B32, DIST_UNPACK4_B8, DIST_SPLT4CHN_B8, DIST_SPLT2CHN_B8, DIST_SPLT2CHN_B16,
};
enum class StoreDist {
  DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32,
  DIST_PACK_B16, DIST_PACK_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_PACK_B64, DIST_INTLV_B32, DIST_PACK4_B32,
  DIST_MRG4CHN_B8, DIST_MRG2CHN_B8, DIST_MRG2CHN_B16, DIST_NORM,
};
// clang-format on

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait = {};

struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};
struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};

#define AICSIM_SPECIFIC_MODE(name)                  \
  struct name##SpecificMode {                       \
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
    name##Algo algo = name##Algo::INTRINSIC;        \
  };
AICSIM_SPECIFIC_MODE(Exp)
AICSIM_SPECIFIC_MODE(Ln)
AICSIM_SPECIFIC_MODE(Log)
AICSIM_SPECIFIC_MODE(Log2)
AICSIM_SPECIFIC_MODE(Log10)
#undef AICSIM_SPECIFIC_MODE

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace aicsim::isa::reg {

// What a record says of a RegTensor type.
template <class R>
inline constexpr DType kDTypeOf = kDType<typename R::ActualT>;
template <class R>
inline constexpr uint8_t kPairBit = R::REG_NUM == 2 ? Instr::kPair : 0;

// A call that gives an R from a Source.
template <class R, class Source = R>
constexpr InstrHead HeadOn(Op op, Site site, int mode = 0) {
  return {site, op, kDTypeOf<R>, kDTypeOf<Source>, static_cast<uint8_t>(mode | kPairBit<R> | kPairBit<Source>)};
}

// The bits of a scalar as an element of R.
template <class R, class Scalar>
inline uint64_t BitsAs(Scalar scalar) {
  return BitsOfScalar(static_cast<typename R::ActualT>(scalar));
}

}  // namespace aicsim::isa::reg

// The checks of what a function is given.
#define AICSIM_REG_TAKES(name, condition, what) static_assert(condition, "Reg::" #name " " what)
#define AICSIM_REG_DTYPE(name, dtypes, R)                       \
  if constexpr (!(dtypes).Has(::aicsim::isa::reg::kDTypeOf<R>)) \
  ::aicsim::isa::RefuseDType({"Reg::" #name, site}, ::aicsim::isa::reg::kDTypeOf<R>, dtypes)
#define AICSIM_REG_ZEROING(name, mode)                                     \
  AICSIM_REG_TAKES(name, (mode) != ::AscendC::Reg::MaskMergeMode::MERGING, \
                   "has no MERGING mode: use Select or Move after it")
