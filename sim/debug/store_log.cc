#include "sim/debug/store_log.h"

#include <fmt/core.h>

namespace aicsim::sim {

void StoreLog::Consume(const isa::Command& command) {
  using Kind = isa::ScalarOp::Kind;
  if (std::holds_alternative<isa::BlockEnd>(command)) block_ += cores_;
  if (const auto* copy = std::get_if<isa::Copy>(&command)) Add(copy->site, copy->api, copy->destination.Joined());
  if (const auto* work = std::get_if<isa::ThreadWork>(&command)) {
    for (const isa::WarpStep& step : work->steps) {
      const isa::ThreadSite& site = work->sites[step.site];
      if (!step.accesses || step.space != isa::Space::kGm || site.action.op == isa::ThreadOp::kLoad) continue;
      const auto lanes = static_cast<uint32_t>(step.listed ? 1 : step.count());
      for (int n = 0; n < (step.listed ? step.count() : 1); ++n) {
        const isa::Region stored{step.space, work->AddressOf(step, n), site.action.bytes, 1, {{{lanes, step.stride}}}};
        Add(site.site(), "a thread", stored.Joined());
      }
    }
  }
  if (const auto* scatter = std::get_if<isa::ScalarScatter>(&command)) {
    for (const isa::ScalarScatter::Part& part : scatter->parts) Consume(scatter->OpOf(part));
  }
  const auto* scalar = std::get_if<isa::ScalarOp>(&command);
  if (scalar != nullptr && (scalar->kind == Kind::kWrite || scalar->kind == Kind::kAtomic)) {
    Add(scalar->site, scalar->api, {scalar->space, scalar->address, scalar->bytes});
  }
}

void StoreLog::Add(isa::Site site, const char* api, const isa::Region& region) {
  const isa::GlobalMemory::Range* range =
      region.space == isa::Space::kGm ? memory_.AtDeviceAddress(region.address) : nullptr;
  if (range == nullptr) return;
  text_ += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}", range->name, site.file(), site.line(), api, core_, block_,
                       region.address - range->device, region.run_bytes);
  for (const isa::Region::Axis& axis : region.used_axes())
    text_ += fmt::format("\t{}\t{}", axis.count, axis.stride_bytes);
  text_ += '\n';
}

}  // namespace aicsim::sim
