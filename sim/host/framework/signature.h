// What an OpDef says of an operator on one chip, as plain data. Operators' host code includes this: light, and C++17.
//
// Dtypes and formats are the framework's numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace aicsim::host {

// An input or output.
struct Parameter {
  enum class Presence { kRequired, kOptional, kDynamic };
  enum class Form { kTensor, kArray, kScalar, kScalarList };  // What aclnnFoo takes for it.

  std::string name;
  Presence presence = Presence::kRequired;
  std::vector<int> dtypes;  // One for each column, unless any goes with all.
  std::vector<int> formats;
  bool any_dtype = false;
  bool any_format = false;
  std::string dtype_like;  // The inputs that it follows.
  std::string format_like;
  std::string shape_like;

  Form form = Form::kTensor;
  int converts_to_dtype = -1;
  std::string converts_like;

  bool shape_from_kernel = false;
  std::vector<std::string> initial_values;  // The bytes of one element: for each column, or one for all.
};

struct Value {
  enum class Kind { kBool, kInt, kFloat, kString, kListBool, kListInt, kListFloat, kListListInt };

  Kind kind = Kind::kInt;
  std::vector<int64_t> integers;  // Booleans too. One number is a list of one.
  std::vector<float> floats;
  std::string text;
  std::vector<std::vector<int64_t>> rows;
};

struct Attribute {
  std::string name;
  bool required = true;
  bool has_default = false;
  Value value;
};

struct Signature {
  std::string type;
  std::vector<std::string> chips;  // All that the OpDef lists.
  bool runs_here = false;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<Attribute> attributes;
  std::string kernel_file;  // Without its suffix.
  std::string entry;
  bool launches_when_empty = false;
  bool infers_shapes = false;

  // How many legal combinations of dtypes and formats there are.
  size_t Columns() const;
  // The input that an output shares its name, and so its memory, with; else -1.
  int InPlace(size_t output) const;
};

// "AddV2" as "add_v2".
std::string SnakeCase(const std::string& type);

}  // namespace aicsim::host
