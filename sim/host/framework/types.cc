// The framework's dtypes, formats and values.
#include "sim/host/include/graph/types.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>

#include "isa/numbers/number.h"
#include "sim/host/framework/plan.h"
#include "sim/host/include/base/context_builder/op_context_builders.h"
#include "sim/host/operator_numbers.h"

namespace {

struct DTypeRow {
  const char* name;
  int code;
  int bits;
};
#define AICSIM_ROW(name, code, bits) {"DT_" #name, code, bits},
constexpr DTypeRow kDTypeRows[] = {AICSIM_GRAPH_DTYPES(AICSIM_ROW)};
#undef AICSIM_ROW
#define AICSIM_ROW(name) #name,
constexpr const char* kFormatNames[] = {AICSIM_GRAPH_FORMATS(AICSIM_ROW)};
#undef AICSIM_ROW

// By isa::DType.
constexpr int kDTypeCodes[aicsim::isa::kDTypeCount] = {
    C_DT_BOOL,          C_DT_INT4,        C_DT_INT8,        C_DT_UINT8,     C_DT_INT16,       C_DT_UINT16,
    C_DT_INT32,         C_DT_UINT32,      C_DT_INT64,       C_DT_UINT64,    C_DT_FLOAT4_E2M1, C_DT_FLOAT4_E1M2,
    C_DT_FLOAT8_E4M3FN, C_DT_FLOAT8_E5M2, C_DT_FLOAT8_E8M0, C_DT_HIFLOAT8,  C_DT_FLOAT16,     C_DT_BF16,
    C_DT_FLOAT,         C_DT_DOUBLE,      C_DT_COMPLEX32,   C_DT_COMPLEX64, C_DT_COMPLEX128};

DTypeRow RowOf(int code) {
  const DTypeRow* row = std::ranges::find(kDTypeRows, code, &DTypeRow::code);
  return row != std::end(kDTypeRows) ? *row : DTypeRow{"UNDEFINED", code, 0};
}

// Zeroed, and at least 8 bytes, for operators that read more than they were given.
std::shared_ptr<void> CopyOf(const void* from, size_t bytes) {
  const std::shared_ptr<uint8_t[]> copy(new uint8_t[bytes + 8]());
  std::memcpy(copy.get(), from, bytes);
  return copy;
}

template <class T, class Values>
std::shared_ptr<void> ListOf(const Values& values, size_t count) {
  const std::shared_ptr<uint8_t[]> buffer = gert::ContinuousVector::Create<T>(values.size());
  auto* list = reinterpret_cast<gert::TypedContinuousVector<T>*>(buffer.get());
  std::ranges::copy(values, list->MutableData());
  list->SetSize(count);
  return buffer;
}

}  // namespace

namespace ge {

const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

int GetSizeByDataType(DataType dtype) {
  const int bits = RowOf(dtype).bits;
  return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType dtype) {
  int64_t bits = RowOf(dtype).bits;
  if (bits == 0 || elements < 0 || __builtin_mul_overflow(bits, elements, &bits)) return -1;
  return bits / 8 + (bits % 8 != 0);
}

const char* GetFormatName(Format format) {
  const int32_t primary = GetPrimaryFormat(format);
  return primary < std::ssize(kFormatNames) ? kFormatNames[primary] : "RESERVED";
}

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
  return int{dtype} == C_DT_BF16 ? "DT_BFLOAT16" : RowOf(dtype).name;
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

DataType TypeUtils::SerialStringToDataType(const std::string& name) {
  for (const DTypeRow& row : kDTypeRows) {
    const auto dtype = static_cast<DataType>(row.code);
    if (name == row.name || name == DataTypeToSerialString(dtype)) return dtype;
  }
  return DT_UNDEFINED;
}

Format TypeUtils::SerialStringToFormat(const std::string& name) {
  const auto* found = std::find(std::begin(kFormatNames), std::end(kFormatNames), name);
  return found != std::end(kFormatNames) ? static_cast<Format>(found - kFormatNames) : FORMAT_RESERVED;
}

bool TypeUtils::GetDataTypeLength(DataType dtype, uint32_t& bytes) {
  if (GetSizeByDataType(dtype) < 0) return false;
  bytes = GetSizeByDataType(dtype);
  return true;
}

}  // namespace ge

namespace gert {

int64_t Shape::GetShapeSize() const {
  int64_t size = 1;
  for (size_t axis = 0; axis < GetDimNum(); ++axis) {
    if (__builtin_mul_overflow(size, GetDim(axis), &size)) return kInvalidDimValue;
  }
  return size;
}

std::unique_ptr<uint8_t[]> Tensor::CreateFollowing(int64_t elements, ge::DataType dtype, size_t& total_bytes) {
  total_bytes = sizeof(Tensor) + std::max<int64_t>(ge::GetSizeInBytes(elements, dtype), 0);
  auto buffer = std::make_unique<uint8_t[]>(total_bytes);
  new (buffer.get()) Tensor({}, {}, kFollowing, dtype, nullptr);
  return buffer;
}

std::unique_ptr<uint8_t[]> ContinuousVector::Create(size_t capacity, size_t element_bytes) {
  auto buffer = std::make_unique<uint8_t[]>(sizeof(ContinuousVector) + (capacity + 1) * element_bytes);
  (new (buffer.get()) ContinuousVector)->capacity_ = capacity;
  return buffer;
}

ge::graphStatus ContinuousVector::SetSize(size_t size) {
  if (size > capacity_) return ge::GRAPH_FAILED;
  size_ = size;
  return ge::GRAPH_SUCCESS;
}

const ContinuousVector* ContinuousVectorVector::Get(size_t index) const {
  return index < rows.size() ? static_cast<const ContinuousVector*>(rows[index].get()) : nullptr;
}

const void* RuntimeAttrs::At(size_t index) const { return index < values.size() ? values[index].get() : nullptr; }

std::unique_ptr<uint8_t[]> TilingData::CreateCap(size_t capacity) {
  auto buffer = std::make_unique<uint8_t[]>(sizeof(TilingData) + capacity);
  (new (buffer.get()) TilingData)->capacity_ = capacity;
  return buffer;
}

void* TilingData::Expand(size_t bytes) {
  if (size_ > capacity_ || bytes > capacity_ - size_) return nullptr;
  size_ += bytes;
  return static_cast<char*>(GetData()) + size_ - bytes;
}

}  // namespace gert

namespace aicsim::host {

bool Axes::operator==(const Axes& other) const {
  return rank_ == other.rank_ && std::equal(values_, values_ + std::min(rank_, kMaxDimNum), other.values_);
}

int CodeOf(isa::DType dtype) { return kDTypeCodes[static_cast<int>(dtype)]; }

std::optional<isa::DType> DTypeOf(int code) {
  const int* found = std::ranges::find(kDTypeCodes, code);
  return found != std::end(kDTypeCodes) ? std::optional(static_cast<isa::DType>(found - kDTypeCodes)) : std::nullopt;
}

std::string DTypeName(int code) { return DTypeOf(code) ? Name(*DTypeOf(code)) : RowOf(code).name; }

bool StoreNumber(isa::DType dtype, long double value, std::byte* at) {
  using enum isa::DType;
  const isa::DType part = dtype == kC32 ? kF16 : dtype == kC64 ? kF32 : dtype == kC128 ? kF64 : dtype;
  uint64_t bits = 0;
  if (IsFloat(part)) {
    bits = isa::EncodeNumber(part, static_cast<double>(value));
    if (!sim::IsRounding(value, isa::DecodeNumber(part, bits))) return false;
  } else {
    const bool is_signed = part != kBool && !IsUnsigned(part);
    const long double limit = part == kBool ? 2 : std::ldexp(1.0L, Bits(part) - is_signed);
    if (value != std::floor(value) || value >= limit || value < (is_signed ? -limit : 0)) return false;
    bits = value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value);
  }
  std::memcpy(at, &bits, Bytes(part));
  return true;
}

std::shared_ptr<void> Stored(bool value) { return CopyOf(&value, sizeof value); }
std::shared_ptr<void> Stored(int64_t value) { return CopyOf(&value, sizeof value); }
std::shared_ptr<void> Stored(float value) { return CopyOf(&value, sizeof value); }
std::shared_ptr<void> Stored(const ge::AscendString& value) { return CopyOf(value.GetString(), value.GetLength()); }
std::shared_ptr<void> Stored(const std::vector<bool>& values) { return ListOf<bool>(values, values.size()); }
std::shared_ptr<void> Stored(const std::vector<int64_t>& values) { return ListOf<int64_t>(values, values.size()); }
std::shared_ptr<void> Stored(const std::vector<float>& values) { return ListOf<float>(values, values.size()); }

// One after another, each with its closing zero.
std::shared_ptr<void> Stored(const std::vector<ge::AscendString>& values) {
  std::string text;
  for (const ge::AscendString& value : values) text.append(value.GetString(), value.GetLength() + 1);
  return ListOf<char>(text, values.size());
}

std::shared_ptr<void> Stored(const std::vector<std::vector<int64_t>>& rows) {
  const auto list = std::make_shared<gert::ContinuousVectorVector>();
  for (const std::vector<int64_t>& row : rows) list->rows.push_back(Stored(row));
  return list;
}

}  // namespace aicsim::host
