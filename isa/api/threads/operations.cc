#include "isa/api/threads/operations.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "isa/numbers/number.h"

namespace aicsim::isa {
namespace {

float CombinedReals(Combine combine, float old, float value) {
  return combine == Combine::kAdd   ? old + value
         : combine == Combine::kSub ? old - value
         : combine == Combine::kMax ? std::fmax(old, value)
                                    : std::fmin(old, value);
}

template <class Short>
uint64_t CombinedShorts(ThreadAction action, uint64_t old, uint64_t value) {
  uint64_t result = 0;
  for (int shift = 0; shift < 8 * action.bytes; shift += 16) {
    const Short part = CombinedReals(action.combine, Short::FromBits(old >> shift), Short::FromBits(value >> shift));
    result |= uint64_t{part.bits()} << shift;
  }
  return result;
}

// The lane whose value a shuffle gives to `lane`.
[[gnu::always_inline]] inline uint32_t SourceOf(ThreadOp op, uint32_t lane, uint32_t operand, uint32_t width) {
  const uint32_t group = lane & -width;
  switch (op) {
    case ThreadOp::kShuffle:
      return group + (operand & (width - 1));
    case ThreadOp::kShuffleUp:
      return operand <= lane - group ? lane - operand : lane;
    case ThreadOp::kShuffleDown:
      return operand < group + width - lane ? lane + operand : lane;
    default:
      return (lane ^ operand) < group + width ? lane ^ operand : lane;
  }
}

template <ThreadOp op>
bool Shuffle(const uint64_t* values, Warp& warp, uint32_t lanes) {
  uint32_t flaws = 0;
  ForEachLane(lanes, [&](size_t lane) {
    const auto width = static_cast<uint32_t>(warp.c[lane]);
    flaws |= (width - 1) & (width | -kWarpLanes);
    warp.a[lane] = values[SourceOf(op, lane, warp.b[lane], width) % kWarpLanes];
  });
  return flaws == 0;
}

// The order of the tree is assumed: adjacent pairs.
uint64_t Reduced(ThreadAction action, const Warp& warp, uint32_t lanes) {
  std::array<std::optional<uint64_t>, kWarpLanes> values;
  ForEachLane(lanes, [&](size_t lane) { values[lane] = warp.a[lane]; });
  for (uint32_t step = 1; step < kWarpLanes; step *= 2) {
    for (uint32_t lane = 0; lane < kWarpLanes; lane += 2 * step) {
      const std::optional<uint64_t>& other = values[lane + step];
      if (other) values[lane] = values[lane] ? Combined(action, *values[lane], *other, 0) : other;
    }
  }
  return *values[0];
}

}  // namespace

uint64_t Combined(ThreadAction action, uint64_t old, uint64_t value, uint64_t compared) {
  if (action.number >= ThreadNumber::kFloat && action.combine <= Combine::kMin) {
    if (action.number == ThreadNumber::kHalves) return CombinedShorts<Float16>(action, old, value);
    if (action.number == ThreadNumber::kBFloats) return CombinedShorts<BFloat16>(action, old, value);
    const auto real = [](uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); };
    return std::bit_cast<uint32_t>(CombinedReals(action.combine, real(old), real(value)));
  }
  const uint64_t sign = action.number == ThreadNumber::kSigned ? uint64_t{1} << (8 * action.bytes - 1) : 0;
  switch (action.combine) {
    case Combine::kAdd:
      return old + value;
    case Combine::kSub:
      return old - value;
    case Combine::kMax:
      return std::max(old ^ sign, value ^ sign) ^ sign;
    case Combine::kMin:
      return std::min(old ^ sign, value ^ sign) ^ sign;
    case Combine::kAnd:
      return old & value;
    case Combine::kOr:
      return old | value;
    case Combine::kXor:
      return old ^ value;
    case Combine::kExchange:
      return value;
    case Combine::kCompare:
      return old == compared ? value : old;
    case Combine::kIncrement:
      return old >= value ? 0 : old + 1;
    case Combine::kDecrement:
      return old == 0 || old > value ? value : old - 1;
  }
  return old;
}

bool ExchangeInWarp(ThreadAction action, Warp& warp, uint32_t lanes) {
  if (action.op == ThreadOp::kBallot || action.op == ThreadOp::kReduce) {
    uint64_t result = action.op == ThreadOp::kReduce ? Reduced(action, warp, lanes) : 0;
    if (action.op == ThreadOp::kBallot)
      ForEachLane(lanes, [&](size_t lane) { result |= uint64_t{warp.a[lane] != 0} << lane; });
    ForEachLane(lanes, [&](size_t lane) { warp.a[lane] = result; });
    return true;
  }
  std::array<uint64_t, kWarpLanes> values;
  if (lanes != ~0U) values.fill(~uint64_t{0});  // A lane that takes no part gives junk.
  ForEachLane(lanes, [&](size_t lane) { values[lane] = warp.a[lane]; });
  switch (action.op) {
    case ThreadOp::kShuffle:
      return Shuffle<ThreadOp::kShuffle>(values.data(), warp, lanes);
    case ThreadOp::kShuffleUp:
      return Shuffle<ThreadOp::kShuffleUp>(values.data(), warp, lanes);
    case ThreadOp::kShuffleDown:
      return Shuffle<ThreadOp::kShuffleDown>(values.data(), warp, lanes);
    default:
      return Shuffle<ThreadOp::kShuffleXor>(values.data(), warp, lanes);
  }
}

}  // namespace aicsim::isa
