// Every row of the op table has a timing, and the integer divides that lowering assumes would give exact results.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "isa/core/decode.h"
#include "sim/vector/assess.h"
#include "sim/vector/vector_timer.h"

namespace aicsim::sim {
namespace {

using isa::DType;
using isa::Form;
using isa::Instr;
using isa::Op;

template <class Visit>
void ForEachOpAndType(const Visit& visit) {
  for (int row = 0; row < isa::kOpCount; ++row) {
    const isa::OpInfo& info = isa::kOps[row];
    bool typed = false;
    for (int index = 0; index < static_cast<int>(DType::kC128); ++index) {
      if (!info.dtypes.Has(static_cast<DType>(index))) continue;
      SCOPED_TRACE(std::string(info.name) + " " + isa::Name(static_cast<DType>(index)));
      visit(static_cast<Op>(row), static_cast<DType>(index));
      typed = true;
    }
    if (!typed && info.form != Form::kMarker) visit(static_cast<Op>(row), DType::kU8);
  }
}

TEST(OpTable, EveryRegisterCallIsTimed) {
  VectorTimer timer(Chip::Load("ascend950"), false);
  const std::vector<uint32_t> side_words(1024);
  ForEachOpAndType([&](Op op, DType dtype) {
    if (isa::Info(op).form == Form::kTensor) return;
    const isa::ValueId loaded = isa::ResultOf(0);
    const std::array<Instr, 3> records = {{{{}, Op::kLoad, dtype, dtype},
                                           {{}, op, dtype, dtype, 0, 0, {loaded, loaded}},
                                           {{}, Op::kStore, dtype, dtype, 0, 0, {isa::ResultOf(1), loaded}}}};
    const VectorCost& cost = timer.Time(isa::VectorFunction{.instrs = records, .side_words = side_words});
    EXPECT_GE(cost.instructions, 3);
    EXPECT_LT(cost.issue_cycles, cost.cycles);
    EXPECT_EQ(cost.spills, 0);
  });
}

TEST(OpTable, EveryMemoryBasedCallIsTimed) {
  VectorTimer timer(Chip::Load("ascend950"), false);
  const isa::Region written{.run_bytes = 4 * isa::kVectorBytes};
  ForEachOpAndType([&](Op op, DType dtype) {
    const Form form = isa::Info(op).form;
    if (form == Form::kMask || form == Form::kLoad || form == Form::kStore || form == Form::kBarrier) return;
    const std::array<isa::TensorOp::Operand, 2> sources = {{{dtype, 0}, {dtype, 4096}}};
    const VectorCost& cost = timer.Time(isa::TensorOp{
        .op = op, .repeats = 4, .destination = {dtype, 8192}, .sources = sources, .writes = {&written, 1}});
    EXPECT_GE(cost.issue_cycles, 2);
    EXPECT_LT(cost.issue_cycles, cost.cycles);
  });
}

// The records of a random function with nested loops, branches, unrolling, copies and more variables than registers.
class RandomFunction {
 public:
  explicit RandomFunction(uint32_t seed) : random_(seed), variables_(2 + seed % 50) { Run(seed, 0); }

  std::vector<Instr> records;
  int64_t stores = 0;

 private:
  // The code of a body follows from `seed`, so that it is the same on every trip.
  void Run(uint32_t seed, int depth) {
    std::minstd_rand code(seed + 1);
    for (uint32_t left = 1 + code() % (depth == 0 ? 120 : 12); left > 0; --left) {
      const auto id = static_cast<uint32_t>(code());
      isa::ValueId& a = variables_[code() % variables_.size()];
      const isa::ValueId b = variables_[code() % variables_.size()];
      if (id % 13 == 0 && random_() % 2 == 0) continue;
      const isa::Site site = isa::Site::Here("random", id % 60000);
      const auto add = [&](Op op, uint32_t operand = 0, uint8_t mode = 0) {
        records.push_back({site, op, DType::kF32, DType::kF32, mode, operand, {a, b}});
        return isa::ResultOf(records.size() - 1);
      };
      const uint32_t kind = code() % 8;
      if (kind == 0 && depth < 3) {
        for (uint32_t trips = id % 3 == 0 ? id % 5 : random_() % 5; trips > 0; --trips) {
          add(Op::kLoopTrip, id, id % 7 == 0 ? isa::LoopMode::kUnrollFully : id % 4);
          Run(id, depth + 1);
        }
        add(Op::kLoopExit, id);
      } else if (kind == 1) {
        add(Op::kStore, random_() % 4096 * 32);
        ++stores;
      } else if (kind == 2) {
        a = id % 2 == 0 ? b : add(Op::kLoad, random_() % 4096 * 32);
      } else {
        a = add(std::array{Op::kAdd, Op::kMul, Op::kExp, Op::kInterleave, Op::kDivCompensated}[id % 5]);
      }
    }
  }

  std::mt19937 random_;
  std::vector<isa::ValueId> variables_;
};

TEST(Lowering, KeepsEveryStoreAndFitsTheRegisterNames) {
  VectorTimer timer(Chip::Load("ascend950"), false);
  int spilling = 0;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    const RandomFunction function(seed);
    const VectorCost& cost = timer.Time(isa::VectorFunction{.instrs = function.records});
    spilling += cost.spills > 0 ? 1 : 0;
    EXPECT_TRUE(cost.spills > 0 ? cost.stores > function.stores : cost.stores == function.stores) << seed;
    EXPECT_LT(cost.issue_cycles, cost.cycles) << seed;
    vector::ForEachNode(cost.function->program, [&](const vector::Node& node) {
      EXPECT_LE(node.results[0].number, node.results[0].file == vector::File::kMask ? 7 : 32) << seed;
    });
  }
  EXPECT_GT(spilling, 0);
}

TEST(UnitSpec, FitsItsTables) {
  const vector::UnitSpec spec(Chip::Load("ascend950"));
  EXPECT_LE(spec.classes.size(), vector::UnitSpec::kMaxClasses);
  EXPECT_LT(spec.classes.back().unit, vector::UnitSpec::kMaxUnits);
}

// The divide instruction, with its result one ulp off in the direction of `error`.
float Quotient(float x, float y, int error) { return error == 0 ? x / y : std::nextafter(x / y, error * INFINITY); }

TEST(IntegerDivide, SixteenBitsAreExactThroughFloat) {
  std::mt19937 random(1);
  for (uint32_t y = 1; y < 65536; ++y) {
    const uint32_t multiple = std::max<uint32_t>(random() % 65536 / y, 1) * y;
    for (const uint32_t x : {multiple, multiple - 1, 65535U}) {
      for (const int error : {-1, 0, 1}) {
        ASSERT_EQ(static_cast<uint32_t>(Quotient(x * (1 + 0x1p-20F), y, error)), x / y) << x << " / " << y;
      }
    }
  }
}

TEST(IntegerDivide, ThirtyTwoBitsAreExactThroughFloat) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100000; ++trial) {
    const uint32_t y = std::max<uint32_t>(random() >> random() % 32, 1);
    const uint32_t x = trial % 3 == 0 ? random() : random() / y * y - trial % 2;
    auto inverse = static_cast<uint32_t>(Quotient(0x1p32F * (1 - 0x1p-21F), y, static_cast<int>(random() % 3) - 1));
    inverse += uint64_t{inverse} * (-y * inverse) >> 32;
    uint32_t quotient = uint64_t{x} * inverse >> 32;
    for (int correction = 0; correction < 2; ++correction) quotient += x - quotient * y >= y ? 1 : 0;
    ASSERT_EQ(quotient, x / y) << x << " / " << y;
  }
}

}  // namespace
}  // namespace aicsim::sim
