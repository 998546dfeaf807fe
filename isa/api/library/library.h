// The high-level library under the vendor's names: thin templates over our own expansions (docs/library.md).
#pragma once

#include <tuple>
#include <type_traits>

#include "isa/api/library/entries.h"
#include "isa/api/memory/copy.h"
#include "isa/api/vector/rearrange.h"

namespace aicsim::isa::library {

inline constexpr int64_t kWhole = -1;

template <class T>
int64_t CountOf(int64_t count, const AscendC::LocalTensor<T>& tensor) {
  return count == kWhole ? tensor.GetSize() : count;
}

// A tensor, or a scalar of type T.
template <class T, class Given>
Operand Either(const Given& given, bool as_element = false) {
  return Operand::Of<T>(given, as_element);
}

inline Operand If(bool wanted, const Operand& operand) { return wanted ? operand : Operand(); }

template <class T>
Rows RowsOf(const AscendC::SoftMaxShapeInfo& given, const AscendC::LocalTensor<T>& src, bool fractal = false) {
  return SoftmaxRows(given, src.GetShapeInfo(), fractal);
}

template <class Tiling>
Rows RowsOf(const Tiling& tiling) {
  return {int64_t{tiling.bLength} * tiling.sLength, tiling.originalHLength, tiling.hLength};
}

template <class T>
constexpr int64_t InBlocks(int64_t count) {
  return (count * sizeof(T) + kBlockBytes - 1) / kBlockBytes * kBlockBytes / sizeof(T);
}

template <class T>
Workspace WorkspaceOf(const AscendC::LocalTensor<T>& tensor) {
  return {tensor, tensor.GetLength()};
}

// A configuration may fix a count that the call is also given.
constexpr int64_t FixedOr(int64_t count, const AscendC::AscendQuantConfig& config) {
  return config.calcCount != 0 && config.workLocalSize != 0 ? config.calcCount : count;
}

template <class T>
int64_t SizeOf(const T&, int64_t of_a_scalar = 0) {
  return of_a_scalar;
}
template <class T>
int64_t SizeOf(const AscendC::LocalTensor<T>& tensor, int64_t = 0) {
  return tensor.GetSize();
}

// A scale that is only an exponent serves 32 of the `count` elements.
template <class Scale>
int64_t ScaleCount(const Scale& scale, const AscendC::AntiQuantShapeInfo& shape, int64_t count) {
  if (std::is_same_v<Scale, AscendC::LocalTensor<fp8_e8m0_t>>) return count / 32;
  return shape.scaleHeight == 0 ? SizeOf(scale) : int64_t{shape.scaleHeight} * shape.scaleWidth;
}

}  // namespace aicsim::isa::library

// The request for a function of functions.def, or for the first of two forms if `condition` holds.
#define AICSIM_FORM(condition, Special, Usual, ...)                                                                  \
  (::aicsim::isa::library::Request{                                                                                  \
      (condition) ? ::aicsim::isa::library::Function::k##Special : ::aicsim::isa::library::Function::k##Usual, site, \
      AICSIM_GIVEN, __VA_ARGS__})
#define AICSIM_WITH(Name, ...) \
  (::aicsim::isa::library::Request{::aicsim::isa::library::Function::k##Name, site, AICSIM_GIVEN, __VA_ARGS__})
#define AICSIM_CALL(Name) AICSIM_WITH(Name, false)
#define AICSIM_USING using namespace aicsim::isa::library
#define AICSIM_COUNT int64_t count = aicsim::isa::library::kWhole, AICSIM_SITE

// Almost every function comes with and without a buffer for its scratch.
#define AICSIM_TMP const LocalTensor<uint8_t>&tmp,
#define AICSIM_GIVEN ::aicsim::isa::library::WorkspaceOf(tmp)
#include "isa/api/library/overloads-inl.h"

namespace AscendC {

template <class T, class U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicsim::isa::Exactly<U> scalar,
          AICSIM_TMP int64_t count, AICSIM_SITE) {
  AICSIM_USING;
  Map(AICSIM_CALL(Axpy), formula::MultiplyAdd, count, dst, src, Either<U>(scalar), dst);
}

// These take `src0` where the mask is zero.
#define AICSIM_SELECT(Name)                                                                                           \
  template <class T, class U, bool reuse = true, class A, class B>                                                    \
  void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, const LocalTensor<U>& mask,                      \
            AICSIM_TMP const SelectWithBytesMaskShapeInfo& shape, AICSIM_SITE) {                                      \
    AICSIM_USING;                                                                                                     \
    Choose(AICSIM_WITH(Select, reuse), {shape.firstAxis, shape.srcLastAxis, shape.srcLastAxis}, dst, Either<T>(src1), \
           Either<T>(src0), mask, shape.maskLastAxis);                                                                \
  }
AICSIM_SELECT(Select)
AICSIM_SELECT(SelectWithBytesMask)
#undef AICSIM_SELECT

}  // namespace AscendC

#undef AICSIM_TMP
#undef AICSIM_GIVEN
#define AICSIM_TMP
#define AICSIM_GIVEN ::aicsim::isa::library::Workspace()
#include "isa/api/library/overloads-inl.h"  // NOLINT(readability-duplicate-include)

namespace AscendC {

template <class T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, aicsim::isa::Exactly<T> beta,
           AICSIM_SITE) {
  AICSIM_USING;
  Map(AICSIM_CALL(Swish), formula::Swish, count, dst, src, Either<T>(beta));
}

template <const ClampConfig& = DEFAULT_CLAMP_CONFIG, class T, class Low, class High>
void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Low& low, const High& high, int64_t count,
           AICSIM_SITE) {
  AICSIM_USING;
  Map(AICSIM_CALL(Clamp), formula::Clamp, count, dst, src, Either<T>(low), Either<T>(high));
}
template <class T, class U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, int64_t count, AICSIM_SITE) {
  AICSIM_USING;
  Map(AICSIM_CALL(IsFinite), formula::IsFinite, count, dst, src);
}

// Either source may be a scalar, or a tensor's first element if `index` names it.
#define AICSIM_LOGIC(Name, NAME, Formula, index)                                                                \
  template <const Name##Config& config = DEFAULT_##NAME##_CONFIG, class T, class A, class B>                    \
  void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, int64_t count, AICSIM_SITE) {              \
    const aicsim::isa::SourcePair sources(src0, src1, index);                                                   \
    aicsim::isa::library::Map(AICSIM_CALL(Name), aicsim::isa::library::formula::Formula, count, dst, sources.a, \
                              sources.b);                                                                       \
  }
AICSIM_LOGIC(BitwiseAnd, BITWISE_AND, BitwiseAnd, -1)
AICSIM_LOGIC(BitwiseOr, BITWISE_OR, BitwiseOr, -1)
AICSIM_LOGIC(BitwiseXor, BITWISE_XOR, BitwiseXor, -1)
AICSIM_LOGIC(LogicalAnd, LOGICAL_AND, LogicalAnd, -1)
AICSIM_LOGIC(LogicalOr, LOGICAL_OR, LogicalOr, -1)
AICSIM_LOGIC(LogicalXor, LOGICAL_XOR, LogicalXor, -1)
AICSIM_LOGIC(LogicalAnds, LOGICAL_ANDS, LogicalAnd, config.scalarTensorIndex)
AICSIM_LOGIC(LogicalOrs, LOGICAL_ORS, LogicalOr, config.scalarTensorIndex)
#undef AICSIM_LOGIC

template <class T, class A, class B, class V>
void Where(const LocalTensor<T>& dst, const A& yes, const B& no, const LocalTensor<V>& condition, int64_t count,
           AICSIM_SITE) {
  AICSIM_USING;
  Choose(AICSIM_CALL(Where), {1, count, count}, dst, Either<T>(yes), Either<T>(no), condition, count);
}

template <class T>
void Arange(const LocalTensor<T>& dst, aicsim::isa::Exactly<T> first, aicsim::isa::Exactly<T> step, int64_t count,
            AICSIM_SITE) {
  AICSIM_USING;
  Progression(AICSIM_CALL(Arange), count, dst, Either<T>(first), Either<T>(step));
}
template <class T>
void ArithProgression(const LocalTensor<T>& dst, aicsim::isa::Exactly<T> first, aicsim::isa::Exactly<T> step,
                      int64_t count, AICSIM_SITE) {
  Arange(dst, first, step, count, site);
}

template <uint16_t rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& shape, AICSIM_SITE) {
  aicsim::isa::library::Philox(AICSIM_CALL(PhiloxRandom), rounds, dst, key, counter, shape);
}
template <uint16_t rounds = 7, class T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter, uint16_t count,
                  AICSIM_SITE) {
  PhiloxRandom<rounds>(dst, key, counter, {count, 1, count}, site);
}

template <class T>
void Fill(GlobalTensor<T>& dst, uint64_t count, aicsim::isa::Exactly<T> value, AICSIM_SITE) {
  RequireFunction(AICSIM_CALL(Fill), aicsim::isa::kDType<T>);
  InitGlobalMemory(dst, count, value, site);
}

template <class T1, class T2, bool fractal = false, uint8_t compact = 0>
bool AdjustSoftMaxRes(const LocalTensor<T1>& dst, const LocalTensor<T2>& max, uint32_t from,
                      aicsim::isa::Exactly<T1> to, const SoftMaxShapeInfo& shape, AICSIM_SITE) {
  AICSIM_USING;
  return ReplaceRows(AICSIM_CALL(AdjustSoftMaxRes), RowsOf(shape, dst, fractal), dst, max, compact != 0, from,
                     Either<T1>(to));
}

// A kernel may ask for this itself. Our expansions do not read it.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t, uint32_t,
                                                 bool = false, bool = false, bool = false, bool = false) {
  return {shape.srcM, shape.srcK, shape.srcM * shape.srcK};
}

// ---- Broadcasting at any rank

// Not in parameters.h, which host code sees: opbase has a function of this name there.
struct BroadcastTiling {
  uint32_t oriRank, rank, dstSize, srcSize, loopNum = 0;
  uint32_t oriSrcShape[9], oriDstShape[9], dstShape[9], dstStride[9], srcStride[10];
};

template <class T, int = -1, uint32_t* = nullptr, uint32_t* = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool, BroadcastTiling& tiling) {
  tiling = {rank, rank};
}
template <class T, int rank = -1, uint32_t* = nullptr, uint32_t* = nullptr, bool padded = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dst_shape,
               const uint32_t* src_shape, BroadcastTiling* tiling, AICSIM_SITE) {
  aicsim::isa::library::Spread(AICSIM_CALL(BroadcastAtAnyRank), dst, src, rank > 0 ? rank : tiling->oriRank, -1,
                               dst_shape, src_shape, padded);
}

// ---- Sorting pairs of a score and an index, 8 bytes each

template <class T>
constexpr uint32_t GetSortLen(uint32_t pairs) {
  return pairs * (8 / sizeof(T));
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t pairs) {
  return GetSortLen<T>(pairs);
}
// Both chips sort scores as they are.
template <class T>
void Concat(LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t, AICSIM_SITE) {
  RequireFunction(AICSIM_CALL(Concat), aicsim::isa::kDType<T>);
  dst = src;
}
template <class T, bool fully>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& spare, int32_t repeats, AICSIM_SITE) {
  AICSIM_USING;
  // The call does not ask how long `spare` is, so only its buffer bounds it.
  SortPairs({Function::kSort, site, {spare, INT32_MAX}}, fully, repeats, dst, scores, indices, spare);
}
template <class T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& pairs,
             int32_t repeats, AICSIM_SITE) {
  aicsim::isa::library::SplitPairs(AICSIM_CALL(Extract), repeats, scores, indices, pairs);
}
template <class T, bool stops_when_exhausted = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4], uint32_t taken[4],
             uint16_t valid, int32_t repeats, AICSIM_SITE) {
  MrgSort(dst, lists, MrgSort4Info(lengths, stops_when_exhausted, valid, repeats), site);
  if (!stops_when_exhausted) return;
  uint16_t counts[4];
  GetMrgSortResult(counts[0], counts[1], counts[2], counts[3], site);
  for (int i = 0; i < 4; ++i) taken[i] = counts[i];
}

// ---- Shapes and layouts

template <class... Extents>
using Shape = std::tuple<Extents...>;
template <class... Steps>
using Stride = std::tuple<Steps...>;
template <class... Extents>
constexpr Shape<Extents...> MakeShape(const Extents&... extents) {
  return {extents...};
}
template <class... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... steps) {
  return {steps...};
}

template <class Extents, class Steps>
struct Layout {
  constexpr Layout(const Extents& shape = {}, const Steps& stride = {}) : extents(shape), steps(stride) {}
  constexpr const Extents& GetShape() const { return extents; }
  constexpr const Steps& GetStride() const { return steps; }

  Extents extents;
  Steps steps;
};
template <class Extents, class Steps>
constexpr Layout<Extents, Steps> MakeLayout(const Extents& shape, const Steps& stride) {
  return {shape, stride};
}

}  // namespace AscendC

#undef AICSIM_TMP
#undef AICSIM_GIVEN
#undef AICSIM_FORM
#undef AICSIM_WITH
#undef AICSIM_CALL
#undef AICSIM_USING
#undef AICSIM_COUNT
