#include "sim/stream/loop_finder.h"

#include <unordered_map>
#include <utility>

#include "sim/stream/command_store.h"

namespace aicsim::sim {
namespace {

// The log starts afresh at this length, so a trip of up to half as many commands is sure to be found.
constexpr size_t kMaxLogged = 1 << 14;
constexpr size_t kMaxKeptBytes = 4 << 20;  // Of the vector functions of one trip.
constexpr size_t kMaxCatalogueBytes = 8 << 20;
// So few trips are quicker one command at a time.
constexpr int64_t kFewTrips = 2;
// A loop of no more trips than this gains little, and stays in the log as a part of any loop around it.
constexpr int64_t kInnerTrips = 8;

size_t RecordBytes(const isa::Command& command) {
  const auto* op = std::get_if<isa::TensorOp>(&command);
  const auto* function = op != nullptr ? op->flow : std::get_if<isa::VectorFunction>(&command);
  return function == nullptr ? 0 : function->instrs.size_bytes() + function->side_words.size_bytes();
}

}  // namespace

// One copy of each command that has come twice. Cores run much the same commands, so those of a thread share it.
class LoopFinder::Catalogue {
 public:
  static const std::shared_ptr<Catalogue>& OfThread() {
    thread_local std::shared_ptr<Catalogue> current;
    if (current == nullptr || current->store_.bytes() > kMaxCatalogueBytes) current = std::make_shared<Catalogue>();
    return current;
  }

  const isa::Command* Find(const isa::Command& command, uint64_t hash) {
    const isa::Command*& kept = by_hash_[hash];
    if (kept == nullptr || !AreAlike(command, *kept)) kept = &store_.Keep(command);
    return kept;
  }

 private:
  CommandStore store_;
  std::unordered_map<uint64_t, const isa::Command*> by_hash_;
};

uint64_t& LoopFinder::Log::PlaceOf(uint64_t hash) {
  for (size_t slot = hash;; ++slot) {
    uint64_t& place = places_[slot & (places_.size() - 1)];
    if (place < first_ || entries_[place - first_].hash == hash) return place;
  }
}

size_t LoopFinder::Log::Append(Entry entry) {
  if (2 * entries_.size() >= places_.size()) {
    places_.assign(std::max<size_t>(256, 4 * entries_.size()), 0);
    for (size_t i = 0; i < entries_.size(); ++i) PlaceOf(entries_[i].hash) = first_ + i;
  }
  const uint64_t number = first_ + entries_.size();
  const uint64_t last = std::exchange(PlaceOf(entry.hash), number);
  entries_.push_back(entry);
  return last < first_ ? 0 : number - last;
}

void LoopFinder::Log::Clear() {
  first_ += entries_.size();
  entries_.clear();
}

void LoopFinder::Reset(Observer& next, bool enabled) {
  Forget();
  log_.Clear();
  next_ = &next;
  enabled_ = enabled;
}

void LoopFinder::Pass(const isa::Command& command) {
  if (expected_ != nullptr) Flush();
  if (!enabled_ || !MayRepeat(command)) {
    Flush();
    log_.Clear();
    return next_->Consume(command);
  }
  const auto* copy = std::get_if<isa::Copy>(&command);
  const Log::Entry entry{HashOf(command), copy != nullptr ? GmSide(*copy).address : 0};
  if (period_ != 0 && log_.Ago(period_).hash != entry.hash) Flush();
  if (period_ == 0 && log_.size() >= kMaxLogged) log_.Clear();
  const size_t ago = log_.Append(entry);
  if (period_ == 0) period_ = ago;
  if (period_ != 0 && Keep(command, entry)) return;
  Flush();
  next_->Consume(command);
}

// Takes the next command of trip 1, which the log has already.
bool LoopFinder::Keep(const isa::Command& command, Log::Entry entry) {
  if ((kept_bytes_ += RecordBytes(command)) > kMaxKeptBytes) return false;
  if (commands_.empty()) catalogue_ = Catalogue::OfThread();
  const uint64_t first_address = log_.Ago(period_ + 1).gm_address;
  commands_.push_back(catalogue_->Find(command, entry.hash));
  gm_addresses_.push_back(first_address);
  gm_strides_.push_back(static_cast<int64_t>(entry.gm_address - first_address));
  if (commands_.size() == period_) {
    expected_ = commands_.data();
    trip_ = 2;
  }
  return true;
}

void LoopFinder::PassWholeTrips() {
  if (passed_ < trip_) next_->Repeat(TripsFrom(std::exchange(passed_, trip_), trip_));
}

void LoopFinder::Flush() {
  if (period_ == 0) return;
  const auto consume = [this](const isa::Command& held) { next_->Consume(held); };
  if (passed_ == 1 && trip_ - passed_ <= kFewTrips) {
    TripsFrom(passed_, trip_).ForEachCommand(consume);
  } else {
    PassWholeTrips();
    next_->EndLoop();
  }
  const size_t part = expected_ != nullptr ? expected_ - commands_.data() : commands_.size();
  for (size_t index = 0; index < part; ++index) TripsFrom(trip_, trip_).VisitCommand(index, trip_, consume);
  if (expected_ != nullptr) LogLaterTrips(part);
  Forget();
}

// From trip 2 on, and `part` commands of the trip under way.
void LoopFinder::LogLaterTrips(size_t part) {
  const size_t count = (trip_ - 2) * period_ + part;
  if (trip_ > kInnerTrips || log_.size() + count > kMaxLogged) return log_.Clear();
  for (size_t i = 0; i < count; ++i) {
    const Log::Entry last = log_.Ago(period_);
    log_.Append({last.hash, last.gm_address + gm_strides_[i % period_]});
  }
}

void LoopFinder::Forget() {
  commands_.clear();
  gm_addresses_.clear();
  gm_strides_.clear();
  expected_ = nullptr;
  period_ = kept_bytes_ = 0;
  trip_ = passed_ = 1;
}

}  // namespace aicsim::sim
