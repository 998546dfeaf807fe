// Seeded data that is the same on every host.
#pragma once

#include <cstdint>

#include "tools/tensor/tensor.h"

namespace aicsim::tools {

// Word `index` of the stream `seed` (SplitMix64).
constexpr uint64_t RandomWord(uint64_t seed, uint64_t index) {
  uint64_t z = seed * 0xD1342543DE82EF95 + (index + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

// Floats get a random sign and a magnitude from 1/4 up to 4, and integers a magnitude from 1 to 127, so that the data
// suits any operator: no zero divisor, and no overflow of exp in float16.
void FillRandom(const Tensor& tensor, uint64_t seed);
// Spreads the elements evenly from `low` to `high`, which the dtype must hold. Complex numbers get only a real part.
void FillRandom(const Tensor& tensor, uint64_t seed, long double low, long double high);

}  // namespace aicsim::tools
