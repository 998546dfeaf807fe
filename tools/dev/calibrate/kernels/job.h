// What a calibration kernel is given. tests/data/kernels describes each family and holds its cases.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "isa/core/core_state.h"

namespace aicsim::calibrate {

struct Job {
  static constexpr uint64_t kTensorBytes = uint64_t{288} << 20;

  uint32_t Number(const std::string& key) const { return std::stoul(params.at(key)); }
  bool Is(const std::string& key, const char* text) const { return params.at(key) == text; }

  std::map<std::string, std::string> params;  // An array's items are KEY.0, KEY.1...
  std::array<std::byte*, 3> tensors{};        // In GM: two inputs, all zeros, and an output.
  int64_t* ticks = nullptr;                   // For kernels that time a region with the system counter.
};

using Kernel = void (*)(const Job&);

// By family, as compiled for one chip.
template <isa::Arch arch>
std::map<std::string, Kernel> Kernels();
template <>
std::map<std::string, Kernel> Kernels<isa::Arch::k950>();
template <>
std::map<std::string, Kernel> Kernels<isa::Arch::k910B>();

}  // namespace aicsim::calibrate
