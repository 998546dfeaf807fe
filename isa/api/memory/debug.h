// Output from kernels: printf and the dumps of tensors. Defining ASCENDC_DUMP as 0 turns it off.
#pragma once

#include <cstdint>
#include <cstdio>
#include <initializer_list>

#include "isa/api/memory/tensor.h"

namespace aicsim::isa {

#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0
constexpr bool kPrints = false;
#else
constexpr bool kPrints = true;
#endif

// An argument that knows its type, so that no format can make the host read the wrong one.
struct PrintArgument {
  enum class Kind : uint8_t { kSigned, kUnsigned, kReal, kPointer, kText };

  template <class T>
  PrintArgument(const T& value) {
    if constexpr (std::is_convertible_v<T, const void*>) {
      kind = std::is_convertible_v<T, const char*> ? Kind::kText : Kind::kPointer;
      bits = reinterpret_cast<uintptr_t>(static_cast<const void*>(value));
    } else if constexpr (IsFloat(kDType<T>)) {
      kind = Kind::kReal;
      real = static_cast<double>(value);
    } else {
      kind = std::is_unsigned_v<T> ? Kind::kUnsigned : Kind::kSigned;
      bits = static_cast<int64_t>(value);
      narrow = std::is_integral_v<T> && sizeof(T) < sizeof(uint64_t);
    }
  }

  Kind kind;
  bool narrow = false;
  uint64_t bits = 0;
  double real = 0;
};
using PrintArguments = std::initializer_list<PrintArgument>;

int PrintFormatted(const char* format, PrintArguments arguments);

// An assertion ends its kernel, or on the host the program. A check that only the vendor's CPU mode makes does not.
[[noreturn]] void FailAssertion(Site site, const char* condition, const char* format, PrintArguments arguments);
void FailCheck(Site site, const char* condition);

template <class... Arguments>
[[noreturn]] void FailAssertionWith(Site site, const char* condition, const char* format = "",
                                    const Arguments&... arguments) {
  FailAssertion(site, condition, format, {arguments...});
}

enum class DumpFrom : uint8_t { kUbOrGm, kRegister };
void DumpElements(Call call, DumpFrom from, const void* data, DType dtype, uint32_t label, uint32_t count,
                  const AscendC::ShapeInfo* shape = nullptr);

// One printf serves both the global namespace and AscendC, so that `using namespace AscendC` makes no call ambiguous.
namespace printing {

template <class... Arguments>
int printf(const char* format, Arguments&&... arguments) {
  if constexpr ((std::is_scalar_v<std::decay_t<Arguments>> && ...)) {
    if (running == nullptr) return static_cast<int (*)(const char*, ...)>(&std::printf)(format, arguments...);
  }
  return kPrints ? PrintFormatted(format, {std::decay_t<Arguments>(arguments)...}) : 0;
}

template <class... Arguments>
int PRINTF(const char* format, Arguments&&... arguments) {
  return printing::printf(format, arguments...);
}

}  // namespace printing
}  // namespace aicsim::isa

using aicsim::isa::printing::PRINTF;
using aicsim::isa::printing::printf;

template <class T>
void asc_dump(T* data, uint32_t label, uint32_t count, AICSIM_SITE) {
  if (aicsim::isa::kPrints)
    DumpElements({"asc_dump", site}, aicsim::isa::DumpFrom::kUbOrGm, data, aicsim::isa::kDType<T>, label, count);
}
template <class T>
void asc_dump_gm(T* data, uint32_t label, uint32_t count, AICSIM_SITE) {
  asc_dump(data, label, count, site);
}
template <class T>
void asc_dump_cbuf(T* data, uint32_t label, uint32_t count, AICSIM_SITE) {
  asc_dump(data, label, count, site);
}
template <class T>
void asc_dump_l1buf(T* data, uint32_t label, uint32_t count, AICSIM_SITE) {
  asc_dump(data, label, count, site);
}
template <class T>
void asc_dump_ubuf(T* data, uint32_t label, uint32_t count, AICSIM_SITE) {
  asc_dump(data, label, count, site);
}
template <class T, class Register, class = decltype(Register::reg)>
void asc_dump(const Register& tensor, uint32_t label, uint32_t count, AICSIM_SITE) {
  if (aicsim::isa::kPrints)
    DumpElements({"asc_dump", site}, aicsim::isa::DumpFrom::kRegister, tensor.reg[0].data(), aicsim::isa::kDType<T>,
                 label, count);
}
template <class T, class Register>
void asc_dump_reg(const Register& tensor, uint32_t label, uint32_t count, AICSIM_SITE) {
  asc_dump<T>(tensor, label, count, site);
}

namespace AscendC {

using aicsim::isa::printing::PRINTF;
using aicsim::isa::printing::printf;

template <class T, template <class> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {}, AICSIM_SITE) {
  if (!aicsim::isa::kPrints) return;
  DumpElements({"DumpTensor", site}, aicsim::isa::DumpFrom::kUbOrGm, reinterpret_cast<const void*>(tensor.GetPhyAddr()),
               aicsim::isa::kDType<T>, label, count, &shape);
}
template <class T, template <class> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count, AICSIM_SITE) {
  DumpTensor(tensor[offset], label, count, {}, site);
}

// These bound what the vendor's profiler records. aicsim's profile always covers the whole launch.
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
template <pipe_t pipe, uint16_t index = 0>
void MarkStamp(uint16_t = 0) {}

void PrintTimeStamp(uint32_t label, AICSIM_SITE);
[[noreturn]] inline void Trap(AICSIM_SITE) { FailAssertion(site, nullptr, "", {}); }

}  // namespace AscendC

#ifndef ASSERT
#define ASSERT(...) ((__VA_ARGS__) ? void(0) : ::aicsim::isa::FailCheck(::aicsim::isa::Site::Here(), #__VA_ARGS__))
#endif
// What follows the condition only logs in the vendor's CPU mode; the finding takes its place.
#define ASCENDC_ASSERT(condition, ...)                                                         \
  {                                                                                            \
    (condition) ? void(0) : ::aicsim::isa::FailCheck(::aicsim::isa::Site::Here(), #condition); \
  }
#define ASCENDC_DEBUG_ASSERT ASCENDC_ASSERT
#define KERNEL_LOG(...) void(0)
#define TRACE_START(...) void(0)
#define TRACE_STOP(...) void(0)
