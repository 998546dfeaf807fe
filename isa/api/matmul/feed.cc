#include "isa/api/matmul/feed.h"

#include <algorithm>

namespace aicsim::isa::cube {
namespace {

// The rows of a strip in L1.
int64_t HeightOf(bool along_k, int64_t lines, int64_t depth, DType dtype) {
  return along_k ? RoundUp(lines, kSide) : RoundUp(depth, SquareOf(dtype));
}

Operand Retyped(Operand operand, DType dtype) {
  operand.dtype = dtype;
  return operand;
}

void CopyRow(Call call, const Operand& to, const Operand& from, int64_t bytes) {
  RowsToStrips(call, to, Retyped(from, DType::kU8), {1, 1, static_cast<uint32_t>(bytes), 0, 0, 1, 1, 0});
}

}  // namespace

void Feed::CopyOperand(int side, const Shelves::Chunk& chunk, LocalBytes slot) {
  const Call call = job_.call;
  const Source& source = problem_.inputs[side];
  const DType dtype = recipe_.inputs[side].dtype;
  const Operand to(UbRef{slot.address}, dtype);
  if (source.is_scalar) return FillBlocks(call, to, 1, slot.size / kBlockBytes, 0, source.bits);
  if (callbacks_.in[side] != nullptr) {
    const AscendC::LocalTensor<int8_t> tensor(
        {slot.size, slot.address, nullptr, static_cast<uint8_t>(AscendC::TPosition::A1)});
    const int line = chunk.first_line / BaseLines(problem_.tiling, side);
    const int along = chunk.first_k / problem_.tiling.baseK;
    if (side == 0) return callbacks_.in[0](tensor, chunk.source, line, along, chunk.lines, chunk.depth, problem_.user);
    return callbacks_.in[1](tensor, chunk.source, along, line, chunk.depth, chunk.lines, problem_.user);
  }

  const bool along_k = RunsAlongK(recipe_, problem_, side);
  const int64_t first_k = StoredDepth(recipe_, side, chunk.first_k);
  const int64_t depth = StoredDepth(recipe_, side, chunk.depth);
  const int64_t whole_depth = StoredDepth(recipe_, side, source.whole_depth);
  const auto [row, column] = along_k ? std::pair(chunk.first_line, first_k) : std::pair(first_k, chunk.first_line);
  const auto [rows, columns] = along_k ? std::pair(chunk.lines, depth) : std::pair(depth, chunk.lines);
  const int64_t height = HeightOf(along_k, chunk.lines, Padded(depth), dtype);
  const int64_t strips = CeilDiv(columns, C0(dtype));
  if (recipe_.inputs[side].format == CubeFormat::NZ) {
    const int64_t whole = RoundUp(along_k ? source.whole_lines : whole_depth, kSide);
    CopyBursts(call, to, source.at.Plus((column / C0(dtype) * whole + row) * kBlockBytes),
               {strips, rows, whole - rows, height - rows});
  } else {
    const int64_t pitch = along_k ? whole_depth : source.whole_lines;
    const int64_t packed = Bits(dtype) == 4 ? 2 : 1;
    const int64_t at_once = pitch / packed > UINT16_MAX && !Checks(call).chip().newer_cube ? 1 : rows;
    for (int64_t done = 0; done < rows; done += at_once) {
      RowsToStrips(call, to.Plus(done * kBlockBytes),
                   source.at.Plus(BytesOfElements((row + done) * pitch + column, dtype)),
                   {1, static_cast<uint16_t>(at_once), static_cast<uint32_t>(CeilDiv(columns, packed)), 0,
                    static_cast<uint64_t>(pitch / packed), static_cast<uint16_t>(height), 1, 0});
    }
  }
  if (Padded(depth) == depth) return;
  const Operand zeros = Retyped(to, DType::kU16);
  if (along_k) {
    FillBlocks(call, zeros.Plus(strips * height * kBlockBytes), 1, (Padded(depth) / C0(dtype) - strips) * height, 0, 0);
  } else {
    FillBlocks(call, zeros.Plus(rows * kBlockBytes), strips, height - rows, rows, 0);
  }
}

// A pair of scales is copied as one element. In L1, the pairs of 16 lines make a block, and blocks follow along K.
void Feed::CopyScales(int input, const Shelves::Chunk& chunk, const Operand& to) {
  const Source& source = problem_.inputs[input];
  const Operand from = Retyped(source.at, DType::kU16);
  const int64_t first = chunk.first_k / kScaledDepth;
  const auto pairs = static_cast<uint16_t>(CeilDiv(chunk.depth, kScaledDepth));
  const auto lines = static_cast<uint32_t>(chunk.lines);
  const int64_t whole = CeilDiv(source.whole_depth, kScaledDepth);
  if (recipe_.inputs[input].format == CubeFormat::NZ) {
    CopyBursts(job_.call, to, from.Plus((chunk.first_line / kSide * whole + first) * kBlockBytes),
               {CeilDiv(lines, kSide), pairs, whole - pairs, 0});
  } else if (RunsAlongK(recipe_, problem_, input)) {
    ColumnsToStrips(job_.call, to, from.Plus(2 * (chunk.first_line * whole + first)),
                    {1, pairs, lines, 0, static_cast<uint64_t>(whole), pairs, 1, 0});
  } else {
    RowsToStrips(job_.call, to, from.Plus(2 * (first * source.whole_lines + chunk.first_line)),
                 {1, pairs, lines, 0, static_cast<uint64_t>(source.whole_lines), pairs, 1, 0});
  }
}

// They lie in strips that are eight bytes wide.
void Feed::CopyIndices(const Shelves::Chunk& chunk, const Operand& to) {
  constexpr int64_t kLinesOfBlock = kBlockBytes / 8;
  const Source& source = problem_.inputs[kIndices];
  const int64_t whole = RoundUp(source.whole_lines, kSide) / kLinesOfBlock;
  const int64_t height = RoundUp(chunk.lines, kSide) / kLinesOfBlock;
  const int64_t first = chunk.first_k / kIndexedDepth * whole + chunk.first_line / kLinesOfBlock;
  CopyBursts(job_.call, to, source.at.Plus(first * kBlockBytes),
             {CeilDiv(chunk.depth, kIndexedDepth), height, whole - height, 0});
}

// Gives the slot that holds a chunk, and fills one if none does.
Shelves::Slot& Feed::Fetch(int input, int64_t first_k, const Shelves::Slot* kept) {
  const Source& source = problem_.inputs[input];
  const int side = SideOf(input);
  const Shelves::Chunk chunk{source.version,
                             recipe_.inputs[input].is_shared ? 0 : job_.client,
                             source.at.gm.pointer,
                             place_.first[side],
                             place_.lines[side],
                             first_k,
                             std::min(shelves_.chunk_depth(input), problem_.depth - first_k)};
  if (Shelves::Slot* known = shelves_.Find(input, chunk)) return *known;
  Shelves::Slot& slot = shelves_.Assign(job_.call, input, chunk, kept);
  const Use use(job_.call, slot.bytes, Pipe::kMte2, Pipe::kMte1);
  if (input <= kB) {
    CopyOperand(input, chunk, slot.bytes);
  } else if (input == kIndices) {
    CopyIndices(chunk, {UbRef{slot.bytes.address}, DType::kU8});
  } else {
    CopyScales(input, chunk, {UbRef{slot.bytes.address}, DType::kU16});
  }
  return slot;
}

// It waits for all the inputs before the first load, and hands their slots back after the last, as the vendor's
// timings show. With the first block of a chunk, it starts to fetch the next chunk.
void Feed::Load(int64_t k, int64_t depth, LocalBytes l0a, LocalBytes l0b) {
  Shelves::Slot* slots[kInputCount] = {};
  for (int input = 0; input < kInputCount; ++input) {
    if (IsCached(input)) slots[input] = &Fetch(input, k - k % shelves_.chunk_depth(input), nullptr);
  }
  Held held[kInputCount];
  std::optional<Use> uses[kInputCount];
  for (int input = 0; input < kInputCount; ++input) {
    const Source& source = problem_.inputs[input];
    held[input] = {source.at, source.whole_lines, source.whole_depth, place_.first[SideOf(input)], k};
    if (slots[input] == nullptr) continue;
    Shelves::Slot& slot = *slots[input];
    const int64_t end_k = slot.chunk.first_k + slot.chunk.depth;
    if (k == slot.chunk.first_k && shelves_.has_spare_slot(input) && end_k < problem_.depth) Fetch(input, end_k, &slot);
    const bool is_last = k + depth >= std::min(end_k, place_.first_k + place_.depth);
    uses[input].emplace(job_.call, slot.bytes, Pipe::kMte1, is_last ? Pipe::kMte2 : Pipe::kAll);
    slot.is_unread = false;
    held[input] = {{UbRef{slot.bytes.address}, recipe_.inputs[input].dtype},
                   slot.chunk.lines,
                   slot.chunk.depth,
                   0,
                   k - slot.chunk.first_k};
  }
  LoadSide(0, held, depth, l0a);
  LoadSide(1, held, depth, l0b);
}

void Feed::LoadSide(int side, const Held (&held)[kInputCount], int64_t depth, LocalBytes l0) {
  const Held& own = held[side];
  const DType dtype = recipe_.inputs[side].dtype;
  const bool along_k = RunsAlongK(recipe_, problem_, side);
  const int64_t lines = place_.lines[side];
  const int64_t height = HeightOf(along_k, own.lines, Padded(own.depth), dtype);
  const int64_t k = StoredDepth(recipe_, side, own.k);
  const Operand from =
      own.at.Plus(((along_k ? k : own.line) / C0(dtype) * height + (along_k ? own.line : k)) * kBlockBytes);
  const Operand to(UbRef{l0.address}, dtype);
  const Use use(job_.call, l0, Pipe::kMte1, Pipe::kCube);
  if (side == 1 && recipe_.Takes(kIndices)) {
    const Held& indices = held[kIndices];
    return LoadSparse(job_.call, to, from, indices.at.Plus(indices.k / 8 * height), 0,
                      height / kSide * CeilDiv(depth, kIndexedDepth));
  }
  LoadOperand(job_.call, to, from, height, lines, Padded(depth), along_k);
  if (!recipe_.Takes(kScalesOfA + side)) return;
  const Held& scales = held[kScalesOfA + side];
  const int64_t pairs = CeilDiv(depth, kScaledDepth);
  LoadScales(job_.call, to, scales.at,
             AscendC::LoadData2DMxParams(scales.line / kSide, scales.k / kScaledDepth, CeilDiv(lines, kSide), pairs,
                                         CeilDiv(scales.depth, kScaledDepth), pairs));
}

Operand Feed::LoadBias() {
  const Operand& bias = problem_.bias;
  const int64_t bytes = BytesOfElements(place_.lines[1], bias.dtype);
  Operand from = bias.Plus(BytesOfElements(place_.first[1], bias.dtype));
  std::optional<Use> row;
  if (bias.in_gm) {
    const Operand staged(UbRef{shelves_.bias_row().address}, bias.dtype);
    row.emplace(job_.call, shelves_.bias_row(), Pipe::kMte2, Pipe::kMte1);
    CopyRow(job_.call, staged, std::exchange(from, staged), bytes);
    row.emplace(job_.call, shelves_.bias_row(), Pipe::kMte1, Pipe::kMte2);
  }
  const Operand table(UbRef{BaseOf(Space::kBias)}, SumsOf(recipe_));
  const Use use(job_.call, {table.local.address, 1}, Pipe::kMte1, Pipe::kCube);
  CopyRun(job_.call, table, from, WholeBlocks(bytes));
  return table;
}

Operand Feed::FetchQuantWords(std::optional<Use>& use) {
  const Operand from = problem_.quant_words.Plus(BytesOfElements(place_.first[1], DType::kU64));
  if (!from.in_gm) return from;
  const Operand staged(UbRef{shelves_.quant_row().address}, DType::kU64);
  use.emplace(job_.call, shelves_.quant_row(), Pipe::kMte2, Pipe::kFix);
  CopyRow(job_.call, staged, from, BytesOfElements(place_.lines[1], DType::kU64));
  use.emplace(job_.call, shelves_.quant_row(), Pipe::kFix, Pipe::kMte2);
  return staged;
}

}  // namespace aicsim::isa::cube
