// The memory-based vector calls in which each element of the result comes from the same element of each source.
#pragma once

#include <cstdint>

#include "isa/api/language/precision.h"
#include "isa/api/vector/sweep.h"

namespace AscendC {

#define AICSIM_CONFIG(Name, NAME)            \
  struct Name##Config {                      \
    Name##Algo algo = Name##Algo::INTRINSIC; \
  };                                         \
  inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
AICSIM_CONFIG(Div, DIV)
AICSIM_CONFIG(Exp, EXP)
AICSIM_CONFIG(Ln, LN)
AICSIM_CONFIG(Reciprocal, RECIPROCAL)
AICSIM_CONFIG(Rsqrt, RSQRT)
AICSIM_CONFIG(Sqrt, SQRT)
#undef AICSIM_CONFIG

struct VdeqInfo {
  VdeqInfo() = default;
  VdeqInfo(const float* scales, const int16_t* offsets, const bool* signs);

  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

void SetDeqScale(float scale, int16_t offset, bool is_signed, AICSIM_SITE);
void SetDeqScale(const LocalTensor<uint64_t>& table, const VdeqInfo& info, AICSIM_SITE);

}  // namespace AscendC

namespace aicsim::isa {

void ApplyLanewise(Call call, Op op, const Sweep& sweep, const VectorOperand& dst, const SourcePair& sources);
// `op` is kCast or kTruncate.
void ApplyCast(Call call, Op op, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& src,
               AscendC::RoundMode mode);
void ApplyDequant(Call call, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& src, bool per_lane,
                  bool upper_half);
// With no `dst`, the result goes to the compare register.
void ApplyCompare(Call call, const Sweep& sweep, const VectorOperand& dst, const SourcePair& sources,
                  AscendC::CMPMODE mode);
// The compare register stands for what is missing: the mask, or its address, or the second source.
void ApplySelect(Call call, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& mask,
                 const SourcePair& sources, AscendC::SELMODE mode);
void MoveCompareRegister(Call call, UbRef at, bool to_register);
uint64_t ConvertScalar(DType to, DType from, uint64_t bits, AscendC::RoundMode mode, Site site);
void SetHalfScale(float scale, Site site);

// What `a + b` on tensors gives: a call that waits for the tensor that it is assigned to.
struct PendingCall {
  void AssignTo(const VectorOperand& dst, uint32_t dst_size) const {
    if (op == Op::kCompare) return ApplyCompare(call, source_size, dst, sources, mode);
    ApplyLanewise(call, op, dst_size, dst, sources);
  }

  Call call;
  Op op;
  AscendC::CMPMODE mode;
  SourcePair sources;
  uint32_t source_size;
};

// An operator has no defaulted parameter, so its right operand picks up the line.
struct OperandAtSite {
  template <class T>
  OperandAtSite(const AscendC::LocalTensor<T>& tensor, AICSIM_SITE) : operand(tensor), where(site) {}

  VectorOperand operand;
  Site where;
};

}  // namespace aicsim::isa

namespace AscendC {

#define AICSIM_REPEATS(Params) aicsim::isa::LaneMask mask, int64_t repeats, const Params &params
#define AICSIM_APPLY(Name, op, sweep, ...) \
  aicsim::isa::ApplyLanewise({#Name, site}, aicsim::isa::op, sweep, dst, {__VA_ARGS__})
#define AICSIM_SWEEP (aicsim::isa::Sweep(mask, set_mask, repeats, params))

// Each macro gives a call in its count form and its mask form. `Config` is its last template parameter.
#define AICSIM_UNARY(Name, op, Config)                                                                              \
  template <class T, Config>                                                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, AICSIM_SITE) {                     \
    AICSIM_APPLY(Name, op, count, src);                                                                             \
  }                                                                                                                 \
  template <class T, bool set_mask = true, Config>                                                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_REPEATS(UnaryRepeatParams), AICSIM_SITE) { \
    AICSIM_APPLY(Name, op, AICSIM_SWEEP, src);                                                                      \
  }
#define AICSIM_BINARY(Name, op, Config)                                                                       \
  template <class T, Config>                                                                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t count, \
            AICSIM_SITE) {                                                                                    \
    AICSIM_APPLY(Name, op, count, src0, src1);                                                                \
  }                                                                                                           \
  template <class T, bool set_mask = true, Config>                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                \
            AICSIM_REPEATS(BinaryRepeatParams), AICSIM_SITE) {                                                \
    AICSIM_APPLY(Name, op, AICSIM_SWEEP, src0, src1);                                                         \
  }
#define AICSIM_FRONT_MIXED(Name, op)                                                                          \
  template <class T, class U>                                                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int64_t count, \
            AICSIM_SITE) {                                                                                    \
    AICSIM_APPLY(Name, op, count, src0, src1);                                                                \
  }                                                                                                           \
  template <class T, class U, bool set_mask = true>                                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,                \
            AICSIM_REPEATS(BinaryRepeatParams), AICSIM_SITE) {                                                \
    AICSIM_APPLY(Name, op, AICSIM_SWEEP, src0, src1);                                                         \
  }
// Either source may be the scalar. The second pair of forms is for callers that spell out the scalar's type too.
#define AICSIM_FRONT_SCALAR(Name, op)                                                                                  \
  template <class = BinaryDefaultType, bool set_mask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,       \
            class T, class A, class B>                                                                                 \
  void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, int64_t count, AICSIM_SITE) {                     \
    AICSIM_APPLY(Name, op, aicsim::isa::Sweep(count, set_mask), src0, src1, config.scalarTensorIndex);                 \
  }                                                                                                                    \
  template <class = BinaryDefaultType, bool set_mask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,       \
            class T, class A, class B>                                                                                 \
  void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, AICSIM_REPEATS(UnaryRepeatParams), AICSIM_SITE) { \
    AICSIM_APPLY(Name, op, AICSIM_SWEEP, src0, src1, config.scalarTensorIndex);                                        \
  }                                                                                                                    \
  AICSIM_WITH_TYPED_SCALAR(Name, op, T)
#define AICSIM_WITH_TYPED_SCALAR(Name, op, Source)                                                                    \
  template <class T, class U, bool set_mask = true>                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, aicsim::isa::Exactly<U> scalar, int64_t count, \
            AICSIM_SITE) {                                                                                            \
    AICSIM_APPLY(Name, op, aicsim::isa::Sweep(count, set_mask), src, scalar, 1);                                      \
  }                                                                                                                   \
  template <class T, class U, bool set_mask = true>                                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, aicsim::isa::Exactly<U> scalar,                \
            AICSIM_REPEATS(UnaryRepeatParams), AICSIM_SITE) {                                                         \
    AICSIM_APPLY(Name, op, AICSIM_SWEEP, src, scalar, 1);                                                             \
  }

#define AICSIM_FRONT_UNARY(Name, op) AICSIM_UNARY(Name, op, int = 0)
#define AICSIM_FRONT_BINARY(Name, op) AICSIM_BINARY(Name, op, int = 0)
#define AICSIM_FRONT_OWN(Name, op)
#define AICSIM_FRONT_NONE(Name, op)
#define AICSIM_CALL(Name, op, variant, front, ...) AICSIM_FRONT_##front(Name, Op::k##op)
#include "isa/ops/calls.def"

// Older spellings.
AICSIM_FRONT_BINARY(FusedAbsSub, Op::kAbsSub)
AICSIM_FRONT_BINARY(FusedMulAddRelu, Op::kMulAddRelu)
AICSIM_FRONT_MIXED(FusedExpSub, Op::kExpSub)

AICSIM_UNARY(Exp, OpOf(config.algo), const ExpConfig& config = DEFAULT_EXP_CONFIG)
AICSIM_UNARY(Ln, OpOf(config.algo), const LnConfig& config = DEFAULT_LN_CONFIG)
AICSIM_UNARY(Reciprocal, OpOf(config.algo), const ReciprocalConfig& config = DEFAULT_RECIPROCAL_CONFIG)
AICSIM_UNARY(Rsqrt, OpOf(config.algo), const RsqrtConfig& config = DEFAULT_RSQRT_CONFIG)
AICSIM_UNARY(Sqrt, OpOf(config.algo), const SqrtConfig& config = DEFAULT_SQRT_CONFIG)
AICSIM_BINARY(Div, OpOf(config.algo), const DivConfig& config = DEFAULT_DIV_CONFIG)
AICSIM_WITH_TYPED_SCALAR(Axpy, Op::kAxpy, U)

// The amount is a scalar or a tensor.
#define AICSIM_SHIFT(Name, op)                                                                                         \
  template <class T, bool set_mask = true, class Amount>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Amount& amount, int64_t count, AICSIM_SITE) {  \
    AICSIM_APPLY(Name, Op::k##Name, aicsim::isa::Sweep(count, set_mask), src, amount, -1);                             \
  }                                                                                                                    \
  AICSIM_WITH_TYPED_SCALAR(Name, Op::k##Name, T)                                                                       \
  template <class T, class U>                                                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicsim::isa::Exactly<LocalTensor<U>>& amounts, \
            int64_t count, AICSIM_SITE) {                                                                              \
    AICSIM_APPLY(Name, Op::k##Name, count, src, amounts);                                                              \
  }                                                                                                                    \
  template <class T, bool set_mask = true>                                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicsim::isa::Exactly<T> amount,                      \
            AICSIM_REPEATS(UnaryRepeatParams), bool rounds = false, AICSIM_SITE) {                                     \
    aicsim::isa::ApplyLanewise({#Name, site},                                                                          \
                               rounds&& std::is_signed_v<T> ? aicsim::isa::op : aicsim::isa::Op::k##Name,              \
                               AICSIM_SWEEP, dst, {src, amount, 1});                                                   \
  }
AICSIM_SHIFT(ShiftLeft, Op::kShiftLeft)
AICSIM_SHIFT(ShiftRight, Op::kShiftRightRound)

template <class T, class U, class = typename U::EleType>
void Abs(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count, AICSIM_SITE) {
  AICSIM_APPLY(Abs, Op::kAbs, count, src);
}

template <class T>
void Mull(const LocalTensor<T>& low, const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
          int64_t count, AICSIM_SITE) {
  AICSIM_APPLY(Mull, Op::kMull, count, src0, src1);
  Mul(low, src0, src1, count, site);
}

template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class T, class A, class B>
void MulsCast(const LocalTensor<T>& dst, const A& src0, const B& src1, int64_t count, AICSIM_SITE) {
  AICSIM_APPLY(MulsCast, Op::kMulsCast, count, src0, src1, config.scalarTensorIndex);
}
template <class T0 = BinaryDefaultType, class T1 = BinaryDefaultType,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class A, class B>
void FusedMulsCast(const LocalTensor<T>& dst, const A& src0, const B& src1, int64_t count, AICSIM_SITE) {
  MulsCast<T0, T1, config>(dst, src0, src1, count, site);
}

// ---- Copying and filling.

template <class T, bool = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, AICSIM_SITE) {
  AICSIM_APPLY(Copy, Op::kMove, count, src);
}
template <class T, bool set_mask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_REPEATS(CopyRepeatParams), AICSIM_SITE) {
  const aicsim::isa::Sweep sweep(mask, set_mask, repeats, {params.dstStride, params.dstRepeatSize},
                                 {params.srcStride, params.srcRepeatSize}, {}, 12);
  AICSIM_APPLY(Copy, Op::kMove, sweep, src);
}

#define AICSIM_FILL(Name, op)                                                                                      \
  template <class T, class Value>                                                                                  \
  void Name(const LocalTensor<T>& dst, const Value& value, int64_t count, AICSIM_SITE) {                           \
    AICSIM_APPLY(Name, op, count, aicsim::isa::VectorOperand::Of<T>(value));                                       \
  }                                                                                                                \
  template <class T, bool set_mask = true>                                                                         \
  void Name(const LocalTensor<T>& dst, aicsim::isa::Exactly<T> value, aicsim::isa::LaneMask mask, int64_t repeats, \
            uint32_t block_stride, uint32_t repeat_stride, AICSIM_SITE) {                                          \
    const UnaryRepeatParams params(block_stride, 0, repeat_stride, 0);                                             \
    AICSIM_APPLY(Name, op, AICSIM_SWEEP, aicsim::isa::VectorOperand::Of<T>(value));                                \
  }
AICSIM_FILL(Duplicate, Op::kDuplicate)
AICSIM_FILL(CreateVecIndex, Op::kArange)

// ---- Conversions.

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, int64_t count, AICSIM_SITE) {
  ApplyCast({"Cast", site}, aicsim::isa::Op::kCast, count, dst, src, mode);
}
template <class T, class U, bool set_mask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, AICSIM_REPEATS(UnaryRepeatParams),
          AICSIM_SITE) {
  ApplyCast({"Cast", site}, aicsim::isa::Op::kCast, AICSIM_SWEEP, dst, src, mode);
}
template <class T, RoundMode mode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, AICSIM_SITE) {
  ApplyCast({"Truncate", site}, aicsim::isa::Op::kTruncate, count, dst, src, mode);
}

inline void SetDeqScale(half scale, AICSIM_SITE) { SetHalfScale(scale, site); }

#define AICSIM_DEQUANT(Name)                                                                                        \
  template <class T, class U, bool per_lane = true, bool upper_half = true>                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count, AICSIM_SITE) {                     \
    aicsim::isa::ApplyDequant({#Name, site}, count, dst, src, per_lane, upper_half);                                \
  }                                                                                                                 \
  template <class T, class U, bool set_mask = true, bool per_lane = true, bool upper_half = true>                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, AICSIM_REPEATS(UnaryRepeatParams), AICSIM_SITE) { \
    ApplyDequant({#Name, site}, AICSIM_SWEEP, dst, src, per_lane, upper_half);                                      \
  }
AICSIM_DEQUANT(CastDequant)
AICSIM_DEQUANT(CastDeq)

// ---- Comparing and selecting. A mask in UB has one bit per element.

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             int64_t count, AICSIM_SITE) {
  aicsim::isa::ApplyCompare({"Compare", site}, count, dst, {src0, src1}, mode);
}
template <class T, class U, bool set_mask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             AICSIM_REPEATS(BinaryRepeatParams), AICSIM_SITE) {
  ApplyCompare({"Compare", site}, AICSIM_SWEEP, dst, {src0, src1}, mode);
}
template <class T, bool set_mask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, aicsim::isa::LaneMask mask,
             const BinaryRepeatParams& params, AICSIM_SITE) {
  aicsim::isa::ApplyCompare({"Compare", site}, {mask, set_mask, 1, params}, {}, {src0, src1}, mode);
}

#define AICSIM_COMPARES(Name)                                                                                         \
  template <class = BinaryDefaultType, class = BinaryDefaultType, bool = true,                                        \
            const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class A, class B>                            \
  void Name(const LocalTensor<U>& dst, const A& src0, const B& src1, CMPMODE mode, int64_t count, AICSIM_SITE) {      \
    aicsim::isa::ApplyCompare({#Name, site}, count, dst, {src0, src1, config.scalarTensorIndex}, mode);               \
  }                                                                                                                   \
  template <class = BinaryDefaultType, class = BinaryDefaultType, bool set_mask = true,                               \
            const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class A, class B>                            \
  void Name(const LocalTensor<U>& dst, const A& src0, const B& src1, CMPMODE mode, AICSIM_REPEATS(UnaryRepeatParams), \
            AICSIM_SITE) {                                                                                            \
    ApplyCompare({#Name, site}, AICSIM_SWEEP, dst, {src0, src1, config.scalarTensorIndex}, mode);                     \
  }
AICSIM_COMPARES(Compares)
AICSIM_COMPARES(CompareScalar)

template <class T>
void GetCmpMask(const LocalTensor<T>& dst, AICSIM_SITE) {
  aicsim::isa::MoveCompareRegister({"GetCmpMask", site}, dst, false);
}
template <class T>
void SetCmpMask(const LocalTensor<T>& src, AICSIM_SITE) {
  aicsim::isa::MoveCompareRegister({"SetCmpMask", site}, src, true);
}

// Of two tensors, `config` names a scalar only in the tensor-and-scalar mode.
#define AICSIM_SELECT(sweep)                                                                                       \
  aicsim::isa::ApplySelect({"Select", site}, sweep, dst, choice,                                                   \
                           {src0, src1, mode == SELMODE::VSEL_TENSOR_SCALAR_MODE ? config.scalarTensorIndex : -1}, \
                           mode)
template <class = BinaryDefaultType, class U, const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class A,
          class B>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choice, const A& src0, const B& src1, SELMODE mode,
            int64_t count, AICSIM_SITE) {
  AICSIM_SELECT(count);
}
template <class = BinaryDefaultType, class U, bool set_mask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class T, class A, class B>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choice, const A& src0, const B& src1, SELMODE mode,
            AICSIM_REPEATS(BinaryRepeatParams), AICSIM_SITE) {
  AICSIM_SELECT(AICSIM_SWEEP);
}
template <class T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeats,
            const BinaryRepeatParams& params, AICSIM_SITE) {
  aicsim::isa::ApplySelect({"Select", site}, {0, false, repeats, params}, dst, {}, {src0, src1}, mode);
}
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& choice, const LocalTensor<T>& src0, int64_t repeats,
            const BinaryRepeatParams& params, AICSIM_SITE) {
  aicsim::isa::ApplySelect({"Select", site}, {0, false, repeats, params}, dst, choice, {src0},
                           SELMODE::VSEL_TENSOR_SCALAR_MODE);
}

// ---- Operators, which cover whole tensors.

#define AICSIM_OPERATOR(symbol, op, mode)                                                                    \
  template <class T>                                                                                         \
  aicsim::isa::PendingCall operator symbol(const LocalTensor<T>& a, const aicsim::isa::OperandAtSite& b) {   \
    return {{"operator" #symbol, b.where}, aicsim::isa::Op::op, CMPMODE::mode, {a, b.operand}, a.GetSize()}; \
  }
AICSIM_OPERATOR(+, kAdd, EQ)
AICSIM_OPERATOR(-, kSub, EQ)
AICSIM_OPERATOR(*, kMul, EQ)
AICSIM_OPERATOR(/, kDiv, EQ)
AICSIM_OPERATOR(&, kAnd, EQ)
AICSIM_OPERATOR(|, kOr, EQ)
AICSIM_OPERATOR(<, kCompare, LT)
AICSIM_OPERATOR(>, kCompare, GT)
AICSIM_OPERATOR(==, kCompare, EQ)
AICSIM_OPERATOR(<=, kCompare, LE)
AICSIM_OPERATOR(>=, kCompare, GE)
AICSIM_OPERATOR(!=, kCompare, NE)

#undef AICSIM_REPEATS
#undef AICSIM_APPLY
#undef AICSIM_SWEEP
#undef AICSIM_CALL
#undef AICSIM_FRONT_UNARY
#undef AICSIM_FRONT_BINARY
#undef AICSIM_FRONT_OWN
#undef AICSIM_FRONT_NONE
#undef AICSIM_UNARY
#undef AICSIM_BINARY
#undef AICSIM_FRONT_MIXED
#undef AICSIM_FRONT_SCALAR
#undef AICSIM_WITH_TYPED_SCALAR
#undef AICSIM_SHIFT
#undef AICSIM_FILL
#undef AICSIM_DEQUANT
#undef AICSIM_COMPARES
#undef AICSIM_SELECT
#undef AICSIM_OPERATOR

}  // namespace AscendC
