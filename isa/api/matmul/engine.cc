#include "isa/api/matmul/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/api/matmul/feed.h"
#include "isa/api/matmul/rules.h"
#include "isa/api/matmul/use.h"

namespace aicsim::isa::cube {
namespace {

using AscendC::CO2Layout;

// The scalar instructions that the vendor's class runs for each Mmad, beyond its calls. They are fitted to the scalar
// times that it has published.
uint64_t InstructionsForEachMmad(const Recipe& recipe) {
  if (recipe.fixed.baseM > 0) return 270;
  return recipe.config().doMultiDataLoad || recipe.config().doSpecialMDL ? 450 : 830;
}

// One of a memory's halves in turn, if the tiling asks for two buffers and they fit.
LocalBytes BufferOf(Space space, int64_t bytes, int32_t buffers, uint64_t turn) {
  const uint32_t half = Core::Running().bytes_of(space) / 2;
  return BytesAt(BaseOf(space) + (buffers > 1 && bytes <= half ? turn % 2 * half : 0), bytes);
}

// The types decide whether it is scaled, and the kernel's calls by what.
QuantMode_t ModeOf(const Recipe& recipe, const Job& job) {
  const Problem& problem = job.problem;
  const DType to = job.output.to.dtype;
  const bool from_integers = SumsOf(recipe) == DType::kS32;
  const bool needs_scale = Bits(to) == 8 || (from_integers && to != DType::kS32);
  const bool has_scale = problem.has_quant_word || problem.quant_words.is_set();
  if (needs_scale && !has_scale) {
    FailMatmul(job.call, fmt::format("has no scale to turn sums of {} into {}", Name(SumsOf(recipe)), Name(to)),
               "call SetQuantScalar or SetQuantVector first");
  }
  if (!needs_scale && (!has_scale || from_integers || Bits(recipe.inputs[kA].dtype) != 8))
    return to == DType::kF16 ? F322F16 : to == DType::kBF16 ? F322BF16 : NoQuant;
  const bool is_byte = kInts8.Has(to);
  const QuantMode_t mode = from_integers        ? (is_byte             ? REQ8
                                                   : to == DType::kF16 ? DEQF16
                                                                       : QS322BF16_PRE)
                           : is_byte            ? QF322B8_PRE
                           : to == DType::kF16  ? QF322F16_PRE
                           : to == DType::kBF16 ? QF322BF16_PRE
                           : to == DType::kF32  ? QF322F32_PRE
                           : to == DType::kHiF8 ? QF322HIF8_PRE
                                                : QF322FP8_PRE;
  return static_cast<QuantMode_t>(mode + (problem.quant_words.is_set() ? 1 : 0));
}

// One Fixpipe feeds both UBs only if the halves are equal and need no conversion.
void UnloadHalves(Call call, const Operand& to, const Operand& sums, Unloading params, const Operand& words, int side) {
  int64_t& lines = side == 0 ? params.rows : params.columns;
  const int64_t first = FirstHalf(side, lines);
  const int64_t second = lines - first;
  if (first == second && params.mode == NoQuant) {
    params.split = 1 + side;
    return Unload(call, to, sums, params);
  }
  lines = std::min(lines, first);
  params.vector_core = 0;
  Unload(call, to, sums, params, words);
  lines = std::max<int64_t>(second, 0);
  params.vector_core = 1;
  params.unit_flag = 0;
  Unload(call, to, sums.Plus((side == 0 ? first : first / kSide * params.source_strip_rows) * kSumRowBytes), params,
         side == 0 || !words.is_set() ? words : words.Plus(BytesOfElements(first, DType::kU64)));
}

AscendC::DataCopyOutParams CopyOutParams(const Job& job, const Place& place, const Unloading& params,
                                         const Footprint& footprint, const Operand& words) {
  constexpr int64_t kBlocksOfRow = kSumRowBytes / kBlockBytes;
  const int64_t gap_blocks = BytesOfElements(footprint.stride - footprint.run, job.output.to.dtype) / kBlockBytes;
  AscendC::DataCopyOutParams told;
  told.cBurstNum = CeilDiv(params.columns, kSide);
  told.burstLen = params.rows * kBlocksOfRow;
  told.srcStride = (params.source_strip_rows - params.rows) * kBlocksOfRow;
  told.dstStride = params.layout == CO2Layout::NZ ? gap_blocks : footprint.stride;
  told.oriNSize = params.columns;
  told.quantScalar = params.scale;
  told.cbufWorkspaceAddr = words.is_set() ? OffsetOf(words.local.address) : 0;
  told.curM = place.first[0] / job.problem.tiling.baseM;
  told.curN = place.first[1] / job.problem.tiling.baseN;
  return told;
}

}  // namespace

// A place that overwrites no awaited sums of the other client's, nor of this client's other objects if it spares those.
std::optional<LocalBytes> Engine::FreeTile(const Job& job, bool spares_own) const {
  const auto is_free = [&](LocalBytes bytes) {
    return std::ranges::none_of(tiles_, [&](const Tile& tile) {
      return tile.is_awaited && tile.bytes.Overlaps(bytes) &&
             (tile.client != job.client || (spares_own && tile.owner != job.owner));
    });
  };
  LocalBytes bytes = BufferOf(Space::kL0C, SumBytes(job.problem.tiling), job.problem.tiling.dbL0C, blocks_);
  if (is_free(bytes)) return bytes;
  const uint32_t end = BaseOf(Space::kL0C) + Core::Running().bytes_of(Space::kL0C);
  for (bytes.address = BaseOf(Space::kL0C); bytes.address + bytes.size <= end; bytes.address += bytes.size) {
    if (is_free(bytes)) return bytes;
  }
  return std::nullopt;
}

bool Engine::HasRoomFor(const Job& job) const {
  return (job.kind != Job::Kind::kBlock && job.kind != Job::Kind::kAll) || job.adds || FreeTile(job, false);
}

// A block that nobody takes would leave its unit flag set. The other blocks then do without theirs.
template <class Test>
void Engine::Release(Test test) {
  if (std::ranges::any_of(tiles_, [&](const Tile& tile) { return tile.is_flagged && test(tile); })) {
    ClearUnitFlags({});
    for (Tile& tile : tiles_) tile.is_flagged = false;
  }
  for (Tile& tile : tiles_) tile.is_awaited &= !test(tile);
}

void Engine::Forget(int client) {
  Release([&](const Tile& tile) { return tile.client == client; });
}

// An object that has no sums waiting adds to those of the object before it.
Engine::Tile& Engine::TileFor(const Job& job) {
  LocalBytes bytes = BytesAt(BaseOf(Space::kL0C), SumBytes(job.problem.tiling));
  if (job.kind == Job::Kind::kBlock && job.output.to.is_set()) {
    bytes.address = job.output.to.local.address;
  } else if (job.adds) {
    const Tile* earlier = nullptr;
    for (const Tile& tile : tiles_) {
      if (tile.client != job.client) continue;
      earlier = &tile;
      if (tile.owner == job.owner && tile.is_awaited) break;
    }
    if (earlier == nullptr)
      FailMatmul(job.call, "has no earlier sums to add to", "leave enPartialSum false for the first part of K");
    bytes.address = earlier->bytes.address;
  } else {
    const std::optional<LocalBytes> apart = FreeTile(job, true);
    bytes = apart ? *apart : FreeTile(job, false).value_or(bytes);
    ++blocks_;
  }
  const auto is_replaced = [&](const Tile& tile) { return tile.bytes.Overlaps(bytes) || tile.IsOf(job); };
  Release(is_replaced);
  std::erase_if(tiles_, is_replaced);
  return tiles_.emplace_back(Tile{job.owner, job.client, bytes});
}

void Engine::Compute(const Recipe& recipe, const Callbacks& callbacks, const Job& job, const Place& place) {
  const Checks checks(job.call);
  const Problem& problem = job.problem;
  const AscendC::tiling::TCubeTiling& tiling = problem.tiling;
  const Operand given = job.kind == Job::Kind::kBlock ? job.output.to : Operand();
  Tile& tile = TileFor(job);
  const LocalBytes sums = tile.bytes;
  // Only a single Fixpipe of the class's own can take the flag.
  const bool unit_flag = tile.is_flagged = recipe.config().enUnitFlag && !given.is_set() && callbacks.out == nullptr &&
                                           !(HalvesBlocks(recipe) && IsUb(recipe.result.position));
  Feed feed(recipe, callbacks, job, place, shelves_);
  CubeModes& modes = checks.state.dma.cube;
  const CubeModes before = modes;
  if (problem.hf32) modes.hf32 = true, modes.hf32_ties_away = problem.hf32_ties_away;
  for (int64_t k = place.first_k, end = k + place.depth; k < end; k += tiling.baseK, ++loads_) {
    checks.core.scalar_work.counts[static_cast<int>(ScalarClass::kSimple)] += InstructionsForEachMmad(recipe);
    const int64_t depth = std::min<int64_t>(tiling.baseK, end - k);
    const bool is_last = k + depth == end;
    const LocalBytes l0a = BufferOf(Space::kL0A, OperandBytes(recipe, tiling, 0), tiling.dbL0A, loads_);
    const LocalBytes l0b = BufferOf(Space::kL0B, OperandBytes(recipe, tiling, 1), tiling.dbL0B, loads_);
    feed.Load(k, depth, l0a, l0b);
    const Operand a(UbRef{l0a.address}, recipe.inputs[kA].dtype);
    const Operand b(UbRef{l0b.address}, recipe.inputs[kB].dtype);
    const bool has_bias = k == 0 && !job.adds && problem.bias.is_set();
    const Operand bias = has_bias ? feed.LoadBias() : Operand();
    const Use a_use(job.call, l0a, Pipe::kCube, Pipe::kMte1);
    const Use b_use(job.call, l0b, Pipe::kCube, Pipe::kMte1);
    std::optional<Use> bias_use;
    if (has_bias) bias_use.emplace(job.call, LocalBytes{bias.local.address, 1}, Pipe::kCube, Pipe::kMte1);
    const Use sum_use(job.call, sums, Pipe::kCube, is_last && !unit_flag ? Pipe::kFix : Pipe::kAll);
    // One row would mean another layout of A.
    AscendC::MmadParams params(std::max<int64_t>(place.lines[0], 2), place.lines[1], feed.Padded(depth), 0, false,
                               k == place.first_k && !job.adds);
    if (unit_flag) params.unitFlag = is_last ? 3 : 2;
    if (CeilDiv(params.m, kSide) * CeilDiv(params.n, kSide) < 10) Drain(job.call, Pipe::kCube);
    const Call call{tiling.depthAL1CacheUB == kOwnSearch ? kOwnSearchName : job.call.api, job.call.site};
    Multiply(call, {UbRef{sums.address, given.local.buffer}, SumsOf(recipe)}, a, b, bias, params,
             recipe.Takes(kScalesOfA) ? Product::kScaled
             : recipe.Takes(kIndices) ? Product::kSparse
                                      : Product::kPlain);
  }
  modes = before;
}

void Engine::Store(const Recipe& recipe, const Callbacks& callbacks, const Job& job, const Place& place) {
  const Checks checks(job.call);
  const Output& output = job.output;
  const auto tile = std::ranges::find_if(tiles_, [&](const Tile& other) { return other.IsOf(job); });
  if (tile == tiles_.end()) {
    FailMatmul(job.call, "comes after another product has overwritten its sums in L0C",
               "take each block before another Matmul object computes");
  }
  tile->is_awaited = job.keeps;
  const bool unit_flag = std::exchange(tile->is_flagged, false);
  const CubeFormat format = recipe.result.format;
  const Footprint footprint = FootprintOf(recipe, output, place);
  const Unloading params{.layout = format == CubeFormat::NZ             ? CO2Layout::NZ
                                   : format == CubeFormat::COLUMN_MAJOR ? CO2Layout::COLUMN_MAJOR
                                                                        : CO2Layout::ROW_MAJOR,
                         .rows = place.lines[0],
                         .columns = place.lines[1],
                         .source_strip_rows = RoundUp(place.lines[0], kSide),
                         .destination_stride = footprint.stride,
                         .mode = ModeOf(recipe, job),
                         .scale = job.problem.quant_word,
                         .relu = recipe.config().enableRelu,
                         .unit_flag = static_cast<uint8_t>(unit_flag ? 3 : 0),
                         .splits_channels = recipe.config().isEnableChannelSplit,
                         .vector_core = output.vector_core};
  std::optional<Use> words_use;
  const Operand words = params.mode >= DEQF16 && job.problem.quant_words.is_set()
                            ? Feed(recipe, callbacks, job, place, shelves_).FetchQuantWords(words_use)
                            : Operand();
  const Operand to = output.to.Plus(BytesOfElements(footprint.offset, output.to.dtype));
  const Operand sums(UbRef{tile->bytes.address}, SumsOf(recipe));
  // An earlier store may have written the same bytes.
  if (output.is_sequential || job.kind == Job::Kind::kStore || place.first[0] + place.first[1] + place.first_k == 0 ||
      recipe.config().isPartialOutput)
    Drain(job.call, Pipe::kFix);
  const Use use(job.call, tile->bytes, Pipe::kFix, unit_flag ? Pipe::kAll : Pipe::kCube);
  const uint64_t control = checks.core.control;
  if (output.atomic != 0)
    SetDmaAtomic(AtomicMode::kOps[(output.atomic - 1) % AtomicMode::kOps.size()], to.dtype, job.call.site);
  if (callbacks.out != nullptr && to.in_gm) {
    const AscendC::DataCopyOutParams told = CopyOutParams(job, place, params, footprint, words);
    const AscendC::LocalTensor<int8_t> tensor(
        {tile->bytes.size, tile->bytes.address, nullptr, static_cast<uint8_t>(AscendC::TPosition::CO1)});
    callbacks.out(to.gm.pointer, tensor, &told, job.problem.user);
  } else if (output.halved_side >= 0) {
    UnloadHalves(job.call, to, sums, params, words, output.halved_side);
  } else {
    Unload(job.call, to, sums, params, words);
  }
  checks.core.control = control;
}

void Engine::Run(const Recipe& recipe, const Callbacks& callbacks, const Job& job) {
  const Checks checks(job.call);
  if (job.kind == Job::Kind::kFence) {
    checks.Hand(Pipe::kMte2, Pipe::kFix);
    return checks.Hand(Pipe::kCube, Pipe::kFix);
  }
  if (job.kind == Job::Kind::kRelease) return Release([&](const Tile& tile) { return tile.IsOf(job); });
  // The kernel's own Mmads may still be reading L0.
  if (std::exchange(is_settled_, false)) checks.Hand(Pipe::kCube, Pipe::kMte1);
  if (job.kind != Job::Kind::kStore || job.problem.quant_words.in_gm) shelves_.Arrange(recipe, callbacks, job);
  if (job.kind == Job::Kind::kBlock) return Compute(recipe, callbacks, job, job.place);

  const bool to_l1 = LiesIn(job.output.to, Space::kL1);
  if (to_l1) checks.Hand(Pipe::kMte1, Pipe::kFix);
  if (job.kind == Job::Kind::kStore) {
    Store(recipe, callbacks, job, job.place);
  } else {
    const Walk walk(recipe, job.problem);
    for (int64_t index = walk.From(0); index < walk.end(); index = walk.From(index + 1)) {
      const Place place = walk.At(index);
      Compute(recipe, callbacks, job, place);
      Store(recipe, callbacks, job, place);
    }
  }
  if (to_l1) checks.Hand(Pipe::kFix, Pipe::kMte1);
}

void Engine::Settle(Call call) {
  if (std::exchange(is_settled_, true)) return;
  const Checks checks(call);
  for (const Pipe pipe : {Pipe::kMte2, Pipe::kMte1, Pipe::kCube})
    checks.state.sums.Await(checks, {BaseOf(Space::kL1), BaseOf(Space::kFixpipe) - BaseOf(Space::kL1)}, pipe);
}

}  // namespace aicsim::isa::cube
