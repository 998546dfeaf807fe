#include "isa/api/cube/work.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/lanes/lanes.h"

namespace aicsim::isa {

CubeModes& RunningCubeModes(Site site) { return Core::Running(site).tensor_state().dma.cube; }

}  // namespace aicsim::isa

namespace aicsim::isa::cube {
namespace {

bool ChipHas(const Features& chip, Space from, Space to) {
  const auto is_operand = [](Space space) { return space == Space::kL0A || space == Space::kL0B; };
  if (from == Space::kUb || to == Space::kUb) return chip.newer_cube;
  const bool skips_l0_or_l1 = (from == Space::kGm && is_operand(to)) || (from == Space::kL1 && to == Space::kGm);
  return !skips_l0_or_l1 || !chip.newer_cube;
}

// The source's fractals are stacked if they are wider than tall, and side by side otherwise. So are the result's.
template <class T>
void Turn(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step) {
  constexpr int kC0 = kBlockBytes / sizeof(T);
  constexpr int kSquare = std::max<int>(kC0, kSide);
  T square[kSquare][kSquare];
  T turned[kSquare][kSquare];
  for (int row = 0; row < kSquare; ++row) {
    for (int block = 0; block < kSquare / kC0; ++block)
      std::memcpy(&square[row][block * kC0], from + (row / kSide + block) * from_step + row % kSide * kBlockBytes,
                  kBlockBytes);
  }
  for (int row = 0; row < kSquare; ++row) {
#pragma GCC unroll 16
    for (int column = 0; column < kSquare; ++column) turned[row][column] = square[column][row];
  }
  for (int row = 0; row < kSquare; ++row) {
    for (int block = 0; block < kSquare / kC0; ++block)
      std::memcpy(to + (row / kSide + block) * to_step + row % kSide * kBlockBytes, &turned[row][block * kC0],
                  kBlockBytes);
  }
}

void TurnNibbles(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step) {
  constexpr int kSquare = 2 * kBlockBytes;
  const auto nibble = [&](int row, int column) {
    return from[row / kSide * from_step + row % kSide * kBlockBytes + column / 2] >> column % 2 * 4 & std::byte{15};
  };
  for (int row = 0; row < kSquare; ++row) {
    for (int column = 0; column < kSquare; column += 2)
      to[row / kSide * to_step + row % kSide * kBlockBytes + column / 2] = nibble(column, row) | nibble(column + 1, row)
                                                                                                     << 4;
  }
}

}  // namespace

Region Strided(int64_t run_bytes, std::initializer_list<Region::Axis> axes) {
  Region region{.run_bytes = static_cast<uint64_t>(run_bytes)};
  for (const Region::Axis axis : axes) {
    if (axis.count == 0) return {};
    if (axis.count != 1) region.axes[region.rank++] = axis;
  }
  return region;
}

void TurnSquare(int bits, std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step) {
  (bits == 4    ? TurnNibbles
   : bits == 8  ? Turn<uint8_t>
   : bits == 16 ? Turn<uint16_t>
                : Turn<uint32_t>)(to, to_step, from, from_step);
}

bool Work::RunsOn(CoreKind kind) const {
  if (core.group.cubes != 0) return core.kind == kind;
  Warn(FaultKind::kWrongPosition, fmt::format("{} does nothing, since this kernel has no cube cores", call.api),
       "declare the kernel __cube__ or __mix__(1, 2)");
  return false;
}

bool Work::IsIn(const char* name, const Operand& operand, std::initializer_list<Space> spaces) const {
  if (operand.is_set() && std::ranges::count(spaces, operand.space()) != 0) return true;
  std::string wanted;
  for (const Space space : spaces) wanted += (wanted.empty() ? "" : " or ") + std::string(Name(space));
  Report(FaultKind::kWrongPosition,
         fmt::format("{}'s {} is in {}, but must be in {}", call.api, name,
                     operand.is_set() ? Name(operand.space()) : "no memory", wanted),
         "check the tensor's TPosition, and the order of the arguments");
  return false;
}

std::byte* Work::Locate(const char* name, const Operand& operand, Region& region, uint32_t alignment,
                        int vector_core) const {
  const Extent extent = ExtentOf(region);
  const Space space = region.space = operand.space();
  if (operand.in_gm) {
    const std::optional<uint64_t> address = InGm(operand.gm.pointer, extent);
    region.address = address.value_or(0);
    return address ? static_cast<std::byte*>(const_cast<void*>(operand.gm.pointer)) : nullptr;
  }
  region.address = operand.local.address;
  if (space == Space::kUb) {
    if (!InUb(name, operand.local, extent)) return nullptr;
    return (core.kind == CoreKind::kVector ? core.ub : core.group_memory().Ub(vector_core)) + region.address;
  }
  const int64_t offset = OffsetOf(operand.local.address);
  if (alignment == 0) alignment = RowOf(space).alignment_bytes;
  if (offset % alignment != 0) {
    Report(FaultKind::kBufferMisaligned,
           fmt::format("{}'s {} starts at {} byte {}, which is not a multiple of {}", call.api, name, Name(space),
                       offset, alignment),
           fmt::format("start the operand on a {}-byte boundary", alignment));
  }
  if (offset + extent.low < 0 || offset + extent.high > core.bytes_of(space)) {
    Report(FaultKind::kBufferOutOfBounds,
           fmt::format("{}'s {} covers {} bytes {}..{}, but {} has {}", call.api, name, Name(space),
                       offset + extent.low, offset + extent.high - 1, Name(space), core.bytes_of(space)),
           "check the operand's offset and the strides; loads and Mmad count whole fractals");
    return nullptr;
  }
  // Loads read whole fractals, and what they take from past a tensor's end is only padding.
  const UbBuffer* buffer = operand.local.buffer;
  const int64_t start = buffer != nullptr ? operand.local.address - int64_t{buffer->address} : 0;
  if (buffer != nullptr && name != std::string_view("source") &&
      (start + extent.low < 0 || start + extent.high > RoundUp(buffer->bytes, alignment))) {
    const int64_t low = operand.local.address + extent.low, high = operand.local.address + extent.high;
    const bool harms = !buffer->is_placed && std::ranges::any_of(state.layout.buffers, [&](const UbBuffer& other) {
      return &other != buffer && !other.covered && other.address < high && low < other.end();
    });
    core.Report({FaultKind::kBufferOutOfBounds,
                 call.site,
                 fmt::format("{}'s {} covers bytes {}..{} of its {} in {}, which has {}", call.api, name,
                             start + extent.low, start + extent.high - 1, buffer->what, Name(space), buffer->bytes),
                 "make the buffer larger; loads and Mmad count whole fractals",
                 {{buffer->site, fmt::format("the {} is made here", buffer->what)}},
                 harms ? Severity::kError : Severity::kWarning});
  }
  return core.group_memory().Of(space) + offset;
}

Mover::Mover(Call call, const Operand& to, const Operand& from)
    : Work(call), vector_core(to.vector_core), destination_(to), source_(from) {
  if (!RunsOn(from.is_set() && from.space() == Space::kUb ? CoreKind::kVector : CoreKind::kCube)) return;
  const int route = RouteIndex(from.space(), to.space());
  if (!to.is_set() || !from.is_set()) {
    Report(FaultKind::kBufferOutOfBounds,
           fmt::format("{}'s {} has no memory", call.api, to.is_set() ? "source" : "destination"),
           "take the tensor from a queue, a TBuf or an allocator first");
    return;
  }
  if (route < kFirstCubeRoute || route == kRouteCount || !ChipHas(chip(), from.space(), to.space())) {
    Report(FaultKind::kWrongPosition,
           fmt::format("{} goes from {} to {}, and the {} has no such path", call.api, Name(from.space()),
                       Name(to.space()), Name(core.arch)),
           from.space() == Space::kUb && to.space() == Space::kL1
               ? "copy through GM, or call REGIST_MATMUL_OBJ first, whose server does that"
               : "check the TPosition of both tensors");
    return;
  }
  route_ = &kCopyRoutes[route];
  work_.emplace(core, route_->pipe);
  const bool atomic = to.in_gm && AtomicMode::Of(core.control).IsOn();
  copy = {.site = call.site,
          .api = call.api,
          .pipe = route_->pipe,
          .element_bytes = static_cast<uint32_t>(Bytes(to.dtype)),
          .atomic = atomic,
          .bypass_l2 = to.gm.bypass_l2 || from.gm.bypass_l2};
}

bool Mover::Issue(const Region& written, const Region& read) {
  if (route_ == nullptr || written.run_bytes == 0) return false;
  if (route_->to == Space::kUb && vector_core >= core.group.vectors) {
    Report(FaultKind::kWrongPosition,
           fmt::format("{} writes the UB of vector core {}, which this kernel lacks", call.api, vector_core),
           "declare the kernel __mix__(1, 2)");
    return false;
  }
  copy.source = read;
  copy.destination = written;
  from = Locate("source", source_, copy.source);
  to = Locate("destination", destination_, copy.destination, 0, vector_core);
  if (from == nullptr || to == nullptr) return false;
  if (route_->to == Space::kUb) copy.receiver = static_cast<int8_t>(core.group.cubes + vector_core);
  if (route_->from == Space::kUb) copy.receiver = 0;
  state.sums.NoteCopy(copy);
  core.Emit(copy);
  // A kernel that never waits for its vector cores trusts them to be quicker. That is a race, but let them go first.
  const bool trusts = route_->to == Space::kUb && !state.signals_sent.empty() && state.signals_awaited.empty();
  if ((copy.atomic || trusts) && !core.rehearsing) core.host().TakeTurn();
  return !core.rehearsing;
}

void Mover::Run(const Transfer& transfer) {
  Region written = Strided(transfer.run_bytes);
  Region read = written;
  for (const Transfer::Axis& axis : std::span(transfer.axes).first(transfer.rank)) {
    if (axis.count == 0) return;
    written.axes[written.rank++] = {axis.count, axis.to_stride_bytes};
    read.axes[read.rank++] = {axis.count, axis.from_stride_bytes};
  }
  if (!Issue(written, read)) return;
  transfer.ForEach(to, from, [&](std::byte* run, const std::byte* source) { Store(run, source, transfer.run_bytes); });
}

void Mover::CheckOverlap(const Region& written) const {
  if (route_ == nullptr || copy.atomic || written.run_bytes == 0 || !OverlapsItself(written)) return;
  Report(FaultKind::kSelfOverlap,
         fmt::format("{} writes some bytes more than once, in an order that the chip does not promise", call.api),
         "make each stride of the destination at least as long as what it steps over");
}

void Mover::Store(std::byte* at, const std::byte* values, int64_t bytes) const {
  if (!copy.atomic) return void(std::memmove(at, values, bytes));
  const AtomicMode mode = AtomicMode::Of(core.control);
  const DType dtype = AtomicMode::kDTypes[mode.type - 1];
  lanes::Compute(AtomicMode::kOps[mode.operation], dtype, {core.control}, at, at, values, nullptr,
                 bytes / Bytes(dtype));
}

}  // namespace aicsim::isa::cube
