// What comes before each file of an operator's host code. It is precompiled, so it holds the headers that nearly all
// such files include, and those of the standard library that they take for granted.

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cinttypes>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sim/host/include/platform/platform_info.h"
#include "sim/host/include/register/op_impl_registry.h"
#include "sim/host/include/register/tilingdata_base.h"

// The vendor's platform headers make these global.
using std::map;     // NOLINT(misc-unused-using-decls)
using std::string;  // NOLINT(misc-unused-using-decls)
using std::vector;  // NOLINT(misc-unused-using-decls)
