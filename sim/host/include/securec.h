// The bounded copies of the C library that comes with the vendor's toolkit.
#pragma once

#include <errno.h>
#include <string.h>

#define EOK 0
typedef int errno_t;

static inline errno_t memcpy_s(void* to, size_t to_bytes, const void* from, size_t bytes) {
  if (bytes > to_bytes) return ERANGE;
  memmove(to, from, bytes);
  return EOK;
}

static inline errno_t memset_s(void* to, size_t to_bytes, int value, size_t bytes) {
  if (bytes > to_bytes) return ERANGE;
  memset(to, value, bytes);
  return EOK;
}
