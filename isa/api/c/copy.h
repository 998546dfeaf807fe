// The C API's copies. With bursts, the 910B counts the gaps between them and the 950 their pitches in bytes.
#pragma once

#include <cstdint>

#include "isa/api/raw/memory.h"

enum class asc_load_l2_cache_mode : uint8_t {
  NORMAL_FIRST_VICTIM,
  NORMAL_LAST_VICTIM,
  NORMAL_PERSISTENT,
  NOTALLOC_KEEP = 4,
  NOTALLOC_CLEAN,
  NOTALLOC_DROP,
};
enum class asc_store_l2_cache_mode : uint8_t {
  NORMAL_FIRST_VICTIM,
  NORMAL_LAST_VICTIM,
  NORMAL_PERSISTENT,
  NOTALLOC_CLEAN = 4
};

union asc_ndim_pad_count_config {
  uint64_t config = 0;
  __extension__ struct {
    uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
    uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
  };
};
inline constexpr asc_ndim_pad_count_config ASC_DEFAULT_NDIM_PAD_COUNT_CONFIG{};

namespace aicsim::isa::raw {

// Either of the enumerations above, or its number.
struct L2Mode {
  template <class Mode>
  constexpr L2Mode(Mode mode) : bypass(static_cast<uint8_t>(mode) >= 4) {}

  bool bypass;
};

// The gaps of `pitches` are from the start of one burst to the start of the next, in bytes. A constant padding has the
// value that the core was last given.
void CopyAtPitches(Call call, const CopyEnds& ends, const Bursts& pitches, Padding padding = {});
void SetCopyLoopSizes(AscendC::DataCopyMVType way, uint32_t inner, uint32_t outer, Site site);
void SetCopyLoopStrides(AscendC::DataCopyMVType way, int level, uint64_t source, uint64_t destination, Site site);
NdDmaAxis& NdDmaAxisSetting(int axis, Site site);
void SetNdDmaPad(uint64_t bits, Site site);
void CopyNdDmaAsSet(Call call, const CopyEnds& ends, const uint32_t (&sizes)[5], uint8_t left, uint8_t right,
                    bool constant);

inline void CopyExactly(Call call, const CopyEnds& ends, int64_t bytes) {
  CopyPadded(call, ends, {1, bytes, 0, 0}, {}, AscendC::PaddingMode::Normal);
}

}  // namespace aicsim::isa::raw

#define AICSIM_SIZED_COPY(name, T, Copy, ...)                           \
  template <class Element = void>                                       \
  void name(T* dst, const T* src, uint32_t bytes, AICSIM_SITE) {        \
    using namespace aicsim::isa::raw;                                   \
    Copy({#name, site}, __VA_ARGS__, bytes);                            \
  }                                                                     \
  template <class Element = void>                                       \
  void name##_sync(T* dst, const T* src, uint32_t bytes, AICSIM_SITE) { \
    name(dst, src, bytes, site);                                        \
    pipe_barrier(PIPE_ALL, site);                                       \
  }
AICSIM_SIZED_COPY(asc_copy_gm2ub, void, CopyBytes, In(dst, src))
AICSIM_SIZED_COPY(asc_copy_ub2gm, void, CopyBytes, Out(dst, src))
AICSIM_SIZED_COPY(asc_copy_ub2ub, void, CopyBytes, Within(dst, src))
AICSIM_SIZED_COPY(asc_copy_gm2ub_align, Element, CopyExactly, In(dst, src, sizeof(Element)))
AICSIM_SIZED_COPY(asc_copy_ub2gm_align, Element, CopyExactly, Out(dst, src, sizeof(Element)))
#undef AICSIM_SIZED_COPY

inline void asc_copy_ub2ub(void* dst, const void* src, int64_t count, int64_t blocks, int64_t src_gap, int64_t dst_gap,
                           AICSIM_SITE) {
  CopyBlocks({"asc_copy_ub2ub", site}, aicsim::isa::raw::Within(dst, src), {count, blocks, src_gap, dst_gap});
}

inline namespace AICSIM_ARCH {
#if __NPU_ARCH__ == 2201

#define AICSIM_GAPPED_COPY(name, Way)                                                                                 \
  inline void name(void* dst, const void* src, int64_t count, int64_t blocks, int64_t src_gap, int64_t dst_gap,       \
                   AICSIM_SITE) {                                                                                     \
    CopyBlocks({#name, site}, aicsim::isa::raw::Way(dst, src), {count, blocks, src_gap, dst_gap});                    \
  }                                                                                                                   \
  template <class T>                                                                                                  \
  void name##_align(T* dst, const T* src, int64_t count, int64_t bytes, uint8_t left, uint8_t right, int64_t src_gap, \
                    int64_t dst_gap, AICSIM_SITE) {                                                                   \
    CopyPadded({#name "_align", site}, aicsim::isa::raw::Way(dst, src, sizeof(T)), {count, bytes, src_gap, dst_gap},  \
               {false, left, right, 0}, AscendC::PaddingMode::Normal);                                                \
  }
AICSIM_GAPPED_COPY(asc_copy_gm2ub, In)
AICSIM_GAPPED_COPY(asc_copy_ub2gm, Out)
#undef AICSIM_GAPPED_COPY

#else

inline void asc_copy_gm2ub(void* dst, const void* src, int64_t count, int64_t bytes, int64_t src_pitch,
                           int64_t dst_pitch, AICSIM_SITE) {
  using namespace aicsim::isa::raw;
  CopyAtPitches({"asc_copy_gm2ub", site}, In(dst, src), {count, bytes, src_pitch, dst_pitch});
}
inline void asc_copy_ub2gm(void* dst, const void* src, int64_t count, int64_t bytes, int64_t dst_pitch,
                           int64_t src_pitch, AICSIM_SITE) {
  using namespace aicsim::isa::raw;
  CopyAtPitches({"asc_copy_ub2gm", site}, Out(dst, src), {count, bytes, src_pitch, dst_pitch});
}
template <class T>
void asc_copy_gm2ub_align(T* dst, const T* src, int64_t count, int64_t bytes, uint8_t left, uint8_t right,
                          bool constant, aicsim::isa::raw::L2Mode l2, int64_t src_pitch, int64_t dst_pitch,
                          AICSIM_SITE) {
  using namespace aicsim::isa::raw;
  CopyAtPitches({"asc_copy_gm2ub_align", site}, In(dst, src, sizeof(T), l2.bypass),
                {count, bytes, src_pitch, dst_pitch}, {constant, left, right, 0});
}
template <class T>
void asc_copy_ub2gm_align(T* dst, const T* src, int64_t count, int64_t bytes, aicsim::isa::raw::L2Mode l2,
                          int64_t dst_pitch, int64_t src_pitch, AICSIM_SITE) {
  using namespace aicsim::isa::raw;
  CopyAtPitches({"asc_copy_ub2gm_align", site}, Out(dst, src, sizeof(T), l2.bypass),
                {count, bytes, src_pitch, dst_pitch});
}

#endif
}  // namespace AICSIM_ARCH

template <class T>
void asc_set_copy_pad_val(T value, AICSIM_SITE) {
  AscendC::SetPadValue(value, site);
}
inline void asc_set_gm2ub_pad(uint32_t bits, AICSIM_SITE) { asc_set_copy_pad_val(bits, site); }

#define AICSIM_COPY_LOOPS(name, way)                                                                     \
  inline void name##_size(uint32_t inner, uint32_t outer, AICSIM_SITE) {                                 \
    aicsim::isa::raw::SetCopyLoopSizes(AscendC::DataCopyMVType::way, inner, outer, site);                \
  }                                                                                                      \
  inline void name##1_stride(uint64_t src_stride, uint64_t dst_stride, AICSIM_SITE) {                    \
    aicsim::isa::raw::SetCopyLoopStrides(AscendC::DataCopyMVType::way, 1, src_stride, dst_stride, site); \
  }                                                                                                      \
  inline void name##2_stride(uint64_t src_stride, uint64_t dst_stride, AICSIM_SITE) {                    \
    aicsim::isa::raw::SetCopyLoopStrides(AscendC::DataCopyMVType::way, 2, src_stride, dst_stride, site); \
  }
AICSIM_COPY_LOOPS(asc_set_gm2ub_loop, OUT_TO_UB)
AICSIM_COPY_LOOPS(asc_set_ub2gm_loop, UB_TO_OUT)
#undef AICSIM_COPY_LOOPS

#define AICSIM_NDIM_STRIDE(index)                                                                        \
  inline void asc_set_ndim_loop##index##_stride(uint32_t dst_stride, uint64_t src_stride, AICSIM_SITE) { \
    aicsim::isa::NdDmaAxis& axis = aicsim::isa::raw::NdDmaAxisSetting(index, site);                      \
    axis.destination_stride = dst_stride;                                                                \
    axis.source_stride = src_stride;                                                                     \
  }
AICSIM_NDIM_STRIDE(0)
AICSIM_NDIM_STRIDE(1)
AICSIM_NDIM_STRIDE(2)
AICSIM_NDIM_STRIDE(3)
AICSIM_NDIM_STRIDE(4)
#undef AICSIM_NDIM_STRIDE

inline void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& counts, AICSIM_SITE) {
  for (int i = 0; i < 4; ++i) {
    aicsim::isa::NdDmaAxis& axis = aicsim::isa::raw::NdDmaAxisSetting(i + 1, site);
    axis.left_padding = counts.config >> 16 * i & 0xFF;
    axis.right_padding = counts.config >> (16 * i + 8) & 0xFF;
  }
}

template <class T>
void asc_set_ndim_pad_value(T value, AICSIM_SITE) {
  aicsim::isa::raw::SetNdDmaPad(aicsim::isa::BitsOfScalar(value), site);
}

template <class T>
void asc_ndim_copy_gm2ub(T* dst, const T* src, uint32_t size0, uint32_t size1, uint32_t size2, uint32_t size3,
                         uint32_t size4, uint8_t left, uint8_t right, bool constant, aicsim::isa::raw::L2Mode l2,
                         AICSIM_SITE) {
  using namespace aicsim::isa::raw;
  CopyNdDmaAsSet({"asc_ndim_copy_gm2ub", site}, In(dst, src, sizeof(T), l2.bypass), {size0, size1, size2, size3, size4},
                 left, right, constant);
}
inline void asc_ndim_copy_dci(AICSIM_SITE) { AscendC::NdDmaDci(site); }
