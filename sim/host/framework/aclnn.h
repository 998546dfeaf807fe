// What the generated aclnnFoo calls are made of. Those files include this: light, and C++17.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "sim/host/include/aclnn/acl_meta.h"

namespace aicsim::host {

using AclArgument =
    std::variant<const aclTensor*, const aclTensorList*, const aclScalar*, const aclScalarList*, const aclIntArray*,
                 const aclFloatArray*, const aclBoolArray*, int64_t, double, bool, const char*>;
using AclArguments = std::vector<AclArgument>;

// aclnnFooGetWorkspaceSize: matches the dtypes and tiles. The arguments are in the OpDef's order.
aclnnStatus PrepareCall(const char* type, const AclArguments& inputs, const AclArguments& attributes,
                        const AclArguments& outputs, uint64_t* workspace_bytes, aclOpExecutor** executor);
// aclnnFoo: compiles the kernel's instance unless the cache has it, and launches it.
aclnnStatus RunCall(void* workspace, uint64_t workspace_bytes, aclOpExecutor* executor, aclrtStream stream);

// What a project's npu_op_kernel_* calls say. An empty type or chip stands for all.
struct KernelLibrary {
  struct Entry {
    std::string type;
    std::string chip;
    std::string text;
  };

  const char* folder;          // Of the sources, from that of the shared library in which this text lies.
  std::vector<Entry> sources;  // Files or folders within it.
  std::vector<Entry> options;
};
bool AddKernelLibrary(KernelLibrary library);  // Always true.

}  // namespace aicsim::host
