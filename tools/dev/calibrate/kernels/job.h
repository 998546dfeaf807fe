// What a calibration kernel is given. tests/data describes each family and holds its cases.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "isa/core/core_state.h"
#include "isa/record/units.h"

namespace aicsim::calibrate {

struct Job {
  static constexpr uint64_t kTensorBytes = uint64_t{288} << 20;

  uint32_t Number(const std::string& key) const { return params.count(key) ? std::stoul(params.at(key)) : 0; }
  bool Is(const std::string& key, const char* text) const { return params.count(key) && params.at(key) == text; }

  std::map<std::string, std::string> params;  // An array's items are KEY.0, KEY.1...
  std::array<uint8_t*, 3> tensors{};          // In GM: two inputs, all zeros, and an output.
  uint32_t parts = 1;                         // To run, of a kernel that has several.
};

using Body = std::function<void()>;

struct Program {
  Program(Body body, uint32_t parts = 1) : body(std::move(body)), parts(parts) {}

  Body body;  // Null for a variant that the family cannot run.
  // A long kernel is so many like parts. It runs with one and with three, and its times are extended from those.
  uint32_t parts;
  uint32_t blocks = 0;  // If not those of the case.
  isa::Group group;
  bool streams = false;   // It reads each byte once, so L2 is cut down with its data.
  bool revisits = false;  // The whole kernel finds in L2 what its first parts would miss.
};

// The host's part of a family: it picks the kernel and its arguments. The kernel's scalar instructions are timed, so
// whatever the published source fixes when compiling is a template argument.
using Family = std::function<Program(const Job&)>;
using Families = std::map<std::string, Family>;  // By name.

// As compiled for one chip.
template <isa::Arch arch>
Families VectorFamilies();
template <>
Families VectorFamilies<isa::Arch::k950>();
template <>
Families VectorFamilies<isa::Arch::k910B>();
template <isa::Arch arch>
Families CubeFamilies();
template <>
Families CubeFamilies<isa::Arch::k950>();
template <>
Families CubeFamilies<isa::Arch::k910B>();
Families ThreadFamilies();

}  // namespace aicsim::calibrate
