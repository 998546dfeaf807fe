#include "tools/fuse/sizes.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/spelling.h"

namespace aicsim::fuse {

Size::Size(int64_t number) {
  if (number != 0) terms[{}] = number;
}

Size Size::operator+(const Size& other) const {
  Size sum = *this;
  for (const auto& [variables, coefficient] : other.terms) {
    if ((sum.terms[variables] += coefficient) == 0) sum.terms.erase(variables);
  }
  return sum;
}

Size Size::operator*(const Size& other) const {
  Size product;
  for (const auto& [left, a] : terms) {
    for (const auto& [right, b] : other.terms) {
      std::vector<int> variables(left.size() + right.size());
      std::merge(left.begin(), left.end(), right.begin(), right.end(), variables.begin());
      if ((product.terms[variables] += a * b) == 0) product.terms.erase(variables);
    }
  }
  return product;
}

Size Sizes::Add(Variable variable) {
  int index = 0;
  while (index < std::ssize(variables_) &&
         (variable.definition.empty() ? variables_[index].name != variable.name
                                      : variables_[index].definition != variable.definition)) {
    ++index;
  }
  if (index == std::ssize(variables_)) variables_.push_back(std::move(variable));
  Size size;
  size.terms[{index}] = 1;
  return size;
}

Size Sizes::Extent(const std::string& tensor, int axis, int64_t value) {
  return Add({fmt::format("{}_dim{}", tensor, axis), "", value});
}

Size Sizes::Define(const std::string& definition, int64_t value) {
  return Add({fmt::format("size{}", variables_.size()), definition, value});
}

Size Sizes::Quotient(const Size& dividend, int64_t divisor) {
  Size quotient = Resolved(dividend);
  bool divides = true;
  for (auto& [variables, coefficient] : quotient.terms) {
    divides = divides && (coefficient % divisor == 0 || (variables.empty() && coefficient > 0));
    coefficient /= divisor;
  }
  if (divides) return quotient * 1;  // Drops a term that has become zero.
  const std::string text = Text(dividend);
  return Define(fmt::format("{} / {}", text.find(' ') == std::string::npos ? text : "(" + text + ")", divisor),
                Value(dividend) / divisor);
}

Size Sizes::Resolved(const Size& size) const {
  Size sum;
  for (const auto& [variables, coefficient] : size.terms) {
    Size term = coefficient;
    for (const int index : variables) {
      Size factor;
      factor.terms[{index}] = 1;
      term = term * (variables_[index].equals ? Resolved(*variables_[index].equals) : factor);
    }
    sum = sum + term;
  }
  return sum;
}

int64_t Sizes::Value(const Size& size) const {
  int64_t sum = 0;
  for (auto [variables, term] : size.terms) {
    for (const int index : variables) term *= variables_[index].value;
    sum += term;
  }
  return sum;
}

std::string Sizes::Text(const Size& size) const {
  std::string text;
  for (auto term = size.terms.rbegin(); term != size.terms.rend(); ++term) {
    const auto& [variables, coefficient] = *term;
    std::vector<std::string> factors;
    if (std::abs(coefficient) != 1 || variables.empty()) factors.push_back(std::to_string(std::abs(coefficient)));
    for (const int index : variables) factors.push_back(variables_[index].name);
    text += (coefficient < 0 ? text.empty() ? "-" : " - " : text.empty() ? "" : " + ") + Join(factors, " * ");
  }
  return text.empty() ? "0" : text;
}

void Sizes::Require(const std::string& condition) {
  if (std::count(guards_.begin(), guards_.end(), condition) == 0) guards_.push_back(condition);
}

void Sizes::RequireEqual(const Size& a, const Size& b) {
  const Size difference = Resolved(a - b);
  if (difference.terms.empty()) return;
  Require(fmt::format("{} == {}", Text(a), Text(b)));
  // Extents are sums of variables, so solving for one needs no division. The latest gives way.
  for (auto term = difference.terms.rbegin(); term != difference.terms.rend(); ++term) {
    const auto& [variables, coefficient] = *term;
    if (variables.size() != 1 || std::abs(coefficient) != 1) continue;
    Size rest = difference;
    rest.terms.erase(variables);
    variables_[variables[0]].equals = rest * -coefficient;
    solved_.insert(guards_.back());
    return;
  }
}

Size Sizes::Share(const Size& whole, int64_t parts) {
  const size_t known = variables_.size();
  Size share = Quotient(whole, parts);
  if (variables_.size() > known) variables_.back().is_share = true;
  RequireEqual(whole, share * parts);
  return share;
}

bool Sizes::AtMost(const Size& a, const Size& b) {
  const bool holds = Value(a) <= Value(b);
  for (const auto& [variables, coefficient] : Resolved(holds ? b - a : a - b).terms) {
    if (coefficient < 0) Require(fmt::format("{} {} {}", Text(a), holds ? "<=" : ">=", Text(b)));
  }
  return holds;
}

}  // namespace aicsim::fuse
