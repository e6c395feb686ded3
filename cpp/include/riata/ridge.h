// Ridge and Tikhonov regularization at a given alpha.
#pragma once

#include <optional>
#include <vector>

#include "riata/path.h"

namespace riata {

/// With weights w and prior mean m, minimizes
///
///   sum_i w_i (y_i - b0 - x_i.b - offset_i)^2 + alpha |Gamma D (b - m)|^2
///
/// subject to lower <= b <= upper. D is diagonal: the root of each penalty factor, times the
/// column's standard deviation with `standardize`. Among many minimizers, the nearest to m is
/// taken.
struct RidgeOptions {
  std::vector<double> alphas = {1.0};  ///< One, or one per target.
  std::optional<MatrixView> gamma;     ///< Any number of rows, and p columns. Empty: the identity.
  ModelOptions model;
  Stopping stopping;
  bool effective_df = true;  ///< Costs about a second factorization.
  bool covariance = false;   ///< Needs a unique solution and no bounds.
  Execution execution;
};

struct RidgeFit {
  Solution solution;
  /// The trace of the hat matrix, without the intercept. Where the problem is too large to factor
  /// it is a randomized estimate or, with bounds, NaN.
  double effective_df = 0.0;
  /// The rest is filled in with `RidgeOptions::covariance`. The number of observations is the sum
  /// of the weights, or the number of positive weights if that is more.
  double noise_variance = 0.0;
  double intercept_variance = 0.0;
  std::vector<double> covariance;  ///< p x p: the posterior covariance of the coefficients.
};

/// Returns one fit per column of y. Bad input throws std::invalid_argument.
std::vector<RidgeFit> fit_ridge(const Data& data, const RidgeOptions& options = {});

/// Minimizes |A x - b|^2 + alpha |Gamma (x - x0)|^2 subject to lower <= x <= upper.
struct TikhonovOptions {
  double alpha = 1.0;
  std::optional<MatrixView> gamma;  ///< Empty: the identity.
  VectorView x0;                    ///< Each of these is empty or has an entry per column of A.
  VectorView lower;
  VectorView upper;
  Stopping stopping;
  Execution execution;
};

/// Returns one solution per column of b. At alpha = 0 it is the least-squares solution nearest to
/// x0. Throws std::invalid_argument if a factorization shows a null vector common to A and Gamma.
std::vector<Solution> tikhonov(const MatrixView& a, const DenseView<double>& b,
                               const TikhonovOptions& options = {});

}  // namespace riata
