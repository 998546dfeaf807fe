// What the vendor's version of a library call demands of its caller, and what it leaves behind. Users' files do not
// include this.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>

#include "isa/api/library/entries.h"
#include "isa/api/library/function_table.h"
#include "isa/api/library/scratch.h"
#include "isa/api/memory/checks.h"

namespace aicsim::isa::library {

// Spans one call. Its expansions tell it which bytes they reach. When it ends, it checks how the operands overlap, and
// turns the scratch and the sources that were given up into junk.
class Contract : public Checks {
 public:
  // Refuses a function or a dtype that the chip lacks.
  Contract(const Request& request, DType dtype);
  ~Contract() noexcept(false);

  // Operands. A result or a source is the bulk of the data, which vector instructions reach. A source may lie under the
  // first result, or under `result`, if `in_place` lets it.
  Contract& Result(const char* name, const Operand& operand) { return Add(name, operand, true, true); }
  Contract& Source(const char* name, const Operand& operand, std::optional<InPlace> in_place = {},
                   const Operand* result = nullptr);
  // These are the few values of each row or column.
  Contract& Summary(const char* name, const Operand& operand) { return Add(name, operand, true, false); }
  Contract& Parameter(const char* name, const Operand& operand) { return Add(name, operand, false, false); }
  // Marks the last source as one that the call destroys.
  Contract& GivenUpIf(bool destroyed);
  // `planned_bytes` is the room that the call's tiling was made for, if it says.
  Contract& Takes(const Scratch& scratch, int64_t planned_bytes = 0);

  // Other bytes of UB that the call writes.
  void AlsoSpoils(Extent bytes) { spoilt_ = bytes; }

  // Widens the extent of the operands that start there, and gives the name of the first.
  const char* Reaches(UbRef start, bool writes, Extent extent);

  // Of an operand other than the main one.
  void RequireDTypeOf(const char* operand, DType dtype, DTypeSet taken) const;
  // Warns unless `holds`. The rule completes the sentence "NAME's page asks that".
  void Expect(bool holds, const char* rule) const;
  void ExpectMultiple(const char* parameter, int64_t value, int64_t multiple) const;
  // The 910B's instructions fault on a row that starts within a block. What the 950 does is unknown.
  void RequireWholeBlocks(const char* parameter, int64_t pitch, const Operand& tensor, int64_t rows) const;

  // Warns if the magnitude of a finite element `is_outside` the domain that the page gives.
  template <class Test>
  void ExpectDomain(const Operand& source, const Rows& rows, const char* rule, const Test& is_outside) const {
    Expect(source.dtype == DType::kF32   ? NoneIs<float>(source, rows, is_outside)
           : source.dtype == DType::kF16 ? NoneIs<half>(source, rows, is_outside)
                                         : NoneIs<uint8_t>(source, rows, is_outside),
           rule);
  }

  bool on_910b() const { return core.arch == Arch::k910B; }
  // Whether the call is one of float32 with isReuseSource, as most that destroy a source are.
  bool reuses_floats() const { return request.reuses_source && dtype_ == DType::kF32; }
  Call expansion() const { return {InfoOf(request.function).label, call.site}; }

  const Request& request;
  const ScratchTable table;
  bool may_be_unaligned = false;  // Summaries and parameters.

 private:
  struct Tensor {
    const char* name;
    int64_t address;
    DType dtype;
    bool written;
    bool given_up = false;
    InPlace in_place = InPlace::kUnknown;
    int64_t partner = -1;  // The address of the result to which `in_place` applies.
    Extent bytes;          // In UB.
  };

  // Junk is NaN, or of bytes 255, and is not for this check to find.
  template <class T, class Test>
  bool NoneIs(const Operand& source, const Rows& rows, const Test& test) const {
    const int64_t count = (rows.count - 1) * rows.pitch + rows.columns;
    if (source.at.address > core.ub_bytes || count > int64_t{core.ub_bytes - source.at.address} / Bytes(source.dtype))
      return true;
    int found = 0;
    for (int64_t row = 0; row < rows.count; ++row) {
      const std::byte* const first = core.ub + source.at.address + row * rows.pitch * sizeof(T);
      for (int64_t i = 0; i < rows.columns; ++i) {
        T element;
        std::memcpy(static_cast<void*>(&element), first + i * sizeof(T), sizeof(T));
        const float x = std::abs(static_cast<float>(element));
        found |= static_cast<int>(x < (sizeof(T) == 1 ? 255 : INFINITY)) & static_cast<int>(test(x));
      }
    }
    return found == 0;
  }

  Contract& Add(const char* name, const Operand& operand, bool written, bool bulk);
  std::span<Tensor> tensors() { return std::span(tensors_).first(count_); }
  InPlace OnThisChip(InPlace rule) const;
  void CheckOverlap(const Tensor& result, const Tensor& other) const;
  Workspace FreeUb() const;
  void SpoilAroundResults(Extent bytes, std::span<const Tensor> others);

  const DType dtype_;
  std::array<Tensor, 12> tensors_;
  size_t count_ = 0;
  bool last_was_added_ = false;
  Extent scratch_;
  Extent spoilt_;
};

}  // namespace aicsim::isa::library
