#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "isa/numbers/number.h"
#include "isa/record/error.h"
#include "tools/dev/bench/layers.h"
#include "tools/dev/bench/tables.h"
#include "tools/tensor/random.h"

namespace aicsim::bench {
namespace {

using isa::DType;
using tools::Tensor;

struct LayerRow {
  const char* name;
  const char* chip;
  Layer kernel;
  Layer LayerLoops::* loop;
  DType dtype;
  DType out_dtype = dtype;
  int64_t columns = kWidth;
  int64_t out_columns = columns;
};

constexpr const char* k950 = "ascend950";
constexpr const char* k910B = "ascend910b";
constexpr LayerRow kLayerRows[] = {
    {"register Add and RMSNorm, bfloat16", k950, AddRmsNormInRegisters, &LayerLoops::add_rms_norm, DType::kBF16},
    {"register LayerNorm, float16", k950, LayerNormInRegisters, &LayerLoops::layer_norm, DType::kF16},
    {"register softmax", k950, SoftmaxInRegisters, &LayerLoops::softmax, DType::kF32},
    {"register SwiGLU to int8", k950, SwiGluInRegisters, &LayerLoops::swi_glu, DType::kF16, DType::kS8},
    {"register RoPE, float16", k950, RopeInRegisters, &LayerLoops::rope, DType::kF16, DType::kF16, kHeadWidth},
    {"memory-based Add and RMSNorm, 910B", k910B, AddRmsNormOnTensors, &LayerLoops::add_rms_norm, DType::kBF16},
    {"memory-based softmax, 910B", k910B, SoftmaxOnTensors, &LayerLoops::softmax, DType::kF32},
    {"memory-based SwiGLU to int8", k950, SwiGluOnTensors, &LayerLoops::swi_glu, DType::kF16, DType::kS8},
    {"gather of rows", k950, GatherRows, &LayerLoops::gather_rows, DType::kF16},
    {"top 8 of 256, 910B", k910B, TopExperts, &LayerLoops::top_experts, DType::kF32, DType::kF32, kExperts,
     int64_t{2} * kChosenExperts},
};

Tensor RandomRows(int64_t rows) {
  const Tensor chosen(DType::kS32, {rows});
  for (int64_t i = 0; i < rows; ++i)
    reinterpret_cast<int32_t*>(chosen.data())[i] = static_cast<int32_t>(tools::RandomWord(2, i) % rows);
  return chosen;
}

// A ratio means nothing unless both sides do the same work. They round differently, so a sample need only be close.
void RequireAlike(const char* name, const Tensor& a, const Tensor& b) {
  const auto at = [](const Tensor& tensor, int64_t i) {
    uint64_t bits = 0;
    std::memcpy(&bits, tensor.data() + i * Bytes(tensor.dtype()), Bytes(tensor.dtype()));
    return tensor.dtype() == DType::kS8 ? static_cast<int8_t>(bits) : isa::DecodeNumber(tensor.dtype(), bits);
  };
  for (int64_t i = 0; i < a.elements(); i += 997) {
    if (std::abs(at(a, i) - at(b, i)) <= (a.dtype() == DType::kS8 ? 1 : 0.02 * std::abs(at(b, i)) + 1e-5)) continue;
    throw InputError(fmt::format("{}: element {} is {}, but the loop gives {}", name, i, at(a, i), at(b, i)));
  }
}

std::pair<Timed, Timed> Prepare(const LayerRow& row, int64_t elements, bool check) {
  const int64_t rows = elements / row.columns;
  const std::array tensors = {Random(row.dtype, {rows, row.columns}, 1),
                              row.kernel == GatherRows ? RandomRows(rows) : Random(row.dtype, {rows, row.columns}, 2),
                              Random(row.dtype, {row.columns}, 3), Tensor(row.out_dtype, {rows, row.out_columns})};
  const auto data = [=](const Tensor& out) {
    const auto at = [](const Tensor& tensor) { return reinterpret_cast<uint8_t*>(tensor.data()); };
    return LayerData{at(tensors[0]), at(tensors[1]), at(tensors[2]), at(out), rows};
  };
  const Tensor expected(row.out_dtype, tensors[3].shape());
  const Timed simulated = Simulating({.chip = row.chip, .threads = 1, .check = check}, [=](sim::Device& device) {
    for (const Tensor& tensor : tensors) device.memory().Map(tensor.data(), tensor.bytes(), "tensor");
    device.Launch({"layer", device.cores(), [&, given = data(tensors[3])] { row.kernel(given); }});
  });
  const Timed looped = Timing([=, loop = BestLayerLoops().*row.loop] { loop(data(expected)); });
  simulated();
  looped();
  RequireAlike(row.name, tensors[3], expected);
  return {simulated, looped};
}

}  // namespace

void TimeLayers(const Request& request) {
  constexpr int kRepeats = 3;
  {
    Table table(request, "Layers", kRepeats);
    for (const LayerRow& row : kLayerRows)
      table.Compare(row.name, 3, [&] { return Prepare(row, request.elements, true); });
  }
  Table table(request, "Checks on against off", kRepeats);
  for (const LayerRow& row : kLayerRows) {
    table.Compare(row.name, 1.3, [&] {
      return std::pair(Prepare(row, request.elements, true).first, Prepare(row, request.elements, false).first);
    });
  }
}

}  // namespace aicsim::bench
