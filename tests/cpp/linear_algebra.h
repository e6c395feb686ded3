// Closed forms for the tests, by plain elimination: Eigen's decompositions are slow to compile.
#pragma once

#include "problems.h"

namespace problems {

inline MatrixXd product(const MatrixXd& a, const MatrixXd& b) { return a.lazyProduct(b); }

inline MatrixXd crossed(const MatrixXd& a, const MatrixXd& b) { return product(a.transpose(), b); }

/// Of a positive definite matrix, by the sweep operator.
inline MatrixXd inverse(MatrixXd a) {
  for (Index k = 0; k < a.rows(); ++k) {
    const MatrixXd column = a.col(k);
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index j = 0; j < a.rows(); ++j) a(i, j) -= column(i) * column(j) / column(k);
    }
    for (Index i = 0; i < a.rows(); ++i) a(i, k) = a(k, i) = column(i) / column(k);
    a(k, k) = -1 / column(k);
  }
  return -a;
}

/// Less the weighted column means, and times the roots of the weights.
inline MatrixXd centred(MatrixXd values, const VectorXd& weights) {
  const MatrixXd means = crossed(weights / weights.sum(), values);
  for (Index i = 0; i < values.rows(); ++i) {
    values.row(i) = std::sqrt(weights[i]) * (values.row(i) - means);
  }
  return values;
}

inline double distance(const riata::Solution& solution, const MatrixXd& coefficients) {
  return (dense_coefficients(solution, coefficients.size()) - coefficients).norm();
}

}  // namespace problems
