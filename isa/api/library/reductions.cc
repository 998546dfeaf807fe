// The library's reductions and running sums.
#include "isa/api/library/rows.h"

namespace aicsim::isa::library {
namespace {

Op FoldOf(Function function) {
  if (function == Function::kReduceMax || function == Function::kReduceAny) return Op::kMax;
  if (function == Function::kReduceMin || function == Function::kReduceAll) return Op::kMin;
  return function == Function::kReduceProd ? Op::kMul : Op::kAdd;
}

// As documented: a tree of pairs within each repeat, and then over the repeats' sums.
Value TreeSum(Expansion& e, const Operand& src, int64_t first, int64_t count) {
  const auto sum_of = [&](const Value& terms) {
    Total total(e, Op::kAdd);
    total.Take(terms);
    return total.Overall();
  };
  Value sums = e.Constant(0);
  const bool is_short = count <= e.lane_count();
  for (const int64_t j : e.Vectors(count)) {
    const Value sum = sum_of(e.Load(src, first + j));
    const auto lane = static_cast<double>(j / e.lane_count() % e.lane_count());  // NOLINT(bugprone-integer-division)
    sums = is_short ? sum : Where(Equal(e.Indices(), lane), sums + sum, sums);
  }
  return is_short ? sums : sum_of(sums);
}

}  // namespace

void ReduceByPattern(const Request& request, bool along_rows, const uint32_t* shape, bool padded, const Operand& dst,
                     const Operand& src) {
  const Function function = request.function;
  const Op op = FoldOf(function);
  Contract c(request, src.dtype);
  const Rows rows{shape[0], shape[1], padded ? Padded(shape[1], src) : shape[1]};
  const bool takes_unpadded = !c.on_910b() && (function == Function::kReduceSum || function == Function::kReduceMax ||
                                               function == Function::kReduceMin);
  c.Expect(takes_unpadded || rows.count == 1 || rows.pitch == Padded(rows.pitch, src),
           "on this chip srcInnerPad be true, with each row padded to 32 bytes");
  if (function == Function::kReduceAny || function == Function::kReduceAll) {
    c.ExpectDomain(src, rows, "its source hold only 0 and 1", [](float x) { return x != 0 && x != 1; });
  }
  c.Summary("dst", dst).Source("src", src).GivenUpIf(request.reuses_source);
  c.Takes(c.table.Reduce(function, src.dtype, along_rows, rows.count, rows.columns, request.reuses_source));

  const auto finished = [&](const Value& total, int64_t count) {
    return function == Function::kReduceMean ? Averaged(total, count) : total;
  };
  Expansion e(c, LaneFor(src.dtype, along_rows ? 4 : 2));
  if (along_rows) {
    for (const int64_t row : e.Times(rows.count)) {
      e.Put(dst, row,
            finished(Across(e, rows, op, [&](int64_t j) { return e.Load(src, At(rows, row, j)); }), rows.columns));
    }
    return;
  }
  for (const int64_t column : Columns(e, rows)) {
    Value total = e.Load(src, column);
    for (const int64_t row : e.Times(rows.count - 1)) total = Apply(op, total, e.Load(src, At(rows, row + 1, column)));
    e.Store(dst, column, finished(total, rows.count));
  }
}

void SumRows(const Request& request, DType sums, const Rows& rows, const Operand& dst, const Operand& src) {
  Contract c(request, src.dtype);
  c.RequireDTypeOf("accType", sums, src.dtype | DType::kF32);
  if (!c.InRange("n", rows.columns, 1, rows.pitch)) return;
  c.RequireWholeBlocks("inner", rows.pitch, src, rows.count);
  c.Expect(rows.pitch <= Padded(rows.columns, src), "its inner be n rounded up to 32 bytes, and no more");
  c.Summary("dst", dst).Source("src", src);
  c.Takes(c.table.Sum(request.function, {rows.count, rows.columns, Bytes(src.dtype)}, rows.pitch, Bytes(sums)));
  Expansion e(c, sums);
  for (const int64_t row : e.Times(rows.count)) {
    const Value sum = TreeSum(e, src, At(rows, row, 0), rows.columns);
    e.Put(dst, row, request.function == Function::kMean ? Averaged(sum.To(DType::kF32), rows.columns) : sum);
  }
}

void SumOfXors(const Request& request, int64_t count, const Operand& dst, const Operand& a, const Operand& b) {
  Contract c(request, a.dtype);
  c.Summary("dst", dst).Source("src0", a).Source("src1", b).GivenUpIf(c.on_910b() && request.reuses_source);
  c.Takes(c.table.XorSum(count, Bytes(a.dtype), request.reuses_source));
  Expansion e(c, DType::kS32);
  const Value sum = Across(e, {1, count, count}, Op::kAdd, [&](int64_t i) { return e.Load(a, i) ^ e.Load(b, i); });
  e.Put(dst, 0, Min(Max(sum, INT16_MIN), INT16_MAX));
}

// Lanes run across the sums, so each is added in order.
void Accumulate(const Request& request, bool along_rows, const Rows& rows, const Operand& dst, const Operand& last_row,
                const Operand& src) {
  const int64_t lane_step = along_rows ? rows.pitch : 1;
  const int64_t term_step = along_rows ? 1 : rows.pitch;
  Contract c(request, src.dtype);
  if (!c.InRange("outter", rows.count, 1, UINT32_MAX) || !c.InRange("inner", rows.columns, 1, UINT32_MAX)) return;
  c.RequireWholeBlocks("inner", rows.pitch, src, rows.count);
  c.Result("dst", dst).Result("lastRow", last_row).Source("src", src);
  c.Takes(c.table.CumSum(MatrixOf(rows, src), along_rows));
  {
    Expansion e(c, DType::kF32);
    for (const int64_t lane : e.Vectors(along_rows ? rows.count : rows.columns)) {
      Value sum = e.Constant(-0.0);
      for (const int64_t term : e.Times(along_rows ? rows.columns : rows.count)) {
        sum = sum + e.Load(src, lane * lane_step + term * term_step, lane_step);
        e.Store(dst, lane * lane_step + term * term_step, sum, lane_step);
      }
    }
  }
  if (!Exists(last_row)) return;
  SeparatePasses(c.call);
  Expansion(c, BitsFor(dst.dtype)).Copy(last_row, 0, dst, At(rows, rows.count - 1, 0), {{rows.columns, 1, 1}});
}

}  // namespace aicsim::isa::library
