// One DMA command of a vector core: describe it, issue it, and if that succeeds move its bytes. Users' files do not
// include this.
#pragma once

#include "isa/api/memory/checks.h"
#include "isa/api/memory/copy.h"
#include "isa/api/memory/transfer.h"

namespace aicsim::isa {

class Dma : public Checks {
 public:
  Dma(Call call, const CopyEnds& ends);

  // Reports a single run that leaves its allocation, and cuts it there. The chip would move that much too.
  void ClipToAllocation(Transfer& transfer) const;
  // Those of the loop mode, if it is on.
  void AddLoops(Transfer& transfer);
  void CheckGmAlignment(uint32_t alignment, const char* when) const;
  void ReportOverlap() const;

  // The command, which the caller may then change.
  Copy& Describe(const Transfer& transfer);
  // Checks both ends, fills in their addresses and emits the command.
  bool Issue(uint32_t ub_alignment = kBlockBytes);
  void MoveBytes(const Transfer& transfer) const;
  // Clips, describes, issues and moves.
  void Run(Transfer& transfer);

  std::byte* to = nullptr;
  const std::byte* from = nullptr;

 private:
  Pipe pipe() const;
  std::byte* Locate(const char* operand, Region& region, Extent extent, bool in_gm, UbRef ub, uint32_t alignment) const;
  void MoveWithinUb(const Transfer& transfer) const;
  void Combine(const Transfer& transfer, AtomicMode mode) const;

  const CopyEnds& ends_;
  const GlobalMemory::Range* allocation_;
  bool loops_ = false;
  Command emitted_;  // Filled in where it lies: to copy it just after its fields are stored would stall the host.
  PipeWork work_{core, pipe()};
};

// Gives an empty region the runs of one side of a transfer.
void DescribeSide(Region& region, const Transfer& transfer, int64_t Transfer::Axis::* stride);
// Makes one run of a region's first axis, along which the runs adjoin.
void JoinRuns(Region& region);
bool IsEmpty(const Transfer& transfer);
// The ends of a copy, further on by so many bytes.
CopyEnds Advanced(CopyEnds ends, int64_t to_bytes, int64_t from_bytes);

inline bool IsOfCube(const CopyEnds& ends) {
  return SpaceAt(ends.ub_to.address) != Space::kUb || SpaceAt(ends.ub_from.address) != Space::kUb;
}

}  // namespace aicsim::isa
