// The softmax_rows family: eight ways to normalise rows of 2048 floats.
#pragma once

#include <limits>
#include <utility>

#include "tools/dev/calibrate/kernels/streaming.h"

namespace aicsim::calibrate {
inline namespace AICSIM_ARCH {
namespace softmax {

using Vector = Reg::RegTensor<float>;
using Floats = __ubuf__ float*;

constexpr uint32_t kColumns = 2048, kLanes = 64;
constexpr uint16_t kSteps = kColumns / kLanes;
constexpr uint32_t kScalarPitch = 8;  // Each row's maximum and sum have a block of their own.
constexpr float kLowest = std::numeric_limits<float>::lowest();
constexpr auto kMerging = Reg::MaskMergeMode::MERGING;

// Calls `step` with 0 up to kWays, in straight-line code, so that the ways interleave instruction by instruction.
template <int kWays, class Step>
__simd_callee__ inline void Each(Step step) {
  step(0);
  if constexpr (kWays == 2) step(1);
}

// The work of a loop's step on one or two vectors: of two rows, or with `kFold` of one row.
template <int kWays, bool kFold = false>
struct Ways {
  static constexpr uint16_t kTrips = kFold ? kSteps / kWays : kSteps;
  static constexpr int kRows = kFold ? 1 : kWays;

  __simd_callee__ static Floats At(Floats rows, int way, uint16_t step) {
    return rows + (kFold ? (kWays * step + way) * kLanes : way * kColumns + step * kLanes);
  }

  __simd_callee__ static void Maxima(Floats x, Vector* most, Reg::MaskReg& all) {
    Vector in[kWays];
    uint32_t left = kColumns;
    Each<kWays>([&](int w) { Reg::Duplicate(most[w], kLowest); });
    for (uint16_t step = 0; step < kTrips; ++step) {
      Reg::MaskReg mask = Reg::UpdateMask<float>(left);
      Each<kWays>([&](int w) { Reg::LoadAlign(in[w], At(x, w, step)); });
      Each<kWays>([&](int w) { Reg::Max<float, kMerging>(most[w], most[w], in[w], mask); });
    }
    if constexpr (kFold) Reg::Max(most[0], most[0], most[1], all);
    Each<kRows>([&](int w) { Reg::Reduce<Reg::ReduceType::MAX>(most[w], most[w], all); });
  }

  template <bool kStores>
  __simd_callee__ static void Sums(Floats x, Floats y, Vector* most, Vector* sum, Reg::MaskReg& all) {
    Vector e[kWays];
    uint32_t left = kColumns;
    Each<kWays>([&](int w) { Reg::Duplicate(sum[w], 0.0F); });
    for (uint16_t step = 0; step < kTrips; ++step) {
      Reg::MaskReg mask = Reg::UpdateMask<float>(left);
      Exponentials(x, step, most, e, mask);
      if constexpr (kStores) Each<kWays>([&](int w) { Reg::StoreAlign(At(y, w, step), e[w], mask); });
      Each<kWays>([&](int w) { Reg::Add<float, kMerging>(sum[w], sum[w], e[w], mask); });
    }
    if constexpr (kFold) Reg::Add(sum[0], sum[0], sum[1], all);
    Each<kRows>([&](int w) { Reg::Reduce<Reg::ReduceType::SUM>(sum[w], sum[w], all); });
  }

  __simd_callee__ static void Exponentials(Floats x, uint16_t step, Vector* most, Vector* e, Reg::MaskReg& mask) {
    Each<kWays>([&](int w) { Reg::LoadAlign(e[w], At(x, w, step)); });
    Each<kWays>([&](int w) { Reg::Sub(e[w], e[w], most[kFold ? 0 : w], mask); });
    Each<kWays>([&](int w) { Reg::Exp(e[w], e[w], mask); });
  }

  // Of the exponentials in `y`, or with `kRecomputes` of those worked out again from `x`.
  template <bool kRecomputes>
  __simd_callee__ static void Quotients(Floats x, Floats y, Vector* most, Vector* sum) {
    Vector e[kWays];
    uint32_t left = kColumns;
    for (uint16_t step = 0; step < kTrips; ++step) {
      Reg::MaskReg mask = Reg::UpdateMask<float>(left);
      if constexpr (kRecomputes) {
        Exponentials(x, step, most, e, mask);
      } else {
        Each<kWays>([&](int w) { Reg::LoadAlign(e[w], At(y, w, step)); });
      }
      Each<kWays>([&](int w) { Reg::Div(e[w], e[w], sum[w], mask); });
      Each<kWays>([&](int w) { Reg::StoreAlign(At(y, w, step), e[w], mask); });
    }
  }

  __simd_callee__ static void StoreScalars(Floats to, Vector* values) {
    Each<kRows>([&](int w) {
      Reg::UnalignRegForStore pending;
      Floats at = to + w * kScalarPitch;
      Reg::StoreUnAlign(at, values[w], pending, 1);
      Reg::StoreUnAlignPost(at, pending, 0);
    });
  }
  __simd_callee__ static void LoadScalars(Floats from, Vector* values) {
    Each<kRows>([&](int w) { Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(values[w], from + w * kScalarPitch); });
  }
};

template <class W>
__simd_vf__ void FindMaxima(Floats x, Floats maxima) {
  Vector most[2];
  Reg::MaskReg all = Reg::CreateMask<float>();
  W::Maxima(x, most, all);
  W::StoreScalars(maxima, most);
}

template <class W>
__simd_vf__ void SumExponentials(Floats x, Floats y, Floats maxima, Floats sums) {
  Vector most[2], sum[2];
  Reg::MaskReg all = Reg::CreateMask<float>();
  W::LoadScalars(maxima, most);
  W::template Sums<true>(x, y, most, sum, all);
  W::StoreScalars(sums, sum);
}

template <class W>
__simd_vf__ void Normalise(Floats y, Floats sums) {
  Vector sum[2];
  W::LoadScalars(sums, sum);
  W::template Quotients<false>(y, y, sum, sum);
}

template <class W>
__aicore__ inline void InThreeFunctions(Floats x, Floats y, Floats scratch) {
  const Floats sums = scratch + 2 * kScalarPitch;
  asc_vf_call<FindMaxima<W>>(x, scratch);
  asc_vf_call<SumExponentials<W>>(x, y, scratch, sums);
  asc_vf_call<Normalise<Ways<W::kRows>>>(y, sums);
}

template <bool kRecomputes>
__simd_vf__ void InOneFunction(Floats x, Floats y) {
  Vector most[2], sum[2];
  Reg::MaskReg all = Reg::CreateMask<float>();
  Ways<2>::Maxima(x, most, all);
  Each<2>([&](int w) { Reg::Duplicate(most[w], most[w], all); });
  Ways<2>::Sums<!kRecomputes>(x, y, most, sum, all);
  Each<2>([&](int w) { Reg::Duplicate(sum[w], sum[w], all); });
  if constexpr (!kRecomputes) Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
  Ways<2>::Quotients<kRecomputes>(x, y, most, sum);
}

__aicore__ inline void InMemory(const LocalTensor<float>& x, const LocalTensor<float>& y,
                                const LocalTensor<float>& scratch) {
  ReduceMax(scratch, x, scratch[kScalarPitch], kColumns);
  PipeBarrier<PIPE_V>();
  Adds(x, x, -scratch.GetValue(0), kColumns);
  PipeBarrier<PIPE_V>();
  Exp(y, x, kColumns);
  PipeBarrier<PIPE_V>();
  ReduceSum(scratch, y, scratch[kScalarPitch], kColumns);
  PipeBarrier<PIPE_V>();
  Muls(y, y, 1 / scratch.GetValue(0), kColumns);
  PipeBarrier<PIPE_V>();
}

enum class Way { kInMemory, kOneRow, kFolded, kTwoRows, kLoadsAhead, kRecomputes, kOneFunction };

template <Way kWay, uint32_t kRows>
__global__ __vector__ void Kernel(GM_ADDR from, GM_ADDR to) {
  constexpr uint32_t kCoreRows = 8, kTile = kRows * kColumns, kTileBytes = kTile * sizeof(float);
  constexpr uint32_t kAtOnce = kWay <= Way::kFolded ? kColumns : 2 * kColumns;
  const uint32_t first = GetBlockIdx() * (kCoreRows * kColumns * sizeof(float));
  const GlobalTensor<float> in = InGm<float>(from + first), out = InGm<float>(to + first);
  const DataCopyExtParams shape(kRows, kColumns * sizeof(float), 0, 0, 0);
  const auto run = [&](auto ub) {
    ForEachTile<2, kWay == Way::kLoadsAhead>(
        kCoreRows / kRows,
        [&](uint32_t tile, uint32_t set) {
          DataCopyPad(ub(set), in[tile * kTile], shape, DataCopyPadExtParams<float>(false, 0, 0, 0));
        },
        [&](uint32_t /*tile*/, uint32_t set) {
          for (uint32_t at = 0; at < kTile; at += kAtOnce) {
            const LocalTensor<float> x_row = ub(set)[at], y_row = ub(2 + set)[at];
            const auto x = (Floats)x_row.GetPhyAddr(), y = (Floats)y_row.GetPhyAddr();
            const auto scratch = (Floats)ub(4).GetPhyAddr();
            if constexpr (kWay == Way::kInMemory) {
              InMemory(x_row, y_row, ub(4));
            } else if constexpr (kWay == Way::kRecomputes || kWay == Way::kOneFunction) {
              asc_vf_call<InOneFunction<kWay == Way::kRecomputes>>(x, y);
            } else {
              InThreeFunctions<Ways<kWay == Way::kOneRow ? 1 : 2, kWay == Way::kFolded>>(x, y, scratch);
            }
          }
        },
        [&](uint32_t tile, uint32_t set) { DataCopyPad(out[tile * kTile], ub(2 + set), shape); });
  };
  if constexpr (kWay == Way::kInMemory) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffers[5];
    for (TBuf<TPosition::VECCALC>& buffer : buffers) pipe.InitBuffer(buffer, kTileBytes);
    run([&](uint32_t slot) { return buffers[slot].template Get<float>(); });
  } else {
    run([](uint32_t slot) { return InUb<float>(slot * kTileBytes, kTile); });
  }
}

inline Body SoftmaxFamily(const Job& job) {
  const std::map<std::string, void (*)(GM_ADDR, GM_ADDR)> kernels = {
      {"membase", Kernel<Way::kInMemory, 2>},     {"vf_fused", Kernel<Way::kOneRow, 2>},
      {"binary_fold", Kernel<Way::kFolded, 2>},   {"multi_row", Kernel<Way::kTwoRows, 2>},
      {"pipeline", Kernel<Way::kLoadsAhead, 2>},  {"bigtile", Kernel<Way::kTwoRows, 4>},
      {"merged_vf", Kernel<Way::kRecomputes, 4>}, {"merged_vf_direct", Kernel<Way::kOneFunction, 4>}};
  return [kernel = kernels.at(job.params.at("compute")), gm = job.tensors] { kernel(gm[0], gm[2]); };
}

}  // namespace softmax
}  // namespace AICSIM_ARCH
}  // namespace aicsim::calibrate
