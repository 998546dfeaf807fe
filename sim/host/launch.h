// What a `k<<<blocks, ub_bytes, stream>>>(args)` launch is rewritten to. Users' files include it: light, and C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "isa/core/rewritten.h"
#include "isa/record/thread_code.h"

namespace aicsim::sim {

enum class AutoSync { kUnset, kOn, kOff };

// What the compiler knew of a launch.
struct KernelInfo {
  const char* name;
  int arch;
  AutoSync auto_sync;
  bool is_test = false;  // The program goes on to its other tests if this launch cannot be simulated.
  std::optional<bool> vf_fusion = std::nullopt;
};

// Tells the runtime, before main, that a part of the program was compiled for `arch`. Always true.
bool Enrol(int arch);

// Runs a kernel on the program's device. A launch that cannot be simulated gives the program status 2.
void LaunchKernel(const KernelInfo& info, int64_t blocks, uint64_t dynamic_ub_bytes, const void* stream,
                  void (*run)(const void* closure), const void* closure);

// The dynamic UB of the running launch, which every `extern __ubuf__ T name[]` stands for.
void* DynamicUb(isa::Site site);

template <class Reference>
Reference DynamicUbArray(isa::Site site = isa::Site::Here()) {
  return *static_cast<std::remove_reference_t<Reference>*>(DynamicUb(site));
}

template <class Kernel>
class KernelLaunch {
 public:
  template <class Size = uint64_t>
  KernelLaunch(KernelInfo info, Kernel kernel, int64_t blocks, Size ub_bytes = 0, const void* stream = nullptr)
      : info_(info), kernel_(kernel), blocks_(blocks), stream_(stream) {
    // Older programs pass a null pointer here.
    if constexpr (std::is_integral_v<Size> || std::is_enum_v<Size>) ub_bytes_ = static_cast<uint64_t>(ub_bytes);
  }

  template <class... Args>
  void operator()(Args... args) const {
    const auto block = [&] {
      if (ub_bytes_ != 0) isa::DeclareDynamicUb(ub_bytes_);
      kernel_(args...);
    };
    const auto run = [](const void* closure) { (*static_cast<decltype(&block)>(closure))(); };
    LaunchKernel(info_, blocks_, ub_bytes_, stream_, run, &block);
  }

 private:
  KernelInfo info_;
  Kernel kernel_;
  int64_t blocks_;
  const void* stream_;
  uint64_t ub_bytes_ = 0;
};

// The same for a pure SIMT kernel: `k<<<grid, threads, ub_bytes, stream>>>(args)`.
template <class Kernel, class Size = uint64_t>
auto ThreadLaunch(KernelInfo info, Kernel kernel, isa::Dim3 grid, isa::Dim3 threads, Size ub_bytes = 0,
                  const void* stream = nullptr) {
  const auto start = [=](auto&... args) {
    isa::PrepareThreads(threads, &grid);
    kernel(args...);
  };
  const int64_t blocks = int64_t{grid.x} * grid.y * grid.z;
  return KernelLaunch(info, start, blocks > 65535 ? 1 : blocks, ub_bytes, stream);  // That one block reports the limit.
}

}  // namespace aicsim::sim
