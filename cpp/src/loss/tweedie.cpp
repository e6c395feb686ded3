#include <cmath>

#include "base/checks.h"
#include "loss/row_loss.h"

namespace riata {
namespace {

// With a = 2 - power and b = 1 - power, the gradient is exp(a e) - y exp(b e). It is computed from
// the gap e - log y, so that a large y with a close fit loses no digits.
class Tweedie final : public RowLoss<Tweedie> {
 public:
  Tweedie(const LossInput& input, double power, const char* name)
      : RowLoss(input, 3), a_(2 - power), b_(1 - power) {
    require(power >= 1 && power <= 2, "power must be between 1 and 2, not ", power);
    check_y(name, a_ > 0 ? "zero or more" : "positive",
            [&](double y) { return y > 0 || (y == 0 && a_ > 0); });
    for (Index i = 0; i < input.y.rows; ++i) constants_(i, kLogY) = y(i);
    auto logs = constants_.col(kLogY).array();
    constants_.col(kIsPositive) = (logs > 0).cast<double>();
    logs = Eigen::ArrayXd((logs > 0).select(logs, 1.0)).log();
    // A y that is nothing beside the others would put its gap out of the range of exp.
    constexpr double kNegligibleExponent = 200.0;
    if (a_ > 0) {
      const double largest = logs.head(input.y.rows).maxCoeff();
      logs = (constants_.col(kIsPositive).array() > 0)
                 .select(logs.max(std::min(largest, 0.0) - (kNegligibleExponent / a_)), 0.0);
    }
    constants_.col(kSize) = (a_ * constants_.col(kLogY).array()).exp();
  }

  template <class Constant, class Linear>
  [[nodiscard]] Batch row_loss(const Constant& constant, const Linear& linear) const {
    const Batch gap = linear(0) - constant(kLogY);
    const Batch& is_positive = constant(kIsPositive);
    const Batch& size = constant(kSize);
    if (b_ == 0) {
      linear(0) = size * (exp_of(gap) - is_positive);
      return linear(0) - (size * is_positive * gap);
    }
    const Batch falling = is_positive * (exp_of(b_ * gap) - 1);
    if (a_ == 0) {
      linear(0) = -falling;
      return gap + falling;
    }
    const Batch rising = exp_of(a_ * gap) - is_positive;
    linear(0) = size * (rising - falling);
    return size * ((rising * (1 / a_)) - (falling * (1 / b_)));
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    const auto power_of = [&](double rate) -> Eigen::ArrayXd {
      return (rate * (linear.col(0) - constants_.col(kLogY).head(linear.rows())))
          .array()
          .min(kLargestExponent)
          .exp();
    };
    const Eigen::ArrayXd rising = a_ * power_of(a_);
    const Eigen::ArrayXd falling = b_ * power_of(b_);
    return diagonal_of([&](Index i, Index /*k*/) {
      return constants_(i, kSize) * (rising[i] - (y(i) > 0 ? falling[i] : 0.0));
    });
  }

  [[nodiscard]] Vector start(const Matrix& offset) const override {
    const double centre = weighted_mean([&](Index i) { return offset(i, 0); });
    const auto power_of = [&](Index i, double rate) {
      return std::exp(std::min(rate * (offset(i, 0) - centre), kLargestExponent));
    };
    const double observed = weighted_mean([&](Index i) { return y(i) * power_of(i, b_); });
    if (observed == 0) throw NoOptimum("no finite optimum exists: y is zero in every row");
    const double expected = weighted_mean([&](Index i) { return power_of(i, a_); });
    return Vector::Constant(1, std::log(observed) - std::log(expected) - centre);
  }

  [[nodiscard]] const char* cause_of_divergence() const override {
    return a_ > 0 ? "single out rows where y is always zero" : nullptr;
  }

 private:
  // The constants. The size is y^a. Where y is zero, the last two are those of y = 1.
  enum : std::uint8_t { kIsPositive, kLogY, kSize };
  static constexpr double kLargestExponent = 500.0;

  double a_;
  double b_;
};

}  // namespace

std::unique_ptr<Loss> make_tweedie(const LossInput& input, double power, const char* name) {
  return std::make_unique<Tweedie>(input, power, name);
}

}  // namespace riata
