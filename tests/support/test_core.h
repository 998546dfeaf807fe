// One core with no simulator behind it: while it lives, this thread can call the device API directly.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "isa/core/core.h"

namespace aicsim::testing {

class TestCore : public isa::Host {
 public:
  // Thrown where a launch would abandon the kernel.
  struct Stopped : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  explicit TestCore(isa::Arch arch = isa::Arch::k950) {
    core.BeginBlock(
        {.arch = arch, .ub_bytes = arch == isa::Arch::k950 ? 248U << 10 : 192U << 10, .memory = &memory, .host = this});
    isa::running = &core;
  }
  ~TestCore() override { isa::running = nullptr; }

  template <class T>
  T* Ub(uint32_t offset_bytes = 0) {
    return reinterpret_cast<T*>(core.ub + offset_bytes);
  }
  template <class T>
  T* Gm(std::vector<T>& data) {
    memory.Map(data.data(), data.size() * sizeof(T), "tensor");
    return data.data();
  }

  void Consume(const isa::Command& command) override { observer(command); }
  void Report(isa::Fault fault) override { faults.push_back(std::move(fault)); }
  [[noreturn]] void Stop(std::string input_error) override { throw Stopped(input_error); }
  void TakeTurn() override {}
  void Yield() override {}
  uint64_t ReadClock(isa::Site) override { return 0; }
  void Print(std::string_view text) override { printed += text; }

  isa::Core core;
  isa::GlobalMemory memory;
  std::function<void(const isa::Command&)> observer = [](const isa::Command&) {};
  std::vector<isa::Fault> faults;
  std::string printed;
};

}  // namespace aicsim::testing
