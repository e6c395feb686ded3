#include <cmath>

#include "loss/row_loss.h"

namespace riata {
namespace {

class Multinomial final : public RowLoss<Multinomial> {
 public:
  explicit Multinomial(const LossInput& input) : RowLoss(input, 1) {
    check_classes("multinomial", input.family.classes);
    for (Index i = 0; i < input.y.rows; ++i) constants_(i, 0) = y(i);
  }

  [[nodiscard]] Index outputs() const override { return input_.family.classes; }

  // The other classes are summed apart, so that a confident row keeps all its digits.
  template <class Constant, class Linear>
  [[nodiscard]] Batch row_loss(const Constant& constant, const Linear& linear) const {
    const auto is_other = [&](Index k) { return (constant(0) - real(k)).abs().min(1.0); };
    Batch largest = Batch::Constant(-kInfinity);
    Batch own = Batch::Zero();
    for (Index k = 0; k < outputs(); ++k) {
      largest = largest.max(linear(k));
      own += (1 - is_other(k)) * linear(k);
    }
    Batch own_odds = Batch::Zero();
    Batch others = Batch::Zero();
    for (Index k = 0; k < outputs(); ++k) {
      const Batch odds = exp_of(linear(k) - largest);
      linear(k) = is_other(k) * odds;
      own_odds += odds - linear(k);
      others += linear(k);
    }
    const Batch inverse_total = (own_odds + others).inverse();
    for (Index k = 0; k < outputs(); ++k) {
      linear(k) = (linear(k) - ((1 - is_other(k)) * others)) * inverse_total;
    }
    return log1p_of((own_odds - 1) + others) + (largest - own);
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    Matrix shares = (linear.colwise() - linear.rowwise().maxCoeff()).array().exp();
    shares = shares.rowwise().sum().cwiseInverse().eval().asDiagonal() * shares;
    Curvature result = diagonal_of([&](Index i, Index k) { return shares(i, k); });
    result.coupling.emplace(
        [shares, weighted = result.diagonal](const auto& input, auto& output, Index first) {
          using Value = std::decay_t<decltype(input[0][0])>;
          for (Index i = 0; i < size_of(input[0]); ++i) {
            auto mean = filled<Value>(0.0);
            for (Index k = 0; k < shares.cols(); ++k) mean += shares(first + i, k) * input[k][i];
            for (Index k = 0; k < shares.cols(); ++k) output[k][i] -= weighted(first + i, k) * mean;
          }
        });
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
