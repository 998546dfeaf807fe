#include "sim/check/gm_junk.h"

#include <array>
#include <bit>
#include <utility>

#include "sim/check/access.h"

namespace aicsim::sim::check {
namespace {

constexpr int64_t kBitsPerWord = 64;

// Folds the last store into earlier ones of its kind, but never past one of the other kind.
void Append(std::vector<GmView::Store>& stores, const GmView::Store& store) {
  constexpr size_t kMostPassed = 32;
  size_t first = stores.size();
  while (first > 0 && stores.size() - first < kMostPassed && stores[first - 1].junk == store.junk) --first;
  stores.push_back(store);
  FoldLast(stores, first);
}

}  // namespace

int64_t NextBit(const std::vector<uint64_t>& bits, int64_t from, int64_t end, bool value) {
  for (; from < end; from += kBitsPerWord - from % kBitsPerWord) {
    const uint64_t word = (value ? bits[from / kBitsPerWord] : ~bits[from / kBitsPerWord]) >> from % kBitsPerWord;
    if (word != 0) return std::min(end, from + std::countr_zero(word));
  }
  return end;
}

void GmJunk::Page::SetBits(Span bytes, bool junk) {
  for (int64_t at = bytes.begin, count = 0; at < bytes.end; at += count) {
    count = std::min(bytes.end - at, kBitsPerWord - at % kBitsPerWord);
    uint64_t& word = bits[at / kBitsPerWord];
    const uint64_t changed = ~uint64_t{0} >> (kBitsPerWord - count) << at % kBitsPerWord & (junk ? ~word : word);
    word ^= changed;
    const int changes = changed == ~uint64_t{0} ? kBitsPerWord : std::popcount(changed);
    bit_count += junk ? changes : -changes;
  }
}

bool GmJunk::Page::Mark(Span bytes, bool junk) {
  if (!junk && !bytes.Overlaps(run)) return true;
  if (bytes.Contains(run) || run.empty()) {
    *this = {bytes};
    return junk;
  }
  const bool stays_one_run =
      junk ? bytes.begin <= run.end && run.begin <= bytes.end : bytes.begin <= run.begin || bytes.end >= run.end;
  if (bits.empty() && stays_one_run) {
    run = junk ? run.With(bytes) : bytes.begin <= run.begin ? Span{bytes.end, run.end} : Span{run.begin, bytes.begin};
    return true;
  }
  if (bits.empty()) {
    bits.resize(kPageBytes / kBitsPerWord);
    SetBits(run, true);
  }
  SetBits(bytes, junk);
  if (junk) run = run.With(bytes);
  return bit_count > 0;
}

void GmJunk::Mark(Span bytes, bool junk) {
  const int64_t first = bytes.begin / kPageBytes * kPageBytes;
  const auto part = [&](int64_t page) { return bytes.Shifted(-page).Within({0, kPageBytes}); };
  auto at = pages_.lower_bound(first);
  for (int64_t page = first; junk && !bytes.empty() && page < bytes.end; page += kPageBytes, ++at) {
    (at = pages_.try_emplace(at, page))->second.Mark(part(page), true);
  }
  while (!junk && at != pages_.end() && at->first < bytes.end) {
    at = at->second.Mark(part(at->first), false) ? std::next(at) : pages_.erase(at);
  }
}

// The time goes in finding each page and fetching its bits.
void GmJunk::Clean(std::span<const Span> writes) {
  constexpr size_t kAhead = 16;
  std::array<Pages::iterator, 1024> recent;
  recent.fill(pages_.end());
  const auto page_at = [&](int64_t address) -> Pages::iterator& {
    Pages::iterator& page = recent[static_cast<size_t>(address / kPageBytes) % recent.size()];
    if (page == pages_.end() || page->first != (address & -kPageBytes)) page = pages_.find(address & -kPageBytes);
    return page;
  };
  for (size_t i = 0; i < writes.size(); ++i) {
    const int64_t soon = writes[std::min(i + kAhead, writes.size() - 1)].begin;
    if (const auto page = page_at(soon); page != pages_.end() && !page->second.bits.empty())
      __builtin_prefetch(&page->second.bits[(soon - page->first) / kBitsPerWord]);
    for (Span left = writes[i]; !left.empty(); left.begin = (left.begin & -kPageBytes) + kPageBytes) {
      Pages::iterator& page = page_at(left.begin);
      if (page != pages_.end() && !page->second.Mark(left.Shifted(-page->first).Within({0, kPageBytes}), false))
        pages_.erase(std::exchange(page, pages_.end()));
    }
  }
}

GmJunk::Pages::const_iterator GmJunk::FirstPage(Span bytes) const {
  auto at = pages_.lower_bound(bytes.begin / kPageBytes * kPageBytes);
  for (; at != pages_.end() && at->first < bytes.end; ++at) {
    if (at->second.run.Shifted(at->first).Overlaps(bytes)) return at;
  }
  return pages_.end();
}

void GmJunk::ForEachRun(Span window, const std::function<void(Span)>& visit) const {
  for (auto at = FirstPage(window); at != pages_.end() && at->first < window.end; ++at) {
    const auto& [address, page] = *at;
    const Span part = window.Shifted(-address).Within(page.run);
    if (page.bits.empty() && !part.empty()) visit(part.Shifted(address));
    for (Span run{0, part.begin}; !page.bits.empty();) {
      run.begin = NextBit(page.bits, run.end, part.end, true);
      run.end = NextBit(page.bits, run.begin, part.end, false);
      if (run.empty()) break;
      visit(run.Shifted(address));
    }
  }
}

void GmView::Write(const Shape& bytes, bool junk) {
  has_stored_junk_ |= junk;
  if (has_stored_junk_ || shared_.MayHold(bytes.hull())) Append(stores_, {bytes, junk});
}

void GmView::WriteScattered(std::span<const Span> writes) {
  if (writes.empty()) return;
  Apply(stores_, shared_);
  has_stored_junk_ = false;
  shared_.Clean(writes);
}

const JunkMap* GmView::ReadSlowly(const Shape& bytes) {
  const Span hull = bytes.hull();
  JunkRuns runs;
  const std::function<void(Span)> keep = [&runs](Span run) { runs.push_back({run}); };
  bytes.ForEachRun(hull, [&](Span run) { shared_.ForEachRun(run, keep); });
  found_.Reset(std::move(runs));
  for (const Store& store : stores_) {
    if (!store.bytes.hull().Overlaps(hull)) continue;
    runs = {};
    if (store.junk) store.bytes.ForEachRun(hull, keep);
    found_.Write(store.bytes, std::move(runs));
  }
  return found_.FirstIn(bytes) ? &found_ : nullptr;
}

void GmView::Publish(std::vector<Store>& stores) {
  for (const Store& store : stores_) Append(stores, store);
  stores_.clear();
  has_stored_junk_ = false;
}

void GmView::Apply(std::vector<Store>& stores, GmJunk& junk) {
  for (const Store& store : stores)
    store.bytes.ForEachRun(store.bytes.hull(), [&](Span run) { junk.Mark(run, store.junk); });
  stores.clear();
}

}  // namespace aicsim::sim::check
