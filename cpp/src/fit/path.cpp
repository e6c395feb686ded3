#include "riata/path.h"

#include <algorithm>

#include "base/checks.h"
#include "fit/alpha_grid.h"
#include "fit/glm.h"
#include "fit/least_squares.h"
#include "fit/strands.h"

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
  require(
      !options.alphas.empty() || (options.alpha_count > 0 && options.alpha_count <= kMostAlphas),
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

// The engine works on G, which squares the condition number. Without an l1 term the support is
// everything, so the ridge solver takes over where that loses digits or where G is too large.
bool needs_ridge_solver(const Quadratic& problem, double alpha, double l1_ratio,
                        const Source& source) {
  constexpr double kLeastSafeRidge = 1e-6;
  if (alpha == 0) return true;
  if (l1_ratio > 0) return false;
  bool is_bounded = false;
  for (Index j = 0; j < problem.spread.size(); ++j) {
    const CoordinatePenalty& penalty = problem.penalty[j];
    if (penalty.is_pinned()) continue;
    if (alpha * penalty.l2 < kLeastSafeRidge * problem.spread[j] * problem.spread[j]) return true;
    is_bounded = is_bounded || penalty.bounds.is_finite();
  }
  return source.has_rows() && real(problem.spread.size()) > source.rows() && !is_bounded;
}

// Fits the alphas at the positions in `order`.
Path fit_by_engine(const LeastSquares& loss, Index target, const std::vector<double>& alphas,
                   Indices order, Vector start, const PathOptions& options,
                   const Context& context) {
  const std::vector<double> descending = sort_descending(alphas, order);
  const Quadratic problem = loss.quadratic(target);
  if (!options.warm_start.empty())
    start = loss.parameters().to_variables(options.warm_start, target);
  Path path(alphas.size());
  // Otherwise each strand would compute the same entries of G.
  const Cost pass = problem.gram.whole() ? real(start.size()) * real(start.size()) : kInfinity;
  in_strands(
      descending, strand_count(size_of(order), pass, context), context,
      [&](const std::vector<double>& strand, const auto& position_of) {
        solve_path(problem, strand, start, options.stopping, context, [&](const PathPoint& point) {
          path[order[position_of(point.position)]] =
              loss.to_solution(problem, target, strand[point.position], point, options.duality_gap);
        });
      });
  return path;
}

Index alpha_count(const PathOptions& options) {
  return options.alphas.empty() ? options.alpha_count : options.alphas.size;
}

std::vector<Path> fit_source(Source& source, const PathOptions& options, const Context& context) {
  const LeastSquares loss(source, options.model, options.l1_ratio);
  const Index columns = source.moments().x_mean.size();
  const Index targets = loss.targets();
  const Index count = alpha_count(options);

  // Threads go to the targets, which have more work each than any one product.
  const Cost path_cost = real(count) * real(columns) * std::min(real(columns), source.rows());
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

  Indices by_engine;
  Indices by_ridge;
  const Quadratic first = loss.quadratic(0);
  for (Index a = 0; a < count; ++a) {
    const bool ridge = needs_ridge_solver(first, alphas[a], options.l1_ratio, source);
    (ridge ? by_ridge : by_engine).push_back(a);
  }
  std::vector<Path> paths(targets);
  context.parallel_for(targets, threads, [&](Index target) {
    paths[target] =
        fit_by_engine(loss, target, alphas, by_engine, std::move(starts[target]), options, context);
  });
  if (!by_ridge.empty()) {
    RidgeSolver solver(loss.ridge_problem(source.design(), nullptr), {}, options.stopping, context);
    for (const Index a : by_ridge) {
      for (Index target = 0; target < targets; ++target) {
        const Quadratic problem = loss.quadratic(target);
        paths[target][a] =
            loss.to_solution(problem, target, alphas[a], solver.solve(problem, target, alphas[a]),
                             options.duality_gap);
      }
    }
  }
  for (Path& path : paths) {
    for (Solution& solution : path)
      solution.converged = solution.certificate <= options.stopping.tol;
  }
  return paths;
}

}  // namespace

std::vector<Path> fit_path(const Data& data, const PathOptions& options) {
  check_data(data);
  const Context context(options.execution);
  if (options.family.kind != Family::kGaussian) {
    const auto loss =
        make_loss({options.family, data.y, Weights(data.sample_weight, data.y.rows), context});
    check_path_options(options, cols_of(data.x), loss->outputs());
    return fit_glm_path(data, *loss, options, context);
  }
  check_path_options(options, cols_of(data.x), data.y.cols);
  const double checks =
      real(data.y.cols) * (kLeastChecks + real(ceil_div(alpha_count(options), kLanes)));
  Source source(data, options.model.fit_intercept, checks, context);
  return fit_source(source, options, context);
}

std::vector<Path> fit_path(const Moments& moments, const PathOptions& options) {
  check_moments(moments);
  require(options.family.kind == Family::kGaussian,
          "only the Gaussian family can be fitted to moments");
  check_path_options(options, moments.columns, moments.targets);
  const Context context(options.execution);
  Source source(moments, options.model.fit_intercept, context);
  return fit_source(source, options, context);
}

}  // namespace riata
