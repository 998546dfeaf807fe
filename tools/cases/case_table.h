// Tables of test cases, one a row. docs/regression.md describes the columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cases/values.h"
#include "tools/reference/verify.h"

namespace aicsim::tools {

struct CaseOperand {
  isa::DType dtype{};
  Shape shape;
  Shape strides;
  Values values;
};

struct Case {
  std::string table;
  int line = 0;
  std::string id;
  std::string chip;  // Empty for the run's own.

  // A suite operator,
  std::string op;
  CaseOperand x;
  CaseOperand y;
  Shape tile;
  std::optional<Tolerance> tolerance;
  std::optional<std::vector<Element>> literal;
  std::string refusal;  // The cause for which it must be refused, if any.

  // or a user's program, kernel file or operator folder.
  std::string program;
  bool is_launched = false;  // `args` are then those of `aicsim launch`.
  std::vector<std::string> flags;
  std::vector<std::string> args;
  std::string finding;  // The kind that it must be reported for, if any.
  std::string output;   // Text that it must print.
  int status = 0;

  double Elements() const;  // Of the output; 0 for a program.
};

// Throws InputError, naming the line and the column, for anything that it cannot read.
std::vector<Case> ParseCaseTable(std::string_view text, const std::string& path);

}  // namespace aicsim::tools
