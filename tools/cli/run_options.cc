#include "tools/cli/run_options.h"

#include <fmt/core.h>

#include "sim/io/outputs.h"

namespace aicsim::cli {
namespace {

void AddSettings(std::vector<Argument>& arguments, sim::Settings& settings, bool outputs) {
  for (const sim::Setting& setting : sim::AllSettings()) {
    if (setting.is_output != outputs || setting.help == nullptr) continue;
    const auto set = [&](const std::string& text) {
      setting.Set(settings, text);
      if (setting.is_output && setting.value_name == std::string_view("FILE")) ReserveOutput(text);
    };
    const auto set_switch = [&](const std::string& text) { setting.Set(settings, text); };
    if (setting.value_name == nullptr) {
      arguments.push_back({fmt::format("--{0},!--no-{0}", setting.name), Setter{set_switch}, setting.help});
    } else {
      arguments.push_back({fmt::format("--{}", setting.name), Setter{set, setting.value_name}, setting.help});
    }
  }
}

}  // namespace

void AddSimulationOptions(std::vector<Argument>& arguments, sim::Settings& settings) {
  AddSettings(arguments, settings, false);
}

void AddReportOptions(std::vector<Argument>& arguments, sim::Settings& settings, tools::Pages& pages) {
  AddSettings(arguments, settings, true);
  const auto set_html = [&](const std::string& path) {
    pages.html = path;
    settings.timeline = settings.options.explain = true;
  };
  arguments.push_back({"--html", Setter{set_html, "FILE"}, "Write the full report as one offline page"});
  arguments.push_back({"--msprof", Setter{[&](const std::string& path) { pages.msprof = path; }, "DIR"},
                       "Write the vendor profiler's CSV files"});
}

}  // namespace aicsim::cli
