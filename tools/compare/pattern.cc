#include "tools/compare/pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "sim/io/spelling.h"
#include "tiling/space.h"
#include "tools/tensor/odometer.h"

namespace aicsim::tools {
namespace {

// A wrong element may have the right value by chance, so a part counts as wrong if this share of it is.
constexpr double kMostly = 0.75;

bool IsMostly(int64_t part, int64_t whole) { return static_cast<double>(part) >= kMostly * static_cast<double>(whole); }

class WrongSet {
 public:
  WrongSet(const Tensor& got, const std::vector<bool>& wrong)
      : wrong_(wrong),
        size_(std::ssize(wrong)),
        row_(got.shape().size() > 1 ? got.shape().back() : 0),
        count_(std::ranges::count(wrong, true)),
        first_(std::ranges::find(wrong, true) - wrong.begin()),
        end_(wrong.rend() - std::find(wrong.rbegin(), wrong.rend(), true)) {}

  int64_t first() const { return first_; }

  // Where they are one stretch.
  std::optional<std::string> Stretch() const {
    if (count_ == size_) return "every element is wrong";
    if (count_ == 1 && end_ != size_) return std::nullopt;
    if (!IsMostly(count_, end_ - first_) || IsMostly(count_, size_)) return std::nullopt;
    return fmt::format("they are {}", row_ > 1 && first_ % row_ == 0 && end_ % row_ == 0
                                          ? Part(first_ / row_, end_ / row_, size_ / row_, "row")
                                          : Part(first_, end_, size_, "element"));
  }

  // Where they lie at the same places in each group of `period` elements.
  std::optional<std::string> Repeating(int64_t period, const std::string& group, const char* member) const {
    if (period < 2 || 2 * period > size_ || count_ == size_ || end_ - first_ <= period) return std::nullopt;
    std::vector<int64_t> hits(period);
    for (int64_t i = first_; i < end_; ++i) hits[i % period] += wrong_[i] ? 1 : 0;
    const auto is_hit = [](int64_t count) { return count > 0; };
    const int64_t from = std::ranges::find_if(hits, is_hit) - hits.begin();
    const int64_t to = hits.rend() - std::find_if(hits.rbegin(), hits.rend(), is_hit);
    if (to - from == period || !IsMostly(count_, size_ / period * (to - from))) return std::nullopt;
    if (period == 2) return fmt::format("they are every second element, from element {}", from);
    return fmt::format("they are {} of each {}", Part(from, to, period, member), group);
  }

  std::optional<std::string> InRows() const { return Repeating(row_, "row", "element"); }

  // Where they are most, but for one end.
  std::optional<std::string> AllBut() const {
    if (!IsMostly(count_, end_ - first_) || end_ - first_ == size_) return std::nullopt;
    return fmt::format("they are {}", Part(first_, end_, size_, "element"));
  }

 private:
  static std::string Part(int64_t from, int64_t to, int64_t whole, const char* noun) {
    const auto some = [&](int64_t count) { return count == 1 ? std::string(noun) : Counted(count, noun); };
    if (from == 1 && to == whole && whole > 2) return fmt::format("every {} but the first", noun);
    if (to == whole) return fmt::format("the tail: the last {}", some(to - from));
    if (from == 0) return fmt::format("the first {}", some(to));
    return to == from + 1 ? fmt::format("{} {}", noun, from) : fmt::format("{}s {} to {}", noun, from, to - 1);
  }

  const std::vector<bool>& wrong_;
  const int64_t size_;
  const int64_t row_;
  const int64_t count_;
  const int64_t first_;
  const int64_t end_;
};

std::optional<std::string> OwnersText(const std::vector<bool>& wrong, const Stores& known) {
  std::set<int> cores;
  std::set<int> wrong_cores;
  int64_t never = 0;
  for (const Stores::Store& store : known.stores) cores.insert(store.core);
  for (size_t i = 0; i < known.by_element.size(); ++i) {
    if (!wrong[i]) continue;
    known.by_element[i] == Stores::kNever ? void(++never)
                                          : void(wrong_cores.insert(known.stores[known.by_element[i]].core));
  }
  if (never > 0)
    return wrong_cores.empty() ? "none of them was ever stored"
                               : fmt::format("{} of them were never stored", Grouped(never));
  if (wrong_cores.empty() || wrong_cores.size() == cores.size()) return std::nullopt;
  if (wrong_cores.size() == 1)
    return fmt::format("they all lie in the share of one core, core {}", *wrong_cores.begin());
  if (wrong_cores.size() + 1 == cores.size() && !wrong_cores.contains(*cores.begin())) {
    return fmt::format("only the share of core {} is right", *cores.begin());
  }
  return fmt::format("they lie in the shares of {} of the {} cores", wrong_cores.size(), cores.size());
}

}  // namespace

Stores Stores::Read(std::string_view log, const std::string& allocation, const Tensor& tensor) {
  constexpr size_t kFixedFields = 8;
  const int64_t size = Bytes(tensor.dtype());
  Stores known{.by_element = std::vector<int32_t>(tensor.elements(), kNever)};
  for (size_t at = 0, end = 0; (end = log.find('\n', at)) != std::string_view::npos; at = end + 1) {
    const std::vector<std::string> fields = Split(log.substr(at, end - at), '\t');
    if (fields.size() < kFixedFields || fields[0] != allocation) continue;
    const auto number = [&](size_t field) { return ParseNumber<int64_t>(fields[field]).value_or(0); };
    Shape counts;
    Shape strides;
    int64_t runs = 1;
    for (size_t field = kFixedFields; field + 1 < fields.size(); field += 2) {
      runs *= counts.emplace_back(number(field));
      strides.push_back(number(field + 1));
    }
    const int64_t offset = number(6);
    const int64_t run_bytes = number(7);
    for (Odometer run(counts, strides); runs-- > 0; run.Next()) {
      const auto element = [&](int64_t byte) {
        return known.by_element.begin() + std::clamp<int64_t>(byte / size, 0, tensor.elements());
      };
      std::fill(element(offset + run.offset()), element(offset + run.offset() + run_bytes + size - 1),
                static_cast<int32_t>(known.stores.size()));
    }
    known.stores.push_back({fmt::format("{} at {}:{}", fields[3].empty() ? "a store" : fields[3], fields[1], fields[2]),
                            static_cast<int>(number(4)), number(5), run_bytes / size});
  }
  return known;
}

std::vector<std::string> PatternOf(const Tensor& got, const std::vector<bool>& wrong, const Stores& stores) {
  const WrongSet set(got, wrong);
  const int64_t lanes = tiling::kVectorBytes / Bytes(got.dtype());
  const int64_t block = tiling::kBlockBytes / Bytes(got.dtype());
  const int32_t first_store = stores.by_element.empty() ? Stores::kNever : stores.by_element[set.first()];
  std::set<int64_t> blocks;
  for (const Stores::Store& store : stores.stores) blocks.insert(store.block);
  const int64_t share =
      blocks.empty() || got.elements() % std::ssize(blocks) != 0 ? 0 : got.elements() / std::ssize(blocks);
  const int64_t run = stores.stores.empty() ? 0 : stores.stores[std::max(first_store, 0)].run;

  std::vector<std::string> sentences;
  for (const std::optional<std::string>& layout :
       {set.Stretch(), set.Repeating(2, "", ""), set.Repeating(lanes, fmt::format("vector of {}", lanes), "lane"),
        set.Repeating(block, "32-byte block", "element"), set.InRows(),
        set.Repeating(share, fmt::format("core's share of {}", Grouped(share)), "element"),
        set.Repeating(run, fmt::format("stored tile of {}", Grouped(run)), "element"), set.AllBut()}) {
    if (layout && sentences.empty()) sentences.push_back(*layout);
  }
  if (const std::optional<std::string> owners = OwnersText(wrong, stores)) sentences.push_back(*owners);
  if (sentences.empty()) sentences.emplace_back("they follow no pattern of rows, lanes or cores");
  if (first_store != Stores::kNever) {
    const Stores::Store& store = stores.stores[first_store];
    sentences.push_back(fmt::format("the first was stored by {}, on core {}{}", store.place, store.core,
                                    store.block == store.core ? "" : fmt::format(" in block {}", store.block)));
  }
  return sentences;
}

}  // namespace aicsim::tools
