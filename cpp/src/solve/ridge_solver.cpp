#include "solve/ridge_solver.h"

#include <random>
#include <utility>

#include "base/checks.h"
#include "solve/conjugate_gradients.h"
#include "solve/path_solver.h"

namespace riata {
namespace {

// Up to this sensitivity the normal equations keep 12 digits without refinement.
constexpr double kHarmlessSensitivity = 2e3;
// Up to this, refinement recovers the digits. An inverse cannot be refined, so it allows less.
constexpr double kMostRefinedSensitivity = 1e12;
constexpr double kMostInvertedSensitivity = 1e6;
constexpr double kMostRoughSensitivity = 5e4;
// On this few entries of X, refinement costs microseconds and is always done.
constexpr double kFewEntries = 2e4;
constexpr Index kMostRefinements = 10;
// Conjugate gradients are tried first if they may take at least this many steps for the cost of a
// factorization, and the factorization would take more than some tens of milliseconds.
constexpr double kLeastAffordableSteps = 100.0;
constexpr Cost kNegligibleCost = 1e8;
// The gradient that conjugate gradients stop at, as a share of the first.
constexpr double kIterativeReduction = 1e-14;
// The estimate of a trace has a random error of about this size anyway.
constexpr double kEstimateReduction = 1e-3;
// `max_iter` counts rounds, and a round of the iterative solver has about this many steps.
constexpr double kStepsPerRound = 100.0;

}  // namespace

RidgeSolver::RidgeSolver(RidgeProblem problem, RidgeExtras extras, const Stopping& stopping,
                         const Context& context)
    : problem_(std::move(problem)),
      extras_(extras),
      stopping_(stopping),
      context_(context),
      is_bounded_(problem_.is_bounded()) {}

void RidgeSolver::set_alpha(const Quadratic& loss, double alpha) {
  if (alpha == alpha_) return;
  if ((alpha == 0) != (alpha_ == 0)) dual_.reset();
  alpha_ = alpha;
  spread_ = (loss.spread.cwiseAbs2() + (alpha * problem_.penalty_diagonal())).cwiseSqrt();
  require(spread_.allFinite(), "alpha is so large that the penalty overflows");
  movable_.clear();
  for (Index j = 0; j < spread_.size(); ++j) {
    // Only a general Gamma can move the coefficient of a constant column.
    const double reach = problem_.gamma == nullptr ? loss.spread[j] : spread_[j];
    if (reach > 0) movable_.push_back(j);
  }
  factor_.reset();
  effective_df_.reset();
  dual_works_.reset();
}

bool RidgeSolver::dual_is_ready() {
  if (dual_works_) return *dual_works_;
  dual_works_ = false;
  const Design& design = problem_.design;
  if (extras_.inverse || (problem_.gamma != nullptr && alpha_ > 0) ||
      size_of(movable_) <= design.rows() || design.rows() > kLargestFactor) {
    return false;
  }
  if (!dual_) {
    const Vector& scale = alpha_ > 0 ? problem_.penalty_scale : problem_.norm_scale;
    Vector inverse_scale = Vector::Zero(design.cols());
    for (const Index j : movable_) inverse_scale[j] = 1 / scale[j];
    if (!inverse_scale.allFinite()) return false;
    // On sparse data, conjugate gradients may well cost less than the n x n matrix.
    const double rows = real(design.rows());
    const Cost direct = design.row_products_cost() + (rows * rows * rows / (3 * kLanes));
    const Cost iterative = kLeastAffordableSteps * design.restricted_cost(movable_);
    if (direct > std::max(iterative, kNegligibleCost)) return false;
    dual_.emplace(design, design.row_products(inverse_scale), inverse_scale, context_);
  }
  dual_works_ = dual_->factor(alpha_);
  return *dual_works_;
}

Cost RidgeSolver::direct_cost(const Indices& columns) const {
  const double size = real(size_of(columns));
  // With no penalty, QR of a wide matrix needs only as much room as the matrix.
  const double rows = alpha_ == 0 ? std::min(size, real(problem_.design.rows())) : size;
  if (rows * size > real(kLargestFactor) * real(kLargestFactor)) return kInfinity;
  if (rows < size) return rows * rows * size;
  return RidgeGram(problem_, alpha_).block_cost(columns, size_of(columns)) +
         (size * size * size / (3 * kLanes));
}

RidgeSolution RidgeSolver::solve(const Quadratic& loss, Index target, double alpha) {
  set_alpha(loss, alpha);
  RidgeSolution solution;
  solution.x = Vector::Zero(spread_.size());
  solution.gradient = -loss.linear;
  if (is_bounded_) {
    solve_bounded(loss, target, solution);
  } else if (dual_is_ready() && dual_) {
    std::tie(solution.x, solution.gradient) = dual_->solve(target, problem_.anchor);
    if (extras_.effective_df && !effective_df_) effective_df_ = dual_->effective_df();
    solution.effective_df = effective_df_.value_or(0.0);
    solution.unique = alpha > 0;
  } else {
    const Cost direct = factor_ ? 0.0 : direct_cost(movable_);
    require(!extras_.inverse || std::isfinite(direct), "a covariance matrix is limited to ",
            kLargestFactor, " columns");
    if (extras_.inverse ||
        (!solve_iteratively(loss, direct, solution) && !solve_by_rough_factor(loss, solution))) {
      solve_directly(loss, target, movable_, solution);
    }
  }
  solution.unique = solution.unique && (spread_.array() > 0).all();
  certify(loss, solution);
  return solution;
}

// Moves these columns from where the solution has them to their optimum.
void RidgeSolver::solve_directly(const Quadratic& loss, Index target, const Indices& columns,
                                 RidgeSolution& solution) {
  if (!factor_ || factor_->columns() != columns) {
    factor_.emplace(problem_, alpha_, columns, spread_,
                    extras_.inverse ? kMostInvertedSensitivity : kMostRefinedSensitivity, context_);
    effective_df_ = extras_.effective_df ? factor_->effective_df() : 0.0;
  }
  solution.effective_df = effective_df_.value_or(0.0);
  solution.unique = factor_->has_full_rank();
  solution.x -=
      factor_->solve(solution.gradient + (alpha_ * problem_.penalty_gradient(solution.x)));

  const Design& design = problem_.design;
  const bool is_small = real(design.rows()) * real(design.cols()) <= kFewEntries;
  if (factor_->sensitivity() <= kHarmlessSensitivity && !is_small && !extras_.inverse) {
    solution.gradient = loss.gram.apply(solution.x) - loss.linear;
    return;
  }
  ResidualSums sums = refine(*factor_, target, solution.x);
  if (!solution.unique) {
    solution.x = factor_->least_norm(solution.x);
    sums = design.residual_sums(target, problem_.anchor + solution.x);
  }
  solution.gradient = -sums.correlations;
  solution.residuals = std::move(sums);
}

// A factor of G in single precision costs half as much, and each step on true gradients gains the
// digits that it has. Returns false, and changes nothing, where the problem is too sensitive.
bool RidgeSolver::solve_by_rough_factor(const Quadratic& loss, RidgeSolution& solution) {
  if (!extras_.allows_rough || alpha_ == 0 || problem_.gamma != nullptr || factor_) return false;
  const RidgeFactor factor(problem_, alpha_, movable_, spread_, context_);
  if (!(factor.sensitivity() <= kMostRoughSensitivity)) return false;
  RidgeSolution found = solution;
  double previous = kInfinity;
  for (Index step = 0; step < kMostRefinements; ++step) {
    const Vector change =
        factor.solve(found.gradient + (alpha_ * problem_.penalty_gradient(found.x)));
    const double size = change.cwiseProduct(spread_).norm();
    const double noise = kEpsilon * factor.sensitivity() * found.x.cwiseProduct(spread_).norm();
    constexpr double kRoundings = 64.0;
    if (size <= kRoundings * noise) {
      if (factor.sensitivity() > kHarmlessSensitivity) {
        found.residuals = refine(factor, 0, found.x);
        found.gradient = -found.residuals->correlations;
      }
      found.effective_df = extras_.effective_df ? factor.effective_df() : 0.0;
      solution = std::move(found);
      return true;
    }
    if (!(size < previous / 2)) break;
    previous = size;
    found.x -= change;
    found.gradient = loss.gram.apply(found.x) - loss.linear;
  }
  return false;
}

// Newton steps on true residuals, for as long as they shrink and still change the solution.
ResidualSums RidgeSolver::refine(const RidgeFactor& factor, Index target, Vector& x) const {
  constexpr double kSettled = 1e-14;
  const Design& design = problem_.design;
  double previous = kInfinity;
  for (Index step = 0;; ++step) {
    ResidualSums sums = design.residual_sums(target, problem_.anchor + x);
    const Vector change = factor.solve(sums.correlations - (alpha_ * problem_.penalty_gradient(x)));
    const double size = change.cwiseProduct(spread_).norm();
    if (step == kMostRefinements || !(size < previous / 2)) return sums;
    previous = size;
    x += change;
    // The next change would be smaller by about this factor, which saves a pass to find that out.
    const double contraction =
        std::min(1.0, kHarmlessSensitivity * kEpsilon * factor.sensitivity());
    if (size * contraction > kSettled * x.cwiseProduct(spread_).norm()) continue;
    const Vector image = design.gram().apply(change);
    sums.mean_square =
        std::max(0.0, sums.mean_square + change.dot(image - (2 * sums.correlations)));
    sums.correlations -= image;
    if (design.input().centre) sums.intercept -= design.moments().x_mean.dot(change);
    return sums;
  }
}

// Returns false, and changes nothing, if a factorization at this cost is the better way.
bool RidgeSolver::solve_iteratively(const Quadratic& loss, Cost budget,
                                    RidgeSolution& solution) const {
  if (budget <= kNegligibleCost) return false;
  const RidgeGram gram(problem_, alpha_);
  const Index size = size_of(movable_);
  const double affordable = budget / (gram.restricted_cost(movable_) + (30 * real(size)));
  // Without a penalty, only a factorization can decide the rank after scaling the columns.
  if (affordable < kLeastAffordableSteps || (alpha_ == 0 && std::isfinite(budget))) return false;

  // Preconditioning decides which of many solutions is reached, so least norm fixes its choice.
  const Vector spread = gather(spread_, movable_);
  const Vector metric = alpha_ > 0 ? spread : gather(problem_.norm_scale, movable_);
  const LaneProduct product = gram.restricted_to(movable_);
  const auto most_steps =
      static_cast<Index>(std::min({affordable, kStepsPerRound * real(stopping_.max_iter), 1e15}));
  ConjugateGradients cg(size);
  const auto solve_for = [&](const LaneVector& by_column, double reduction) {
    Lanes first = Lanes::Zero();
    for (Index j = 0; j < size; ++j) {
      cg.residual[j] = by_column[movable_[j]];
      cg.inverse[j].setConstant(1 / (metric[j] * metric[j]));
      first = first.max(cg.residual[j].abs() / metric[j]);
    }
    return cg.run(
        product, [](Index /*j*/) { return 0.0; }, reduction * first, most_steps, context_);
  };

  const Index steps =
      solve_for(in_all_lanes(loss.linear - (alpha_ * problem_.penalty_gradient(solution.x))),
                kIterativeReduction);
  if (steps >= most_steps && std::isfinite(budget)) return false;
  for (Index j = 0; j < size; ++j) solution.x[movable_[j]] = cg.solution[j][0];
  solution.gradient = loss.gram.apply(solution.x) - loss.linear;
  solution.iterations = ceil_div(steps, static_cast<Index>(kStepsPerRound));
  if (!extras_.effective_df) return true;

  // For random signs z, and H u = G z, z'u has the trace of H^-1 G as its mean.
  LaneVector signs(size);
  std::mt19937 random;
  for (Index j = 0; j < size; ++j) {
    for (double& sign : signs[j]) sign = (random() % 2 == 0 ? 1.0 : -1.0) / spread[j];
  }
  LaneVector image(spread_.size());
  loss.gram.multiply(movable_, signs, image);
  solve_for(image, kEstimateReduction);
  for (Index j = 0; j < size; ++j) {
    solution.effective_df += (signs[j] * cg.solution[j]).mean() * spread[j] * spread[j];
  }
  return true;
}

// The engine finds which bounds hold, and a direct solve gives the other coefficients all digits.
void RidgeSolver::solve_bounded(const Quadratic& loss, Index target, RidgeSolution& solution) {
  const RidgeGram gram(problem_, alpha_);
  Quadratic bounded{gram, spread_, loss.linear - (alpha_ * problem_.penalty_gradient(solution.x)),
                    Penalty(spread_.size(), {0.0, 0.0, {0.0, 0.0}}), loss.scale};
  for (const Index j : movable_) bounded.penalty[j].bounds = problem_.bounds[j];
  solve_path(bounded, {0.0}, Vector(solution.x), stopping_, context_, [&](const PathPoint& point) {
    for (Index c = 0; c < point.x.size(); ++c) solution.x[point.columns[c]] = point.x[c];
    solution.iterations = point.iterations;
  });
  solution.gradient = loss.gram.apply(solution.x) - loss.linear;

  Indices free;
  for (const Index j : movable_) {
    if (bounded.penalty[j].is_free(solution.x[j])) free.push_back(j);
  }
  // The last digits are worth a factorization only while that takes a second or so.
  constexpr Cost kMostPolishingCost = 4e9;
  solution.effective_df = std::numeric_limits<double>::quiet_NaN();
  if (!free.empty() && direct_cost(free) > kMostPolishingCost) return;
  RidgeSolution polished = solution;
  solve_directly(loss, target, free, polished);
  solution.effective_df = polished.effective_df;
  solution.unique = polished.unique;
  const auto is_inside = [&](Index j) { return bounded.penalty[j].is_free(polished.x[j]); };
  if (std::all_of(free.begin(), free.end(), is_inside)) solution = std::move(polished);
}

void RidgeSolver::certify(const Quadratic& loss, RidgeSolution& solution) const {
  const Vector gradient = solution.gradient + (alpha_ * problem_.penalty_gradient(solution.x));
  const Vector& spread = problem_.gamma == nullptr ? loss.spread : spread_;
  double worst = 0.0;
  for (const Index j : movable_) {
    const CoordinatePenalty bounds{0.0, 0.0, problem_.bounds[j]};
    worst = std::max(worst, std::abs(bounds.descent(solution.x[j], gradient[j])) / spread[j]);
  }
  const Precision precision{loss.scale, solution.x.cwiseAbs().dot(spread)};
  solution.certificate = solution.x.allFinite() ? worst / precision.unit() : kInfinity;
}

}  // namespace riata
