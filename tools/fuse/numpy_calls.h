// numpy's calls, methods and subscripts, whose arguments may be lists and words as well as tensors.
#pragma once

#include <string>
#include <vector>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

// A node, a list or a word.
struct Value {
  static Value List(size_t at, std::vector<Value> items) {
    return {.at = at, .is_list = true, .items = std::move(items)};
  }
  // Throws InputError if it is none.
  NodeId Node() const;

  size_t at = 0;
  NodeId node = -1;
  bool is_list = false;
  std::vector<Value> items;
  std::string word;     // None, True, False, a dtype, or what stood in quotes.
  std::string name;     // If that is all that the source says.
  std::string keyword;  // Of an argument.
};

bool IsWord(const std::string& name);
// Refuses a function that cannot be fused, and says why.
void CheckFunction(const std::string& name);

// A method's tensor is its first argument.
Value CallAsNumpy(Graph& graph, const std::string& function, const std::vector<Value>& arguments);
Value Subscripted(Graph& graph, const Value& value, const std::vector<Subscript>& subscripts);
Value Attribute(Graph& graph, const Value& value, const std::string& name);

}  // namespace aicsim::fuse
