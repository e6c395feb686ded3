#include "riata/ridge.h"

#include <algorithm>

#include "base/checks.h"
#include "fit/least_squares.h"
#include "fit/source.h"

namespace riata {
namespace {

void check_ridge_options(const RidgeOptions& options, Index columns, Index targets) {
  const Index count = size_of(options.alphas);
  require(count == 1 || count == targets, "alpha has ", count, " values, but y has ", targets,
          " columns");
  check_alphas({options.alphas.data(), count});
  check_model(options.model, columns);
  check_stopping(options.stopping);
  if (!options.gamma) return;
  require(cols_of(*options.gamma) == columns, "gamma has ", cols_of(*options.gamma),
          " columns, but there are ", columns, " coefficients");
  require(rows_of(*options.gamma) > 0, "gamma has no rows");
}

// A direct solve needs all of G, and an iterative one on sparse data some hundreds of products.
double expected_products(const MatrixView& x) {
  constexpr double kSparseProducts = 4.0;
  if (!std::holds_alternative<DenseView<double>>(x) &&
      !std::holds_alternative<DenseView<float>>(x)) {
    return kSparseProducts;
  }
  return cols_of(x) <= std::min(rows_of(x), kLargestFactor) ? kInfinity : 0.0;
}

bool allows_rough(const RidgeOptions& options, Index targets) {
  return targets == 1 && options.alphas[0] > 0 && !options.gamma && !options.covariance &&
         options.model.lower.empty() && options.model.upper.empty();
}

// sigma^2 (X'WX + alpha R'R)^-1.
void add_covariance(const Source& source, const RidgeProblem& problem, const RidgeFactor& factor,
                    const RidgeSolution& solution, bool fit_intercept, const Context& context,
                    RidgeFit& fit) {
  require(factor.has_full_rank(),
          "there is no covariance matrix, because the columns of X are "
          "collinear and the penalty does not tell them apart");
  const double weight = source.total_weight();
  const double residual_df =
      std::max(weight, source.rows()) - fit.effective_df - (fit_intercept ? 1.0 : 0.0);
  require(residual_df > 0 && solution.residuals,
          "there is no covariance matrix, because no degrees of freedom are left for the noise");
  fit.noise_variance =
      weight * solution.residuals.value_or(ResidualSums{}).mean_square / residual_df;

  const Index p = solution.x.size();
  const double scale = fit.noise_variance / weight;
  fit.covariance.resize(p * p);
  Eigen::Map<Matrix> covariance(fit.covariance.data(), p, p);
  const Vector prior_precision = fit.solution.alpha * problem.penalty_diagonal() / weight;
  context.parallel_for(p, context.threads_for(real(p) * real(p) * real(p)), [&](Index j) {
    context.poll();
    covariance.col(j) = scale * factor.solve(Vector::Unit(p, j));
    // The data say nothing about a constant column, so its prior stands.
    if (covariance(j, j) == 0 && prior_precision[j] > 0)
      covariance(j, j) = scale / prior_precision[j];
  });
  if (!fit_intercept) return;
  const Vector& mean = source.moments().x_mean;
  fit.intercept_variance = scale + mean.dot(covariance * mean);
}

std::vector<RidgeFit> fit_source(Source& source, const RidgeOptions& options, bool must_be_unique,
                                 const Context& context) {
  std::unique_ptr<Design> gamma;
  const double zero = 0.0;
  if (options.gamma) {
    const Index rows = rows_of(*options.gamma);
    gamma = make_design(*options.gamma,
                        {{&zero, rows, 1, 0, 0},
                         Weights({}, rows),
                         false,
                         expected_products(*options.gamma),
                         "gamma"},
                        context);
  }
  const LeastSquares loss(source, options.model, 0.0);
  const RidgeProblem problem = loss.ridge_problem(source.design(), gamma.get());
  require(!options.covariance || !problem.is_bounded(),
          "a covariance matrix needs a fit without bounds");
  RidgeSolver solver(problem,
                     {options.effective_df || options.covariance, options.covariance,
                      allows_rough(options, loss.targets())},
                     options.stopping, context);

  // Targets with the same alpha follow each other, and so share a factorization.
  const auto alpha_of = [&](Index target) {
    return options.alphas[options.alphas.size() > 1 ? target : 0];
  };
  Indices order = first_indices(loss.targets());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return alpha_of(a) > alpha_of(b); });
  std::vector<RidgeFit> fits(order.size());
  for (const Index target : order) {
    const double alpha = alpha_of(target);
    const Quadratic quadratic = loss.quadratic(target);
    const RidgeSolution solution = solver.solve(quadratic, target, alpha / source.total_weight());
    require(solution.unique || !must_be_unique || alpha == 0,
            "A and gamma have a common null vector, to working precision at alpha = ", alpha,
            ", so the solution is not unique");
    RidgeFit& fit = fits[target];
    fit.solution = loss.to_solution(quadratic, target, alpha, solution, false);
    fit.solution.converged = solution.certificate <= options.stopping.tol;
    fit.effective_df = solution.effective_df;
    if (const auto& factor = solver.factor(); options.covariance && factor) {
      add_covariance(source, problem, *factor, solution, options.model.fit_intercept, context, fit);
    }
  }
  return fits;
}

}  // namespace

std::vector<RidgeFit> fit_ridge(const Data& data, const RidgeOptions& options) {
  check_data(data);
  check_ridge_options(options, cols_of(data.x), data.y.cols);
  const Context context(options.execution);
  double products = expected_products(data.x);
  if (std::isinf(products) && cols_of(data.x) >= kLeastRoughColumns &&
      allows_rough(options, data.y.cols)) {
    products = 0.0;
  }
  Source source(data, options.model.fit_intercept, products, context);
  return fit_source(source, options, false, context);
}

std::vector<RidgeFit> fit_ridge(const Moments& moments, const RidgeOptions& options) {
  check_moments(moments);
  check_ridge_options(options, moments.columns, moments.targets);
  const Context context(options.execution);
  Source source(moments, options.model.fit_intercept, context);
  return fit_source(source, options, false, context);
}

std::vector<Solution> tikhonov(const MatrixView& a, const DenseView<double>& b,
                               const TikhonovOptions& options) {
  require(rows_of(a) > 0 && cols_of(a) > 0 && b.cols > 0, "A or b is empty");
  require(b.rows == rows_of(a), "b has ", b.rows, " rows, but A has ", rows_of(a));
  check_finite("b", b);
  require(options.x0.empty() || options.x0.size == cols_of(a), "x0 has ", options.x0.size,
          " entries, but A has ", cols_of(a), " columns");
  check_finite("x0", as_column(options.x0));
  const RidgeOptions ridge{
      {options.alpha},  options.gamma, {{}, options.x0, options.lower, options.upper, false, false},
      options.stopping, false,         false,
      options.execution};
  check_ridge_options(ridge, cols_of(a), b.cols);
  const Context context(options.execution);
  Source source({a, b, {}, {}}, false, expected_products(a), context, "A");
  std::vector<Solution> solutions;
  for (RidgeFit& fit : fit_source(source, ridge, true, context))
    solutions.push_back(std::move(fit.solution));
  return solutions;
}

}  // namespace riata
