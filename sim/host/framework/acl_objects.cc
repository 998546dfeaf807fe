#include "sim/host/framework/acl_objects.h"

#include <algorithm>
#include <cstring>

#include "isa/numbers/number.h"
#include "sim/host/framework/plan.h"
#include "sim/host/include/graph/types.h"

namespace {

template <class List, class T>
List* NewList(const T* items, uint64_t count) {
  return items != nullptr || count == 0 ? new List{{items, items + count}} : nullptr;
}

template <class T>
aclnnStatus Destroy(const T* object) {
  delete object;
  return ACLNN_SUCCESS;
}

template <class List>
aclnnStatus DestroyWithMembers(const List* list) {
  if (list != nullptr) std::ranges::for_each(*list, [](const auto* member) { Destroy(member); });
  return Destroy(list);
}

}  // namespace

extern "C" {

aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }
aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType dtype, const int64_t* strides,
                           int64_t offset, aclFormat format, const int64_t*, uint64_t, void* data) {
  if (shape == nullptr && rank != 0) return nullptr;
  bool is_dense = true;
  uint64_t step = 1;
  for (uint64_t axis = rank; axis-- > 0 && strides != nullptr; step *= shape[axis]) {
    is_dense = is_dense && (shape[axis] == 1 || static_cast<uint64_t>(strides[axis]) == step);
  }
  const int64_t skipped = std::max<int64_t>(ge::GetSizeInBytes(offset, static_cast<ge::DataType>(dtype)), 0);
  return new aclTensor{{shape, shape + rank}, dtype, format, is_dense || step == 0, static_cast<char*>(data) + skipped};
}

aclScalar* aclCreateScalar(void* value, aclDataType code) {
  const std::optional<aicsim::isa::DType> dtype = aicsim::host::DTypeOf(code);
  if (value == nullptr || !dtype || IsComplex(*dtype)) return nullptr;
  uint64_t bits = 0;
  std::memcpy(&bits, value, Bytes(*dtype));
  if (IsFloat(*dtype)) return new aclScalar{code, aicsim::isa::DecodeNumber(*dtype, bits)};
  const int spare = 64 - Bits(*dtype);
  if (IsUnsigned(*dtype)) return new aclScalar{code, static_cast<long double>(bits)};
  return new aclScalar{code, static_cast<long double>(static_cast<int64_t>(bits << spare) >> spare)};
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) { return NewList<aclIntArray>(values, count); }
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count) {
  return NewList<aclFloatArray>(values, count);
}
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count) {
  return values != nullptr || count == 0 ? new aclBoolArray{std::vector<bool>(values, values + count)} : nullptr;
}
aclTensorList* aclCreateTensorList(const aclTensor* const* members, uint64_t count) {
  return NewList<aclTensorList>(members, count);
}
aclScalarList* aclCreateScalarList(const aclScalar* const* members, uint64_t count) {
  return NewList<aclScalarList>(members, count);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return Destroy(tensor); }
aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return Destroy(scalar); }
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return Destroy(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return Destroy(array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return Destroy(array); }
aclnnStatus aclDestroyTensorList(const aclTensorList* list) { return DestroyWithMembers(list); }
aclnnStatus aclDestroyScalarList(const aclScalarList* list) { return DestroyWithMembers(list); }

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** shape, uint64_t* rank) {
  if (tensor == nullptr || shape == nullptr || rank == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  *rank = tensor->shape.size();
  *shape = new int64_t[*rank];
  std::ranges::copy(tensor->shape, *shape);
  return ACLNN_SUCCESS;
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dtype) {
  if (tensor == nullptr || dtype == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  *dtype = tensor->dtype;
  return ACLNN_SUCCESS;
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  if (tensor == nullptr || format == nullptr) return ACLNN_ERR_PARAM_NULLPTR;
  *format = tensor->format;
  return ACLNN_SUCCESS;
}

}  // extern "C"
