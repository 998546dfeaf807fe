// What the host does to GM between launches, and its order with the streams: host-race, and the junk of fresh memory.
//
// aicsim finishes each launch and copy before the call returns, but the chip only queues them. So the host and each
// stream have a vector clock, and work stays unfinished for all whose clock has not passed it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "isa/core/global_memory.h"
#include "isa/record/fault.h"
#include "sim/check/access.h"
#include "sim/check/gm_junk.h"

namespace aicsim::sim {

using Stream = uint32_t;
inline constexpr Stream kHost = 0;  // Its work has finished when the call returns.

class HostChecks {
 public:
  using Allocation = isa::GlobalMemory::Range;
  using Clock = std::vector<uint64_t>;  // By stream, how many of its pieces of work have finished.
  using Accesses = std::map<uint64_t, std::vector<check::Access>>;  // By their allocation's device address.

  // `report` is also given the name of the kernel that the fault concerns, if any.
  HostChecks(const isa::GlobalMemory& memory, std::function<void(isa::Fault, const std::string&)> report)
      : memory_(memory), report_(std::move(report)) {}

  // Its bytes are junk until something writes them.
  void Allocated(const Allocation& allocation) { junk_.Mark(check::AddressesOf(allocation), true); }
  void Freed(const Allocation& allocation);
  // Either end may lie in the host's own memory. A memset has no source.
  void Copy(Stream stream, const char* api, const void* to, const void* from, uint64_t bytes);
  void Launched(Stream stream, const std::string& kernel, const Accesses& accesses);

  // What will have finished once the stream has done all that it has been given.
  Clock Record(Stream stream) { return Enqueue(stream); }
  void Wait(Stream stream, const Clock& finished);
  void WaitForAll();
  bool HasFinished(Stream stream, const Clock& work) const;
  // Whether the launch's accesses matter.
  bool MayRace(Stream stream) const { return stream != kHost || !unfinished_.empty(); }

  check::GmJunk& junk() { return junk_; }

 private:
  struct Unfinished {
    check::Access access;
    std::string kernel;
    uint64_t number;  // In its stream.
  };

  const Clock& Enqueue(Stream stream);
  void Issue(Stream stream, const std::string& kernel, const Accesses& accesses, isa::Severity severity);
  void ReportRace(const Unfinished& later, Stream stream, const Unfinished& earlier, check::Span bytes,
                  isa::Severity severity);

  const isa::GlobalMemory& memory_;
  std::function<void(isa::Fault, const std::string&)> report_;
  check::GmJunk junk_;
  std::vector<Clock> clocks_;                                                 // By stream.
  std::map<uint64_t, std::map<Stream, std::vector<Unfinished>>> unfinished_;  // By allocation, oldest first.
};

}  // namespace aicsim::sim
