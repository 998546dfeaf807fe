// The yardsticks: each kernel's arithmetic as the plain SIMD loop that a host programmer would write.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aicsim::bench {

// `count` is a multiple of 64.
using Loop = void (*)(const void* x, const void* y, void* out, size_t count);

inline constexpr int64_t kColumns = 4096;  // Of the loops that broadcast.

struct Loops {
  Loop divide;
  Loop divide_half;
  Loop floor_divide;
  Loop floor_divide_int32;
  Loop floor_divide_int8;
  Loop exp_dif;
  Loop exp_dif_half;
  Loop gelu;
  Loop add_int16;
  Loop add_half;
  Loop select;
  Loop sum_of_64;
  Loop gather;
  Loop root_of_log;
  Loop divide_by_row;
  Loop divide_by_column;
  Loop divide_outer;
  Loop divide_rows_of_4;
  Loop divide_transposed;
};

Loops BestLoops();

}  // namespace aicsim::bench
