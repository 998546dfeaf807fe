// What a core did, in program order, at the level of its pipes. Timing and the sanitizer observe this stream and
// never alter the run. A command and all that it points to live only for the call that delivers it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <variant>

#include "isa/record/instr.h"
#include "isa/record/scalar_work.h"
#include "isa/record/thread_work.h"
#include "isa/record/units.h"

namespace aicsim::isa {

// Exactly the bytes of one operand: a run, repeated along up to five axes, innermost first.
struct Region {
  struct Axis {
    uint32_t count = 1;
    int64_t stride_bytes = 0;
    bool operator==(const Axis&) const = default;
  };

  std::span<const Axis> used_axes() const { return {axes.data(), static_cast<size_t>(rank)}; }
  uint64_t runs() const {
    uint64_t count = 1;
    for (const Axis& axis : used_axes()) count *= axis.count;
    return count;
  }
  // The same bytes in the same order, with runs that follow one another joined, and no axis of one.
  Region Joined() const {
    Region joined{space, address, run_bytes};
    for (const Axis& axis : used_axes()) {
      if (joined.rank == 0 && axis.stride_bytes == static_cast<int64_t>(joined.run_bytes)) {
        joined.run_bytes *= axis.count;
      } else if (axis.count != 1) {
        joined.axes[joined.rank++] = axis;
      }
    }
    return joined;
  }

  Space space = Space::kUb;
  uint64_t address = 0;  // A local address (units.h), or a device address; never a host address.
  uint64_t run_bytes = 0;
  int rank = 0;
  std::array<Axis, 5> axes{};
};

// A DMA along one of kCopyRoutes. Bytes map in order from `source` to `destination`, except that the destination of an
// NDDMA includes its padding.
struct Copy {
  Site site;
  const char* api = "";
  Pipe pipe = Pipe::kMte2;
  Region source;
  Region destination;
  uint32_t element_bytes = 1;
  // Written before and after each run of the destination, besides its data.
  uint32_t left_pad_bytes = 0;
  uint32_t right_pad_bytes = 0;
  bool pad_is_junk = false;
  bool nddma = false;
  bool atomic = false;
  bool bypass_l2 = false;
  DType summed = DType::kBool;  // The dtype in which an atomic copy adds; kBool for any other copy.
  int8_t receiver = -1;         // The core of the group whose memory it writes, if that is not its own.
  bool is_alongside = false;  // It is the half of a Fixpipe that goes to the second UB, at the same time as the first.
};

// A stretch of a core's own memories.
struct LocalBytes {
  bool Overlaps(LocalBytes other) const {
    return address < other.address + other.size && other.address < address + size;
  }
  bool operator==(const LocalBytes&) const = default;

  uint32_t address = 0;
  uint32_t size = 0;
};

// One matrix product on the cube core. Operands that it lacks are empty.
struct Mmad {
  Site site;
  const char* api = "";
  DType dtype = DType::kF16;
  bool hf32 = false;
  bool accumulates = false;
  uint8_t unit_flag = 0;  // The id of the flag to FIX that follows it, if it sets the unit flag.
  uint16_t m = 0, n = 0, k = 0;
  LocalBytes a, b, c, bias, a_scales, b_scales;
  // The first row of A and the first column of B are so many blocks of 32 bytes, a step apart.
  uint32_t blocks = 0, a_block_step = 0, b_block_step = 0;
  bool operator==(const Mmad&) const = default;
};

// One vector function of the register API.
struct VectorFunction {
  Site site;
  std::span<const Instr> instrs;
  std::span<const uint32_t> side_words;
  // Of `instrs`, within one process. Of scalar operands it holds only which are equal, so observers may use no more.
  std::array<uint64_t, 2> digest{};
  const char* api = nullptr;  // Of the library call that it is, if it is one.
};

// One call of the memory-based vector API. A repeat covers 256 bytes of the widest operand.
struct TensorOp {
  struct Operand {
    DType dtype = DType::kU8;
    uint32_t address = 0;
    uint32_t block_stride = 1;   // Between the 32-byte blocks of a repeat, in blocks.
    uint32_t repeat_stride = 8;  // Between repeats, in blocks.
    bool operator==(const Operand&) const = default;
  };

  Site site;
  const char* api = "";
  Op op{};
  bool scalar_source = false;  // It has a scalar operand besides `sources`.
  bool counted = false;        // An element count, not a mask and repeats, gave its extent.
  uint32_t repeats = 0;
  Operand destination;
  std::span<const Operand> sources;
  // Exactly the bytes touched, except that a gather or scatter gives the span of its indexed side.
  std::span<const Region> reads;
  std::span<const Region> writes;
  // Read i maps onto write i % writes.size() in order and in proportion to their sizes. A mask in UB has a bit for
  // each element, and is described as kBool.
  bool lanewise = false;
  bool sets_mask = false;  // The scalar unit wrote the mask register for it.
  bool expanded = false;   // It is a step of aicsim's own expansion of a library call.
  // What routes its elements, where UB does not hold that: the compare register, a fixed mask, or rows and columns.
  std::array<uint64_t, 2> pattern{};
  // Of a library call's last pass: records that say how lanes reach its results. They take no time.
  const VectorFunction* flow = nullptr;
};

struct Sync {
  enum class Kind : uint8_t {
    kSet,      // Flag `id` from `pipe` to `other`.
    kWait,     // On `pipe`, for flag `id` from `other`.
    kBarrier,  // On `pipe`, which may be kAll.
    kLock,     // Mutex `id` on `pipe`.
    kUnlock,
    kSignal,  // Between cores: adds one to counter `id` once `pipe` has finished its earlier work.
    kAwait,   // Holds `pipe` until counter `id` has reached `count`.
  };
  enum class Origin : uint8_t {
    kKernel,
    kLibrary,
    kCompiler,
    kUnitFlag
  };  // kLibrary: TQue, TPipe, SyncAll and the like.

  Site site;
  Kind kind = Kind::kBarrier;
  Pipe pipe = Pipe::kAll;
  Pipe other = Pipe::kAll;
  Origin origin = Origin::kKernel;
  uint32_t id = 0;  // Below 64 for a flag, since the 950's queues have ids of their own; any value for a counter.
  uint32_t count = 0;

  bool operator==(const Sync&) const = default;
};

// Work of the scalar unit itself.
struct ScalarOp {
  enum class Kind : uint8_t {
    kRead,
    kWrite,
    kAtomic,
    kFlushLine,
    kFlushCache,
    kReadClock,
    kPresume,  // A call relies on these bytes of GM having been written. It is no access, and takes no time.
  };

  Site site;
  const char* api = "";
  Kind kind = Kind::kRead;
  Space space = Space::kUb;
  uint64_t address = 0;
  uint32_t bytes = 0;
  bool bypass_cache = false;
  uint32_t count = 1;  // Of the accesses that lie within `bytes`: to adjacent elements, or to one again.
  float addend = 0;    // Of an atomic sum of floats.
  bool raw = false;    // Through a plain pointer, which the compiler's synchronisation does not follow.

  bool operator==(const ScalarOp&) const = default;
};

// Many scalar reads and writes that follow no pattern, with no other command between them. If one writes GM, the core
// is running alone.
struct ScalarScatter {
  struct Part {
    uint64_t address;
    uint32_t bytes;
    uint32_t count;
    uint32_t group;
  };

  ScalarOp OpOf(const Part& part) const {
    ScalarOp op = groups[part.group];
    op.address = part.address;
    op.bytes = part.bytes;
    op.count = part.count;
    return op;
  }
  bool operator==(const ScalarScatter&) const { return false; }  // It is never taken for a trip of a loop.

  Site site;
  std::span<const ScalarOp> groups;  // The span of what each line does to each buffer or allocation.
  std::span<const Part> parts;       // In order.
};

// The life of a buffer in a core's own memory, which names it in reports and bounds the accesses to it.
struct BufferEvent {
  enum class Kind : uint8_t {
    kCreate,   // Replaces any buffer that it overlaps.
    kAcquire,  // A queue hands it out.
    kRelease,  // It goes back to its queue.
    kSpoil,    // The vector call that `what` names has left junk in these bytes, which may be part of a buffer.
  };

  Site site;
  Kind kind = Kind::kCreate;
  const char* what = "";  // "queue buffer", "TBuf", "array"...
  uint32_t address = 0;
  uint32_t bytes = 0;
  Space space = Space::kUb;

  bool operator==(const BufferEvent&) const = default;
};

// The kernel function has returned. The core's next command, if any, belongs to its next block.
struct BlockEnd {
  bool operator==(const BlockEnd&) const = default;
};

using Command = std::variant<Copy, VectorFunction, TensorOp, Sync, ScalarOp, ScalarScatter, ScalarWork, BufferEvent,
                             BlockEnd, Mmad, ThreadWork>;

// Observes one core's commands.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void Consume(const Command& command) = 0;
};

}  // namespace aicsim::isa
