// Times a program's kernels against a SystemC memory of your own: here, eight channels that are interleaved every 4 KiB
// and stop now and then to refresh. Add this file to any program:
//
//   aicsim run examples/add.asc examples/systemc/channels.cc -std=c++20 -lsystemc
#include "sim/timing/memory_socket.h"
// It must come first, as it says how SystemC was built.
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace {

using sc_core::SC_NS;
using sc_core::sc_time;

class Channels : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Channels);
  explicit Channels(const sc_core::sc_module_name& name) : sc_module(name) {
    socket_.register_b_transport(this, &Channels::Serve);
    SC_METHOD(Refresh);
    aicsim::sim::BindMemory(socket_);
  }

 private:
  static constexpr uint64_t kInterleaveBytes = 4096;
  static constexpr double kBytesPerNs = 32;  // Of each channel.
  const sc_time latency_{400, SC_NS};
  const sc_time refresh_time_{200, SC_NS};
  const sc_time refresh_period_{3900, SC_NS};

  void Serve(tlm::tlm_generic_payload& payload, sc_time& delay) {
    aicsim::sim::CopyExtension& copy = *payload.get_extension<aicsim::sim::CopyExtension>();
    const aicsim::isa::Region bytes = copy.region();
    const sc_time arrival = sc_core::sc_time_stamp() + delay;
    sc_time served = arrival;
    for (uint32_t run = 0; run < bytes.axes[0].count; ++run) {
      uint64_t address = bytes.address + run * bytes.axes[0].stride_bytes;
      for (const uint64_t end = address + bytes.run_bytes; address < end;) {
        const uint64_t part = std::min(end - address, kInterleaveBytes - address % kInterleaveBytes);
        sc_time& free = free_at_[address / kInterleaveBytes % free_at_.size()];
        free = std::max(free, arrival) + sc_time(static_cast<double>(part) / kBytesPerNs, SC_NS);
        served = std::max(served, free);
        address += part;
      }
    }
    copy.accepted = served - sc_core::sc_time_stamp();
    delay = copy.accepted + latency_;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  void Refresh() {
    for (sc_time& free : free_at_) free = std::max(free, sc_core::sc_time_stamp()) + refresh_time_;
    next_trigger(refresh_period_);
  }

  tlm_utils::simple_target_socket<Channels> socket_{"socket"};
  std::array<sc_time, 8> free_at_;
};

// Made before main, and so before the first launch. Never destroyed: SystemC's own state may go first.
[[maybe_unused]] const Channels* const kChannels = new Channels("channels");

}  // namespace
