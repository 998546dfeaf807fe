#include "sim/host/runtime.h"

#include <fmt/core.h>
#include <link.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <span>
#include <utility>

#include "isa/api/state/device_code.h"
#include "isa/core/kernel_type.h"
#include "isa/record/error.h"
#include "sim/check/reporter.h"
#include "sim/host/launch.h"
#include "sim/host/program.h"
#include "sim/io/outputs.h"

namespace aicsim::sim {
namespace {

using MemoryKind = ProgramMemory::Kind;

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

// So are the variables that device code has outside its functions. A library that is loaded later may bring more.
void MapVariables(isa::GlobalMemory& memory) {
  for (const auto& [host, bytes, name] : isa::GmVariables()) {
    const isa::GlobalMemory::Range* known = memory.Before(host);
    if (known == nullptr || known->host != host) memory.Map(host, bytes, "the variable " + name);
  }
}

}  // namespace

Program& Program::Get() {
  static Program* const program = (WatchEnding(), new Program);
  return *program;
}

Session& Program::OpenSession() {
  if (session) return *session;
  const Settings settings = Settings::FromEnvironment(defaults);
  ReserveOutput(settings.json);
  ReserveOutput(settings.trace);
  session.emplace(settings);
  if (is_forked) session->Disown();
  return *session;
}

bool ReportHostAccess(const void* address) {
  Program& program = Program::Get();
  const std::lock_guard lock(program.mutex);
  const auto* const found = program.memory.Find(address);
  if (found == nullptr || found->second.kind == MemoryKind::kShared) return false;
  program.memory.Open(address);
  Device& device = program.session->device();
  if (found->second.kind == MemoryKind::kPinned) {
    device.Report(
        {isa::FaultKind::kHostRace,
         {},
         "host code uses memory that aclrtMemcpyAsync may still be copying, on a stream that it has not waited for",
         "call aclrtSynchronizeStream first; under gdb the program stops at the line"});
    return true;
  }
  const isa::GlobalMemory::Range& allocation = *device.memory().Before(address);
  const auto byte = static_cast<int64_t>(allocation.DeviceAddress(address));
  device.Report({isa::FaultKind::kHostAccess,
                 {},
                 fmt::format("host code touches {} through a device pointer, which crashes on a real host",
                             check::DescribeGm(allocation, {byte, byte + 1})),
                 "move the data with aclrtMemcpy; under gdb the program stops at the line"});
  return true;
}

ProgramDevice::ProgramDevice() : lock_(Program::Get().mutex) {
  try {
    device_ = &Program::Get().OpenSession().device();
  } catch (const InputError& error) {
    Refuse(error);
  }
}

ProgramDevice::~ProgramDevice() {
  if (device_->options().check && isa::running == nullptr) Program::Get().memory.CloseAll();
}

void* ProgramDevice::Map(void* address, uint64_t bytes, std::string name, bool is_output) {
  if (address == nullptr) return nullptr;
  if (name.empty()) name = fmt::format("allocation {}", ++Program::Get().allocation_count);
  device_->memory().Map(address, bytes, std::move(name), is_output);
  return address;
}

void* ProgramDevice::Allocate(uint64_t bytes, std::string name, int file, bool is_output) {
  return Map(Program::Get().memory.Allocate(bytes, MemoryKind::kShared, file), bytes, std::move(name), is_output);
}

void* ProgramDevice::AllocateOnDevice(uint64_t bytes) {
  void* const address = Map(Program::Get().memory.Allocate(bytes, MemoryKind::kDevice), bytes, "", false);
  if (address != nullptr) Spoil(address);
  return address;
}

void ProgramDevice::Spoil(const void* allocation) {
  if (HostChecks* checks = device_->host_checks()) checks->Allocated(*device_->memory().Before(allocation));
}

void* ProgramDevice::AllocatePinned(uint64_t bytes) {
  return Program::Get().memory.Allocate(bytes, MemoryKind::kPinned);
}

bool ProgramDevice::Free(void* address, bool pinned) {
  ProgramMemory& memory = Program::Get().memory;
  const auto* const found = memory.Find(address);
  if (found == nullptr || found->first != address || (found->second.kind == MemoryKind::kPinned) != pinned)
    return false;
  if (HostChecks* checks = device_->host_checks(); checks != nullptr && !pinned)
    checks->Freed(*device_->memory().Before(address));
  device_->memory().Unmap(address);
  memory.Free(found->first);
  return true;
}

void ProgramDevice::Copy(Stream stream, const char* api, void* to, const void* from, uint64_t bytes, int fill) {
  if (bytes == 0) return;
  ProgramMemory& memory = Program::Get().memory;
  memory.Open(to);
  memory.Open(from);
  from != nullptr ? std::memmove(to, from, bytes) : std::memset(to, fill, bytes);
  if (const std::string& log = device_->options().copy_log; !log.empty() && from != nullptr) {
    const auto is_device = [&](const void* end) {
      return memory.Find(end) != nullptr && memory.Find(end)->second.kind != MemoryKind::kPinned;
    };
    if (is_device(from) && !is_device(to)) {
      std::ofstream(log, std::ios::app).write(static_cast<const char*>(to), static_cast<std::streamsize>(bytes));
    }
  }
  HostChecks* const checks = device_->host_checks();
  if (checks == nullptr) return;

  // The runtime returns from a copy with ordinary host memory only when it is over.
  const auto is_ordinary = [&](const void* end) { return end != nullptr && memory.Find(end) == nullptr; };
  const bool blocks = is_ordinary(to) || is_ordinary(from);
  checks->Copy(stream, api, to, from, bytes);
  if (stream == kHost) return;
  if (blocks) return Wait(kHost, Record(stream));
  const auto is_over = [checks, stream, work = Record(stream)] { return checks->HasFinished(stream, work); };
  for (const void* end : {from, static_cast<const void*>(to)}) {
    const auto* const block = memory.Find(end);
    if (block == nullptr || block->second.kind != MemoryKind::kPinned || bytes < block->second.bytes) continue;
    memory.Lend(block->first, end == to ? PROT_NONE : PROT_READ, is_over);
  }
}

HostChecks::Clock ProgramDevice::Record(Stream stream) {
  return device_->host_checks() != nullptr ? device_->host_checks()->Record(stream) : HostChecks::Clock();
}

void ProgramDevice::Wait(Stream stream, const HostChecks::Clock& finished) {
  if (HostChecks* checks = device_->host_checks()) checks->Wait(stream, finished);
  Program::Get().memory.TakeBackLoans();
}

void ProgramDevice::WaitForAll() {
  if (HostChecks* checks = device_->host_checks()) checks->WaitForAll();
  Program::Get().memory.TakeBackLoans();
}

double ProgramDevice::ElapsedUs() const { return Program::Get().elapsed_us; }

bool Enrol(int arch) {
  // The 950 is also what a file gets that names no architecture, as host files seldom do.
  Program& program = Program::Get();
  if (arch == static_cast<int>(isa::Arch::k910B)) program.defaults.options.chip = "ascend910b";
  return true;
}

void LaunchKernel(const KernelInfo& info, int64_t blocks, uint64_t dynamic_ub_bytes, const void* stream,
                  void (*run)(const void*), const void* closure) {
  if (isa::running != nullptr) isa::NotModelled("a launch from inside a kernel", {});
  Enrol(info.arch);
  const ProgramDevice device;
  try {
    if (const int arch = static_cast<int>(device->chip().arch()); arch != info.arch) {
      throw InputError(fmt::format("{} was compiled for dav-{}, but {} is dav-{}: rebuild it with --npu-arch=dav-{}",
                                   info.name, info.arch, device->chip().name(), arch, arch));
    }
    Kernel kernel{.name = info.name, .blocks = blocks, .body = [=] { run(closure); }};
    if (device->options().every_launch_blocks > 0) kernel.blocks = device->options().every_launch_blocks;
    if (info.auto_sync != AutoSync::kUnset) kernel.auto_sync = info.auto_sync == AutoSync::kOn;
    kernel.stream = info.is_test ? kHost : StreamOf(stream);
    kernel.vf_fusion = info.vf_fusion;
    kernel.is_kernel_test = info.is_test;
    Program::Get().memory.OpenAll();
    Program::Get().dynamic_ub_bytes = dynamic_ub_bytes;
    MapVariables(device->memory());
    const MappedConstants constants(device->memory(), info.name);
    kernel.group = isa::FindGroup(run, closure, device->memory(), info.arch);
    Program::Get().elapsed_us += device->Launch(kernel).task_us;
  } catch (const std::exception& error) {
    if (!info.is_test) Refuse(error);
    PrintError(error);
    ++Program::Get().refused_tests;
  }
  if (device->options().halt_on_error && device->profile().HasErrors()) std::exit(1);
}

void* DynamicUb(isa::Site site) {
  const uint64_t& bytes = Program::Get().dynamic_ub_bytes;
  return isa::AllocateUbArray(bytes, &bytes, site);
}

}  // namespace aicsim::sim
