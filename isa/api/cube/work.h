// What all the cube's calls share: finding their operands, checking them, and emitting a copy. Users' files do not
// include this.
#pragma once

#include <cstdint>
#include <functional>

#include "isa/api/cube/cube.h"
#include "isa/api/memory/checks.h"
#include "isa/api/memory/transfer.h"

namespace aicsim::isa::cube {

inline constexpr int64_t kSide = 16;  // The rows of a fractal, and the columns of a strip of L0C.
inline constexpr int64_t kFractalBytes = kSide * kBlockBytes;
inline constexpr int64_t kSumRowBytes = kSide * sizeof(float);

// The elements in a row of a fractal.
constexpr int64_t C0(DType dtype) { return 8 * kBlockBytes / Bits(dtype); }
constexpr int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }

// Bytes that start at an operand. An axis of one is left out.
Region Strided(int64_t run_bytes, std::initializer_list<Region::Axis> axes = {});
inline Region::Axis Along(int64_t count, int64_t stride_bytes) { return {static_cast<uint32_t>(count), stride_bytes}; }

class Work : public Checks {
 public:
  using Checks::Checks;

  // Whether the running core is of this kind. On the other kind a call does nothing.
  bool RunsOn(CoreKind kind) const;
  // Reports an operand that is not in one of these memories.
  bool IsIn(const char* name, const Operand& operand, std::initializer_list<Space> spaces) const;
  // Places `region` at the operand, and gives its first byte on the host. Null if the access cannot go ahead.
  std::byte* Locate(const char* name, const Operand& operand, Region& region, uint32_t alignment = 0,
                    int vector_core = 0) const;
};

// One copy along a route that has an end in the cube's memories.
class Mover : public Work {
 public:
  Mover(Call call, const Operand& to, const Operand& from);

  // False if this core does nothing for the call.
  explicit operator bool() const { return route_ != nullptr; }
  // Checks both ends and emits the command. If true, the caller moves the bytes between `to` and `from`.
  bool Issue(const Region& written, const Region& read);
  // The same, and it moves them as they are.
  void Run(const Transfer& transfer);
  // Reports a destination that has some bytes twice.
  void CheckOverlap(const Region& written) const;
  // Stores a run as a copy to GM does, under the core's atomic mode.
  void Store(std::byte* at, const std::byte* values, int64_t bytes) const;

  Copy copy;  // A caller may add to it before Issue.
  int vector_core;
  std::byte* to = nullptr;
  const std::byte* from = nullptr;

 private:
  Operand destination_;
  Operand source_;
  const CopyRoute* route_ = nullptr;
  std::optional<PipeWork> work_;
};

// What makes a vector core's copies into L1 for it: the Matmul server, while that core is its client.
class CopyServer {
 public:
  using Again = std::function<void(const Operand& to, const Operand& from)>;

  // If true, the cube core will make the copy by calling `again`. `source_bytes` is how far the source reaches.
  virtual bool Takes(Call call, const Operand& to, const Operand& from, int64_t source_bytes, Again again) = 0;

 protected:
  ~CopyServer() = default;
};

// Where the indices of a sparse B in L0B lie.
Operand IndicesOf(const Operand& operand);

// The dtype that a mode makes of sums, which is `usual` if it can be.
DType ResultOf(QuantMode_t mode, DType sums, DType usual);
// Takes what SetFixpipeNz2ndFlag has set.
void TakeMatrices(const Checks& checks, Unloading& params);

// Brings `lines` rows of A or columns of B, each `depth` long, into L0 in the layout that Mmad wants. The source is in
// strips of `height` rows, and its rows run along K or across it.
void LoadOperand(Call call, const Operand& to, const Operand& from, int64_t height, int64_t lines, int64_t depth,
                 bool along_k);

// Turns a square of elements: one fractal of 16 bits, two of 8 or 32 bits, or four of 4 bits. The steps lie between its
// fractals.
void TurnSquare(int bits, std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step);
constexpr int64_t FractalsOfSquare(int bits) { return bits == 16 ? 1 : bits == 4 ? 4 : 2; }

}  // namespace aicsim::isa::cube
