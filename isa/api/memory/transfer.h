// Moves strided runs of bytes on the host, as fast as it can. It checks nothing and records nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace aicsim::isa {

// A run of bytes, repeated along axes, innermost first.
struct Transfer {
  struct Axis {
    uint32_t count;
    int64_t to_stride_bytes;
    int64_t from_stride_bytes;
  };

  Transfer(int64_t bytes) : run_bytes(bytes) {}

  // Leaves out an axis that repeats nothing.
  void AddAxis(uint32_t count, int64_t to_stride_bytes, int64_t from_stride_bytes) {
    if (count != 1) axes[rank++] = {count, to_stride_bytes, from_stride_bytes};
  }

  // Calls visit(to, from) at the start of each repetition of the axes below `inner`.
  template <class Visit>
  void ForEach(std::byte* to, const std::byte* from, const Visit& visit, int inner = 0) const {
    std::array<uint32_t, 5> index{};
    while (true) {
      visit(to, from);
      int axis = inner;
      for (; axis < rank && ++index[axis] == axes[axis].count; ++axis) {
        to -= (axes[axis].count - 1) * axes[axis].to_stride_bytes;
        from -= (axes[axis].count - 1) * axes[axis].from_stride_bytes;
        index[axis] = 0;
      }
      if (axis >= rank) return;
      to += axes[axis].to_stride_bytes;
      from += axes[axis].from_stride_bytes;
    }
  }

  int64_t run_bytes;
  int rank = 0;
  std::array<Axis, 5> axes;
};

// An element's bits, over and over.
constexpr uint64_t Replicated(uint64_t bits, size_t element_bytes) {
  if (element_bytes >= sizeof(bits)) return bits;
  const uint64_t ones = (uint64_t{1} << 8 * element_bytes) - 1;
  return (bits & ones) * (element_bytes == 1   ? 0x0101010101010101
                          : element_bytes == 2 ? 0x0001000100010001
                                               : 0x0000000100000001);
}

// Joins the axes that continue the run, or the axis below them, on both sides.
Transfer Simplified(const Transfer& transfer);

// Which side is too large for the host's caches.
enum class Uncached : uint8_t { kNeither, kSource, kDestination };

// The two sides may not overlap. Other threads see an uncached destination only after lanes::FinishStreaming.
void Move(const Transfer& transfer, std::byte* to, const std::byte* from, Uncached uncached = Uncached::kNeither);

}  // namespace aicsim::isa
