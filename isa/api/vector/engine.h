// What every call of the memory-based vector API shares: from a sweep to lanes and bytes, the checks on those, the
// command, and the walk over repeats. Users' files do not include this.
//
// A call on a row takes the host less time than the steps here would as separate functions. So the commonest calls are
// flattened, and what a dense call without a finding does not need is marked noinline.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "isa/api/memory/checks.h"
#include "isa/api/vector/sweep.h"
#include "isa/core/inspector.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa {

// Where the lanes of one operand lie.
struct Stream {
  bool InUb() const { return outside == nullptr; }
  bool Adjoins() const { return block_stride_bytes == block_bytes; }
  int64_t BytesOf(int64_t lanes) const { return (lanes * lane_bits + 7) >> 3; }

  const char* name = "";
  UbRef at;
  const void* outside = nullptr;  // For a scalar or a register.
  DType dtype = DType::kU8;
  int lane_bits = 0;  // 0 if there is no such operand.
  bool scalar = false;
  int64_t block_bytes = kBlockBytes;  // How much of each block it uses.
  int64_t block_stride_bytes = kBlockBytes;
  int64_t repeat_stride_bytes = 0;
};

// One call of the vector unit that becomes one TensorOp.
class VectorCall : public Checks {
 public:
  // Ends the launch unless the chip has the call for `dtype`, in the count form or else the mask form.
  VectorCall(Call call, Op op, DType dtype, Variant variant = Variant::kPlain, bool counted = true);
  ~VectorCall() {
    if (inspected_ != nullptr) EndInspection();
  }
  void RequireResult(DType to, DType from, DTypeSet taken) const {
    if (!taken.Has(to)) RefuseResult(to, from, taken);
  }

  // Notes an access, and whether it is in bounds. A region's address counts from `start`.
  void Read(const char* operand, UbRef start, const Region& region, uint32_t alignment = kBlockBytes) {
    Access(state.work.reads, operand, start, region, alignment);
  }
  void Write(const char* operand, UbRef start, const Region& region, uint32_t alignment = kBlockBytes) {
    Access(state.work.writes, operand, start, region, alignment);
  }
  // Reports operands that share bytes.
  void RequireDisjoint() const;
  // Checks::UseReservedUb, for a call that uses those bytes before it touches its operands.
  void UseReserve(uint32_t bytes) const {
    if (state.layout.reaches_reserve) UseReserveSlowly(bytes);
  }
  // Emits the command, unless an access is outside UB. The call may go ahead if this is true. A lane-wise call
  // gives its streams, for the inspector.
  bool Issue(std::span<const Stream> streams = {});
  bool in_bounds() const { return in_bounds_; }

  std::byte* At(UbRef ref) const { return core.ub + static_cast<int32_t>(ref.address); }
  // A step of a loop may be read past its end.
  std::byte* Scratch(int index, size_t bytes) const;
  lanes::Mode mode() const { return {core.control, core.inexact_seed}; }
  // Whether there is work. The 950 does not promise that a call with none does nothing.
  bool HasWork(int64_t amount) const {
    if (amount == 0) WarnOfNoWork();
    return amount > 0;
  }

  void DescribeSource(DType dtype, UbRef at, uint32_t block_stride = 1, uint32_t repeat_stride = 8);

 private:
  Command emitted_;  // Filled in where it lies: to copy it just after its fields are stored would stall the host.

 public:
  TensorOp& command = *std::get_if<TensorOp>(&emitted_);

 protected:
  void Access(std::vector<Region>& regions, const char* operand, UbRef start, const Region& region,
              uint32_t alignment) {
    const auto offset = static_cast<int64_t>(region.address);
    if (region.rank != 0) return AccessRuns(regions, operand, start, region, alignment);
    AccessRun(regions, operand, start, offset, static_cast<int64_t>(region.run_bytes), alignment);
  }
  void AccessRun(std::vector<Region>& regions, const char* operand, UbRef start, int64_t offset, int64_t bytes,
                 uint32_t alignment);

 private:
  void AccessRuns(std::vector<Region>& regions, const char* operand, UbRef start, const Region& region,
                  uint32_t alignment);
  [[noreturn]] void RefuseResult(DType to, DType from, DTypeSet taken) const;
  void UseReserveSlowly(uint32_t bytes) const;
  void WarnOfNoWork() const;
  void BeginInspection(std::span<const Stream> streams);
  void EndInspection();

  PipeWork work_{core, Pipe::kVector};
  bool in_bounds_ = true;
  std::unique_ptr<InspectedCall> inspected_;
};

// Whether the span of any region meets these bytes.
bool Touches(std::span<const Region> regions, int64_t address, int64_t bytes);
// For a call that takes the core's mask as it finds it.
void CheckMaskIsOwn(const Checks& checks);

// Holds the scalar unit until the vector unit has finished, as reading one of its registers does.
const VectorModes& AwaitVectorUnit(Site site);

inline Region Run(int64_t bytes, int64_t offset = 0) {
  return {.address = static_cast<uint64_t>(offset), .run_bytes = static_cast<uint64_t>(bytes)};
}
// Field by field: to copy a whole region just after it was made would stall the host.
inline void CopyAxes(Region& to, const Region& from) {
  to.rank = from.rank;
  for (int i = 0; i < from.rank; ++i) to.axes[i] = {from.axes[i].count, from.axes[i].stride_bytes};
}
// The region, so many times.
inline Region Repeated(const Region& once, int64_t count, int64_t stride_bytes) {
  Region region{once.space, once.address, once.run_bytes};
  CopyAxes(region, once);
  if (region.rank == 0 && stride_bytes == static_cast<int64_t>(region.run_bytes)) {
    region.run_bytes *= count;
  } else if (count > 1) {
    region.axes[region.rank++] = {static_cast<uint32_t>(count), stride_bytes};
  }
  return region;
}

// Calls `visit` with an unsigned type of so many bytes, so that its loops move elements of a known size.
template <class Visit>
void WithElementOf(int bytes, const Visit& visit) {
  bytes == 1 ? visit(uint8_t{}) : bytes == 2 ? visit(uint16_t{}) : bytes == 4 ? visit(uint32_t{}) : visit(uint64_t{});
}

// A call whose extent is a Sweep.
class SweptCall : public VectorCall {
 public:
  // Computes `count` lanes, which are adjacent in each operand and start at element `first` of the call.
  using Sources = std::array<const std::byte*, 3>;
  using Kernel = std::function<void(std::byte* dst, const Sources& sources, int64_t first, int64_t count)>;

  // In counter mode, a few calls take the count for each repeat and not for the whole call.
  enum class Counter : uint8_t { kWholeCall, kEachRepeat };

  // `widest_bits` is of the widest operand's elements.
  SweptCall(Call call, Op op, DType dtype, const Sweep& sweep, int widest_bits, Counter counter = Counter::kWholeCall,
            Variant variant = Variant::kPlain);

  bool empty() const { return repeats_ == 0; }
  int64_t repeats() const { return repeats_; }
  int64_t lanes() const { return lanes_; }
  // Up to the last active one.
  int64_t LanesOf(int64_t repeat) const { return repeat + 1 == repeats_ ? last_reach_ : reach_; }
  int64_t count() const { return (repeats_ - 1) * lanes_ + last_reach_; }
  // Of a lane that a kernel is given.
  bool IsActive(int64_t lane) const {
    lane %= lanes_;
    return lane < reach_ && (!has_holes_ || (mask_[lane / 64] >> lane % 64 & 1) != 0);
  }

  // `slot` says which of the sweep's strides it takes; an operand that has none lies dense.
  static constexpr int kDense = -1;
  Stream StreamOf(const char* name, const VectorOperand& operand, int slot) const;
  Stream BitStream(const char* name, UbRef at) const;

  // The active lanes, cut so that each patch is one region of each stream.
  std::span<const Patch> Patches(std::span<const Stream> streams) const;
  // The same, but no patch runs on from one repeat into the next.
  std::span<const Patch> PatchesByRepeat(std::span<const Stream> streams) const;
  // With `times` above 1, the patch comes again every `period` lanes, in a stream whose blocks adjoin.
  static Region RegionOf(const Stream& stream, const Patch& patch, int64_t times = 1, int64_t period = 0);
  void ReadLanes(const Stream& stream);
  void WriteLanes(const Stream& stream);

  // Where the mask forms are routines, they pass their mask through the reserved top of UB.
  void UseReserveForMask() const {
    if (!sweep_.counted && chip().registers) UseReserve(kBlockBytes);
  }

  // Checks and issues a lane-wise call, whose streams are the destination and then up to three sources.
  bool IssueLanewise(std::span<const Stream> streams, bool reads_destination = false);
  // Then calls the kernel on all active lanes, and perhaps on others between them whose results are dropped: in one go
  // if they adjoin and not `in_chunks`, else by whole repeats or at most kChunkLanes.
  static constexpr int64_t kChunkLanes = 1024;
  template <size_t kStreams>
  void Walk(const Stream (&streams)[kStreams], const auto& kernel, bool in_chunks = false) const {
    Sources sources{};
    bool at_once = dense_ && !overlaps_ && !in_chunks;
#pragma GCC unroll 4
    for (size_t i = 1; i < kStreams; ++i) {
      sources[i - 1] = Start(streams[i], 0);
      at_once &= !streams[i].scalar || !streams[i].InUb();
    }
    at_once ? kernel(Start(streams[0], 0), sources, 0, count()) : WalkInParts(streams, std::ref(kernel), in_chunks);
  }
  // All repeats side by side, with the bits of `filler` in the lanes that are not active.
  const std::byte* Gathered(const Stream& stream, uint64_t filler) const;

 private:
  void Resolve(Counter counter);
  void ResolveMask(Counter counter);
  void Cover(int64_t count);
  bool AreDense(std::span<const Stream> streams) const;
  std::byte* Start(const Stream& stream, int64_t repeat) const {
    return (stream.InUb() ? At(stream.at) : static_cast<std::byte*>(const_cast<void*>(stream.outside))) +
           repeat * stream.repeat_stride_bytes;
  }
  void ForEachAccess(std::span<const Stream> streams, const auto& visit);
  void AccessPatches(std::span<const Stream> streams);
  void Describe(const Stream& stream, bool is_destination);
  int64_t DenseBytes(const Stream& stream) const { return stream.BytesOf(stream.scalar ? 1 : count()); }
  void CheckPairsOfLanes() const;
  void CheckElementOverlap(const Stream& element) const;
  uint32_t ActiveBytes(const Stream& stream, int64_t block) const;
  void CheckDenseOverlap(const Stream& destination, const Stream& source);
  void CheckShiftedOverlap(const Stream& destination, const Stream& source);
  void WarnOfNarrowerSource() const;
  void CheckOverlap(const Stream& destination, const Stream& source, bool may_accumulate);
  void ReportOverlap(const Stream& source, int64_t repeat) const;
  void WalkInParts(std::span<const Stream> streams, const Kernel& kernel, bool in_chunks) const;
  int64_t RepeatsPerStage(std::span<const Stream> streams) const;
  void WalkDense(std::span<const Stream> streams, Sources sources, const Kernel& kernel, int64_t step) const;

  const Sweep& sweep_;
  int64_t lanes_;
  int64_t repeats_ = 0;
  int64_t reach_ = 0;
  int64_t last_reach_ = 0;
  bool has_holes_ = false;
  bool dense_ = false;  // All lanes of each stream adjoin.
  bool overlaps_ = false;
  bool reads_destination_ = false;
  std::array<uint64_t, 4> mask_{};
};

}  // namespace aicsim::isa
