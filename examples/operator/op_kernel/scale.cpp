// An operator's kernel, which has no main(): y = x * factor for tiling key 1, and x + factor for key 2.
//
//   aicsim launch examples/operator/op_kernel/scale.cpp x=random:float32:8x1024 -o y=y.npy:float32:8x1024
//       --blocks 8 --tiling-key 1 --tiling '{"count": 1024, "factor": 0.5}'
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  GlobalTensor<DTYPE_X> x_gm, y_gm;
  x_gm.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x) + GetBlockIdx() * data.count);
  y_gm.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(y) + GetBlockIdx() * data.count);

  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, data.count * sizeof(DTYPE_X));
  LocalTensor<DTYPE_X> tile = buffer.Get<DTYPE_X>();

  DataCopy(tile, x_gm, data.count);
  PipeBarrier<PIPE_ALL>();
  if (TILING_KEY_IS(1)) {
    Muls(tile, tile, static_cast<DTYPE_X>(data.factor), data.count);
  } else if (TILING_KEY_IS(2)) {
    Adds(tile, tile, static_cast<DTYPE_X>(data.factor), data.count);
  }
  PipeBarrier<PIPE_ALL>();
  DataCopy(y_gm, tile, data.count);
}
