#include "sim/check/stored_values.h"

#include <xxhash.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "isa/numbers/number.h"
#include "sim/check/routes.h"

namespace aicsim::sim::check {
namespace {

constexpr int64_t kHashedLaunchBytes = 4 << 20;
constexpr int64_t kSmallStoreBytes = 1024;
constexpr size_t kMaxStores = 256;
constexpr size_t kMaxSums = 1024;

int FractionBits(isa::DType dtype) { return dtype == isa::DType::kF32 ? 23 : dtype == isa::DType::kF16 ? 10 : 7; }

uint64_t HashOf(const isa::Region& region, const std::byte* base) {
  uint64_t hash = 0;
  ForEachRunInOrder(region,
                    [&](Span run, int64_t) { hash = XXH3_64bits_withSeed(base + run.begin, run.size(), hash); });
  return hash;
}

isa::Region RegionOf(const isa::ScalarOp& op) { return {op.space, op.address, op.bytes}; }

}  // namespace

StoredValues::StoredValues(const isa::GlobalMemory& memory, int cores, int64_t blocks)
    : memory_(memory), has_rivals_(blocks > 1), bytes_left_(kHashedLaunchBytes / cores) {}

const std::byte* StoredValues::BaseOf(const isa::Region& region) const {
  const isa::GlobalMemory::Range& allocation = *memory_.AtDeviceAddress(region.address);
  return reinterpret_cast<const std::byte*>(reinterpret_cast<uintptr_t>(allocation.host) - allocation.device);
}

// Equal bytes.

void StoredValues::AddStore(isa::Site site, const isa::Region& region, const isa::Region& source, const std::byte* base,
                            bool is_scalar) {
  const Shape bytes(region);
  if (const int64_t size = SizeOf(region);
      base != nullptr && stores_.size() < kMaxStores && size <= std::max(bytes_left_, kSmallStoreBytes)) {
    bytes_left_ -= size;
    return stores_.push_back({site, region, bytes, HashOf(source, base), block_, is_scalar});
  }
  const auto line = std::ranges::find(unhashed_, site, &std::pair<isa::Site, Span>::first);
  Span& hull = line != unhashed_.end() ? line->second : unhashed_.emplace_back(site, bytes.hull()).second;
  hull = hull.With(bytes.hull());
}

void StoredValues::Note(const isa::Copy& copy, const std::byte* ub) {
  if (!has_rivals_) return;
  if (!copy.atomic) return AddStore(copy.site, copy.destination, copy.source, ub, false);
  if (IsFloat(copy.summed)) {
    AddTerm(copy.site, copy.summed, copy.destination, [&] { return ScaleOf(copy.summed, copy.source, ub); });
  }
}

void StoredValues::Note(const isa::ScalarOp& op) {
  if (has_rivals_ && op.kind == isa::ScalarOp::Kind::kWrite) {
    const bool is_known = !op.bypass_cache && stores_.size() < kMaxStores;
    AddStore(op.site, RegionOf(op), RegionOf(op), is_known ? BaseOf(RegionOf(op)) : nullptr, true);
  }
  if (!has_rivals_ || op.addend == 0) return;
  AddTerm(op.site, isa::DType::kF32, RegionOf(op), [&] {
    return ScaleOf(isa::DType::kF32, {.run_bytes = sizeof(op.addend)}, reinterpret_cast<const std::byte*>(&op.addend));
  });
}

void StoredValues::Note(isa::Site site, std::optional<uint64_t> value) {
  std::optional<uint64_t>& known = thread_values_.try_emplace(site.bits(), value).first->second;
  if (known != value) known.reset();
}

std::optional<uint64_t> StoredValues::ValueOf(isa::Site site) const {
  const auto known = thread_values_.find(site.bits());
  return known != thread_values_.end() ? known->second : std::nullopt;
}

bool StoredValues::IsInGm(const Store& store) const { return HashOf(store.region, BaseOf(store.region)) == store.hash; }

// False if some stores there were not hashed.
bool StoredValues::Collect(Span window, std::vector<const Store*>& stores) const {
  for (const Store& store : stores_) {
    if (store.bytes.hull().Overlaps(window)) stores.push_back(&store);
  }
  return std::ranges::none_of(unhashed_, [&](const auto& line) { return line.second.Overlaps(window); });
}

bool StoredValues::AreEqual(const StoredValues& core, const Access& write, const StoredValues& other_core,
                            const Access& other_write, bool consult_gm) {
  const auto is_store = [](const Access& access) { return !IsRead(access.mode) && access.mode != Mode::kAtomic; };
  if (is_store(write) && is_store(other_write) && (write.by_register || other_write.by_register))
    return core.ValueOf(write.site) && core.ValueOf(write.site) == other_core.ValueOf(other_write.site);
  const Span common = write.bytes.hull().Within(other_write.bytes.hull());
  const Span window = LinesAround(common);
  std::vector<const Store*> stores;
  if (!is_store(write) || !is_store(other_write) || !core.Collect(window, stores)) return false;
  const size_t own = stores.size();
  if (own == 0 || (&other_core != &core && (!other_core.Collect(window, stores) || stores.size() == own))) return false;

  // The scalar cache writes whole lines back, so each block must have made the very same stores to them.
  if (std::ranges::any_of(stores, &Store::is_scalar)) {
    std::map<std::pair<bool, int64_t>, std::set<std::pair<Span, uint64_t>>> by_block;
    for (size_t i = 0; i < stores.size(); ++i) {
      by_block[{i < own, stores[i]->block}].emplace(stores[i]->bytes.hull(), stores[i]->hash);
    }
    const auto differs = [&](const auto& block) { return block.second != by_block.begin()->second; };
    return by_block.size() > 1 && std::ranges::none_of(by_block, differs);
  }

  std::erase_if(stores,
                [&](const Store* store) { return store->site != write.site && store->site != other_write.site; });
  std::ranges::sort(stores, {}, [](const Store* store) { return store->bytes.hull(); });
  for (auto a = stores.begin(); a != stores.end(); ++a) {
    for (auto b = a + 1; b != stores.end() && (*b)->bytes.hull().Overlaps((*a)->bytes.hull()); ++b) {
      if ((*a)->bytes == (*b)->bytes && (*a)->hash == (*b)->hash) break;  // The one stands for the other from here on.
      if ((*a)->bytes.Meet((*b)->bytes) && !(consult_gm && core.IsInGm(**a) && core.IsInGm(**b))) return false;
    }
  }
  return true;
}

// Atomic sums.

bool StoredValues::Scale::Rounds(isa::DType dtype) const {
  return magnitude > 0 && std::ldexp(magnitude, -grain) > std::ldexp(2.0, FractionBits(dtype));
}

StoredValues::Scale StoredValues::ScaleOf(isa::DType dtype, const isa::Region& region, const std::byte* base) {
  const int fraction_bits = FractionBits(dtype);
  const uint32_t magnitude_mask = ~uint32_t{0} >> (33 - Bits(dtype));
  const uint32_t top_exponent = magnitude_mask >> fraction_bits;
  uint32_t largest = 0;
  int finest = std::numeric_limits<int>::max();
  ForEachRunInOrder(region, [&](Span run, int64_t) {
    for (int64_t at = run.begin; at + Bytes(dtype) <= run.end; at += Bytes(dtype)) {
      uint32_t bits = 0;
      Bytes(dtype) == 2 ? std::memcpy(&bits, base + at, 2) : std::memcpy(&bits, base + at, 4);
      const uint32_t exponent = (bits &= magnitude_mask) >> fraction_bits;
      if (bits == 0 || exponent == top_exponent) continue;
      largest = std::max(largest, bits);
      finest =
          std::min(finest, static_cast<int>(std::max(exponent, 1U)) + std::countr_zero(bits | 1U << fraction_bits));
    }
  });
  if (largest == 0) return {};
  return {isa::DecodeNumber(dtype, largest), finest - static_cast<int>(top_exponent / 2) - fraction_bits};
}

void StoredValues::AddTerm(isa::Site site, isa::DType dtype, const isa::Region& region, const auto& scale) {
  const Shape bytes(region);
  // Past the limit, a line's sums are taken as one.
  uint64_t key = bytes.Hash(site.bits());
  if (sums_.size() >= kMaxSums && !sums_.contains(key)) key = site.bits();
  const auto [at, is_new] = sums_.try_emplace(key, bytes, dtype);
  Sum& sum = at->second;
  if (is_new) sum.start = ScaleOf(dtype, region, BaseOf(region));
  if (sum.bytes != bytes) sum.bytes = Shape(sum.bytes.hull().With(bytes.hull()));
  const Scale term = terms_round_ ? Scale{1, -FractionBits(dtype) - 2} : scale();
  terms_round_ = term.Rounds(dtype);
  sum.terms.Add(term);
  sum.count += term.magnitude > 0 ? 1 : 0;
}

// Two terms give one sum in either order. So do any number, if no partial sum can need rounding.
bool StoredValues::OrderMatters(std::span<const StoredValues* const> cores, const Shape& bytes) {
  const Sum* earliest = nullptr;
  Scale total;
  int64_t count = 0;
  for (const StoredValues* core : cores) {
    for (const auto& [key, sum] : core->sums_) {
      if (!sum.bytes.Meet(bytes)) continue;
      if (earliest == nullptr || sum.start.magnitude < earliest->start.magnitude) earliest = &sum;
      total.Add(sum.terms);
      count += sum.count;
    }
  }
  if (earliest == nullptr) return false;
  total.Add(earliest->start);
  return count + (earliest->start.magnitude > 0 ? 1 : 0) > 2 && total.Rounds(earliest->dtype);
}

}  // namespace aicsim::sim::check
