// Junk in the cube's memories. Unwritten padding is normal there, so only what must reach a result is followed.
#include "sim/check/junk.h"

namespace aicsim::sim::check {

// The destination is junk only if all of the source is.
void Junk::LoadWhole(std::span<const Access> accesses) {
  const Access& read = accesses[0];
  const Shape& written = accesses[1].bytes;
  const JunkMap* source = read.bytes.empty() ? nullptr : IsShared(read.space) ? gm_.Read(read.bytes) : &ub_;
  if (source != nullptr && source != &ub_) ++surprises_;
  const Span hull = read.bytes.hull();
  const std::span<const JunkRun> runs = source != nullptr ? source->Within(hull) : std::span<const JunkRun>();
  if (runs.empty() || !runs.front().bytes.Contains(hull)) {
    if (ub_.Touches(written.hull())) ub_.Write(written);
    return;
  }
  const Origin origin = OriginOf({hull, runs.front().origin}, read);
  JunkRuns junk;
  written.ForEachRun(written.hull(), [&](Span run) { junk.push_back({run, origin}); });
  ub_.Write(written, std::move(junk));
}

// The first row of A and the first column of B reach the first sum, as does its start. Junk there spoils the tile.
void Junk::Follow(const isa::Mmad& mmad) {
  std::optional<Origin> origin;
  const auto look = [&](isa::LocalBytes operand, uint32_t blocks, int64_t step_bytes) {
    const Access read = AccessOf(mmad, operand, Mode::kRead);
    if (origin || operand.size == 0 || !ub_.Touches(read.bytes.hull())) return;
    const Shape firsts(isa::Region{read.space, operand.address, 1, 1, {{{blocks, step_bytes}}}});
    if (const std::optional<JunkRun> run = ub_.FirstIn(firsts)) origin = OriginOf(*run, read) | kComputed;
  };
  look(mmad.a, mmad.blocks, mmad.a_block_step);
  look(mmad.b, mmad.blocks, mmad.b_block_step);
  look(mmad.accumulates ? mmad.c : mmad.bias, 1, 1);
  const Shape sums = AccessOf(mmad, mmad.c, Mode::kWrite).bytes;
  if (origin) {
    ub_.Write(sums, {{sums.hull(), *origin}});
  } else if (!mmad.accumulates && ub_.Touches(sums.hull())) {
    ub_.Write(sums);
  }
}

}  // namespace aicsim::sim::check
