// The nodes of a graph that change a shape: broadcasts, views, concatenations and reductions.
#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/fuse/graph.h"

namespace aicsim::fuse {

void Graph::Broadcast(Node& node, const Node& operand) {
  const std::optional<tools::Shape> both = tiling::BroadcastShape(node.shape, operand.shape);
  if (!both) {
    throw InputError(fmt::format("shapes {} and {} do not broadcast", tools::ShapeText(node.shape),
                                 tools::ShapeText(operand.shape)));
  }
  node.shape = *both;
  node.sizes.insert(node.sizes.begin(), both->size() - node.sizes.size(), 1);
  auto mine = node.sizes.rbegin();
  for (auto other = operand.sizes.rbegin(); other != operand.sizes.rend(); ++other, ++mine) {
    if (sizes.Same(*other, 1)) continue;
    // An extent that only happens to be 1 stays free, unless it meets a longer one.
    if (sizes.Value(*mine) != sizes.Value(*other)) sizes.RequireEqual(sizes.Value(*mine) == 1 ? *mine : *other, 1);
    if (sizes.Same(*mine, 1)) *mine = *other;
    if (!sizes.Same(*other, 1)) sizes.RequireEqual(*other, *mine);
  }
}

NodeId Graph::ExtentOf(NodeId tensor, int axis) {
  const std::string text = sizes.Text(nodes_[tensor].sizes[axis]);
  return Number(DType::kS64, {.integer = nodes_[tensor].shape[axis]},
                text.find(' ') == std::string::npos ? text : "(" + text + ")");
}

int64_t Graph::Fixed(NodeId number, std::string_view what) {
  const Node& node = nodes_[number];
  if (!node.weak || IsFloat(node.dtype)) throw InputError(fmt::format("{} must be a whole number", what));
  if (!node.formula.empty()) sizes.Require(fmt::format("{} == {}", node.formula, node.constant->integer));
  return node.constant->integer;
}

int Graph::AxisOf(NodeId tensor, int64_t axis) const {
  const int64_t rank = std::ssize(nodes_[tensor].shape);
  if (axis < -rank || axis >= rank) {
    throw InputError(fmt::format("there is no axis {} in the shape {}", axis, tools::ShapeText(nodes_[tensor].shape)));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// A place on an axis, which counts from the end if it is negative.
Size Graph::SizeOf(NodeId number, const Size& extent) {
  constexpr int64_t kFar = int64_t{1} << 60;
  const Node& node = nodes_[number];
  if (!node.weak || IsFloat(node.dtype)) {
    throw InputError("an index must be a whole number: addresses that depend on data cannot be fused");
  }
  const int64_t value = std::clamp(node.constant->integer, -kFar, kFar);
  if (node.formula.empty()) return value < 0 ? extent + value : value;
  sizes.Require(fmt::format("{} {} 0", node.formula, value < 0 ? "<" : ">="));
  return value < 0 ? extent - sizes.Define("-" + node.formula, -value) : sizes.Define(node.formula, value);
}

NodeId Graph::View(NodeId tensor, std::vector<Index> index, std::vector<Size> extents) {
  if (nodes_[tensor].constant) throw InputError("a number has no axes");
  if (extents.size() > tools::Tensor::kMaxRank)
    throw InputError(fmt::format("a tensor has at most {} axes", tools::Tensor::kMaxRank));
  Node node{.op = &OperatorNamed("view"),
            .dtype = nodes_[tensor].dtype,
            .sizes = std::move(extents),
            .index = std::move(index)};
  for (const Size& size : node.sizes) node.shape.push_back(sizes.Value(size));
  return Like(std::move(node), {tensor});
}

NodeId Graph::Slice(NodeId tensor, std::vector<Subscript> subscripts) {
  using enum Subscript::Kind;
  const std::vector<Size> whole = nodes_[tensor].sizes;
  if (std::ranges::count(subscripts, kEllipsis, &Subscript::kind) == 0) subscripts.push_back({kEllipsis});
  const int64_t left = std::ssize(whole) - std::ranges::count(subscripts, kSlice, &Subscript::kind) -
                       std::ranges::count(subscripts, kElement, &Subscript::kind);
  if (left < 0)
    throw InputError(fmt::format("too many indices for the shape {}", tools::ShapeText(nodes_[tensor].shape)));
  subscripts.insert(subscripts.erase(std::ranges::find(subscripts, kEllipsis, &Subscript::kind)), left, {});

  std::vector<Index> index;
  std::vector<Size> extents;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind == kEllipsis) throw InputError("an index can have only one ...");
    if (subscript.kind == kNewAxis) {
      extents.emplace_back(1);
      continue;
    }
    const Size& extent = whole[index.size()];
    if (subscript.kind == kElement) {
      const Size place = SizeOf(*subscript.start, extent);
      if (!sizes.AtMost(0, place) || !sizes.AtMost(place + 1, extent)) {
        throw InputError(fmt::format("the index {} is outside an axis of {}",
                                     nodes_[*subscript.start].constant->integer, sizes.Value(extent)));
      }
      index.push_back({place});
      continue;
    }
    const int64_t step = subscript.step ? Fixed(*subscript.step, "a step") : 1;
    if (step < 1 || step > INT32_MAX)
      throw InputError("a slice cannot be fused unless its step is from 1 to 2^31 - 1: copies only run forwards");
    const auto clamped = [&](NodeId number, const Size& least) {
      const Size place = SizeOf(number, extent);
      return !sizes.AtMost(least, place) ? least : sizes.AtMost(place, extent) ? place : extent;
    };
    const Size start = subscript.start ? clamped(*subscript.start, 0) : 0;
    const Size stop = subscript.stop ? clamped(*subscript.stop, start) : extent;
    index.push_back({start, static_cast<int>(extents.size()), step});
    extents.push_back(sizes.Quotient(stop - start + (step - 1), step));
  }
  return View(tensor, std::move(index), std::move(extents));
}

std::vector<NodeId> Graph::Split(NodeId tensor, int64_t parts, int axis) {
  constexpr int64_t kMostParts = 64;
  std::vector<Size> extents = nodes_[tensor].sizes;
  if (parts < 1 || parts > kMostParts) throw InputError(fmt::format("split makes from 1 to {} parts", kMostParts));
  if (nodes_[tensor].shape[axis] % parts != 0) {
    throw InputError(
        fmt::format("an axis of {} does not split into {} equal parts", nodes_[tensor].shape[axis], parts));
  }
  const Size each = sizes.Share(extents[axis], parts);
  extents[axis] = each;
  std::vector<Index> index;
  for (int a = 0; a < std::ssize(extents); ++a) index.push_back({0, a, 1});
  std::vector<NodeId> views;
  for (int64_t part = 0; part < parts; ++part) {
    index[axis].start = each * part;
    views.push_back(View(tensor, index, extents));
  }
  return views;
}

NodeId Graph::Concatenate(std::vector<NodeId> parts, int64_t given_axis) {
  if (parts.empty()) throw InputError("concatenate needs at least one tensor");
  const int axis = AxisOf(parts[0], given_axis);
  const Node first = nodes_[parts[0]];
  Node node{.op = &OperatorNamed("concatenate"),
            .dtype = first.dtype,
            .shape = first.shape,
            .sizes = first.sizes,
            .axes = {axis}};
  for (const NodeId id : std::span(parts).subspan(1)) {
    const Node& part = nodes_[id];
    if (part.dtype != first.dtype && !part.weak) {
      throw InputError(fmt::format("concatenate is given {0} and {1}; cast one, as in {1}(...)", Name(first.dtype),
                                   Name(part.dtype)));
    }
    for (int a = 0; a < std::ssize(first.shape); ++a) {
      if (part.shape.size() != first.shape.size() || (a != axis && part.shape[a] != first.shape[a])) {
        throw InputError(fmt::format("shapes {} and {} do not join on axis {}", tools::ShapeText(first.shape),
                                     tools::ShapeText(part.shape), axis));
      }
      if (a != axis) sizes.RequireEqual(part.sizes[a], first.sizes[a]);
    }
    node.shape[axis] += part.shape[axis];
    node.sizes[axis] = node.sizes[axis] + part.sizes[axis];
  }
  return parts.size() == 1 ? parts[0] : Like(std::move(node), std::move(parts));
}

NodeId Graph::Total(std::string_view op, NodeId tensor, const std::vector<int>& axes) {
  const Node& operand = nodes_[tensor];
  Node node{
      .op = &OperatorNamed(op), .dtype = operand.dtype, .shape = operand.shape, .sizes = operand.sizes, .axes = axes};
  for (const int axis : axes) {
    if (op != "reduce_sum" && !sizes.AtMost(1, node.sizes[axis]))
      throw InputError("an empty axis has no largest or smallest element");
    node.shape[axis] = 1;
    node.sizes[axis] = 1;
  }
  return axes.empty() ? tensor : Like(std::move(node), {tensor});
}

NodeId Graph::Mean(NodeId tensor, const std::vector<int>& axes) {
  NodeId count = Number(DType::kS64, {.integer = 1});
  for (const int axis : axes)
    count = axis == axes[0] ? ExtentOf(tensor, axis) : Apply("multiply", {count, ExtentOf(tensor, axis)});
  Label(count, "count");
  return Apply("divide", {Total("reduce_sum", tensor, axes), count});
}

NodeId Graph::Reduce(std::string_view function, NodeId tensor, std::vector<int> axes, bool keeps_axes) {
  const DType dtype = nodes_[tensor].dtype;
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end()) throw InputError("an axis is given twice");
  if (nodes_[tensor].constant) throw InputError(fmt::format("{} takes a tensor, not a number", function));
  if (kFloat8s.Has(dtype)) throw InputError(fmt::format("{} does not take {}; cast it first", function, Name(dtype)));

  NodeId result = tensor;
  if (function == "max" || function == "min") {
    // float32 holds every value of a narrower dtype.
    result = Cast(
        dtype, Total(fmt::format("reduce_{}", function), Bytes(dtype) < 4 ? Cast(DType::kF32, tensor) : tensor, axes));
  } else if (function == "sum") {
    result = Total("reduce_sum", Cast(IsFloat(dtype) ? DType::kF32 : DType::kS64, tensor), axes);
    if (IsFloat(dtype)) result = Cast(dtype, result);
  } else if (function != "mean" && function != "var" && function != "std") {
    throw InputError(fmt::format("'{:.40}' is not one of the reductions sum, max, min, mean, var and std", function));
  } else if (!IsFloat(dtype)) {
    throw InputError(
        fmt::format("{} of {} gives float64 in numpy: cast first, as in float32(...)", function, Name(dtype)));
  } else {
    const NodeId wide = Cast(DType::kF32, tensor);
    result = Mean(wide, axes);
    if (function != "mean") {
      const NodeId deviation = Apply("subtract", {wide, result});
      result = Mean(Apply("multiply", {deviation, deviation}), axes);
    }
    result = Cast(dtype, function == "std" ? Apply("sqrt", {result}) : result);
  }
  if (keeps_axes || axes.empty()) return result;

  std::vector<Index> index;
  std::vector<Size> extents;
  for (int a = 0; a < std::ssize(nodes_[result].sizes); ++a) {
    const bool stays = std::ranges::count(axes, a) == 0;
    index.push_back(stays ? Index{0, static_cast<int>(extents.size()), 1} : Index{});
    if (stays) extents.push_back(nodes_[result].sizes[a]);
  }
  return View(result, std::move(index), std::move(extents));
}

}  // namespace aicsim::fuse
