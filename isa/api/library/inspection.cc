#include "isa/api/library/inspection.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace aicsim::isa::library {

Inspection::Inspection(Core& core, Call call)
    : core_(core), call_(call), inspector_(std::exchange(core.inspector, nullptr)), written_(core.ub_bytes) {}

Inspection::~Inspection() { core_.inspector = inspector_; }

// What the call reads back of its own results is no operand.
void Inspection::Note(const Operand& operand, int64_t first, int64_t step, int64_t count, bool writes) {
  const int size = Bytes(operand.dtype);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t address = static_cast<int32_t>(operand.at.address) + (first + i * step) * size;
    if (address < 0 || address + size > core_.ub_bytes || (!writes && written_[address])) continue;
    Elements& elements = operands_.try_emplace({writes, operand.at.address}, operand.at, operand.dtype).first->second;
    std::copy_n(core_.ub + address, size, elements.values[address].begin());
    if (writes) written_[address] = true;
  }
}

void Inspection::Finish(Contract& contract) {
  const std::string name(call_.api, std::strcspn(call_.api, " "));  // Its label goes on to say that it is expanded.
  InspectedCall seen{call_.site, name.c_str(), InspectedCall::Flow::kMixed};
  for (const auto& [key, elements] : operands_) {
    const bool writes = key.first;
    const int64_t low = elements.values.begin()->first - static_cast<int32_t>(elements.start.address);
    const Extent extent{low, low + Bytes(elements.dtype)};
    InspectedCall::Operand operand{contract.Reaches(elements.start, writes, extent), elements.dtype};
    for (const auto& [address, before] : elements.values) {
      const std::byte* value = writes ? core_.ub + address : before.data();
      operand.bytes.insert(operand.bytes.end(), value, value + Bytes(elements.dtype));
    }
    (writes ? seen.results : seen.sources).push_back(std::move(operand));
  }
  inspector_->Inspect(seen);
}

}  // namespace aicsim::isa::library
