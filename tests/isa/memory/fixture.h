// A core with the means to fill tensors, read them back, and see what it emitted and reported.
#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "kernel_operator.h"
#include "tests/support/test_core.h"

namespace aicsim::testing {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <class T>
std::vector<T> Iota(size_t count, int first = 0) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(first + static_cast<int64_t>(i));
  return values;
}

// Every byte of a region, the slow way.
inline void AddBytes(const isa::Region& region, std::set<uint64_t>& bytes, int axis, uint64_t address) {
  if (axis == 0) {
    for (uint64_t i = 0; i < region.run_bytes; ++i) bytes.insert(address + i);
    return;
  }
  for (uint32_t i = 0; i < region.axes[axis - 1].count; ++i)
    AddBytes(region, bytes, axis - 1, address + i * region.axes[axis - 1].stride_bytes);
}

class Bench : public TestCore {
 public:
  explicit Bench(isa::Arch arch = isa::Arch::k950) : TestCore(arch) {
    observer = [this](const isa::Command& command) {
      if (const auto* sync = std::get_if<isa::Sync>(&command)) syncs.push_back(*sync);
      if (const auto* copy = std::get_if<isa::Copy>(&command)) copies.push_back(*copy);
      if (const auto* scalar = std::get_if<isa::ScalarOp>(&command)) scalar_ops.push_back(*scalar);
      if (const auto* op = std::get_if<isa::TensorOp>(&command)) {
        ++tensor_ops;
        read.clear();
        written.clear();
        for (const isa::Region& region : op->reads) AddBytes(region, read, region.rank, region.address);
        for (const isa::Region& region : op->writes) AddBytes(region, written, region.rank, region.address);
      }
    };
  }

  template <class T>
  AscendC::LocalTensor<T> Local(const std::vector<T>& values) {
    const AscendC::LocalTensor<T> tensor = allocator_.Alloc<T>(values.size());
    std::copy(values.begin(), values.end(), reinterpret_cast<T*>(tensor.GetPhyAddr()));
    return tensor;
  }
  template <class T>
  AscendC::LocalTensor<T> Local(size_t count, int value = -1) {
    return Local(std::vector<T>(count, static_cast<T>(value)));
  }

  template <class T>
  AscendC::GlobalTensor<T> Global(const std::vector<T>& values) {
    const auto* first = reinterpret_cast<const std::byte*>(values.data());
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(
        reinterpret_cast<T*>(Gm(allocations_.emplace_back(first, first + values.size() * sizeof(T)))), values.size());
    return tensor;
  }

  // The kinds of fault since the last call.
  std::vector<std::string> TakeFaults() {
    std::vector<std::string> kinds;
    for (const isa::Fault& fault : std::exchange(faults, {})) kinds.push_back(Info(fault.kind).name);
    return kinds;
  }

  std::vector<isa::Sync> syncs;
  std::vector<isa::Copy> copies;
  std::vector<isa::ScalarOp> scalar_ops;
  int tensor_ops = 0;
  std::set<uint64_t> read;  // By the last TensorOp.
  std::set<uint64_t> written;

 private:
  AscendC::LocalMemAllocator<> allocator_;
  std::deque<std::vector<std::byte>> allocations_;
};

// The elements as doubles, which gmock can compare and print for every type.
template <template <class> class Tensor, class T>
std::vector<double> Values(const Tensor<T>& tensor, size_t count = 0) {
  const auto* first = reinterpret_cast<const T*>(tensor.GetPhyAddr());
  return {first, first + (count != 0 ? count : tensor.GetSize())};
}

// The message with which a call ends the launch.
template <class Body>
std::string StopMessage(const Body& body) {
  try {
    body();
  } catch (const TestCore::Stopped& stopped) {
    return stopped.what();
  }
  return "did not stop";
}

}  // namespace aicsim::testing
