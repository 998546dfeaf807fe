// Extents, strides and offsets as formulas of the inputs' shapes, so that one kernel serves every shape of a rank.
//
// The generator decides by the shapes that it was given, and notes each fact that it relied on as a guard. An emitted
// tiling function refuses shapes that break one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace aicsim::fuse {

// A polynomial of variables that are never negative.
struct Size {
  Size(int64_t number = 0);  // NOLINT(google-explicit-constructor)

  Size operator+(const Size& other) const;
  Size operator-(const Size& other) const { return *this + other * -1; }
  Size operator*(const Size& other) const;
  bool operator==(const Size&) const = default;

  std::map<std::vector<int>, int64_t> terms;  // From variables, sorted, to their coefficient.
};

class Sizes {
 public:
  struct Variable {
    std::string name;
    std::string definition;  // In C++. Empty for an input's extent.
    int64_t value = 0;
    std::optional<Size> equals;  // By a guard.
    bool is_share = false;       // It is one of the equal parts of an extent.
  };

  Size Extent(const std::string& tensor, int axis, int64_t value);
  // A whole number that is not negative, by any formula.
  Size Define(const std::string& definition, int64_t value);
  Size Quotient(const Size& dividend, int64_t divisor);

  // With what the guards say filled in, so that sizes which must be equal compare equal.
  Size Resolved(const Size& size) const;
  bool Same(const Size& a, const Size& b) const { return Resolved(a - b).terms.empty(); }
  int64_t Value(const Size& size) const;
  std::string Text(const Size& size) const;

  // These must hold for the given shapes.
  void RequireEqual(const Size& a, const Size& b);
  void Require(const std::string& condition);
  // Whether a <= b for the given shapes. From then on a <= b, or else a >= b, is required.
  bool AtMost(const Size& a, const Size& b);

  // `whole` divided into equal parts, as it is from then on required to be.
  Size Share(const Size& whole, int64_t parts);

  // Whether Resolved sizes keep that guard, whatever the variables that are left.
  bool IsSolved(const std::string& guard) const { return solved_.contains(guard); }
  void Suppose(int variable, int64_t value) { variables_[variable].value = value; }

  const std::vector<Variable>& variables() const { return variables_; }
  const std::vector<std::string>& guards() const { return guards_; }

 private:
  Size Add(Variable variable);

  std::vector<Variable> variables_;
  std::vector<std::string> guards_;
  std::set<std::string> solved_;
};

}  // namespace aicsim::fuse
