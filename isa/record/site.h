// A line of the user's source. Every API function takes one as its last, defaulted, argument.
#pragma once

#include <cstdint>

namespace aicsim::isa {

class Site {
 public:
  constexpr Site() = default;

  // As a default argument, this is the caller's line. `file` must live as long as the process.
  static Site Here(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    Site site;
    site.bits_ = reinterpret_cast<uintptr_t>(file) | uint64_t{line < kMaxLine ? line : kMaxLine} << kPointerBits;
    return site;
  }

  const char* file() const { return bits_ == 0 ? "" : reinterpret_cast<const char*>(bits_ << 16 >> 16); }
  int line() const { return static_cast<int>(bits_ >> kPointerBits); }

  // For hashing and comparing only: it holds a host address, so no output may be ordered by it.
  uint64_t bits() const { return bits_; }
  friend bool operator==(Site a, Site b) { return a.bits_ == b.bits_; }
  friend bool operator!=(Site a, Site b) { return a.bits_ != b.bits_; }

 private:
  static constexpr int kPointerBits = 48;
  static constexpr unsigned kMaxLine = 65535;

  uint64_t bits_ = 0;
};

}  // namespace aicsim::isa
