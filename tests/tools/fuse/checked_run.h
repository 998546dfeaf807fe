// Runs a generated program, and expects it to be right and clean.
#pragma once

#include <gtest/gtest.h>

#include "tools/fuse/fuse.h"
#include "tools/fuse/parser.h"
#include "tools/tensor/random.h"
#include "tools/verify/graph_check.h"

namespace aicsim::fuse {

inline Outcome RunChecked(const std::string& source, const Graph& graph, const Tensors& tensors,
                          const sim::Options& options, bool fast_math = false) {
  Outcome outcome = Run(source, "", {options, false}, graph, tensors);
  EXPECT_EQ(outcome.status, 0);
  if (outcome.status == 0) {
    EXPECT_EQ(FindMismatch(graph, tensors, outcome.outputs, fast_math), std::nullopt);
  }
  for (const sim::Finding& finding : outcome.profile ? outcome.profile->findings : std::vector<sim::Finding>()) {
    EXPECT_EQ(finding.severity, isa::Severity::kAdvice) << finding.message;
  }
  return outcome;
}

inline Outcome RunChecked(const std::string& text, const Tensors& tensors, const Style& style,
                          const sim::Options& options, const Scalars& scalars = {}) {
  SCOPED_TRACE(text);
  const Graph graph = ParseExpression(text, tensors, scalars);
  return RunChecked(Generate(graph, tensors, style, options), graph, tensors, options, style.fast_math);
}

inline tools::Tensor Random(DType dtype, const tools::Shape& shape, uint64_t seed) {
  tools::Tensor tensor(dtype, shape);
  FillRandom(tensor, seed);
  return tensor;
}

}  // namespace aicsim::fuse
