// What the expansions that work along rows share.
#pragma once

#include "isa/api/library/expansion.h"

namespace aicsim::isa::library {

inline constexpr int64_t kStripColumns = 16;

inline int64_t At(const Rows& rows, int64_t row, int64_t column) {
  if (!rows.fractal) return row * rows.pitch + column;
  return (column / kStripColumns * rows.count + row) * kStripColumns + column % kStripColumns;
}

inline Expansion::Loop Columns(Expansion& e, const Rows& rows, uint32_t id = __builtin_LINE()) {
  return e.Vectors(rows.columns, rows.fractal ? kStripColumns : 0, id);
}

inline Matrix MatrixOf(const Rows& rows, const Operand& tensor) {
  return {rows.count, rows.pitch, Bytes(tensor.dtype)};
}

inline Value Averaged(const Value& total, int64_t count) { return total * (1 / static_cast<double>(count)); }

// Folds term(column) over one row.
template <class Term>
Value Across(Expansion& e, const Rows& rows, Op op, const Term& term, uint32_t id = __builtin_LINE()) {
  Total total(e, op);
  for (const int64_t column : Columns(e, rows, id)) total.Take(term(column));
  return total.Overall();
}

template <class Term>
Value MeanAcross(Expansion& e, const Rows& rows, const Term& term, uint32_t id = __builtin_LINE()) {
  return Averaged(Across(e, rows, Op::kAdd, term, id), rows.columns);
}

// As documented, a row's padding is worked on too, and overwrites the result's. So junk there stays junk.
template <class Term>
void CarryPadding(Expansion& e, const Rows& rows, const Operand& dst, int64_t row, const Term& term,
                  uint32_t id = __builtin_LINE()) {
  if (rows.columns >= rows.pitch) return;
  const int64_t end = rows.fractal ? CeilDiv(rows.columns, kStripColumns) * kStripColumns : rows.pitch;
  for (const int64_t i : e.Vectors(end - rows.columns, 0, id))
    e.Store(dst, At(rows, row, rows.columns + i), term(rows.columns + i));
}

// The shape that isBasicBlock promises.
inline void CheckBasicBlock(const Contract& c, const Rows& rows, int64_t least_columns = 64) {
  c.Expect(!c.request.basic_block ||
               (rows.count % 8 == 0 && rows.pitch % 64 == 0 && rows.pitch >= least_columns && rows.pitch < 2048),
           "a basic block have a multiple of 8 rows, each a multiple of 64 elements and below 2048 (for a softmax, of "
           "at least 256 bytes)");
}

}  // namespace aicsim::isa::library
