// The scratch that the vendor's library functions ask for, and what their calls do with it. The host's size functions
// and the calls both read it here. The figures are those of the vendor's implementation; none was measured on a chip.
#pragma once

#include <cstdint>

#include "isa/api/library/function_names.h"
#include "isa/api/library/parameters.h"
#include "isa/core/core_state.h"

namespace aicsim::isa::library {

// In bytes.
struct Scratch {
  // What the size function gives.
  int64_t most = 0;
  int64_t least = most;
  // A call is wrong with less than `needed`, and writes as much of `written` as it has.
  int64_t needed = least;
  int64_t written = most > least ? most : least;
  bool reported = true;  // Otherwise the size function leaves its results as they were.
};

// What a TmpBufferFactorSize function gives: copies of the source, and further bytes.
struct Factors {
  int64_t copies = 0;
  int64_t extra_bytes = 0;
};

// `size` is that of an element.
struct Matrix {
  int64_t rows;
  int64_t columns;
  int64_t size;
};

struct FlashOptions {
  int64_t sum_size;
  bool updates;
  bool basic_block = false;
  bool compact = false;
};

// The sizes of a sort's indices, or 0 where it has none.
struct SortIndices {
  int64_t source_size = 0;
  int64_t result_size = 0;
};

struct TopKOptions {
  bool indexed;
  AscendC::TopKMode mode;
  bool largest;
};

// The figures of one chip. `reuse` is isReuseSource.
struct ScratchTable {
  Scratch Elementwise(Function function, int64_t count, int64_t size, bool reuse) const;
  Factors ElementwiseFactors(Function function, int64_t size) const;
  Scratch Power(int64_t count, int64_t size, bool integers, bool has_scalar, bool precise = false) const;
  Factors PowerFactors(int64_t size, bool integers, bool has_scalar) const;

  Scratch Reduce(Function function, DType dtype, bool along_rows, int64_t rows, int64_t columns, bool reuse) const;
  Scratch Sum(Function function, Matrix matrix, int64_t pitch, int64_t sum_size) const;
  Scratch XorSum(int64_t count, int64_t size, bool reuse) const;
  Scratch CumSum(Matrix matrix, bool along_rows) const;

  Scratch Softmax(Matrix matrix) const;
  Scratch SimpleSoftmax(Matrix matrix) const;
  Scratch Flash(Matrix matrix, bool updates) const;
  Scratch FlashV2(Matrix matrix, FlashOptions options) const;
  Scratch FlashV3(Matrix matrix, FlashOptions options) const;
  Scratch SoftmaxGrad(Matrix matrix, bool only_sums) const;

  Scratch LayerNorm(Matrix matrix, bool reuse) const;
  Scratch LayerNormWithRstd(Matrix matrix, int64_t gamma_size, bool gives_rstd) const;
  Scratch Normalize(Matrix matrix, int64_t gamma_size) const;
  Scratch RmsNorm(Matrix matrix) const;
  Scratch GroupNorm(Matrix planes, int64_t group_rows, bool reuse) const;
  Scratch BatchNorm(Matrix matrix, bool basic_block) const;
  Scratch LayerNormGrad(Matrix matrix, bool reuse) const;
  Scratch LayerNormGradBeta(Matrix matrix) const;
  Scratch WelfordUpdate(int64_t count, int64_t size, bool reuse) const;
  Scratch WelfordFinalize(int64_t count) const;

  Scratch Quant(int64_t count) const;
  Scratch Dequant(int64_t rows, int64_t columns) const;
  Scratch AntiQuant(int64_t rows, int64_t count, int64_t scales, bool transposed, DType from, DType to) const;

  // `mask_bytes` are those of a mask that must be copied without its padding.
  Scratch Select(int64_t count, int64_t mask_bytes) const;
  Scratch DropOut(int64_t count) const;
  Scratch Broadcast(Matrix to, int64_t source_rows, int64_t source_columns) const;
  Scratch Pad(int64_t count) const;
  Scratch Transpose(AscendC::TransposeType type, int64_t sequence, int64_t size) const;
  Scratch TransData(const AscendC::TransDataConfig& formats, const int64_t (&ncdhw)[5]) const;

  Scratch MergeSort(int64_t count) const;
  Scratch RadixSort(int64_t count, int64_t size, SortIndices indices, bool reuse) const;
  Scratch TopK(int64_t outer, int64_t inner, TopKOptions options) const;
  Scratch RadixTopK(int64_t outer, int64_t inner, int64_t k, DType dtype, TopKOptions options, bool sorted,
                    bool reuse) const;

  Arch arch;
};

}  // namespace aicsim::isa::library
