// The part of the running core that inline intrinsics touch. Users' files include it, so it is light and C++17.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/instr.h"
#include "isa/read_ahead.h"

namespace aicsim::isa {

inline constexpr uint32_t kVectorBytes = 256;
inline constexpr uint32_t kBlockBytes = 32;

enum class Arch : uint16_t { k910B = 2201, k950 = 3510 };

struct CoreState {
  // Bit 60 lets the register decide on saturation. The vendor's pages disagree on whether bit 48, which keeps float16
  // infinities, starts set; its boundary-value tables say that it does.
  static constexpr uint64_t kSaturatingControl = uint64_t{1} << 60;
  static constexpr uint64_t kDefaultControl = kSaturatingControl | uint64_t{1} << 48;

  // The open vector function's records.
  Instr* first = nullptr;
  Instr* next = nullptr;
  Instr* limit = nullptr;
  int function_depth = 0;

  std::byte* ub = nullptr;  // Aligned to 1 MiB, so that an address's low bits are its offset.
  uint32_t ub_bytes = 0;    // What an address may reach.
  Arch arch = Arch::k950;
  int64_t block_index = 0;
  int64_t block_count = 0;

  uint64_t control = kDefaultControl;  // The control register.
  uint64_t inexact_seed = 0;           // 0 leaves bounded results at their nearest value.
  int64_t squeezed_bytes = 0;          // The AR register.
  uint32_t last_squeeze_bytes = 0;     // What the next store through AR takes.

  ReadAhead read_ahead;
};

// The core whose kernel code this thread is running; null in host code.
extern __thread CoreState* running __attribute__((tls_model("initial-exec")));

// Makes room for more records, or stops a function that has passed the limit.
void GrowRecords(Site site);

// Appends to the open vector function, and names the record's first result.
__attribute__((always_inline)) inline ValueId Record(const Instr& instr) {
  CoreState& core = *running;
  if (__builtin_expect(core.next == core.limit, 0)) GrowRecords(instr.site);
  Instr& record = *core.next++;
  const ValueId id = ResultOf(static_cast<uint32_t>(&record - core.first));
  // Field by field, from the host's registers: a block copy would wait for its source to be stored.
  record.site = instr.site;
  record.op = instr.op;
  record.dtype = instr.dtype;
  record.source_dtype = instr.source_dtype;
  record.mode = instr.mode;
  record.operand = instr.operand;
  record.sources[0] = instr.sources[0];
  record.sources[1] = instr.sources[1];
  record.sources[2] = instr.sources[2];
  record.sources[3] = instr.sources[3];
  return id;
}

// Keeps data-dependent words beside the open function's records, and gives the index of the first.
uint32_t RecordSideWords(const void* words, uint32_t count);

// Marks a vector function for as long as it lives. Nested ones belong to the outermost.
class VectorScope {
 public:
  explicit VectorScope(Site site = Site::Here(), const char* api = nullptr);
  ~VectorScope();
  VectorScope(const VectorScope&) = delete;
  VectorScope& operator=(const VectorScope&) = delete;
};

// The source rewriter wraps the condition of each loop in vector code in this. It passes the condition on.
__attribute__((always_inline)) constexpr bool LoopTest(bool again, uint32_t loop_id, uint8_t mode,
                                                       const char* file = __builtin_FILE(),
                                                       unsigned line = __builtin_LINE()) {
  if (!__builtin_is_constant_evaluated() && running != nullptr && running->function_depth > 0) {
    Record({Site::Here(file, line), again ? Op::kLoopTrip : Op::kLoopExit, {}, {}, mode, loop_id, {}});
  }
  return again;
}

// Ends the launch with a message that names an API which is not modelled, or which this chip lacks.
[[noreturn]] void NotModelled(const char* api, Site site);
[[noreturn]] void NotOnThisChip(const char* api, Site site);

}  // namespace aicsim::isa
