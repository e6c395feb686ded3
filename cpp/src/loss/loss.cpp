#include "loss/loss.h"

#include "base/checks.h"

namespace riata {

Predictors<double> predictors_of(const Matrix& linear) {
  Predictors<double> values;
  for (const auto& column : linear.colwise()) values.emplace_back(column.begin(), column.end());
  return values;
}

void Loss::check_y(const char* family, const char* range,
                   const std::function<bool(double)>& is_valid) const {
  require(input_.y.cols == 1, "the ", family, " family takes one column of y, not ", input_.y.cols);
  for (Index i = 0; i < input_.y.rows; ++i) {
    require(is_valid(y(i)), "y must be ", range, " for the ", family, " family, but it is ", y(i),
            " at row ", i);
  }
}

void Loss::check_classes(const char* family, Index classes) const {
  require(classes >= 2, "the ", family, " family needs at least two classes");
  check_y(family, "the number of a class", [&](double label) {
    return label >= 0 && label < real(classes) && label == std::floor(label);
  });
}

double Loss::share_of_class(Index label) const {
  const double share = weighted_mean([&](Index i) { return y(i) == real(label) ? 1.0 : 0.0; });
  if (share > 0) return share;
  throw NoOptimum("no finite optimum exists: no row with a positive weight has class number " +
                  to_text(label));
}

std::unique_ptr<Loss> make_loss(const LossInput& input) {
  switch (input.family.kind) {
    case Family::kBinomial:
      return make_binomial(input);
    case Family::kMultinomial:
      return make_multinomial(input);
    case Family::kPoisson:
      return make_tweedie(input, 1.0, "poisson");
    case Family::kGamma:
      return make_tweedie(input, 2.0, "gamma");
    case Family::kTweedie:
      return make_tweedie(input, input.family.power, "tweedie");
    case Family::kHuber:
      return make_huber(input);
    case Family::kSquaredHinge:
      return make_squared_hinge(input);
    case Family::kCox:
      return make_cox(input);
    case Family::kGaussian:
      break;
  }
  reject("this needs a family other than the Gaussian");
}

std::vector<double> curvatures(const FamilyOptions& family, const DenseView<double>& y,
                               VectorView sample_weight, const DenseView<double>& linear) {
  check_data({linear, y, sample_weight, {}});
  const Context context({1, {}});
  const auto loss = make_loss({family, y, Weights(sample_weight, y.rows), context});
  require(linear.cols == loss->outputs(), "linear needs ", loss->outputs(), " columns");
  Matrix diagonal = loss->curvature(copy_of(linear)).diagonal;
  if (family.kind == Family::kMultinomial) {
    // The loss gives w p, and leaves -w p^2 to its coupling.
    const Vector weights = diagonal.rowwise().sum().cwiseMax(std::numeric_limits<double>::min());
    diagonal -= weights.cwiseInverse().asDiagonal() * diagonal.cwiseAbs2();
  }
  return {diagonal.data(), diagonal.data() + diagonal.size()};
}

std::vector<double> deviances(const FamilyOptions& family, const DenseView<double>& y,
                              VectorView sample_weight, const DenseView<double>& linear) {
  check_data({linear, y, sample_weight, {}});
  const Context context({1, {}});
  const auto loss = make_loss({family, y, Weights(sample_weight, y.rows), context});
  const Index outputs = loss->outputs();
  require(linear.cols % outputs == 0, "linear needs ", outputs, " columns for each fit");
  const double weight = sample_weight.empty() ? real(y.rows) : sum(sample_weight);
  std::vector<double> totals(linear.cols / outputs);
  Predictors<Lanes> values(outputs, LaneVector(y.rows, Lanes::Zero()));
  for (Index first = 0; first < size_of(totals); first += kLanes) {
    const Index count = std::min(kLanes, size_of(totals) - first);
    for (Index k = 0; k < outputs; ++k) {
      for (Index i = 0; i < y.rows; ++i) {
        for (Index lane = 0; lane < count; ++lane)
          values[k][i][lane] = linear(i, ((first + lane) * outputs) + k);
      }
    }
    const Lanes halves = loss->evaluate(values, 0);
    for (Index lane = 0; lane < count; ++lane) totals[first + lane] = 2 * weight * halves[lane];
  }
  return totals;
}

}  // namespace riata
