// The sums that a Gaussian fit needs, for data that comes in pieces.
#pragma once

#include <cstdint>
#include <vector>

#include "riata/ridge.h"

namespace riata {

/// Weighted means and covariances of X and y. Their size is p^2, whatever the number of rows.
/// Pieces merge stably, in any order.
struct Moments {
  /// Above this, the covariance matrix alone would take more than 2 GB.
  static constexpr Index kMostColumns = 16000;

  Index columns = 0;  ///< Zero until the first update.
  Index targets = 0;
  double rows = 0.0;    ///< How many rows had a positive weight.
  double weight = 0.0;  ///< The sum of their weights.
  /// Of the columns and then the targets. `mean_tail` is what rounding took off `mean`.
  std::vector<double> mean;
  std::vector<double> mean_tail;
  /// (columns + targets) x columns, by column. Only entries on and below the diagonal are used.
  std::vector<double> covariance;
  std::vector<double> y_variance;

  /// Adds rows, which may be none or have no weight. If it throws, nothing has changed.
  void update(const Data& data, const Execution& execution = {});

  /// Adds the rows that `other` has seen. If it throws, nothing has changed.
  void merge(const Moments& other);

  /// The variance of X[:, used] b, for each row b of `coefficients`. `used` ascends.
  [[nodiscard]] std::vector<double> fit_variances(const std::vector<Index>& used,
                                                  const DenseView<double>& coefficients) const;
};

/// The moments of each group of rows, in one pass. `groups` has an entry in [0, count) per row.
std::vector<Moments> moments_by_group(const Data& data, const std::int32_t* groups, Index count,
                                      const Execution& execution = {});

/// These equal the fits on the rows themselves. X'X holds half the digits of X, though, so columns
/// that are collinear to about six digits count as exactly collinear.
std::vector<Path> fit_path(const Moments& moments, const PathOptions& options = {});
std::vector<RidgeFit> fit_ridge(const Moments& moments, const RidgeOptions& options = {});

}  // namespace riata
