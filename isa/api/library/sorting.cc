// The library's functions that sort.
#include <algorithm>
#include <cstring>

#include "isa/api/library/expansion.h"
#include "isa/api/vector/rearrange.h"

namespace aicsim::isa::library {
namespace {

constexpr int64_t kPairBytes = 8;
constexpr int64_t kPairsPerRepeat = 32;

// Orders any real dtype's bits as its values are ordered.
uint64_t SortKey(DType dtype, const std::byte* element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, Bytes(dtype));
  const uint64_t sign = uint64_t{1} << (Bits(dtype) - 1);
  if (IsUnsigned(dtype)) return bits;
  return IsFloat(dtype) && bits >= sign ? 2 * sign - bits : bits ^ sign;
}

bool IsNanKey(DType dtype, uint64_t key) {
  if (!IsFloat(dtype)) return false;
  const uint64_t zero = uint64_t{1} << (Bits(dtype) - 1);
  const uint64_t infinity = dtype == DType::kF32 ? 0x7F800000 : dtype == DType::kF16 ? 0x7C00 : 0x7F80;
  return key > zero + infinity || key < zero - infinity;
}

// These say whether the call can go on.
bool DescribeTopK(Contract& c, const Ranking& r) {
  const bool by_radix = c.request.function == Function::kRadixTopK;
  const int64_t inner = r.rows.pitch;
  if (!c.InRange("n", r.rows.columns, 1, inner) || !c.InRange("k", r.keep, 1, r.rows.columns)) return false;
  c.ExpectMultiple("inner", inner, kPairsPerRepeat);
  c.Expect(r.padded ? inner <= 4096 : inner == 32, "its inner be at most 4096, and 32 for TOPK_NSMALL");
  c.Expect(!Exists(r.finished) || (r.padded && !by_radix), "isHasfinish be false for TOPK_NSMALL and RADIX_SELECT");
  const bool reuses = c.request.reuses_source;
  c.Source("src", r.src)
      .GivenUpIf(by_radix && reuses)
      .Source("srcIndex", r.src_indices)
      .Parameter("finish", r.finished);
  const TopKOptions options{Exists(r.src_indices),
                            r.padded ? AscendC::TopKMode::TOPK_NORMAL : AscendC::TopKMode::TOPK_NSMALL, r.descending};
  c.Takes(by_radix ? c.table.RadixTopK(r.rows.count, inner, r.keep, r.src.dtype, options, r.sorted, reuses)
                   : c.table.TopK(r.rows.count, inner, options));
  return true;
}

bool DescribeSort(Contract& c, const Ranking& r) {
  const bool merges = c.request.function == Function::kMergeSort;
  const bool reuses = c.request.reuses_source;
  if (Exists(r.dst_indices))
    c.RequireDTypeOf("index", r.dst_indices.dtype, merges ? DTypeSet(DType::kU32) : kInts32 | kInts64);
  // To ascend, the merging sort negates its source and leaves it so.
  c.Source("src", r.src).GivenUpIf(merges ? !r.descending : reuses);
  c.Source("srcIndex", r.src_indices).GivenUpIf(!merges && reuses);
  if (merges) {
    c.ExpectMultiple("calCount", r.keep, kPairsPerRepeat);
    c.InUb("dst, which needs 8 bytes for each element,", r.dst.at, {0, r.keep * kPairBytes}, 1);
    c.Takes(c.table.MergeSort(r.keep));
    // It holds pairs before it holds the values.
    c.AlsoSpoils({r.dst.at.address, r.dst.at.address + r.keep * kPairBytes});
  } else {
    const auto size = [](const Operand& indices) { return Exists(indices) ? Bytes(indices.dtype) : 0; };
    c.Takes(c.table.RadixSort(r.keep, Bytes(r.src.dtype), {size(r.src_indices), size(r.dst_indices)}, reuses));
  }
  return r.keep > 0;
}

}  // namespace

// Sorts runs of 32 into `dst`, then merges four runs at a time between that and the spare buffer.
void SortPairs(const Request& request, bool fully, int64_t repeats, const Operand& dst, const Operand& scores,
               const Operand& indices, const Operand& spare) {
  Contract c(request, dst.dtype);
  const Call call = c.expansion();
  const int64_t count = fully && c.InRange("repeatTime", repeats, 0, 255) ? repeats * kPairsPerRepeat : 0;
  c.Result("dst", dst).Takes(c.table.MergeSort(count)).Reaches(dst.at, true, {0, count * kPairBytes});
  const auto copy = [&](const Operand& to, const Operand& from, int64_t first) {
    Expansion(c, DType::kU32)
        .Copy(Retyped(to, DType::kU32), 2 * first, Retyped(from, DType::kU32), 2 * first,
              {{2 * (count - first), 1, 1}});
  };
  Operand from = dst;
  Operand to = spare;
  SortByScore(call, from, scores.at, indices.at, repeats);
  for (int64_t run = kPairsPerRepeat; run < count; run *= 4, std::swap(from, to)) {
    SeparatePasses(call);
    for (int64_t first = 0; first < count; first += 4 * run) {
      UbRef lists[4];
      AscendC::MrgSort4Info info;
      for (int i = 0; i < 4 && first + i * run < count; ++i) {
        lists[i] = Retyped(from, from.dtype, (first + i * run) * kPairBytes).at;
        info.elementLengths[i] = std::min(run, count - first - i * run);
        info.validBit |= 1 << i;
      }
      if (info.validBit != 1) {
        MergeByScore(call, Retyped(to, to.dtype, first * kPairBytes), lists, info);
      } else {
        copy(to, from, first);
      }
    }
  }
  if (from.at.address == dst.at.address) return;
  SeparatePasses(call);
  copy(dst, from, 0);
}

void SplitPairs(const Request& request, int64_t repeats, const Operand& scores, const Operand& indices,
                const Operand& pairs) {
  Contract c(request, scores.dtype);
  if (!c.InRange("repeatTime", repeats, 0, 255)) return;
  c.Result("dstValue", scores).Result("dstIndex", indices).Source("sorted", pairs);
  Expansion e(c, DType::kU32);
  e.Copy(scores, 0, pairs, 0, {{repeats * kPairsPerRepeat, 1, kPairBytes / Bytes(pairs.dtype)}});
  e.Copy(indices, 0, Retyped(pairs, DType::kU32), 1, {{repeats * kPairsPerRepeat, 1, 2}});
}

// The host sorts, and each row is charged as a Sort32 and its rounds of merging.
void Rank(const Request& request, const Ranking& r) {
  Contract c(request, r.src.dtype);
  const bool keeps_top = request.function == Function::kTopK || request.function == Function::kRadixTopK;
  c.Result("dst", r.dst).Result("dstIndex", r.dst_indices);
  if (!(keeps_top ? DescribeTopK(c, r) : DescribeSort(c, r))) return;
  Expansion e(c, DType::kU32);
  const int64_t count = r.rows.columns;
  const int64_t size = Bytes(r.src.dtype);
  const int64_t index_size = Bytes(r.dst_indices.dtype);
  const int64_t repeats = r.rows.count * CeilDiv(count, kPairsPerRepeat);
  e.Charge({Op::kSort32, DType::kF32, repeats});
  for (int64_t run = kPairsPerRepeat; run < count; run *= 4) e.Charge({Op::kMergeSort, DType::kF32, repeats});

  const auto pitch = [&](const Operand& result) { return r.padded ? Padded(r.keep, result) : r.keep; };
  for (int64_t row = 0; row < r.rows.count; ++row) {
    const std::byte* const values = e.Touch(r.src, row * r.rows.pitch, count, false);
    const std::byte* const labels =
        Exists(r.src_indices) ? e.Touch(r.src_indices, row * r.index_pitch, count, false) : nullptr;
    const std::byte* const finished = Exists(r.finished) ? e.Touch(r.finished, row, 1, false) : nullptr;
    std::byte* const best = e.Touch(r.dst, row * pitch(r.dst), r.keep, true);
    std::byte* const places =
        Exists(r.dst_indices) ? e.Touch(r.dst_indices, row * pitch(r.dst_indices), r.keep, true) : nullptr;
    if (values == nullptr || best == nullptr) return;

    struct Entry {
      uint64_t key, place, value = 0, label = place;
    };
    std::vector<Entry> entries;
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t key = SortKey(r.src.dtype, values + i * size);
      const bool leads = keeps_top && IsNanKey(r.src.dtype, key);
      Entry& entry = entries.emplace_back(Entry{leads ? 0 : r.descending ? ~key : key, static_cast<uint64_t>(i)});
      std::memcpy(&entry.value, values + i * size, size);
      if (labels != nullptr) std::memcpy(&entry.label, labels + i * index_size, index_size);
      if (finished != nullptr && *finished != std::byte{0}) entry.label = count;
    }
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return std::pair(a.key, a.place) < std::pair(b.key, b.place); });

    // These instructions only show the sanitizer the flow: any junk among the values spoils the whole order.
    Total order(e, Op::kMax);
    const Operand bytes = Retyped(r.src, DType::kU8);
    for (const int64_t i : e.Vectors(count * size)) order.Take(e.LoadBits(bytes, row * r.rows.pitch * size + i));
    const Value any = order.Overall();
    for (const Operand& result : {r.dst, r.dst_indices}) {
      const int64_t each = Bytes(result.dtype);
      e.Put(Retyped(result, DType::kU8), row * pitch(result) * each, any, r.keep * each);
    }

    for (int64_t i = 0; i < r.keep; ++i) {
      if (labels != nullptr && places != nullptr &&
          static_cast<uint32_t>(entries[i].label) == ~0U) {  // It may be junk.
        const int64_t from = (row * r.index_pitch + static_cast<int64_t>(entries[i].place)) * index_size;
        e.Put(Retyped(r.dst_indices, DType::kU8), (row * pitch(r.dst_indices) + i) * index_size,
              e.LoadBits(Retyped(r.src_indices, DType::kU8), from, 0) | any);
      }
      std::memcpy(best + i * size, &entries[i].value, size);
      if (places != nullptr) std::memcpy(places + i * index_size, &entries[i].label, index_size);
    }
  }
}

}  // namespace aicsim::isa::library
