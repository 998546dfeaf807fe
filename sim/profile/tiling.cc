#include "sim/profile/tiling.h"

#include <fmt/core.h>

#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

constexpr size_t kTilingColumns = 100;

// Indented lines, with two blanks between words.
std::string Flowed(const std::vector<std::string>& words) {
  std::string text;
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty() && line.size() + 2 + word.size() > kTilingColumns) text += line + "\n", line.clear();
    line +=
        "  " + (word.size() < kTilingColumns ? word : word.substr(0, word.rfind(',', kTilingColumns - 8)) + ",...]");
  }
  return line.empty() ? text : text + line + "\n";
}

}  // namespace

std::string TilingText(const Tiling& tiling, int64_t blocks) {
  std::vector<std::string> set;
  std::vector<std::string> zero;
  std::string outer;
  for (const Tiling::Field& field : tiling.fields) {
    if (field.origin == "unset" && (field.value == "0" || field.value == "[0]")) {
      zero.push_back(field.name);
      continue;
    }
    // The name of a nested struct stands once, before its fields.
    const std::string own_outer = field.name.substr(0, field.name.rfind('.') + 1);
    const std::string name = own_outer == outer && !outer.empty() ? field.name.substr(outer.size() - 1) : field.name;
    outer = own_outer;
    set.push_back(name + "=" + field.value + (field.origin == "given" && tiling.bytes != 0 ? " (given)" : ""));
  }
  std::string text =
      fmt::format("tiling: {}{}, workspace of {}\n", tiling.key.empty() ? "" : "key " + tiling.key + ", ",
                  Counted(blocks, "block"), Counted(tiling.workspace_bytes, "byte")) +
      Flowed(set);
  if (tiling.fields.empty() && tiling.bytes != 0) {
    text += fmt::format("  {} that no GET_TILING_DATA read; --tiling-struct TYPE names their fields\n",
                        Counted(tiling.bytes, "byte"));
  }
  if (zero.empty()) return text;
  return text +
         (tiling.bytes == 0 ? "left zero:\n"
                            : fmt::format("left zero, being past the tiling's {}:\n", Counted(tiling.bytes, "byte"))) +
         Flowed(zero);
}

}  // namespace aicsim::sim
