#include "kernel_operator.h"

extern "C" __global__ __aicore__ void gather_sum(GM_ADDR xs, GM_ADDR at, GM_ADDR total, GM_ADDR total_out,
                                                 GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(5)) {
    AscendC::ListTensorDesc list(xs);
    AscendC::GlobalTensor<DTYPE_XS> x;
    DTYPE_TOTAL_REF sum = 0;
    for (int i = 0; i < data.members; ++i) {
      x.SetGlobalBuffer(list.GetDataPtr<DTYPE_XS>(i));
      sum += x.GetValue(data.place.at);
    }
    x.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_TOTAL*>(total_out));
    x.SetValue(0, x.GetValue(0) + BASE + data.scales[1] * sum);
  }
}
