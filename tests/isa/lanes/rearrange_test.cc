// Masks and rearrangements, for each element size and instruction set.
#include <gtest/gtest.h>

#include <numeric>

#include "tests/isa/lanes/reference.h"

namespace aicsim::isa::lanes {
namespace {

constexpr size_t kCount = 200;  // Three granules and a ragged end.

Elements Random(DType dtype, size_t count) {
  static std::mt19937_64 random(6);
  std::vector<uint64_t> values(count);
  for (uint64_t& value : values) value = random();
  return {dtype, values};
}

bool Bit(const Elements& mask, size_t i) { return (mask[i / 8] >> i % 8 & 1) != 0; }

void ForEachSize(const std::function<void(int, DType)>& body) {
  for (const int size : {1, 2, 4, 8}) {
    SCOPED_TRACE(size);
    OnEveryTarget([&] { body(size, UnsignedOfSize(size)); });
  }
}

TEST(Masks, SelectMergesOrZeroes) {
  ForEachSize([](int size, DType dtype) {
    const Elements mask = Random(DType::kU8, kCount / 8);
    const Elements a = Random(dtype, kCount);
    const Elements b = Random(dtype, kCount);
    Elements merged = b;
    Elements zeroed = b;
    Select(size, merged.data(), mask.data(), a.data(), merged.data(), kCount);
    Select(size, zeroed.data(), mask.data(), a.data(), nullptr, kCount, kScalarA);
    for (size_t i = 0; i < kCount; ++i) {
      ASSERT_EQ(merged[i], Bit(mask, i) ? a[i] : b[i]);
      ASSERT_EQ(zeroed[i], Bit(mask, i) ? a[0] : 0);
    }
    EXPECT_TRUE(merged.GuardIsIntact());
  });
}

TEST(Masks, ARegisterLaneReadsTheBitOfItsFirstByte) {
  ForEachSize([](int size, DType dtype) {
    const Elements mask = Random(DType::kU8, 32);
    const Elements a = Random(dtype, 256 / size);
    Elements got = a;
    Elements again = mask;
    PackMask(again.data(), again.data(), size);
    Select(size, got.data(), again.data(), got.data(), nullptr, 256 / size);
    SpreadMask(again.data(), again.data(), size);
    for (int byte = 0; byte < 256; ++byte) {
      ASSERT_EQ(got[byte / size], Bit(mask, byte / size * size) ? a[byte / size] : 0);
      ASSERT_EQ(Bit(again, byte), byte % size == 0 && Bit(mask, byte));
    }
  });
}

TEST(Masks, MarkZeroDivisors) {
  ForEachSize([](int size, DType dtype) {
    std::vector<uint64_t> values(kCount - 3, uint64_t{1} << (8 * size - 1));
    Elements mask(DType::kU8, kCount / 8);
    EXPECT_FALSE(FindZeros(size, mask.data(), Elements(dtype, values).data(), values.size()));
    values[193] = 0;
    EXPECT_TRUE(FindZeros(size, mask.data(), Elements(dtype, values).data(), values.size()));
    EXPECT_EQ(mask[24], 2);
  });
}

TEST(Rearrange, DeinterleavingUndoesInterleaving) {
  ForEachSize([](int size, DType dtype) {
    const Elements even = Random(dtype, kCount);
    const Elements odd = Random(dtype, kCount);
    Elements both(dtype, 2 * kCount);
    Interleave(size, both.data(), even.data(), odd.data(), kCount);
    for (size_t i = 0; i < 2 * kCount; ++i) ASSERT_EQ(both[i], (i % 2 == 0 ? even : odd)[i / 2]);
    Elements got(dtype, kCount);
    Deinterleave(size, got.data(), nullptr, both.data(), kCount);
    EXPECT_EQ(got.All(), even.All());
    Deinterleave(size, nullptr, got.data(), both.data(), kCount);
    EXPECT_EQ(got.All(), odd.All());
  });
}

TEST(Rearrange, PickingUndoesSpreading) {
  ForEachSize([](int size, DType dtype) {
    for (size_t ratio = 2; ratio <= 4 && ratio * size <= 8; ratio *= 2) {
      for (size_t slot = 0; slot < ratio; ++slot) {
        const Elements narrow = Random(dtype, kCount);
        Elements wide(dtype, ratio * kCount);
        Spread(size, ratio, slot, wide.data(), narrow.data(), kCount);
        for (size_t i = 0; i < ratio * kCount; ++i) ASSERT_EQ(wide[i], i % ratio == slot ? narrow[i / ratio] : 0);
        Elements got(dtype, kCount);
        Pick(size, ratio, slot, got.data(), wide.data(), kCount);
        EXPECT_EQ(got.All(), narrow.All());
      }
    }
  });
}

TEST(Ordering, CompressKeepsTheMarkedElementsAtTheirCounts) {
  ForEachSize([](int size, DType dtype) {
    const Elements mask = Random(DType::kU8, 32);
    const Elements src = Random(dtype, kCount);
    Elements dst(dtype, kCount - 3);
    std::array<uint8_t, 256> before;
    CountBefore(before.data(), mask.data(), before.size());
    const size_t kept = Compress(size, dst.data(), mask.data(), src.data(), kCount - 3);
    size_t marked = 0;
    for (size_t i = 0; i < kCount - 3; ++i) {
      ASSERT_EQ(before[i], marked);
      if (!Bit(mask, i)) continue;
      ASSERT_EQ(dst[marked++], src[i]);
    }
    EXPECT_EQ(kept, marked);
    EXPECT_TRUE(dst.GuardIsIntact());
  });
}

TEST(Ordering, RankIsAStableSortWithEqualZeros) {
  std::mt19937 random(2);
  constexpr float kValues[] = {0.0F, -0.0F, 1, -1, 2.5, -INFINITY, INFINITY, 0x1p-149F};
  for (int trial = 0; trial < 50; ++trial) {
    std::array<float, kRanked> scores;
    for (float& score : scores) score = kValues[random() % std::size(kValues)];
    std::array<int32_t, kRanked> order;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int32_t i) { return scores[i]; });
    OnEveryTarget([&] {
      std::array<int32_t, kRanked> places;
      Rank(places.data(), std::bit_cast<std::array<uint32_t, kRanked>>(scores).data());
      for (size_t place = 0; place < kRanked; ++place) ASSERT_EQ(places[order[place]], place);
    });
  }
}

TEST(Ordering, ARangeOfOffsetsWrapsAndTakesInARaggedEnd) {
  OnEveryTarget([] {
    std::vector<uint32_t> offsets(19, 64);
    offsets[3] = -40U;
    offsets[18] = 1001;
    OffsetRange range;
    Include(range, offsets.data(), offsets.size(), 8);
    EXPECT_EQ(std::tuple(range.lowest, range.highest, range.all_bits % 4), std::tuple(-32, 1009, 1U));
  });
}

TEST(Rearrange, FillRepeatsAnElementOrABlock) {
  const Elements block = Random(DType::kU8, 32);
  for (size_t size = 1; size <= 32; size *= 2) {
    Elements got(DType::kU8, size * kCount);
    Fill(size, got.data(), block.data(), kCount);
    for (size_t i = 0; i < size * kCount; ++i) ASSERT_EQ(got[i], block[i % size]);
    EXPECT_TRUE(got.GuardIsIntact());
  }
}

}  // namespace
}  // namespace aicsim::isa::lanes
