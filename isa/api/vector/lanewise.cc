#include "isa/api/vector/lanewise.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "isa/api/vector/engine.h"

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

// The 910B takes a scalar only by value and on the right.
void RequireScalarForm(const VectorCall& call, const SourcePair& sources) {
  if (call.core.arch == Arch::k950) return;
  if (sources.a.kind == Kind::kElement || sources.b.kind == Kind::kElement)
    call.Lacks(fmt::format("{} with a tensor as its scalar", call.call.api));
  if (sources.a.kind == Kind::kScalar && sources.b.kind != Kind::kNone)
    call.Lacks(fmt::format("{} with its scalar first", call.call.api));
}

// Whether the 910B has the op in this form, given that it has the op at all.
bool IsFormOn910B(Op op, const Sweep& sweep, const SourcePair& sources) {
  switch (op) {
    case Op::kSub:
    case Op::kDiv:
    case Op::kAnd:
    case Op::kOr:
      return sources.b.kind == Kind::kTensor;
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return sources.b.kind == Kind::kScalar;
    case Op::kMove:
      return !sweep.counted;
    default:
      return true;
  }
}

// int32 to half, times the scale of SetDeqScale.
void Dequantise(const VectorCall& call, void* dst, const void* src, int64_t count) {
  Chunk real;
  Convert(call, DType::kF32, real.data(), DType::kS32, src, count);
  lanes::Compute(Op::kMul, DType::kF32, call.mode(), real.data(), real.data(), &call.state.vector.half_scale, nullptr,
                 count, lanes::kScalarB);
  Convert(call, DType::kF16, dst, DType::kF32, real.data(), count);
}

// The calls whose result has another dtype than their sources.
void ComputeMixed(const VectorCall& call, DType to, DType from, std::byte* dst, const Sources& sources,
                  unsigned scalars, int64_t count) {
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

bool IsMixOffered(Op op, DType to, DType from) {
  switch (op) {
    case Op::kAxpy:
    case Op::kMulAddDst:
    case Op::kExpSub:
      return to == from || (to == DType::kF32 && from == DType::kF16);
    case Op::kAbs:
      return to == from || (to == DType::kF16 && from == DType::kC32) || (to == DType::kF32 && from == DType::kC64);
    case Op::kAddReluCast:
    case Op::kSubReluCast:
    case Op::kMulCast:
      return 2 * Bits(to) == Bits(from);
    case Op::kAddDeqRelu:
    case Op::kMulsCast:
      return to == DType::kF16 && Bits(from) == 32;
    default:
      return to == from;
  }
}

void CheckDivisors(const SweptCall& call, DType dtype, const std::byte* divisors, int64_t count) {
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

// ---- Which conversions each chip has.

bool CastsOn910B(DType to, DType from, RoundMode mode) {
  using enum DType;
  const bool none = mode == RoundMode::CAST_NONE;
  const bool rounded = mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_TRUNC;
  switch (from) {
    case kS4:
    case kS8:
    case kU8:
      return to == kF16 && none;
    case kS16:
      return (to == kF16 && (none || rounded)) || (to == kF32 && none);
    case kS32:
      return to == kF16 || (to == kF32 && (none || rounded)) || ((kS16 | kS64).Has(to) && none);
    case kS64:
      return (to == kS32 && none) || (to == kF32 && rounded);
    case kF16:
      return ((kS4 | kS8 | kU8 | kF32).Has(to) && none) || ((kS4 | kS8 | kU8 | kS16 | kS32).Has(to) && rounded);
    case kBF16:
      return (to == kF32 && none) || (to == kS32 && rounded);
    case kF32:
      return (to == kF16 && (none || mode == RoundMode::CAST_ODD)) ||
             ((kS16 | kS32 | kS64 | kF16 | kBF16 | kF32).Has(to) && rounded);
    default:
      return false;
  }
}

// The register API's conversions, and those that the vendor's library composes from them.
bool CastsOn950(DType to, DType from, Rounding rounding) {
  using enum DType;
  if (lanes::Converts(to, from)) return rounding == Rounding::kNone || lanes::Rounds(to, from, rounding);
  return (to == from && (kF16 | kBF16 | kF32).Has(to)) || (IsComplex(to) && IsComplex(from)) ||
         (from == kS32 && to == kF16) || (from == kS64 && to == kF64) ||
         (from == kF64 && (kBF16 | kF32 | kS32 | kS64).Has(to));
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

void ApplyLanewise(Call call, Op op, const Sweep& sweep, const VectorOperand& dst, const SourcePair& sources) {
  const bool on_910b = Core::Running(call.site).arch == Arch::k910B;
  if (on_910b && op == Op::kReciprocal) op = Op::kReciprocalCoarse;
  if (on_910b && op == Op::kRsqrt) op = Op::kRsqrtCoarse;
  if (on_910b && (op == Op::kAnd || op == Op::kOr) && sweep.counted && Bits(dst.dtype) == 32) {
    // The 910B takes these tensors, but counts their 16-bit halves.
    VectorOperand halves = dst;
    SourcePair source_halves = sources;
    halves.dtype = source_halves.a.dtype = source_halves.b.dtype = DType::kU16;
    return ApplyLanewise(call, op, sweep, halves, source_halves);
  }

  const DType to = dst.dtype;
  const DType from = sources.a.dtype;
  SweptCall swept(call, op, from, sweep, std::max(Bits(to), Bits(from)),
                  op == Op::kMove ? SweptCall::Counter::kEachRepeat : SweptCall::Counter::kWholeCall);
  if (!IsMixOffered(op, to, from) || (sources.b.kind != Kind::kNone && Bits(sources.b.dtype) != Bits(from))) {
    swept.Lacks(fmt::format("{} from {} to {}", call.api, Name(from), Name(to)));
  }
  if (on_910b && !IsFormOn910B(op, sweep, sources)) swept.Lacks(fmt::format("this form of {}", call.api));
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
    if (op == Op::kDiv && IsInteger(to)) CheckDivisors(swept, to, in[1], (scalars & lanes::kScalarB) != 0 ? 1 : count);
    lanes::Compute(op, Bits(to) == 4 ? DType::kU8 : to, swept.mode(), out, in[0], in[1], out, count, scalars);
  };
  swept.Walk(streams, std::ref(kernel), to != from);
}

void ApplyCast(Call call, Op op, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& src,
               RoundMode mode) {
  const DType to = dst.dtype;
  const DType from = src.dtype;
  SweptCall swept(call, op, IsComplex(from) ? DType::kF32 : from, sweep, std::max(Bits(to), Bits(from)));
  const auto rounding = static_cast<Rounding>(Canonical(mode));
  if (swept.core.arch == Arch::k910B ? !CastsOn910B(to, from, Canonical(mode)) : !CastsOn950(to, from, rounding)) {
    constexpr const char* kNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};
    swept.Lacks(fmt::format("{} from {} to {} with CAST_{}", call.api, Name(from), Name(to),
                            kNames[static_cast<int>(rounding)]));
  }
  if (swept.empty()) return;

  const Stream streams[] = {swept.StreamOf("dst", dst, 0), swept.StreamOf("src", src, 1)};
  if (!swept.IssueLanewise(streams)) return;
  const bool scaled = from == DType::kS32 && to == DType::kF16;
  const auto kernel = [&](std::byte* out, const Sources& in, int64_t, int64_t count) {
    scaled ? Dequantise(swept, out, in[0], count) : Convert(swept, to, out, from, in[0], count, rounding);
  };
  swept.Walk(streams, std::ref(kernel), scaled);
}

void ApplyDequant(Call call, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& src, bool per_lane,
                  bool upper_half) {
  if (src.dtype == DType::kS32 && dst.dtype == DType::kF16)
    return ApplyCast(call, Op::kCast, sweep, dst, src, RoundMode::CAST_NONE);
  SweptCall swept(call, Op::kCastDequant, src.dtype, sweep, 16);
  if (Bits(dst.dtype) != 8) swept.Lacks(fmt::format("{} to {}", call.api, Name(dst.dtype)));
  if (swept.empty()) return;

  std::array<uint64_t, 16> table;
  table.fill(swept.state.vector.byte_scale);
  if (per_lane) {
    const UbRef at = swept.state.vector.scale_table;
    if (!swept.InUb("table of scales", at, {0, sizeof(table)})) return;
    std::memcpy(table.data(), swept.At(at), sizeof(table));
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
  swept.Walk(streams, std::ref(kernel));
}

void ApplyCompare(Call call, const Sweep& asked, const VectorOperand& dst, const SourcePair& sources,
                  AscendC::CMPMODE mode) {
  const Checks checks(call);
  const DType dtype = sources.a.dtype;
  const bool to_register = dst.kind == Kind::kNone;
  const bool whole_repeats = checks.core.arch == Arch::k910B && !to_register;
  const int64_t lanes = kVectorBytes / Bytes(dtype);
  Sweep sweep = asked;
  if (whole_repeats && sweep.counted && sweep.mask.leading % lanes != 0) {
    checks.Report(FaultKind::kParamRange,
                  fmt::format("{} of {} elements leaves out the last {}: it covers whole repeats", call.api,
                              sweep.mask.leading, sweep.mask.leading % lanes),
                  fmt::format("round the count up to a multiple of {}", lanes));
    sweep.mask.leading -= sweep.mask.leading % lanes;
  } else if (whole_repeats && !sweep.counted && !checks.state.vector.counter_mode) {
    sweep.mask = lanes;
    sweep.sets_mask = true;
  }

  const std::array<uint64_t, 2> mask_before = checks.state.vector.mask;
  SweptCall swept(call, Op::kCompare, dtype, sweep, Bits(dtype));
  if (!asked.sets_mask) checks.state.vector.mask = mask_before;
  RequireScalarForm(swept, sources);
  if (checks.core.arch == Arch::k910B && dtype == DType::kS32 && mode != AscendC::CMPMODE::EQ) {
    swept.Lacks(fmt::format("{} of int32 other than EQ", call.api));
  }
  if (swept.empty()) return;

  Stream streams[] = {swept.BitStream("dst", dst.at), swept.StreamOf("src0", sources.a, 1),
                      swept.StreamOf("src1", sources.b, 2)};
  if (to_register) {
    checks.state.vector.compare_register = {};
    streams[0].outside = &checks.state.vector.compare_register;
    if (swept.repeats() > 1 || Bytes(dtype) == 1) swept.Lacks("Compare of more than 128 elements into its register");
  }
  // The 910B reads past the mask, which does no harm beyond a buffer's end.
  if (whole_repeats && !sweep.counted) streams[1].at.buffer = streams[2].at.buffer = nullptr;
  if (!swept.IssueLanewise(streams)) return;
  const auto kernel = [&](std::byte* out, const Sources& in, int64_t, int64_t count) {
    lanes::Compare(static_cast<lanes::Relation>(mode), dtype, out, in[0], in[1], count, ScalarsAmong(sources));
  };
  swept.Walk(streams, std::ref(kernel));
}

void ApplySelect(Call call, const Sweep& sweep, const VectorOperand& dst, const VectorOperand& mask,
                 const SourcePair& given, AscendC::SELMODE mode) {
  SweptCall swept(call, Op::kSelect, dst.dtype, sweep, Bits(dst.dtype));
  RequireScalarForm(swept, given);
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
  swept.Walk(streams, std::ref(kernel));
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
  if (from != DType::kF32) NotOnThisChip(fmt::format("a scalar Cast from {}", Name(from)).c_str(), site);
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
