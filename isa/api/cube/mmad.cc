// Mmad. Every dtype is widened to float, in which its products are exact, and goes through one loop.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>

#include "isa/api/cube/work.h"
#include "isa/lanes/lanes.h"
#include "isa/lanes/matrix_loops.h"

namespace aicsim::isa::cube {
namespace {

constexpr int64_t kScaledGroup = 32;  // So many elements along K share an MX scale.
constexpr DTypeSet kFp8 = DType::kF8E4M3 | DType::kF8E5M2;
constexpr DTypeSet kFp4 = DType::kF4E2M1 | DType::kF4E1M2;

struct alignas(64) SumRow {
  float values[kSide];
};

// Room that a worker thread keeps from one call to the next.
class Floats {
 public:
  float* Take(int64_t count) {
    rows_.resize(std::max<size_t>(rows_.size(), CeilDiv(count, kSide)));
    return rows_.front().values;
  }

 private:
  std::vector<SumRow> rows_;
};

void RoundToHf32(std::span<float> values, int fraction_bits, bool ties_away) {
  const int dropped = 23 - fraction_bits;
  for (float& value : values) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t half = (1U << (dropped - 1)) - (ties_away ? 0 : 1 - (bits >> dropped & 1));
    if (std::isfinite(value)) value = std::bit_cast<float>((bits + half) >> dropped << dropped);
  }
}

// 2 to the power of the byte less 127; 255 is NaN.
float ScaleOf(std::byte code) {
  const auto exponent = static_cast<uint32_t>(code);
  return std::bit_cast<float>(exponent << 23 | (exponent == 0 || exponent == 255 ? 1U << 22 : 0));
}

// The two values of each byte of a 4-bit dtype.
template <DType dtype>
void WidenPairs(float* to, const std::byte* from, int64_t bytes) {
  static const auto pairs = [] {
    std::array<uint8_t, 256> codes;
    std::iota(codes.begin(), codes.end(), 0);
    std::array<float, 2 * codes.size()> values;
    lanes::Convert({DType::kF32, dtype}, values.data(), codes.data(), values.size());
    return values;
  }();
  for (int64_t i = 0; i < bytes; ++i)
    std::memcpy(to + 2 * i, &pairs[2 * static_cast<size_t>(from[i])], 2 * sizeof(float));
}

void Saturate(std::span<float> values, float largest) {
  for (float& value : values) value = std::isnan(value) ? 0 : std::clamp(value, -largest, largest);
}

// One call, with its operands found and checked.
class Multiplication : public Work {
 public:
  Multiplication(Call call, DType a, DType b, const AscendC::MmadParams& params, Product product)
      : Work(call),
        a_type_(a),
        b_type_(b),
        is_scaled_(product == Product::kScaled),
        is_sparse_(product == Product::kSparse),
        m_(params.m),
        n_(params.n),
        k_(params.k),
        c0_(C0(a)),
        rows_(RoundUp(params.m, kSide)),
        columns_(RoundUp(params.n, kSide)),
        blocks_(CeilDiv(k_, c0_)),
        is_gemv_(params.m == 1 && !is_sparse_ && !(params.disableGemv && chip().newer_cube)) {
    const int64_t pitch = params.kDirectionAlign && a == DType::kF32 ? RoundUp(blocks_, 2) : blocks_;
    a_row_step_ = chip().newer_cube ? 1 : pitch;
    a_depth_step_ = chip().newer_cube ? rows_ / kSide : 1;
    a_bytes_ = is_gemv_ ? blocks_ * kBlockBytes
                        : ((rows_ / kSide - 1) * a_row_step_ + (blocks_ - 1) * a_depth_step_ + 1) * kFractalBytes;
  }

  void RequireDTypes(DType sums) const {
    constexpr DTypeSet kCommon = kReals | DType::kS8;
    if (is_sparse_) RequireDType(a_type_, DTypeSet(), DType::kS8);
    RequireDType(a_type_, is_scaled_ ? kFp8 | kFp4 : kCommon | kFp8 | DType::kHiF8,
                 is_scaled_ ? DTypeSet() : kCommon | DType::kS4);
    RequireDType(b_type_, kFp8.Has(a_type_) ? kFp8 : kFp4.Has(a_type_) ? kFp4 : a_type_);
    RequireDType(sums, IsInteger(a_type_) ? DType::kS32 : DType::kF32);
  }

  // False if an operand is out of bounds.
  bool Find(const Operand& c, const Operand& a, const Operand& b, const Operand& bias, Mmad& command) {
    const auto find = [&](const char* name, const Operand& operand, int64_t bytes, uint32_t alignment,
                          LocalBytes& place) {
      Region region = Strided(bytes);
      place = {operand.local.address, static_cast<uint32_t>(bytes)};
      return Locate(name, operand, region, alignment);
    };
    a_ = find("A", a, a_bytes_, is_gemv_ ? kBlockBytes : 0, command.a);
    b_ = find("B", b, b_blocks() * columns_ * kBlockBytes, 0, command.b);
    c_ = find("C", c, rows_ * columns_ * sizeof(float), kSide * kSumRowBytes, command.c);
    if (bias.is_set() && (bias_ = find("bias", bias, columns_ * sizeof(float), 0, command.bias)) == nullptr)
      return false;
    if (is_scaled_) {
      a_scales_ = find("scale of A", ScalesOf(a), (is_gemv_ ? 1 : rows_) * k_ / kScaledGroup, 1, command.a_scales);
      b_scales_ = find("scale of B", ScalesOf(b), columns_ * k_ / kScaledGroup, 1, command.b_scales);
      if (a_scales_ == nullptr || b_scales_ == nullptr) return false;
    }
    if (is_sparse_ && (indices_ = find("indices", IndicesOf(b), command.b.size / 4, 1, command.b_scales)) == nullptr)
      return false;
    if (is_gemv_ && blocks_ > 1 && state.sums.IsSpreadRow(a.local.address)) {
      Report(FaultKind::kLayoutMismatch,
             fmt::format("{} with an m of 1 reads A as one row, but A was loaded as fractals", call.api),
             "pass an m of 16 and store one row, or copy A with dstNzC0Stride 1");
    }
    command.blocks = is_gemv_ ? 1 : b_blocks();
    command.a_block_step = a_depth_step_ * kFractalBytes;
    command.b_block_step = columns_ * kBlockBytes;
    return a_ != nullptr && b_ != nullptr && c_ != nullptr;
  }

  void Compute(bool accumulates) const {
    thread_local Floats a_room, b_room, turned_room, sum_room;
    const lanes::MatrixProduct product{.a = WidenA(a_room, turned_room),
                                       .a_row_step = is_gemv_ ? 0 : a_row_step_ * kSide * c0_,
                                       .a_block_step = (is_gemv_ ? 1 : a_depth_step_) * kSide * c0_,
                                       .block = c0_,
                                       .b = WidenB(b_room, turned_room),
                                       .b_strip_step = blocks_ * c0_ * kSide,
                                       .c = reinterpret_cast<float*>(c_),
                                       .rows = rows_,
                                       .strips = columns_ / kSide,
                                       .depth = k_};
    for (int64_t strip = 0; !accumulates && strip < product.strips; ++strip) {
      std::byte* first = c_ + strip * rows_ * kSumRowBytes;
      if (bias_ == nullptr) std::memset(first, 0, rows_ * kSumRowBytes);
      for (int64_t row = 0; bias_ != nullptr && row < rows_; ++row)
        std::memcpy(first + row * kSumRowBytes, bias_ + strip * kSumRowBytes, kSumRowBytes);
    }
    if (IsInteger(a_type_)) {
      constexpr int64_t kExactTerms = 1024;  // So few products of bytes add up exactly in float.
      return InStretches(product, kExactTerms, sum_room, [&](const float* sums) {
        lanes::AddSaturating(reinterpret_cast<int32_t*>(c_), sums, rows_ * columns_);
      });
    }
    if (core.inexact_seed == 0) {
      lanes::MultiplyAdd(product);
    } else {
      // Other orders that the chip may have: a few steps along K are summed before they meet the earlier sum.
      InStretches(product, c0_ << core.inexact_seed % 3, sum_room, [&](const float* sums) {
        lanes::Compute(Op::kAdd, DType::kF32, {}, product.c, product.c, sums, nullptr, rows_ * columns_);
      });
    }
    if (saturates()) Saturate({product.c, static_cast<size_t>(rows_ * columns_)}, std::numeric_limits<float>::max());
  }

  // Unwritten bytes are NaN with all bits set. They spoil a whole row or column of sums.
  void NoteJunk(LocalBytes sums) const {
    if (!kReals.Has(a_type_)) return;
    const auto is_nan = [&](int64_t row, int64_t column) {
      return std::isnan(reinterpret_cast<const float*>(c_)[(column / kSide * rows_ + row) * kSide + column % kSide]);
    };
    const auto is_junk = [&, size = Bytes(a_type_)](const std::byte* line, int64_t block_step) {
      for (int64_t p = 0; p < k_; ++p) {
        if (std::memcmp(line + p / c0_ * block_step + p % c0_ * size, "\xFF\xFF\xFF\xFF", size) == 0) return true;
      }
      return false;
    };
    // An operand that is junk from its first line to its last is the sanitizer's affair, which knows where it came
    // from.
    const auto is_all_junk = [&](const std::byte* first, int64_t last_line) {
      return std::memcmp(first, "\xFF\xFF", 2) == 0 && std::memcmp(first + last_line, "\xFF\xFF", 2) == 0;
    };
    if (is_all_junk(a_, a_bytes_ - kBlockBytes) || is_all_junk(b_, (blocks_ * columns_ - 1) * kBlockBytes)) return;
    int64_t row = 0, column = 0;
    while (row < m_ && !is_nan(row, 0)) ++row;
    while (column < n_ && !is_nan(0, column)) ++column;
    if ((row < m_ && is_junk(a_ + (row / kSide * a_row_step_ * kSide + row % kSide) * kBlockBytes,
                             is_gemv_ ? kBlockBytes : a_depth_step_ * kFractalBytes)) ||
        (column < n_ && is_junk(b_ + column * kBlockBytes, columns_ * kBlockBytes))) {
      state.sums.NoteJunk(sums, {call.site, row == 0});
    }
  }

 private:
  int64_t b_blocks() const { return is_sparse_ ? CeilDiv(blocks_, 2) : blocks_; }
  bool saturates() const { return (core.control & lanes::Mode::kKeepInfinities) == 0; }

  std::span<float> Widen(Floats& room, const std::byte* from, int64_t bytes, DType dtype) const {
    const size_t count = bytes * 8 / Bits(dtype);
    const std::span values(room.Take(count), count);
    if (dtype == DType::kF32) {
      std::memcpy(values.data(), from, bytes);
      if (state.dma.cube.hf32) RoundToHf32(values, chip().hf32_fraction_bits, state.dma.cube.hf32_ties_away);
    } else if (Bits(dtype) == 4) {
      using enum DType;
      (dtype == kS4       ? WidenPairs<kS4>
       : dtype == kF4E2M1 ? WidenPairs<kF4E2M1>
                          : WidenPairs<kF4E1M2>)(values.data(), from, bytes);
    } else {
      lanes::Convert({DType::kF32, dtype}, values.data(), from, count);
    }
    if (saturates() && IsFloat(dtype)) Saturate(values, static_cast<float>(DecodeNumber(dtype, LargestBits(dtype))));
    return values;
  }

  static uint64_t LargestBits(DType dtype) {
    const double huge = std::numeric_limits<float>::max();
    uint64_t bits = 0;
    lanes::Convert({.to = dtype, .from = DType::kF64, .rounding = lanes::Rounding::kNone, .saturate = true}, &bits,
                   &huge, 1);
    return bits;
  }

  // `values` is fractals, a step apart down the rows or along K.
  void Scale(std::span<float> values, const std::byte* scales, int64_t lines, int64_t depth_step) const {
    for (int64_t line = 0; line < lines; ++line) {
      for (int64_t group = 0; group < k_ / kScaledGroup; ++group) {
        const int64_t at =
            lines == 1 ? group : (line / kSide * (k_ / 64) + group / 2) * kBlockBytes + line % kSide * 2 + group % 2;
        const float scale = ScaleOf(scales[at]);
        const int64_t groups = c0_ / kScaledGroup;  // Of a block, which has one or two.
        float* const first =
            &values[((group >> (groups - 1)) * depth_step + line) * c0_ + (group & (groups - 1)) * kScaledGroup];
        for (int64_t i = 0; i < kScaledGroup; ++i) first[i] *= scale;
      }
    }
  }

  const float* WidenA(Floats& room, Floats& spare) const {
    const std::span values = Widen(is_gemv_ ? spare : room, a_, a_bytes_, a_type_);
    if (is_scaled_) Scale(values, a_scales_, is_gemv_ ? 1 : rows_, is_gemv_ ? 1 : rows_);
    if (!is_gemv_) return values.data();
    float* fractals = room.Take(blocks_ * kSide * c0_);
    std::fill_n(fractals, blocks_ * kSide * c0_, 0);
    for (int64_t block = 0; block < blocks_; ++block)
      std::copy_n(&values[block * c0_], c0_, fractals + block * kSide * c0_);
    return fractals;
  }

  // Puts each pair of a sparse B where its indices say among four, so that it becomes a plain B.
  std::span<float> Spread(Floats& room) const {
    const int64_t count = b_blocks() * columns_ * c0_;
    const std::span values(room.Take(2 * count), 2 * count);
    std::ranges::fill(values, 0);
    constexpr int64_t kC0 = kBlockBytes;
    for (int64_t line = 0; line < count / kC0; ++line) {
      float* const first = &values[(line + line / columns_ * columns_) * kC0];
      for (int64_t i = line * kC0; i < (line + 1) * kC0; ++i) {
        const int64_t p = i % kC0 / 2 * 4 + i % 2 + std::min(static_cast<int>(indices_[i / 4] >> i % 4 * 2) & 3, 2);
        first[p / kC0 * columns_ * kC0 + p % kC0] += static_cast<int8_t>(b_[i]);
      }
    }
    return values;
  }

  // Turns each fractal, so that the 16 columns of a strip lie side by side.
  const float* WidenB(Floats& room, Floats& spare) const {
    const std::span values = is_sparse_ ? Spread(spare) : Widen(spare, b_, blocks_ * columns_ * kBlockBytes, b_type_);
    if (is_scaled_) Scale(values, b_scales_, columns_, columns_);
    float* strips = room.Take(std::ssize(values));
    for (int64_t block = 0; block < blocks_; ++block) {
      for (int64_t strip = 0; strip < columns_ / kSide; ++strip)
        lanes::TurnRows(strips + (strip * blocks_ + block) * c0_ * kSide,
                        &values[(block * columns_ + strip * kSide) * c0_], c0_);
    }
    return strips;
  }

  // Gives `take` the sums of each stretch of `terms` along K, a multiple of a block.
  void InStretches(lanes::MatrixProduct product, int64_t terms, Floats& room,
                   const std::function<void(const float*)>& take) const {
    product.c = room.Take(rows_ * columns_);
    for (int64_t done = 0; done < k_; done += terms) {
      product.depth = std::min(k_ - done, terms);
      std::fill_n(product.c, rows_ * columns_, 0);
      lanes::MultiplyAdd(product);
      take(product.c);
      product.a += terms / c0_ * product.a_block_step;
      product.b += terms * kSide;
    }
  }

  const DType a_type_, b_type_;
  const bool is_scaled_, is_sparse_;
  const int64_t m_, n_, k_, c0_, rows_, columns_, blocks_;
  const bool is_gemv_;
  int64_t a_row_step_, a_depth_step_, a_bytes_;  // The steps count fractals.
  const std::byte *a_ = nullptr, *b_ = nullptr, *bias_ = nullptr, *a_scales_ = nullptr, *b_scales_ = nullptr,
                  *indices_ = nullptr;
  std::byte* c_ = nullptr;
};

}  // namespace

void Multiply(Call call, const Operand& c, const Operand& a, const Operand& b, const Operand& given_bias,
              const AscendC::MmadParams& params, Product product) {
  constexpr int64_t kLargest = 4095;
  if (kFp4.Has(a.dtype)) product = Product::kScaled;
  Multiplication work(call, a.dtype, b.dtype, params, product);
  if (!work.RunsOn(CoreKind::kCube) || params.m == 0 || params.n == 0 || params.k == 0) return;
  work.RequireDTypes(c.dtype);
  const bool from_zero = params.cmatrixInitVal && !params.isBias;
  Operand bias = given_bias;
  if (!bias.is_set() && !from_zero && params.cmatrixSource) bias = {UbRef{BaseOf(Space::kBias)}, c.dtype};
  if (!work.IsIn("C", c, {Space::kL0C}) || !work.IsIn("A", a, {Space::kL0A}) || !work.IsIn("B", b, {Space::kL0B}) ||
      (bias.is_set() && !work.IsIn("bias", bias, {Space::kBias, Space::kL0C})) ||
      !work.InRange("m", params.m, 0, kLargest) || !work.InRange("n", params.n, 0, kLargest) ||
      !work.InRange("k", params.k, 0, kLargest)) {
    return;
  }
  if (product == Product::kScaled && params.k % 64 != 0)
    return work.Report(FaultKind::kParamRange,
                       fmt::format("{}'s k is {}, which is not a multiple of 64", call.api, params.k),
                       "pad K with zeros");
  if (params.unitFlag != 0) work.InRange("unitFlag", params.unitFlag, 2, 3);
  // A bias in L0C only says that the sum goes on.
  const bool accumulates = bias.is_set() ? bias.space() == Space::kL0C : !from_zero;
  Mmad command{.site = call.site,
               .api = call.api,
               .dtype = a.dtype,
               .hf32 = a.dtype == DType::kF32 && work.state.dma.cube.hf32,
               .accumulates = accumulates,
               .m = params.m,
               .n = params.n,
               .k = static_cast<uint16_t>(product == Product::kSparse ? CeilDiv(params.k, 2) : params.k)};
  if (!work.Find(c, a, b, accumulates ? Operand() : bias, command)) return;
  command.unit_flag =
      work.state.sums.BeginMmad(work, command.c, RoundUp(params.m, kSide), params.unitFlag, accumulates);
  {
    const PipeWork pipe(work.core, Pipe::kCube);
    work.core.Emit(command);
    if (!work.core.rehearsing) {
      work.Compute(accumulates);
      work.NoteJunk(command.c);
    }
  }
  work.state.sums.EndMmad(work, command.unit_flag);
}

}  // namespace aicsim::isa::cube
