// Random graphs, shapes and dtypes on both chips, against the reference. AICSIM_FUSE_GRAPHS=FIRST:END widens the
// sample.
#include <fmt/core.h>

#include <cstdlib>
#include <random>

#include "sim/io/spelling.h"
#include "tests/tools/fuse/checked_run.h"

namespace aicsim::fuse {
namespace {

// Every value has the graph's rank, and broadcasts to its shape. Each statement draws once, so that the order of
// evaluation is fixed.
class RandomGraph {
 public:
  RandomGraph(int seed, bool on_910b, bool elementwise) : random_(seed), on_910b_(on_910b), elementwise_(elementwise) {
    for (int axis = Below(3); axis >= 0; --axis) shape_.push_back(1 + Below(9));
    const int64_t extents[] = {
        1, 1 + Below(8), 64, 1 + Below(150), 1 + Below(150), 200 + Below(900), 30000 + Below(40000), 0};
    const int64_t extent = extents[Below(elementwise ? 6 : std::size(extents))];
    if (extent > 10000) std::ranges::for_each(shape_, [](int64_t& other) { other = other % 2 + 1; });
    shape_[Below(3) == 0 ? Below(shape_.size()) : shape_.size() - 1] = extent;

    const DType dtype = AnyDType();
    text = Input(dtype, shape_);
    text = "a = " + Value(dtype, 3) + "; b = a + " + text + "; b";
    if (Below(2) == 0) text += ", where(b, " + Tensor(AnyDType()) + ", 2)";
    if (Below(4) == 0) text += ", " + Condition(1);
    if (Below(6) == 0) text += ", " + OneOf({"float8_e4m3fn", "float8_e5m2"}) + "(b)";
    if (!elementwise && Below(2) == 0) text += ", " + Reduction("b", dtype, false);
  }

  std::string text;
  Tensors tensors;
  Scalars scalars;

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  std::string OneOf(const std::vector<std::string>& choices) { return choices[Below(choices.size())]; }
  DType AnyDType() {
    using enum DType;
    constexpr std::array kChoices = {kF32, kF32, kF32, kF32, kF16, kF16, kBF16, kBF16, kS8, kU8, kS16, kS32, kS64};
    return kChoices[Below(kChoices.size() - (on_910b_ ? 1 : 0))];
  }

  std::string Input(DType dtype, const tools::Shape& shape) {
    const std::string name = "x" + std::to_string(tensors.size());
    tensors.emplace(name, Random(dtype, shape, random_()));
    return name;
  }

  static std::string Subscript(size_t axis, const std::string& slice) {
    return "[" + Join(std::vector<std::string>(axis, ":,"), "") + slice + "]";
  }

  std::string Tensor(DType dtype) {
    if (inputs_.size() >= 6) return std::string(Name(dtype)) + "(" + OneOf(inputs_) + ")";
    tools::Shape shape = shape_;
    for (int64_t& extent : shape) extent = Below(4) == 0 ? 1 : extent;
    if (dtype != DType::kBool && Below(16) == 0)
      return inputs_.emplace_back(Input(Below(2) == 0 ? DType::kF8E4M3 : DType::kF8E5M2, shape) + ".astype(float32)") +
             ".astype(" + Name(dtype) + ")";
    if (elementwise_ || Below(4) > 0) return inputs_.emplace_back(Input(dtype, shape));
    const int axis = Below(shape.size());
    const int start = Below(3);
    const int step = 1 + Below(2);
    const int64_t stop = shape[axis] = start + step * shape[axis];
    shape[axis] += Below(3);
    return inputs_.emplace_back(Input(dtype, shape) + Subscript(axis, fmt::format("{}:{}:{}", start, stop, step)));
  }

  std::string Condition(int depth) {
    const DType dtype = AnyDType();
    const int choice = Below(6);
    if (choice == 0) return Tensor(DType::kBool);
    std::string left = choice == 1 ? "~" + Condition(0) : "";
    if (choice == 1) left += OneOf({" & ", " | ", " ^ "});
    left += "(" + Value(dtype, depth);
    left += OneOf({" < ", " <= ", " > ", " >= ", " == ", " != "});
    return "(" + left + Operand(dtype, 0) + "))";
  }

  std::string Operand(DType dtype, int depth) {
    if (Below(4) > 0) return Value(dtype, depth);
    if (elementwise_ || Below(3) > 0)
      return IsFloat(dtype) ? OneOf({"0.1", "-2.5", "3", "1e-3"}) : OneOf({"0", "3", "100"});
    const std::string name = "s" + std::to_string(scalars.size());
    scalars[name] =
        IsFloat(dtype) ? std::pair(DType::kF64, Element{0.3}) : std::pair(DType::kS64, Element{.integer = 5});
    return "(" + name + " + 1)";
  }

  std::string Reduction(const std::string& value, DType dtype, bool keeps_axes) {
    std::string axes = "-1,";
    for (size_t axis = 0; axis + 1 < shape_.size(); ++axis) axes += Below(4) == 0 ? std::to_string(axis) + "," : "";
    if (Below(3) == 0) axes = std::to_string(Below(shape_.size())) + ",";
    const bool is_empty = std::ranges::count(shape_, 0) > 0;
    const bool as_floats = IsInteger(dtype) && on_910b_;
    const std::string function = is_empty         ? "sum"
                                 : IsFloat(dtype) ? OneOf({"sum", "max", "min", "mean"})
                                                  : OneOf({"sum", "max", "min"});
    return fmt::format("{}({}).{}(axis=({}), keepdims={}).astype({})", as_floats ? "float32" : "", value, function,
                       axes, keeps_axes ? "True" : "False", Name(dtype));
  }

  std::string Value(DType dtype, int depth) {
    if (depth == 0) return Tensor(dtype);
    const int choice = Below(elementwise_ ? 10 : 14);
    const std::string first = Value(choice < 2 ? AnyDType() : dtype, depth - 1);
    if (choice < 2) return "(" + first + ").astype(" + Name(dtype) + ")";
    if (choice < 4) {
      return OneOf(Words(IsFloat(dtype)
                             ? "exp log sqrt abs floor relu - tanh erf sigmoid silu gelu rsqrt sin cos rint ceil"
                             : "abs relu - ~")) +
             "(" + first + ")";
    }
    if (choice == 10) {
      const int axis = Below(shape_.size());
      const int cut = Below(shape_[axis] + 1);
      return fmt::format("concatenate([{0}{1}, -{0}{2}], {3})", "(" + first + ")",
                         Subscript(axis, fmt::format("{}:", cut)), Subscript(axis, fmt::format(":{}", cut)), axis);
    }
    if (choice > 10) return "(" + first + " - " + Reduction(first, dtype, true) + ")";
    const std::string second = Operand(dtype, depth - 1);
    if (choice == 4) return "where(" + Condition(depth - 1) + ", " + first + ", " + second + ")";
    if (choice == 5)
      return OneOf(Words(IsFloat(dtype) ? "maximum minimum leaky_relu power" : "maximum minimum")) + "(" + first +
             ", " + (second == "0" || second == "100" ? "2" : second) + ")";
    return "(" + first +
           (IsInteger(dtype) && choice == 6 ? OneOf({" & ", " | ", " ^ "})
                                            : OneOf({" + ", " - ", " * ", IsFloat(dtype) ? " / " : " // ", " // "})) +
           second + ")";
  }

  std::mt19937 random_;
  bool on_910b_;
  bool elementwise_;
  tools::Shape shape_;
  std::vector<std::string> inputs_;
};

TEST(Generated, RandomGraphsAreRightAndClean) {
  const char* range = std::getenv("AICSIM_FUSE_GRAPHS");
  const std::vector<std::string> ends = Split(range != nullptr ? range : "0:10", ':');
  for (int seed = std::stoi(ends.front()); seed < std::stoi(ends.back()); ++seed) {
    const bool on_910b = seed % 2 == 1;
    const bool elementwise = seed % 10 == 4 || seed % 10 == 8;
    const RandomGraph graph(seed, on_910b, elementwise);
    std::string inputs;
    for (const auto& [name, tensor] : graph.tensors)
      inputs += fmt::format(" {}=random:{}:{}", name, Name(tensor.dtype()), tools::ShapeText(tensor.shape()));
    SCOPED_TRACE(fmt::format("seed {}:{}", seed, inputs));
    sim::Options options{.cores = seed % 3 == 0 ? 2 : 7,
                         .threads = 1,
                         .timing = false,
                         .auto_sync = false,
                         .inexact_seed = static_cast<uint64_t>(seed / 2 % 2)};
    options.chip = on_910b ? "ascend910b" : "ascend950";
    const bool is_baseline = seed % 10 == 8 && graph.text.ends_with("; b");
    const Style style{.variant = is_baseline ? tools::Variant::kBaseline : tools::Variant::kBest,
                      .fast_math = seed % 7 == 6 && !is_baseline};
    EXPECT_NO_THROW(RunChecked(graph.text, graph.tensors, style, options, graph.scalars)) << graph.text;
  }
}

}  // namespace
}  // namespace aicsim::fuse
