// Fixpipe: takes sums out of L0C, converts them, and lays them out in GM, L1 or UB.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "isa/api/cube/work.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa::cube {
namespace {

using AscendC::CO2Layout;

struct QuantRow {
  const char* name;
  QuantMode_t mode;  // The next one takes a scale for each column, if this one takes any.
  DType from;
  DTypeSet to;
  bool on_910b;
  lanes::Rounding rounding = lanes::Rounding::kRint;
};

constexpr QuantRow kQuantRows[] = {
    {"F322F16", F322F16, DType::kF32, DType::kF16, true},
    {"F322BF16", F322BF16, DType::kF32, DType::kBF16, true},
    {"DEQF16", DEQF16, DType::kS32, DType::kF16, true},
    {"REQ8", REQ8, DType::kS32, kInts8, true},
    {"QF322B8_PRE", QF322B8_PRE, DType::kF32, kInts8, true},
    {"QS322BF16_PRE", QS322BF16_PRE, DType::kS32, DType::kBF16, false},
    {"QF322F16_PRE", QF322F16_PRE, DType::kF32, DType::kF16, false},
    {"QF322BF16_PRE", QF322BF16_PRE, DType::kF32, DType::kBF16, false},
    {"QF322F32_PRE", QF322F32_PRE, DType::kF32, DType::kF32, false},
    {"QF322FP8_PRE", QF322FP8_PRE, DType::kF32, DType::kF8E4M3, false},
    {"QF322HIF8_PRE", QF322HIF8_PRE, DType::kF32, DType::kHiF8, false, lanes::Rounding::kRound},
    {"QF322HIF8_PRE_HYBRID", QF322HIF8_PRE_HYBRID, DType::kF32, DType::kHiF8, false, lanes::Rounding::kHybrid},
};

constexpr bool IsScaled(QuantMode_t mode) { return mode >= DEQF16; }
constexpr bool ScalesColumns(QuantMode_t mode) { return IsScaled(mode) && (mode - DEQF16) % 2 == 1; }

const QuantRow* QuantRowOf(QuantMode_t mode) {
  const auto row = std::ranges::find(kQuantRows, mode - (ScalesColumns(mode) ? 1 : 0), &QuantRow::mode);
  return row != std::end(kQuantRows) ? row : nullptr;
}

// The 64 bits that say how a column is quantised.
struct QuantWord {
  float scale() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) & 0xFFFFE000); }
  int shift() const { return (bits >> 36 & 1) != 0 ? static_cast<int>(bits >> 32 & 15) + 1 : 0; }
  int offset() const { return static_cast<int>(static_cast<int64_t>(bits << 18) >> 55); }
  bool is_signed() const { return (bits >> 46 & 1) != 0; }

  uint64_t bits;
};

// Converts one row of sums at a time.
class Converter {
 public:
  Converter(const Work& work, const Unloading& params, DType to, DType from)
      : work_(work), params_(params), to_(to), from_(from) {
    const QuantRow* row = QuantRowOf(params.mode);
    const bool is_known = row != nullptr;
    if (params.mode > VQF322HIF8_PRE_HYBRID)
      NotModelled("a quantPre that takes half or gives 4- or 16-bit integers", work.call.site);
    if (is_known) work.Require(row->on_910b || work.chip().newer_cube, row->name);
    fits_ = is_known ? row->from == from && row->to.Has(to) : params.mode == NoQuant && to == from;
    if (is_known) rounding_ = row->rounding;
    if (fits_) return;
    work.Report(FaultKind::kQuantMismatch,
                fmt::format("{} goes from {} to {}, but its quantPre is {}{}", work.call.api, Name(from), Name(to),
                            ScalesColumns(params.mode) ? "V" : "", is_known ? row->name : "NoQuant"),
                "set quantPre to the mode for these types, such as F322F16: it is never deduced");
  }

  bool fits() const { return fits_; }

  // `table` is null if all columns share the call's word.
  void TakeWords(const std::byte* table, int64_t columns) {
    if (!IsScaled(params_.mode)) return;
    words_.assign(columns, {params_.scale});
    if (table != nullptr) std::memcpy(words_.data(), table, std::min(columns, params_.columns) * sizeof(QuantWord));
    const QuantWord first = words_.front();
    if (first.scale() != 0 && !std::isnormal(first.scale())) {
      work_.Report(FaultKind::kQuantMismatch, fmt::format("{}'s scale is {}", work_.call.api, first.scale()),
                   "put the bits of a normal float in the low half of the word");
    } else if (kInts8.Has(to_) && first.is_signed() != (to_ == DType::kS8)) {
      work_.Warn(FaultKind::kQuantMismatch,
                 fmt::format("{} stores {}, but bit 46 of its scale's word asks for {}", work_.call.api, Name(to_),
                             first.is_signed() ? "int8" : "uint8"),
                 "set bit 46 for int8, and clear it for uint8");
    }
  }

  // Gives the results, which may have taken the place of the sums.
  const std::byte* operator()(std::span<float> sums, int64_t first_column) {
    if (params_.relu) {
      for (float& sum : sums)
        sum = std::bit_cast<int32_t>(sum) < 0 && (from_ == DType::kS32 || !std::isnan(sum)) ? 0 : sum;
    }
    results_.resize(sums.size_bytes());
    for (size_t i = 0; !words_.empty() && i < sums.size(); ++i) {
      const QuantWord word = words_[first_column + i];
      sums[i] = word.scale() * (from_ == DType::kF32 ? sums[i] : Shifted(std::bit_cast<int32_t>(sums[i]), word));
      if (kInts8.Has(to_)) results_[i] = ToByte(sums[i], word);
    }
    if (Bits(to_) == 32) return std::as_bytes(sums).data();
    if (!kInts8.Has(to_))
      lanes::Convert(lanes::ConversionUnder({work_.core.control}, to_, DType::kF32, rounding_), results_.data(),
                     sums.data(), sums.size());
    return results_.data();
  }

 private:
  float Shifted(int32_t sum, QuantWord word) const {
    const bool shifts = word.shift() != 0 && !work_.chip().newer_cube;
    return static_cast<float>(shifts ? std::clamp(sum >> word.shift(), INT16_MIN, INT16_MAX) : sum);
  }

  static std::byte ToByte(float value, QuantWord word) {
    constexpr float kNoFraction = 0x1.8p23F;  // A sum with it is rounded to a whole number, with ties to even.
    const int rounded =
        std::isnan(value) ? 0 : static_cast<int>(std::clamp(value, -256.0F, 255.0F) + kNoFraction - kNoFraction);
    return static_cast<std::byte>(
        std::clamp(rounded + word.offset(), word.is_signed() ? -128 : 0, word.is_signed() ? 127 : 255));
  }

  const Work& work_;
  const Unloading& params_;
  const DType to_, from_;
  lanes::Rounding rounding_ = lanes::Rounding::kRint;
  bool fits_ = false;
  std::vector<QuantWord> words_;
  std::vector<std::byte> results_;
};

// A part of the matrix that one command stores.
struct Piece {
  int64_t first_row, rows, first_column, columns;
  int64_t strip_columns;  // Of the destination, if it is in strips.
  int64_t offset_bytes;
  int vector_core;
  bool is_alongside = false;
};

Region SumsOf(const Unloading& params, const Piece& piece) {
  return Strided(((piece.rows - 1) * params.source_row_step + 1) * kSumRowBytes,
                 {Along(CeilDiv(piece.columns, kSide), params.source_strip_rows * kSumRowBytes),
                  Along(params.matrices, params.source_matrix_bytes)});
}

void ReportJunk(const Work& work, const Sums::Junk& junk) {
  work.core.Report({FaultKind::kUninitRead,
                    work.call.site,
                    fmt::format("{} stores sums that are made of unwritten bytes", work.call.api),
                    junk.is_in_first
                        ? "give the Mmad only the k that was copied, or fill the rest of A and B with zeros"
                        : "if anything reads them, store only the rows and columns that were copied",
                    {{junk.site, junk.is_in_first ? "unwritten bytes along K go into the sums here"
                                                  : "unwritten rows of A or columns of B are multiplied here"}},
                    junk.is_in_first ? Severity::kError : Severity::kWarning});
}

// `scales` is where a scale for each column lies, if the mode takes them.
void UnloadPiece(Call call, const Operand& to, const Operand& from, const Unloading& params, const Piece& piece,
                 const std::byte* scales) {
  const int64_t strip_bytes = params.source_strip_rows * kSumRowBytes;
  Mover mover(call, to.Plus(piece.offset_bytes),
              from.Plus(piece.first_column / kSide * strip_bytes + piece.first_row * kSumRowBytes));
  if (!mover) return;
  Converter convert(mover, params, to.dtype, from.dtype);
  const int64_t element = Bytes(to.dtype);
  const int64_t stride = params.destination_stride * element;
  const Region::Axis matrices = Along(params.matrices, params.destination_matrix_stride * element);
  // A row is stored in runs, which are a step apart.
  int64_t run = piece.columns * element;
  int64_t row_step = stride;
  Region written = Strided(run, {Along(piece.rows, stride), matrices});
  if (params.layout != CO2Layout::ROW_MAJOR) {
    row_step = run = (params.layout == CO2Layout::NZ ? piece.strip_columns : 1) * element;
    written = Strided(piece.rows * run, {Along(piece.columns * element / run, stride), matrices});
  }
  mover.vector_core = piece.vector_core;
  mover.copy.is_alongside = piece.is_alongside;
  mover.CheckOverlap(written);
  if (!convert.fits() || !mover.Issue(written, SumsOf(params, piece))) return;
  convert.TakeWords(scales, piece.first_column + piece.columns);
  std::vector<float> sums(RoundUp(piece.columns, kSide));
  // Padding may go on to UB and L1, where kernels leave it unused.
  std::optional<Sums::Junk> junk = mover.state.sums.JunkIn({static_cast<uint32_t>(mover.copy.source.address), 1});
  if (junk && !junk->is_in_first && !to.in_gm) junk.reset();
  for (int64_t matrix = 0; matrix < params.matrices; ++matrix) {
    for (int64_t row = 0; row < piece.rows; ++row) {
      const std::byte* source =
          mover.from + matrix * params.source_matrix_bytes + row * params.source_row_step * kSumRowBytes;
      for (size_t column = 0; column < sums.size(); column += kSide, source += strip_bytes)
        std::memcpy(&sums[column], source, kSumRowBytes);
      if (junk && std::any_of(sums.begin(), sums.begin() + piece.columns, [](float sum) { return std::isnan(sum); }))
        ReportJunk(mover, *std::exchange(junk, std::nullopt));
      const std::byte* results = convert(std::span(sums).first(piece.columns), piece.first_column);
      std::byte* at = mover.to + matrix * matrices.stride_bytes + row * row_step;
      for (int64_t done = 0; done < piece.columns * element; done += run, at += stride)
        mover.Store(at, results + done, run);
    }
  }
}

// A held call runs again from its stack, so these cannot be on the heap. One that is not needed has no columns.
std::array<Piece, 2> PiecesOf(const Work& work, const Unloading& params, DType to) {
  const bool in_strips = params.layout == CO2Layout::NZ;
  const int64_t strip = Bits(to) == 8 ? 2 * kSide : params.splits_channels && to == DType::kF32 ? kSide / 2 : kSide;
  Piece whole{
      0, params.rows,       0, in_strips ? RoundUp(params.columns, std::min(strip, kSide)) : params.columns, strip,
      0, params.vector_core};
  if (params.split != 0) {
    if (params.split == 1 ? whole.rows % 2 != 0 : whole.columns % (2 * kSide) != 0) {
      work.Report(FaultKind::kParamRange,
                  fmt::format("{} cannot split {} by {} sums between two vector cores", work.call.api, whole.rows,
                              whole.columns),
                  "make mSize even for dualDstCtl 1, or nSize a multiple of 32 for 2");
      return {};
    }
    whole.vector_core = 0;
    (params.split == 1 ? whole.rows : whole.columns) /= 2;
    Piece second = whole;
    (params.split == 1 ? second.first_row : second.first_column) = params.split == 1 ? whole.rows : whole.columns;
    second.vector_core = 1;
    second.is_alongside = true;
    return {whole, second};
  }
  if (!in_strips || whole.columns % strip == 0) return {whole};
  // Bytes merge into strips of 32 columns, and an odd last strip stays 16 wide.
  whole.columns -= kSide;
  const Piece last{
      0, whole.rows, whole.columns, kSide, kSide, whole.columns / strip * params.destination_stride, whole.vector_core};
  return {whole, last};
}

}  // namespace

DType ResultOf(QuantMode_t mode, DType sums, DType usual) {
  const QuantRow* row = QuantRowOf(mode);
  if (row == nullptr || row->to.Has(usual)) return row == nullptr ? sums : usual;
  int dtype = 0;
  while (!row->to.Has(static_cast<DType>(dtype))) ++dtype;
  return static_cast<DType>(dtype);
}

void TakeMatrices(const Checks& checks, Unloading& params) {
  const AscendC::Nz2NdParams& matrices = checks.state.dma.cube.matrices;
  params.matrices = matrices.ndNum;
  params.source_matrix_bytes = matrices.srcNdStride * kSumRowBytes * (checks.chip().newer_cube ? 1 : kSide);
  params.destination_matrix_stride = matrices.dstNdStride;
}

Unloading UnloadingOf(CO2Layout layout, DType to, const AscendC::FixpipeParamsV220& p) {
  Unloading all{layout,     p.mSize,     p.nSize,  p.srcStride, p.dstStride,
                p.quantPre, p.deqScalar, p.reluEn, p.unitFlag,  p.isChannelSplit};
  if (layout == CO2Layout::NZ) {
    all.destination_stride *= C0(to);
  } else {
    all.matrices = p.ndNum;
    all.source_matrix_bytes = p.srcNdStride * kSide * kSumRowBytes;
    all.destination_matrix_stride = p.dstNdStride;
  }
  return all;
}

void Unload(Call call, const Operand& to, const Operand& from, const Unloading& given, const Operand& scales) {
  const Work work(call);
  Unloading params = given;
  if (!work.RunsOn(CoreKind::kCube) || params.rows * params.columns * params.matrices == 0) return;
  if (!work.IsIn("source", from, {Space::kL0C}) || !work.InRange("nSize", params.columns, 0, 4095)) return;
  if (params.layout == CO2Layout::COLUMN_MAJOR) work.Require(work.chip().newer_cube, "Fixpipe with CFG_COLUMN_MAJOR");
  if (params.unmodelled != nullptr)
    NotModelled(fmt::format("{} with {}", call.api, params.unmodelled).c_str(), call.site);
  if (Bits(to.dtype) < 8) NotModelled("Fixpipe to 4-bit elements", call.site);
  if (to.space() != Space::kUb) params.split = 0;
  if (params.unit_flag != 0) work.InRange("unitFlag", params.unit_flag, 2, 3);

  const std::byte* table = nullptr;
  if (ScalesColumns(params.mode)) {
    const Operand buffer(UbRef{BaseOf(Space::kFixpipe) + (scales.is_set() ? 0 : work.state.dma.cube.scales_offset)},
                         DType::kU64);
    Region words = Strided(params.columns * sizeof(QuantWord));
    if (scales.is_set()) {
      // The vendor's routine moves the words on in parts, so they need not fit the fixpipe buffer.
      if (!work.IsIn("scales", scales, {Space::kL1})) return;
      const int64_t room = work.core.bytes_of(Space::kFixpipe);
      Mover(call, buffer, scales).Issue(Strided(std::min<int64_t>(words.run_bytes, room)), words);
      work.core.Emit(Sync{.site = call.site, .pipe = Pipe::kFix, .origin = Sync::Origin::kLibrary});
    }
    if ((table = work.Locate("source", scales.is_set() ? scales : buffer, words, 1)) == nullptr) return;
  }
  const Piece whole{.rows = params.rows, .columns = params.columns};
  const LocalBytes sums{from.local.address, static_cast<uint32_t>(ExtentOf(SumsOf(params, whole)).high)};
  work.state.sums.BeginFixpipe(work, sums, params.columns > kSide ? params.source_strip_rows : 0,
                               CeilDiv(params.rows, kSide) * CeilDiv(params.columns, kSide) * params.matrices,
                               params.unit_flag);
  for (const Piece& piece : PiecesOf(work, params, to.dtype)) {
    if (piece.columns != 0) UnloadPiece(call, to, from, params, piece, table);
  }
  work.state.sums.EndFixpipe(work, sums, params.unit_flag);
}

void Unload(Call call, const Operand& to, const Operand& from, const AscendC::DataCopyCO12DstParams& p) {
  const Checks checks(call);
  const CubeModes& modes = checks.state.dma.cube;
  Unloading all{p.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ,
                p.mSize,
                p.nSize,
                p.srcStride,
                p.dstStride * (p.nz2ndEn ? 1 : C0(to.dtype)),
                p.quantPre,
                modes.scale,
                p.reluPre != 0,
                p.unitFlag,
                p.channelSplit};
  if (p.nz2ndEn) TakeMatrices(checks, all);
  if (p.reluPre > 1 || p.clipReluPre != 0 || p.eltWiseOp != 0)
    all.unmodelled = "a leaky or clipped ReLU or an element-wise operation";
  Unload(call, to, from, all);
}

}  // namespace aicsim::isa::cube
