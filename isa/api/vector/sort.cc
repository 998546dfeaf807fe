// Sort32 and MrgSort.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "isa/api/vector/elements.h"
#include "isa/api/vector/rearrange.h"
#include "isa/lanes/ordering.h"

namespace aicsim::isa {
namespace {

using elements::Describe;
using elements::Load;
using elements::MoveElements;
using elements::Store;

struct Scored {
  uint32_t score;
  uint32_t index;
};

// Orders as the scores do, with both zeros equal.
int64_t Rank(Scored record, bool is_half) {
  const auto bits = static_cast<int32_t>(record.score << (is_half ? 16 : 0));
  return ((bits & INT32_MAX) ^ bits >> 31) - (bits >> 31);
}

// Merges four lists, or stops once one is used up if it `may_stop`. Gives how many records it took from each.
std::array<uint16_t, 4> MergeLists(const VectorCall& call, DType dtype, std::byte* to,
                                   const std::array<const std::byte*, 4>& lists, const std::array<int64_t, 4>& lengths,
                                   bool may_stop) {
  // A key is a rank and then a place in `records`, so the best of four heads is the largest. No branch sees a score.
  constexpr int64_t kEnd = INT64_MIN;
  const bool is_half = dtype == DType::kF16;
  const int64_t total = lengths[0] + lengths[1] + lengths[2] + lengths[3];
  std::byte* const records = call.Scratch(1, (total + 4) * sizeof(Scored));
  std::byte* const keys = call.Scratch(2, (total + 4) * sizeof(int64_t));
  std::array<uint32_t, 4> starts;
  for (uint32_t list = 0, place = 0; list < 4; ++list) {
    starts[list] = place;
    for (int64_t i = 0, length = lengths[list]; i < length; ++i, ++place) {
      const auto record = Load<Scored>(lists[list], i);
      Store(records + place * sizeof(Scored), record);
      Store(keys + place * sizeof(int64_t), Rank(record, is_half) << 32 | ~place);
    }
    Store(keys + place++ * sizeof(int64_t), kEnd);
  }

  const auto place_of = [](int64_t key) { return ~static_cast<uint32_t>(key); };
  const auto first = [&](int list) { return Load<int64_t>(keys, starts[list]); };
  const auto larger = [](int64_t a, int64_t b) { return a > b ? a : b; };  // std::max would branch on references.
  std::array heads = {first(0), first(1), first(2), first(3)};
  for (int64_t i = 0; i < total; ++i) {
    const int64_t best = larger(larger(heads[0], heads[1]), larger(heads[2], heads[3]));
    const auto next = Load<int64_t>(keys, place_of(best) + uint64_t{1});
    Store(to + i * sizeof(Scored), Load<Scored>(records, place_of(best)));
#pragma GCC unroll 4
    for (int64_t& head : heads) head ^= (head ^ next) & -int64_t{head == best};
    if (may_stop && next == kEnd) break;
  }
  std::array<uint16_t, 4> taken;
#pragma GCC unroll 4
  for (int list = 0; list < 4; ++list)
    taken[list] = heads[list] == kEnd ? lengths[list] : place_of(heads[list]) - starts[list];
  return taken;
}

}  // namespace

void SortByScore(Call call, const VectorOperand& dst, UbRef scores, UbRef indices, int64_t repeats) {
  constexpr int kGroup = lanes::kRanked;
  VectorCall sort(call, Op::kSort32, dst.dtype);
  const int64_t count = int64_t{sort.Narrow("repeatTime", repeats, 8)} * kGroup;
  if (!sort.HasWork(count)) return;
  Describe(sort, dst, scores, count / kGroup);
  sort.Read("src0", scores, Run(count * Bytes(dst.dtype)));
  sort.Read("src1", indices, Run(count * sizeof(uint32_t)));
  sort.Write("dst", dst.at, Run(count * sizeof(Scored)));
  if (!sort.Issue()) return;

  for (int64_t first = 0; first < count; first += kGroup) {
    std::array<uint32_t, kGroup> keys;
    std::array<int32_t, kGroup> places;
    std::array<Scored, kGroup> records;
    const std::byte* const group = sort.At(scores) + first * Bytes(dst.dtype);
    if (dst.dtype == DType::kF16) {
      std::array<uint32_t, kGroup> low;
      lanes::Spread(2, 2, 1, keys.data(), group, kGroup);
      lanes::Spread(2, 2, 0, low.data(), group, kGroup);
      lanes::Interleave(4, records.data(), low.data(), sort.At(indices) + first * sizeof(uint32_t), kGroup);
    } else {
      std::memcpy(keys.data(), group, sizeof(keys));
      lanes::Interleave(4, records.data(), group, sort.At(indices) + first * sizeof(uint32_t), kGroup);
    }
    lanes::Rank(places.data(), keys.data());
    std::byte* const sorted = sort.At(dst.at) + first * sizeof(Scored);
    for (int32_t& place : places) place *= sizeof(Scored);
    MoveElements<Scored, false>(reinterpret_cast<std::byte*>(records.data()), sorted,
                                reinterpret_cast<const std::byte*>(places.data()), kGroup, 0);
  }
}

void SortGroups(Call call, const VectorOperand& dst, UbRef scores, UbRef indices, int64_t repeats) {
  SortByScore(call, dst, scores, indices, repeats);
  if (repeats <= 0) return;
  const Checks checks(call);
  for (const auto& [name, at, element_bytes] :
       {std::tuple("src0", scores, Bytes(dst.dtype)), {"src1", indices, 4}, {"dst", dst.at, 8}}) {
    if (const uint32_t alignment = lanes::kRanked * element_bytes; at.address % alignment != 0) {
      checks.Warn(FaultKind::kUbMisaligned,
                  fmt::format("{}'s {} starts at UB byte {}, which is not a multiple of {}", call.api, name, at.address,
                              alignment),
                  "make the buffers before it multiples of 256 bytes");
    }
  }
  if (repeats > 1 && Touches(checks.state.work.reads, dst.at.address, repeats * kVectorBytes)) {
    checks.Warn(FaultKind::kOperandOverlap, fmt::format("{}'s dst overlaps a source", call.api),
                "give the result a buffer of its own");
  }
}

void MergeByScore(Call call, const VectorOperand& dst, const UbRef (&lists)[4], const AscendC::MrgSort4Info& params) {
  VectorCall merge(call, Op::kMergeSort, dst.dtype);
  const int64_t repeats = merge.Narrow("repeatTimes", params.repeatTimes, 8);
  std::array<int64_t, 4> lengths{};
  int64_t repeat_bytes = 0;
  for (int i = 0; i < 4; ++i) {
    if ((params.validBit >> i & 1) != 0) lengths[i] = merge.Narrow("elementLengths", params.elementLengths[i], 12);
    repeat_bytes += lengths[i] * sizeof(Scored);
  }
  if (!merge.HasWork(repeats * repeat_bytes)) return;
  if (params.validBit != 3 && params.validBit != 7 && params.validBit != 15) {
    merge.Warn(FaultKind::kParamRange,
               fmt::format("{}'s validBit is {}, and not 3, 7 or 15", call.api, params.validBit),
               "merge the first two, three or four lists; copy a single one");
  }
  const auto follows = [&](int i) {
    return lengths[i] == lengths[0] && lists[i].address == lists[0].address + i * lengths[0] * sizeof(Scored);
  };
  if (repeats > 1 && (params.ifExhaustedSuspension || !follows(1) || !follows(2) || !follows(3))) {
    merge.Warn(FaultKind::kConstraint,
               fmt::format("{} repeats only over four adjacent lists of one length, without suspension", call.api),
               "merge each group of lists with a call of its own");
  }
  merge.state.vector.merge_could_stop = params.ifExhaustedSuspension;
  for (int i = 0; i < 4; ++i) {
    if (lengths[i] > 0)
      merge.Read("source list", lists[i], Repeated(Run(lengths[i] * sizeof(Scored)), repeats, repeat_bytes),
                 sizeof(Scored));
  }
  if (!merge.in_bounds()) return;

  std::byte* const merged = merge.Scratch(0, repeats * repeat_bytes);
  std::array<uint16_t, 4>& taken = merge.state.vector.merged_counts;
  int64_t bytes = 0;
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    std::array<const std::byte*, 4> starts{};
    for (int i = 0; i < 4; ++i) starts[i] = lengths[i] > 0 ? merge.At(lists[i]) + repeat * repeat_bytes : nullptr;
    taken = MergeLists(merge, dst.dtype, merged + bytes, starts, lengths, params.ifExhaustedSuspension);
    bytes += (taken[0] + taken[1] + taken[2] + taken[3]) * sizeof(Scored);
    if (params.ifExhaustedSuspension) break;
  }

  Describe(merge, dst, lists[0], CeilDiv(bytes, kVectorBytes));
  merge.Write("dst", dst.at, Run(bytes));
  if (!merge.Issue()) return;
  merge.RequireDisjoint();
  std::memcpy(merge.At(dst.at), merged, bytes);
}

}  // namespace aicsim::isa

void AscendC::GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                               aicsim::isa::Site site) {
  const aicsim::isa::VectorModes& modes = AwaitVectorUnit(site);
  if (!modes.merge_could_stop) {
    aicsim::isa::Checks({"GetMrgSortResult", site})
        .Warn(aicsim::isa::FaultKind::kConstraint, "GetMrgSortResult follows no MrgSort with ifExhaustedSuspension",
              "without it, every list is used up, and there is nothing to ask");
  }
  const auto [a, b, c, d] = modes.merged_counts;
  std::tie(first, second, third, fourth) = std::tie(a, b, c, d);
}
