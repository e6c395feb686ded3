#include "fit/glm.h"

#include "base/checks.h"
#include "fit/alpha_grid.h"
#include "fit/parameters.h"
#include "fit/strands.h"
#include "solve/newton.h"
#include "solve/path_solver.h"

namespace riata {
namespace {

using GlmReceiver = std::function<void(const PathPoint&, double loss)>;

// A loss with its offset, as a problem for the engine.
class Glm {
 public:
  Glm(const Design& design, const Loss& loss, Matrix offset, const Parameters& parameters,
      const Context& context)
      : context_(context),
        model_(design, loss, std::move(offset)),
        hessian_(model_, context),
        start_(Vector::Zero(model_.variables())) {
    const Index outputs = loss.outputs();
    Indices intercepts;
    for (Index k = 1; k <= outputs; ++k) intercepts.push_back((k * model_.stride()) - 1);
    const Vector guess =
        parameters.fit_intercept() ? loss.start(model_.offset()) : Vector::Zero(outputs);
    for (Index k = 0; k < outputs; ++k) start_[intercepts[k]] = guess[k];
    measure_at(model_.offset().rowwise() + guess.transpose());

    Vector spread(model_.stride());
    spread << parameters.spread(), 1.0;
    spread_ = std::sqrt(curvature_) * spread.replicate(outputs, 1);
    for (Index k = 0; k < outputs; ++k) {
      penalty_.insert(penalty_.end(), parameters.penalty().begin(), parameters.penalty().end());
      penalty_.push_back({0.0, 0.0, parameters.fit_intercept() ? Interval{} : Interval{0.0, 0.0}});
    }
  }

  [[nodiscard]] const Vector& start() const { return start_; }

  [[nodiscard]] double loss_at(const Vector& x) const {
    Predictors<double> linear =
        predictors_of(model_.offset() + model_.times(first_indices(x.size()), x));
    return model_.loss().evaluate(linear, 0);
  }

  // The spreads are those of a Gaussian problem with the same typical curvature.
  [[nodiscard]] Quadratic problem() const {
    return {hessian_, spread_, Vector::Zero(spread_.size()), penalty_, scale_};
  }

  // Each call has a Hessian of its own, so that calls may run side by side.
  void solve(const Quadratic& shape, const std::vector<double>& alphas, const Vector& start,
             const Stopping& stopping, const GlmReceiver& receive) const {
    Hessian hessian(model_, context_);
    const Quadratic problem{hessian, shape.spread, shape.linear, shape.penalty, shape.scale};
    WorkingSet set(problem);
    NewtonSolver solver(set, model_, hessian, curvature_, stopping, context_);
    solve_path(set, solver, alphas, start, stopping,
               [&](const PathPoint& point) { receive(point, solver.losses()[point.lane]); });
  }

 private:
  void measure_at(const Matrix& linear) {
    const Weights& weights = model_.design().input().weights;
    curvature_ = model_.loss().curvature(linear).diagonal.sum() / real(linear.cols());
    if (!(curvature_ > 0)) curvature_ = 1.0;
    Predictors<double> gradient = predictors_of(linear);
    model_.loss().evaluate(gradient, 0);
    double square = 0.0;
    for (const Values& output : gradient) {
      for (Index i = 0; i < weights.rows(); ++i)
        square += weights[i] > 0 ? output[i] * output[i] / weights[i] : 0.0;
    }
    scale_ = square > 0 ? std::sqrt(square / real(linear.cols()) / curvature_) : 1.0;
    // These predictors are logarithms, which rounding blurs however well the start fits.
    constexpr double kLeastLogError = 1e-4;
    if (model_.loss().cause_of_divergence() != nullptr) {
      scale_ = std::max(scale_, kLeastLogError * std::sqrt(curvature_));
    }
    require(std::isfinite(scale_) && std::isfinite(curvature_),
            "y, offset or prior_mean is so large that the loss overflows");
  }

  const Context& context_;
  LinearModel model_;
  Hessian hessian_;  // Only stands in for one, in `problem`.
  Vector start_;
  Vector spread_;
  Penalty penalty_;
  double curvature_ = 1.0;
  double scale_ = 1.0;
};

Matrix offset_of(const Data& data, Index outputs) {
  if (data.offset.empty()) return Matrix::Zero(data.y.rows, outputs);
  require(data.offset.cols == 1 || data.offset.cols == outputs, "offset has ", data.offset.cols,
          " columns, but the model has ", outputs);
  return Matrix::NullaryExpr(data.y.rows, outputs, [&](Index i, Index k) {
    return data.offset(i, data.offset.cols > 1 ? k : 0);
  });
}

Vector dense_of(const PathPoint& point, Index size) {
  Vector x = Vector::Zero(size);
  for (Index c = 0; c < point.x.size(); ++c) x[point.columns[c]] = point.x[c];
  return x;
}

// Half the mean deviance with the intercepts alone.
double null_loss(const Glm& glm, Index stride, const Stopping& stopping) {
  Quadratic problem = glm.problem();
  for (Index v = 0; v < size_of(problem.penalty); ++v) {
    if ((v + 1) % stride != 0) problem.penalty[v] = {0.0, 0.0, {0.0, 0.0}};
  }
  double found = 0.0;
  glm.solve(problem, {0.0}, glm.start(), {stopping.tol},
            [&](const PathPoint& /*point*/, double loss) { found = loss; });
  return found;
}

// Adding the same to every class changes no probability. Where the penalty and the bounds leave
// some of that freedom, the shift with the least norm is taken, so that the solution is unique.
void centre_over_classes(const Parameters& parameters, double alpha, MatrixRef x) {
  const Index classes = x.cols();
  Vector sorted(classes);
  for (Index j = 0; j < x.rows(); ++j) {
    const bool is_intercept = j == size_of(parameters.penalty());
    const CoordinatePenalty penalty =
        is_intercept ? CoordinatePenalty{} : parameters.penalty()[j].times(alpha);
    if (penalty.bounds.is_finite() || penalty.l2 > 0 || x.row(j).isZero(0.0)) continue;
    Interval shifts;
    if (penalty.l1 > 0) {
      // The l1 norm is least about any median.
      sorted = x.row(j);
      std::sort(sorted.begin(), sorted.end());
      shifts = {sorted[(classes - 1) / 2], sorted[classes / 2]};
    }
    x.row(j).array() -= shifts.clamp(x.row(j).mean());
  }
}

std::vector<Solution> solutions_of(const PathPoint& point, double alpha,
                                   const Parameters& parameters, Family family, Index outputs) {
  const Index p = parameters.anchor().size();
  std::vector<std::vector<std::pair<Index, double>>> moves(outputs);
  Vector intercepts = Vector::Zero(outputs);
  const auto add = [&](Index variable, double x) {
    const Index k = variable / (p + 1);
    if (variable % (p + 1) == p) {
      intercepts[k] = x;
    } else if (x != 0) {
      moves[k].emplace_back(variable % (p + 1), x);
    }
  };
  if (family == Family::kMultinomial) {
    Vector x = dense_of(point, (p + 1) * outputs);
    centre_over_classes(parameters, alpha, Eigen::Map<Matrix>(x.data(), p + 1, outputs));
    for (Index variable = 0; variable < x.size(); ++variable) add(variable, x[variable]);
  } else {
    for (Index c = 0; c < point.x.size(); ++c) add(point.columns[c], point.x[c]);
  }
  std::vector<Solution> solutions;
  double mean_intercept = 0.0;
  for (Index k = 0; k < outputs; ++k) {
    solutions.push_back(parameters.to_solution(std::move(moves[k]), intercepts[k]));
    mean_intercept += solutions.back().intercept / real(outputs);
  }
  // Cox's loss, like the multinomial, ignores a common shift.
  if (family == Family::kMultinomial || family == Family::kCox) {
    for (Solution& solution : solutions) solution.intercept -= mean_intercept;
  }
  return solutions;
}

}  // namespace

std::vector<Path> fit_glm_path(const Data& data, const Loss& loss, const PathOptions& options,
                               const Context& context) {
  const Index outputs = loss.outputs();
  ModelOptions model = options.model;
  // Cox has no intercept, but one inside lets the columns be centred at no cost in accuracy.
  model.fit_intercept = model.fit_intercept || options.family.kind == Family::kCox;
  const double zero = 0.0;
  const auto design = make_design(data.x,
                                  {{&zero, data.y.rows, 1, 0, 0},
                                   Weights(data.sample_weight, data.y.rows),
                                   model.fit_intercept,
                                   0.0},
                                  context);
  const Parameters parameters(design->moments(), model, options.l1_ratio);
  const Index stride = design->cols() + 1;

  Matrix offset = offset_of(data, outputs);
  const double null =
      null_loss(Glm(*design, loss, offset, parameters, context), stride, options.stopping);
  if (!parameters.anchor().isZero(0.0)) {
    offset.colwise() +=
        as_vector(design->times(design->all_columns(), values_of(parameters.anchor())));
  }
  const Glm glm(*design, loss, std::move(offset), parameters, context);
  const Quadratic problem = glm.problem();

  // This also finds out whether the unpenalized columns leave an optimum at any alpha.
  NullFit null_fit;
  glm.solve(without_penalized(problem), {0.0}, glm.start(), options.stopping,
            [&](const PathPoint& point, double /*loss*/) {
              null_fit = {dense_of(point, problem.spread.size()), point.gradient};
            });
  std::vector<double> alphas(options.alphas.data, options.alphas.data + options.alphas.size);
  if (alphas.empty())
    alphas = alpha_grid({alpha_range(problem, null_fit)}, options.alpha_count, options.eps);
  Vector start = null_fit.x;
  for (Index k = 0; k < options.warm_start.cols; ++k) {
    start.segment(k * stride, stride - 1) = parameters.to_variables(options.warm_start, k);
  }
  // Newton's method comes back only slowly from far up an exponential.
  if (!options.warm_start.empty() && !(glm.loss_at(start) <= glm.loss_at(null_fit.x))) {
    start = null_fit.x;
  }

  Indices order = first_indices(size_of(alphas));
  std::vector<double> descending = sort_descending(alphas, order);
  const Index positive = std::find(descending.begin(), descending.end(), 0.0) - descending.begin();
  std::vector<Path> paths(outputs, Path(alphas.size()));
  const auto keep = [&](Index position, const PathPoint& point, double value) {
    std::vector<Solution> solutions =
        solutions_of(point, descending[position], parameters, options.family.kind, outputs);
    for (Index k = 0; k < outputs; ++k) {
      Solution& solution = paths[k][order[position]] = std::move(solutions[k]);
      solution.alpha = descending[position];
      solution.null_deviance = 2 * null;
      solution.deviance_explained = null > 0 ? 1 - (value / null) : 0.0;
      solution.certificate = point.certificate;
      solution.converged = point.certificate <= options.stopping.tol;
      solution.iterations = point.iterations;
    }
  };
  const Cost pass = real(outputs) * design->restricted_cost(design->all_columns());
  in_strands({descending.begin(), descending.begin() + positive},
             strand_count(positive, pass, context), context,
             [&](const std::vector<double>& strand, const auto& position_of) {
               glm.solve(problem, strand, start, options.stopping,
                         [&](const PathPoint& point, double value) {
                           keep(position_of(point.position), point, value);
                         });
             });
  if (positive == size_of(alphas)) return paths;
  // No penalty is a case of its own: every column is in, and there may be no optimum.
  Quadratic unpenalized = problem;
  for (CoordinatePenalty& penalty : unpenalized.penalty) penalty = penalty.times(0.0);
  glm.solve(unpenalized, {0.0}, null_fit.x, options.stopping,
            [&](const PathPoint& point, double value) {
              for (Index position = positive; position < size_of(alphas); ++position)
                keep(position, point, value);
            });
  return paths;
}

}  // namespace riata
