#include "tools/dev/calibrate/recording.h"

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <utility>

#include "isa/core/core.h"
#include "sim/launch/device.h"
#include "sim/timing/timing.h"

namespace aicsim::calibrate {
namespace {

class Taper : public sim::LaunchObserver {
 public:
  explicit Taper(std::vector<sim::Tape>& tapes) : tapes_(tapes) {}

  sim::SliceSink* Begin(const sim::LaunchProfile& launch) override {
    tapes_.resize(launch.cores);
    return nullptr;
  }
  sim::Observer* Watch(int core) override { return &tapes_[core]; }

 private:
  std::vector<sim::Tape>& tapes_;
};

}  // namespace

Recording::Recording(const sim::Chip& chip, const Family& family, std::map<std::string, std::string> params,
                     Setting setting)
    : setting_(setting) {
  // Pages that are never written cost no memory.
  static const std::unique_ptr<void, void (*)(void*)> memory(std::calloc(3, Job::kTensorBytes), std::free);
  // The published kernels are built to use all of UB.
  sim::Device device({.threads = 1, .check = false, .timing = false}, chip.With("unified_buffer.reserved_bytes", 0));
  Job job{.params = std::move(params), .parts = setting.parts};
  for (size_t i = 0; i < job.tensors.size(); ++i) {
    job.tensors[i] = static_cast<uint8_t*>(memory.get()) + i * Job::kTensorBytes;
    device.memory().Map(job.tensors[i], Job::kTensorBytes, "tensor");
  }
  Taper taper(tapes_);
  device.Observe(&taper);
  program_ = family(job);
  if (program_.body == nullptr) return;
  if (program_.blocks == 0) program_.blocks = job.Number("cores");
  // A cube core's times do not depend on its values, so it only rehearses its calls.
  const auto body = [this] {
    isa::Core& core = isa::Core::Running();
    core.rehearsing = core.kind == isa::CoreKind::kCube;
    program_.body();
    core.rehearsing = false;
  };
  // Tensors at given addresses take no time, and would fill the tapes.
  const auto is_timed = [](int /*core*/, const isa::Command& command) {
    const auto* event = std::get_if<isa::BufferEvent>(&command);
    return event == nullptr || !IsOfCube(event->space);
  };
  device.Launch(
      {.name = "calibration", .blocks = program_.blocks, .body = body, .filter = is_timed, .group = program_.group});
  for (const sim::Finding& finding : device.profile().findings) {
    if (finding.severity == isa::Severity::kError) throw std::logic_error(job.params["case"] + ": " + finding.message);
  }
}

Recording::Outcome Recording::Time(const sim::Chip& chip) const {
  const double l2_mib = chip.figures().at("l2.size_mib").number * setting_.parts / program_.parts;
  sim::Timing timing(program_.streams ? chip.With("l2.size_mib", l2_mib) : chip,
                     {.l2 = program_.revisits ? sim::L2Start::kWarm : sim::L2Start::kKept});
  Outcome outcome{{.clock_mhz = chip.clock_mhz()}};
  for (int launch = setting_.warm ? 2 : 1; launch > 0; --launch) {
    outcome.profile.launches = {{.blocks = static_cast<int>(program_.blocks), .vf_fusion = setting_.vf_fusion}};
    const std::vector<sim::Cycles> clock = timing.Replay(tapes_, outcome.profile.launches.back(), program_.group);
    if (!clock.empty()) outcome.region_cycles = static_cast<double>(clock.back() - clock.front());
  }
  return outcome;
}

}  // namespace aicsim::calibrate
