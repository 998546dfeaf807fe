// A whole kernel from an elementwise body, under any plan. A body works on one vector of each tensor:
//
//   struct Scale {
//     using Inputs = std::tuple<float, float>;
//     using Outputs = std::tuple<float>;
//     static constexpr tiling::Work kWork = {/*lanes=*/64, /*cycles=*/2};
//     __simd_callee__ void operator()(RegTensor<float>& z, RegTensor<float>& x, RegTensor<float>& y, MaskReg& all) {
//       Reg::Mul(z, x, y, all);
//     }
//   };
//
// It is constructed inside the vector function, so its members can be constants in registers. It must leave its inputs
// as they are, since one may be held from trip to trip. `all` enables every byte: lanes past the valid elements hold
// junk, which never reaches GM. lanes.h says where elements of each width lie.
#pragma once

#include <tuple>
#include <utility>

#include "kernels/ascend950/lanes.h"
#include "kernels/ascend950/nest.h"
#include "kernels/schedule/tile_loop.h"

namespace aicsim::kernels {

template <class Body, class Inputs = typename Body::Inputs, class Outputs = typename Body::Outputs>
class Elementwise;

template <class Body, class... In, class... Out>
class Elementwise<Body, std::tuple<In...>, std::tuple<Out...>> {
 public:
  // For the host: what to hand to the planner, given each input's shape.
  static tiling::Problem Describe(const std::array<tiling::Shape, sizeof...(In)>& shapes,
                                  const tiling::Machine& machine = {}) {
    tiling::Problem problem{{}, {sizeof(Out)...}, Body::kWork, machine};
    for (size_t i = 0; i < shapes.size(); ++i) problem.inputs.push_back({kBytes[i], shapes[i], {}});
    return problem;
  }

  // The kernel. Launch it on plan.cores blocks.
  __aicore__ static void Run(const tiling::Plan& plan, const Addresses& tensors) {
    RunWith(plan, tensors, plan.choice.unroll == 4 ? Loops<4> : plan.choice.unroll == 2 ? Loops<2> : Loops<1>);
  }
  // The same, and quicker to compile, where the plan's unrolling is known.
  template <int kUnroll>
  __aicore__ static void RunUnrolled(const tiling::Plan& plan, const Addresses& tensors) {
    RunWith(plan, tensors, Loops<kUnroll>);
  }

  // The vector work on one tile that is already in UB.
  __aicore__ static void Compute(const Tile& tile, Walk walk) { RunNests(tile, kBytes, kLanes, walk, Loops<1>); }

 private:
  static constexpr int kLanes = Body::kWork.lanes;
  static constexpr int kBytes[] = {sizeof(In)..., sizeof(Out)...};

  __aicore__ static void RunWith(const tiling::Plan& plan, const Addresses& tensors, void (*function)(const Nest&)) {
    const CastsChooseSaturation casts;
    const Walk walk = plan.walks_down()                                     ? Walk::kDown
                      : plan.choice.schedule == tiling::Schedule::kLongRows ? Walk::kAlong
                                                                            : Walk::kFlat;
    for (TileLoop loop(plan, tensors); loop.Next();) RunNests(loop.tile(), kBytes, kLanes, walk, function);
  }

  // The branches on an access do not depend on a loop counter, so the compiler can take them out of the loops.
  template <bool kHeld, class T, class Register>
  __simd_callee__ static void Load(Register& vector, Access access, __ubuf__ T* from) {
    if (access == (kHeld ? Access::kHeld : Access::kStream)) {
      LoadLanes<kLanes>(vector, from);
    } else if (access == (kHeld ? Access::kHeldOne : Access::kStreamOne)) {
      LoadOne<kLanes>(vector, from);
    }
  }

  template <int kUnroll>
  __aicore__ static void Loops(const Nest& nest) {
    if (nest.trips % kUnroll != 0) return Loops<1>(nest);  // A remainder would undo the gain.
    VectorFunction<kUnroll>(nest, std::index_sequence_for<In...>(), std::index_sequence_for<Out...>());
  }

  template <int kUnroll, size_t... kIn, size_t... kOut>
  __simd_vf__ static void VectorFunction(const Nest nest, std::index_sequence<kIn...>, std::index_sequence<kOut...>) {
    const std::array<Nest::Operand, sizeof...(In)> from = {nest.operands[kIn]...};
    const std::array<Nest::Operand, sizeof...(Out)> to = {nest.operands[sizeof...(In) + kOut]...};
    const uint16_t trips = nest.trips;
    std::tuple<Vector<In, kLanes>...> in;
    std::tuple<Vector<Out, kLanes>...> out;
    MaskReg all = Reg::CreateMask<uint8_t>();
    Body body;
    for (uint16_t plane = 0; plane < nest.planes; ++plane) {
      uint32_t lanes_left = nest.lanes_left;
      for (uint16_t line = 0; line < nest.lines; ++line) {
        MaskReg valid = Reg::UpdateMask<Lane<kLanes>>(lanes_left);
        (Load<true>(std::get<kIn>(in), from[kIn].access, from[kIn].template At<In>(plane, line, 0)), ...);
#pragma unroll kUnroll
        for (uint16_t trip = 0; trip < trips; ++trip) {
          (Load<false>(std::get<kIn>(in), from[kIn].access, from[kIn].template At<In>(plane, line, trip)), ...);
          body(std::get<kOut>(out)..., std::get<kIn>(in)..., all);
          (StoreLanes<kLanes>(to[kOut].template At<Out>(plane, line, trip), std::get<kOut>(out), valid), ...);
        }
      }
    }
  }
};

// The types of a body that takes two tensors of T and gives one.
template <class T>
struct BinaryBody {
  using Inputs = std::tuple<T, T>;
  using Outputs = std::tuple<T>;
};

}  // namespace aicsim::kernels
