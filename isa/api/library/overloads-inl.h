// The functions that may take a buffer for temporaries, at AICSIM_TMP. library.h includes this once for each form.

namespace AscendC {

// ---- Element by element. Without a count, a call covers its first source.

#define AICSIM_UNARY(Name, Formula, ...)                                                     \
  template <class T, __VA_ARGS__>                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP AICSIM_COUNT) { \
    AICSIM_USING;                                                                            \
    Map(AICSIM_CALL(Name), formula::Formula, CountOf(count, src), dst, src);                 \
  }
#define AICSIM_PLAIN(Name) AICSIM_UNARY(Name, Name, bool = false)
AICSIM_PLAIN(Acos)
AICSIM_PLAIN(Acosh)
AICSIM_PLAIN(Asin)
AICSIM_PLAIN(Asinh)
AICSIM_PLAIN(Atanh)
AICSIM_PLAIN(Ceil)
AICSIM_PLAIN(Cosh)
AICSIM_PLAIN(Digamma)
AICSIM_PLAIN(Erfc)
AICSIM_PLAIN(Floor)
AICSIM_PLAIN(Frac)
AICSIM_PLAIN(Lgamma)
AICSIM_PLAIN(Log)
AICSIM_PLAIN(Log2)
AICSIM_PLAIN(Log10)
AICSIM_PLAIN(Sigmoid)
AICSIM_PLAIN(Sign)
AICSIM_PLAIN(Silu)
AICSIM_PLAIN(Sinh)
AICSIM_PLAIN(Tan)
AICSIM_PLAIN(Trunc)
AICSIM_UNARY(Round, Rint, bool = false)
AICSIM_UNARY(Atan, Atan, bool = false, const AtanConfig& = defaultAtanConfig)
AICSIM_UNARY(Cos, Cos, bool = false, const CosConfig& = defaultCosConfig)
AICSIM_UNARY(Erf, Erf, bool = false, const ErfConfig& = defaultErfConfig)
AICSIM_UNARY(Sin, Sin, bool = false, const SinConfig& = defaultSinConfig)
AICSIM_UNARY(Tanh, Tanh, bool = false, const TanhConfig& = DEFAULT_TANH_CONFIG)
AICSIM_UNARY(Gelu, Gelu, bool = false, bool = false)
AICSIM_UNARY(FasterGelu, FasterGelu, bool = false, bool = false)
AICSIM_UNARY(FasterGeluV2, FasterGeluV2, bool = false, bool = false)
#undef AICSIM_PLAIN
#undef AICSIM_UNARY

#define AICSIM_CONFIGURED(Name, NAME)                                                                      \
  template <const Name##Config& = DEFAULT_##NAME##_CONFIG, class T, class U>                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, AICSIM_TMP int64_t count, AICSIM_SITE) { \
    aicsim::isa::library::Map(AICSIM_CALL(Name), aicsim::isa::library::formula::Name, count, dst, src);    \
  }
AICSIM_CONFIGURED(BitwiseNot, BITWISE_NOT)
AICSIM_CONFIGURED(IsInf, IS_INF)
AICSIM_CONFIGURED(IsNan, IS_NAN)
AICSIM_CONFIGURED(LogicalNot, LOGICAL_NOT)
AICSIM_CONFIGURED(Rint, RINT)
#undef AICSIM_CONFIGURED

#define AICSIM_BINARY(Name, Formula)                                                           \
  template <class T, bool = false>                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
            AICSIM_TMP AICSIM_COUNT) {                                                         \
    AICSIM_USING;                                                                              \
    Map(AICSIM_CALL(Name), formula::Formula, CountOf(count, src0), dst, src0, src1);           \
  }
AICSIM_BINARY(GeGLU, GeGLU)
AICSIM_BINARY(Hypot, Hypot)
AICSIM_BINARY(ReGlu, ReGlu)
AICSIM_BINARY(Xor, BitwiseXor)
#undef AICSIM_BINARY

#define AICSIM_BOUND(Name)                                                                                  \
  template <class T, bool = false>                                                                          \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP aicsim::isa::Exactly<T> bound, \
            int64_t count, AICSIM_SITE) {                                                                   \
    AICSIM_USING;                                                                                           \
    Map(AICSIM_CALL(Name), formula::Name, count, dst, src, Either<T>(bound));                               \
  }
AICSIM_BOUND(ClampMax)
AICSIM_BOUND(ClampMin)
#undef AICSIM_BOUND

template <class T, bool = false, const PowerConfig& config = defaultPowerConfig, class A, class B>
void Power(const LocalTensor<T>& dst, const A& base, const B& exponent, AICSIM_TMP AICSIM_COUNT) {
  AICSIM_USING;
  Map(AICSIM_CALL(Power), config.algo == PowerAlgo::INTRINSIC ? formula::Power : formula::PrecisePower,
      count == kWhole ? SizeOf(base, SizeOf(exponent)) : count, dst, Either<T>(base), Either<T>(exponent));
}

template <class T, bool = false, const FmodConfig& config = DEFAULT_FMOD_CONFIG>
void Fmod(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, AICSIM_TMP AICSIM_COUNT) {
  AICSIM_USING;
  Remainder(AICSIM_CALL(Fmod), config.algo == FmodAlgo::NORMAL ? 2 : config.iterationNum + 1, CountOf(count, src0), dst,
            src0, src1);
}

template <const FmaConfig& = DEFAULT_FMA_CONFIG, class T>
void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, const LocalTensor<T>& src2,
         AICSIM_TMP int64_t count, AICSIM_SITE) {
  AICSIM_USING;
  Map(AICSIM_CALL(Fma), formula::MultiplyAdd, count, dst, src0, src1, src2);
}

template <class T, uint8_t terms, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::TaylorExp(AICSIM_CALL(Exp), terms, count, dst, src);
}

template <const SinCosConfig& = DEFAULT_SINCOS_CONFIG, class T>
void SinCos(const LocalTensor<T>& sines, const LocalTensor<T>& cosines, const LocalTensor<T>& src,
            AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::SinAndCos(AICSIM_CALL(SinCos), count, sines, cosines, src);
}

template <class T, bool = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta,
            AICSIM_TMP AICSIM_COUNT) {
  AICSIM_USING;
  Map(AICSIM_CALL(SwiGLU), formula::SwiGLU, CountOf(count, src0), dst, src0, src1, Either<float>(beta));
}

template <class T, bool = false, uint32_t mode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             AICSIM_TMP float keep, const DropOutShapeInfo& shape, AICSIM_SITE) {
  aicsim::isa::library::Drop(AICSIM_CALL(DropOut), mode, keep, shape, dst, src, mask);
}

// ---- Reductions

#define AICSIM_REDUCE(Name, kind)                                                                                 \
  template <class T, class Pattern, bool = false>                                                                 \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP const uint32_t shape[], bool padded, \
            AICSIM_SITE) {                                                                                        \
    AICSIM_USING;                                                                                                 \
    ReduceByPattern<Pattern>(AICSIM_CALL(Name), Reduction::kind, dst, src, shape, padded);                        \
  }
AICSIM_REDUCE(ReduceSum, kSum)
AICSIM_REDUCE(ReduceMean, kMean)
AICSIM_REDUCE(ReduceProd, kProduct)
AICSIM_REDUCE(ReduceMax, kMax)
AICSIM_REDUCE(ReduceMin, kMin)
AICSIM_REDUCE(ReduceAny, kMax)
AICSIM_REDUCE(ReduceAll, kMin)
#undef AICSIM_REDUCE

template <class T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP const SumParams& shape, AICSIM_SITE) {
  AICSIM_USING;
  ReduceRows(AICSIM_CALL(Sum), Reduction::kSum, {shape.outter, shape.n, shape.inner}, dst, src);
}
template <class T, class = T, bool = false, bool = false, int32_t = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP const MeanParams& shape, AICSIM_SITE) {
  AICSIM_USING;
  ReduceRows(AICSIM_CALL(Mean), Reduction::kMean, {shape.outter, shape.n, shape.inner}, dst, src);
}
template <class T, bool = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                  AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::SumOfXors(AICSIM_CALL(ReduceXorSum), count, dst, src0, src1);
}
template <class T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,
            AICSIM_TMP const CumSumInfo& shape, AICSIM_SITE) {
  AICSIM_USING;
  Accumulate(AICSIM_CALL(CumSum), config.isLastAxis, {shape.outter, shape.inner, shape.inner}, dst,
             If(config.outputLastRow, last_row), src);
}

// ---- Softmax. The values of rows, of type U, may be wider than the elements.

#define AICSIM_OPTIONS \
  bool = false, bool = false, bool fractal = false, const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG
#define AICSIM_SHAPE AICSIM_TMP const SoftMaxTiling &, const SoftMaxShapeInfo &shape = {}, AICSIM_SITE
#define AICSIM_COMPACT (config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC)

template <class T, AICSIM_OPTIONS, class U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max, const LocalTensor<T>& src,
             AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(
      AICSIM_CALL(SoftMax),
      {RowsOf(shape, src, fractal), Softmax::Result::kShare, dst, src, sum, max, {}, {}, {}, {}, AICSIM_COMPACT});
}
template <class T, bool = false, bool = false, const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_CALL(SoftMax), {RowsOf(shape, src), Softmax::Result::kShare, dst, src});
}
template <class T, AICSIM_OPTIONS, class U>
void SimpleSoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                   const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_CALL(SimpleSoftMax),
             {RowsOf(shape, src, fractal), Softmax::Result::kShare, dst, src, {}, {}, sum, max});
}
// The logarithm is decimal, as documented.
template <class T, bool = false, bool fractal = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_CALL(LogSoftMax), {RowsOf(shape, src, fractal), Softmax::Result::kLogShare, dst, src, sum, max});
}

template <class T, bool = false, bool = false, class U>
void SoftmaxFlash(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                  const LocalTensor<T>& src, const LocalTensor<T>& rescale, const LocalTensor<U>& old_sum,
                  const LocalTensor<U>& old_max, AICSIM_TMP const SoftMaxTiling&, bool update = false,
                  const SoftMaxShapeInfo& shape = {}, AICSIM_SITE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_CALL(SoftmaxFlash), {RowsOf(shape, src), Softmax::Result::kShare, dst, src, sum, max,
                                         If(update, old_sum), If(update, old_max), rescale});
}
template <class T, bool update = false, AICSIM_OPTIONS, class U>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& rescale, const LocalTensor<U>& old_sum,
                    const LocalTensor<U>& old_max, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_CALL(SoftmaxFlashV2), {RowsOf(shape, src, fractal),
                                           Softmax::Result::kExponential,
                                           dst,
                                           src,
                                           sum,
                                           max,
                                           If(update, old_sum),
                                           If(update, old_max),
                                           rescale,
                                           {},
                                           AICSIM_COMPACT});
}
template <class T, bool update = false, AICSIM_OPTIONS>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& own_max, const LocalTensor<T>& sum,
                    const LocalTensor<T>& max, const LocalTensor<T>& src, const LocalTensor<T>& rescale,
                    const LocalTensor<T>& old_sum, const LocalTensor<T>& old_max, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_CALL(SoftmaxFlashV2),
             {RowsOf(shape, src), Softmax::Result::kExponential, dst, src, sum, max, If(update, old_sum),
              If(update, old_max), rescale, If(update, own_max), true});
}
template <class T, class U, bool update = false, AICSIM_OPTIONS>
void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<U>& mean, const LocalTensor<U>& sum,
                    const LocalTensor<U>& max, const LocalTensor<T>& src, const LocalTensor<T>& rescale,
                    const LocalTensor<U>& old_mean, const LocalTensor<U>& old_sum, const LocalTensor<U>& old_max,
                    AICSIM_TMP const SoftMaxTiling&, const SoftMaxParams& params, AICSIM_SITE) {
  AICSIM_USING;
  RunShiftedSoftmax(AICSIM_CALL(SoftmaxFlashV3),
                    {{params.srcM, params.oriSrcK, params.srcK},
                     Softmax::Result::kExponential,
                     dst,
                     src,
                     sum,
                     max,
                     If(update, old_sum),
                     If(update, old_max),
                     rescale},
                    mean, old_mean, params);
}

template <class T, bool = false, bool fractal = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 AICSIM_TMP const SoftMaxTiling&, bool only_sums = false, const SoftMaxShapeInfo& shape = {},
                 AICSIM_SITE) {
  AICSIM_USING;
  SoftmaxGradient(AICSIM_CALL(SoftmaxGrad), only_sums, RowsOf(shape, src, fractal), dst, grad, src);
}
template <class T, bool = false, bool fractal = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  SoftmaxGradient(AICSIM_CALL(SoftmaxGradFront), true, RowsOf(shape, src, fractal), dst, grad, src);
}

#undef AICSIM_OPTIONS
#undef AICSIM_SHAPE
#undef AICSIM_COMPACT

// ---- Normalisation

template <class T, bool = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               AICSIM_TMP float epsilon, const LayerNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_CALL(LayerNorm),
          {RowsOf(tiling), Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance});
}
template <class U, class T, bool = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& spread,
               const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               AICSIM_TMP const LayerNormPara& shape, const LayerNormSeparateTiling&, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_CALL(LayerNorm), {{shape.aLength, shape.rLength, InBlocks<T>(shape.rLength)},
                                   Norm::Moments::kComputed,
                                   epsilon,
                                   dst,
                                   src,
                                   If(!config.isNoGamma, gamma),
                                   If(!config.isNoBeta, beta),
                                   If(!config.isOnlyOutput, mean),
                                   If(!config.isOnlyOutput && !config.isOutputRstd, spread),
                                   If(!config.isOnlyOutput && config.isOutputRstd, spread)});
}
template <class U, class T, bool = false, const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
               const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, AICSIM_TMP float epsilon, const NormalizePara& shape, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_CALL(Normalize), {{shape.aLength, shape.rLength, shape.rLengthWithPadding},
                                   Norm::Moments::kGiven,
                                   epsilon,
                                   dst,
                                   src,
                                   If(!config.isNoGamma, gamma),
                                   If(!config.isNoBeta, beta),
                                   mean,
                                   variance,
                                   If(!config.isOnlyOutput, rstd)});
}
template <class T, bool = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             AICSIM_TMP float epsilon, const RmsNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_CALL(RmsNorm), {RowsOf(tiling), Norm::Moments::kAboutZero, epsilon, dst, src, gamma});
}
template <class T, bool = false, bool = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
              const LocalTensor<T>& src, const LocalTensor<T>& residual, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, AICSIM_TMP float alpha, float epsilon, const DeepNormTiling& tiling,
              AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(
      AICSIM_CALL(DeepNorm),
      {RowsOf(tiling), Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance, {}, residual, alpha});
}
template <class T, bool = false, bool = false>
void BatchNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               AICSIM_TMP float epsilon, const BatchNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  const Rows rows{tiling.originalBLength, tiling.meanVarSize, tiling.meanVarSize};
  NormOfColumns(AICSIM_CALL(BatchNorm),
                {rows, Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance});
}
template <class T, bool = false>
void GroupNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               AICSIM_TMP float epsilon, const GroupNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  const Rows rows{int64_t{tiling.n} * tiling.c, tiling.hw, tiling.hwAlignSize};
  NormOfGroups(AICSIM_CALL(GroupNorm), {rows, Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance},
               tiling.d, tiling.c);
}
template <class T, bool = false>
void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,
                   const LocalTensor<T>& src, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                   const LocalTensor<T>& gamma, AICSIM_TMP float epsilon, const LayerNormGradTiling& tiling,
                   const LayerNormGradShapeInfo& = {}, AICSIM_SITE) {
  AICSIM_USING;
  NormGradient(AICSIM_CALL(LayerNormGrad),
               {RowsOf(tiling), Norm::Moments::kGiven, epsilon, normalised, src, gamma, {}, mean, variance}, dx, dy);
}
template <class T, bool = false>
void LayerNormGradBeta(const LocalTensor<T>& gamma, const LocalTensor<T>& beta, const LocalTensor<T>& normalised,
                       const LocalTensor<T>& dy, AICSIM_TMP const LayerNormGradBetaTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  ParameterGradients(AICSIM_CALL(LayerNormGradBeta), RowsOf(tiling), gamma, beta, normalised, dy);
}

#define AICSIM_MOMENTS                                                                                \
  const LocalTensor<float>&mean, const LocalTensor<float>&squares, const LocalTensor<float>&old_mean, \
      const LocalTensor<float>&old_squares
template <class T, class = float, bool = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(AICSIM_MOMENTS, const LocalTensor<T>& src, AICSIM_TMP const WelfordUpdateParam& params,
                   AICSIM_SITE) {
  aicsim::isa::library::UpdateMoments(AICSIM_CALL(WelfordUpdate), {mean, squares}, {old_mean, old_squares}, src, params,
                                      config.isInplace);
}
template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(AICSIM_MOMENTS, AICSIM_TMP const WelfordFinalizePara& params, AICSIM_SITE) {
  aicsim::isa::library::MergeMoments(AICSIM_CALL(WelfordFinalize), {mean, squares}, {old_mean, old_squares}, {}, params,
                                     config.isCorrection);
}
template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(AICSIM_MOMENTS, const LocalTensor<int32_t>& counts, AICSIM_TMP const WelfordFinalizePara& params,
                     AICSIM_SITE) {
  aicsim::isa::library::MergeMoments(AICSIM_CALL(WelfordFinalize), {mean, squares}, {old_mean, old_squares}, counts,
                                     params, config.isCorrection);
}
#undef AICSIM_MOMENTS

// ---- Quantisation

template <const QuantizeConfig& config, class T, class U, class Scale, class Offset>
void Quantize(const LocalTensor<T>& dst, const LocalTensor<U>& src, AICSIM_TMP const Scale& scale, const Offset& offset,
              const QuantizeParams& shape, AICSIM_SITE) {
  auto affine = aicsim::isa::library::ByPolicy(config, shape, dst, src, scale, offset);
  affine.rounding = config.roundMode;
  RunAffine(AICSIM_CALL(Quantize), affine);
}
#define AICSIM_UNQUANTIZE(Name)                                                                             \
  template <const Name##Config& config, class T, class U, class Scale, class Offset>                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scale& scale, const Offset& offset, \
            AICSIM_TMP const Name##Params& shape, AICSIM_SITE) {                                            \
    auto affine = aicsim::isa::library::ByPolicy(config, shape, dst, src, scale, offset);                   \
    affine.offset_first = true;                                                                             \
    RunAffine(AICSIM_CALL(Name), affine);                                                                   \
  }
AICSIM_UNQUANTIZE(Dequantize)
AICSIM_UNQUANTIZE(AntiQuantize)
#undef AICSIM_UNQUANTIZE

template <class T, class U, class S, bool = false, const AscendQuantConfig& config, const AscendQuantPolicy& policy,
          class Offset>
void AscendQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, AICSIM_TMP const LocalTensor<S>& scale,
                 const Offset& offset, const AscendQuantParam& shape, AICSIM_SITE) {
  AICSIM_USING;
  Affine affine =
      ByPolicy(QuantizeConfig{policy, config.hasOffset, {}, config.kDim}, RowsCounted(shape), dst, src, scale, offset);
  affine.rounding = config.roundMode;
  RunAffine(AICSIM_CALL(AscendQuant), affine);
}
// Its offset is reserved, and unused.
template <class T, class U, class S, const AscendDeQuantConfig& config, const AscendDeQuantPolicy& policy>
void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scale,
                   const LocalTensor<S>&, AICSIM_TMP const AscendDeQuantParam& shape, AICSIM_SITE) {
  AICSIM_USING;
  RunAffine(AICSIM_CALL(AscendDequant),
            ByPolicy(DequantizeConfig{policy, false, config.kDim}, RowsCounted(shape), dst, src, scale, 0));
}
template <class T, class U, class S, const AscendAntiQuantConfig& config, const AscendAntiQuantPolicy& policy>
void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scale,
                     const LocalTensor<S>& offset, AICSIM_TMP const AscendAntiQuantParam& shape, AICSIM_SITE) {
  AICSIM_USING;
  const int32_t k_axis = config.isTranspose ? 1 - config.kDim : config.kDim;
  Affine affine =
      ByPolicy(DequantizeConfig{policy, config.hasOffset, k_axis}, RowsCounted(shape), dst, src, scale, offset);
  affine.offset_first = true;
  RunAffine(AICSIM_CALL(AscendAntiQuant), affine);
}

// Each form comes with the source's type first, and with the result's.
#define AICSIM_QUANT(Result, ...)                                                                                     \
  template <__VA_ARGS__>                                                                                              \
  void AscendQuant(const LocalTensor<Result>& dst, const LocalTensor<T>& src, AICSIM_TMP float scale, float offset,   \
                   AICSIM_COUNT) {                                                                                    \
    AICSIM_USING;                                                                                                     \
    count = CountOf(count, src);                                                                                      \
    RunAffine(AICSIM_CALL(AscendQuant),                                                                               \
              ByChannel(count, count, dst, src, Either<float>(scale), Either<float>(offset)));                        \
  }                                                                                                                   \
  template <__VA_ARGS__>                                                                                              \
  void AscendQuant(const LocalTensor<Result>& dst, const LocalTensor<T>& src, AICSIM_TMP const LocalTensor<T>& scale, \
                   float offset, int64_t width = aicsim::isa::library::kWhole, AICSIM_COUNT) {                        \
    AICSIM_USING;                                                                                                     \
    RunAffine(AICSIM_CALL(AscendQuant),                                                                               \
              ByChannel(CountOf(count, src), CountOf(width, scale), dst, src, scale, Either<float>(offset)));         \
  }                                                                                                                   \
  template <__VA_ARGS__>                                                                                              \
  void AscendQuant(const LocalTensor<Result>& dst, const LocalTensor<T>& src, AICSIM_TMP const LocalTensor<T>& scale, \
                   const LocalTensor<T>& offset, int64_t width = aicsim::isa::library::kWhole, uint32_t = 0,          \
                   AICSIM_COUNT) {                                                                                    \
    AICSIM_USING;                                                                                                     \
    RunAffine(AICSIM_CALL(AscendQuant),                                                                               \
              ByChannel(CountOf(count, src), CountOf(width, scale), dst, src, scale, offset));                        \
  }
AICSIM_QUANT(int8_t, class T, bool = false, const AscendQuantConfig& = ASCEND_QUANT_DEFAULT_CFG)
AICSIM_QUANT(U, class U, class T, bool = false)
#undef AICSIM_QUANT

template <class T, class U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, const LocalTensor<U>& scale,
                   AICSIM_TMP DequantParams shape, AICSIM_SITE) {
  aicsim::isa::library::Dequantise(AICSIM_CALL(AscendDequant), mode, shape, dst, src, scale);
}
template <class T, class U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW, aicsim::isa::IfNumber<U> = 0>
void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, U scale, AICSIM_TMP DequantParams shape,
                   AICSIM_SITE) {
  AICSIM_USING;
  Dequantise(AICSIM_CALL(AscendDequant), mode, shape, dst, src, Either<U>(scale));
}
template <class T, class U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>
void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, const LocalTensor<U>& scale,
                   AICSIM_TMP AICSIM_COUNT) {
  const uint32_t width = aicsim::isa::library::CountOf(count, scale);
  AscendDequant<T, U, mode>(dst, src, scale, {1, src.GetSize(), width}, site);
}

template <class U, class T, bool transposed, class Scale>
void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scale& offset, const Scale& scale,
                     AICSIM_TMP uint32_t k, const AntiQuantShapeInfo& shape = {}, AICSIM_SITE) {
  AICSIM_USING;
  AntiQuantise(AICSIM_CALL(AscendAntiQuant), transposed, k, src.GetSize(), ScaleCount(scale, shape, src.GetSize()), dst,
               src, Either<T>(scale), Either<T>(offset));
}
template <class U, class T, bool transposed, class Scale>
void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scale& scale, AICSIM_TMP uint32_t k,
                     const AntiQuantShapeInfo& shape = {}, AICSIM_SITE) {
  AICSIM_USING;
  AntiQuantise(AICSIM_CALL(AscendAntiQuant), transposed, k, src.GetSize(), ScaleCount(scale, shape, src.GetSize()), dst,
               src, Either<T>(scale), {});
}

// ---- Moving

#define AICSIM_BROADCAST(Name)                                                                \
  template <class T, int32_t rank, int32_t, bool = false>                                     \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dst_shape[], \
            const uint32_t src_shape[], AICSIM_TMP AICSIM_SITE) {                             \
    aicsim::isa::library::Spread(AICSIM_CALL(Name), dst, src, rank, dst_shape, src_shape);    \
  }
AICSIM_BROADCAST(Broadcast)
AICSIM_BROADCAST(BroadCast)
#undef AICSIM_BROADCAST

template <class T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& pad, AICSIM_TMP const PadTiling& tiling,
         AICSIM_SITE) {
  AICSIM_USING;
  Repitch(AICSIM_CALL(Pad), {tiling.srcHeight, tiling.srcOriWidth, tiling.srcWidth}, dst, InBlocks<T>(tiling.srcWidth),
          src, Either<T>(pad.padValue), pad.leftPad, pad.rightPad);
}
template <class T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& pad,
           AICSIM_TMP const UnPadTiling& tiling, AICSIM_SITE) {
  const int64_t width = int64_t{tiling.srcWidth} - pad.rightPad;
  aicsim::isa::library::Repitch(AICSIM_CALL(UnPad), {tiling.srcHeight, width, tiling.srcWidth}, dst, width, src);
}

#define AICSIM_TRANSPOSE(Name)                                                                   \
  template <class T>                                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP TransposeType type, \
            const ConfusionTransposeTiling& tiling, AICSIM_SITE) {                               \
    aicsim::isa::library::Permute(AICSIM_CALL(Name), type, tiling, dst, src);                    \
  }
AICSIM_TRANSPOSE(Transpose)
AICSIM_TRANSPOSE(ConfusionTranspose)
#undef AICSIM_TRANSPOSE

template <const TransDataConfig& config, class T, class From, class To>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               AICSIM_TMP const TransDataParams<From, To>& layouts, AICSIM_SITE) {
  const auto [n, c, d, h, w] = std::get < config.srcFormat == DataFormat::NCDHW
                                   ? 0
                                   : 1 > (std::tie(layouts.srcLayout, layouts.dstLayout)).GetShape();
  const int64_t shape[] = {int64_t(n), int64_t(c), int64_t(d), int64_t(h), int64_t(w)};
  aicsim::isa::library::Reformat(AICSIM_CALL(TransData), config, shape, dst, src);
}

// ---- Sorting

template <class T, class U, bool = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dst_indices, const LocalTensor<T>& src,
          const LocalTensor<U>& src_indices, AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::Rank(AICSIM_CALL(Sort),
                             {{1, count, count}, count, config.isDescend, dst, dst_indices, src, src_indices});
}
template <class T, bool = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dst_indices, const LocalTensor<T>& src,
          AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::Rank(AICSIM_CALL(Sort), {{1, count, count}, count, config.isDescend, dst, dst_indices, src});
}
template <class T, bool = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::Rank(AICSIM_CALL(Sort), {{1, count, count}, count, config.isDescend, dst, {}, src});
}

template <class T, bool indexed = false, bool finishes = false, bool = false, TopKMode mode = TopKMode::TOPK_NORMAL,
          const TopKConfig& config = defaultTopKConfig>
void TopK(const LocalTensor<T>& dst, const LocalTensor<int32_t>& dst_indices, const LocalTensor<T>& src,
          const LocalTensor<int32_t>& src_indices, const LocalTensor<bool>& finished, AICSIM_TMP int32_t k,
          const TopkTiling&, const TopKInfo& shape, bool largest = true, AICSIM_SITE) {
  AICSIM_USING;
  const bool descending = config.order == TopKOrder::UNSET ? largest : config.order == TopKOrder::LARGEST;
  const bool small = mode == TopKMode::TOPK_NSMALL;
  Rank(AICSIM_CALL(TopK), {{shape.outter, shape.n, shape.inner},
                           k,
                           descending,
                           dst,
                           dst_indices,
                           src,
                           If(indexed, src_indices),
                           small ? shape.inner : 0,
                           If(finishes, finished),
                           !small});
}

}  // namespace AscendC
