// A core to call the register API on, and ways to get values in and out of registers.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <vector>

#include "isa/api/reg/reg.h"
#include "isa/core/decode.h"
#include "tests/support/test_core.h"

namespace aicsim::testing {

template <class T>
using Pair = AscendC::Reg::RegTensor<T, AscendC::Reg::RegTraitNumTwo>;

// Element i is value(i).
template <class T, class Function>
std::vector<T> Table(int count, Function value) {
  std::vector<T> table;
  for (int i = 0; i < count; ++i) table.push_back(static_cast<T>(value(i)));
  return table;
}

class RegisterTest : public ::testing::Test, protected TestCore {
 protected:
  static constexpr uint32_t kScratch = 200 << 10;

  // Every test also checks that its records account for their side words, and raised no fault that it did not take.
  ~RegisterTest() override {
    uint32_t expected = 0;
    for (const isa::Instr& instr : Records()) expected += SideWordCount(instr);
    EXPECT_EQ(core.side_count(), expected);
    for (const isa::Fault& fault : faults) ADD_FAILURE() << fault.message;
  }

  std::vector<isa::Instr> Records() const { return {core.first, core.next}; }
  const isa::Instr& Last() const { return core.next[-1]; }

  std::vector<isa::FaultKind> TakeFaults() {
    std::vector<isa::FaultKind> kinds;
    for (const isa::Fault& fault : std::exchange(faults, {})) kinds.push_back(fault.kind);
    return kinds;
  }

  template <class T>
  T* Put(const std::vector<T>& values, uint32_t offset_bytes = 0) {
    return static_cast<T*>(std::memcpy(Ub<T>(offset_bytes), values.data(), values.size() * sizeof(T)));
  }

  // A register whose lane i is value(i).
  template <class T, class R = AscendC::Reg::RegTensor<T>, class Function>
  R Make(Function value) {
    R result;
    AscendC::Reg::LoadAlign(result, Put(Table<T>(R::REG_NUM * 256 / sizeof(T), value), kScratch));
    return result;
  }

  // The lanes of a register, read as T.
  template <class T, class R>
  static std::vector<T> As(const R& source) {
    constexpr size_t kPart = sizeof(T) / R::REG_NUM;
    std::vector<T> lanes(256 / kPart);
    for (size_t i = 0; i < lanes.size() * R::REG_NUM; ++i) {
      std::memcpy(reinterpret_cast<char*>(lanes.data()) + i * kPart,
                  source.reg[i % R::REG_NUM].data() + i / R::REG_NUM * kPart, kPart);
    }
    return lanes;
  }
  template <class R>
  static auto Lanes(const R& source) {
    return As<typename R::ActualT>(source);
  }

  static std::vector<int> Bits(const isa::Mask& mask) {
    return Table<int>(256, [&](int i) { return mask.bits().Has(i); });
  }

  template <class T, const AscendC::Reg::RegTrait& trait = AscendC::Reg::RegTraitNumOne>
  static isa::Mask First(uint32_t count) {
    return AscendC::Reg::UpdateMask<T, trait>(count);
  }

  // A mask whose bit i is is_set(i).
  template <class Function>
  isa::Mask MakeMask(Function is_set) {
    std::vector<uint8_t> bytes(32);
    for (int i = 0; i < 256; ++i) bytes[i / 8] |= (is_set(i) ? 1 : 0) << i % 8;
    isa::Mask mask;
    AscendC::Reg::LoadAlign(mask, Put(bytes, kScratch));
    return mask;
  }
};

}  // namespace aicsim::testing

// The lanes of `actual` are `expression` of their index i.
#define EXPECT_LANES(actual, expression)                                                                          \
  do {                                                                                                            \
    const auto& lanes_ = (actual);                                                                                \
    using Lane = typename std::decay_t<decltype(lanes_)>::value_type;                                             \
    EXPECT_EQ(lanes_,                                                                                             \
              ::aicsim::testing::Table<Lane>(lanes_.size(), [&]([[maybe_unused]] int i) { return expression; })); \
  } while (false)
