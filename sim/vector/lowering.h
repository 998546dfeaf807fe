// From the calls of a vector function to the program that the vendor's compiler would make of them.
#pragma once

#include "sim/vector/calls.h"
#include "sim/vector/program.h"

namespace aicsim::sim::vector {

struct Lowered {
  Program program;
  int spills = 0;        // Variables that live in UB.
  bool assumed = false;  // It holds a sequence that the vendor has not published.
};

Lowered Lower(const UnitSpec& spec, const Source& source);

}  // namespace aicsim::sim::vector
