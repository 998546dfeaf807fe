// The legal combinations of an operator's dtypes and formats, which its OpDef lists as columns.
#pragma once

#include <string>
#include <vector>

#include "sim/host/framework/plan.h"

namespace aicsim::host {

// Those that agree with all that the call does not leave open, the likeliest first.
std::vector<size_t> MatchingColumns(const Signature& signature, const Call& call);

// Fills in every dtype and format that is open.
void TakeColumn(const Signature& signature, size_t column, Call& call);

int DTypeIn(const Parameter& parameter, size_t column);

// Says what the call gives and what the operator takes.
std::string Mismatch(const Signature& signature, const Call& call);

}  // namespace aicsim::host
