#include "sim/io/csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {

std::vector<CsvRow> ParseCsv(std::string_view text, char delimiter) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<CsvRow> rows;
  CsvRow row{1};
  std::string field;
  bool quoted = false;
  int line = 1;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : '\n';
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (c == '\r' && next == '\n') continue;
    const bool line_ends = c == '\n' || c == '\r';
    line += line_ends ? 1 : 0;
    if (c == '"' && quoted && next == '"') {
      field += text[++at];
    } else if (c == '"' && (quoted || Trimmed(field).empty())) {
      if (!quoted) field.clear();
      quoted = !quoted;
    } else if (quoted || (c != delimiter && !line_ends)) {
      field += c;
    } else {
      row.fields.emplace_back(Trimmed(std::exchange(field, "")));
      if (!line_ends) continue;
      if (!std::ranges::all_of(row.fields, &std::string::empty)) rows.push_back(std::move(row));
      row = {line};
    }
  }
  if (quoted) throw InputError(fmt::format("line {} opens a quote that is never closed", row.line));
  return rows;
}

std::string CsvLine(const std::vector<std::string>& fields) {
  std::vector<std::string> written;
  for (const std::string& field : fields) {
    std::string text = field.find_first_of("=+-@\t\r") == 0 && !ParseNumber<double>(field) ? "'" + field : field;
    if (text.find_first_of(",\"\r\n") != std::string::npos) text = '"' + Join(Split(text, '"'), "\"\"") + '"';
    written.push_back(std::move(text));
  }
  return Join(written, ",") + "\n";
}

}  // namespace aicsim::sim
