// The SIMT kernels of the benchmark (threads.asc).
#pragma once

#include <cstdint>

namespace aicsim::bench {

struct ThreadData {
  const float* x;
  const uint32_t* index;  // Into x; or the starts of rows; or bytes to count.
  float* out;
  int64_t count;
  int64_t width;  // Of a matrix.
};

inline constexpr uint32_t kThreads = 1024;
inline constexpr uint32_t kTileSide = 32;
inline constexpr uint32_t kBins = 256;

void GatherByThreads(const ThreadData& data);
void CountBytesByThreads(const ThreadData& data);  // `out` takes the counts, as integers.
void TransposeByThreads(const ThreadData& data);
void TransposeDirectlyByThreads(const ThreadData& data);
void SumRowsByThreads(const ThreadData& data);  // `count` is of rows.
void SumWarpsByThreads(const ThreadData& data);
void PadByThreads(const ThreadData& data);  // Rows of `width` become one longer, with their last element repeated.

}  // namespace aicsim::bench
