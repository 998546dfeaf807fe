// The instruction sequences behind the calls that the chip has no single instruction for. Only their instructions and
// dependences matter here: values come from isa/. Those that set `assumed` are ours, as the vendor's are unpublished.
//
// Compilers evaluate a braced list in order, but not a call's arguments: at most one of those may emit anything.
#include <utility>

#include "isa/core/decode.h"
#include "sim/vector/emitter.h"

namespace aicsim::sim::vector {
namespace {

using enum isa::DType;
using isa::DType;
using isa::Instr;
using isa::Op;

// Emits on another type while it lives.
class On {
 public:
  On(Emitter& emit, DType dtype) : emit_(emit), before_(std::exchange(emit.dtype, dtype)) {}
  ~On() { emit_.dtype = before_; }

 private:
  Emitter& emit_;
  DType before_;
};

Register OnInts(Emitter& e, std::string_view mnemonic, Emitter::Sources sources) {
  const On ints(e, kS32);
  return e(mnemonic, sources);
}

bool IsWide(DType dtype) { return isa::Bits(dtype) == 64 || isa::IsComplex(dtype); }

// Floats.

// 31 instructions: of the quotient and its two neighbours, keeps the one with the smallest residual.
Register CompensatedDivide(Emitter& e, Register x, Register y) {
  const Register q = e("VDIV", {x, y});
  const Register not_finite = e.Test("VCMP", {e("VOR", {q, e.Constant("sign")}), e.Constant("-inf")});
  const Register special = e.Test("POR", {not_finite, e.Test("VCMPS", {q})});

  const Register field = e("VSHRS", {e("VAND", {x, e.Constant("exponent")})});
  const Register exponent = OnInts(e, "VSUB", {field, e.Constant("bias")});
  const Register tiny = e.Test("VCMPS", {exponent});
  const Register lift = e("VMAX", {OnInts(e, "VSUB", {e.Constant("-64"), exponent}), e.Constant("0")});
  const Register one = e.Constant("1");
  const Register factor = e.Select(tiny, e("VSHLS", {OnInts(e, "VADDS", {lift})}), one);
  x = e("VMUL", {x, factor});
  y = e("VMULS", {e("VMUL", {y, factor})});

  const Register below = OnInts(e, "VADDS", {q});
  const Register above = OnInts(e, "VADDS", {q});
  const auto residual = [&](Register candidate) { return e("VABS", {e("VMULA", {candidate, y, x})}); };
  const Register at_q = residual(q);
  const Register at_below = residual(below);
  const Register at_above = residual(above);
  const Register keep = e.Test("VCMP", {at_q, at_below});
  const Register least = e.Select(keep, at_q, at_below);
  const Register better = e.Select(keep, q, below);
  const Register best = e.Select(e.Test("VCMP", {at_above, least}), above, better);
  return e.Select(special, q, best);
}

// Classifies and normalises both operands, divides, then restores the exponent and the special cases: with a plain
// divide about 100 instructions, which is all that the vendor's length says.
Register SubnormalDivide(Emitter& e, Register x, Register y, bool compensated) {
  struct Normal {
    Register value, exponent, special;
  };
  const auto normalise = [&](Register v) {
    const Register magnitude = e("VABS", {v});
    const Register zero_or_inf = e.Test("POR", {e.Test("VCMPS", {magnitude}), e.Test("VCMPS", {magnitude})});
    const Register special = e.Test("POR", {zero_or_inf, e.Test("VCMP", {v, v})});
    const Register tiny = e.Test("VCMPS", {magnitude});
    const Register scaled = e.Select(tiny, e("VMULS", {v}), v);
    const Register field = e("VSHRS", {e("VAND", {scaled, e.Constant("exponent")})});
    const Register value = e("VOR", {e("VAND", {scaled, e.Constant("fraction")}), e.Constant("1")});
    return Normal{value, e.Select(tiny, OnInts(e, "VADDS", {field}), field), special};
  };
  constexpr int kRangeChecks = 10;
  const Normal a = normalise(x);
  const Normal b = normalise(y);
  const Register exponent = OnInts(e, "VSUB", {a.exponent, b.exponent});
  Register q = compensated ? CompensatedDivide(e, a.value, b.value) : e("VDIV", {a.value, b.value});
  for (int check = 0; check < kRangeChecks; ++check) {
    const Register applies = e.Test("PAND", {e.Test("VCMPS", {exponent}), e.Test("PNOT", {a.special})});
    q = e.Select(applies, e("VMUL", {q, e("VSHLS", {OnInts(e, "VADDS", {exponent})})}), q);
  }
  const Register plain = e("VDIV", {x, y});
  return e.Select(e.Test("POR", {a.special, b.special}), plain, q);
}

// Scales a subnormal argument up, and the result back.
Register Rescaled(Emitter& e, std::string_view mnemonic, Register x) {
  const Register tiny = e.Test("VCMPS", {x});
  const Register y = e(mnemonic, {e.Select(tiny, e("VMULS", {x}), x)});
  return e.Select(tiny, e("VMULS", {y}), y);
}

Register ExactRoot(Emitter& e, Register x) {
  const Register root = Rescaled(e, "VSQRT", x);
  const Register half_inverse = e("VMULS", {e("VDIV", {e.Constant("1"), root})});
  const Register refined = e("VMULA", {e("VMULA", {e("VNEG", {root}), root, x}), half_inverse, root});
  return e.Select(e.Test("POR", {e.Test("VCMPS", {x}), e.Test("VCMPS", {x})}), root, refined);
}

// Runs `body` in float32 on the even and the odd lanes of 16-bit sources.
template <class Body>
Register Widened(Emitter& e, Register a, Register b, const Body& body) {
  const DType narrow = e.dtype;
  const On floats(e, kF32);
  const auto half = [&] {
    const Register wide_a = e.Convert(a, narrow, kF32);
    return e.Convert(body(wide_a, b ? e.Convert(b, narrow, kF32) : b), kF32, narrow);
  };
  const Register even = half();
  return e("VOR", {even, half()});
}

// Integers. tests/sim/vector/lowering_test.cc shows that both divides are exact with a divide that is 1 ulp off.

// trunc(x * (1 + 2^-20) / y).
Register Divide16(Emitter& e, Register x, Register y) {
  return Widened(e, x, y, [&](Register a, Register b) { return e("VDIV", {e("VMULS", {a}), b}); });
}

// The chip converts only signed integers, so an unsigned one goes by its 16-bit halves.
Register FloatOfUnsigned(Emitter& e, Register x) {
  const Register high = e.Convert(e("VSHRS", {x}), kS32, kF32);
  const Register low = e.Convert(e("VAND", {x, e.Constant("65535")}), kS32, kF32);
  const On floats(e, kF32);
  return e("VADD", {e("VMULS", {high}), low});
}

Register UnsignedOfFloat(Emitter& e, Register x) {
  Register high;
  Register low;
  {
    const On floats(e, kF32);
    high = e.Convert(e("VMULS", {x}), kF32, kS32);
    low = e.Convert(e("VSUB", {x, e("VMULS", {e.Convert(high, kS32, kF32)})}), kF32, kS32);
  }
  return e("VOR", {e("VSHLS", {high}), low});
}

// The usual expansion for hardware with no integer divider: a float estimate of 2^32 / y that never overshoots, a
// Newton step in fixed point, the high half of its product with x, and two corrections.
Register Divide32(Emitter& e, Register x, Register y) {
  const Register divisor = FloatOfUnsigned(e, y);
  const Register estimate = [&] {
    const On floats(e, kF32);
    return e("VDIV", {e.Constant("2^32-"), divisor});
  }();
  const auto high_product = [&](Register a, Register b) { return e.Two("VMULL", {a, b})[1]; };
  Register inverse = UnsignedOfFloat(e, estimate);
  const Register shortfall = e("VMUL", {e("VNEG", {y}), inverse});
  inverse = e("VADD", {inverse, high_product(inverse, shortfall)});
  Register q = high_product(x, inverse);
  Register rest = e("VSUB", {x, e("VMUL", {q, y})});
  for (int correction = 0; correction < 2; ++correction) {
    const Register more = e.Test("VCMP", {rest, y});
    q = e.Select(more, e("VADDS", {q}), q);
    rest = e.Select(more, e("VSUB", {rest, y}), rest);
  }
  return q;
}

Register IntegerDivide(Emitter& e, Register x, Register y) {
  Register q;
  if (isa::Bits(e.dtype) <= 16) {
    q = Divide16(e, x, y);
  } else if (isa::IsUnsigned(e.dtype)) {
    q = Divide32(e, x, y);
  } else {
    const Register magnitude = e("VABS", {x});
    q = Divide32(e, magnitude, e("VABS", {y}));
    const Register negated = e("VNEG", {q});
    q = e.Select(e.Test("VCMPS", {e("VXOR", {x, y})}), negated, q);
  }
  const Register ones = e.Constant("ones");
  return e.Select(e.Test("VCMPS", {y}), ones, q);
}

Register Narrow(const Statement& call, Emitter& e, Register a, Register b, Register old) {
  const auto inverse = [&](Register x) { return e("VDIV", {e.Constant("1"), x}); };
  const auto scaled_log = [&](Register x, Register) { return e("VMULS", {e("VLN", {x})}); };
  if (call.instr.op == Op::kDivCompensated) return CompensatedDivide(e, a, b);
  e.assumed = true;
  switch (call.instr.op) {
    case Op::kDiv:
      return IntegerDivide(e, a, b);
    case Op::kDivSubnormal:
    case Op::kDivExact:
      return SubnormalDivide(e, a, b, call.instr.op == Op::kDivExact);
    case Op::kReciprocal:
    case Op::kReciprocalCoarse:
      return inverse(a);
    case Op::kReciprocalSubnormal:
      return SubnormalDivide(e, e.Constant("1"), a, false);
    case Op::kRsqrt:
    case Op::kRsqrtCoarse:
      return inverse(e("VSQRT", {a}));
    case Op::kRsqrtSubnormal:
      return inverse(Rescaled(e, "VSQRT", a));
    case Op::kSqrtSubnormal:
      return Rescaled(e, "VSQRT", a);
    case Op::kSqrtExact:
      return ExactRoot(e, a);
    case Op::kExpSubnormal:
      return Rescaled(e, "VEXP", a);
    case Op::kLnSubnormal:
      return Rescaled(e, "VLN", a);
    case Op::kLog2:
    case Op::kLog10:
      return e.dtype == kF32 ? scaled_log(a, {}) : Widened(e, a, {}, scaled_log);
    case Op::kLog2Subnormal:
    case Op::kLog10Subnormal:
      return e("VMULS", {Rescaled(e, "VLN", a)});
    case Op::kMul:
      return Widened(e, a, {}, [&](Register x, Register) { return e("VMULS", {x}); });
    case Op::kMulAddRelu:
      return e("VRELU", {e("VMADD", {a, b, old})});
    case Op::kAddRelu:
    case Op::kSubRelu:
      return e("VRELU", {e("VADD", {a, b})});
    default:
      return e(isa::Info(call.instr.op).instruction, {a, b, old});
  }
}

// 64-bit integers as {low, high}, and complex numbers as {real, imaginary}.

Pair Each(Emitter& e, std::string_view mnemonic, Pair a, Pair b = {}) {
  const Register first = e(mnemonic, {a[0], b[0]});
  return {first, e(mnemonic, {a[1], b[1]})};
}

Pair Choose(Emitter& e, Register choice, Pair a, Pair b) {
  const Register first = e.Select(choice, a[0], b[0]);
  return {first, e.Select(choice, a[1], b[1])};
}

Pair Add64(Emitter& e, Pair a, Pair b) {
  const auto [low, carry] = e.Two("VADDC", {a[0], b[0]}, File::kMask);
  return {low, e.Two("VADDCS", {a[1], b[1], carry}, File::kMask)[0]};
}

Pair Multiply64(Emitter& e, Pair a, Pair b) {
  const auto [low, high] = e.Two("VMULL", {a[0], b[0]});
  return {low, e("VMULA", {a[1], b[0], e("VMULA", {a[0], b[1], high})})};
}

Register Compare64(Emitter& e, Pair a, Pair b) {
  const Register equal = e.Test("VCMP", {a[1], b[1]});
  const Register low = e.Test("VCMP", {a[0], b[0]});
  return e.Select(equal, low, e.Test("VCMP", {a[1], b[1]}));
}

Pair Negate64(Emitter& e, Pair a) {
  const Register zero = e.Constant("0");
  return Add64(e, {zero, zero}, a);
}

Pair NegateIf(Emitter& e, Register sign, Pair a) {
  const Register negative = e.Test("VCMPS", {sign});
  return Choose(e, negative, Negate64(e, a), a);
}

Pair Shift64(Emitter& e, Pair a, Register count) {
  const Pair shifted = Each(e, "VSHL", a, {count, count});
  const Register crossing = e("VSHR", {a[0], count ? e("VADDS", {count}) : count});
  return {shifted[0], e("VOR", {shifted[1], crossing})};
}

// A float32 reciprocal, three Newton steps in 128 bits, and two corrections: well over 100 instructions.
Pair Divide64(Emitter& e, Pair x, Pair y) {
  const auto high_product = [&](Pair a, Pair b) {
    const Register zero = e.Constant("0");
    Pair sum = {e.Two("VMULL", {a[0], b[0]})[1], zero};
    sum = Add64(e, sum, e.Two("VMULL", {a[0], b[1]}));
    sum = Add64(e, sum, e.Two("VMULL", {a[1], b[0]}));
    return Add64(e, {sum[1], zero}, e.Two("VMULL", {a[1], b[1]}));
  };
  const Register sign = e("VXOR", {x[1], y[1]});
  x = NegateIf(e, x[1], x);
  y = NegateIf(e, y[1], y);
  Pair inverse = e.Two("VINTLV", {y[0], y[1]});
  for (Register& half : inverse) {
    const On floats(e, kF32);
    half = e.Convert(e("VDIV", {e.Constant("2^64"), e.Convert(half, kS64, kF32)}), kF32, kS64);
  }
  inverse = e.Two("VDINTLV", {inverse[0], inverse[1]});
  for (int step = 0; step < 3; ++step) {
    inverse = Add64(e, inverse, high_product(inverse, Negate64(e, Multiply64(e, inverse, y))));
  }
  Pair q = high_product(x, inverse);
  Pair rest = Add64(e, x, Multiply64(e, q, y));
  for (int step = 0; step < 2; ++step) {
    const Register more = Compare64(e, rest, y);
    rest = Choose(e, more, Add64(e, rest, y), rest);
    const Register one = e.Constant("1");
    q = Choose(e, more, Add64(e, q, {one, one}), q);
  }
  const Register ones = e.Constant("ones");
  const Register by_zero = e.Test("VCMPS", {e("VOR", {y[0], y[1]})});
  return Choose(e, by_zero, {ones, ones}, NegateIf(e, sign, q));
}

Pair Integer64(Op op, Emitter& e, Pair a, Pair b, Pair old) {
  const auto relu = [&](Pair x) {
    const Register zero = e.Constant("0");
    return Choose(e, e.Test("VCMPS", {x[1]}), x, {zero, zero});
  };
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
      return Add64(e, a, b);
    case Op::kAddRelu:
    case Op::kSubRelu:
      return relu(Add64(e, a, b));
    case Op::kRelu:
      return relu(a);
    case Op::kMul:
      return Multiply64(e, a, b);
    case Op::kMulAddDst:
    case Op::kMulDstAdd:
    case Op::kAxpy:
      return Add64(e, Multiply64(e, a, b), old);
    case Op::kMulAddRelu:
      return relu(Add64(e, Multiply64(e, a, old), b));
    case Op::kDiv:
    case Op::kReciprocal:
      return Divide64(e, a, b[0] ? b : a);
    case Op::kNeg:
      return Negate64(e, a);
    case Op::kAbsSub:
      a = Add64(e, a, b);
      [[fallthrough]];
    case Op::kAbs:
      return NegateIf(e, a[1], a);
    case Op::kMax:
    case Op::kMin:
      return Choose(e, Compare64(e, a, b), a, b);
    case Op::kCompare:
      return {Compare64(e, a, b)};
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return Shift64(e, a, b[0]);
    case Op::kArange:
      return Add64(e, {e("VCI", {}), e.Constant("0")}, b);
    case Op::kReduceSum: {
      const Pair middle = {e("VCADD", {e("VSHRS", {a[0]})}), e("VCADD", {a[1]})};
      const Register low = e("VCADD", {e("VAND", {a[0], e.Constant("65535")})});
      return Add64(e, Each(e, "VSHLS", middle), {low});
    }
    case Op::kReduceMax:
    case Op::kReduceMin: {
      const Register high = e("VCMAX", {a[1]});
      return {e("VCMAX", {a[0], e.Test("VCMP", {a[1], e("VDUP", {high})})}), high};
    }
    default:
      return Each(e, isa::Info(op).instruction, a, b);
  }
}

Pair Complex(Op op, Emitter& e, Pair a, Pair b) {
  const auto product = [&] {
    const Pair straight = Each(e, "VMUL", a, b);
    const Pair crossed = Each(e, "VMUL", a, {b[1], b[0]});
    return Each(e, "VADD", {straight[0], crossed[0]}, {straight[1], crossed[1]});
  };
  const auto norm = [&](Pair x) {
    const Pair squares = Each(e, "VMUL", x, x);
    return e("VADD", {squares[0], squares[1]});
  };
  switch (op) {
    case Op::kMul:
      return product();
    case Op::kAbs:
      return {e("VSQRT", {norm(a)})};
    case Op::kDiv:
    case Op::kDivCompensated: {
      Pair q = product();
      const Register divisor = norm(b);
      for (Register& part : q) part = op == Op::kDiv ? e("VDIV", {part, divisor}) : CompensatedDivide(e, part, divisor);
      return q;
    }
    default:
      return Each(e, isa::Info(op).instruction, a, b);
  }
}

// One register of wide lanes is split into its halves first, and put together again afterwards.
Pair Wide(const Statement& call, Emitter& e) {
  const Instr& instr = call.instr;
  const DType wide = IsWide(instr.source_dtype) ? instr.source_dtype : instr.dtype;
  e.dtype = wide == kC32 ? kF16 : wide == kC64 ? kF32 : kS32;
  e.assumed = true;
  if (instr.op == Op::kCast) {
    Pair halves = IsWide(instr.source_dtype) ? call.sources[0] : Pair{call.sources[0][0], call.sources[0][0]};
    halves = e.Two("VINTLV", {halves[0], halves[1]});
    for (Register& half : halves) half = e.Convert(half, instr.source_dtype, instr.dtype);
    return e.Two("VDINTLV", {halves[0], halves[1]});
  }
  std::array<Pair, 3> in = {call.sources[0], call.sources[1], call.sources[Instr::kOld]};
  if (isa::FormOf(instr) != isa::Form::kTernary) in[Instr::kOld] = {};
  if (!isa::IsPair(instr)) {
    if (e.mask) e.mask = e.Test("PPACK", {});
    for (Pair& source : in) {
      if (source[0]) source = e.Two("VDINTLV", {source[0]});
    }
  }
  if (isa::HasScalar(instr)) in[1] = {e.Scalar(), e.Scalar()};
  const Pair out =
      isa::IsComplex(wide) ? Complex(instr.op, e, in[0], in[1]) : Integer64(instr.op, e, in[0], in[1], in[2]);
  if (isa::IsPair(instr) || !IsWide(instr.dtype)) return out;
  return out[0].file == File::kMask ? Pair{e.Test("PUNPACK", {out[0]})} : e.Two("VINTLV", {out[0], out[1]});
}

bool NeedsHalves(const Instr& instr) {
  if (!IsWide(instr.dtype) && !IsWide(instr.source_dtype)) return false;
  if (isa::IsPair(instr)) return !isa::IsAccess(instr) && isa::FormOf(instr) != isa::Form::kMask;
  switch (instr.op) {
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
    case Op::kNot:
    case Op::kMove:
      return false;
    case Op::kAdd:
    case Op::kSub:
      return !isa::IsComplex(instr.dtype);
    default: {
      const isa::Form form = isa::FormOf(instr);
      return (form >= isa::Form::kUnary && form <= isa::Form::kCompare) || form == isa::Form::kReduce ||
             instr.op == Op::kArange;
    }
  }
}

}  // namespace

bool IsSequence(const Instr& instr) {
  return *isa::Info(instr.op).instruction == '\0' || NeedsHalves(instr) ||
         (instr.op == Op::kDiv && isa::IsInteger(instr.dtype)) ||
         (instr.op == Op::kMul && instr.dtype == kBF16 && isa::HasScalar(instr));
}

Pair EmitSequence(const Statement& call, Emitter& emit) {
  if (NeedsHalves(call.instr)) return Wide(call, emit);
  const bool broadcasts = isa::HasScalar(call.instr) && call.instr.op != Op::kMul;
  const Register b = broadcasts ? emit.Scalar() : call.sources[1][0];
  const bool accumulates = isa::FormOf(call.instr) == isa::Form::kTernary;
  return {Narrow(call, emit, call.sources[0][0], b, accumulates ? call.sources[Instr::kOld][0] : Register())};
}

}  // namespace aicsim::sim::vector
