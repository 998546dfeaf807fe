// What the API remembers between calls. Each block starts with a fresh one, but for what the last left on its core.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "isa/api/cube/cube.h"
#include "isa/api/cube/sums.h"
#include "isa/api/memory/buffers.h"
#include "isa/api/memory/nddma_cache.h"
#include "isa/api/raw/state.h"
#include "isa/api/state/plain_memory.h"
#include "isa/api/threads/thread_state.h"
#include "isa/record/command.h"

namespace aicsim::isa {

namespace cube {
class CopyServer;
struct MatmulState;
}  // namespace cube

// A flag that a queue has set for one of its buffers, and has not yet waited for.
struct QueueFlag {
  Pipe source;
  Pipe target;
  uint8_t id;
};

struct UbBuffer {
  enum class State : uint8_t { kPlain, kFree, kHeld, kQueued };  // kPlain: not a queue's.

  Site site;
  const char* what = "";
  uint32_t address = 0;
  uint32_t bytes = 0;
  bool is_placed = false;  // It stands for tensors that the kernel gave addresses to.
  bool covered = false;    // A newer buffer has taken some of its bytes.
  State state = State::kPlain;
  Site last_step;    // Of its queue: where it came into its state.
  Site freed_early;  // While it was queued. That takes effect later, unless DeQue comes first.
  UbQueue* waits_in = nullptr;
  std::optional<QueueFlag> flag;
  int32_t user_tag = 0;
  AscendC::TPosition position = AscendC::TPosition::MAX;  // Of the queue that last handed it out.

  uint32_t end() const { return address + bytes; }
};

struct UbQueue {
  const QueueBase* owner = nullptr;
  std::vector<UbBuffer*> buffers;  // Those past `count` are left from an earlier InitBuffer.
  uint32_t count = 0;
  uint32_t cursor = 0;
  std::vector<UbBuffer*> waiting;  // Oldest first.
};

// The carving of UB. Records are reused and never removed, so a stale tensor or queue points at nothing freed.
struct UbLayout {
  struct Array {
    const void* key;
    UbBuffer* buffer;
  };

  std::deque<UbBuffer> buffers;
  std::deque<UbQueue> queues;
  std::vector<Array> arrays;
  UbBuffer free_space;
  BySpace<UbPool> cube_pools{};  // The TPipe's cursors in the cube's memories.
  UbPool matmul_l1;              // What the Matmul objects share of L1.
  // Arrays grow from the bottom until a pool has begun above them, and then from the top.
  uint32_t low_array_bytes = 0;
  uint32_t high_array_bytes = 0;
  uint32_t pools_end = 0;
  bool reaches_reserve = false;             // Some buffer may lie in the top 8 KiB.
  BySpace<std::optional<Site>> allocators;  // The first use of a LocalMemAllocator.
  uint32_t tensors_out = 0;                 // Of all queues; it may count some that a reset took back.

  AscendC::TPipe* pipe = nullptr;
  std::array<std::array<uint64_t, kPipeCount>, kPipeCount> taken_flags{};  // By source and target.
  uint32_t taken_mutexes = 0;
  // A TPipe on a cube core starts with three M_MTE1 flags set. They are set here only when a wait needs them.
  uint8_t preset_flags = 0;
  uint8_t own_flags = 0;  // Those of the three that the kernel has set itself.
};

struct DmaModes {
  struct Loop {
    uint32_t count;
    int64_t source_stride_bytes;
    int64_t destination_stride_bytes;
  };
  struct Loops {
    Site site;
    std::array<Loop, 2> levels;  // Innermost first.
    bool inherited = false;
  };

  std::optional<Loops> loops_in;
  std::optional<Loops> loops_out;
  std::optional<uint64_t> pad_bits;
  Site atomic_site;
  CubeModes cube;
};

// The pattern that the last Fill laid in UB.
struct StagedFill {
  uint32_t end = 0;
  uint64_t word = 0;
};

// What copies to GM do with the bytes already there. It lives in bits 6 to 10 of the control register.
struct AtomicMode {
  static constexpr std::array kDTypes = {DType::kF32, DType::kF16, DType::kS16, DType::kS32, DType::kS8, DType::kBF16};
  static constexpr std::array kOps = {Op::kAdd, Op::kMax, Op::kMin};

  static constexpr uint64_t kBits = uint64_t{31} << 6;

  static AtomicMode Of(uint64_t control) { return {control >> 6 & 7, control >> 9 & 3}; }
  uint64_t bits() const { return type << 6 | operation << 9; }
  bool IsOn() const { return type - 1 < kDTypes.size() && operation < kOps.size(); }

  uint64_t type = 0;  // 0 for none, else one more than an index of kDTypes.
  uint64_t operation = 0;
};

struct VectorModes {
  enum class Origin : uint8_t { kOwn, kInherited, kUnknown };

  // One bit per element of a repeat; in counter mode, the first word is the number of elements of the whole call.
  std::array<uint64_t, 2> mask = {~uint64_t{0}, ~uint64_t{0}};
  Site mask_site;
  Origin mask_origin = Origin::kOwn;
  bool mask_written = false;  // By the kernel itself, since the last vector call.
  std::optional<Site> counter_mode;
  bool counter_mode_inherited = false;
  std::array<uint64_t, 2> compare_register{};

  // What SetDeqScale has set.
  float half_scale = 1;
  uint64_t byte_scale = 0;
  UbRef scale_table;

  // What the last reductions and merge left for the scalar unit.
  uint64_t sum_bits = 0;
  uint64_t extreme_bits = 0;
  uint64_t extreme_index = 0;
  std::array<uint16_t, 4> merged_counts{};
  DType reduced_dtype = DType::kBool;
  bool extreme_is_kept = false;  // The reduction was of a kind that keeps it.
  bool merge_could_stop = false;

  void SetMask(std::array<uint64_t, 2> words, Site site) {
    mask = words;
    mask_site = site;
    mask_origin = Origin::kOwn;
  }
  void ResetMask() { SetMask({~uint64_t{0}, ~uint64_t{0}}, {}); }
  void SetCounterMode(std::optional<Site> site) {
    counter_mode = site;
    counter_mode_inherited = false;
  }
};

// A stretch of lanes in each of some repeats.
struct Patch {
  int64_t first_repeat;
  int64_t repeats;
  int64_t first_lane;
  int64_t lanes;
};

// Room for the call in progress, kept so that calls need not allocate.
struct VectorWork {
  std::vector<Patch> patches;
  std::vector<Region> reads;
  std::vector<Region> writes;
  std::array<TensorOp::Operand, 4> sources;
  std::array<std::vector<std::byte>, 3> scratch;
};

// Who wrote which bits of the control register.
struct ControlWrites {
  uint64_t inherited = 0;  // An earlier block changed them, and this one has not written them.
  uint64_t reset = 0;      // ResetCtrlSpr wrote them last.
  Site site;
};

// Squeeze hands a byte count to the next store through the AR register.
struct SqueezeState {
  bool cleared = false;
  bool pending = false;
};

// The modes that outlive a block, and that the next block or kernel on the same core finds.
struct Leftovers {
  bool known = false;  // Until a kernel has run on the core, they come from another program.
  VectorModes vector;
  DmaModes dma;
  uint64_t flipped_control = 0;
  Site control_site;
};

struct TensorState {
  void Inherit(const Leftovers& left);
  // Reports what a kernel must not leave behind, and leaves it in `left`, if that is not null.
  void EndBlock(Leftovers* left, uint64_t launch_control) const;
  // Writes the bits of `field` in the running core's control register.
  void WriteControl(uint64_t field, uint64_t bits);

  UbLayout layout;
  DmaModes dma;
  VectorModes vector;
  VectorWork work;
  RawState raw;
  ControlWrites control;
  SqueezeState squeeze;
  NdDmaCache nddma_cache;
  StagedFill fill;
  Sums sums;
  std::shared_ptr<cube::MatmulState> matmul;
  cube::CopyServer* copy_server = nullptr;
  std::map<uint32_t, uint32_t> signals_sent;  // By cross-core channel.
  std::map<uint32_t, uint32_t> signals_awaited;
  uint32_t flags_of_matmul = 0;  // The vendor's client and server use so many, from 0 up.
  bool syncs_all = false;
  bool uses_flags_of_sync_all = false;
  std::vector<AscendC::ShapeInfo> shapes;
  uint8_t* system_workspace = nullptr;
  PlainMemory plain;
  ThreadState threads;
};

}  // namespace aicsim::isa
