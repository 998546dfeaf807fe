// The basic API of the cube core: copies into L1, loads into L0, Mmad and Fixpipe. The templates only drop the types.
#pragma once

#include <cstdint>

#include "isa/api/cube/parameters.h"
#include "isa/api/memory/copy.h"

// A kernel that states no type has cube cores if it calls a function of this namespace.
namespace aicsim::isa::cube {

// A place in GM or in one of a group's own memories, and the dtype of what lies there.
struct Operand {
  Operand() = default;
  Operand(UbRef at, DType type) : local(at), dtype(type) {}
  Operand(GmRef at, DType type) : gm(at), dtype(type), in_gm(true) {}
  template <class T>
  Operand(const AscendC::LocalTensor<T>& tensor) : local(tensor), dtype(kDType<T>) {}
  template <class T>
  Operand(const AscendC::GlobalTensor<T>& tensor) : gm(tensor), dtype(kDType<T>), in_gm(true) {}

  Space space() const { return in_gm ? Space::kGm : SpaceAt(local.address); }
  bool is_set() const { return in_gm || local.address != UbRef::kUnset; }
  Operand Plus(int64_t bytes) const {
    Operand further = *this;
    if (in_gm) further.gm.pointer = static_cast<const std::byte*>(gm.pointer) + bytes;
    if (!in_gm) further.local.address += bytes;
    return further;
  }

  UbRef local;
  GmRef gm;
  DType dtype = DType::kU8;
  bool in_gm = false;
  uint8_t vector_core = 0;  // Whose UB it is in, for a call on the cube core.
};

// These also take the copies of copy.h that have an end in one of the cube's memories.
Operand DestinationOf(const CopyEnds& ends);
Operand SourceOf(const CopyEnds& ends);
void CopyRun(Call call, const Operand& to, const Operand& from, int64_t bytes);
void CopyBursts(Call call, const Operand& to, const Operand& from, const Bursts& bursts);
void CopyPaddedRows(Call call, const Operand& to, const Operand& from, const Bursts& bursts, const Padding& padding,
                    AscendC::PaddingMode mode);
void RowsToStrips(Call call, const Operand& to, const Operand& from, const AscendC::Nd2NzParams& params);
// The rows pass through GM, where `bursts` lays them as `params` expects them.
void BurstsToStrips(Call call, const Operand& to, const Operand& from, const Bursts& bursts,
                    AscendC::Nd2NzParams params);
void ColumnsToStrips(Call call, const Operand& to, const Operand& from, const AscendC::Dn2NzParams& params);
void FillBlocks(Call call, const Operand& to, uint32_t repeats, uint32_t blocks, uint32_t gap, uint64_t bits);

void LoadFractals(Call call, const Operand& to, const Operand& from, const AscendC::LoadData2DParams& params);
void LoadWindow(Call call, const Operand& to, const Operand& from, const AscendC::LoadData2DParamsV2& params);
// Where the MX scales of an operand in L0A or L0B lie.
Operand ScalesOf(const Operand& operand);
void LoadScales(Call call, const Operand& operand, const Operand& from, const AscendC::LoadData2DMxParams& params);
// `indices` say which two of each four elements of A a fractal's values meet.
void LoadSparse(Call call, const Operand& to, const Operand& from, const Operand& indices, int64_t first_fractal,
                int64_t fractals);
// Without `source_gap`, the source is counted in squares.
void LoadSquares(Call call, const Operand& to, const Operand& from, const AscendC::LoadData2dTransposeParams& params,
                 const uint16_t* source_gap);
// It takes the image's shape and the pad value from the core.
void LoadUnfolded(Call call, const Operand& to, const Operand& from, const Unfolding& params);
void LoadUnfolded(Call call, const Operand& to, const Operand& from, const AscendC::LoadData3DParamsV2Pro& params);

enum class Product : uint8_t { kPlain, kScaled, kSparse };  // kScaled: MX.
template <class A>
constexpr Product ProductOf(Product asked) {
  return std::is_same_v<A, AscendC::mx_fp8_e4m3_t> || std::is_same_v<A, AscendC::mx_fp8_e5m2_t> ? Product::kScaled
                                                                                                : asked;
}
void Multiply(Call call, const Operand& c, const Operand& a, const Operand& b, const Operand& bias,
              const AscendC::MmadParams& params, Product product = Product::kPlain);

// What all the forms of Fixpipe come to.
struct Unloading {
  AscendC::CO2Layout layout = AscendC::CO2Layout::ROW_MAJOR;
  int64_t rows = 0, columns = 0;
  int64_t source_strip_rows = 0;
  int64_t destination_stride = 0;  // In elements, between rows, columns or strips.
  QuantMode_t mode = NoQuant;
  uint64_t scale = 0;
  bool relu = false;
  uint8_t unit_flag = 0;
  bool splits_channels = false;
  int64_t matrices = 1, source_matrix_bytes = 0, destination_matrix_stride = 0;
  int64_t source_row_step = 1;
  uint8_t split = 0;  // Between the two UBs: 1 by rows, 2 by columns.
  int vector_core = 0;
  const char* unmodelled = nullptr;  // An option that it has, if the model lacks that.
};
// `scales` is in L1, if it is set. Otherwise a scale for each column comes from the fixpipe buffer.
void Unload(Call call, const Operand& to, const Operand& from, const Unloading& params, const Operand& scales = {});
void Unload(Call call, const Operand& to, const Operand& from, const AscendC::DataCopyCO12DstParams& params);
Unloading UnloadingOf(AscendC::CO2Layout layout, DType to, const AscendC::FixpipeParamsV220& params);

template <class T>
Unloading UnloadingOf(DType to, const AscendC::FixpipeParams<T>& p) {
  const AscendC::Nz2NdParams& rows = p.nz2ndParams;
  const uint16_t m = p.burstLen / 2;
  AscendC::FixpipeParamsV220 newer(rows.nz2ndEn ? rows.originalNSize : p.cburstNum * 16, m,
                                   ((m + 15) / 16 + p.srcStride) * 16, p.dstStride, p.reluEn, p.quantParams.quantPre,
                                   p.quantParams.deqScalar, rows.ndNum, rows.srcNdStride, rows.dstNdStride, p.unitFlag);
  if (!rows.nz2ndEn) newer.dstStride += Bits(to) == 32 ? 2 * m : m;
  return UnloadingOf(rows.nz2ndEn ? AscendC::CO2Layout::ROW_MAJOR : AscendC::CO2Layout::NZ, to, newer);
}

template <AscendC::CO2Layout layout>
Unloading UnloadingOf(AscendC::CO2Layout, DType, const AscendC::FixpipeParamsArch3510<layout>& p) {
  constexpr int64_t kRowBytes = 64;
  Unloading all{layout,     p.mSize,     p.nSize,  p.srcStride, p.dstStride,
                p.quantPre, p.deqScalar, p.reluEn, p.unitFlag,  p.isChannelSplit};
  all.relu |= p.preReluMode == AscendC::ReluMode::NORMAL_RELU;
  if (p.preReluMode > AscendC::ReluMode::NORMAL_RELU || p.preClipReluMode != AscendC::ClipReluMode::NOCLIP_RELU)
    all.unmodelled = "a leaky or clipped ReLU";
  all.split = p.dualDstCtl;
  all.vector_core = p.subBlockId;
  if constexpr (layout == AscendC::CO2Layout::ROW_MAJOR) {
    all.matrices = p.params.ndNum;
    all.source_matrix_bytes = p.params.srcNdStride * kRowBytes;
    all.destination_matrix_stride = p.params.dstNdStride;
  } else if constexpr (layout == AscendC::CO2Layout::COLUMN_MAJOR) {
    all.matrices = p.params.dnNum;
    all.source_matrix_bytes = p.params.srcNzMatrixStride * kRowBytes;
    all.destination_matrix_stride = p.params.dstDnMatrixStride;
    all.source_row_step = p.params.srcNzC0Stride;
  }
  return all;
}

}  // namespace aicsim::isa::cube

namespace aicsim::isa {

// What the scalar unit has set for the cube's later calls.
struct CubeModes {
  struct Image {
    uint16_t height = 0, width = 0;
    uint8_t pads[4] = {};
  };
  void SetImage(int side, uint64_t word) { images[side & 1] = ScalarOfBits<Image>(word); }

  Image images[2];  // By FmatrixMode.
  uint64_t pad_bits = 0;
  AscendC::LoadDataRepeatParam repeat;
  uint16_t first_fractal = 0;   // Of a 3D load's destination.
  uint32_t boundary_bytes = 0;  // Where a 3D load's source goes round to the start of L1, if it is not 0.
  // The C API's copies into L1.
  uint64_t strips_word = 0;
  AscendC::LoopModeParams loops{1, 1};
  uint32_t copy_pad_bits = 0;
  uint16_t source_row_step = 1;  // Of its copies out of L0C by columns.
  AscendC::Nz2NdParams matrices;
  uint64_t scale = 0;
  uint32_t scales_offset = 0;  // In the fixpipe buffer.
  bool hif8 = false;
  bool hf32 = false;
  bool hf32_ties_away = false;
  Site hf32_site;
};
CubeModes& RunningCubeModes(Site site);
void ClearUnitFlags(Site site);

}  // namespace aicsim::isa

namespace AscendC {

// ---- Copies. Those with DataCopyParams, a count or padding are in copy.h.

template <class T, bool small_c0 = false, class Params, std::enable_if_t<std::is_same_v<Params, Dn2NzParams>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, AICSIM_SITE) {
  if (small_c0) NotModelled("DataCopy with enableSmallC0", site);
  aicsim::isa::cube::ColumnsToStrips({"DataCopy", site}, dst, src, params);
}
template <class T, class Params, std::enable_if_t<std::is_same_v<Params, Nd2NzParams>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, AICSIM_SITE) {
  aicsim::isa::cube::RowsToStrips({"DataCopy", site}, dst, src, params);
}
// Into the bias table.
template <class T, class U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params, AICSIM_SITE) {
  aicsim::isa::cube::CopyBursts({"DataCopy", site}, dst, src, aicsim::isa::BurstsOf(params));
}
template <class T, class U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
void DataCopy(const LocalTensor<T>&, const LocalTensor<U>&, const DataCopyParams&, const DataCopyEnhancedParams&,
              AICSIM_SITE) {
  NotOnThisChip("a DataCopy that converts with DataCopyEnhancedParams", site);
}
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& bursts,
                 const Nd2NzParams& params, AICSIM_SITE) {
  aicsim::isa::cube::BurstsToStrips({"DataCopyPad", site}, dst, src,
                                    {bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride}, params);
}
template <class T, class Params, std::enable_if_t<std::is_same_v<Params, DataCopyParams>, int> = 0>
void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& bursts, const Nd2NzParams& params,
                 AICSIM_SITE) {
  aicsim::isa::cube::BurstsToStrips({"DataCopyPad", site}, dst, src, aicsim::isa::BurstsOf(bursts), params);
}
template <class T, uint8_t vector_core = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params, AICSIM_SITE) {
  aicsim::isa::cube::Operand to = dst;
  to.vector_core = vector_core;
  aicsim::isa::cube::CopyBursts({"DataCopyL1ToUB", site}, to, src, aicsim::isa::BurstsOf(params));
}
template <class T, uint8_t vector_core = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, AICSIM_SITE) {
  aicsim::isa::cube::Operand to = dst;
  to.vector_core = vector_core;
  aicsim::isa::cube::CopyRun({"DataCopyL1ToUB", site}, to, src, aicsim::isa::BytesOf<T>(count));
}

template <class T, class U = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, AICSIM_SITE) {
  aicsim::isa::cube::FillBlocks({"Fill", site}, dst, params.repeatTimes, params.blockNum, params.dstGap,
                                aicsim::isa::BitsOfScalar(params.initValue));
}
template <class T, class U = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, AICSIM_SITE) {
  Fill(dst, params, site);
}

// ---- Loads.

#define AICSIM_LOAD(Name, Source, Params, Function, ...)                                          \
  template <class T>                                                                              \
  void Name(const LocalTensor<T>& dst, const Source<T>& src, const Params& params, AICSIM_SITE) { \
    aicsim::isa::cube::Function({#Name, site}, dst, src, __VA_ARGS__);                            \
  }
AICSIM_LOAD(LoadData, LocalTensor, LoadData2DParams, LoadFractals, params)
AICSIM_LOAD(LoadData, GlobalTensor, LoadData2DParams, LoadFractals, params)
AICSIM_LOAD(LoadData, LocalTensor, LoadData2DParamsV2, LoadWindow, params)
AICSIM_LOAD(LoadData, GlobalTensor, LoadData2DParamsV2, LoadWindow, params)
AICSIM_LOAD(LoadDataWithTranspose, LocalTensor, LoadData2dTransposeParams, LoadSquares, params, nullptr)
AICSIM_LOAD(LoadDataWithTranspose, LocalTensor, LoadData2dTransposeParamsV2, LoadSquares, params, &params.srcFracGap)
#undef AICSIM_LOAD

template <class T, class U = T>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
              const LoadData2DParamsV2& params, const LoadData2DMxParams& scale_params, AICSIM_SITE) {
  aicsim::isa::cube::LoadWindow({"LoadData", site}, dst, src, params);
  aicsim::isa::cube::LoadScales({"LoadData", site}, dst, scales, scale_params);
}

template <class T = int8_t, class U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                        const LoadData2DParams& params, AICSIM_SITE) {
  aicsim::isa::cube::LoadSparse({"LoadDataWithSparse", site}, dst, src, indices, params.startIndex, params.repeatTimes);
}

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], FmatrixMode side, AICSIM_SITE) {
  RunningCubeModes(site).images[static_cast<int>(side) & 1] = {height, width, {pads[0], pads[1], pads[2], pads[3]}};
}
template <class T>
void SetLoadDataPaddingValue(T value, AICSIM_SITE) {
  RunningCubeModes(site).pad_bits = aicsim::isa::BitsOfScalar(value);
}
inline void SetLoadDataRepeat(const LoadDataRepeatParam& params, AICSIM_SITE) {
  RunningCubeModes(site).repeat = params;
}
inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParam& params, AICSIM_SITE) {
  SetLoadDataRepeat(params, site);
}
inline void SetLoadDataBoundary(uint32_t boundary, AICSIM_SITE) { RunningCubeModes(site).boundary_bytes = boundary; }

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params, AICSIM_SITE) {
  if (config.isSetFMatrix) SetFmatrix(params.l1H, params.l1W, params.padList, FmatrixMode{params.fMatrixCtrl}, site);
  if (config.isSetPadding) SetLoadDataPaddingValue(params.padValue, site);
  aicsim::isa::cube::LoadUnfolded({"LoadData", site}, dst, src, params);
}
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params,
                        AICSIM_SITE) {
  LoadData<T, config>(dst, src, params, site);
}
template <class T, const IsResetLoad3dConfig& = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U>
void LoadData(const LocalTensor<T>&, const LocalTensor<T>&, const LoadData3DParamsV1<U>&, AICSIM_SITE) {
  NotOnThisChip("LoadData with LoadData3DParamsV1", site);
}
template <class T, class Params, std::enable_if_t<std::is_same_v<Params, LoadData3DParamsV2Pro>, int> = 0>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, AICSIM_SITE) {
  aicsim::isa::cube::LoadUnfolded({"LoadData", site}, dst, src, params);
}

// ---- Mmad.

#define AICSIM_MMAD(Name, product)                                                                                    \
  template <class T, class A, class B>                                                                                \
  void Name(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& params,      \
            AICSIM_SITE) {                                                                                            \
    using namespace aicsim::isa::cube;                                                                                \
    Multiply({#Name, site}, c, a, b, {}, params, ProductOf<A>(Product::product));                                     \
  }                                                                                                                   \
  template <class T, class A, class B, class Bias>                                                                    \
  void Name(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const LocalTensor<Bias>& bias, \
            const MmadParams& params, AICSIM_SITE) {                                                                  \
    using namespace aicsim::isa::cube;                                                                                \
    Multiply({#Name, site}, c, a, b, bias, params, ProductOf<A>(Product::product));                                   \
  }
AICSIM_MMAD(Mmad, kPlain)
AICSIM_MMAD(MmadMx, kScaled)
AICSIM_MMAD(MmadWithSparse, kSparse)
#undef AICSIM_MMAD

inline void SetHF32Mode(bool on, AICSIM_SITE) {
  RunningCubeModes(site).hf32 = on;
  RunningCubeModes(site).hf32_site = site;
}
inline void SetHF32Mode(HF32Mode mode, AICSIM_SITE) { SetHF32Mode(mode == HF32Mode::ENABLE, site); }
inline void SetHF32TransMode(bool ties_away, AICSIM_SITE) { RunningCubeModes(site).hf32_ties_away = ties_away; }
inline void SetHF32TransMode(HF32TransMode mode, AICSIM_SITE) {
  SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO, site);
}

// These change only the order in which an Mmad finishes its blocks.
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}
inline void SetMMLayoutTransform(bool) {}

// ---- Fixpipe.

#define AICSIM_FIXPIPE(Destination, Params)                                                                 \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                  \
  void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src, const Params& params, AICSIM_SITE) {   \
    using namespace aicsim::isa;                                                                            \
    cube::Unload({"Fixpipe", site}, dst, src, cube::UnloadingOf(config.format, kDType<T>, params));         \
  }                                                                                                         \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                  \
  void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,   \
               const Params& params, AICSIM_SITE) {                                                         \
    using namespace aicsim::isa;                                                                            \
    cube::Unload({"Fixpipe", site}, dst, src, cube::UnloadingOf(config.format, kDType<T>, params), scales); \
  }
AICSIM_FIXPIPE(GlobalTensor, FixpipeParamsV220)
AICSIM_FIXPIPE(LocalTensor, FixpipeParamsV220)
AICSIM_FIXPIPE(GlobalTensor, FixpipeParamsArch3510<config.format>)
AICSIM_FIXPIPE(LocalTensor, FixpipeParamsArch3510<config.format>)
#undef AICSIM_FIXPIPE

#define AICSIM_FIXPIPE(Destination)                                                                                   \
  template <class T, class U, class Sum>                                                                              \
  void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src, const FixpipeParams<Sum>& params, AICSIM_SITE) { \
    using namespace aicsim::isa;                                                                                      \
    cube::Unload({"Fixpipe", site}, dst, src, cube::UnloadingOf(kDType<T>, params));                                  \
  }                                                                                                                   \
  template <class T, class U, class Sum>                                                                              \
  void Fixpipe(const Destination<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,             \
               const FixpipeParams<Sum>& params, AICSIM_SITE) {                                                       \
    using namespace aicsim::isa;                                                                                      \
    cube::Unload({"Fixpipe", site}, dst, src, cube::UnloadingOf(kDType<T>, params), scales);                          \
  }
AICSIM_FIXPIPE(GlobalTensor)
AICSIM_FIXPIPE(LocalTensor)
#undef AICSIM_FIXPIPE

template <class T, class U, class Params, std::enable_if_t<std::is_same_v<Params, DataCopyCO12DstParams>, int> = 0>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<U>& src, const Params& params, AICSIM_SITE) {
  aicsim::isa::cube::Unload({"DataCopy", site}, dst, src, params);
}
template <class T, class U, class Params, std::enable_if_t<std::is_same_v<Params, DataCopyCO12DstParams>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Params& params, AICSIM_SITE) {
  aicsim::isa::cube::Unload({"DataCopy", site}, dst, src, params);
}

inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t src_stride, uint32_t dst_stride, AICSIM_SITE) {
  RunningCubeModes(site).matrices = {matrices, src_stride, dst_stride};
}
inline void SetFixpipePreQuantFlag(uint64_t scale, AICSIM_SITE) { RunningCubeModes(site).scale = scale; }
template <class T, bool for_relu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool clears_unit_flags = false, AICSIM_SITE) {
  if (for_relu) NotModelled("SetFixPipeConfig for a ReLU of each column", site);
  using namespace aicsim::isa;
  // A call that only clears the flags passes a tensor in L0C.
  if (SpaceAt(scales.address_.bufferAddr) == Space::kFixpipe)
    RunningCubeModes(site).scales_offset = OffsetOf(scales.address_.bufferAddr);
  if (clears_unit_flags) ClearUnitFlags(site);
}
template <class T>
void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& scales, bool clears_unit_flags = false,
                      AICSIM_SITE) {
  SetFixPipeConfig(scales, clears_unit_flags, site);
}

}  // namespace AscendC
