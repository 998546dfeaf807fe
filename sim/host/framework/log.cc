#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "sim/host/framework/registry.h"
#include "sim/host/include/base/err_msg.h"
#include "sim/io/spelling.h"

namespace aicsim::host {
namespace {

constexpr int kErrorLevel = 3;
constexpr size_t kMaxKeptBytes = 8192;

thread_local bool keeps_errors = false;
thread_local std::string kept_errors;
thread_local std::string last_error;

std::string Formatted(const char* format, va_list arguments) {
  char text[2048];
  std::vsnprintf(text, sizeof text, format, arguments);
  std::string line = text;
  std::ranges::replace(line, '\n', ' ');
  return std::string(Trimmed(line));
}

// opbase writes "[FILE:LINE][MODULE][FUNCTION][THREAD] OpName:[NAME] TEXT".
std::string Plain(const std::string& line) {
  const size_t name = line.find(" OpName:[");
  const size_t text = line.find("] ", name);
  if (!line.starts_with('[') || text == std::string::npos) return line;
  return line.substr(1, line.find(']') - 1) + ": " + line.substr(text + 2);
}

void Log(int level, const std::string& line) {
  if (level >= kErrorLevel) last_error = line;
  if (level < kErrorLevel || !keeps_errors) {
    std::fprintf(stderr, "%s\n", line.c_str());
  } else if (kept_errors.size() < kMaxKeptBytes) {
    kept_errors += line + "\n";
  }
}

}  // namespace

void ReportError(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string line = Formatted(format, arguments);
  va_end(arguments);
  if (!last_error.ends_with(line)) Log(kErrorLevel, line);
}

std::string TakeErrors() {
  keeps_errors = true;
  last_error.clear();
  return std::exchange(kept_errors, "");
}

extern "C" int32_t CheckLogLevel(int32_t, int32_t level) {
  const char* least = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
  return level >= std::min(kErrorLevel, ParseNumber<int>(least != nullptr ? least : "").value_or(kErrorLevel));
}

extern "C" void DlogRecord(int32_t, int32_t level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Log(level, Plain(Formatted(format, arguments)));
  va_end(arguments);
}

}  // namespace aicsim::host
