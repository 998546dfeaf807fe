// The work that a Matmul object gives to the cube core, and where its parts lie. Users' files do not include this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/api/cube/work.h"
#include "isa/api/matmul/problem.h"

namespace aicsim::isa::cube {

inline constexpr int64_t kScaledDepth = 64;   // MX scales come in pairs, and a pair covers so much of K.
inline constexpr int64_t kIndexedDepth = 64;  // Eight bytes of a sparse B's indices cover so much of A's K.

struct Output : Target {
  int64_t whole[2] = {};  // The rows and columns of the matrix that it is a corner of,
  int64_t pitch = 0;      // and its pitch if that is not the columns.
  bool is_local = false;  // It ends in UB or L1, whatever it passes through.
  int halved_side = -1;   // If both vector cores get half of each block.
  int vector_core = 0;
};

// How a vector core learns that a job is done.
enum class Reply : uint8_t { kNone, kAtOnce, kOnWait, kOfBlock };

struct Job {
  enum class Kind : uint8_t { kBlock, kStore, kAll, kRelease, kFence };

  Kind kind = Kind::kFence;
  Call call;
  const void* owner = nullptr;  // Only tells objects apart.
  int client = 0;
  Problem problem;
  Place place{};
  bool adds = false;   // To the sums that the last block left.
  bool keeps = false;  // Another store of the same block follows.
  Output output;       // For a block, the user's own tensor in L0C, if any.
  Reply reply = Reply::kNone;
};

struct Jobs : std::vector<Job> {
  using std::vector<Job>::vector;
};

// The order of the base blocks.
class Walk {
 public:
  Walk(const Recipe& recipe, const Problem& problem);

  // The first index from this one on whose block the policy wants, or end().
  int64_t From(int64_t index) const;
  int64_t end() const { return blocks_[0] * blocks_[1] * parts_; }
  Place At(int64_t index) const;
  // The side along which blocks first follow one another when the tiling's step is above 1.
  int stepped_side() const { return 1 - inner_; }

 private:
  Policy policy_;
  Place whole_;
  int64_t base_[2], blocks_[2], part_depth_, parts_, step_;
  int inner_;
};

inline Place WholeOf(const Problem& problem) { return {{}, {problem.lines[0], problem.lines[1]}, 0, problem.depth}; }
inline int64_t BaseLines(const AscendC::tiling::TCubeTiling& tiling, int side) {
  return side == 0 ? tiling.baseM : tiling.baseN;
}
inline int64_t BytesOfElements(int64_t count, DType dtype) { return CeilDiv(count * Bits(dtype), 8); }
inline int64_t SquareOf(DType dtype) { return std::max(C0(dtype), kSide); }
inline DType SumsOf(const Recipe& recipe) { return IsInteger(recipe.inputs[kA].dtype) ? DType::kS32 : DType::kF32; }
inline bool IsUb(AscendC::TPosition position) { return AscendC::PhyPosIsUB(position); }
inline bool LiesIn(const Operand& operand, Space space) { return operand.is_set() && operand.space() == space; }
// Whether both vector cores of a group make one product together.
inline bool IsJoint(const Recipe& recipe) { return recipe.inputs[kA].is_shared && recipe.inputs[kB].is_shared; }
// Whether each gets half of every block that goes to UB.
inline bool HalvesBlocks(const Recipe& recipe) { return IsJoint(recipe) || recipe.policy >= Policy::kSplitM; }

// Whether an input's rows, as they are stored, run along K.
bool RunsAlongK(const Recipe& recipe, const Problem& problem, int input);
// What an input stores of so much of K. A sparse B stores half.
int64_t StoredDepth(const Recipe& recipe, int input, int64_t depth);
// From an input's first byte to the last that the problem needs.
int64_t SpanOf(const Recipe& recipe, const Problem& problem, int input);

// Where a block lies in C, in elements: rows, columns or strips, a stride apart.
struct Footprint {
  int64_t end() const { return offset + (runs - 1) * stride + run; }

  int64_t offset, runs, run, stride;
};
Footprint FootprintOf(const Recipe& recipe, const Output& output, Place place);
// What the first vector core gets of so many rows or columns.
inline int64_t FirstHalf(int side, int64_t lines) { return RoundUp(lines, side == 0 ? 2 : 2 * kSide) / 2; }

[[noreturn]] void FailMatmul(Call call, std::string_view problem, std::string fix);

}  // namespace aicsim::isa::cube
