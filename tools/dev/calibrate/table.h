// The tables in tests/data.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/io/csv.h"
#include "sim/io/file.h"

namespace aicsim::calibrate {

using Row = std::map<std::string, std::string>;  // By the names in the first line.

inline std::vector<Row> ReadTable(const std::string& path) {
  const std::vector<sim::CsvRow> lines = sim::ParseCsv(ReadFile(path), ',');
  std::vector<Row> rows(lines.size() - 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string>& fields = lines[i + 1].fields;
    for (size_t k = 0; k < fields.size(); ++k) rows[i][lines[0].fields.at(k)] = fields[k];
  }
  return rows;
}

}  // namespace aicsim::calibrate
