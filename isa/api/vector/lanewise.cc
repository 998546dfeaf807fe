#include "isa/api/vector/lanewise.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "isa/api/vector/engine.h"
#include "isa/record/wording.h"

namespace aicsim::isa {
namespace {

using AscendC::RoundMode;
using lanes::Rounding;
using Kind = VectorOperand::Kind;
using Sources = SweptCall::Sources;

// Calls that change width pass through these, a chunk at a time.
using Chunk = std::array<std::byte, SweptCall::kChunkLanes * sizeof(uint64_t)>;

unsigned ScalarsAmong(const SourcePair& sources) {
  const auto is_scalar = [](const VectorOperand& source) {
    return source.kind == Kind::kScalar || source.kind == Kind::kElement;
  };
  return (is_scalar(sources.a) ? lanes::kScalarA : 0) | (is_scalar(sources.b) ? lanes::kScalarB : 0);
}

void Convert(const VectorCall& call, DType to, void* dst, DType from, const void* src, int64_t count,
             Rounding rounding = Rounding::kRint) {
  lanes::Convert(lanes::ConversionUnder(call.mode(), to, from, rounding), dst, src, count);
}

void RequireScalarForm(const VectorCall& call, const SourcePair& sources) {
  if (call.chip().flexible_scalars) return;
  if (sources.a.kind == Kind::kElement || sources.b.kind == Kind::kElement)
    call.Refuse("a tensor as its scalar", "a value, such as GetValue gives");
  if (sources.a.kind == Kind::kScalar && sources.b.kind != Kind::kNone)
    call.Refuse("its scalar first", "the tensor first");
}

Variant VariantOf(Op op, const SourcePair& sources) {
  if (op == Op::kShiftRightRound) return Variant::kRounded;
  return Info(op).form != Form::kFill && ScalarsAmong(sources) != 0 ? Variant::kScalar : Variant::kPlain;
}

// int32 to half, times the scale of SetDeqScale.
[[gnu::noinline]] void Dequantise(const VectorCall& call, void* dst, const void* src, int64_t count) {
  Chunk real;
  Convert(call, DType::kF32, real.data(), DType::kS32, src, count);
  lanes::Compute(Op::kMul, DType::kF32, call.mode(), real.data(), real.data(), &call.state.vector.half_scale, nullptr,
                 count, lanes::kScalarB);
  Convert(call, DType::kF16, dst, DType::kF32, real.data(), count);
}

// The calls whose result has another dtype than their sources.
[[gnu::noinline]] void ComputeMixed(const VectorCall& call, DType to, DType from, std::byte* dst,
                                    const Sources& sources, unsigned scalars, int64_t count) {
  const Op op = call.command.op;
  Chunk a;
  Chunk b;
  if (Bits(to) > Bits(from)) {
    Convert(call, to, a.data(), from, sources[0], (scalars & lanes::kScalarA) != 0 ? 1 : count);
    Convert(call, to, b.data(), from, sources[1], (scalars & lanes::kScalarB) != 0 ? 1 : count);
    return lanes::Compute(op, to, call.mode(), dst, a.data(), b.data(), dst, count, scalars);
  }

  const Op first = op == Op::kAddReluCast   ? Op::kAddRelu
                   : op == Op::kSubReluCast ? Op::kSubRelu
                   : op == Op::kAddDeqRelu  ? Op::kAdd
                   : op == Op::kAbs         ? Op::kAbs
                                            : Op::kMul;
  lanes::Compute(first, from, call.mode(), a.data(), sources[0], sources[1], nullptr, count, scalars);
  if (op == Op::kAbs) return lanes::Pick(Bytes(to), 2, 0, dst, a.data(), count);
  if (op != Op::kAddDeqRelu)
    return Convert(call, to, dst, from, a.data(), count, op == Op::kMulsCast ? Rounding::kRound : Rounding::kRint);
  Dequantise(call, dst, a.data(), count);
  lanes::Compute(Op::kRelu, to, call.mode(), dst, dst, nullptr, nullptr, count);
}

// The dtypes that a call's result may have.
DTypeSet ResultsOf(Op op, DType from) {
  using enum DType;
  switch (op) {
    case Op::kAxpy:
    case Op::kMulAddDst:
    case Op::kExpSub:
      return from == kF16 ? kHalfAndFloat : from;
    case Op::kAbs:
      return IsComplex(from) ? lanes::PartOf(from) : from;
    case Op::kAddReluCast:
    case Op::kSubReluCast:
      return from == kS64 ? kS32 | kF32 : from == kF32 ? kF16 : kS8;
    case Op::kMulCast:
      return from == kS64 ? kS32 | kF32 : kInts8;
    case Op::kAddDeqRelu:
    case Op::kMulsCast:
      return kF16;
    default:
      return from;
  }
}

[[gnu::noinline]] void CheckShiftAmount(const SweptCall& call, const VectorOperand& amount) {
  if (amount.kind != Kind::kScalar) {
    if (IsUnsigned(amount.dtype)) call.Refuse(fmt::format("amounts of {}", Name(amount.dtype)), "signed integers");
    return;
  }
  const int bits = Bits(amount.dtype);
  const int64_t value =
      IsUnsigned(amount.dtype) ? amount.bits : static_cast<int64_t>(amount.bits << (64 - bits)) >> (64 - bits);
  call.Caution("scalarValue", value, 0, call.chip().registers ? INT64_MAX : bits);
}

[[gnu::noinline]] void CheckShiftAmounts(const SweptCall& call, int element_bytes, const std::byte* amounts,
                                         int64_t count) {
  std::byte signs{};
  for (int64_t i = 1; i <= count; ++i) signs |= amounts[i * element_bytes - 1];
  if (signs < std::byte{0x80}) return;
  call.Warn(FaultKind::kParamRange,
            fmt::format("{} is given a negative amount, which has no defined result", call.call.api),
            "shift the other way");
}

[[gnu::noinline]] void CheckDivisors(const SweptCall& call, DType dtype, const std::byte* divisors, int64_t count) {
  auto* zeros = reinterpret_cast<uint8_t*>(call.Scratch(2, count / 8 + 1));
  if (!lanes::FindZeros(Bytes(dtype), zeros, divisors, count)) return;
  for (int64_t lane = 0; lane < count; ++lane) {
    if ((zeros[lane / 8] >> lane % 8 & 1) != 0 && call.IsActive(lane)) {
      return call.Report(FaultKind::kZeroDivisor,
                         fmt::format("{} divides an integer by zero, which has no defined result", call.call.api),
                         "replace zero divisors first, or leave those elements out");
    }
  }
}

// The 910B's And and Or take tensors of 32 bits, but count their 16-bit halves.
[[gnu::noinline]] void ApplyToHalves(Call call, Op op, const Sweep& sweep, VectorOperand dst, SourcePair sources) {
  dst.dtype = sources.a.dtype = sources.b.dtype = DType::kU16;
  ApplyLanewise(call, op, sweep, dst, sources);
}

RoundMode Canonical(RoundMode mode) {
  if (mode == RoundMode::CAST_EVEN) return RoundMode::CAST_RINT;
  if (mode == RoundMode::CAST_ZERO) return RoundMode::CAST_TRUNC;
  return mode > RoundMode::CAST_HYBRID ? RoundMode::CAST_NONE : mode;
}

// The layout of the scale register, and of each entry of a table of scales.
uint64_t PackScale(float scale, int16_t offset, bool is_signed) {
  return uint64_t{is_signed} << 46 | uint64_t{offset & 0x1FFU} << 37 | (std::bit_cast<uint32_t>(scale) & 0xFFFFE000);
}

// int16 to 8 bits. Each of a block's 16 lanes has an entry of a table, which this lays out for `count` lanes.
class Quantiser {
 public:
  Quantiser(const std::array<uint64_t, 16>& table, int64_t count) {
    for (size_t i = 0; i < table.size(); ++i) {
      const int floor = (table[i] >> 46 & 1) != 0 ? INT8_MIN : 0;
      scales_[i] = static_cast<uint32_t>(table[i]) & 0xFFFFE000;
      offsets_[i] = static_cast<int64_t>(table[i] << 18) >> 55;
      // The product is held to 9 bits before the offset, and the sum to 8.
      lowest_[i] = std::clamp(offsets_[i] - 256, floor, floor + 255) - offsets_[i];
      highest_[i] = std::clamp(offsets_[i] + 255, floor, floor + 255) - offsets_[i];
    }
    for (int64_t done = std::ssize(table); done < std::min(count, kLanes); done *= 2) {
      std::copy_n(scales_.begin(), done, scales_.begin() + done);
      for (auto* column : {&offsets_, &lowest_, &highest_}) std::copy_n(column->begin(), done, column->begin() + done);
    }
  }

  void Run(const VectorCall& call, std::byte* dst, const std::byte* src, int64_t count) const {
    std::array<float, kLanes> real;
    std::array<int16_t, kLanes> whole;
    Convert(call, DType::kF32, real.data(), DType::kS16, src, count);
    lanes::Compute(Op::kMul, DType::kF32, call.mode(), real.data(), real.data(), scales_.data(), nullptr, count);
    lanes::Convert({DType::kS16, DType::kF32, Rounding::kRint, true}, whole.data(), real.data(), count);
    for (const auto& [op, column] : {std::pair(Op::kMax, &lowest_), {Op::kMin, &highest_}, {Op::kAdd, &offsets_}})
      lanes::Compute(op, DType::kS16, {}, whole.data(), whole.data(), column->data(), nullptr, count);
    lanes::Pick(1, 2, 0, dst, whole.data(), count);
  }

 private:
  static constexpr int64_t kLanes = SweptCall::kChunkLanes;

  std::array<uint32_t, kLanes> scales_;
  std::array<int16_t, kLanes> offsets_;
  std::array<int16_t, kLanes> lowest_;
  std::array<int16_t, kLanes> highest_;
};

}  // namespace

[[gnu::flatten]] void ApplyLanewise(Call call, Op op, const Sweep& sweep, const VectorOperand& dst,
                                    const SourcePair& sources) {
  if ((op == Op::kAnd || op == Op::kOr) && sweep.counted && kInts32.Has(dst.dtype) &&
      !FeaturesOf(Core::Running(call.site).arch).registers) {
    return ApplyToHalves(call, op, sweep, dst, sources);
  }

  const DType to = dst.dtype;
  const DType from = sources.a.dtype;
  SweptCall swept(call, op, from, sweep, std::max(Bits(to), Bits(from)),
                  op == Op::kMove ? SweptCall::Counter::kEachRepeat : SweptCall::Counter::kWholeCall,
                  VariantOf(op, sources));
  op = swept.command.op;
  swept.RequireResult(to, from, ResultsOf(op, from));
  if (sources.b.kind != Kind::kNone && Bits(sources.b.dtype) != Bits(from))
    swept.Refuse(fmt::format("sources of {} and {}", Name(from), Name(sources.b.dtype)), "sources of one width");
  if (op == Op::kMove && sweep.counted && !swept.chip().registers) swept.Refuse("a count", "a mask and repeats");
  const bool shifts = Is(op, kShifts);
  if (shifts) CheckShiftAmount(swept, sources.b);
  RequireScalarForm(swept, sources);
  if (swept.empty()) return;

  const bool unary = sources.b.kind != Kind::kTensor;
  const Stream streams[] = {swept.StreamOf("dst", dst, 0), swept.StreamOf(unary ? "src" : "src0", sources.a, 1),
                            swept.StreamOf("src1", sources.b, 2)};
  if (!swept.IssueLanewise(streams, Info(op).form == Form::kTernary)) return;

  const unsigned scalars = ScalarsAmong(sources);
  const auto kernel = [&](std::byte* out, const Sources& in, int64_t first, int64_t count) {
    if (to != from) return ComputeMixed(swept, to, from, out, in, scalars, count);
    if (Bits(to) == 4) count /= 2;
    if (op == Op::kDuplicate) return lanes::Fill(Bytes(to), out, in[0], count);
    if (op == Op::kArange) {
      const uint64_t offset = first == 0 ? 0 : EncodeNumber(to, first);
      uint64_t start = 0;
      lanes::Compute(Op::kAdd, to, swept.mode(), &start, in[0], &offset, nullptr, 1);
      return lanes::Arange(to, swept.mode(), out, &start, count);
    }
    if (shifts && sources.b.kind == Kind::kTensor) CheckShiftAmounts(swept, Bytes(to), in[1], count);
    if (op == Op::kDiv && IsInteger(to)) CheckDivisors(swept, to, in[1], (scalars & lanes::kScalarB) != 0 ? 1 : count);
    lanes::Compute(op, Bits(to) == 4 ? DType::kU8 : to, swept.mode(), out, in[0], in[1], out, count, scalars);
  };
  swept.Walk(streams, kernel, to != from);
  if (op == Op::kAddDeqRelu && !swept.chip().registers)
    swept.UseReserve(std::min<int64_t>(swept.count() * sizeof(int32_t), kReservedUbBytes));
  if (op != Op::kArange) swept.UseReserveForMask();
}

[[gnu::flatten]] void ApplyCast(Call call, Op op, const Sweep& sweep, const VectorOperand& dst,
                                const VectorOperand& src, RoundMode mode) {
  const DType to = dst.dtype;
  const DType from = src.dtype;
  const auto rounding = static_cast<Rounding>(Canonical(mode));
  const Checks checks(call);
  if (op == Op::kCast) checks.RequireCast(to, from, rounding, checks.chip().roundings);
  SweptCall swept(call, op, to == DType::kF64 ? to : from, sweep, std::max(Bits(to), Bits(from)));
  if (op == Op::kTruncate && !Has(kFiveModes, rounding))
    swept.Refuse(kRoundingNames[static_cast<int>(rounding)], Names(kFiveModes));
  if (swept.empty()) return;

  const Stream streams[] = {swept.StreamOf("dst", dst, 0), swept.StreamOf("src", src, 1)};
  if (!swept.IssueLanewise(streams)) return;
  const bool scaled = from == DType::kS32 && to == DType::kF16;
  const auto kernel = [&](std::byte* out, const Sources& in, int64_t, int64_t count) {
    scaled ? Dequantise(swept, out, in[0], count) : Convert(swept, to, out, from, in[0], count, rounding);
  };
  swept.Walk(streams, kernel, scaled);
  swept.UseReserveForMask();
}

void ApplyDequant(Call call, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& src, bool per_lane,
                  bool upper_half) {
  if (src.dtype == DType::kS32 && dst.dtype == DType::kF16)
    return ApplyCast(call, Op::kCast, sweep, dst, src, RoundMode::CAST_NONE);
  SweptCall swept(call, Op::kCastDequant, src.dtype, sweep, 16);
  swept.RequireResult(dst.dtype, src.dtype, src.dtype == DType::kS32 ? DType::kF16 : kInts8);
  if (swept.empty()) return;

  std::array<uint64_t, 16> table;
  table.fill(swept.state.vector.byte_scale);
  if (per_lane) {
    const UbRef at = swept.state.vector.scale_table;
    if (!swept.InUb("table of scales", at, {0, sizeof(table)})) return;
    std::memcpy(table.data(), swept.At(at), sizeof(table));
  }
  if (std::ranges::any_of(table, [&](uint64_t scale) { return ((scale >> 46 & 1) != 0) == IsUnsigned(dst.dtype); })) {
    swept.Warn(FaultKind::kConstraint,
               fmt::format("{} gives {}, but the signMode of its scale says otherwise", call.api, Name(dst.dtype)),
               "give SetDeqScale a signMode of true for int8_t, and false for uint8_t");
  }

  // The result takes one half of each block, so it steps like the source.
  VectorOperand blocks = dst;
  blocks.dtype = src.dtype;
  Stream streams[] = {swept.StreamOf("dst", blocks, 0), swept.StreamOf("src", src, 1)};
  streams[0].dtype = dst.dtype;
  streams[0].lane_bits = 8;
  streams[0].block_bytes = kBlockBytes / 2;
  if (upper_half) streams[0].at.address += kBlockBytes / 2;
  if (!swept.IssueLanewise(streams)) return;
  const Quantiser quantiser(table, swept.repeats() * swept.lanes());
  const auto kernel = [&](std::byte* out, const Sources& in, int64_t, int64_t count) {
    quantiser.Run(swept, out, in[0], count);
  };
  swept.Walk(streams, kernel);
  swept.UseReserveForMask();
}

[[gnu::flatten]] void ApplyCompare(Call call, const Sweep& asked, const VectorOperand& dst, const SourcePair& sources,
                                   AscendC::CMPMODE mode) {
  const Checks checks(call);
  const DType dtype = sources.a.dtype;
  const bool to_register = dst.kind == Kind::kNone;
  const bool whole_repeats = !checks.chip().registers && !to_register;
  const int64_t lanes = kVectorBytes / Bytes(dtype);
  Sweep sweep = asked;
  if (whole_repeats && sweep.counted && sweep.mask.leading % lanes != 0) {
    checks.Report(FaultKind::kParamRange,
                  fmt::format("{} of {} elements leaves out the last {}: it covers whole repeats", call.api,
                              sweep.mask.leading, sweep.mask.leading % lanes),
                  fmt::format("round the count up to a multiple of {}", lanes));
    sweep.mask.leading -= sweep.mask.leading % lanes;
  } else if (sweep.counted && sweep.mask.leading % lanes != 0) {
    checks.Warn(
        FaultKind::kParamRange,
        fmt::format("{} is given {} elements, but its page asks for whole repeats", call.api, sweep.mask.leading),
        fmt::format("round the count up to a multiple of {}", lanes));
  } else if (whole_repeats && !sweep.counted && !checks.state.vector.counter_mode) {
    sweep.mask = lanes;
    sweep.sets_mask = true;
  }

  VectorModes& modes = checks.state.vector;
  const std::tuple mask_before(modes.mask, modes.mask_site, modes.mask_origin);
  SweptCall swept(call, Op::kCompare, dtype, sweep, Bits(dtype), SweptCall::Counter::kWholeCall,
                  to_register ? Variant::kToRegister : Variant::kPlain);
  if (!asked.sets_mask) std::tie(modes.mask, modes.mask_site, modes.mask_origin) = mask_before;
  RequireScalarForm(swept, sources);
  const bool only_equal =
      checks.chip().registers ? dtype == DType::kF64 && ScalarsAmong(sources) != 0 : dtype == DType::kS32;
  if (only_equal && mode != AscendC::CMPMODE::EQ)
    swept.Refuse(fmt::format("this CMPMODE for {}", Name(dtype)), "only EQ");
  if (!to_register && !kInts8.Has(dst.dtype)) {
    swept.Warn(FaultKind::kConstraint, fmt::format("{}'s dst is of {}, and not of uint8", call.api, Name(dst.dtype)),
               "pass dst.ReinterpretCast<uint8_t>()");
  }
  if (swept.empty()) return;

  Stream streams[] = {swept.BitStream("dst", dst.at), swept.StreamOf("src0", sources.a, 1),
                      swept.StreamOf("src1", sources.b, 2)};
  if (to_register) {
    checks.state.vector.compare_register = {};
    streams[0].outside = &checks.state.vector.compare_register;
    if (swept.repeats() > 1) swept.Refuse("several repeats into its register", "one");
  }
  // The 910B reads past the mask, which does no harm beyond a buffer's end.
  if (whole_repeats && !sweep.counted) streams[1].at.buffer = streams[2].at.buffer = nullptr;
  if (!swept.IssueLanewise(streams)) return;
  const auto kernel = [&](std::byte* out, const Sources& in, int64_t, int64_t count) {
    lanes::Compare(static_cast<lanes::Relation>(mode), dtype, out, in[0], in[1], count, ScalarsAmong(sources));
  };
  swept.Walk(streams, kernel);
  swept.UseReserveForMask();
}

[[gnu::flatten]] void ApplySelect(Call call, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& mask,
                                  const SourcePair& given, AscendC::SELMODE mode) {
  SweptCall swept(call, Op::kSelect, dst.dtype, sweep, Bits(dst.dtype));
  RequireScalarForm(swept, given);
  if (mask.kind != Kind::kNone && !IsUnsigned(mask.dtype)) {
    swept.Warn(FaultKind::kConstraint,
               fmt::format("{}'s selMask is of {}, and not of unsigned integers", call.api, Name(mask.dtype)),
               "pass selMask.ReinterpretCast<uint8_t>()");
  }
  if (swept.empty()) return;

  const std::array<uint64_t, 2>& compare_register = swept.state.vector.compare_register;
  SourcePair sources = given;
  if (sources.b.kind == Kind::kNone) {
    sources.b = VectorOperand::Of<uint64_t>(compare_register[0]);
    sources.b.dtype = dst.dtype;
  }
  Stream streams[] = {swept.StreamOf("dst", dst, 0), swept.StreamOf("src0", sources.a, 1),
                      swept.StreamOf("src1", sources.b, 2), swept.BitStream("selMask", mask.at)};
  if (mode == AscendC::SELMODE::VSEL_CMPMASK_SPR) {
    streams[3].repeat_stride_bytes = 0;
    if (mask.kind == Kind::kNone) {
      streams[3].outside = &compare_register;
      swept.command.pattern = compare_register;
    }
  } else if (mask.kind == Kind::kNone) {
    streams[3].at.address = compare_register[0] % Core::kMaxUbBytes;
  }
  if (streams[3].InUb())
    swept.command.pattern = {streams[1].InUb() ? 0U : 1U};  // Whether src0 is missing from its reads.
  if (!swept.IssueLanewise(streams)) return;
  const auto kernel = [&](std::byte* out, const Sources& in, int64_t, int64_t count) {
    lanes::Select(Bytes(dst.dtype), out, in[2], in[0], in[1], count, ScalarsAmong(sources));
  };
  swept.Walk(streams, kernel);
  // Unless the kernel has filled the compare register itself, the 910B loads it from a copy in UB.
  const bool fills_register = mask.kind != Kind::kNone && given.b.kind != Kind::kNone;
  if (!fills_register) {
    swept.UseReserveForMask();
  } else if (!swept.chip().registers && mode != AscendC::SELMODE::VSEL_CMPMASK_SPR) {
    swept.UseReserve(32 * (mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE ? Bytes(dst.dtype) : sizeof(uint32_t)));
  }
}

void MoveCompareRegister(Call call, UbRef at, bool to_register) {
  VectorCall move(call, Op::kMove, DType::kU16);
  std::array<uint64_t, 2>& compare_register = move.state.vector.compare_register;
  constexpr uint32_t kBytes = sizeof(compare_register);
  move.command.repeats = 1;
  move.command.destination = {DType::kU16, at.address};
  to_register ? move.Read("src", at, Run(kBytes), kBytes) : move.Write("dst", at, Run(kBytes), kBytes);
  if (!move.Issue()) return;
  to_register ? std::memcpy(&compare_register, move.At(at), kBytes)
              : std::memcpy(move.At(at), &compare_register, kBytes);
}

uint64_t ConvertScalar(DType to, DType from, uint64_t bits, RoundMode mode, Site site) {
  const bool rounds = mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_ROUND;
  if (from != DType::kF32 || !(to == DType::kF16 ? mode == RoundMode::CAST_ODD : to == DType::kS32 && rounds)) {
    Checks({"a scalar Cast", site})
        .Refuse(
            fmt::format("{} from {} to {}", kRoundingNames[static_cast<int>(Canonical(mode))], Name(from), Name(to)),
            "float32 to float16 with CAST_ODD, and to int32 with CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND");
  }
  uint64_t result = 0;
  lanes::Convert({to, from, static_cast<Rounding>(Canonical(mode)), IsInteger(to)}, &result, &bits, 1);
  return result;
}

void SetHalfScale(float scale, Site site) { Core::Running(site).tensor_state().vector.half_scale = scale; }

}  // namespace aicsim::isa

namespace AscendC {

using namespace aicsim::isa;

VdeqInfo::VdeqInfo(const float* scales, const int16_t* offsets, const bool* signs) {
  std::copy_n(scales, VDEQ_TENSOR_SIZE, vdeqScale);
  std::copy_n(offsets, VDEQ_TENSOR_SIZE, vdeqOffset);
  std::copy_n(signs, VDEQ_TENSOR_SIZE, vdeqSignMode);
}

void SetDeqScale(float scale, int16_t offset, bool is_signed, Site site) {
  Core::Running(site).tensor_state().vector.byte_scale = PackScale(scale, offset, is_signed);
}

void SetDeqScale(const LocalTensor<uint64_t>& table, const VdeqInfo& info, Site site) {
  for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i)
    table.SetValue(i, PackScale(info.vdeqScale[i], info.vdeqOffset[i], info.vdeqSignMode[i]), site);
  Core::Running(site).tensor_state().vector.scale_table = table;
}

}  // namespace AscendC
