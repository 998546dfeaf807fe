#include "isa/api/memory/tensor.h"

#include <algorithm>

#include "isa/api/memory/checks.h"

namespace AscendC {

ShapeInfo::ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t original_rank, const uint32_t original_dims[],
                     DataFormat format, aicsim::isa::Site site)
    : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
  if (std::max(rank, original_rank) > K_MAX_SHAPE_DIM) NotModelled("a ShapeInfo of more than 8 dimensions", site);
  std::copy_n(dims, rank, shape);
  std::copy_n(original_dims, original_rank, originalShape);
}

uint64_t GetShapeSize(const ShapeInfo& info) {
  uint64_t size = 1;
  for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
  return size;
}

}  // namespace AscendC

namespace aicsim::isa {

void* UbScalar(Call call, UbRef at, uint32_t bytes, ScalarAccess access) {
  const Checks checks(call);
  if (!checks.InUb("element", at, {0, bytes}, 1)) return checks.state.plain.Stray(bytes);
  Core& core = checks.core;
  return BeginUbRun(core, {call.site, core.ub + at.address, bytes, access == ScalarAccess::kWrite}, call.api,
                    /*raw=*/false, at.buffer);
}

void* GmScalar(Call call, const void* at, uint32_t bytes, ScalarAccess access, bool bypass_cache) {
  const Checks checks(call);
  Core& core = checks.core;
  const ScalarRuns::Access element{call.site, static_cast<const std::byte*>(at), bytes, access == ScalarAccess::kWrite};
  if (!bypass_cache) {
    if (core.next == core.first && core.scalar_runs.Lengthen(element)) return const_cast<void*>(at);
    return BeginGmRun(core, element, call.api, /*raw=*/false);
  }
  const std::optional<uint64_t> address = checks.InGm(at, {0, bytes});
  if (!address) return checks.state.plain.Stray(bytes);
  core.Emit(ScalarOp{.site = call.site,
                     .api = call.api,
                     .kind = element.writes ? ScalarOp::Kind::kWrite : ScalarOp::Kind::kRead,
                     .space = Space::kGm,
                     .address = *address,
                     .bytes = bytes,
                     .bypass_cache = true});
  element.writes ? core.host().TakeTurn() : core.host().Yield();
  return const_cast<void*>(at);
}

void* UbReference(Call call, UbRef at, uint32_t bytes) {
  const Checks checks(call);
  if (!checks.InUb("element", at, {0, bytes}, 1)) return checks.state.plain.Stray(bytes);
  checks.core.scalar_runs.NoteReference(checks.core.ub + at.address);
  return checks.core.ub + at.address;
}

void* GmReference(Call call, const void* at, uint32_t bytes) {
  const Checks checks(call);
  if (!checks.InGm(at, {0, bytes})) return checks.state.plain.Stray(bytes);
  checks.core.scalar_runs.NoteReference(at);
  return const_cast<void*>(at);
}

uint16_t KeepShape(const AscendC::ShapeInfo& info) {
  std::vector<AscendC::ShapeInfo>& shapes = Core::Running().tensor_state().shapes;
  const auto found = std::ranges::find_if(shapes, [&](const AscendC::ShapeInfo& other) {
    return other.shapeDim == info.shapeDim && other.originalShapeDim == info.originalShapeDim &&
           other.dataFormat == info.dataFormat && std::ranges::equal(other.shape, info.shape) &&
           std::ranges::equal(other.originalShape, info.originalShape);
  });
  if (found != shapes.end()) return found - shapes.begin() + 1;
  if (shapes.size() == UINT16_MAX) NotModelled("SetShapeInfo with over 65,535 shapes in one block", {});
  shapes.push_back(info);
  return shapes.size();
}

AscendC::ShapeInfo KeptShape(uint16_t index) {
  return index == 0 ? AscendC::ShapeInfo() : Core::Running().tensor_state().shapes.at(index - 1);
}

void SetUserTag(UbBuffer* buffer, int32_t tag) {
  if (buffer != nullptr) buffer->user_tag = tag;
}

int32_t UserTag(const UbBuffer* buffer) { return buffer != nullptr ? buffer->user_tag : 0; }

}  // namespace aicsim::isa
