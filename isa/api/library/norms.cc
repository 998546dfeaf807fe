// The library's normalisations, and Welford's running moments.
#include "isa/api/library/rows.h"

namespace aicsim::isa::library {
namespace {

Value Square(const Value& x) { return x * x; }

bool MayReuseItsSource(Function function) {
  using enum Function;
  return function == kLayerNorm || function == kDeepNorm || function == kGroupNorm || function == kLayerNormGrad ||
         function == kLayerNormGradBeta;
}

bool CheckNormRows(const Contract& c, const Rows& rows, const Operand& src) {
  c.RequireWholeBlocks("last axis", rows.pitch, src, rows.count);
  CheckBasicBlock(c, rows);
  c.Expect(!MayReuseItsSource(c.request.function) || c.request.reuses_source == c.reuses_floats(),
           "isReuseSource be false for float16");
  return c.InRange("last axis without its padding", rows.columns, 0, rows.pitch);
}

// Whether the call can go on.
bool DescribeNorm(Contract& c, const Norm& n) {
  const Function function = c.request.function;
  for (const Operand& parameter : {n.gamma, n.beta}) {
    if (Exists(parameter)) c.RequireDTypeOf("gamma or beta", parameter.dtype, n.src.dtype | DType::kF32);
  }
  if (!CheckNormRows(c, n.rows, n.src)) return false;
  const bool reuses = MayReuseItsSource(function) && c.reuses_floats();
  c.may_be_unaligned = n.of_one_row && !c.on_910b();
  c.Result("dst", n.dst).Summary("rstd", n.rstd);
  if (n.moments == Norm::Moments::kGiven) {
    c.Parameter("mean", n.mean).Parameter("variance", n.variance);
  } else {
    c.Summary("mean", n.mean).Summary("variance", n.variance);
  }
  c.Source("src", n.src, reuses ? InPlace::kWorks : InfoOf(function).in_place).GivenUpIf(reuses && c.on_910b());
  c.Source("gx", n.residual).Parameter("gamma", n.gamma).Parameter("beta", n.beta);
  return true;
}

Scratch NormScratch(const Contract& c, const Norm& n) {
  const Matrix matrix = MatrixOf(n.rows, n.src);
  const Matrix unpadded{matrix.rows, n.rows.columns, matrix.size};
  const int64_t gamma_size = Exists(n.gamma) ? Bytes(n.gamma.dtype) : 4;
  switch (c.request.function) {
    case Function::kLayerNormWithRstd:
    case Function::kLayerNormWithVariance:  // Its size function may have been told that it gives rstd.
      return c.table.LayerNormWithRstd(unpadded, gamma_size, true);
    case Function::kNormalize:
      return c.table.Normalize(unpadded, gamma_size);
    case Function::kRmsNorm:
      return c.table.RmsNorm(matrix);
    default:
      return c.table.LayerNorm(matrix, c.request.reuses_source);
  }
}

}  // namespace

void RunNorm(const Request& request, const Norm& n, int64_t planned_bytes, bool only_output) {
  Contract c(request, n.src.dtype);
  c.Expect(!only_output, "isOnlyOutput be false");
  c.Expect(request.function != Function::kDeepNorm || n.rows.pitch <= 2040, "its H be at most 2040");
  if (!DescribeNorm(c, n)) return;
  c.Takes(NormScratch(c, n), planned_bytes);
  Expansion e(c, DType::kF32);
  const bool given = n.moments == Norm::Moments::kGiven;
  const bool centred = n.moments != Norm::Moments::kAboutZero;
  for (const int64_t row : e.Times(n.rows.count)) {
    const auto load = [&](int64_t j) {
      Value x = e.Load(n.src, At(n.rows, row, j));
      if (Exists(n.residual)) x = x * n.alpha + e.Load(n.residual, At(n.rows, row, j));
      return x;
    };
    const Value mean = given ? e.Load(n.mean, row, 0) : centred ? MeanAcross(e, n.rows, load) : e.Constant(0);
    const auto deviation = [&](int64_t j) { return centred ? load(j) - mean : load(j); };
    const auto square = [&](int64_t j) { return Square(deviation(j)); };
    const Value variance = given ? e.Load(n.variance, row, 0) : MeanAcross(e, n.rows, square);
    const Value rstd = 1 / Sqrt(variance + n.epsilon);
    for (const int64_t j : Columns(e, n.rows)) {
      Value y = deviation(j) * rstd;
      if (Exists(n.gamma)) y = y * e.Load(n.gamma, j);
      e.Store(n.dst, At(n.rows, row, j), Exists(n.beta) ? y + e.Load(n.beta, j) : y);
    }
    CarryPadding(e, n.rows, n.dst, row, deviation);
    e.Put(n.rstd, row, rstd);
    if (given) continue;
    e.Put(n.mean, row, mean);
    e.Put(n.variance, row, variance);
  }
}

void NormOfColumns(const Request& request, const Norm& n, int64_t planned_bytes) {
  Contract c(request, n.src.dtype);
  if (!DescribeNorm(c, n)) return;
  c.Takes(c.table.BatchNorm(MatrixOf(n.rows, n.src), request.basic_block), planned_bytes);
  Expansion e(c, DType::kF32);
  for (const int64_t j : Columns(e, n.rows)) {
    const auto load = [&](int64_t row) { return e.Load(n.src, At(n.rows, row, j)); };
    const auto mean_down = [&](const auto& term, uint32_t id = __builtin_LINE()) {
      Value sum = e.Constant(0);
      for (const int64_t row : e.Times(n.rows.count, id)) sum = sum + term(row);
      return Averaged(sum, n.rows.count);
    };
    const Value mean = mean_down(load);
    const Value variance = mean_down([&](int64_t row) { return Square(load(row) - mean); });
    const Value rstd = 1 / Sqrt(variance + n.epsilon);
    for (const int64_t row : e.Times(n.rows.count)) {
      e.Store(n.dst, At(n.rows, row, j), (load(row) - mean) * rstd * e.Load(n.gamma, row, 0) + e.Load(n.beta, row, 0));
    }
    e.Store(n.mean, j, mean);
    e.Store(n.variance, j, variance);
  }
}

void NormOfGroups(const Request& request, const Norm& n, int64_t group_rows, int64_t channels, int64_t planned_bytes) {
  Contract c(request, n.src.dtype);
  if (!c.InRange("the channels of a group", group_rows, 1, channels) || !DescribeNorm(c, n)) return;
  for (const Operand& parameter : {n.gamma, n.beta}) {
    c.ExpectDomain(parameter, {1, channels, channels}, "gamma and beta lie within -100..100",
                   [](float x) { return x > 100; });
  }
  c.Takes(c.table.GroupNorm(MatrixOf(n.rows, n.src), group_rows, request.reuses_source), planned_bytes);
  Expansion e(c, DType::kF32);
  for (const int64_t group : e.Times(n.rows.count / group_rows)) {
    const int64_t first = group * group_rows;
    const auto mean_of = [&](const auto& term, uint32_t id = __builtin_LINE()) {
      Total total(e, Op::kAdd);
      for (const int64_t row : e.Times(group_rows, id)) {
        for (const int64_t j : Columns(e, n.rows)) total.Take(term(e.Load(n.src, At(n.rows, first + row, j))));
      }
      return Averaged(total.Overall(), group_rows * n.rows.columns);
    };
    const Value mean = mean_of([](const Value& x) { return x; });
    const Value variance = mean_of([&](const Value& x) { return Square(x - mean); });
    const Value rstd = 1 / Sqrt(variance + n.epsilon);
    for (const int64_t i : e.Times(group_rows)) {
      const int64_t row = first + i;
      const Value gain = rstd * e.Load(n.gamma, row % channels, 0);
      const Value beta = e.Load(n.beta, row % channels, 0);
      const auto result = [&](int64_t j) { return (e.Load(n.src, At(n.rows, row, j)) - mean) * gain + beta; };
      for (const int64_t j : Columns(e, n.rows)) e.Store(n.dst, At(n.rows, row, j), result(j));
      CarryPadding(e, n.rows, n.dst, row, result);
    }
    e.Put(n.mean, group, mean);
    e.Put(n.variance, group, variance);
  }
}

void NormGradient(const Request& request, const Norm& n, const Operand& dx, const Operand& dy, int64_t planned_bytes) {
  Contract c(request, n.src.dtype);
  if (!CheckNormRows(c, n.rows, n.src)) return;
  c.Result("outputPdX", dx).Result("resForGamma", n.dst);
  for (const auto& [name, source] : {std::pair("inputDy", dy), std::pair("inputX", n.src)}) {
    c.Source(name, source, {}, source.at.address == dx.at.address ? &dx : &n.dst).GivenUpIf(c.reuses_floats());
  }
  c.Parameter("inputMean", n.mean).Parameter("inputVariance", n.variance).Parameter("inputGamma", n.gamma);
  c.Takes(c.table.LayerNormGrad(MatrixOf(n.rows, n.src), request.reuses_source), planned_bytes);
  Expansion e(c, DType::kF32);
  for (const int64_t row : e.Times(n.rows.count)) {
    const Value mean = e.Load(n.mean, row, 0);
    const Value rstd = 1 / Sqrt(e.Load(n.variance, row, 0) + n.epsilon);
    const auto normalised = [&](int64_t j) { return (e.Load(n.src, At(n.rows, row, j)) - mean) * rstd; };
    const auto slope = [&](int64_t j) { return e.Load(dy, At(n.rows, row, j)) * e.Load(n.gamma, j); };
    const Value along = MeanAcross(e, n.rows, [&](int64_t j) { return slope(j) * normalised(j); });
    const Value shift = MeanAcross(e, n.rows, [&](int64_t j) { return slope(j) - normalised(j) * along; });
    for (const int64_t j : Columns(e, n.rows)) {
      const Value y = normalised(j);
      e.Store(dx, At(n.rows, row, j), (slope(j) - y * along - shift) * rstd);
      e.Store(n.dst, At(n.rows, row, j), y);
    }
    CarryPadding(e, n.rows, dx, row, normalised);
    CarryPadding(e, n.rows, n.dst, row, normalised);
  }
}

void ParameterGradients(const Request& request, const Rows& rows, const Operand& gamma, const Operand& beta,
                        const Operand& normalised, const Operand& dy, int64_t planned_bytes) {
  Contract c(request, dy.dtype);
  if (!CheckNormRows(c, rows, dy)) return;
  c.Result("outputPdGamma", gamma).Result("outputPdBeta", beta);
  for (const auto& [name, source] : {std::pair("resForGamma", normalised), std::pair("inputDy", dy)}) {
    c.Source(name, source, {}, source.at.address == gamma.at.address ? &gamma : &beta);
  }
  c.GivenUpIf(c.on_910b() && c.reuses_floats());
  c.Takes(c.table.LayerNormGradBeta(MatrixOf(rows, dy)), planned_bytes);
  Expansion e(c, DType::kF32);
  for (const int64_t j : Columns(e, rows)) {
    Value of_gamma = e.Constant(0);
    Value of_beta = e.Constant(0);
    for (const int64_t row : e.Times(rows.count)) {
      const Value slope = e.Load(dy, At(rows, row, j));
      of_gamma = of_gamma + slope * e.Load(normalised, At(rows, row, j));
      of_beta = of_beta + slope;
    }
    e.Store(gamma, j, of_gamma);
    e.Store(beta, j, of_beta);
  }
}

// ---- Welford's running moments

void UpdateMoments(const Request& request, const Moments& dst, const Moments& src, const Operand& x,
                   const AscendC::WelfordUpdateParam& params, bool in_place) {
  Contract c(request, x.dtype);
  c.Expect(params.rnLength == 1, "its rnLength be 1");
  c.ExpectMultiple("abLength", params.abLength, BlockElements(x));
  c.Expect(params.abComputeLength != 0, "its abComputeLength be above 0");
  c.Result("outputMean", dst.mean).Result("outputVariance", dst.squares);
  c.Source("inputMean", src.mean).Source("inputVariance", src.squares, {}, &dst.squares);
  c.Source("inputX", x, InPlace::kUnknown).GivenUpIf(c.on_910b() && c.reuses_floats());
  c.Takes(c.table.WelfordUpdate(params.abComputeLength, Bytes(x.dtype), request.reuses_source));
  Expansion e(c, DType::kF32);
  const int64_t count = params.abComputeLength;
  for (const int64_t i : e.Vectors(count)) {
    const Value sample = e.Load(x, i);
    const Value old_mean = e.Load(src.mean, i);
    const Value step = sample - old_mean;
    const Value mean = old_mean + step * params.nRec;
    e.Store(dst.squares, i, e.Load(src.squares, i) + step * (sample - mean));
    e.Store(dst.mean, i, mean);
  }
  if (in_place && dst.mean.at.address == src.mean.at.address) return;
  e.Copy(dst.mean, count, src.mean, count, {{params.abLength - count, 1, 1}});
  e.Copy(dst.squares, count, src.squares, count, {{params.abLength - count, 1, 1}});
}

void MergeMoments(const Request& request, const Moments& dst, const Moments& src, const Operand& counts,
                  const AscendC::WelfordFinalizePara& p) {
  Contract c(request, src.mean.dtype);
  c.ExpectMultiple("abLength", p.abLength, BlockElements(src.mean));
  if (!Exists(counts)) {
    c.Expect(p.headCountLength + p.tailCountLength == p.abLength,
             "headCountLength and tailCountLength add up to abLength");
    c.Expect(!c.on_910b() || p.tailCount != 0 || p.tailCountLength == 0, "tailCountLength be 0 if tailCount is");
  }
  c.Summary("outputMean", dst.mean).Summary("outputVariance", dst.squares);
  c.Source("inputMean", src.mean).Source("inputVariance", src.squares).Source("counts", counts);
  c.Takes(c.table.WelfordFinalize(p.abLength));
  const bool corrected = request.function == Function::kCorrectedWelfordFinalize;
  Expansion e(c, DType::kF32);
  const Rows all{1, p.abLength};
  const bool even = !Exists(counts) && (p.tailCountLength == 0 || p.tailCount == 0);
  const auto count = [&](int64_t i) {
    if (Exists(counts)) return e.Load(counts, i);
    return even ? e.Constant(p.rnLength)
                : Where(e.Indices(i) < p.headCountLength, e.Constant(p.headCount), p.tailCount);
  };
  const auto weighted = [&](int64_t i) { return even ? e.Load(src.mean, i) : e.Load(src.mean, i) * count(i); };
  const Value mean = Across(e, all, Op::kAdd, weighted) * (even ? p.abRec : p.rRec);
  const auto squares = [&](int64_t i) {
    return e.Load(src.squares, i) + Square(e.Load(src.mean, i) - mean) * count(i);
  };
  e.Put(dst.squares, 0, Across(e, all, Op::kAdd, squares) * (corrected ? p.rRecWithCorrection : p.rRec));
  e.Put(dst.mean, 0, mean);
}

}  // namespace aicsim::isa::library
