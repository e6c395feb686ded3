#include "riata/subsets.h"

#include "check.h"
#include "linear_algebra.h"

namespace problems {
namespace {

double mean_square_on(const Regression& problem, const std::vector<Index>& columns) {
  MatrixXd chosen(problem.x.rows(), columns.size());
  for (Index c = 0; c < chosen.cols(); ++c) chosen.col(c) = problem.x.col(columns[c]);
  const MatrixXd x = centred(chosen, problem.weights);
  const MatrixXd y = centred(problem.y, problem.weights);
  const MatrixXd fit = product(x, product(inverse(crossed(x, x)), crossed(x, y)));
  return (y - fit).squaredNorm() / problem.weights.sum();
}

TEST(the_best_subsets_are_those_of_enumeration) {
  constexpr Index kColumns = 7;
  for (unsigned seed = 0; seed < 4; ++seed) {
    Regression problem(seed, 25, kColumns);
    for (Index j = 1; j < kColumns; ++j) problem.x.col(j) += problem.x.col(j - 1);
    riata::SubsetOptions options;
    options.most_columns = kColumns;
    options.forced = {6};
    std::vector<double> least(kColumns, INFINITY);
    for (unsigned mask = 0; mask < 64; ++mask) {
      std::vector<Index> columns = options.forced;
      for (unsigned j = 0; j < 6; ++j) {
        if (((mask >> j) & 1U) != 0) columns.push_back(j);
      }
      double& best = least[columns.size() - 1];
      best = std::min(best, mean_square_on(problem, columns));
    }
    riata::Moments moments;
    moments.update(problem.data());
    options.exact = seed > 0;
    for (const riata::Subsets& found :
         {riata::best_subsets(problem.data(), options), riata::best_subsets(moments, options)}) {
      EXPECT(found.optimal == options.exact);
      for (Index k = 0; k < kColumns; ++k) {
        const double reached = mean_square_on(problem, found.columns.at(k));
        EXPECT(found.columns[k].back() == 6 && std::abs(found.mean_squares[k] - reached) < 1e-10);
        EXPECT(!options.exact || std::abs(reached - least[k]) < 1e-10);
      }
    }
  }
}

TEST(a_subset_search_rejects_bad_input) {
  const Regression problem(0, 90, 80);
  riata::SubsetOptions options;
  const auto search = [&] { riata::best_subsets(problem.data(), options); };
  options.most_columns = 81;
  EXPECT(check::rejects(search, "number of columns"));
  options.most_columns = 40;
  EXPECT(check::rejects(search, "an exact search"));
  options.forced = {80};
  EXPECT(check::rejects(search, "out of range"));
}

}  // namespace
}  // namespace problems
