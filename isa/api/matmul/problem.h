// What a Matmul object knows: from its template arguments, and from the calls so far. Users' files include this.
#pragma once

#include <cstdint>

#include "isa/api/matmul/config.h"

namespace AscendC {

// What a DataCopyOut callback is told of its block, which lies in L0C in strips of 16 columns. Lengths and gaps count
// 32 bytes, but dstStride is the pitch in elements if C is in rows.
struct DataCopyOutParams {
  uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
  uint32_t dstStride = 0;
  uint16_t oriNSize = 0;
  bool enUnitFlag = false;
  uint64_t quantScalar = 0, cbufWorkspaceAddr = 0;
  int32_t curM = 0, curN = 0;
};

}  // namespace AscendC

namespace aicsim::isa::cube {

// Side 0 is A and M; side 1 is B and N. A "line" is a row of A or a column of B, and its "depth" lies along K.
enum Input : int { kA, kB, kScalesOfA, kScalesOfB, kIndices, kInputCount };
constexpr int SideOf(int input) { return input == kIndices ? 1 : input % 2; }

enum class Policy : uint8_t { kPlain, kUpper, kLower, kScaled, kSplitM, kSplitN };

struct MatrixType {
  AscendC::TPosition position = AscendC::TPosition::MAX;  // MAX for an input that the object does not take.
  CubeFormat format = CubeFormat::ND;
  DType dtype = DType::kU8;
  bool may_turn = false;
  LayoutMode layout = LayoutMode::NONE;
  bool is_shared = false;
};

struct Recipe {
  constexpr const MatmulConfig& config() const { return fixed.cfg; }
  constexpr bool Takes(int input) const { return inputs[input].position != AscendC::TPosition::MAX; }

  MatmulApiStaticTiling fixed;
  MatrixType inputs[kInputCount];
  MatrixType result;
  Policy policy = Policy::kPlain;
  bool has_ssbuffer = false;
};

// What the kernel has set for its callbacks.
struct UserData {
  uint64_t info = 0;
  uint64_t words[16] = {};
};

// The user's own copies of a base block, into L1 and out of L0C.
struct Callbacks {
  void (*in[2])(const AscendC::LocalTensor<int8_t>& to, const void* from, int row, int column, int rows, int columns,
                const UserData& data);
  void (*out)(const void* to, const AscendC::LocalTensor<int8_t>& from, const void* params, const UserData& data);
};

struct Source {
  Operand at;
  bool turned = false;
  bool is_scalar = false;  // Then every element has `bits`.
  uint64_t bits = 0;
  uint64_t version = 0;                      // Each SetTensor makes a new one, so that L1 is filled again.
  int64_t whole_lines = 0, whole_depth = 0;  // Of the matrix that it is a corner of.
};

struct Problem {
  AscendC::tiling::TCubeTiling tiling;
  Source inputs[kInputCount];
  int64_t lines[2] = {}, depth = 0;
  Operand bias, quant_words;
  uint64_t quant_word = 0;
  bool has_quant_word = false, hf32 = false, hf32_ties_away = false;
  UserData user;
};

// A block of C, and the stretch of K that goes into it.
struct Place {
  int64_t first[2], lines[2], first_k, depth;
};

// Where a call wants its result.
struct Target {
  Operand to;
  uint8_t atomic = 0;
  bool is_sequential = false;
};

}  // namespace aicsim::isa::cube
