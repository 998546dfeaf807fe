#include "tools/operator/shared_memory.h"

#include <fmt/core.h>

#include <cstring>

#include "isa/record/error.h"

namespace aicsim::launch {
namespace {

constexpr uint64_t kHugePageBytes = 2 << 20;
constexpr int kCollapse = 25;  // MADV_COLLAPSE of Linux 6.1, which the C library may not name.

}  // namespace

SharedBytes::SharedBytes(std::string_view bytes) {
  if (write(file_->descriptor(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw InputError(fmt::format("the host cannot spare {} bytes", bytes.size()));
  }
}

SharedBytes::SharedBytes(const tools::Tensor& zeros) {
  if (zeros.bytes() == 0) return;
  if (ftruncate(file_->descriptor(), static_cast<off_t>(zeros.bytes())) != 0 ||
      mmap(zeros.data(), zeros.bytes(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_->descriptor(), 0) ==
          MAP_FAILED) {
    throw InputError(fmt::format("cannot share a tensor of {} bytes: {}", zeros.bytes(), std::strerror(errno)));
  }
  // Faults on small pages would take half of a run. Shared memory gets huge ones only by a collapse, which needs a
  // page in each. Where that is refused, the small ones serve.
  for (uint64_t at = 0; at + kHugePageBytes <= zeros.bytes(); at += kHugePageBytes) zeros.data()[at] = std::byte{0};
  madvise(zeros.data(), zeros.bytes() / kHugePageBytes * kHugePageBytes, kCollapse);
}

std::string SharedBytes::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_->descriptor()); }

}  // namespace aicsim::launch
