// The C API and the raw intrinsics. They are forms of the other APIs, so these check how arguments are passed on.
#include "c_api/asc_simd.h"
#include "tests/isa/reg/fixture.h"

namespace aicsim::testing {
namespace {

using isa::FaultKind;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

int Position(int i) { return i; }

class CApi : public RegisterTest {
 protected:
  template <class T>
  static std::vector<T> Read(const T* start, size_t count) {
    return {start, start + count};
  }

  const vector_bool all_ = asc_create_mask_b8(PAT_ALL);
};
using Raw = CApi;

TEST_F(CApi, RegisterArithmetic) {
  const vector_float x = Make<float>(Position);
  uint32_t count = 10;
  const vector_bool ten = asc_update_mask_b32(count);
  vector_float y;
  EXPECT_LANES(Lanes((asc_add(y, x, x, ten), y)), i < 10 ? 2 * i : 0);
  EXPECT_EQ(Last().site.line(), __LINE__ - 1);
  EXPECT_LANES(Lanes((asc_duplicate_scalar(y, 1.5F), y)), 1.5);
  EXPECT_LANES(Lanes((asc_madd(y, x, x, all_), y)), 2.5 * i);
  EXPECT_LANES(Lanes((asc_floor(y, y, all_), y)), 5 * i / 2);
  EXPECT_LANES(Lanes((asc_reduce_sum(y, x, ten), y)), i == 0 ? 45 : 0);
  EXPECT_LANES(Lanes((asc_copy(y, x, asc_create_mask_b32(PAT_VL2)), y)), i == 1);

  vector_bool high;
  asc_ge_scalar(high, x, 5, all_);
  asc_and(high, high, ten, all_);
  EXPECT_LANES(Lanes((asc_squeeze(y, x, high), y)), i < 5 ? 5 + i : 0);
  asc_pack_to_low(high, high);
  EXPECT_LANES(Bits(high), i % 2 == 0 && i >= 10 && i < 20);

  vector_uint32_t low, carried;
  asc_add(high, low, Make<uint32_t>([](int) { return ~2U; }), Make<uint32_t>(Position), all_);
  asc_addc(high, carried, low, low, high, all_);
  EXPECT_LANES(Lanes(carried), 2 * (i - 3) + (i >= 3));
}

TEST_F(CApi, AConversionsNameGivesItsRoundingAndSlot) {
  const vector_float x = Make<float>([](int i) { return i + 0.5; });
  vector_int16_t y;
  EXPECT_LANES(Lanes((asc_float2int16_rna_sat_v2(y, x, all_), y)), i % 2 == 1 ? i / 2 + 1 : 0);
  EXPECT_LANES(Lanes((asc_float2int16_rd(y, x, all_), y)), i % 2 == 0 ? i / 2 : 0);
  EXPECT_LANES(Lanes(static_cast<vector_int32_t>(y)), i);
  vector_int32_t z;
  EXPECT_LANES(Lanes((asc_int82int32_v4(z, Make<int8_t>(Position), all_), z)), static_cast<int8_t>(4 * i + 3));
}

TEST_F(CApi, LoadsAndStores) {
  uint16_t* src = Put(Table<uint16_t>(1024, Position));
  uint16_t* dst = Ub<uint16_t>(4096);
  vector_uint16_t x, y;
  EXPECT_LANES(Lanes((asc_loadalign(x, src, 16), x)), 16 + i);
  EXPECT_LANES(Lanes((asc_loadalign_brc_elem(x, src + 3), x)), 3);
  EXPECT_LANES(Lanes((asc_loadalign(x, src, 2, 1, all_), x)), 16 + i / 16 * 32 + i % 16);
  asc_loadalign_deintlv_postupdate(x, y, src, 32);
  asc_storealign_intlv(dst, y, x);
  EXPECT_LANES(Read(dst, 256), i ^ 1);
  asc_storealign_1st_postupdate(dst, x, 1);
  asc_store(dst, y, 2);
  EXPECT_THAT(Read(dst - 1, 4), ElementsAre(0, 1, 3, 2));

  vector_load_unalign in;
  vector_store_unalign out;
  asc_loadunalign_pre(in, ++src);
  asc_loadunalign_postupdate(x, in, src, 128);
  asc_storeunalign(dst, out, x, 20);
  asc_storeunalign_post(dst, out, 20);
  EXPECT_LANES(Read(dst, 20), 33 + i);

  vector_bool mask;
  asc_storealign(Ub<uint32_t>(), asc_create_mask_b8(PAT_VL8), 32);
  asc_loadalign_upsample(mask, Ub<uint32_t>(32));
  EXPECT_LANES(Bits(mask), i < 16);
  asc_scatter(Ub<uint16_t>(), x, Make<uint16_t>(Position), mask);
  EXPECT_LANES(Lanes((asc_gather(y, Ub<uint16_t>(), Make<uint16_t>(Position), mask), y)), i < 8 ? 33 + i : 0);
}

TEST_F(CApi, AnAddressRegisterFollowsTheOpenLoops) {
  for (int function = 0; function < 2; ++function) {
    const isa::VectorScope scope;
    std::vector<int64_t> offsets;
    for (int i = 0; isa::LoopTest(i < 2, 7, 0); ++i) {
      for (int j = 0; isa::LoopTest(j < 2, 8, 0); ++j) offsets.push_back(asc_update_addr_reg_b16(16, 500).offset_bytes);
      offsets.push_back(asc_update_addr_reg_b32(1).offset_bytes);
    }
    EXPECT_THAT(offsets, ElementsAre(0, 32, 0, 1000, 1032, 4));
  }
}

TEST_F(CApi, CopiesCountPitches) {
  std::vector<int32_t> data = Table<int32_t>(100, Position);
  int32_t* gm = Gm(data);
  int32_t* ub = Ub<int32_t>();
  asc_set_copy_pad_val(-7);
  asc_copy_gm2ub_align(ub, gm, 2, 12, 1, 0, true, asc_load_l2_cache_mode::NORMAL_FIRST_VICTIM, 40, 64);
  EXPECT_THAT(Read(ub, 5), ElementsAre(-7, 0, 1, 2, -7));
  EXPECT_THAT(Read(ub + 16, 4), ElementsAre(-7, 10, 11, 12));

  asc_copy_gm2ub(ub, gm, 3, 8, 40, 8);  // Bursts that touch need no alignment.
  EXPECT_THAT(Read(ub, 6), ElementsAre(0, 1, 10, 11, 20, 21));
  asc_copy_gm2ub(ub, gm, 3, 8, 40, 16);
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kUbMisaligned));

  asc_set_ub2gm_loop_size(2, 1);
  asc_set_ub2gm_loop1_stride(0, 200);
  asc_copy_ub2gm_align(gm + 1, ub + 0, 2, 4, 0, 8, 4);
  asc_set_ub2gm_loop_size(1, 1);
  EXPECT_THAT(Read(gm + 50, 5), ElementsAre(50, 0, 52, 1, 54));
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kConstraint));  // Loop mode asks for whole blocks of GM.

  asc_set_ndim_loop0_stride(1, 10);
  asc_set_ndim_loop1_stride(4, 1);
  asc_set_ndim_pad_value(9);
  asc_ndim_copy_gm2ub(ub, gm + 6, 3, 2, 1, 1, 1, 0, 1, true, 0);
  EXPECT_THAT(Read(ub, 8), ElementsAre(6, 16, 26, 9, 7, 17, 27, 9));
}

TEST(CApiOn910B, VectorCallsOnPointers) {
  TestCore chip(isa::Arch::k910B);
  float* x = chip.Ub<float>();
  float* y = chip.Ub<float>(1024);
  auto* whole = chip.Ub<int32_t>(2048);
  std::ranges::copy(Table<float>(128, Position), x);
  asc_sub_scalar_sync(y, x, 0.5F, 100);
  asc_float2int32_ru(whole, y, 100);
  EXPECT_LANES(std::vector(whole, whole + 101), i < 100 ? i : -1);

  asc_set_vector_mask(0, 0xFF);
  asc_add(y, x, x, 2, 1, 1, 1, 1, 8, 0);
  EXPECT_LANES(std::vector(y, y + 16), i < 8 ? 2 * i : 64 + 2 * (i - 8));
  asc_repeat_reduce_sum(y, x, 2, 1, 1, 1);
  EXPECT_THAT(std::vector(y, y + 2), ElementsAre(28, 92));

  auto* pattern = chip.Ub<uint32_t>(4096);
  std::ranges::copy(std::array{0b1010U, 1U}, pattern);
  asc_reduce(y, x, pattern, 40);
  EXPECT_EQ(asc_get_rsvd_count(), 3);
  EXPECT_THAT(std::vector(y, y + 3), ElementsAre(1, 3, 32));
  EXPECT_TRUE(chip.faults.empty());
}

TEST_F(CApi, ScalarAtomicsAndWhatIsNotModelled) {
  std::vector<uint32_t> data{6};
  uint32_t* gm = Gm(data);
  EXPECT_EQ(asc_atomic_xor(gm, 3), 6);
  EXPECT_EQ(asc_atomic_sub(gm, 1), 5);
  EXPECT_EQ(asc_atomic_inc(gm, 4), 4);
  EXPECT_EQ(data[0], 0);
  EXPECT_THAT([] { asc_get_core_id(); },
              ::testing::ThrowsMessage<Stopped>(HasSubstr("asc_get_core_id is not modelled")));
}

TEST_F(Raw, RegisterIntrinsics) {
  float* at = Put(Table<float>(128, Position));
  uint32_t count = 3;
  const vector_bool three = plt_b32(count, POST_UPDATE);
  vector_f32 x, y;
  vlds(x, at, 64, NORM, POST_UPDATE);
  vlds(y, at, 1, BRC_B32);
  vmuls(y, x, 2.F, three, MODE_MERGING);
  vdup(y, -1, pset_b32(PAT_VL1), MODE_MERGING);
  mem_bar(VLD_VST);
  vsts(y, at, 0, NORM_B32, all_);
  EXPECT_THAT(Read(at, 4), ElementsAre(-1, 2, 4, 65));

  vector_s16 shorts;
  vadds(x, x, 0.5F, all_);
  vcvt(shorts, x, three, ROUND_C, RS_ENABLE, PART_ODD);
  EXPECT_LANES(Lanes(shorts), i % 2 == 1 && i < 6 ? i / 2 + 1 : 0);
}

TEST_F(Raw, MemoryIntrinsics) {
  std::vector<float> data = Table<float>(64, Position);
  float* gm = Gm(data);
  float* x = Ub<float>();
  float* y = Ub<float>(256);
  std::vector<isa::Sync::Kind> syncs;
  observer = [&](const isa::Command& command) {
    if (const auto* sync = std::get_if<isa::Sync>(&command)) syncs.push_back(sync->kind);
  };
  copy_gm_to_ubuf(x, gm, 0, 1, 8, 0, 0);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  vector_dup(y, 2, 1, 1, 1, 8, 8);
  pipe_barrier(PIPE_V);
  vcmp_gt(x, y, 1, 1, 1, 1, 8, 8, 8);
  vsel(y, x, y, 1, 1, 1, 1, 8, 8, 8, 0);
  copy_ubuf_to_gm_align_b32(gm, y, 0, 1, 20, 0, 0, 0, 0);
  EXPECT_THAT(Read(gm, 6), ElementsAre(2, 2, 2, 3, 4, 5));
  using enum isa::Sync::Kind;
  EXPECT_THAT(syncs, ElementsAre(kSet, kWait, kBarrier));

  vcmax(y, x, 1, 1, 1, 8, ONLY_VALUE);
  EXPECT_EQ(y[0], 63);
  vreducev2(y, x, nullptr, 1, 1, 2, 8, 0);
  EXPECT_EQ(get_rsvd_cnt(), 32);
  vgather(x, Put(Table<uint32_t>(64, [](int i) { return 4 * (i % 2); }), 512), reinterpret_cast<uintptr_t>(y), 8, 1);
  EXPECT_THAT(Read(x, 3), ElementsAre(1, 3, 1));
}

}  // namespace
}  // namespace aicsim::testing
