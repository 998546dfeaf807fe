// Tiling structs as host code defines them. The fields are public and plainly laid out, so kernels use the same type.
// As in the vendor's layout, a nested struct starts and ends on 8 bytes, and so does the tiling as a whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sim/host/include/securec.h"

namespace optiling {}

namespace aicsim::host {

// Host code leaves a record of its lists, from which a kernel gets the same structs. `list` is the address of the
// struct's name. These are always true.
bool ListField(const char* const* list, const char* macro, const char* type, size_t count, const char* name);
bool RegisterList(const char* operator_type, const char* const* list);

// After SetDataPtr a struct stands for a buffer, which gets its bytes when it or the tiling function ends.
void MirrorTiling(const void* tiling, size_t bytes, void* buffer);
void FlushTiling(const void* tiling);  // Null for all.

void SaveTiling(const void* tiling, size_t bytes, void* buffer, size_t capacity);

}  // namespace aicsim::host

#ifdef __NPU_ARCH__  // A file with kernels needs the bare struct.
#define AICSIM_HOST_ONLY(...)
#else
#define AICSIM_HOST_ONLY(...) __VA_ARGS__
#endif

#define BEGIN_TILING_DATA_DEF(Name)                                               \
  class Name {                                                                    \
   public:                                                                        \
    size_t GetDataSize() const { return (sizeof(Name) + 7) / 8 * 8; }             \
    const char* GetTilingClassName() const { return #Name; }                      \
    void SaveToBuffer(void* buffer_, size_t capacity_) const {                    \
      ::aicsim::host::SaveTiling(this, sizeof(Name), buffer_, capacity_);         \
    }                                                                             \
    AICSIM_HOST_ONLY(                                                             \
        static constexpr const char* aicsim_list = #Name;                         \
        Name() {} explicit Name(void* buffer_) { SetDataPtr(buffer_); } ~Name() { \
          ::aicsim::host::FlushTiling(this);                                      \
        } void SetDataPtr(void* buffer_) { ::aicsim::host::MirrorTiling(this, sizeof(Name), buffer_); })

#define AICSIM_LIST_FIELD(macro, type, count, name)                \
  AICSIM_HOST_ONLY(static inline const bool aicsim_listed_##name = \
                       ::aicsim::host::ListField(&aicsim_list, macro, type, count, #name);)

#define TILING_DATA_FIELD_DEF(Type, name)               \
  Type name{};                                          \
  Type get_##name() const { return this->name; }        \
  void set_##name(Type value_) { this->name = value_; } \
  AICSIM_LIST_FIELD("", #Type, 0, name)

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                             \
  Type name[count]{};                                                                            \
  Type* get_##name() { return this->name; }                                                      \
  void set_##name(const Type* values_) { std::memmove(this->name, values_, sizeof this->name); } \
  AICSIM_LIST_FIELD("_ARR", #Type, count, name)

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
  alignas(8) Type name{};                        \
  uint64_t:                                      \
  0;                                             \
  AICSIM_LIST_FIELD("_STRUCT", #Type, 0, name)

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(op, Name)                                         \
  AICSIM_HOST_ONLY([[maybe_unused]] static const bool aicsim_registered_##op##Name = \
                       ::aicsim::host::RegisterList(#op, &Name::aicsim_list);)
