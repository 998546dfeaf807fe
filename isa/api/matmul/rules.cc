#include "isa/api/matmul/rules.h"

#include <fmt/core.h>

#include <algorithm>

namespace aicsim::isa::cube {
namespace {

constexpr const char* kSetters[] = {"SetTensorA", "SetTensorB", "SetTensorScaleA", "SetTensorScaleB", "SetSparseIndex"};

// aicsim then uses fewer buffers. That is no error if its own search chose the rest of the tiling.
void ReportTooMany(const Checks& checks, const AscendC::tiling::TCubeTiling& tiling, std::string_view fields,
                   int64_t bytes, Space space) {
  const bool is_own = tiling.depthAL1CacheUB == kOwnSearch;
  checks.core.Report({FaultKind::kMatmulMisuse,
                      checks.call.site,
                      fmt::format("{}'s tiling needs {} bytes of {} for {}, but it has {}", checks.call.api, bytes,
                                  Name(space), fields, checks.core.bytes_of(space)),
                      is_own ? "set these fields too when you change a tiling: aicsim's search may fill them otherwise "
                               "than the vendor's"
                             : "lower them, or make the base block smaller",
                      {},
                      is_own ? Severity::kWarning : Severity::kError});
}

void CheckInput(const Checks& checks, const Recipe& recipe, const Problem& problem, int input) {
  const Source& source = problem.inputs[input];
  const MatrixType& type = recipe.inputs[input];
  const Call call = checks.call;
  if (!source.at.is_set() && !source.is_scalar)
    FailMatmul(call, fmt::format("comes before {}", kSetters[input]), "set every operand first");
  if (input > kB || source.is_scalar) return;
  const char name = "AB"[input];
  if (source.turned && !type.may_turn) {
    // The vendor's docs forbid this for every dtype, but its own examples do it with halves and pass on the chip.
    checks.core.Report({FaultKind::kMatmulMisuse,
                        call.site,
                        fmt::format("{} is to transpose {}, whose MatmulType does not allow that", call.api, name),
                        "make the type's fourth argument true",
                        {},
                        Bits(type.dtype) == 16 ? Severity::kWarning : Severity::kError});
  }
  const bool along_k = RunsAlongK(recipe, problem, input);
  if (input == kB && recipe.Takes(kIndices) && (!along_k || !source.at.in_gm))
    FailMatmul(call, "is given a sparse B that is not in GM and transposed",
               "call SetTensorB(b, true) with N rows of K / 2");
  const int64_t base = along_k ? problem.tiling.baseK : BaseLines(problem.tiling, input);
  const auto [rows, columns] =
      along_k ? std::pair(problem.lines[input], problem.depth) : std::pair(problem.depth, problem.lines[input]);
  if (type.format == CubeFormat::NZ || LiesIn(source.at, Space::kL1)) {
    if (columns <= base || base % C0(type.dtype) == 0) return;
    FailMatmul(call, fmt::format("cannot cut {}'s strips of {} columns into blocks of {}", name, C0(type.dtype), base),
               fmt::format("make base{} a multiple of {}", along_k ? 'K' : "MN"[input], C0(type.dtype)));
  }
  if (!source.at.in_gm || rows <= 1) return;
  const int64_t pitch = along_k ? source.whole_depth : source.whole_lines;
  if (pitch <= 0) FailMatmul(call, fmt::format("does not know the pitch of {}'s rows", name), "call SetOrgShape first");
  if (Bits(type.dtype) == 4 && pitch % 2 != 0)
    FailMatmul(call, fmt::format("is given rows of {} 4-bit elements in {}", pitch, name),
               "pad them to an even length");
  if (pitch / (Bits(type.dtype) == 4 ? 2 : 1) > UINT16_MAX && !checks.chip().newer_cube &&
      !recipe.config().intrinsicsCheck) {
    checks.Report(FaultKind::kMatmulMisuse,
                  fmt::format("{} is given rows of {} elements in {}, and one copy steps over at most {}", call.api,
                              pitch, name, UINT16_MAX),
                  "set intrinsicsCheck in the MatmulConfig");
  }
}

}  // namespace

int64_t OperandBytes(const Recipe& recipe, const AscendC::tiling::TCubeTiling& tiling, int side) {
  return RoundUp(BaseLines(tiling, side), kSide) *
         CeilDiv(StoredDepth(recipe, side, tiling.baseK), C0(recipe.inputs[side].dtype)) * kBlockBytes;
}

int64_t SumBytes(const AscendC::tiling::TCubeTiling& tiling) {
  return RoundUp(tiling.baseM, kSide) * RoundUp(tiling.baseN, kSide) * static_cast<int64_t>(sizeof(float));
}

void CheckTiling(Call call, const Recipe& recipe, const AscendC::tiling::TCubeTiling& tiling) {
  const Checks checks(call);
  if (recipe.config().intraBlockPartSum) NotModelled("the Matmul class's intraBlockPartSum", call.site);
  if (std::min({tiling.baseM, tiling.baseN, tiling.baseK}) <= 0) {
    FailMatmul(call, "has no tiling, or one whose baseM, baseN or baseK is not set",
               "give REGIST_MATMUL_OBJ or Init the whole tiling, and check what GetTiling returns");
  }
  if ((recipe.Takes(kScalesOfA) || recipe.Takes(kIndices)) && tiling.baseK % kScaledDepth != 0) {
    FailMatmul(call, fmt::format("has a baseK of {}, which is not a multiple of {}", tiling.baseK, kScaledDepth),
               "call SetMadType or SetSparse before GetTiling");
  }
  const struct {
    Space space;
    int64_t bytes;
    int32_t buffers;
    const char* field;
  } blocks[] = {{Space::kL0A, OperandBytes(recipe, tiling, 0), tiling.dbL0A, "dbL0A"},
                {Space::kL0B, OperandBytes(recipe, tiling, 1), tiling.dbL0B, "dbL0B"},
                {Space::kL0C, SumBytes(tiling), tiling.dbL0C, "dbL0C"}};
  for (const auto& [space, bytes, buffers, field] : blocks) {
    const int64_t room = checks.core.bytes_of(space);
    if (bytes > room) {
      FailMatmul(call,
                 fmt::format("has a base block that takes {} bytes of {}, which has {}", bytes, Name(space), room),
                 "make baseM, baseN or baseK smaller");
    }
    if (buffers > 1 && 2 * bytes > room) ReportTooMany(checks, tiling, field, 2 * bytes, space);
  }
  int64_t cached = 0;
  for (const int side : {0, 1}) {
    const MatrixType& type = recipe.inputs[side];
    if (type.position != AscendC::TPosition::GM && !IsUb(type.position)) continue;
    const int64_t lines = type.format == CubeFormat::VECTOR ? 1 : BaseLines(tiling, side);
    cached += BytesOfElements(lines * StoredDepth(recipe, side, tiling.baseK), type.dtype) *
              (side == 0 ? tiling.depthA1 : tiling.depthB1);
  }
  if (cached > checks.core.bytes_of(Space::kL1))
    ReportTooMany(checks, tiling, "depthA1 and depthB1", cached, Space::kL1);
}

void CheckProblem(Call call, const Recipe& recipe, const Problem& problem) {
  const Checks checks(call);
  for (int input = 0; input < kInputCount; ++input) {
    if (recipe.Takes(input)) CheckInput(checks, recipe, problem, input);
  }
  if (problem.depth <= 0) FailMatmul(call, "is given a K of 0", "check the tiling's singleCoreK and SetSingleShape");
  for (const int side : {0, 1}) {
    const int64_t base = BaseLines(problem.tiling, side);
    if (problem.lines[side] <= base || base % kSide == 0) continue;
    checks.Report(FaultKind::kMatmulMisuse,
                  fmt::format("{} has a base{} of {}, which is not whole fractals", call.api, "MN"[side], base),
                  "round it to a multiple of 16");
  }
}

}  // namespace aicsim::isa::cube
