// aicsim aclnn: the step behind CMake's npu_op_code_gen.
#include "tools/cli/compiler_flags.h"
#include "tools/operator/aclnn_sources.h"

namespace aicsim::cli {
namespace {

class AclnnCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"sources", &sources_, "Host files that hold OpDefs, and those that they call", true},
        {"-o,--output DIR", &folder_, "Where to write aclnn_NAME.h and aclnn_NAME.cpp", true},
        {"--opbase DIR", &opbase_, "Your copy of opbase (default: $AICSIM_OPBASE)"}};
    flags_.AddTo(arguments, *this);
    return arguments;
  }

  int Run() override {
    launch::WriteAclnnSources(sources_, flags_.Words(), opbase_, folder_);
    return kSuccess;
  }

 private:
  std::vector<std::string> sources_;
  std::string folder_;
  std::string opbase_;
  CompilerFlags flags_;
};

const bool kAclnnRegistered =
    Register<AclnnCommand>("aclnn", "Generate the aclnnFoo calls of a custom operator project");

}  // namespace
}  // namespace aicsim::cli
