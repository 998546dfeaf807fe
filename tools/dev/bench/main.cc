// aicsim-bench [--sort] [FILTER [MILLIONS]]: simulator time as a multiple of a hand-written SIMD loop, measured side
// by side. This file has the rows of the main path.
#include <fmt/core.h>

#include <string>
#include <vector>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "sim/profile/text.h"
#include "tools/calls/operator_call.h"
#include "tools/dev/bench/kernels.h"
#include "tools/dev/bench/loops.h"
#include "tools/dev/bench/tables.h"

namespace aicsim::bench {
namespace {

using isa::DType;
using tools::Shape;
using tools::Tensor;

constexpr int kRepeats = 7;
constexpr uint32_t kLargeTile = 32 << 10;
constexpr uint32_t kSmallTile = 2 << 10;
const sim::Options kOn910B{.chip = "ascend910b", .threads = 1};

class Benchmark {
 public:
  explicit Benchmark(const Request& request)
      : table_(request, "Main path", kRepeats), dense_{request.elements / kColumns, kColumns} {}

  void Run() {
    Headlines();
    Families();
    Schedules();
    Overheads();
  }

 private:
  void Headlines() {
    Suite("div float32", 2, "div", DType::kF32, loops_.divide);
    Suite("expand_exp_dif float32", 2, "expand_exp_dif", DType::kF32, loops_.exp_dif);
    Suite("expand_exp_dif float32, 910B", 2, "expand_exp_dif", DType::kF32, loops_.exp_dif, kOn910B);
    User("register Div", 2, Body::kDivide, DType::kF32, loops_.divide);
    User("register GELU", 2, Body::kGelu, DType::kF32, loops_.gelu);
    User("memory-based Div", 2, Body::kTensorDivide, DType::kF32, loops_.divide);
    User("memory-based Div, 910B", 2, Body::kTensorDivide, DType::kF32, loops_.divide, kLargeTile / 2, kOn910B);
    User("memory-based Sub and Exp", 2, Body::kTensorExpDif, DType::kF32, loops_.exp_dif);
    User("memory-based GELU", 2, Body::kTensorGelu, DType::kF32, loops_.gelu);
    User("register Div, 2 KiB tiles", 4, Body::kDivide, DType::kF32, loops_.divide, kSmallTile);
    User("register GELU, 2 KiB tiles", 4, Body::kGelu, DType::kF32, loops_.gelu, kSmallTile);
    User("register Div, no memo", 20, Body::kDivide, DType::kF32, loops_.divide, kLargeTile,
         {.threads = 1, .memoise = false});
    User("register GELU, no memo", 20, Body::kGelu, DType::kF32, loops_.gelu, kLargeTile,
         {.threads = 1, .memoise = false});
  }

  void Families() {
    Suite("div float32, 910B", 5, "div", DType::kF32, loops_.divide, kOn910B);
    Suite("div float16", 5, "div", DType::kF16, loops_.divide_half);
    Suite("div int8", 5, "div", DType::kS8, loops_.floor_divide_int8);
    Suite("div int32", 5, "div", DType::kS32, loops_.floor_divide_int32);
    Suite("floor_div float32", 5, "floor_div", DType::kF32, loops_.floor_divide);
    Suite("expand_exp_dif float16", 5, "expand_exp_dif", DType::kF16, loops_.exp_dif_half);
    User("register Add int16", 6, Body::kAddInt16, DType::kS16, loops_.add_int16);
    User("register Add float16", 6, Body::kAddHalf, DType::kF16, loops_.add_half);
    User("register Compare and Select", 6, Body::kSelect, DType::kF32, loops_.select);
    User("register ReduceSum", 6, Body::kSumOf64, DType::kF32, loops_.sum_of_64);
    User("register Ln and Sqrt", 6, Body::kRootOfLog, DType::kF32, loops_.root_of_log);
    User("register Gather, indices from data", 6, Body::kGather, DType::kF32, loops_.gather);
    User("register Div, every vector half masked", 6, Body::kDivideWithTails, DType::kF32, loops_.divide);
  }

  void Schedules() {
    const int64_t rows = dense_[0];
    const std::tuple<const char*, Shape, Shape, Shape, Loop> layouts[] = {
        {"by row", dense_, {}, {rows, 1}, loops_.divide_by_row},
        {"by column", dense_, {}, {kColumns}, loops_.divide_by_column},
        {"outer", {rows, 1}, {}, {kColumns}, loops_.divide_outer},
        {"rows of 4", {rows * kColumns / 4, 4}, {}, {rows * kColumns / 4, 1}, loops_.divide_rows_of_4},
        {"transposed", dense_, {1, rows}, dense_, loops_.divide_transposed}};
    for (const auto& [name, x, strides, y, loop] : layouts) {
      table_.Compare(fmt::format("div float32, {}", name), 6, [&, x = x, strides = strides, y = y, loop = loop] {
        return std::pair(OfSuite("div", Random(DType::kF32, x, 1, strides), Random(DType::kF32, y, 2), kOneThread),
                         OfLoop(DType::kF32, loop));
      });
    }
  }

  void Overheads() {
    const auto versus = [&](const char* name, double target, Body body, const sim::Options& with,
                            const sim::Options& without) {
      const Clock clock = with.threads == 1 ? Clock::kCpu : Clock::kWall;
      table_.Compare(name, target, [&] {
        return std::pair(OfUser(body, DType::kF32, kLargeTile, with, clock),
                         OfUser(body, DType::kF32, kLargeTile, without, clock));
      });
    };
    versus("register Div, against --no-check", 1.15, Body::kDivide, kOneThread, {.threads = 1, .check = false});
    versus("register Div, --explain against without", 2, Body::kDivide, {.threads = 1, .explain = true}, kOneThread);
    versus("register GELU, two threads against one", 1 / 1.8, Body::kGelu, {.threads = 2}, kOneThread);
  }

  void Suite(const char* name, double target, const char* op, DType dtype, Loop loop,
             const sim::Options& options = kOneThread) {
    table_.Compare(name, target, [&] {
      return std::pair(OfSuite(op, Random(dtype, dense_, 1), Random(dtype, dense_, 2), options), OfLoop(dtype, loop));
    });
  }

  void User(const char* name, double target, Body body, DType dtype, Loop loop, uint32_t tile_bytes = kLargeTile,
            const sim::Options& options = kOneThread) {
    table_.Compare(name, target,
                   [&] { return std::pair(OfUser(body, dtype, tile_bytes, options), OfLoop(dtype, loop)); });
  }

  static Timed OfSuite(const char* op, const Tensor& x, const Tensor& y, const sim::Options& options) {
    const tools::OperatorCall call(sim::Device(options), op, x, y);
    return Simulating(options, [call](sim::Device& device) { call.Run(device); });
  }

  Timed OfUser(Body body, DType dtype, uint32_t tile_bytes, const sim::Options& options,
               Clock clock = Clock::kCpu) const {
    const std::array tensors = {Random(dtype, dense_, 1), Random(dtype, dense_, 2), Tensor(dtype, dense_)};
    const auto run = [=](sim::Device& device) {
      for (const Tensor& tensor : tensors) device.memory().Map(tensor.data(), tensor.bytes(), "tensor");
      const auto at = [&](int i) { return reinterpret_cast<uint8_t*>(tensors[i].data()); };
      device.Launch({"tiled", 64, [&] { Tiled(body, at(0), at(1), at(2), tensors[0].bytes(), tile_bytes); }});
    };
    return Simulating(options, run, clock);
  }

  Timed OfLoop(DType dtype, Loop loop) const {
    return Timing([loop, x = Random(dtype, dense_, 1), y = Random(dtype, dense_, 2), out = Tensor(dtype, dense_)]() {
      loop(x.data(), y.data(), out.data(), out.elements());
    });
  }

  Table table_;
  Shape dense_;
  Loops loops_ = BestLoops();
};

}  // namespace
}  // namespace aicsim::bench

int main(int argc, char** argv) {
  using namespace aicsim;
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool sorted = std::erase(words, "--sort") != 0;
  const int millions = words.size() > 1 ? ParseNumber<int>(words[1]).value_or(0) : 16;
  try {
    if (millions < 1 || words.size() > 2) throw InputError("usage: aicsim-bench [--sort] [FILTER [MILLIONS]]");
    const bench::Request request{words.empty() ? "" : words[0], int64_t{millions} << 20, sorted};
    fmt::print("{} elements. Ratios in bold miss their target.\n", Grouped(request.elements));
    bench::Benchmark(request).Run();
    TimeLayers(request);
    TimeFamilies(request);
    TimeThreads(request);
    TimeCube(request);
    TimeCommands(request);
    TimeScaling(request);
  } catch (const std::exception& error) {
    fmt::print(stderr, "aicsim-bench: {}\n", error.what());
    return 2;
  }
}
