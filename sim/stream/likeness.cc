#include "sim/stream/likeness.h"

#include <xxhash.h>

namespace aicsim::sim {
namespace {

// A call into a library of hashes would take longer than the rest of a command's handling.
uint64_t Mixed(uint64_t hash, auto... words) {
  const auto mix = [&](uint64_t word) {
    const auto product = static_cast<unsigned __int128>(hash ^ word) * 0x9E3779B97F4A7C15;
    hash = static_cast<uint64_t>(product) + static_cast<uint64_t>(product >> 64);
  };
  (mix(static_cast<uint64_t>(words)), ...);
  return hash;
}

uint64_t Word(auto high, uint32_t low) { return static_cast<uint64_t>(high) << 32 | low; }

uint64_t WithRegion(uint64_t hash, const isa::Region& region) {
  hash = Mixed(hash, Word(region.run_bytes, region.space == isa::Space::kGm ? ~0U : region.address));
  for (const auto [count, stride_bytes] : region.used_axes()) hash = Mixed(hash, Word(stride_bytes, count));
  return hash;
}

uint64_t Hash(const isa::Copy& copy) {
  return WithRegion(WithRegion(Mixed(1, copy.site.bits()), copy.source), copy.destination);
}

uint64_t Hash(const isa::VectorFunction& function) {
  const uint64_t hash = Mixed(2, function.site.bits(), function.digest[0]);
  const std::span<const uint32_t> words = function.side_words;
  return words.empty() ? hash : XXH3_64bits_withSeed(words.data(), words.size_bytes(), hash);
}

uint64_t Hash(const isa::TensorOp& op) {
  uint64_t hash = Mixed(3, op.site.bits(), Word(op.op, op.repeats), Word(op.destination.dtype, op.sets_mask),
                        op.pattern[0] + 3 * op.pattern[1]);
  for (const isa::Region& region : op.reads) hash = WithRegion(hash, region);
  for (const isa::Region& region : op.writes) hash = WithRegion(hash, region);
  return op.flow == nullptr ? hash : Mixed(hash, Hash(*op.flow));
}

uint64_t Hash(const isa::Sync& sync) {
  return Mixed(4, sync.site.bits(), Word(sync.kind, sync.id), Word(sync.pipe, static_cast<uint32_t>(sync.other)));
}

uint64_t Hash(const isa::ScalarOp& op) {
  return Mixed(5, op.site.bits(), Word(op.kind, op.count), Word(op.address, op.bytes));
}

uint64_t Hash(const isa::ScalarWork& work) {
  uint64_t hash = 6;
  for (const uint64_t count : work.counts) hash = (hash + count) * 0x9E3779B97F4A7C15;
  return Mixed(hash, 0);
}

uint64_t Hash(const isa::BufferEvent& event) {
  return Mixed(7, event.site.bits(), event.kind, Word(event.address, event.bytes));
}

uint64_t Hash(const isa::Mmad& mmad) {
  return Mixed(8, mmad.site.bits(), Word(mmad.a.address, mmad.b.address), Word(mmad.c.address, mmad.bias.address),
               Word(mmad.m, mmad.n), Word(mmad.k, mmad.unit_flag), mmad.accumulates);
}

// No loop holds the other kinds.
uint64_t Hash(const auto& /*other*/) { return 0; }

}  // namespace

bool MayRepeat(const isa::Command& command) {
  if (const auto* sync = std::get_if<isa::Sync>(&command)) {
    return sync->kind != isa::Sync::Kind::kSignal && sync->kind != isa::Sync::Kind::kAwait;
  }
  if (const auto* op = std::get_if<isa::ScalarOp>(&command)) {
    return op->space == isa::Space::kUb && op->kind <= isa::ScalarOp::Kind::kWrite;
  }
  if (const auto* copy = std::get_if<isa::Copy>(&command)) return !copy->atomic && copy->receiver < 0;
  return !std::holds_alternative<isa::BlockEnd>(command) && !std::holds_alternative<isa::ThreadWork>(command) &&
         !std::holds_alternative<isa::ScalarScatter>(command);
}

uint64_t HashOf(const isa::Command& command) {
  return std::visit([](const auto& kind) { return Hash(kind); }, command);
}

}  // namespace aicsim::sim
