// What functions.def says of each function. Users' files do not include this.
#pragma once

#include "isa/api/library/functions.h"
#include "isa/record/op.h"

namespace aicsim::isa::library {

// What the vendor's call does when a result lies exactly over its source.
enum class InPlace : uint8_t {
  kWorks,
  kUnknown,  // Its page forbids it.
  kBreaks,
  kBreaksOn910B,
  kOnlyHalfOn910B,
  kBreaksIfReused,  // On the 910B, float32 with isReuseSource.
};

struct FunctionInfo {
  const char* name;  // With its form.
  // The profile shows this, so that no one takes the cycles for those of the vendor's code.
  const char* label;
  DTypeSet on_950, on_910b;
  InPlace in_place;
  // Of an elementwise function: the copies of its source that its scratch holds, by dtype and with isReuseSource.
  int half = 0, single = 0, reused = single;
  const char* instead = nullptr;  // What serves on the 910B, if that lacks the function.
};

inline constexpr DTypeSet kNone;
inline constexpr DTypeSet kNumbers = kInts | kReals;
inline constexpr DTypeSet kTruths = kNumbers | DType::kBool;
inline constexpr DTypeSet kWords = kInts16 | kInts32 | kHalfAndFloat;
inline constexpr DTypeSet kSequences = kHalfAndFloat | DType::kS16 | DType::kS32;
inline constexpr DTypeSet kQuantised = DType::kS8 | DType::kF8E4M3 | DType::kF8E5M2 | DType::kHiF8;
inline constexpr DTypeSet kFloats4 = DType::kF4E2M1 | DType::kF4E1M2;
inline constexpr DTypeSet kMovable = kTruths | kQuantised | kComplexes | DType::kF8E8M0 | DType::kF64;

inline constexpr FunctionInfo kFunctions[] = {
#define AICSIM_FUNCTION(id, plain, form, of_950, of_910b, rule, ...) \
  {.name = plain form,                                               \
   .label = plain " (aicsim's expansion)",                           \
   .on_950 = of_950,                                                 \
   .on_910b = of_910b,                                               \
   .in_place = InPlace::rule,                                        \
   __VA_ARGS__},
#include "isa/api/library/functions.def"
#undef AICSIM_FUNCTION
};

constexpr const FunctionInfo& InfoOf(Function function) { return kFunctions[static_cast<int>(function)]; }

}  // namespace aicsim::isa::library
