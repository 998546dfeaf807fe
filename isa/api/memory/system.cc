#include "isa/api/memory/system.h"

#include <algorithm>
#include <cstring>

#include "isa/api/memory/checks.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa {

void FlushCache(const void* line, bool whole_cache, Site site) {
  const Checks checks({"DataCacheCleanAndInvalid", site});
  // A line outside every allocation was never cached, so flushing it is harmless.
  const GlobalMemory::Range* range = checks.core.memory().Before(line);
  if (whole_cache || (range != nullptr && range->Holds(line, 0))) {
    checks.core.Emit(ScalarOp{.site = site,
                              .api = checks.call.api,
                              .kind = whole_cache ? ScalarOp::Kind::kFlushCache : ScalarOp::Kind::kFlushLine,
                              .space = Space::kGm,
                              .address = whole_cache ? 0 : range->DeviceAddress(line),
                              .bytes = 1});
  }
  checks.core.host().Yield();
}

uint64_t ScalarAtomic(Call call, Op op, DType dtype, void* address, uint64_t bits, const uint64_t* expected) {
  const Checks checks(call);
  checks.Require(checks.chip().scalar_atomics);
  checks.state.nddma_cache.BeforeSignal();
  const uint32_t bytes = Bytes(dtype);
  const std::optional<uint64_t> device_address = checks.InGm(address, {0, bytes});
  if (!device_address) return 0;
  checks.core.Emit(ScalarOp{.site = call.site,
                            .api = call.api,
                            .kind = ScalarOp::Kind::kAtomic,
                            .space = Space::kGm,
                            .address = *device_address,
                            .bytes = bytes,
                            .bypass_cache = true,
                            .addend = op == Op::kAdd && dtype == DType::kF32 ? ScalarOfBits<float>(bits) : 0});
  if (op == Op::kMove) checks.core.host().Yield();  // Exchanges are what spin locks are made of.
  checks.core.host().TakeTurn();
  uint64_t before = 0;
  std::memcpy(&before, address, bytes);
  if (expected == nullptr || before == *expected)
    lanes::Compute(op, dtype, {checks.core.control}, address, &bits, &before, nullptr, 1);
  return before;
}

uint64_t TensorList::Word(uint64_t index, Site site) const {
  return *static_cast<const uint64_t*>(
      GmScalar({"ListTensorDesc", site}, words_ + index, sizeof(uint64_t), ScalarAccess::kRead));
}

// A scalar's shape takes a word too.
uint64_t TensorList::WordsPerShape(Site site) const { return 1 + std::max<uint64_t>(Word(1, site) & 0xFFFFFFFF, 1); }

uint32_t TensorList::GetSize(Site site) const { return (Word(0, site) / sizeof(uint64_t) - 1) / WordsPerShape(site); }

void* TensorList::Pointer(uint32_t index, Site site) const {
  return reinterpret_cast<void*>(Word(Word(0, site) / sizeof(uint64_t) + index, site));
}

uint64_t TensorList::ReadShape(uint32_t index, uint64_t* shape, Site site) const {
  const uint64_t first = 1 + index * WordsPerShape(site);
  const uint64_t header = Word(first, site);
  for (uint32_t axis = 0; shape != nullptr && axis < (header & 0xFFFFFFFF); ++axis)
    shape[axis] = Word(first + 1 + axis, site);
  return header;
}

}  // namespace aicsim::isa

using aicsim::isa::Core;
using aicsim::isa::Site;

uint8_t* GetSysWorkSpacePtr(Site site) { return Core::Running(site).tensor_state().system_workspace; }

void SetSysWorkSpacePtr(uint8_t* workspace, Site site) {
  Core::Running(site).tensor_state().system_workspace = workspace;
}

namespace AscendC {

uint32_t GetRuntimeUBSize(Site site) { return Core::Running(site).allocatable_bytes(); }

int64_t GetSystemCycle(Site site) {
  Core& core = Core::Running(site);
  core.Emit(aicsim::isa::ScalarOp{site, "GetSystemCycle", aicsim::isa::ScalarOp::Kind::kReadClock});
  return core.host().ReadClock(site);
}

void InitSocState(Site site) {
  constexpr uint64_t kKept = aicsim::isa::lanes::Mode::kKeepInfinities;
  Core& core = Core::Running(site);
  core.tensor_state().dma = {};
  core.tensor_state().vector = {};
  core.tensor_state().WriteControl(~kKept, Core::kDefaultControl);
}

uint8_t* GetUserWorkspace(uint8_t* workspace, Site site) {
  if (Core::Running(site).in_kernel_test()) return workspace;  // The CPU mode reserves nothing.
  uint8_t* system = GetSysWorkSpacePtr(site);
  return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(system != nullptr ? system : workspace) +
                                    RESERVED_WORKSPACE);
}

}  // namespace AscendC
