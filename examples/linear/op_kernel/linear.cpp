// y = relu(x w' + bias). Each vector core asks its cube core for one block of the product at a time, and finishes it.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

template <class T>
__aicore__ inline GlobalTensor<T> At(GM_ADDR address, int64_t offset) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address) + offset);
  return tensor;
}

__aicore__ inline int32_t Least(int32_t a, int32_t b) { return a < b ? a : b; }

extern "C" __global__ __aicore__ void linear(GM_ADDR x, GM_ADDR w, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                             GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  const TCubeTiling& t = data.cube;
  TPipe pipe;
  Matmul<MatmulType<TPosition::GM, CubeFormat::ND, half>, MatmulType<TPosition::GM, CubeFormat::ND, half, true>,
         MatmulType<TPosition::VECIN, CubeFormat::ND_ALIGN, float>, MatmulType<TPosition::GM, CubeFormat::ND, float>,
         CFG_MDL>
      product;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &t);  // The cube core serves here, and then returns.
  if (GetBlockIdx() >= t.usedCoreNum) return;

  const int64_t first_row = GetBlockIdx() % Ceil(t.M, t.singleCoreM) * t.singleCoreM;
  const int64_t first_column = GetBlockIdx() / Ceil(t.M, t.singleCoreM) * t.singleCoreN;
  const int32_t rows = Least(t.singleCoreM, t.M - first_row);
  const int32_t columns = Least(t.singleCoreN, t.N - first_column);
  product.SetTail(rows, columns);
  product.SetTensorA(At<half>(x, first_row * t.Ka));
  product.SetTensorB(At<half>(w, first_column * t.Kb), true);
  product.SetBias(At<float>(bias, first_column));

  TQue<TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, 1, t.baseM * t.baseN * sizeof(float));
  for (int32_t column = 0; column < columns; column += t.baseN) {
    for (int32_t row = 0; row < rows; row += t.baseM) {
      const int32_t height = Least(t.baseM, rows - row);
      const int32_t width = Least(t.baseN, columns - column);
      LocalTensor<float> block = queue.AllocTensor<float>();
      product.Iterate();
      product.GetTensorC(block, 0, true);
      Relu(block, block, height * CeilAlign(width, 8));
      queue.EnQue(block);
      block = queue.DeQue<float>();
      DataCopyPad(At<float>(y, (first_row + row) * t.N + first_column + column), block,
                  DataCopyExtParams(height, width * sizeof(float), 0, (t.N - width) * sizeof(float), 0));
      queue.FreeTensor(block);
    }
  }
  product.End();
}
