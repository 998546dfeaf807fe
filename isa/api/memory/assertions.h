// The assertions of Ascend C, which take a format. Like <cassert>, this has no guard, so that it can take the macro
// back after that header and follow NDEBUG.
#include <cassert>

#include "isa/api/memory/debug.h"

#undef assert
#undef ascendc_assert
#if defined(NDEBUG) || (defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0)
#define assert(...) void(0)
#else
#define assert(condition, ...) \
  ((condition) ? void(0) : ::aicsim::isa::FailAssertionWith(::aicsim::isa::Site::Here(), #condition, ##__VA_ARGS__))
#endif
#define ascendc_assert(...) assert(__VA_ARGS__)
