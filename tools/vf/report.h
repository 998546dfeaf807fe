// What `aicsim vf` prints and writes.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "tools/vf/listing.h"

namespace aicsim::vf {

// A row for each case, and the errors where cases have references:
//
//   axpy          cycles  reference   error  instructions   IPC  port 0  port 1  banks  limit
//   axpy_plain       625        621   +0.6%         1,830  2.84     71%     71%    93%  bank conflicts
std::string Table(std::span<const Listing> listings);

// What the case takes without its bank conflicts, and the move of a buffer that comes nearest. Empty if it has none.
std::string Advice(const Case& test);

// The first instructions of a case, a row each:
//
//                                          19        29        39
//   load 0  VLD v0                         D eeeeeeeeeE
//   port 0  VADDS v0, v0, p0               D.......eeeeeeeE
std::string PipelineView(const Case& test, int64_t instructions);

// What --json writes.
std::string ToJson(std::span<const Listing> listings);

}  // namespace aicsim::vf
