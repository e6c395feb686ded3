// Sums over ranges of positions, on a binary tree. Differences of running sums would be quicker,
// but lose all the digits of a small range beside a large one.
#pragma once

#include "base/lanes.h"

namespace riata {

/// Node i has the children 2i and 2i + 1, and position t is the node size + t.
template <class Value>
class RangeTree {
 public:
  explicit RangeTree(Index size) : size_(size), nodes_(2 * size, filled<Value>(0.0)) {}

  Value& operator[](Index position) { return nodes_[size_ + position]; }

  /// Visits the few nodes that together cover [first, end).
  template <class Visit>
  void cover(Index first, Index end, const Visit& visit) {
    for (first += size_, end += size_; first < end; first /= 2, end /= 2) {
      if (first % 2 == 1) visit(nodes_[first++]);
      if (end % 2 == 1) visit(nodes_[--end]);
    }
  }

  /// Makes each node the sum of its positions.
  void sum_up() {
    for (Index i = size_ - 1; i > 0; --i) nodes_[i] = nodes_[2 * i] + nodes_[(2 * i) + 1];
  }

  /// Adds each node to all its positions.
  void hand_down() {
    for (Index i = 2; i < 2 * size_; ++i) nodes_[i] += nodes_[i / 2];
  }

 private:
  Index size_;
  std::vector<Value> nodes_;
};

}  // namespace riata
