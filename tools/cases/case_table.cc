#include "tools/cases/case_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "isa/record/error.h"
#include "isa/record/fault.h"
#include "sim/io/csv.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "tools/calls/operator_call.h"
#include "tools/calls/own_command.h"
#include "tools/calls/response_files.h"

namespace aicsim::tools {
namespace {

constexpr size_t kMaxColumns = 1 << 14;  // As many as a spreadsheet has.
const std::vector<std::string> kColumns = {"id",   "op",        "dtype",  "x_shape", "y_shape", "x_values", "y_values",
                                           "tile", "tolerance", "expect", "chip",    "flags",   "args"};

std::string ColumnName(const std::string& heading) {
  std::string name = Join(Words(Lowercase(heading)), "_");
  std::ranges::replace(name, '-', '_');
  return name;
}

bool IsHeader(const sim::CsvRow& row) {
  return std::ranges::count(row.fields, "id", ColumnName) > 0 && std::ranges::count(row.fields, "op", ColumnName) > 0;
}

// From the header on. The delimiter is the one under which there is a header; any title above it is left out.
std::vector<sim::CsvRow> TableRows(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw InputError("it is not UTF-8 text; save it as CSV UTF-8");
  for (const char delimiter : {',', ';', '\t', '|'}) {
    std::vector<sim::CsvRow> rows = sim::ParseCsv(text, delimiter);
    rows.erase(rows.begin(), std::ranges::find_if(rows, IsHeader));
    if (rows.empty()) continue;
    if (rows[0].fields.size() > kMaxColumns)
      throw InputError(fmt::format("it has over {} columns", Grouped(kMaxColumns)));
    rows.erase(std::remove_if(rows.begin() + 1, rows.end(),
                              [](const sim::CsvRow& row) { return row.fields[0].starts_with('#') || IsHeader(row); }),
               rows.end());
    return rows;
  }
  throw InputError("it has no header row with the columns id and op");
}

// Other columns are the user's own notes, unless one looks like a slip for ours.
std::map<std::string, size_t> ReadHeader(const sim::CsvRow& header) {
  std::map<std::string, size_t> columns;
  std::set<std::string> names;
  for (const std::string& heading : header.fields) names.insert(ColumnName(heading));
  for (size_t at = 0; at < header.fields.size(); ++at) {
    const std::string name = ColumnName(header.fields[at]);
    const std::string nearest = Nearest(name, kColumns);
    if (name == nearest && !columns.emplace(name, at).second)
      throw InputError(fmt::format("it has two columns named {}", name));
    if (nearest.size() > 5 && !names.contains(nearest) && EditDistance(name, nearest) <= 2) {
      throw InputError(
          fmt::format("its column '{}' is unknown; if it means {}, rename it", header.fields[at], nearest));
    }
  }
  return columns;
}

class RowReader {
 public:
  RowReader(const std::map<std::string, size_t>& columns, const sim::CsvRow& row) : columns_(columns), row_(row) {}

  // Errors from here on are about this column.
  std::string Cell(const std::string& name) {
    column_ = name;
    const auto found = columns_.find(name);
    return found == columns_.end() || found->second >= row_.fields.size() ? "" : row_.fields[found->second];
  }
  const std::string& column() const { return column_; }

 private:
  const std::map<std::string, size_t>& columns_;
  const sim::CsvRow& row_;
  std::string column_;
};

CaseOperand ReadOperand(RowReader& row, const std::string& name, isa::DType dtype) {
  const std::vector<std::string> view = Split(row.Cell(name + "_shape"), '@');
  CaseOperand operand{dtype, ParseShape(view[0])};
  if (view.size() > 1)
    operand.strides = ParseStrides(Join({view.begin() + 1, view.end()}, "@"), ':', operand.shape.size());
  operand.values = Values::Parse(dtype, row.Cell(name + "_values"));
  return operand;
}

void ReadOperatorCase(RowReader& row, Case& test) {
  const std::vector<std::string> names = Split(row.Cell("dtype"), '/');
  const std::array dtypes = {ParseDType(names.front()), ParseDType(names.back())};
  test.x = ReadOperand(row, "x", dtypes[0]);
  test.y = ReadOperand(row, "y", dtypes[1]);
  if (const std::string tile = row.Cell("tile"); !tile.empty()) test.tile = ParseShape(tile);
  if (const std::string tolerance = row.Cell("tolerance"); !tolerance.empty())
    test.tolerance = Tolerance::Parse(tolerance);
  const std::string expect = Lowercase(row.Cell("expect"));
  if (expect.starts_with('[')) {
    test.literal = ParseList(dtypes[0], expect);
  } else if (expect.starts_with("error:") && std::ranges::count(host::Refusal::kCauseNames, expect.substr(6)) > 0) {
    test.refusal = expect.substr(6);
  } else if (!expect.empty() && expect != "reference") {
    throw InputError(
        fmt::format("'{}' is not reference, a list, or error: with shape, dtype, zero-divisor or overflow", expect));
  }
}

void ReadProgramCase(RowReader& row, Case& test) {
  test.flags = WithResponseFiles(Words(row.Cell("flags")));
  test.args = Words(row.Cell("args"));
  const std::string expect = row.Cell("expect");
  const size_t colon = std::min(expect.find(':'), expect.size());
  const std::string kind = Lowercase(expect.substr(0, colon));
  const std::string value(Trimmed(std::string_view(expect).substr(std::min(colon + 1, expect.size()))));
  if (test.is_launched && expect.find('=') < colon) {
    for (const std::string& reference : Words(expect)) test.args.push_back("--expect=" + reference);
  } else if (kind == "finding" &&
             std::ranges::count(isa::kFaultKinds, Lowercase(value), &isa::FaultKindInfo::name) > 0) {
    test.finding = Lowercase(value);
  } else if (kind == "output" && !value.empty()) {
    test.output = value;
  } else if (kind == "status" && ParseNumber<int>(value)) {
    test.status = *ParseNumber<int>(value);
  } else if (!expect.empty() && kind != "pass") {
    throw InputError(fmt::format("'{}' is not pass, output:TEXT, status:N or finding: with a kind of finding", expect));
  }
}

Case ReadCase(RowReader& row, const std::filesystem::path& folder) {
  Case test{.id = row.Cell("id")};
  if (test.id.empty()) throw InputError("it is empty");
  test.chip = row.Cell("chip");
  if (test.chip.ends_with(".toml")) NoteInput(test.chip = folder / test.chip);
  if (const std::string op = row.Cell("op");
      op.find('.') != std::string::npos || (!op.empty() && !IsOperator(op) && IsLaunched(folder / op))) {
    test.program = folder / op;
    NoteInput(test.program);  // Even if the case is not run.
    test.is_launched =
        IsLaunched(test.program) && std::ranges::none_of(Words(row.Cell("flags")), [](const std::string& flag) {
          return flag.ends_with(".cpp") || flag.ends_with(".asc") || flag.ends_with(".cc") || flag.ends_with(".o");
        });
    ReadProgramCase(row, test);
    for (const std::string& word : test.is_launched ? test.args : std::vector<std::string>()) {
      NoteInput(folder / Split(Split(word, '=').back(), ':')[0]);  // It may name a tensor.
    }
  } else {
    test.op = OperatorName(op);
    ReadOperatorCase(row, test);
  }
  return test;
}

}  // namespace

double Case::Elements() const {
  double count = op.empty() ? 0 : 1;
  for (const int64_t size : tiling::BroadcastShape(x.shape, y.shape).value_or(Shape{0}))
    count *= static_cast<double>(size);
  return count;
}

std::vector<Case> ParseCaseTable(std::string_view text, const std::string& path) {
  std::vector<sim::CsvRow> rows;
  std::map<std::string, size_t> columns;
  try {
    rows = TableRows(text);
    columns = ReadHeader(rows.front());
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", path, error.what()));
  }
  std::vector<Case> cases;
  const size_t width = rows.front().fields.size();
  for (const sim::CsvRow& row : std::span(rows).subspan(1)) {
    if (row.fields.size() > width && !std::ranges::all_of(std::span(row.fields).subspan(width), &std::string::empty)) {
      throw InputError(fmt::format("{}:{}: {} fields under {} columns; quote a field that holds the delimiter", path,
                                   row.line, row.fields.size(), width));
    }
    RowReader reader(columns, row);
    try {
      cases.push_back(ReadCase(reader, std::filesystem::path(path).parent_path()));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: column {}: {}", path, row.line, reader.column(), error.what()));
    }
    cases.back().table = path;
    cases.back().line = row.line;
  }
  return cases;
}

}  // namespace aicsim::tools
