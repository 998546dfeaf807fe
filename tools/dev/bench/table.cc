#include "tools/dev/bench/table.h"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "isa/record/error.h"
#include "sim/profile/text.h"
#include "tools/tensor/random.h"

namespace aicsim::bench {
namespace {

double Now(Clock clock) {
  timespec now{};
  rusage children{};
  clock_gettime(clock == Clock::kCpu ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &now);
  if (clock == Clock::kCpu) getrusage(RUSAGE_CHILDREN, &children);
  return static_cast<double>(now.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(children.ru_utime.tv_usec + children.ru_stime.tv_usec) +
         1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

Timed Timing(std::function<void()> work, Clock clock) {
  return [work = std::move(work), clock] {
    const double start = Now(clock);
    work();
    return Now(clock) - start;
  };
}

Timed Simulating(const sim::Options& options, std::function<void(sim::Device&)> run, Clock clock) {
  return [options, run = std::move(run), clock] {
    sim::Device device(options);
    const double seconds = Timing([&] { run(device); }, clock)();
    if (device.profile().HasErrors()) throw InputError(sim::FindingsText(device.profile().findings, false));
    return seconds;
  };
}

double PeakMib(const std::function<void()>& work) {
  std::fflush(stdout);
  malloc_trim(0);  // Or the child would count what earlier tables have freed.
  if (fork() == 0) {
    try {
      work();
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  if (wait3(&status, 0, &usage) < 0 || status != 0) throw InputError("a run in a process of its own failed");
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

tools::Tensor Random(isa::DType dtype, const tools::Shape& shape, uint64_t seed, const tools::Shape& strides) {
  const tools::Tensor tensor(dtype, shape, strides);
  FillRandom(tensor, seed);
  return tensor;
}

Table::Table(const Request& request, std::string title, int repeats, Unit unit)
    : request_(request), title_(std::move(title)), repeats_(repeats), unit_(unit) {}

Table::~Table() {
  std::ranges::sort(held_, std::greater());
  for (const auto& row : held_) std::fputs(row.second.c_str(), stdout);
}

void Table::Compare(const std::string& name, double target, const std::function<std::pair<Timed, Timed>()>& prepare) {
  if ((title_ + "^" + name + "$").find(request_.filter) == std::string::npos) return;
  if (!std::exchange(begun_, true)) {
    Print(INFINITY, fmt::format("\n| {:<58} | {:>8} | {:>11} |     Ratio | Target |\n|---|--:|--:|--:|--:|\n", title_,
                                unit_.name, std::string("Against, ") + unit_.name));
  }
  const auto [subject, yardstick] = prepare();
  double taken = INFINITY;
  double against = INFINITY;
  for (int repeat = 0; repeat < repeats_; ++repeat) {
    taken = std::min(taken, subject());
    against = std::min(against, yardstick());
  }
  const double ratio = taken / against;
  const std::string row =
      fmt::format("| {:<58} | {:>8.1f} | {:>11.1f} | {:>9} | {:>6.3g} |\n", name, taken * unit_.scale,
                  against * unit_.scale, fmt::format("{1}{0:.2f}{1}", ratio, ratio > target ? "**" : ""), target);
  Print(ratio / target, row);
}

void Table::Print(double rank, const std::string& text) {
  if (request_.sorted) {
    held_.emplace_back(rank, text);
  } else {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }
}

}  // namespace aicsim::bench
