#pragma once

#include "loss/elementary.h"
#include "loss/loss.h"

namespace riata {

/// What a loss works on at once: eight rows at eight alphas, or 64 rows at one.
using Batch = Eigen::Array<double, kLanes * kLanes, 1>;

template <class Expression>
Batch exp_of(const Expression& expression) {
  Batch values = expression;
  exponentiate(values.data(), values.size());
  return values;
}

template <class Expression>
Batch log1p_of(const Expression& expression) {
  Batch values = expression;
  take_logs(values.data(), values.size(), 1.0);
  return values;
}

/// `yes` where `test` is positive, and `no` elsewhere. Unlike Eigen 3.4's, it is vectorized.
template <class Yes, class No>
[[gnu::flatten]] Batch where_positive(const Batch& test, const Yes& yes, const No& no) {
  Batch chosen;
  for (Index i = 0; i < chosen.size(); ++i) {
    const double first = yes.coeff(i);
    const double second = no.coeff(i);
    chosen[i] = test[i] > 0 ? first : second;
  }
  return chosen;
}

/// A loss that is a weighted sum over rows. `Derived::row_loss(constant, linear)` returns the loss
/// of a batch and puts its gradient in place of linear(output); constant(j) is column j of
/// `constants_`.
template <class Derived>
class RowLoss : public Loss {
 public:
  [[nodiscard]] bool is_by_row() const final { return true; }

  Lanes evaluate(Predictors<Lanes>& values, Index first) const final {
    return sum_blocks(values, first);
  }
  double evaluate(Predictors<double>& values, Index first) const final {
    return sum_blocks(values, first).sum();
  }

 protected:
  /// A batch of rows with no weight follows the last row.
  Matrix constants_;

 private:
  friend Derived;
  static constexpr Index kBatch = Batch::SizeAtCompileTime;

  RowLoss(const LossInput& input, Index constants)
      : Loss(input),
        constants_(Matrix::Zero(input.y.rows + kBatch, constants)),
        weights_(Vector::Zero(constants_.rows())) {
    for (Index i = 0; i < input.y.rows; ++i) weights_[i] = input.weights[i];
  }

  template <Index kWidth>
  static Batch repeated(const double* by_row) {
    Batch batch;
    for (Index i = 0; i < kBatch / kWidth; ++i) {
      batch.segment<kWidth>(i * kWidth).setConstant(by_row[i]);
    }
    return batch;
  }

  template <class Value>
  Lanes sum_rows(Predictors<Value>& values, Index first, Range rows) const {
    constexpr Index kWidth = kLanesOf<Value>;
    Batch total = Batch::Zero();
    std::vector<Batch> linear(values.size(), total);
    std::vector<Batch> constants(constants_.cols());
    for (Index i = rows.begin; i < rows.end; i += kBatch / kWidth) {
      const Index count = std::min(kBatch, (rows.end - i) * kWidth);
      Batch weight = repeated<kWidth>(&weights_[first + i]);
      weight.tail(kBatch - count).setZero();
      for (Index j = 0; j < size_of(constants); ++j) {
        constants[j] = repeated<kWidth>(&constants_(first + i, j));
      }
      for (Index k = 0; k < size_of(linear); ++k) {
        std::copy_n(doubles_of(values[k]) + (i * kWidth), count, linear[k].data());
      }
      const Batch loss = static_cast<const Derived&>(*this).row_loss(
          [&](Index j) -> const Batch& { return constants[j]; },
          [&](Index k) -> Batch& { return linear[k]; });
      total += where_positive(weight, weight * loss, Batch::Zero());
      for (Index k = 0; k < size_of(linear); ++k) {
        linear[k] = where_positive(weight, weight * linear[k], Batch::Zero());
        std::copy_n(linear[k].data(), count, doubles_of(values[k]) + (i * kWidth));
      }
    }
    Lanes sums = Lanes::Zero();
    for (Index i = 0; i < kBatch; i += kLanes) sums += total.segment<kLanes>(i);
    return sums;
  }

  // Blocks are fixed, so that the sum does not depend on the number of threads.
  template <class Value>
  Lanes sum_blocks(Predictors<Value>& values, Index first) const {
    constexpr Cost kEntryCost = 8.0;  // An exponential and a logarithm.
    constexpr Index kBlockRows = 512;
    const Index rows = size_of(values.front());
    LaneVector sums(ceil_div(rows, kBlockRows));
    const Cost cost = kEntryCost * real(rows * outputs() * kLanesOf<Value>);
    input_.context.parallel_for(size_of(sums), input_.context.threads_for(cost), [&](Index block) {
      const Range mine{block * kBlockRows, std::min(rows, (block + 1) * kBlockRows)};
      sums[block] = sum_rows(values, first, mine);
    });
    return sum(sums);
  }

  Vector weights_;
};

}  // namespace riata
