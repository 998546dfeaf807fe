#include "tools/compare/closeness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/io/spelling.h"
#include "tools/reference/element.h"

namespace aicsim::tools {
namespace {

using isa::DType;

bool HasValues(DType dtype) { return Bits(dtype) >= (IsFloat(dtype) ? 16 : 8); }

// The formats of a byte or less count as their bits.
Element ElementAt(const Tensor& tensor, int64_t index) {
  const DType dtype = HasValues(tensor.dtype()) ? tensor.dtype() : DType::kU8;
  return ReadElement(dtype, tensor.data() + index * Bytes(dtype));
}

long double RealPart(const Element& element) { return static_cast<long double>(element.integer) + element.re; }

bool IsClose(long double got, long double expected, long double allowed) {
  if (!std::isfinite(expected)) return std::isnan(expected) ? std::isnan(got) : got == expected;
  return std::abs(got - expected) <= allowed;
}

}  // namespace

Closeness Closeness::For(DType dtype, const Tensor& expected) const {
  Closeness full = *this;
  const bool rounds = HasValues(dtype) && (IsFloat(dtype) || IsComplex(dtype));
  const int fraction_bits = rounds ? FloatFormat::Of(dtype).fraction_bits : 0;
  if (std::isnan(rtol)) full.rtol = !rounds ? 0 : fraction_bits == 7 ? 1.6e-2 : fraction_bits == 10 ? 2e-3 : 1e-5;
  if (!std::isnan(atol)) return full;
  long double sum = 0;
  const int64_t count = expected.elements();
  for (int64_t i = 0; i < count && full.rtol != 0; ++i) {
    const Element element = ElementAt(expected, i);
    if (const long double size = std::abs(RealPart(element)) + std::abs(element.im); std::isfinite(size)) sum += size;
  }
  full.atol = full.rtol * static_cast<double>(sum / std::max<int64_t>(count, 1));
  return full;
}

std::vector<bool> WrongElements(const Tensor& got, const Tensor& expected, const Closeness& closeness) {
  if (got.dtype() == expected.dtype() && std::memcmp(got.data(), expected.data(), got.bytes()) == 0) return {};
  const auto [rtol, atol] = closeness.For(got.dtype(), expected);
  const bool may_overflow = HasValues(got.dtype()) && IsFloat(got.dtype());
  std::vector<bool> wrong(got.elements());
  for (int64_t i = 0; i < std::ssize(wrong); ++i) {
    const Element a = ElementAt(got, i);
    const Element b = ElementAt(expected, i);
    const long double size = std::abs(RealPart(b)) + std::abs(b.im);
    const long double allowed = atol + (std::isfinite(size) ? rtol * size : 0);
    wrong[i] = !IsClose(RealPart(a), RealPart(b), allowed) || !IsClose(a.im, b.im, allowed);
    // A wider reference is also met by what it rounds to.
    if (wrong[i] && may_overflow) wrong[i] = a.re != RoundElement(got.dtype(), {static_cast<double>(RealPart(b))}).re;
  }
  return std::ranges::find(wrong, true) == wrong.end() ? std::vector<bool>() : wrong;
}

std::string DifferenceText(const Tensor& got, const Tensor& expected, const std::vector<bool>& wrong) {
  const int64_t first = std::ranges::find(wrong, true) - wrong.begin();
  std::vector<std::string> index;
  for (size_t axis = 0; axis < got.shape().size(); ++axis) {
    index.push_back(std::to_string(first / got.strides()[axis] % got.shape()[axis]));
  }
  const auto text = [&](const Tensor& tensor) {
    return ElementText(HasValues(tensor.dtype()) ? tensor.dtype() : DType::kU8, ElementAt(tensor, first));
  };
  const int64_t count = std::ranges::count(wrong, true);
  return fmt::format("{} of {} differ{}; the first is [{}], which is {} and not {}", Grouped(count),
                     Counted(got.elements(), "element"), count == 1 ? "s" : "", Join(index), text(got), text(expected));
}

}  // namespace aicsim::tools
