#include "riata/moments.h"

#include "check.h"
#include "linear_algebra.h"
#include "optimality.h"

namespace problems {
namespace {

riata::Moments moments_of_rows(const Regression& problem, Index first, Index count) {
  riata::Moments moments;
  moments.update(
      {riata::DenseView<double>{&problem.x(first, 0), count, problem.x.cols(), 1, problem.x.rows()},
       riata::as_column({&problem.y(first), count}),
       {&problem.weights[first], count},
       {}});
  return moments;
}

void expect_moments(const riata::Moments& moments, const Regression& problem) {
  const Index p = problem.x.cols();
  MatrixXd both(problem.x.rows(), p + 1);
  both.leftCols(p) = problem.x;
  both.rightCols(1) = problem.y;
  const double weight = problem.weights.sum();
  const MatrixXd means = crossed(problem.weights, both);
  const MatrixXd sums = crossed(centred(both, problem.weights), centred(both, problem.weights));
  EXPECT(std::abs(moments.weight - weight) < 1e-12 * weight);
  EXPECT(std::abs(moments.y_variance.at(0) - (sums(p, p) / weight)) < 1e-12);
  for (Index i = 0; i <= p; ++i) {
    EXPECT(std::abs(moments.mean.at(i) - (means(i) / weight)) < 1e-12);
    for (Index j = 0; j <= std::min(i, p - 1); ++j) {
      EXPECT(std::abs(moments.covariance.at(i + (j * (p + 1))) - (sums(i, j) / weight)) < 1e-12);
    }
  }
}

TEST(merged_moments_are_those_of_all_rows) {
  const Regression problem(0, 60, 9);
  riata::Moments moments;
  moments.merge(moments_of_rows(problem, 41, 19));
  moments.merge(moments_of_rows(problem, 0, 1));
  moments.merge({});
  moments.merge(moments_of_rows(problem, 1, 40));
  expect_moments(moments, problem);
  EXPECT(violation(problem, {}, riata::fit_path(moments)) < 1e-8);
  const riata::Solution on_rows = riata::fit_ridge(problem.data()).at(0).solution;
  EXPECT(distance(riata::fit_ridge(moments).at(0).solution, dense_coefficients(on_rows, 9)) < 1e-9);
}

TEST(each_group_gets_its_own_moments) {
  const Regression problem(1, 70, 11, 0.4);
  std::vector<std::int32_t> groups(70);
  for (int i = 0; i < 70; ++i) groups[i] = i % 3;
  const Storages storages(problem.x);
  for (int storage = 0; storage < Storages::kCount; ++storage) {
    const auto found =
        riata::moments_by_group(problem.data(storages.view(storage)), groups.data(), 3);
    Regression group = problem;
    for (int i = 0; i < 70; ++i) group.weights[i] *= groups[i] == storage % 3 ? 1 : 0;
    expect_moments(found.at(storage % 3), group);
  }
  EXPECT(check::rejects([&] { riata::moments_by_group(problem.data(), groups.data(), 2); },
                        "groups is out of range"));
}

TEST(a_failed_update_changes_nothing) {
  const Regression problem(2, 20, 4);
  riata::Moments moments = moments_of_rows(problem, 0, 20);
  Regression spoiled = problem;
  spoiled.x(19, 2) = INFINITY;
  spoiled.weights.setOnes();
  EXPECT(check::rejects([&] { moments.update(spoiled.data()); }, "column 2"));
  EXPECT(check::rejects([&] { moments.update(Regression(3, 20, 5).data()); }, "X has 5 columns"));
  expect_moments(moments, problem);
  EXPECT(check::rejects([] { riata::fit_path(riata::Moments{}); }));
}

}  // namespace
}  // namespace problems
