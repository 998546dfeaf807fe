// One element of any dtype as plain numbers. It shares no code with the simulator's number formats, which it checks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "isa/numbers/dtype.h"

namespace aicsim::tools {

struct Element {
  double re = 0;
  double im = 0;
  int64_t integer = 0;  // Integer dtypes use only this.
};

// A binary floating-point format.
struct alignas(8) FloatFormat {
  // It fits one word. A larger result is put together in memory, and to read that back stalls the host.
  int16_t bits;
  int16_t fraction_bits;
  bool has_infinity = true;  // Without it, the top exponent holds numbers too, and one NaN.

  // Of a float dtype, or of each part of a complex one.
  static FloatFormat Of(isa::DType dtype);

  int bias() const { return (1 << (bits - fraction_bits - 2)) - 1; }
  double epsilon() const;
  double smallest_normal() const;
  double largest() const;
  double Ulp(double value) const;
  double Round(double value) const;  // To nearest, ties to even.
  double Flush(double value) const;
};

Element ReadElement(isa::DType dtype, const std::byte* at);
// Floats round to nearest and integers wrap.
void WriteElement(isa::DType dtype, const Element& element, std::byte* at);
Element RoundElement(isa::DType dtype, const Element& element);
std::string ElementText(isa::DType dtype, const Element& element);

}  // namespace aicsim::tools
