// The operators of a graph. Each is one row of the registry in operators.cc, which says all that is known of it: its
// names, its dtypes, its meaning and the code that it becomes.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/reference/element.h"

namespace aicsim::fuse {

using isa::DType;
using isa::DTypeSet;
using tools::Element;

inline constexpr DTypeSet kFloats = DType::kF16 | DType::kBF16 | DType::kF32;
inline constexpr DTypeSet kIntegers = DType::kS8 | DType::kU8 | DType::kS16 | DType::kS32 | DType::kS64;
inline constexpr DTypeSet kNumbers = kFloats | kIntegers;
inline constexpr DTypeSet kFloat8s = DType::kF8E4M3 | DType::kF8E5M2;
inline constexpr DTypeSet kAllDTypes = kNumbers | kFloat8s | DType::kBool;

// As Ascend C spells it. A bool lies in memory as a byte.
std::string TypeName(DType dtype);

// One node, as its emitter sees it.
class Call {
 public:
  virtual ~Call() = default;
  virtual std::string Result() const = 0;
  // The register that holds an operand. A constant is given one, outside the loops.
  virtual std::string Register(int operand) const = 0;
  // The operand as an exact literal, or nothing unless it is a constant.
  virtual std::string Literal(int operand) const = 0;

  std::string mask = "all";
  int arity = 0;
  DType dtype{};  // Of the result.
  DType from{};   // Of the last operand.
};

using Operands = std::span<const Element>;

struct Operator {
  enum Trait : uint16_t {
    kCommutes = 1,
    kCompares = 2,     // It gives a bool.
    kChooses = 4,      // Its first operand is a bool.
    kInexact = 8,      // The chip only bounds its result.
    kWorksWider = 16,  // Its code needs lanes twice as wide as a narrow dtype.
    kLibrary = 32,     // The vendor's generator calls a library for it, and so fuses it with nothing.
    kLogical = 64,     // Its operands count as true where they are not zero.
    kReduces = 128,
    kMoves = 256,     // It only says where its operands' elements lie.
    kInternal = 512,  // Only the generator makes it.
    kZeroes = 1024,   // It is one instruction, which gives zero in the lanes that its mask leaves out.
  };

  std::vector<std::string> names;  // numpy's, then any others.
  int arity;
  DTypeSet dtypes;
  DTypeSet native;  // The rest are computed in float32 or int32, and narrowed.
  // Its result before rounding or wrapping, written from its definition. `dtype` is the last operand's.
  std::function<Element(DType dtype, Operands)> meaning;
  // For the 950's registers. Without one, lower.cc builds it from other operators.
  std::function<std::string(const Call&)> emit;
  int traits = 0;
  double cycles = 0.5;  // For one vector, to guide the tiling. Narrow divides take about a quarter of it.
  int scratch = 0;      // Vector registers that its code needs for itself.

  const std::string& name() const { return names.front(); }
  bool Is(Trait trait) const { return (traits & trait) != 0; }
};

// By any of its names, in any case. Throws InputError, naming the nearest.
const Operator& OperatorNamed(std::string_view name);

// The same, for those that users may name.
const Operator& PublicOperator(std::string_view name);

// The dtype through which the chip must convert, if it has no instruction from the one to the other.
DType CastStep(DType to, DType from);

}  // namespace aicsim::fuse
