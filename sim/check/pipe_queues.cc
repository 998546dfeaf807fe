#include "sim/check/pipe_queues.h"

#include <fmt/core.h>

#include <utility>

namespace aicsim::sim::check {
namespace {

constexpr uint32_t kFirstReservedMutex = 28;

std::string NameOfFlag(const Sync& flag) {
  const std::string event = fmt::format("{}_{}", Name(SourceOf(flag)), Name(TargetOf(flag)));
  return flag.origin == Sync::Origin::kLibrary ? fmt::format("a queue's {} flag", event)
                                               : fmt::format("{} flag {}", event, flag.id);
}

}  // namespace

void PipeQueues::Issue(const Sync& sync) {
  switch (sync.kind) {
    case Sync::Kind::kSet: {
      Flag& flag = flags_[FlagOf(sync)];
      if (flag.unmatched++ > 0) {
        report_({FaultKind::kFlagDoubleSet,
                 sync.site,
                 fmt::format("{} is set while it is still set; a flag is one bit", NameOfFlag(sync)),
                 "wait for the flag before setting it again, or take another id with AllocEventID",
                 {{flag.last_set.site, "it was set here, and nothing has waited for it since"}}});
      }
      flag.last_set = sync;
      return Enqueue(sync);
    }
    case Sync::Kind::kWait:
      --flags_[FlagOf(sync)].unmatched;
      return Enqueue(sync);
    case Sync::Kind::kLock:
      return IssueLock(sync);
    case Sync::Kind::kUnlock:
      return IssueUnlock(sync);
    case Sync::Kind::kBarrier:
      if (sync.pipe != Pipe::kAll) return Enqueue(sync);
      if (held_count_ > 0) return ReportDeadlock({sync.site, "pipe S waits here for every pipe to drain"});
      [[fallthrough]];
    case Sync::Kind::kSignal:  // Other cores are stopped only now, so these cannot be held.
    case Sync::Kind::kAwait:
      return runner_.Run(sync);
  }
}

void PipeQueues::IssueLock(Sync lock) {
  if (lock.id >= kFirstReservedMutex && lock.origin == Sync::Origin::kKernel) {
    report_({FaultKind::kLockMisuse, lock.site, fmt::format("mutex {} is reserved for the system", lock.id),
             fmt::format("use an id below {}, or take one with AllocMutexID", kFirstReservedMutex)});
  }
  Mutex& mutex = mutexes_[lock.id % kMutexes];
  if (mutex.holder) {
    report_({FaultKind::kLockMisuse,
             lock.site,
             fmt::format("pipe {} locks mutex {} before pipe {} has unlocked it", Name(lock.pipe), lock.id,
                         Name(mutex.holder->pipe)),
             "let Lock and Unlock alternate for each id",
             {{mutex.holder->site, "it was locked here"}}});
    IssueUnlock(*mutex.holder);
  }
  lock.count = mutex.locks_issued++;  // It waits for this many unlocks.
  mutex.holder = lock;
  Enqueue(lock);
}

void PipeQueues::IssueUnlock(Sync unlock) {
  const std::optional<Sync> lock = std::exchange(mutexes_[unlock.id % kMutexes].holder, std::nullopt);
  if (!lock) {
    return report_({FaultKind::kLockMisuse, unlock.site,
                    fmt::format("pipe {} unlocks mutex {}, which is not locked", Name(unlock.pipe), unlock.id),
                    "call Lock first, on the same pipe"});
  }
  if (lock->pipe != unlock.pipe) {
    report_(
        {FaultKind::kLockMisuse,
         unlock.site,
         fmt::format("pipe {} unlocks mutex {}, which pipe {} holds", Name(unlock.pipe), unlock.id, Name(lock->pipe)),
         "unlock on the pipe that locked",
         {{lock->site, "it was locked here"}}});
  }
  unlock.kind = Sync::Kind::kUnlock;
  unlock.pipe = lock->pipe;
  Enqueue(unlock);
}

void PipeQueues::Enqueue(const Sync& sync) {
  if (!held_[sync.pipe].empty() || !TryToRun(sync)) return Hold(sync.pipe, {sync});
  if (held_count_ > 0) RunHeld();
}

void PipeQueues::Hold(Pipe pipe, Step step) {
  const isa::Site site = step.accesses.empty() ? step.sync.site : step.accesses.front().site;
  held_[pipe].push_back(std::move(step));
  ++held_count_;
  ++holds_;
  if (pipe == Pipe::kScalar) return ReportDeadlock({{}, "no later call is issued while pipe S waits"});
  if (held_[pipe].size() > kMaxHeldSteps) {
    ReportDeadlock({site, fmt::format("pipe S waits for room in the queue of pipe {}", Name(pipe))});
  }
}

bool PipeQueues::TryToRun(const Sync& sync) {
  switch (sync.kind) {
    case Sync::Kind::kSet:
      ++flags_[FlagOf(sync)].raised;
      break;
    case Sync::Kind::kWait:
      if (flags_[FlagOf(sync)].raised == 0) return false;
      --flags_[FlagOf(sync)].raised;
      break;
    case Sync::Kind::kLock:
      if (mutexes_[sync.id % kMutexes].unlocks_run < sync.count) return false;
      break;
    case Sync::Kind::kUnlock:
      ++mutexes_[sync.id % kMutexes].unlocks_run;
      break;
    default:
      break;
  }
  runner_.Run(sync);
  return true;
}

void PipeQueues::RunHeld() {
  for (size_t before = 0; before != held_count_;) {
    before = held_count_;
    for (const Pipe pipe : kPipes) {
      for (std::list<Step>& steps = held_[pipe]; !steps.empty(); steps.pop_front(), --held_count_) {
        if (!steps.front().accesses.empty()) {
          runner_.Run(pipe, steps.front().accesses);
        } else if (!TryToRun(steps.front().sync)) {
          break;
        }
      }
    }
  }
}

void PipeQueues::ReportDeadlock(isa::Fault::Note scalar_unit) {
  if (std::exchange(deadlocked_, true)) return;
  std::vector<isa::Fault::Note> waits;
  for (const Pipe pipe : kPipes) {
    if (held_[pipe].empty()) continue;
    const Sync& wait = held_[pipe].front().sync;
    const bool is_flag = wait.kind == Sync::Kind::kWait;
    // A wait whose set was never issued is the cause, and comes first. The others only stand behind it.
    const bool is_cause = is_flag && std::ranges::none_of(held_[wait.other], [&](const Step& step) {
                            return step.sync.kind == Sync::Kind::kSet && FlagOf(step.sync) == FlagOf(wait);
                          });
    waits.insert(is_cause ? waits.begin() : waits.end(),
                 {wait.site, fmt::format("pipe {} waits here for {}, {}", Name(pipe),
                                         is_flag ? NameOfFlag(wait) : fmt::format("mutex {}", wait.id),
                                         is_cause  ? "which nothing sets"
                                         : is_flag ? "whose set is queued behind another wait"
                                                   : "whose unlock is queued behind another wait")});
  }
  waits.push_back(std::move(scalar_unit));
  report_({FaultKind::kDeadlock,
           waits.front().site,
           waits.front().text,
           "give each WaitFlag one earlier SetFlag with the same event and id, on every path through the kernel",
           {waits.begin() + 1, waits.end()}});
}

void PipeQueues::EndBlock() {
  if (held_count_ > 0) return ReportDeadlock({{}, "the kernel has returned, and waits for its pipes to drain"});
  for (Flag& flag : flags_.used()) {
    if (flag.unmatched == 0) continue;
    report_({FaultKind::kFlagLeak, flag.last_set.site,
             fmt::format("{} is still set when the kernel ends, and will release a wait of the next kernel",
                         NameOfFlag(flag.last_set)),
             "wait for the flag before the kernel returns; a tensor that went through EnQue needs its DeQue"});
    flag = {};
  }
  for (Mutex& mutex : mutexes_) {
    if (!mutex.holder) continue;
    report_({FaultKind::kLockMisuse, mutex.holder->site,
             fmt::format("mutex {} is still locked when the kernel ends", mutex.holder->id),
             "unlock it on the same pipe before the kernel returns"});
    IssueUnlock(*mutex.holder);
  }
}

}  // namespace aicsim::sim::check
