#include "tools/tensor/tensor.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::tools {
namespace {

// Pages are backed only when touched, so without this count the system would grant too much and later kill the run.
std::atomic<uint64_t> live_bytes = 0;

constexpr uint64_t kHugePageBytes = 2 << 20;

// Linux starts a mapping on a huge page if its length is a whole number of them.
uint64_t MappedBytes(uint64_t bytes) {
  return bytes < kHugePageBytes ? bytes + 1 : (bytes / kHugePageBytes + 1) * kHugePageBytes;
}

}  // namespace

Tensor::Tensor(isa::DType dtype, Shape shape, Shape strides)
    : dtype_(dtype), shape_(std::move(shape)), strides_(std::move(strides)) {
  const bool row_major = strides_.empty();
  if (row_major) strides_ = tiling::RowMajorStrides(shape_);
  // In floating point, so that no shape can overflow.
  double count = 1;
  double span = 1;
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    count *= static_cast<double>(shape_[axis]);
    span += static_cast<double>(shape_[axis] - 1) * static_cast<double>(strides_[axis]);
  }
  const double bytes = (row_major || count == 0 ? count : span) * isa::Bytes(dtype);
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  void* pages = MAP_FAILED;
  if (bytes + static_cast<double>(live_bytes) < memory && count < 0x1p62) {
    bytes_ = static_cast<uint64_t>(bytes);
    pages = mmap(nullptr, MappedBytes(bytes_), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (pages == MAP_FAILED) {
    throw InputError(fmt::format("a {} tensor of shape {} needs {:.1f} GiB, more memory than this machine can give",
                                 isa::Name(dtype), ShapeText(shape_), bytes / 0x1p30));
  }
  madvise(pages, bytes_, MADV_HUGEPAGE);
  live_bytes += bytes_;
  data_ = {static_cast<std::byte*>(pages), [size = bytes_](std::byte* start) {
             munmap(start, MappedBytes(size));
             live_bytes -= size;
           }};
}

int64_t Tensor::elements() const {
  return static_cast<int64_t>(std::accumulate(shape_.begin(), shape_.end(), uint64_t{1}, std::multiplies()));
}

bool Tensor::dense() const { return strides_ == tiling::RowMajorStrides(shape_); }

isa::DType ParseDType(std::string_view name) {
  std::vector<std::string> names;
  for (const isa::DTypeInfo& info : isa::kDTypes) names.emplace_back(info.name);
  const auto found = std::ranges::find(names, Lowercase(name));
  if (found == names.end()) {
    throw InputError(fmt::format("unknown dtype '{}'; the nearest is {}", name, Nearest(name, names)));
  }
  return static_cast<isa::DType>(found - names.begin());
}

Shape ParseStrides(std::string_view text, char separator, size_t rank) {
  Shape strides;
  for (const std::string& part : Split(text, separator)) strides.push_back(ParseNumber<int64_t>(part).value_or(-1));
  if (strides.size() != rank || std::ranges::min(strides) < 0) {
    throw InputError(fmt::format("'{}' is not {}: give one for each axis, in elements, none negative", text,
                                 Counted(static_cast<int64_t>(rank), "stride")));
  }
  return strides;
}

Shape ParseShape(std::string_view text) {
  const std::string lower = Lowercase(text);
  Shape shape;
  if (lower == "scalar") return shape;
  for (const std::string& part : Split(lower, 'x')) {
    if (shape.size() == Tensor::kMaxRank)
      throw InputError(fmt::format("a shape has at most {} axes", Tensor::kMaxRank));
    if (shape.emplace_back(ParseNumber<int64_t>(part).value_or(-1)) < 0) {
      throw InputError(fmt::format("'{}' is not a shape: write sizes as in 512x256, or scalar", text));
    }
  }
  return shape;
}

}  // namespace aicsim::tools
