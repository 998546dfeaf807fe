// The compiled expansions behind the high-level library's templates. They know element types only as dtypes.
#pragma once

#include <cstdint>

#include "isa/api/library/functions.h"
#include "isa/api/library/parameters.h"
#include "isa/api/vector/sweep.h"

namespace aicsim::isa::library {

using Operand = VectorOperand;  // One that is left out is not computed, or not applied.

// For a function with no expansion: refuses it, or its dtype, where the chip would.
void RequireFunction(const Request& request, DType dtype);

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

void Map(const Request& request, Unary* formula, int64_t count, const Operand& dst, const Operand& a);
void Map(const Request& request, Binary* formula, int64_t count, const Operand& dst, const Operand& a,
         const Operand& b);
void Map(const Request& request, Ternary* formula, int64_t count, const Operand& dst, const Operand& a,
         const Operand& b, const Operand& c);
void SinAndCos(const Request& request, int64_t count, const Operand& sines, const Operand& cosines, const Operand& src);
void TaylorExp(const Request& request, int terms, int64_t count, const Operand& dst, const Operand& src);
void Remainder(const Request& request, int rounds, int64_t count, const Operand& dst, const Operand& a,
               const Operand& b);
void Progression(const Request& request, int64_t count, const Operand& dst, const Operand& first, const Operand& step);
void Philox(const Request& request, int rounds, const Operand& dst, const uint32_t* key, const uint32_t* counter,
            const AscendC::PhiloxRandomParams& shape);

// ---- Along rows (reductions.cc, softmax.cc, norms.cc).

struct Rows {
  int64_t count;
  int64_t columns;
  int64_t pitch;
  bool fractal = false;  // The NZ format: strips of 16 columns, one after another.
};

// A last axis that fills no whole blocks may be `padded`.
void ReduceByPattern(const Request& request, bool along_rows, const uint32_t* shape, bool padded, const Operand& dst,
                     const Operand& src);
// Sum and Mean, which add in the dtype `sums`.
void SumRows(const Request& request, DType sums, const Rows& rows, const Operand& dst, const Operand& src);
void SumOfXors(const Request& request, int64_t count, const Operand& dst, const Operand& a, const Operand& b);
void Accumulate(const Request& request, bool along_rows, const Rows& rows, const Operand& dst, const Operand& last_row,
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
void RunSoftmax(const Request& request, const Softmax& softmax, const SoftMaxTiling& tiling);
// The variant that first shifts parts of each row towards the row's mean.
void RunShiftedSoftmax(const Request& request, const Softmax& softmax, const Operand& mean, const Operand& old_mean,
                       const AscendC::SoftMaxParams& params, const SoftMaxTiling& tiling);
void SoftmaxGradient(const Request& request, bool only_sums, const Rows& rows, const Operand& dst, const Operand& grad,
                     const Operand& src, const SoftMaxTiling& tiling);
// Fills the rows whose maximum has these bits, and says whether there was one.
bool ReplaceRows(const Request& request, const Rows& rows, const Operand& dst, const Operand& max, bool compact,
                 uint32_t bits, const Operand& with);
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
  bool of_one_row = false;  // Its configuration says so, and its moments may then lie anywhere.
};
// `planned_bytes` is the scratch for which the tiling was made, or 0.
void RunNorm(const Request& request, const Norm& norm, int64_t planned_bytes = 0, bool only_output = false);
// These two have a gamma and a beta for each row, or for each of `channels` rows in turn.
void NormOfColumns(const Request& request, const Norm& norm, int64_t planned_bytes);
void NormOfGroups(const Request& request, const Norm& norm, int64_t group_rows, int64_t channels,
                  int64_t planned_bytes);
// `norm` has given moments, and its `dst` takes the normalised input.
void NormGradient(const Request& request, const Norm& norm, const Operand& dx, const Operand& dy,
                  int64_t planned_bytes);
void ParameterGradients(const Request& request, const Rows& rows, const Operand& gamma, const Operand& beta,
                        const Operand& normalised, const Operand& dy, int64_t planned_bytes);

struct Moments {
  Operand mean, squares;
};
void UpdateMoments(const Request& request, const Moments& dst, const Moments& src, const Operand& x,
                   const AscendC::WelfordUpdateParam& params, bool in_place);
void MergeMoments(const Request& request, const Moments& dst, const Moments& src, const Operand& counts,
                  const AscendC::WelfordFinalizePara& params);

// ---- Choosing and moving (layout.cc), quantising (quantisation.cc) and sorting (sorting.cc).

// dst = `yes` where the condition's element is not zero, else `no`.
void Choose(const Request& request, const Rows& rows, const Operand& dst, const Operand& yes, const Operand& no,
            const Operand& condition, int64_t condition_pitch);
void Drop(const Request& request, uint32_t mode, float keep, const AscendC::DropOutShapeInfo& shape, const Operand& dst,
          const Operand& src, const Operand& mask);

// Quantises, or undoes that, with a scale and an offset for each group that the policy makes.
void ScaleByPolicy(const Request& request, const AscendC::QuantizeConfig& config,
                   const AscendC::AscendQuantParam& shape, const Operand& dst, const Operand& src, const Operand& scale,
                   const Operand& offset);
// Rows of `width` elements are each scaled by the same vector, or all by a scalar.
void Quantise(const Request& request, int64_t count, int64_t width, int64_t offsets, const Operand& dst,
              const Operand& src, const Operand& scale, const Operand& offset);
void Dequantise(const Request& request, AscendC::DeQuantMode mode, AscendC::DequantParams shape, const Operand& dst,
                const Operand& src, const Operand& scale);
// Scales are shared along an axis of `k` elements: the rows, or if `transposed` the columns.
void AntiQuantise(const Request& request, bool transposed, int64_t k, int64_t count, int64_t scales, const Operand& dst,
                  const Operand& src, const Operand& scale, const Operand& offset);

// `axis` is the one that the kernel names, or -1.
void Spread(const Request& request, const Operand& dst, const Operand& src, uint32_t rank, int axis,
            const uint32_t* dst_shape, const uint32_t* src_shape, bool src_padded = false);
void PadRows(const Request& request, const Rows& rows, const Operand& dst, const Operand& src, const Operand& filler,
             int64_t left, int64_t right);
void TrimRows(const Request& request, const Rows& rows, const Operand& dst, const Operand& src);
void Permute(Request request, AscendC::TransposeType type, const ConfusionTransposeTiling& shape, const Operand& dst,
             const Operand& src);
void Reformat(const Request& request, const AscendC::TransDataConfig& formats, const int64_t (&ncdhw)[5],
              const Operand& dst, const Operand& src);

// These work on pairs of a score and an index.
void SortPairs(const Request& request, bool fully, int64_t repeats, const Operand& dst, const Operand& scores,
               const Operand& indices, const Operand& spare);
void SplitPairs(const Request& request, int64_t repeats, const Operand& scores, const Operand& indices,
                const Operand& pairs);

struct Ranking {
  Rows rows;
  int64_t keep;
  bool descending;
  Operand dst, dst_indices, src;
  Operand src_indices;
  int64_t index_pitch = 0;
  Operand finished;    // Rows whose indices are all to be `rows.columns`.
  bool padded = true;  // Each row of results starts on a block.
  bool sorted = true;
};
void Rank(const Request& request, const Ranking& ranking);

}  // namespace aicsim::isa::library
