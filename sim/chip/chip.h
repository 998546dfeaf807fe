// A chip description: named figures, each with the basis on which it is believed.
//
// Every model reads its own parameters from here, once, when it is built. A user's file extends a built-in chip and
// holds only differences, so it stays valid when a later release adds a figure.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/core/core_state.h"

namespace aicsim::sim {

enum class Basis : uint8_t {
  kDocumented,  // By the vendor.
  kReported,    // By a third party, who measured it on the vendor's own model of the chip.
  kFitted,      // To published timings.
  kAssumed,
};
inline constexpr int kBasisCount = static_cast<int>(Basis::kAssumed) + 1;
const char* Name(Basis basis);

// In TOML: key = { value = 8, basis = "fitted", source = "..." }. A value is a number, a boolean or a string.
struct Figure {
  bool is_text = false;
  double number = 0;
  std::string text;
  Basis basis = Basis::kAssumed;
  std::string source;
  std::string location;  // FILE:LINE, for messages.
};

class Chip {
 public:
  using Figures = std::map<std::string, Figure, std::less<>>;  // By dotted key.

  static std::vector<std::string> BuiltInNames();
  // Of the parts that differ from a built-in chip in a few figures, or only in name.
  static std::vector<std::string> PartNames();
  // The name of a built-in chip or a part, or the path of a TOML file. `settings` is a list: KEY=VALUE,KEY=VALUE...
  static Chip Load(const std::string& name_or_path, std::string_view settings = "");
  static Chip Parse(std::string_view toml, const std::string& file);

  const std::string& name() const { return name_; }
  const std::string& base() const { return base_; }  // The built-in chip that this is or extends.
  const Figures& figures() const { return figures_; }
  // A sentence for each figure of an earlier release that the description sets, which says what it was read as.
  const std::vector<std::string>& migrations() const { return migrations_; }

  // These throw InputError, naming the file and line, for a value of the wrong kind or outside [low, high].
  double Number(std::string_view key, double low, double high) const;
  int64_t Integer(std::string_view key, int64_t low, int64_t high) const;
  const std::string& Text(std::string_view key) const;
  [[noreturn]] void Refuse(std::string_view key, std::string_view expected) const;

  // The names directly under a table, in alphabetical order.
  std::vector<std::string> Children(std::string_view table) const;

  // A copy with one figure changed.
  Chip With(std::string_view key, double value) const;

  isa::Arch arch() const;
  int cores() const { return static_cast<int>(Integer("core.count", 1, kMaxCores)); }
  int largest_crowd() const { return std::min<int>(cores() - 1, Integer("fetch.largest_crowd", 0, kMaxCores)); }
  double clock_mhz() const { return Number("core.clock_mhz", 1, 1e5); }
  uint32_t ub_bytes() const;  // What a kernel may use.

  static constexpr int kMaxCores = 128;

 private:
  static std::optional<Chip> Named(std::string_view name);
  void Change(Figures changes);
  void Migrate(const std::string& key, Figure figure, bool superseded);
  void Set(std::string_view settings);
  const Figure& At(std::string_view key) const;

  std::string name_;
  std::string base_;
  Figures figures_;
  std::vector<std::string> migrations_;
};

}  // namespace aicsim::sim
