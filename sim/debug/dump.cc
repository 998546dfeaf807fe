#include "sim/debug/dump.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "isa/record/error.h"
#include "sim/debug/nonfinite.h"
#include "sim/io/file.h"
#include "sim/io/npy_header.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

constexpr int kMaxLaunchesDumped = 16;

// "kernels/add.asc" names "/src/kernels/add.asc", and the other way round.
bool NamesFile(const std::string& given, const std::string& compiled) {
  const std::string own = std::filesystem::path(compiled).lexically_normal();
  return ("/" + own).ends_with("/" + given) || ("/" + given).ends_with("/" + own);
}

}  // namespace

Dump::Dump(const std::string& place) {
  const size_t colon = place.rfind(':');
  const std::vector<std::string> numbers = Split(place.substr(colon + 1), '@');
  file_ = std::filesystem::path(place.substr(0, colon)).lexically_normal();
  line_ = ParseNumber<int>(numbers[0]).value_or(0);
  if (numbers.size() > 1) chosen_block_ = ParseNumber<int64_t>(numbers[1]).value_or(-1);
  if (colon == std::string::npos || colon == 0 || line_ < 1 || numbers.size() > 2 || chosen_block_.value_or(0) < 0) {
    throw InputError(fmt::format("--dump cannot be '{}': write FILE:LINE, or FILE:LINE@BLOCK", place));
  }
}

void Dump::Add(const isa::InspectedCall& call, int64_t block) {
  if (call.site.line() != line_ || block != chosen_block_.value_or(block) || !NamesFile(file_, call.site.file()))
    return;
  const std::lock_guard lock(mutex_);
  if (block < block_) arrays_.clear(), bytes_ = 0, block_ = block;
  if (block > block_ || bytes_ > kMaxBytes) return;
  for (const auto* operands : {&call.sources, &call.results}) {
    for (const isa::InspectedCall::Operand& operand : *operands) Append(call.api, operand);
  }
  if (call.enabled.empty()) return;
  isa::InspectedCall::Operand mask{"mask", isa::DType::kBool};
  for (const bool is_enabled : call.enabled) mask.bytes.push_back(static_cast<std::byte>(is_enabled));
  Append(call.api, mask);
}

// numpy has no bfloat16, and float32 holds it exactly.
void Dump::Append(const char* api, const isa::InspectedCall::Operand& operand) {
  const bool widens = operand.dtype == isa::DType::kBF16;
  std::string bytes(reinterpret_cast<const char*>(operand.bytes.data()), widens ? 0 : operand.bytes.size());
  for (size_t i = 0; widens && i < operand.size(); ++i) {
    const auto value = static_cast<float>(ValueAt(operand, i));
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  const isa::DType dtype = widens ? isa::DType::kF32 : operand.dtype;
  std::string name = fmt::format("{}_{}_{}_{}", std::filesystem::path(file_).stem().string(), line_, api, operand.name);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (arrays_.contains(name) && arrays_[name].dtype != dtype) name += fmt::format("_{}", Name(dtype));
  Array& array = arrays_[name];
  array.dtype = dtype;
  array.is_ragged = array.is_ragged || array.bytes.size() != array.calls * bytes.size();
  array.bytes += bytes;
  ++array.calls;
  bytes_ += bytes.size();
}

void Dump::Write(const std::string& kernel) {
  const int64_t block = std::exchange(block_, INT64_MAX);
  const bool is_cut = std::exchange(bytes_, 0) > kMaxBytes;
  const std::map<std::string, Array> arrays = std::exchange(arrays_, {});
  if (arrays.empty() && launches_written_ == 0 && !std::exchange(has_warned_, true)) {
    fmt::print(
        stderr,
        "aicsim: warning: {} made no call at {}:{} that --dump can save. It saves register arithmetic, and vector "
        "and library calls on tensors\n",
        kernel, file_, line_);
  }
  if (arrays.empty() || ++launches_written_ > kMaxLaunchesDumped) return;
  std::vector<std::string> files;
  for (const auto& [name, array] : arrays) {
    const int64_t elements = std::ssize(array.bytes) / Bytes(array.dtype);
    const bool has_rows = array.calls > 1 && !array.is_ragged;
    files.push_back(launches_written_ == 1 ? name + ".npy" : fmt::format("{}_launch{}.npy", name, launches_written_));
    ReserveOutput(files.back());
    OutputFile file(files.back());
    file.Write(NpyHeaderBytes(array.dtype,
                              has_rows ? std::vector{array.calls, elements / array.calls} : std::vector{elements}));
    file.Commit(array.bytes);
  }
  fmt::print(stderr, "aicsim: saved {}{} of block {} in {}\n", is_cut ? "the first " : "",
             Counted(arrays.begin()->second.calls, "call"), block, Join(files));
}

}  // namespace aicsim::sim
