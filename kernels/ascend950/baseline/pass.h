// The vendor's way to run a graph: each step is a vector function of its own, which reads and writes whole tiles.
#pragma once

#include <tuple>

#include "kernels/ascend950/lanes.h"
#include "kernels/schedule/tile.h"

namespace aicsim::kernels::baseline {

// The predicate of one vector, as it lies in UB.
struct StoredMask {
  uint8_t bits[tiling::kBlockBytes];
};

// One tile, and the register that holds its current vector.
template <class T, int kLanes>
struct Port {
  __simd_callee__ explicit Port(__ubuf__ T* first) : tile(first) {}
  __simd_callee__ void Load(uint16_t i) { LoadLanes<kLanes>(value, tile + i * kLanes); }
  __simd_callee__ void Store(uint16_t i, MaskReg& mask) { StoreLanes<kLanes>(tile + i * kLanes, value, mask); }

  __ubuf__ T* tile;
  Vector<T, kLanes> value;
};

template <int kLanes>
struct Port<StoredMask, kLanes> {
  __simd_callee__ explicit Port(__ubuf__ StoredMask* first) : tile(first) {}
  __simd_callee__ void Load(uint16_t i) { Reg::LoadAlign(value, tile[i].bits); }
  __simd_callee__ void Store(uint16_t i, MaskReg&) { Reg::StoreAlign(tile[i].bits, value); }

  __ubuf__ StoredMask* tile;
  MaskReg value;
};

template <int kLanes, class Step, class Out, class... In>
__simd_vf__ inline void PassFunction(uint32_t count, Step step, __ubuf__ Out* result, __ubuf__ In*... operands) {
  const uint16_t vectors = tiling::CeilDiv(count, kLanes);
  Port<Out, kLanes> out(result);
  std::tuple<Port<In, kLanes>...> ports(operands...);
  for (uint16_t i = 0; i < vectors; ++i) {
    MaskReg mask = Reg::UpdateMask<Lane<kLanes>>(count);
    std::apply([&](auto&... in) { (in.Load(i), ..., step(mask, out.value, in.value...)); }, ports);
    out.Store(i, mask);
  }
}

// How many elements a pass has, and the line that asks for it: each such line is code that a core must fetch.
struct Extent {
  Extent(uint32_t count, isa::Site site = isa::Site::Here()) : count(count), site(site) {}

  uint32_t count;
  isa::Site site;
};

// step(mask, result, operands...) for each vector. The vendor holds a mutex for each of the tiles meanwhile. The tile
// loop's flags order the pipes here, but in a long graph the locks fill the vector pipe's queue and delay the next
// copy.
template <int kLanes, class Step, class Out, class... In>
__aicore__ inline void Pass(Extent extent, Step step, __ubuf__ Out* result, __ubuf__ In*... operands) {
  constexpr int kTiles = 1 + sizeof...(In);
  for (int id = 0; id < kTiles; ++id) AscendC::Mutex::Lock<PIPE_V>(id);
  {
    const isa::VectorScope scope(extent.site);
    PassFunction<kLanes>(extent.count, step, result, operands...);
  }
  for (int id = 0; id < kTiles; ++id) AscendC::Mutex::Unlock<PIPE_V>(id);
}

template <class To, class From>
__aicore__ inline void CastPass(uint32_t count, __ubuf__ To* to, __ubuf__ From* from) {
  constexpr int kLanes = tiling::kVectorBytes / (sizeof(To) > sizeof(From) ? sizeof(To) : sizeof(From));
  Pass<kLanes>(count, [](MaskReg& mask, auto& z, auto& x) { Convert(z, x, mask); }, to, from);
}

// The vendor's expand-exp-dif on one tile. bfloat16 takes three float32 temporaries.
template <class T>
__aicore__ void ExpDifTile(const Tile& tile);

}  // namespace aicsim::kernels::baseline
