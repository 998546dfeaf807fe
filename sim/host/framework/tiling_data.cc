// The host's side of tiling structs and keys.
#include <fmt/core.h>

#include <algorithm>
#include <cinttypes>
#include <optional>

#include "sim/host/framework/registry.h"
#include "sim/host/include/base/err_msg.h"
#include "sim/host/include/register/tilingdata_base.h"
#include "sim/host/include/tiling/template_argument.h"

namespace aicsim::host {
namespace {

struct Lists {
  std::vector<std::pair<const char* const*, std::string>> fields;
  std::string registrations;
};

Lists& TheLists() {
  static Lists lists;
  return lists;
}

struct Mirror {
  const void* tiling;
  size_t bytes;
  void* buffer;
};
thread_local std::vector<Mirror>* mirrors = nullptr;  // Never freed, since static structs end late.

// Its place among the declared values, which are a list or else a count of ranges, their ends, and then a list.
std::optional<uint64_t> PlaceOf(uint64_t value, const std::vector<uint64_t>& declared) {
  size_t next = 1;
  uint64_t place = 0;
  for (uint64_t ranges = declared[0] == ASCENDC_TPL_UI_LIST ? 0 : declared.at(next++); ranges > 0;
       --ranges, next += 2) {
    if (value >= declared.at(next) && value <= declared.at(next + 1)) return place + value - declared[next];
    place += declared.at(next + 1) - declared[next] + 1;
  }
  for (; next < declared.size(); ++next, ++place) {
    if (declared[next] == value) return place;
  }
  return std::nullopt;
}

}  // namespace

bool ListField(const char* const* list, const char* macro, const char* type, size_t count, const char* name) {
  auto& lists = TheLists().fields;
  if (lists.empty() || lists.back().first != list) lists.emplace_back(list, "");
  lists.back().second += fmt::format("TILING_DATA_FIELD_DEF{}({}, {}{});\n", macro, type,
                                     count != 0 ? fmt::format("{}, ", count) : "", name);
  return true;
}

bool RegisterList(const char* operator_type, const char* const* list) {
  auto& lists = TheLists().fields;
  if (std::ranges::none_of(lists, [&](const auto& known) { return known.first == list; })) lists.emplace_back(list, "");
  TheLists().registrations += fmt::format("REGISTER_TILING_DATA_CLASS({}, {})\n", operator_type, *list);
  return true;
}

std::string TilingLists() {
  std::string source;
  for (const auto& [list, fields] : TheLists().fields) {
    source += fmt::format("BEGIN_TILING_DATA_DEF({})\n{}END_TILING_DATA_DEF;\n", *list, fields);
  }
  return source + TheLists().registrations;
}

void MirrorTiling(const void* tiling, size_t bytes, void* buffer) {
  if (mirrors == nullptr) mirrors = new std::vector<Mirror>;
  std::erase_if(*mirrors, [&](const Mirror& mirror) { return mirror.tiling == tiling; });
  if (buffer != nullptr) mirrors->push_back({tiling, bytes, buffer});
}

void FlushTiling(const void* tiling) {
  if (mirrors == nullptr) return;
  std::erase_if(*mirrors, [&](const Mirror& mirror) {
    const bool is_due = tiling == nullptr || tiling == mirror.tiling;
    if (is_due) std::memmove(mirror.buffer, mirror.tiling, mirror.bytes);
    return is_due;
  });
}

void SaveTiling(const void* tiling, size_t bytes, void* buffer, size_t capacity) {
  if (bytes <= capacity) {
    std::memmove(buffer, tiling, bytes);
  } else {
    ReportError("SaveToBuffer: a tiling of %zu bytes does not fit a buffer of %zu", bytes, capacity);
  }
}

uint64_t PackKey(const std::vector<KeyArgument>& arguments, std::initializer_list<KeyValue> values) {
  uint64_t key = 0;
  int shift = 0;
  const KeyValue* next = values.begin();
  for (const KeyArgument& argument : arguments) {
    if (next == values.end()) break;  // As in the vendor's, the two lists need not be equally long.
    const uint64_t value = next++->value;
    const std::optional<uint64_t> bits = argument.declared.empty() ? value : PlaceOf(value, argument.declared);
    if (!bits || shift + argument.bits > 64 || (argument.bits < 64 && *bits >> argument.bits != 0)) {
      ReportError("ASCENDC_TPL_ARGS_DECL has no place for %s = %" PRIu64, argument.name, value);
      return INVALID_TILING_KEY;
    }
    key |= *bits << shift;
    shift += argument.bits;
  }
  return key;
}

}  // namespace aicsim::host
