#include "isa/api/vector/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstring>

namespace aicsim::isa {
namespace {

using Kind = VectorOperand::Kind;

constexpr uint32_t kResultFlag = 14;  // An id that neither kernels nor queues use.

constexpr DTypeSet DTypesOn910B(Op op) {
  constexpr DTypeSet kFloats = DType::kF16 | DType::kF32;
  constexpr DTypeSet kWords = DType::kS16 | DType::kU16;
  constexpr DTypeSet kIntegers = kWords | DType::kS32 | DType::kU32;
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kMax:
    case Op::kMin:
    case Op::kArange:
      return kFloats | DType::kS16 | DType::kS32;
    case Op::kAbs:
    case Op::kDiv:
    case Op::kExp:
    case Op::kLn:
    case Op::kSqrt:
    case Op::kReciprocalCoarse:
    case Op::kRsqrtCoarse:
    case Op::kLeakyRelu:
    case Op::kAxpy:
    case Op::kMulAddDst:
    case Op::kMulDstAdd:
    case Op::kMulAddRelu:
    case Op::kSelect:
    case Op::kReduceSum:
    case Op::kReduceMax:
    case Op::kReduceMin:
    case Op::kBlockSum:
    case Op::kBlockMax:
    case Op::kBlockMin:
    case Op::kPairSum:
    case Op::kSort32:
    case Op::kMergeSort:
      return kFloats;
    case Op::kRelu:
    case Op::kCompare:
      return kFloats | DType::kS32;
    case Op::kAddRelu:
    case Op::kSubRelu:
    case Op::kAddReluCast:
    case Op::kSubReluCast:
      return kFloats | DType::kS16;
    case Op::kMulCast:
      return DType::kF16;
    case Op::kAnd:
    case Op::kOr:
    case Op::kNot:
      return kWords;
    case Op::kShiftLeft:
    case Op::kShiftRight:
    case Op::kShiftRightRound:
      return kIntegers;
    case Op::kDuplicate:
    case Op::kMove:
    case Op::kBroadcastBlocks:
    case Op::kGatherElements:
    case Op::kGatherBlocks:
    case Op::kGatherMask:
      return kIntegers | kFloats | DType::kBF16;
    case Op::kCast:
    case Op::kCastDequant:
    case Op::kAddDeqRelu:
    case Op::kTranspose:
    case Op::kTransposeBlocks:
      return Info(op).dtypes;
    default:
      return {};
  }
}

// Whether the op may gather its result in its second source, from one repeat to the next.
bool Accumulates(Op op) {
  return op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kMax || op == Op::kMin || op == Op::kAddRelu ||
         op == Op::kSubRelu;
}

template <size_t kWords>
void SetLeadingBits(std::array<uint64_t, kWords>& words, uint64_t count) {
  for (uint64_t& word : words) {
    word = count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
    count -= std::min<uint64_t>(count, 64);
  }
}

bool Intersect(const Region& a, const Region& b) {
  const Extent first = ExtentOf(a);
  const Extent second = ExtentOf(b);
  const int64_t distance = b.address - a.address;
  return first.low < distance + second.high && distance + second.low < first.high;
}

void MoveBlocks(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride, int64_t block_bytes,
                int64_t bytes) {
  // A constant length compiles to two moves.
  for (; block_bytes == kBlockBytes && bytes >= kBlockBytes; bytes -= kBlockBytes, to += to_stride, from += from_stride)
    std::memcpy(to, from, kBlockBytes);
  for (; bytes > 0; bytes -= block_bytes, to += to_stride, from += from_stride)
    std::memcpy(to, from, std::min(bytes, block_bytes));
}

// The lanes from each patch to the next, if they are alike and evenly spaced in streams of whole bytes that adjoin.
int64_t PeriodOf(std::span<const Patch> patches, std::span<const Stream> streams) {
  if (patches.size() < 2) return 0;
  const int64_t period = patches[1].first_lane - patches[0].first_lane;
  const auto breaks = [&](const Patch& a, const Patch& b) {
    return b.first_repeat != a.first_repeat || b.lanes != a.lanes || b.first_lane - a.first_lane != period;
  };
  const auto fits = [&](const Stream& stream) { return stream.Adjoins() && period * stream.lane_bits % 8 == 0; };
  return std::ranges::adjacent_find(patches, breaks) == patches.end() && std::ranges::all_of(streams, fits) ? period
                                                                                                            : 0;
}

}  // namespace

Region Repeated(Region region, int64_t count, int64_t stride_bytes) {
  if (region.rank == 0 && stride_bytes == static_cast<int64_t>(region.run_bytes)) {
    region.run_bytes *= count;
  } else if (count > 1) {
    region.axes[region.rank++] = {static_cast<uint32_t>(count), stride_bytes};
  }
  return region;
}

VectorCall::VectorCall(Call call, Op op, DType dtype) : Checks(call), command{call.site, call.api, op} {
  if (!Info(op).dtypes.Has(dtype) || (core.arch == Arch::k910B && !DTypesOn910B(op).Has(dtype))) {
    Lacks(fmt::format("{} of {}", call.api, Name(dtype)));
  }
  state.work.reads.clear();
  state.work.writes.clear();
}

void VectorCall::Access(std::vector<Region>& regions, const char* operand, UbRef start, const Region& region,
                        uint32_t alignment) {
  const int64_t offset = region.address;
  const Extent extent = ExtentOf(region);
  in_bounds_ = in_bounds_ && InUb(operand, start, {offset + extent.low, offset + extent.high}, alignment);
  regions.push_back(region);
  regions.back().address += static_cast<int32_t>(start.address);
}

void VectorCall::AccessRun(std::vector<Region>& regions, const char* operand, UbRef start, int64_t bytes,
                           uint32_t alignment) {
  in_bounds_ = in_bounds_ && InUb(operand, start, {0, bytes}, alignment);
  static constexpr Region kEmpty;  // Copying it is quicker than the string instruction that would clear a new one.
  Region& region = regions.emplace_back(kEmpty);
  region.address = start.address;
  region.run_bytes = bytes;
}

void VectorCall::Read(const char* operand, UbRef start, const Region& region, uint32_t alignment) {
  Access(state.work.reads, operand, start, region, alignment);
}

void VectorCall::Write(const char* operand, UbRef start, const Region& region, uint32_t alignment) {
  Access(state.work.writes, operand, start, region, alignment);
}

void VectorCall::RequireDisjoint() const {
  for (const Region& write : state.work.writes) {
    if (std::ranges::any_of(state.work.reads, [&](const Region& read) { return Intersect(read, write); })) {
      return Report(FaultKind::kOperandOverlap, fmt::format("{}'s destination overlaps its source", call.api),
                    "give the result a buffer of its own: this call does not work in place");
    }
  }
}

void VectorCall::DescribeSource(DType dtype, UbRef at, uint32_t block_stride, uint32_t repeat_stride) {
  sources_[command.sources.size()] = {dtype, at.address, block_stride, repeat_stride};
  command.sources = {sources_.data(), command.sources.size() + 1};
}

bool VectorCall::Issue() {
  if (!in_bounds_) return false;
  command.reads = state.work.reads;
  command.writes = state.work.writes;
  core.Emit(command);
  return true;
}

const VectorModes& AwaitVectorUnit(Site site) {
  Core& core = Core::Running(site);
  core.Emit(Sync{site, Sync::Kind::kSet, Pipe::kVector, Pipe::kScalar, Sync::Origin::kLibrary, kResultFlag});
  core.Emit(Sync{site, Sync::Kind::kWait, Pipe::kScalar, Pipe::kVector, Sync::Origin::kLibrary, kResultFlag});
  return core.tensor_state().vector;
}

std::byte* VectorCall::Scratch(int index, size_t bytes) const {
  std::vector<std::byte>& scratch = state.work.scratch[index];
  if (scratch.size() < bytes + lanes::kLoopBytes) scratch.resize(bytes + lanes::kLoopBytes);
  return scratch.data();
}

bool VectorCall::HasWork(int64_t amount) const {
  if (amount == 0 && core.arch == Arch::k950) {
    core.Report({.kind = FaultKind::kParamRange,
                 .site = call.site,
                 .message = fmt::format(
                     "{} is given no elements, and the 950 does not promise that it then does nothing", call.api),
                 .fix = "skip the call when there is no work",
                 .severity = Severity::kWarning});
  }
  return amount > 0;
}

SweptCall::SweptCall(Call call, Op op, DType dtype, const Sweep& sweep, int widest_bits, Counter counter)
    : VectorCall(call, op, dtype), sweep_(sweep), lanes_(8 * kVectorBytes >> std::countr_zero<unsigned>(widest_bits)) {
  Resolve(counter);
  if (!HasWork(repeats_ * reach_)) repeats_ = 0;
  command.repeats = repeats_ * CeilDiv(lanes_ * widest_bits, 8 * kVectorBytes);
}

void SweptCall::Resolve(Counter counter) {
  VectorModes& modes = state.vector;
  const LaneMask& given = sweep_.mask;
  const bool own_count = sweep_.counted && (sweep_.sets_mask || core.arch == Arch::k950);
  if (own_count) {
    modes.ResetMask();
    modes.counter_mode.reset();
  } else if (sweep_.sets_mask && given.bits != nullptr) {
    modes.mask = {given.bits[0], lanes_ > 64 ? given.bits[1] : 0};
  } else if (sweep_.sets_mask && modes.counter_mode) {
    modes.mask = {given.leading, 0};
  } else if (sweep_.sets_mask) {
    SetLeadingBits(modes.mask, std::min<uint64_t>(given.leading, lanes_));
  }

  if (own_count || modes.counter_mode) {
    const int64_t count = own_count ? given.leading : modes.mask[0];
    if (!InRange("count", count, 0, INT32_MAX)) return;
    command.counted = true;
    if (counter == Counter::kEachRepeat && !sweep_.counted) {
      lanes_ = reach_ = last_reach_ = count;
      repeats_ = Narrow("repeatTime", sweep_.repeats, sweep_.repeat_bits);
    } else {
      repeats_ = (count + lanes_ - 1) >> std::countr_zero<uint64_t>(lanes_);
      reach_ = lanes_;
      last_reach_ = count - (repeats_ - 1) * lanes_;
    }
    return;
  }

  repeats_ = Narrow("repeatTime", sweep_.repeats, sweep_.repeat_bits);
  // The mask register has 128 bits, so only a number can reach the later lanes of 8-bit elements.
  const bool by_number = sweep_.sets_mask && given.bits == nullptr;
  SetLeadingBits(mask_, std::min<uint64_t>(by_number ? given.leading : 128, lanes_));
  int64_t active = 0;
  for (size_t i = 0; i < mask_.size(); ++i) {
    if (i < modes.mask.size()) mask_[i] &= modes.mask[i];
    if (mask_[i] != 0) reach_ = 64 * i + std::bit_width(mask_[i]);
    active += std::popcount(mask_[i]);
  }
  last_reach_ = reach_;
  has_holes_ = active != reach_;
}

Stream SweptCall::StreamOf(const char* name, const VectorOperand& operand, int slot) const {
  if (operand.kind == Kind::kNone) return {.outside = &operand.bits, .scalar = true};
  Stream stream{name,          operand.at,          operand.kind == Kind::kScalar ? &operand.bits : nullptr,
                operand.dtype, Bits(operand.dtype), operand.kind != Kind::kTensor};
  if (stream.scalar) return stream;
  stream.repeat_stride_bytes = stream.BytesOf(lanes_);
  if (sweep_.counted || slot == kDense) return stream;
  // A stride that is never taken may hold anything.
  const Sweep::Strides strides = sweep_.strides[slot];
  if (stream.BytesOf(reach_) > kBlockBytes)
    stream.block_stride_bytes = int64_t{Narrow("block stride", strides.block, 16)} * kBlockBytes;
  if (repeats_ > 1)
    stream.repeat_stride_bytes = int64_t{Narrow("repeat stride", strides.repeat, sweep_.stride_bits)} * kBlockBytes;
  return stream;
}

Stream SweptCall::BitStream(const char* name, UbRef at) const {
  return {.name = name, .at = at, .dtype = DType::kBool, .lane_bits = 1, .repeat_stride_bytes = lanes_ / 8};
}

bool SweptCall::AreDense(std::span<const Stream> streams) const {
  return !has_holes_ && std::ranges::all_of(streams, [&](const Stream& stream) {
    return stream.scalar ||
           (stream.Adjoins() &&
            (repeats_ == 1 || (reach_ == lanes_ && stream.repeat_stride_bytes == stream.BytesOf(lanes_))));
  });
}

std::span<const Patch> SweptCall::Patches(std::span<const Stream> streams) const {
  if (!AreDense(streams)) return PatchesByRepeat(streams);
  state.work.patches.assign(1, {0, 1, 0, count()});
  return state.work.patches;
}

std::span<const Patch> SweptCall::PatchesByRepeat(std::span<const Stream> streams) const {
  std::vector<Patch>& patches = state.work.patches;
  patches.clear();

  // Where blocks do not adjoin, a patch is whole blocks of every stream, or lies within one block of each.
  int64_t largest = 1;
  int64_t smallest = lanes_;
  for (const Stream& stream : streams) {
    if (stream.Adjoins()) continue;
    largest = std::max(largest, 8 * stream.block_bytes / stream.lane_bits);
    smallest = std::min(smallest, 8 * stream.block_bytes / stream.lane_bits);
  }
  const auto cut = [&](int64_t first_repeat, int64_t repeats, int64_t lane, int64_t end) {
    while (lane < end) {
      const int64_t whole = lane % largest == 0 ? (end - lane) / largest * largest : 0;
      const int64_t lanes = whole > 0 ? whole : std::min(end - lane, smallest - lane % smallest);
      patches.push_back({first_repeat, repeats, lane, lanes});
      lane += lanes;
    }
  };

  const int64_t alike = repeats_ - (last_reach_ != reach_ ? 1 : 0);
  for (int64_t lane = 0, end = 0; lane < reach_ && alike > 0; lane = end + 1) {
    for (end = has_holes_ ? lane : reach_; end < reach_ && (mask_[end / 64] >> end % 64 & 1) != 0;) ++end;
    cut(0, alike, lane, end);
  }
  if (alike != repeats_) cut(alike, 1, 0, last_reach_);
  return patches;
}

Region SweptCall::RegionOf(const Stream& stream, const Patch& patch, int64_t times, int64_t period) {
  if (stream.scalar) return Run(stream.BytesOf(1));
  const int64_t first = patch.first_lane * stream.lane_bits / 8;
  const int64_t bytes = stream.BytesOf(patch.first_lane + patch.lanes) - first;
  Region region = Repeated(Run(bytes, first), times, stream.BytesOf(period));
  if (!stream.Adjoins()) {
    region = Run(std::min(bytes, stream.block_bytes),
                 first / stream.block_bytes * stream.block_stride_bytes + first % stream.block_bytes);
    region = Repeated(region, CeilDiv(bytes, stream.block_bytes), stream.block_stride_bytes);
  }
  region.address += patch.first_repeat * stream.repeat_stride_bytes;
  return Repeated(region, patch.repeats, stream.repeat_stride_bytes);
}

void SweptCall::Describe(const Stream& stream, bool is_destination) {
  const uint32_t block_stride = stream.block_stride_bytes / kBlockBytes;
  const uint32_t repeat_stride = stream.repeat_stride_bytes / kBlockBytes;
  if (is_destination) {
    command.destination = {stream.dtype, stream.InUb() ? stream.at.address : 0, block_stride, repeat_stride};
  } else if (stream.scalar) {
    command.scalar_source |= stream.lane_bits != 0;
  } else if (stream.InUb()) {
    DescribeSource(stream.dtype, stream.at, block_stride, repeat_stride);
  }
}

void SweptCall::ReadLanes(const Stream& stream) {
  Describe(stream, false);
  for (const Patch& patch : Patches({&stream, 1})) Read(stream.name, stream.at, RegionOf(stream, patch));
}

void SweptCall::WriteLanes(const Stream& stream) {
  Describe(stream, true);
  for (const Patch& patch : Patches({&stream, 1})) Write(stream.name, stream.at, RegionOf(stream, patch));
}

bool SweptCall::IssueLanewise(std::span<const Stream> streams, bool reads_destination) {
  const Stream& destination = streams.front();
  dense_ = AreDense(streams);
  reads_destination_ = reads_destination;
  std::span<const Patch> patches = dense_ ? std::span<const Patch>() : PatchesByRepeat(streams);
  const int64_t period = PeriodOf(patches, streams);
  const int64_t times = period == 0 ? 1 : std::ssize(patches);
  if (period != 0) patches = patches.first(1);
  const auto access = [&](std::vector<Region>& regions, const Stream& stream) {
    if (!stream.InUb()) return;
    const uint32_t alignment = stream.scalar ? Bytes(stream.dtype) : stream.block_bytes;
    if (dense_) AccessRun(regions, stream.name, stream.at, DenseBytes(stream), alignment);
    for (const Patch& patch : patches)
      Access(regions, stream.name, stream.at, RegionOf(stream, patch, times, period), alignment);
  };
  Describe(destination, true);
  access(state.work.writes, destination);
  for (const Stream& source : streams.subspan(1)) {
    Describe(source, false);
    access(state.work.reads, source);
  }
  if (reads_destination) {
    Describe(destination, false);
    access(state.work.reads, destination);
  }
  command.lanewise = destination.InUb();
  if (!Issue()) return false;

  // A scalar is read before anything is written.
  for (size_t i = 1; i < streams.size() && destination.InUb(); ++i) {
    if (!streams[i].InUb() || streams[i].scalar) continue;
    dense_ ? CheckDenseOverlap(destination, streams[i])
           : CheckOverlap(destination, streams[i], i == 2 && Accumulates(command.op));
  }
  return true;
}

void SweptCall::ReportOverlap(const Stream& source, int64_t repeat) const {
  Report(FaultKind::kOperandOverlap,
         repeat == 0 ? fmt::format("{}'s {} and dst overlap, but do not coincide", call.api, source.name)
                     : fmt::format("{}'s {} reads in repeat {} what is written elsewhere in the call", call.api,
                                   source.name, repeat),
         "work exactly in place, or give the result a buffer of its own");
}

void SweptCall::CheckDenseOverlap(const Stream& destination, const Stream& source) {
  const int64_t ahead = int64_t{source.at.address} - destination.at.address;
  const bool same_width = source.lane_bits == destination.lane_bits;
  if (ahead >= DenseBytes(destination) || -ahead >= DenseBytes(source) || (same_width && ahead == 0)) return;
  overlaps_ = true;
  if (same_width && std::abs(ahead) < source.BytesOf(reach_)) return ReportOverlap(source, 0);
  for (int64_t repeat = 1; repeat < repeats_; ++repeat) {
    const int64_t first = ahead + source.BytesOf(repeat * lanes_);
    if (first < destination.BytesOf(repeat * lanes_) && first + source.BytesOf(LanesOf(repeat)) > 0)
      return ReportOverlap(source, repeat);
  }
}

void SweptCall::CheckOverlap(const Stream& destination, const Stream& source, bool may_accumulate) {
  const auto block_of = [](const Stream& stream, int64_t repeat, int64_t block) {
    return (stream.at.address + repeat * stream.repeat_stride_bytes + block * stream.block_stride_bytes) / kBlockBytes;
  };
  const auto blocks_of = [&](const Stream& stream, int64_t repeat) {
    return CeilDiv(stream.BytesOf(LanesOf(repeat)), stream.block_bytes);
  };
  const auto end_of = [&](const Stream& stream) {
    const int64_t last = repeats_ - 1;
    const int64_t before = std::max<int64_t>(last - 1, 0);
    return std::max(block_of(stream, last, blocks_of(stream, last) - 1),
                    block_of(stream, before, blocks_of(stream, before) - 1)) +
           1;
  };
  if (block_of(source, 0, 0) >= end_of(destination) || block_of(destination, 0, 0) >= end_of(source)) return;

  may_accumulate &= source.repeat_stride_bytes == 0 || destination.repeat_stride_bytes == 0;
  const bool same_width = source.lane_bits == destination.lane_bits;
  if (same_width && source.at.address == destination.at.address &&
      source.block_stride_bytes == destination.block_stride_bytes &&
      source.repeat_stride_bytes == destination.repeat_stride_bytes &&
      (repeats_ == 1 || may_accumulate || source.repeat_stride_bytes >= source.BytesOf(reach_))) {
    return;
  }
  overlaps_ = true;
  if (has_holes_) return;  // Lanes may share a block and no byte.

  std::bitset<Core::kMaxUbBytes / kBlockBytes> written;
  for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
    const int64_t blocks = blocks_of(destination, repeat);
    for (int64_t i = 0, count = blocks_of(source, repeat); i < count; ++i) {
      const int64_t block = block_of(source, repeat, i);
      bool shifted = false;
      for (int64_t j = 0; same_width && j < blocks; ++j) shifted |= j != i && block == block_of(destination, repeat, j);
      if (shifted || (written[block] && !may_accumulate)) return ReportOverlap(source, repeat);
    }
    for (int64_t j = 0; j < blocks; ++j) written[block_of(destination, repeat, j)] = true;
  }
}

std::byte* SweptCall::Start(const Stream& stream, int64_t repeat) const {
  return (stream.InUb() ? At(stream.at) : static_cast<std::byte*>(const_cast<void*>(stream.outside))) +
         repeat * stream.repeat_stride_bytes;
}

void SweptCall::WalkDense(std::span<const Stream> streams, Sources sources, const Kernel& kernel, int64_t step) const {
  const std::span<const Stream> inputs = streams.subspan(1);
  for (size_t i = 0; overlaps_ && i < inputs.size(); ++i) {
    if (inputs[i].scalar) continue;
    const size_t bytes = DenseBytes(inputs[i]);
    sources[i] = static_cast<std::byte*>(std::memcpy(Scratch(i, bytes), sources[i], bytes));
  }
  for (int64_t first = 0; first < count(); first += step) {
    kernel(Start(streams[0], 0) + streams[0].BytesOf(first), sources, first, std::min(step, count() - first));
    for (size_t i = 0; i < inputs.size(); ++i) sources[i] += inputs[i].scalar ? 0 : inputs[i].BytesOf(step);
  }
}

// Several repeats share a pass through the stage if none can see another's results.
int64_t SweptCall::RepeatsPerStage(std::span<const Stream> streams) const {
  const Stream& destination = streams.front();
  const int64_t bytes = destination.BytesOf(reach_);
  const int64_t last_block = (bytes - 1) / destination.block_bytes;
  const int64_t span = last_block * (destination.block_stride_bytes - destination.block_bytes) + bytes;
  if (overlaps_ || destination.repeat_stride_bytes < span || command.op == Op::kArange) return 1;
  const bool staged = has_holes_ || bytes % lanes::kLoopBytes != 0 || !std::ranges::all_of(streams, &Stream::Adjoins);
  const bool whole_bytes = lanes_ % 8 == 0 && (has_holes_ || reach_ * destination.lane_bits % 8 == 0);
  return staged && whole_bytes ? std::max<int64_t>(kChunkLanes / lanes_, 1) : 1;
}

void SweptCall::Walk(std::span<const Stream> streams, const Kernel& kernel, bool in_chunks) const {
  const Stream& destination = streams.front();
  const std::span<const Stream> inputs = streams.subspan(1);
  Sources sources{};
  std::array<uint64_t, 3> scalars{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    sources[i] = Start(inputs[i], 0);
    if (!inputs[i].scalar || !inputs[i].InUb()) continue;
    std::memcpy(&scalars[i], sources[i], inputs[i].BytesOf(1));
    sources[i] = reinterpret_cast<const std::byte*>(&scalars[i]);
  }
  if (dense_) return WalkDense(streams, sources, kernel, in_chunks ? kChunkLanes : count());

  // Lanes that do not adjoin in UB, or that the result could overwrite, pass through a stage.
  const int64_t batch = RepeatsPerStage(streams);
  int64_t stage_bytes = kVectorBytes;
  for (const Stream& stream : streams) stage_bytes = std::max(stage_bytes, stream.BytesOf(batch * lanes_));
  std::byte* const stages = Scratch(0, 5 * stage_bytes);
  std::byte* const result = stages + 3 * stage_bytes;
  std::byte* const before = stages + 4 * stage_bytes;
  std::array<std::byte, kChunkLanes / 8> active{};
  for (int64_t i = 0; has_holes_ && i < batch; ++i)
    std::memcpy(&active[i * lanes_ / 8], mask_.data(), CeilDiv(reach_, 8));
  const auto lies_dense = [&](const Stream& stream) {
    return stream.Adjoins() && (batch == 1 || stream.repeat_stride_bytes == stream.BytesOf(lanes_));
  };

  for (int64_t first = 0; first < repeats_; first += batch) {
    const int64_t repeats = std::min(batch, repeats_ - first);
    const int64_t count = (repeats - 1) * lanes_ + LanesOf(first + repeats - 1);
    const auto move = [&](std::byte* stage, const Stream& stream, bool in) {
      for (int64_t i = first; i < first + repeats; ++i, stage += stream.BytesOf(lanes_)) {
        const int64_t bytes = stream.BytesOf(LanesOf(i));
        in ? MoveBlocks(stage, stream.block_bytes, Start(stream, i), stream.block_stride_bytes, stream.block_bytes,
                        bytes)
           : MoveBlocks(Start(stream, i), stream.block_stride_bytes, stage, stream.block_bytes, stream.block_bytes,
                        bytes);
      }
    };
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].scalar) continue;
      sources[i] = Start(inputs[i], first);
      if (lies_dense(inputs[i]) && !overlaps_) continue;
      move(stages + i * stage_bytes, inputs[i], true);
      sources[i] = stages + i * stage_bytes;
    }
    std::byte* const target = Start(destination, first);
    const bool in_place = lies_dense(destination) && (batch == 1 || reach_ == lanes_ || has_holes_);
    if (in_place && !has_holes_) {
      kernel(target, sources, first * lanes_, count);
      continue;
    }

    if (reads_destination_ || destination.lane_bits == 4) move(result, destination, true);
    if (has_holes_ && destination.lane_bits > 1 && (!in_place || destination.lane_bits == 4))
      move(before, destination, true);
    // A whole repeat is quicker than a ragged one, and the mask drops the rest.
    const int64_t computed = has_holes_ ? repeats * lanes_ : count;
    const int64_t bytes = destination.BytesOf(count);
    kernel(result, sources, first * lanes_, computed);
    if (has_holes_ && destination.lane_bits == 1) {
      lanes::Compute(Op::kAnd, DType::kU8, {}, result, result, active.data(), nullptr, bytes);
    } else if (has_holes_ && destination.lane_bits == 4) {
      for (int64_t i = 0; i < bytes; ++i) result[i] = IsActive(2 * i) ? result[i] : before[i];
    } else if (has_holes_) {
      if (in_place) {
        lanes::Select(destination.lane_bits / 8, target, active.data(), result, target, count);
        continue;
      }
      lanes::Select(destination.lane_bits / 8, result, active.data(), result, before, computed);
    }
    move(result, destination, false);
  }
}

const std::byte* SweptCall::Gathered(const Stream& stream, uint64_t filler) const {
  if (last_reach_ == lanes_ && AreDense({&stream, 1})) return Start(stream, 0);
  const int element_bytes = stream.lane_bits / 8;
  const int64_t repeat_bytes = stream.BytesOf(lanes_);
  std::byte* const all = Scratch(0, repeats_ * repeat_bytes);
  lanes::Fill(element_bytes, all, &filler, repeats_ * lanes_);
  for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
    std::byte* const row = all + repeat * repeat_bytes;
    MoveBlocks(row, kBlockBytes, Start(stream, repeat), stream.block_stride_bytes, kBlockBytes,
               stream.BytesOf(LanesOf(repeat)));
    if (has_holes_) lanes::Select(element_bytes, row, mask_.data(), row, &filler, reach_, lanes::kScalarB);
  }
  return all;
}

void SetMaskWords(uint64_t high, uint64_t low, Site site) {
  Core::Running(site).tensor_state().vector.mask = {low, high};
}

void SetLeadingLanes(uint64_t count, Site site) {
  SetLeadingBits(Core::Running(site).tensor_state().vector.mask, count);
}

}  // namespace aicsim::isa

namespace AscendC {

using namespace aicsim::isa;

void SetMaskCount(Site site) { Core::Running(site).tensor_state().vector.counter_mode = site; }
void SetMaskNorm(Site site) { Core::Running(site).tensor_state().vector.counter_mode.reset(); }
void ResetMask(Site site) { Core::Running(site).tensor_state().vector.ResetMask(); }

}  // namespace AscendC
