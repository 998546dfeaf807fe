#include "sim/timeline/core_detail.h"

#include <algorithm>

namespace aicsim::sim {
namespace {

constexpr size_t kMaxBuffers = 256;
constexpr size_t kMaxPipelines = 8;
constexpr int64_t kPipelineRows = 64;

}  // namespace

CoreDetail::CoreDetail(const Chip& chip, bool queue_functions) : queue_functions_(queue_functions) {
  if (chip.arch() == isa::Arch::k950) timer_.emplace(chip, true);
}

void CoreDetail::BeginLaunch(const std::string& kernel, bool vf_fusion, Detail* detail) {
  detail_ = detail;
  if (timer_) fuser_.emplace(&*timer_, vf_fusion, static_cast<Fuser::Sink&>(*this));
  kernel_ = kernel;
  functions_.clear();
}

void CoreDetail::Consume(const isa::Command& command) {
  if (const auto* event = std::get_if<isa::BufferEvent>(&command)) AddBuffer(*event);
  const bool wanted = queue_functions_ || (detail_ != nullptr && drawn_.size() < kMaxPipelines);
  if (!fuser_ || !wanted || fuser_->Defers(command)) return;
  if (const auto* function = std::get_if<isa::VectorFunction>(&command)) fuser_->Add(*function);
  if (const auto* op = std::get_if<isa::TensorOp>(&command)) fuser_->Add(*op);
}

void CoreDetail::AddBuffer(const isa::BufferEvent& event) {
  if (detail_ == nullptr || event.kind != isa::BufferEvent::Kind::kCreate || event.space != isa::Space::kUb ||
      detail_->buffers.size() == kMaxBuffers)
    return;
  const BufferSpan buffer{kernel_, event.what, event.site.file(), event.site.line(), event.address, event.bytes};
  if (std::ranges::count(detail_->buffers, buffer) == 0) detail_->buffers.push_back(buffer);
}

void CoreDetail::AddFunction(isa::Site site, const char* /*name*/, const VectorCost& cost) {
  const bool draw = detail_ != nullptr && drawn_.size() < kMaxPipelines && std::ranges::count(drawn_, site) == 0;
  if (queue_functions_) functions_.emplace_back(site, cost);
  if (!draw || cost.function == nullptr) return;
  drawn_.push_back(site);
  Pipeline& pipeline = detail_->pipelines.emplace_back(
      Pipeline{kernel_, site.file(), site.line(), cost.cycles, cost.instructions, Name(cost.limit)});
  for (const VectorEvent& event : cost.Events(kPipelineRows)) {
    pipeline.rows.push_back(
        {event.text, event.unit, event.site.file(), event.site.line(), event.dispatch, event.start, event.done});
  }
}

std::optional<VectorCost> CoreDetail::TakeFunction(isa::Site site) {
  if (functions_.empty() || functions_.front().first != site) return std::nullopt;
  VectorCost cost = std::move(functions_.front().second);
  functions_.pop_front();
  return cost;
}

}  // namespace aicsim::sim
