#include "tools/operator/folder_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "sim/host/framework/plan.h"
#include "sim/io/csv.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/tensor/tensor.h"

namespace aicsim::launch {
namespace {

using Presence = host::Parameter::Presence;

// A cell, which is a Python literal. A dictionary is the list of its keys and values in turn.
struct Cell {
  static Cell Parse(const std::string& text, size_t& at, int depth) {
    constexpr int kMaxDepth = 8;
    Cell cell;
    at = std::min(text.find_first_not_of(" ,:", at), text.size());
    if (at == text.size()) return cell;
    if (std::strchr("([{", text[at]) != nullptr) {
      if (depth == kMaxDepth) throw InputError("a cell nests too deeply");
      cell.is_list = true;
      for (++at;
           (at = text.find_first_not_of(" ,:", at)) != std::string::npos && std::strchr(")]}", text[at]) == nullptr;) {
        cell.items.push_back(Parse(text, at, depth + 1));
      }
      if (at++ == std::string::npos) throw InputError("a bracket is never closed in " + text);
      return cell;
    }
    const bool is_quoted = text[at] == '\'' || text[at] == '"';
    const size_t end =
        std::min(is_quoted ? text.find(text[at], at + 1) : text.find_first_of(",:)]}", at + 1), text.size());
    cell.text = Trimmed(text.substr(at + is_quoted, end - at - is_quoted));
    at = std::min(end + is_quoted, text.size());
    return cell;
  }

  // A short list repeats its last item, and a single value stands for every item.
  const Cell& operator[](size_t index) const {
    return items.empty() ? *this : items[std::min(index, items.size() - 1)];
  }
  bool is_none() const { return !is_list && (text.empty() || text == "None"); }

  std::string Spelt() const {
    std::vector<std::string> parts;
    for (const Cell& item : items) parts.push_back(item.Spelt());
    return is_list ? "[" + Join(parts, ",") + "]" : text;
  }

  std::string text;
  bool is_list = false;
  std::vector<Cell> items;
};

class Row {
 public:
  Row(const sim::CsvRow& header, const sim::CsvRow& row, const host::Signature& signature)
      : header_(header), row_(row), signature_(signature) {}

  std::string Text(const std::string& column) const {
    const size_t index = std::ranges::find(header_.fields, column) - header_.fields.begin();
    return index < std::min(header_.fields.size(), row_.fields.size()) ? row_.fields[index] : "";
  }

  FolderCase Case() {
    const Cell attributes = At("attributes");
    for (size_t i = 0; i + 1 < attributes.items.size(); i += 2) {
      if (!attributes.items[i + 1].is_none()) values_[attributes.items[i].text] = attributes.items[i + 1];
    }
    for (const host::Attribute& attribute : signature_.attributes) {
      if (values_.contains(attribute.name))
        case_.attributes.push_back(attribute.name + "=" + values_[attribute.name].Spelt());
    }
    AddSide("input", signature_.inputs);
    AddSide("output", signature_.outputs);
    return case_;
  }

 private:
  Cell At(const std::string& column) const {
    size_t at = 0;
    return Cell::Parse(Text(column), at, 0);
  }

  void AddSide(const std::string& side, const std::vector<host::Parameter>& parameters) {
    const Cell shapes = At(side + "_shapes");
    const Cell dtypes = At(side + "_dtypes");
    const Cell formats = At(side + "_formats");
    const Cell ranges = At("input_data_ranges");
    for (size_t i = 0; i < parameters.size() && i < shapes.items.size(); ++i) {
      const host::Parameter& parameter = parameters[i];
      if (shapes[i].is_none()) {
        if (side == "output" && parameter.presence == Presence::kOptional)
          case_.outputs.push_back(parameter.name + "=none");
        continue;
      }
      if (const std::string& format = formats[i][0].text; !format.empty() && format != "ND")
        case_.formats.push_back(parameter.name + "=" + format);
      const std::vector<Cell> members =
          !shapes[i].items.empty() && shapes[i][0].is_list ? shapes[i].items : std::vector{shapes[i]};
      for (size_t member = 0; member < members.size(); ++member) {
        const isa::DType dtype = DTypeOf(dtypes[i][member].text);
        const std::string tensor = fmt::format("{}:{}", Name(dtype), ShapeOf(members[member]));
        if (side == "output") {
          // Where both give a shape, the operator's is the one that a caller would get.
          const bool is_inferred = signature_.infers_shapes && !parameter.shape_from_kernel;
          case_.outputs.push_back(parameter.name + "=:" + (is_inferred ? Name(dtype) : tensor));
        } else if (values_.contains(parameter.name)) {  // The table gives a constant input among the attributes.
          const Cell& value = values_[parameter.name];
          const bool is_taken = std::ranges::count(parameter.dtypes, host::CodeOf(dtype)) != 0;
          const std::string numbers =
              value.is_list || members[member].items.empty() ? value.Spelt() : "[" + value.text + "]";
          case_.inputs.push_back(parameter.name + "=" + numbers + (is_taken ? std::string(":") + Name(dtype) : ""));
        } else {
          case_.inputs.push_back(parameter.name + "=random:" + tensor +
                                 RangeOf(ranges[i][0].is_list ? ranges[i][member] : ranges[i], dtype));
        }
      }
    }
  }

  static isa::DType DTypeOf(const std::string& name) {
    return tools::ParseDType(name == "double" ? "float64" : name == "float" ? "float32" : name);
  }

  std::string ShapeOf(const Cell& shape) {
    std::vector<std::string> extents;
    for (const Cell& extent : shape.items) extents.push_back(extent.text);
    const std::string text = extents.empty() ? "scalar" : Join(extents, "x");
    double elements = 1;
    for (const int64_t extent : tools::ParseShape(text)) elements *= static_cast<double>(extent);
    case_.elements = std::max(case_.elements, elements);
    return text;
  }

  // Only integers keep their range, since they may be indices. Values are not compared, so floats can be any.
  static std::string RangeOf(const Cell& range, isa::DType dtype) {
    const std::optional<double> low = ParseNumber<double>(range[0].text);
    const std::optional<double> high = ParseNumber<double>(range[1].text);
    if (!IsInteger(dtype) || !low || !high || !(*low <= *high)) return "";
    const double limit = std::ldexp(1, std::min(Bits(dtype) - !IsUnsigned(dtype), 52));
    const auto held = [&](double end) {
      return static_cast<int64_t>(std::clamp(end, IsUnsigned(dtype) ? 0 : -limit, limit - 1));
    };
    return fmt::format(":{}..{}", held(*low), held(*high));
  }

  const sim::CsvRow& header_;
  const sim::CsvRow& row_;
  const host::Signature& signature_;
  std::map<std::string, Cell> values_;
  FolderCase case_;
};

}  // namespace

std::vector<FolderCase> ParseVendorTable(const std::string& text, const std::string& table,
                                         const host::Signature& signature) {
  std::vector<FolderCase> cases;
  const std::vector<sim::CsvRow> rows = sim::ParseCsv(text, ',');
  // Tables without this column are for calls at the aclnn level.
  if (rows.empty() || std::ranges::count(rows[0].fields, "input_shapes") == 0) return cases;
  for (auto csv = rows.begin() + 1; csv != rows.end(); ++csv) {
    Row row(rows[0], *csv, signature);
    if (const std::string enabled = Lowercase(row.Text("is_enabled")); enabled == "0" || enabled == "false") continue;
    try {
      FolderCase& test = cases.emplace_back(row.Case());
      test.table = table;
      test.line = csv->line;
      test.id = row.Text("testcase_name");
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", table, csv->line, error.what()));
    }
  }
  return cases;
}

std::vector<FolderCase> TableCases(const Operator& op) {
  std::vector<FolderCase> cases;
  std::set<std::string> ids;
  for (const std::string& table : op.folder().Files("tests/st", ".csv")) {
    for (FolderCase& test : ParseVendorTable(ReadFile(table, 16 << 20), table, op.signature())) {
      while (test.id.empty() || !ids.insert(test.id).second) test.id += fmt::format("@{}", test.line);
      cases.push_back(std::move(test));
    }
  }
  return cases;
}

}  // namespace aicsim::launch
