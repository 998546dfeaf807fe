#include "sim/check/sweep.h"

#include "sim/check/order.h"

namespace aicsim::sim::check {

Access Sweep::Over(int64_t first_trip, int64_t end_trip) const {
  Access swept = access;
  swept.bytes = access.bytes.Swept({first_trip, end_trip}, stride_bytes);
  return swept;
}

std::vector<Sweep> SweepsOf(const Trips& trips) {
  std::vector<Sweep> sweeps;
  for (size_t index = 0; index < trips.commands.size(); ++index) {
    if (!std::holds_alternative<isa::Copy>(*trips.commands[index])) continue;
    trips.VisitCommand(index, 0, [&](const isa::Command& command) {
      const auto& copy = std::get<isa::Copy>(command);
      for (const Access& access : AccessesOf(copy)) {
        if (access.space == isa::Space::kGm && !access.bytes.empty())
          sweeps.push_back({copy.pipe, access, trips.gm_strides[index]});
      }
    });
  }
  return sweeps;
}

bool TripsCollide(std::span<const Sweep> sweeps, int64_t end_trip) {
  std::vector<Shape> whole;
  for (const Sweep& sweep : sweeps) whole.push_back(sweep.Over(0, end_trip).bytes);
  const auto meets_later = [&](const Sweep& a, const Sweep& b) {
    return a.access.bytes.Meet(b.Over(1, end_trip).bytes).has_value();
  };
  for (size_t i = 0; i < sweeps.size(); ++i) {
    for (size_t j = 0; j < sweeps.size() && !IsRead(sweeps[i].access.mode); ++j) {
      const Sweep& a = sweeps[i];
      const Sweep& b = sweeps[j];
      if (!whole[i].Meet(whole[j]) || (a.stride_bytes == 0 && b.stride_bytes == 0)) continue;
      if (a.stride_bytes != b.stride_bytes || meets_later(a, b) || meets_later(b, a)) return true;
    }
  }
  return false;
}

int64_t LagOf(const Trips& trips) {
  Clock earlier_work{};
  for (const Pipe pipe : kPipes) earlier_work[pipe] = 1;
  Order order;
  std::vector<Clock> known;
  std::vector<Clock> before;
  for (int64_t lag = 0;; ++lag) {
    for (const isa::Command* command : trips.commands) {
      if (const auto* sync = std::get_if<Sync>(command)) order.Apply(*sync, earlier_work);
    }
    before.swap(known);
    known.clear();
    order.List(known);
    if (known == before) return lag;
  }
}

}  // namespace aicsim::sim::check
