#include "sim/timing/l2_cache.h"

#include <gtest/gtest.h>

namespace aicsim::sim::timing {
namespace {

TEST(L2Cache, HoldsAddressesThatLieFarApart) {
  L2Cache cache(1 << 20);
  cache.BeginLaunch();
  for (const int64_t missed : {256, 0}) {
    for (int bit = 32; bit < 62; ++bit) {
      L2Cache::Outcome outcome;
      cache.Touch({.address = uint64_t{1} << bit, .run_bytes = 256, .bursts = 1}, false, outcome);
      EXPECT_EQ(outcome.missed_bytes, missed) << bit;
    }
  }
}

}  // namespace
}  // namespace aicsim::sim::timing
