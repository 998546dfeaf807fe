#include "../inc/tensors.h"
#include "pick_struct.h"

template <int mode, class Y>
__global__ __aicore__ void pick(GM_ADDR in, GM_ADDR offset, GM_ADDR, GM_ADDR out, GM_ADDR counts, GM_ADDR shapes,
                                GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(PickTiling);
  GET_TILING_DATA(data, tiling);
  const DTYPE_BIAS bias = mode == 20 ? TensorAt<DTYPE_BIAS>(offset).GetValue(0) : 0;
  int32_t count = 0;
  for (int64_t i = 0; i < data.sizes.count && count < data.sizes.limit; ++i) {
    const DTYPE_X value = TensorAt<DTYPE_X>(in).GetValue(i);
    if (value > data.floor) TensorAt<Y>(out).SetValue(count++, static_cast<Y>(value + bias));
  }
  TensorAt<int32_t>(counts).SetValue(0, TensorAt<int32_t>(counts).GetValue(0) + count * MARK);
  TensorAt<int8_t>(workspace).SetValue(31 + data.notes[1], 1);
  TensorAt<uint64_t>(shapes).SetValue(0, 1);
  TensorAt<uint64_t>(shapes).SetValue(1, count);
}
