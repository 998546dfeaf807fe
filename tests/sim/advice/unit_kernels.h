// Kernels for the 950's threads and its cube, with a switch for each fault that the profile can advise on.
#pragma once

#include <cstdint>

namespace aicsim::testing {

struct ThreadDesign {
  enum class Work : uint8_t { kCopy, kReadUb, kCountInGm, kCountInUb, kUnevenLoops };

  Work work = Work::kCopy;
  bool is_flawed = false;  // In the way that is typical of its work.
  uint32_t blocks = 64;
  uint32_t threads = 1024;
  uint32_t elements = 1 << 20;
};
void ThreadKernel(const ThreadDesign& design, float* x, float* z);

// Each core makes square tiles of one square of C.
struct ProductDesign {
  uint32_t side = 128;
  uint32_t tile = 128;
  uint32_t depth = 2048;
  uint32_t chunk = 256;  // Along K, for one copy.
  uint32_t step = 64;    // And for one Mmad.
  uint32_t l1_buffers = 2;
  uint32_t l0_buffers = 2;
  uint32_t sum_buffers = 1;
};
void ProductKernel(const ProductDesign& design, float* x, float* z);

}  // namespace aicsim::testing
