#include "tools/verify/ranges.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <map>

namespace aicsim::fuse {
namespace {

constexpr float kUlp = 0x1p-23F;

template <class Function>
void ForGroups(int count, Function function) {
  for (int first = 0; first < count; first += Ranges::kGroup) {
#pragma GCC ivdep
    for (int i = first; i < first + Ranges::kGroup; ++i) function(i);
  }
}

float Least(float a, float b) { return a < b ? a : b; }
float Most(float a, float b) { return a > b ? a : b; }

float ToBfloat16(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  return x == x ? std::bit_cast<float>((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000) : x;
}

// Adding a power of two whose last place is the format's rounds to that place.
void Round(DType dtype, int count, const float* from, float* to) {
  if (dtype == DType::kBF16) return ForGroups(count, [&](int i) { to[i] = ToBfloat16(from[i]); });
  const auto format = tools::FloatFormat::Of(dtype);
  const auto smallest = static_cast<float>(format.smallest_normal());
  const auto largest = static_cast<float>(format.largest());
  const auto scale = static_cast<float>(format.epsilon() / kUlp);
  const float beyond = format.has_infinity ? INFINITY : NAN;
  ForGroups(count, [&](int i) {
    const float size = std::abs(from[i]);
    const float magic =
        std::bit_cast<float>(std::bit_cast<uint32_t>(Least(Most(size, smallest), largest)) & 0x7F800000) * scale;
    const float rounded = (size + magic) - magic;
    to[i] = std::copysign(rounded > largest ? beyond : rounded, from[i]);
  });
}

// Takes in the results at each pair of ends.
template <class Function>
void AtCorners(const Ranges& a, const Ranges& b, int count, Ranges& to, Function f) {
  ForGroups(count, [&](int i) {
    const float p = f(a.low[i], b.low[i]), q = f(a.low[i], b.high[i]), r = f(a.high[i], b.low[i]),
                s = f(a.high[i], b.high[i]);
    const int nans = int{std::isnan(p)} + int{std::isnan(q)} + int{std::isnan(r)} + int{std::isnan(s)};
    to.low[i] = Least(Least(p, q), Least(r, s));
    to.high[i] = Most(Most(p, q), Most(r, s));
    to.is_any[i] |= static_cast<uint8_t>((nans & 3) != 0);
  });
}

// For a function that never falls as `a` rises, and as `b` goes from its one end to its other.
template <class Function>
void AtEnds(const Ranges& a, const float* b_first, const float* b_last, int count, Ranges& to, Function f) {
  ForGroups(count, [&](int i) {
    const float low = to.low[i] = f(a.low[i], b_first[i]);
    const float high = to.high[i] = f(a.high[i], b_last[i]);
    to.is_any[i] |=
        static_cast<uint8_t>((std::isnan(low) != std::isnan(high)) | ((low == -INFINITY) & (high == INFINITY)));
  });
}

void Widen(int count, Ranges& to, float relative, float absolute) {
  // What has only just overflowed may also not have.
  ForGroups(count, [&](int i) {
    to.low[i] = Least(FLT_MAX, to.low[i]);
    to.high[i] = Most(-FLT_MAX, to.high[i]);
  });
  ForGroups(count, [&](int i) {
    to.low[i] -= std::abs(to.low[i]) * relative + absolute;
    to.high[i] += std::abs(to.high[i]) * relative + absolute;
  });
}

float Flushed(float x, float smallest = FLT_MIN) { return std::abs(x) < smallest ? x * 0 : x; }

void Quotients(const Node& node, bool is_loose, const Ranges& x, const Ranges& y, int count, Ranges& to) {
  AtCorners(x, y, count, to, [](float a, float b) { return Flushed(Flushed(a) / Flushed(b)); });
  ForGroups(count, [&](int i) {
    const bool spans_zero = (y.low[i] < FLT_MIN) & (y.high[i] > -FLT_MIN) & (y.low[i] != y.high[i]);
    // A product with a reciprocal does not flush its other factor.
    const bool is_subnormal = (std::abs(x.low[i]) < FLT_MIN) & (std::abs(x.high[i]) > 0) & (std::abs(y.low[i]) < 1);
    to.is_any[i] |= static_cast<uint8_t>(spans_zero | (is_loose & is_subnormal));
  });
  if (is_loose) Widen(count, to, 3 * kUlp, node.dtype == DType::kF16 ? 0 : FLT_MIN);
}

// The bounds that docs/fuse.md promises.
struct Bound {
  float ulps;
  float absolute = 0;
  float of_operand = 0;  // An absolute error, as a share of the operand.
  float slope = 0;       // The steepest between two ends, if it is not monotonic.
};

void BoundedFunction(const Node& node, const Licence& licence, const Ranges& x, int count, Ranges& to) {
  static const std::map<std::string, Bound> bounds = {{"exp", {2, FLT_MIN}},
                                                      {"log", {2}},
                                                      {"sqrt", {2}},
                                                      {"rsqrt", {4}},
                                                      {"tanh", {8, FLT_MIN}},
                                                      {"erf", {8, FLT_MIN}},
                                                      {"sigmoid", {6, 4 * FLT_MIN}},
                                                      {"silu", {6, 0x1p-119F, 0, 0.1F}},
                                                      {"gelu", {8, FLT_MIN, 0x1p-20F, 0.2F}},
                                                      {"gelu_tanh", {8, FLT_MIN, 0x1p-21F, 0.2F}},
                                                      {"sin", {4, 0x1p-40F, 0x1p-44F, 1}},
                                                      {"cos", {4, 0x1p-40F, 0x1p-44F, 1}}};
  const Bound bound = bounds.at(node.op->name());
  const bool is_instruction = bound.ulps == 2;
  const bool is_exp = node.Is("exp");
  const bool flushes = is_instruction || node.Is("rsqrt");
  const auto at = [&](float operand) {
    if (flushes) operand = Flushed(operand);
    const Element value{operand};
    return static_cast<float>(node.op->meaning(DType::kF32, {&value, 1}).re);
  };
  const bool is_periodic = bound.slope == 1;
  for (int i = 0; is_exp && i < count; ++i) {
    to.low[i] = std::exp(x.low[i]);
    to.high[i] = x.low[i] == x.high[i] ? to.low[i] : std::exp(x.high[i]);
  }
  for (int i = 0; !is_exp && i < count; ++i) {
    const float a = at(x.low[i]);
    const bool is_point = x.low[i] == x.high[i];
    const float b = is_point ? a : at(x.high[i]);
    const float slack = (is_point || bound.slope == 0 ? 0 : bound.slope * (x.high[i] - x.low[i])) +
                        (bound.of_operand == 0 ? 0 : bound.of_operand * Least(std::abs(x.low[i]), FLT_MAX));
    to.low[i] = Least(a, b) - slack;
    to.high[i] = Most(a, b) + slack;
    to.is_any[i] |=
        static_cast<uint8_t>(std::isnan(a) != std::isnan(b) || (is_periodic && Most(-x.low[i], x.high[i]) > 0x1p22F));
  }
  const bool is_coarse = licence.bits < 24 && (node.Is("tanh") || node.Is("erf") || node.Is("gelu"));
  if (!is_instruction || node.dtype != DType::kF16)
    return Widen(count, to, is_coarse ? licence.bits > 8 ? 0x1p-11F : 0x1p-9F : bound.ulps * kUlp, bound.absolute);
  // float16's own instructions flush its subnormals.
  constexpr float kSmallest = 0x1p-14F;
  for (int i = 0; i < count; ++i) {
    if (!is_exp && std::abs(x.low[i]) < kSmallest) to.low[i] = at(0);
    if (!is_exp && x.low[i] < 0 && x.low[i] > -kSmallest) to.is_any[i] = 1;
    if (is_exp && to.low[i] < 1.01F * kSmallest) to.low[i] = 0;
  }
  Widen(count, to, 0x1p-9F, 0);
}

// By the operator's definition, an element at a time: exactly for exact operands, and else by the ends of their ranges.
void ByDefinition(const Node& node, DType from, std::span<const Ranges* const> x, int count, Ranges& to) {
  const bool is_cast = node.Is("cast");
  const bool is_equality = node.Is("equal") || node.Is("not_equal");
  const bool is_choice = node.Has(Operator::kChooses);
  const bool is_power = node.Is("power");
  const bool is_division = node.Is("floor_divide") || is_power;
  const bool is_relu = node.Is("leaky_relu");
  const bool keeps_order =
      IsFloat(from) || from == DType::kBool || is_choice || node.Has(Operator::kCompares) || node.Is("maximum") ||
      node.Is("minimum") ||
      (is_cast && (IsFloat(node.dtype) || (Bytes(node.dtype) > Bytes(from) && IsInteger(node.dtype))));
  const bool is_float = IsFloat(node.dtype);
  const auto below = [&](const Element& a, const Element& b) { return is_float ? a.re < b.re : a.integer < b.integer; };
  for (int i = 0; i < count; ++i) {
    std::array<Element, 3> low, high;
    unsigned ranges = 0;
    for (size_t k = 0; k < x.size(); ++k) {
      low[k] = x[k]->Low(i, is_choice && k == 0 ? DType::kBool : from);
      high[k] = x[k]->High(i, is_choice && k == 0 ? DType::kBool : from);
      ranges |= (low[k].re < high[k].re || low[k].integer < high[k].integer ? 1U : 0U) << k;
    }
    bool any = to.is_any[i] != 0 || (ranges != 0 && !keeps_order);
    if (is_choice && (ranges & 1) == 0) any = (x[0]->is_any[i] | x[low[0].integer != 0 ? 1 : 2]->is_any[i]) != 0;
    const size_t pole = is_power || is_relu ? 0 : 1;
    if ((is_division || is_relu) && (ranges >> pole & 1) != 0)
      any = any || (low[pole].re <= FLT_MIN && high[pole].re >= -FLT_MIN);
    if (is_power)
      any = any || (low[0].re != 0 && std::abs(low[0].re) < FLT_MIN) || (low[0].re < 0 && (ranges & 2) != 0);

    Element least, most;
    for (unsigned corner = ranges;; corner = (corner - 1) & ranges) {
      std::array<Element, 3> operands;
      for (size_t k = 0; k < x.size(); ++k) operands[k] = (corner >> k & 1) != 0 ? high[k] : low[k];
      std::optional<Element> value = is_cast ? CastValue(node.dtype, from, operands[0])
                                             : node.op->meaning(from, std::span(operands).first(x.size()));
      if (value && !is_float && !is_cast && node.dtype != DType::kBool) value = RoundElement(node.dtype, *value);
      any = any || !value || (corner != ranges && std::isnan(value->re) != std::isnan(least.re));
      if (!value) break;
      if (corner == ranges || below(*value, least)) least = *value;
      if (corner == ranges || below(most, *value)) most = *value;
      if (corner == 0) break;
    }
    if (is_equality && ranges != 0 && low[0].re <= high[1].re && low[1].re <= high[0].re &&
        low[0].integer <= high[1].integer && low[1].integer <= high[0].integer) {
      least.integer = 0;
      most.integer = 1;
    }
    for (Element* end : {&least, &most}) {
      // An error in the logarithm grows with it.
      if (is_power && std::isfinite(end->re) && end->re != 0)
        end->re += (end == &least ? -4 : 4) * std::abs(end->re * std::log(std::abs(end->re))) * kUlp;
    }
    to.Set(i, least, most, any);
  }
  if (is_power) Widen(count, to, 24 * kUlp, 4 * FLT_MIN);
}

// False if the operator has no quick way.
bool OnFloats(const Node& node, const Licence& licence, const Ranges& a, const Ranges& b, int count, Ranges& to) {
  const std::string& op = node.op->name();
  const auto ends = [&](float (*function)(float)) {
    for (int i = 0; i < count; ++i) {
      to.low[i] = function(a.low[i]);
      to.high[i] = function(a.high[i]);
    }
  };
  if (op == "add") {
    AtEnds(a, b.low.data(), b.high.data(), count, to, std::plus());
  } else if (op == "subtract") {
    AtEnds(a, b.high.data(), b.low.data(), count, to, std::minus());
  } else if (op == "multiply") {
    AtCorners(a, b, count, to, std::multiplies());
    if (licence.may_be_fused) Widen(count, to, kUlp, 0);
  } else if (op == "divide") {
    Quotients(node, licence.is_loose, a, b, count, to);
  } else if (op == "maximum" || op == "minimum") {
    const float sign = op == "maximum" ? 1 : -1;
    // NaN wins, and -0 is below +0.
    AtCorners(a, b, count, to, [=](float x, float y) {
      const float p = x * sign, q = y * sign;
      return sign * (std::isnan(p) ? p
                     : p == q      ? std::bit_cast<float>(std::bit_cast<uint32_t>(p) & std::bit_cast<uint32_t>(q))
                                   : Most(p, q));
    });
  } else if (op == "cast" || op == "copy") {
    ForGroups(count, [&](int i) { to.low[i] = a.low[i], to.high[i] = a.high[i]; });
  } else if (op == "negative") {
    ForGroups(count, [&](int i) { to.low[i] = -a.high[i], to.high[i] = -a.low[i]; });
  } else if (op == "abs") {
    ForGroups(count, [&](int i) {
      to.low[i] = ((a.low[i] < 0) & (a.high[i] > 0)) != 0 ? 0 : Least(std::abs(a.low[i]), std::abs(a.high[i]));
      to.high[i] = Most(std::abs(a.low[i]), std::abs(a.high[i]));
    });
  } else if (op == "rint") {
    ends(std::rint);
  } else if (node.Has(Operator::kInexact) && node.op->arity == 1) {
    BoundedFunction(node, licence, a, count, to);
  } else {
    return false;
  }
  return true;
}

}  // namespace

void Ranges::Set(int i, const Element& least, const Element& most, bool any) {
  low[i] = static_cast<float>(least.re);
  high[i] = static_cast<float>(most.re);
  whole_low[i] = least.integer;
  whole_high[i] = most.integer;
  is_any[i] = any ? 1 : 0;
}

void Ranges::Copy(int i, const Ranges& from, int at) {
  low[i] = from.low[at];
  high[i] = from.high[at];
  whole_low[i] = from.whole_low[at];
  whole_high[i] = from.whole_high[at];
  is_any[i] = from.is_any[at];
}

void ReadRanges(DType dtype, const std::byte* from, int64_t stride, int count, Ranges& to) {
  const int64_t step = stride * Bytes(dtype);
  const auto read = [&](auto bits, auto convert) {
    std::array<decltype(bits), Ranges::kMost> raw;
    std::fill_n(raw.begin() + count, -count & (Ranges::kGroup - 1), bits);
    if (stride == 1) std::memcpy(raw.data(), from, count * sizeof(bits));
    for (int i = 0; stride != 1 && i < count; ++i) std::memcpy(&raw[i], from + i * step, sizeof(bits));
    ForGroups(count, [&](int i) { to.low[i] = to.high[i] = convert(raw[i]); });
  };
  std::fill_n(to.is_any.begin(), count, 0);
  if (dtype == DType::kF32) return read(float{}, [](float x) { return x; });
  if (dtype == DType::kBF16) return read(uint16_t{}, [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  if (dtype == DType::kF16) {
    return read(uint16_t{}, [](uint32_t bits) {
      const float size = std::bit_cast<float>((bits & 0x7FFF) << 13) * 0x1p112F;
      return std::copysign(size < 65536 ? size : size == 65536 ? INFINITY : NAN, std::bit_cast<float>(bits << 16));
    });
  }
  for (int i = 0; i < count; ++i) {
    Element value = tools::ReadElement(dtype, from + i * step);
    if (dtype == DType::kBool) value.integer = value.integer != 0 ? 1 : 0;
    to.Set(i, value, value);
  }
}

void ApplyToRanges(const Node& node, DType from, const Licence& licence, std::span<const Ranges* const> operands,
                   int count, Ranges& to) {
  const Ranges& a = *operands.front();
  const Ranges& b = *operands[operands.size() / 2];
  const Ranges& c = *operands.back();
  ForGroups(count, [&](int i) { to.is_any[i] = a.is_any[i] | b.is_any[i] | c.is_any[i]; });
  if (IsFloat(from) && IsInteger(node.dtype) && Bytes(node.dtype) < 4) {
    const float limit = std::ldexp(1.0F, Bits(node.dtype) - (IsUnsigned(node.dtype) ? 0 : 1));
    const float floor = IsUnsigned(node.dtype) ? -1 : -limit - 1;
    for (int i = 0; i < count; ++i) {
      const bool fits = a.low[i] > floor && a.high[i] < limit;
      to.whole_low[i] = fits ? static_cast<int64_t>(a.low[i]) : 0;
      to.whole_high[i] = fits ? static_cast<int64_t>(a.high[i]) : 0;
      to.is_any[i] |= static_cast<uint8_t>(!fits);
    }
    return;
  }
  if (!IsFloat(from) || !IsFloat(node.dtype) || !OnFloats(node, licence, a, c, count, to))
    ByDefinition(node, from, operands, count, to);
  if (!IsFloat(node.dtype) || node.dtype == DType::kF32) return;

  std::array<float, Ranges::kMost> low, high;
  Round(node.dtype, count, to.low.data(), low.data());
  Round(node.dtype, count, to.high.data(), high.data());
  const bool keeps = licence.may_not_round;
  ForGroups(count, [&](int i) {
    to.is_any[i] |= static_cast<uint8_t>((low[i] != low[i]) != (high[i] != high[i]));
    to.low[i] = keeps ? Least(to.low[i], low[i]) : low[i];
    to.high[i] = keeps ? Most(to.high[i], high[i]) : high[i];
  });
}

}  // namespace aicsim::fuse
