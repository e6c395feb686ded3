#pragma once

#include "loss/loss.h"

namespace riata {

/// `yes` in the lanes where `test` is positive, and `no` in the others.
[[gnu::always_inline]] inline Lanes where_positive(const Lanes& test, const Lanes& yes,
                                                   const Lanes& no) {
  Lanes chosen;
  for (Index lane = 0; lane < kLanes; ++lane) chosen[lane] = test[lane] > 0 ? yes[lane] : no[lane];
  return chosen;
}

/// A loss that is a weighted sum over rows. `Derived::row_loss(constant, linear)` returns a row's
/// loss and puts its gradient in place of linear(output); constant(j) is its entry of
/// `constants_`. The lanes hold one row at eight alphas, or eight rows at one.
template <class Derived>
class RowLoss : public Loss {
 public:
  Lanes evaluate(Predictors<Lanes>& values) const final {
    return sum_blocks(kRowCost, [&](Range rows) {
      Lanes total = Lanes::Zero();
      for (Index i = rows.begin; i < rows.end; ++i) {
        const double weight = input_.weights[i];
        if (weight > 0) {
          total += weight * derived().row_loss(
                                [&](Index j) -> Lanes { return Lanes::Constant(constants_(i, j)); },
                                [&](Index k) -> Lanes& { return values[k][i]; });
        }
        for (LaneVector& gradient : values) gradient[i] *= weight;
      }
      return total;
    });
  }

  double evaluate(Predictors<double>& values) const final {
    const Index count = input_.y.rows;
    for (Values& output : values) output.resize(weights_.size(), 0.0);
    const Lanes sums = sum_blocks(kRowCost / kLanes, [&](Range rows) {
      const Lanes zero = Lanes::Zero();
      Lanes total = zero;
      LaneVector linear(values.size());
      for (Index i = rows.begin; i < rows.end; i += kLanes) {
        const Lanes weight = weights_.segment<kLanes>(i);
        for (Index k = 0; k < size_of(linear); ++k) linear[k] = Lanes::Map(&values[k][i]);
        const Lanes loss =
            derived().row_loss([&](Index j) -> Lanes { return Lanes::Map(&constants_(i, j)); },
                               [&](Index k) -> Lanes& { return linear[k]; });
        total += where_positive(weight, weight * loss, zero);
        for (Index k = 0; k < size_of(linear); ++k) {
          Lanes::Map(&values[k][i]) = where_positive(weight, weight * linear[k], zero);
        }
      }
      return total;
    });
    for (Values& output : values) output.resize(count);
    return sums.sum();
  }

 protected:
  /// Rows are padded to whole lanes, with no weight.
  Matrix constants_;

 private:
  friend Derived;
  static constexpr Cost kRowCost = 60.0;  // An exponential and a logarithm.

  RowLoss(const LossInput& input, Index constants)
      : Loss(input),
        constants_(Matrix::Zero(round_up(input.y.rows, kLanes), constants)),
        weights_(Vector::Zero(constants_.rows())) {
    for (Index i = 0; i < input.y.rows; ++i) weights_[i] = input.weights[i];
  }

  [[nodiscard]] const Derived& derived() const { return static_cast<const Derived&>(*this); }

  // Blocks are fixed, so that the sum does not depend on the number of threads.
  Lanes sum_blocks(Cost row_cost, const std::function<Lanes(Range)>& block_loss) const {
    constexpr Index kBlockRows = 512;
    const Index rows = input_.y.rows;
    LaneVector sums(ceil_div(rows, kBlockRows));
    const Index threads = input_.context.threads_for(row_cost * real(rows * outputs()));
    input_.context.parallel_for(size_of(sums), threads, [&](Index block) {
      sums[block] = block_loss({block * kBlockRows, std::min(rows, (block + 1) * kBlockRows)});
    });
    return sum(sums);
  }

  Vector weights_;
};

}  // namespace riata
