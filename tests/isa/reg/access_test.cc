// Register loads and stores: where the bytes go, what the records say about that, and the faults.
#include <numeric>

#include "tests/isa/reg/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC::Reg;
using enum LoadDist;
using enum PostLiteral;
using isa::FaultKind;
using ::testing::ElementsAre;

int Same(int i) { return i; }

class Access : public RegisterTest {
 protected:
  // The first 64 KiB of UB count up in T.
  template <class T>
  T* Counting() {
    return Put(Table<T>(65536 / sizeof(T), Same));
  }

  template <class T>
  std::vector<T> InUb(uint32_t offset_bytes, size_t count) {
    return {Ub<T>(offset_bytes), Ub<T>(offset_bytes) + count};
  }

  template <class T, LoadDist dist>
  std::vector<T> Loaded(int first = 0) {
    RegTensor<T> x;
    LoadAlign<T, dist>(x, Counting<T>() + first);
    ExpectRecordDescribesLoad(x.reg[0]);
    return Lanes(x);
  }

  template <class T, StoreDist dist>
  std::vector<T> Stored(const isa::Register& src, const MaskReg& mask, size_t count) {
    std::memset(core.ub, 0xFF, 1024);
    StoreAlign<T, dist>(Ub<T>(), reinterpret_cast<const RegTensor<T>&>(src), mask);
    ExpectRecordDescribesStore(src, mask);
    return InUb<T>(0, count);
  }

  void ExpectRecordDescribesLoad(const isa::Register& dst, const MaskReg& mask = isa::kUnmasked, int which = 0) {
    const std::vector<std::byte> bytes(dst.bytes, dst.bytes + 256);
    const auto address = [&](int i) { return AddressOfByte(Last(), mask.bits(), nullptr, which, i); };
    EXPECT_LANES(bytes, address(i) == isa::kNoAddress ? std::byte{} : core.ub[address(i)]);
  }

  // The first KiB of UB held junk before the store.
  void ExpectRecordDescribesStore(const isa::Register& src, const MaskReg& mask) {
    std::vector<std::byte> expected(1024, isa::Core::kJunk);
    for (int i = 0; i < 256; ++i) {
      const uint32_t address = AddressOfByte(Last(), mask.bits(), nullptr, 0, i);
      if (address == isa::kNoAddress) continue;
      EXPECT_LT(address, AddressOf(Last()) + SpanBytes(Last()));
      expected.at(address) = src.bytes[i];
    }
    EXPECT_EQ(InUb<std::byte>(0, 1024), expected);
  }
};

TEST_F(Access, EveryLoadDistribution) {
  EXPECT_LANES((Loaded<uint64_t, DIST_NORM>(4)), i + 4);
  EXPECT_LANES((Loaded<uint8_t, DIST_BRC_B8>(3)), 3);
  EXPECT_LANES((Loaded<uint16_t, DIST_BRC_B16>(5)), 5);
  EXPECT_LANES((Loaded<float, DIST_BRC_B32>(7)), 7);
  EXPECT_LANES((Loaded<uint8_t, DIST_US_B8>()), i / 2);
  EXPECT_LANES((Loaded<uint16_t, DIST_US_B16>(16)), 16 + i / 2);
  EXPECT_LANES((Loaded<uint8_t, DIST_DS_B8>()), 2 * i);
  EXPECT_LANES((Loaded<uint16_t, DIST_DS_B16>()), 2 * i);
  EXPECT_LANES((Loaded<uint16_t, DIST_UNPACK_B16>()), i % 2 == 0 ? i / 2 : 0);
  EXPECT_LANES((Loaded<uint32_t, DIST_UNPACK_B32>()), i % 2 == 0 ? i / 2 : 0);
  EXPECT_LANES((Loaded<uint8_t, DIST_UNPACK4_B8>()), i % 4 == 0 ? i / 4 : 0);
  EXPECT_LANES((Loaded<uint32_t, DIST_BLK>(8)), 8 + i % 8);
  EXPECT_LANES((Loaded<uint16_t, DIST_E2B_B16>(8)), 8 + i / 16);
  EXPECT_LANES((Loaded<uint32_t, DIST_E2B_B32>(8)), 8 + i / 8);

  RegTensor<uint16_t> even, odd;
  LoadAlign<uint16_t, DIST_DINTLV_B16>(even, odd, Counting<uint16_t>());
  EXPECT_LANES(Lanes(even), 2 * i);
  EXPECT_LANES(Lanes(odd), 2 * i + 1);
  ExpectRecordDescribesLoad(odd.reg[0], isa::kUnmasked, 1);
}

TEST_F(Access, Trap4LoadsTakeNoMaskAndUnpackFillsWithZeros) {
  EXPECT_LANES((Loaded<int8_t, DIST_UNPACK_B8>(128)), i % 2 == 0 ? i / 2 - 128 : 0);

  RegTensor<float> x;
  LoadAlign(x, Ub<float>(core.ub_bytes - 32));  // A tail load reads past the top of UB.
  LoadAlign(x, Ub<float>(core.ub_bytes + 256));
  EXPECT_THAT(TakeFaults(), ElementsAre());
  LoadAlign(x, Ub<float>(core.ub_bytes + 288));
  LoadAlign<float, DIST_BRC_B32>(x, Ub<float>(core.ub_bytes));
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kUbOutOfBounds, FaultKind::kUbOutOfBounds));
  EXPECT_EQ(SpanBytes(Last()), 0);

  LoadAlign(x, Ub<float>(4));
  LoadAlign<float, DIST_BRC_B32>(x, Ub<float>(2));
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kUbMisaligned, FaultKind::kUbMisaligned));
}

TEST_F(Access, MaskedAndPackingStores) {
  using enum StoreDist;
  const isa::Register words = Make<uint32_t>([](int i) { return 0x12340100 + i; }).reg[0];
  const MaskReg thirds = CreateMask<uint32_t, MaskPattern::M3>();
  EXPECT_LANES((Stored<uint32_t, DIST_NORM>(words, thirds, 70)), i % 3 == 0 && i < 64 ? 0x12340100 + i : ~0);
  EXPECT_LANES((Stored<uint16_t, DIST_PACK_B32>(words, thirds, 70)), i % 3 == 0 && i < 64 ? 0x100 + i : ~0);
  EXPECT_LANES((Stored<uint8_t, DIST_PACK4_B32>(words, First<float>(64), 70)), i < 64 ? i : ~0);
  EXPECT_LANES((Stored<uint8_t, DIST_PACK_B16>(words, First<half>(5), 8)), i >= 5 ? ~0 : i % 2 == 0 ? i / 2 : 0x34);
  EXPECT_LANES((Stored<uint32_t, DIST_PACK_B64>(words, First<int64_t>(3), 8)), i < 3 ? 0x12340100 + 2 * i : ~0);
  EXPECT_LANES((Stored<uint8_t, DIST_NORM_B16>(words, First<half>(1), 4)), i < 2 ? i : ~0);
}

TEST_F(Access, Trap5SomeStoresIgnoreTheMaskAndPointersAdvanceAfterwards) {
  const auto x = Make<int16_t>([](int i) { return 1000 + i; });
  const auto y = Make<int16_t>([](int i) { return -i; });
  const MaskReg none = CreateMask<int16_t, MaskPattern::ALLF>();
  EXPECT_THAT((Stored<int16_t, StoreDist::DIST_FIRST_ELEMENT_B16>(x.reg[0], none, 2)), ElementsAre(1000, -1));
  EXPECT_THAT((Stored<uint8_t, StoreDist::DIST_PACK_B16>(x.reg[0], First<int16_t>(1), 1)), ElementsAre(1000 % 256));
  StoreAlign<int16_t, StoreDist::DIST_INTLV_B16>(Ub<int16_t>(), x, y, none);
  EXPECT_LANES(InUb<int16_t>(0, 256), i % 2 == 0 ? 1000 + i / 2 : -(i / 2));

  int16_t* at = Ub<int16_t>(1024);
  StoreAlign<int16_t, POST_MODE_UPDATE>(at, x, 48, First<int16_t>(128));
  EXPECT_EQ(*Ub<int16_t>(1024), 1000);
  EXPECT_EQ(at, Ub<int16_t>(1024 + 96));
  EXPECT_TRUE(PostUpdates(Last()));
  RegTensor<int16_t> z;
  DataCopy<int16_t, POST_MODE_UPDATE>(z, at, -48);
  EXPECT_EQ(Lanes(z)[0], 1048);
  EXPECT_EQ(at, Ub<int16_t>(1024));
}

TEST_F(Access, OnlyEnabledStoreLanesMustBeInUb) {
  const auto x = Make<float>(Same);
  float* top = Ub<float>(core.ub_bytes - 32);
  StoreAlign(top, x, First<float>(8));
  StoreAlign(top + 4096, x, First<float>(0));
  EXPECT_THAT(TakeFaults(), ElementsAre());
  EXPECT_EQ(top[7], 7);
  StoreAlign(top, x, First<float>(9));
  StoreAlign(Ub<float>() - 8, x, First<float>(64));
  std::vector<float> host(64);
  StoreAlign(host.data(), x, First<float>(64));
  EXPECT_THAT(TakeFaults(), ::testing::AllOf(::testing::SizeIs(3), ::testing::Each(FaultKind::kUbOutOfBounds)));
  EXPECT_LANES(host, 0);
  StoreAlign(Ub<float>(4), x, First<float>(64));
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kUbMisaligned));
}

TEST_F(Access, ABareOffsetIsAnAddress) {
  StoreAlign(reinterpret_cast<float*>(64), Make<float>(Same), First<float>(64));
  RegTensor<float> x;
  LoadAlign(x, reinterpret_cast<float*>(96));
  EXPECT_EQ(Lanes(x)[0], 8);
  EXPECT_EQ(AddressOf(Last()), 96);
}

TEST_F(Access, AddressRegistersSumTheirLoops) {
  RegTensor<int32_t> x;
  LoadAlign(x, Counting<int32_t>(), CreateAddrReg<int32_t>(1, 1024, 2, 256, 3, 64, 4, 8));
  EXPECT_LANES(Lanes(x), 1024 + 512 + 192 + 32 + i);
  StoreAlign(Ub<int32_t>(), x, CreateAddrReg<int32_t>(2, 8), First<int32_t>(1));
  EXPECT_EQ(*Ub<int32_t>(64), 1760);
}

TEST_F(Access, StridedBlocks) {
  constexpr auto kBlocks = DataCopyMode::DATA_BLOCK_COPY;
  RegTensor<uint32_t> x;
  uint32_t* at = Counting<uint32_t>();
  const MaskReg mask = First<uint32_t>(17);
  LoadAlign<uint32_t, kBlocks, POST_MODE_UPDATE>(x, at, 3, 2, mask);
  EXPECT_LANES(Lanes(x), i < 24 ? i / 8 * 24 + i % 8 : 0);
  ExpectRecordDescribesLoad(x.reg[0], mask);
  EXPECT_EQ(at, Ub<uint32_t>(64));

  std::memset(core.ub, 0xFF, 1024);
  StoreAlign<uint32_t, kBlocks, POST_MODE_NORMAL>(at, x, 2, 1, mask);
  ExpectRecordDescribesStore(x.reg[0], mask);
  EXPECT_THAT(InUb<uint32_t>(96 + 128, 2), ElementsAre(48, ~0U));

  LoadAlign<uint32_t, kBlocks>(x, at, 5000, First<uint32_t>(16));
  EXPECT_THAT(TakeFaults(), ElementsAre());
  LoadAlign<uint32_t, kBlocks>(x, at, 5000, mask);
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kUbOutOfBounds));
}

TEST_F(Access, Masks) {
  const auto bit = [](int i) { return (i / 8 >> i % 8) & 1; };
  uint8_t* at = Counting<uint8_t>();
  MaskReg mask;
  LoadAlign<uint8_t, MaskDist::DIST_US>(mask, at + 16);
  EXPECT_LANES(Bits(mask), bit(128 + i / 2));
  LoadAlign<uint8_t, MaskDist::DIST_DS>(mask, at);
  EXPECT_LANES(Bits(mask), bit(2 * i));
  auto* words = Ub<uint32_t>();
  LoadAlign<uint32_t, POST_MODE_UPDATE>(mask, words, 32);
  EXPECT_LANES(Bits(mask), bit(i));
  EXPECT_EQ(words, Ub<uint32_t>(32));

  StoreAlign(Ub<uint8_t>(1 << 16), First<uint16_t>(8));
  EXPECT_LANES(InUb<uint8_t>(1 << 16, 33), i < 2 ? 0x55 : i < 32 ? 0 : 0xFF);
  StoreAlign<uint8_t, MaskDist::DIST_PACK>(Ub<uint8_t>(1 << 17), First<uint16_t>(8));
  EXPECT_LANES(InUb<uint8_t>(1 << 17, 17), i == 0 || i == 16 ? 0xFF : 0);

  UnalignRegForStore state;
  words = Ub<uint32_t>(8);
  StoreUnAlign(words, First<float>(3), state);
  StoreUnAlign(words, First<float>(34), state);
  StoreUnAlignPost(words, state, 0);
  EXPECT_THAT(InUb<uint32_t>(8, 4), ElementsAre(7, 0, ~0U, 3));
}

TEST_F(Access, UnalignedRunsCopyAnyStrideFromAnyStart) {
  for (uint32_t count : {1, 5, 16, 37, 128}) {
    for (int start : {0, 1, 9, 15}) {
      uint16_t* src = Counting<uint16_t>() + 3 * start;
      uint16_t* dst = static_cast<uint16_t*>(std::memset(Ub<uint16_t>(1 << 16), 0, 2048)) + start;
      UnalignReg in, out;
      RegTensor<uint16_t> x;
      LoadUnAlignPre(in, src);
      for (int i = 0; i < 5; ++i) {
        LoadUnAlign(x, in, src, count);
        StoreUnAlign(dst, x, out, count);
      }
      StoreUnAlignPost(dst, out, 0);
      EXPECT_LANES(InUb<uint16_t>(1 << 16, 700),
                   i >= start && i < start + 5 * static_cast<int>(count) ? i + 2 * start : 0);
    }
  }
}

TEST_F(Access, Trap6UnalignedAccessCarriesState) {
  RegTensor<uint32_t> x;
  UnalignReg state;
  LoadUnAlignPre(state, Counting<uint32_t>() + 1);
  LoadUnAlign(x, state, Ub<uint32_t>() + 101);  // Its own LoadUnAlignPre is missing.
  EXPECT_LANES(Lanes(x), i < 3 ? 5 + i : 101 + i);

  UnalignReg held;
  uint32_t* dst = Ub<uint32_t>() + 4;
  StoreUnAlign(dst, Make<uint32_t>([](int) { return 999; }), held, 64);
  EXPECT_LANES(InUb<uint32_t>(0, 72), i >= 4 && i < 64 ? 999 : i);
  StoreUnAlignPost(dst, held, 0);
  EXPECT_LANES(InUb<uint32_t>(0, 72), i >= 4 && i < 68 ? 999 : i);
}

TEST_F(Access, UnalignedThroughAnAddressRegisterAndInOneCall) {
  RegTensor<float> x;
  UnalignReg in, out;
  AddrReg offset;
  float* src = Counting<float>() + 3;
  float* dst = Ub<float>(1 << 16) + 1;
  for (uint16_t i = 0; i < 3; ++i) {
    offset = CreateAddrReg<float>(i, 64);
    LoadUnAlignPre(in, src, offset);
    LoadUnAlign(x, in, src, offset, 0);
    StoreUnAlign(dst, x, out, offset);
  }
  StoreUnAlignPost(dst, out, offset);
  EXPECT_LANES(InUb<float>((1 << 16) + 4, 192), i + 3);

  Load(x, src + 2);
  Store(src + 100, x, 7);
  EXPECT_LANES(InUb<float>(0, 120), i >= 103 && i < 110 ? i - 98 : i);
  Store(src, x, 65);
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kParamRange));
}

TEST_F(Access, Trap17GatherZeroExtendsAndByteScatterUsesEvenLanes) {
  const auto indices = Make<uint16_t>([](int i) { return 216 - i; });
  RegTensor<int16_t> wide;
  Gather(wide, Counting<int8_t>(), indices, First<int16_t>(100));
  EXPECT_LANES(Lanes(wide), i < 100 ? 216 - i : 0);

  Scatter(Ub<int8_t>(), Make<int8_t>([](int i) { return i % 2 == 0 ? 1 : 2; }), indices, First<int16_t>(3));
  EXPECT_THAT(InUb<uint8_t>(213, 5), ElementsAre(213, 1, 1, 1, 217));
}

TEST_F(Access, GathersAndScattersOfEveryWidth) {
  const auto indices = Make<uint32_t>([](int i) { return 3 * i; });
  RegTensor<float> floats;
  Gather(floats, Counting<float>(), indices, CreateMask<float, MaskPattern::M4>());
  EXPECT_LANES(Lanes(floats), i % 4 == 0 ? 3 * i : 0);
  DataCopyScatter(Ub<float>(32), floats, indices, First<float>(5));
  EXPECT_THAT(InUb<float>(32 + 44, 3), ElementsAre(19, 12, 21));

  const auto big = [](int i) { return (int64_t{i} << 32) + i + 1; };
  int64_t* table = Put(Table<int64_t>(256, big));
  RegTensor<int64_t> single;
  Pair<int64_t> pair;
  Gather(single, table, Make<uint64_t>([](int i) { return 40 - i; }), First<int64_t>(31));
  EXPECT_LANES(Lanes(single), i < 31 ? big(40 - i) : 0);
  Gather(pair, table, indices, First<float>(60));
  EXPECT_LANES(Lanes(pair), i < 60 ? big(3 * i) : 0);
  Scatter(table, pair, Make<uint32_t>(Same), First<float>(50));
  EXPECT_LANES(InUb<int64_t>(0, 64), big(i < 50 ? 3 * i : i));
  Scatter(table, single, indices, First<int64_t>(2));
  EXPECT_THAT(InUb<int64_t>(0, 4), ElementsAre(big(40), big(3), big(6), big(39)));

  GatherB(floats, Counting<float>(), Make<uint32_t>([](int i) { return 64 * (7 - i); }), First<float>(7));
  EXPECT_LANES(Lanes(floats), i < 56 ? 16 * (7 - i / 8) + i % 8 : 0);
}

TEST_F(Access, OnlyEnabledIndicesMustBeInUb) {
  const auto indices = Make<uint32_t>([](int i) { return i < 8 ? i : 0x40000000; });
  RegTensor<float> x;
  Gather(x, Ub<float>(), indices, First<float>(8));
  EXPECT_THAT(TakeFaults(), ElementsAre());
  Gather(x, Ub<float>(), indices, First<float>(9));
  Scatter(Ub<float>(), x, indices, First<float>(9));
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kUbOutOfBounds, FaultKind::kUbOutOfBounds));
  GatherB(x, Ub<float>(), indices, First<float>(2));
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kUbMisaligned));
}

TEST_F(Access, Trap18SqueezeFeedsTheStoreThroughAR) {
  using AscendC::SpecialPurposeReg;
  const auto keep_thirds = [&](int first) {
    RegTensor<int32_t> kept;
    UnalignReg state;
    for (int i = 0; i < 2; ++i) {
      Squeeze<int32_t, GatherMaskMode::STORE_REG>(kept, Make<int32_t>([&](int lane) { return first + 66 * i + lane; }),
                                                  CreateMask<int32_t, MaskPattern::M3>());
      StoreUnAlign(Ub<int32_t>(), kept, state);
    }
    StoreUnAlignPost(Ub<int32_t>(), state);
  };
  ClearSpr<SpecialPurposeReg::AR>();
  keep_thirds(0);
  EXPECT_EQ(AscendC::GetSpr<SpecialPurposeReg::AR>(), 44 * 4);
  keep_thirds(132);  // AR was not cleared, so this goes on from there.
  EXPECT_LANES(InUb<int32_t>(0, 90), i < 88 ? 3 * i : -1);
  ClearSpr<SpecialPurposeReg::AR>();
  keep_thirds(5);
  EXPECT_EQ(*Ub<int32_t>(), 5);
}

TEST_F(Access, Trap19APairKeepsItsHalvesInTwoRegisters) {
  const auto big = [](int i) { return (int64_t{i} << 32) + 1000 + i; };
  const auto pair = Make<int64_t, Pair<int64_t>>(big);
  EXPECT_LANES(Lanes(reinterpret_cast<const RegTensor<int32_t>&>(pair.reg[0])), 1000 + i);
  EXPECT_LANES(Lanes(reinterpret_cast<const RegTensor<int32_t>&>(pair.reg[1])), i);
  StoreAlign(Ub<int64_t>(), pair, First<int64_t, RegTraitNumTwo>(41));
  EXPECT_LANES(InUb<int64_t>(0, 64), i < 41 ? big(i) : -1);

  Pair<int64_t> moved;
  UnalignReg state;
  int64_t* at = Ub<int64_t>() + 1;
  LoadUnAlignPre(state, at);
  LoadUnAlign(moved, state, at, 64);
  Store(at, moved, 39);
  EXPECT_LANES(InUb<int64_t>(65 * 8, 41), i < 39 ? big(i + 1) : -1);

  const auto numbers = Make<complex32, Pair<complex32>>([](int i) { return complex32(i, -2); });
  EXPECT_LANES(As<uint16_t>(reinterpret_cast<const RegTensor<half>&>(numbers.reg[1])), 0xC000);
}

TEST_F(Access, RecordsNameBarriersAndWhatALoadOverwrites) {
  LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
  using Kinds = isa::AccessKinds;
  EXPECT_EQ(Last().operand, Kinds::kVectorStore | Kinds::kVectorLoad << Kinds::kHeldShift);

  auto x = Make<float>(Same);
  const isa::ValueId before = x.reg[0].id;
  LoadAlign(x, Ub<float>());
  EXPECT_EQ(Last().sources[isa::Instr::kOld], before);
  EXPECT_EQ(SourceOf(Last(), isa::Instr::kOld), isa::kNoValue);
  EXPECT_EQ(Last().site.line(), __LINE__ - 3);
}

}  // namespace
}  // namespace aicsim::testing
