#include "isa/api/matmul/job.h"

#include <fmt/core.h>

#include <algorithm>

namespace aicsim::isa::cube {

Walk::Walk(const Recipe& recipe, const Problem& problem) : policy_(recipe.policy), whole_(WholeOf(problem)) {
  const MatmulConfig& config = recipe.config();
  for (const int side : {0, 1}) {
    base_[side] = BaseLines(problem.tiling, side);
    blocks_[side] = CeilDiv(problem.lines[side], base_[side]);
  }
  part_depth_ = config.isPartialOutput ? problem.tiling.baseK : std::max<int64_t>(problem.depth, 1);
  parts_ = std::max<int64_t>(CeilDiv(problem.depth, part_depth_), 1);
  const bool config_decides =
      config.scheduleType == ScheduleType::OUTER_PRODUCT && config.iterateOrder != IterateOrder::UNDEF;
  inner_ = (config_decides ? config.iterateOrder == IterateOrder::ORDER_N : problem.tiling.iterateOrder == 1) ? 1 : 0;
  step_ = std::max(inner_ == 0 ? problem.tiling.stepN : problem.tiling.stepM, 1);
}

int64_t Walk::From(int64_t index) const {
  for (; index < end() && (policy_ == Policy::kUpper || policy_ == Policy::kLower); ++index) {
    const Place place = At(index);
    const int64_t below = place.first[0] / base_[0] - place.first[1] / base_[1];
    if (policy_ == Policy::kUpper ? below <= 0 : below >= 0) break;
  }
  return std::min(index, end());
}

// For each block of the inner side, it covers a step of the other side's.
Place Walk::At(int64_t index) const {
  Place place{.first_k = index % parts_ * part_depth_};
  place.depth = std::min(part_depth_, whole_.depth - place.first_k);
  index /= parts_;
  const int outer = 1 - inner_;
  const int64_t band = step_ * blocks_[inner_];
  const int64_t first = index / band * step_;
  const int64_t width = std::min(step_, blocks_[outer] - first);
  place.first[inner_] = index % band / width * base_[inner_];
  place.first[outer] = (first + index % band % width) * base_[outer];
  for (const int side : {0, 1}) place.lines[side] = std::min(base_[side], whole_.lines[side] - place.first[side]);
  return place;
}

// A and B are alike but for which way round they lie when they are not transposed.
bool RunsAlongK(const Recipe& recipe, const Problem& problem, int input) {
  const bool by_columns = recipe.inputs[input].format == CubeFormat::COLUMN_MAJOR;
  return (problem.inputs[input].turned != by_columns) == (SideOf(input) == 1);
}

int64_t StoredDepth(const Recipe& recipe, int input, int64_t depth) {
  return input == kB && recipe.Takes(kIndices) ? CeilDiv(depth, 2) : depth;
}

int64_t SpanOf(const Recipe& recipe, const Problem& problem, int input) {
  const Source& source = problem.inputs[input];
  const MatrixType& type = recipe.inputs[input];
  const bool along_k = RunsAlongK(recipe, problem, input);
  const int64_t lines = problem.lines[SideOf(input)];
  const int64_t unit = input > kB ? kScaledDepth : 1;
  const int64_t depth = CeilDiv(problem.depth, unit);
  const int64_t whole_depth = CeilDiv(source.whole_depth, unit);
  const auto [rows, columns] = along_k ? std::pair(lines, depth) : std::pair(depth, lines);
  if (type.format != CubeFormat::NZ) {
    return BytesOfElements((rows - 1) * (along_k ? whole_depth : source.whole_lines) + columns,
                           input > kB ? DType::kU16 : type.dtype);
  }
  if (input > kB) return ((CeilDiv(lines, kSide) - 1) * whole_depth + depth) * kBlockBytes;
  const int64_t height = RoundUp(along_k ? source.whole_lines : whole_depth, kSide);
  return ((CeilDiv(columns, C0(type.dtype)) - 1) * height + rows) * kBlockBytes;
}

Footprint FootprintOf(const Recipe& recipe, const Output& output, Place place) {
  int64_t whole[2] = {output.whole[0], output.whole[1]};
  if (const int side = output.halved_side; side >= 0) {
    place.lines[side] = FirstHalf(side, place.lines[side]);
    place.first[side] /= 2;
    whole[side] = FirstHalf(side, whole[side]);
  }
  if (output.pitch != 0) whole[1] = output.pitch;
  for (const int side : {0, 1}) {
    if (output.is_sequential) whole[side] = place.lines[side], place.first[side] = 0;
  }
  const auto [rows, columns] = place.lines;
  const auto [row, column] = place.first;
  const DType dtype = output.to.dtype;
  if (recipe.result.format == CubeFormat::NZ) {
    const int64_t strip = Bits(dtype) == 8 || recipe.config().isEnableChannelSplit ? C0(dtype) : kSide;
    const int64_t height = output.is_local ? RoundUp(whole[0], kSide) : whole[0];
    return {column * height + row * strip, CeilDiv(columns, strip), rows * strip, height * strip};
  }
  if (recipe.result.format == CubeFormat::COLUMN_MAJOR) return {column * whole[0] + row, columns, rows, whole[0]};
  const int64_t pitch = recipe.result.format == CubeFormat::ND_ALIGN ? RoundUp(whole[1], C0(dtype)) : whole[1];
  return {row * pitch + column, rows, columns, pitch};
}

void FailMatmul(Call call, std::string_view problem, std::string fix) {
  Core::Running(call.site).Fail(
      {FaultKind::kMatmulMisuse, call.site, fmt::format("{} {}", call.api, problem), std::move(fix)});
}

}  // namespace aicsim::isa::cube
