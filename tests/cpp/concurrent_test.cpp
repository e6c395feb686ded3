// All that uses threads. This file is also built under ThreadSanitizer.
#include <future>

#include "check.h"
#include "optimality.h"
#include "riata/moments.h"
#include "riata/predict.h"

namespace problems {
namespace {

template <class Work>
void expect_the_same_on_four_threads(const Work& work) {
  std::vector<std::future<std::vector<double>>> results(4);
  for (auto& result : results) result = std::async(std::launch::async, work);
  const std::vector<double> expected = work();
  for (auto& result : results) EXPECT(!expected.empty() && result.get() == expected);
}

TEST(threaded_kernels_reach_the_optimum) {
  for (const int storage : {0, 1, 3, 5, 6}) {
    const bool sparse = storage >= Storages::kFirstSparse;
    Regression problem(1, storage < 2 ? 2100 : 300, storage < 2 ? 100 : 1500,
                       sparse || storage == 1 ? 0.1 : 1.0);
    riata::PathOptions options;
    if (storage % 2 == 0) {
      options.family.kind = riata::Family::kBinomial;
      for (Index i = 0; i < problem.y.size(); ++i) problem.y(i) = problem.y(i) > 0 ? 1 : 0;
    }
    options.l1_ratio = 0.5;
    options.alpha_count = 4;
    options.eps = 0.3;
    options.execution.threads = 3;
    const Storages storages(problem.x);
    const auto paths = riata::fit_path(problem.data(storages.view(storage)), options);
    EXPECT(violation(problem, options, paths) < 1e-7);
  }
}

TEST(threads_may_fit_the_same_data) {
  const Regression problem(2, 4000, 80);
  riata::PathOptions options;
  options.alpha_count = 5;
  options.execution.threads = 2;
  expect_the_same_on_four_threads([&] {
    riata::Moments moments;
    moments.update(problem.data(), options.execution);
    std::vector<double> found = riata::fit_ridge(moments).at(0).solution.values;
    const auto paths = riata::fit_path(problem.data(), options);
    found.insert(found.end(), paths[0].back().values.begin(), paths[0].back().values.end());
    return found;
  });
}

TEST(threads_may_share_a_model) {
  const Regression problem(3, 20000, 40);
  riata::Solution solution;
  solution.columns = {0, 39};
  solution.values = {2.0, -1.0};
  const riata::score::Model model = riata::model_of(solution, 40);
  expect_the_same_on_four_threads([&] {
    std::vector<double> found(20000);
    riata::predict_linear(model, dense_view(problem.x), found.data(), {3, {}});
    for (Index i = 0; i < 20000; ++i) EXPECT(found[i] == (2 * problem.x(i, 0)) - problem.x(i, 39));
    found.push_back(model.predict(problem.x.data()));
    return found;
  });
}

TEST(fits_can_be_interrupted) {
  // Every column is the same memory. The Gram matrix would take many minutes.
  const VectorXd column = VectorXd::LinSpaced(1000000, 0, 1);
  const riata::DenseView<double> x{column.data(), column.size(), 2000, 1, 0};
  const riata::Data data{x, riata::as_column(view_of(column)), {}, {}};
  for (const int threads : {1, 2}) {
    riata::PathOptions path;
    riata::RidgeOptions ridge;
    ridge.execution = path.execution = {threads, [] { return true; }};
    EXPECT(check::throws<riata::Interrupted>([&] { riata::fit_path(data, path); }));
    EXPECT(check::throws<riata::Interrupted>([&] { riata::fit_ridge(data, ridge); }));
    EXPECT(
        check::throws<riata::Interrupted>([&] { riata::Moments().update(data, path.execution); }));
    path.family.kind = riata::Family::kPoisson;
    EXPECT(check::throws<riata::Interrupted>([&] { riata::fit_path(data, path); }));
  }
}

}  // namespace
}  // namespace problems
