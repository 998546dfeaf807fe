// Where one core's faults go, and the UB buffers and GM allocations by which they name bytes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "isa/core/global_memory.h"
#include "isa/record/fault.h"
#include "sim/check/access.h"

namespace aicsim::sim::check {

using isa::FaultKind;

class Buffers {
 public:
  struct Buffer {
    Span bytes;
    Span reach;  // With the buffers that it was laid over, which the kernel may still use.
    isa::Site site;
    const char* what = "";
    isa::Site released_at;  // Empty unless it is back in its queue.
  };

  void Apply(const isa::BufferEvent& event);
  void Clear();

  const std::vector<Buffer>& all() const { return buffers_; }
  const Buffer* Holding(int64_t address) const;
  // Equal for cores whose buffers lie alike.
  uint64_t layout() const { return layout_; }

 private:
  std::vector<Buffer> buffers_;  // By address; none overlap.
  uint64_t layout_ = 0;
};

// "bytes 0..511 of x".
std::string DescribeGm(const isa::GlobalMemory::Range& allocation, Span bytes);
// "reads", "writes"...
const char* Verb(Mode mode);

class Reporter {
 public:
  Reporter(const isa::GlobalMemory* memory, const Buffers& buffers, std::function<void(isa::Fault)> report)
      : memory_(memory), buffers_(buffers), report_(std::move(report)) {}

  void operator()(isa::Fault fault) const { report_(std::move(fault)); }

  // "bytes 0..511 of the queue buffer made at add.cc:22".
  std::string Describe(isa::Space space, Span bytes) const;

 private:
  const isa::GlobalMemory* memory_;
  const Buffers& buffers_;
  std::function<void(isa::Fault)> report_;
};

}  // namespace aicsim::sim::check
