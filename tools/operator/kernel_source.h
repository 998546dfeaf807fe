// What an operator's preprocessed source says of its entry functions and types.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace aicsim::launch {

struct Entry {
  std::string name;
  std::string template_parameters;  // As written; empty for a plain function.
  std::vector<std::string> parameters;
};

// One line of ASCENDC_TPL_ARGS_DECL, such as {"ASCENDC_TPL_UINT_DECL", {"mode", "8", "1", "0", "5"}}.
struct KeyField {
  std::string macro;
  std::vector<std::string> arguments;
};

struct KernelSource {
  // Read before the kernel, these keep what Read looks for in the preprocessor's output.
  static const char* const kMarkers;
  static KernelSource Read(const std::string& preprocessed);

  // The entry that is named; with no name, the only one or else the operator's namesake. Throws InputError.
  const Entry& Choose(const std::string& name, const std::string& operator_name) const;
  // C++ for the template arguments that a tiling key stands for.
  std::string TemplateArguments(uint64_t key, const Entry& entry) const;

  // C++ for whether ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL give the key an instance.
  std::string HasInstance(uint64_t key) const;
  // C++ statements that state its instance's type; empty if no instance has cube cores.
  std::string StatesType(uint64_t key) const;
  // C++ for the type that ASCENDC_TPL_TILING_STRUCT_SEL gives the key; empty if none is named.
  std::string SelectedStruct(uint64_t key) const;

  std::vector<Entry> entries;
  std::vector<KeyField> key_fields;
  std::vector<std::vector<KeyField>> selections;  // One for each ASCENDC_TPL_ARGS_SEL.
  // What TILING_KEY_IS tests. The vendor's build makes a kernel for each of these, and for no other key.
  std::set<uint64_t> tested_keys;
  bool tests_computed_keys = false;  // Those are missing from `tested_keys`.
  std::set<std::string> files;
  std::set<std::string, std::less<>> words;
  std::set<std::string, std::less<>> structs;  // Those that it defines.
};

}  // namespace aicsim::launch
