#include "tools/vf/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/vf/score.h"

namespace aicsim::vf {
namespace {

// Names come from users' files, and must not drive the terminal.
std::string Printable(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return name;
}

std::string Row(const Case& test, size_t name_width, bool with_references) {
  const sim::VectorCost& cost = test.cost;
  const auto per_cycle = [&](int64_t count) { return static_cast<double>(count) / static_cast<double>(cost.cycles); };
  std::string row = fmt::format("{:{}}  {:>9}", Printable(test.name), name_width, Grouped(test.Cycles()));
  if (test.reference_cycles > 0) {
    row += fmt::format("  {:>9}  {:>+6.1f}%{}", Grouped(std::llround(test.reference_cycles)), test.ErrorPercent(),
                       test.loose ? '*' : ' ');
  } else if (with_references) {
    row += fmt::format("{:21}", "");
  }
  const bool names_unit = cost.limit == sim::VectorLimit::kPort && cost.busiest_unit != "ports";
  return row + fmt::format(" {:>12}  {:4.2f}  {:5.0f}%  {:5.0f}%  {:4.0f}%  {}{}\n", Grouped(cost.instructions),
                           per_cycle(cost.instructions), 100 * per_cycle(cost.port_starts[0]),
                           100 * per_cycle(cost.port_starts[1]), 100 * per_cycle(cost.bank_cycles), Name(cost.limit),
                           names_unit ? " (" + cost.busiest_unit + ")" : "");
}

std::string ScoreLine(const Score& score) {
  return fmt::format("{:.2f}% mean error over {}, {:.1f}% worst ({})", score.mean_percent, Counted(score.cases, "case"),
                     score.worst_percent, Printable(score.worst_case));
}

char Mark(const sim::VectorEvent& event, int64_t cycle) {
  if (cycle < event.dispatch) return ' ';
  if (cycle == event.dispatch) return 'D';
  if (cycle < event.start) return cycle < event.ready ? '.' : '=';
  return cycle < event.done ? 'e' : 'E';
}

}  // namespace

std::string Table(std::span<const Listing> listings) {
  std::string text;
  for (const Listing& listing : listings) {
    size_t width = listing.family.size();
    for (const Case& test : listing.cases) width = std::max(width, test.name.size());
    width = std::min<size_t>(width, 60);
    const bool with_references =
        std::ranges::any_of(listing.cases, [](const Case& test) { return test.reference_cycles > 0; });
    text +=
        fmt::format("{}{:{}}     cycles{} instructions   IPC  port 0  port 1  banks  limit\n", text.empty() ? "" : "\n",
                    Printable(listing.family), width, with_references ? "  reference    error " : "");
    for (const Case& test : listing.cases) text += Row(test, width, with_references);
    if (const Score score = ScoreOf(listing); score.cases > 0) {
      text += ScoreLine(score) +
              (std::ranges::any_of(listing.cases, &Case::loose) ? "; * is loose, and not scored\n" : "\n");
    }
  }
  if (const Score score = ScoreOf(listings); listings.size() > 1 && score.cases > 0) {
    text += fmt::format("\nAll families, each with equal weight: {}\n", ScoreLine(score));
  }
  return text;
}

std::string Advice(const Case& test) {
  const sim::VectorAdvice advice = test.cost.Advise();
  if (advice.cycles_without_conflicts == test.cost.cycles) return "";
  std::string text =
      fmt::format("{}: one isolated launch takes {} cycles, and {} with no bank conflicts", Printable(test.name),
                  Grouped(test.cost.cycles), Grouped(advice.cycles_without_conflicts));
  if (const auto& shift = advice.shift) {
    text += fmt::format("; {} with the buffer at {} moved up by {} bytes", Grouped(shift->cycles), shift->address,
                        shift->by_bytes);
  }
  return text + "\n";
}

std::string PipelineView(const Case& test, int64_t instructions) {
  constexpr int64_t kColumns = 100;
  std::string text = fmt::format("\n{}: D dispatch, . waits for operands, = waits for its unit, e executes, E done\n",
                                 Printable(test.name));
  int64_t origin = -kColumns;
  for (const sim::VectorEvent& event : test.cost.Events(instructions)) {
    if (event.done >= origin + kColumns && event.dispatch >= origin + kColumns / 5) {
      origin = event.dispatch;
      text += fmt::format("{:36} dispatch  start   done ", "");
      for (int64_t column = 0; column < kColumns; column += 10) text += fmt::format(" {:<9}", origin + column);
      text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    text += fmt::format("{:8}{:28} {:8} {:6} {:6}  ", event.unit, event.text, event.dispatch, event.start, event.done);
    for (int64_t cycle = origin; cycle <= std::min(event.done, origin + kColumns - 1); ++cycle)
      text += Mark(event, cycle);
    text += event.done >= origin + kColumns ? ">\n" : "\n";
  }
  return text;
}

std::string ToJson(std::span<const Listing> listings) {
  std::vector<std::string> cases;
  for (const Listing& listing : listings) {
    for (const Case& test : listing.cases) {
      const sim::VectorCost& cost = test.cost;
      std::vector<std::string> port_starts;
      for (const int64_t starts : cost.port_starts) port_starts.push_back(std::to_string(starts));
      cases.push_back(fmt::format(
          R"({{"name": {}, "family": {}, "span": "{}", "cycles": {}, {}"isolated_cycles": {}, "instructions": {}, )"
          R"("port_starts": [{}], "bank_cycles": {}, "limit": "{}"}})",
          sim::JsonString(test.name), sim::JsonString(listing.family), Name(test.span), test.Cycles(),
          test.reference_cycles > 0 ? fmt::format(R"("reference_cycles": {}, )", test.reference_cycles) : "",
          cost.cycles, cost.instructions, Join(port_starts), cost.bank_cycles, Name(cost.limit)));
    }
  }
  return fmt::format("{{\"format\": 1, \"cases\": [\n{}\n]}}\n", Join(cases, ",\n"));
}

}  // namespace aicsim::vf
