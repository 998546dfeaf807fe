// Figures that earlier releases had, and what became of each, so that a stored description still opens.
#pragma once

#include <string_view>

namespace aicsim::sim {

struct RetiredFigure {
  std::string_view key;
  std::string_view successor;
  // The successor's value that comes nearest to the old one's effect, on a chip with that many cores and that
  // largest crowd.
  double (*convert)(double value, int cores, double crowd);
};

// Null if the key was never retired.
const RetiredFigure* FindRetired(std::string_view key);

}  // namespace aicsim::sim
