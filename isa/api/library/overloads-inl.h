// The functions that may take a buffer for their scratch, at AICSIM_TMP. library.h includes this once for each form.

namespace AscendC {

// ---- Element by element. Without a count, a call covers its first source.

#define AICSIM_UNARY(Name, Formula, request, ...)                                            \
  template <class T, __VA_ARGS__>                                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP AICSIM_COUNT) { \
    AICSIM_USING;                                                                            \
    Map(request, formula::Formula, CountOf(count, src), dst, src);                           \
  }
#define AICSIM_PLAIN(Name) AICSIM_UNARY(Name, Name, AICSIM_WITH(Name, reuse), bool reuse = false)
#define AICSIM_CHOICE(Name, Special, ALGORITHM, usual)                                              \
  AICSIM_UNARY(Name, Name, AICSIM_FORM(config.algo == Name##Algo::ALGORITHM, Special, Name, reuse), \
               bool reuse = false, const Name##Config& config = usual)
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
AICSIM_CHOICE(Atan, PolynomialAtan, POLYNOMIAL_APPROXIMATION, defaultAtanConfig)
AICSIM_CHOICE(Cos, ReducedCos, RADIAN_REDUCTION, defaultCosConfig)
AICSIM_CHOICE(Erf, PiecewiseErf, SUBSECTION_POLYNOMIAL_APPROXIMATION, defaultErfConfig)
AICSIM_CHOICE(Sin, ReducedSin, RADIAN_REDUCTION, defaultSinConfig)
AICSIM_CHOICE(Tanh, CompensatedTanh, SUBSECTION_COMPENSATION, DEFAULT_TANH_CONFIG)
AICSIM_UNARY(Round, Rint, AICSIM_CALL(Round), bool = false)
AICSIM_UNARY(Gelu, Gelu, AICSIM_CALL(Gelu), bool = false, bool = false)
AICSIM_UNARY(FasterGelu, FasterGelu, AICSIM_CALL(FasterGelu), bool = false, bool = false)
AICSIM_UNARY(FasterGeluV2, FasterGeluV2, AICSIM_CALL(FasterGeluV2), bool = false, bool = false)
#undef AICSIM_CHOICE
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
  constexpr bool kPrecise = config.algo == PowerAlgo::DOUBLE_FLOAT_TECH;
  Map(AICSIM_FORM(kPrecise, PrecisePower, Power, false), kPrecise ? formula::PrecisePower : formula::Power,
      count == kWhole ? SizeOf(base, SizeOf(exponent)) : count, dst, Either<T>(base), Either<T>(exponent));
}

template <class T, bool = false, const FmodConfig& config = DEFAULT_FMOD_CONFIG>
void Fmod(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, AICSIM_TMP AICSIM_COUNT) {
  AICSIM_USING;
  constexpr bool kIterates = config.algo == FmodAlgo::ITERATION_COMPENSATION;
  Remainder(AICSIM_FORM(kIterates, IteratedFmod, Fmod, false), kIterates ? config.iterationNum + 1 : 2,
            CountOf(count, src0), dst, src0, src1);
}

template <const FmaConfig& = DEFAULT_FMA_CONFIG, class T>
void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, const LocalTensor<T>& src2,
         AICSIM_TMP int64_t count, AICSIM_SITE) {
  AICSIM_USING;
  Map(AICSIM_CALL(Fma), formula::MultiplyAdd, count, dst, src0, src1, src2);
}

template <class T, uint8_t terms, bool reuse = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::TaylorExp(AICSIM_FORM(terms != 0, TaylorExp, Exp, reuse), terms, count, dst, src);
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

#define AICSIM_REDUCE(Name)                                                                                        \
  template <class T, class Axes, bool reuse = false>                                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP const uint32_t shape[], bool padded,  \
            AICSIM_SITE) {                                                                                         \
    ReduceByPattern(AICSIM_WITH(Name, reuse), std::is_same_v<Axes, Pattern::Reduce::AR>, shape, padded, dst, src); \
  }
AICSIM_REDUCE(ReduceSum)
AICSIM_REDUCE(ReduceMean)
AICSIM_REDUCE(ReduceProd)
AICSIM_REDUCE(ReduceMax)
AICSIM_REDUCE(ReduceMin)
AICSIM_REDUCE(ReduceAny)
AICSIM_REDUCE(ReduceAll)
#undef AICSIM_REDUCE

template <class T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP const SumParams& shape, AICSIM_SITE) {
  AICSIM_USING;
  SumRows(AICSIM_CALL(Sum), aicsim::isa::kDType<T>, {shape.outter, shape.n, shape.inner}, dst, src);
}
template <class T, class Sums = T, bool = false, bool = false, int32_t = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP const MeanParams& shape, AICSIM_SITE) {
  AICSIM_USING;
  SumRows(AICSIM_CALL(Mean), aicsim::isa::kDType<Sums>, {shape.outter, shape.n, shape.inner}, dst, src);
}
template <class T, bool reuse = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                  AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::SumOfXors(AICSIM_WITH(ReduceXorSum, reuse), count, dst, src0, src1);
}
template <class T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row, const LocalTensor<T>& src,
            AICSIM_TMP const CumSumInfo& shape, AICSIM_SITE) {
  AICSIM_USING;
  Accumulate(AICSIM_FORM(config.algorithm == CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY, SklanskyCumSum, CumSum, false),
             config.isLastAxis, {shape.outter, shape.inner, shape.inner}, dst, If(config.outputLastRow, last_row), src);
}

// ---- Softmax. The values of rows, of type U, may be wider than the elements.

#define AICSIM_OPTIONS \
  bool reuse = false, bool basic = false, bool fractal = false, const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG
#define AICSIM_SHAPE AICSIM_TMP const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}, AICSIM_SITE
#define AICSIM_COMPACT (config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC)

template <class T, AICSIM_OPTIONS, class U>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max, const LocalTensor<T>& src,
             AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_WITH(SoftMax, reuse, basic),
             {RowsOf(shape, src, fractal), Softmax::Result::kShare, dst, src, sum, max, {}, {}, {}, {}, AICSIM_COMPACT},
             tiling);
}
template <class T, bool reuse = false, bool basic = false, const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_WITH(SoftMax, reuse, basic), {RowsOf(shape, src), Softmax::Result::kShare, dst, src}, tiling);
}
template <class T, AICSIM_OPTIONS, class U>
void SimpleSoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                   const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_WITH(SimpleSoftMax, reuse, basic),
             {RowsOf(shape, src, fractal), Softmax::Result::kShare, dst, src, {}, {}, sum, max}, tiling);
}
// The logarithm is decimal, as documented.
template <class T, bool = false, bool fractal = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_CALL(LogSoftMax), {RowsOf(shape, src, fractal), Softmax::Result::kLogShare, dst, src, sum, max},
             tiling);
}

template <class T, bool reuse = false, bool basic = false, class U>
void SoftmaxFlash(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                  const LocalTensor<T>& src, const LocalTensor<T>& rescale, const LocalTensor<U>& old_sum,
                  const LocalTensor<U>& old_max, AICSIM_TMP const SoftMaxTiling& tiling, bool update = false,
                  const SoftMaxShapeInfo& shape = {}, AICSIM_SITE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_WITH(SoftmaxFlash, reuse, basic),
             {RowsOf(shape, src), Softmax::Result::kShare, dst, src, sum, max, If(update, old_sum), If(update, old_max),
              rescale},
             tiling);
}
template <class T, bool update = false, AICSIM_OPTIONS, class U>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& rescale, const LocalTensor<U>& old_sum,
                    const LocalTensor<U>& old_max, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_WITH(SoftmaxFlashV2, reuse, basic),
             {RowsOf(shape, src, fractal),
              Softmax::Result::kExponential,
              dst,
              src,
              sum,
              max,
              If(update, old_sum),
              If(update, old_max),
              rescale,
              {},
              AICSIM_COMPACT},
             tiling);
}
template <class T, bool update = false, AICSIM_OPTIONS>
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& own_max, const LocalTensor<T>& sum,
                    const LocalTensor<T>& max, const LocalTensor<T>& src, const LocalTensor<T>& rescale,
                    const LocalTensor<T>& old_sum, const LocalTensor<T>& old_max, AICSIM_SHAPE) {
  AICSIM_USING;
  RunSoftmax(AICSIM_WITH(SoftmaxFlashV2, reuse, basic),
             {RowsOf(shape, src), Softmax::Result::kExponential, dst, src, sum, max, If(update, old_sum),
              If(update, old_max), rescale, own_max, AICSIM_COMPACT},
             tiling);
}
template <class T, class U, bool update = false, AICSIM_OPTIONS>
void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<U>& mean, const LocalTensor<U>& sum,
                    const LocalTensor<U>& max, const LocalTensor<T>& src, const LocalTensor<T>& rescale,
                    const LocalTensor<U>& old_mean, const LocalTensor<U>& old_sum, const LocalTensor<U>& old_max,
                    AICSIM_TMP const SoftMaxTiling& tiling, const SoftMaxParams& params, AICSIM_SITE) {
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
                    mean, If(update, old_mean), params, tiling);
}

template <class T, bool = false, bool fractal = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 AICSIM_TMP const SoftMaxTiling& tiling, bool only_sums = false, const SoftMaxShapeInfo& shape = {},
                 AICSIM_SITE) {
  AICSIM_USING;
  SoftmaxGradient(AICSIM_CALL(SoftmaxGrad), only_sums, RowsOf(shape, src, fractal), dst, grad, src, tiling);
}
template <class T, bool basic = false, bool fractal = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src, AICSIM_SHAPE) {
  AICSIM_USING;
  SoftmaxGradient(AICSIM_WITH(SoftmaxGradFront, false, basic), true, RowsOf(shape, src, fractal), dst, grad, src,
                  tiling);
}

#undef AICSIM_OPTIONS
#undef AICSIM_SHAPE
#undef AICSIM_COMPACT

// ---- Normalisation

template <class T, bool reuse = false>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               AICSIM_TMP float epsilon, const LayerNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_WITH(LayerNorm, reuse),
          {RowsOf(tiling), Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance},
          int64_t{4} * tiling.tmpBufSize);
}
template <class U, class T, bool = false, const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& spread,
               const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               AICSIM_TMP const LayerNormPara& shape, const LayerNormSeparateTiling&, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_FORM(config.isOutputRstd, LayerNormWithRstd, LayerNormWithVariance, false),
          {{shape.aLength, shape.rLength, InBlocks<T>(shape.rLength)},
           Norm::Moments::kComputed,
           epsilon,
           dst,
           src,
           If(!config.isNoGamma, gamma),
           If(!config.isNoBeta, beta),
           If(!config.isOnlyOutput, mean),
           If(!config.isOnlyOutput && !config.isOutputRstd, spread),
           If(!config.isOnlyOutput && config.isOutputRstd, spread)},
          0, config.isOnlyOutput);
}
template <class U, class T, bool = false, const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
               const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, AICSIM_TMP float epsilon, const NormalizePara& shape, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_CALL(Normalize),
          {{shape.aLength, shape.rLength, shape.rLengthWithPadding},
           Norm::Moments::kGiven,
           epsilon,
           dst,
           src,
           If(!config.isNoGamma, gamma),
           If(!config.isNoBeta, beta),
           mean,
           variance,
           If(!config.isOnlyOutput, rstd),
           {},
           1,
           config.aLength == 1},
          0, config.isOnlyOutput);
}
template <class T, bool basic = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             AICSIM_TMP float epsilon, const RmsNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(AICSIM_WITH(RmsNorm, false, basic), {RowsOf(tiling), Norm::Moments::kAboutZero, epsilon, dst, src, gamma});
}
template <class T, bool reuse = false, bool basic = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
              const LocalTensor<T>& src, const LocalTensor<T>& residual, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, AICSIM_TMP float alpha, float epsilon, const DeepNormTiling& tiling,
              AICSIM_SITE) {
  AICSIM_USING;
  RunNorm(
      AICSIM_WITH(DeepNorm, reuse, basic),
      {RowsOf(tiling), Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance, {}, residual, alpha},
      int64_t{4} * tiling.tmpBufSize);
}
template <class T, bool reuse = false, bool basic = false>
void BatchNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               AICSIM_TMP float epsilon, const BatchNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  const Rows rows{tiling.originalBLength, tiling.meanVarSize, tiling.meanVarSize};
  NormOfColumns(AICSIM_WITH(BatchNorm, reuse, basic),
                {rows, Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance}, tiling.scratch_bytes);
}
template <class T, bool reuse = false>
void GroupNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
               const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,
               AICSIM_TMP float epsilon, const GroupNormTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  const Rows rows{int64_t{tiling.n} * tiling.c, tiling.hw, tiling.hwAlignSize};
  NormOfGroups(AICSIM_WITH(GroupNorm, reuse),
               {rows, Norm::Moments::kComputed, epsilon, dst, src, gamma, beta, mean, variance}, tiling.d, tiling.c,
               tiling.scratch_bytes);
}
template <class T, bool reuse = false>
void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,
                   const LocalTensor<T>& src, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                   const LocalTensor<T>& gamma, AICSIM_TMP float epsilon, const LayerNormGradTiling& tiling,
                   const LayerNormGradShapeInfo& = {}, AICSIM_SITE) {
  AICSIM_USING;
  NormGradient(AICSIM_WITH(LayerNormGrad, reuse),
               {RowsOf(tiling), Norm::Moments::kGiven, epsilon, normalised, src, gamma, {}, mean, variance}, dx, dy,
               tiling.stackBufferSize);
}
template <class T, bool reuse = false>
void LayerNormGradBeta(const LocalTensor<T>& gamma, const LocalTensor<T>& beta, const LocalTensor<T>& normalised,
                       const LocalTensor<T>& dy, AICSIM_TMP const LayerNormGradBetaTiling& tiling, AICSIM_SITE) {
  AICSIM_USING;
  ParameterGradients(AICSIM_WITH(LayerNormGradBeta, reuse), RowsOf(tiling), gamma, beta, normalised, dy,
                     tiling.stackBufferSize);
}

#define AICSIM_MOMENTS                                                                                \
  const LocalTensor<float>&mean, const LocalTensor<float>&squares, const LocalTensor<float>&old_mean, \
      const LocalTensor<float>&old_squares
template <class T, class = float, bool reuse = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(AICSIM_MOMENTS, const LocalTensor<T>& src, AICSIM_TMP const WelfordUpdateParam& params,
                   AICSIM_SITE) {
  aicsim::isa::library::UpdateMoments(AICSIM_WITH(WelfordUpdate, reuse), {mean, squares}, {old_mean, old_squares}, src,
                                      params, config.isInplace);
}
template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(AICSIM_MOMENTS, AICSIM_TMP const WelfordFinalizePara& params, AICSIM_SITE) {
  aicsim::isa::library::MergeMoments(AICSIM_FORM(config.isCorrection, CorrectedWelfordFinalize, WelfordFinalize, false),
                                     {mean, squares}, {old_mean, old_squares}, {}, params);
}
template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
void WelfordFinalize(AICSIM_MOMENTS, const LocalTensor<int32_t>& counts, AICSIM_TMP const WelfordFinalizePara& params,
                     AICSIM_SITE) {
  aicsim::isa::library::MergeMoments(AICSIM_FORM(config.isCorrection, CorrectedWelfordFinalize, WelfordFinalize, false),
                                     {mean, squares}, {old_mean, old_squares}, counts, params);
}
#undef AICSIM_MOMENTS

// ---- Quantisation

template <const QuantizeConfig& config, class T, class U, class Scale, class Offset>
void Quantize(const LocalTensor<T>& dst, const LocalTensor<U>& src, AICSIM_TMP const Scale& scale, const Offset& offset,
              const QuantizeParams& shape, AICSIM_SITE) {
  AICSIM_USING;
  ScaleByPolicy(AICSIM_CALL(Quantize), config, {shape.m, shape.n, shape.m * shape.n, shape.groupSize}, dst, src,
                Either<float>(scale), Either<float>(offset));
}
#define AICSIM_UNQUANTIZE(Name)                                                                             \
  template <const Name##Config& config, class T, class U, class Scale, class Offset>                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Scale& scale, const Offset& offset, \
            AICSIM_TMP const Name##Params& shape, AICSIM_SITE) {                                            \
    AICSIM_USING;                                                                                           \
    ScaleByPolicy(AICSIM_CALL(Name), {config.policy, config.hasOffset, RoundMode::CAST_RINT, config.kDim},  \
                  {shape.m, shape.n, shape.m * shape.n, shape.groupSize}, dst, src, Either<float>(scale),   \
                  Either<float>(offset));                                                                   \
  }
AICSIM_UNQUANTIZE(Dequantize)
AICSIM_UNQUANTIZE(AntiQuantize)
#undef AICSIM_UNQUANTIZE

template <class T, class U, class S, bool = false, const AscendQuantConfig& config, const AscendQuantPolicy& policy,
          class Offset>
void AscendQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, AICSIM_TMP const LocalTensor<S>& scale,
                 const Offset& offset, const AscendQuantParam& shape, AICSIM_SITE) {
  AICSIM_USING;
  ScaleByPolicy(AICSIM_CALL(AscendQuantByPolicy), {policy, config.hasOffset, config.roundMode, config.kDim}, shape, dst,
                src, scale, Either<float>(offset));
}
// Its offset is reserved, and unused.
template <class T, class U, class S, const AscendDeQuantConfig& config, const AscendDeQuantPolicy& policy>
void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scale,
                   const LocalTensor<S>&, AICSIM_TMP const AscendDeQuantParam& shape, AICSIM_SITE) {
  ScaleByPolicy(AICSIM_CALL(AscendDequantByPolicy), {policy, false, RoundMode::CAST_RINT, config.kDim}, shape, dst, src,
                scale, {});
}
template <class T, class U, class S, const AscendAntiQuantConfig& config, const AscendAntiQuantPolicy& policy>
void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scale,
                     const LocalTensor<S>& offset, AICSIM_TMP const AscendAntiQuantParam& shape, AICSIM_SITE) {
  const int32_t k_axis = config.isTranspose ? 1 - config.kDim : config.kDim;
  ScaleByPolicy(AICSIM_CALL(AscendAntiQuantByPolicy), {policy, config.hasOffset, RoundMode::CAST_RINT, k_axis}, shape,
                dst, src, scale, offset);
}

// Each form comes with the source's type first, and with the result's.
#define AICSIM_QUANT(Result, Form, settings, ...)                                                                     \
  template <__VA_ARGS__>                                                                                              \
  void AscendQuant(const LocalTensor<Result>& dst, const LocalTensor<T>& src, AICSIM_TMP float scale, float offset,   \
                   AICSIM_COUNT) {                                                                                    \
    AICSIM_USING;                                                                                                     \
    count = FixedOr(CountOf(count, src), settings);                                                                   \
    Quantise(AICSIM_CALL(Form), count, count, count, dst, src, Either<float>(scale), Either<float>(offset));          \
  }                                                                                                                   \
  template <__VA_ARGS__>                                                                                              \
  void AscendQuant(const LocalTensor<Result>& dst, const LocalTensor<T>& src, AICSIM_TMP const LocalTensor<T>& scale, \
                   float offset, int64_t width = aicsim::isa::library::kWhole, AICSIM_COUNT) {                        \
    AICSIM_USING;                                                                                                     \
    width = CountOf(width, scale);                                                                                    \
    Quantise(AICSIM_CALL(Form), FixedOr(CountOf(count, src), settings), width, width, dst, src, scale,                \
             Either<float>(offset));                                                                                  \
  }                                                                                                                   \
  template <__VA_ARGS__>                                                                                              \
  void AscendQuant(const LocalTensor<Result>& dst, const LocalTensor<T>& src, AICSIM_TMP const LocalTensor<T>& scale, \
                   const LocalTensor<T>& offset, int64_t width = aicsim::isa::library::kWhole,                        \
                   int64_t offsets = aicsim::isa::library::kWhole, AICSIM_COUNT) {                                    \
    AICSIM_USING;                                                                                                     \
    Quantise(AICSIM_CALL(Form), FixedOr(CountOf(count, src), settings), CountOf(width, scale),                        \
             CountOf(offsets, offset), dst, src, scale, offset);                                                      \
  }
AICSIM_QUANT(int8_t, AscendQuant, config, class T, bool = false,
             const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG)
AICSIM_QUANT(U, AscendQuantToAny, ASCEND_QUANT_DEFAULT_CFG, class U, class T, bool = false)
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
  Dequantise(AICSIM_CALL(AscendDequant), mode, {1, src.GetSize(), width}, dst, src, scale);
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

#define AICSIM_BROADCAST(Name)                                                                        \
  template <class T, int32_t rank, int32_t axis, bool = false>                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dst_shape[],         \
            const uint32_t src_shape[], AICSIM_TMP AICSIM_SITE) {                                     \
    aicsim::isa::library::Spread(AICSIM_CALL(Broadcast), dst, src, rank, axis, dst_shape, src_shape); \
  }
AICSIM_BROADCAST(Broadcast)
AICSIM_BROADCAST(BroadCast)
#undef AICSIM_BROADCAST

template <class T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& pad, AICSIM_TMP const PadTiling& tiling,
         AICSIM_SITE) {
  AICSIM_USING;
  PadRows(AICSIM_CALL(Pad), {tiling.srcHeight, tiling.srcOriWidth, tiling.srcWidth}, dst, src, Either<T>(pad.padValue),
          pad.leftPad, pad.rightPad);
}
template <class T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& pad,
           AICSIM_TMP const UnPadTiling& tiling, AICSIM_SITE) {
  const int64_t width = int64_t{tiling.srcWidth} - pad.rightPad;
  aicsim::isa::library::TrimRows(AICSIM_CALL(UnPad), {tiling.srcHeight, width, tiling.srcWidth}, dst, src);
}

#define AICSIM_TRANSPOSE(Name)                                                                   \
  template <class T>                                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP TransposeType type, \
            const ConfusionTransposeTiling& tiling, AICSIM_SITE) {                               \
    aicsim::isa::library::Permute(AICSIM_CALL(Transpose), type, tiling, dst, src);               \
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

template <class T, class U, bool reuse = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dst_indices, const LocalTensor<T>& src,
          const LocalTensor<U>& src_indices, AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::Rank(AICSIM_FORM(config.type == SortType::MERGE_SORT, MergeSort, RadixSort, reuse),
                             {{1, count, count}, count, config.isDescend, dst, dst_indices, src, src_indices});
}
template <class T, bool reuse = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dst_indices, const LocalTensor<T>& src,
          AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::Rank(AICSIM_FORM(config.type == SortType::MERGE_SORT, MergeSort, RadixSort, reuse),
                             {{1, count, count}, count, config.isDescend, dst, dst_indices, src});
}
template <class T, bool reuse = false, const SortConfig& config = DEFAULT_SORT_CONFIG>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_TMP int64_t count, AICSIM_SITE) {
  aicsim::isa::library::Rank(AICSIM_FORM(config.type == SortType::MERGE_SORT, MergeSort, RadixSort, reuse),
                             {{1, count, count}, count, config.isDescend, dst, {}, src});
}

template <class T, bool indexed = false, bool finishes = false, bool reuse = false,
          TopKMode mode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>
void TopK(const LocalTensor<T>& dst, const LocalTensor<int32_t>& dst_indices, const LocalTensor<T>& src,
          const LocalTensor<int32_t>& src_indices, const LocalTensor<bool>& finished, AICSIM_TMP int32_t k,
          const TopkTiling&, const TopKInfo& shape, bool largest = true, AICSIM_SITE) {
  AICSIM_USING;
  const bool descending = config.order == TopKOrder::UNSET ? largest : config.order == TopKOrder::LARGEST;
  const bool small = mode == TopKMode::TOPK_NSMALL;
  Rank(AICSIM_FORM(config.algo == TopKAlgo::RADIX_SELECT, RadixTopK, TopK, reuse),
       {{shape.outter, shape.n, shape.inner},
        k,
        descending,
        dst,
        dst_indices,
        src,
        If(indexed, src_indices),
        small ? shape.inner : 0,
        If(finishes, finished),
        !small,
        config.sorted});
}

}  // namespace AscendC
