#include <cmath>

#include "check.h"
#include "optimality.h"

namespace problems {
namespace {

using riata::Family;

TEST(an_orthogonal_lasso_is_a_soft_threshold) {
  Regression problem(0, 6, 6);
  problem.x.setIdentity();
  problem.weights.resize(0);
  riata::PathOptions options;
  options.model.fit_intercept = false;
  options.alpha_count = 9;
  const riata::Path path = riata::fit_path(problem.data(), options).at(0);
  EXPECT(std::abs((6 * path.at(0).alpha) - problem.y.cwiseAbs().maxCoeff()) < 1e-12);
  for (const riata::Solution& solution : path) {
    const VectorXd found = dense_coefficients(solution, 6);
    for (Index j = 0; j < 6; ++j) {
      const double size = std::max(std::abs(problem.y(j)) - (6 * solution.alpha), 0.0);
      EXPECT(std::abs(found[j] - std::copysign(size, problem.y(j))) < 1e-12);
    }
  }
}

TEST(two_groups_are_fitted_to_their_means) {
  Regression problem(0, 8, 1);
  problem.x << 0, 0, 0, 0, 1, 1, 1, 1;
  problem.y << 1, 0, 0, 0, 1, 1, 1, 0;
  problem.weights.resize(0);
  const double zero = 0.0;
  const auto expect_fit = [&](Family family, double intercept, double coefficient) {
    riata::PathOptions options;
    options.family.kind = family;
    options.alphas = {&zero, 1};
    const riata::Solution solution = riata::fit_path(problem.data(), options).at(0).at(0);
    EXPECT(std::abs(solution.intercept - intercept) < 1e-8);
    EXPECT(std::abs(solution.values.at(0) - coefficient) < 1e-8);
  };
  expect_fit(Family::kGaussian, 0.25, 0.5);
  expect_fit(Family::kBinomial, std::log(1.0 / 3), std::log(9.0));
  expect_fit(Family::kPoisson, std::log(0.25), std::log(3.0));
  expect_fit(Family::kTweedie, std::log(0.25), std::log(3.0));
  problem.y.array() += 1;
  expect_fit(Family::kGamma, std::log(1.25), std::log(1.75 / 1.25));
}

TEST(the_optimality_check_notices_a_wrong_solution) {
  const Regression problem(0, 30, 5);
  std::vector<riata::Path> paths = riata::fit_path(problem.data());
  EXPECT(violation(problem, {}, paths) < 1e-8);
  paths[0].back().values.at(0) += 1e-5;
  EXPECT(violation(problem, {}, paths) > 1e-6);
}

TEST(separable_classes_have_no_optimum) {
  Regression problem(0, 20, 2);
  for (Index i = 0; i < 20; ++i) problem.y(i) = problem.x(i, 1) > 0 ? 1 : 0;
  const double zero = 0.0;
  riata::PathOptions options;
  options.family.kind = Family::kBinomial;
  options.alphas = {&zero, 1};
  EXPECT(check::throws<riata::NoOptimum>([&] { riata::fit_path(problem.data(), options); }));
}

TEST(bad_data_throws_and_names_the_argument) {
  Regression problem(0, 10, 4);
  const auto fit = [&] { riata::fit_path(problem.data()); };
  problem.weights[2] = -1;
  EXPECT(check::rejects(fit, "sample_weight is negative at row 2"));
  problem.weights[2] = 1;
  const Compressed<double, std::int32_t> sparse(problem.x, true);
  auto narrowed = sparse.view();
  narrowed.cols = 3;
  EXPECT(check::rejects([&] { riata::fit_path(problem.data(narrowed)); }, "out of range"));
  problem.x(4, 3) = NAN;
  const Storages storages(problem.x);
  for (int storage = 0; storage < Storages::kCount; ++storage) {
    EXPECT(check::rejects([&] { riata::fit_path(problem.data(storages.view(storage))); },
                          "X contains NaN or infinity in column 3"));
  }
  problem.y.resize(9, 1);
  EXPECT(check::rejects(fit, "y has 9 rows"));
  EXPECT(check::rejects([] { riata::fit_path(riata::Data{}); }, "X is empty"));
}

TEST(bad_options_throw_and_name_the_argument) {
  const Regression problem(0, 10, 4);
  const VectorXd negative = VectorXd::Constant(4, -1.0);
  riata::PathOptions options;
  const auto rejected = [&](const char* part) {
    const riata::PathOptions bad = std::exchange(options, {});
    return check::rejects([&] { riata::fit_path(problem.data(), bad); }, part);
  };
  options.l1_ratio = NAN;
  EXPECT(rejected("l1_ratio"));
  options.alphas = view_of(negative);
  EXPECT(rejected("alpha must be"));
  options.alpha_count = 0;
  EXPECT(rejected("number of alphas"));
  options.model.penalty_factor = view_of(negative);
  EXPECT(rejected("penalty_factor is negative"));
  options.model.lower = {negative.data(), 3};
  EXPECT(rejected("lower has 3 entries"));
  options.warm_start = dense_view(problem.x);
  EXPECT(rejected("warm_start is 10 x 4"));
  options.stopping.tol = 0;
  EXPECT(rejected("tol"));
  options.execution.threads = -1;
  EXPECT(rejected("threads"));
  for (const Family family : {Family::kBinomial, Family::kMultinomial, Family::kPoisson,
                              Family::kGamma, Family::kTweedie, Family::kSquaredHinge}) {
    options.family.kind = family;
    EXPECT(rejected("y must be"));
  }
  options.family.kind = Family::kCox;
  EXPECT(rejected("columns"));
}

}  // namespace
}  // namespace problems
