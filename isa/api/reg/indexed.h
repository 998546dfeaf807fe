// The SIMD loops of the ops whose lanes go where the data says. None works in place.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/mask_bits.h"

namespace aicsim::isa::reg {

// What the next store through AR takes. It never outlives a vector function, during which no other core runs.
inline thread_local uint32_t last_squeeze_bytes = 0;

// Moves a register's enabled lanes down and zeroes the rest. Gives the bytes kept.
uint32_t Compress(int pitch, void* dst, const void* src, const MaskBits& mask);

// Lane i of dst is the lane of src that lane i of `indices` names, modulo the lane count.
void LookUp(int pitch, void* dst, const void* src, const void* indices);

// addresses[i] = base + indices[i] * scale for each enabled lane of `pitch` bytes, and kNoAddress for the others.
// Gives the highest enabled index, or 0.
uint32_t IndexLanes(int pitch, uint32_t* addresses, const uint32_t* indices, const MaskBits& mask, uint32_t base,
                    uint32_t scale);

// dst[i] = the element of up to four bytes at ub + addresses[i], zero-extended; or zero for kNoAddress. Reads whole
// words.
void GatherWords(int element_bytes, uint32_t* dst, const std::byte* ub, const uint32_t* addresses, size_t count);

// Writes the low bytes of a register's lanes at their addresses, lowest lane first.
void ScatterLanes(int element_bytes, int pitch, std::byte* ub, const uint32_t* addresses, const std::byte* src);

}  // namespace aicsim::isa::reg
