// A SIMT function as tools/driver/pass compiles it. Users' files include this: light, and C++17.
//
// A thread stops at each of its sites: an access to GM or UB, a barrier, a warp operation. It posts its operands and
// returns. The runtime carries the operation out for all the lanes that stand there, and has them go on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/record/site.h"

namespace aicsim::isa {

inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kMaxThreads = 2048;

enum class ThreadOp : uint8_t {
  kLoad,    // From address a.
  kStore,   // Of b.
  kAtomic,  // With b, and c to compare with.
  kStart,
  kReturn,
  kBarrier,
  kFence,
  kRefresh,  // Of the data cache.
  kClock,
  kSpin,  // Does nothing. It stands in a loop that nothing within it can end.
  kBallot,
  kReduce,
  kShuffle,  // Of a, by b, in groups of c.
  kShuffleUp,
  kShuffleDown,
  kShuffleXor,
};

enum class Combine : uint8_t { kAdd, kSub, kMax, kMin, kAnd, kOr, kXor, kExchange, kCompare, kIncrement, kDecrement };

// What the bytes of an atomic or a reduction hold. The last two may be a pair.
enum class ThreadNumber : uint8_t { kUnsigned, kSigned, kFloat, kHalves, kBFloats };

struct ThreadAction {
  static constexpr uint8_t kUncached = 1;    // Volatile, or with a hint to pass the data cache.
  static constexpr uint8_t kAligned = 2;     // The address must be a multiple of the size.
  static constexpr uint8_t kResultUsed = 4;  // Of an atomic.
  static constexpr uint8_t kPolls = 8;       // It reads what another thread may be changing, in order to find out.
  static constexpr uint8_t kSpins = 16;      // Its loop goes on until memory changes.
  static constexpr uint8_t kNear = 32;       // A fence for its block alone, or a ballot that is one for its warp.

  // As an argument of aicsim_thread_op.
  constexpr uint64_t bits() const { return __builtin_bit_cast(uint64_t, *this); }
  constexpr bool Has(uint8_t flag) const { return (flags & flag) != 0; }
  constexpr bool is_access() const { return op <= ThreadOp::kAtomic; }

  ThreadOp op;
  uint8_t bytes = 0;
  uint8_t flags = 0;
  Combine combine = Combine::kAdd;
  ThreadNumber number = ThreadNumber::kUnsigned;
  uint8_t unused[3] = {};
};

struct ThreadSite {
  Site site() const { return Site::Here(file, line); }

  const char* file;
  ThreadAction action;
  uint32_t line;
  uint16_t rank;   // Of the lanes of a warp, those at the lowest rank go first. That makes them join after a branch.
  uint16_t after;  // The latest site whose result it needs, or 0.
};

// A thread's arithmetic since its last site is one word: plain instructions, and multiples of these.
inline constexpr uint64_t kThreadDivision = uint64_t{1} << 32;
inline constexpr uint64_t kThreadFunction = uint64_t{1} << 48;  // Such as an exponential.

struct Dim3 {
  constexpr Dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
  uint32_t x, y, z;
};

// How each thread's frame begins.
struct ThreadIdentity {
  Dim3 index;
  uint32_t number;
};

struct alignas(16) Warp {
  uint64_t a[kWarpLanes];  // The first operand, and then the result.
  uint64_t b[kWarpLanes];
  uint64_t c[kWarpLanes];
  uint64_t work[kWarpLanes];
  uint32_t keys[kWarpLanes];  // Rank << 16 | site. A lane that has jumped back has the rank of its loop's end.
  std::byte* frames;
  const void* arguments;
  const Dim3* dimensions;  // blockDim, blockIdx and gridDim.
  uint32_t lane;           // That is calling a function which could not be inlined.
  bool inspected;          // Float results go to aicsim_thread_result.
};

struct ThreadCode {
  static constexpr uint32_t kAnywhere = ~0U;

  // Takes these lanes from that site to their next.
  void (*advance)(Warp* warp, uint32_t site, uint32_t lanes);
  const ThreadSite* sites;  // From kStart to kReturn.
  const uint32_t* written;  // Where the arguments have the pointers that it may store through; or kAnywhere.
  uint32_t site_count;
  uint32_t written_count;
  uint32_t argument_bytes;
  uint32_t frame_bytes;
  uint32_t bound;  // The most threads that may run it.
};

extern "C" {
// The body of a __simt_vf__ function, and of a pure kernel, becomes a call of this.
void aicsim_run_threads(const ThreadCode* code, const void* arguments);
// In thread code these two become a site and a read of the frame. `which` counts threadIdx, then Warp::dimensions.
uint64_t aicsim_thread_op(uint64_t action, uint64_t a, uint64_t b, uint64_t c);
const void* aicsim_builtin(uint32_t which);
// `api` has made a number of so many bytes from its operands.
void aicsim_thread_result(Site site, const char* api, uint32_t bytes, float result, uint32_t operands, float x, float y,
                          float z);
}

// What an atomic leaves in place of `old`.
uint64_t Combined(ThreadAction action, uint64_t old, uint64_t value, uint64_t compared);
void* UbAt(uint64_t offset);

// The threads of the next function that the running core starts. The grid is that of a pure kernel, or null.
void PrepareThreads(Dim3 threads, const Dim3* grid);
// The launch's dynamic UB, which the threads' data cache cannot use.
void DeclareDynamicUb(uint64_t bytes);

}  // namespace aicsim::isa
