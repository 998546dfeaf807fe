#include "isa/api/cube/sums.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "isa/api/cube/work.h"

namespace aicsim::isa {
namespace {

// Queues take their ids from below.
constexpr uint32_t kFirstUnitFlag = 48;
constexpr size_t kUnitFlags = 16;
constexpr uint8_t kFlips = 3;
constexpr char kTakeAll[] = "store all of the tile, or clear the flags with SetFixPipeConfig";

Sync SetOf(const Sync& wait) { return {wait.site, Sync::Kind::kSet, wait.other, wait.pipe, wait.origin, wait.id}; }

}  // namespace

void ClearUnitFlags(Site site) { Core::Running(site).tensor_state().sums.ClearFlags(); }

uint8_t Sums::Reserve(const Checks& checks, LocalBytes bytes, Pipe from, Pipe to, Sync::Origin origin) {
  const auto is_alike = [&](const Pending& other) { return other.wait.pipe == to && other.wait.other == from; };
  uint32_t taken = 0;
  for (const Pending& other : pending_) taken |= is_alike(other) ? 1U << (other.wait.id - kFirstUnitFlag) : 0;
  uint32_t id = kFirstUnitFlag + std::countr_one(taken);
  if (id == kFirstUnitFlag + kUnitFlags) {
    const auto oldest = std::ranges::find_if(pending_, is_alike);
    id = oldest->wait.id;
    checks.core.Emit(oldest->wait);
    pending_.erase(oldest);
  }
  pending_.push_back({bytes, {checks.call.site, Sync::Kind::kWait, to, from, origin, id}});
  return id;
}

void Sums::Hand(const Checks& checks, LocalBytes bytes, Pipe from, Pipe to) {
  Reserve(checks, bytes, from, to, Sync::Origin::kLibrary);
  checks.core.Emit(SetOf(pending_.back().wait));
}

void Sums::Await(const Checks& checks, LocalBytes bytes, Pipe pipe) {
  const auto is_awaited = [&](const Pending& pending) {
    return pending.wait.pipe == pipe && pending.bytes.Overlaps(bytes);
  };
  for (Pending& pending : pending_) {
    if (!is_awaited(pending)) continue;
    pending.wait.site = checks.call.site;
    checks.core.Emit(pending.wait);
  }
  std::erase_if(pending_, is_awaited);
}

uint8_t Sums::BeginMmad(const Checks& checks, LocalBytes bytes, uint32_t strip_rows, uint8_t unit_flag,
                        bool accumulates) {
  for (const Tile& tile : tiles_) {
    if (unit_flag == 0 || !tile.is_held() || !tile.bytes.Overlaps(bytes)) continue;
    checks.core.Report(
        {FaultKind::kUnitFlag,
         checks.call.site,
         fmt::format("{} waits for the unit flag of a tile that {}", checks.call.api,
                     tile.taken_bytes == 0 ? "no Fixpipe has taken" : "Fixpipe has taken only a part of"),
         tile.taken_bytes == 0
             ? "give unitFlag 3 only to the last Mmad along K and to the tile's Fixpipe, and 2 to the other Mmads"
             : kTakeAll,
         {{tile.site, "the flag is set here"}},
         tile.severity()});
  }
  if (unit_flag != 0) Await(checks, bytes, Pipe::kCube);
  const std::optional<Junk> junk = accumulates ? JunkIn(bytes) : std::nullopt;
  std::erase_if(tiles_, [&](const Tile& tile) { return tile.bytes.Overlaps(bytes); });
  tiles_.push_back({bytes, strip_rows, checks.call.site, unit_flag == kFlips, 0, junk});
  return unit_flag == kFlips ? Reserve(checks, bytes, Pipe::kCube, Pipe::kFix) : 0;
}

void Sums::EndMmad(const Checks& checks, uint8_t flag) {
  if (flag != 0) checks.core.Emit(SetOf(pending_.back().wait));
}

void Sums::BeginFixpipe(const Checks& checks, LocalBytes bytes, uint32_t strip_rows, uint32_t fractals,
                        uint8_t unit_flag) {
  bool is_ready = false;
  for (Tile& tile : tiles_) {
    if (!tile.bytes.Overlaps(bytes)) continue;
    is_ready |= tile.is_ready;
    if (unit_flag == kFlips) tile.taken_bytes += fractals * cube::kSide * cube::kSumRowBytes;
    if (strip_rows == 0 || tile.bytes.address != bytes.address || tile.strip_rows == strip_rows ||
        tile.bytes.size <= tile.strip_rows * cube::kSumRowBytes)
      continue;
    checks.core.Report({FaultKind::kLayoutMismatch,
                        checks.call.site,
                        fmt::format("{}'s srcStride is {}, but these sums lie in strips of {} rows", checks.call.api,
                                    strip_rows, tile.strip_rows),
                        "set srcStride to the Mmad's m, rounded up to a multiple of 16",
                        {{tile.site, "they are written here"}}});
  }
  if (unit_flag == 0) return;
  if (!is_ready) {
    checks.Report(FaultKind::kUnitFlag, fmt::format("{} waits for a unit flag that no Mmad has set", checks.call.api),
                  "give unitFlag 3 to the last Mmad along K, or 0 to this call");
  }
  Await(checks, bytes, Pipe::kFix);
}

void Sums::EndFixpipe(const Checks& checks, LocalBytes bytes, uint8_t unit_flag) {
  if (unit_flag != kFlips) return;
  Reserve(checks, bytes, Pipe::kFix, Pipe::kCube);
  checks.core.Emit(SetOf(pending_.back().wait));
}

void Sums::NoteJunk(LocalBytes bytes, Junk junk) {
  const auto tile = std::ranges::find(tiles_, bytes, &Tile::bytes);
  if (tile != tiles_.end() && (!tile->junk || junk.is_in_first > tile->junk->is_in_first)) tile->junk = junk;
}

std::optional<Sums::Junk> Sums::JunkIn(LocalBytes bytes) const {
  const auto tile =
      std::ranges::find_if(tiles_, [&](const Tile& one) { return one.junk && one.bytes.Overlaps(bytes); });
  return tile != tiles_.end() ? tile->junk : std::nullopt;
}

void Sums::NoteCopy(const Copy& copy) {
  if (spread_rows_.empty() || !IsOfCube(copy.destination.space)) return;
  const LocalBytes written{static_cast<uint32_t>(copy.destination.address),
                           static_cast<uint32_t>(ExtentOf(copy.destination).high)};
  std::erase_if(spread_rows_, [&](LocalBytes row) { return row.Overlaps(written); });
  if (copy.destination.space == Space::kL0A && copy.source.space == Space::kL1 && IsSpreadRow(copy.source.address))
    spread_rows_.push_back(written);
}

bool Sums::IsSpreadRow(uint32_t address) const {
  return std::ranges::any_of(spread_rows_, [&](LocalBytes row) { return row.Overlaps({address, 1}); });
}

void Sums::ClearFlags() {
  for (Tile& tile : tiles_) tile.is_ready = false;
}

void Sums::EndBlock() const {
  Core& core = Core::Running();
  for (const Pending& pending : pending_) core.Emit(pending.wait);
  for (const Tile& tile : tiles_) {
    if (!tile.is_held()) continue;
    core.Report({FaultKind::kUnitFlag,
                 tile.site,
                 "this unit flag is still set when the kernel ends, and will hold up the next kernel's Mmad",
                 tile.taken_bytes == 0 ? "give unitFlag 3 to the tile's Fixpipe too" : kTakeAll,
                 {},
                 tile.severity()});
  }
}

}  // namespace aicsim::isa
