#include "sim/host/runtime.h"

#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "isa/record/error.h"
#include "sim/host/launch.h"
#include "sim/io/spelling.h"
#include "sim/launch/session.h"

namespace aicsim::sim {
namespace {

constexpr int kFoundErrors = 1;
constexpr int kCannotSimulate = 2;
constexpr uint64_t kAllocationAlignment = 512;
constexpr unsigned kCrashReportSeconds = 10;

struct Program {
  std::recursive_mutex mutex;
  Settings defaults;
  std::optional<Session> session;
  pid_t reporter = getpid();  // The process that still owes the report: not a forked child, and 0 once it is made.
  std::map<void*, void*> allocations;  // From the aligned address to the host's block.
  int64_t allocation_count = 0;
  double elapsed_us = 0;
  uint64_t dynamic_ub_bytes = 0;
  int64_t refused_tests = 0;
};

void PrintError(const std::exception& error) { fmt::print(stderr, "aicsim: error: {}\n", error.what()); }

Program& TheProgram();

Session& TheSession() {
  Program& program = TheProgram();
  if (!program.session) program.session.emplace(Settings::FromEnvironment(program.defaults));
  return *program.session;
}

// Reports, once. Returns the status that must replace the program's own, or 0.
int Report() {
  if (std::exchange(TheProgram().reporter, 0) != getpid()) return 0;
  try {
    const bool found_errors = TheSession().Finish(stderr).HasErrors();
    if (const int64_t refused = TheProgram().refused_tests; refused != 0) {
      throw InputError(Counted(refused, "kernel test") + " could not be simulated, for the reasons above");
    }
    return found_errors ? kFoundErrors : 0;
  } catch (const std::exception& error) {
    PrintError(error);
    return kCannotSimulate;
  }
}

void ReportAtExit() {
  // The C library lets a handler call exit: the other handlers still run, and the last status wins.
  if (const int status = Report()) std::exit(status);
}

// A failed assertion in host code often follows from a kernel's fault, so the findings are worth the attempt.
void ReportAtCrash(int signal) {
  std::signal(signal, SIG_DFL);
  alarm(kCrashReportSeconds);  // The crash may have left a lock held.
  if (Report() == kFoundErrors) {
    fmt::print(stderr, "aicsim: the program then crashed with signal {}\n", signal);
    _exit(kFoundErrors);
  }
  raise(signal);
}

// It is never destroyed, since the destructors of the user's globals may still free device memory.
Program& TheProgram() {
  static Program* const program = [] {
    std::atexit(ReportAtExit);
    for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
      struct sigaction current{};
      if (sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
        std::signal(signal, ReportAtCrash);
    }
    return new Program;
  }();
  return *program;
}

// The device keeps a kernel's constant tables in GM, and kernels copy from them. Here they lie in one segment of the
// loaded program, with the string literal that names the kernel.
class MappedConstants {
 public:
  MappedConstants(isa::GlobalMemory& memory, const char* literal) : memory_(memory), literal_(literal) {
    dl_iterate_phdr(
        [](dl_phdr_info* module, size_t, void* self) { return static_cast<MappedConstants*>(self)->MapFrom(*module); },
        this);
  }
  ~MappedConstants() { memory_.Unmap(start_); }

 private:
  int MapFrom(const dl_phdr_info& module) {
    for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
      const uintptr_t offset = reinterpret_cast<uintptr_t>(literal_) - module.dlpi_addr - segment.p_vaddr;
      if (segment.p_type != PT_LOAD || offset >= segment.p_memsz) continue;
      start_ = const_cast<char*>(literal_) - offset;
      memory_.MapConstants(start_, segment.p_memsz);
      return 1;
    }
    return 0;
  }

  isa::GlobalMemory& memory_;
  const char* literal_;
  char* start_ = nullptr;
};

}  // namespace

void Refuse(const std::exception& error) {
  if (!TheProgram().session) TheProgram().reporter = 0;
  Report();
  PrintError(error);
  std::exit(kCannotSimulate);
}

ProgramDevice::ProgramDevice() : lock_(TheProgram().mutex) {
  try {
    device_ = &TheSession().device();
  } catch (const InputError& error) {
    Refuse(error);
  }
}

void* ProgramDevice::Allocate(uint64_t bytes, std::string name) {
  void* block = bytes < SIZE_MAX / 2 ? std::calloc(bytes + 2 * kAllocationAlignment, 1) : nullptr;
  if (block == nullptr) return nullptr;
  void* address = static_cast<char*>(block) + -reinterpret_cast<uintptr_t>(block) % kAllocationAlignment;
  TheProgram().allocations[address] = block;
  if (name.empty()) name = fmt::format("allocation {}", ++TheProgram().allocation_count);
  device_->memory().Map(address, bytes, std::move(name));
  return address;
}

bool ProgramDevice::Free(void* address) {
  const auto allocation = TheProgram().allocations.extract(address);
  if (allocation.empty()) return false;
  device_->memory().Unmap(address);
  std::free(allocation.mapped());
  return true;
}

double ProgramDevice::ElapsedUs() const { return TheProgram().elapsed_us; }

bool Enrol(int arch) {
  // The 950 is also what a file gets that names no architecture, as host files seldom do.
  Program& program = TheProgram();
  if (arch == static_cast<int>(isa::Arch::k910B)) program.defaults.options.chip = "ascend910b";
  return true;
}

void LaunchKernel(const KernelInfo& info, int64_t blocks, uint64_t dynamic_ub_bytes, void (*run)(const void*),
                  const void* closure) {
  if (isa::running != nullptr) isa::NotModelled("a launch from inside a kernel", {});
  Enrol(info.arch);
  const ProgramDevice device;
  try {
    if (const int arch = static_cast<int>(device->chip().arch()); arch != info.arch) {
      throw InputError(fmt::format("{} was compiled for dav-{}, but {} is dav-{}: rebuild it with --npu-arch=dav-{}",
                                   info.name, info.arch, device->chip().name(), arch, arch));
    }
    Kernel kernel{.name = info.name, .blocks = blocks, .body = [=] { run(closure); }};
    if (info.auto_sync != AutoSync::kUnset) kernel.auto_sync = info.auto_sync == AutoSync::kOn;
    TheProgram().dynamic_ub_bytes = dynamic_ub_bytes;
    const MappedConstants constants(device->memory(), info.name);
    TheProgram().elapsed_us += device->Launch(kernel).task_us;
  } catch (const std::exception& error) {
    if (!info.is_test) Refuse(error);
    PrintError(error);
    ++TheProgram().refused_tests;
  }
}

void* DynamicUb(isa::Site site) {
  const uint64_t& bytes = TheProgram().dynamic_ub_bytes;
  return isa::AllocateUbArray(bytes, &bytes, site);
}

}  // namespace aicsim::sim
