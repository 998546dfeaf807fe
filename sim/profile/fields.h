// The stored names of a profile's parts, for both writing and reading. Saved profiles use them: add, never rename.
#pragma once

#include <array>

#include "sim/profile/detail.h"
#include "sim/profile/profile.h"

namespace aicsim::sim {

constexpr auto Spellings(isa::Severity) { return std::array{"error", "warning", "advice", "allowed"}; }
constexpr auto Spellings(isa::Pipe) {
  std::array<const char*, isa::kPipeCount + 1> names{};
  for (size_t i = 0; i < names.size(); ++i) names[i] = Name(static_cast<isa::Pipe>(i));
  return names;
}
constexpr auto Spellings(isa::CoreKind) { return std::array{"vector", "cube"}; }
constexpr auto Spellings(isa::PipeRole) { return std::array{"issue", "compute", "copy"}; }
constexpr auto Spellings(Stall) {
  std::array<const char*, Stall::kCount> keys{};
  for (int i = 0; i < Stall::kCount; ++i) keys[i] = NamesOf(Stall(i)).key;
  return keys;
}

// Most fields are stored under their own names.
#define AICSIM_FIELD(name) field(#name, it.name)
#define AICSIM_FIELDS(Type) \
  template <class Visit>    \
  void Fields(Visit& field, Type& it)

AICSIM_FIELDS(SourceLine) { AICSIM_FIELD(file), AICSIM_FIELD(line); }

AICSIM_FIELDS(Finding::Note) { Fields(field, it.where), AICSIM_FIELD(text); }

AICSIM_FIELDS(Finding) {
  AICSIM_FIELD(kind), AICSIM_FIELD(severity), Fields(field, it.where), AICSIM_FIELD(message), AICSIM_FIELD(fix);
  AICSIM_FIELD(kernel), AICSIM_FIELD(first_core), AICSIM_FIELD(cores), AICSIM_FIELD(count), AICSIM_FIELD(notes);
}

AICSIM_FIELDS(isa::PipeRow) { field("name", it.id), AICSIM_FIELD(role); }

AICSIM_FIELDS(PipeTime) { AICSIM_FIELD(busy), AICSIM_FIELD(waiting), AICSIM_FIELD(idle); }

AICSIM_FIELDS(Traffic) {
  AICSIM_FIELD(copies), AICSIM_FIELD(bytes), AICSIM_FIELD(l2_hit_bytes), AICSIM_FIELD(l2_miss_bytes);
  AICSIM_FIELD(written_back_bytes);
}

AICSIM_FIELDS(CoreTime) {
  AICSIM_FIELD(cycles), AICSIM_FIELD(kind);
  for (const isa::Pipe pipe : isa::kPipes) {
    if (Has(it.kind, pipe)) field(Name(pipe), it.pipes[pipe]);
  }
  AICSIM_FIELD(read), AICSIM_FIELD(written), AICSIM_FIELD(bank_conflict_cycles), AICSIM_FIELD(thread_cycles);
}

AICSIM_FIELDS(LineTime) {
  Fields(field, it.where), AICSIM_FIELD(pipe), AICSIM_FIELD(api), AICSIM_FIELD(calls), AICSIM_FIELD(busy);
  AICSIM_FIELD(waiting), AICSIM_FIELD(stall), AICSIM_FIELD(critical), AICSIM_FIELD(kind);
}

AICSIM_FIELDS(FunctionTime::Line) { Fields(field, it.where), AICSIM_FIELD(cycles), AICSIM_FIELD(instructions); }

AICSIM_FIELDS(FunctionTime) {
  Fields(field, it.where), AICSIM_FIELD(calls), AICSIM_FIELD(cycles), AICSIM_FIELD(instructions), AICSIM_FIELD(limit);
  AICSIM_FIELD(spills), AICSIM_FIELD(lines);
}

AICSIM_FIELDS(ThreadLine) {
  Fields(field, it.where), AICSIM_FIELD(kind), AICSIM_FIELD(steps), AICSIM_FIELD(lanes), AICSIM_FIELD(instructions);
  AICSIM_FIELD(gm_requests), AICSIM_FIELD(sectors), AICSIM_FIELD(cache_hits), AICSIM_FIELD(ub_requests);
  AICSIM_FIELD(subbank_passes), AICSIM_FIELD(atomic_cycles), AICSIM_FIELD(wait_cycles);
}

AICSIM_FIELDS(Bound) {
  AICSIM_FIELD(launch_us), AICSIM_FIELD(latency_us), AICSIM_FIELD(memory_us), AICSIM_FIELD(vector_us);
  AICSIM_FIELD(dispatch_us), AICSIM_FIELD(cube_us);
}

AICSIM_FIELDS(WriteBack) { AICSIM_FIELD(bytes), AICSIM_FIELD(us); }

AICSIM_FIELDS(Assumption) { AICSIM_FIELD(what), AICSIM_FIELD(figures), AICSIM_FIELD(share); }

AICSIM_FIELDS(Advice) {
  AICSIM_FIELD(kind), Fields(field, it.where), AICSIM_FIELD(text), AICSIM_FIELD(cycles), AICSIM_FIELD(task_us);
}

AICSIM_FIELDS(Tiling::Field) { AICSIM_FIELD(name), AICSIM_FIELD(value), AICSIM_FIELD(origin); }

AICSIM_FIELDS(Tiling) { AICSIM_FIELD(key), AICSIM_FIELD(workspace_bytes), AICSIM_FIELD(bytes), AICSIM_FIELD(fields); }

AICSIM_FIELDS(LaunchProfile) {
  AICSIM_FIELD(kernel), AICSIM_FIELD(description), AICSIM_FIELD(tiling), AICSIM_FIELD(blocks), AICSIM_FIELD(cores),
      AICSIM_FIELD(timed);
  AICSIM_FIELD(cycles), AICSIM_FIELD(task_us), AICSIM_FIELD(bound_us), AICSIM_FIELD(bound), AICSIM_FIELD(bound_by);
  AICSIM_FIELD(distinct_read_bytes), AICSIM_FIELD(distinct_written_bytes), AICSIM_FIELD(instructions);
  AICSIM_FIELD(warm), AICSIM_FIELD(repeats), AICSIM_FIELD(left_dirty), AICSIM_FIELD(inherited),
      AICSIM_FIELD(assumptions);
  AICSIM_FIELD(core_times), AICSIM_FIELD(lines), AICSIM_FIELD(functions), AICSIM_FIELD(advice), AICSIM_FIELD(notes);
  AICSIM_FIELD(thread_lines), AICSIM_FIELD(cube_cycles);
}

AICSIM_FIELDS(Span) {
  AICSIM_FIELD(core), AICSIM_FIELD(pipe), AICSIM_FIELD(lane), AICSIM_FIELD(waiting), AICSIM_FIELD(name);
  AICSIM_FIELD(file), AICSIM_FIELD(line), AICSIM_FIELD(start_ns), AICSIM_FIELD(end_ns), AICSIM_FIELD(bytes);
  AICSIM_FIELD(from), AICSIM_FIELD(signalled_ns);
}

AICSIM_FIELDS(BufferSpan) {
  AICSIM_FIELD(kernel), AICSIM_FIELD(what), AICSIM_FIELD(file), AICSIM_FIELD(line), AICSIM_FIELD(address),
      AICSIM_FIELD(bytes);
}

AICSIM_FIELDS(Pipeline::Row) {
  AICSIM_FIELD(name), AICSIM_FIELD(unit), AICSIM_FIELD(file), AICSIM_FIELD(line), AICSIM_FIELD(dispatched),
      AICSIM_FIELD(started), AICSIM_FIELD(done);
}

AICSIM_FIELDS(Pipeline) {
  AICSIM_FIELD(kernel), AICSIM_FIELD(limit);
  AICSIM_FIELD(file), AICSIM_FIELD(line), AICSIM_FIELD(cycles), AICSIM_FIELD(instructions), AICSIM_FIELD(rows);
}

AICSIM_FIELDS(LaunchSpan) {
  AICSIM_FIELD(kernel), AICSIM_FIELD(cycles), AICSIM_FIELD(start_ns), AICSIM_FIELD(spans), AICSIM_FIELD(cut);
}

AICSIM_FIELDS(Detail) {
  AICSIM_FIELD(timeline), AICSIM_FIELD(launches), AICSIM_FIELD(timeline_cut), AICSIM_FIELD(ub_bytes),
      AICSIM_FIELD(buffers), AICSIM_FIELD(pipelines);
}

AICSIM_FIELDS(Profile) {
  AICSIM_FIELD(chip), AICSIM_FIELD(architecture), AICSIM_FIELD(clock_mhz), AICSIM_FIELD(checked),
      AICSIM_FIELD(launches), AICSIM_FIELD(findings);
  AICSIM_FIELD(detail);
}

#undef AICSIM_FIELDS
#undef AICSIM_FIELD

}  // namespace aicsim::sim
