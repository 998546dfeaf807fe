// What the Matmul class's test programs share: matrices of small whole numbers, whose products are exact in every
// dtype, and the formats that they are stored in.
#pragma once

#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

inline std::mt19937 numbers(1);
inline int Between(int lowest, int highest) { return lowest + static_cast<int>(numbers() % (highest - lowest + 1)); }
constexpr int Up(int size, int unit) { return (size + unit - 1) / unit * unit; }

template <class T>
constexpr int kBits = aicsim::isa::kElementBits<T>;
template <class T>
constexpr int kC0 = 256 / kBits<T>;

template <class T>
__aicore__ GlobalTensor<T> At(__gm__ void* address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(static_cast<__gm__ T*>(address));
  return tensor;
}

struct Matrix {
  Matrix(int rows, int columns, int largest = 0) : rows(rows), columns(columns), values(rows * columns) {
    for (float& value : values) value = Between(-largest, largest);
  }
  float& operator()(int row, int column) { return values[row * columns + column]; }
  float operator()(int row, int column) const { return values[row * columns + column]; }
  Matrix Turned(bool turns = true) const {
    if (!turns) return *this;
    Matrix turned(columns, rows);
    for (int i = 0; i < rows * columns; ++i) turned(i % columns, i / columns) = values[i];
    return turned;
  }

  int rows, columns;
  std::vector<float> values;
};

inline Matrix Product(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows, b.columns);
  for (int i = 0; i < a.rows; ++i) {
    for (int k = 0; k < a.columns; ++k) {
      for (int j = 0; j < b.columns; ++j) c(i, j) += a(i, k) * b(k, j);
    }
  }
  return c;
}

// A stored matrix, of which the product may use only a corner.
struct Storage {
  int Index(int row, int column) const {
    if (format == CubeFormat::NZ) return first + (column / strip * rows + row) * strip + column % strip;
    return first + (format == CubeFormat::COLUMN_MAJOR ? column * rows + row : row * columns + column);
  }

  CubeFormat format;
  int rows, columns, strip = 16, first = 0;
};

// Elements on the host and on the device. They start as 1.
template <class T>
class Buffer {
 public:
  explicit Buffer(int count) : bytes_((count * kBits<T> + 7) / 8) {
    for (int i = 0; i < count; ++i) Set(i, 1);
    aclrtMalloc(&device_, bytes_.size(), ACL_MEM_MALLOC_HUGE_FIRST);
  }
  Buffer(const Matrix& matrix, Storage storage) : Buffer(storage.rows * storage.columns) { Put(matrix, storage); }
  explicit Buffer(const Matrix& matrix) : Buffer(matrix, {CubeFormat::ND, matrix.rows, matrix.columns}) {}
  Buffer(const Buffer&) = delete;
  ~Buffer() { aclrtFree(device_); }

  // The narrow floats take only -2 to 2.
  void Set(int index, float value) {
    const int size = std::abs(static_cast<int>(value));
    if constexpr (kBits<T> == 4) {
      const int bits = std::is_same_v<T, int4b_t> ? static_cast<int>(value) & 15 : (value < 0 ? 8 : 0) | 2 * size;
      bytes_[index / 2] = (bytes_[index / 2] & 0xF0 >> index % 2 * 4) | bits << index % 2 * 4;
    } else if constexpr (std::is_same_v<T, fp8_e4m3fn_t>) {
      bytes_[index] = (value < 0 ? 0x80 : 0) | (size == 0 ? 0 : 0x30 + 8 * size);
    } else {
      const T element = static_cast<T>(value);
      std::memcpy(&bytes_[index * sizeof(T)], &element, sizeof(T));
    }
  }
  void Put(const Matrix& matrix, Storage storage) {
    for (int i = 0; i < matrix.rows * matrix.columns; ++i)
      Set(storage.Index(i / matrix.columns, i % matrix.columns), matrix.values[i]);
  }
  uint8_t* Send() {
    aclrtMemcpy(device_, bytes_.size(), bytes_.data(), bytes_.size(), ACL_MEMCPY_HOST_TO_DEVICE);
    return static_cast<uint8_t*>(device_);
  }
  bool Holds(const Matrix& wanted, Storage storage) {
    aclrtSynchronizeDevice();
    aclrtMemcpy(bytes_.data(), bytes_.size(), device_, bytes_.size(), ACL_MEMCPY_DEVICE_TO_HOST);
    for (int i = 0; i < wanted.rows * wanted.columns; ++i) {
      const int row = i / wanted.columns, column = i % wanted.columns;
      const auto value = static_cast<float>(reinterpret_cast<const T*>(bytes_.data())[storage.Index(row, column)]);
      if (value == wanted.values[i]) continue;
      printf("(%d, %d) is %g and not %g\n", row, column, value, wanted.values[i]);
      return false;
    }
    return true;
  }
  bool Holds(const Matrix& wanted) { return Holds(wanted, {CubeFormat::ND, wanted.rows, wanted.columns}); }
  int bytes() const { return static_cast<int>(bytes_.size()); }

 private:
  std::vector<uint8_t> bytes_;
  void* device_ = nullptr;
};

inline uint8_t* Workspace() {
  static void* workspace = nullptr;
  if (workspace == nullptr) aclrtMalloc(&workspace, 17 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
  return static_cast<uint8_t*>(workspace);
}

// A tiling within the rules, with small blocks whose sides are multiples of `unit`.
inline TCubeTiling RandomTiling(int m, int n, int k, int unit = 16) {
  TCubeTiling t;
  t.usedCoreNum = 1;
  t.M = t.singleCoreM = m, t.N = t.singleCoreN = n, t.Ka = t.Kb = t.singleCoreK = k;
  t.baseM = unit * Between(1, 2), t.baseN = unit * Between(1, 2), t.baseK = unit * Between(1, 2);
  t.stepM = Between(1, 2), t.stepN = Between(1, 2), t.stepKa = Between(1, 3), t.stepKb = Between(1, 3);
  t.depthA1 = t.stepM * t.stepKa * Between(1, 2), t.depthB1 = t.stepN * t.stepKb * Between(1, 2);
  t.dbL0A = Between(1, 2), t.dbL0B = Between(1, 2), t.dbL0C = Between(1, 2), t.iterateOrder = Between(0, 1);
  return t;
}

inline int checked = 0, wrong = 0;

inline void Expect(bool is_right, const std::string& what, const TCubeTiling& t) {
  ++checked;
  if (is_right) return;
  ++wrong;
  printf("wrong: case %d, %s, %d x %d x %d in blocks of %d x %d x %d\n", checked, what.c_str(), t.singleCoreM,
         t.singleCoreN, t.singleCoreK, t.baseM, t.baseN, t.baseK);
}

// Runs `round` so many times, which the program's first argument gives.
template <class Round>
int Repeat(char** argv, Round round) {
  for (int i = 0; i < atoi(argv[1]); ++i) round();
  printf("%s of %d\n", wrong == 0 ? "all right" : "some wrong", checked);
  return wrong;
}
