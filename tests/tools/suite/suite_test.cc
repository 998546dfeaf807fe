// The operators against the independent reference: hard values, then random shapes and plans.
#include "tools/suite/suite.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "isa/record/error.h"
#include "tiling/planner.h"
#include "tools/reference/verify.h"
#include "tools/tensor/random.h"
#include "tools/tuner/tuner.h"

namespace aicsim::tools {
namespace {

using enum isa::DType;
using isa::DType;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr const char* kChips[] = {"ascend950", "ascend910b"};

class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(seed) {}
  uint64_t Word() { return RandomWord(seed_, count_++); }
  int64_t Roll(int64_t low, int64_t high) { return low + static_cast<int64_t>(Word() % (high - low + 1)); }
  template <class T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Roll(0, std::ssize(choices) - 1)];
  }

 private:
  uint64_t seed_;
  uint64_t count_ = 0;
};

template <class Value>
Tensor Filled(DType dtype, const Shape& shape, Value value) {
  const Tensor tensor(dtype, shape);
  for (int64_t i = 0; i < tensor.elements(); ++i) WriteElement(dtype, value(i), tensor.data() + i * Bytes(dtype));
  return tensor;
}

// Launches it, and expects right values, no finding, and each byte of the output written once.
void ExpectRight(sim::Device& device, const std::string& name, const Tensor& x, const Tensor& y,
                 const Choices& choices = {}) {
  const Operation operation(device, name, x, y, choices);
  SCOPED_TRACE(operation.Explain());
  EXPECT_LE(operation.plan().ub_bytes, device.chip().ub_bytes());
  const Tensor output(operation.dtype(), operation.shape());
  sim::Kernel kernel = operation.Bind(device, output);
  const uint64_t base = device.memory().Before(output.data())->device;
  std::vector<int> writes(output.bytes());
  kernel.filter = [&](int, const isa::Command& command) {
    const auto* copy = std::get_if<isa::Copy>(&command);
    if (copy == nullptr || copy->destination.space != isa::Space::kGm) return true;
    const isa::Region& to = copy->destination;
    for (uint32_t run = 0; run < (to.rank > 0 ? to.axes[0].count : 1); ++run) {
      for (uint64_t i = 0; i < to.run_bytes; ++i) ++writes.at(to.address - base + run * to.axes[0].stride_bytes + i);
    }
    return true;
  };
  const size_t known_findings = device.profile().findings.size();
  device.Launch(kernel);
  operation.Unbind(device, output);

  const Rule rule = name == "div" ? Divide : name == "floor_div" ? FloorDivide : ExpOfDifference;
  EXPECT_EQ(FindMismatch({rule, !choices.keep_subnormals}, x, y, output).value_or(""), "");
  EXPECT_EQ(std::count(writes.begin(), writes.end(), 1), std::ssize(writes));
  for (const sim::Finding& finding : std::span(device.profile().findings).subspan(known_findings)) {
    ADD_FAILURE() << finding.where.file << ":" << finding.where.line << ": " << finding.message;
  }
}

// On both chips, with the divide instruction up to 1 ulp off.
void ExpectExact(const std::string& name, const Tensor& x, const Tensor& y) {
  for (const char* chip : kChips) {
    if (chip == kChips[1] && (IsComplex(x.dtype()) || x.dtype() == kS64)) continue;
    sim::Device device({.chip = chip, .threads = 1, .timing = false, .inexact_seed = 7});
    ExpectRight(device, name, x, y);
  }
}

TEST(Divide, EveryPairOfBytes) {
  const auto count = [](int64_t i) { return Element{.integer = i}; };
  for (const DType dtype : {kS8, kU8}) {
    const Tensor x = Filled(dtype, {256, 1}, count);
    ExpectExact("div", x, Filled(dtype, {256}, count));
    sim::Device device({.threads = 1, .timing = false});
    const Tensor nonzero = Filled(dtype, {255}, [](int64_t i) { return Element{.integer = i + 1}; });
    for (const char* name : {"div", "floor_div"}) ExpectRight(device, name, x, nonzero, {Variant::kBaseline});
  }
}

TEST(Divide, IntegersOfEveryMagnitude) {
  for (const DType dtype : {kS32, kS64}) {
    Dice dice(1);
    const int bits = Bits(dtype);
    const auto value = [&](int64_t i) {
      const uint64_t near_power = (uint64_t{1} << i / 3 % bits) + i % 3 - 1;
      const int64_t random = static_cast<int64_t>(dice.Word()) >> dice.Roll(64 - bits, 63);
      return Element{.integer = i < 6 * bits ? static_cast<int64_t>(i < 3 * bits ? near_power : -near_power) : random};
    };
    ExpectExact("floor_div", Filled(dtype, {bits == 32 ? 320 : 400, 1}, value), Filled(dtype, {400}, value));
  }
}

// An odd multiple of 2^-25 lies halfway between two subnormals.
TEST(Divide, Float16TiesBelowTheNormalRange) {
  const Tensor x = Filled(kF16, {2048, 1}, [](int64_t i) { return Element{std::ldexp(static_cast<double>(i), -14)}; });
  ExpectExact("div", x,
              Filled(kF16, {32}, [](int64_t i) { return Element{static_cast<double>((i + 1) * 1024 - 16384)}; }));
}

TEST(Divide, FloatsOfEveryBitPattern) {
  for (const DType dtype : {kF32, kF16, kBF16}) {
    Dice dice(2);
    const Tensor x(dtype, {20000}), y(dtype, {20000});
    for (uint64_t i = 0; i < x.bytes(); ++i) {
      x.data()[i] = static_cast<std::byte>(dice.Word());
      y.data()[i] = static_cast<std::byte>(dice.Word());
    }
    for (const char* name : {"div", "floor_div"}) {
      ExpectExact(name, x, y);
      sim::Device device({.threads = 1, .timing = false, .inexact_seed = 7});
      for (const Variant variant : {Variant::kBest, Variant::kBaseline}) {
        ExpectRight(device, name, x, y, {.variant = variant, .keep_subnormals = true});
      }
    }
  }
}

TEST(Divide, ComplexNumbersAtBothEndsOfTheRange) {
  for (const DType dtype : {kC32, kC64}) {
    Dice dice(3);
    const int top = FloatFormat::Of(dtype).bias();
    const auto value = [&](int64_t) {
      const int exponent = dice.Pick({1 - top, 2 - top, 20 - top, -3, 0, 1, top / 2, top - 1, top});
      const auto part = [&] { return std::ldexp(dice.Pick({-1, 1}) * (1 + dice.Roll(0, 1000) / 1024.0), exponent); };
      return Element{part(), part()};
    };
    ExpectExact("div", Filled(dtype, {100, 1}, value), Filled(dtype, {200}, value));
  }
}

// Broadcast on random axes, and sometimes a view with permuted axes and gaps.
Tensor RandomOperand(Dice& dice, DType dtype, Shape shape) {
  for (int64_t& extent : shape) extent = dice.Roll(0, 3) == 0 ? 1 : extent;
  Shape strides;
  if (dice.Roll(0, 3) == 0) {
    std::vector<size_t> order;
    for (size_t a = 0; a < shape.size(); ++a)
      order.insert(order.begin() + (dice.Roll(0, 2) == 0 ? dice.Roll(0, a) : 0), a);
    strides.resize(shape.size());
    int64_t pitch = dice.Pick({1, 1, 1, 2});
    for (const size_t a : order) {
      strides[a] = pitch;
      pitch = pitch * shape[a] + dice.Pick({0, 0, 3, -1});
      pitch = std::max<int64_t>(pitch, 1);
    }
  }
  const Tensor tensor(dtype, shape, strides);
  FillRandom(tensor, dice.Word());
  return tensor;
}

Shape RandomShape(Dice& dice) {
  Shape shape;
  int64_t room = dice.Pick({40, 1500, 6000});
  for (int64_t rank = dice.Pick({1, 2, 2, 2, 3, 3, 4, 6, 8}); rank > 0; --rank) {
    const int64_t extent =
        rank > 4 ? dice.Roll(2, 3) : dice.Pick({dice.Roll(1, 9), dice.Roll(1, 300), 16 * dice.Roll(1, 80)});
    shape.insert(shape.begin(), std::min(extent, room));
    room /= shape.front();
  }
  return shape;
}

std::optional<tiling::Choice> RandomChoice(Dice& dice, const tiling::Problem& problem) {
  const tiling::Space space = RowSpace(problem, true);
  for (int attempt = 0; attempt < 20; ++attempt) {
    tiling::Choice choice{.schedule = static_cast<tiling::Schedule>(dice.Roll(0, tiling::kScheduleNames.size() - 1)),
                          .cores = static_cast<int>(dice.Roll(1, problem.machine.cores)),
                          .depth = static_cast<int>(dice.Roll(1, tiling::kMaxDepth)),
                          .unroll = dice.Pick({1, 2, 4}),
                          .column_major = dice.Roll(0, 1) == 1,
                          .spares_l2 = dice.Roll(0, 1) == 1};
    for (int a = 0; a < space.rank; ++a) {
      const int64_t extent = space.axes[a].extent;
      choice.tile[a] = dice.Pick({extent, extent, dice.Roll(tiling::CeilDiv(extent, 6), extent)});
    }
    if (LayOut(problem, space, choice)) return choice;
  }
  return {};
}

class RandomCase : public ::testing::TestWithParam<int> {};

TEST_P(RandomCase, WritesEachElementOnceAndRightly) {
  Dice dice(100 + GetParam());
  const bool on_950 = dice.Roll(0, 3) > 0;
  const sim::Options options{
      .chip = kChips[on_950 ? 0 : 1], .cores = dice.Pick({1, 2, 3, 7, 48}), .threads = 1, .timing = false};
  sim::Device device(options, sim::Chip::Load(options.chip).With("unified_buffer.size_kib", dice.Pick({32, 64, 192})));
  for (int round = 0; round < 8; ++round) {
    const std::string name = dice.Pick({"div", "div", "floor_div", "expand_exp_dif"});
    DType dtype = dice.Pick({kF32, kF16, kBF16});
    if (name != "expand_exp_dif") dtype = dice.Pick({dtype, dtype, kS8, kU8, kS32});
    if (name == "div" && on_950) dtype = dice.Pick({dtype, dtype, dtype, kC32, kC64});
    const Shape shape = RandomShape(dice);
    const Tensor x = RandomOperand(dice, dtype, shape);
    const Tensor y = RandomOperand(dice, dtype, shape);
    ExpectRight(device, name, x, y);
    ExpectRight(device, name, x, y, {Variant::kBaseline});
    ExpectRight(device, name, x, y, {.choice = RandomChoice(dice, Operation(device, name, x, y).problem())});
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, RandomCase, ::testing::Range(0, 30));

// A dense tensor whose axes lie in memory in the given order, the innermost first.
Tensor Transposed(DType dtype, const Shape& shape, const std::vector<int>& order, uint64_t seed) {
  Shape strides(shape.size());
  for (int64_t pitch = 1; const int a : order) strides[a] = std::exchange(pitch, pitch * shape[a]);
  const Tensor tensor(dtype, shape, strides);
  FillRandom(tensor, seed);
  return tensor;
}

// The largest tile that fits, cut from the outermost axes: indices within a tile are then at their largest.
std::optional<tiling::Choice> FullTile(const tiling::Problem& problem, tiling::Schedule schedule) {
  const tiling::Space space = RowSpace(problem, true);
  tiling::Choice choice{.schedule = schedule, .cores = 2, .depth = 1};
  for (int a = 0; a < space.rank; ++a) choice.tile[a] = space.axes[a].extent;
  for (int a = 0; a < space.rank; ++a) {
    for (; choice.tile[a] > 1; choice.tile[a] = choice.tile[a] * 7 / 8) {
      if (LayOut(problem, space, choice)) return choice;
    }
  }
  return {};
}

class EveryAxisOrder : public ::testing::TestWithParam<std::tuple<const char*, int>> {};

// Each order of three axes meets each dtype, and each order of four meets one.
TEST_P(EveryAxisOrder, IsRightUnderEveryScheduleInFullTiles) {
  const auto [chip, rank] = GetParam();
  sim::Device device({.chip = chip, .cores = 2, .threads = 1, .timing = false});
  std::vector<DType> dtypes = {kF32, kF16, kBF16, kS8, kU8, kS32};
  if (chip == kChips[0]) dtypes.insert(dtypes.end(), {kC32, kC64, kS64});
  Dice dice(rank);
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  do {
    const std::vector<DType> one = {dtypes[dice.Roll(0, std::ssize(dtypes) - 1)]};
    for (const DType dtype : rank == 3 ? dtypes : one) {
      Shape shape = rank == 3 ? Shape{dice.Roll(100, 200), dice.Roll(2, 7)}
                              : Shape{dice.Roll(9, 15), dice.Roll(9, 15), dice.Roll(2, 7)};
      const int64_t elements = (chip == kChips[0] ? 60000 : 10000) / Bytes(dtype);
      shape.insert(shape.begin(), elements / std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()) + 2);
      const std::string name = dtype == kS64 ? "floor_div" : "div";
      const Tensor x = Transposed(dtype, shape, order, dice.Word());
      const Tensor y = Transposed(dtype, {dice.Pick({int64_t{1}, shape.back()})}, {0}, dice.Word());
      const tiling::Problem problem = Operation(device, name, x, y).problem();
      int schedules = 0;
      for (size_t schedule = 0; schedule < tiling::kScheduleNames.size(); ++schedule) {
        const std::optional<tiling::Choice> choice = FullTile(problem, static_cast<tiling::Schedule>(schedule));
        if (choice) ExpectRight(device, name, x, y, {.choice = choice});
        schedules += choice ? 1 : 0;
      }
      EXPECT_GE(schedules, chip == kChips[0] ? 5 : 1);
    }
  } while (std::ranges::next_permutation(order).found);
}
INSTANTIATE_TEST_SUITE_P(Chips, EveryAxisOrder,
                         ::testing::Combine(::testing::ValuesIn(kChips), ::testing::Values(3, 4)));

TEST(Operation, NamesWhatItRefuses) {
  const sim::Device on_950, on_910b({.chip = kChips[1]});
  const auto refusal = [](const sim::Device& device, const char* name, DType x, DType y, const Choices& choices = {}) {
    try {
      return Operation(device, name, Tensor(x, {4}), Tensor(y, {4}), choices).Explain();
    } catch (const InputError& error) {
      return std::string(error.what());
    }
  };
  EXPECT_THAT(refusal(on_950, "div", kF32, kF16), HasSubstr("one dtype, not float32 and float16"));
  EXPECT_THAT(refusal(on_950, "expand-exp-dif", kS32, kS32), HasSubstr("it takes float32, float16, bfloat16"));
  EXPECT_THAT(refusal(on_910b, "div", kC64, kC64), HasSubstr("no kernel for dtype complex64 on ascend910b"));
  EXPECT_THAT(refusal(on_950, "floor_div", kS64, kS64, {Variant::kBaseline}), HasSubstr("no baseline kernel"));
  EXPECT_THAT(refusal(on_950, "div", kF32, kF32, {Variant::kBaseline, {4}}), HasSubstr("takes no --tile"));
}

class Tuner : public ::testing::Test {
 protected:
  Choices Saved(const std::string& text) const {
    std::ofstream(path_) << text;
    return {.plan_file = path_};
  }
  ~Tuner() override { std::remove(path_.c_str()); }

  const std::string path_ = ::testing::TempDir() + "aicsim_plan_" + std::to_string(getpid()) + ".json";
  const Tensor x_{kF16, {64, 96}};
  const Tensor y_{kF16, {64, 1}};
};

TEST_F(Tuner, RanksTheBaselineAndSavesAPlanThatRunsAsFast) {
  const std::vector<Trial> trials = Tune({.name = "div", .x = x_, .y = y_, .budget = 7});
  ASSERT_EQ(trials.size(), 7);
  EXPECT_THAT(RankingText(trials), ::testing::AllOf(HasSubstr("(baseline)"), HasSubstr("(default)")));
  for (const Trial& trial : trials) {
    EXPECT_LE(trials[0].launch().task_us, trial.launch().task_us);
    sim::Device device;
    const Operation operation(device, "div", x_, y_, Saved(trial.operation.SavedPlan()));
    EXPECT_EQ(operation.Launch(device, Tensor(kF16, operation.shape())).cycles, trial.launch().cycles);
  }
}

TEST_F(Tuner, SavedPlansAreValidated) {
  const sim::Device device;
  const std::string plan = Operation(device, "div", x_, y_).SavedPlan();
  const auto with = [&](const std::string& from, const std::string& to) {
    return [=, this, &device] {
      Operation(device, "div", x_, y_, Saved(std::string(plan).replace(plan.find(from), from.size(), to)));
    };
  };
  EXPECT_THAT(with("64x96", "64x97"), ThrowsMessage<InputError>(HasSubstr("is a plan for div of float16 64x97")));
  EXPECT_THAT(with("\"depth\": ", "\"depth\": 9"), ThrowsMessage<InputError>(HasSubstr("cannot run")));
  EXPECT_THAT(with("[", "[1,"), ThrowsMessage<InputError>(HasSubstr("cannot run")));
  EXPECT_THAT(with("\"cores\": ", "\"cores\": -"), ThrowsMessage<InputError>(HasSubstr("cores: must be a whole")));
  EXPECT_THAT(with("\"schedule\": \"", "\"schedule\": \"x"), ThrowsMessage<InputError>(HasSubstr("one of one-dim")));
  EXPECT_THAT(with("\"format\": 1", "\"format\": 2"), ThrowsMessage<InputError>(HasSubstr("of format 1")));
  EXPECT_THAT(with("}", ""), ThrowsMessage<InputError>(HasSubstr("not valid JSON")));
}

}  // namespace
}  // namespace aicsim::tools
