#include "tools/operator/spellings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/record/error.h"
#include "sim/host/framework/plan.h"
#include "sim/host/include/graph/types.h"
#include "sim/host/operator_numbers.h"
#include "sim/io/spelling.h"
#include "tools/driver/rewrite/tokens.h"
#include "tools/tensor/random.h"

namespace aicsim::launch {
namespace {

std::optional<isa::DType> DTypeNamed(const std::string& name) {
  try {
    return tools::ParseDType(name);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The items of "1,2", "[1, 2]" or "(1, 2)".
std::vector<std::string> ListItems(std::string text) {
  std::ranges::replace_if(text, [](char c) { return std::strchr("[](),", c) != nullptr; }, ' ');
  return aicsim::Words(text);
}

std::optional<long double> NumberIn(const std::string& text) {
  if (Lowercase(text) == "true" || Lowercase(text) == "false") return Lowercase(text) == "true";
  char* end = nullptr;
  errno = 0;
  const long double value = std::strtold(text.c_str(), &end);
  return !text.empty() && *end == '\0' && errno == 0 ? std::optional(value) : std::nullopt;
}

bool HasRange(const std::string& spelling) {
  return Lowercase(spelling).starts_with("random:") && Split(spelling, ':').size() == 4;
}

std::optional<isa::DType> NpyDType(const Request& request) {
  for (const std::string& text : request.dtypes) {
    if (text.find('=') == std::string::npos) return tools::ParseDType(text);
  }
  return std::nullopt;
}

template <class T>
T AttributeNumber(const host::Attribute& attribute, const std::string& text) {
  std::optional<long double> number = NumberIn(text);
  // An attribute such as dst_type takes the framework's number for a dtype.
  if (const auto dtype = DTypeNamed(text); !number && dtype && std::is_same_v<T, int64_t>)
    number = host::CodeOf(*dtype);
  if (const std::optional<T> value = number ? sim::Held<T>(*number) : std::nullopt) return *value;
  throw InputError(fmt::format("the attribute {} cannot be '{}': it takes {}", attribute.name, text,
                               std::is_same_v<T, bool>    ? "true or false"
                               : std::is_same_v<T, float> ? "a number that float32 can hold"
                                                          : "a whole number"));
}

}  // namespace

Assignment::Assignment(const std::string& text) {
  const size_t equals = text.find('=');
  name = text.substr(0, equals);
  in_list = name.ends_with("[]");
  name.resize(name.size() - (in_list ? 2 : 0));
  if (equals == std::string::npos || !rewrite::IsWord(name)) {
    throw InputError(fmt::format("expected a parameter's NAME=VALUE, not '{}'", text));
  }
  value = text.substr(equals + 1);
}

size_t PlaceOf(const std::string& name, const std::vector<std::string>& names, const std::string& owner,
               const std::string& noun) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  if (names.empty()) throw InputError(fmt::format("{} has no {} {}, nor any other", owner, noun, name));
  throw InputError(
      fmt::format("{} has no {} {}; did you mean {}? It has {}", owner, noun, name, Nearest(name, names), Join(names)));
}

std::optional<int> FormatOf(const Request& request, const std::string& name) {
  for (const std::string& text : request.formats) {
    const Assignment assignment(text);
    const ge::Format format = ge::TypeUtils::SerialStringToFormat(assignment.value);
    if (format == ge::FORMAT_RESERVED)
      throw InputError(fmt::format("'{}' is not a format, such as ND or NCHW", assignment.value));
    if (assignment.name == name) return format;
  }
  return std::nullopt;
}

InputSource::InputSource(const std::string& spelling, const Request& request, size_t position)
    : range_(HasRange(spelling) ? Split(spelling, ':').back() : ""),
      seed_((request.seed << 16) + position),
      source_(HasRange(spelling) ? spelling.substr(0, spelling.rfind(':')) : spelling, NpyDType(request), seed_) {}

void InputSource::Load() {
  if (range_.empty()) return source_.Load(), void();
  const isa::DType dtype = tensor().dtype();
  const size_t dots = std::min(range_.find(".."), range_.size());
  const std::optional<long double> low = NumberIn(range_.substr(0, dots));
  const std::optional<long double> high = NumberIn(range_.substr(std::min(dots + 2, range_.size())));
  std::byte trial[8];
  if (!low || !high || !(*low <= *high) || !std::isfinite(*high - *low) || !host::StoreNumber(dtype, *low, trial) ||
      !host::StoreNumber(dtype, *high, trial)) {
    throw InputError(fmt::format("'{}' is not a range of {}: write LOW..HIGH", range_, Name(dtype)));
  }
  FillRandom(tensor(), seed_, *low, *high);
}

std::optional<Literal> Literal::Parse(const std::string& spelling) {
  const std::vector<std::string> parts = Split(spelling, ':');
  Literal literal{ListItems(parts[0]), parts[0].starts_with('[')};
  if (parts.size() > 2 || (!literal.is_list && literal.numbers.size() != 1)) return std::nullopt;
  if (!std::ranges::all_of(literal.numbers, [](const std::string& text) { return NumberIn(text).has_value(); }))
    return std::nullopt;
  if (parts.size() == 2) literal.dtype = tools::ParseDType(parts[1]);
  return literal;
}

tools::Shape Literal::shape() const { return is_list ? tools::Shape{std::ssize(numbers)} : tools::Shape{}; }

void Literal::Fill(const tools::Tensor& tensor) const {
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!host::StoreNumber(tensor.dtype(), NumberIn(numbers[i]).value(), tensor.data() + i * Bytes(tensor.dtype()))) {
      throw InputError(fmt::format("{} cannot hold {}: name another dtype, as in {}:float32", Name(tensor.dtype()),
                                   numbers[i], numbers[i]));
    }
  }
}

OutputSpelling::OutputSpelling(const std::string& text) {
  std::vector<std::string> parts = Split(text, ':');
  if (parts.size() >= 2 && DTypeNamed(parts.back())) {
    dtype = DTypeNamed(parts.back());
    parts.pop_back();
  } else if (parts.size() >= 3) {
    dtype = tools::ParseDType(parts.end()[-2]);
    shape = tools::ParseShape(parts.back());
    parts.resize(parts.size() - 2);
  }
  file = Join(parts, ":");
}

host::Value ParseAttribute(const host::Attribute& attribute, const std::string& text) {
  using enum host::Value::Kind;
  host::Value value{.kind = attribute.value.kind};
  if (value.kind == kString) {
    value.text = text;
  } else if (value.kind == kListListInt) {
    for (const std::string& row : Split(text.substr(std::min<size_t>(1, text.size())), ']')) {
      if (row.find('[') == std::string::npos && ListItems(row).empty()) continue;
      if (row.find('[') == std::string::npos)
        throw InputError(fmt::format("the attribute {} takes lists, as in [[1,2],[3]]", attribute.name));
      value.rows.emplace_back();
      for (const std::string& item : ListItems(row))
        value.rows.back().push_back(AttributeNumber<int64_t>(attribute, item));
    }
  } else {
    for (const std::string& item : value.kind < kString ? std::vector{text} : ListItems(text)) {
      if (value.kind == kFloat || value.kind == kListFloat)
        value.floats.push_back(AttributeNumber<float>(attribute, item));
      if (value.kind == kBool || value.kind == kListBool)
        value.integers.push_back(AttributeNumber<bool>(attribute, item));
      if (value.kind == kInt || value.kind == kListInt)
        value.integers.push_back(AttributeNumber<int64_t>(attribute, item));
    }
  }
  return value;
}

}  // namespace aicsim::launch
