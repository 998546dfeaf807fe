// The SIMD loops over exactly one 256-byte register. Knowing the length lets them run unrolled, with
// no set-up: a register call is too short to pay for any. Tables by size are indexed by its logarithm.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/numbers/dtype.h"
#include "isa/numbers/mask_bits.h"

namespace aicsim::isa::lanes {

struct RegisterLoops {
  using Move = void (*)(void* dst, const void* src);

  // By the size of a lane's low part and of the lane; a plain copy where those are equal. Widening adds zeros.
  Move widen[4][4];
  Move narrow[4][4];
  // Of the element at `src`.
  Move fill[4];
  // dst = a in the enabled lanes, else b. Either may be dst.
  void (*blend[4])(void* dst, const MaskBits& mask, const void* a, const void* b);

  // Sets the bit of every byte of the lanes where the relation holds: a < b, a <= b or a == b.
  void (*compare[kDTypeCount][3])(MaskBits& holds, const void* a, const void* b);

  // Lane i of dst is the lane of src that lane i of `indices` names, modulo the lane count.
  void (*look_up[3])(void* dst, const void* src, const void* indices);

  // addresses[i] = base + indices[i] * scale for each enabled lane of `pitch` bytes, and kNoAddress for the others.
  // `scale` is a power of two. Gives the highest enabled index, or 0.
  uint32_t (*index)(int pitch, uint32_t* addresses, const uint32_t* indices, const MaskBits& mask, uint32_t base,
                    uint32_t scale);
  // dst[i] = `kept_bits` of the word at memory + addresses[i], or zero for kNoAddress, which reads from byte -1.
  void (*gather)(uint32_t* dst, const std::byte* memory, const uint32_t* addresses, size_t count, uint32_t kept_bits);
  // Widens the bounds to hold each of the addresses, a multiple of eight, that is not kNoAddress.
  void (*bound)(const uint32_t* addresses, size_t count, uint32_t& lowest, int32_t& highest);
  // Writes the low part of each lane at its address, lowest lane first. By the size of that part.
  void (*scatter[4])(std::byte* memory, const uint32_t* addresses, const std::byte* src, size_t pitch);
};
extern RegisterLoops register_loops;

alignas(64) inline constexpr std::byte kZeroRegister[256]{};

inline void CopyRegister(void* dst, const void* src) { register_loops.widen[0][0](dst, src); }
inline void WidenRegister(int part_bytes, int lane_bytes, void* dst, const void* src) {
  register_loops.widen[__builtin_ctz(part_bytes)][__builtin_ctz(lane_bytes)](dst, src);
}
inline void NarrowRegister(int part_bytes, int lane_bytes, void* dst, const void* src) {
  register_loops.narrow[__builtin_ctz(part_bytes)][__builtin_ctz(lane_bytes)](dst, src);
}
inline void FillRegister(int lane_bytes, void* dst, const void* element) {
  register_loops.fill[__builtin_ctz(lane_bytes)](dst, element);
}
inline void BlendRegister(int lane_bytes, void* dst, const MaskBits& mask, const void* a,
                          const void* b = kZeroRegister) {
  register_loops.blend[__builtin_ctz(lane_bytes)](dst, mask, a, b);
}

}  // namespace aicsim::isa::lanes
