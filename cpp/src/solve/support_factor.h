#pragma once

#include "base/context.h"
#include "base/lanes.h"

namespace riata {

/// Above this size, a block of G and its factor would take more than about 4 GB.
inline constexpr Index kLargestFactor = 16000;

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

  /// Becomes the factor of the top-left block of `matrix`, whose lower triangle it reads and then
  /// takes over. Returns false at a column that `append` would refuse.
  [[nodiscard]] bool factor(Matrix matrix, Index size, double least_pivot, const Context& context);

  /// Becomes this lower triangular factor.
  void assign(Matrix lower);

  void solve_in_place(VectorRef rhs) const;

  /// Solves L Z = entries in the first size() rows. Leading rows of zeros cost nothing.
  void forward_substitute(LaneVector& entries) const;

 private:
  void reserve(Index size);
  void eliminate(LaneVector& entries, Index count) const;

  Matrix lower_;
  Index size_ = 0;
};

}  // namespace riata
