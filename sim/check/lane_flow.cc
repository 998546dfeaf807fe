#include "sim/check/lane_flow.h"

#include <cstring>

namespace aicsim::sim::check {
namespace {

using isa::Form;
using isa::Instr;
using isa::Op;

constexpr int kHalfVector = Lanes::kCount / 2;
constexpr int kBlock = isa::kBlockBytes;
constexpr int kWordBits = 64;

uint64_t LowBits(int count) { return count >= kWordBits ? ~uint64_t{0} : count <= 0 ? 0 : (uint64_t{1} << count) - 1; }

// The whole of each lane whose first bit is in the mask.
Lanes Enabled(const Lanes& mask, int pitch) { return (mask & Lanes::InEach(pitch, 0, 1)).Whole(pitch); }

bool MovesMask(Op op) { return op == Op::kLoadMask || op == Op::kStoreMask || op == Op::kStoreMaskUnaligned; }

// Lane i of the register is element i from the access's address.
bool IsInOrder(const Instr& instr) {
  return instr.op == Op::kStore || instr.op == Op::kLoadUnaligned ||
         (instr.op == Op::kLoad && DistributionOf(instr) == isa::Distribution::kNormal);
}

// So is each byte.
bool IsContiguous(const Instr& instr) {
  return instr.op == Op::kStoreUnaligned || (IsInOrder(instr) && Bytes(instr.dtype) == Bytes(instr.source_dtype));
}

}  // namespace

Lanes Lanes::Run(int first, int count) {
  Lanes lanes;
  for (int i = 0; i < isa::MaskBits::kWords; ++i) {
    lanes.bits_.words[i] = LowBits(first + count - i * kWordBits) & ~LowBits(first - i * kWordBits);
  }
  return lanes;
}

Lanes Lanes::InEach(int pitch, int offset, int count) {
  uint64_t word = (LowBits(count) << offset) & LowBits(pitch);
  for (int done = pitch; done < kWordBits; done *= 2) word |= word << done;
  return Lanes({word, word, word, word});
}

Lanes Lanes::Whole(int pitch) const {
  if (pitch == 1 || !any()) return *this;
  if (pitch == kCount) return All();
  return Map(InEach(pitch, 0, 1), [pitch](uint64_t word, uint64_t firsts) {
    for (int done = 1; done < pitch; done *= 2) word |= word >> done;
    return (word & firsts) * LowBits(pitch);
  });
}

int Lanes::Next(int from) const {
  for (int i = from / kWordBits; i < isa::MaskBits::kWords; ++i) {
    const uint64_t word = bits_.words[i] & ~LowBits(from - i * kWordBits);
    if (word != 0) return i * kWordBits + std::countr_zero(word);
  }
  return kCount;
}

LaneFlow::LaneFlow(const isa::VectorFunction& function, Reach reach)
    : instrs_(function.instrs), side_words_(function.side_words), reach_(reach) {
  const auto count = static_cast<uint32_t>(instrs_.size());
  demanded_.resize(isa::ResultOf(count));
  if (reach != Reach::kThisRun) bounds_.resize(side_words_.size() / isa::kMaskWords);
  for (uint32_t index = 0, side_offset = 0; index < count; ++index) {
    const Instr& instr = instrs_[index];
    side_offsets_.push_back(side_offset);
    side_offset += SideWordCount(instr);
    const auto is_data = [&](int slot) {
      const isa::ValueId id = Source(index, slot);
      return id != isa::kNoValue && from_data_[isa::ProducerOf(id)];
    };
    const bool continues = index > 0 && instrs_[index - 1].op == Op::kMoreSources && from_data_.back();
    from_data_.push_back(IsLoad(instr) || instr.op == Op::kMoveMask || continues || is_data(0) || is_data(1) ||
                         is_data(2) || is_data(Instr::kMask));
    masks_stores_ |= IsStore(instr) && is_data(Instr::kMask);
    if (reach != Reach::kThisRun && from_data_.back() && FileOfResult(instr, 0) == isa::RegisterFile::kMask)
      bounds_[side_offsets_.back() / isa::kMaskWords] = BoundsOfResult(index);
  }

  for (uint32_t index = count; index-- > 0;) {
    for (const int which : {0, 1}) {
      Lanes& demand = demanded_[isa::ResultOf(index, which)];
      if (IsStore(instrs_[index]) && (which == 0 || instrs_[index].op == Op::kStoreInterleaved)) {
        for (const Transfer& part : Transfers(index, which, Lanes::All())) demand |= part.LanesOf(part.bytes);
        if (LeavesOut(index)) demand = Enabled(MaskIn(index, Instr::kMask).set, MaskPitch(instrs_[index]));
      }
      if (!demand.any()) continue;
      leaves_out_any_ |= LeavesOut(index);
      for (const Link& link : Links(index, which)) demanded_[link.source] |= link.Backwards(demand);
    }
  }
}

// Masks.

Lanes LaneFlow::BitsOf(isa::ValueId mask) const {
  const uint32_t index = isa::ProducerOf(mask);
  const Instr& producer = instrs_[index];
  if (IsStaticMask(producer)) return Lanes(StaticMask(producer));
  if (FileOfResult(producer, static_cast<int>(mask % 2)) != isa::RegisterFile::kMask) return Lanes::All();
  const uint32_t offset = mask % 2 == 0 ? 0 : SideWordCount(producer) - isa::kMaskWords;
  isa::MaskBits bits;
  std::memcpy(&bits, &side_words_[side_offsets_[index] + offset], sizeof(bits));
  return Lanes(bits);
}

bool LaneFlow::IsKnown(isa::ValueId id) {
  const bool known = reach_ == Reach::kThisRun || id == isa::kNoValue || !from_data_[isa::ProducerOf(id)];
  approximate_ |= !known;
  return known;
}

LaneFlow::Bounds LaneFlow::BoundsOf(isa::ValueId mask) const {
  if (mask == isa::kNoValue) return {};
  const uint32_t index = isa::ProducerOf(mask);
  if (!from_data_[index]) return {BitsOf(mask), BitsOf(mask)};
  if (mask % 2 != 0 || FileOfResult(instrs_[index], 0) != isa::RegisterFile::kMask) return {};
  return bounds_[side_offsets_[index] / isa::kMaskWords];
}

// A comparison, like the logic of masks, sets no bit outside its own mask.
LaneFlow::Bounds LaneFlow::BoundsOfResult(uint32_t index) const {
  const Instr& instr = instrs_[index];
  const Bounds on = BoundsOf(Source(index, Instr::kMask));
  if (instr.op == Op::kCompare) return {{}, on.most & Lanes::InEach(MaskPitch(instr), 0, 1)};
  if (FormOf(instr) != Form::kMask || instr.op == Op::kMaskFromRegister) return {};
  const Bounds a = BoundsOf(Source(index, 0));
  const Bounds b = BoundsOf(Source(index, 1));
  const auto enabled = [&](const Lanes& least, const Lanes& most) { return Bounds{least & on.least, most & on.most}; };
  switch (instr.op) {
    case Op::kMaskMove:
      return enabled(a.least, a.most);
    case Op::kMaskNot:
      return enabled(~a.most, ~a.least);
    case Op::kMaskAnd:
      return enabled(a.least & b.least, a.most & b.most);
    case Op::kMaskOr:
      return enabled(a.least | b.least, a.most | b.most);
    case Op::kMaskXor:
      return enabled({}, a.most | b.most);
    case Op::kMaskSelect:
      return {(a.least & on.least) | (b.least & ~on.most), (a.most & on.most) | (b.most & ~on.least)};
    default:
      return {};
  }
}

LaneFlow::Mask LaneFlow::MaskIn(uint32_t index, int slot) {
  const isa::ValueId id = Source(index, slot);
  if (id == isa::kNoValue) return {};
  if (IsKnown(id)) {
    const Lanes bits = BitsOf(id);
    return {bits, ~bits};
  }
  const auto [least, most] = BoundsOf(id);
  return reach_ == Reach::kAnyRun ? Mask{most, ~least} : Mask{least, ~most};
}

// Loads and stores.

bool LaneFlow::LeavesOut(uint32_t index) {
  const Instr& instr = instrs_[index];
  if (!IsIndexed(instr) || reach_ == Reach::kThisRun) return false;
  if (instr.op != Op::kStoreSqueezed && IsKnown(Source(index, IsLoad(instr) ? 0 : 1)) &&
      IsKnown(Source(index, Instr::kMask))) {
    return false;
  }
  approximate_ = true;
  return true;
}

std::span<const Transfer> LaneFlow::Transfers(uint32_t index, int which, const Lanes& lanes) {
  const Instr& instr = instrs_[index];
  const int span = static_cast<int>(SpanBytes(instr));
  const int pitch = MaskPitch(instr);
  const Lanes mask = MaskIn(index, Instr::kMask).set;
  transfers_.clear();
  if (LeavesOut(index)) return {};
  const auto add = [this](int64_t address, int lane, int bytes) {
    Transfer* last = transfers_.empty() ? nullptr : &transfers_.back();
    if (last != nullptr && last->bytes.end == address && last->first_lane + last->bytes.size() == lane) {
      last->bytes.end += bytes;
    } else {
      transfers_.push_back({{address, address + bytes}, lane});
    }
  };

  if (MovesMask(instr.op)) {
    for (int byte = 0; byte < span; ++byte) {
      const Transfer part{Span{byte, byte + 1}.Shifted(AddressOf(instr)), byte * Lanes::kCount / span,
                          Lanes::kCount / span};
      if ((lanes & part.LanesOf(part.bytes)).any()) transfers_.push_back(part);
    }
  } else if (IsContiguous(instr)) {
    const Lanes moved = lanes & Lanes::Run(0, span) & (instr.op == Op::kStore ? Enabled(mask, pitch) : Lanes::All());
    moved.ForEachRun([&](int first, int end) { add(AddressOf(instr) + first, first, end - first); });
  } else {
    const uint32_t* side = side_words_.data() + side_offsets_[index];
    const int element = Bytes(IsLoad(instr) ? instr.source_dtype : instr.dtype);
    const Lanes firsts = (lanes & Lanes::InEach(pitch, 0, element)).Whole(pitch) & Lanes::InEach(pitch, 0, 1);
    if (IsInOrder(instr)) {
      const Lanes moved = span == 0 ? Lanes() : instr.op == Op::kStore ? firsts & mask : firsts;
      transfers_.resize(Lanes::kCount / pitch);
      size_t count = 0;
      for (int lane = 0, at = static_cast<int>(AddressOf(instr)); lane < Lanes::kCount; lane += pitch, at += element) {
        if (moved.bits().Has(lane)) transfers_[count++] = {{at, at + element}, lane};
      }
      return std::span(transfers_).first(count);
    }
    for (int lane = firsts.Next(0); lane < Lanes::kCount; lane = firsts.Next(lane + 1)) {
      const uint32_t address = AddressOfByte(instr, mask.bits(), side, which, lane);
      if (address != isa::kNoAddress) add(address, lane, instr.op == Op::kLoadGatheredBlocks ? pitch : element);
    }
  }
  return transfers_;
}

// Links.

void LaneFlow::Add(uint32_t index, int slot, const Lanes& from, const Lanes& to, int pitch) {
  const bool is_unwritten = isa::SourceOf(instrs_[index], slot) == isa::kUnwritten;
  const isa::ValueId id = is_unwritten ? isa::kUnwritten : Source(index, slot);
  if (id != isa::kNoValue) links_.push_back({id, from, to, pitch});
  if (index > 0 && instrs_[index - 1].op == Op::kMoreSources) Add(index - 1, slot, from, to, pitch);
}

void LaneFlow::AddMove(uint32_t index, int slot, int from, int to, int bytes) {
  Add(index, slot, Lanes::Run(from, bytes), Lanes::Run(to, bytes));
}

std::span<const Link> LaneFlow::Links(uint32_t index, int which) {
  links_.clear();
  switch (FormOf(instrs_[index])) {
    case Form::kMarker:
    case Form::kBarrier:
      break;
    case Form::kLoad:
    case Form::kStore:
      LinkAccess(index, which);
      break;
    case Form::kReduce:
      LinkReduction(index);
      break;
    case Form::kPermute:
      LinkPermutation(index, which);
      break;
    case Form::kMask:
      LinkMaskLogic(index, which);
      break;
    default:
      LinkLanewise(index);
  }
  return links_;
}

void LaneFlow::LinkLanewise(uint32_t index) {
  const Instr& instr = instrs_[index];
  const int mask_pitch = MaskPitch(instr);
  const Mask mask = MaskIn(index, Instr::kMask);
  const Lanes enabled = Enabled(mask.set, mask_pitch);
  const Lanes disabled = Enabled(mask.clear, mask_pitch);

  // Where the op converts, the narrower type has one slot of each wider lane. 4-bit types move in pairs.
  int pitch = mask_pitch;
  Lanes from = enabled;
  Lanes to = enabled;
  if (!IsPair(instr) && Bits(instr.dtype) != Bits(instr.source_dtype)) {
    const auto [narrow, wide] = std::minmax({Bits(instr.dtype), Bits(instr.source_dtype)});
    const int slot_bytes = (narrow + 7) / 8;
    pitch = wide / narrow * slot_bytes;
    const Lanes slots = Lanes::InEach(pitch, VariantOf(instr) * slot_bytes % pitch, slot_bytes);
    const bool widens = Bits(instr.dtype) == wide;
    from = widens ? slots : enabled;
    to = enabled.Whole(pitch) & (widens ? Lanes::All() : slots);
  }

  Add(index, Instr::kMask, Lanes::InEach(mask_pitch, 0, 1), Lanes::All(), pitch);
  if (FormOf(instr) == Form::kSelect) {
    Add(index, 0, enabled, enabled, 1);
    Add(index, 1, disabled, disabled, 1);
    return;
  }
  // A way to make zeros, whatever the register holds.
  const bool cancels = (instr.op == Op::kXor || (instr.op == Op::kSub && IsInteger(instr.dtype))) &&
                       instr.sources[0] == instr.sources[1];
  for (const int slot : {0, 1}) Add(index, slot, cancels ? Lanes() : from, to, IsBitwise(instr.op) ? 1 : pitch);
  if (FormOf(instr) == Form::kTernary || !IsMerging(instr)) Add(index, Instr::kOld, to, to, pitch);
  if (IsMerging(instr)) Add(index, Instr::kOld, Lanes::All(), disabled, 1);
}

void LaneFlow::LinkReduction(uint32_t index) {
  const Instr& instr = instrs_[index];
  const int pitch = MaskPitch(instr);
  const Lanes enabled = Enabled(MaskIn(index, Instr::kMask).set, pitch);
  int group = Lanes::kCount;
  int result = IsPair(instr) ? pitch : Bytes(instr.dtype);
  switch (instr.op) {
    case Op::kReduceMax:
    case Op::kReduceMin:
      result *= 2;  // With its index.
      break;
    case Op::kBlockSum:
    case Op::kBlockMax:
    case Op::kBlockMin:
      group = kBlock;
      break;
    case Op::kPairSum:
      group = 2 * pitch;
      break;
    case Op::kHistogram:
    case Op::kCumulativeHistogram:
      result = Lanes::kCount;
      Add(index, Instr::kOld, Lanes::All(), Lanes::All(), 2);
      break;
    default:
      break;
  }
  for (int i = 0; i < Lanes::kCount / group; ++i) {
    const Lanes from = Lanes::Run(i * group, group);
    Add(index, 0, from & enabled, Lanes::Run(i * result, result));
    Add(index, Instr::kMask, from & Lanes::InEach(pitch, 0, 1), Lanes::Run(i * result, result));
  }
}

void LaneFlow::LinkPermutation(uint32_t index, int which) {
  const Instr& instr = instrs_[index];
  const bool of_mask = instr.op == Op::kMaskPack || instr.op == Op::kMaskUnPack;
  const int size = of_mask ? 1 : std::min(Bytes(instr.dtype), Bytes(instr.source_dtype));
  const int half = VariantOf(instr) * kHalfVector;
  const auto mask = [&] { return Enabled(MaskIn(index, Instr::kMask).set, size); };
  const Lanes anywhere = reach_ == Reach::kAnyRun ? Lanes::All() : Lanes();  // Where data may send a lane.
  const auto for_each_lane = [size](int end, auto visit) {
    for (int at = 0; at < end; at += size) visit(at);
  };
  switch (instr.op) {
    case Op::kPack:
    case Op::kMaskPack:
      return for_each_lane(kHalfVector, [&](int at) { AddMove(index, 0, 2 * at, half + at, size); });
    case Op::kUnPack:
    case Op::kMaskUnPack:
      return for_each_lane(kHalfVector,
                           [&](int at) { Add(index, 0, Lanes::Run(half + at, size), Lanes::Run(2 * at, 2 * size)); });
    case Op::kDuplicateLane:
      return Add(index, 0, Lanes::Run(half == 0 ? 0 : Lanes::kCount - size, size), mask());
    case Op::kInterleave:
    case Op::kMaskInterleave:
      return for_each_lane(Lanes::kCount, [&](int at) {
        AddMove(index, at / size % 2, which * kHalfVector + at / size / 2 * size, at, size);
      });
    case Op::kDeInterleave:
    case Op::kMaskDeInterleave:
      return for_each_lane(Lanes::kCount, [&](int at) {
        AddMove(index, at / kHalfVector, at % kHalfVector * 2 + which * size, at, size);
      });
    case Op::kSqueeze: {
      Add(index, Instr::kMask, Lanes::InEach(size, 0, 1), Lanes::All());
      const Lanes kept = mask();
      if (!IsKnown(Source(index, Instr::kMask))) return Add(index, 0, kept, anywhere);
      for (int from = kept.Next(0), to = 0; from < Lanes::kCount; from = kept.Next(from + size), to += size) {
        AddMove(index, 0, from, to, size);
      }
      return;
    }
    case Op::kUnsqueeze:
      return for_each_lane(Lanes::kCount, [&](int at) {
        Add(index, Instr::kMask, Lanes::Run(0, at) & Lanes::InEach(size, 0, 1), Lanes::Run(at, size));
      });
    case Op::kShuffle: {
      Add(index, 1, Lanes::All(), Lanes::All(), size);
      if (!IsKnown(Source(index, 1))) return Add(index, 0, Lanes::All(), anywhere);
      const auto* indices = reinterpret_cast<const uint8_t*>(&side_words_[side_offsets_[index]]);
      return for_each_lane(Lanes::kCount,
                           [&](int at) { AddMove(index, 0, indices[at] * size % Lanes::kCount, at, size); });
    }
    default:
      break;
  }
  for (const int slot : {0, 1}) Add(index, slot, Lanes::All(), Lanes::All());
}

void LaneFlow::LinkMaskLogic(uint32_t index, int which) {
  const Instr& instr = instrs_[index];
  const auto pass = [&](int slot, const Lanes& lanes) { Add(index, slot, lanes, lanes, 1); };
  switch (instr.op) {
    case Op::kMaskPack:
    case Op::kMaskUnPack:
    case Op::kMaskInterleave:
    case Op::kMaskDeInterleave:
      return LinkPermutation(index, which);
    case Op::kMaskFromRegister:
      for (int bit = 0, byte = 0; bit < Lanes::kCount; bit += 8 * Bytes(instr.dtype), ++byte) {
        Add(index, 0, Lanes::Run(static_cast<int>(instr.operand) + byte, 1), Lanes::Run(bit, 8 * Bytes(instr.dtype)));
      }
      return;
    default:
      break;
  }
  const Mask mask = MaskIn(index, Instr::kMask);
  if (instr.op == Op::kMaskSelect) {
    pass(0, mask.set);
    pass(1, mask.clear);
  } else if (instr.op == Op::kMaskAnd) {  // The usual way to cut a tail off.
    pass(0, mask.set & MaskIn(index, 1).set);
    pass(1, mask.set & MaskIn(index, 0).set);
  } else {
    for (const int slot : {0, 1}) pass(slot, mask.set);
  }
  pass(Instr::kMask, Lanes::All());
}

void LaneFlow::LinkAccess(uint32_t index, int which) {
  const Instr& instr = instrs_[index];
  const int pitch = MaskPitch(instr);
  if (IsStore(instr)) Add(index, which, Lanes::All(), Lanes::All(), 1);
  if (instr.op == Op::kLoadGatheredBlocks || pitch > 4) return;  // Their indices are not in the lanes of their data.
  if (instr.op == Op::kLoadGathered || instr.op == Op::kStoreScattered) {
    Add(index, IsLoad(instr) ? 0 : 1, Enabled(MaskIn(index, Instr::kMask).set, pitch), Lanes::All(), pitch);
  }
  Add(index, Instr::kMask, Lanes::InEach(pitch, 0, 1), Lanes::All(), pitch);
}

}  // namespace aicsim::sim::check
