#pragma once

template <class T>
__aicore__ inline AscendC::GlobalTensor<T> TensorAt(GM_ADDR address) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}
