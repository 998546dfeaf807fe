// Runs small cube and mixed kernels on a device. They are compiled once, so they ask which core they are on.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "c_api/asc_simd.h"
#include "sim/launch/device.h"

namespace aicsim::testing {

using Kinds = std::set<std::string>;
using enum AscendC::HardEvent;
using AscendC::TPosition::A1, AscendC::TPosition::A2, AscendC::TPosition::B1, AscendC::TPosition::B2,
    AscendC::TPosition::CO1, AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT;

inline bool OnCube() { return isa::running->kind == isa::CoreKind::kCube; }
inline bool On950() { return isa::running->arch == isa::Arch::k950; }

template <AscendC::HardEvent kEvent>
void Order(AICSIM_SITE) {
  AscendC::SetFlag<kEvent>(EVENT_ID7, site);
  AscendC::WaitFlag<kEvent>(EVENT_ID7, site);
}

// A tensor that nothing bounds but its memory.
template <class T>
AscendC::LocalTensor<T> At(AscendC::TPosition position, uint32_t offset = 0) {
  AscendC::LocalTensor<T> tensor;
  tensor.SetAddr({.bufferAddr = offset, .logicPos = static_cast<uint8_t>(position)});
  return tensor;
}

constexpr uint16_t Whole(int count, int unit = 16) { return (count + unit - 1) / unit * unit; }

class CubeTest : public ::testing::Test {
 protected:
  static constexpr size_t kBytes = 1 << 16;
  static constexpr uint32_t kB = 1 << 17;  // Where B lies in L1.
  static constexpr isa::Group kAlone{1, 0}, kMixed{1, 2};

  template <class T>
  static T* Host(std::vector<std::byte>& bytes) {
    return reinterpret_cast<T*>(bytes.data());
  }
  template <class T>
  static AscendC::GlobalTensor<T> Gm(std::vector<std::byte>& bytes) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(Host<T>(bytes));
    return tensor;
  }
  // Whole numbers from -3 to 3, which every dtype holds.
  template <class T>
  void Draw() {
    for (size_t i = 0; i < kBytes / sizeof(T); ++i) {
      Host<T>(a)[i] = static_cast<T>(static_cast<float>(i * i % 1013 % 7) - 3);
      Host<T>(b)[i] = static_cast<T>(static_cast<float>(i * i % 811 % 7) - 3);
    }
  }

  // The kinds of its errors, and of its warnings with a question mark.
  Kinds Run(const std::function<void()>& body) {
    sim::Device device(options);
    for (std::vector<std::byte>* bytes : {&a, &b, &c}) device.memory().Map(bytes->data(), kBytes, "tensor");
    device.Launch({.name = "kernel", .body = body, .group = group});
    Kinds kinds;
    text.clear();
    for (const sim::Finding& finding : device.profile().findings) {
      if (finding.severity == isa::Severity::kAdvice) continue;
      kinds.insert(finding.kind + (finding.severity == isa::Severity::kError ? "" : "?"));
      text += std::to_string(finding.where.line) + ": " + finding.message + "\n";
    }
    return kinds;
  }
  void ExpectSilent(const std::function<void()>& body) { EXPECT_EQ(Run(body), Kinds{}) << text; }
  void ExpectMendable(const std::string& kind, const std::function<void(bool mended)>& body) {
    EXPECT_THAT(Run([&] { body(false); }), ::testing::Contains(kind)) << text;
    ExpectSilent([&] { body(true); });
  }

  // A is m by k, and B is n by k.
  template <class T = half>
  void CopyIn(uint16_t m, uint16_t n, uint16_t k) {
    DataCopy(At<T>(A1), Gm<T>(a), AscendC::Nd2NzParams(1, m, k, 0, k, Whole(m), 1, 0));
    DataCopy(At<T>(B1, kB), Gm<T>(b), AscendC::Nd2NzParams(1, n, k, 0, k, Whole(n), 1, 0));
  }
  template <class T = half>
  static void LoadA(uint16_t m, uint16_t k) {
    const uint8_t rows = Whole(m) / 16, depth = Whole(k * sizeof(T), 32) / 32;
    for (uint16_t row = 0; row < rows; ++row) {
      LoadData(At<T>(A2, 512 * row * (On950() ? 1 : depth)), At<T>(A1),
               AscendC::LoadData2DParams(row, depth, rows, 0, On950() ? rows - 1 : 0, false, 0));
    }
  }
  template <class T = half>
  static void LoadB(uint16_t n, uint16_t k) {
    LoadData(At<T>(B2), At<T>(B1, kB),
             AscendC::LoadData2DParams(0, Whole(n) / 16 * Whole(k * sizeof(T), 32) / 32, 1, 0, 0, false, 0));
  }
  template <class T = half>
  void Feed(uint16_t m, uint16_t n, uint16_t k) {
    CopyIn<T>(m, n, k);
    Order<MTE2_MTE1>();
    LoadA<T>(m, k);
    LoadB<T>(n, k);
    Order<MTE1_M>();
  }
  template <class T = half, class Sum = float>
  static void Multiply(uint16_t m, uint16_t n, uint16_t k, uint8_t unit_flag = 0, bool from_zero = true) {
    Mmad(At<Sum>(CO1), At<T>(A2), At<T>(B2), AscendC::MmadParams(m, n, k, unit_flag, false, from_zero));
  }
  template <class Sum = float>
  void Store(uint16_t m, uint16_t n) {
    Order<M_FIX>();
    Fixpipe(Gm<Sum>(c), At<Sum>(CO1), AscendC::FixpipeParamsV220(n, m, Whole(m), n, false));
  }

  // `left` and `right` give the element of a line at a place along K.
  template <class Sum = float>
  void ExpectSums(int m, int n, int k, const auto& left, const auto& right) {
    for (int i = 0; i < m * n; ++i) {
      float sum = 0;
      for (int p = 0; p < k; ++p) sum += static_cast<float>(left(i / n, p)) * static_cast<float>(right(i % n, p));
      ASSERT_EQ(static_cast<float>(Host<Sum>(c)[i]), sum) << "row " << i / n << ", column " << i % n;
    }
  }
  template <class T = half>
  static auto Rows(std::vector<std::byte>& bytes, int k) {
    return [&bytes, k](int row, int p) { return Host<T>(bytes)[row * k + p]; };
  }

  sim::Options options{.threads = 1};
  isa::Group group = kAlone;
  std::vector<std::byte> a{kBytes}, b{kBytes}, c{kBytes};
  std::string text;  // Of the last run's findings.
};

class OnBothChips : public CubeTest, public ::testing::WithParamInterface<const char*> {
 protected:
  OnBothChips() { options.chip = GetParam(); }
};
inline const auto kChips = ::testing::Values("ascend950", "ascend910b");

}  // namespace aicsim::testing
