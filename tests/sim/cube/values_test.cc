// What the cube's loads, products and stores compute, against sums that are worked out element by element.
#include "isa/record/error.h"
#include "tests/sim/cube/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

class Values : public OnBothChips {
 protected:
  template <class T, class Sum = float>
  void ExpectProduct(uint16_t m, uint16_t n, uint16_t k) {
    Draw<T>();
    ExpectSilent([&] {
      Feed<T>(m, n, k);
      Multiply<T, Sum>(m, n, k);
      PipeBarrier<PIPE_M>();
      Multiply<T, Sum>(m, n, k, 0, false);
      Store<Sum>(m, n);
    });
    ExpectSums<Sum>(
        m, n, 2 * k, [&](int row, int p) { return Rows<T>(a, k)(row, p % k); },
        [&](int row, int p) { return Rows<T>(b, k)(row, p % k); });
  }

  // Multiplies what `load` brings of the image in A by 16 rows of B.
  void Convolve(uint16_t m, uint16_t k, const std::function<void()>& load) {
    Draw<half>();
    ExpectSilent([&] {
      DataCopy(At<half>(A1), Gm<half>(a), 8192);
      DataCopy(At<half>(B1, kB), Gm<half>(b), Nd2NzParams(1, 16, k, 0, k, 16, 1, 0));
      Order<MTE2_MTE1>();
      load();
      LoadB(16, k);
      Order<MTE1_M>();
      Multiply(m, 16, k);
      Store(m, 16);
    });
  }
  static LoadData3DParamsV2<half> Filter(uint16_t height, uint16_t width, uint16_t channels, uint8_t side, uint16_t m,
                                         uint16_t k) {
    const uint8_t pad = side / 2, pads[4] = {pad, pad, pad, pad};
    return {pads, height, width, channels, k, m, 0, 0, 1, 1, side, side, 1, 1, false, false, 2};
  }
};

TEST_P(Values, EveryDTypeMultipliesWithTails) {
  for (const auto [m, n, k] : {std::array<uint16_t, 3>{2, 3, 5}, {40, 50, 70}, {33, 112, 129}}) {
    ExpectProduct<half>(m, n, k);
    ExpectProduct<bfloat16_t>(m, n, k);
    ExpectProduct<float>(m, n, k);
    ExpectProduct<int8_t, int32_t>(m, n, k);
    if (options.chip != "ascend950") continue;
    ExpectProduct<fp8_e4m3fn_t>(m, n, k);
    ExpectProduct<fp8_e5m2_t>(m, n, k);
    ExpectProduct<hifloat8_t>(m, n, k);
  }
}

TEST_P(Values, AnInexactRunAddsInAnotherOrderWithinTheBound) {
  constexpr int kK = 200;
  for (int i = 0; i < 16 * kK; ++i) Host<half>(a)[i] = Host<half>(b)[i] = static_cast<half>(1.0F / (1 + i % 37));
  const auto sums = [&](uint64_t seed) {
    options.inexact_seed = seed;
    ExpectSilent([&] {
      Feed(16, 16, kK);
      Multiply(16, 16, kK);
      Store(16, 16);
    });
    return std::vector(Host<float>(c), Host<float>(c) + 256);
  };
  const std::vector<float> plain = sums(0), moved = sums(1);
  EXPECT_NE(moved, plain);
  for (int i = 0; i < 256; ++i) EXPECT_NEAR(moved[i], plain[i], plain[i] * kK * 0x1p-23F);
}

TEST_P(Values, LongSumsOfBytesAreExact) {
  constexpr int kK = 2047;
  std::ranges::fill(a, std::byte{127});
  std::ranges::fill(b, std::byte{0x81});
  ExpectSilent([&] {
    Feed<int8_t>(16, 16, kK);
    Multiply<int8_t, int32_t>(16, 16, kK);
    Store<int32_t>(16, 16);
  });
  EXPECT_EQ(Host<int32_t>(c)[17], -127 * 127 * kK);
}

TEST_P(Values, WholeSumsSaturate) {
  std::ranges::fill(a, std::byte{127});
  for (const int8_t factor : {-127, 127}) {
    std::ranges::fill(b, static_cast<std::byte>(factor));
    ExpectSilent([&] {
      Feed<int8_t>(16, 16, 2048);
      for (int i = 0; i < 70; ++i) {
        Multiply<int8_t, int32_t>(16, 16, 2048, 0, i == 0);
        PipeBarrier<PIPE_M>();
      }
      Store<int32_t>(16, 16);
    });
    EXPECT_EQ(Host<int32_t>(c)[17], factor < 0 ? INT32_MIN : INT32_MAX);
  }
}

TEST_P(Values, EachColumnHasItsOwnScaleAndOffset) {
  constexpr int kN = 64, kWords = 4096;
  Draw<half>();
  for (uint64_t j = 0; j < kN; ++j)
    Host<uint64_t>(b)[kWords + j] = std::bit_cast<uint32_t>(0.5F * j) | (j % 5) << 37 | uint64_t{1} << 46;
  for (const bool is_quantised : {false, true}) {
    ExpectSilent([&] {
      DataCopy(At<uint64_t>(A1, 4096), Gm<uint64_t>(b)[kWords], kN);
      Feed(16, kN, 16);
      Multiply(16, kN, 16);
      if (!is_quantised) return Store(16, kN);
      Order<M_FIX>();
      DataCopy(At<uint64_t>(TPosition::C2PIPE2GM), At<uint64_t>(A1, 4096), DataCopyParams(1, kN * 8 / 128, 0, 0));
      PipeBarrier<PIPE_FIX>();
      SetFixPipeConfig(At<uint64_t>(TPosition::C2PIPE2GM));
      DataCopy(Gm<int8_t>(c)[8192], At<float>(CO1),
               DataCopyCO12DstParams(kN, 16, kN, 16, VQF322B8_PRE, 0, false, true));
    });
  }
  for (int i = 0; i < 16 * kN; ++i)
    ASSERT_EQ(Host<int8_t>(c)[8192 + i],
              std::clamp(std::nearbyint(Host<float>(c)[i] * 0.5 * (i % kN)) + i % kN % 5, -128.0, 127.0))
        << i;
}

TEST_P(Values, AFilterUnfoldsItsImage) {
  constexpr int kHeight = 5, kWidth = 7;
  for (const uint16_t channels : {4, 8, 32}) {
    const int c0 = std::min<int>(channels, 16), k = 9 * channels;
    Convolve(35, k, [&] { LoadData(At<half>(A2), At<half>(A1), Filter(kHeight, kWidth, channels, 3, 35, k)); });
    const auto unfolded = [&](int row, int p) {
      const int h = row / kWidth + p / c0 % 9 / 3 - 1, w = row % kWidth + p / c0 % 3 - 1;
      const bool is_inside = h >= 0 && h < kHeight && w >= 0 && w < kWidth;
      return is_inside ? Host<half>(a)[((p / c0 / 9 * kHeight + h) * kWidth + w) * c0 + p % c0] : half(2);
    };
    ExpectSums(35, 16, k, unfolded, Rows(b, k));
  }
}

TEST_P(Values, TheRepeatsOfALoadLieSideBySide) {
  const auto image = [&](int pixel, int channel) {
    return Host<half>(a)[(channel / 16 * 80 + pixel) * 16 + channel % 16];
  };
  Convolve(48, 32, [&] {
    SetLoadDataRepeat({2, 3, 0});
    LoadData(At<half>(A2), At<half>(A1), Filter(1, 80, 80, 1, 16, 32));
  });
  ExpectSums(48, 16, 32, [&](int row, int p) { return image(row + row / 16 * 16, p); }, Rows(b, 32));
  Convolve(32, 48, [&] {
    SetLoadDataRepeat({2, 3, 1});
    LoadData(At<half>(A2), At<half>(A1), Filter(1, 80, 80, 1, 32, 16));
  });
  ExpectSums(32, 16, 48, [&](int row, int p) { return image(row, p + p / 16 * 16); }, Rows(b, 48));
}

TEST_P(Values, ALoadGoesRoundAtTheBoundary) {
  Convolve(32, 48, [&] {
    SetLoadDataBoundary(2048);
    LoadData(At<half>(A2), At<half>(A1, 512), Filter(1, 32, 48, 1, 32, 48));
  });
  ExpectSums(
      32, 16, 48, [&](int row, int p) { return Host<half>(a)[(256 + (p / 16 * 32 + row) * 16 + p % 16) % 1024]; },
      Rows(b, 48));
}

TEST_P(Values, TheOldestFixpipeCountsBursts) {
  Draw<half>();
  for (const bool to_rows : {true, false}) {
    ExpectSilent([&] {
      Feed(20, 32, 16);
      Multiply(20, 32, 16);
      Order<M_FIX>();
      FixpipeParams<float> params(2, 20 * 2, 0, to_rows ? 32 : 3);
      params.quantParams = {F322F16};
      params.nz2ndParams = {to_rows, 1, 0, 0, 32};
      Fixpipe(Gm<half>(c)[to_rows ? 0 : 1024], At<float>(CO1), params);
    });
  }
  ExpectSums<half>(20, 32, 16, Rows(a, 16), Rows(b, 16));
  for (int i = 0; i < 20 * 32; ++i)
    ASSERT_TRUE(Host<half>(c)[1024 + (i % 32 / 16 * 23 + i / 32) * 16 + i % 16] == Host<half>(c)[i]) << i;
}

TEST_P(Values, ASparseBPicksTwoOfEachFour) {
  constexpr int kM = 20, kN = 32, kK = 128, kIndices = kN * kK / 2;
  constexpr uint8_t kPairs[] = {0b0000, 0b0100, 0b1000, 0b0101, 0b1001, 0b1010};
  Draw<int8_t>();
  for (int i = 0; i < kIndices / 4; ++i) Host<uint8_t>(b)[kIndices + i] = kPairs[i % 6] | kPairs[i / 7 % 6] << 4;
  const auto kernel = [&] {
    DataCopy(At<int8_t>(A1), Gm<int8_t>(a), Nd2NzParams(1, kM, kK, 0, kK, Whole(kM), 1, 0));
    DataCopy(At<int8_t>(B1, kB), Gm<int8_t>(b), kIndices * 5 / 4);
    Order<MTE2_MTE1>();
    LoadA<int8_t>(kM, kK);
    LoadDataWithSparse(At<int8_t>(B2, 1024), At<int8_t>(B1, kB), At<uint8_t>(B1, kB + kIndices),
                       {0, 4, 0, 0, 0, false, 0});
    Order<MTE1_M>();
    MmadWithSparse(At<int32_t>(CO1), At<int8_t>(A2), At<int8_t>(B2, 1024), MmadParams(kM, kN, kK, 0, false, true));
    Store<int32_t>(kM, kN);
  };
  if (options.chip == "ascend950") {
    EXPECT_THROW(Run(kernel), InputError);
    return;
  }
  ExpectSilent(kernel);
  ExpectSums<int32_t>(kM, kN, kK, Rows<int8_t>(a, kK), [&](int column, int p) {
    const int pair = (p / 64 * kN + column) * 32 + p % 64 / 4 * 2;
    const int indices = Host<uint8_t>(b)[kIndices + pair / 4] >> pair % 4 * 2;
    return p % 4 == (indices & 3)            ? Host<int8_t>(b)[pair]
           : p % 4 == 1 + (indices >> 2 & 3) ? Host<int8_t>(b)[pair + 1]
                                             : 0;
  });
}

INSTANTIATE_TEST_SUITE_P(, Values, kChips);

using NewerCube = CubeTest;

TEST_F(NewerCube, PackedParametersMeanThePlainOnes) {
  Draw<half>();
  ExpectSilent([&] {
    CopyIn(32, 48, 64);
    Order<MTE2_MTE1>();
    LoadData3DParamsV2<half> image;
    image.l1H = 1, image.l1W = image.mExtension = 32, image.channelSize = image.kExtension = 64;
    SetFmatrix(SetFMatrixBitModeParams(image), FmatrixMode::FMATRIX_LEFT);
    LoadData<A2, A1>(At<half>(A2), At<half>(A1), Load3DBitModeParam(image));
    Load2DBitModeParam window;
    window.SetConfig0(uint64_t{4} << 40 | uint64_t{3} << 32);
    window.SetSrcStride(3);
    window.SetDstStride(3);
    LoadData<B2, B1>(At<half>(B2), At<half>(B1, kB), window);
    Order<MTE1_M>();
    MmadBitModeParams shape(MmadParams(32, 7, 64, 0, false, true));
    shape.SetN(48);
    Mmad(At<float>(CO1), At<half>(A2), At<half>(B2), shape);
    Store(32, 48);
  });
  ExpectSums(32, 48, 64, Rows(a, 64), Rows(b, 64));
}

TEST_F(NewerCube, ColumnsBecomeStrips) {
  const auto check = [&]<class T, class Sum>(T, Sum) {
    Draw<T>();
    ExpectSilent([&] {
      DataCopy(At<T>(A1), Gm<T>(a), Dn2NzParams(1, 20, 37, 0, 23, 32, 1, 0));
      DataCopy(At<T>(B1, kB), Gm<T>(b), Nd2NzParams(1, 16, 37, 0, 37, 16, 1, 0));
      Order<MTE2_MTE1>();
      LoadA<T>(20, 37);
      LoadB<T>(16, 37);
      Order<MTE1_M>();
      Multiply<T, Sum>(20, 16, 37);
      Store<Sum>(20, 16);
    });
    ExpectSums<Sum>(20, 16, 37, [&](int row, int p) { return Rows<T>(a, 23)(p, row); }, Rows<T>(b, 37));
  };
  check(int8_t{}, 0);
  check(half{}, 0.0F);
  check(0.0F, 0.0F);
}

TEST_F(NewerCube, EachScaleCoversThirtyTwoElements) {
  constexpr int kM = 32, kN = 48, kK = 128, kScales = 1 << 15;
  using Fp8 = fp8_e4m3fn_t;
  Draw<Fp8>();
  for (int i = 0; i < kN * kK / 32; ++i) Host<uint8_t>(a)[kScales + i] = 126 + i * i % 5;
  ExpectSilent([&] {
    CopyIn<Fp8>(kM, kN, kK);
    DataCopy(At<uint8_t>(A1, kScales), Gm<uint8_t>(a)[kScales], kN * kK / 32);
    Order<MTE2_MTE1>();
    const LocalTensor<fp8_e8m0_t> scales = At<fp8_e8m0_t>(A1, kScales);
    LoadData(At<Fp8>(A2), At<Fp8>(A1), scales, {0, 0, 2, 4, 2, 2, false, 0}, {0, 0, 2, 2, 2, 2});
    LoadData(At<Fp8>(B2), At<Fp8>(B1, kB), scales, {0, 0, 3, 4, 3, 3, false, 0}, {0, 0, 3, 2, 2, 2});
    Order<MTE1_M>();
    MmadMx(At<float>(CO1), At<Fp8>(A2), At<Fp8>(B2), MmadParams(kM, kN, kK, 0, false, true));
    PipeBarrier<PIPE_M>();
    Mmad(At<float>(CO1), At<mx_fp8_e4m3_t>(A2), At<mx_fp8_e4m3_t>(B2), MmadParams(kM, kN, kK, 0, false, false));
    Store(kM, kN);
  });
  const auto scaled = [&](std::vector<std::byte>& bytes) {
    return [&](int line, int p) {
      const int at = (line / 16 * 2 + p / 64) * 32 + line % 16 * 2 + p / 32 % 2;
      return std::ldexp(static_cast<float>(Rows<Fp8>(bytes, kK)(line, p)), Host<uint8_t>(a)[kScales + at] - 127);
    };
  };
  ExpectSums(kM, kN, kK, [&](int row, int p) { return 2 * scaled(a)(row, p); }, scaled(b));
}

// It goes from GM through L1 to the second UB, and back in strips.
TEST_F(NewerCube, RowsPassBetweenL1AndEitherUb) {
  group = kMixed;
  Draw<half>();
  ExpectSilent([&] {
    if (OnCube()) {
      asc_copy_gm2l1_align(reinterpret_cast<half*>(asc_get_phy_buf_addr(4096)), Host<half>(a), 16, 48, 0, 0, false, 0,
                           48, 96);
      DataCopy(At<half>(B1, kB), Gm<half>(b), Nd2NzParams(1, 16, 24, 0, 24, 16, 1, 0));
      Fill(At<half>(A1, 4096 + 64), InitConstValueParams<half>(16, 1, 2, 0));
      Order<MTE2_MTE1>();
      DataCopyL1ToUB<half, 1>(At<half>(VECIN), At<half>(A1, 4096), 16 * 48);
      CrossCoreSetFlag<4, PIPE_MTE1>(16);
      CrossCoreWaitFlag<4, PIPE_MTE1>(17);
      LoadA(16, 24);
      LoadB(16, 24);
      Order<MTE1_M>();
      Multiply(16, 16, 24);
      Store(16, 16);
    } else if (GetSubBlockIdx() == 1) {
      CrossCoreWaitFlag<4, PIPE_MTE3>(0);
      DataCopyPad(At<half>(A1), At<half>(VECIN), DataCopyExtParams(16, 48, 1, 0, 0),
                  Nd2NzParams(1, 16, 24, 0, 24, 16, 1, 0));
      CrossCoreSetFlag<4, PIPE_MTE3>(1);
    }
  });
  ExpectSums(16, 16, 24, Rows(a, 24), Rows(b, 24));
}

TEST_F(NewerCube, WhatIsNotModelledIsNamed) {
  const auto refusal = [&](const std::function<void()>& body) -> std::string {
    try {
      Run(body);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_THAT(refusal([] { LoadData(At<half>(A2), At<half>(A1), LoadData3DParamsV1<half>()); }),
              ::testing::HasSubstr("LoadData3DParamsV1"));
  FixpipeParamsC310<> leaky(16, 16, 16, 16);
  leaky.preReluMode = ReluMode::SCALAR_RELU;
  EXPECT_THAT(refusal([&] { Fixpipe(Gm<float>(c), At<float>(CO1), leaky); }), ::testing::HasSubstr("leaky"));
}

}  // namespace
}  // namespace aicsim::testing
