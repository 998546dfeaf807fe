// The kinds of kernel fault, under the names that reports use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/record/site.h"

namespace aicsim::isa {

enum class Severity : uint8_t { kError, kWarning, kAdvice, kAllowed };

#define AICSIM_FAULT_KINDS(KIND)                            \
  KIND(kPipeRace, "pipe-race", kError)                      \
  KIND(kSamePipeRace, "same-pipe-race", kError)             \
  KIND(kVfRace, "vf-race", kError)                          \
  KIND(kCoreRace, "core-race", kError)                      \
  KIND(kScalarCacheRace, "scalar-cache-race", kError)       \
  KIND(kDeadlock, "deadlock", kError)                       \
  KIND(kFlagLeak, "flag-leak", kError)                      \
  KIND(kFlagDoubleSet, "flag-double-set", kError)           \
  KIND(kLockMisuse, "lock-misuse", kError)                  \
  KIND(kQueueMisuse, "queue-misuse", kError)                \
  KIND(kUbOverflow, "ub-overflow", kError)                  \
  KIND(kUbOutOfBounds, "ub-out-of-bounds", kError)          \
  KIND(kGmOutOfBounds, "gm-out-of-bounds", kError)          \
  KIND(kUbMisaligned, "ub-misaligned", kError)              \
  KIND(kCopyTruncated, "copy-truncated", kWarning)          \
  KIND(kParamRange, "param-range", kError)                  \
  KIND(kUninitRead, "uninit-read", kError)                  \
  KIND(kUnwrittenOutput, "unwritten-output", kWarning)      \
  KIND(kOperandOverlap, "operand-overlap", kError)          \
  KIND(kStateLeak, "state-leak", kWarning)                  \
  KIND(kZeroDivisor, "zero-divisor", kWarning)              \
  KIND(kConstraint, "constraint", kError)                   \
  KIND(kScratchMisuse, "scratch-misuse", kError)            \
  KIND(kAtomicOrder, "atomic-order", kWarning)              \
  KIND(kHostRace, "host-race", kError)                      \
  KIND(kHostAccess, "host-access", kError)                  \
  KIND(kNonfinite, "nonfinite", kError)                     \
  KIND(kAssertion, "assertion", kError)                     \
  KIND(kRunaway, "runaway", kError)                         \
  KIND(kCrash, "crash", kError)                             \
  KIND(kBufferOverflow, "buffer-overflow", kError)          \
  KIND(kBufferOutOfBounds, "buffer-out-of-bounds", kError)  \
  KIND(kBufferMisaligned, "buffer-misaligned", kError)      \
  KIND(kWrongPosition, "wrong-position", kError)            \
  KIND(kMmadRace, "mmad-race", kError)                      \
  KIND(kUnitFlag, "unit-flag", kError)                      \
  KIND(kCrossCoreMisuse, "cross-core-misuse", kError)       \
  KIND(kCrossCoreOverflow, "cross-core-overflow", kWarning) \
  KIND(kQuantMismatch, "quant-mismatch", kError)            \
  KIND(kSelfOverlap, "self-overlap", kError)                \
  KIND(kMatmulMisuse, "matmul-misuse", kError)              \
  KIND(kLayoutMismatch, "layout-mismatch", kWarning)        \
  KIND(kThreadRace, "thread-race", kError)                  \
  KIND(kBarrierDivergence, "barrier-divergence", kError)    \
  KIND(kLaunchLimit, "launch-limit", kError)                \
  KIND(kStaleCache, "stale-cache", kWarning)                \
  KIND(kNeedlessSync, "needless-sync", kAdvice)

enum class FaultKind : uint8_t {
#define AICSIM_KIND(id, name, severity) id,
  AICSIM_FAULT_KINDS(AICSIM_KIND)
#undef AICSIM_KIND
};

struct FaultKindInfo {
  const char* name;
  Severity severity;
};

inline constexpr FaultKindInfo kFaultKinds[] = {
#define AICSIM_KIND(id, name, severity) {name, Severity::severity},
    AICSIM_FAULT_KINDS(AICSIM_KIND)
#undef AICSIM_KIND
};

constexpr const FaultKindInfo& Info(FaultKind kind) { return kFaultKinds[static_cast<int>(kind)]; }

// One occurrence, on one core. Its text names the user's lines and buffers, never a host address.
struct Fault {
  struct Note {
    Site site;  // May be empty.
    std::string text;
  };

  FaultKind kind{};
  Site site;
  std::string message;
  std::string fix;
  std::vector<Note> notes;  // The first is the other side of a race.
  Severity severity = Info(kind).severity;
};

}  // namespace aicsim::isa
