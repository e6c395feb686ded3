#include "riata/ridge.h"

#include "check.h"
#include "linear_algebra.h"
#include "optimality.h"

namespace problems {
namespace {

MatrixXd differences(Index size) {
  MatrixXd gamma = MatrixXd::Identity(size - 1, size);
  for (Index i = 0; i + 1 < size; ++i) gamma(i, i + 1) = -1;
  return gamma;
}

TEST(ridge_solves_the_normal_equations) {
  for (const Index p : {7, 45}) {
    const Regression problem(1, 30, p, 0.6);
    const MatrixXd x = centred(problem.x, problem.weights);
    const MatrixXd resolvent = inverse(crossed(x, x) + 0.7 * MatrixXd::Identity(p, p));
    const MatrixXd expected = product(resolvent, crossed(x, centred(problem.y, problem.weights)));
    const MatrixXd residuals = problem.y - product(problem.x, expected);
    const double intercept = crossed(problem.weights, residuals)(0) / problem.weights.sum();
    const Storages storages(problem.x);
    riata::RidgeOptions options;
    options.alphas = {0.7};
    for (int storage = 0; storage < Storages::kCount; ++storage) {
      const auto fit = riata::fit_ridge(problem.data(storages.view(storage)), options).at(0);
      EXPECT(fit.solution.converged && distance(fit.solution, expected) < 1e-8);
      EXPECT(std::abs(fit.solution.intercept - intercept) < 1e-8);
      EXPECT(std::abs(fit.effective_df - (p - (0.7 * resolvent.trace()))) < 1e-8);
    }
  }
}

TEST(ridge_gives_the_posterior_covariance) {
  Regression problem(2, 40, 5);
  problem.weights.setOnes();
  riata::RidgeOptions options;
  options.covariance = true;
  const riata::RidgeFit fit = riata::fit_ridge(problem.data(), options).at(0);
  const MatrixXd x = centred(problem.x, problem.weights);
  const MatrixXd resolvent = inverse(crossed(x, x) + MatrixXd::Identity(5, 5));
  EXPECT(fit.noise_variance > 0);
  for (Index i = 0; i < 25; ++i) {
    EXPECT(std::abs(fit.covariance.at(i) - (fit.noise_variance * resolvent(i))) < 1e-12);
  }
}

TEST(bounded_ridge_is_optimal) {
  for (const Index p : {8, 50}) {
    const Regression problem(3, 30, p);
    const VectorXd lower = VectorXd::Zero(p);
    const VectorXd prior = VectorXd::LinSpaced(p, -0.5, 0.5);
    riata::RidgeOptions options;
    options.model.lower = view_of(lower);
    options.model.prior_mean = view_of(prior);
    options.model.standardize = true;
    riata::Solution solution = riata::fit_ridge(problem.data(), options).at(0).solution;
    riata::PathOptions as_path;
    as_path.l1_ratio = 0;
    as_path.model = options.model;
    solution.alpha = 1 / problem.weights.sum();
    EXPECT(violation(problem, as_path, {{solution}}) < 1e-8);
  }
}

TEST(tikhonov_solves_the_normal_equations) {
  for (const Index rows : {8, 40}) {
    const Regression problem(4, rows, 15);
    const MatrixXd gamma = differences(15);
    const MatrixXd penalty = 2.5 * crossed(gamma, gamma);
    const VectorXd x0 = VectorXd::LinSpaced(15, 0, 3);
    const MatrixXd expected = product(inverse(crossed(problem.x, problem.x) + penalty),
                                      crossed(problem.x, problem.y) + product(penalty, x0));
    const Storages matrices(problem.x);
    const Storages gammas(gamma);
    riata::TikhonovOptions options;
    options.alpha = 2.5;
    options.x0 = view_of(x0);
    for (int pair = 0; pair < Storages::kCount * Storages::kCount; ++pair) {
      options.gamma = gammas.view(pair / Storages::kCount);
      const auto found =
          riata::tikhonov(matrices.view(pair % Storages::kCount), dense_view(problem.y), options);
      EXPECT(found.at(0).intercept == 0 && distance(found[0], expected) < 1e-8);
    }
  }
}

TEST(tikhonov_without_a_penalty_has_the_least_norm) {
  const Regression problem(5, 6, 20);
  const MatrixXd rows = problem.x.transpose();
  const MatrixXd expected = product(rows, product(inverse(crossed(rows, rows)), problem.y));
  riata::TikhonovOptions options;
  options.alpha = 0;
  const auto found = riata::tikhonov(dense_view(problem.x), dense_view(problem.y), options);
  EXPECT(distance(found.at(0), expected) < 1e-10);
}

TEST(ridge_and_tikhonov_reject_bad_input) {
  const Regression problem(6, 9, 10);
  const MatrixXd gamma = differences(10);
  const MatrixXd narrow = differences(4);
  riata::RidgeOptions options;
  const auto fit = [&] { riata::fit_ridge(problem.data(), options); };
  options.alphas = {-1.0};
  EXPECT(check::rejects(fit, "alpha must be"));
  options.alphas = {};
  EXPECT(check::rejects(fit, "alpha has 0 values"));
  options.alphas = {1.0};
  options.gamma = dense_view(narrow);
  EXPECT(check::rejects(fit, "gamma has 4 columns"));

  riata::TikhonovOptions singular;
  singular.gamma = dense_view(gamma);
  EXPECT(check::rejects([&] { riata::tikhonov(dense_view(gamma), dense_view(narrow)); },
                        "b has 3 rows"));
  EXPECT(
      check::rejects([&] { riata::tikhonov(dense_view(gamma), dense_view(problem.y), singular); },
                     "common null vector"));
}

}  // namespace
}  // namespace problems
