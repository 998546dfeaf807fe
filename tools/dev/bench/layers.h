// Layers of neural networks, each as a user's kernel and as the SIMD loop that a host programmer would write.
#pragma once

#include <cstdint>

namespace aicsim::bench {

// Rows lie one after another, with no padding.
struct LayerData {
  uint8_t* x;
  uint8_t* y;       // A residual, a gate, a table of angles or a list of rows.
  uint8_t* weight;  // One row.
  uint8_t* out;
  int64_t rows;
};

inline constexpr int kWidth = 1000;  // Of most rows: not a whole number of vectors or, in 16 bits, of blocks.
inline constexpr int kHeadWidth = 128;
inline constexpr int kExperts = 256;
inline constexpr int kChosenExperts = 8;
inline constexpr float kEpsilon = 1e-6F;

using Layer = void (*)(const LayerData&);

// Kernels (layers.asc).
void AddRmsNormInRegisters(const LayerData& data);  // bfloat16
void LayerNormInRegisters(const LayerData& data);   // float16
void SoftmaxInRegisters(const LayerData& data);     // float32
void SwiGluInRegisters(const LayerData& data);      // float16, quantised to int8 row by row
void RopeInRegisters(const LayerData& data);        // float16; y has a head's cosines and then its sines
void AddRmsNormOnTensors(const LayerData& data);
void SoftmaxOnTensors(const LayerData& data);
void SwiGluOnTensors(const LayerData& data);
void GatherRows(const LayerData& data);  // float16; y has an int32 for each row
void TopExperts(const LayerData& data);  // float32; a row of out has pairs of a score and an index

struct LayerLoops {
  Layer add_rms_norm, layer_norm, softmax, swi_glu, rope, gather_rows, top_experts;
};

LayerLoops BestLayerLoops();

}  // namespace aicsim::bench
