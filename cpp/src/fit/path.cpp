#include "riata/path.h"

#include <algorithm>

#include "base/checks.h"
#include "fit/alpha_grid.h"
#include "fit/least_squares.h"

namespace riata {
namespace {

// Far more than any plot or search needs. It turns a slip into an error, and not a long wait.
constexpr Index kMostAlphas = 1000000;
// A single fit grows its working set a few times, with a check after each.
constexpr double kLeastChecks = 2.0;

void check_path_options(const PathOptions& options, Index columns, Index targets) {
  require(options.l1_ratio >= 0 && options.l1_ratio <= 1, "l1_ratio must be between 0 and 1, not ",
          options.l1_ratio);
  check_alphas(options.alphas);
  require(!options.alphas.empty() || (options.alpha_count > 0 && options.alpha_count <= kMostAlphas),
          "the number of alphas must be between 1 and ", kMostAlphas, ", not ", options.alpha_count);
  if (options.eps) {
    require(*options.eps > 0 && *options.eps <= 1, "eps must be above 0 and at most 1, not ",
            *options.eps);
  }
  check_model(options.model, columns);
  check_stopping(options.stopping);
  const DenseView<double>& start = options.warm_start;
  require(start.empty() || (start.rows == columns && start.cols == targets), "warm_start is ",
          start.rows, " x ", start.cols, ", but the coefficients are ", columns, " x ", targets);
  check_finite("warm_start", start);
}

Path fit_target(const LeastSquares& loss, Index target, const std::vector<double>& alphas,
                Vector start, const PathOptions& options, const Context& context) {
  Indices order = first_indices(size_of(alphas));
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return alphas[a] > alphas[b]; });
  std::vector<double> descending;
  for (const Index position : order) descending.push_back(alphas[position]);

  const Quadratic problem = loss.quadratic(target);
  if (!options.warm_start.empty()) {
    start = loss.to_variables(Vector::NullaryExpr(
        start.size(), [&](Index j) { return options.warm_start(j, target); }));
  }
  Path path(alphas.size());
  solve_path(problem, descending, start, options.stopping, context, [&](const PathPoint& point) {
    const double alpha = descending[point.position];
    Solution& solution = path[order[point.position]];
    solution = loss.to_solution(problem, target, alpha, point);
    solution.converged = solution.certificate <= options.stopping.tol;
    if (options.duality_gap) solution.duality_gap = loss.duality_gap(problem, target, alpha, point);
  });
  return path;
}

}  // namespace

std::vector<Path> fit_path(const Data& data, const PathOptions& options) {
  check_data(data);
  const Index columns = cols_of(data.x);
  const Index targets = data.y.cols;
  check_path_options(options, columns, targets);
  const Context context(options.execution);

  DenseView<double> y = data.y;
  Matrix shifted_y;
  if (!data.offset.empty()) {
    shifted_y = Matrix::NullaryExpr(y.rows, targets, [&](Index i, Index target) {
      return data.y(i, target) - data.offset(i, data.offset.cols > 1 ? target : 0);
    });
    y = {shifted_y.data(), y.rows, targets, 1, y.rows};
  }
  const Index count = options.alphas.empty() ? options.alpha_count : options.alphas.size;
  const double checks = real(targets) * (kLeastChecks + real(ceil_div(count, kLanes)));
  const auto design = make_design(
      data.x, {y, Weights(data.sample_weight, y.rows), options.model.fit_intercept, checks}, context);
  const LeastSquares loss(design->gram(), design->moments(), options.model, options.l1_ratio);

  // Threads go to the targets, which have more work each than any one product.
  const Cost path_cost = real(count) * real(columns) * real(std::min(columns, y.rows));
  const Index threads = context.threads_for(real(targets) * path_cost);
  std::vector<Vector> starts(targets, Vector::Zero(columns));
  std::vector<double> alphas(options.alphas.data, options.alphas.data + options.alphas.size);
  if (alphas.empty()) {
    std::vector<AlphaRange> ranges(targets);
    context.parallel_for(targets, threads, [&](Index target) {
      const Quadratic problem = loss.quadratic(target);
      NullFit null_fit = fit_unpenalized(problem, options.stopping, context);
      ranges[target] = alpha_range(problem, null_fit);
      starts[target] = std::move(null_fit.x);
    });
    alphas = alpha_grid(ranges, count, options.eps);
  }

  std::vector<Path> paths(targets);
  context.parallel_for(targets, threads, [&](Index target) {
    paths[target] = fit_target(loss, target, alphas, std::move(starts[target]), options, context);
  });
  return paths;
}

}  // namespace riata
