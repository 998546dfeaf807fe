// Drops each flag, lock and barrier of the suite's kernels from the stream in turn. The sanitizer must report every
// mutant, unless it had called that line needless.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "tools/suite/suite.h"
#include "tools/tensor/random.h"

namespace aicsim::tools {
namespace {

using isa::DType;
using isa::Sync;

struct Case {
  const char* chip;
  const char* op;
  DType dtype;
  Shape x;
  Shape y;
  Variant variant;
  Shape tile;
};

struct Line {
  Sync sync;
  int count = 0;

  bool Has(const isa::Command& command) const {
    const auto* other = std::get_if<Sync>(&command);
    return other != nullptr && other->site == sync.site && other->kind == sync.kind && other->pipe == sync.pipe &&
           other->other == sync.other && other->origin == sync.origin;
  }
};

class Mutants {
 public:
  using Filter = std::function<bool(const isa::Command&)>;

  // One core with a small UB takes many tiles of a small tensor.
  explicit Mutants(const Case& c)
      : options_{.cores = 1, .threads = 1, .timing = false, .auto_sync = false},
        chip_(sim::Chip::Load(c.chip).With("unified_buffer.size_kib", 32)),
        operation_(sim::Device(options_, chip_), c.op, Random(c.dtype, c.x), Random(c.dtype, c.y), {c.variant, c.tile}),
        output_(operation_.dtype(), operation_.shape()) {
    original_ = Run([this](const isa::Command& command) {
      const auto* sync = std::get_if<Sync>(&command);
      // The barrier with which a TPipe ends is not the kernel's to drop.
      if (sync == nullptr || (sync->kind == Sync::Kind::kBarrier && sync->origin != Sync::Origin::kKernel)) return true;
      const auto known = std::ranges::find_if(lines_, [&](const Line& line) { return line.Has(command); });
      ++(known != lines_.end() ? *known : lines_.emplace_back(*sync)).count;
      return true;
    });
  }

  const sim::Profile& original() const { return original_; }
  const std::vector<Line>& lines() const { return lines_; }

  bool IsCalledNeedless(const Line& line) const {
    return std::ranges::any_of(original_.findings, [&](const sim::Finding& finding) {
      return finding.kind == "needless-sync" && finding.where == sim::SourceLine::Of(line.sync.site);
    });
  }

  sim::Profile Run(const Filter& keep) const {
    sim::Device device(options_, chip_);
    sim::Kernel kernel = operation_.Bind(device, output_);
    kernel.filter = [&](int, const isa::Command& command) { return keep(command); };
    device.Launch(kernel);
    return device.profile();
  }

 private:
  static Tensor Random(DType dtype, const Shape& shape) {
    Tensor tensor(dtype, shape);
    FillRandom(tensor, shape.size());
    return tensor;
  }

  sim::Options options_;
  sim::Chip chip_;
  Operation operation_;
  Tensor output_;
  std::vector<Line> lines_;
  sim::Profile original_;
};

std::vector<Case> Cases() {
  std::vector<Case> cases;
  for (const char* chip : {"ascend950", "ascend910b"}) {
    for (const Variant variant : {Variant::kBest, Variant::kBaseline}) {
      cases.push_back({chip, "div", DType::kF32, {9000}, {9000}, variant});
      cases.push_back({chip, "div", DType::kF16, {150, 70}, {150, 1}, variant});
      cases.push_back({chip, "floor_div", DType::kS8, {60, 160}, {160}, variant});
      cases.push_back({chip, "floor_div", DType::kS32, {5000}, {1}, variant});
      cases.push_back({chip, "expand_exp_dif", DType::kF32, {70, 100}, {70, 1}, variant});
      cases.push_back({chip, "expand_exp_dif", DType::kBF16, {90, 1}, {1, 100}, variant});
    }
  }
  return cases;
}

class Mutation : public ::testing::TestWithParam<Case> {};

TEST_P(Mutation, EveryDroppedSyncIsReportedUnlessItWasCalledNeedless) {
  const Mutants mutants(GetParam());
  ASSERT_FALSE(mutants.original().HasErrors()) << mutants.original().findings.front().message;
  ASSERT_GE(mutants.lines().size(), 4U);
  for (const Line& line : mutants.lines()) {
    SCOPED_TRACE(::testing::Message() << line.sync.site.file() << ":" << line.sync.site.line());
    const bool reported = mutants.Run([&](const isa::Command& command) { return !line.Has(command); }).HasErrors();
    if (line.sync.kind == Sync::Kind::kBarrier) {
      EXPECT_NE(reported, mutants.IsCalledNeedless(line));
      continue;
    }
    EXPECT_TRUE(reported);
    int seen = 0;
    const auto all_but_one = [&](const isa::Command& command) {
      return !line.Has(command) || seen++ != line.count / 2;
    };
    EXPECT_TRUE(mutants.Run(all_but_one).HasErrors());
  }
}

INSTANTIATE_TEST_SUITE_P(Suite, Mutation, ::testing::ValuesIn(Cases()));

TEST(Mutation910B, TheBarrierBetweenSubtractAndExpIsNeeded) {
  const Mutants mutants({"ascend910b", "expand_exp_dif", DType::kF32, {8, 64}, {8, 64}, Variant::kBaseline});
  bool after_subtract = false;
  const sim::Profile profile = mutants.Run([&](const isa::Command& command) {
    if (const auto* op = std::get_if<isa::TensorOp>(&command)) after_subtract = op->op == isa::Op::kSub;
    const auto* sync = std::get_if<Sync>(&command);
    return !after_subtract || sync == nullptr || sync->kind != Sync::Kind::kBarrier;
  });
  ASSERT_TRUE(profile.HasErrors());
  EXPECT_EQ(profile.findings.front().kind, "same-pipe-race");
  EXPECT_THAT(profile.findings.front().message, ::testing::StartsWith("Exp (pipe V) reads"));
}

// Public reports of faults in such operators, which the suite must not have.

Tensor Int32s(const std::vector<int32_t>& values) {
  Tensor tensor(DType::kS32, {std::ssize(values)});
  std::memcpy(tensor.data(), values.data(), tensor.bytes());
  return tensor;
}

TEST(Unmutated, IntegerFloorDivisionRoundsDown_TilelangAscend1764) {
  sim::Device device;
  const Tensor output(DType::kS32, {5});
  Operation(device, "floor_div", Int32s({-7, 7, -7, 7, -6}), Int32s({2, -2, -2, 2, 3})).Launch(device, output);
  EXPECT_THAT(std::span(reinterpret_cast<int32_t*>(output.data()), 5), ::testing::ElementsAre(-4, -4, 3, 3, -2));
  EXPECT_FALSE(device.profile().HasErrors());
}

TEST(Unmutated, AnEmptyBroadcastIsNoFault_OpsMathBf4e50d36) {
  sim::Device device;
  const Operation operation(device, "div", Tensor(DType::kF32, {1, 3}), Tensor(DType::kF32, {0, 3}));
  ASSERT_EQ(operation.shape(), (Shape{0, 3}));
  operation.Launch(device, Tensor(DType::kF32, operation.shape()));
  for (const sim::Finding& finding : device.profile().findings) EXPECT_EQ(finding.severity, isa::Severity::kAdvice);
}

}  // namespace
}  // namespace aicsim::tools
