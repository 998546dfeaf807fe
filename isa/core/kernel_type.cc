#include "isa/core/kernel_type.h"

#include <fmt/core.h>

#include <csetjmp>
#include <memory>

#include "isa/core/core.h"
#include "isa/core/features.h"
#include "isa/record/error.h"

namespace aicsim::isa {
namespace {

// Ends the kernel at its answer. One from a source without cube code gives none, and ends before it has any effect.
class Probe final : public Host {
 public:
  [[noreturn]] void End() { std::longjmp(start, 1); }

  void Consume(const Command& command) override {
    const auto* sync = std::get_if<Sync>(&command);
    const auto* op = std::get_if<ScalarOp>(&command);
    const bool is_harmless =
        sync != nullptr ? sync->kind < Sync::Kind::kSignal
        : op != nullptr ? op->kind == ScalarOp::Kind::kRead
                        : std::holds_alternative<ScalarWork>(command) || std::holds_alternative<BufferEvent>(command);
    if (!is_harmless || patience-- == 0) End();
  }
  void Report(Fault) override { End(); }
  [[noreturn]] void Stop(std::string) override { End(); }
  void TakeTurn() override { End(); }
  void Yield() override { End(); }
  uint64_t ReadClock(Site) override { End(); }
  void Print(std::string_view) override { End(); }

  std::jmp_buf start;
  int patience = 0;  // The commands that may come before a type is stated.
  int cubes = 0;
  int vectors = 1;
};

bool has_cube_code = false;

Probe* RunningProbe() { return running != nullptr ? dynamic_cast<Probe*>(&Core::Running().host()) : nullptr; }

}  // namespace

bool NoteCubeCode() { return has_cube_code = true; }

void aicsim_state_group(int cubes, int vectors) {
  Probe* probe = RunningProbe();
  if (probe == nullptr) return;
  probe->cubes = cubes;
  probe->vectors = vectors;
  probe->End();
}

bool aicsim_is_cube_core(int calls) {
  if (Probe* probe = RunningProbe(); probe != nullptr && calls >= 0) {
    probe->cubes = (calls & kCubeCores) != 0 ? 1 : 0;
    probe->vectors = probe->cubes == 0             ? 1
                     : (calls & kVectorCores) != 0 ? FeaturesOf(running->arch).vectors_per_cube
                                                   : 0;
    probe->patience = 1000;
    if ((calls & kStatesType) == 0) probe->End();
  }
  return running != nullptr && running->kind == CoreKind::kCube;
}

Group FindGroup(void (*run)(const void*), const void* closure, const GlobalMemory& memory, int arch) {
  if (!has_cube_code) return {};
  const auto probe = std::make_unique<Probe>();
  const auto core = std::make_unique<Core>();
  running = core.get();
  Core::Setup setup{
      .arch = static_cast<Arch>(arch), .ub_bytes = Core::kMaxUbBytes, .memory = &memory, .host = probe.get()};
  setup.memory_bytes.fill(Core::kMaxUbBytes);
  core->BeginBlock(setup);
  if (setjmp(probe->start) == 0) run(closure);
  running = nullptr;
  if (probe->cubes == 0 && probe->vectors > 0) return {};
  const int most = FeaturesOf(setup.arch).vectors_per_cube;
  if (probe->cubes != 1 || probe->vectors < 0 || probe->vectors > most) {
    throw InputError(fmt::format("a kernel is declared __mix__({}, {}), but a cube core has at most {} vector cores",
                                 probe->cubes, probe->vectors, most));
  }
  return {1, static_cast<uint8_t>(probe->vectors)};
}

}  // namespace aicsim::isa
