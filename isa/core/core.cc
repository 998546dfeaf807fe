#include "isa/core/core.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "isa/core/features.h"
#include "isa/record/error.h"

namespace aicsim::isa {
namespace {

constexpr size_t kUbAlignment = GroupMemory::kUbAlignment;
// Register loads take no mask, so a tail load at the top of UB reads up to two vectors past it.
constexpr uint32_t kOverreadBytes = 2 * kVectorBytes;

bool FollowsVectorWork(const Command& command) {
  const auto* sync = std::get_if<Sync>(&command);
  return sync != nullptr ? sync->pipe == Pipe::kVector || sync->pipe == Pipe::kAll
                         : std::holds_alternative<TensorOp>(command) || std::holds_alternative<BlockEnd>(command);
}

std::string Where(Site site) { return site == Site() ? "" : fmt::format("{}:{}: ", site.file(), site.line()); }

}  // namespace

__thread CoreState* running = nullptr;

Core::Core() : ub_storage_(std::make_unique_for_overwrite<std::byte[]>(kUbAlignment + kMaxUbBytes + kOverreadBytes)) {
  // At least one byte lies before it, for the disabled lanes of a gather to read.
  ub = own_ub_ = ub_storage_.get() + (kUbAlignment - reinterpret_cast<uintptr_t>(ub_storage_.get()) % kUbAlignment);
}

Core::~Core() = default;

void Core::OutsideKernel(Site site) { throw InputError(Where(site) + "device API called outside a kernel launch"); }

void Core::BeginBlock(const Setup& setup) {
  setup_ = setup;
  const bool is_cube = setup.group.KindOf(setup.member) == CoreKind::kCube;
  const auto place = static_cast<uint8_t>(is_cube ? 0 : setup.member - setup.group.cubes);
  // A cube core has no UB, but kernels run vector calls on it. They work on zeros of its own, and are not observed.
  ub = setup.group_memory != nullptr && !is_cube ? setup.group_memory->Ub(place) : own_ub_;
  static_cast<CoreState&>(*this) = {.ub = ub,
                                    .ub_bytes = setup.ub_bytes,
                                    .arch = setup.arch,
                                    .block_index = setup.block_index,
                                    .block_count = setup.block_count,
                                    .group = setup.group,
                                    .kind = setup.group.KindOf(setup.member),
                                    .sub_block = place,
                                    .task_ratio = is_cube ? setup.group.cubes : setup.group.vectors,
                                    .control = setup.control,
                                    .inexact_seed = setup.inexact_seed,
                                    .inspector = setup.inspector,
                                    .stack_low = reinterpret_cast<uintptr_t>(setup.stack.data()),
                                    .stack_bytes = setup.stack.size(),
                                    .scalar_runs = ScalarRuns(&scalar_log_)};
  scalar_log_.Clear();
  held_pipes = 0;
  finish_threads = nullptr;
  rehearsing = in_held_work_ = false;
  records_.Restart();
  OpenRecords(0);
  if (ub == own_ub_) std::fill_n(ub, ub_bytes + kOverreadBytes, is_cube ? std::byte{0} : kJunk);
  side_count_ = 0;
  BeginTensorState();
}

void Core::Emit(const Command& command) {
  if (finish_threads != nullptr && FollowsVectorWork(command)) [[unlikely]]
    finish_threads(*this);
  EmitScalarWork();
  if (next != first && function_depth == 0) EmitFunction();  // Register calls that no scope enclosed.
  setup_.host->Consume(command);
}

void Core::EmitScalarWork() {
  if (scalar_work.any()) setup_.host->Consume(std::exchange(scalar_work, {}));
  if (!scalar_runs.empty()) scalar_runs.EmitTo(host(), may_scatter());
}

bool Core::BeginHeldWork(Pipe pipe) {
  if (in_held_work_) return false;
  EmitScalarWork();
  setup_.host->BeginHeldWork(pipe);
  return in_held_work_ = true;
}

void Core::EndHeldWork() {
  in_held_work_ = false;
  setup_.host->EndHeldWork();
}

void Core::Spoil(uint32_t address, uint32_t bytes, const char* api, Site site) {
  if (address >= ub_bytes || bytes == 0) return;
  const PipeWork work(*this, Pipe::kVector);
  bytes = std::min(bytes, ub_bytes - address);
  std::fill_n(ub + address, bytes, kJunk);
  Emit(BufferEvent{site, BufferEvent::Kind::kSpoil, api, address, bytes});
}

void Core::EmitFunction() {
  if (!FeaturesOf(arch).registers) NotOnThisChip("the register API (AscendC::Reg)", first->site);
  setup_.host->Consume(TakeRecords());
}

VectorFunction Core::TakeRecords() {
  const std::span<const Instr> instrs(first, next);
  const Site site = function_site_ == Site() ? instrs.front().site : function_site_;
  const Records::Digest digest = records_.Close(instrs.size());
  OpenRecords(0);
  ++functions_ended_;
  function_site_ = {};
  taken_side_words_.swap(side_words_);
  const std::span side_words(taken_side_words_.data(), std::exchange(side_count_, 0));
  return {site, instrs, side_words, digest, std::exchange(function_api_, nullptr)};
}

void Core::OpenRecords(size_t used) {
  if (records_.room().size() > setup_.max_records) records_.Own(setup_.max_records);
  // A call that repeats its record takes a short cut, which passes the inspector by.
  if (setup_.inspector != nullptr) {
    records_.Own(records_.room().size());
    std::ranges::fill(records_.room().subspan(used), Records::kEnd);
  }
  const std::span<Instr> room = records_.room();
  first = room.data();
  next = first + used;
  limit = first + room.size();
}

void Core::DropRecords() {
  next = first;
  ++functions_ended_;
  side_count_ = 0;
  function_api_ = nullptr;
}

void Core::Fail(Fault fault) {
  Report(std::move(fault));
  setup_.host->Stop("");
  __builtin_unreachable();
}

void Core::Refuse(Site site, std::string_view message) {
  setup_.host->Stop(Where(site).append(message));
  __builtin_unreachable();
}

std::optional<uint64_t> Core::CheckGm(const void* start, int64_t low, int64_t high, const char* api, Site site) {
  const auto* lowest = static_cast<const std::byte*>(start) + low;
  const GlobalMemory::Range* range = memory().Before(lowest);
  if (range != nullptr && range->Holds(lowest, high - low)) return range->DeviceAddress(start);
  Report(OutsideGm(lowest, high - low, api, site));
  return std::nullopt;
}

Fault Core::OutsideGm(const std::byte* lowest, int64_t bytes, const char* api, Site site) const {
  const GlobalMemory::Range* range = memory().Before(lowest);
  // Only a range that the access touches, or starts at the end of, is named: other neighbours depend on the host.
  if (range == nullptr || !range->Holds(lowest, 0)) {
    range = memory().Before(reinterpret_cast<const std::byte*>(reinterpret_cast<uintptr_t>(lowest) + bytes - 1));
    if (range != nullptr && range->host < lowest) range = nullptr;
  }
  return {FaultKind::kGmOutOfBounds, site,
          range == nullptr ? fmt::format("{} accesses {} bytes that are in no GM allocation", api, bytes)
                           : fmt::format("{} accesses bytes {}..{} of {}, which has {}", api, lowest - range->host,
                                         lowest - range->host + bytes - 1, range->name, range->bytes),
          "check the offset and the length; a last tile is often shorter than the others"};
}

std::optional<uint32_t> Core::CheckUb(const void* start, int64_t low, int64_t high, const char* api, Site site) {
  const auto address = reinterpret_cast<intptr_t>(start);
  const auto reach = static_cast<int64_t>(kUbAlignment);
  const int64_t offset = address >= 0 && address < reach ? address : address - reinterpret_cast<intptr_t>(ub);
  if (offset + low >= 0 && offset + high <= ub_bytes) return offset;
  Report({FaultKind::kUbOutOfBounds, site,
          std::abs(offset) > 64 * reach ? fmt::format("{} is given an address that is not in UB", api)
                                        : fmt::format("{} accesses UB bytes {}..{}, but UB has {}", api, offset + low,
                                                      offset + high - 1, ub_bytes),
          "check the operand's offset and the length"});
  return std::nullopt;
}

void Core::OwnRecords(Site site) {
  const size_t used = next - first;
  if (used >= setup_.max_records) {
    Fail({FaultKind::kRunaway, site, fmt::format("a vector function is still running after {} calls", used),
          "check the loop's bound; if the function is really this long, raise --max-function-calls"});
  }
  const size_t room = limit - first;
  records_.Own(used < room ? room : std::min<uint64_t>(std::max<size_t>(2 * used, 64), setup_.max_records));
  OpenRecords(used);
}

void Rewrite(uint64_t site, uint64_t call, uint64_t data, uint64_t old_and_mask) {
  static_assert(std::endian::native == std::endian::little);
  Core& core = static_cast<Core&>(*running);
  if (core.next == core.limit || !core.records_.is_owned()) core.OwnRecords(std::bit_cast<Site>(site));
  *core.next = std::bit_cast<Instr>(std::array{site, call, data, old_and_mask});
}

VectorScope::VectorScope(Site site, const char* api) {
  Core& core = Core::Running(site);
  if (core.function_depth != 0) {
    ++core.function_depth;
    return;
  }
  core.EmitScalarWork();
  core.function_is_held_ = core.BeginWork(Pipe::kVector);
  core.function_depth = 1;
  core.function_site_ = site;
  core.function_api_ = api;
}

VectorScope::~VectorScope() {
  Core& core = Core::Running();
  if (--core.function_depth != 0) return;
  core.scalar_work = {};  // What vector code calls is not the scalar unit's work.
  if (core.next != core.first) core.EmitFunction();
  if (core.function_is_held_) core.EndHeldWork();
}

void NotModelled(const char* api, Site site) {
  const std::string message = fmt::format("{} is not modelled by aicsim", api);
  if (running == nullptr) throw InputError(Where(site) + message);
  Core::Running().Refuse(site, message);
}

void NotOnThisChip(const char* api, Site site) {
  Core& core = Core::Running(site);
  core.Refuse(site, fmt::format("{} does not exist on the {}", api, Name(core.arch)));
}

}  // namespace aicsim::isa
