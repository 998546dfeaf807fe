// What one core stored to GM, and from which line. It has a line of text for each store, with tabs between the fields:
//
//   allocation  file  line  api  core  block  offset  run_bytes  [count  stride_bytes]...
#pragma once

#include <string>

#include "isa/core/global_memory.h"
#include "sim/stream/observer.h"

namespace aicsim::sim {

class StoreLog final : public Observer {
 public:
  StoreLog(const isa::GlobalMemory& memory, int core, int cores)
      : memory_(memory), core_(core), cores_(cores), block_(core) {}

  void Consume(const isa::Command& command) override;
  const std::string& text() const { return text_; }

 private:
  void Add(isa::Site site, const char* api, const isa::Region& region);

  const isa::GlobalMemory& memory_;
  const int core_;
  const int cores_;
  int64_t block_;
  std::string text_;
};

}  // namespace aicsim::sim
