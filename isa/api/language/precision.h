// The row of the op table that each of the vendor's modes stands for.
#pragma once

#include "isa/api/language/enums.h"
#include "isa/record/op.h"

namespace aicsim::isa {

constexpr Op OpOf(AscendC::DivAlgo algo) {
  using AscendC::DivAlgo;
  if (algo == DivAlgo::PRECISION_0ULP_FTZ_FALSE) return Op::kDivExact;
  if (algo == DivAlgo::PRECISION_1ULP_FTZ_FALSE) return Op::kDivSubnormal;
  return algo == DivAlgo::DIFF_COMPENSATION || algo == DivAlgo::PRECISION_0ULP_FTZ_TRUE ? Op::kDivCompensated
                                                                                        : Op::kDiv;
}

constexpr Op OpOf(AscendC::SqrtAlgo algo) {
  using AscendC::SqrtAlgo;
  if (algo == SqrtAlgo::PRECISION_1ULP_FTZ_FALSE) return Op::kSqrtSubnormal;
  return algo == SqrtAlgo::FAST_INVERSE || algo == SqrtAlgo::PRECISION_0ULP_FTZ_FALSE ? Op::kSqrtExact : Op::kSqrt;
}

constexpr Op OpOf(AscendC::RsqrtAlgo algo) {
  using AscendC::RsqrtAlgo;
  return algo == RsqrtAlgo::INTRINSIC || algo == RsqrtAlgo::PRECISION_1ULP_FTZ_TRUE ? Op::kRsqrt : Op::kRsqrtSubnormal;
}

constexpr Op OpOf(AscendC::ExpAlgo algo) {
  return algo == AscendC::ExpAlgo::PRECISION_1ULP_FTZ_FALSE ? Op::kExpSubnormal : Op::kExp;
}

constexpr Op OpOf(AscendC::LnAlgo algo) {
  return algo == AscendC::LnAlgo::PRECISION_1ULP_FTZ_FALSE ? Op::kLnSubnormal : Op::kLn;
}

constexpr Op OpOf(AscendC::LogAlgo algo) {
  return algo == AscendC::LogAlgo::PRECISION_1ULP_FTZ_FALSE ? Op::kLnSubnormal : Op::kLn;
}

constexpr Op OpOf(AscendC::Log2Algo algo) {
  return algo == AscendC::Log2Algo::PRECISION_1ULP_FTZ_FALSE ? Op::kLog2Subnormal : Op::kLog2;
}

constexpr Op OpOf(AscendC::Log10Algo algo) {
  return algo == AscendC::Log10Algo::PRECISION_1ULP_FTZ_FALSE ? Op::kLog10Subnormal : Op::kLog10;
}

constexpr Op OpOf(AscendC::ReciprocalAlgo algo) {
  return algo == AscendC::ReciprocalAlgo::PRECISION_1ULP_FTZ_FALSE ? Op::kReciprocalSubnormal : Op::kReciprocal;
}

// The reduction over the same lanes as `sum` that `type` asks for.
constexpr Op OpOf(AscendC::ReduceType type, Op sum) {
  if (type == AscendC::ReduceType::MAX) return sum == Op::kBlockSum ? Op::kBlockMax : Op::kReduceMax;
  if (type == AscendC::ReduceType::MIN) return sum == Op::kBlockSum ? Op::kBlockMin : Op::kReduceMin;
  return sum;
}

}  // namespace aicsim::isa
