// Lane-wise arithmetic and reductions for any count, under the control register's saturation and --inexact.
#include <cstdlib>
#include <string>
#include <string_view>

#include "isa/lanes/encodings.h"
#include "isa/lanes/primitives.h"
#include "isa/record/error.h"

namespace aicsim::isa::lanes {

Loop loops[kOpCount][kDTypeCount];
Primitives primitives;

Target BestTarget() {
#ifdef __x86_64__
  const char* simd = std::getenv("AICSIM_HOST_SIMD");  // So that one host can test every target.
  if (simd != nullptr && std::string_view(simd) == "off") return Target::kBaseline;
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 =
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return has_avx512 && (simd == nullptr || std::string_view(simd) != "avx2") ? Target::kAvx512 : Target::kAvx2;
  }
#endif
  return Target::kBaseline;
}

void UseTarget(Target target) {
  if (target == Target::kAvx512) InstallArithmetic(Target::kAvx2);  // For the loops that it lacks.
  InstallArithmetic(target);
  InstallConversions(target);
  InstallMovement(target);
  InstallReductions(target);
  InstallRegisterLoops(target);
}

namespace {

[[gnu::constructor(101)]] void UseBestTarget() { UseTarget(BestTarget()); }

[[noreturn]] void Unsupported(Op op, DType dtype) {
  throw InputError(std::string(Info(op).name) + " does not take " + Name(dtype) + "; `aicsim isa` lists what does");
}

// Loops are quickest on whole registers, which is worth doing a few elements twice.
constexpr size_t StepBytes(size_t bytes) { return bytes < 4 * kRegisterBytes ? kLoopBytes : kRegisterBytes; }

// One call of Compute.
struct Job {
  Op op;
  DType dtype;
  void* dst;
  std::array<const void*, 3> sources;
  size_t count;
  unsigned scalars = 0;

  Stream Operand(int i) const {
    return Source(i < SourceCount(op) ? sources[i] : nullptr, 8 * Bytes(dtype), scalars >> i & 1);
  }

  // Runs any loop over these operands.
  void Run(Loop loop) const {
    const size_t size = Bytes(dtype);
    const auto whole = [&](size_t n, void* out, void* a, void* b, void* c) { loop(out, a, b, c, n * size, scalars); };
    InGranules(count, StepBytes(count * size) >> SizeIndex(Bytes(dtype)), whole, Stream(dst, 8 * Bytes(dtype)),
               Operand(0), Operand(1), Operand(2));
  }
  void Run() const { Run(loops[Index(op)][Index(dtype)]); }

  template <class Body>
  void ByChunk(Body body) const {
    const auto part = [&](size_t n, void* out, void* a, void* b, void* c) {
      body(Job{op, dtype, out, {a, b, c}, n, scalars});
    };
    InChunks(count, part, Stream(dst, 8 * Bytes(dtype)), Operand(0), Operand(1), Operand(2));
  }
};

// The 64-bit forms are sequences of instructions that wrap, and Abs is documented to wrap.
bool CanSaturate(Op op, DType dtype) { return Bits(dtype) < 64 && Is(op, kSaturates); }

// Computes in 64 bits, where nothing overflows, and clamps.
void RunSaturating(const Job& job) {
  Job wide = job;
  wide.dtype = IsUnsigned(job.dtype) && job.op != Op::kSub ? DType::kU64 : DType::kS64;
  Scratch values[3];
  for (int i = 0; i < SourceCount(job.op); ++i) {
    Convert({wide.dtype, job.dtype}, values[i], job.sources[i], (job.scalars >> i & 1) != 0 ? 1 : job.count);
    wide.sources[i] = values[i];
  }
  Scratch result;
  wide.dst = result;
  wide.Run();
  Convert({.to = job.dtype, .from = wide.dtype, .saturate = true}, job.dst, result, job.count);
}

// Moves each nearest result by up to one ulp, as a function of the seed and the operands alone.
void RunInexact(Job job, uint64_t seed) {
  const auto run = [&](Loop loop, void* dst, std::array<const void*, 3> sources, unsigned scalars) {
    Job{Op::kAxpy, job.dtype, dst, sources, job.count, scalars}.Run(loop);
  };
  void* const dst = job.dst;
  Scratch difference;
  Scratch nearest;
  job.dst = nearest;
  if (job.dtype == DType::kF32 && job.op == Op::kExpSub) {
    run(loops[Index(Op::kSub)][Index(job.dtype)], difference, job.sources, job.scalars);
    job = {Op::kExp, job.dtype, nearest, {difference}, job.count};
  }
  if (job.dtype == DType::kF32 && job.op == Op::kExp) {  // The quick Exp may have used up the whole bound already.
    job.Run(loops[Index(Op::kExpSubnormal)][Index(job.dtype)]);
    run(primitives.flush_float, nearest, {nearest}, 0);
  } else {
    job.Run();
  }

  const bool is_float = job.dtype == DType::kF32;
  const auto salt = static_cast<uint32_t>((seed ^ seed >> 32) * 0x9E3779B97F4A7C15 >> 32);
  const bool unary = SourceCount(job.op) == 1;
  Scratch hash;
  run(primitives.hash[is_float], hash, {job.sources[0], unary ? &salt : job.sources[1], &salt},
      job.scalars | kScalarC | (unary ? kScalarB : 0));
  run(primitives.nudge[is_float], dst, {nearest, hash, job.sources[0]}, (job.scalars & kScalarA) != 0 ? kScalarC : 0);
}

void SaturateHalves(void* values, size_t count) {
  Job{Op::kMove, DType::kF16, values, {values}, count}.Run(primitives.saturate_half);
}

Fold FoldOf(Op op) {
  if (op == Op::kReduceMax || op == Op::kBlockMax) return Fold::kMax;
  return op == Op::kReduceMin || op == Op::kBlockMin ? Fold::kMin : Fold::kSum;
}

}  // namespace

void Compute(Op op, DType dtype, const Mode& mode, void* dst, const void* a, const void* b, const void* c, size_t count,
             unsigned scalars) {
  const Loop loop = loops[Index(op)][Index(dtype)];
  if (loop == nullptr) Unsupported(op, dtype);
  const size_t bytes = count * Bits(dtype) / 8;
  if ((bytes & (StepBytes(bytes) - 1)) == 0 && bytes != 0 && Bits(dtype) != 4 && IsPlain(op, dtype, mode))
    return loop(dst, a, b, c, bytes, scalars);
  const Job job{op, dtype, dst, {a, b, c}, Bits(dtype) == 4 ? (count + 1) / 2 : count, scalars};
  if (IsPlain(op, dtype, mode)) return job.Run();

  if (IsInteger(dtype) && CanSaturate(op, dtype)) {
    job.ByChunk(RunSaturating);
  } else if (IsFloat(dtype) && Is(op, kBounded) && mode.inexact_seed != 0) {
    job.ByChunk([&](const Job& part) { RunInexact(part, mode.inexact_seed); });
  } else {
    job.Run();
  }
  if (dtype == DType::kF16 && mode.SaturatesHalf()) SaturateHalves(dst, count);
}

void Arange(DType dtype, const Mode& mode, void* dst, const void* first, size_t count) {
  static constexpr auto kIndices = [] {
    std::array<int32_t, kChunk> indices{};
    for (size_t i = 0; i < kChunk; ++i) indices[i] = static_cast<int32_t>(i);
    return indices;
  }();
  const Mode wrapping{mode.control & ~Mode::kSaturateIntegers};
  int32_t start = 0;
  const auto part = [&](size_t n, void* out) {
    Scratch indices;
    const void* words = kIndices.data();
    if (start != 0) {
      Compute(Op::kAdd, DType::kS32, {}, indices, &start, words, nullptr, n, kScalarA);
      words = indices;
    }
    if (IsInteger(dtype) && Bytes(dtype) < 4) {
      Pick(Bytes(dtype), 4 / Bytes(dtype), 0, out, words, n);
    } else if (dtype != DType::kS32) {
      Convert({dtype, DType::kS32}, out, words, n);
    }
    Compute(Op::kAdd, dtype, wrapping, out, first, dtype == DType::kS32 ? words : out, nullptr, n, kScalarA);
    start += kChunk;
  };
  InChunks(count, part, Stream(dst, Bits(dtype)));
}

void AddWithCarry(bool subtract, void* dst, void* carry_out, const void* a, const void* b, const void* carry_in,
                  size_t count) {
  const auto whole = [=](size_t n, void* out, void* out_mask, void* x, void* y, void* in_mask) {
    primitives.add_with_carry(subtract, out, out_mask, x, y, in_mask, n);
  };
  InGranules<2>(count, kGranule, whole, Stream(dst, 32), Stream(carry_out, 1), Stream(a, 32), Stream(b, 32),
                Stream(carry_in, 1));
}

void Compare(Relation relation, DType dtype, void* mask, const void* a, const void* b, size_t count, unsigned scalars) {
  using enum Relation;
  const auto loop = primitives.compare[Index(dtype == DType::kBool ? DType::kU8 : dtype)];
  if (loop == nullptr) Unsupported(Op::kCompare, dtype);
  if (relation == kGt || relation == kGe) {
    std::swap(a, b);
    scalars = (scalars & kScalarA) << 1 | (scalars & kScalarB) >> 1;
  }
  const bool less = relation != kEq && relation != kNe;
  const bool equal = relation != kLt && relation != kGt;
  const uint64_t flip = relation == kNe ? ~uint64_t{0} : 0;
  InGranules(
      count, kGranule, [=](size_t n, void* out, void* x, void* y) { loop(out, x, y, n, scalars, less, equal, flip); },
      Stream(mask, 1), Source(a, Bits(dtype), scalars & kScalarA), Source(b, Bits(dtype), scalars & kScalarB));
}

bool FindZeros(int element_bytes, void* mask, const void* src, size_t count) {
  const uint64_t zero = 0;
  Compare(Relation::kEq, UnsignedOfSize(element_bytes), mask, src, &zero, count, kScalarB);
  const auto* bytes = static_cast<const uint8_t*>(mask);
  return count != 0 && (bytes[0] != 0 || std::memcmp(bytes, bytes + 1, (count - 1) / 8) != 0);
}

size_t FirstIndex(DType dtype, const void* src, size_t count, const void* value) {
  const int size = Bytes(dtype);
  const bool is_nan = IsFloat(dtype) && [&] {
    uint64_t bits = 0;
    size == 2 ? std::memcpy(&bits, value, 2) : std::memcpy(&bits, value, 4);
    return (bits & LayoutOf(dtype).nan) > LayoutOf(dtype).overflow;
  }();
  if (!is_nan) return primitives.find[SizeIndex(size)](src, count, value);
  for (size_t done = 0; done < count; done += kGranule) {
    const void* part = Stream(src, Bits(dtype)).After(done);
    uint64_t found = 0;
    Compare(Relation::kNe, dtype, &found, part, part, std::min(kGranule, count - done));
    if (found != 0) return done + std::countr_zero(found);
  }
  return 0;
}

void Reduce(Op op, DType dtype, const Mode& mode, void* dst, const void* src, size_t count, size_t group) {
  const auto halve = primitives.halve[static_cast<int>(FoldOf(op))][Index(dtype)];
  if (halve == nullptr) Unsupported(op, dtype);
  const size_t size = Bytes(dtype);
  auto* out = static_cast<std::byte*>(dst);
  const bool saturates = dtype == DType::kF16 && mode.SaturatesHalf();
  const auto fold_registers = primitives.fold_registers[static_cast<int>(FoldOf(op))][Index(dtype)];
  if (group * size == kRegisterBytes && !saturates && fold_registers != nullptr)
    return fold_registers(dst, src, count * size / kRegisterBytes);
  if (group * size > kRegisterBytes) {
    for (size_t done = 0; done < count; done += group, out += size) {
      std::byte halves[16];
      Reduce(op, dtype, mode, halves, Stream(src, Bits(dtype)).After(done), group, group / 2);
      Reduce(op, dtype, mode, out, halves, 2, 2);
    }
    return;
  }
  const auto part = [&](size_t n, const void* in) {
    Scratch level;
    // A level is read in whole steps of the loop, so zeros follow it.
    const bool ragged = n * size % (2 * kLoopBytes) != 0 || group == 1;
    const size_t end = std::min(ragged ? n * size : 0, sizeof(level) - 2 * kLoopBytes);
    std::memset(level.bytes + end, 0, 2 * kLoopBytes);
    if (ragged) in = std::memcpy(level, in, n * size);
    for (size_t width = group; width > 1; width /= 2, in = level) {
      n /= 2;
      halve(level, in, n * size);
      if (saturates) SaturateHalves(level, n);
    }
    out = std::copy_n(level.bytes, n * size, out);
  };
  InChunks(count, part, Stream(src, Bits(dtype)));
}

uint64_t Identity(Op op, DType dtype) {
  if (FoldOf(op) == Fold::kSum) return 0;
  const bool lowest = FoldOf(op) == Fold::kMax;
  const uint64_t sign = uint64_t{1} << (Bits(dtype) - 1);
  if (IsFloat(dtype)) return LayoutOf(dtype).overflow | (lowest ? sign : 0);
  return (lowest ? 0 : 2 * sign - 1) ^ (IsUnsigned(dtype) ? 0 : sign);
}

}  // namespace aicsim::isa::lanes
