#include "sim/stream/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <type_traits>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

template <class T>
bool ParseInto(T& field, std::string_view text) {
  if constexpr (std::is_same_v<T, std::string>) {
    field = text;
    return !text.empty();
  } else if constexpr (std::is_same_v<T, bool>) {
    const std::string word = Lowercase(text);
    field = word == "on" || word == "true" || word == "1";
    return field || word == "off" || word == "false" || word == "0";
  } else {
    const std::optional<T> number = ParseNumber<T>(text);
    field = number.value_or(0);
    return number && !text.starts_with('-');
  }
}

constexpr std::array<std::string_view, 4> kL2Starts = {"kept", "cold", "warm", "dirty"};

#define AICSIM_FIELD(field)                                     \
  [](const Settings& s) { return fmt::format("{}", s.field); }, \
      [](Settings& s, std::string_view text) { return ParseInto(s.field, text); }

constexpr Setting kSettings[] = {
    {"chip", "NAME|FILE", "ascend950 (default), ascend910b, a part that `aicsim chips` lists, or a TOML description",
     false, AICSIM_FIELD(options.chip)},
    {"set", "KEY=VALUE", "Change one of the chip's figures, as in hbm.read_gb_per_s=4000; may be repeated", false,
     [](const Settings& s) { return s.options.set; },
     [](Settings& s, std::string_view text) {
       s.options.set.append(s.options.set.empty() ? "" : ",").append(text);
       return text.find('=') != std::string_view::npos;
     }},
    {"cores", "N", "How many of the chip's cores to use (default: all)", false, AICSIM_FIELD(options.cores)},
    {"l2", "kept|cold|warm|dirty",
     "What L2 holds at each launch: what earlier ones left (default), nothing, its inputs, or unwritten output", false,
     [](const Settings& s) { return std::string(kL2Starts[static_cast<int>(s.options.l2)]); },
     [](Settings& s, std::string_view text) {
       const auto* found = std::ranges::find(kL2Starts, Lowercase(text));
       if (found != kL2Starts.end()) s.options.l2 = static_cast<L2Start>(found - kL2Starts.begin());
       return found != kL2Starts.end();
     }},
    {"repeat", "1..1000", "Time each launch so many times in a row, and report the last (default: 1)", false,
     [](const Settings& s) { return std::to_string(s.options.repeat); },
     [](Settings& s, std::string_view text) {
       return ParseInto(s.options.repeat, text) && s.options.repeat >= 1 && s.options.repeat <= Options::kMaxRepeats;
     }},
    {"threads", "N", "Host threads (default: all); results do not depend on it", false, AICSIM_FIELD(options.threads)},
    {"check", nullptr, "Run the sanitizer (default: on)", false, AICSIM_FIELD(options.check)},
    {"timing", nullptr, "Run the timing model (default: on)", false, AICSIM_FIELD(options.timing)},
    {"memo", nullptr, "Time a repeated vector function once (default: on)", false, AICSIM_FIELD(options.memoise)},
    {"cce-auto-sync", "on|off", "Insert the synchronisation that the vendor's compiler does (default: on)", false,
     AICSIM_FIELD(options.auto_sync)},
    {"cce-simd-vf-fusion", "true|false", "Fuse adjacent vector functions as the vendor's compiler does (default: true)",
     false, AICSIM_FIELD(options.vf_fusion)},
    {"inexact", "SEED", "Move the results that the vendor only bounds, within those bounds", false,
     // Stored plus one, so that 0 is a seed like any other.
     [](const Settings& s) { return std::to_string(s.options.inexact_seed - 1); },
     [](Settings& s, std::string_view text) {
       return ParseInto(s.options.inexact_seed, text) && ++s.options.inexact_seed != 0;
     }},
    {"saturate-half", nullptr, "Start kernels with float16 overflow saturating, not infinite (default: off)", false,
     AICSIM_FIELD(options.saturate_half)},
    {"max-commands", "N", "Stop a block after this many pipe commands (default: 100000000)", false,
     AICSIM_FIELD(options.max_commands)},
    {"max-function-calls", "N", "Stop a vector function after this many calls (default: 4194304)", false,
     AICSIM_FIELD(options.max_function_calls)},
    {"max-silent-seconds", "N", "Stop a kernel that makes no API call for this long (default: 10)", false,
     AICSIM_FIELD(options.max_silent_seconds)},
    {"trap", "nonfinite", "Report each call that makes a NaN or an infinity from finite operands", false,
     AICSIM_FIELD(options.trap)},
    {"dump", "FILE:LINE", "Save the operands and results of that line's calls, as .npy files", false,
     AICSIM_FIELD(options.dump)},
    {"halt-on-error", nullptr, "Stop at the first error, in a debugger if there is one (default: off)", false,
     AICSIM_FIELD(options.halt_on_error)},
    {"store-log", "FILE", nullptr, false, AICSIM_FIELD(options.store_log)},
    {"copy-log", "FILE", nullptr, false, AICSIM_FIELD(options.copy_log)},
    {"every-launch-blocks", "N", nullptr, false, AICSIM_FIELD(options.every_launch_blocks)},
    {"explain", nullptr, "Show the plan, the critical path, and advice with its re-timed gain", true,
     AICSIM_FIELD(options.explain)},
    {"report", nullptr, "Print the profile (default: on); findings are always printed", true, AICSIM_FIELD(report)},
    {"json", "FILE", "Write the profile and findings as JSON", true, AICSIM_FIELD(json)},
    {"timeline", nullptr, nullptr, true, AICSIM_FIELD(timeline)},
    {"trace", "FILE", "Write a timeline for Perfetto, as Chrome trace JSON", true, AICSIM_FIELD(trace)},
    {"trace-cores", "LIST", "Cores in the timeline: all, or as in 0,4-7 (default: 0-3)", true,
     AICSIM_FIELD(trace_cores)},
    {"trace-window", "FROM:TO", "Part of the run in the timeline, in microseconds", true, AICSIM_FIELD(trace_window)},
    {"trace-instructions", nullptr, "Also trace each instruction of the 950's vector functions", true,
     AICSIM_FIELD(trace_instructions)},
    {"trace-events", "N", "End the trace after this many events (default: 200000)", true, AICSIM_FIELD(trace_events)},
};

#undef AICSIM_FIELD

std::string VariableName(const Setting& setting) {
  std::string name = std::string("AICSIM_") + setting.name;
  for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

}  // namespace

std::span<const Setting> AllSettings() { return kSettings; }

void Setting::Set(Settings& settings, std::string_view text) const {
  if (parse(settings, text)) return;
  const std::string_view kind = value_name == nullptr ? "on|off" : value_name;
  throw InputError(fmt::format("--{} ({}) cannot be '{}': it takes {}", name, VariableName(*this), text,
                               kind == "N" || kind == "SEED" ? "a whole number from 0 up" : kind));
}

std::vector<std::string> Settings::ToEnvironment() const {
  std::vector<std::string> entries;
  for (const Setting& setting : kSettings) {
    if (setting.get(*this) != setting.get({})) entries.push_back(VariableName(setting) + "=" + setting.get(*this));
  }
  return entries;
}

Settings Settings::FromEnvironment(Settings base) {
  for (const Setting& setting : kSettings) {
    const char* text = std::getenv(VariableName(setting).c_str());
    if (text != nullptr && *text != '\0') setting.Set(base, text);
  }
  return base;
}

}  // namespace aicsim::sim
