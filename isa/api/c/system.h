// The C API's synchronisation, system variables, caches, atomics and scalar functions.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "isa/api/memory/scalar.h"
#include "isa/api/raw/memory.h"
#include "isa/api/reg/control.h"
#include "isa/api/simt/memory.h"

inline void asc_init(AICSIM_SITE) { AscendC::InitSocState(site); }

// ---- Synchronisation.

inline void asc_sync_notify(pipe_t source, pipe_t target, int64_t id, AICSIM_SITE) {
  set_flag(source, target, id, site);
}
inline void asc_sync_wait(pipe_t source, pipe_t target, int64_t id, AICSIM_SITE) {
  wait_flag(source, target, id, site);
}
inline void asc_sync_pipe(pipe_t pipe, AICSIM_SITE) { pipe_barrier(pipe, site); }
inline void asc_sync(AICSIM_SITE) { pipe_barrier(PIPE_ALL, site); }
inline void asc_sync_vec(AICSIM_SITE) { asc_sync(site); }

// Every other pipe waits for the one named.
#define AICSIM_SYNC_PIPE(name, pipe)                                                           \
  inline void name(int id, AICSIM_SITE) {                                                      \
    for (pipe_t other : {PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_MTE1, PIPE_M, PIPE_FIX}) { \
      if (other == (pipe)) continue;                                                           \
      set_flag(pipe, other, id, site);                                                         \
      wait_flag(pipe, other, id, site);                                                        \
    }                                                                                          \
  }
AICSIM_SYNC_PIPE(asc_sync_mte2, PIPE_MTE2)
AICSIM_SYNC_PIPE(asc_sync_mte3, PIPE_MTE3)
#undef AICSIM_SYNC_PIPE

enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };

inline void asc_lock(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK, AICSIM_SITE) {
  if (mode != ASC_LOCK_BLOCK) NotModelled("asc_lock with ASC_LOCK_NON_BLOCK", site);
  LockMutex(pipe, id, site);
}
inline void asc_unlock(pipe_t pipe, uint8_t id, ascMutexExecuteMode = ASC_LOCK_BLOCK, AICSIM_SITE) {
  UnlockMutex(pipe, id, site);
}

#define AICSIM_CROSS_CORE(name, mode)                                                                          \
  inline void name##_arrive(pipe_t pipe, uint32_t id, AICSIM_SITE) { SetCrossCoreFlag(mode, pipe, id, site); } \
  inline void name##_wait(pipe_t pipe, uint32_t id, AICSIM_SITE) { WaitCrossCoreFlag(mode, pipe, id, site); }
AICSIM_CROSS_CORE(asc_sync_inter, 0)
AICSIM_CROSS_CORE(asc_sync_subblock, 1)
AICSIM_CROSS_CORE(asc_sync_block, 2)
AICSIM_CROSS_CORE(asc_sync_intra, 4)
#undef AICSIM_CROSS_CORE

// The model's scalar unit finishes each access before it starts the next, and never waits for its caches.
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
inline void asc_sync_data_barrier(mem_dsb_t) {}
inline void asc_datacache_preload(const void*, int64_t) {}
inline void asc_icache_preload(const void*, int64_t = 0) {}
inline int64_t asc_get_icache_preload_status() { return AscendC::GetICachePreloadStatus(); }
inline void asc_ub_dcci_single(const void*) {}
inline void asc_dcci_entire_ub() {}

inline void asc_dcci_entire_out(AICSIM_SITE) { FlushCache(nullptr, true, site); }
inline void asc_dcci_entire_all(AICSIM_SITE) { asc_dcci_entire_out(site); }

// ---- System variables.

inline int64_t asc_get_block_idx() { return get_block_idx(); }
inline int64_t asc_get_block_num() { return get_block_num(); }
inline int64_t asc_get_sub_block_id() { return get_subblockid(); }
inline int64_t asc_get_sub_block_num() { return get_subblockdim(); }
inline int64_t asc_get_ctrl() { return get_ctrl(); }
inline void asc_set_ctrl(uint64_t bits, AICSIM_SITE) { set_ctrl(bits, site); }
inline int64_t asc_get_system_cycle(AICSIM_SITE) { return AscendC::GetSystemCycle(site); }
inline uint64_t asc_get_phy_buf_addr(uint64_t offset) {
  return reinterpret_cast<uintptr_t>(aicsim::isa::running->ub) + offset;
}
inline int64_t asc_get_squeeze_status(AICSIM_SITE) { return SqueezedBytes(site); }
inline int64_t asc_get_ar_spr(AICSIM_SITE) { return SqueezedBytes(site); }
inline void asc_clear_ar_spr(AICSIM_SITE) { ClearSqueezedBytes(site); }
constexpr int64_t asc_get_vf_len() { return aicsim::isa::kVectorBytes; }

// ---- Atomics.

#define AICSIM_DMA_ATOMICS(suffix, T)                                                      \
  inline void asc_set_atomic_add_##suffix(AICSIM_SITE) { AscendC::SetAtomicAdd<T>(site); } \
  inline void asc_set_atomic_max_##suffix(AICSIM_SITE) { AscendC::SetAtomicMax<T>(site); } \
  inline void asc_set_atomic_min_##suffix(AICSIM_SITE) { AscendC::SetAtomicMin<T>(site); }
AICSIM_DMA_ATOMICS(float, float)
AICSIM_DMA_ATOMICS(float16, half)
AICSIM_DMA_ATOMICS(bfloat, bfloat16_t)
AICSIM_DMA_ATOMICS(int, int32_t)
AICSIM_DMA_ATOMICS(int16, int16_t)
AICSIM_DMA_ATOMICS(int8, int8_t)
#undef AICSIM_DMA_ATOMICS
inline void asc_set_atomic_none(AICSIM_SITE) { AscendC::DisableDmaAtomic(site); }

// ---- Scalar functions.

template <class T>
void asc_store_dev(T* address, aicsim::isa::Exactly<T> value, AICSIM_SITE) {
  AscendC::WriteGmByPassDCache(address, value, site);
}

constexpr int64_t asc_sflbits(int64_t value) { return AscendC::CountBitsCntSameAsSignBit(value); }
constexpr int64_t asc_ffz(uint64_t value) { return AscendC::GetSFFValue<0>(value); }
constexpr int64_t asc_ffs(uint64_t value) { return AscendC::GetSFFValue<1>(value); }
constexpr int64_t asc_popc(uint64_t value) { return AscendC::GetBitCount<1>(value); }
constexpr int64_t asc_zero_bits_cnt(uint64_t value) { return AscendC::GetBitCount<0>(value); }
constexpr int64_t asc_clz(uint64_t value) { return AscendC::CountLeadingZero(value); }
constexpr uint64_t asc_set_nthbit(uint64_t bits, int64_t index) { return sbitset1(bits, index); }
constexpr uint64_t asc_clear_nthbit(uint64_t bits, int64_t index) { return sbitset0(bits, index); }

#define AICSIM_TO_INT32(suffix, mode)                                            \
  inline int32_t asc_float2int32_##suffix(float value, AICSIM_SITE) {            \
    return AscendC::Cast<float, int32_t, AscendC::RoundMode::mode>(value, site); \
  }
AICSIM_TO_INT32(rn, CAST_RINT)
AICSIM_TO_INT32(rna, CAST_ROUND)
AICSIM_TO_INT32(rd, CAST_FLOOR)
AICSIM_TO_INT32(ru, CAST_CEIL)
#undef AICSIM_TO_INT32
