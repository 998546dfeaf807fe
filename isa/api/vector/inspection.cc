// Shows a vector call's operands to the core's inspector: just the elements that its mask enables.
#include <algorithm>

#include "isa/api/vector/engine.h"

namespace aicsim::isa {
namespace {

void AppendRuns(const std::byte* start, const Region& region, int rank, std::vector<std::byte>& bytes) {
  if (rank == 0) return void(bytes.insert(bytes.end(), start, start + region.run_bytes));
  const Region::Axis& axis = region.axes[rank - 1];
  for (uint32_t i = 0; i < axis.count; ++i) AppendRuns(start + i * axis.stride_bytes, region, rank - 1, bytes);
}

// Bits, and 4-bit elements, are shown as the bytes that hold them.
InspectedCall::Operand ElementsIn(const Core& core, const char* name, DType dtype, std::span<const Region> regions) {
  InspectedCall::Operand operand{name, dtype == DType::kBool || Bits(dtype) < 8 ? DType::kU8 : dtype};
  for (const Region& region : regions) AppendRuns(core.ub + region.address, region, region.rank, operand.bytes);
  operand.bytes.resize(operand.size() * Bytes(operand.dtype));
  return operand;
}

}  // namespace

// Each stream in UB has as many regions as the destination, and an accumulating call reads its destination last.
[[gnu::noinline]] void VectorCall::BeginInspection(std::span<const Stream> streams) {
  inspected_ = std::make_unique<InspectedCall>(InspectedCall{call.site, call.api, FlowOf(command.op)});
  std::vector<InspectedCall::Operand>& sources = inspected_->sources;
  std::span<const Region> reads = command.reads;
  if (streams.empty() || command.writes.empty()) {
    if (inspected_->flow == InspectedCall::Flow::kLanewise) inspected_->flow = InspectedCall::Flow::kMoved;
    const DType dtype = command.sources.empty() ? command.destination.dtype : command.sources[0].dtype;
    if (!reads.empty()) sources.push_back(ElementsIn(core, "src", dtype, reads));
    return;
  }
  const auto take = [&](const char* name, DType dtype) {
    const size_t count = std::min(command.writes.size(), reads.size());
    sources.push_back(ElementsIn(core, name, dtype, std::exchange(reads, reads.subspan(count)).first(count)));
  };
  for (const Stream& stream : streams.subspan(1)) {
    if (stream.InUb()) take(stream.name, stream.dtype);
    if (!stream.scalar || stream.lane_bits == 0) continue;
    const auto* value = stream.InUb() ? At(stream.at) : static_cast<const std::byte*>(stream.outside);
    (stream.InUb() ? sources.back() : sources.emplace_back()) = {
        "scalar", stream.dtype, {value, value + Bytes(stream.dtype)}, true};
  }
  if (!reads.empty()) take("old dst", command.destination.dtype);
}

[[gnu::noinline]] void VectorCall::EndInspection() {
  if (std::uncaught_exceptions() != 0) return;
  inspected_->results.push_back(ElementsIn(core, "dst", command.destination.dtype, command.writes));
  core.inspector->Inspect(*inspected_);
}

}  // namespace aicsim::isa
