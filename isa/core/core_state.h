// The part of the running core that inline intrinsics touch. Users' files include it, so it is light and C++17.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/core/read_ahead.h"
#include "isa/core/scalar_runs.h"
#include "isa/record/instr.h"
#include "isa/record/scalar_work.h"
#include "isa/record/units.h"

namespace aicsim::isa {

inline constexpr uint32_t kVectorBytes = 256;
inline constexpr uint32_t kBlockBytes = 32;

enum class Arch : uint16_t { k910B = 2201, k950 = 3510 };
constexpr const char* Name(Arch arch) { return arch == Arch::k950 ? "Ascend 950" : "Ascend 910B"; }

class Inspector;

struct CoreState {
  // Bit 60 lets the register decide on saturation. The vendor's pages disagree on whether bit 48, which keeps float16
  // infinities, starts set; its boundary-value tables say that it does.
  static constexpr uint64_t kSaturatingControl = uint64_t{1} << 60;
  static constexpr uint64_t kDefaultControl = kSaturatingControl | uint64_t{1} << 48;

  // The open vector function's records. From `next` on lie those of an earlier one, which it is likely to repeat.
  Instr* first = nullptr;
  Instr* next = nullptr;
  Instr* limit = nullptr;
  int function_depth = 0;

  std::byte* ub = nullptr;  // Aligned to 1 MiB, so that an address's low bits are its offset.
  uint32_t ub_bytes = 0;    // What an address may reach.
  Arch arch = Arch::k950;
  int64_t block_index = 0;
  int64_t block_count = 0;
  Group group;
  CoreKind kind = CoreKind::kVector;
  uint8_t sub_block = 0;   // Which of its group's vector cores it is,
  uint8_t task_ratio = 1;  // and how many of its kind the group has.

  uint64_t control = kDefaultControl;  // The control register.
  uint64_t inexact_seed = 0;           // 0 leaves bounded results at their nearest value.
  int64_t squeezed_bytes = 0;          // The AR register.
  uint32_t last_squeeze_bytes = 0;     // What the next store through AR takes.
  uint64_t scalar = 0;                 // The scalar operand of the call in progress.

  Inspector* inspector = nullptr;  // Set only while debugging. It is null again within a call that it is shown.

  // The stack on which the kernel runs. Accesses to it are the scalar unit's private affair.
  uintptr_t stack_low = 0;
  uintptr_t stack_bytes = 0;

  ScalarWork scalar_work;  // Compiled device code adds to it.
  ScalarRuns scalar_runs{nullptr};
  ReadAhead read_ahead;
};

// The core whose kernel code this thread is running; null in host code.
extern __thread CoreState* running __attribute__((tls_model("initial-exec")));

// A record as words, put together in the host's registers: to read them from memory would wait for its fields' stores.
struct InstrWords {
  __attribute__((always_inline)) explicit InstrWords(const Instr& instr)
      : site(instr.site.bits()),
        call(Joined(static_cast<uint8_t>(instr.op) | static_cast<uint8_t>(instr.dtype) << 8 |
                        static_cast<uint8_t>(instr.source_dtype) << 16 | uint32_t{instr.mode} << 24,
                    instr.operand)),
        data(Joined(instr.sources[0], instr.sources[1])),
        old_and_mask(Joined(instr.sources[2], instr.sources[3])) {}

  __attribute__((always_inline)) static uint64_t Joined(uint32_t low, uint64_t high) { return low | high << 32; }

  __attribute__((always_inline)) bool AreAt(const Instr* record) const {
    const auto* words = reinterpret_cast<const Word*>(record);
    return ((words[0] ^ site) | (words[1] ^ call) | (words[2] ^ data) | (words[3] ^ old_and_mask)) == 0;
  }

  using Word __attribute__((may_alias)) = uint64_t;
  uint64_t site, call, data, old_and_mask;
};

// Moves past the next record, and names its first result.
__attribute__((always_inline)) inline ValueId PassRecord(CoreState& core) {
  return ResultOf(static_cast<uint32_t>(core.next++ - core.first));
}

// Writes the next record, or stops a function that has passed the limit.
void Rewrite(uint64_t site, uint64_t call, uint64_t data, uint64_t old_and_mask);

// Appends to the open vector function, and names the record's first result.
__attribute__((always_inline)) inline ValueId Record(const Instr& instr) {
  CoreState& core = *running;
  const InstrWords words(instr);
  if (__builtin_expect(!words.AreAt(core.next), 0)) Rewrite(words.site, words.call, words.data, words.old_and_mask);
  return PassRecord(core);
}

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
