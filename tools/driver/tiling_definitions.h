// The tiling structs that the vendor's build generates for a kernel from the BEGIN_TILING_DATA_DEF lists of its host
// code. Only the lists and the constants that they use are read, so the rest of that code need not compile.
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

  // The struct registered for the operator and its tiling key, else for the operator; empty if there is none. One
  // header may serve several operators: `hints` are names that may be this one's in some spelling, the surest first.
  std::string Default(std::optional<uint64_t> key, const std::vector<std::string>& hints = {}) const;

  using Names = std::set<std::string, std::less<>>;
  // C++ that defines those of `wanted` that are lists, and all that they use, less the structs in `defined`.
  std::string Source(const Names& wanted, Names defined) const;
  // C++ that defines every list and registers the default, as the header that the vendor's build generates does.
  std::string Header(const std::vector<std::string>& hints) const;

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
