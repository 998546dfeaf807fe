// The library's functions that quantise elements, and those that undo it.
#include <algorithm>

#include "isa/api/library/expansion.h"
#include "isa/api/reg/arithmetic.h"

namespace aicsim::isa::library {
namespace {

using AscendC::QuantizePolicy;

constexpr DTypeSet kShortReals = DType::kF16 | DType::kBF16;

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
};

void RunAffine(Contract& c, Affine a) {
  // A 64-bit scale has its float32 in the low half.
  const int64_t scale_step = Bytes(a.scale.dtype) == 8 ? 2 : 1;
  if (scale_step == 2) a.scale.dtype = DType::kF32;
  c.Result("dst", a.dst).Source("src", a.src).Parameter("scale", a.scale).Parameter("offset", a.offset);
  Expansion e(c, DType::kF32);
  // The 910B has no other way to or from 8 bits than through float16, and computes in that.
  const bool in_half =
      e.core.arch == Arch::k910B && (Bits(a.dst.dtype) <= 8 || (Bits(a.src.dtype) <= 8 && a.dst.dtype == DType::kF16));
  const auto rounded = [&](const Value& x) { return in_half ? x.To(DType::kF16).To(DType::kF32) : x; };
  const bool by_column = a.groups.columns == 1;
  const int64_t width = by_column ? a.rows.columns : std::min(a.groups.columns, a.rows.columns);
  if (!c.InRange("the group size", std::min(a.groups.rows, a.groups.columns), 1, Groups::kAll) || width == 0) return;
  const int64_t groups_per_row = CeilDiv(a.rows.columns, a.groups.columns);
  for (const int64_t row : e.Times(a.rows.count)) {
    for (const int64_t group : e.Times(CeilDiv(a.rows.columns, width))) {
      for (const int64_t i : e.Vectors(std::min(width, a.rows.columns - group * width))) {
        const int64_t column = group * width + i;
        const auto parameter = [&](const Operand& from) {
          const int64_t index = row / a.groups.rows * groups_per_row + column / a.groups.columns;
          return rounded(e.Load(from, index * scale_step, by_column ? scale_step : 0));
        };
        Value x = rounded(e.Load(a.src, row * a.rows.pitch + column));
        if (Exists(a.offset) && a.offset_first) x = rounded(x + parameter(a.offset));
        x = rounded(x * parameter(a.scale));
        if (Exists(a.offset) && !a.offset_first) x = rounded(x + parameter(a.offset));
        e.Store(a.dst, row * a.dst_pitch + column, x, 1, reg::RoundingOf(a.rounding));
      }
    }
  }
}

bool IsTensor(const Operand& operand) { return operand.kind == Operand::Kind::kTensor; }

// Of int32 sums, by one scale or by one for each column.
void CheckDequantisedTypes(const Contract& c, const Operand& dst, const Operand& scale) {
  c.RequireDTypeOf("dst", dst.dtype, IsTensor(scale) ? kReals : DType::kBF16 | DType::kF32);
  c.RequireDTypeOf("scale", scale.dtype, dst.dtype == DType::kF16 ? DTypeSet(DType::kU64) : DType::kBF16 | DType::kF32);
}

void CheckTypesOfPolicy(const Contract& c, QuantizePolicy policy, const Affine& a) {
  const bool by_row = policy >= QuantizePolicy::PER_TOKEN;
  const bool by_group = policy == QuantizePolicy::PER_GROUP;
  DTypeSet scales = a.dst.dtype | DType::kF32;
  if (!a.offset_first) {
    c.RequireDTypeOf("dst", a.dst.dtype, by_group && a.src.dtype != DType::kF32 ? kQuantised | kFloats4 : kQuantised);
    scales = a.src.dtype | DType::kF32;
  } else if (Bits(a.src.dtype) == 32 && !by_row) {
    c.RequireDTypeOf("src", a.src.dtype, DType::kS32);
    return CheckDequantisedTypes(c, a.dst, a.scale);
  } else if (kFloats4.Has(a.src.dtype)) {
    c.RequireDTypeOf("src", a.src.dtype, by_group ? kFloats4 : kQuantised);
    c.RequireDTypeOf("dst", a.dst.dtype, kShortReals);
    scales = DType::kF8E8M0;
  } else {
    c.RequireDTypeOf("dst", a.dst.dtype, by_row ? kReals : kShortReals);
    if (!by_row) scales = a.dst.dtype;
  }
  if (IsTensor(a.scale)) c.RequireDTypeOf("scale", a.scale.dtype, scales);
  if (IsTensor(a.offset)) c.RequireDTypeOf("offset", a.offset.dtype, scales);
}

}  // namespace

void ScaleByPolicy(const Request& request, const AscendC::QuantizeConfig& config,
                   const AscendC::AscendQuantParam& shape, const Operand& dst, const Operand& src, const Operand& scale,
                   const Operand& offset) {
  using enum Function;
  const Function function = request.function;
  const QuantizePolicy policy = config.policy;
  const bool is_older =
      function == kAscendQuantByPolicy || function == kAscendDequantByPolicy || function == kAscendAntiQuantByPolicy;
  const bool quantises = function == kQuantize || function == kAscendQuantByPolicy;
  // The pages say that these ignore an offset.
  const bool has_no_offset = Bits(dst.dtype) == 4 || Bits(src.dtype) == 4 || (!quantises && Bits(src.dtype) == 32);
  const Groups groups[] = {{},
                           {Groups::kAll, 1},
                           {1, Groups::kAll},
                           config.kDim == 0 ? Groups{shape.groupSize, 1} : Groups{1, shape.groupSize}};
  const Affine affine{{shape.n == 0 ? 0 : shape.calCount / shape.n, shape.n, shape.n},
                      groups[static_cast<int>(policy)],
                      dst,
                      src,
                      scale,
                      config.hasOffset && !has_no_offset ? offset : Operand(),
                      !quantises,
                      config.roundMode};

  Contract c(request, src.dtype);
  CheckTypesOfPolicy(c, policy, affine);
  if (IsTensor(scale) == (policy == QuantizePolicy::PER_TENSOR) && !is_older) {
    c.core.Refuse(request.site,
                  std::string(c.call.api) + " takes a scalar as its scale for PER_TENSOR, and a tensor otherwise");
  }
  c.Expect(!is_older || policy >= QuantizePolicy::PER_TOKEN, "its policy be PER_TOKEN or PER_GROUP");
  c.Expect(is_older || !config.hasOffset || !has_no_offset, "hasOffset be false for these dtypes");
  c.ExpectMultiple("n", shape.n, 8 * kBlockBytes / std::min(Bits(dst.dtype), Bits(src.dtype)));
  c.ExpectMultiple("calCount", shape.calCount, shape.n);
  if (policy == QuantizePolicy::PER_GROUP) c.ExpectMultiple("groupSize", shape.groupSize, 32);
  RunAffine(c, affine);
}

void Quantise(const Request& request, int64_t count, int64_t width, int64_t offsets, const Operand& dst,
              const Operand& src, const Operand& scale, const Operand& offset) {
  Contract c(request, src.dtype);
  c.RequireDTypeOf("dst", dst.dtype, kQuantised);
  c.ExpectMultiple("calCount", count, IsTensor(scale) ? width : BlockElements(src));
  if (IsTensor(scale)) c.ExpectMultiple("scaleCount", width, 32);
  c.Expect(offsets == width, "its offsetCount equal its scaleCount");
  c.Takes(c.table.Quant(count));
  RunAffine(c, {{width == 0 ? 0 : count / width, width, width}, {Groups::kAll, 1}, dst, src, scale, offset});
}

// A single row that is a multiple of `calCount` long stands for several.
void Dequantise(const Request& request, AscendC::DeQuantMode mode, AscendC::DequantParams shape, const Operand& dst,
                const Operand& src, const Operand& scale) {
  Contract c(request, src.dtype);
  CheckDequantisedTypes(c, dst, scale);
  const uint32_t width = shape.calCount;
  if (!c.InRange("calCount", width, 1, shape.n)) return;
  c.RequireWholeBlocks("n", shape.n, src, shape.m);
  if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && shape.m == 1 && Padded(width, dst) == width &&
      shape.n % width == 0) {
    shape = {shape.n / width, width, width};
  }
  c.Takes(c.table.Dequant(shape.m, width));
  RunAffine(c, {.rows = {shape.m, width, shape.n},
                .groups = {.columns = 1},
                .dst = dst,
                .src = src,
                .scale = scale,
                .dst_pitch = Padded(shape.n, dst)});
}

void AntiQuantise(const Request& request, bool transposed, int64_t k, int64_t count, int64_t scales, const Operand& dst,
                  const Operand& src, const Operand& scale, const Operand& offset) {
  Contract c(request, src.dtype);
  c.RequireDTypeOf("dst", dst.dtype, kShortReals);
  c.RequireDTypeOf("scale", scale.dtype, kFloats4.Has(src.dtype) ? DType::kF8E8M0 : dst.dtype);
  if (!c.InRange("k", k, 1, count)) return;
  const int64_t n = count / k;
  if (transposed) c.RequireWholeBlocks("k", k, src, IsTensor(scale) ? n : 1);
  c.ExpectMultiple("number of source elements", count, 8 * kBlockBytes / Bits(src.dtype));
  c.Takes(c.table.AntiQuant(transposed ? n : k, count, scales, transposed, src.dtype, dst.dtype));
  const int64_t group = CeilDiv(k, std::max<int64_t>(scales / n, 1));
  RunAffine(c, {transposed ? Rows{n, k, k} : Rows{k, n, n}, transposed ? Groups{1, group} : Groups{group, 1}, dst, src,
                scale, offset, true});
}

}  // namespace aicsim::isa::library
