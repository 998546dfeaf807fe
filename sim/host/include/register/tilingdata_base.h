// Tiling structs as host code defines them. The fields are public and plainly laid out, so kernels use the same type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#define BEGIN_TILING_DATA_DEF(Name)                                                 \
  struct Name {                                                                     \
    size_t GetDataSize() const { return sizeof(Name); }                             \
    void SaveToBuffer(void* buffer, size_t capacity) const {                        \
      std::memcpy(buffer, this, capacity < sizeof(Name) ? capacity : sizeof(Name)); \
    }

#define TILING_DATA_FIELD_DEF(Type, name)  \
  Type name{};                             \
  Type get_##name() const { return name; } \
  void set_##name(Type value_) { name = value_; }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name) \
  Type name[count]{};                                \
  Type* get_##name() { return name; }                \
  void set_##name(const Type* values_) { std::memcpy(name, values_, sizeof name); }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name{};

#define END_TILING_DATA_DEF \
  }                         \
  ;

#define REGISTER_TILING_DATA_CLASS(op, Name)
