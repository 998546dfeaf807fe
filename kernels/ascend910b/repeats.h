// Memory-based vector instructions over a tile whose operands have strides of their own.
//
// An instruction repeats up to 255 times, each operand stepping by its repeat stride. An operand with one value for
// each row has been spread over a block for each row, which a block stride of 0 then serves to every column.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/schedule/tile.h"

namespace aicsim::kernels {

inline constexpr int64_t kValuesPerRepeat = 8;

// Value i fills block i * `pitch`. Both buffers must hold whole repeats.
template <class T>
__aicore__ inline void FillBlocks(const Bytes& blocks, const Bytes& values, int64_t count, uint16_t pitch = 1) {
  constexpr int64_t kValuesPerCall = 240 * kValuesPerRepeat;
  for (int64_t done = 0; done < count; done += kValuesPerCall) {
    const auto repeats =
        static_cast<uint8_t>(tiling::CeilDiv(std::min(kValuesPerCall, count - done), kValuesPerRepeat));
    AscendC::Brcb(blocks[done * pitch * tiling::kBlockBytes].ReinterpretCast<T>(), values.ReinterpretCast<T>()[done],
                  repeats, {pitch, static_cast<uint16_t>(pitch * kValuesPerRepeat)});
  }
}

// One tensor of a tile, or a temporary that is laid out as that tensor is.
template <class T>
struct View {
  Bytes data;
  int tensor;
};

// One operand of one instruction. The strides count blocks.
template <class T>
struct Strided {
  AscendC::LocalTensor<T> first;
  uint8_t block_stride;
  uint8_t repeat_stride;
};

// Calls issue(mask, repeats, operands...) until the valid elements are covered: first the rows' whole vectors, then
// their tails. Of each part, the longest axis is the one that repeats.
template <class Issue, class... T>
__aicore__ inline void ForEachInstruction(const tiling::Space& tile, Issue issue, const View<T>&... views) {
  constexpr int64_t kMaxField = 255;
  constexpr int64_t kLanes = tiling::kVectorBytes / std::max({sizeof(T)...});
  tiling::Space rows{tile.tensors};
  for (int a = 0; a < tile.rank; ++a) {
    tiling::Axis axis{tile.axes[a].extent};
    ((axis.stride[views.tensor] = tile.axes[a].stride[views.tensor]), ...);
    rows.Append(axis);
  }
  rows = rows.MergedRows();
  const tiling::Axis columns = rows.RemoveLast();
  const auto blocks = [](const tiling::Axis& axis, int tensor, int64_t bytes) {
    return axis.stride[tensor] * bytes / tiling::kBlockBytes;
  };

  const auto cover = [&](int64_t first_column, int64_t vectors, uint64_t mask) {
    if (vectors == 0 || mask == 0) return;
    tiling::Space loops = rows;
    loops.Append({vectors});
    ((loops.axes[rows.rank].stride[views.tensor] = columns.stride[views.tensor] * kLanes), ...);
    int longest = rows.rank;
    for (int a = 0; a < rows.rank; ++a) {
      const bool fits = ((blocks(loops.axes[a], views.tensor, sizeof(T)) <= kMaxField) && ...);
      if (fits && loops.axes[a].extent > loops.axes[longest].extent) longest = a;
    }
    const tiling::Axis repeated = loops.Remove(longest);
    for (tiling::Cursor at(loops); !at.done(); at.Next()) {
      for (int64_t done = 0; done < repeated.extent; done += kMaxField) {
        const auto offset = [&](int t) {
          return at.offset(t) + first_column * columns.stride[t] + done * repeated.stride[t];
        };
        issue(mask, static_cast<uint8_t>(std::min(kMaxField, repeated.extent - done)),
              Strided<T>{views.data.template ReinterpretCast<T>()[offset(views.tensor)],
                         static_cast<uint8_t>(columns.stride[views.tensor]),
                         static_cast<uint8_t>(blocks(repeated, views.tensor, sizeof(T)))}...);
      }
    }
  };
  cover(0, columns.extent / kLanes, kLanes);
  cover(tiling::RoundDown(columns.extent, kLanes), 1, columns.extent % kLanes);
}

// Copies the valid elements from one layout to another, and converts them if the types differ.
template <class To, class From>
__aicore__ inline void MoveElements(const tiling::Space& tile, const View<To>& target, const View<From>& source) {
  const auto issue = [](uint64_t mask, uint8_t repeats, Strided<To> to, Strided<From> from) {
    using AscendC::RoundMode;
    if constexpr (std::is_same_v<To, From>) {
      AscendC::Copy(to.first, from.first, mask, repeats, {1, from.block_stride, to.repeat_stride, from.repeat_stride});
    } else {
      AscendC::Cast(to.first, from.first, sizeof(To) > sizeof(From) ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, mask,
                    repeats, {1, from.block_stride, to.repeat_stride, from.repeat_stride});
    }
  };
  ForEachInstruction(tile, issue, target, source);
}

}  // namespace aicsim::kernels
