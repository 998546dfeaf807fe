// The calibration kernels that run on both chips, and the tile loop that most families share.
#pragma once

#include <algorithm>

#include "isa/include/kernel_operator.h"
#include "tools/dev/calibrate/kernels/job.h"

namespace aicsim::calibrate {
inline namespace AICSIM_ARCH {

using namespace AscendC;

template <class T>
__aicore__ GlobalTensor<T> InGm(const Job& job, int index, bool bypass_l2 = false) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(job.tensors[index]));
  if (bypass_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
  return tensor;
}

template <class T>
__aicore__ LocalTensor<T> InUb(uint32_t address, uint32_t count) {
  return LocalTensor<T>(TPosition::VECCALC, address, count);
}

// Each stage is called with the tile and its set of buffers. With `load_ahead`, the next tile's load is issued before
// the wait for this one's.
template <class Load, class Compute, class Store>
__aicore__ void ForEachTile(uint32_t tiles, uint32_t sets, Load load, Compute compute, Store store,
                            bool load_ahead = false) {
  for (uint32_t set = 0; set < sets; ++set) {
    SetFlag<HardEvent::V_MTE2>(set);
    SetFlag<HardEvent::MTE3_V>(set);
  }
  for (uint32_t tile = 0, loaded = 0; tile < tiles; ++tile) {
    for (; loaded < std::min(tiles, tile + (load_ahead ? 2 : 1)); ++loaded) {
      WaitFlag<HardEvent::V_MTE2>(loaded % sets);
      load(loaded, loaded % sets);
      SetFlag<HardEvent::MTE2_V>(loaded % sets);
    }
    const uint32_t set = tile % sets;
    WaitFlag<HardEvent::MTE2_V>(set);
    WaitFlag<HardEvent::MTE3_V>(set);
    compute(tile, set);
    SetFlag<HardEvent::V_MTE2>(set);
    SetFlag<HardEvent::V_MTE3>(set);
    WaitFlag<HardEvent::V_MTE3>(set);
    store(tile, set);
    SetFlag<HardEvent::MTE3_V>(set);
  }
  for (uint32_t set = 0; set < sets; ++set) {
    WaitFlag<HardEvent::V_MTE2>(set);
    WaitFlag<HardEvent::MTE3_V>(set);
  }
  PipeBarrier<PIPE_ALL>();
}

template <class Body>
__aicore__ void TimeRegion(const Job& job, int calls, Body body) {
  PipeBarrier<PIPE_ALL>();
  const int64_t start = GetSystemCycle();
  for (int call = 0; call < calls; ++call) body();
  PipeBarrier<PIPE_ALL>();
  *job.ticks = GetSystemCycle() - start;
}

__aicore__ void AddKernel(const Job& job) {
  constexpr uint32_t kSide = 8192;
  constexpr uint32_t kSlot = __NPU_ARCH__ == 2201 ? 32768 : 43680;
  constexpr uint32_t kStaggered[2][3] = {{0, 32512, 131072}, {65536, 98048, 163584}};
  const uint32_t all_rows = kSide / job.Number("shrunk_by");
  const uint32_t cores = GetBlockNum();
  const uint32_t core = GetBlockIdx();
  const uint32_t first = (all_rows / cores * core + std::min(core, all_rows % cores)) * kSide;
  const uint32_t total = (all_rows / cores + (core < all_rows % cores ? 1 : 0)) * kSide;
  const uint32_t tile_elements = job.Number("tile_elements");
  const uint32_t slot = std::max<uint32_t>(kSlot, tile_elements * sizeof(half));
  const bool staggered = job.Is("ub_layout", "staggered");
  const bool scalar = job.Is("compute", "scalar");
  const bool bypass = job.Is("input_l2", "bypass");
  const GlobalTensor<half> gm[] = {InGm<half>(job, 0, bypass), InGm<half>(job, 1, bypass), InGm<half>(job, 2)};

  const auto ub = [&](uint32_t set, int tensor) {
    return InUb<half>(staggered ? kStaggered[set][tensor] : (3 * set + tensor) * slot, tile_elements);
  };
  const auto count = [&](uint32_t tile) { return std::min(tile_elements, total - tile * tile_elements); };
  ForEachTile(
      (total + tile_elements - 1) / tile_elements, job.Number("buffers"),
      [&](uint32_t tile, uint32_t set) {
        DataCopy(ub(set, 0), gm[0][first + tile * tile_elements], count(tile));
        DataCopy(ub(set, 1), gm[1][first + tile * tile_elements], count(tile));
      },
      [&](uint32_t tile, uint32_t set) {
        const LocalTensor<half> x = ub(set, 0), y = ub(set, 1), z = ub(set, 2);
        if (!scalar) return Add(z, x, y, count(tile));
        for (uint32_t i = 0; i < count(tile); ++i) {
          z.SetValue(i, static_cast<half>(static_cast<float>(x.GetValue(i)) + static_cast<float>(y.GetValue(i))));
        }
      },
      [&](uint32_t tile, uint32_t set) { DataCopy(gm[2][first + tile * tile_elements], ub(set, 2), count(tile)); });
}

__aicore__ void DataCopyKernel(const Job& job) {
  const uint32_t columns = job.Number("shape.1");
  const uint32_t tile_rows = job.Number("tile.0");
  const uint32_t tile_columns = job.Number("tile.1");
  const bool rotated = job.Is("order", "everyone_rotated");
  const bool everyone = rotated || job.Is("order", "everyone_in_step");
  const uint32_t parts = job.Is("order", "four_passes_per_quarter") ? 4 : 1;
  const uint32_t passes = parts > 1 || job.Is("order", "four_passes") ? 4 : 1;
  const uint32_t rows = job.Number("shape.0") / (everyone ? 1 : GetBlockNum());
  const uint32_t first_row = everyone ? 0 : GetBlockIdx() * rows;
  const GlobalTensor<half> matrix = InGm<half>(job, 0, job.Is("l2", "bypass"));
  const LocalTensor<half> tile = InUb<half>(0, tile_rows * tile_columns);

  for (uint32_t sweep = 0; sweep < parts * passes; ++sweep) {
    const uint32_t left = sweep / passes * (columns / parts);
    for (uint32_t done = 0; done < rows; done += tile_rows) {
      const uint32_t row = first_row + (done + (rotated ? GetBlockIdx() * tile_rows : 0)) % rows;
      for (uint32_t column = left; column < left + columns / parts; column += tile_columns) {
        const uint32_t width = std::min(tile_columns, columns - column);
        DataCopyPad(tile, matrix[row * columns + column],
                    DataCopyExtParams(tile_rows, width * sizeof(half), (columns - width) * sizeof(half), 0, 0),
                    DataCopyPadExtParams<half>(false, 0, 0, 0));
      }
    }
  }
  PipeBarrier<PIPE_ALL>();
}

// One copy at a time, of data that is in L2.
__aicore__ void CopySweepKernel(const Job& job) {
  const uint32_t count = job.Number("kib") * 1024 / sizeof(float);
  const GlobalTensor<float> gm = InGm<float>(job, 2);
  const LocalTensor<float> ub = InUb<float>(0, count);
  const bool reads = job.Is("direction", "gm_to_ub");
  DataCopy(ub, gm, count);
  TimeRegion(job, job.Number("calls"), [&] {
    if (reads) {
      DataCopy(ub, gm, count);
      PipeBarrier<PIPE_MTE2>();
    } else {
      DataCopy(gm, ub, count);
      PipeBarrier<PIPE_MTE3>();
    }
  });
}

}  // namespace AICSIM_ARCH
}  // namespace aicsim::calibrate
