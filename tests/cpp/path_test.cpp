#include <cmath>

#include "check.h"
#include "problems.h"

namespace {

using problems::Regression;
using problems::VectorXd;
using riata::Index;

// The fixed point of a proximal gradient step, which is a statement of optimality.
void expect_optimal(const Regression& problem, const riata::Path& path, double l1_ratio,
                    double lower) {
  for (const riata::Solution& solution : path) {
    EXPECT(solution.converged);
    const VectorXd coefficients = problems::dense_coefficients(solution, problem.x.cols());
    const Eigen::ArrayXd moved =
        (1 - (solution.alpha * (1 - l1_ratio))) * coefficients + problem.pull(solution);
    const Eigen::ArrayXd shrunk = moved.sign() * (moved.abs() - (solution.alpha * l1_ratio)).max(0);
    EXPECT((shrunk.max(lower) - coefficients.array()).abs().maxCoeff() < 1e-8);
  }
}

TEST(random_paths_are_optimal) {
  for (unsigned seed = 0; seed < 90; ++seed) {
    const Regression problem(seed, 2 + (seed * 7 % 61), 1 + (seed * 11 % 83),
                             seed % 4 == 0 ? 0.2 : 1);
    const bool bounded = seed % 7 < 2;
    const VectorXd lower = VectorXd::Constant(problem.x.cols(), bounded ? -0.1 : -INFINITY);
    const VectorXd alphas = (VectorXd(4) << 0.3, 0.0, 1e-5, 0.02).finished();
    riata::PathOptions options;
    options.l1_ratio = std::min(1.0, (seed % 5) / 3.0);
    options.alpha_count = 20;
    options.model.lower = problems::view_of(lower);
    if (seed % 11 < 5) options.alphas = problems::view_of(alphas);
    const auto paths = riata::fit_path(problem.data(static_cast<int>(seed % 3)), options);
    expect_optimal(problem, paths.front(), options.l1_ratio, lower[0]);
  }
}

TEST(concurrent_kernels_reach_the_optimum) {
  for (int storage = 0; storage < Regression::kStorages; ++storage) {
    const bool sparse = storage == 2;
    const Regression problem(1, sparse ? 900 : 300, sparse ? 1500 : 500, sparse ? 0.01 : 1.0);
    riata::PathOptions options;
    options.l1_ratio = 0.5;
    options.alpha_count = 10;
    options.eps = 0.05;
    options.execution.threads = 3;
    expect_optimal(problem, riata::fit_path(problem.data(storage), options).front(), 0.5,
                   -INFINITY);
  }
}

TEST(bad_input_throws_and_names_the_argument) {
  Regression problem(0, 10, 4);
  const auto fit = [&] { riata::fit_path(problem.data(0)); };
  problem.weights[2] = -1;
  EXPECT(check::throws<std::invalid_argument>(fit, "sample_weight is negative at row 2"));
  problem.weights[2] = 1;
  problem.x(4, 3) = NAN;
  EXPECT(check::throws<std::invalid_argument>(fit, "X contains NaN or infinity in column 3"));
  problem.y.resize(9);
  EXPECT(check::throws<std::invalid_argument>(fit, "y has 9 rows"));
  problem.y.setOnes(10);
  problem.indices[5] = 4;
  EXPECT(check::throws<std::invalid_argument>([&] { riata::fit_path(problem.data(2)); },
                                              "out of range"));
}

TEST(concurrent_fits_can_be_interrupted) {
  // Every column is the same memory. The Gram matrix would take many minutes.
  const VectorXd column = VectorXd::LinSpaced(2000000, 0, 1);
  const riata::DenseView<double> x{column.data(), column.size(), 2000, 1, 0};
  riata::PathOptions options;
  options.execution = {2, [] { return true; }};
  EXPECT(check::throws<riata::Interrupted>(
      [&] { riata::fit_path({x, riata::as_column(problems::view_of(column)), {}, {}}, options); }));
}

}  // namespace
