// The Matmul class. Only the sources that ask for it include this: it is not in the prelude. The templates only drop
// the types.
#pragma once

#include <kernel_operator.h>

#include "isa/api/matmul/policies.h"
#include "isa/api/matmul/session.h"

#if defined(ENABLE_CV_COMM_VIA_SSBUF) && ENABLE_CV_COMM_VIA_SSBUF
#define AICSIM_HAS_SSBUFFER true
#else
#define AICSIM_HAS_SSBUFFER false
#endif

namespace AscendC {

inline int64_t GetSubBlockIdxImpl() { return GetSubBlockIdx(); }
// The requests that it would clear do not lie in the workspace here.
inline void clearWorkspace(uint8_t*) {}

template <class A, class B, class C, class Bias = C, const auto& settings = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulImpl : public aicsim::isa::MatmulSession {
 protected:
  using Operand = aicsim::isa::cube::Operand;
  using Input = aicsim::isa::cube::Input;
  using Result = typename C::T;

 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;
  using CallBack = Callbacks;

  MatmulImpl() : MatmulSession(kRecipe, aicsim::isa::cube::CallbacksOf<Callbacks>()) {}

  void Init(const TCubeTiling* tiling, TPipe* = nullptr, AICSIM_SITE) {
    aicsim::isa::cube::UseMatmul();
    Begin(tiling, site);
  }

  void SetTensorA(const Operand& a, bool turned = false) { SetInput(Input::kA, a, turned); }
  void SetTensorB(const Operand& b, bool turned = false) { SetInput(Input::kB, b, turned); }
  void SetTensorA(typename A::T value) { SetScalarInput(0, aicsim::isa::BitsOfScalar(value)); }
  void SetTensorB(typename B::T value) { SetScalarInput(1, aicsim::isa::BitsOfScalar(value)); }
  void SetTensorScaleA(const Operand& scales, bool turned = false) { SetInput(Input::kScalesOfA, scales, turned); }
  void SetTensorScaleB(const Operand& scales, bool turned = true) { SetInput(Input::kScalesOfB, scales, turned); }
  void SetSparseIndex(const GlobalTensor<uint8_t>& indices) { SetInput(Input::kIndices, indices, true); }
  void SetBias(const Operand& bias, AICSIM_SITE) { SetBiasRow(bias, site); }
  void SetQuantVector(const Operand& words) { problem_.quant_words = words; }
  template <class T>
  void SetSelfDefineData(T data) {
    static_assert(sizeof(T) <= sizeof(problem_.user.words), "SetSelfDefineData takes at most 128 bytes in aicsim");
    if constexpr (std::is_integral_v<T>) {
      problem_.user.words[0] = data;
    } else {
      __builtin_memcpy(problem_.user.words, &data, sizeof(T));
    }
  }
  template <class T>
  void SetWorkspace(const T* address, int = 0) {
    workspace_ = {aicsim::isa::GmRef{address}, aicsim::isa::kDType<Result>};
  }
  template <class T>
  void SetWorkspace(const GlobalTensor<T>& workspace) {
    SetWorkspace(workspace.GetPhyAddr());
  }
  void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}

  template <bool sync = true>
  bool Iterate(bool adds = false, AICSIM_SITE) {
    return MatmulSession::Iterate({"Iterate", site}, sync, adds, {});
  }
  template <bool sync = true, class T>
  bool Iterate(bool adds, const LocalTensor<T>& sums, AICSIM_SITE) {
    return MatmulSession::Iterate({"Iterate", site}, sync, adds, sums);
  }
  template <bool sync = true>
  void GetTensorC(const Operand& to, uint8_t atomic = 0, bool sequential = false, AICSIM_SITE) {
    Take({"GetTensorC", site}, sync, {to, atomic, sequential});
  }
  template <bool sync = true>
  void GetTensorC(const GlobalTensor<Result>& to, const LocalTensor<Result>& also, uint8_t atomic = 0,
                  bool sequential = false, AICSIM_SITE) {
    Take({"GetTensorC", site}, sync, {to, atomic, sequential}, also);
  }
  template <bool sync = true>
  GlobalTensor<Result> GetTensorC(uint8_t = 0, bool = false, AICSIM_SITE) {
    return ResultAt(TakeInWorkspace({"GetTensorC", site}));
  }
  void AsyncGetTensorC(const LocalTensor<Result>& to, AICSIM_SITE) { Take({"AsyncGetTensorC", site}, false, {to}); }

  template <bool sync = true>
  void IterateAll(const GlobalTensor<Result>& to, uint8_t atomic = 0, bool sequential = false, bool awaited = false,
                  bool is_fake = false, AICSIM_SITE) {
    TakeAll({"IterateAll", site}, WaitingOf(sync, awaited), {to, atomic, sequential}, is_fake);
  }
  template <bool sync = true>
  void IterateAll(const LocalTensor<Result>& to, uint8_t atomic = 0, bool sequential = false, bool awaited = true,
                  AICSIM_SITE) {
    TakeAll({"IterateAll", site}, WaitingOf(sync, awaited), {to, atomic, sequential}, false);
  }

  // SetBatchNum gives the counts.
  void IterateBatch(const Operand& to, bool adds, uint8_t atomic, bool sequential, uint32_t a_stride = 0,
                    uint32_t b_stride = 0, uint32_t = 0, AICSIM_SITE) {
    TakeBatch({"IterateBatch", site}, Waiting::kInCall, {to, atomic, sequential},
              {{batch_.counts[0], batch_.counts[1]}, {a_stride, b_stride}, adds});
  }

  // Neither chip has the first two, and the vendor has yet to define the third.
  template <class Offset, class Scale>
  void SetAntiQuantScalar(const Offset&, const Scale&, AICSIM_SITE) {
    NotOnThisChip("SetAntiQuantScalar", site);
  }
  template <class Offsets, class Scales>
  void SetAntiQuantVector(const Offsets&, const Scales&, AICSIM_SITE) {
    NotOnThisChip("SetAntiQuantVector", site);
  }
  template <bool = true>
  MatrixOffset GetOffsetC(AICSIM_SITE) {
    NotModelled("the Matmul class's GetOffsetC", site);
  }

 protected:
  static GlobalTensor<Result> ResultAt(const void* address) {
    GlobalTensor<Result> tensor;
    tensor.SetGlobalBuffer(static_cast<Result*>(const_cast<void*>(address)));
    return tensor;
  }

 private:
  using Policy = MATMUL_POLICY<settings, MatmulImpl, A, B, C, Bias>;
  static_assert(std::is_same_v<typename Policy::Itself, Policy>,
                "a policy of the kernel's own replaces the Matmul class's inner modules, which aicsim does not model");

  static constexpr aicsim::isa::cube::Recipe kRecipe{
      aicsim::isa::cube::StaticTilingOf(settings),
      {aicsim::isa::cube::kMatrixType<A>, aicsim::isa::cube::kMatrixType<B>, aicsim::isa::cube::kScaleType<A>,
       aicsim::isa::cube::kScaleType<B>, aicsim::isa::cube::kIndexType<B>},
      aicsim::isa::cube::kMatrixType<C>,
      Policy::kPolicy,
      AICSIM_HAS_SSBUFFER};
};

// What a kernel has unless it defines ASCENDC_CUBE_ONLY. Its calls for batches take other arguments.
template <class A, class B, class C, class Bias = C, const auto& settings = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class MatmulClient : public MatmulImpl<A, B, C, Bias, settings, Callbacks, MATMUL_POLICY> {
  using Result = typename C::T;

 public:
  MatmulClient() { this->needs_server_ = true; }

  template <bool sync = true, bool awaited = false>
  void IterateBatch(const aicsim::isa::cube::Operand& to, uint32_t a_count, uint32_t b_count, bool sequential,
                    uint32_t a_stride = 0, uint32_t b_stride = 0, uint32_t = 0, bool adds = false, uint8_t atomic = 0,
                    AICSIM_SITE) {
    this->TakeBatch({"IterateBatch", site}, this->WaitingOf(sync, awaited), {to, atomic, sequential},
                    {{a_count, b_count}, {a_stride, b_stride}, adds});
  }
  template <bool sync = true, bool awaited = false>
  void IterateNBatch(uint32_t loops, uint32_t a_count, uint32_t b_count, bool, uint32_t a_stride = 0,
                     uint32_t b_stride = 0, uint32_t = 0, AICSIM_SITE) {
    this->MakeBatches({"IterateNBatch", site}, this->WaitingOf(sync, awaited), loops,
                      {{a_count, b_count}, {a_stride, b_stride}});
  }
#define AICSIM_GET_BATCH(Name)                                                                      \
  template <bool sync = true>                                                                       \
  GlobalTensor<Result> Name(uint32_t, uint32_t, bool = false, AICSIM_SITE) {                        \
    return this->ResultAt(this->NextBatch({#Name, site}, {}));                                      \
  }                                                                                                 \
  template <bool sync = true>                                                                       \
  void Name(const LocalTensor<Result>& to, uint32_t = 0, uint32_t = 0, bool = false, AICSIM_SITE) { \
    this->NextBatch({#Name, site}, to);                                                             \
  }
  AICSIM_GET_BATCH(GetBatchTensorC)
  AICSIM_GET_BATCH(GetBatchC)
#undef AICSIM_GET_BATCH
};

template <class A, class B, class C, class Bias = C, const auto& settings = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
#ifdef ASCENDC_CUBE_ONLY
using Matmul = MatmulImpl<A, B, C, Bias, settings, Callbacks, MATMUL_POLICY>;
#else
using Matmul = MatmulClient<A, B, C, Bias, settings, Callbacks, MATMUL_POLICY>;
#endif

}  // namespace AscendC

#undef AICSIM_HAS_SSBUFFER

namespace matmul = AscendC;

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(...) ::aicsim::isa::MatmulService(::aicsim::isa::Site::Here(), __VA_ARGS__)
#else
#define REGIST_MATMUL_OBJ(...)                                                           \
  ::aicsim::isa::MatmulService aicsim_service(::aicsim::isa::Site::Here(), __VA_ARGS__); \
  aicsim_service.BeMatmulClient();                                                       \
  if (aicsim_service.Serve()) return
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
