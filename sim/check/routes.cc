#include "sim/check/routes.h"

#include <cstring>
#include <utility>

#include "isa/core/core_state.h"

namespace aicsim::sim::check {
namespace {

using Regions = std::span<const isa::Region>;
using Addresses = std::vector<uint32_t>;

constexpr int64_t kOffsetBytes = sizeof(uint32_t);

bool HasMaskInUb(const isa::TensorOp& select) {
  return !select.sources.empty() && select.sources.back().dtype == isa::DType::kBool;
}

// A scatter reads its elements, and then as many offsets.
size_t FirstOffsetsOf(const isa::TensorOp& scatter) {
  int64_t elements = 0;
  int64_t offsets = 0;
  for (const isa::Region& read : scatter.reads) elements += SizeOf(read);
  size_t first = scatter.reads.size();
  while (first > 1 && offsets * Bytes(scatter.destination.dtype) < elements * kOffsetBytes) {
    elements -= SizeOf(scatter.reads[--first]);
    offsets += SizeOf(scatter.reads[first]);
  }
  return first;
}

Regions ChoosersOf(const isa::TensorOp& op) {
  if (op.writes.empty() || op.reads.empty()) return {};
  switch (op.op) {
    case isa::Op::kSelect:
      return op.lanewise && HasMaskInUb(op) ? op.reads.last(op.writes.size()) : Regions();
    case isa::Op::kGatherElements:
    case isa::Op::kGatherBlocks:
      return op.reads.first(op.reads.size() - 1);
    case isa::Op::kScatterElements:
      return op.reads.subspan(FirstOffsetsOf(op));
    case isa::Op::kGatherMask:
      return op.pattern[0] == 0 ? op.reads.last(1) : Regions();
    default:
      return {};
  }
}

Addresses ElementsOf(Regions regions, int64_t element_bytes) {
  Addresses elements;
  for (const isa::Region& region : regions) {
    ForEachRunInOrder(region, [&](Span run, int64_t) {
      for (int64_t at = run.begin; at < run.end; at += element_bytes) elements.push_back(at);
    });
  }
  return elements;
}

// The table's region starts at the lowest of the offsets.
Addresses Indexed(const isa::TensorOp& op, std::span<const std::byte> choices, const isa::Region& table) {
  Addresses places = ElementsOf(ChoosersOf(op), kOffsetBytes);
  const int64_t first = ChoicesOf(op).begin;
  for (uint32_t& place : places) std::memcpy(&place, &choices[place - first], kOffsetBytes);
  const auto lowest = std::ranges::min(places, {}, [](uint32_t offset) { return static_cast<int32_t>(offset); });
  for (uint32_t& place : places) place += table.address - lowest;
  return places;
}

// Transposes each matrix of a row of them.
Addresses Transposed(const Addresses& elements, size_t rows, size_t columns) {
  Addresses result;
  for (size_t first = 0; rows * columns > 0 && first + rows * columns <= elements.size(); first += rows * columns) {
    for (size_t column = 0; column < columns; ++column) {
      for (size_t row = 0; row < rows; ++row) result.push_back(elements[first + row * columns + column]);
    }
  }
  return result;
}

// Each region is one row of every repeat. This lists the elements a repeat at a time.
Addresses ByRepeat(Regions rows, int64_t element_bytes, size_t repeats) {
  const Addresses elements = ElementsOf(rows, element_bytes);
  const size_t width = elements.size() / rows.size() / repeats;
  Addresses result;
  for (size_t repeat = 0; repeat < repeats; ++repeat) {
    for (size_t row = 0; row < rows.size(); ++row) {
      const auto first = elements.begin() + static_cast<ptrdiff_t>((row * repeats + repeat) * width);
      result.insert(result.end(), first, first + static_cast<ptrdiff_t>(width));
    }
  }
  return result;
}

bool BitAt(std::span<const std::byte> bytes, uint64_t bit) {
  return (bytes[bit / 8] >> bit % 8 & std::byte{1}) != std::byte{0};
}

Addresses Kept(const isa::TensorOp& op, std::span<const std::byte> choices, int64_t element_bytes) {
  const auto [fixed, lanes] = op.pattern;
  const Regions pattern = ChoosersOf(op);
  Addresses elements = ElementsOf(op.reads.first(op.reads.size() - pattern.size()), element_bytes);
  const uint64_t stride_bytes =
      pattern.empty() || pattern[0].rank == 0 ? (lanes + 7) / 8 : pattern[0].axes[0].stride_bytes;
  size_t kept = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    const bool keeps =
        fixed != 0 ? (fixed >> i % lanes % 8 & 1) != 0 : BitAt(choices, i / lanes * stride_bytes * 8 + i % lanes);
    if (keeps) elements[kept++] = elements[i];
  }
  elements.resize(kept);
  return elements;
}

}  // namespace

Span ChoicesOf(const isa::TensorOp& op) {
  const Regions choosers = ChoosersOf(op);
  if (choosers.empty()) return {};
  Span hull = Shape(choosers.front()).hull();
  for (const isa::Region& region : choosers.subspan(1)) hull = hull.With(Shape(region).hull());
  return hull;
}

bool Routes::Find(const isa::TensorOp& op, std::span<const std::byte> choices) {
  using enum isa::Op;
  if (op.lanewise || op.reads.empty() || std::ssize(choices) != ChoicesOf(op).size()) return false;
  element_bytes = op.op == kGatherBlocks ? isa::kBlockBytes : Bytes(op.destination.dtype);
  const auto in_order = [&](Regions regions) { return ElementsOf(regions, element_bytes); };
  if (op.op == kScatterElements) {
    from = in_order(op.reads.first(FirstOffsetsOf(op)));
    to = Indexed(op, choices, op.writes.front());
  } else if (op.op == kTransposeBlocks && op.writes.size() > 1) {
    from = ByRepeat(op.reads, element_bytes, op.repeats);
    from = Transposed(from, op.reads.size(), from.size() / op.repeats / op.reads.size());
    to = ByRepeat(op.writes, element_bytes, op.repeats);
  } else if (op.op == kTranspose || op.op == kTransposeBlocks) {
    from = Transposed(in_order(op.reads), op.pattern[0], op.pattern[1]);
    to = in_order(op.writes);
  } else if (op.op == kInterleave || op.op == kDeInterleave) {
    to = in_order(op.writes);
    from = op.op == kInterleave ? Transposed(in_order(op.reads), 2, to.size() / 2)
                                : Transposed(in_order(op.reads), to.size() / 2, 2);
  } else if (op.op == kGatherMask || (!choices.empty() && (op.op == kGatherElements || op.op == kGatherBlocks))) {
    from = op.op == kGatherMask ? Kept(op, choices, element_bytes) : Indexed(op, choices, op.reads.back());
    to = in_order(op.writes);
  } else {
    return false;
  }
  return from.size() == to.size();
}

bool Selects(const isa::TensorOp& op, std::span<const std::byte> choices, size_t read, int64_t address) {
  const auto& [dtype, start, block_stride, repeat_stride] = op.destination;
  const int64_t lanes = isa::kVectorBytes / Bytes(dtype);
  const int64_t blocks = (address - start) / isa::kBlockBytes;
  const int64_t repeat = repeat_stride == 0 ? 0 : std::min<int64_t>(blocks / repeat_stride, op.repeats - 1);
  const int64_t block = (blocks - repeat * repeat_stride) / std::max(block_stride, 1U);
  const int64_t lane = (block * isa::kBlockBytes + (address - start) % isa::kBlockBytes) / Bytes(dtype) % lanes;
  // The compare register serves every repeat, and so may a mask in UB. One that starts past its first byte lacks that.
  bool picks_first = BitAt(std::as_bytes(std::span(op.pattern)), lane % 128);
  if (HasMaskInUb(op)) {
    const int64_t skipped_bits = 8 * (ChoicesOf(op).begin - op.sources.back().address);
    const bool is_shared = skipped_bits + 8 * std::ssize(choices) <= lanes;
    const auto bit = static_cast<uint64_t>((is_shared ? 0 : repeat * lanes) + lane - skipped_bits);
    picks_first = bit < 8 * choices.size() && BitAt(choices, bit);
  }
  const bool first_is_scalar = HasMaskInUb(op) && op.pattern[0] != 0;
  return picks_first == (read < op.writes.size() && !first_is_scalar);
}

}  // namespace aicsim::sim::check
