// Loads and stores that give every element a lane of one width, whatever its type.
//
// A narrower element sits in the low bytes of its lane, where a Cast with RegLayout::ZERO looks for it and leaves it.
// An element twice as wide takes a pair of registers: the low halves, or real parts, in the first.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernel_operator.h"

namespace aicsim::kernels {

namespace Reg = AscendC::Reg;
using AscendC::CMPMODE;
using AscendC::RoundMode;
using Reg::MaskReg;
using Reg::RegTensor;

template <class T>
using RegPair = RegTensor<T, Reg::RegTraitNumTwo>;

// The unsigned type of one of a vector's `kLanes` lanes.
template <int kLanes>
using Lane = std::conditional_t<kLanes == 64, uint32_t, std::conditional_t<kLanes == 128, uint16_t, uint8_t>>;

template <class T, int kLanes>
using Vector = std::conditional_t<(sizeof(T) > sizeof(Lane<kLanes>)), RegPair<T>, RegTensor<T>>;

// The same register, with its bits read as another type.
template <class T, class Register>
__simd_callee__ inline RegTensor<T>& As(Register& vector) {
  return reinterpret_cast<RegTensor<T>&>(vector);
}

template <int kLanes, class T, class Register>
__simd_callee__ inline void LoadLanes(Register& vector, __ubuf__ T* from) {
  using Reg::LoadDist;
  constexpr size_t kWidening = sizeof(Lane<kLanes>) / sizeof(T);
  constexpr LoadDist kUnpack = sizeof(T) == 1 ? LoadDist::DIST_UNPACK_B8 : LoadDist::DIST_UNPACK_B16;
  constexpr LoadDist kDist = kWidening == 4   ? LoadDist::DIST_UNPACK4_B8
                             : kWidening == 2 ? kUnpack
                                              : LoadDist::DIST_NORM;
  Reg::LoadAlign<T, kDist>(vector, from);
}

// One element, into every lane.
template <int kLanes, class T, class Register>
__simd_callee__ inline void LoadOne(Register& vector, __ubuf__ T* from) {
  using Reg::LoadDist;
  using Half = Lane<kLanes>;
  if constexpr (sizeof(T) > sizeof(Half)) {
    LoadOne<kLanes>(As<Half>(vector.reg[0]), reinterpret_cast<__ubuf__ Half*>(from));
    LoadOne<kLanes>(As<Half>(vector.reg[1]), reinterpret_cast<__ubuf__ Half*>(from) + 1);
  } else {
    constexpr LoadDist kNarrow = sizeof(T) == 1 ? LoadDist::DIST_BRC_B8 : LoadDist::DIST_BRC_B16;
    Reg::LoadAlign<T, sizeof(T) == 4 ? LoadDist::DIST_BRC_B32 : kNarrow>(vector, from);
  }
}

template <int kLanes, class T, class Register>
__simd_callee__ inline void StoreLanes(__ubuf__ T* to, Register& vector, MaskReg& mask) {
  using Reg::StoreDist;
  constexpr size_t kNarrowing = sizeof(Lane<kLanes>) / sizeof(T);
  constexpr StoreDist kPack = sizeof(T) == 1 ? StoreDist::DIST_PACK_B16 : StoreDist::DIST_PACK_B32;
  constexpr StoreDist kDist = kNarrowing == 4   ? StoreDist::DIST_PACK4_B32
                              : kNarrowing == 2 ? kPack
                                                : StoreDist::DIST_NORM;
  Reg::StoreAlign<T, kDist>(to, vector, mask);
}

// The first lane.
template <class T, class Register>
__simd_callee__ inline void StoreOne(__ubuf__ T* to, Register& vector, MaskReg& mask) {
  constexpr Reg::StoreDist kFirst = Reg::StoreDist::DIST_FIRST_ELEMENT_B32;
  if constexpr (sizeof(T) == 8) {
    StoreOne(reinterpret_cast<__ubuf__ uint32_t*>(to), As<uint32_t>(vector.reg[0]), mask);
    StoreOne(reinterpret_cast<__ubuf__ uint32_t*>(to) + 1, As<uint32_t>(vector.reg[1]), mask);
  } else {
    Reg::StoreAlign<T, kFirst>(to, vector, mask);
  }
}

// x * y + z, rounded once.
__simd_callee__ inline void MultiplyAdd(RegTensor<float>& sum, RegTensor<float>& x, RegTensor<float>& y,
                                        RegTensor<float>& z, MaskReg& mask) {
  sum = x;
  Reg::MulDstAdd(sum, y, z, mask);
}

// The casts that bodies use. They do not saturate, as long as bit 60 of the control register is clear.
template <RoundMode kRound, Reg::RegLayout kLayout, Reg::SatMode kSaturation>
inline constexpr Reg::CastTrait kCastTrait = {kLayout, kSaturation, Reg::MaskMergeMode::ZEROING, kRound};

template <RoundMode kRound = RoundMode::CAST_RINT, Reg::RegLayout kLayout = Reg::RegLayout::ZERO, class To, class From>
__simd_callee__ inline void Convert(RegTensor<To>& to, RegTensor<From>& from, MaskReg& mask) {
  constexpr bool kWidens = sizeof(To) > sizeof(From);
  constexpr bool kCanOverflow = sizeof(To) < sizeof(From) || (!kWidens && std::is_integral_v<To>);
  constexpr bool kRounds = !kWidens && !(std::is_integral_v<To> && std::is_integral_v<From>);
  constexpr RoundMode kMode = kRounds ? kRound : RoundMode::UNKNOWN;
  constexpr Reg::RegLayout kPlace = sizeof(To) == sizeof(From) ? Reg::RegLayout::UNKNOWN : kLayout;
  constexpr Reg::SatMode kSaturation = kCanOverflow ? Reg::SatMode::NO_SAT : Reg::SatMode::UNKNOWN;
  Reg::Cast<To, From, kCastTrait<kMode, kPlace, kSaturation>>(to, from, mask);
}

// Applies a float32 operation to 16-bit floats.
template <class T, class Operation>
__simd_callee__ inline void InFloat32(RegTensor<T>& z, RegTensor<T>& x, RegTensor<T>& y, MaskReg& mask,
                                      Operation operation) {
  RegTensor<float> wide_x, wide_y, wide_z;
  Convert(wide_x, x, mask);
  Convert(wide_y, y, mask);
  operation(wide_z, wide_x, wide_y);
  Convert(z, wide_z, mask);
}

// While it lives, each cast's own trait decides whether the cast saturates.
class CastsChooseSaturation {
 public:
  __aicore__ CastsChooseSaturation() : before_(AscendC::GetCtrlSpr<kBit, kBit>()) {
    AscendC::SetCtrlSpr<kBit, kBit>(0);
  }
  __aicore__ ~CastsChooseSaturation() { AscendC::SetCtrlSpr<kBit, kBit>(before_); }

 private:
  static constexpr int kBit = 60;
  int64_t before_;
};

}  // namespace aicsim::kernels
