// What the vector unit's back end keeps track of: instructions in flight, and the physical registers between them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <utility>

#include "sim/vector/decoded.h"
#include "sim/vector/pipeline.h"

namespace aicsim::sim::vector {

using Cycle = int64_t;
inline constexpr int kPorts = UnitSpec::kPorts;
inline constexpr int kNoPort = -1;

template <class Enum>
constexpr int Index(Enum value) {
  return static_cast<int>(value);
}

inline void Raise(Cycle& cycle, Cycle at_least) { cycle = std::max(cycle, at_least); }

// Objects with stable addresses, reused without allocating. T has a member `next_free`.
template <class T>
class Pool {
 public:
  T& Take() { return free_ == nullptr ? items_.emplace_back() : *std::exchange(free_, free_->next_free); }
  void Return(T& item) { item.next_free = std::exchange(free_, &item); }

 private:
  std::deque<T> items_;
  T* free_ = nullptr;
};

struct Flight;
struct Value;

struct Read {
  Value* value;
  Flight* reader;
  Read* next;  // That waits for the same value.
};

// A physical register.
struct Value {
  Resource resource;
  bool scheduled;  // Its producer has started, so `usable` is known.
  int port;        // That produces it, or kNoPort for a load.
  int holders;     // Its name, its producer and its readers that have not started.
  Cycle free_at;
  std::array<Cycle, kTakerCount> usable;  // By Taker.
  Read* waiting;
  Value* next_free;
};

// An instruction from its dispatch to its start, or for a store to its write.
struct Flight {
  int64_t age;
  Cycle ready;
  const Decoded* code;
  RunResult::PerNode* record;
  int producer_port;  // Of the source that it waits for last.
  int turn;           // The port that it was dealt, if its unit takes the ports in turn.
  int unscheduled;    // Sources whose producers have not started.
  std::array<Read, 4> reads;
  std::array<Value*, 2> results;
  Flight* next;  // In its queue.
  Flight* next_free;

  // Of loads and stores.
  uint32_t operand;
  BankDemand demand;
  uint16_t unwritten;  // Banks of the current round.
  int64_t epoch;       // How many barriers precede it.
  int64_t holder;      // How many of them must have released before it starts.
};

// A list of flights. A place in it is the link that points at a flight.
struct Queue {
  Flight* first = nullptr;
  int size = 0;

  // Before the first flight for which `after` is true, or else at the end.
  template <class After>
  void Insert(Flight& flight, const After& after) {
    Flight** place = &first;
    while (*place != nullptr && !after(**place)) place = &(*place)->next;
    flight.next = std::exchange(*place, &flight);
    ++size;
  }
  void Append(Flight& flight) {
    Insert(flight, [](const Flight&) { return false; });
  }
  void Remove(Flight** place) {
    *place = (*place)->next;
    --size;
  }
};

}  // namespace aicsim::sim::vector
