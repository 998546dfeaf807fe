// Gives a test the profile of its own launches. It needs C++20.
//
//   const aicsim::sim::Profile profile = aicsim::sim::ProfileOf([&] { add<<<8, 0, stream>>>(x, y, z); });
//   EXPECT_FALSE(profile.HasErrors());
//   EXPECT_LT(profile.launches[0].cycles, 9000);
#pragma once

#include <functional>

#include "sim/profile/profile.h"

namespace aicsim::sim {

// The launches start from an empty L2, and stay out of the program's closing report and its exit status.
Profile ProfileOf(const std::function<void()>& work);

}  // namespace aicsim::sim
