// Lets a program time its kernels against its own SystemC model of the memory system, in place of aicsim's L2 and HBM.
// Link with -lsystemc. examples/systemc has an example.
//
// Each copy to or from GM reaches the model as one loosely timed TLM-2.0 transaction, through b_transport. It has a
// command, a device address and a length, but no data: values never depend on the model. The model adds its latency to
// the delay. It must not call wait(), but may run processes of its own.
#pragma once

// Debian builds SystemC as C++17, and the library checks that when linking.
#ifndef SC_CPLUSPLUS
#define SC_CPLUSPLUS 201703L
#endif

#include <cstdint>
#include <systemc>
#include <tlm>

#include "isa/record/command.h"

namespace aicsim::sim {

namespace timing {
struct Access;
}

// What the generic payload has no place for. Every transaction carries one.
struct CopyExtension : tlm::tlm_extension<CopyExtension> {
  tlm::tlm_extension_base* clone() const override { return new CopyExtension(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override { *this = static_cast<const CopyExtension&>(other); }

  // The bytes of GM, as runs along one axis. A copy with more axes comes as several transactions.
  isa::Region region() const;
  bool bypasses_l2() const;

  int core = 0;
  sc_core::sc_time port_time;  // The core cannot move the bytes faster than this.
  const timing::Access* access = nullptr;

  // The model may set the rest, which starts at zero.
  sc_core::sc_time accepted;  // The delay after which the core may send its next copy; at least port_time is taken.
  int64_t l2_hit_bytes = 0;   // These three are only for the profile.
  int64_t l2_miss_bytes = 0;
  int64_t written_back_bytes = 0;
};

// Sends the copies of all cores to `socket`, which must outlive them. SystemC builds its modules once, so this throws
// InputError after the process's first timed launch, and when called twice.
void BindMemory(tlm::tlm_target_socket<>& socket);

}  // namespace aicsim::sim
