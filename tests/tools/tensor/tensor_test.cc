// Tensor files and spellings, and the reference that judges results.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "isa/lanes/lanes.h"
#include "isa/record/error.h"
#include "tests/support/shell.h"
#include "tools/reference/verify.h"
#include "tools/tensor/random.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::tools {
namespace {

using isa::DType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::ThrowsMessage;
using namespace std::string_literals;

std::string Npy(char version, const std::string& dictionary, const std::string& data) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dictionary.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + dictionary + data;
}

std::string Header(const char* descr, const char* order, const char* shape) {
  return "{'descr': '"s + descr + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
}

std::vector<double> Numbers(const Tensor& tensor) {
  std::vector<double> numbers;
  for (uint64_t at = 0; at < tensor.bytes(); at += Bytes(tensor.dtype())) {
    const Element element = ReadElement(tensor.dtype(), tensor.data() + at);
    numbers.push_back(element.re + element.im + static_cast<double>(element.integer));
  }
  return numbers;
}

class TensorFiles : public testing::ShellTest {
 protected:
  Tensor Load(const std::string& bytes, std::optional<DType> dtype = {}) {
    Write("x.npy", bytes);
    return TensorSource(Path("x.npy"), dtype).Load();
  }
};

TEST_F(TensorFiles, EveryWayOfSavingAnArrayReadsTheSame) {
  const std::string rows = "\1\0\2\0\3\0\4\0\5\0\6\0"s;
  for (const std::string& file :
       {Npy(1, Header("<i2", "False", "(2, 3)"), rows), Npy(2, Header("<i2", "False", "(2L, 3L)"), rows),
        Npy(3, R"({"shape":(2,3),"fortran_order":False,"descr":"<i2"})", rows),
        Npy(1, Header(">i2", "False", "(2, 3)"), "\0\1\0\2\0\3\0\4\0\5\0\6"s),
        Npy(1, Header("<i2", "True", "(2, 3)"), "\1\0\4\0\2\0\5\0\3\0\6\0"s)}) {
    const Tensor tensor = Load(file);
    EXPECT_THAT(tensor.shape(), ElementsAre(2, 3));
    EXPECT_THAT(Numbers(tensor), ElementsAre(1, 2, 3, 4, 5, 6));
  }
  EXPECT_THAT(Numbers(Load(Npy(1, Header(">c8", "False", "()"), "\x3F\x80\0\0\x40\0\0\0"s))), ElementsAre(3));
  EXPECT_THAT(Numbers(Load(Npy(1, Header("<V2", "False", "(1,)"), "\xC0\x3F"), DType::kBF16)), ElementsAre(1.5));
}

TEST_F(TensorFiles, ABadFileIsRefusedByItsCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "it is empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\3\4....", ".npz"},
      {Npy(4, "", ""), "version is 4"},
      {Npy(1, Header("<f4", "False", "(2,)"), "").substr(0, 20), "truncated inside its header"},
      {Npy(1, Header("<f4", "False", "(2,)"), "1234567"), "needs 8 bytes of data, and it has 7"},
      {Npy(1, Header("<V2", "False", "(1,)"), "12"), "--dtype bfloat16"},
      {Npy(1, Header("|O", "False", "(1,)"), ""), "not a supported number type"},
      {Npy(1, Header("<f4", "False", "(-1,)"), ""), "malformed shape"},
      {Npy(1, Header("<f4", "False", "(4294967296, 4294967296)"), ""), "more memory"}};
  for (const auto& test : cases)
    EXPECT_THAT([&] { Load(test.first); }, ThrowsMessage<InputError>(HasSubstr(test.second)));
}

TEST_F(TensorFiles, WhatIsWrittenReadsBack) {
  for (const char* spelling :
       {"random:bfloat16:3x5", "random:complex64:scalar", "random:int8:0x4", "random:float16:7"}) {
    const Tensor tensor = TensorSource(spelling).Load();
    const std::string stem = Name(tensor.dtype());  // A process may not write a file that it has read.
    TensorOutput(Path(stem + ".npy")).Write(tensor);
    TensorOutput(Path(stem + ":b.bin")).Write(tensor);
    EXPECT_EQ(Read(stem + ".npy").size() % 64, tensor.bytes() % 64);
    EXPECT_EQ(Numbers(TensorSource(Path(stem + ".npy"), tensor.dtype()).Load()), Numbers(tensor));
    EXPECT_EQ(Numbers(TensorSource(Path(stem + ":b.bin") + (spelling + 6)).Load()), Numbers(tensor));
  }
  EXPECT_THAT([&] { TensorSource(Path("float16:b.bin") + ":float16:6"); },
              ThrowsMessage<InputError>(HasSubstr("has 14 bytes")));
}

TEST_F(TensorFiles, AnOutputThatIsNeverWrittenLeavesTheOldFile) {
  Write("y.npy", "old");
  {
    const TensorOutput abandoned(Path("y.npy"));
  }
  EXPECT_EQ(std::filesystem::file_size(Path("y.npy")), 3);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(Path("")), {}), 1);
}

TEST(RandomTensors, SuitEveryOperator) {
  for (const auto& [dtype, low, high] : {std::tuple("float16", 0.25, 4.0),
                                         {"bfloat16", 0.25, 4},
                                         {"float64", 0.25, 4},
                                         {"int8", 1, 128},
                                         {"int64", 1, 128}}) {
    const std::vector<double> numbers = Numbers(TensorSource("random:"s + dtype + ":2001").Load());
    for (const double number : numbers)
      ASSERT_TRUE(std::abs(number) >= low && std::abs(number) < high) << dtype << " " << number;
    EXPECT_NEAR(std::ranges::count_if(numbers, [](double number) { return number < 0; }), 1000, 100) << dtype;
  }
}

// Seeded mutations of good input must be read or refused, and nothing else.
TEST(Fuzz, NpyHeadersAndSpellings) {
  std::mt19937 random(1);
  const auto mutate = [&](std::string text) {
    for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % (text.size() + 1), random() % 3, random() % 3, "(),:'x@-09L{\0\xFF"[random() % 14]);
    }
    return text;
  };
  int read = 0;
  for (int i = 0; i < 6000; ++i) {
    std::string file = mutate(Npy(1, Header("<f4", "False", "(12, 3)"), "padding"));
    const auto next = [&](size_t n) { return std::exchange(file, file.substr(std::min(n, file.size()))).substr(0, n); };
    try {
      read += i % 2 == 0 ? ReadNpyHeader(next, {}).shape.size() <= 64
                         : TensorSource("random:int8:" + mutate("12x3@1,12")).tensor().elements() >= 0;
    } catch (const InputError&) {
    }
  }
  EXPECT_GT(read, 100);
  EXPECT_LT(read, 5000);
}

TEST(Reference, RoundsAndEncodesEvery16BitNumber) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    for (uint32_t bits = 0; bits < 0x10000; ++bits) {
      const Element element = ReadElement(dtype, reinterpret_cast<const std::byte*>(&bits));
      uint32_t again = 0;
      WriteElement(dtype, element, reinterpret_cast<std::byte*>(&again));
      ASSERT_TRUE(again == bits || std::isnan(element.re)) << bits;
    }
  }
  EXPECT_EQ(RoundElement(DType::kF16, {2049}).re, 2048);
  EXPECT_EQ(RoundElement(DType::kF16, {65520}).re, INFINITY);
}

TEST(Reference, FollowsTheRules) {
  EXPECT_EQ(Divide(DType::kF32, {1}, {-1e-40}, true).re, -INFINITY);
  EXPECT_EQ(FloorDivide(DType::kF32, {1}, {0.1F}, true).re, 10);
  EXPECT_EQ(Divide(DType::kS32, {.integer = -7}, {.integer = 2}, true).integer, -4);
  EXPECT_EQ(Divide(DType::kC32, {40000, 40000}, {40000, 40000}, true).re, 1);
  const auto admits = [](const char* tolerance, double got, double expected) {
    return Tolerance::Parse(tolerance).Admits(DType::kF16, {got}, {expected}, {}, {});
  };
  EXPECT_FALSE(admits("exact", 0.0, -0.0));
  EXPECT_TRUE(admits("exact", NAN, -NAN));
  EXPECT_TRUE(admits("ulp:1", 1025, 1024));
  EXPECT_FALSE(admits("ulp:1", 1026, 1024));
  EXPECT_TRUE(admits("ulp:1", INFINITY, 65504));
  EXPECT_TRUE(admits("expdif", 0, 6e-5));
  EXPECT_FALSE(admits("expdif", 0, 7e-5));
  EXPECT_FALSE(admits("expdif", NAN, 1));
  EXPECT_FALSE(admits("norm:4", 1029, 1024));
}

TEST(Reference, NamesTheFirstWrongElement) {
  const Tensor x = TensorSource("random:int8:2x3").Load();
  const Tensor out(DType::kS8, {2, 3});
  std::fill_n(out.data(), 6, std::byte{1});
  EXPECT_EQ(FindMismatch({Divide}, x, x, out), std::nullopt);
  out.data()[4] = std::byte{9};
  EXPECT_THAT(FindMismatch({Divide}, x, x, out), Optional(HasSubstr("1 of 6 elements wrong; at [1, 1]")));
}

TEST(Random, ARangeIsFilledEvenlyToBothEnds) {
  using enum isa::DType;
  for (const isa::DType dtype : {kS8, kS32, kS64, kF16, kBF16, kF32, kF64}) {
    const Tensor tensor(dtype, {3000});
    FillRandom(tensor, 7, -2, 3);
    std::vector<double> values(3000);
    std::memcpy(values.data(), tensor.data(), tensor.bytes());
    if (dtype != kF64) isa::lanes::Convert({kF64, dtype}, values.data(), tensor.data(), values.size());
    const auto [low, high] = std::ranges::minmax(values);
    EXPECT_TRUE(low >= -2 && low < -1.98 && high > 2.98 && high <= 3) << Name(dtype);
    EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / 3000, 0.5, 0.1) << Name(dtype);
  }
}

}  // namespace
}  // namespace aicsim::tools
