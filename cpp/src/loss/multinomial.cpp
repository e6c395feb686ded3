#include <cmath>

#include "loss/loss.h"

namespace riata {
namespace {

class Multinomial final : public Loss {
 public:
  explicit Multinomial(const LossInput& input) : Loss(input) {
    check_classes("multinomial", outputs());
  }

  [[nodiscard]] Index outputs() const override { return input_.family.classes; }

  // The other classes are summed apart, so that a confident row keeps all its digits.
  Lanes evaluate(Predictors& values) const override {
    return sum_rows(values, [&](Index i) -> Lanes {
      const auto label = static_cast<Index>(y(i));
      const Lanes own = values[label][i];
      Lanes largest = own;
      for (const LaneVector& linear : values) largest = largest.max(linear[i]);
      Lanes others = Lanes::Zero();
      for (Index k = 0; k < outputs(); ++k) {
        values[k][i] = exp_of(values[k][i] - largest);
        if (k != label) others += values[k][i];
      }
      const Lanes excess = (values[label][i] - 1) + others;
      const Lanes inverse_total = (values[label][i] + others).inverse();
      values[label][i] = -others;
      for (LaneVector& gradient : values) gradient[i] *= inverse_total;
      return log1p_of(excess) + (largest - own);
    });
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    Matrix shares = (linear.colwise() - linear.rowwise().maxCoeff()).array().exp();
    shares = shares.rowwise().sum().cwiseInverse().eval().asDiagonal() * shares;
    Curvature result = diagonal_of([&](Index i, Index k) { return shares(i, k); });
    result.coupling = [shares, weighted = result.diagonal](const Predictors& input,
                                                           Predictors& output) {
      for (Index i = 0; i < shares.rows(); ++i) {
        Lanes mean = Lanes::Zero();
        for (Index k = 0; k < shares.cols(); ++k) mean += shares(i, k) * input[k][i];
        for (Index k = 0; k < shares.cols(); ++k) output[k][i] = weighted(i, k) * mean;
      }
    };
    return result;
  }

  [[nodiscard]] Vector start(const Matrix& offset) const override {
    return Vector::NullaryExpr(outputs(), [&](Index k) {
      return std::log(share_of_class(k)) - weighted_mean([&](Index i) { return offset(i, k); });
    });
  }

  [[nodiscard]] const char* cause_of_divergence() const override { return "separate the classes"; }
};

}  // namespace

std::unique_ptr<Loss> make_multinomial(const LossInput& input) {
  return std::make_unique<Multinomial>(input);
}

}  // namespace riata
