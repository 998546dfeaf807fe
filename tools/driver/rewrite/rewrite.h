// Turns Ascend C into standard C++, line for line, where no macro could:
//
//   k<<<config>>>(args)     a sim::KernelLaunch of a generic lambda that calls k
//   __ubuf__ T a[n];        a reference to an isa::UbArray
//   __simd_vf__ bodies      open an isa::VectorScope, as __VEC_SCOPE__ does
//   loops in vector code    pass their condition through isa::LoopTest, with their form and `#pragma unroll`
//   other keywords          become the annotations that the pass reads, as does constexpr
//   a host function         gets another name if a device function has its signature
//   GET_TILING_DATA         gets the struct that REGISTER_TILING_DEFAULT names, anywhere in the file
//   a kernel's type         becomes a call that states it, in a mixed source
//   cube bodies             are replaced by a call of isa::NotModelled, in any other source
//
// Preprocessor lines are left alone, so code that a macro spells is rewritten only in preprocessed text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace aicsim::rewrite {

struct Options {
  int arch = 3510;                // The file's __NPU_ARCH__.
  std::optional<bool> auto_sync;  // Its --cce-auto-sync, if one was given.
  std::optional<bool> vf_fusion;  // Likewise its --cce-simd-vf-fusion.
  // The text is the output of `-E -dD -dI`. Its #define lines give pragmas their macros; they and #include lines go.
  bool preprocessed = false;
  // It is compiled once for each kind of core. Otherwise kernels that have cube cores are refused when they run.
  bool mixed = false;
};

std::string Rewrite(std::string_view text, const Options& options = {});

}  // namespace aicsim::rewrite
