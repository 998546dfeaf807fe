#include "tools/report/op_table.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "isa/record/error.h"
#include "isa/record/wording.h"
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
#define AICSIM_OF_OLDER_CHIPS AICSIM_UNMODELLED
#include "isa/ops/unmodelled.def"
#undef AICSIM_OF_OLDER_CHIPS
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

// What a call takes on the 910B, on the 950, on the 950 only with a count, and in registers.
std::array<std::string, 4> Columns(const isa::Offer& offer) {
  const isa::DTypeSet by_mask = offer.on_950.Without(offer.count_only_on_950);
  return {DTypesInBrief(offer.on_910b), DTypesInBrief(by_mask), DTypesInBrief(offer.on_950.Without(by_mask)),
          DTypesInBrief(offer.in_registers)};
}

std::string TitleOf(const isa::Offer& offer) {
  const std::string name = offer.name;
  return name.ends_with('s') ? name : name + isa::kVariantNames[static_cast<int>(offer.variant)];
}

std::string CallsText(const std::string& word) {
  constexpr const char* kColumns[] = {"on the 910B", "on the 950", "on the 950, with a count", "in registers"};
  std::string text;
  for (const isa::Offer& offer : isa::kOffers) {
    if (!Mentions(offer.name, word)) continue;
    text += TitleOf(offer) + " takes\n";
    for (int i = 0; const std::string& dtypes : Columns(offer)) {
      if (const char* column = kColumns[i++]; !dtypes.empty()) text += fmt::format("  {:<30}{}\n", column, dtypes);
    }
  }
  return text;
}

std::vector<OpInfo> OpsNamed(const std::string& word) {
  std::vector<OpInfo> found;
  std::vector<std::string> names;
  for (const OpInfo& op : isa::kOps) {
    if (op.form == isa::Form::kMarker) continue;
    names.emplace_back(op.name);
    if (Mentions(names.back() + " " + op.instruction, word)) found.push_back(op);
  }
  if (found.empty() && NamesText(word).empty() && CallsText(word).empty())
    throw InputError(fmt::format("no op is named like '{}'; the nearest is {}{}", word, Nearest(word, names),
                                 word.starts_with("asc_") ? ". The C API's vector calls go by their ops" : ""));
  return found;
}

std::string CallRows() {
  std::string rows;
  for (const isa::Offer& offer : isa::kOffers) {
    rows += "| " + TitleOf(offer);
    for (const std::string& dtypes : Columns(offer)) rows += " | " + (dtypes.empty() ? "-" : dtypes);
    rows += " |\n";
  }
  return rows;
}

std::string ConversionRows() {
  const auto brief = [](isa::Roundings modes) -> std::string {
    if (modes == isa::kNoCast || modes == isa::kAnyMode) return modes == isa::kNoCast ? "-" : "any";
    if ((modes & isa::kFiveModes) != isa::kFiveModes) return Names(modes);
    const auto others = static_cast<isa::Roundings>(modes & ~isa::kFiveModes);
    return others == isa::kNoCast ? "the five" : "the five, " + Names(others);
  };
  std::string rows;
  for (const isa::CastOffer& offer : isa::kCastOffers) {
    rows += fmt::format("| {} | {} | {} | {} | {} |\n", Name(offer.from), Names(offer.to), brief(offer.on_910b),
                        brief(offer.on_950), brief(offer.in_registers));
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
  return text + CallsText(word) + NamesText(word);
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
  std::string text = R"(# Calls and ops

Use this page to find out whether a chip has a call for your dtype. `aicsim isa Adds` prints the same for one call.
A call that the chip lacks ends the launch with a message that says what it takes instead.

`aicsim isa --markdown > docs/ops.md` writes this page from the tables in `isa/`.

## Calls

The dtypes are those of a call's sources. The first three columns are for the [memory-based API](memory-api.md), and
the last is for the 950's [register API](register-api.md). An older spelling, such as `CompareScalar`, goes by the row
of its call, and so does `ReduceRepeat`, `ReduceDataBlock` or `ReducePairElem` on tensors.

| Call | 910B | 950 | 950, only with a count | 950, in registers |
|---|---|---|---|---|
)" + CallRows() + R"(
## Conversions

"The five" are `CAST_RINT`, `CAST_FLOOR`, `CAST_CEIL`, `CAST_ROUND` and `CAST_TRUNC`. Where bits are lost, `CAST_NONE`
rounds as `CAST_RINT` does. "Any" marks a pair for which the mode makes no difference.

| From | To | 910B | 950 | 950, in registers |
|---|---|---|---|---|
)" + ConversionRows() +
                     R"(
## Ops

An op is something that the vector unit can be asked to do, by any API. A scalar form such as `Adds` has the op of its
vector form, and each precision mode has an op of its own. The instruction is the 950's, and `-` marks a sequence of
them. The dtypes are all that aicsim can compute the op for. [Numerics](numerics.md) has the rules for results.

| Op | Form | Instruction | Meaning | Dtypes |
|---|---|---|---|---|
)";
  for (const OpInfo& op : OpsNamed("")) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", op.name, FormName(op.form), InstructionOf(op),
                        Join(Split(op.manual, '*'), "\\*"), DTypesInBrief(op.dtypes));
  }
  return text + R"(
## Names

These are the API's other functions and classes, and old spellings. Every vector, copy, scalar and synchronisation
function of the C API (`asc_*`) is modelled too, and so are the threads' math functions and conversions. A kernel that
calls a function of the last row compiles, and stops there with a message.

| Group | Namespace | Names |
|---|---|---|
)" + NameLines("", "| {} | {} | {} |\n");
}

}  // namespace aicsim::tools
