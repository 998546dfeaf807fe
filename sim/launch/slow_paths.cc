#include "sim/launch/slow_paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "sim/io/spelling.h"
#include "sim/stream/likeness.h"

namespace aicsim::sim {
namespace {

// Fewer commands or records than this take the host only milliseconds.
constexpr int64_t kMany = 100'000;
// A cause that each core meets less often than this breaks no loop worth finding.
constexpr int64_t kOften = 16;
constexpr size_t kMaxRemembered = 1 << 14;  // By each core.

const char* BarredAs(const isa::Command& command) {
  if (MayRepeat(command)) return nullptr;
  if (const auto* copy = std::get_if<isa::Copy>(&command)) return copy->atomic ? "atomic copy" : "copy to another core";
  if (const auto* op = std::get_if<isa::ScalarOp>(&command))
    return op->kind == isa::ScalarOp::Kind::kReadClock ? "reading of the clock" : "scalar access to GM";
  if (std::holds_alternative<isa::ScalarScatter>(command)) return "scattered scalar access";
  return std::holds_alternative<isa::Sync>(command) ? "signal between cores" : nullptr;
}

isa::Site SiteOf(const isa::Command& command) {
  return std::visit(
      [](const auto& kind) {
        if constexpr (requires { kind.site; }) return kind.site;
        return isa::Site();
      },
      command);
}

}  // namespace

struct SlowPaths::Causes {
  const char* barred_as = nullptr;  // What it does that no loop may hold,
  int64_t barred = 0;               // and how often.
  int64_t changes = 0;              // Commands unlike any before, or copies that break their step in GM.
  int64_t functions = 0;            // Distinct ones,
  int64_t records = 0;              // and their length.
};

class SlowPaths::Core final : public Observer {
 public:
  struct Function {
    isa::Site site;
    size_t records;
  };

  void Consume(const isa::Command& command) override {
    if (std::holds_alternative<isa::ThreadWork>(command)) return;
    ++singles;
    has_changed_ |= IsNew(command);
    const isa::Site site = SiteOf(command);
    if (site == isa::Site()) return;  // Scalar work belongs to the line that follows it.
    Causes& causes = lines.try_emplace(site.bits(), site, Causes()).first->second.second;
    causes.changes += std::exchange(has_changed_, false) ? 1 : 0;
    if (const char* what = BarredAs(command)) {
      causes.barred_as = what;
      ++causes.barred;
    }
    if (const auto* function = std::get_if<isa::VectorFunction>(&command);
        function && functions.size() < kMaxRemembered)
      functions.try_emplace(function->digest[0], site, function->instrs.size());
  }
  void Repeat(const Trips& trips) override { in_loops += trips.count() * std::ssize(trips.commands); }

  int64_t singles = 0;
  int64_t in_loops = 0;
  std::unordered_map<uint64_t, std::pair<isa::Site, Causes>> lines;
  std::unordered_map<uint64_t, Function> functions;  // By digest.

 private:
  struct Place {
    uint64_t address = 0;
    uint64_t step = 0;
  };

  bool IsNew(const isa::Command& command) {
    if (places_.size() == kMaxRemembered) places_.clear();
    const auto [at, is_new] = places_.try_emplace(HashOf(command));
    const auto* copy = std::get_if<isa::Copy>(&command);
    if (copy == nullptr) return is_new;
    const Place last = std::exchange(at->second, {GmSide(*copy).address, GmSide(*copy).address - at->second.address});
    return is_new || last.step != at->second.step;
  }

  std::unordered_map<uint64_t, Place> places_;  // Of each command in GM, by its hash.
  bool has_changed_ = false;
};

SlowPaths::SlowPaths() = default;
SlowPaths::~SlowPaths() = default;

Observer* SlowPaths::Watch() { return cores_.emplace_back(std::make_unique<Core>()).get(); }

void SlowPaths::AddNotes(LaunchProfile& launch) const {
  int64_t singles = 0;
  int64_t commands = 0;
  std::map<SourceLine, Causes> lines;
  std::unordered_set<uint64_t> digests;
  for (const auto& core : cores_) {
    singles += core->singles;
    commands += core->singles + core->in_loops;
    for (const auto& [bits, line] : core->lines) {
      Causes& sum = lines[SourceLine::Of(line.first)];
      if (line.second.barred > 0) sum.barred_as = line.second.barred_as;
      sum.barred += line.second.barred;
      sum.changes += line.second.changes;
    }
    for (const auto& [digest, function] : core->functions) {
      if (!digests.insert(digest).second) continue;
      Causes& sum = lines[SourceLine::Of(function.site)];
      ++sum.functions;
      sum.records += static_cast<int64_t>(function.records);
    }
  }
  if (lines.empty()) return;

  const auto worst = [&](int64_t Causes::* count) -> const auto& {
    return *std::ranges::max_element(lines, {}, [=](const auto& line) { return line.second.*count; });
  };
  const auto note = [&](const SourceLine& where, const std::string& text) {
    launch.notes.push_back({where, "simulator speed: " + text});
  };
  if (const auto& [where, causes] = worst(&Causes::records); causes.records >= kMany && causes.functions >= kOften) {
    note(where, fmt::format("this vector function runs with {} different addresses or lengths, each analysed afresh",
                            Grouped(causes.functions)));
  }
  if (singles < kMany || 2 * singles < commands) return;
  const std::string slow =
      fmt::format("{}% of the {} commands were taken one by one", 100 * singles / commands, Grouped(commands));
  const int64_t often = kOften * std::ssize(cores_);
  if (const auto& [where, causes] = worst(&Causes::barred); causes.barred >= often) {
    note(where, fmt::format("{}, since a loop with this {} cannot be taken in bulk", slow, causes.barred_as));
  } else if (const auto& [line, its] = worst(&Causes::changes); its.changes >= often) {
    note(line, slow + ", since the trips of the loop differ, most often at this line");
  }
}

}  // namespace aicsim::sim
