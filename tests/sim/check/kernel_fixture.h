// Runs small Ascend C kernels on a device, each with and without its fault.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "kernel_operator.h"
#include "sim/check/host_checks.h"
#include "sim/launch/device.h"

namespace aicsim::testing {

using AscendC::HardEvent;
using Kinds = std::set<std::string>;

// The tensor at the start of the n-th 4 KiB of UB.
template <class T = float>
AscendC::LocalTensor<T> Ub(uint32_t n, uint32_t count = 64, AICSIM_SITE) {
  return {AscendC::TPosition::VECCALC, n * 4096, count, site};
}

template <class T>
T* PointerTo(const AscendC::LocalTensor<T>& tensor) {
  return reinterpret_cast<T*>(tensor.GetPhyAddr());
}

template <HardEvent kEvent>
void Order(AICSIM_SITE) {
  AscendC::SetFlag<kEvent>(EVENT_ID0, site);
  AscendC::WaitFlag<kEvent>(EVENT_ID0, site);
}

class KernelTest : public ::testing::Test {
 protected:
  static constexpr int kElements = 16384;

  KernelTest() {
    x.SetGlobalBuffer(x_data.data());
    y.SetGlobalBuffer(y_data.data());
    z.SetGlobalBuffer(z_data.data());
    words.SetGlobalBuffer(word_data.data());
  }

  // The kinds of all its findings, advice included.
  Kinds Run(const std::function<void()>& body) {
    sim::Device device(options);
    device.memory().Map(x_data.data(), sizeof(float) * kElements, "x");
    device.memory().Map(y_data.data(), sizeof(float) * kElements, "y");
    device.memory().Map(z_data.data(), sizeof(float) * (output_elements > 0 ? output_elements : kElements), "z",
                        output_elements > 0);
    device.memory().Map(word_data.data(), sizeof(int32_t) * kElements, "words");
    if (z_is_fresh) device.host_checks()->Allocated(*device.memory().Before(z_data.data()));
    if (earlier) device.Launch({.name = "earlier", .blocks = blocks, .body = earlier});
    cycles = device.Launch({.name = "kernel", .blocks = blocks, .body = body}).cycles;
    findings = device.profile().findings;
    Kinds kinds;
    for (const sim::Finding& finding : findings) kinds.insert(finding.kind);
    return kinds;
  }

  void ExpectSilent(const std::function<void()>& body) { EXPECT_EQ(Run(body), Kinds{}) << Text(); }

  // The faulty kernel gives this kind of finding and no other but advice. Its twin, which runs last, gives none.
  void ExpectMendable(const std::string& kind, const std::function<void(bool mended)>& body) {
    Kinds kinds = Run([&] { body(false); });
    if (kind != "needless-sync") kinds.erase("needless-sync");
    EXPECT_EQ(kinds, Kinds{kind}) << Text();
    fault = findings.empty() ? sim::Finding() : findings.front();
    ExpectSilent([&] { body(true); });
  }

  // It gives one finding, apart from advice.
  void ExpectOne(const std::string& kind, isa::Severity severity, const std::function<void()>& body) {
    Run(body);
    std::erase_if(findings, [](const sim::Finding& finding) { return finding.severity == isa::Severity::kAdvice; });
    ASSERT_EQ(findings.size(), 1) << Text();
    EXPECT_EQ(findings[0].kind, kind) << Text();
    EXPECT_EQ(findings[0].severity, severity) << Text();
  }

  static std::string Text(const sim::Finding& finding) {
    std::string text = std::to_string(finding.where.line) + ": " + finding.message + "\n";
    for (const sim::Finding::Note& note : finding.notes)
      text += std::to_string(note.where.line) + ": " + note.text + "\n";
    return text + finding.fix + "\n";
  }
  std::string Text() const {
    std::string text;
    for (const sim::Finding& finding : findings) text += Text(finding);
    return text;
  }

  std::vector<float> Output(int count) const { return {z_data.begin(), z_data.begin() + count}; }

  sim::Options options{.threads = 1};
  int blocks = 1;
  int output_elements = 0;  // If not 0, z is an output of this length.
  bool z_is_fresh = false;
  std::function<void()> earlier;  // A kernel that is launched first.
  std::vector<float> x_data = std::vector<float>(kElements, 6);
  std::vector<float> y_data = std::vector<float>(kElements, 3);
  std::vector<float> z_data = std::vector<float>(kElements, -777);
  std::vector<int32_t> word_data = std::vector<int32_t>(kElements, -777);
  AscendC::GlobalTensor<float> x, y, z;
  AscendC::GlobalTensor<int32_t> words;

  sim::Cycles cycles = 0;
  std::vector<sim::Finding> findings;
  sim::Finding fault;  // The first of the last faulty twin.
};

}  // namespace aicsim::testing
