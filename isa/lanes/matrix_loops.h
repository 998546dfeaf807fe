// The inner loops of Mmad.
#pragma once

#include <cstdint>

namespace aicsim::isa::lanes {

// Steps count floats.
struct MatrixProduct {
  const float* a;  // In fractals of 16 rows of `block` elements.
  int64_t a_row_step;
  int64_t a_block_step;
  int64_t block;
  const float* b;  // In strips of 16 columns, each with `depth` rows.
  int64_t b_strip_step;
  float* c;      // In strips of 16 columns, each with `rows` rows.
  int64_t rows;  // A multiple of 16.
  int64_t strips;
  int64_t depth;
};

// c += a b, as one fused multiply-add for each step along the depth, in rising order. Lanes run across the columns, so
// every host gives the same bits.
void MultiplyAdd(const MatrixProduct& product);

// `terms` are whole numbers, and `count` is a multiple of 16.
void AddSaturating(int32_t* sums, const float* terms, int64_t count);

// From 16 rows of `length` floats, a multiple of 4, to `length` rows of 16.
void TurnRows(float* to, const float* from, int64_t length);

}  // namespace aicsim::isa::lanes
