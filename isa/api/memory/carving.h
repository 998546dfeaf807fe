// How a core's memories are cut into buffers. Users' files do not include this.
#pragma once

#include "isa/api/memory/buffers.h"
#include "isa/api/memory/checks.h"

namespace aicsim::isa {

Space MemoryOf(AscendC::TPosition position);
uint32_t EndOf(const Core& core, Space space);
// A TPipe has a cursor for each memory.
UbPool& CursorOf(Core& core, UbPool& pool, AscendC::TPosition position);
inline AscendC::TBuffAddr TensorOver(UbBuffer& buffer, AscendC::TPosition position) {
  return {buffer.bytes, buffer.address, &buffer, static_cast<uint8_t>(position)};
}

// These give the address of the bytes that they take.
uint32_t Carve(const Checks& checks, UbPool& pool, int64_t bytes);
// TSCM grows down from the top of L1, with a part for each vector core unless they share it.
uint32_t CarveTscm(const Checks& checks, UbPool& l1, int64_t bytes, bool is_shared);
[[noreturn]] void Overflow(const Checks& checks, int64_t bytes, int64_t left, bool of_pool, Space space = Space::kUb);

void Define(Core& core, UbBuffer& buffer, const char* what, uint32_t address, uint32_t bytes, Site site);
// Makes this the buffer that its bytes belong to.
void Uncover(Core& core, UbBuffer& buffer);
void Announce(Core& core, const UbBuffer& buffer, BufferEvent::Kind kind, Site site);

}  // namespace aicsim::isa
