// One core of either chip, with tensors for the library's calls and free UB above them.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "kernel_operator.h"
#include "tests/support/test_core.h"
#include "tiling/tiling_api.h"

namespace aicsim::isa {

using namespace AscendC;  // NOLINT(google-build-using-namespace)
using Numbers = std::vector<double>;
using Floats = LocalTensor<float>;

class Library : public ::testing::TestWithParam<Arch> {
 protected:
  static constexpr uint32_t kTensorBytes = 128 << 10;

  Library() { pipe_.InitBuffer(tensors_, kTensorBytes); }
  ~Library() override { EXPECT_TRUE(host_.faults.empty()) << host_.faults.front().message; }

  template <class T = float>
  LocalTensor<T> Empty(size_t count) {
    const LocalTensor<T> tensor(TPosition::VECCALC, used_, count);
    used_ += (count * sizeof(T) / 32 + 2) * 32;
    return tensor;
  }
  template <class T = float>
  LocalTensor<T> Holding(const Numbers& values) {
    const LocalTensor<T> tensor = Empty<T>(values.size());
    std::transform(values.begin(), values.end(), Data(tensor), [](double x) { return static_cast<T>(x); });
    return tensor;
  }
  template <class T = float>
  LocalTensor<T> Random(size_t count, double low = -4, double high = 4) {
    Numbers values(count);
    for (double& x : values) x = low + (high - low) * std::ldexp(random_(), -32);
    return Holding<T>(values);
  }

  template <class T>
  static T* Data(const LocalTensor<T>& tensor) {
    return reinterpret_cast<T*>(tensor.GetPhyAddr());  // NOLINT(performance-no-int-to-ptr)
  }
  template <class T>
  static Numbers Values(const LocalTensor<T>& tensor) {
    return Numbers(Data(tensor), Data(tensor) + tensor.GetSize());
  }

  // Also that nothing was written past the tensor.
  template <class T>
  void Expect(const LocalTensor<T>& tensor, const std::function<double(int)>& want, double relative = 0,
              double absolute = 0) {
    const Numbers got = Values(tensor);
    for (size_t i = 0; i < got.size(); ++i) {
      const double exact = want(static_cast<int>(i));
      if (got[i] == static_cast<float>(exact) || (std::isnan(got[i]) && std::isnan(exact))) continue;
      ASSERT_NEAR(got[i], exact, relative * std::abs(exact) + absolute) << "at " << i;
    }
    EXPECT_EQ(*reinterpret_cast<std::byte*>(Data(tensor) + got.size()), Core::kJunk);
  }

  static bool On950() { return GetParam() == Arch::k950; }

  testing::TestCore host_{GetParam()};
  TPipe pipe_;
  TBuf<TPosition::VECCALC> tensors_;
  uint32_t used_ = 0;
  std::mt19937 random_{1};
};

// For the functions that the 910B lacks.
class Library950 : public Library {};

}  // namespace aicsim::isa
