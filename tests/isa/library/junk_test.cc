// Junk through library calls, as the sanitizer sees it on each chip.
#include "tests/sim/check/kernel_fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;  // NOLINT(google-build-using-namespace)

class LibraryJunk : public KernelTest, public ::testing::WithParamInterface<const char*> {
 protected:
  LibraryJunk() { options.chip = GetParam(); }

  void Store(const LocalTensor<float>& tensor, uint32_t count, uint16_t rows = 1, AICSIM_SITE) {
    Order<HardEvent::V_MTE3>(site);
    DataCopyPad(z, tensor, {rows, 4 * count, 0, 0, 0}, site);
  }
  static LocalTensor<uint8_t> Room() { return Ub<uint8_t>(8, 16384); }
};

INSTANTIATE_TEST_SUITE_P(BothChips, LibraryJunk, ::testing::Values("ascend950", "ascend910b"));

TEST_P(LibraryJunk, FollowsEachLane) {
  ExpectMendable("uninit-read", [&](bool mended) {
    const auto tile = Ub(0, 128);
    Duplicate(tile, 1.0F, 100);
    Erf(tile, tile, Room(), 128);
    Store(tile, mended ? 100 : 101);
  });
}

TEST_P(LibraryJunk, StaysInThePaddingOfRows) {
  for (const bool norm : {false, true}) {
    ExpectMendable("uninit-read", [&](bool mended) {
      const auto in = Ub(0), out = Ub(1), gamma = Ub(2);
      Duplicate(in, 1.0F, 13, 4, 1, 2);
      Duplicate(gamma, 1.0F, 13);
      norm ? RmsNorm(out, in, gamma, Room(), 0.5F, RmsNormTiling{1, 4, 16, 13})
           : SoftMax(out, in, Room(), SoftMaxTiling(), {4, 16, 4, 13});
      Store(out, mended ? 13 : 16, 4);
    });
  }
}

TEST_P(LibraryJunk, SpoilsOnlyItsOwnRow) {
  ExpectMendable("uninit-read", [&](bool mended) {
    const auto in = Ub(0), out = Ub(1);
    Duplicate(in, 1.0F, 63);
    SoftMax(out, in, Room(), SoftMaxTiling(), {4, 16, 4, 16});
    Store(out, mended ? 48 : 49);
  });
}

TEST_P(LibraryJunk, SpoilsTheOrderOfASort) {
  ExpectMendable("uninit-read", [&](bool mended) {
    const auto in = Ub(0), out = Ub(1);
    Duplicate(in, 1.0F, 40);
    TopK(out, Ub<int32_t>(2), in, {}, {}, Room(), 8, {}, {1, 64, mended ? 40 : 41});
    Store(out, 8);
  });
}

TEST_P(LibraryJunk, IsLeftInScratchThatTwoCallsShare) {
  ExpectMendable("uninit-read", [&](bool mended) {
    const auto in = Ub(0, 256), sums = Ub(1), kept = Ub(2, 256), spare = Ub(3, 256);
    const uint32_t shape[] = {2, 128};
    Duplicate(in, 1.0F, 256);
    Duplicate(kept, 1.0F, 256);
    const auto room = (mended ? spare : kept).ReinterpretCast<uint8_t>();
    ReduceSum<float, Pattern::Reduce::AR>(sums, in, room, shape, true);
    ReduceMax<float, Pattern::Reduce::AR>(sums[8], in, room, shape, true);
    Store(kept, 8);
  });
}

}  // namespace
}  // namespace aicsim::testing
