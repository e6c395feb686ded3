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

inline riata::DenseView<double> dense_view(const MatrixXd& values) {
  return {values.data(), values.rows(), values.cols(), 1, values.rows()};
}

inline VectorXd dense_coefficients(const riata::Solution& solution, Index columns) {
  VectorXd coefficients = VectorXd::Zero(columns);
  for (std::size_t i = 0; i < solution.columns.size(); ++i) {
    coefficients[solution.columns[i]] = solution.values[i];
  }
  return coefficients;
}

template <class Scalar, class StorageIndex>
class Compressed {
 public:
  Compressed(const MatrixXd& x, bool by_row) : by_row_(by_row), rows_(x.rows()), cols_(x.cols()) {
    for (Index line = 0; line < (by_row ? rows_ : cols_); ++line) {
      for (Index e = (by_row ? cols_ : rows_) - 1; e >= 0; --e) {  // Unsorted on purpose.
        const double value = by_row ? x(line, e) : x(e, line);
        const int copies = value == 0 ? 0 : 1 + ((line + e) % 17 == 0 ? 1 : 0);  // They add up.
        indices_.insert(indices_.end(), copies, static_cast<StorageIndex>(e));
        for (int copy = 0; copy < copies; ++copy) values_.push_back(value / copies);
      }
      starts_.push_back(static_cast<StorageIndex>(values_.size()));
    }
  }

  [[nodiscard]] riata::SparseView<Scalar, StorageIndex> view() const {
    const auto order = by_row_ ? riata::Compression::kByRow : riata::Compression::kByColumn;
    return {order, rows_, cols_, starts_.data(), indices_.data(), values_.data(), starts_.back()};
  }

 private:
  bool by_row_;
  Index rows_;
  Index cols_;
  std::vector<StorageIndex> starts_ = {0};
  std::vector<StorageIndex> indices_;
  std::vector<Scalar> values_;
};

/// Copies of a matrix whose values float32 holds exactly.
class Storages {
 public:
  static constexpr int kCount = 9;
  static constexpr int kFirstSparse = 5;

  explicit Storages(const MatrixXd& x)
      : by_column_(x),
        by_row_(x.transpose()),
        floats_by_column_(x.cast<float>()),
        floats_by_row_(by_row_.cast<float>()),
        spaced_(2 * x.size(), NAN),
        csr_(x, true),
        csc_(x, false),
        float_csr_(x, true),
        float_csc_(x, false) {
    for (Index i = 0; i < x.size(); ++i) spaced_[spaced_.size() - 1 - (2 * i)] = x(i);
  }

  [[nodiscard]] riata::MatrixView view(int storage) const {
    const Index n = by_column_.rows();
    const Index p = by_column_.cols();
    const std::vector<riata::MatrixView> views = {
        dense_view(by_column_),
        riata::DenseView<double>{by_row_.data(), n, p, p, 1},
        riata::DenseView<float>{floats_by_column_.data(), n, p, 1, n},
        riata::DenseView<float>{floats_by_row_.data(), n, p, p, 1},
        riata::DenseView<double>{&spaced_.back(), n, p, -2, -2 * n},
        csr_.view(),
        csc_.view(),
        float_csr_.view(),
        float_csc_.view()};
    return views[storage];
  }

 private:
  MatrixXd by_column_;
  MatrixXd by_row_;
  Eigen::MatrixXf floats_by_column_;
  Eigen::MatrixXf floats_by_row_;
  std::vector<double> spaced_;
  Compressed<double, std::int64_t> csr_;
  Compressed<double, std::int32_t> csc_;
  Compressed<float, std::int32_t> float_csr_;
  Compressed<float, std::int64_t> float_csc_;
};

struct Regression {
  Regression(unsigned seed, Index rows, Index cols, double density = 1.0) {
    std::mt19937 random(seed);
    x = normal(rows, cols, random);
    y = normal(rows, 1, random);
    std::bernoulli_distribution keep(density);
    for (Index i = 0; i < x.size(); ++i) {
      if (!keep(random)) x(i) = 0.0;
      if (i / rows < (cols + 3) / 4) y(i % rows) += x(i);
    }
    weights = normal(rows, 1, random);
    for (double& weight : weights) weight = std::floor(2 * std::abs(weight));
    weights[0] = 1;
  }

  [[nodiscard]] riata::Data data() const { return data(dense_view(x)); }
  [[nodiscard]] riata::Data data(const riata::MatrixView& stored) const {
    return {stored, dense_view(y), view_of(weights), dense_view(offset)};
  }

  MatrixXd x;
  MatrixXd y;
  VectorXd weights;
  MatrixXd offset;
};

}  // namespace problems
