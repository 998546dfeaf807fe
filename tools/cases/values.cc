#include "tools/cases/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <list>
#include <map>
#include <numeric>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/tensor/odometer.h"
#include "tools/tensor/random.h"

namespace aicsim::tools {
namespace {

using isa::DType;

constexpr size_t kMaxPlanted = 16;
constexpr int64_t kMaxPlantingScan = 1 << 16;

Element ParseElement(DType dtype, std::string_view word) {
  const std::vector<std::string> parts = Split(word.substr(word.starts_with('+') ? 1 : 0), ':');
  if (IsInteger(dtype)) {
    const Element element{.integer = ParseNumber<int64_t>(parts[0]).value_or(0)};
    if (parts.size() == 1 && ParseNumber<int64_t>(parts[0]) == RoundElement(dtype, element).integer) return element;
  } else if (parts.size() <= (IsComplex(dtype) ? 2U : 1U)) {
    const std::optional<double> re = ParseNumber<double>(parts[0]);
    const std::optional<double> im = parts.size() == 2 ? ParseNumber<double>(parts[1]) : 0.0;
    if (re && im) return {*re, *im};
  }
  throw InputError(
      fmt::format("'{}' is not a value of {}{}", word, Name(dtype),
                  word.find(',') == std::string::npos ? "" : "; write a decimal point, and blanks between values"));
}

Element Draw(DType dtype, const Values& values, uint64_t seed, uint64_t index) {
  if (IsInteger(dtype)) {
    const uint64_t low = values.low.integer;
    const uint64_t span = values.high.integer - low + 1;
    return {.integer =
                static_cast<int64_t>(low + (span == 0 ? RandomWord(seed, index) : RandomWord(seed, index) % span))};
  }
  const double largest = FloatFormat::Of(dtype).largest();
  const auto part = [&](uint64_t at) {
    const double t = static_cast<double>(RandomWord(seed, at) >> 11) * 0x1p-53;
    return std::clamp((1 - t) * values.low.re + t * values.high.re, -largest, largest);
  };
  return {part(2 * index), IsComplex(dtype) ? part(2 * index + 1) : 0};
}

void Put(const Tensor& tensor, int64_t offset, const Element& element) {
  WriteElement(tensor.dtype(), element, tensor.data() + offset * Bytes(tensor.dtype()));
}

void Fill(const Tensor& tensor, const Values& values, uint64_t seed) {
  if (values.kind == Values::Kind::kDefault) return FillRandom(tensor, seed);
  const bool literal = values.kind == Values::Kind::kLiteral;
  const int64_t count = tensor.elements();
  if (literal && std::ssize(values.listed) != count) {
    throw InputError(fmt::format("{} values are listed for shape {}", values.listed.size(), ShapeText(tensor.shape())));
  }
  Odometer at(tensor.shape(), tensor.strides());
  for (int64_t i = 0; i < count; ++i, at.Next()) {
    Put(tensor, at.offset(), literal ? values.listed[i] : Draw(tensor.dtype(), values, seed, i));
  }
}

// Which value each of an operand's elements has been given. Choice 0 is the ordinary value already there.
class Plot {
 public:
  Plot(const Tensor& tensor, const Values& values, const Shape& out_shape)
      : at(Odometer::Broadcasting(tensor, out_shape)), tensor_(tensor) {
    if (values.kind == Values::Kind::kRange) planted_ = values.listed;
  }

  size_t choices() const { return planted_.size() + 1; }
  bool Takes(size_t choice) const { return !chosen_.contains(at.offset()) || chosen_.at(at.offset()) == choice; }
  void Plant(size_t choice) {
    chosen_[at.offset()] = choice;
    if (choice > 0) Put(tensor_, at.offset(), planted_[choice - 1]);
  }

  Odometer at;

 private:
  const Tensor& tensor_;
  std::vector<Element> planted_;
  std::map<int64_t, size_t> chosen_;
};

}  // namespace

std::vector<Element> ParseList(DType dtype, const std::string& text) {
  if (!text.starts_with('[') || !text.ends_with(']'))
    throw InputError(fmt::format("'{}' is not a list such as [1 2 3]", text));
  std::vector<Element> elements;
  for (const std::string& word : Words(text.substr(1, text.size() - 2))) elements.push_back(ParseElement(dtype, word));
  return elements;
}

Values Values::Parse(DType dtype, const std::string& text) {
  if (text.starts_with('[')) return {.kind = Kind::kLiteral, .listed = ParseList(dtype, text)};
  const std::vector<std::string> words = Words(text);
  if (words.empty()) return {};
  const size_t dots = words[0].find("..");
  if (dots == std::string::npos)
    throw InputError(fmt::format("'{}' is neither a range lo..hi nor a list such as [1 2 3]", text));
  Values values{Kind::kRange, ParseElement(dtype, words[0].substr(0, dots)),
                ParseElement(dtype, words[0].substr(dots + 2))};
  if (!std::isfinite(values.low.re) || !std::isfinite(values.high.re) || values.low.re > values.high.re ||
      values.low.integer > values.high.integer) {
    throw InputError(fmt::format("the range {} must be finite and rising", words[0]));
  }
  if (words.size() > kMaxPlanted + 1)
    throw InputError(fmt::format("at most {} values may follow a range", kMaxPlanted));
  for (size_t i = 1; i < words.size(); ++i) {
    values.listed.push_back(ParseElement(dtype, words[i]));
    if (!IsComplex(dtype) || words[i].find(':') != std::string::npos) continue;
    const double part = values.listed.back().re;
    values.listed.insert(values.listed.end(), {{values.high.re, part}, {part, part}});
  }
  return values;
}

void FillOperands(const Tensor& x, const Values& x_values, const Tensor& y, const Values& y_values,
                  const Shape& out_shape, uint64_t seed) {
  Fill(x, x_values, 2 * seed);
  Fill(y, y_values, 2 * seed + 1);

  Plot in_x(x, x_values, out_shape);
  Plot in_y(y, y_values, out_shape);
  std::list<std::pair<size_t, size_t>> pairs;
  for (size_t i = 0; i < in_x.choices() * in_y.choices(); ++i)
    pairs.emplace_back(i / in_y.choices(), i % in_y.choices());
  const int64_t scan =
      std::min(kMaxPlantingScan, std::accumulate(out_shape.begin(), out_shape.end(), int64_t{1}, std::multiplies()));
  for (int64_t i = 0; i < scan && !pairs.empty(); ++i, in_x.at.Next(), in_y.at.Next()) {
    const auto fits =
        std::ranges::find_if(pairs, [&](auto pair) { return in_x.Takes(pair.first) && in_y.Takes(pair.second); });
    if (fits == pairs.end()) continue;
    in_x.Plant(fits->first);
    in_y.Plant(fits->second);
    pairs.erase(fits);
  }
}

}  // namespace aicsim::tools
