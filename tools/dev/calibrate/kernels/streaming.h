// The calibration kernels that run on both chips, and the tile loop that most families share.
#pragma once

#include "isa/include/kernel_operator.h"
#include "tools/dev/calibrate/kernels/job.h"

namespace aicsim::calibrate {
inline namespace AICSIM_ARCH {

using namespace AscendC;

template <class T>
__aicore__ inline GlobalTensor<T> InGm(GM_ADDR address, bool bypass_l2 = false) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  if (bypass_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
  return tensor;
}

template <class T>
__aicore__ inline LocalTensor<T> InUb(uint32_t address, uint32_t count) {
  return LocalTensor<T>(TPosition::VECCALC, address, count);
}

__aicore__ constexpr uint32_t Least(uint32_t a, uint32_t b) { return a < b ? a : b; }

// Each stage is called with the tile and its set of buffers. With kLoadAhead, the next tile's load is issued before the
// wait for this one's.
template <uint32_t kSets, bool kLoadAhead = false, class Load, class Compute, class Store>
__aicore__ inline void ForEachTile(uint32_t tiles, Load load, Compute compute, Store store) {
  const auto bring = [&](uint32_t tile) {
    const uint32_t set = tile & (kSets - 1);
    WaitFlag<HardEvent::V_MTE2>(set);
    load(tile, set);
    SetFlag<HardEvent::MTE2_V>(set);
  };
  SetFlag<HardEvent::V_MTE2>(0);
  SetFlag<HardEvent::MTE3_V>(0);
  if constexpr (kSets == 2) {
    SetFlag<HardEvent::V_MTE2>(1);
    SetFlag<HardEvent::MTE3_V>(1);
  }
  if constexpr (kLoadAhead) bring(0);
  for (uint32_t tile = 0; tile < tiles; ++tile) {
    if constexpr (kLoadAhead) {
      if (tile + 1 < tiles) bring(tile + 1);
    } else {
      bring(tile);
    }
    const uint32_t set = tile & (kSets - 1);
    WaitFlag<HardEvent::MTE2_V>(set);
    WaitFlag<HardEvent::MTE3_V>(set);
    compute(tile, set);
    SetFlag<HardEvent::V_MTE2>(set);
    SetFlag<HardEvent::V_MTE3>(set);
    WaitFlag<HardEvent::V_MTE3>(set);
    store(tile, set);
    SetFlag<HardEvent::MTE3_V>(set);
  }
  WaitFlag<HardEvent::V_MTE2>(0);
  WaitFlag<HardEvent::MTE3_V>(0);
  if constexpr (kSets == 2) {
    WaitFlag<HardEvent::V_MTE2>(1);
    WaitFlag<HardEvent::MTE3_V>(1);
  }
  PipeBarrier<PIPE_ALL>();
}

// The region lies between the launch's two readings of the clock.
template <class Work>
__aicore__ inline void TimeRegion(uint32_t calls, Work work) {
  PipeBarrier<PIPE_ALL>();
  GetSystemCycle();
  for (uint32_t call = 0; call < calls; ++call) work();
  PipeBarrier<PIPE_ALL>();
  GetSystemCycle();
}

// ---- add

constexpr uint32_t kSide = 8192;

struct AddPlan {
  uint32_t rows, longer_cores;  // So many cores take one row more.
  uint32_t tile;                // In elements.
  uint32_t slots[2][3];         // By set: the UB addresses of x, y and z.
  bool bypass_l2;
};

enum class Adder { kVector, kScalar };

template <uint32_t kSets, class Compute>
__aicore__ inline void AddTiles(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddPlan& plan, Compute compute) {
  const uint32_t core = GetBlockIdx(), size = plan.tile;
  const uint32_t first = (plan.rows * core + Least(core, plan.longer_cores)) * kSide * sizeof(half);
  const uint32_t total = (plan.rows + (core < plan.longer_cores ? 1 : 0)) * kSide;
  const GlobalTensor<half> in_x = InGm<half>(x + first, plan.bypass_l2), in_y = InGm<half>(y + first, plan.bypass_l2);
  const GlobalTensor<half> out = InGm<half>(z + first);
  const auto ub = [&](uint32_t set, int tensor) { return InUb<half>(plan.slots[set][tensor], size); };
  uint32_t start = 0, count = 0;
  ForEachTile<kSets>((total + size - 1) / size,
                     [&](uint32_t tile, uint32_t set) {
                       start = tile * size;
                       count = Least(size, total - start);
                       DataCopy(ub(set, 0), in_x[start], count);
                       DataCopy(ub(set, 1), in_y[start], count);
                     },
                     [&](uint32_t /*tile*/, uint32_t set) { compute(ub(set, 2), ub(set, 0), ub(set, 1), count); },
                     [&](uint32_t /*tile*/, uint32_t set) { DataCopy(out[start], ub(set, 2), count); });
}

template <uint32_t kSets, Adder kAdder>
__global__ __vector__ void AddKernel(GM_ADDR x, GM_ADDR y, GM_ADDR z, AddPlan plan) {
  using Tile = const LocalTensor<half>&;
  AddTiles<kSets>(x, y, z, plan, [](Tile sum, Tile a, Tile b, uint32_t count) {
    if constexpr (kAdder == Adder::kVector) {
      Add(sum, a, b, count);
    } else {
      for (uint32_t i = 0; i < count; ++i) {
        sum.SetValue(i, static_cast<half>(static_cast<float>(a.GetValue(i)) + static_cast<float>(b.GetValue(i))));
      }
    }
  });
}

inline AddPlan PlanOfAdd(const Job& job, uint32_t tile, uint32_t slot, bool bypass_l2) {
  const uint32_t rows = kSide / job.Number("shrunk_by"), cores = job.Number("cores");
  if (job.Is("ub_layout", "staggered")) {
    return {rows / cores, rows % cores, tile, {{0, 32512, 131072}, {65536, 98048, 163584}}, bypass_l2};
  }
  return {rows / cores, rows % cores, tile, {{0, slot, 2 * slot}, {3 * slot, 4 * slot, 5 * slot}}, bypass_l2};
}

inline Body AddFamily(const Job& job) {
  constexpr uint32_t kSlot = __NPU_ARCH__ == 2201 ? 32768 : 43680;
  const uint32_t tile = job.Number("tile_elements");
  const AddPlan plan = PlanOfAdd(job, tile, 2 * tile > kSlot ? 2 * tile : kSlot, job.Is("input_l2", "bypass"));
  const auto kernel = job.Is("compute", "scalar")  ? AddKernel<1, Adder::kScalar>
                      : job.Number("buffers") == 1 ? AddKernel<1, Adder::kVector>
                                                   : AddKernel<2, Adder::kVector>;
  return [=, gm = job.tensors] { kernel(gm[0], gm[1], gm[2], plan); };
}

// ---- data_copy

struct ReadPlan {
  uint32_t columns, tile_rows, tile_columns;
  uint32_t rows;                   // That each core reads.
  uint32_t core_rows, start_rows;  // How far each core's band, and its start within that, lie from the last core's.
  uint32_t part_columns, passes;   // It reads one part of the columns so many times, and then the next.
  bool bypass_l2;
};

// Calls `read` with each tile's corner in GM and its width.
template <class Read>
__aicore__ inline void ReadTiles(GM_ADDR x, const ReadPlan& plan, Read read) {
  const uint32_t core = GetBlockIdx(), columns = plan.columns, rows = plan.rows;
  const uint32_t tile_rows = plan.tile_rows, tile_columns = plan.tile_columns;
  const GlobalTensor<half> band = InGm<half>(x + core * plan.core_rows * columns * sizeof(half), plan.bypass_l2);
  for (uint32_t left = 0; left < columns; left += plan.part_columns) {
    const uint32_t right = left + plan.part_columns;
    for (uint32_t pass = 0; pass < plan.passes; ++pass) {
      for (uint32_t done = 0, row = core * plan.start_rows % rows; done < rows; done += tile_rows) {
        for (uint32_t column = left; column < right; column += tile_columns)
          read(band[row * columns + column], Least(tile_columns, columns - column));
        row = row + tile_rows < rows ? row + tile_rows : 0;
      }
    }
  }
  PipeBarrier<PIPE_ALL>();
}

inline __global__ __vector__ void ReadKernel(GM_ADDR x, ReadPlan plan) {
  const uint32_t rows = plan.tile_rows, columns = plan.columns;
  const LocalTensor<half> tile = InUb<half>(0, rows * plan.tile_columns);
  ReadTiles(x, plan, [&](const GlobalTensor<half>& corner, uint32_t width) {
    DataCopyPad(tile, corner, DataCopyExtParams(rows, width * sizeof(half), (columns - width) * sizeof(half), 0, 0),
                DataCopyPadExtParams<half>(false, 0, 0, 0));
  });
}

inline ReadPlan PlanOfReads(const Job& job) {
  const bool rotated = job.Is("order", "everyone_rotated"), everyone = rotated || job.Is("order", "everyone_in_step");
  const bool quarters = job.Is("order", "four_passes_per_quarter");
  const uint32_t rows = job.Number("shape.0") / (everyone ? 1 : job.Number("cores"));
  return {job.Number("shape.1"),
          job.Number("tile.0"),
          job.Number("tile.1"),
          rows,
          everyone ? 0 : rows,
          rotated ? job.Number("tile.0") : 0,
          job.Number("shape.1") / (quarters ? 4 : 1),
          quarters || job.Is("order", "four_passes") ? 4U : 1U,
          job.Is("l2", "bypass")};
}

inline Body DataCopyFamily(const Job& job) {
  return [plan = PlanOfReads(job), x = job.tensors[0]] { ReadKernel(x, plan); };
}

// ---- The copy-size sweeps: one copy at a time, of data that is in L2.

template <bool kReads>
__global__ __vector__ void SweepKernel(GM_ADDR z, uint32_t count, uint32_t calls) {
  const GlobalTensor<float> gm = InGm<float>(z);
  const LocalTensor<float> ub = InUb<float>(0, count);
  DataCopy(ub, gm, count);
  TimeRegion(calls, [&] {
    if constexpr (kReads) {
      DataCopy(ub, gm, count);
      PipeBarrier<PIPE_MTE2>();
    } else {
      DataCopy(gm, ub, count);
      PipeBarrier<PIPE_MTE3>();
    }
  });
}

inline Body SweepFamily(const Job& job) {
  const auto kernel = job.Is("direction", "gm_to_ub") ? SweepKernel<true> : SweepKernel<false>;
  const uint32_t count = job.Number("kib") * 1024 / sizeof(float), calls = job.Number("calls");
  return [=, z = job.tensors[2]] { kernel(z, count, calls); };
}

}  // namespace AICSIM_ARCH
}  // namespace aicsim::calibrate
