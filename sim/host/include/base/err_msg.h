// The log of an operator's host code. Its errors are the only account of why an input was refused.
#pragma once

#include <cstdint>

extern "C" {
// Errors are always logged. ASCEND_GLOBAL_LOG_LEVEL lets more through: 0 debug, 1 information, 2 warnings.
int32_t CheckLogLevel(int32_t module, int32_t level);
void DlogRecord(int32_t module, int32_t level, const char* format, ...);
}

namespace aicsim::host {
// Logs an error, unless it repeats the last one.
void ReportError(const char* format, ...);
}  // namespace aicsim::host

#define REPORT_INNER_ERR_MSG(code, ...) ::aicsim::host::ReportError(__VA_ARGS__)
// These give the vendor's wording to what has also been logged.
#define REPORT_PREDEFINED_ERR_MSG(...) static_cast<void>(0)
#define REG_FORMAT_ERROR_MSG(...) static_assert(true)
