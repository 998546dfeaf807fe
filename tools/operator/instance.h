// One instance of an operator's kernel, for its dtypes and key, and the small program that is written around it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/numbers/dtype.h"
#include "tools/driver/driver.h"

namespace aicsim::launch {

struct Instance {
  std::string file;
  std::string entry;  // May be empty if the file has one kernel, or one with the operator's name.
  std::vector<std::string> flags;
  std::string operator_type;  // Chooses among the structs that are registered; empty to go by the kernel's name.

  std::string macros;
  std::map<std::string, std::string> spare_macros;  // By the name whose use calls for them.
  std::optional<uint64_t> key;
  bool key_is_users = false;
  std::string template_arguments;
  bool takes_numbers = false;

  std::string tiling_struct;
  // Where the BEGIN_TILING_DATA_DEF lists are. With neither, they are looked for in op_host.
  std::vector<std::string> tiling_headers;
  std::optional<std::string> tiling_lists;
};

// The definitions of DTYPE_NAME, ORIG_DTYPE_NAME and FORMAT_NAME. `format` is the framework's number.
std::string TypeMacros(std::string name, isa::DType dtype, int format = 2);

struct KernelProgram {
  // The program, with these words for sim::RunOperator.
  driver::Program With(const std::vector<std::string>& words) const;

  driver::Program program;
  std::vector<std::string> parameters;
  bool tests_key = false;
};

// Throws InputError.
KernelProgram Wrap(const Instance& instance, const sim::Settings& settings);

}  // namespace aicsim::launch
