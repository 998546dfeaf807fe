// The compiled expansions behind the high-level library's templates. They know element types only as dtypes.
#pragma once

#include <cstdint>

#include "isa/api/library/parameters.h"
#include "isa/api/vector/sweep.h"

namespace aicsim::isa::library {

using Operand = VectorOperand;  // One that is left out is not computed, or not applied.

// ---- Element by element (elementwise.cc).

struct Value;
using Unary = Value(const Value&);
using Binary = Value(const Value&, const Value&);
using Ternary = Value(const Value&, const Value&, const Value&);

namespace formula {
Unary Acos, Acosh, Asin, Asinh, Atan, Atanh, Cos, Cosh, Sin, Sinh, Tan, Tanh, Erf, Erfc, Lgamma, Digamma;
Unary Log, Log2, Log10, Ceil, Floor, Frac, Rint, Sign, Trunc, IsFinite, IsInf, IsNan, BitwiseNot, LogicalNot;
Unary Sigmoid, Silu, Gelu, FasterGelu, FasterGeluV2;
Binary Power, PrecisePower, Hypot, BitwiseAnd, BitwiseOr, BitwiseXor, LogicalAnd, LogicalOr, LogicalXor;
Binary ClampMax, ClampMin, Swish, GeGLU, ReGlu;
Ternary Clamp, MultiplyAdd, SwiGLU;
}  // namespace formula

void Map(Call call, Unary* formula, int64_t count, const Operand& dst, const Operand& a);
void Map(Call call, Binary* formula, int64_t count, const Operand& dst, const Operand& a, const Operand& b);
void Map(Call call, Ternary* formula, int64_t count, const Operand& dst, const Operand& a, const Operand& b,
         const Operand& c);
void SinAndCos(Call call, int64_t count, const Operand& sines, const Operand& cosines, const Operand& src);
void TaylorExp(Call call, int terms, int64_t count, const Operand& dst, const Operand& src);
void Remainder(Call call, int rounds, int64_t count, const Operand& dst, const Operand& a, const Operand& b);
void Progression(Call call, int64_t count, const Operand& dst, const Operand& first, const Operand& step);
void Philox(Call call, int rounds, const Operand& dst, const uint32_t* key, const uint32_t* counter,
            const AscendC::PhiloxRandomParams& shape);

// ---- Along rows (rows.cc).

struct Rows {
  int64_t count;
  int64_t columns;
  int64_t pitch;
  bool fractal = false;  // The NZ format: strips of 16 columns, one after another.
};

enum class Reduction : uint8_t { kSum, kMean, kProduct, kMax, kMin };
void ReduceRows(Call call, Reduction reduction, const Rows& rows, const Operand& dst, const Operand& src);
void ReduceColumns(Call call, Reduction reduction, const Rows& rows, const Operand& dst, const Operand& src);
void SumOfXors(Call call, int64_t count, const Operand& dst, const Operand& a, const Operand& b);
void Accumulate(Call call, bool along_rows, const Rows& rows, const Operand& dst, const Operand& last_row,
                const Operand& src);

struct Softmax {
  enum class Result : uint8_t { kShare, kLogShare, kExponential };

  Rows rows;
  Result result;
  Operand dst, src;
  Operand sum, max;          // A row's value fills a block of these, unless `compact`.
  Operand old_sum, old_max;  // To update; with neither `sum` nor `max`, to use as they are.
  Operand rescale;           // exp(old_max - max), or for shares the earlier columns' share
  Operand own_max;
  bool compact = false;
};
void RunSoftmax(Call call, const Softmax& softmax);
// The variant that first shifts parts of each row towards the row's mean.
void RunShiftedSoftmax(Call call, const Softmax& softmax, const Operand& mean, const Operand& old_mean,
                       const AscendC::SoftMaxParams& params);
void SoftmaxGradient(Call call, bool only_sums, const Rows& rows, const Operand& dst, const Operand& grad,
                     const Operand& src);
// Fills the rows whose maximum has these bits, and says whether there was one.
bool ReplaceRows(Call call, const Rows& rows, const Operand& dst, const Operand& max, bool compact, uint32_t bits,
                 const Operand& with);
Rows SoftmaxRows(const AscendC::SoftMaxShapeInfo& given, const AscendC::ShapeInfo& of_source, bool fractal);

struct Norm {
  enum class Moments : uint8_t { kComputed, kGiven, kAboutZero };

  Rows rows;
  Moments moments;
  float epsilon;
  Operand dst, src, gamma, beta;
  Operand mean, variance, rstd;
  Operand residual;  // The input is then src * alpha + residual.
  float alpha = 1;
};
void RunNorm(Call call, const Norm& norm);
// These two have a gamma and a beta for each row, or for each of `channels` rows in turn.
void NormOfColumns(Call call, const Norm& norm);
void NormOfGroups(Call call, const Norm& norm, int64_t group_rows, int64_t channels);
// `norm` has given moments, and its `dst` takes the normalised input.
void NormGradient(Call call, const Norm& norm, const Operand& dx, const Operand& dy);
void ParameterGradients(Call call, const Rows& rows, const Operand& gamma, const Operand& beta,
                        const Operand& normalised, const Operand& dy);

struct Moments {
  Operand mean, squares;
};
void UpdateMoments(Call call, const Moments& dst, const Moments& src, const Operand& x,
                   const AscendC::WelfordUpdateParam& params, bool in_place);
void MergeMoments(Call call, const Moments& dst, const Moments& src, const Operand& counts,
                  const AscendC::WelfordFinalizePara& params, bool corrected);

// ---- Choosing, quantising, moving and sorting (layout.cc).

// dst = `yes` where the condition's element is not zero, else `no`.
void Choose(Call call, const Rows& rows, const Operand& dst, const Operand& yes, const Operand& no,
            const Operand& condition, int64_t condition_pitch);
void Drop(Call call, uint32_t mode, float keep, const AscendC::DropOutShapeInfo& shape, const Operand& dst,
          const Operand& src, const Operand& mask);

// A scale and an offset serve each group of so many rows and columns.
struct Groups {
  static constexpr int64_t kAll = int64_t{1} << 40;
  int64_t rows = kAll;
  int64_t columns = kAll;
};
struct Affine {
  Rows rows;
  Groups groups;
  Operand dst, src, scale, offset;
  bool offset_first = false;
  AscendC::RoundMode rounding = AscendC::RoundMode::CAST_RINT;
  int64_t dst_pitch = rows.pitch;
  int64_t scale_step = 1;
};
void RunAffine(Call call, const Affine& affine);
void Dequantise(Call call, AscendC::DeQuantMode mode, AscendC::DequantParams shape, const Operand& dst,
                const Operand& src, const Operand& scale);
// Scales are shared along an axis of `k` elements: the rows, or if `transposed` the columns.
void AntiQuantise(Call call, bool transposed, int64_t k, int64_t count, int64_t scales, const Operand& dst,
                  const Operand& src, const Operand& scale, const Operand& offset);

void Spread(Call call, const Operand& dst, const Operand& src, uint32_t rank, const uint32_t* dst_shape,
            const uint32_t* src_shape, bool src_padded = false);
// Copies rows to another pitch, with `left` and `right` fillers around each.
void Repitch(Call call, const Rows& rows, const Operand& dst, int64_t dst_pitch, const Operand& src,
             const Operand& filler = {}, int64_t left = 0, int64_t right = 0);
void Permute(Call call, AscendC::TransposeType type, const ConfusionTransposeTiling& shape, const Operand& dst,
             const Operand& src);
void Reformat(Call call, const AscendC::TransDataConfig& formats, const int64_t (&ncdhw)[5], const Operand& dst,
              const Operand& src);

// These work on pairs of a score and an index.
void SortPairs(Call call, bool fully, int64_t repeats, const Operand& dst, const Operand& scores,
               const Operand& indices, const Operand& spare);
void SplitPairs(Call call, int64_t repeats, const Operand& scores, const Operand& indices, const Operand& pairs);

struct Ranking {
  Rows rows;
  int64_t keep;
  bool descending;
  Operand dst, dst_indices, src;
  Operand src_indices;
  int64_t index_pitch = 0;
  Operand finished;    // Rows whose indices are all to be `rows.columns`.
  bool padded = true;  // Each row of results starts on a block.
};
void Rank(Call call, const Ranking& ranking);

}  // namespace aicsim::isa::library
