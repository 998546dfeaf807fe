#include "isa/api/library/expansion.h"

#include <algorithm>
#include <bit>

namespace aicsim::isa::library {
namespace {

using reg::UnsignedOf;

uint64_t NumberBits(DType dtype, double number) {
  if (dtype == DType::kF32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return static_cast<uint64_t>(static_cast<int64_t>(number)) << (64 - Bits(dtype)) >> (64 - Bits(dtype));
}

Value Result(const Value& like) { return {like.owner, like.dtype}; }
reg::InstrHead On(const Value& value, Op op, uint8_t mode = 0) {
  return value.owner->Instruction(op, value.dtype, value.dtype, mode);
}

[[gnu::noinline]] void ComputeInMode(Op op, DType dtype, void* result, const void* a, const void* b, const void* c,
                                     unsigned scalars) {
  lanes::Compute(op, dtype, reg::RunningMode(), result, a, b, c, kVectorBytes / Bytes(dtype), scalars);
}

// Every lane is enabled: only stores and totals heed the active ones. `b` is null if it is a scalar, or absent.
[[gnu::always_inline]] inline void ComputeInto(Register& result, Op op, const Value& a, const Value* b,
                                               const uint64_t* scalar = nullptr, const Value* old = nullptr) {
  const void* const second = b != nullptr ? static_cast<const void*>(b->reg.bytes) : scalar;
  const void* const third = old != nullptr ? old->reg.bytes : nullptr;
  const unsigned scalars = scalar != nullptr ? lanes::kScalarB : 0;
  const lanes::Loop loop = lanes::loops[static_cast<int>(op)][static_cast<int>(a.dtype)];
  if (loop != nullptr && a.owner->is_plain()) {
    loop(result.bytes, a.reg.bytes, second, third, kVectorBytes, scalars);
  } else {
    ComputeInMode(op, a.dtype, result.bytes, a.reg.bytes, second, third, scalars);
  }
  result.id = On(a, op, scalar != nullptr ? Instr::kScalar : 0)
                  .Record(scalar != nullptr ? reg::Folded(*scalar) : 0, a.reg.id, b != nullptr ? b->reg.id : kNoValue,
                          old != nullptr ? old->reg.id : kNoValue, a.owner->all().id);
}

[[gnu::always_inline]] inline Value Lanewise(Op op, const Value& a, const Value* b, const uint64_t* scalar = nullptr,
                                             const Value* old = nullptr) {
  Value result = Result(a);
  ComputeInto(result.reg, op, a, b, scalar, old);
  return result;
}

lanes::Conversion ConversionOf(DType to, DType from, Rounding rounding) {
  return lanes::ConversionUnder(reg::RunningMode(), to, from, rounding, Bits(to) <= 8);
}

Rounding OfferedRounding(DType to, DType from, Rounding asked) {
  return lanes::Rounds(to, from, asked) ? asked : to == DType::kHiF8 ? Rounding::kRound : Rounding::kRint;
}

[[gnu::always_inline]] inline void CastInto(Value& result, const Expansion::Cast& cast, const Value& a) {
  cast.loop(result.reg.bytes, a.reg.bytes, cast.count, cast.conversion, 0);
  result.reg.id =
      a.owner->Instruction(Op::kCast, cast.to, cast.from).Record(0, a.reg.id, kNoValue, kNoValue, a.owner->all().id);
  result.dtype = cast.to;
}

Value Converted(const Expansion::Cast& cast, const Value& a) {
  Value result = Result(a);
  CastInto(result, cast, a);
  return result;
}

Value Converted(Op op, const Value& a, DType to, Rounding rounding) {
  Value result{a.owner, to};
  lanes::ConvertInRegister(ConversionOf(to, a.dtype, rounding), result.reg.bytes, a.reg.bytes, 0);
  result.reg.id = a.owner->Instruction(op, to, a.dtype).Record(0, a.reg.id, kNoValue, kNoValue, a.owner->all().id);
  return result;
}

void SelectInto(Value& result, const Mask& mask, const Value& yes, const Value& no) {
  const int size = Bytes(yes.dtype);
  mask.IsFull(size) ? lanes::CopyRegister(result.reg.bytes, yes.reg.bytes)
                    : lanes::BlendRegister(size, result.reg.bytes, mask.bits(), yes.reg.bytes, no.reg.bytes);
  result.reg.id = On(yes, Op::kSelect).Record(0, yes.reg.id, no.reg.id, kNoValue, mask.id);
}

std::array<Value, 2> Shuffled(Op op, const Value& a, const Value& b) {
  std::array halves = {Result(a), Result(a)};
  reg::Interleave(On(a, op), &halves[0].reg, &halves[1].reg, &a.reg, &b.reg);
  return halves;
}

// Elements of 4 bits move only as runs that start on a byte.
bool IsNibbles(const Operand& tensor, int64_t first, int64_t step) {
  return Bits(tensor.dtype) == 4 && first % 2 == 0 && step == 1;
}

[[noreturn, gnu::noinline]] void RefuseNibbles(Call call) {
  NotModelled((std::string(call.api) + " of scattered 4-bit elements").c_str(), call.site);
}

[[gnu::noinline]] Value ApplyToNumber(Op op, Term a, Term b, bool has_scalar_form) {
  if (a.value == nullptr) return has_scalar_form ? Apply(op, b, a) : Apply(op, b.value->Constant(a.number), b);
  return op == Op::kSub ? a + -b.number : Apply(op, a, a.value->Constant(b.number));
}

}  // namespace

DType LaneFor(DType element, int least_bytes) {
  return IsFloat(element)
             ? DType::kF32
             : IntegerDType(std::max(Bytes(element), least_bytes), IsInteger(element) && !IsUnsigned(element));
}

// ---- Values

Value& Value::operator=(const Value& other) {  // NOLINT(bugprone-unhandled-self-assignment)
  owner = other.owner;
  dtype = other.dtype;
  reg.id = other.reg.id;
  lanes::CopyRegister(reg.bytes, other.reg.bytes);
  return *this;
}

Value Value::As(DType other) const {
  Value result = *this;
  result.dtype = other;
  return result;
}

Value Value::Constant(double number) const { return owner->Constant(number, dtype); }

// An element that is narrower than its lane sits in the lane's low bytes.
Value Value::To(DType other, Rounding rounding) const {
  if (other == dtype) return *this;
  if (const Expansion::Cast& cast = owner->CastOf(other, dtype, rounding); cast.loop != nullptr)
    return Converted(cast, *this);
  if (!lanes::Converts(other, dtype)) {
    const auto needs_bfloat = [](DType type) { return IsFloat(type) && (Bits(type) == 4 || type == DType::kF8E8M0); };
    if (needs_bfloat(dtype) || needs_bfloat(other)) return To(DType::kBF16, rounding).To(other, rounding);
    if (IsFloat(dtype) && Bits(other) <= 8) return Whole(*this, rounding).To(DType::kF16).To(other);
    if (IsFloat(dtype)) return To(DType::kF32).To(other, rounding);
    if (dtype == DType::kS4) return To(DType::kF16).To(other);
    if (IsFloat(other)) return To(LaneFor(dtype, 4)).As(DType::kS32).To(DType::kF32).To(other);
    return As(other);
  }
  return Converted(Op::kCast, *this, other, OfferedRounding(other, dtype, rounding));
}

void Value::ConvertTo(DType other) {
  const Expansion::Cast& cast = owner->CastOf(other, dtype, Rounding::kRint);
  cast.loop != nullptr ? CastInto(*this, cast, *this) : void(*this = To(other));
}

Expansion::Cast Expansion::FindCast(DType to, DType from, Rounding rounding) {
  const lanes::Conversion conversion = ConversionOf(to, from, OfferedRounding(to, from, rounding));
  return {to,
          from,
          rounding,
          conversion,
          lanes::Converts(to, from) ? lanes::DirectLoopOf(conversion, true) : nullptr,
          8 * kVectorBytes / std::max(Bits(to), Bits(from))};
}

Value Whole(const Value& a, Rounding rounding) { return Converted(Op::kTruncate, a, a.dtype, rounding); }

Value Apply(Op op, const Value& a) { return Lanewise(op, a, nullptr); }

Value Apply(Op op, Term a, Term b) {
  if (a.value != nullptr && b.value != nullptr) return Lanewise(op, *a.value, b.value);
  const bool has_scalar_form =
      op == Op::kAdd || op == Op::kMul || op == Op::kMax || op == Op::kMin || op == Op::kShiftRight;
  if (a.value == nullptr || !has_scalar_form) return ApplyToNumber(op, a, b, has_scalar_form);
  const uint64_t scalar = NumberBits(a.value->dtype, b.number);
  return Lanewise(op, *a.value, nullptr, &scalar);
}

Truth Compare(lanes::Relation relation, const Value& a, Term b) {
  Truth result{a.owner};
  const bool scalar = b.value == nullptr;
  reg::Compare(On(a, Op::kCompare, static_cast<uint8_t>(relation) | (scalar ? Instr::kScalar : 0)), result.mask, &a.reg,
               scalar ? nullptr : &b.value->reg, scalar ? NumberBits(a.dtype, b.number) : 0, a.owner->all());
  return result;
}

Truth Combine(Op op, const Truth& a, const Truth& b) {
  return {a.owner, reg::MaskLogic(op, a.mask, b.mask, a.owner->all(), a.owner->call.site)};
}

Value Where(const Truth& condition, const Value& yes, Term no) {
  Value result = Result(yes);
  no.value != nullptr ? SelectInto(result, condition.mask, yes, *no.value)
                      : SelectInto(result, condition.mask, yes, yes.Constant(no.number));
  return result;
}
Value Where(const Truth& condition, double yes, const Value& no) { return Where(condition, no.Constant(yes), no); }

Value Fma(const Value& a, Term b, Term c) {
  if (b.value == nullptr) return Fma(a, a.Constant(b.number), c);
  if (c.value == nullptr) return Fma(a, b, a.Constant(c.number));
  return Lanewise(Op::kMulDstAdd, *b.value, c.value, nullptr, &a);
}

std::array<Value, 2> LowAndHighProduct(const Value& a, Term b) {
  if (b.value == nullptr) return LowAndHighProduct(a, a.Constant(b.number));
  std::array halves = {Result(a), Result(a)};
  reg::Mull(On(a, Op::kMull), halves[0].reg, halves[1].reg, a.reg, b.value->reg, a.owner->all());
  return halves;
}

Value Polynomial(const Value& x, std::initializer_list<double> coefficients) {
  const double* next = coefficients.end() - 2;
  Value sum = x * next[1] + next[0];
  while (next != coefficients.begin()) {
    const Value addend = x.Constant(*--next);
    ComputeInto(sum.reg, Op::kMulDstAdd, x, &addend, nullptr, &sum);
  }
  return sum;
}

// ---- Totals

namespace {

Op ReductionOf(Op op) { return op == Op::kMax ? Op::kReduceMax : op == Op::kMin ? Op::kReduceMin : Op::kReduceSum; }

Value IdentityOf(Expansion& e, Op op) {
  Operand identity =
      Operand::Of<uint64_t>(op == Op::kMul ? NumberBits(e.lane(), 1) : lanes::Identity(ReductionOf(op), e.lane()));
  identity.dtype = e.lane();
  return e.Load(identity, 0);
}

}  // namespace

Total::Total(Expansion& expansion, Op op) : op_(op), partial_(IdentityOf(expansion, op)) {}

void Total::Take(const Value& value) {
  const Mask& active = value.owner->active();
  if (!active.IsFull(Bytes(partial_.dtype))) return SelectInto(partial_, active, Apply(op_, partial_, value), partial_);
  const ValueId before = partial_.reg.id;
  ComputeInto(partial_.reg, op_, partial_, &value);
  partial_.reg.id = On(partial_, Op::kSelect).Record(0, partial_.reg.id, before, kNoValue, active.id);
}

Value Total::Overall() const {
  Value total = partial_;
  Value other = Result(total);
  const Mask& all = total.owner->all();
  if (op_ != Op::kMul) {
    reg::Reduce(On(total, ReductionOf(op_)), &other.reg, &total.reg, all);
    reg::Duplicate(On(total, Op::kDuplicateLane), &total.reg, &other.reg, 0, all);
    return total;
  }
  for (int64_t width = total.owner->lane_count(); width > 1; width /= 2) {
    const auto [even, odd] = Shuffled(Op::kDeInterleave, total, total);
    total = even * odd;
  }
  return total;
}

// ---- Loops and masks

bool Expansion::Loop::operator!=(bool) {
  const bool again = next < count;
  owner->Instruction(again ? Op::kLoopTrip : Op::kLoopExit, {}, {}).Record(id);
  if (sets_mask && again) owner->Activate(std::min(step, count - next));
  if (sets_mask && !again) {
    owner->active_ = owner->all_;
    owner->active_count_ = owner->lane_count();
  }
  return again;
}

void Expansion::Activate(int64_t count) {
  active_count_ = std::clamp<int64_t>(count, 0, lane_count());
  active_ = every_lane_;
  if (active_count_ != lane_count()) active_.KeepFirstLanes(active_count_, Bytes(lane_));
  active_.id = Instruction(Op::kUpdateMask, BitsFor(lane_), BitsFor(lane_), 1).Record(active_count_);
}

Value Expansion::Splat(uint64_t bits, DType dtype) {
  Value result{this, dtype};
  bits &= ~uint64_t{0} >> (64 - 8 * Bytes(dtype));
  lanes::FillRegister(Bytes(dtype), result.reg.bytes, &bits);
  result.reg.id = On(result, Op::kDuplicate, Instr::kScalar).Record(reg::Folded(bits));
  return result;
}
Value Expansion::Constant(double number, DType dtype) { return Splat(NumberBits(dtype, number), dtype); }

Value Expansion::Indices(int64_t first) {
  Value result{this, IntegerDType(Bytes(lane_), true)};
  reg::Arange(On(result, Op::kArange, Instr::kScalar), &result.reg,
              NumberBits(result.dtype, static_cast<double>(first)));
  return result;
}

Value Expansion::Offsets(int64_t step, int first) { return Indices() * static_cast<double>(step) + first; }

// ---- Memory

[[gnu::noinline]] Expansion::Reach& Expansion::NewReach(const Operand& operand, bool writes, Extent extent) {
  return reaches_.emplace_back(operand.at, writes, extent);
}

[[gnu::always_inline]] inline std::byte* Expansion::Note(const Operand& operand, int64_t first, int64_t step,
                                                         int64_t count, bool writes) {
  const int64_t size = Bytes(operand.dtype);
  if (Bits(operand.dtype) == 4) RefuseNibbles(call);
  if (inspection_ != nullptr) [[unlikely]]
    inspection_->Note(operand, first, step, count, writes);
  const Extent extent{first * size, (first + (count - 1) * step + 1) * size};
  if (count > 0) {
    const auto same = std::ranges::find_if(reaches_, [&](const Reach& reach) {
      return reach.start.address == operand.at.address && reach.writes == writes;
    });
    Extent& reached = (same != reaches_.end() ? *same : NewReach(operand, writes, extent)).extent;
    reached.low = std::min(reached.low, extent.low);
    reached.high = std::max(reached.high, extent.high);
  }
  return reg::Advanced(core.ub, static_cast<int32_t>(operand.at.address) + extent.low);
}

std::byte* Expansion::Touch(const Operand& operand, int64_t first, int64_t count, bool writes) {
  std::byte* const at = Note(operand, first, 1, count, writes);
  const uint64_t offset = reg::UbOffset(at);
  return offset <= core.ub_bytes && count * Bytes(operand.dtype) <= static_cast<int64_t>(core.ub_bytes - offset)
             ? at
             : nullptr;
}

// The commonest access: adjacent elements of 16 or 32 bits from the start of a block, in lanes of 32.
inline bool Expansion::IsWholeWords(const Operand& tensor, int64_t first, int64_t step) const {
  const int bytes = Bytes(tensor.dtype);
  return step == 1 && tensor.kind == Operand::Kind::kTensor && Bytes(lane_) == 4 && (bytes == 2 || bytes == 4) &&
         (tensor.at.address + first * bytes) % kBlockBytes == 0;
}

[[gnu::flatten]] Value Expansion::LoadBits(const Operand& from, int64_t first, int64_t step) {
  const auto load_words = [&] {
    Value result{this, DType::kU32};
    const std::byte* const at = Note(from, first, 1, active_count_, false);
    Bytes(from.dtype) == 4 ? reg::Load<DType::kU32, DType::kU32, 0>(result.reg, at, call.site)
                           : reg::Load<DType::kU32, DType::kU16, 0>(result.reg, at, call.site);
    return result;
  };
  return IsWholeWords(from, first, step) ? load_words() : LoadBitsSlowly(from, first, step);
}

[[gnu::noinline]] Value Expansion::LoadBitsSlowly(const Operand& from, int64_t first, int64_t step) {
  const DType bits = BitsFor(lane_);
  const DType element = BitsFor(from.dtype);
  Value result{this, bits};  // The only one returned, so that it is never copied.
  if (from.kind == Operand::Kind::kScalar) {
    result = Splat(from.bits, bits);
    return result;
  }
  if (from.kind == Operand::Kind::kElement) first = step = 0;
  if (IsNibbles(from, first, step)) {
    const int64_t count = active_count_;
    Activate(CeilDiv(count, 2));
    const Value pairs = LoadBits(Retyped(from, DType::kU8), first / 2);
    Activate(count);
    result = Shuffled(Op::kInterleave, pairs & 15, Apply(Op::kShiftRight, pairs, 4))[0];
    return result;
  }
  const std::byte* const at = Note(from, first, step, active_count_, false);
  const int skew = static_cast<int>(reg::UbOffset(at) % kBlockBytes);
  if (step == 0) {
    reg::Load(Instruction(Op::kLoad, element, element, static_cast<uint8_t>(Distribution::kBroadcast)), result.reg, at);
    if (element != bits) result = result & static_cast<double>(NumberBits(element, -1));
  } else if (step != 1) {
    const Value indices = Offsets(step, skew / Bytes(element));
    reg::LoadGathered(Instruction(Op::kLoadGathered, bits, element), &result.reg, at - skew, {indices.reg, Bytes(bits)},
                      active_);
  } else if (skew == 0 && Bytes(bits) <= 4 * Bytes(element)) {
    reg::Load(Instruction(Op::kLoad, bits, element), result.reg, at);
  } else {
    UnalignedState state;
    reg::LoadUnalignedPre(Instruction(Op::kLoadUnalignedPre, element, element), state, at);
    reg::LoadUnaligned(Instruction(Op::kLoadUnaligned, element, element), &result.reg, state, at, 0);
    for (int size = Bytes(element); size < Bytes(bits); size *= 2) {
      reg::UnPack(Instruction(Op::kUnPack, UnsignedOf(2 * size), UnsignedOf(size)), &result.reg, result.reg);
    }
  }
  return result;
}

Value Expansion::Load(const Operand& from, int64_t first, int64_t step) {
  const bool extended = from.dtype == DType::kBool || IsUnsigned(from.dtype);
  Value value = LoadBits(from, first, step);
  if (!extended) value.dtype = from.dtype;
  if (value.dtype != lane_) value.ConvertTo(lane_);
  return value;
}

[[gnu::flatten]] void Expansion::StoreBits(const Operand& to, int64_t first, const Value& value, int64_t step) {
  if (!IsWholeWords(to, first, step)) return StoreBitsSlowly(to, first, value, step);
  std::byte* const at = Note(to, first, 1, active_count_, true);
  Bytes(to.dtype) == 4 ? reg::Store<DType::kU32, DType::kU32, 0>(at, &value.reg, active_, call.site)
                       : reg::Store<DType::kU16, DType::kU32, 0>(at, &value.reg, active_, call.site);
}

[[gnu::noinline]] void Expansion::StoreBitsSlowly(const Operand& to, int64_t first, const Value& value, int64_t step) {
  const DType bits = BitsFor(lane_);
  if (IsNibbles(to, first, step)) {
    const int64_t count = active_count_;
    const Value nibbles = value.As(bits) & 15;
    const auto [low, high] = Shuffled(Op::kDeInterleave, nibbles, nibbles);
    Activate(CeilDiv(count, 2));
    StoreBits(Retyped(to, DType::kU8), first / 2, low | high * 16);
    return Activate(count);
  }
  const DType element = BitsFor(to.dtype);
  std::byte* const at = Note(to, first, step, active_count_, true);
  const int skew = static_cast<int>(reg::UbOffset(at) % kBlockBytes);
  if (step != 1) {
    const Value indices = Offsets(step, skew / Bytes(element));
    reg::StoreScattered(Instruction(Op::kStoreScattered, element, bits), at - skew, &value.reg,
                        {indices.reg, Bytes(bits)}, active_);
  } else if (skew == 0 && Bytes(bits) <= 4 * Bytes(element)) {
    reg::Store(Instruction(Op::kStore, element, bits), at, &value.reg, active_);
  } else {
    Register packed = value.reg;
    for (int size = Bytes(bits); size > Bytes(element); size /= 2) {
      reg::Pack(Instruction(Op::kPack, UnsignedOf(size / 2), UnsignedOf(size)), packed, &packed);
    }
    UnalignedState state;
    const int64_t bytes = active_count_ * Bytes(element);
    reg::StoreUnaligned(Instruction(Op::kStoreUnaligned, element, element), at, &packed, state, bytes);
    reg::StoreUnalignedPost(Instruction(Op::kStoreUnalignedPost, element, element), at + bytes, state);
  }
}

// Integers keep their low bits.
void Expansion::Store(const Operand& to, int64_t first, const Value& value, int64_t step, Rounding rounding) {
  const bool converts = to.dtype != value.dtype && (IsFloat(to.dtype) || IsFloat(value.dtype));
  converts ? StoreBits(to, first, value.To(to.dtype, rounding), step) : StoreBits(to, first, value, step);
}

void Expansion::Put(const Operand& to, int64_t first, const Value& value, int64_t count) {
  if (!Exists(to) || count <= 0) return;
  if (count > 1) {
    for (const int64_t i : Vectors(count)) Store(to, first + i, value);
    return;
  }
  const Value element = IsFloat(to.dtype) ? value.To(to.dtype) : value;
  reg::StoreFirst(Instruction(Op::kStoreFirst, BitsFor(to.dtype), BitsFor(to.dtype)), Note(to, first, 1, 1, true),
                  element.reg);
}

void Expansion::Copy(const Operand& to, int64_t to_first, const Operand& from, int64_t from_first,
                     std::vector<Axis> axes) {
  Axis inner{1, 1, 1};
  for (; !axes.empty(); axes.pop_back()) {
    const Axis& outer = axes.back();
    if (inner.count == 1 && outer.to_stride == 1) {
      inner = outer;
    } else if (outer.count == 1 ||
               (outer.to_stride == inner.count && outer.from_stride == inner.count * inner.from_stride)) {
      inner.count *= outer.count;
    } else {
      break;
    }
  }
  int64_t rows = 1;
  for (const Axis& axis : axes) rows *= std::max<int64_t>(axis.count, 0);
  for (int64_t row : Times(inner.count > 0 ? rows : 0)) {
    int64_t to_row = to_first;
    int64_t from_row = from_first;
    for (auto axis = axes.rbegin(); axis != axes.rend(); row /= axis->count, ++axis) {
      to_row += row % axis->count * axis->to_stride;
      from_row += row % axis->count * axis->from_stride;
    }
    for (const int64_t i : Vectors(inner.count)) {
      StoreBits(to, to_row + i, LoadBits(from, from_row + i * inner.from_stride, inner.from_stride));
    }
  }
}

}  // namespace aicsim::isa::library
