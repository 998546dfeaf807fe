// How the command line spells an operator's arguments. These throw InputError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/host/framework/signature.h"
#include "tools/operator/launch.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::launch {

// NAME=VALUE or NAME[]=VALUE.
struct Assignment {
  explicit Assignment(const std::string& text);

  std::string name;
  bool in_list = false;
  std::string value;
};

// The place of `name` among `names`. The message for another name offers the nearest.
size_t PlaceOf(const std::string& name, const std::vector<std::string>& names, const std::string& owner,
               const std::string& noun);

// The framework's number for the format that the request gives a tensor, or nothing.
std::optional<int> FormatOf(const Request& request, const std::string& name);

// An input tensor. Besides what TensorSource takes, it may be random:DTYPE:SHAPE:LOW..HIGH.
class InputSource {
 public:
  // Each `position` has its own random data.
  InputSource(const std::string& spelling, const Request& request, size_t position);

  const tools::Tensor& tensor() const { return source_.tensor(); }  // Zeros until Load.
  void Load();

 private:
  std::string range_;
  uint64_t seed_;
  tools::TensorSource source_;
};

// A tensor written out: a number, or a list such as [1,2], and then perhaps :DTYPE.
struct Literal {
  static std::optional<Literal> Parse(const std::string& spelling);
  tools::Shape shape() const;
  void Fill(const tools::Tensor& tensor) const;

  std::vector<std::string> numbers;
  bool is_list = false;
  std::optional<isa::DType> dtype;
};

// FILE, FILE:DTYPE or FILE:DTYPE:SHAPE. The file may be empty.
struct OutputSpelling {
  explicit OutputSpelling(const std::string& text);

  std::string file;
  std::optional<isa::DType> dtype;
  std::optional<tools::Shape> shape;
};

host::Value ParseAttribute(const host::Attribute& attribute, const std::string& text);

}  // namespace aicsim::launch
