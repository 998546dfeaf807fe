#include "sim/check/thread_stamps.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace aicsim::sim::check {
namespace {

constexpr size_t kLeastSlots = 256;
// Pages are smaller than the table once more than one cell in so many is touched.
constexpr size_t kLeastSpacing = 4;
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

std::span<Cell> Stamps::At(uint64_t address, int shift, bool is_lone) {
  const Recent& recent = recent_[(address >> kPageShift) % kRecent];
  for (int finer = 0; finer <= shift; ++finer) {
    if (recent.key == KeyOf(address, finer))
      return {recent.cells + (address % kPageBytes >> finer), size_t{1} << (shift - finer)};
  }
  if (used_.empty()) lone_shift_ = shift;
  const bool are_far_apart = used_.size() < kLeastSlots || used_.size() * kLeastSpacing < (highest_ - lowest_) >> shift;
  if (is_lone && shift == lone_shift_ && are_far_apart && !pages_.contains(address >> kPageShift))
    return {&AddLone(address), 1};

  const auto [entry, is_new] = pages_.try_emplace(address >> kPageShift);
  Page& page = entry->second;
  const auto offset = static_cast<uint16_t>(address % kPageBytes);
  const bool adopts = is_new && address - offset <= highest_ && address - offset + kPageBytes > lowest_;
  if (is_new) page.shift = adopts ? std::min(shift, lone_shift_) : shift;
  page.is_patterned &= !is_lone;
  if (page.cells == nullptr || shift < page.shift) {
    if (warm_.size() >= kMaxWarmPages) Freeze();
    if (page.cells == nullptr && page.is_patterned) warm_.push_back(&page);
    Expand(page, std::min<int>(shift, page.shift));
  }
  if (adopts) Adopt(page, address - offset);
  recent_[entry->first % kRecent] = {KeyOf(address, page.shift), page.cells.get()};
  return {&page.cells[offset >> page.shift], size_t{1} << (shift - page.shift)};
}

bool Stamps::HasNeighbours(uint64_t address, uint64_t bytes) {
  const auto has_row = [&](uint64_t step) {
    return std::ranges::all_of(std::array{1, 2, 3}, [&](uint64_t i) { return Find(address + i * step).address != 0; });
  };
  return pages_.contains(address >> kPageShift) || (!used_.empty() && (has_row(-bytes) || has_row(bytes)));
}

// Gives its slot, or the free one that it would take.
Stamps::Lone& Stamps::Find(uint64_t address) {
  size_t slot = SlotOf(address);
  while (table_[slot].address != address && table_[slot].address != 0) slot = (slot + 1) & (table_.size() - 1);
  return table_[slot];
}

Cell& Stamps::AddLone(uint64_t address) {
  if (table_.empty()) table_.swap(spare_.table);
  if (4 * used_.size() >= 3 * table_.size()) {
    const std::vector<Lone> old = std::exchange(table_, std::vector<Lone>(std::max(2 * table_.size(), kLeastSlots)));
    for (uint32_t& slot : used_) slot = &(Find(old[slot].address) = old[slot]) - table_.data();
  }
  Lone& lone = Find(address);
  if (std::exchange(lone.address, address) == 0) {
    used_.push_back(&lone - table_.data());
    lowest_ = std::min(lowest_, address);
    highest_ = std::max(highest_, address);
  }
  return lone.cell;
}

void Stamps::Adopt(Page& page, uint64_t start) {
  for (uint64_t offset = 0; offset < kPageBytes; offset += uint64_t{1} << lone_shift_)
    std::fill_n(&page.cells[offset >> page.shift], 1 << (lone_shift_ - page.shift), Find(start + offset).cell);
}

void Stamps::Expand(Page& page, int shift) {
  const size_t count = kPageBytes >> shift;
  if (spare_.pages[shift].empty()) spare_.pages[shift].push_back(std::make_unique<Cell[]>(count));
  std::unique_ptr<Cell[]> cells = std::move(spare_.pages[shift].back());
  spare_.pages[shift].pop_back();
  const int split = page.shift - shift;
  if (const Cell* old = page.cells != nullptr ? page.cells.get() : page.frozen.get()) {
    for (size_t i = 0; i < count; ++i) cells[i] = old[i >> split];
  } else {
    std::memset(static_cast<void*>(cells.get()), 0, count * sizeof(Cell));
  }
  if (std::exchange(page.frozen, nullptr) != nullptr)
    ForEachStamp({cells.get(), count}, [&](Stamp& stamp) { stamp.bits += Stamp::Of(page.base).bits; });
  if (page.cells != nullptr) spare_.pages[page.shift].push_back(std::move(page.cells));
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
    kept == nullptr ? void(kept = std::move(page->cells)) : spare_.pages[page->shift].push_back(std::move(page->cells));
    page->frozen = kept;
  }
}

void Stamps::Clear() {
  for (auto entry = pages_.begin(); entry != pages_.end(); entry = pages_.erase(entry)) {
    auto& [number, page] = *entry;
    recent_[number % kRecent] = {};
    if (page.cells != nullptr) spare_.pages[page.shift].push_back(std::move(page.cells));
  }
  for (const uint32_t slot : used_) table_[slot] = {};
  if (table_.size() > spare_.table.size()) table_.swap(spare_.table);
  table_ = std::vector<Lone>();
  used_.clear();
  lowest_ = UINT64_MAX;
  highest_ = 0;
  warm_.clear();
  kept_.clear();
}

}  // namespace aicsim::sim::check
