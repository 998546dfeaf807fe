// Logs as operators' repositories do.
#pragma once

#include "base/err_msg.h"

#define REFUSE_IF(condition, text)                                                               \
  if (condition) {                                                                               \
    DlogRecord(0, 3, "[%s:%d][TEST][%s][1] OpName:[op] %s", __FILE__, __LINE__, __func__, text); \
    return ge::GRAPH_FAILED;                                                                     \
  }
