// A first-in, first-out queue that allocates nothing until it is used, and nothing more once it is large enough.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace aicsim::sim::timing {

template <class T>
class Ring {
 public:
  bool empty() const { return first_ == last_; }
  size_t size() const { return last_ - first_; }
  T& operator[](size_t index) { return slots_[(first_ + index) & (slots_.size() - 1)]; }
  T& front() { return (*this)[0]; }
  T& back() { return (*this)[size() - 1]; }

  void push_back(const T& value) {
    if (size() == slots_.size()) Grow();
    ++last_;
    back() = value;
  }
  void pop_front() { ++first_; }
  void clear() { first_ = last_ = 0; }

 private:
  void Grow() {
    std::vector<T> larger(std::max<size_t>(2, 2 * size()));
    for (size_t i = 0; i < size(); ++i) larger[i] = (*this)[i];
    last_ = size();
    first_ = 0;
    slots_.swap(larger);
  }

  std::vector<T> slots_;  // A power of two of them.
  size_t first_ = 0;
  size_t last_ = 0;
};

}  // namespace aicsim::sim::timing
