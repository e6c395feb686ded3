#pragma once

#include "base/lanes.h"

namespace riata {

/// Cholesky factor of the Gram block of the current support. Each edit costs O(k^2).
class SupportFactor {
 public:
  [[nodiscard]] Index size() const { return size_; }

  /// Appends up to `count` <= kLanes columns, one per lane. `entries` has size() + count rows: the
  /// new columns' products with the support and then with each other. It is overwritten.
  /// Stops before a column whose squared distance from the span of the earlier ones is not above
  /// `least_pivot` times its squared norm, and returns how many were appended.
  [[nodiscard]] Index append(LaneVector& entries, Index count, double least_pivot);

  /// Appends one column whatever its distance, which is raised to `least_pivot` if it is less.
  void force_append(LaneVector& entries, double least_pivot);

  void remove(Index position);

  /// Keeps the first `size` columns.
  void truncate(Index size) { size_ = size; }

  void solve_in_place(VectorRef rhs) const;

 private:
  void reserve(Index size);
  void forward_substitute(LaneVector& entries, Index count) const;

  Matrix lower_;
  Index size_ = 0;
};

}  // namespace riata
