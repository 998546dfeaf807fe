#include "sim/check/junk_map.h"

#include <xxhash.h>

#include <utility>

namespace aicsim::sim::check {

std::optional<JunkRun> JunkMap::FirstIn(const Shape& shape) const {
  for (const JunkRun& run : Within(shape.hull())) {
    if (const std::optional<Span> bytes = shape.Meet(Shape(run.bytes))) return JunkRun{*bytes, run.origin};
  }
  return std::nullopt;
}

JunkRuns JunkMap::Clipped(Span bytes) const {
  JunkRuns runs;
  for (const JunkRun& run : Within(bytes)) runs.push_back({run.bytes.Within(bytes), run.origin});
  return runs;
}

uint64_t JunkMap::Hash(Span bytes, uint64_t seed) const {
  const std::span<const JunkRun> runs = Within(bytes);
  if (runs.empty()) return seed;
  const JunkRun ends[] = {{runs.front().bytes.Within(bytes), runs.front().origin},
                          {runs.back().bytes.Within(bytes), runs.back().origin}};
  if (runs.size() > 2) seed = XXH3_64bits_withSeed(&runs[1], runs.size_bytes() - sizeof(ends), seed);
  return XXH3_64bits_withSeed(ends, sizeof(ends), seed);
}

void JunkMap::Write(const Shape& written, JunkRuns junk) {
  const std::span<const JunkRun> old = Within(written.hull());
  if (old.empty() && junk.empty()) return;
  spans_.clear();
  if (!old.empty()) {
    written.ForEachRun(old.front().bytes.With(old.back().bytes), [this](Span part) { spans_.push_back(part); });
  }
  Replace(old, spans_, std::move(junk));
}

void JunkMap::Write(std::span<Span> written, JunkRuns junk) {
  if (written.empty()) return;
  Span hull = written.front();
  for (const Span run : written) hull = hull.With(run);
  const std::span<const JunkRun> old = Within(hull);
  if (!old.empty() || !junk.empty()) Replace(old, written, std::move(junk));
}

void JunkMap::Replace(std::span<const JunkRun> old, std::span<Span> written, JunkRuns junk) {
  // Strided shapes have thousands of runs, which nearly always come in order.
  const auto sort = [](auto& items, auto key) {
    if (!std::ranges::is_sorted(items, {}, key)) std::ranges::sort(items, {}, key);
  };
  sort(written, &Span::begin);
  auto part = written.begin();
  int64_t kept_from = 0;
  for (const JunkRun& run : old) {
    kept_from = std::max(kept_from, run.bytes.begin);
    for (; part != written.end() && part->begin < run.bytes.end; ++part) {
      if (kept_from < part->begin) junk.push_back({{kept_from, part->begin}, run.origin});
      kept_from = std::max(kept_from, part->end);
    }
    if (kept_from < run.bytes.end) junk.push_back({{kept_from, run.bytes.end}, run.origin});
  }
  sort(junk, [](const JunkRun& run) { return std::pair(run.bytes.begin, run.origin); });
  merged_.clear();
  for (const JunkRun& run : junk) {
    if (!merged_.empty() &&
        run.bytes.begin < merged_.back().bytes.end + (run.origin == merged_.back().origin ? 1 : 0)) {
      merged_.back().bytes = merged_.back().bytes.With(run.bytes);
    } else {
      merged_.push_back(run);
    }
  }
  if (std::ranges::equal(old, merged_)) return;
  const auto first = runs_.begin() + (old.data() - runs_.data());
  runs_.insert(runs_.erase(first, first + std::ssize(old)), merged_.begin(), merged_.end());
}

}  // namespace aicsim::sim::check
