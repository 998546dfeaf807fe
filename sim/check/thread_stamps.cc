#include "sim/check/thread_stamps.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace aicsim::sim::check {
namespace {

constexpr size_t kMaxListedCells = 16;
constexpr size_t kMaxWarmPages = 2048;

template <class Visit>
void ForEachStamp(std::span<Cell> cells, Visit visit) {
  for (Cell& cell : cells) {
    for (Stamp* stamp : {&cell.store, &cell.first, &cell.second}) {
      if (stamp->bits != 0) visit(*stamp);
    }
  }
}

}  // namespace

std::span<Cell> Stamps::Find(uint64_t address, int shift, bool is_lone) {
  const Recent& recent = recent_[(address >> kPageShift) % kRecent];
  for (int finer = 0; finer < shift; ++finer) {
    if (recent.key == KeyOf(address, finer))
      return {recent.cells + (address % kPageBytes >> finer), size_t{1} << (shift - finer)};
  }
  const auto [entry, is_new] = pages_.try_emplace(address >> kPageShift);
  Page& page = entry->second;
  const auto offset = static_cast<uint16_t>(address % kPageBytes);
  if (is_new) page.shift = shift;
  if (is_lone && page.cells == nullptr && page.frozen == nullptr && page.shift == shift) {
    const auto listed = std::ranges::find(page.few, offset, &Entry::offset);
    if (listed != page.few.end()) return {&listed->cell, 1};
    if (page.few.size() < kMaxListedCells) return {&page.few.emplace_back(Cell(), offset).cell, 1};
  }
  page.is_patterned &= !is_lone;
  if (page.cells == nullptr || shift < page.shift) {
    if (warm_.size() >= kMaxWarmPages) Freeze();
    if (page.cells == nullptr && page.is_patterned) warm_.push_back(&page);
    Expand(page, std::min<int>(shift, page.shift));
  }
  recent_[entry->first % kRecent] = {KeyOf(address, page.shift), page.cells.get()};
  return {&page.cells[offset >> page.shift], size_t{1} << (shift - page.shift)};
}

void Stamps::Expand(Page& page, int shift) {
  const size_t count = kPageBytes >> shift;
  if (spare_[shift].empty()) spare_[shift].push_back(std::make_unique<Cell[]>(count));
  std::unique_ptr<Cell[]> cells = std::move(spare_[shift].back());
  spare_[shift].pop_back();
  const int split = page.shift - shift;
  if (const Cell* old = page.cells != nullptr ? page.cells.get() : page.frozen.get()) {
    for (size_t i = 0; i < count; ++i) cells[i] = old[i >> split];
  } else {
    std::memset(static_cast<void*>(cells.get()), 0, count * sizeof(Cell));
    for (const Entry& entry : std::exchange(page.few, {}))
      std::fill_n(&cells[entry.offset >> shift], 1 << split, entry.cell);
  }
  if (std::exchange(page.frozen, nullptr) != nullptr)
    ForEachStamp({cells.get(), count}, [&](Stamp& stamp) { stamp.bits += Stamp::Of(page.base).bits; });
  if (page.cells != nullptr) spare_[page.shift].push_back(std::move(page.cells));
  page.cells = std::move(cells);
  page.shift = shift;
}

void Stamps::Freeze() {
  recent_.fill({});
  if (kept_.size() > 4 * kMaxWarmPages) kept_.clear();
  for (Page* page : std::exchange(warm_, {})) {
    if (!page->is_patterned) continue;
    const std::span cells(page->cells.get(), kPageBytes >> page->shift);
    uint32_t earliest = UINT32_MAX;
    ForEachStamp(cells, [&](Stamp stamp) { earliest = std::min(earliest, stamp.time()); });
    page->base = earliest - 1;
    ForEachStamp(cells, [&](Stamp& stamp) { stamp.bits -= Stamp::Of(page->base).bits; });
    std::shared_ptr<const Cell[]>& kept = kept_[XXH3_64bits(cells.data(), cells.size_bytes())];
    kept == nullptr ? void(kept = std::move(page->cells)) : spare_[page->shift].push_back(std::move(page->cells));
    page->frozen = kept;
  }
}

void Stamps::Clear() {
  for (auto entry = pages_.begin(); entry != pages_.end(); entry = pages_.erase(entry)) {
    auto& [number, page] = *entry;
    recent_[number % kRecent] = {};
    if (page.cells != nullptr) spare_[page.shift].push_back(std::move(page.cells));
  }
  warm_.clear();
  kept_.clear();
}

}  // namespace aicsim::sim::check
