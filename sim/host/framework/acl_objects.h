// What the handles of aclnn/acl_meta.h point to.
#pragma once

#include <vector>

#include "sim/host/include/aclnn/acl_meta.h"

struct aclTensor {
  mutable std::vector<int64_t> shape;  // A call sets that of an output whose shape depends on data.
  aclDataType dtype;
  aclFormat format;
  bool is_dense;
  void* data;
};

struct aclScalar {
  aclDataType dtype;
  long double value;
};

struct aclTensorList : std::vector<const aclTensor*> {};
struct aclScalarList : std::vector<const aclScalar*> {};
struct aclIntArray : std::vector<int64_t> {};
struct aclFloatArray : std::vector<float> {};
struct aclBoolArray : std::vector<bool> {};
