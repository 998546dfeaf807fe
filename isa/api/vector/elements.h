// What the calls that move single elements share. Users' files do not include this.
#pragma once

#include <cstring>
#include <utility>

#include "isa/api/vector/engine.h"

namespace aicsim::isa::elements {

template <class T>
T Load(const std::byte* from, int64_t index = 0) {
  T value;
  std::memcpy(&value, from + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void Store(std::byte* to, const T& value) {
  std::memcpy(to, &value, sizeof(T));
}

// Describes a call that has no sweep.
inline void Describe(VectorCall& call, const VectorOperand& dst, UbRef src, int64_t repeats) {
  call.command.repeats = repeats;
  call.command.destination = {dst.dtype, dst.at.address};
  call.DescribeSource(dst.dtype, src);
}

// Plain moves: hosts before AVX-512 have no scatter, and on many a gather is slower than its loads. Each eight offsets
// are read first, since a load may have to wait until the addresses of earlier stores are known.
template <class T, bool kGathers>
void MoveElements(std::byte* elements, std::byte* table, const std::byte* offsets, int64_t count, uint32_t base) {
  const auto move = [&]<size_t... i>(int64_t first, std::index_sequence<i...>) {
    std::byte* const places[] = {table + static_cast<int32_t>(base + Load<uint32_t>(offsets, first + i))...};
    const T values[] = {kGathers ? Load<T>(places[i]) : Load<T>(elements, first + i)...};
    (Store(kGathers ? elements + (first + i) * sizeof(T) : places[i], values[i]), ...);
  };
  for (int64_t i = 0; i + 8 <= count; i += 8) move(i, std::make_index_sequence<8>());
  for (int64_t i = count / 8 * 8; i < count; ++i) move(i, std::make_index_sequence<1>());
}

}  // namespace aicsim::isa::elements
