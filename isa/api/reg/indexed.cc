#include "isa/api/reg/indexed.h"

#include <algorithm>
#include <cstring>

#include "isa/core_state.h"

namespace aicsim::isa::reg {

uint32_t Compress(int pitch, void* dst, const void* src, const MaskBits& mask) {
  std::memset(dst, 0, kVectorBytes);
  uint32_t kept = 0;
  for (uint32_t byte = 0; byte < kVectorBytes; ++byte) {
    if (mask.Has(byte & -pitch)) static_cast<std::byte*>(dst)[kept++] = static_cast<const std::byte*>(src)[byte];
  }
  return kept;
}

void LookUp(int pitch, void* dst, const void* src, const void* indices) {
  for (uint32_t byte = 0; byte < kVectorBytes; ++byte) {
    const uint32_t index = static_cast<const uint8_t*>(indices)[byte & -pitch];
    static_cast<std::byte*>(dst)[byte] =
        static_cast<const std::byte*>(src)[(index * pitch + (byte & (pitch - 1))) % kVectorBytes];
  }
}

uint32_t IndexLanes(int pitch, uint32_t* addresses, const uint32_t* indices, const MaskBits& mask, uint32_t base,
                    uint32_t scale) {
  uint32_t highest = 0;
  for (uint32_t i = 0; i * pitch < kVectorBytes; ++i) {
    addresses[i] = mask.Has(i * pitch) ? base + indices[i] * scale : kNoAddress;
    if (mask.Has(i * pitch)) highest = std::max(highest, indices[i]);
  }
  return highest;
}

void GatherWords(int element_bytes, uint32_t* dst, const std::byte* ub, const uint32_t* addresses, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    dst[i] = 0;
    if (addresses[i] != kNoAddress) std::memcpy(&dst[i], ub + addresses[i], element_bytes);
  }
}

void ScatterLanes(int element_bytes, int pitch, std::byte* ub, const uint32_t* addresses, const std::byte* src) {
  for (size_t i = 0; i * pitch < kVectorBytes; ++i) {
    if (addresses[i] != kNoAddress) std::memcpy(ub + addresses[i], src + i * pitch, element_bytes);
  }
}

}  // namespace aicsim::isa::reg
