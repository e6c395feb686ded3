// Seeded problems, in each of the forms that the library reads.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <random>
#include <vector>

#include "riata/path.h"

namespace problems {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using riata::Index;

inline MatrixXd normal(Index rows, Index cols, std::mt19937& random) {
  std::normal_distribution<float> draw;  // Floats, so that a float32 copy is exact.
  MatrixXd values(rows, cols);
  for (Index i = 0; i < values.size(); ++i) values(i) = draw(random);
  return values;
}

inline riata::VectorView view_of(const VectorXd& values) { return {values.data(), values.size()}; }

inline VectorXd dense_coefficients(const riata::Solution& solution, Index columns) {
  VectorXd coefficients = VectorXd::Zero(columns);
  for (std::size_t i = 0; i < solution.columns.size(); ++i) {
    coefficients[solution.columns[i]] = solution.values[i];
  }
  return coefficients;
}

struct Regression {
  Regression(unsigned seed, Index rows, Index cols, double density = 1.0) {
    std::mt19937 random(seed);
    x = normal(rows, cols, random);
    std::bernoulli_distribution keep(density);
    for (Index i = 0; i < x.size(); ++i) x(i) = keep(random) ? x(i) : 0.0;
    if (cols > 3 && seed % 2 == 1) x.col(3) = x.col(0);
    y = x.leftCols((cols + 3) / 4).rowwise().sum() + normal(rows, 1, random);
    weights = (2 * normal(rows, 1, random)).cwiseAbs().array().floor();
    weights[0] = 1;
    by_row = x.transpose().cast<float>();
    for (Index i = 0; i < rows; ++i) {
      for (Index j = cols - 1; j >= 0; --j) {  // Unsorted on purpose.
        if (x(i, j) == 0) continue;
        indices.push_back(j);
        values.push_back(x(i, j));
      }
      starts.push_back(static_cast<Index>(values.size()));
    }
  }

  static constexpr int kStorages = 3;

  [[nodiscard]] riata::Data data(int storage) const {
    const Index rows = x.rows();
    const Index cols = x.cols();
    const std::vector<riata::MatrixView> views = {
        riata::DenseView<double>{x.data(), rows, cols, 1, rows},
        riata::DenseView<float>{by_row.data(), rows, cols, cols, 1},
        riata::SparseView<double, std::int64_t>{riata::Compression::kByRow, rows, cols,
                                                starts.data(), indices.data(), values.data(),
                                                starts.back()}};
    return {views[storage], riata::as_column(view_of(y)), view_of(weights), {}};
  }

  /// X'W r / sum(W) for the solution's residuals.
  [[nodiscard]] VectorXd pull(const riata::Solution& solution) const {
    const VectorXd fit = x * dense_coefficients(solution, x.cols());
    const VectorXd residuals = (y - fit).array() - solution.intercept;
    return x.transpose() * residuals.cwiseProduct(weights) / weights.sum();
  }

  MatrixXd x;
  VectorXd y;
  VectorXd weights;
  Eigen::MatrixXf by_row;
  std::vector<std::int64_t> starts = {0};
  std::vector<std::int64_t> indices;
  std::vector<double> values;
};

}  // namespace problems
