// The Matmul class. Only the sources that ask for it include this: it is not in the prelude.
#pragma once

#include <kernel_operator.h>

#include "isa/api/matmul/engine.h"

namespace aicsim::isa {

constexpr MatmulApiStaticTiling StaticTilingOf(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling StaticTilingOf(const MatmulConfig& config) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  return tiling;
}

// Shows the pass that a kernel multiplies on the cube core.
namespace cube {
void UseMatmul();
}

}  // namespace aicsim::isa

namespace AscendC {

template <auto copy_out = nullptr, aicsim::isa::cube::CopyIn copy_a = nullptr,
          aicsim::isa::cube::CopyIn copy_b = nullptr>
struct MatmulCallBackFunc {
  static_assert(std::is_null_pointer_v<decltype(copy_out)>,
                "the Matmul class's DataCopyOut callback is not modelled by aicsim");
  static constexpr aicsim::isa::cube::CopyIn CopyA1Ptr = copy_a, CopyB1Ptr = copy_b;
};

template <class A, class B, class C, class Bias = C, const auto& settings = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>>
class MatmulImpl : public aicsim::isa::MatmulSession {
 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;

  MatmulImpl()
      : MatmulSession({kFixed.cfg,
                       {A::format, B::format, C::format},
                       {aicsim::isa::kDType<typename A::T>, aicsim::isa::kDType<typename B::T>},
                       {Callbacks::CopyA1Ptr, Callbacks::CopyB1Ptr},
                       A::ibShare && B::ibShare}) {}

  void Init(const TCubeTiling* tiling, TPipe* pipe = nullptr, AICSIM_SITE) {
    aicsim::isa::cube::UseMatmul();
    Begin(tiling, kFixed, pipe, site);
  }

  void SetTensorA(const aicsim::isa::cube::Operand& a, bool turned = false) { SetFactor(0, a, turned); }
  void SetTensorB(const aicsim::isa::cube::Operand& b, bool turned = false) { SetFactor(1, b, turned); }
  void SetBias(const aicsim::isa::cube::Operand& bias) { problem_.bias = bias; }
  void SetQuantVector(const aicsim::isa::cube::Operand& words) { problem_.scales = words; }
  template <class T>
  void SetSelfDefineData(T data) {
    problem_.data = aicsim::isa::BitsOfScalar(data);
  }
  // A block is computed when it is asked for, so none waits anywhere.
  template <class... Place>
  void SetWorkspace(const Place&...) {}
  void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}

  template <bool sync = true>
  bool Iterate(bool adds = false, AICSIM_SITE) {
    return Step({"Iterate", site}, sync, adds, {});
  }
  template <bool sync = true, class T>
  bool Iterate(bool adds, const LocalTensor<T>& sums, AICSIM_SITE) {
    return Step({"Iterate", site}, sync, adds, sums);
  }
  template <bool sync = true>
  void GetTensorC(const aicsim::isa::cube::Operand& to, uint8_t atomic = 0, bool sequential = false, AICSIM_SITE) {
    Take({"GetTensorC", site}, sync, {to, atomic, sequential});
  }
  template <bool sync = true>
  void IterateAll(const aicsim::isa::cube::Operand& to, uint8_t atomic = 0, bool sequential = false,
                  bool awaited = false, bool is_fake = false, AICSIM_SITE) {
    if (is_fake) NotModelled("IterateAll with fakeMsg", site);
    TakeAll({"IterateAll", site}, sync, sync || awaited, {to, atomic, sequential});
  }

#define AICSIM_UNMODELLED_METHOD(name)                      \
  template <bool..., class... Args>                         \
  void name(aicsim::isa::AnyAtSite first, const Args&...) { \
    NotModelled("the Matmul class's " #name, first.site);   \
  }
  AICSIM_UNMODELLED_METHOD(IterateBatch)
  AICSIM_UNMODELLED_METHOD(IterateNBatch)
  AICSIM_UNMODELLED_METHOD(SetAntiQuantScalar)
  AICSIM_UNMODELLED_METHOD(SetAntiQuantVector)
  AICSIM_UNMODELLED_METHOD(SetBatchNum)
  AICSIM_UNMODELLED_METHOD(SetSparseIndex)
#undef AICSIM_UNMODELLED_METHOD

 private:
  static constexpr MatmulApiStaticTiling kFixed = aicsim::isa::StaticTilingOf(settings);
};

// REGIST_MATMUL_OBJ decides whether it is a client.
template <class A, class B, class C, class Bias = C, const auto& settings = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>>
using Matmul = MatmulImpl<A, B, C, Bias, settings, Callbacks>;

}  // namespace AscendC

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
