// Who owns which bytes of UB: TPipe with its queues, buffers and pools, LocalMemAllocator, and `__ubuf__` arrays.
#pragma once

#include <cstdint>
#include <tuple>

#include "isa/api/memory/tensor.h"

namespace aicsim::isa {

struct UbQueue;

// A stretch of UB that is handed out from its start.
struct UbPool {
  uint32_t begin = 0;
  uint32_t next = 0;
  uint32_t end = 0;  // 0 stands for all that the core has left.
  uint32_t buffers = 0;
};

AscendC::TBuffAddr AllocateTensor(UbPool& pool, AscendC::TPosition position, uint64_t bytes, Site site);
uint32_t NextAddress(const UbPool& pool);
UbPool SplitPool(UbPool& pool, AscendC::TPosition position, int64_t bytes, const UbPool* shared, Site site);
void ResetPool(UbPool& pool, Site site);
// All of UB that nothing has taken yet, which stays free to take.
AscendC::TBuffAddr FreeSpace(AscendC::TPosition position, Site site);

// What a queue's template arguments say.
struct QueueKind {
  AscendC::TPosition source;
  AscendC::TPosition target;
  int32_t depth;           // 0 for in-place queues, which take any number of tensors; kNoQueue for a TBuf.
  bool is_shared = false;  // Both vector cores have the same TSCM buffers.

  static constexpr int32_t kNoQueue = -1;
};

// The part of TQueBind, TQue and TBuf that does not depend on their template arguments.
class QueueBase {
 public:
  explicit QueueBase(QueueKind kind) : kind_(kind) {}

  void InitIn(UbPool& pool, uint32_t max_buffers, int64_t count, int64_t bytes, Site site);
  // For kernels that place the buffers themselves: first their number, then each one.
  void InitStartBufHandle(AscendC::TBufHandle, int64_t count, uint32_t, AICSIM_SITE);
  void InitBufHandle(const void*, uint32_t index, AscendC::TBufHandle, uint32_t address, uint32_t bytes, AICSIM_SITE);

  bool VacantInQue(AICSIM_SITE) const { return GetTensorCountInQue(site) < kind_.depth; }
  bool HasTensorInQue(AICSIM_SITE) const { return GetTensorCountInQue(site) > 0; }
  int32_t GetTensorCountInQue(AICSIM_SITE) const;
  bool HasIdleBuffer() const;
  void FreeAllEvent(AICSIM_SITE);

 protected:
  // The calls that take their tensor by reference are for queues of depth 0, and the others for the rest.
  [[noreturn]] void RefuseDepth(const char* api, Site site) const;
  AscendC::TBuffAddr Allocate(Site site);
  bool Push(UbBuffer* buffer, AscendC::TPosition source, AscendC::TPosition target, Site site);
  // Takes `buffer` out, or the oldest if that is null.
  AscendC::TBuffAddr Pop(UbBuffer* buffer, Site site);
  void Free(UbBuffer* buffer, Site site);
  // Of a TBuf. Negative `bytes` stand for all of it.
  AscendC::TBuffAddr Part(int64_t offset_bytes, int64_t bytes, Site site) const;

 private:
  UbQueue& Initialised(const char* api, Site site) const;

  QueueKind kind_;
  UbQueue* queue_ = nullptr;  // Its core owns it, because the TPipe may outlive this object.
};

// What TPipe and TBufPool share.
class PoolBase {
 public:
  bool InitBuffer(QueueBase& queue, int64_t count, uint32_t bytes, AICSIM_SITE) {
    queue.InitIn(pool_, max_buffers_, count, bytes, site);
    return true;
  }
  bool InitBuffer(QueueBase& buffer, uint32_t bytes, AICSIM_SITE) { return InitBuffer(buffer, 1, bytes, site); }
  // Each place is a tuple of an address and a length.
  template <class Address, class Bytes, class... More>
  bool InitBuffer(QueueBase& queue, const std::tuple<Address, Bytes>& first, const More&... more) {
    queue.InitStartBufHandle(nullptr, 1 + sizeof...(More), 0, site_);
    uint32_t index = 0;
    for (const auto& [address, bytes] :
         {std::tuple<uint32_t, uint32_t>(first), std::tuple<uint32_t, uint32_t>(more)...}) {
      queue.InitBufHandle(this, index++, nullptr, address, bytes, site_);
    }
    return true;
  }

  template <class Part>
  bool InitBufPool(Part& part, uint32_t bytes, AICSIM_SITE) {
    part.pool_ = SplitPool(pool_, Part::poolPos, bytes, nullptr, site);
    return true;
  }
  template <class Part, class Shared>
  bool InitBufPool(Part& part, uint32_t bytes, Shared& shared, AICSIM_SITE) {
    part.pool_ = SplitPool(pool_, Part::poolPos, bytes, &shared.pool_, site);
    return true;
  }

 protected:
  UbPool pool_;
  uint32_t max_buffers_ = 64;
  Site site_;
};

}  // namespace aicsim::isa

namespace AscendC {

using TEventID = int8_t;
using MutexID = uint8_t;

struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

constexpr bool SharesTscm(int mask) { return (mask & 4) != 0; }
constexpr bool SharesTscm(const TQueConfig* config) { return config->scmBlockGroup; }

template <TPosition source, TPosition target, int32_t depth, auto mask = 0>
class TQueBind : public aicsim::isa::QueueBase {
 public:
  TQueBind() : QueueBase({source, target, depth, SharesTscm(mask)}) {}

  template <class T>
  LocalTensor<T> AllocTensor(AICSIM_SITE) {
    if constexpr (depth == 0) RefuseDepth("AllocTensor", site);
    return LocalTensor<T>(Allocate(site));
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor, AICSIM_SITE) {
    if constexpr (depth != 0) RefuseDepth("AllocTensor", site);
    tensor.SetAddr(Allocate(site));
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, AICSIM_SITE) {
    Free(tensor.address_.bufferHandle, site);
  }

  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, AICSIM_SITE) {
    return Push(tensor.address_.bufferHandle, source, target, site);
  }
  template <TPosition from, TPosition to, class T>
  bool EnQue(const LocalTensor<T>& tensor, AICSIM_SITE) {
    return Push(tensor.address_.bufferHandle, from, to, site);
  }

  template <class T>
  LocalTensor<T> DeQue(AICSIM_SITE) {
    if constexpr (depth == 0) RefuseDepth("DeQue", site);
    return LocalTensor<T>(Pop(nullptr, site));
  }
  template <TPosition from, TPosition to, class T>
  LocalTensor<T> DeQue(AICSIM_SITE) {
    return DeQue<T>(site);
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor, AICSIM_SITE) {
    if constexpr (depth != 0) RefuseDepth("DeQue", site);
    tensor.SetAddr(Pop(tensor.address_.bufferHandle, site));
  }
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

// One buffer with no flags. It takes the calls of a queue, so that generic code can use either.
template <TPosition position = TPosition::LCM>
class TBuf : public aicsim::isa::QueueBase {
 public:
  TBuf() : QueueBase({position, position, aicsim::isa::QueueKind::kNoQueue}) {}

  template <class T>
  LocalTensor<T> Get(AICSIM_SITE) const {
    return LocalTensor<T>(Part(0, -1, site));
  }
  template <class T>
  LocalTensor<T> Get(uint32_t size, AICSIM_SITE) const {
    return GetWithOffset<T>(size, 0, site);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset_bytes, AICSIM_SITE) const {
    return LocalTensor<T>(Part(offset_bytes, aicsim::isa::BytesOf<T>(size), site));
  }

  template <class T>
  LocalTensor<T> AllocTensor(AICSIM_SITE) const {
    return Get<T>(site);
  }
  template <class T>
  LocalTensor<T> DeQue(AICSIM_SITE) const {
    return Get<T>(site);
  }
  template <class T>
  void EnQue(const LocalTensor<T>&) const {}
  template <class T>
  void FreeTensor(const LocalTensor<T>&) const {}
};

template <TPosition position, uint32_t buffer_count = 4>
class TBufPool : public aicsim::isa::PoolBase {
 public:
  static constexpr TPosition poolPos = position;

  TBufPool() { max_buffers_ = buffer_count < 16 ? buffer_count : 16; }

  void Reset(AICSIM_SITE) { ResetPool(pool_, site); }
};

// The members of a pool whose InitBuffer the kernel writes itself.
#define EXTERN_IMPL_BUFPOOL(Pool, position, buffer_count)                          \
 private:                                                                          \
  friend class ::aicsim::isa::PoolBase;                                            \
  ::aicsim::isa::UbPool pool_;                                                     \
  uint8_t buffers_in_pool_ = 0;                                                    \
                                                                                   \
 public:                                                                           \
  __aicore__ void Init() { pool_ = {}; }                                           \
  __aicore__ void Reset(AICSIM_SITE) {                                             \
    ResetPool(pool_, site);                                                        \
    SetCurBufSize(0);                                                              \
  }                                                                                \
  __aicore__ ::AscendC::TBufHandle GetBufHandle(uint8_t) const { return nullptr; } \
  __aicore__ uint32_t GetCurAddr() const { return pool_.next; }                    \
  __aicore__ void SetCurAddr(uint32_t address) { pool_.next = address; }           \
  __aicore__ uint8_t GetCurBufSize() const { return buffers_in_pool_; }            \
  __aicore__ void SetCurBufSize(uint8_t count) { buffers_in_pool_ = count; }       \
  static constexpr ::AscendC::TPosition poolPos = position

MutexID AllocMutexID(AICSIM_SITE);
void ReleaseMutexID(MutexID id, AICSIM_SITE);

class TPipe : public aicsim::isa::PoolBase {
 public:
  TPipe(AICSIM_SITE) { Init(site); }
  ~TPipe() { Destroy(site_); }

  void Init(AICSIM_SITE);
  void Reset(AICSIM_SITE);
  void Destroy(AICSIM_SITE);
  void DestroyWithoutPipeAll(AICSIM_SITE);

  static TEventID FetchEventID(HardEvent event, AICSIM_SITE);
  template <HardEvent event>
  static TEventID FetchEventID(AICSIM_SITE) {
    return FetchEventID(event, site);
  }
  template <HardEvent event>
  static TEventID AllocEventID(AICSIM_SITE) {
    return AllocEvent(event, site);
  }
  template <HardEvent event>
  static void ReleaseEventID(TEventID id, AICSIM_SITE) {
    ReleaseEvent(event, id, site);
  }
  MutexID AllocMutexID(AICSIM_SITE) { return AscendC::AllocMutexID(site); }
  void ReleaseMutexID(MutexID id, AICSIM_SITE) { AscendC::ReleaseMutexID(id, site); }

  // A stretch of GM to spill to. Each copy waits for all earlier work, and all later work for it.
  template <class T>
  void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t bytes) {
    spill_.SetGlobalBuffer(reinterpret_cast<uint8_t*>(workspace.GetPhyAddr()), bytes);
  }
  template <class T, class Extent>
  void WriteSpmBuffer(const LocalTensor<T>& src, const Extent& extent, int32_t offset_bytes = 0, AICSIM_SITE) {
    CheckSpill("WriteSpmBuffer", offset_bytes + SpillBytes<T>(extent), site);
    Spill(spill_[offset_bytes].template ReinterpretCast<T>(), src, extent, site);
  }
  template <class T, class Extent>
  void ReadSpmBuffer(const LocalTensor<T>& dst, const Extent& extent, int32_t offset_bytes = 0, AICSIM_SITE) {
    CheckSpill("ReadSpmBuffer", offset_bytes + SpillBytes<T>(extent), site);
    Spill(dst, spill_[offset_bytes].template ReinterpretCast<T>(), extent, site);
  }

 private:
  template <class T, class Extent>
  static int64_t SpillBytes(const Extent& extent) {
    if constexpr (std::is_integral_v<Extent>) {
      return aicsim::isa::BytesOf<T>(extent);
    } else {
      return int64_t{extent.blockCount} * extent.blockLen * ONE_BLK_SIZE;
    }
  }
  void CheckSpill(const char* api, int64_t end_bytes, aicsim::isa::Site site) const;
  // What it calls is declared later, and found through the arguments.
  template <class To, class From, class Extent, class Site>
  static void Spill(const To& dst, const From& src, const Extent& extent, Site site) {
    BarrierOn(PIPE_ALL, site);
    DataCopy(dst, src, extent, site);
    BarrierOn(PIPE_ALL, site);
  }
  static TEventID AllocEvent(HardEvent event, aicsim::isa::Site site);
  static void ReleaseEvent(HardEvent event, TEventID id, aicsim::isa::Site site);

  GlobalTensor<uint8_t> spill_;
};

template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor, AICSIM_SITE) {
  tensor.SetAddr(FreeSpace(position, site));
  return true;
}

template <Hardware memory = Hardware::UB>
class LocalMemAllocator {
  static constexpr TPosition kPositions[static_cast<int>(Hardware::MAX)] = {
      TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
      TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};

 public:
  uint32_t GetCurAddr() const {
    return memory == Hardware::UB ? NextAddress(pool_) : aicsim::isa::OffsetOf(pool_.next);
  }

  template <TPosition position, class T>
  LocalTensor<T> Alloc(uint32_t size, AICSIM_SITE) {
    return LocalTensor<T>(AllocateTensor(pool_, position, aicsim::isa::BytesOf<T>(size), site));
  }
  template <TPosition position, class T, uint32_t size>
  LocalTensor<T> Alloc(AICSIM_SITE) {
    return Alloc<position, T>(size, site);
  }
  template <class T>
  LocalTensor<T> Alloc(uint32_t size, AICSIM_SITE) {
    return Alloc<kPositions[static_cast<int>(memory)], T>(size, site);
  }
  template <class T, uint32_t size>
  LocalTensor<T> Alloc(AICSIM_SITE) {
    return Alloc<T>(size, site);
  }

 private:
  aicsim::isa::UbPool pool_;
};

}  // namespace AscendC

AscendC::TPipe* GetTPipePtr(AICSIM_SITE);

namespace AscendC {
using ::GetTPipePtr;
}
