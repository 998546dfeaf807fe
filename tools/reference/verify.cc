#include "tools/reference/verify.h"

#include <fmt/core.h>

#include "sim/io/spelling.h"
#include "tools/tensor/odometer.h"

namespace aicsim::tools {

std::optional<std::string> FindMismatch(const Expectation& expectation, const Tensor& x, const Tensor& y,
                                        const Tensor& out) {
  const isa::DType dtype = out.dtype();
  const int64_t count = out.elements();
  if (expectation.literal && std::ssize(*expectation.literal) != count) {
    return fmt::format("the output has {}, and {} are expected", Counted(count, "element"),
                       expectation.literal->size());
  }
  const Tolerance tolerance = expectation.tolerance.value_or(Tolerance::Of(expectation.rule, dtype));
  const auto read = [dtype](const Tensor& tensor, int64_t at) {
    return ReadElement(dtype, tensor.data() + at * Bytes(dtype));
  };

  int64_t wrong = 0;
  std::string first;
  Odometer in_x = Odometer::Broadcasting(x, out.shape());
  Odometer in_y = Odometer::Broadcasting(y, out.shape());
  for (int64_t i = 0; i < count; ++i, in_x.Next(), in_y.Next()) {
    const Element a = read(x, in_x.offset());
    const Element b = read(y, in_y.offset());
    const Element got = read(out, i);
    const Element expected =
        expectation.literal ? (*expectation.literal)[i] : expectation.rule(dtype, a, b, expectation.flush);
    if (tolerance.Admits(dtype, got, expected, a, b)) continue;
    if (IsInteger(dtype) && b.integer == 0 && !expectation.zero_divisors_defined) continue;
    // The subnormal parts of a complex operand may flush, but need not.
    if (IsComplex(dtype) && !expectation.literal &&
        tolerance.Admits(dtype, got, expectation.rule(dtype, a, b, false), a, b))
      continue;
    if (wrong++ > 0) continue;
    std::vector<std::string> index;
    for (const int64_t at : in_x.index()) index.push_back(std::to_string(at));
    first =
        fmt::format("at [{}], x = {} and y = {} give {}, not {}", Join(index), ElementText(dtype, a),
                    ElementText(dtype, b), ElementText(dtype, got), ElementText(dtype, RoundElement(dtype, expected)));
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} wrong; {}", Grouped(wrong), Counted(count, "element"), first);
}

}  // namespace aicsim::tools
