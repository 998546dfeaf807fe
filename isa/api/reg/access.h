// The register API's loads and stores. The old spellings (DataCopy...) are second instances of the same forms.
#pragma once

#include <cstdint>

#include "isa/api/reg/types.h"

namespace aicsim::isa::reg {

using AscendC::Reg::LoadDist;
using AscendC::Reg::MaskDist;
using AscendC::Reg::PostLiteral;
using AscendC::Reg::StoreDist;

// What a distribution does, in the terms of a record. One that is not documented has the op kMoreSources.
struct Layout {
  Op op;
  DType element;  // In UB.
  DType lane = element;
  Distribution distribution = Distribution::kNormal;
};

constexpr Layout LayoutOf(LoadDist dist, DType dtype) {
  constexpr DType k8 = DType::kU8, k16 = DType::kU16, k32 = DType::kU32;
  // clang-format off
  switch (dist) {
    case LoadDist::DIST_NORM: return {Op::kLoad, dtype};
    case LoadDist::DIST_BRC_B8: return {Op::kLoad, k8, k8, Distribution::kBroadcast};
    case LoadDist::DIST_BRC_B16: return {Op::kLoad, k16, k16, Distribution::kBroadcast};
    case LoadDist::DIST_BRC_B32: return {Op::kLoad, k32, k32, Distribution::kBroadcast};
    case LoadDist::DIST_US_B8: return {Op::kLoad, k8, k8, Distribution::kUpsample};
    case LoadDist::DIST_US_B16: return {Op::kLoad, k16, k16, Distribution::kUpsample};
    case LoadDist::DIST_DS_B8: return {Op::kLoad, k8, k8, Distribution::kDownsample};
    case LoadDist::DIST_DS_B16: return {Op::kLoad, k16, k16, Distribution::kDownsample};
    case LoadDist::DIST_UNPACK_B8: return {Op::kLoad, k8, k16};
    case LoadDist::DIST_UNPACK_B16: return {Op::kLoad, k16, k32};
    case LoadDist::DIST_UNPACK_B32: return {Op::kLoad, k32, DType::kU64};
    case LoadDist::DIST_UNPACK4_B8: return {Op::kLoad, k8, k32};
    case LoadDist::DIST_BLK: return {Op::kLoad, dtype, dtype, Distribution::kBlock};
    case LoadDist::DIST_E2B_B16: return {Op::kLoad, k16, k16, Distribution::kElementToBlock};
    case LoadDist::DIST_E2B_B32: return {Op::kLoad, k32, k32, Distribution::kElementToBlock};
    case LoadDist::DIST_DINTLV_B8: return {Op::kLoadDeInterleaved, k8};
    case LoadDist::DIST_DINTLV_B16: return {Op::kLoadDeInterleaved, k16};
    case LoadDist::DIST_DINTLV_B32: return {Op::kLoadDeInterleaved, k32};
    default: return {Op::kMoreSources, k8};
  }
  // clang-format on
}

constexpr Layout LayoutOf(StoreDist dist, DType dtype) {
  constexpr DType k8 = DType::kU8, k16 = DType::kU16, k32 = DType::kU32;
  // clang-format off
  switch (dist) {
    case StoreDist::DIST_NORM: return {Op::kStore, dtype};
    case StoreDist::DIST_NORM_B8: return {Op::kStore, k8};
    case StoreDist::DIST_NORM_B16: return {Op::kStore, k16};
    case StoreDist::DIST_NORM_B32: return {Op::kStore, k32};
    case StoreDist::DIST_PACK_B16: return {Op::kStore, k8, k16};
    case StoreDist::DIST_PACK_B32: return {Op::kStore, k16, k32};
    case StoreDist::DIST_PACK_B64: return {Op::kStore, k32, DType::kU64};
    case StoreDist::DIST_PACK4_B32: return {Op::kStore, k8, k32};
    case StoreDist::DIST_FIRST_ELEMENT_B8: return {Op::kStoreFirst, k8};
    case StoreDist::DIST_FIRST_ELEMENT_B16: return {Op::kStoreFirst, k16};
    case StoreDist::DIST_FIRST_ELEMENT_B32: return {Op::kStoreFirst, k32};
    case StoreDist::DIST_INTLV_B8: return {Op::kStoreInterleaved, k8};
    case StoreDist::DIST_INTLV_B16: return {Op::kStoreInterleaved, k16};
    case StoreDist::DIST_INTLV_B32: return {Op::kStoreInterleaved, k32};
    default: return {Op::kMoreSources, k8};
  }
  // clang-format on
}

constexpr uint8_t PostBit(PostLiteral post) { return post == PostLiteral::POST_MODE_UPDATE ? Instr::kPostUpdate : 0; }

// Where an access with a stride goes: to the pointer, which then advances, or else that far past it.
template <PostLiteral post, class T>
inline T* Step(T*& pointer, int64_t bytes) {
  T* const before = pointer;
  if constexpr (post == PostLiteral::POST_MODE_NORMAL) return Advanced(before, bytes);
  pointer = Advanced(before, bytes);
  return before;
}

// The same for a contiguous access, whose pages have only the first way.
template <PostLiteral post, class T>
inline T* Stride(T*& pointer, int64_t bytes, Site site) {
  if constexpr (post == PostLiteral::POST_MODE_NORMAL) Report(Breach::kNormalPostMode, site);
  return Step<post>(pointer, bytes);
}

template <LoadDist dist, uint8_t mode, class R>
inline void LoadOne(R& dst, const void* address, Site site) {
  constexpr Layout kLayout = LayoutOf(dist, kDTypeOf<R>);
  AICSIM_REG_TAKES(LoadAlign, kLayout.op == Op::kLoad && (R::REG_NUM == 1 || dist == LoadDist::DIST_NORM),
                   "does not take this LoadDist for this register");
  if constexpr (R::REG_NUM == 2) {
    constexpr DType kHalf = UnsignedOf(sizeof(typename R::ActualT) / 2);
    LoadDeInterleaved({site, Op::kLoadDeInterleaved, kHalf, kHalf, mode}, dst.reg[0], dst.reg[1], address);
  } else {
    Load<kLayout.lane, kLayout.element, mode | static_cast<uint8_t>(kLayout.distribution)>(dst.reg[0], address, site);
  }
}

template <LoadDist dist, uint8_t mode, class R>
inline void LoadTwo(R& even, R& odd, const void* address, Site site) {
  constexpr Layout kLayout = LayoutOf(dist, kDTypeOf<R>);
  AICSIM_REG_TAKES(LoadAlign, kLayout.op == Op::kLoadDeInterleaved && R::REG_NUM == 1,
                   "into two registers takes only DIST_DINTLV, and no pairs");
  LoadDeInterleaved({site, kLayout.op, kLayout.lane, kLayout.lane, mode}, even.reg[0], odd.reg[0], address);
}

template <StoreDist dist, uint8_t mode, class R>
inline void StoreOne(void* address, const R& src, const Mask& mask, Site site) {
  constexpr Layout kLayout = LayoutOf(dist, kDTypeOf<R>);
  AICSIM_REG_TAKES(
      StoreAlign,
      R::REG_NUM == 1 ? kLayout.op == Op::kStore || kLayout.op == Op::kStoreFirst : dist == StoreDist::DIST_NORM,
      "does not take this StoreDist for this register");
  if constexpr (kLayout.op == Op::kStoreFirst) {
    StoreFirst({site, kLayout.op, kLayout.lane, kLayout.lane, mode}, address, src.reg[0]);
  } else {
    Store<kLayout.element, kLayout.lane, mode | kPairBit<R>>(address, src.reg, mask, site);
  }
}

template <StoreDist dist, class R>
inline void StoreTwo(void* address, const R& even, const R& odd, Site site) {
  constexpr Layout kLayout = LayoutOf(dist, kDTypeOf<R>);
  AICSIM_REG_TAKES(StoreAlign, kLayout.op == Op::kStoreInterleaved && R::REG_NUM == 1,
                   "from two registers takes only DIST_INTLV, and no pairs");
  StoreInterleaved({site, kLayout.op, kLayout.lane, kLayout.lane, 0}, address, even.reg[0], odd.reg[0]);
}

template <class R>
constexpr InstrHead BlockCall(Op op, Site site, uint8_t mode = 0) {
  static_assert(R::REG_NUM == 1, "Reg::LoadAlign, StoreAlign and GatherB move blocks of single registers only");
  return HeadOn<R>(op, site, mode);
}

// DIST_US and DIST_PACK have one value, which stretches a load and shrinks a store.
constexpr InstrHead MaskCall(Op op, MaskDist dist, Site site, uint8_t mode = 0) {
  const Distribution distribution = dist == MaskDist::DIST_NORM                        ? Distribution::kNormal
                                    : dist == MaskDist::DIST_US && op == Op::kLoadMask ? Distribution::kUpsample
                                                                                       : Distribution::kDownsample;
  return {site, op, DType::kU8, DType::kU8, static_cast<uint8_t>(mode | static_cast<uint8_t>(distribution))};
}

// A gather's or scatter's lanes are as wide as the wider of its element and its index.
template <class R, class Element, class Index>
struct IndexedLayout {
  static constexpr int kIndexBytes = sizeof(typename Index::ActualT) / Index::REG_NUM;
  static constexpr DType kElement = UnsignedOf(sizeof(Element));
  static constexpr DType kLane = sizeof(Element) < kIndexBytes ? UnsignedOf(kIndexBytes) : kElement;
  static_assert(kWideInts.Has(kDTypeOf<Index>) &&
                    (sizeof(Element) == 8 ? kIndexBytes >= 4 : kIndexBytes <= 4 && kIndexBytes >= sizeof(Element)) &&
                    (R::REG_NUM == 1 || (sizeof(Element) == 8 && kIndexBytes == 4)),
                "Reg::Gather and Scatter take 16-bit indices for 8- and 16-bit data, and 32-bit ones for wider data");
};

constexpr uint32_t KindsOf(AscendC::Reg::MemType type) {
  using Kinds = AccessKinds;
  const uint32_t kinds[] = {Kinds::kVectorStore,
                            Kinds::kVectorLoad,
                            Kinds::kScalarStore,
                            Kinds::kScalarLoad,
                            Kinds::kVectorStore | Kinds::kVectorLoad,
                            Kinds::kScalarStore | Kinds::kScalarLoad};
  return kinds[static_cast<int>(type)];
}

constexpr uint32_t BarrierBetween(AscendC::Reg::MemType before, AscendC::Reg::MemType after) {
  return KindsOf(before) | KindsOf(after) << AccessKinds::kHeldShift;
}

// A barrier has a vector side and a store, and names either all kinds on both sides or one on each.
constexpr bool IsBarrier(AscendC::Reg::MemType before, AscendC::Reg::MemType after) {
  using Kinds = AccessKinds;
  const uint32_t kinds = KindsOf(before) | KindsOf(after);
  return (before >= AscendC::Reg::MemType::VEC_ALL) == (after >= AscendC::Reg::MemType::VEC_ALL) &&
         (kinds & (Kinds::kVectorStore | Kinds::kVectorLoad)) != 0 &&
         (kinds & (Kinds::kVectorStore | Kinds::kScalarStore)) != 0;
}

inline void Barrier(uint32_t kinds, Site site) { InstrHead{site, Op::kLocalMemBar, {}, {}, 0}.Record(kinds); }

template <class T>
inline constexpr int64_t kSizeOf = sizeof(T);
constexpr int64_t BytesOfBlocks(uint32_t blocks) { return static_cast<int32_t>(blocks) * int64_t{kBlockBytes}; }

}  // namespace aicsim::isa::reg

namespace AscendC::Reg {

template <class T>
inline AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0) {
  const int64_t step_bytes = static_cast<int32_t>(stride0) * aicsim::isa::reg::kSizeOf<T>;
  return {index0 * step_bytes, static_cast<uint32_t>(step_bytes)};
}

template <class T, class... Inner>
inline AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, Inner... inner) {
  AICSIM_REG_TAKES(CreateAddrReg, sizeof...(inner) % 2 == 1 && sizeof...(inner) <= 5,
                   "takes an index and a stride for each of up to four loops");
  AddrReg address = CreateAddrReg<T>(index1, inner...);
  address.offset_bytes += CreateAddrReg<T>(index0, stride0).offset_bytes;
  return address;
}

template <MemType src, MemType dst>
inline void LocalMemBar(AICSIM_SITE) {
  using namespace aicsim::isa;
  if constexpr (!reg::IsBarrier(src, dst)) {
    Refuse({"Reg::LocalMemBar", site}, "this pair of MemTypes",
           "a pair with a vector side and a store, that has *_ALL on both sides or on neither");
  }
  reg::Barrier(reg::BarrierBetween(src, dst), site);
}

#define AICSIM_LOAD_ALIGN(name)                                                                                        \
  template <class T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, class U>                                       \
  inline void name(U& dst, const T* src, AICSIM_SITE) {                                                                \
    aicsim::isa::reg::LoadOne<dist, 0>(dst, src, site);                                                                \
  }                                                                                                                    \
  template <class T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, class U>                     \
  inline void name(U& dst, T*& src, int32_t stride, AICSIM_SITE) {                                                     \
    using namespace aicsim::isa;                                                                                       \
    reg::LoadOne<dist, reg::PostBit(post)>(dst, reg::Stride<post>(src, stride * reg::kSizeOf<T>, site), site);         \
  }                                                                                                                    \
  template <class T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, class U>                                       \
  inline void name(U& dst, const T* src, AddrReg offset, AICSIM_SITE) {                                                \
    using namespace aicsim::isa;                                                                                       \
    reg::LoadOne<dist, 0>(dst, reg::Advanced(src, offset.offset_bytes), site);                                         \
  }                                                                                                                    \
  template <class T = DefaultType, LoadDist dist, class U>                                                             \
  inline void name(U& even, U& odd, const T* src, AddrReg offset = {}, AICSIM_SITE) {                                  \
    using namespace aicsim::isa;                                                                                       \
    reg::LoadTwo<dist, 0>(even, odd, reg::Advanced(src, offset.offset_bytes), site);                                   \
  }                                                                                                                    \
  template <class T = DefaultType, PostLiteral post, LoadDist dist, class U>                                           \
  inline void name(U& even, U& odd, T*& src, int32_t stride, AICSIM_SITE) {                                            \
    using namespace aicsim::isa;                                                                                       \
    reg::LoadTwo<dist, reg::PostBit(post)>(even, odd, reg::Stride<post>(src, stride * reg::kSizeOf<T>, site), site);   \
  }                                                                                                                    \
  template <class T = DefaultType, DataCopyMode, class U>                                                              \
  inline void name(U& dst, const T* src, uint32_t block_stride, const MaskReg& mask, AICSIM_SITE) {                    \
    using namespace aicsim::isa;                                                                                       \
    reg::LoadBlocks(reg::BlockCall<U>(Op::kLoadBlocks, site), dst.reg[0], src, block_stride, mask);                    \
  }                                                                                                                    \
  template <class T = DefaultType, DataCopyMode, PostLiteral post, class U>                                            \
  inline void name(U& dst, T*& src, uint32_t block_stride, uint32_t repeat_stride, const MaskReg& mask, AICSIM_SITE) { \
    using namespace aicsim::isa;                                                                                       \
    reg::LoadBlocks(reg::BlockCall<U>(Op::kLoadBlocks, site, reg::PostBit(post)), dst.reg[0],                          \
                    reg::Step<post>(src, reg::BytesOfBlocks(repeat_stride)), block_stride, mask);                      \
  }                                                                                                                    \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                              \
  inline void name(MaskReg& dst, const T* src, AICSIM_SITE) {                                                          \
    using namespace aicsim::isa;                                                                                       \
    dst = reg::LoadMask(reg::MaskCall(Op::kLoadMask, dist, site), src);                                                \
  }                                                                                                                    \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                              \
  inline void name(MaskReg& dst, const T* src, AddrReg offset, AICSIM_SITE) {                                          \
    Reg::name<T, dist>(dst, aicsim::isa::reg::Advanced(src, offset.offset_bytes), site);                               \
  }                                                                                                                    \
  template <class T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                                            \
  inline void name(MaskReg& dst, T*& src, int32_t stride_bytes, AICSIM_SITE) {                                         \
    using namespace aicsim::isa;                                                                                       \
    dst = reg::LoadMask(reg::MaskCall(Op::kLoadMask, dist, site, reg::PostBit(post)),                                  \
                        reg::Step<post>(src, stride_bytes));                                                           \
  }
AICSIM_LOAD_ALIGN(LoadAlign)
AICSIM_LOAD_ALIGN(DataCopy)
#undef AICSIM_LOAD_ALIGN

#define AICSIM_STORE_ALIGN(name)                                                                                      \
  template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class U>                                    \
  inline void name(T* dst, const U& src, const MaskReg& mask, AICSIM_SITE) {                                          \
    aicsim::isa::reg::StoreOne<dist, 0>(dst, src, mask, site);                                                        \
  }                                                                                                                   \
  template <class T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, class U>                  \
  inline void name(T*& dst, const U& src, int32_t stride, const MaskReg& mask, AICSIM_SITE) {                         \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreOne<dist, reg::PostBit(post)>(reg::Stride<post>(dst, stride * reg::kSizeOf<T>, site), src, mask, site); \
  }                                                                                                                   \
  template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class U>                                    \
  inline void name(T* dst, const U& src, AddrReg offset, const MaskReg& mask, AICSIM_SITE) {                          \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreOne<dist, 0>(reg::Advanced(dst, offset.offset_bytes), src, mask, site);                                 \
  }                                                                                                                   \
  template <class T = DefaultType, StoreDist dist, class U>                                                           \
  inline void name(T* dst, const U& even, const U& odd, const MaskReg&, AICSIM_SITE) {                                \
    aicsim::isa::reg::StoreTwo<dist>(dst, even, odd, site);                                                           \
  }                                                                                                                   \
  template <class T = DefaultType, StoreDist dist, class U>                                                           \
  inline void name(T* dst, const U& even, const U& odd, AddrReg offset, const MaskReg&, AICSIM_SITE) {                \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreTwo<dist>(reg::Advanced(dst, offset.offset_bytes), even, odd, site);                                    \
  }                                                                                                                   \
  template <class T = DefaultType, DataCopyMode, class U>                                                             \
  inline void name(T* dst, const U& src, uint32_t block_stride, const MaskReg& mask, AICSIM_SITE) {                   \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreBlocks(reg::BlockCall<U>(Op::kStoreBlocks, site), dst, src.reg[0], block_stride, mask);                 \
  }                                                                                                                   \
  template <class T = DefaultType, DataCopyMode, PostLiteral post, class U>                                           \
  inline void name(T*& dst, const U& src, uint32_t block_stride, uint32_t repeat_stride, const MaskReg& mask,         \
                   AICSIM_SITE) {                                                                                     \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreBlocks(reg::BlockCall<U>(Op::kStoreBlocks, site, reg::PostBit(post)),                                   \
                     reg::Step<post>(dst, reg::BytesOfBlocks(repeat_stride)), src.reg[0], block_stride, mask);        \
  }                                                                                                                   \
  template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                             \
  inline void name(T* dst, const MaskReg& src, AddrReg offset = {}, AICSIM_SITE) {                                    \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreMask(reg::MaskCall(Op::kStoreMask, dist, site), reg::Advanced(dst, offset.offset_bytes), src);          \
  }                                                                                                                   \
  template <class T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                                           \
  inline void name(T*& dst, const MaskReg& src, int32_t stride_bytes, AICSIM_SITE) {                                  \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreMask(reg::MaskCall(Op::kStoreMask, dist, site, reg::PostBit(post)), reg::Step<post>(dst, stride_bytes), \
                   src);                                                                                              \
  }
AICSIM_STORE_ALIGN(StoreAlign)
AICSIM_STORE_ALIGN(DataCopy)
#undef AICSIM_STORE_ALIGN

#define AICSIM_INDEXED(gather, gather_blocks, scatter)                                                                 \
  template <class T0 = DefaultType, class T1, class T2 = DefaultType, class T3, class T4>                              \
  inline void gather(T3& dst, const T1* base, const T4& indices, const MaskReg& mask, AICSIM_SITE) {                   \
    using namespace aicsim::isa;                                                                                       \
    using Layout = reg::IndexedLayout<T3, T1, T4>;                                                                     \
    reg::LoadGathered({site, Op::kLoadGathered, Layout::kLane, Layout::kElement, reg::kPairBit<T3>}, dst.reg, base,    \
                      {indices.reg[0], Layout::kIndexBytes}, mask);                                                    \
  }                                                                                                                    \
  template <class T = DefaultType, class U, class S>                                                                   \
  inline void gather_blocks(U& dst, const T* base, const S& offsets, const MaskReg& mask, AICSIM_SITE) {               \
    using namespace aicsim::isa;                                                                                       \
    AICSIM_REG_TAKES(gather_blocks, kInts32.Has(reg::kDTypeOf<S>), "takes uint32_t offsets");                          \
    reg::LoadGatheredBlocks(reg::BlockCall<U>(Op::kLoadGatheredBlocks, site), dst.reg[0], base, offsets.reg[0], mask); \
  }                                                                                                                    \
  template <class T = DefaultType, class U = DefaultType, class S, class V>                                            \
  inline void scatter(T* base, const S& src, const V& indices, const MaskReg& mask, AICSIM_SITE) {                     \
    using namespace aicsim::isa;                                                                                       \
    using Layout = reg::IndexedLayout<S, T, V>;                                                                        \
    reg::StoreScattered({site, Op::kStoreScattered, Layout::kElement, Layout::kLane, reg::kPairBit<S>}, base, src.reg, \
                        {indices.reg[0], Layout::kIndexBytes}, mask);                                                  \
  }
AICSIM_INDEXED(Gather, GatherB, Scatter)
AICSIM_INDEXED(DataCopyGather, DataCopyGatherB, DataCopyScatter)
#undef AICSIM_INDEXED

#define AICSIM_LOAD_UNALIGN(pre, load)                                                                           \
  template <class T>                                                                                             \
  inline void pre(UnalignReg& state, const T* src, AddrReg offset = {}, AICSIM_SITE) {                           \
    using namespace aicsim::isa;                                                                                 \
    reg::LoadUnalignedPre(reg::HeadOn<RegTensor<T>>(Op::kLoadUnalignedPre, site), state,                         \
                          reg::Advanced(src, offset.offset_bytes));                                              \
  }                                                                                                              \
  template <class T = DefaultType, class U>                                                                      \
  inline void load(U& dst, UnalignReg& state, const T* src, AICSIM_SITE) {                                       \
    using namespace aicsim::isa;                                                                                 \
    reg::LoadUnaligned(reg::HeadOn<U>(Op::kLoadUnaligned, site), dst.reg, state, src, U::REG_NUM* kVectorBytes); \
  }                                                                                                              \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class U>                    \
  inline void load(U& dst, UnalignReg& state, T*& src, uint32_t stride, AICSIM_SITE) {                           \
    using namespace aicsim::isa;                                                                                 \
    AICSIM_REG_TAKES(load, post == PostLiteral::POST_MODE_UPDATE, "has no POST_MODE_NORMAL");                    \
    const int64_t bytes = stride * reg::kSizeOf<T>;                                                              \
    reg::LoadUnaligned(reg::HeadOn<U>(Op::kLoadUnaligned, site, Instr::kPostUpdate), dst.reg, state,             \
                       reg::Step<post>(src, bytes), bytes);                                                      \
  }                                                                                                              \
  template <class T = DefaultType, class U>                                                                      \
  inline void load(U& dst, UnalignReg& state, const T* src, AddrReg& offset, uint32_t, AICSIM_SITE) {            \
    using namespace aicsim::isa;                                                                                 \
    reg::LoadUnaligned(reg::HeadOn<U>(Op::kLoadUnaligned, site), dst.reg, state,                                 \
                       reg::Advanced(src, offset.offset_bytes), offset.step_bytes);                              \
  }
AICSIM_LOAD_UNALIGN(LoadUnAlignPre, LoadUnAlign)
AICSIM_LOAD_UNALIGN(DataCopyUnAlignPre, DataCopyUnAlign)
#undef AICSIM_LOAD_UNALIGN

#define AICSIM_STORE_UNALIGN(store, finish)                                                                           \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class U>                         \
  inline void store(T*& dst, const U& src, UnalignReg& state, uint32_t count, AICSIM_SITE) {                          \
    using namespace aicsim::isa;                                                                                      \
    const int64_t bytes = count * reg::kSizeOf<T>;                                                                    \
    reg::StoreUnaligned(reg::HeadOn<U>(Op::kStoreUnaligned, site, reg::PostBit(post)), dst, src.reg, state, bytes);   \
    reg::Step<post>(dst, bytes);                                                                                      \
  }                                                                                                                   \
  template <class T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, class U>                              \
  inline void store(T* dst, const U& src, UnalignReg& state, AddrReg& offset, AICSIM_SITE) {                          \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreUnaligned(reg::HeadOn<U>(Op::kStoreUnaligned, site), reg::Advanced(dst, offset.offset_bytes), src.reg,  \
                        state, offset.step_bytes);                                                                    \
    offset.offset_bytes += offset.step_bytes;                                                                         \
  }                                                                                                                   \
  template <class T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, class U, int = U::REG_NUM>       \
  inline void store(T* base, const U& src, UnalignReg& state, AICSIM_SITE) {                                          \
    using namespace aicsim::isa;                                                                                      \
    AICSIM_REG_TAKES(store, U::REG_NUM == 1, "through AR takes no pairs");                                            \
    reg::StoreSqueezed(reg::HeadOn<U>(Op::kStoreSqueezed, site, reg::PostBit(post)), base, src.reg[0], state);        \
  }                                                                                                                   \
  template <class T>                                                                                                  \
  inline void store(T*& dst, const MaskReg& src, UnalignReg& state, AICSIM_SITE) {                                    \
    using namespace aicsim::isa;                                                                                      \
    AICSIM_REG_TAKES(store, sizeof(T) == 2 || sizeof(T) == 4, "of a mask takes types of 16 or 32 bits");              \
    reg::StoreMaskUnaligned(reg::HeadOn<RegTensor<T>>(Op::kStoreMaskUnaligned, site, Instr::kPostUpdate),             \
                            reg::Step<PostLiteral::POST_MODE_UPDATE>(dst, sizeof(MaskBits) / sizeof(T)), src, state); \
  }                                                                                                                   \
  template <class T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>                                                \
  inline void finish(T*& dst, UnalignReg& state, int32_t stride, AICSIM_SITE) {                                       \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreUnalignedPost(reg::HeadOn<RegTensor<T>>(Op::kStoreUnalignedPost, site),                                 \
                            reg::Step<post>(dst, stride * reg::kSizeOf<T>), state);                                   \
  }                                                                                                                   \
  template <class T>                                                                                                  \
  inline void finish(T* dst, UnalignReg& state, AddrReg offset, AICSIM_SITE) {                                        \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreUnalignedPost(reg::HeadOn<RegTensor<T>>(Op::kStoreUnalignedPost, site),                                 \
                            reg::Advanced(dst, offset.offset_bytes), state);                                          \
  }                                                                                                                   \
  template <class T>                                                                                                  \
  inline void finish(T* base, UnalignReg& state, AICSIM_SITE) {                                                       \
    using namespace aicsim::isa;                                                                                      \
    reg::StoreUnalignedPost(reg::HeadOn<RegTensor<T>>(Op::kStoreSqueezedPost, site), base, state);                    \
  }
AICSIM_STORE_UNALIGN(StoreUnAlign, StoreUnAlignPost)
AICSIM_STORE_UNALIGN(DataCopyUnAlign, DataCopyUnAlignPost)
#undef AICSIM_STORE_UNALIGN

template <class T = DefaultType, class U>
inline void Load(U& dst, const T* src, AICSIM_SITE) {
  UnalignReg state;
  Reg::LoadUnAlignPre(state, src, {}, site);
  Reg::LoadUnAlign(dst, state, src, site);
}

template <class T = DefaultType, class U>
inline void Store(T* dst, const U& src, uint32_t count = U::REG_NUM * aicsim::isa::kVectorBytes / sizeof(T),
                  AICSIM_SITE) {
  UnalignReg state;
  Reg::StoreUnAlign(dst, src, state, count, site);
  Reg::StoreUnAlignPost(dst, state, 0, site);
}

}  // namespace AscendC::Reg
