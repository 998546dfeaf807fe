#include "isa/api/memory/debug.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

#include "isa/api/memory/checks.h"
#include "isa/api/memory/system.h"

namespace aicsim::isa {
namespace {

using ArgumentKind = PrintArgument::Kind;

template <class T>
std::string Printed(const std::string& format, T value) {
  std::array<char, 1024> text{};
  std::snprintf(text.data(), text.size(), format.c_str(), value);
  return text.data();
}

// `flags` is the specification up to its length and conversion.
std::string Converted(const std::string& flags, char conversion, const PrintArgument& argument) {
  const bool is_real = argument.kind == ArgumentKind::kReal;
  if (std::string_view("fFeEgGaA").find(conversion) != std::string_view::npos) {
    return Printed(flags + conversion,
                   is_real ? argument.real : static_cast<double>(static_cast<int64_t>(argument.bits)));
  }
  if (is_real) return Printed(flags + 'f', argument.real);
  if (conversion == 's' && argument.kind == ArgumentKind::kText && argument.bits != 0) {
    const auto* text = reinterpret_cast<const char*>(argument.bits);
    return flags == "%" ? text : Printed(flags + 's', text);
  }
  if (conversion == 'c') return Printed(flags + 'c', static_cast<int>(argument.bits));
  if (conversion == 'd' || conversion == 'i') return Printed(flags + "lld", static_cast<long long>(argument.bits));
  const unsigned long long bits = argument.narrow ? argument.bits & UINT32_MAX : argument.bits;
  if (std::string_view("uxXo").find(conversion) != std::string_view::npos)
    return Printed(flags + "ll" + conversion, bits);
  return Printed("%#llx", bits);
}

// A specification that has no argument stays as it is.
std::string Formatted(std::string_view format, PrintArguments arguments) {
  std::string text;
  for (const PrintArgument* next = arguments.begin(); !format.empty();) {
    const size_t start = format.find('%');
    const size_t length = format.find_first_not_of("+-# 0123456789.", start + 1);
    const size_t end = format.find_first_not_of("hlLjzt", length);
    if (start == format.npos || end == format.npos) return text.append(format);
    text += format.substr(0, start);
    if (format[end] == '%') {
      text += '%';
    } else if (next == arguments.end()) {
      text += format.substr(start, end + 1 - start);
    } else {
      text += Converted(std::string(format.substr(start, length - start)), format[end], *next++);
    }
    format.remove_prefix(end + 1);
  }
  return text;
}

std::string ElementText(DType dtype, const std::byte* data, int64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, data + index * Bytes(dtype), Bytes(dtype));
  if (IsFloat(dtype)) return fmt::format("{:f}", DecodeNumber(dtype, bits));
  const int unused = 64 - Bits(dtype);
  return IsUnsigned(dtype) ? std::to_string(bits) : std::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

// Nested lists, one line for each row, with a dash for what `count` leaves out.
std::string ShapedText(DType dtype, const std::byte* data, int64_t count, const AscendC::ShapeInfo& info) {
  const std::span<const uint32_t> shape(info.shape, info.shapeDim);
  const int64_t size = GetShapeSize(info);
  std::string text;
  if (size != count) {
    for (uint32_t extent : shape) text += fmt::format("{}{}", text.empty() ? "shape is [" : ", ", extent);
    text += fmt::format("], dumpSize is {}, {}.\n", count,
                        size < count ? "dumpSize is greater than shapeSize" : "data is not enough");
  }
  const auto lists_ending_at = [&](int64_t index) {
    size_t lists = 0;
    for (int64_t span = 1; lists < shape.size() && index % (span *= shape[shape.size() - 1 - lists]) == 0;) ++lists;
    return lists;
  };
  for (int64_t i = 0; i < std::min<int64_t>(size, count + 4096); ++i) {
    const size_t closed = lists_ending_at(i + 1);
    text += std::string(lists_ending_at(i), '[') + (i < count ? ElementText(dtype, data, i) : "-") +
            std::string(closed, ']');
    text += i + 1 == size ? "\n" : closed > 0 ? ",\n" : ",";
  }
  return text;
}

Fault AssertionFault(Site site, const char* condition, std::string text) {
  while (text.ends_with('\n')) text.pop_back();
  return {FaultKind::kAssertion, site,
          condition == nullptr ? "the kernel calls Trap"
                               : fmt::format("assertion `{}' fails{}{}", condition, text.empty() ? "" : ": ", text),
          "check the inputs and the tiling that lead here"};
}

}  // namespace

int PrintFormatted(const char* format, PrintArguments arguments) {
  const std::string text = Formatted(format, arguments);
  if (running == nullptr) return std::fwrite(text.data(), 1, text.size(), stdout);
  Core& core = Core::Running();
  core.host().Print(fmt::format("[AIV Block {}/{}] {}", core.block_index, core.block_count, text));
  return text.size();
}

void FailAssertion(Site site, const char* condition, const char* format, PrintArguments arguments) {
  Fault fault = AssertionFault(site, condition, Formatted(format, arguments));
  if (running != nullptr) Core::Running().Fail(std::move(fault));
  fmt::print(stderr, "{}:{}: {}\n", site.file(), site.line(), fault.message);
  std::abort();
}

void FailCheck(Site site, const char* condition) {
  if (running == nullptr) FailAssertion(site, condition, "", {});
  Core::Running().Report(AssertionFault(site, condition, ""));
}

void DumpElements(Call call, DumpFrom from, const void* data, DType dtype, uint32_t label, uint32_t count,
                  const AscendC::ShapeInfo* shape) {
  const Checks checks(call);
  if (IsComplex(dtype) || Bits(dtype) == 4)
    NotOnThisChip(fmt::format("{} of {}", call.api, Name(dtype)).c_str(), call.site);
  const Extent extent{0, int64_t{count} * Bytes(dtype)};
  const UbRef in_ub = UbRefOf(data);
  const GlobalMemory::Range* before = checks.core.memory().Before(data);
  const bool is_in_gm = before != nullptr && before->Holds(data, 1);
  std::optional<uint64_t> address = 0;
  const char* position = "REG";
  if (from == DumpFrom::kRegister) {
    if (!checks.InRange("size in bytes", extent.high, 0, kVectorBytes)) return;
  } else if (const uintptr_t local = static_cast<const std::byte*>(data) - checks.core.ub;
             local <= UINT32_MAX && IsOfCube(SpaceAt(local)) && !is_in_gm) {
    const Space space = SpaceAt(local);
    address = OffsetOf(local);
    if (checks.core.kind != CoreKind::kCube ||
        !checks.InRange("last byte", *address + extent.high, 0, checks.core.bytes_of(space)))
      return;
    // The scalar unit cannot read these memories, so the vendor's routine copies them out, and waits for every pipe.
    checks.core.Emit(Sync{.site = call.site, .origin = Sync::Origin::kLibrary});
    position = space == Space::kBias ? "BIAS" : space == Space::kFixpipe ? "FIXBUF" : Name(space);
    data = checks.core.group_memory().Of(space) + *address;
  } else if (in_ub.address != UbRef::kUnset) {
    if (!checks.InUb("tensor", in_ub, extent, 1)) return;
    position = "UB";
    address = in_ub.address;
    data = checks.core.ub + in_ub.address;
  } else {
    position = "GM";
    if (address = checks.InGm(data, extent); !address) return;
  }

  const auto* elements = static_cast<const std::byte*>(data);
  std::string text = fmt::format("DumpTensor: desc={}, addr={:#x}, data_type={}, position={}, dump_size={}\n", label,
                                 *address, Name(dtype), position, count);
  if (shape != nullptr && shape->shapeDim > 0)
    return checks.core.host().Print(text + ShapedText(dtype, elements, count, *shape));
  text += '[';
  for (uint32_t i = 0; i < count; ++i) text += (i == 0 ? "" : ", ") + ElementText(dtype, elements, i);
  checks.core.host().Print(text + "]\n");
}

void PrintTensor(UbRef at, DType dtype, uint32_t count, Site site) {
  const Checks checks({"Print", site});
  checks.RequireDType(dtype, DType::kBool | kInts | kReals | DType::kF64);
  if (!checks.InUb("tensor", at, {0, int64_t{count} * Bytes(dtype)}, 1)) return;
  const uint32_t per_line = kBlockBytes / Bytes(dtype);
  std::string text;
  for (uint32_t i = 0; i < count; ++i) {
    if (i % per_line == 0) text += fmt::format("{:04}:", i);
    text += " " + ElementText(dtype, checks.core.ub + at.address, i);
    if ((i + 1) % per_line == 0 || i + 1 == count) text += '\n';
  }
  checks.core.host().Print(text);
}

int32_t TensorToFile(UbRef at, uint32_t bytes, const char* name, Site site) {
  const Checks checks({"ToFile", site});
  if (!checks.InUb("tensor", at, {0, bytes}, 1)) return 1;
  checks.core.host().TakeTurn();  // Several cores may write the one file.
  std::ofstream file(name, std::ios::binary);
  file.write(reinterpret_cast<const char*>(checks.core.ub + at.address), bytes).flush();
  return file.good() ? 0 : 1;
}

}  // namespace aicsim::isa

void AscendC::PrintTimeStamp(uint32_t label, aicsim::isa::Site site) {
  aicsim::isa::Core::Running(site).host().Print(
      fmt::format("desc_id is {}, timestamp is {}\n", label, GetSystemCycle(site)));
}
