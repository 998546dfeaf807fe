// What the cores stored to GM, as far as it decides how bad their meeting there is. Blocks that race to store equal
// bytes give one result in any order, and so do atomic sums that never round.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/core/global_memory.h"
#include "sim/check/access.h"

namespace aicsim::sim::check {

// Belongs to one core.
class StoredValues {
 public:
  StoredValues(const isa::GlobalMemory& memory, int cores, int64_t blocks);

  // As the copy is issued, while `ub` holds its source.
  void Note(const isa::Copy& copy, const std::byte* ub);
  // A store through the cache has been made by now; an atomic has not.
  void Note(const isa::ScalarOp& op);
  // Threads have stored from this line: only that value, if there is one.
  void Note(isa::Site site, std::optional<uint64_t> value);
  std::optional<uint64_t> ValueOf(isa::Site site) const;
  void EndBlock() { ++block_; }

  // Whether two racing writes are known to have stored the same. While other cores run, GM must not be consulted.
  static bool AreEqual(const StoredValues& core, const Access& write, const StoredValues& other_core,
                       const Access& other_write, bool consult_gm);
  // Whether the order of the atomic sums that the cores made into these bytes can change their value.
  static bool OrderMatters(std::span<const StoredValues* const> cores, const Shape& bytes);

 private:
  struct Store {
    isa::Site site;
    isa::Region region;
    Shape bytes;
    uint64_t hash;
    int64_t block;
    bool is_scalar;
  };
  // A bound on some floats: none is larger than `magnitude`, and all are multiples of 2 to the power `grain`.
  struct Scale {
    double magnitude = 0;
    int grain = std::numeric_limits<int>::max();

    void Add(const Scale& term) { *this = {magnitude + term.magnitude, std::min(grain, term.grain)}; }
    bool Rounds(isa::DType dtype) const;
  };
  struct Sum {
    Shape bytes;
    isa::DType dtype;
    Scale start;  // What this core first found there.
    Scale terms;
    int64_t count = 0;
  };

  static Scale ScaleOf(isa::DType dtype, const isa::Region& region, const std::byte* base);
  // Where address 0 would be on the host, for the allocation that holds this region.
  const std::byte* BaseOf(const isa::Region& region) const;
  void AddStore(isa::Site site, const isa::Region& region, const isa::Region& source, const std::byte* base,
                bool is_scalar);
  void AddTerm(isa::Site site, isa::DType dtype, const isa::Region& region, const auto& scale);
  bool IsInGm(const Store& store) const;
  bool Collect(Span window, std::vector<const Store*>& stores) const;

  const isa::GlobalMemory& memory_;
  const bool has_rivals_;
  int64_t bytes_left_;  // Hashing is not free, so only a launch's first few MiB are hashed, and small stores.
  int64_t block_ = 0;
  std::vector<Store> stores_;
  std::vector<std::pair<isa::Site, Span>> unhashed_;
  std::unordered_map<uint64_t, std::optional<uint64_t>> thread_values_;  // By line.
  std::unordered_map<uint64_t, Sum> sums_;
  bool terms_round_ = false;  // One copy's terms have been so fine that there is no need to look at more.
};

}  // namespace aicsim::sim::check
