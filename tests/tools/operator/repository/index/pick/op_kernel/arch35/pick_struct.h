#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct PickSizes {
  int64_t count;
  int32_t limit;
};

struct PickTiling {
  PickSizes sizes;
  float floor;
  uint16_t notes[4];
};

ASCENDC_TPL_ARGS_DECL(Pick, ASCENDC_TPL_UINT_DECL(mode, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 10, 20),
                      ASCENDC_TPL_DATATYPE_DECL(Y, C_DT_FLOAT, C_DT_INT32));
