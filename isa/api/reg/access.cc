// Register loads and stores in general, and the checks that keep them inside UB.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <optional>
#include <utility>

#include "isa/api/reg/computed_mask.h"
#include "isa/api/reg/execute.h"
#include "isa/api/reg/rules.h"
#include "isa/api/state/tensor_state.h"
#include "isa/core/core.h"
#include "isa/core/decode.h"

namespace aicsim::isa::reg {
namespace {

constexpr uint32_t kBlocks = kVectorBytes / kBlockBytes;
// Loads take no mask, so the last of a loop may read this far past the top of UB.
constexpr uint32_t kOverreadBytes = 2 * kVectorBytes;

// The UB offset, if the address is in UB at all.
uint32_t LowBits(const void* address) { return reinterpret_cast<uintptr_t>(address) % (1U << Instr::kAddressBits); }

// The unusual half of an Access's check. Gives where it goes, or null if it must be skipped.
[[gnu::cold]] std::byte* Examine(InstrHead call, const void* address, uint64_t bytes, uint32_t alignment,
                                 uint32_t spare, Severity misaligned) {
  Core& core = Core::Running(call.site);
  const bool is_bare_offset = reinterpret_cast<uintptr_t>(address) <= core.ub_bytes;
  if (bytes == 0 && UbOffset(address) > core.ub_bytes && !is_bare_offset) return nullptr;
  const char* const api = Info(call.op).form == Form::kLoad ? "a register load" : "a register store";
  const int64_t excess = static_cast<int64_t>(LowBits(address) + bytes) - core.ub_bytes;
  const int64_t forgiven = excess > 0 && excess <= spare ? excess : 0;
  const std::optional<uint32_t> offset =
      core.CheckUb(address, 0, static_cast<int64_t>(bytes) - forgiven, api, call.site);
  if (!offset) return nullptr;
  if (bytes != 0 && *offset % alignment != 0) {
    core.Report(
        {.kind = FaultKind::kUbMisaligned,
         .site = call.site,
         .message = fmt::format("{} starts at UB byte {}, which is not a multiple of {}", api, *offset, alignment),
         .fix = "align the address, or use the unaligned calls (Load, LoadUnAlign, Store, StoreUnAlign)",
         .severity = misaligned});
  }
  return core.ub + *offset;
}

// One access to UB. Once it is made, it has been checked, and may be recorded and carried out.
class Access {
 public:
  // The `bytes` from `address` must lie in UB, or end at most `spare` past it. If there are none, nothing is checked.
  Access(InstrHead call, const void* address, uint64_t bytes, uint32_t alignment, uint32_t spare = 0,
         Severity misaligned = Severity::kError)
      : call_(call) {
    const uintptr_t offset = UbOffset(address);
    if (offset <= running->ub_bytes && bytes <= running->ub_bytes - offset && (offset & (alignment - 1)) == 0) {
      at_ = running->ub + offset;
    } else {
      at_ = Examine(call, address, bytes, alignment, spare, misaligned);
      if (at_ == nullptr) call_.mode |= Instr::kSkipped;
    }
  }

  explicit operator bool() const { return at_ != nullptr; }
  uint32_t offset() const { return LowBits(at_); }
  std::byte* at() const { return at_; }
  const std::byte* source() const { return at_ == nullptr ? kJunkVectors : at_; }

  ValueId Record(uint32_t extent, ValueId a = kNoValue, ValueId b = kNoValue, ValueId old = kNoValue,
                 ValueId mask = kNoValue) const {
    constexpr uint32_t kMaxExtent = ~uint32_t{0} >> Instr::kAddressBits;
    return call_.Record(offset() | std::min(extent, kMaxExtent) << Instr::kAddressBits, a, b, old, mask);
  }

 private:
  InstrHead call_;
  std::byte* at_;
};

uint32_t SpanOf(const InstrHead& call) {
  return SpanBytes({call.site, call.op, call.dtype, call.source_dtype, call.mode});
}

// The first byte past the last enabled lane.
uint32_t EnabledEnd(const Mask& mask, uint32_t pitch) {
  for (int i = MaskBits::kWords - 1; i >= 0; --i) {
    const uint64_t word = mask.bits().words[i] & MaskBits::LaneBits(pitch);
    if (word != 0) return 64 * i + std::bit_width(word) - 1 + pitch;
  }
  return 0;
}

// How far the bytes before `end` reach when a vector's blocks lie `stride` blocks apart.
uint64_t StridedReach(uint32_t end, uint64_t stride) {
  return end == 0 ? 0 : (end - 1) / kBlockBytes * stride * kBlockBytes + (end - 1) % kBlockBytes + 1;
}

// A pair is stored as its two registers interleaved. `call` is left as it applies to each of them.
void InterleavePair(InstrHead& call, const Register* pair, Register* halves) {
  call.dtype = call.source_dtype = UnsignedOf(Bytes(call.dtype) / 2);
  call.mode &= ~Instr::kPair;
  Interleave({call.site, Op::kInterleave, call.dtype, call.dtype}, &halves[0], &halves[1], &pair[0], &pair[1]);
}

// The UB address of each lane of a gather or scatter, which become its side words.
class LaneAddresses {
 public:
  LaneAddresses(const InstrHead& call, const void* base, Indices indices, const Mask& mask, int pitch,
                uint32_t element_bytes, uint32_t scale)
      : count(kVectorBytes >> __builtin_ctz(pitch)),
        access(Check(call, base, indices, mask, pitch, element_bytes, scale)) {}

  void Keep() const { std::copy_n(addresses.begin(), count, Core::Running().AddSideWords(count)); }
  // After a scatter: whether a lane's element has lost its place to another.
  bool LostAny(const std::byte* lanes, size_t pitch, size_t element_bytes) const {
    const auto* const end = addresses.begin() + count;
    if (std::adjacent_find(addresses.begin(), end, std::greater_equal()) == end) return false;
    const auto differs = [&, ub = running->ub]<class T>(T) {
      T differences = 0;
      for (const uint32_t* address = addresses.begin(); address != end; ++address, lanes += pitch) {
        if (*address == kNoAddress) continue;
        T stored;
        T lane;
        std::memcpy(&stored, ub + *address, sizeof(T));
        std::memcpy(&lane, lanes, sizeof(T));
        differences |= stored ^ lane;
      }
      return differences != 0;
    };
    return element_bytes == 4   ? differs(uint32_t{})
           : element_bytes == 2 ? differs(uint16_t{})
           : element_bytes == 1 ? differs(uint8_t{})
                                : differs(uint64_t{});
  }
  void MoveToHighWords() {
    for (uint32_t i = 0; i < count; ++i) addresses[i] += addresses[i] == kNoAddress ? 0 : sizeof(uint32_t);
  }

  uint32_t count;
  std::array<uint32_t, kVectorBytes / 2> addresses;
  Access access;

 private:
  Access Check(const InstrHead& call, const void* base, Indices indices, const Mask& mask, int pitch,
               uint32_t element_bytes, uint32_t scale);
};

}  // namespace

void Load(InstrHead call, Register& dst, const void* address) {
  const auto distribution = static_cast<Distribution>(call.variant());
  const uint32_t bytes = SpanOf(call);
  const Access access(call, address, bytes, LoadAlignment(distribution, Bytes(call.source_dtype)),
                      bytes > kBlockBytes ? kOverreadBytes : 0);
  dst.id = access.Record(0, kNoValue, kNoValue, dst.id);
  Distribute(distribution, Bytes(call.source_dtype), Bytes(call.dtype), dst.bytes, access.source());
}

void LoadDeInterleaved(InstrHead call, Register& even, Register& odd, const void* address) {
  const Access access(call, address, uint64_t{2} * kVectorBytes, kBlockBytes, kOverreadBytes);
  lanes::Deinterleave(Bytes(call.dtype), even.bytes, odd.bytes, access.source(), kVectorBytes / Bytes(call.dtype));
  even.id = access.Record(0, kNoValue, kNoValue, even.id);
  odd.id = even.id + 1;
}

void Store(InstrHead call, void* address, const Register* src, const Mask& mask) {
  if (call.Has(Instr::kPair)) {
    Register halves[2];
    Mask masks[2];
    InterleavePair(call, src, halves);
    MaskShuffle({call.site, Op::kMaskInterleave, call.dtype, call.dtype}, masks[0], masks[1], mask, mask);
    for (uint64_t i = 0; i < 2; ++i) Store(call, Advanced(address, i * kVectorBytes), &halves[i], masks[i]);
    return;
  }
  const int pitch = Bytes(call.source_dtype);
  const int element_bytes = Bytes(call.dtype);
  const uint32_t count = EnabledEnd(mask, pitch) >> __builtin_ctz(pitch);
  const Access access(call, address, uint64_t{count} * element_bytes, kBlockBytes);
  access.Record(0, src->id, kNoValue, kNoValue, mask.id);
  if (!access || count == 0) return;
  if (pitch == element_bytes) return lanes::BlendRegister(pitch, access.at(), mask.bits(), src->data(), access.at());
  Register packed;
  MaskBits enabled;
  lanes::NarrowRegister(element_bytes, pitch, packed.bytes, src->data());
  lanes::PackMask(&enabled, &mask.bits(), pitch);
  lanes::Select(element_bytes, access.at(), &enabled, packed.bytes, access.at(), kVectorBytes / pitch);
}

void StoreInterleaved(InstrHead call, void* address, const Register& even, const Register& odd) {
  const Access access(call, address, SpanOf(call), kBlockBytes);
  access.Record(0, even.id, odd.id);
  if (access)
    lanes::Interleave(Bytes(call.dtype), access.at(), even.data(), odd.data(), kVectorBytes / Bytes(call.dtype));
}

void StoreFirst(InstrHead call, void* address, const Register& src) {
  const Access access(call, address, Bytes(call.dtype), Bytes(call.dtype));
  access.Record(0, src.id);
  if (access) std::memcpy(access.at(), src.data(), Bytes(call.dtype));
}

void LoadBlocks(InstrHead call, Register& dst, const void* address, uint32_t stride_blocks, const Mask& mask) {
  const int pitch = Bytes(call.dtype);
  const uint32_t end = (EnabledEnd(mask, pitch) + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
  const Access access(call, address, StridedReach(end, stride_blocks), kBlockBytes);
  dst.id = access.Record(stride_blocks, kNoValue, kNoValue, dst.id, mask.id);
  std::memset(dst.bytes, 0, kVectorBytes);
  for (size_t block = 0; access && block < kBlocks; ++block) {
    if (mask.bits().AnyInBlock(block, pitch)) {
      std::memcpy(dst.bytes + block * kBlockBytes, access.at() + block * stride_blocks * kBlockBytes, kBlockBytes);
    }
  }
}

void StoreBlocks(InstrHead call, void* address, const Register& src, uint32_t stride_blocks, const Mask& mask) {
  const int pitch = Bytes(call.dtype);
  const Access access(call, address, StridedReach(EnabledEnd(mask, pitch), stride_blocks), kBlockBytes);
  access.Record(stride_blocks, src.id, kNoValue, kNoValue, mask.id);
  std::array<uint32_t, kBlocks> enabled;
  std::memcpy(enabled.data(), &mask.bits(), sizeof(enabled));
  const auto lane_bits = static_cast<uint32_t>(MaskBits::LaneBits(pitch));
  for (size_t block = 0; access && block < kBlocks; ++block) {
    const std::byte* from = src.data() + block * kBlockBytes;
    std::byte* to = Advanced(access.at(), block * stride_blocks * kBlockBytes);
    uint32_t bits = enabled[block] & lane_bits;
    if (bits == lane_bits) {
      std::memcpy(to, from, kBlockBytes);
      continue;
    }
    for (; bits != 0; bits &= bits - 1) std::memcpy(to + std::countr_zero(bits), from + std::countr_zero(bits), pitch);
  }
}

Mask LoadMask(InstrHead call, const void* address) {
  const uint32_t bytes = SpanOf(call);
  const Access access(call, address, bytes, std::min(bytes, kBlockBytes));
  MaskBits raw[2]{};
  std::memcpy(raw, access.source(), bytes);
  const auto distribution = static_cast<Distribution>(call.variant());
  return KeepMask(distribution == Distribution::kDownsample ? EveryNthBit(raw[0], raw[1], 2)
                                                            : RepeatBits(raw[0], sizeof(MaskBits) / bytes),
                  access.Record(0));
}

void StoreMask(InstrHead call, void* address, const Mask& src) {
  const uint32_t bytes = SpanOf(call);
  const Access access(call, address, bytes, bytes);
  access.Record(0, src.id);
  const MaskBits bits = EveryNthBit(src.bits(), {}, sizeof(MaskBits) / bytes);
  if (access) std::memcpy(access.at(), &bits, bytes);
}

// ---- Gathers and scatters.

Access LaneAddresses::Check(const InstrHead& call, const void* base, Indices indices, const Mask& mask, int pitch,
                            uint32_t element_bytes, uint32_t scale) {
  std::array<uint32_t, kVectorBytes / 2> words;
  if (indices.bytes == 2) lanes::Spread(2, 2, 0, words.data(), indices.values.data(), count);
  if (indices.bytes == 8) lanes::NarrowRegister(sizeof(uint32_t), indices.bytes, words.data(), indices.values.data());
  const auto* each = indices.bytes == 4 ? reinterpret_cast<const uint32_t*>(indices.values.data()) : words.data();
  const uint64_t highest =
      lanes::register_loops.index(pitch, addresses.data(), each, mask.bits(), LowBits(base), scale);
  // The manual asks for a base on a block, but the addresses themselves need only be on an element.
  const Access checked(call, base, EnabledEnd(mask, pitch) == 0 ? 0 : highest * scale + element_bytes, kBlockBytes, 0,
                       (LowBits(base) & (element_bytes - 1)) == 0 ? Severity::kWarning : Severity::kError);
  if (!checked) addresses.fill(kNoAddress);
  return checked;
}

void LoadGathered(InstrHead call, Register* dst, const void* base, Indices indices, const Mask& mask) {
  const uint32_t scale = Bytes(call.source_dtype);
  const int registers = call.Has(Instr::kPair) ? 2 : 1;
  if (registers == 2) call = {call.site, call.op, DType::kU32, DType::kU32};
  const int pitch = Bytes(call.dtype);
  LaneAddresses indexed(call, base, indices, mask, pitch, scale, scale);
  const ValueId indices_id = indices.values.id;
  // A 64-bit element is gathered as two words: side by side, or into the two registers of a pair.
  std::array<uint32_t, kVectorBytes / 2> words[2];
  for (uint32_t i = 0; i < (scale + 3) / 4; ++i) {
    uint32_t* const to = pitch == 4 ? reinterpret_cast<uint32_t*>(dst[i].bytes) : words[i].data();
    lanes::register_loops.gather(to, running->ub + size_t{4} * i, indexed.addresses.data(), indexed.count,
                                 scale >= 4 ? ~0U : (1U << 8 * scale) - 1);
  }
  for (int i = 0; i < registers; ++i) {
    if (pitch == 8) {
      lanes::Interleave(sizeof(uint32_t), dst->bytes, words[0].data(), words[1].data(), indexed.count);
    } else if (pitch == 2) {
      lanes::Pick(pitch, 2, 0, dst->bytes, words[0].data(), indexed.count);
    }
    if (i == 1) indexed.MoveToHighWords();
    indexed.Keep();
    dst[i].id = indexed.access.Record(0, indices_id, kNoValue, dst[i].id, mask.id);
  }
}

void LoadGatheredBlocks(InstrHead call, Register& dst, const void* base, const Register& offsets, const Mask& mask) {
  const Mask first_eight(MaskBits{{static_cast<uint32_t>(mask.bits().words[0])}});
  const LaneAddresses blocks(call, base, {offsets, 4}, first_eight, 4, kBlockBytes, 1);
  std::copy_n(blocks.addresses.begin(), kBlocks, Core::Running().AddSideWords(kBlocks));
  dst.id = blocks.access.Record(0, offsets.id, kNoValue, dst.id, mask.id);
  std::memset(dst.bytes, 0, kVectorBytes);
  for (size_t i = 0; i < kBlocks; ++i) {
    if (blocks.addresses[i] == kNoAddress) continue;
    const Access block(call, running->ub + blocks.addresses[i], kBlockBytes, kBlockBytes);
    std::memcpy(dst.bytes + i * kBlockBytes, block.source(), kBlockBytes);
  }
}

void StoreScattered(InstrHead call, void* base, const Register* src, Indices indices, const Mask& mask) {
  const uint32_t scale = Bytes(call.dtype);
  const int registers = call.Has(Instr::kPair) ? 2 : 1;
  if (registers == 2) call = {call.site, call.op, DType::kU32, DType::kU32};
  const size_t pitch = Bytes(call.source_dtype);
  LaneAddresses indexed(call, base, indices, mask, pitch, scale, scale);
  for (int i = 0; i < registers; ++i) {
    if (i == 1) indexed.MoveToHighWords();
    indexed.Keep();
    indexed.access.Record(0, src[i].id, indices.values.id, kNoValue, mask.id);
    lanes::register_loops.scatter[__builtin_ctz(Bytes(call.dtype))](running->ub, indexed.addresses.data(),
                                                                    src[i].data(), pitch);
    if (indexed.LostAny(src[i].data(), pitch, Bytes(call.dtype))) Report(Breach::kRepeatedIndex, call.site);
  }
}

// ---- Unaligned access.

namespace {

// The chip has four registers for unaligned loads and four for unaligned stores, and its compiler cannot spill them.
class UnalignedRegisters {
 public:
  // A stream lives from the use that `begins` it to its last use.
  void Use(const UnalignedState& state, bool begins, Site site) {
    Stream* stream = std::ranges::find(streams_, &state, &Stream::state);
    ++clock_;
    if (begins || stream == streams_.end()) {
      if (stream == streams_.end()) stream = std::ranges::min_element(streams_, {}, &Stream::used);
      *stream = {&state, clock_, clock_};
      return;
    }
    const uint64_t last = std::exchange(stream->used, clock_);
    const auto lived_then = [&](const Stream& other) { return other.begun <= last && other.used > last; };
    if (clock_ - last > kCount && std::ranges::count_if(streams_, lived_then) > kCount)
      Report(Breach::kFifthUnalignedRegister, site);
  }

 private:
  static constexpr int kCount = 4;

  struct Stream {
    const UnalignedState* state;
    uint64_t begun;
    uint64_t used;
  };

  std::array<Stream, 16> streams_{};  // The latest ones.
  uint64_t clock_ = 0;
};

constinit thread_local UnalignedRegisters load_registers;
constinit thread_local UnalignedRegisters store_registers;

void CacheBlock(UnalignedState& state, uint64_t offset) {
  const bool inside = offset < running->ub_bytes;
  std::memcpy(state.block, inside ? running->ub + offset / kBlockBytes * kBlockBytes : kJunkVectors, kBlockBytes);
}

// Appends bytes at `offset` to those held back, and writes every block that they complete.
void Append(UnalignedState& state, uint32_t offset, const void* data, uint32_t bytes, Site site) {
  store_registers.Use(state, state.begin >= state.end, site);
  state.site = site;
  const uint32_t start = offset % kBlockBytes;
  std::byte* block = running->ub + (offset - start);
  const uint32_t begin = state.begin < state.end ? std::min(state.begin, start) : start;
  const uint32_t end = start + bytes;
  const uint32_t whole = end / kBlockBytes * kBlockBytes;

  if (whole == 0) {
    std::memcpy(state.block + start, data, bytes);
  } else {
    if (begin != start) std::memcpy(block + begin, state.block + begin, start - begin);
    std::memcpy(block + start, data, whole - start);
    if (end != whole) std::memcpy(state.block, static_cast<const std::byte*>(data) + (whole - start), end - whole);
  }
  state.begin = whole == 0 ? begin : 0;
  state.end = end - whole;
}

}  // namespace

void LoadUnalignedPre(InstrHead call, UnalignedState& state, const void* address) {
  const Access access(call, address, 1, 1, kOverreadBytes);
  load_registers.Use(state, true, call.site);
  CacheBlock(state, access ? access.offset() : kNoAddress);
  state.id = access.Record(0);
}

void LoadUnaligned(InstrHead call, Register* dst, UnalignedState& state, const void* address, uint64_t advance_bytes) {
  if (call.Has(Instr::kPair)) {
    const DType half = UnsignedOf(Bytes(call.dtype) / 2);
    const InstrHead single{call.site, call.op, half, half, static_cast<uint8_t>(call.mode & ~Instr::kPair)};
    LoadUnaligned(single, &dst[0], state, address, kVectorBytes);
    LoadUnaligned(single, &dst[1], state, Advanced(address, kVectorBytes), advance_bytes - kVectorBytes);
    return Interleave({call.site, Op::kDeInterleave, half, half}, &dst[0], &dst[1], &dst[0], &dst[1]);
  }
  const Access access(call, address, kVectorBytes, Bytes(call.dtype), kOverreadBytes);
  load_registers.Use(state, state.id == kNoValue, call.site);
  lanes::CopyRegister(dst->bytes, access.source());
  if (const uint32_t start = access.offset() % kBlockBytes; start != 0) {
    if (state.id == kNoValue) Report(Breach::kNoFirstBlock, call.site);
    std::memcpy(dst->bytes, state.block + start, kBlockBytes - start);
  }
  CacheBlock(state, access.offset() + advance_bytes);
  dst->id = access.Record(0, state.id, kNoValue, dst->id);
  state.id = dst->id + 1;
}

void StoreUnaligned(InstrHead call, void* address, const Register* src, UnalignedState& state, uint64_t bytes) {
  if (call.Has(Instr::kPair)) {
    Register halves[2];
    InterleavePair(call, src, halves);
    const uint64_t first = std::min<uint64_t>(bytes, kVectorBytes);
    StoreUnaligned(call, address, &halves[0], state, first);
    return StoreUnaligned(call, Advanced(address, first), &halves[1], state, bytes - first);
  }
  if (bytes > kVectorBytes) {
    Core::Running().Report(
        {FaultKind::kParamRange, call.site,
         fmt::format("an unaligned store is given {} bytes, but a register has {}", bytes, kVectorBytes),
         "store at most one register's elements a call"});
    bytes = kVectorBytes;
  }
  const Access access(call, address, bytes, Bytes(call.dtype));
  if (access) Append(state, access.offset(), src->data(), bytes, call.site);
  state.id = access.Record(bytes, src->id, state.id);
}

void StoreMaskUnaligned(InstrHead call, void* address, const Mask& src, UnalignedState& state) {
  const uint32_t bytes = sizeof(MaskBits) / Bytes(call.dtype);
  const MaskBits bits = EveryNthBit(src.bits(), {}, Bytes(call.dtype));
  const Access access(call, address, bytes, bytes);
  if (access) Append(state, access.offset(), &bits, bytes, call.site);
  state.id = access.Record(bytes, src.id, state.id);
}

void StoreSqueezed(InstrHead call, void* base, const Register& src, UnalignedState& state) {
  const uint32_t bytes = running->last_squeeze_bytes;
  SqueezeState& squeeze = Core::Running().tensor_state().squeeze;
  if (!std::exchange(squeeze.pending, false)) Report(Breach::kNoSqueeze, call.site);
  if (!std::exchange(squeeze.cleared, true)) Report(Breach::kUnclearedOffset, call.site);
  const Access access(call, base, running->squeezed_bytes + bytes, Bytes(call.dtype));
  const uint32_t side[] = {static_cast<uint32_t>(access.offset() + running->squeezed_bytes), access ? bytes : 0};
  if (access) Append(state, side[0], src.data(), bytes, call.site);
  if (call.Has(Instr::kPostUpdate)) running->squeezed_bytes += bytes;
  std::ranges::copy(side, Core::Running().AddSideWords(std::size(side)));
  state.id = access.Record(0, src.id, state.id);
}

void StoreUnalignedPost(InstrHead call, void* address, UnalignedState& state) {
  const uint64_t ahead = call.op == Op::kStoreSqueezedPost ? running->squeezed_bytes : 0;
  const uint64_t block = ahead - (reinterpret_cast<uintptr_t>(address) + ahead) % kBlockBytes;
  if (state.begin < state.end) {
    store_registers.Use(state, false, call.site);
    const Access held(call, Advanced(address, block + state.begin), state.end - state.begin, 1);
    if (held) std::memcpy(held.at(), state.block + state.begin, state.end - state.begin);
  }
  Access(call, address, 0, 1).Record(0, kNoValue, state.id);
  state.begin = state.end = 0;
}

}  // namespace aicsim::isa::reg

void aicsim::isa::UnalignedState::ReportHeldBack() const {
  if (running != nullptr) reg::Report(reg::Breach::kHeldBack, site);
}
