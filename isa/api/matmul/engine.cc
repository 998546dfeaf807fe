#include "isa/api/matmul/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/api/cube/work.h"

namespace aicsim::isa::cube {
namespace {

using AscendC::CO2Layout;

int64_t BytesOfElements(int64_t count, DType dtype) { return count * Bits(dtype) / 8; }
int64_t SquareOf(DType dtype) { return std::max(C0(dtype), kSide); }

// A and B are alike but for which way round they lie when they are not transposed.
bool RunsAlongK(const Recipe& recipe, const Problem& problem, int side) {
  return (problem.turned[side] != (recipe.formats[side] == CubeFormat::COLUMN_MAJOR)) == (side == 1);
}

// The rows of a strip, for an operand in strips.
int64_t HeightOf(bool along_k, int64_t lines, int64_t depth, DType dtype) {
  return along_k ? RoundUp(lines, kSide) : RoundUp(depth, SquareOf(dtype));
}

// A pipe's use of a buffer: it waits for the buffer first, and hands it to the next pipe afterwards.
class Use {
 public:
  Use(Call call, LocalBytes bytes, Pipe pipe, Pipe next) : checks_(call), bytes_(bytes), pipe_(pipe), next_(next) {
    checks_.state.sums.Await(checks_, bytes, pipe);
  }
  ~Use() {
    if (next_ != Pipe::kAll) checks_.state.sums.Hand(checks_, bytes_, pipe_, next_);
  }

 private:
  Checks checks_;
  LocalBytes bytes_;
  Pipe pipe_, next_;
};

void CopyRow(Call call, const Operand& to, const Operand& from, int64_t bytes) {
  Operand source = from;
  source.dtype = DType::kU8;
  RowsToStrips(call, to, source, {1, 1, static_cast<uint32_t>(bytes), 0, 0, 1, 1, 0});
}

QuantMode_t ModeOf(DType to, DType from, const Problem& problem) {
  if (!problem.has_scale && !problem.scales.is_set())
    return to == DType::kF16 ? F322F16 : to == DType::kBF16 ? F322BF16 : NoQuant;
  const bool is_byte = kInts8.Has(to);
  const QuantMode_t mode = from == DType::kS32  ? (is_byte             ? REQ8
                                                   : to == DType::kF16 ? DEQF16
                                                                       : QS322BF16_PRE)
                           : is_byte            ? QF322B8_PRE
                           : to == DType::kF16  ? QF322F16_PRE
                           : to == DType::kBF16 ? QF322BF16_PRE
                           : to == DType::kF32  ? QF322F32_PRE
                           : to == DType::kHiF8 ? QF322HIF8_PRE
                                                : QF322FP8_PRE;
  return static_cast<QuantMode_t>(mode + (problem.scales.is_set() ? 1 : 0));
}

DType SumsOf(const Recipe& recipe) { return IsInteger(recipe.dtypes[0]) ? DType::kS32 : DType::kF32; }

}  // namespace

void UseMatmul() {}

int64_t Walk::Count(const Problem& problem) const {
  return CeilDiv(problem.lines[0], base[0]) * CeilDiv(problem.lines[1], base[1]) *
         (by_depth ? CeilDiv(problem.depth, base_k) : 1);
}

// For each block of the inner side, it covers a step of the other side's.
Walk::Place Walk::At(const Problem& problem, int64_t index) const {
  Place place{.depth = problem.depth};
  if (by_depth) {
    place.first_k = index % CeilDiv(problem.depth, base_k) * base_k;
    place.depth = std::min(base_k, problem.depth - place.first_k);
    index /= CeilDiv(problem.depth, base_k);
  }
  const int outer = 1 - inner;
  const int64_t band = step[outer] * CeilDiv(problem.lines[inner], base[inner]);
  const int64_t first = index / band * step[outer];
  const int64_t width = std::min(step[outer], CeilDiv(problem.lines[outer], base[outer]) - first);
  place.first[inner] = index % band / width * base[inner];
  place.first[outer] = (first + index % band % width) * base[outer];
  for (const int side : {0, 1}) place.lines[side] = std::min(base[side], problem.lines[side] - place.first[side]);
  return place;
}

void Engine::Init(Call call, const Recipe& recipe, const Walk& walk, const AscendC::tiling::TCubeTiling& tiling,
                  AscendC::TPipe* pipe) {
  const Checks checks(call);
  recipe_ = recipe;
  walk_ = walk;
  const auto buffers = [&](Space space, int64_t bytes, int wanted) {
    if (bytes > checks.core.bytes_of(space)) {
      checks.core.Fail({FaultKind::kMatmulMisuse, call.site,
                        fmt::format("the tiling's base block takes {} bytes of {}, which has {}", bytes, Name(space),
                                    checks.core.bytes_of(space)),
                        "make baseM, baseN or baseK smaller"});
    }
    return wanted > 1 && 2 * bytes <= checks.core.bytes_of(space) ? 2 : 1;
  };
  const int64_t columns = RoundUp(walk.base[1], kSide);
  sum_bytes_ = RoundUp(walk.base[0], kSide) * columns * sizeof(float);
  sum_buffers_ = buffers(Space::kL0C, sum_bytes_, tiling.dbL0C);
  int64_t steps[2] = {std::max(tiling.stepKa, 1), std::max(tiling.stepKb, 1)};
  for (const int i : {0, 1}) {
    if (!recipe.config.doMultiDataLoad || recipe.copies[i] != nullptr) steps[i] = 1;
    Side& side = sides_[i] = {};
    side.l0_bytes = RoundUp(walk.base[i], kSide) * CeilDiv(walk.base_k, C0(recipe.dtypes[i])) * kBlockBytes;
    side.l0_buffers = buffers(i == 0 ? Space::kL0A : Space::kL0B, side.l0_bytes, i == 0 ? tiling.dbL0A : tiling.dbL0B);
    side.slots = std::clamp<int>((i == 0 ? tiling.depthA1 : tiling.depthB1) / steps[i], 1, kMaxSlots);
  }
  // Whole squares may need more of L1 than the tiling has counted, and the larger side then keeps less.
  if (pipe == nullptr) pipe = GetTPipePtr(call.site);
  if (pipe == nullptr)
    checks.core.Fail({FaultKind::kMatmulMisuse, call.site, "the Matmul class needs a TPipe", "make one before Init"});
  const int64_t row_bytes = 2 * columns * sizeof(uint64_t);
  const int64_t room = checks.core.bytes_of(Space::kL1) - OffsetOf(checks.state.layout.cube_pools[Space::kL1].next);
  const auto bytes_of = [&](int i) {
    const int64_t square = SquareOf(recipe.dtypes[i]);
    sides_[i].chunk_depth = steps[i] * walk.base_k;
    sides_[i].slot_bytes =
        BytesOfElements(RoundUp(walk.base[i], square) * RoundUp(sides_[i].chunk_depth, square), recipe.dtypes[i]);
    return int64_t{sides_[i].slots} * sides_[i].slot_bytes;
  };
  const int64_t kept =
      tiling.isBias != 0 || IsInteger(recipe.dtypes[0]) || bytes_of(0) + bytes_of(1) + row_bytes <= room ? row_bytes
                                                                                                         : 0;
  while (bytes_of(0) + bytes_of(1) + kept > room) {
    const int larger = bytes_of(1) > bytes_of(0) ? 1 : 0;
    if (steps[larger] == 1 && sides_[larger].slots == 1) break;
    steps[larger] > 1 ? --steps[larger] : --sides_[larger].slots;
  }
  pipe->InitBuffer(l1_, static_cast<uint32_t>(bytes_of(0) + bytes_of(1) + kept), call.site);
  sides_[0].l1 = l1_.Get<uint8_t>(call.site).address_.bufferAddr;
  sides_[1].l1 = sides_[0].l1 + bytes_of(0);
  rows_l1_ = sides_[1].l1 + bytes_of(1);
}

// Gives the slot that holds the chunk, and fills one if none does.
int Engine::Fetch(const Job& job, int i, const Walk::Place& place, int64_t first_k, int kept_slot) {
  const Problem& problem = job.problem;
  Side& side = sides_[i];
  for (int slot = 0; slot < side.slots; ++slot) {
    const Side::Chunk& held = side.held[slot];
    if (held.version == problem.versions[i] && held.first_line == place.first[i] && held.first_k == first_k)
      return slot;
  }
  const int slot = side.next_slot != kept_slot ? side.next_slot : (side.next_slot + 1) % side.slots;
  side.next_slot = (slot + 1) % side.slots;
  side.held[slot] = {problem.versions[i], place.first[i], first_k};

  const DType dtype = recipe_.dtypes[i];
  const bool along_k = RunsAlongK(recipe_, problem, i);
  const int64_t depth = std::min(side.chunk_depth, problem.depth - first_k);
  const auto [row, column] = along_k ? std::pair(place.first[i], first_k) : std::pair(first_k, place.first[i]);
  const auto [rows, columns] = along_k ? std::pair(place.lines[i], depth) : std::pair(depth, place.lines[i]);
  const int64_t height = HeightOf(along_k, place.lines[i], depth, dtype);
  const Operand& from = problem.factors[i];
  const Operand to(UbRef{side.l1 + slot * side.slot_bytes}, dtype);
  const Use use(job.call, {to.local.address, side.slot_bytes}, Pipe::kMte2, Pipe::kMte1);
  if (recipe_.copies[i] != nullptr) {
    const AscendC::LocalTensor<int8_t> tensor(
        {side.slot_bytes, to.local.address, nullptr, static_cast<uint8_t>(AscendC::TPosition::A1)});
    const int line = place.first[i] / walk_.base[i];
    const int along = first_k / walk_.base_k;
    i == 0 ? recipe_.copies[i](tensor, from.gm.pointer, line, along, place.lines[i], depth, problem.info, problem.data)
           : recipe_.copies[i](tensor, from.gm.pointer, along, line, depth, place.lines[i], problem.info, problem.data);
  } else if (recipe_.formats[i] == CubeFormat::NZ) {
    const int64_t whole = HeightOf(along_k, problem.whole_lines[i], problem.whole_depths[i], dtype);
    CopyBursts(job.call, to, from.Plus((column / C0(dtype) * whole + row) * kBlockBytes),
               {CeilDiv(columns, C0(dtype)), rows, whole - rows, height - rows});
  } else {
    const int64_t pitch = along_k ? problem.whole_depths[i] : problem.whole_lines[i];
    const int64_t packed = Bits(dtype) == 4 ? 2 : 1;
    const int64_t at_once = pitch / packed > UINT16_MAX && !Checks(job.call).chip().newer_cube ? 1 : rows;
    for (int64_t done = 0; done < rows; done += at_once) {
      RowsToStrips(job.call, to.Plus(done * kBlockBytes),
                   from.Plus(BytesOfElements((row + done) * pitch + column, dtype)),
                   {1, static_cast<uint16_t>(at_once), static_cast<uint32_t>(CeilDiv(columns, packed)), 0,
                    static_cast<uint64_t>(pitch / packed), static_cast<uint16_t>(height), 1, 0});
    }
  }
  return slot;
}

// Brings one base block into L0.
Operand Engine::Load(const Job& job, int i, const Walk::Place& place, int64_t k, int64_t depth) {
  const Problem& problem = job.problem;
  Side& side = sides_[i];
  const DType dtype = recipe_.dtypes[i];
  const bool along_k = RunsAlongK(recipe_, problem, i);
  const auto offset = [&](int64_t line, int64_t along, int64_t height) {
    return ((along_k ? along : line) / C0(dtype) * height + (along_k ? line : along)) * kBlockBytes;
  };
  Operand from = problem.factors[i];
  int64_t height = HeightOf(along_k, problem.lines[i], problem.depth, dtype);
  std::optional<Use> chunk;
  if (from.in_gm) {
    const int64_t first_k = k / side.chunk_depth * side.chunk_depth;
    const int64_t end_k = std::min(first_k + side.chunk_depth, problem.depth);
    const int slot = Fetch(job, i, place, first_k, -1);
    if (k == first_k && side.slots > 1 && end_k < problem.depth) Fetch(job, i, place, end_k, slot);
    from = {UbRef{side.l1 + slot * side.slot_bytes}, dtype};
    const bool is_last = k + depth >= std::min(end_k, place.first_k + place.depth);
    chunk.emplace(job.call, LocalBytes{from.local.address, side.slot_bytes}, Pipe::kMte1,
                  is_last ? Pipe::kMte2 : Pipe::kAll);
    height = HeightOf(along_k, place.lines[i], end_k - first_k, dtype);
    from = from.Plus(offset(0, k - first_k, height));
  } else {
    from = from.Plus(offset(place.first[i], k, height));
  }
  const Space space = i == 0 ? Space::kL0A : Space::kL0B;
  side.next_l0 = (side.next_l0 + 1) % side.l0_buffers;
  const Operand to(UbRef{BaseOf(space) + side.next_l0 * Core::Running().bytes_of(space) / 2}, dtype);
  const Use use(job.call, {to.local.address, side.l0_bytes}, Pipe::kMte1, Pipe::kCube);
  LoadOperand(job.call, to, from, height, place.lines[i], depth, along_k);
  return to;
}

Operand Engine::LoadBias(const Job& job, const Walk::Place& place) {
  const Operand& bias = job.problem.bias;
  const int64_t bytes = BytesOfElements(place.lines[1], bias.dtype);
  const Operand from = bias.Plus(BytesOfElements(place.first[1], bias.dtype));
  const Operand staged = bias.in_gm ? Operand(UbRef{rows_l1_}, bias.dtype) : from;
  const Operand table(UbRef{BaseOf(Space::kBias)}, SumsOf(recipe_));
  if (bias.in_gm) {
    const Use use(job.call, {rows_l1_, 1}, Pipe::kMte2, Pipe::kMte1);
    CopyRow(job.call, staged, from, bytes);
  }
  const Use source(job.call, {rows_l1_, 1}, Pipe::kMte1, Pipe::kMte2);
  const Use use(job.call, {table.local.address, 1}, Pipe::kMte1, Pipe::kCube);
  CopyRun(job.call, table, staged, RoundUp(bytes, kBlockBytes));
  return table;
}

void Engine::Compute(const Job& job, const Walk::Place& place, bool unit_flag) {
  const Checks checks(job.call);
  const Problem& problem = job.problem;
  if (job.kind == Job::Kind::kBlock && job.output.to.is_set()) {
    sums_ = job.output.to.local;
  } else if (!job.adds || sums_.address == UbRef::kUnset) {
    next_sums_ = (next_sums_ + 1) % sum_buffers_;
    sums_ = {BaseOf(Space::kL0C) + next_sums_ * checks.core.bytes_of(Space::kL0C) / 2};
  }
  CubeModes& modes = checks.state.dma.cube;
  const CubeModes before = modes;
  if (problem.hf32) modes.hf32 = true, modes.hf32_ties_away = problem.hf32_ties_away;
  for (int64_t k = place.first_k, end = k + place.depth; k < end; k += walk_.base_k) {
    const int64_t depth = std::min(walk_.base_k, end - k);
    const bool is_last = k + depth == end;
    const Operand a = Load(job, 0, place, k, depth);
    const Operand b = Load(job, 1, place, k, depth);
    const Operand bias = k == 0 && !job.adds && problem.bias.is_set() ? LoadBias(job, place) : Operand();
    const Use a_use(job.call, {a.local.address, sides_[0].l0_bytes}, Pipe::kCube, Pipe::kMte1);
    const Use b_use(job.call, {b.local.address, sides_[1].l0_bytes}, Pipe::kCube, Pipe::kMte1);
    const Use bias_use(job.call, {BaseOf(Space::kBias), bias.is_set() ? 1U : 0U}, Pipe::kCube,
                       bias.is_set() ? Pipe::kMte1 : Pipe::kAll);
    const Use sum_use(job.call, {sums_.address, sum_bytes_}, Pipe::kCube,
                      is_last && !unit_flag ? Pipe::kFix : Pipe::kAll);
    // One row would mean another layout of A.
    const AscendC::MmadParams params(std::max<int64_t>(place.lines[0], 2), place.lines[1], depth,
                                     !unit_flag ? 0
                                     : is_last  ? 3
                                                : 2,
                                     false, k == place.first_k && !job.adds);
    if (CeilDiv(params.m, kSide) * CeilDiv(params.n, kSide) < 10)
      checks.core.Emit(Sync{.site = job.call.site, .pipe = Pipe::kCube, .origin = Sync::Origin::kLibrary});
    Multiply(job.call, {sums_, SumsOf(recipe_)}, a, b, bias, params);
  }
  modes = before;
}

void Engine::Store(const Job& job, const Walk::Place& place, bool unit_flag) {
  const Checks checks(job.call);
  const Problem& problem = job.problem;
  const Output& output = job.output;
  const DType dtype = output.to.dtype;
  const auto [rows, columns] = place.lines;
  const auto [row, column] = place.first;
  Unloading params{.rows = rows,
                   .columns = columns,
                   .source_strip_rows = RoundUp(rows, kSide),
                   .mode = ModeOf(dtype, SumsOf(recipe_), problem),
                   .scale = problem.scale,
                   .relu = recipe_.config.enableRelu,
                   .unit_flag = static_cast<uint8_t>(unit_flag ? 3 : 0),
                   .splits_channels = recipe_.config.isEnableChannelSplit};
  const int64_t* whole = output.is_sequential                   ? place.lines
                         : output.to.in_gm && !output.is_packed ? problem.whole_lines
                                                                : problem.lines;
  int64_t offset = 0;
  if (recipe_.formats[2] == CubeFormat::NZ) {
    const int64_t strip = Bits(dtype) == 8 || params.splits_channels ? C0(dtype) : kSide;
    const int64_t height = output.to.in_gm ? whole[0] : RoundUp(whole[0], kSide);
    params.layout = CO2Layout::NZ;
    params.destination_stride = height * strip;
    offset = column * height + row * strip;
  } else if (recipe_.formats[2] == CubeFormat::COLUMN_MAJOR) {
    params.layout = CO2Layout::COLUMN_MAJOR;
    offset = column * (params.destination_stride = whole[0]) + row;
  } else {
    const int64_t pitch =
        problem.c_pitch != 0 && !output.is_sequential && !output.is_packed ? problem.c_pitch : whole[1];
    params.destination_stride = recipe_.formats[2] == CubeFormat::ND_ALIGN ? RoundUp(pitch, C0(dtype)) : pitch;
    offset = row * params.destination_stride + column;
  }

  Operand scales = problem.scales.is_set() ? problem.scales.Plus(column * sizeof(uint64_t)) : Operand();
  const LocalBytes staged{static_cast<uint32_t>(rows_l1_ + RoundUp(walk_.base[1], kSide) * sizeof(uint64_t)), 1};
  std::optional<Use> scale_use;
  if (scales.in_gm) {
    scale_use.emplace(job.call, staged, Pipe::kMte2, Pipe::kFix);
    CopyRow(job.call, {UbRef{staged.address}, DType::kU64}, scales, columns * sizeof(uint64_t));
    scales = {UbRef{staged.address}, DType::kU64};
    scale_use.emplace(job.call, staged, Pipe::kFix, Pipe::kMte2);
  }
  const Use use(job.call, {sums_.address, sum_bytes_}, Pipe::kFix, unit_flag ? Pipe::kAll : Pipe::kCube);
  const uint64_t control = checks.core.control;
  if (output.atomic != 0)
    SetDmaAtomic(AtomicMode::kOps[(output.atomic - 1) % AtomicMode::kOps.size()], dtype, job.call.site);
  Unload(job.call, output.to.Plus(output.is_sequential ? 0 : BytesOfElements(offset, dtype)), {sums_, SumsOf(recipe_)},
         params, scales);
  checks.core.control = control;
}

void Engine::Run(const Job& job) {
  if (job.kind == Job::Kind::kBlock) return Compute(job, walk_.At(job.problem, job.index), false);
  if (job.kind == Job::Kind::kStore) return Store(job, walk_.At(job.problem, job.index), false);
  for (int64_t index = 0; index < walk_.Count(job.problem); ++index) {
    Compute(job, walk_.At(job.problem, index), recipe_.config.enUnitFlag);
    Store(job, walk_.At(job.problem, index), recipe_.config.enUnitFlag);
  }
}

}  // namespace aicsim::isa::cube
