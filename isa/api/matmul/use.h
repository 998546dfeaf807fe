// How the Matmul class orders its pipes. Users' files do not include this.
#pragma once

#include "isa/api/memory/checks.h"

namespace aicsim::isa::cube {

// A pipe's use of a buffer: it waits for the buffer first, and hands it to the next pipe afterwards, unless that is
// kAll. Flags go by bytes, so objects that lay the same memory out differently are ordered too.
class Use {
 public:
  Use(Call call, LocalBytes bytes, Pipe pipe, Pipe next) : checks_(call), bytes_(bytes), pipe_(pipe), next_(next) {
    checks_.state.sums.Await(checks_, bytes, pipe);
  }
  ~Use() {
    if (next_ != Pipe::kAll) checks_.state.sums.Hand(checks_, bytes_, pipe_, next_);
  }

 private:
  Checks checks_;
  LocalBytes bytes_;
  Pipe pipe_, next_;
};

inline LocalBytes BytesAt(uint32_t address, int64_t bytes) { return {address, static_cast<uint32_t>(bytes)}; }

inline void Drain(Call call, Pipe pipe) {
  Core::Running(call.site).Emit(Sync{.site = call.site, .pipe = pipe, .origin = Sync::Origin::kLibrary});
}

}  // namespace aicsim::isa::cube
