// The 950's forms of the cube's calls whose parameters are packed as the instructions take them.
#pragma once

#include <cstdint>

#include "isa/api/cube/cube.h"

namespace aicsim::isa::cube {

class PackedWords {
 public:
  void SetConfig0(uint64_t word) { words_[0] = word; }
  void SetConfig1(uint64_t word) { words_[1] = word; }
  uint64_t GetConfig0() const { return words_[0]; }
  uint64_t GetConfig1() const { return words_[1]; }

 protected:
  // The second word's bits are numbered from 64.
  uint64_t Field(int first, int bits) const { return words_[first / 64] << (64 - bits - first % 64) >> (64 - bits); }
  void SetField(int first, int bits, uint64_t value) {
    words_[first / 64] ^= ((Field(first, bits) ^ value) & ~uint64_t{0} >> (64 - bits)) << first % 64;
  }

 private:
  uint64_t words_[2] = {};
};

}  // namespace aicsim::isa::cube

namespace AscendC {

// Each list has a field's name, its name in the plain parameters, its type, its first bit and its width.
#define AICSIM_ACCESSORS(Name, plain, Type, first, bits)       \
  void Set##Name(Type value) { SetField(first, bits, value); } \
  Type Get##Name() const { return static_cast<Type>(Field(first, bits)); }
#define AICSIM_PACK(Name, plain, ...) Set##Name(params.plain);
#define AICSIM_UNPACK(Name, plain, ...) params.plain = Get##Name();
#define AICSIM_PACKED(Class, Plain, FIELDS)                                  \
  struct Class : aicsim::isa::cube::PackedWords {                            \
    Class() : Class(Plain()) {}                                              \
    Class(const Plain& params){FIELDS(AICSIM_PACK)} Plain Unpacked() const { \
      Plain params;                                                          \
      FIELDS(AICSIM_UNPACK)                                                  \
      return params;                                                         \
    }                                                                        \
    FIELDS(AICSIM_ACCESSORS)                                                 \
  };

#define AICSIM_2D_FIELDS(FIELD)                           \
  FIELD(MStartPosition, mStartPosition, uint32_t, 0, 16)  \
  FIELD(KStartPosition, kStartPosition, uint32_t, 16, 16) \
  FIELD(MStep, mStep, uint16_t, 32, 8)                    \
  FIELD(KStep, kStep, uint16_t, 40, 8)                    \
  FIELD(SrcStride, srcStride, int16_t, 64, 16)            \
  FIELD(DstStride, dstStride, uint16_t, 80, 16)
#define AICSIM_3D_FIELDS(FIELD)                            \
  FIELD(KExtension, kExtension, uint16_t, 0, 16)           \
  FIELD(MExtension, mExtension, uint16_t, 16, 16)          \
  FIELD(KStartPt, kStartPt, uint16_t, 32, 16)              \
  FIELD(MStartPt, mStartPt, uint16_t, 48, 16)              \
  FIELD(StrideW, strideW, uint8_t, 64, 6)                  \
  FIELD(StrideH, strideH, uint8_t, 70, 6)                  \
  FIELD(FilterW, filterW, uint8_t, 76, 8)                  \
  FIELD(FilterH, filterH, uint8_t, 84, 8)                  \
  FIELD(DilationFilterW, dilationFilterW, uint8_t, 92, 8)  \
  FIELD(DilationFilterH, dilationFilterH, uint8_t, 100, 8) \
  FIELD(FilterSizeW, filterSizeW, bool, 108, 1)            \
  FIELD(FilterSizeH, filterSizeH, bool, 109, 1)            \
  FIELD(Transpose, enTranspose, bool, 110, 1)              \
  FIELD(FMatrixCtrl, fMatrixCtrl, bool, 111, 1)            \
  FIELD(ChannelSize, channelSize, uint16_t, 112, 16)
// The page gives the order and the widths. The places of the last four are assumed.
#define AICSIM_MMAD_FIELDS(FIELD)                  \
  FIELD(M, m, uint16_t, 0, 12)                     \
  FIELD(K, k, uint16_t, 12, 12)                    \
  FIELD(N, n, uint16_t, 24, 12)                    \
  FIELD(UnitFlag, unitFlag, uint8_t, 55, 2)        \
  FIELD(DisableGemv, disableGemv, bool, 61, 1)     \
  FIELD(CmatrixSource, cmatrixSource, bool, 62, 1) \
  FIELD(CmatrixInitVal, cmatrixInitVal, bool, 63, 1)

AICSIM_PACKED(PackedWindow, LoadData2DParamsV2, AICSIM_2D_FIELDS)
AICSIM_PACKED(Load3DBitModeParam, aicsim::isa::cube::Unfolding, AICSIM_3D_FIELDS)
AICSIM_PACKED(MmadBitModeParams, MmadParams, AICSIM_MMAD_FIELDS)

#undef AICSIM_MMAD_FIELDS
#undef AICSIM_3D_FIELDS
#undef AICSIM_2D_FIELDS
#undef AICSIM_PACKED
#undef AICSIM_UNPACK
#undef AICSIM_PACK
#undef AICSIM_ACCESSORS

class Load2DBitModeParam : public PackedWindow {
 public:
  Load2DBitModeParam(const LoadData2DParamsV2& params = {}) : PackedWindow(params), turns_(params.ifTranspose) {}
  void SetIfTranspose(bool turns) { turns_ = turns; }
  bool GetIfTranspose() const { return turns_; }

 private:
  bool turns_;
};

struct SetFMatrixBitModeParams : aicsim::isa::cube::PackedWords {
  SetFMatrixBitModeParams(const aicsim::isa::cube::Unfolding& params = {}) {
    SetL1H(params.l1H);
    SetL1W(params.l1W);
    SetPadList(params.padList);
  }
  void SetL1H(uint16_t height) { SetField(0, 16, height); }
  void SetL1W(uint16_t width) { SetField(16, 16, width); }
  void SetPadList(const uint8_t pads[4]) {
    for (int i = 0; i < 4; ++i) SetField(32 + 8 * i, 8, pads[i]);
  }
};

// The calls take their parameters by deduction, so that a braced list means the plain ones.
#define AICSIM_TAKES(Class) class Params, std::enable_if_t<std::is_same_v<Params, Class>, int> = 0

inline void SetFmatrix(const SetFMatrixBitModeParams& params, FmatrixMode side, AICSIM_SITE) {
  RunningCubeModes(site).SetImage(static_cast<int>(side), params.GetConfig0());
}
template <TPosition, TPosition, class T, AICSIM_TAKES(Load2DBitModeParam)>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, AICSIM_SITE) {
  LoadData2DParamsV2 plain = params.Unpacked();
  plain.ifTranspose = params.GetIfTranspose();
  LoadData(dst, src, plain, site);
}
template <TPosition, TPosition, class T, AICSIM_TAKES(Load3DBitModeParam)>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, AICSIM_SITE) {
  aicsim::isa::cube::LoadUnfolded({"LoadData", site}, dst, src, params.Unpacked());
}

#define AICSIM_MMAD(Name)                                                                                             \
  template <class T, class A, class B, AICSIM_TAKES(MmadBitModeParams)>                                               \
  void Name(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const Params& params,          \
            AICSIM_SITE) {                                                                                            \
    Name(c, a, b, params.Unpacked(), site);                                                                           \
  }                                                                                                                   \
  template <class T, class A, class B, class Bias, AICSIM_TAKES(MmadBitModeParams)>                                   \
  void Name(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const LocalTensor<Bias>& bias, \
            const Params& params, AICSIM_SITE) {                                                                      \
    Name(c, a, b, bias, params.Unpacked(), site);                                                                     \
  }
AICSIM_MMAD(Mmad)
AICSIM_MMAD(MmadMx)
#undef AICSIM_MMAD
#undef AICSIM_TAKES

}  // namespace AscendC
