#include "tools/tensor/tensor_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <vector>

#include "isa/record/error.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "tools/tensor/odometer.h"
#include "tools/tensor/random.h"

namespace aicsim::tools {
namespace {

bool HasNpySuffix(const std::string& path) { return Lowercase(path).ends_with(".npy"); }

Tensor Allocate(const std::string& dtype, const std::string& view) {
  const size_t at = view.find('@');
  const Shape shape = ParseShape(view.substr(0, at));
  return {ParseDType(dtype), shape,
          at == std::string::npos ? Shape() : ParseStrides(view.substr(at + 1), ',', shape.size())};
}

void SwapBytes(const Tensor& tensor) {
  const int width = Bytes(tensor.dtype()) / (IsComplex(tensor.dtype()) ? 2 : 1);
  for (uint64_t at = 0; at < tensor.bytes(); at += width) std::reverse(tensor.data() + at, tensor.data() + at + width);
}

}  // namespace

TensorSource::TensorSource(const std::string& spelling, std::optional<isa::DType> dtype, uint64_t seed)
    : path_(spelling), seed_(seed) {
  std::vector<std::string> parts = Split(spelling, ':');
  if (std::error_code ignored;
      parts.size() == 1 || HasNpySuffix(spelling) || std::filesystem::exists(spelling, ignored)) {
    OpenNpy(dtype);
    return;
  }
  if (parts.size() == 2) {
    throw InputError(
        fmt::format("'{}' is not a tensor: write FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE", spelling));
  }
  tensor_ = Allocate(parts[parts.size() - 2], parts.back());
  parts.resize(parts.size() - 2);
  path_ = Join(parts, ":");
  if (Lowercase(path_) == "random") return;
  OpenFile();
  // A strided view may be a window on a larger array.
  if (const std::optional<uint64_t> size = BytesLeft();
      size && (*size < tensor_.bytes() || (*size > tensor_.bytes() && tensor_.dense()))) {
    throw InputError(fmt::format("{} has {} bytes, but {} {} needs {}", path_, *size, Name(tensor_.dtype()),
                                 ShapeText(tensor_.shape()), tensor_.bytes()));
  }
}

void TensorSource::OpenFile() {
  NoteInput(path_);
  std::FILE* file = std::fopen(path_.c_str(), "rbe");
  if (file == nullptr) throw InputError(fmt::format("cannot read {}: {}", path_, strerror(errno)));
  file_.reset(file, std::fclose);
}

void TensorSource::OpenNpy(std::optional<isa::DType> dtype) {
  OpenFile();
  try {
    header_ = ReadNpyHeader(
        [this](size_t bytes) {
          std::string text(bytes, '\0');
          text.resize(std::fread(text.data(), 1, bytes, file_.get()));
          if (std::ferror(file_.get()) != 0) throw InputError(strerror(errno));
          return text;
        },
        dtype);
    tensor_ = Tensor(header_.dtype, header_.shape);
    if (const std::optional<uint64_t> size = BytesLeft(); size && *size < tensor_.bytes()) {
      throw InputError(fmt::format("it is truncated: {} {} needs {} bytes of data, and it has {}", Name(header_.dtype),
                                   ShapeText(header_.shape), tensor_.bytes(), *size));
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", path_, error.what()));
  }
}

std::optional<uint64_t> TensorSource::BytesLeft() const {
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size - ftello(file_.get());
}

void TensorSource::Read(std::byte* into, uint64_t bytes) {
  if (std::fread(into, 1, bytes, file_.get()) == bytes) return;
  throw InputError(
      fmt::format("cannot read {}: {}", path_, std::ferror(file_.get()) != 0 ? strerror(errno) : "it is truncated"));
}

// The order in which an array was saved must not change its schedule, so it becomes row-major here.
void TensorSource::ReadColumnMajor() {
  const size_t width = Bytes(tensor_.dtype());
  Odometer to({tensor_.shape().rbegin(), tensor_.shape().rend()},
              {tensor_.strides().rbegin(), tensor_.strides().rend()});
  std::vector<std::byte> chunk;
  for (uint64_t left = tensor_.bytes(); left > 0; left -= chunk.size()) {
    chunk.resize(std::min<uint64_t>(left, 1 << 20));
    Read(chunk.data(), chunk.size());
    for (size_t at = 0; at < chunk.size(); at += width, to.Next()) {
      std::memcpy(tensor_.data() + to.offset() * width, &chunk[at], width);
    }
  }
}

const Tensor& TensorSource::Load() {
  if (file_ == nullptr) {
    FillRandom(tensor_, seed_);
  } else if (header_.fortran_order) {
    ReadColumnMajor();
  } else {
    Read(tensor_.data(), tensor_.bytes());
  }
  if (header_.big_endian) SwapBytes(tensor_);
  return tensor_;
}

void ReadRaw(const std::string& path, const Tensor& tensor) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr || std::fread(tensor.data(), 1, tensor.bytes(), file.get()) != tensor.bytes())
    throw InputError(
        fmt::format("cannot read {} from {}", Counted(static_cast<int64_t>(tensor.bytes()), "byte"), path));
}

TensorOutput::TensorOutput(const std::string& path) : npy_(HasNpySuffix(path)), file_(path) { ReserveOutput(path); }

void TensorOutput::Write(const Tensor& dense) {
  if (npy_) file_.Write(NpyHeaderBytes(dense.dtype(), dense.shape()));
  file_.Commit({reinterpret_cast<const char*>(dense.data()), dense.bytes()});
}

}  // namespace aicsim::tools
