#include "tools/report/op_table.h"

#include <fmt/core.h>

#include <vector>

#include "isa/record/casts.h"
#include "isa/record/error.h"
#include "isa/record/op.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"

namespace aicsim::tools {
namespace {

using isa::DType;
using isa::OpInfo;

const char* FormName(isa::Form form) {
  static constexpr const char* kNames[] = {"marker", "unary", "binary", "ternary", "compare",
                                           "select", "cast",  "fill",   "reduce",  "permute",
                                           "mask",   "load",  "store",  "barrier", "tensor"};
  static_assert(std::size(kNames) == static_cast<size_t>(isa::Form::kTensor) + 1);
  return kNames[static_cast<int>(form)];
}

std::vector<std::string> DTypeNames(isa::DTypeSet dtypes) {
  std::vector<std::string> names;
  for (int i = 0; i < isa::kDTypeCount; ++i) {
    if (dtypes.Has(static_cast<DType>(i))) names.emplace_back(Name(static_cast<DType>(i)));
  }
  return names;
}

std::string DTypesInBrief(isa::DTypeSet dtypes) {
  const std::vector<std::string> names = DTypeNames(dtypes);
  return names.size() >= DTypeNames(isa::kAnyBits).size() ? "any" : Join(names);
}

std::string InstructionOf(const OpInfo& op) { return *op.instruction != '\0' ? op.instruction : "-"; }

struct NameGroup {
  const char* scope;
  const char* title;
  const char* names;  // With spaces between.
};

constexpr NameGroup kNameGroups[] = {
#define AICSIM_NAMES(scope, title, names) {scope, title, names},
#include "isa/ops/names.def"
#undef AICSIM_NAMES
    {
        "",
        "Not modelled",
#define AICSIM_UNMODELLED(name) " " #name
#define AICSIM_UNMODELLED_C AICSIM_UNMODELLED
#include "isa/ops/unmodelled.def"
#undef AICSIM_UNMODELLED_C
#undef AICSIM_UNMODELLED
    }};

bool Mentions(const std::string& text, const std::string& word) {
  return Lowercase(text).find(Lowercase(word)) != std::string::npos;
}

// One line for each group that has a name with `word` in it.
std::string NameLines(const std::string& word, fmt::string_view format) {
  std::string text;
  for (const NameGroup& group : kNameGroups) {
    std::vector<std::string> names = Split(group.names, ' ');
    std::erase_if(names, [&](const std::string& name) { return name.empty() || !Mentions(name, word); });
    if (!names.empty()) text += fmt::format(fmt::runtime(format), group.title, group.scope, Join(names));
  }
  return text;
}

std::string NamesText(const std::string& word) { return NameLines(word, "{0}: {2}\n"); }

std::vector<OpInfo> OpsNamed(const std::string& word) {
  std::vector<OpInfo> found;
  std::vector<std::string> names;
  for (const OpInfo& op : isa::kOps) {
    if (op.form == isa::Form::kMarker) continue;
    names.emplace_back(op.name);
    if (Mentions(names.back() + " " + op.instruction, word)) found.push_back(op);
  }
  if (found.empty() && NamesText(word).empty())
    throw InputError(fmt::format("no op is named like '{}'; the nearest is {}", word, Nearest(word, names)));
  return found;
}

std::string ConversionRows() {
  constexpr const char* kRoundings[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};
  std::string rows;
  for (int pair = 0; pair < isa::kDTypeCount * isa::kDTypeCount; ++pair) {
    const auto from = static_cast<DType>(pair / isa::kDTypeCount);
    const auto to = static_cast<DType>(pair % isa::kDTypeCount);
    if (!isa::lanes::Converts(to, from)) continue;
    std::vector<std::string> modes;
    for (size_t i = 1; i < std::size(kRoundings); ++i) {
      if (isa::lanes::Rounds(to, from, static_cast<isa::lanes::Rounding>(i))) modes.emplace_back(kRoundings[i]);
    }
    rows += fmt::format("| {} | {} | {} |\n", Name(from), Name(to),
                        modes.size() + 1 == std::size(kRoundings) ? "-" : Join(modes));
  }
  return rows;
}

}  // namespace

std::string OpsText(const std::string& word) {
  std::string text;
  for (const OpInfo& op : OpsNamed(word)) {
    text += fmt::format("{:<21}{:<11}{}\n", op.name, InstructionOf(op), op.manual);
    if (const std::string dtypes = DTypesInBrief(op.dtypes); !dtypes.empty())
      text += fmt::format("{:<32}{}\n", "", dtypes);
  }
  return text + NamesText(word);
}

std::string OpsJson(const std::string& word) {
  std::vector<std::string> entries;
  for (const OpInfo& op : OpsNamed(word)) {
    std::vector<std::string> dtypes = DTypeNames(op.dtypes);
    for (std::string& name : dtypes) name = sim::JsonString(name);
    entries.push_back(
        fmt::format(R"(  {{"name": "{}", "form": "{}", "instruction": "{}", "dtypes": [{}], "manual": {}}})", op.name,
                    FormName(op.form), op.instruction, Join(dtypes), sim::JsonString(op.manual)));
  }
  return fmt::format("{{\"format\": 1, \"ops\": [\n{}]}}\n", Join(entries, ",\n"));
}

std::string OpsMarkdown() {
  std::string text = R"(# Ops

`aicsim isa --markdown > docs/ops.md` writes this page from `isa/ops/`. `aicsim isa WORD` looks an op up.

Each row is something that the vector unit can be asked to do, by either API. A scalar form such as `Adds` is its vector
form's row, and each precision mode has a row of its own. The instruction is the 950's; `-` marks a sequence of them.
A row lists every dtype that some chip or API gives it. [Numerics](numerics.md) has the rules for results.

| Op | Form | Instruction | Meaning | Dtypes |
|---|---|---|---|---|
)";
  for (const OpInfo& op : OpsNamed("")) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", op.name, FormName(op.form), InstructionOf(op),
                        Join(Split(op.manual, '*'), "\\*"), DTypesInBrief(op.dtypes));
  }
  return text + R"(
## Conversions

`CAST_NONE` is always taken, and rounds as `CAST_RINT` does. `-` marks a pair for which the mode makes no difference.

| From | To | Rounding modes |
|---|---|---|
)" + ConversionRows() +
         R"(
## Names

These are the API's functions and classes, with their old spellings. Every vector, copy, scalar and synchronisation
function of the C API (`asc_*`) is modelled too, but for those in the last row. A kernel that calls one of that row
compiles, and stops there with a message. The cube unit's API is not declared, and the compiler's message says so.

| Group | Namespace | Names |
|---|---|---|
)" + NameLines("", "| {} | {} | {} |\n");
}

}  // namespace aicsim::tools
