#include "tools/dev/calibrate/recording.h"

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <utility>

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

Recording::Recording(const sim::Chip& chip, Family family, std::map<std::string, std::string> params, Setting setting)
    : setting_(setting) {
  // Pages that are never written cost no memory.
  static const std::unique_ptr<void, void (*)(void*)> memory(std::calloc(3, Job::kTensorBytes), std::free);
  // The published kernels are built to use all of UB.
  sim::Device device({.check = false, .timing = false}, chip.With("unified_buffer.reserved_bytes", 0));
  Job job{.params = std::move(params)};
  for (size_t i = 0; i < job.tensors.size(); ++i) {
    job.tensors[i] = static_cast<uint8_t*>(memory.get()) + i * Job::kTensorBytes;
    device.memory().Map(job.tensors[i], Job::kTensorBytes, "tensor");
  }
  Taper taper(tapes_);
  device.Observe(&taper);
  blocks_ = device.Launch({.name = "calibration", .blocks = job.Number("cores"), .body = family(job)}).blocks;
  for (const sim::Finding& finding : device.profile().findings) {
    if (finding.severity == isa::Severity::kError) throw std::logic_error(job.params["case"] + ": " + finding.message);
  }
}

Recording::Outcome Recording::Time(const sim::Chip& chip) const {
  sim::Timing timing(chip, {});
  Outcome outcome{{.clock_mhz = chip.clock_mhz()}};
  for (int launch = setting_.warm ? 2 : 1; launch > 0; --launch) {
    outcome.profile.launches = {{.blocks = blocks_, .vf_fusion = setting_.vf_fusion}};
    const std::vector<sim::Cycles> clock = timing.Replay(tapes_, outcome.profile.launches.back());
    if (!clock.empty()) outcome.region_cycles = static_cast<double>(clock.back() - clock.front());
  }
  return outcome;
}

}  // namespace aicsim::calibrate
