// The bounded copies of the C library that comes with the vendor's toolkit.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EOK 0
typedef int errno_t;

static inline errno_t memmove_s(void* to, size_t to_bytes, const void* from, size_t bytes) {
  if (!to || !from) return EINVAL;
  if (bytes > to_bytes) return ERANGE;
  memmove(to, from, bytes);
  return EOK;
}

static inline errno_t memcpy_s(void* to, size_t to_bytes, const void* from, size_t bytes) {
  return memmove_s(to, to_bytes, from, bytes);
}

static inline errno_t memset_s(void* to, size_t to_bytes, int value, size_t bytes) {
  if (!to) return EINVAL;
  memset(to, value, bytes < to_bytes ? bytes : to_bytes);
  return bytes > to_bytes ? ERANGE : EOK;
}

static inline errno_t strncpy_s(char* to, size_t to_bytes, const char* from, size_t limit) {
  if (!to || !from) return EINVAL;
  const size_t length = strnlen(from, limit);
  if (length >= to_bytes) return ERANGE;
  memmove(to, from, length);
  to[length] = 0;
  return EOK;
}

static inline errno_t strncat_s(char* to, size_t to_bytes, const char* from, size_t limit) {
  if (!to) return EINVAL;
  const size_t used = strnlen(to, to_bytes);
  return strncpy_s(to + used, to_bytes - used, from, limit);
}

static inline errno_t strcpy_s(char* to, size_t to_bytes, const char* from) {
  return strncpy_s(to, to_bytes, from, to_bytes);
}

static inline errno_t strcat_s(char* to, size_t to_bytes, const char* from) {
  return strncat_s(to, to_bytes, from, to_bytes);
}

// These give the length, or -1 if the text was cut.
static inline int vsnprintf_s(char* to, size_t to_bytes, size_t limit, const char* format, va_list arguments) {
  const size_t room = limit < to_bytes ? limit + 1 : to_bytes;
  const int length = vsnprintf(to, room, format, arguments);
  return (size_t)length < room ? length : -1;
}

static inline int snprintf_s(char* to, size_t to_bytes, size_t limit, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf_s(to, to_bytes, limit, format, arguments);
  va_end(arguments);
  return length;
}

#define sprintf_s(to, to_bytes, ...) snprintf_s(to, to_bytes, to_bytes, __VA_ARGS__)
#define vsprintf_s(to, to_bytes, format, arguments) vsnprintf_s(to, to_bytes, to_bytes, format, arguments)
