#include "sim/check/reporter.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace aicsim::sim::check {
namespace {

std::string BytesOf(Span bytes, std::string_view owner) {
  return bytes.size() == 1 ? fmt::format("byte {} of {}", bytes.begin, owner)
                           : fmt::format("bytes {}..{} of {}", bytes.begin, bytes.end - 1, owner);
}

}  // namespace

void Buffers::Apply(const isa::BufferEvent& event) {
  const Span bytes = Span{0, event.bytes}.Shifted(event.address);
  const auto first =
      std::ranges::partition_point(buffers_, [&](const Buffer& b) { return b.bytes.end <= bytes.begin; });
  const auto last = std::find_if(first, buffers_.end(), [&](const Buffer& b) { return !b.bytes.Overlaps(bytes); });
  if (event.kind != isa::BufferEvent::Kind::kCreate) {
    if (first != last) first->released_at = event.kind == isa::BufferEvent::Kind::kRelease ? event.site : isa::Site();
    return;
  }
  if (bytes.empty()) return;
  Buffer made{bytes, bytes, event.site, event.what};
  for (auto old = first; old != last; ++old) made.reach = made.reach.With(old->reach);
  const bool is_new = first == last || first->bytes != bytes;
  buffers_.insert(buffers_.erase(first, last), made);
  if (is_new) layout_ = XXH3_64bits_withSeed(&bytes, sizeof(bytes), layout_);
}

void Buffers::Clear() {
  buffers_.clear();
  layout_ = 0;
}

const Buffers::Buffer* Buffers::Holding(int64_t address) const {
  const auto found = std::ranges::partition_point(buffers_, [=](const Buffer& b) { return b.bytes.end <= address; });
  return found != buffers_.end() && found->bytes.begin <= address ? &*found : nullptr;
}

std::string DescribeGm(const isa::GlobalMemory::Range& allocation, Span bytes) {
  return BytesOf(bytes.Shifted(-static_cast<int64_t>(allocation.device)), allocation.name);
}

const char* Verb(Mode mode) { return IsRead(mode) ? "reads" : mode == Mode::kAtomic ? "atomically updates" : "writes"; }

std::string Reporter::Describe(isa::Space space, Span bytes) const {
  if (space == isa::Space::kGm) {
    const isa::GlobalMemory::Range* allocation = memory_->AtDeviceAddress(bytes.begin);
    return allocation == nullptr ? BytesOf(bytes, "GM") : DescribeGm(*allocation, bytes);
  }
  const Buffers::Buffer* buffer = buffers_.Holding(bytes.begin);
  if (buffer == nullptr) return BytesOf(bytes.Shifted(-int64_t{BaseOf(space)}), Name(space));
  return BytesOf(bytes.Within(buffer->bytes).Shifted(-buffer->bytes.begin),
                 fmt::format("the {} made at {}:{}", buffer->what, buffer->site.file(), buffer->site.line()));
}

}  // namespace aicsim::sim::check
