// GlobalTensor and LocalTensor: typed views of GM and UB, and scalar access through them.
#pragma once

#include <cstdint>

#include "isa/api/language/constants.h"
#include "isa/api/language/enums.h"
#include "isa/api/memory/operands.h"

namespace AscendC {

enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum CacheRwMode { READ = 1, WRITE = 2, RW = 3 };

using TTagType = int32_t;
using TBufHandle = aicsim::isa::UbBuffer*;

// The vendor's tensors of a TensorTrait only leave the shape out, which ours keep elsewhere anyway.
template <class T, TPosition = TPosition::GM>
using TensorTrait = T;
template <class T>
using PrimT = T;

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t dims[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, dims, rank, dims, format) {}
  ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t original_rank, const uint32_t original_dims[],
            DataFormat format, AICSIM_SITE);

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[K_MAX_SHAPE_DIM] = {};
  uint32_t originalShape[K_MAX_SHAPE_DIM] = {};
  DataFormat dataFormat = DataFormat::ND;
};

uint64_t GetShapeSize(const ShapeInfo& info);

struct TBuffAddr {
  uint32_t dataLen = 0;  // In bytes.
  uint32_t bufferAddr = aicsim::isa::UbRef::kUnset;
  TBufHandle bufferHandle = nullptr;
  uint8_t logicPos = static_cast<uint8_t>(TPosition::VECCALC);
};

}  // namespace AscendC

namespace aicsim::isa {

enum class ScalarAccess : uint8_t { kRead, kWrite };

// Where a scalar lives on the host. For an access out of bounds, which they report, they give a harmless place.
void* UbScalar(Call call, UbRef at, uint32_t bytes, ScalarAccess access);
void* GmScalar(Call call, const void* at, uint32_t bytes, ScalarAccess access, bool bypass_cache = false);
// The same for `tensor(i)`, which is no access yet: the pass sees the loads and stores that go through the reference.
void* UbReference(Call call, UbRef at, uint32_t bytes);
void* GmReference(Call call, const void* at, uint32_t bytes);

// The local address of an offset in the memory that a position names.
uint32_t AddressIn(AscendC::TPosition position, uint32_t offset);
// The tensor that a kernel places by itself.
AscendC::TBuffAddr PlaceTensor(AscendC::TPosition position, uint32_t address, uint64_t bytes, Site site);

// Few tensors have a shape, so a tensor holds only the index of one that its core keeps. Index 0 is no shape.
uint16_t KeepShape(const AscendC::ShapeInfo& info);
AscendC::ShapeInfo KeptShape(uint16_t index);

void PrintTensor(UbRef at, DType dtype, uint32_t count, Site site);
int32_t TensorToFile(UbRef at, uint32_t bytes, const char* name, Site site);

void SetUserTag(UbBuffer* buffer, int32_t tag);
int32_t UserTag(const UbBuffer* buffer);

}  // namespace aicsim::isa

namespace AscendC {

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* buffer, uint64_t size = 0) {
    address_ = buffer;
    size_ = size;
  }
  T* GetPhyAddr(uint64_t offset = 0) const {
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address_) + aicsim::isa::BytesOf<T>(offset));
  }
  uint64_t GetSize() const { return size_; }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.SetGlobalBuffer(GetPhyAddr(offset), size_ > offset ? size_ - offset : 0);
    return rest;
  }
  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.SetGlobalBuffer(reinterpret_cast<U*>(address_),
                          size_ * aicsim::isa::kElementBits<T> / aicsim::isa::kElementBits<U>);
    other.SetL2CacheHint(cache_mode_);
    return other;
  }

  T GetValue(uint64_t offset, AICSIM_SITE) const { return At(offset, {"GetValue", site}, Access::kRead); }
  void SetValue(uint64_t offset, T value, AICSIM_SITE) const { At(offset, {"SetValue", site}, Access::kWrite) = value; }
  T& operator()(uint64_t offset, AICSIM_SITE) const {
    return *static_cast<T*>(aicsim::isa::GmReference({"operator()", site}, GetPhyAddr(offset), sizeof(T)));
  }

  void SetShapeInfo(const ShapeInfo& info) { shape_ = aicsim::isa::KeepShape(info); }
  ShapeInfo GetShapeInfo() const { return aicsim::isa::KeptShape(shape_); }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    cache_mode_ = mode;
  }

  operator aicsim::isa::GmRef() const { return {address_, cache_mode_ == CacheMode::CACHE_MODE_DISABLE}; }

  T* address_ = nullptr;

 private:
  using Access = aicsim::isa::ScalarAccess;

  T& At(uint64_t offset, aicsim::isa::Call call, Access access) const {
    return *static_cast<T*>(GmScalar(call, GetPhyAddr(offset), sizeof(T), access));
  }

  uint64_t size_ = 0;
  uint16_t shape_ = 0;
  CacheMode cache_mode_ = CacheMode::CACHE_MODE_NORMAL;
};

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() {}
  explicit LocalTensor(const TBuffAddr& address) : address_(address) {}
  LocalTensor(TPosition position, uint32_t address, uint32_t size, AICSIM_SITE)
      : address_(PlaceTensor(position, address, aicsim::isa::BytesOf<T>(size), site)) {}

  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return reinterpret_cast<uintptr_t>(aicsim::isa::running->ub) +
           static_cast<int32_t>((*this)[offset].address_.bufferAddr);
  }
  int32_t GetPosition() const { return address_.logicPos; }
  uint32_t GetSize() const { return uint64_t{address_.dataLen} * 8 / aicsim::isa::kElementBits<T>; }
  uint32_t GetLength() const { return address_.dataLen; }
  void SetSize(uint32_t size) { address_.dataLen = aicsim::isa::BytesOf<T>(size); }
  void SetBufferLen(uint32_t size) { SetSize(size); }
  void SetAddr(const TBuffAddr& address) {
    address_ = address;
    if (address.bufferHandle == nullptr)
      address_.bufferAddr = aicsim::isa::AddressIn(static_cast<TPosition>(address.logicPos), address.bufferAddr);
  }
  template <class U>
  void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
    address_ = source[offset].address_;
  }

  LocalTensor operator[](uint32_t offset) const {
    const uint32_t bytes = aicsim::isa::BytesOf<T>(offset);
    LocalTensor rest = *this;
    rest.address_.bufferAddr += bytes;
    rest.address_.dataLen -= bytes < address_.dataLen ? bytes : address_.dataLen;
    return rest;
  }
  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(address_);
  }

  __attribute__((always_inline)) T GetValue(uint32_t offset, AICSIM_SITE) const {
    return At(offset, {"GetValue", site}, Access::kRead);
  }
  template <class U>
  __attribute__((always_inline)) void SetValue(uint32_t offset, U value, AICSIM_SITE) const {
    At(offset, {"SetValue", site}, Access::kWrite) = static_cast<T>(value);
  }
  T& operator()(uint32_t offset, AICSIM_SITE) const {
    return *static_cast<T*>(aicsim::isa::UbReference({"operator()", site}, (*this)[offset], sizeof(T)));
  }

  // `tensor = a + b`, and the like.
  template <class Pending, class = decltype(&Pending::AssignTo)>
  void operator=(const Pending& pending) {
    pending.AssignTo(*this, GetSize());
  }

  void SetShapeInfo(const ShapeInfo& info) { shape_ = aicsim::isa::KeepShape(info); }
  ShapeInfo GetShapeInfo() const { return aicsim::isa::KeptShape(shape_); }
  void SetUserTag(TTagType tag) { aicsim::isa::SetUserTag(address_.bufferHandle, tag); }
  TTagType GetUserTag() const { return aicsim::isa::UserTag(address_.bufferHandle); }

  void Print(uint32_t count = UINT32_MAX, AICSIM_SITE) const {
    PrintTensor(*this, aicsim::isa::kDType<T>, count < GetSize() ? count : GetSize(), site);
  }
  template <class Name>
  int32_t ToFile(const Name& name, AICSIM_SITE) const {
    return TensorToFile(*this, GetLength(), &name[0], site);
  }

  operator aicsim::isa::UbRef() const { return {address_.bufferAddr, address_.bufferHandle}; }

  TBuffAddr address_;

 private:
  using Access = aicsim::isa::ScalarAccess;

  __attribute__((always_inline)) T& At(uint32_t offset, aicsim::isa::Call call, Access access) const {
    aicsim::isa::CoreState* const core = aicsim::isa::running;
    if (core != nullptr && core->next == core->first) {
      std::byte* const at = core->ub + static_cast<uint32_t>(address_.bufferAddr + aicsim::isa::BytesOf<T>(offset));
      if (core->scalar_runs.Lengthen({call.site, at, sizeof(T), access == Access::kWrite}))
        return *reinterpret_cast<T*>(at);
    }
    return *static_cast<T*>(UbScalar(call, (*this)[offset], sizeof(T), access));
  }

  uint16_t shape_ = 0;
};

}  // namespace AscendC
