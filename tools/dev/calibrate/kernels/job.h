// What a calibration kernel is given. tests/data/kernels describes each family and holds its cases.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "isa/core/core_state.h"

namespace aicsim::calibrate {

struct Job {
  static constexpr uint64_t kTensorBytes = uint64_t{288} << 20;

  uint32_t Number(const std::string& key) const { return params.count(key) ? std::stoul(params.at(key)) : 0; }
  bool Is(const std::string& key, const char* text) const { return params.count(key) && params.at(key) == text; }

  std::map<std::string, std::string> params;  // An array's items are KEY.0, KEY.1...
  std::array<uint8_t*, 3> tensors{};          // In GM: two inputs, all zeros, and an output.
};

// The host's part of a family: it picks the kernel and its arguments. The kernel's scalar instructions are timed, so
// whatever the published source fixes when compiling is a template argument.
using Body = std::function<void()>;
using Family = Body (*)(const Job&);

// By name, as compiled for one chip.
template <isa::Arch arch>
std::map<std::string, Family> Families();
template <>
std::map<std::string, Family> Families<isa::Arch::k950>();
template <>
std::map<std::string, Family> Families<isa::Arch::k910B>();

}  // namespace aicsim::calibrate
