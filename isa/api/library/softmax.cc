// The library's softmax functions.
#include "isa/api/library/rows.h"
#include "isa/api/vector/engine.h"

namespace aicsim::isa::library {
namespace {

// Softmax's values of each row: a block apiece, or one element.
class RowValues {
 public:
  RowValues(Expansion& e, int64_t row, bool compact) : e_(e), row_(row), compact_(compact) {}

  Value Get(const Operand& from) const { return e_.Load(from, row_ * Width(from), 0); }
  void Set(const Operand& to, const Value& value) const { e_.Put(to, row_ * Width(to), value, Width(to)); }

 private:
  int64_t Width(const Operand& tensor) const { return compact_ ? 1 : BlockElements(tensor); }

  Expansion& e_;
  int64_t row_;
  bool compact_;
};

// Stores a row's sum and maximum, taking in those of the earlier columns if there are any. It gives the sum.
Value KeepTotals(const RowValues& values, const Softmax& s, Value sum, const Value& max, const Value& old_max) {
  if (Exists(s.old_sum)) {
    const Value rescale = Exp(old_max - max);
    const Value earlier = rescale * values.Get(s.old_sum);
    sum = earlier + sum;
    values.Set(s.rescale, s.result == Softmax::Result::kShare ? earlier / sum : rescale);
  }
  values.Set(s.sum, sum);
  values.Set(s.max, max);
  return sum;
}

bool CheckSoftmaxRows(const Contract& c, const Rows& rows, const Operand& src) {
  c.RequireWholeBlocks("srcK", rows.pitch, src, rows.count);
  CheckBasicBlock(c, rows, kVectorBytes / Bytes(src.dtype));
  return c.InRange("oriSrcK", rows.columns, 0, rows.pitch);
}

// The vendor's call makes its own tiling if it is given one for another shape.
int64_t PlannedRows(const SoftMaxTiling& tiling, const Rows& rows) {
  return tiling.srcM == rows.count && tiling.srcK == rows.pitch ? tiling.splitM : 0;
}

Scratch SoftmaxScratch(const Contract& c, const Softmax& s) {
  const Matrix matrix = MatrixOf(s.rows, s.src);
  const FlashOptions options{Bytes(s.sum.dtype), Exists(s.old_sum), c.request.basic_block, s.compact};
  switch (c.request.function) {
    case Function::kSimpleSoftMax:
      return c.table.SimpleSoftmax(matrix);
    case Function::kSoftmaxFlash:
      return c.table.Flash(matrix, options.updates);
    case Function::kSoftmaxFlashV2:
      return c.table.FlashV2(matrix, options);
    case Function::kSoftmaxFlashV3:
      return c.table.FlashV3(matrix, options);
    default:
      return c.table.Softmax(matrix);
  }
}

// Whether the call can go on.
bool DescribeSoftmax(Contract& c, const Softmax& s, const SoftMaxTiling& tiling) {
  const Function function = c.request.function;
  for (const Operand& sums : {s.sum, s.old_sum}) {
    if (Exists(sums)) c.RequireDTypeOf("sum", sums.dtype, s.src.dtype | DType::kF32);
  }
  if (!CheckSoftmaxRows(c, s.rows, s.src)) return false;
  if (Exists(s.own_max) && !s.compact) {
    c.Report(FaultKind::kConstraint, "SoftmaxFlashV2 with an outReduceMax does nothing in the mode SOFTMAX_NORMAL",
             "give it a SoftmaxConfig whose mode is SOFTMAX_OUTPUT_WITHOUT_BRC");
    return false;
  }
  c.Expect(!s.compact || (function == Function::kSoftmaxFlashV2 && !s.rows.fractal), "its mode here be SOFTMAX_NORMAL");
  if (function == Function::kLogSoftMax && s.src.dtype == DType::kF32 && !s.rows.fractal) {
    c.ExpectDomain(s.src, s.rows, "its source lie within -2^31..2^31", [](float x) { return x > 0x1p31F; });
  }

  c.Result("dst", s.dst).Result("sum", s.sum).Result("max", s.max).Result("outReduceMax", s.own_max);
  if (Exists(s.old_sum)) c.Result("expMax", s.rescale);
  c.Source("src", s.src).GivenUpIf(function == Function::kSoftMax && c.reuses_floats() && !s.rows.fractal);
  c.Source("inSum", s.old_sum, {}, &s.sum).Source("inMax", s.old_max, {}, &s.max);
  const Scratch scratch = SoftmaxScratch(c, s);
  const bool by_tiling = function != Function::kSimpleSoftMax && function != Function::kSoftmaxFlashV2;
  c.Takes(scratch, by_tiling ? PlannedRows(tiling, s.rows) * scratch.least : 0);
  return true;
}

}  // namespace

Rows SoftmaxRows(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& of_source, bool fractal) {
  if (given.srcM != 0 && given.srcK != 0) return {given.srcM, given.oriSrcK, given.srcK, fractal};
  if (of_source.shapeDim == 0) NotModelled("a softmax whose source has no shape, given or set,", {});
  const int64_t pitch = of_source.shape[of_source.shapeDim - 1];
  return {static_cast<int64_t>(GetShapeSize(of_source)) / std::max<int64_t>(pitch, 1),
          of_source.originalShape[of_source.originalShapeDim - 1], pitch, fractal};
}

void RunSoftmax(const Request& request, const Softmax& s, const SoftMaxTiling& tiling) {
  Contract c(request, s.src.dtype);
  if (!DescribeSoftmax(c, s, tiling)) return;
  Expansion e(c, DType::kF32);
  const bool given = Exists(s.old_max) && !Exists(s.max);
  for (const int64_t row : e.Times(s.rows.count)) {
    const RowValues values(e, row, s.compact);
    const auto load = [&](int64_t j) { return e.Load(s.src, At(s.rows, row, j)); };
    const Value own_max = given ? values.Get(s.old_max) : Across(e, s.rows, Op::kMax, load);
    const Value old_max = Exists(s.old_max) ? values.Get(s.old_max) : own_max;
    const Value max = Exists(s.old_max) ? Max(own_max, old_max) : own_max;
    const auto exponential = [&](int64_t j) {
      const Value result = Apply(Op::kExpSub, load(j), max);
      if (s.result == Softmax::Result::kExponential) e.Store(s.dst, At(s.rows, row, j), result);
      return result;
    };
    const Value sum =
        given ? values.Get(s.old_sum) : KeepTotals(values, s, Across(e, s.rows, Op::kAdd, exponential), max, old_max);
    const auto result = [&](int64_t j) {
      Value y = Apply(Op::kExpSub, load(j), max);
      if (s.result != Softmax::Result::kExponential) y = y / sum;
      if (s.result == Softmax::Result::kLogShare) y = formula::Log10(y);
      return y;
    };
    if (s.result != Softmax::Result::kExponential) {
      for (const int64_t j : Columns(e, s.rows)) e.Store(s.dst, At(s.rows, row, j), result(j));
    }
    CarryPadding(e, s.rows, s.dst, row, result);
    if (Exists(s.old_max)) values.Set(s.own_max, own_max);
  }
}

void RunShiftedSoftmax(const Request& request, const Softmax& s, const Operand& mean, const Operand& old_mean,
                       const AscendC::SoftMaxParams& params, const SoftMaxTiling& tiling) {
  Contract c(request, s.src.dtype);
  c.RequireDTypeOf("sum", s.sum.dtype, DType::kF32);
  if (!DescribeSoftmax(c, s, tiling)) return;
  c.Result("mean", mean).Source("inMean", old_mean, {}, &mean);
  c.ExpectMultiple("srcM", params.srcM, 8);
  c.ExpectMultiple("srcK", params.srcK, 64);
  c.Expect(params.srcM == params.oriSrcM && params.srcK == params.oriSrcK, "its source have no padding");
  if (Exists(s.old_max) && !c.InRange("loopCnt", params.loopCnt, 1, UINT32_MAX)) return;
  Expansion e(c, DType::kF32);
  constexpr int64_t kParts = 8;
  const int64_t head = kParts * e.lane_count();
  if (!c.InRange("splitMeanCnt", params.splitMeanCnt, kParts, kParts) ||
      !c.InRange("oriSrcK", s.rows.columns, head, INT32_MAX))
    return;
  const Rows part{1, s.rows.columns / kParts};
  const double gain = params.alpha / (1. - params.alpha);
  for (const int64_t row : e.Times(s.rows.count)) {
    const RowValues values(e, row, false);
    const auto at = [&](int64_t k, int64_t j) { return At(s.rows, row, k * part.columns + j); };
    // As documented, a part's mean is not of its own columns: it takes one leading vector, and a block of each other.
    Total rest(e, Op::kAdd);
    for (const int64_t j : e.Vectors(s.rows.columns - head)) rest.Take(e.Load(s.src, At(s.rows, row, head + j)));
    const Value block = Apply(Op::kShiftRight, e.Indices(), 3);
    std::vector<Value> shifts;
    Value own_mean = e.Constant(0);
    for (int k = 0; k < kParts; ++k) {
      Total sum(e, Op::kAdd);
      sum.Take(e.Load(s.src, At(s.rows, row, k * e.lane_count())) + Where(Equal(block, k), rest.ByLane(), 0));
      shifts.push_back(Averaged(sum.Overall(), part.columns));
      own_mean = own_mean + shifts.back() * (1. / kParts);
    }
    Total highest(e, Op::kMax);
    for (int64_t k = 0; k < kParts; ++k) {
      shifts[k] = (own_mean - shifts[k]) * gain;
      for (const int64_t j : Columns(e, part)) highest.Take(e.Load(s.src, at(k, j)) - shifts[k]);
    }

    const bool updates = Exists(s.old_max);
    const Value earlier_mean = updates ? values.Get(old_mean) : own_mean;
    const Value new_mean =
        updates ? (own_mean + earlier_mean * (params.loopCnt - 1.)) * (1. / params.loopCnt) : own_mean;
    const Value own_shift = (own_mean - new_mean) * gain;
    const Value own_max = highest.Overall() + own_shift;
    const Value old_max = updates ? values.Get(s.old_max) + (earlier_mean - new_mean) * gain : own_max;
    const Value max = Max(own_max, old_max);
    Total sum(e, Op::kAdd);
    for (int64_t k = 0; k < kParts; ++k) {
      for (const int64_t j : Columns(e, part)) {
        const Value exponential = Exp(e.Load(s.src, at(k, j)) - shifts[k] - (max - own_shift));
        e.Store(s.dst, at(k, j), exponential);
        sum.Take(exponential);
      }
    }
    values.Set(mean, new_mean);
    KeepTotals(values, s, sum.Overall(), max, old_max);
  }
}

void SoftmaxGradient(const Request& request, bool only_sums, const Rows& rows, const Operand& dst, const Operand& grad,
                     const Operand& src, const SoftMaxTiling& tiling) {
  Contract c(request, src.dtype);
  if (!CheckSoftmaxRows(c, rows, src)) return;
  c.Result("dst", dst).Source("src", src).Source("grad", grad);
  const Scratch scratch = c.table.SoftmaxGrad(MatrixOf(rows, src), only_sums);
  c.Takes(scratch, PlannedRows(tiling, rows) * scratch.least);
  Expansion e(c, DType::kF32);
  for (const int64_t row : e.Times(rows.count)) {
    const auto load = [&](const Operand& from, int64_t j) { return e.Load(from, At(rows, row, j)); };
    const Value sum = Across(e, rows, Op::kAdd, [&](int64_t j) { return load(grad, j) * load(src, j); });
    if (only_sums) {
      RowValues(e, row, false).Set(dst, sum);
      continue;
    }
    const auto result = [&](int64_t j) { return (load(grad, j) - sum) * load(src, j); };
    for (const int64_t j : Columns(e, rows)) e.Store(dst, At(rows, row, j), result(j));
    CarryPadding(e, rows, dst, row, result);
  }
}

bool ReplaceRows(const Request& request, const Rows& rows, const Operand& dst, const Operand& max, bool compact,
                 uint32_t bits, const Operand& with) {
  bool any = false;
  {
    Contract c(request, dst.dtype);
    c.RequireDTypeOf("max", max.dtype, kHalfAndFloat);
    if (!CheckSoftmaxRows(c, rows, dst)) return false;
    c.Result("softMaxRes", dst).Parameter("max", max);
    c.Expect(!compact || !rows.fractal, "stepSizeMode be 0 for the NZ format");
    Expansion e(c, DType::kF32);
    for (const int64_t row : e.Times(rows.count)) {
      const Truth matches = Equal(e.LoadBits(max, row * (compact ? 1 : BlockElements(max)), 0), bits);
      any |= matches.mask.IsFull(sizeof(float));
      for (const int64_t j : Columns(e, rows)) {
        e.StoreBits(dst, At(rows, row, j), Where(matches, e.LoadBits(with, 0), e.LoadBits(dst, At(rows, row, j))));
      }
    }
  }
  AwaitVectorUnit(request.site);
  return any;
}

}  // namespace aicsim::isa::library
