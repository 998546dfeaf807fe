// The benchmark's measuring and printing: each row sets one piece of work against another, in a Markdown table.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "sim/launch/device.h"
#include "tools/tensor/tensor.h"

namespace aicsim::bench {

// Does a piece of work once, and gives the seconds that it took.
using Timed = std::function<double()>;

// CPU time counts this process and the children that it has waited for, so other programs barely disturb it.
enum class Clock : uint8_t { kCpu, kWall };
Timed Timing(std::function<void()> work, Clock clock = Clock::kCpu);

inline const sim::Options kOneThread{.threads = 1};
// Each run has a new device, so that no memo or L2 state carries over; making it is not timed. An error finding throws.
Timed Simulating(const sim::Options& options, std::function<void(sim::Device&)> run, Clock clock = Clock::kCpu);

// Does the work in a process of its own, whose peak memory is thus the work's.
double PeakMib(const std::function<void()>& work);

tools::Tensor Random(isa::DType dtype, const tools::Shape& shape, uint64_t seed, const tools::Shape& strides = {});

struct Request {
  std::string filter;  // Part of "^ROW$" or of a table's title.
  int64_t elements = 0;
  bool sorted = false;  // Furthest above its target first.
};

// How a table shows what its rows measure.
struct Unit {
  const char* name = "ms";
  double scale = 1e3;
};

class Table {
 public:
  // The best of `repeats` runs counts. A table none of whose rows is asked for prints nothing.
  Table(const Request& request, std::string title, int repeats, Unit unit = {});
  ~Table();

  // `prepare` gives the subject and its yardstick, which then run in turn. It is called only if the row is asked for.
  void Compare(const std::string& name, double target, const std::function<std::pair<Timed, Timed>()>& prepare);

 private:
  void Print(double rank, const std::string& text);

  const Request& request_;
  std::string title_;
  int repeats_;
  Unit unit_;
  bool begun_ = false;
  std::vector<std::pair<double, std::string>> held_;  // To be sorted: each row's ratio over its target, and its text.
};

}  // namespace aicsim::bench
