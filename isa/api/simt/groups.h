// Cooperative groups: a block, its tiles, and the lanes of a warp that are active. They wrap barriers and warp
// operations.
#pragma once

#include "isa/api/simt/math.h"
#include "isa/api/simt/memory.h"

namespace aicsim::isa {

inline uint32_t ThreadRank() { return reinterpret_cast<const ThreadIdentity&>(threadIdx).number; }
inline uint32_t ThreadCount() { return blockDim.x * blockDim.y * blockDim.z; }
inline void SyncLanes() { AtSite<kNear<ThreadOp::kBallot>>(); }

// What a warp has in a block_tile_memory. A tile of several warps meets at that of its first.
struct TileScratch {
  uint32_t arrivals[6];  // For each size of tile, from 64 threads on.
  uint64_t word;
};

}  // namespace aicsim::isa

namespace cooperative_groups {

template <unsigned MaxBlockSize = 1024>
struct block_tile_memory {
  static_assert(MaxBlockSize > 0 && MaxBlockSize <= 2048 && MaxBlockSize % 32 == 0,
                "block_tile_memory takes a multiple of 32 threads, up to 2048");
  aicsim::isa::TileScratch warps[MaxBlockSize / 32];
};

// Some lanes of a warp; or with no lanes, the whole block.
class thread_group {
 public:
  explicit thread_group(uint32_t lanes) : lanes_(lanes) {}

  void sync() const { lanes_ == 0 ? asc_syncthreads() : aicsim::isa::SyncLanes(); }
  unsigned long long num_threads() const { return lanes_ == 0 ? aicsim::isa::ThreadCount() : __popc(lanes_); }
  unsigned long long size() const { return num_threads(); }
  unsigned long long thread_rank() const {
    return lanes_ == 0 ? aicsim::isa::ThreadRank() : __popc(lanes_ & lanemask_lt());
  }

  // The lanes of the caller's part, if the group is cut into parts of `count`.
  uint32_t LanesOfPart(uint32_t count) const {
    if (count - 1 >= warpSize || (count & (count - 1)) != 0)
      aicsim::isa::NotModelled("tiled_partition with a size that is not a power of 2 up to 32", aicsim::isa::Site());
    const uint32_t in_warp = aicsim::isa::ThreadCount() - (aicsim::isa::ThreadRank() - laneid());
    uint32_t left = lanes_ != 0 ? lanes_ : in_warp < warpSize ? (1U << in_warp) - 1 : ~0U;
    for (uint32_t skipped = __popc(left & lanemask_lt()) & -count; skipped != 0; --skipped) left &= left - 1;
    uint32_t rest = left;
    for (; count != 0; --count) rest &= rest - 1;
    return left & ~rest;
  }
  uint32_t lanes() const { return lanes_; }

 private:
  uint32_t lanes_;
};

class thread_block : public thread_group {
 public:
  explicit thread_block(aicsim::isa::TileScratch* scratch) : thread_group(0), scratch_(scratch) {}

  static void sync() { asc_syncthreads(); }
  static unsigned num_threads() { return aicsim::isa::ThreadCount(); }
  static unsigned size() { return num_threads(); }
  static unsigned thread_rank() { return aicsim::isa::ThreadRank(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }

  aicsim::isa::TileScratch* scratch() const { return scratch_; }

 private:
  aicsim::isa::TileScratch* scratch_;
};

inline thread_block this_thread_block() { return thread_block(nullptr); }
template <unsigned MaxBlockSize>
thread_block this_thread_block(block_tile_memory<MaxBlockSize>& scratch) {
  if (laneid() == 0) scratch.warps[aicsim::isa::ThreadRank() / warpSize] = {};
  asc_syncthreads();
  return thread_block(scratch.warps);
}

class coalesced_group : public thread_group {
 public:
  coalesced_group(uint32_t lanes, uint32_t rank, uint32_t groups) : thread_group(lanes), rank_(rank), groups_(groups) {}

  static void sync() { aicsim::isa::SyncLanes(); }
  unsigned long long meta_group_rank() const { return rank_; }
  unsigned long long meta_group_size() const { return groups_; }

  template <class T>
  T shfl(T value, int rank) const {
    uint32_t left = lanes();
    for (uint32_t skipped = static_cast<uint32_t>(rank) % __popc(left); skipped != 0; --skipped) left &= left - 1;
    return asc_shfl(value, __ffs(left) - 1);
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
  }
  int any(int predicate) const { return (asc_ballot(predicate) & lanes()) != 0; }
  int all(int predicate) const { return !any(predicate == 0); }
  unsigned ballot(int predicate) const {
    const uint32_t votes = asc_ballot(predicate);
    uint32_t by_rank = 0;
    for (uint32_t left = lanes(), bit = 1; left != 0; left &= left - 1, bit *= 2)
      by_rank |= (votes & left & -left) != 0 ? bit : 0;
    return by_rank;
  }

 private:
  uint32_t rank_, groups_;
};

inline coalesced_group coalesced_threads() { return {asc_activemask(), 0, 1}; }

template <unsigned Size, class Parent = void>
class thread_block_tile : public thread_group {
  static_assert(Size > 0 && Size <= 2048 && (Size & (Size - 1)) == 0, "a tile's size is a power of 2, up to 2048");
  static constexpr unsigned kLanes = Size < warpSize ? Size : warpSize;
  static constexpr unsigned kWarps = Size / kLanes;

 public:
  thread_block_tile(uint32_t parent_size, aicsim::isa::TileScratch* scratch)
      : thread_group(~0U >> (warpSize - kLanes) << (laneid() & -kLanes)), parent_size_(parent_size), scratch_(scratch) {
    if (kWarps > 1 && scratch == nullptr)
      aicsim::isa::NotModelled("a tile of over 32 threads whose block has no block_tile_memory", aicsim::isa::Site());
  }
  template <class Other>
  thread_block_tile(const thread_block_tile<Size, Other>& other)
      : thread_block_tile(other.parent_size(), other.scratch()) {}

  static unsigned long long num_threads() { return Size; }
  static unsigned long long size() { return Size; }
  static unsigned long long thread_rank() { return aicsim::isa::ThreadRank() % Size; }
  unsigned long long meta_group_rank() const { return aicsim::isa::ThreadRank() % parent_size_ / Size; }
  unsigned long long meta_group_size() const { return (parent_size_ + Size - 1) / Size; }

  void sync() const {
    if constexpr (kWarps > 1) {
      asc_threadfence_block();
      volatile uint32_t* const arrivals = &first().arrivals[__builtin_ctz(kWarps) - 1];
      if (laneid() == 0) {
        const uint32_t all = (asc_atomic_add(arrivals, 1) / kWarps + 1) * kWarps;
        while (static_cast<int32_t>(*arrivals - all) < 0) {
        }
      }
    }
    aicsim::isa::SyncLanes();
  }

  template <class T>
  T shfl(T value, int rank) const {
    if constexpr (kWarps == 1) return asc_shfl(value, rank, Size);
    if (thread_rank() == rank % Size) first().word = aicsim::isa::ToWord(value);
    sync();
    value = aicsim::isa::FromWord<T>(first().word);
    sync();
    return value;
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return asc_shfl_up(value, delta, Width());
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return asc_shfl_down(value, delta, Width());
  }
  template <class T>
  T shfl_xor(T value, unsigned lane_mask) const {
    return asc_shfl_xor(value, lane_mask, Width());
  }
  unsigned ballot(int predicate) const { return (asc_ballot(predicate) & lanes()) >> (laneid() & -Width()); }
  int any(int predicate) const {
    uint64_t votes = asc_ballot(predicate) & lanes();
    if constexpr (kWarps > 1) {
      if (laneid() == 0) scratch_[aicsim::isa::ThreadRank() / warpSize].word = votes;
      sync();
      for (unsigned warp = 0; warp < kWarps; ++warp) votes |= (&first())[warp].word;
      sync();
    }
    return votes != 0;
  }
  int all(int predicate) const { return !any(predicate == 0); }

  uint32_t parent_size() const { return parent_size_; }
  aicsim::isa::TileScratch* scratch() const { return scratch_; }

 private:
  static constexpr int32_t Width() {
    static_assert(kWarps == 1, "this call takes a tile of at most 32 threads");
    return Size;
  }
  aicsim::isa::TileScratch& first() const { return scratch_[aicsim::isa::ThreadRank() / Size * kWarps]; }

  uint32_t parent_size_;
  aicsim::isa::TileScratch* scratch_;
};

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return {static_cast<uint32_t>(parent.size()), parent.scratch()};
}
inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
  return thread_group(parent.LanesOfPart(size));
}
inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  const uint32_t lanes = parent.LanesOfPart(size);
  return {lanes, static_cast<uint32_t>(parent.thread_rank()) / size,
          (static_cast<uint32_t>(parent.size()) + size - 1) / size};
}

inline coalesced_group binary_partition(const coalesced_group& parent, bool predicate) {
  const uint32_t votes = asc_ballot(predicate);
  return {parent.lanes() & (predicate ? votes : ~votes), predicate, 2};
}
template <unsigned Size, class Parent>
coalesced_group binary_partition(const thread_block_tile<Size, Parent>& parent, bool predicate) {
  static_assert(Size <= 32, "binary_partition takes a tile of at most 32 threads");
  return binary_partition(coalesced_group(parent.lanes(), 0, 1), predicate);
}

}  // namespace cooperative_groups
