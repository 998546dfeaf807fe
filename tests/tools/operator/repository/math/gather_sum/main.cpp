// Calls the installed package.
#include <cstdio>

#include "acl/acl.h"
#include "aclnn_gather_sum.h"

int main() {
  const int32_t values[] = {1, 2, 3, 10, 20, 30, 500};
  int32_t* device = nullptr;
  aclrtMalloc(reinterpret_cast<void**>(&device), sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(device, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
  const auto tensor = [&](int64_t offset, int64_t count, aclDataType dtype) {
    return aclCreateTensor(&count, 1, dtype, nullptr, offset, ACL_FORMAT_ND, &count, 1, device);
  };
  const aclTensor* members[] = {tensor(0, 3, ACL_INT32), tensor(3, 3, ACL_INT32)};
  const int64_t place = 1;
  const aclTensorList* xs = aclCreateTensorList(members, 2);
  const aclIntArray* at = aclCreateIntArray(&place, 1);
  const aclTensor* total = tensor(6, 1, ACL_INT32);
  const aclTensor* wrong = tensor(6, 1, ACL_FLOAT);

  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  std::printf("null: %d\n", aclnnGatherSumGetWorkspaceSize(xs, at, nullptr, 2, &bytes, &executor));
  std::printf("float: %d\n", aclnnGatherSumGetWorkspaceSize(xs, at, wrong, 2, &bytes, &executor));
  for (int call = 0; call < 2; ++call) {
    if (aclnnGatherSumGetWorkspaceSize(xs, at, total, 2, &bytes, &executor) != ACLNN_SUCCESS) return 3;
    if (aclnnGatherSum(nullptr, bytes, executor, nullptr) != ACLNN_SUCCESS) return 3;
  }
  aclrtSynchronizeStream(nullptr);
  int32_t result = 0;
  aclrtMemcpy(&result, sizeof result, device + 6, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("total: %d\n", result);
  return aclDestroyTensorList(xs) | aclDestroyIntArray(at) | aclDestroyTensor(total) | aclDestroyTensor(wrong);
}
