// The calls over which `aicsim test` runs an operator's folder.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/operator/operator.h"

namespace aicsim::launch {

struct FolderCase {
  std::string id;
  std::string table;  // The folder, for a case that is not from a table.
  int line = 0;
  double elements = 0;

  // As `aicsim launch` takes them.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> attributes;
  std::vector<std::string> formats;

  // Of a case that was made from a pattern.
  size_t pattern = 0;
  std::map<char, int64_t> extents;
};

// The enabled rows of a table in the vendor's format, and of all those under tests/st. These throw InputError.
std::vector<FolderCase> ParseVendorTable(const std::string& text, const std::string& table,
                                         const host::Signature& signature);
std::vector<FolderCase> TableCases(const Operator& op);

}  // namespace aicsim::launch
