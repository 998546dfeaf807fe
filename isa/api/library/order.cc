#include "isa/api/library/order.h"

#include "isa/core/decode.h"

namespace aicsim::isa::library {
namespace {

class Reordering {
 public:
  explicit Reordering(const std::vector<Instr>& records)
      : records_(records), places_(records.size(), kUnplaced), used_(records.size()) {
    ordered_.reserve(records.size());
  }

  // A record that nothing among these uses ends a statement, and the language does order statements.
  void Take(uint32_t begin, uint32_t end) {
    for (uint32_t index = begin; index < end; ++index) {
      for (const ValueId source : records_[index].sources) {
        if (IsEarlier(source, index)) used_[ProducerOf(source)] = true;
      }
    }
    for (uint32_t index = begin; index < end; ++index) {
      if (!used_[index]) Place(index);
    }
  }

  std::vector<Instr>& ordered() { return ordered_; }

 private:
  static constexpr uint32_t kUnplaced = ~0U;

  static bool IsEarlier(ValueId source, uint32_t index) { return source >= ResultOf(0) && source < ResultOf(index); }

  uint32_t Place(uint32_t index) {
    if (places_[index] != kUnplaced) return places_[index];
    Instr record = records_[index];
    for (ValueId& source : record.sources) {
      if (IsEarlier(source, index)) source = ResultOf(Place(ProducerOf(source)), source % 2);
    }
    ordered_.push_back(record);
    return places_[index] = ordered_.size() - 1;
  }

  const std::vector<Instr>& records_;
  std::vector<uint32_t> places_;
  std::vector<bool> used_;
  std::vector<Instr> ordered_;
};

}  // namespace

void PutInCanonicalOrder(std::vector<Instr>& records) {
  Reordering reordering(records);
  for (uint32_t begin = 0, end = 1; end <= records.size(); ++end) {
    const Instr& last = records[end - 1];
    if (end < records.size() && !IsStore(last) && !IsStaticMask(last) && FormOf(last) != Form::kMarker) continue;
    reordering.Take(begin, end);
    begin = end;
  }
  records = std::move(reordering.ordered());
}

}  // namespace aicsim::isa::library
