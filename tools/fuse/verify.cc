#include "tools/fuse/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/io/spelling.h"
#include "tools/tensor/odometer.h"
#include "tools/tensor/random.h"

namespace aicsim::fuse {
namespace {

constexpr int kTrials = 256;
constexpr int kMostUlps = 2;  // The chip's bound, and the rounding of the true value.

class Evaluator {
 public:
  Evaluator(const Graph& graph, const Tensors& inputs) : graph_(graph), live_(graph.Live()), values_(live_.size()) {
    for (NodeId id = 0; id < std::ssize(live_); ++id) {
      if (graph[id].constant) values_[id] = graph[id].constant;
      if (!graph[id].is_input()) continue;
      const tools::Tensor& tensor = inputs.at(graph[id].name);
      readers_.push_back({id, tensor, tools::Odometer::Broadcasting(tensor, graph.shape())});
    }
  }

  void ReadNextElement() {
    for (auto& [id, tensor, at] : readers_) {
      values_[id] = tools::ReadElement(tensor.dtype(), tensor.data() + at.offset() * Bytes(tensor.dtype()));
      if (tensor.dtype() == DType::kBool) values_[id]->integer = values_[id]->integer != 0 ? 1 : 0;
      at.Next();
    }
  }

  // Trial 0 moves nothing. There is no value where the chip promises none.
  const std::optional<Element>& Evaluate(NodeId result, int trial) {
    for (NodeId id = 0; id <= result; ++id) {
      if (live_[id] && graph_[id].op != nullptr) values_[id] = ValueOf(id, trial);
    }
    return values_[result];
  }

  bool Admits(NodeId result, const Element& got) {
    const auto number = [&](const Element& e) -> long double {
      return IsFloat(graph_[result].dtype) ? e.re : static_cast<long double>(e.integer);
    };
    bool below = false;
    bool above = false;
    for (int trial = 0; trial < kTrials && !(below && above); ++trial) {
      const std::optional<Element>& value = Evaluate(result, trial);
      if (!value || (std::isnan(value->re) && std::isnan(got.re))) return true;
      below |= number(*value) <= number(got);
      above |= number(*value) >= number(got);
    }
    return below && above;
  }

 private:
  struct Reader {
    NodeId id;
    tools::Tensor tensor;
    tools::Odometer at;
  };

  std::optional<Element> ValueOf(NodeId id, int trial) const {
    const Node& node = graph_[id];
    std::array<Element, 3> operands;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (!values_[node.operands[i]]) return std::nullopt;
      operands[i] = *values_[node.operands[i]];
    }
    const DType from = graph_[node.operands.back()].dtype;
    if (node.Is("cast")) return CastValue(node.dtype, from, operands[0]);
    const auto move = [&](double value, uint64_t draw) {
      const int ulps = static_cast<int>(tools::RandomWord(trial, draw) % (2 * kMostUlps + 1)) - kMostUlps;
      return trial == 0 || !std::isnormal(value) ? value : value + ulps * tools::FloatFormat::Of(from).Ulp(value);
    };
    // The suite's exp of a bfloat16 difference does not round that difference.
    if (from == DType::kBF16 && node.Is("exp") && graph_[node.operands[0]].Is("subtract")) {
      operands[0].re = move(operands[0].re, values_.size() + id);
    }
    Element value = node.op->meaning(from, std::span(operands).first(node.operands.size()));
    if (node.op->Is(Operator::kInexact)) value.re = move(value.re, id);
    return node.dtype == DType::kBool ? value : RoundElement(node.dtype, value);
  }

  const Graph& graph_;
  const std::vector<bool> live_;
  std::vector<std::optional<Element>> values_;
  std::vector<Reader> readers_;
};

}  // namespace

std::optional<std::string> FindMismatch(const Graph& graph, const Tensors& inputs,
                                        const std::vector<tools::Tensor>& outputs) {
  constexpr int64_t kMostCounted = 1000;
  Evaluator evaluator(graph, inputs);
  int64_t wrong = 0;
  std::string first;
  for (int64_t i = 0; i < outputs.front().elements() && wrong < kMostCounted; ++i) {
    evaluator.ReadNextElement();
    for (size_t o = 0; o < outputs.size(); ++o) {
      const auto& [name, node] = graph.outputs()[o];
      const DType dtype = graph[node].dtype;
      const Element got = tools::ReadElement(dtype, outputs[o].data() + i * Bytes(dtype));
      if (evaluator.Admits(node, got) || wrong++ > 0) continue;
      first = fmt::format("element {} of {} is {}, not {}", i, name, ElementText(dtype, got),
                          ElementText(dtype, *evaluator.Evaluate(node, 0)));
    }
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{}{} wrong; {}", wrong >= kMostCounted ? "at least " : "", Counted(wrong, "element"), first);
}

}  // namespace aicsim::fuse
