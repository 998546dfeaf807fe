// An operator's folder with its host code built, so that it can say what it takes and plan calls. See operator_call.h.
#pragma once

#include <string>
#include <vector>

#include "isa/record/error.h"
#include "sim/host/framework/planner.h"
#include "tools/operator/folder.h"
#include "tools/operator/launch.h"

namespace aicsim::launch {

// The operator's own code turned the inputs down.
class Refusal : public InputError {
 public:
  using InputError::InputError;
};

// The operator's own code is at fault: it crashed, hung, or gave a tiling that cannot be launched.
class Crash : public InputError {
 public:
  using InputError::InputError;
};

// Runs a planner. Throws Refusal, or Crash with its line.
host::Reply Ask(const std::string& planner, const host::Request& request);

class Operator {
 public:
  // Of the request, only `file`, `operator_type`, `opbase`, `flags` and the two compiler options matter.
  Operator(const Request& request, const sim::Settings& settings);

  const Folder& folder() const { return folder_; }
  const host::Signature& signature() const { return signature_; }
  const std::string& tiling_lists() const { return tiling_lists_; }
  const std::string& kernel_file() const { return kernel_file_; }
  const std::vector<std::string>& kernel_flags() const { return kernel_flags_; }
  // Those given, with the compiler options of the operator's build files.
  const sim::Settings& settings() const { return settings_; }

  host::Plan Plan(const host::Call& call) const;

 private:
  host::Request RequestFor(const host::Call& call) const;
  void Choose(const std::vector<host::Signature>& signatures, const std::string& type);

  sim::Settings settings_;
  Folder folder_;
  std::string planner_;
  host::Signature signature_;
  std::string tiling_lists_;
  std::string kernel_file_;
  std::vector<std::string> kernel_flags_;
};

// With the chip that --npu-arch asks for, unless they name another than the default.
sim::Settings SettingsFor(const Request& request, sim::Settings settings);

}  // namespace aicsim::launch
