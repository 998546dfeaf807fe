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
  T& operator[](size_t index) { return slots_[(first_ + index) & (capacity_ - 1)]; }
  T& front() { return (*this)[0]; }
  T& back() { return (*this)[size() - 1]; }

  // Adds a slot, which still holds whatever it last did.
  T& Extend() {
    if (size() == capacity_) Grow();
    return slots_[last_++ & (capacity_ - 1)];
  }
  void push_back(T value) { Extend() = value; }
  void pop_front() { ++first_; }
  void clear() { first_ = last_ = 0; }

 private:
  [[gnu::noinline]] void Grow() {
    std::vector<T> larger(std::max<size_t>(2, 2 * size()));
    for (size_t i = 0; i < size(); ++i) larger[i] = (*this)[i];
    last_ = size();
    first_ = 0;
    capacity_ = larger.size();
    slots_.swap(larger);
  }

  std::vector<T> slots_;
  size_t capacity_ = 0;  // A power of two.
  size_t first_ = 0;
  size_t last_ = 0;
};

}  // namespace aicsim::sim::timing
