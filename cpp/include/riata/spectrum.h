// The passes over X that go with an eigendecomposition of ridge, which is left to LAPACK.
#pragma once

#include <vector>

#include "riata/problem.h"

namespace riata {

/// Weighted, with the divisor sum(w). The variance of a constant column is exactly zero.
struct ColumnSpreads {
  std::vector<double> mean;
  std::vector<double> variance;
};

ColumnSpreads column_spreads(const Data& data, const Execution& execution = {});

/// The gradient of half the weighted mean squared error of the first target, with the best
/// intercept if there is one.
std::vector<double> loss_gradient(const Data& data, bool fit_intercept, VectorView coefficients,
                                  const Execution& execution = {});

/// Z Z', which is n x n, where Z is X, perhaps centred, with each column times its scale.
std::vector<double> row_products(const Data& data, bool centre, VectorView scale,
                                 const Execution& execution = {});

/// A basis V in which the weighted covariance matrix G of X and the penalty are both diagonal.
/// G is taken about zero if there is no intercept.
struct RidgeSpectrum {
  DenseView<double> basis;        ///< p x r.
  DenseView<double> filters;      ///< r x alphas: one over the sum of the two diagonals.
  DenseView<double> projections;  ///< r x targets: V' times the covariances of X and y.
};

/// The weighted mean of the squared errors, alphas x targets and by row. It is infinite at an alpha
/// where some row cannot be predicted without itself.
std::vector<double> leave_one_out_errors(const Data& data, bool fit_intercept,
                                         const RidgeSpectrum& spectrum,
                                         const Execution& execution = {});

}  // namespace riata
