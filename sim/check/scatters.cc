#include "sim/check/scatters.h"

#include "isa/core/core.h"

namespace aicsim::sim::check {
namespace {

// Each squeezed store begins where the last one ended, unless the kernel does something unusual.
std::optional<Span> SqueezedSpan(const Footprint::Indexed& stores, std::span<const uint32_t> side_words) {
  Span span{side_words[stores.side_offsets.front()], side_words[stores.side_offsets.front()]};
  for (const uint32_t offset : stores.side_offsets) {
    if (side_words[offset] != span.end) return std::nullopt;
    span.end += side_words[offset + 1];
  }
  return span;
}

// Calls visit(element, side word, its record's first and end) for each lane. Disabled ones share the last element.
// Lanes are read eight at a time, since a load may have to wait until the addresses of earlier stores are known.
template <class Visit>
void ForEachScatteredLane(const Footprint& footprint, std::span<const uint32_t> side_words, uint32_t last,
                          Visit visit) {
  for (const auto& [first, side_offsets] : footprint.scatters) {
    if (first.op != isa::Op::kStoreScattered) continue;
    const int shift = std::countr_zero<unsigned>(Bytes(first.dtype));
    for (const uint32_t offset : side_offsets) {
      for (uint32_t word = offset, end = offset + SideWordCount(first); word < end; word += 8) {
        [&]<uint32_t... i>(std::integer_sequence<uint32_t, i...>) {
          const uint32_t elements[] = {std::min(side_words[word + i] >> shift, last)...};
          (visit(elements[i], word + i, offset, end), ...);
        }(std::make_integer_sequence<uint32_t, 8>());
      }
    }
  }
}

// How many elements the scatters write, unless two records write one. Each element keeps the last lane to name it.
std::optional<int64_t> CountScattered(const Footprint& footprint, std::span<const uint32_t> side_words,
                                      int element_bytes, std::vector<uint32_t>& owners) {
  const uint32_t disabled = isa::Core::kMaxUbBytes / element_bytes;
  if (owners.size() <= disabled) owners.resize(disabled + 1);
  uint32_t* const owner = owners.data();
  ForEachScatteredLane(footprint, side_words, disabled,
                       [=](uint32_t element, uint32_t word, uint32_t, uint32_t) { owner[element] = word; });
  owner[disabled] = isa::kNoAddress;
  int64_t count = 0;
  bool shared = false;
  ForEachScatteredLane(footprint, side_words, disabled,
                       [&](uint32_t element, uint32_t word, uint32_t begin, uint32_t end) {
                         if (owner[element] == word) [[likely]] {
                           ++count;
                         } else {
                           shared |= element != disabled && (owner[element] < begin || owner[element] >= end);
                         }
                       });
  return shared ? std::nullopt : std::optional(count);
}

int64_t CoveredBytes(std::vector<Span> spans) {
  if (spans.empty()) return 0;
  std::ranges::sort(spans);
  JoinRuns(spans);
  int64_t bytes = 0;
  for (const Span span : spans) bytes += span.size();
  return bytes;
}

}  // namespace

bool AddScatters(Footprint& footprint, const isa::VectorFunction& function, std::vector<uint32_t>& owners) {
  const size_t others = footprint.accesses.size();
  std::vector<Span> scattered;
  std::vector<Span> all;
  int64_t squeezed_bytes = 0;
  int element_bytes = 0;
  for (const Footprint::Indexed& stores : footprint.scatters) {
    const bool squeezes = stores.first.op == isa::Op::kStoreSqueezed;
    const std::optional<Span> span = squeezes ? SqueezedSpan(stores, function.side_words) : stores.SpanIn(function);
    if (!span) return false;
    if (span->empty()) continue;
    const Access access = AccessOf(stores.first, *span);
    const auto meets = [&](const Access& other) { return other.bytes.Meet(access.bytes).has_value(); };
    if (std::ranges::any_of(std::span(footprint.accesses).first(others), meets)) return false;
    footprint.accesses.push_back(access);
    FoldLast(footprint.accesses, others);
    if (function.api == nullptr)
      footprint.streams.push_back({AddressOf(stores.first), *span, access.api, access.site, access.mode});
    all.push_back(*span);
    if (squeezes) {
      squeezed_bytes += span->size();
    } else {
      scattered.push_back(*span);
      if (element_bytes != 0 && element_bytes != Bytes(stores.first.dtype)) return false;
      element_bytes = Bytes(stores.first.dtype);
    }
  }
  const int64_t scattered_bytes = CoveredBytes(scattered);
  if (CoveredBytes(all) != scattered_bytes + squeezed_bytes) return false;
  if (scattered.empty()) return true;
  const std::optional<int64_t> count = CountScattered(footprint, function.side_words, element_bytes, owners);
  footprint.masks_stores |= count && *count * element_bytes != scattered_bytes;  // The spans have holes.
  return count.has_value();
}

}  // namespace aicsim::sim::check
