// Sets of dtypes and of rounding modes, as messages and the manual spell them.
#pragma once

#include <string>

#include "isa/record/offers.h"

namespace aicsim::isa {

inline constexpr const char* kRoundingNames[] = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                                 "CAST_ROUND", "CAST_TRUNC", "CAST_ODD",   "CAST_HYBRID"};

inline std::string Names(DTypeSet dtypes) {
  std::string names;
  for (int i = 0; i < kDTypeCount; ++i) {
    if (dtypes.Has(static_cast<DType>(i))) names.append(names.empty() ? "" : ", ").append(kDTypes[i].name);
  }
  return names;
}

inline std::string Names(Roundings roundings) {
  std::string names;
  for (size_t i = 0; i < std::size(kRoundingNames); ++i) {
    if (Has(roundings, static_cast<lanes::Rounding>(i)))
      names.append(names.empty() ? "" : ", ").append(kRoundingNames[i]);
  }
  return names;
}

}  // namespace aicsim::isa
