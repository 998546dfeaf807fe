// Delimited text, as spreadsheets save it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aicsim::sim {

struct CsvRow {
  int line = 0;
  std::vector<std::string> fields;  // Without surrounding blanks.
};

// Leaves out a byte-order mark and blank rows. Throws InputError for a quote that is never closed.
std::vector<CsvRow> ParseCsv(std::string_view text, char delimiter);

// One line. A field that a spreadsheet would take for a formula gets a leading apostrophe.
std::string CsvLine(const std::vector<std::string>& fields);

}  // namespace aicsim::sim
