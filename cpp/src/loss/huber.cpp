#include <cmath>

#include "base/checks.h"
#include "loss/loss.h"

namespace riata {
namespace {

class Huber final : public Loss {
 public:
  explicit Huber(const LossInput& input) : Loss(input), threshold_(input.family.threshold) {
    require(threshold_ > 0 && std::isfinite(threshold_), "threshold must be positive, not ",
            threshold_);
    check_y("huber", "finite", [](double /*y*/) { return true; });
  }

  Lanes evaluate(Predictors& values) const override {
    return sum_rows(values, [&](Index i) -> Lanes {
      const Lanes error = values[0][i] - y(i);
      const Lanes clipped = error.min(threshold_).max(-threshold_);
      values[0][i] = clipped;
      return clipped * (error - (clipped / 2));
    });
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    return diagonal_of([&](Index i, Index /*k*/) {
      return std::abs(linear(i, 0) - y(i)) <= threshold_ ? 1.0 : 0.0;
    });
  }

  // The weighted median, which no outlier can drag away.
  [[nodiscard]] Vector start(const Matrix& offset) const override {
    std::vector<std::pair<double, double>> sorted(input_.y.rows);
    for (Index i = 0; i < input_.y.rows; ++i) sorted[i] = {y(i) - offset(i, 0), input_.weights[i]};
    std::sort(sorted.begin(), sorted.end());
    auto median = sorted.begin();
    for (double below = median->second; below < 0.5 && median + 1 != sorted.end();
         below += median->second)
      ++median;
    return Vector::Constant(1, median->first);
  }

 private:
  double threshold_;
};

}  // namespace

std::unique_ptr<Loss> make_huber(const LossInput& input) { return std::make_unique<Huber>(input); }

}  // namespace riata
