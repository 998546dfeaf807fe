// What sets one architecture apart from another, as far as a kernel can tell. isa/ops/calls.def has the dtypes.
#pragma once

#include <cstdint>

#include "isa/core/core_state.h"
#include "isa/record/offers.h"

namespace aicsim::isa {

struct Features {
  // Its columns in the tables of calls and casts.
  DTypeSet Offer::* dtypes;
  DTypeSet Offer::* count_only_dtypes;
  Roundings CastOffer::* roundings;

  int vectors_per_cube = 2;  // The vector cores that the chip has beside each cube core.

  // Calls that only some architectures have.
  bool registers = false;  // The memory-based vector calls are then routines over them, and not instructions.
  bool nddma = false;
  bool loop_mode = false;  // With PaddingMode::Compact.
  bool mutexes = false;
  bool scalar_atomics = false;
  bool flexible_scalars = false;  // A scalar may come first, or be a tensor's element.
  bool pointer_calls = false;     // The C API's vector calls on UB pointers.
  bool extreme_register = false;  // It holds the extreme of the last reduction.
  bool newer_cube =
      false;  // It has paths to and from UB, and L0A in strips, but no path from L1 to GM or from GM to L0.
  uint64_t control_bits = 0;  // Those that SetCtrlSpr may write.

  // Calls that behave in another way.
  bool coarse_reciprocals = false;
  bool wide_copies = false;           // Slices and NZ layouts take every size of element.
  bool signed_gaps = false;           // DataCopyPad's, which have narrower fields too.
  bool pad_value_fills_rows = false;  // It completes a row's last block, although no padding is asked for.
  bool cross_core_wait_has_pipe = false;
  bool ninth_event_id = false;  // It works, but is not documented.
  int hf32_fraction_bits = 11;
  int table_unit_bytes = 64;  // Of a copy into the bias table. asc_copy_l12fb counts twice as many.
  uint32_t first_queue_flag = 0;
  uint32_t queue_flags = 8;
};

inline constexpr Features k910BFeatures = {
    .dtypes = &Offer::on_910b,
    .count_only_dtypes = nullptr,
    .roundings = &CastOffer::on_910b,
    .pointer_calls = true,
    .extreme_register = true,
    .control_bits = uint64_t{1} << 48,
    .coarse_reciprocals = true,
};

inline constexpr Features k950Features = {
    .dtypes = &Offer::on_950,
    .count_only_dtypes = &Offer::count_only_on_950,
    .roundings = &CastOffer::on_950,
    .registers = true,
    .nddma = true,
    .loop_mode = true,
    .mutexes = true,
    .scalar_atomics = true,
    .flexible_scalars = true,
    .newer_cube = true,
    .control_bits = uint64_t{31} << 6 | uint64_t{1} << 45 | uint64_t{1} << 48 | uint64_t{1} << 50 | uint64_t{1} << 53 |
                    uint64_t{3} << 59,
    .wide_copies = true,
    .signed_gaps = true,
    .pad_value_fills_rows = true,
    .cross_core_wait_has_pipe = true,
    .ninth_event_id = true,
    .hf32_fraction_bits = 10,
    .table_unit_bytes = 32,
    // Its queues have a mechanism of their own, which the model stands for with ids that kernels cannot use.
    .first_queue_flag = 16,
    .queue_flags = 48,
};

constexpr const Features& FeaturesOf(Arch arch) { return arch == Arch::k950 ? k950Features : k910BFeatures; }

}  // namespace aicsim::isa
