// What a kernel can ask of its core and its launch: indices, sizes, the clock, workspaces, caches and scalar atomics.
#pragma once

#include <cstdint>

#include "isa/api/memory/tensor.h"
#include "isa/api/raw/pointer_forms.h"
#include "isa/api/reg/control.h"

namespace aicsim::isa {

void FlushCache(const void* line, bool whole_cache, Site site);
// Applies kAdd, kMax, kMin or kMove, the last only if `expected` is null or matches. It gives the bits from before.
uint64_t ScalarAtomic(Call call, Op op, DType dtype, void* address, uint64_t bits, const uint64_t* expected = nullptr);

inline constexpr DTypeSet kAtomicDTypes = kInts32 | kInts64 | DType::kF32;

template <class T>
T Atomically(Call call, Op op, DTypeSet taken, T* address, T value, const T* expected = nullptr) {
  if (!taken.Has(kDType<T>)) RefuseDType(call, kDType<T>, taken);
  const uint64_t bits = expected != nullptr ? BitsOfScalar(*expected) : 0;
  return ScalarOfBits<T>(
      ScalarAtomic(call, op, kDType<T>, address, BitsOfScalar(value), expected != nullptr ? &bits : nullptr));
}

template <class T>
T& PastCache(Call call, T* address, ScalarAccess access) {
  if (!kInts.Has(kDType<T>)) RefuseDType(call, kDType<T>, kInts);
  return *static_cast<T*>(GmScalar(call, address, sizeof(T), access, true));
}

// A list of tensors in GM: the offset of its pointers, then each tensor's rank, index and shape, then the pointers.
class TensorList {
 public:
  void Init(const void* data, uint32_t = 0, uint32_t = 0) { words_ = static_cast<const uint64_t*>(data); }
  uint32_t GetSize(AICSIM_SITE) const;

 protected:
  void* Pointer(uint32_t index, Site site) const;
  // Stores the shape, if there is room for it, and gives the word that holds the rank and the index.
  uint64_t ReadShape(uint32_t index, uint64_t* shape, Site site) const;

 private:
  uint64_t Word(uint64_t index, Site site) const;
  uint64_t WordsPerShape(Site site) const;

  const uint64_t* words_ = nullptr;
};

}  // namespace aicsim::isa

uint8_t* GetSysWorkSpacePtr(AICSIM_SITE);
void SetSysWorkSpacePtr(uint8_t* workspace, AICSIM_SITE);

namespace AscendC {

inline int64_t GetBlockIdx() { return block_idx * aicsim::isa::running->task_ratio + aicsim::isa::running->sub_block; }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return aicsim::isa::running->sub_block; }
inline int64_t GetSubBlockNum() { return aicsim::isa::running->task_ratio; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline namespace AICSIM_ARCH {
constexpr uint32_t GetVecLen() { return __NPU_ARCH__ == 2201 ? 0 : VECTOR_REG_WIDTH; }
constexpr uint32_t GetUBSizeInBytes() { return __NPU_ARCH__ == 2201 ? 0 : TOTAL_UB_SIZE; }
}  // namespace AICSIM_ARCH
uint32_t GetRuntimeUBSize(AICSIM_SITE);
int64_t GetSystemCycle(AICSIM_SITE);

void InitSocState(AICSIM_SITE);

// Not documented, but production kernels call it.
struct AscendCUtils {
  // 1 keeps infinities and NaN, and 0 saturates.
  static void SetOverflow(uint64_t keep, AICSIM_SITE) { SetCtrlSpr<48, 48>(static_cast<int64_t>(keep), site); }
  // How many elements the last GatherMask kept.
  static int64_t GetRsvdCnt(AICSIM_SITE) { return aicsim::isa::raw::KeptCount(site); }
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) { return GetC0Size() / element_bytes; }
  static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
  static void ResetMask(AICSIM_SITE) { AscendC::ResetMask(site); }
  template <class T>
  static void SetMask(uint64_t high, uint64_t low, AICSIM_SITE) {
    SetVectorMask<T>(high, low, site);
  }
  template <class T>
  static void SetMask(int32_t count, AICSIM_SITE) {
    SetVectorMask<T>(count, site);
  }
};

using ::GetSysWorkSpacePtr;
inline void SetSysWorkspace(uint8_t* workspace, AICSIM_SITE) { SetSysWorkSpacePtr(workspace, site); }
inline void SetSysWorkSpace(uint8_t* workspace, AICSIM_SITE) { SetSysWorkSpacePtr(workspace, site); }
inline void SetSysWorkspaceForce(uint8_t* workspace, AICSIM_SITE) { SetSysWorkSpacePtr(workspace, site); }
uint8_t* GetUserWorkspace(uint8_t* workspace, AICSIM_SITE);

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, AICSIM_SITE) {
  FlushCache(tensor.GetPhyAddr(), lines == CacheLine::ENTIRE_DATA_CACHE, site);
}

// These only change when a cache is filled, and the model's scalar unit does not wait for its caches.
template <class T, CacheLine, DcciDst>
void DataCacheCleanAndInvalid(const LocalTensor<T>&) {}
template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return 0; }

template <class T>
T ReadGmByPassDCache(T* address, AICSIM_SITE) {
  return aicsim::isa::PastCache({"ReadGmByPassDCache", site}, address, aicsim::isa::ScalarAccess::kRead);
}
template <class T>
void WriteGmByPassDCache(T* address, aicsim::isa::Exactly<T> value, AICSIM_SITE) {
  aicsim::isa::PastCache({"WriteGmByPassDCache", site}, address, aicsim::isa::ScalarAccess::kWrite) = value;
}

#define AICSIM_SCALAR_ATOMIC(Name, op, taken)                        \
  template <class T>                                                 \
  T Name(T* address, aicsim::isa::Exactly<T> value, AICSIM_SITE) {   \
    using namespace aicsim::isa;                                     \
    return Atomically({#Name, site}, Op::op, taken, address, value); \
  }
AICSIM_SCALAR_ATOMIC(AtomicAdd, kAdd, kAtomicDTypes)
AICSIM_SCALAR_ATOMIC(AtomicMax, kMax, kAtomicDTypes)
AICSIM_SCALAR_ATOMIC(AtomicMin, kMin, kAtomicDTypes)
AICSIM_SCALAR_ATOMIC(AtomicExch, kMove, DType::kU32 | DType::kU64)
#undef AICSIM_SCALAR_ATOMIC

template <class T>
T AtomicCas(T* address, aicsim::isa::Exactly<T> expected, aicsim::isa::Exactly<T> value, AICSIM_SITE) {
  using namespace aicsim::isa;
  return Atomically({"AtomicCas", site}, Op::kMove, DType::kU32 | DType::kU64, address, value, &expected);
}

template <class T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  uint64_t GetDim() const { return header_ & 0xFFFFFFFF; }
  uint64_t GetIndex() const { return header_ >> 32; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t size = 1;
    for (uint32_t axis = 0; axis < GetDim(); ++axis) size *= GetShape(axis);
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, size);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  uint64_t header_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

class ListTensorDesc : public aicsim::isa::TensorList {
 public:
  ListTensorDesc(const void* data = nullptr, uint32_t = 0, uint32_t = 0) { Init(data); }

  template <class T>
  T* GetDataPtr(uint32_t index, AICSIM_SITE) const {
    return static_cast<T*>(Pointer(index, site));
  }
  template <class T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index, AICSIM_SITE) const {
    desc.header_ = ReadShape(index, desc.shape_, site);
    desc.data_ = GetDataPtr<T>(index, site);
  }
};

enum class EngineType : int32_t { AIC = 1, AIV = 2 };

template <EngineType engine, auto function, class... Args>
void Async(Args... args) {
  if ((engine == EngineType::AIC) == (aicsim::isa::running->kind == aicsim::isa::CoreKind::kCube)) function(args...);
}

}  // namespace AscendC
