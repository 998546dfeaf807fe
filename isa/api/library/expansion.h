// The language in which the high-level library is written: vectors as values, and loops over tensors.
//
// Each operation is one instruction of the register API, so an expansion is timed and checked as a kernel's own vector
// function is. The 910B has no registers. There the same instructions give the values, and each is then issued as a
// pass over memory. Users' files do not include this.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <vector>

#include "isa/api/library/contract.h"
#include "isa/api/library/inspection.h"
#include "isa/api/reg/execute.h"

namespace aicsim::isa::library {

using lanes::Rounding;
class Expansion;

struct Value {
  Value(Expansion* of, DType lanes) : owner(of), dtype(lanes) {}
  // The compiler's own copy of so many bytes takes longer than most instructions.
  Value(const Value& other) { *this = other; }
  Value& operator=(const Value& other);

  // The same bits.
  Value As(DType other) const;
  Value To(DType other, Rounding rounding = Rounding::kRint) const;
  void ConvertTo(DType other);
  Value Constant(double number) const;

  Expansion* owner;
  DType dtype;
  Register reg;
};

struct Truth {
  Expansion* owner;
  Mask mask;
};

// An operand that may be a number. Of any operation's terms, one at least is a value.
struct Term {
  Term(const Value& vector) : value(&vector) {}
  Term(double scalar) : number(scalar) {}

  const Value* value = nullptr;
  double number = 0;
};

Value Apply(Op op, const Value& a);
Value Apply(Op op, Term a, Term b);
Truth Compare(lanes::Relation relation, const Value& a, Term b);
Truth Combine(Op op, const Truth& a, const Truth& b);
Value Where(const Truth& condition, const Value& yes, Term no);
Value Where(const Truth& condition, double yes, const Value& no);
Value Fma(const Value& a, Term b, Term c);
Value Whole(const Value& a, Rounding rounding);
std::array<Value, 2> LowAndHighProduct(const Value& a, Term b);
// Lowest power first.
Value Polynomial(const Value& x, std::initializer_list<double> coefficients);

inline Value operator+(Term a, Term b) { return Apply(Op::kAdd, a, b); }
inline Value operator-(Term a, Term b) { return Apply(Op::kSub, a, b); }
inline Value operator*(Term a, Term b) { return Apply(Op::kMul, a, b); }
inline Value operator/(Term a, Term b) { return Apply(Op::kDiv, a, b); }
inline Value operator&(Term a, Term b) { return Apply(Op::kAnd, a, b); }
inline Value operator|(Term a, Term b) { return Apply(Op::kOr, a, b); }
inline Value operator^(Term a, Term b) { return Apply(Op::kXor, a, b); }
inline Value operator-(const Value& a) { return Apply(Op::kNeg, a); }
inline Value Max(Term a, Term b) { return Apply(Op::kMax, a, b); }
inline Value Min(Term a, Term b) { return Apply(Op::kMin, a, b); }
inline Value Abs(const Value& a) { return Apply(Op::kAbs, a); }
inline Value Exp(const Value& a) { return Apply(Op::kExp, a); }
inline Value Sqrt(const Value& a) { return Apply(Op::kSqrt, a); }
inline Truth operator<(const Value& a, Term b) { return Compare(lanes::Relation::kLt, a, b); }
inline Truth operator>(const Value& a, Term b) { return Compare(lanes::Relation::kGt, a, b); }
inline Truth Equal(const Value& a, Term b) { return Compare(lanes::Relation::kEq, a, b); }
inline Truth Unequal(const Value& a, Term b) { return Compare(lanes::Relation::kNe, a, b); }
inline Truth operator&&(const Truth& a, const Truth& b) { return Combine(Op::kMaskAnd, a, b); }
inline Truth operator||(const Truth& a, const Truth& b) { return Combine(Op::kMaskOr, a, b); }

// One memory-based instruction, for work whose operands no kernel can see.
struct Pass {
  Op op;
  DType dtype;
  int64_t repeats;
};

struct Axis {
  int64_t count;
  int64_t to_stride;
  int64_t from_stride;
};

// The work of a library call, or one step of it, for as long as this lives.
class Expansion : public Checks {
 public:
  // A hardware loop. It yields the first index of each trip.
  class Loop {
   public:
    Loop begin() const { return *this; }
    bool end() const { return false; }
    bool operator!=(bool);
    int64_t operator*() const { return next; }
    void operator++() { next += step; }

    Expansion* owner;
    uint32_t id;
    int64_t count;
    int64_t step;
    bool sets_mask;
    int64_t next = 0;
  };

  // Loads convert to `lane`, and stores from it.
  Expansion(Contract& contract, DType lane);
  ~Expansion() noexcept(false);

  Loop Times(int64_t count, uint32_t id = __builtin_LINE()) { return {this, id, count, 1, false}; }
  // Covers `count` elements, at most `width` a trip, with just those lanes active.
  Loop Vectors(int64_t count, int64_t width = 0, uint32_t id = __builtin_LINE()) {
    return {this, id, count, width == 0 ? lane_count() : width, true};
  }
  void Activate(int64_t count);

  // Lane i is element `first + i * step`. A scalar operand is in every lane.
  Value Load(const Operand& from, int64_t first, int64_t step = 1);
  Value LoadBits(const Operand& from, int64_t first, int64_t step = 1);
  // These store the active lanes.
  void Store(const Operand& to, int64_t first, const Value& value, int64_t step = 1,
             Rounding rounding = Rounding::kRint);
  void StoreBits(const Operand& to, int64_t first, const Value& value, int64_t step = 1);
  // Stores a value that is the same in all lanes `count` times, if there is such an operand.
  void Put(const Operand& to, int64_t first, const Value& value, int64_t count = 1);
  // Copies the box that `axes` span, outermost first. The destination's last stride is 1.
  void Copy(const Operand& to, int64_t to_first, const Operand& from, int64_t from_first, std::vector<Axis> axes);

  Value Constant(double number, DType dtype);
  Value Constant(double number) { return Constant(number, lane_); }
  Value Indices(int64_t first = 0);

  // For work done by the host: notes the bytes, and gives them if they lie in UB. Once passes are charged, the
  // instructions only show how junk flows.
  std::byte* Touch(const Operand& operand, int64_t first, int64_t count, bool writes);
  void Charge(const Pass& pass) { passes_.push_back(pass); }

  reg::InstrHead Instruction(Op op, DType dtype, DType source_dtype, uint8_t mode = 0) const {
    return {call.site, op, dtype, source_dtype, mode};
  }
  DType lane() const { return lane_; }
  int64_t lane_count() const { return kVectorBytes >> __builtin_ctz(Bytes(lane_)); }
  // Whether the loops of ops alone give their results.
  bool is_plain() const { return is_plain_; }
  // The direct loop of a cast, if the chip has that cast and the host that loop.
  struct Cast {
    DType to{};
    DType from{};
    Rounding rounding{};
    lanes::Conversion conversion;
    lanes::DirectLoop loop = nullptr;
    uint32_t count = 0;  // Of its lanes.
  };
  const Cast& CastOf(DType to, DType from, Rounding rounding) {
    Cast& last = casts_[to > from];
    if (last.to != to || last.from != from || last.rounding != rounding) last = FindCast(to, from, rounding);
    return last;
  }
  const Mask& all() const { return all_; }
  const Mask& active() const { return active_; }

 private:
  struct Reach {
    UbRef start;
    bool writes;
    Extent extent;
  };

  static Cast FindCast(DType to, DType from, Rounding rounding);
  Value LoadBitsSlowly(const Operand& from, int64_t first, int64_t step);
  void StoreBitsSlowly(const Operand& to, int64_t first, const Value& value, int64_t step);
  bool IsWholeWords(const Operand& tensor, int64_t first, int64_t step) const;
  Reach& NewReach(const Operand& operand, bool writes, Extent extent);
  Value Splat(uint64_t bits, DType dtype);
  Value Offsets(int64_t step, int first);
  std::byte* Note(const Operand& operand, int64_t first, int64_t step, int64_t count, bool writes);
  void IssuePasses(const VectorFunction& flow);

  PipeWork work_{core, Pipe::kVector};
  Contract& contract_;
  const DType lane_;
  const bool is_plain_;
  std::array<Cast, 2> casts_;
  std::optional<VectorScope> scope_;
  Mask all_;
  Mask active_;
  Mask every_lane_;
  int64_t active_count_;
  std::vector<Reach> reaches_;
  std::vector<Pass> passes_;
  std::unique_ptr<Inspection> inspection_;
};

// The barrier that the 910B needs between two instructions of one call.
void SeparatePasses(Call call);

// Folds the active lanes of many vectors with Add, Mul, Max or Min.
class Total {
 public:
  Total(Expansion& expansion, Op op);

  void Take(const Value& value);
  const Value& ByLane() const { return partial_; }
  // In every lane.
  Value Overall() const;

 private:
  Op op_;
  Value partial_;
};

// The lanes in which elements are computed: float32, or integers of at least `least_bytes`.
DType LaneFor(DType element, int least_bytes = 1);
// The lanes in which they are only moved.
inline DType BitsFor(DType element, int least_bytes = 1) {
  return reg::UnsignedOf(std::max(Bytes(element), least_bytes));
}
inline int64_t BlockElements(const Operand& tensor) { return kBlockBytes / Bytes(tensor.dtype); }
inline int64_t Padded(int64_t count, const Operand& tensor) {
  return CeilDiv(count, BlockElements(tensor)) * BlockElements(tensor);
}
inline Operand Retyped(Operand operand, DType dtype, int64_t skipped_bytes = 0) {
  operand.dtype = dtype;
  operand.at.address += skipped_bytes;
  return operand;
}
inline bool Exists(const Operand& operand) { return operand.kind != Operand::Kind::kNone; }

}  // namespace aicsim::isa::library
