// The Matmul class's callbacks and policies, and how its template arguments become a recipe.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/api/matmul/problem.h"

namespace AscendC {

template <auto copy_out = nullptr, auto copy_a = nullptr, auto copy_b = nullptr>
struct MatmulCallBackFunc {
  static constexpr auto DataCopyOutPtr = copy_out;
  static constexpr auto CopyA1Ptr = copy_a;
  static constexpr auto CopyB1Ptr = copy_b;
};

namespace Impl {
inline constexpr int32_t QUEUE_DEPTH = 1, L1_SIZE = 512 * 1024, L0A_SIZE = TOTAL_L0A_SIZE, L0B_SIZE = TOTAL_L0B_SIZE;
}

namespace Impl::Detail {

// The built-in policies are only tags. `Itself` tells them from a user's, which derives from one.
#define AICSIM_POLICY(Name, policy)                                    \
  template <const auto& settings, class...>                            \
  struct Name {                                                        \
    using Itself = Name;                                               \
    static constexpr auto kPolicy = aicsim::isa::cube::Policy::policy; \
  };
AICSIM_POLICY(MatmulPolicy, kPlain)
AICSIM_POLICY(NBuffer33MatmulPolicy, kPlain)
AICSIM_POLICY(TrianUpperMatmulPolicy, kUpper)
AICSIM_POLICY(TrianLowerMatmulPolicy, kLower)
AICSIM_POLICY(MatmulWithScalePolicy, kScaled)
AICSIM_POLICY(SplitMMatmulPolicy, kSplitM)
AICSIM_POLICY(SplitNMatmulPolicy, kSplitN)
#undef AICSIM_POLICY

}  // namespace Impl::Detail
}  // namespace AscendC

#define MATMUL_POLICY_TEMPLATE_OF(NAME) \
  template <const auto&, typename...>   \
  class NAME
#define MATMUL_POLICY_DEFAULT_OF(DEFAULT) MATMUL_POLICY_TEMPLATE_OF(MATMUL_POLICY) = ::AscendC::Impl::Detail::DEFAULT

namespace aicsim::isa::cube {

constexpr MatmulApiStaticTiling StaticTilingOf(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling StaticTilingOf(const MatmulConfig& config) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  return tiling;
}

template <class Type>
inline constexpr MatrixType kMatrixType{Type::pos,     Type::format, kDType<typename Type::T>,
                                        Type::isTrans, Type::layout, Type::ibShare};
template <class Type, class = void>
inline constexpr MatrixType kScaleType{};
template <class Type>
inline constexpr MatrixType kScaleType<Type, std::void_t<decltype(Type::scalePosition)>>{
    Type::scalePosition, Type::scaleFormat, DType::kF8E8M0, Type::isScaleTrans};
template <class Type, class = void>
inline constexpr MatrixType kIndexType{};
template <class Type>
inline constexpr MatrixType kIndexType<Type, std::void_t<decltype(Type::indexPosition)>>{Type::indexPosition,
                                                                                         CubeFormat::NZ};

// Becomes what SetSelfDefineData was given: a word, or on the 950 a struct of the user's.
struct AnyUserData {
  template <class T>
  operator T() const {
    static_assert(sizeof(T) <= sizeof(data.words));
    T value;
    __builtin_memcpy(static_cast<void*>(&value), data.words, sizeof(T));
    return value;
  }

  const UserData& data;
};

template <auto function>
__aicore__ void CallCopyIn(const AscendC::LocalTensor<int8_t>& to, const void* from, int row, int column, int rows,
                           int columns, const UserData& data) {
  function(to, from, row, column, rows, columns, data.info, AnyUserData{data});
}
template <auto function>
__aicore__ void CallCopyOut(const void* to, const AscendC::LocalTensor<int8_t>& from, const void* params,
                            const UserData& data) {
  function(to, from, params, data.info, AnyUserData{data});
}

template <auto function>
inline constexpr bool kIsGiven = !std::is_null_pointer_v<decltype(function)>;

template <class Functions>
Callbacks CallbacksOf() {
  Callbacks callbacks{};
  if constexpr (kIsGiven<Functions::CopyA1Ptr>) callbacks.in[0] = CallCopyIn<Functions::CopyA1Ptr>;
  if constexpr (kIsGiven<Functions::CopyB1Ptr>) callbacks.in[1] = CallCopyIn<Functions::CopyB1Ptr>;
  if constexpr (kIsGiven<Functions::DataCopyOutPtr>) callbacks.out = CallCopyOut<Functions::DataCopyOutPtr>;
  return callbacks;
}

}  // namespace aicsim::isa::cube
