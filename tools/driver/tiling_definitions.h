// The tiling structs that the vendor's build generates for a kernel from the BEGIN_TILING_DATA_DEF lists of its host
// code. That code needs the vendor's framework to compile, so only the lists and the constants they use are read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace aicsim::driver {

class TilingDefinitions {
 public:
  // Where a name is defined twice, the first stays.
  void Read(const std::string& text);

  // The struct registered for a tiling key, else the operator's own; empty if there is none.
  std::string Default(std::optional<uint64_t> key) const;

  using Names = std::set<std::string, std::less<>>;
  // C++ that defines those of `wanted` that are lists, and all that they use, less the structs in `defined`.
  std::string Source(const Names& wanted, Names defined) const;
  // C++ that defines every list and registers the default, as the header that the vendor's build generates does.
  std::string Header() const;

 private:
  struct Definition {
    bool is_struct = false;
    std::string source;
  };

  void Emit(const std::string& name, Names& done, std::string& source, int depth) const;

  std::map<std::string, Definition, std::less<>> definitions_;
  std::vector<std::string> lists_;
  std::vector<std::pair<std::string, std::string>> registrations_;  // Operator and struct.
};

}  // namespace aicsim::driver
