// From the vendor's names for pipes and events to the model's. Users' files do not include this.
#pragma once

#include "isa/api/language/enums.h"
#include "isa/api/memory/operands.h"
#include "isa/record/command.h"

namespace aicsim::isa {

inline constexpr int kEventIds = 8;

inline Pipe PipeOf(pipe_t pipe, Site /*site*/) {
  switch (pipe) {
    case PIPE_S:
      return Pipe::kScalar;
    case PIPE_V:
      return Pipe::kVector;
    case PIPE_MTE2:
      return Pipe::kMte2;
    case PIPE_MTE3:
      return Pipe::kMte3;
    case PIPE_MTE1:
      return Pipe::kMte1;
    case PIPE_M:
      return Pipe::kCube;
    case PIPE_FIX:
      return Pipe::kFix;
    default:
      return Pipe::kAll;
  }
}

// A flag or a barrier on a pipe that the running core lacks does nothing.
inline bool CoreHas(Pipe pipe) { return pipe == Pipe::kAll || Has(running->kind, pipe); }

struct Route {
  Pipe source;
  Pipe target;
};

inline bool CoreHas(Route route) { return CoreHas(route.source) && CoreHas(route.target); }
inline constexpr uint8_t kPresetFlags = 0b111;

inline Route RouteOf(AscendC::HardEvent event, Site site) {
  const auto pair = static_cast<uint8_t>(event);
  return {PipeOf(static_cast<pipe_t>(pair >> 4), site), PipeOf(static_cast<pipe_t>(pair & 15), site)};
}

}  // namespace aicsim::isa
