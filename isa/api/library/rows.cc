// The library's functions of whole rows: reductions, softmax and normalisation.
#include <cmath>
#include <cstring>

#include "isa/api/library/expansion.h"
#include "isa/api/vector/engine.h"

namespace aicsim::isa::library {
namespace {

constexpr int64_t kStripColumns = 16;

int64_t At(const Rows& rows, int64_t row, int64_t column) {
  if (!rows.fractal) return row * rows.pitch + column;
  return (column / kStripColumns * rows.count + row) * kStripColumns + column % kStripColumns;
}

Expansion::Loop Columns(Expansion& e, const Rows& rows, uint32_t id = __builtin_LINE()) {
  return e.Vectors(rows.columns, rows.fractal ? kStripColumns : 0, id);
}

// The vendor's routines write a row's padding too, so kernels may copy it out.
void ClearPadding(Expansion& e, const Rows& rows, const Operand& dst, int64_t row) {
  if (!Exists(dst) || rows.columns >= rows.pitch) return;
  const int64_t end = rows.fractal ? CeilDiv(rows.columns, kStripColumns) * kStripColumns : rows.pitch;
  e.Put(dst, At(rows, row, rows.columns), e.Constant(0), end - rows.columns);
}

Op OpOf(Reduction reduction) {
  return std::array{Op::kAdd, Op::kAdd, Op::kMul, Op::kMax, Op::kMin}[static_cast<int>(reduction)];
}

Value Finished(Reduction reduction, const Value& total, int64_t count) {
  return reduction == Reduction::kMean ? total * (1 / static_cast<double>(count)) : total;
}

// Folds term(column) over one row.
template <class Term>
Value Across(Expansion& e, const Rows& rows, Op op, const Term& term, uint32_t id = __builtin_LINE()) {
  Total total(e, op);
  for (const int64_t column : Columns(e, rows, id)) total.Take(term(column));
  return total.Overall();
}

template <class Term>
Value MeanAcross(Expansion& e, const Rows& rows, const Term& term, uint32_t id = __builtin_LINE()) {
  return Finished(Reduction::kMean, Across(e, rows, Op::kAdd, term, id), rows.columns);
}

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

Value Square(const Value& x) { return x * x; }

}  // namespace

void ReduceRows(Call call, Reduction reduction, const Rows& rows, const Operand& dst, const Operand& src) {
  Expansion e(call, LaneFor(src.dtype, 4));
  for (const int64_t row : e.Times(rows.count)) {
    const Value total = Across(e, rows, OpOf(reduction), [&](int64_t j) { return e.Load(src, At(rows, row, j)); });
    e.Put(dst, row, Finished(reduction, total, rows.columns));
  }
}

void ReduceColumns(Call call, Reduction reduction, const Rows& rows, const Operand& dst, const Operand& src) {
  Expansion e(call, LaneFor(src.dtype, 2));
  for (const int64_t column : Columns(e, rows)) {
    Value total = e.Load(src, column);
    for (const int64_t row : e.Times(rows.count - 1))
      total = Apply(OpOf(reduction), total, e.Load(src, At(rows, row + 1, column)));
    e.Store(dst, column, Finished(reduction, total, rows.count));
  }
}

void SumOfXors(Call call, int64_t count, const Operand& dst, const Operand& a, const Operand& b) {
  Expansion e(call, DType::kS32);
  e.Put(dst, 0, Across(e, {1, count, count}, Op::kAdd, [&](int64_t i) { return e.Load(a, i) ^ e.Load(b, i); }));
}

// Lanes run across the sums, so each is added in order.
void Accumulate(Call call, bool along_rows, const Rows& rows, const Operand& dst, const Operand& last_row,
                const Operand& src) {
  const int64_t lane_step = along_rows ? rows.pitch : 1;
  const int64_t term_step = along_rows ? 1 : rows.pitch;
  {
    Expansion e(call, DType::kF32);
    for (const int64_t lane : e.Vectors(along_rows ? rows.count : rows.columns)) {
      Value sum = e.Constant(-0.0);
      for (const int64_t term : e.Times(along_rows ? rows.columns : rows.count)) {
        sum = sum + e.Load(src, lane * lane_step + term * term_step, lane_step);
        e.Store(dst, lane * lane_step + term * term_step, sum, lane_step);
      }
    }
  }
  if (!Exists(last_row)) return;
  SeparatePasses(call);
  Expansion(call, BitsFor(dst.dtype)).Copy(last_row, 0, dst, At(rows, rows.count - 1, 0), {{rows.columns, 1, 1}});
}

// ---- Softmax

Rows SoftmaxRows(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& of_source, bool fractal) {
  if (given.srcM != 0 && given.srcK != 0) return {given.srcM, given.oriSrcK, given.srcK, fractal};
  if (of_source.shapeDim == 0) NotModelled("a softmax whose source has no shape, given or set,", {});
  const int64_t pitch = of_source.shape[of_source.shapeDim - 1];
  return {static_cast<int64_t>(GetShapeSize(of_source)) / std::max<int64_t>(pitch, 1),
          of_source.originalShape[of_source.originalShapeDim - 1], pitch, fractal};
}

void RunSoftmax(Call call, const Softmax& s) {
  Expansion e(call, DType::kF32);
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
    if (s.result != Softmax::Result::kExponential) {
      for (const int64_t j : Columns(e, s.rows)) {
        const Value share = exponential(j) / sum;
        e.Store(s.dst, At(s.rows, row, j), s.result == Softmax::Result::kShare ? share : formula::Log10(share));
      }
    }
    ClearPadding(e, s.rows, s.dst, row);
    values.Set(s.own_max, own_max);
  }
}

void RunShiftedSoftmax(Call call, const Softmax& s, const Operand& mean, const Operand& old_mean,
                       const AscendC::SoftMaxParams& params) {
  Expansion e(call, DType::kF32);
  constexpr int64_t kParts = 8;
  const int64_t head = kParts * e.lane_count();
  if (!e.InRange("splitMeanCnt", params.splitMeanCnt, kParts, kParts) ||
      !e.InRange("oriSrcK", s.rows.columns, head, INT32_MAX))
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
      shifts.push_back(Finished(Reduction::kMean, sum.Overall(), part.columns));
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

void SoftmaxGradient(Call call, bool only_sums, const Rows& rows, const Operand& dst, const Operand& grad,
                     const Operand& src) {
  Expansion e(call, DType::kF32);
  for (const int64_t row : e.Times(rows.count)) {
    const auto load = [&](const Operand& from, int64_t j) { return e.Load(from, At(rows, row, j)); };
    const Value sum = Across(e, rows, Op::kAdd, [&](int64_t j) { return load(grad, j) * load(src, j); });
    if (only_sums) {
      RowValues(e, row, false).Set(dst, sum);
      continue;
    }
    for (const int64_t j : Columns(e, rows)) e.Store(dst, At(rows, row, j), (load(grad, j) - sum) * load(src, j));
    ClearPadding(e, rows, dst, row);
  }
}

bool ReplaceRows(Call call, const Rows& rows, const Operand& dst, const Operand& max, bool compact, uint32_t bits,
                 const Operand& with) {
  bool any = false;
  {
    Expansion e(call, DType::kF32);
    for (const int64_t row : e.Times(rows.count)) {
      const Truth matches = Equal(e.LoadBits(max, row * (compact ? 1 : BlockElements(max)), 0), bits);
      any |= matches.mask.IsFull(sizeof(float));
      for (const int64_t j : Columns(e, rows)) {
        e.StoreBits(dst, At(rows, row, j), Where(matches, e.LoadBits(with, 0), e.LoadBits(dst, At(rows, row, j))));
      }
    }
  }
  AwaitVectorUnit(call.site);
  return any;
}

// ---- Normalisation

void RunNorm(Call call, const Norm& n) {
  Expansion e(call, DType::kF32);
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
    ClearPadding(e, n.rows, n.dst, row);
    e.Put(n.rstd, row, rstd);
    if (given) continue;
    e.Put(n.mean, row, mean);
    e.Put(n.variance, row, variance);
  }
}

void NormOfColumns(Call call, const Norm& n) {
  Expansion e(call, DType::kF32);
  for (const int64_t j : Columns(e, n.rows)) {
    const auto load = [&](int64_t row) { return e.Load(n.src, At(n.rows, row, j)); };
    const auto mean_down = [&](const auto& term, uint32_t id = __builtin_LINE()) {
      Value sum = e.Constant(0);
      for (const int64_t row : e.Times(n.rows.count, id)) sum = sum + term(row);
      return Finished(Reduction::kMean, sum, n.rows.count);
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

void NormOfGroups(Call call, const Norm& n, int64_t group_rows, int64_t channels) {
  Expansion e(call, DType::kF32);
  if (!e.InRange("the channels of a group", group_rows, 1, channels)) return;
  for (const int64_t group : e.Times(n.rows.count / group_rows)) {
    const int64_t first = group * group_rows;
    const auto mean_of = [&](const auto& term, uint32_t id = __builtin_LINE()) {
      Total total(e, Op::kAdd);
      for (const int64_t row : e.Times(group_rows, id)) {
        for (const int64_t j : Columns(e, n.rows)) total.Take(term(e.Load(n.src, At(n.rows, first + row, j))));
      }
      return Finished(Reduction::kMean, total.Overall(), group_rows * n.rows.columns);
    };
    const Value mean = mean_of([](const Value& x) { return x; });
    const Value variance = mean_of([&](const Value& x) { return Square(x - mean); });
    const Value rstd = 1 / Sqrt(variance + n.epsilon);
    for (const int64_t i : e.Times(group_rows)) {
      const int64_t row = first + i;
      const Value gain = rstd * e.Load(n.gamma, row % channels, 0);
      const Value beta = e.Load(n.beta, row % channels, 0);
      for (const int64_t j : Columns(e, n.rows)) {
        e.Store(n.dst, At(n.rows, row, j), (e.Load(n.src, At(n.rows, row, j)) - mean) * gain + beta);
      }
      ClearPadding(e, n.rows, n.dst, row);
    }
    e.Put(n.mean, group, mean);
    e.Put(n.variance, group, variance);
  }
}

void NormGradient(Call call, const Norm& n, const Operand& dx, const Operand& dy) {
  Expansion e(call, DType::kF32);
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
    for (const Operand& dst : {dx, n.dst}) ClearPadding(e, n.rows, dst, row);
  }
}

void ParameterGradients(Call call, const Rows& rows, const Operand& gamma, const Operand& beta,
                        const Operand& normalised, const Operand& dy) {
  Expansion e(call, DType::kF32);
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

void UpdateMoments(Call call, const Moments& dst, const Moments& src, const Operand& x,
                   const AscendC::WelfordUpdateParam& params, bool in_place) {
  Expansion e(call, DType::kF32);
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

void MergeMoments(Call call, const Moments& dst, const Moments& src, const Operand& counts,
                  const AscendC::WelfordFinalizePara& p, bool corrected) {
  Expansion e(call, DType::kF32);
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
