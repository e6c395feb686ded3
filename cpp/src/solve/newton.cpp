#include "solve/newton.h"

#include <string>

#include "solve/line_minimum.h"

namespace riata {
namespace {

// Some curvature is added to every row, as a share of the typical one, because a loss may have
// none. It rises after a step that had to be cut short, and falls otherwise.
constexpr double kLeastDamping = 1e-13;
constexpr double kDampingAfterCut = 1e-3;
constexpr double kDampingChange = 10.0;
// A step that leaves more than this share of the violation counts towards a new Hessian.
constexpr double kSlowContraction = 0.25;
// The model's own solution need be no better than the model.
constexpr double kModelReduction = 0.1;
// A single fit stops this far short while its working set is still growing.
constexpr double kRoughTolerance = 1e-4;
constexpr double kGrowingReduction = 0.1;
constexpr Index kMostCuts = 40;
// Objectives that differ by less than this share may differ by rounding.
constexpr double kObjectiveNoise = 1e-12;
constexpr Cost kLossCost = 60.0;
constexpr double kProductsPerStep = 10.0;

}  // namespace

NewtonSolver::NewtonSolver(WorkingSet& set, const LinearModel& model, Hessian& hessian,
                           double typical_curvature, const Stopping& stopping,
                           const Context& context)
    : set_(set),
      model_(model),
      hessian_(hessian),
      typical_curvature_(typical_curvature),
      stopping_(stopping),
      steps_(set, Stopping{stopping.tol}, context, kProductsPerStep),
      all_(first_indices(model.variables())),
      // For one output the diagonal alone is cheaper by far, and usually near enough.
      keeps_coupling_(model.loss().outputs() > 1),
      damping_(kLeastDamping) {}

void NewtonSolver::gradients(const Indices& columns, const LaneVector& x, LaneVector& output) {
  if (!set_.is_complete() || solved_.empty()) {
    losses_ = model_.evaluate(columns, x, all_, output);
    return;
  }
  for (Index lane = 0; lane < kLanes; ++lane) {
    const State& state = solved_[std::min(lane, size_of(solved_) - 1)];
    losses_[lane] = state.loss;
    for (Index slot = 0; slot < set_.size(); ++slot) {
      output[set_.columns()[slot]][lane] = state.gradient[slot];
    }
  }
}

void NewtonSolver::evaluate(std::vector<State>& states) const {
  LaneVector x(set_.size());
  Lanes alpha;
  for (Index lane = 0; lane < kLanes; ++lane) {
    const State& state = states[std::min(lane, size_of(states) - 1)];
    lane_of(x, lane) = state.x;
    alpha[lane] = state.alpha;
  }
  LaneVector gradient(set_.size());
  const Lanes loss = model_.evaluate(set_.columns(), x, set_.columns(), gradient);
  Lanes objective = loss;
  Lanes violation = Lanes::Zero();
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (set_.penalty()[slot].is_pinned()) continue;
    const LanePenalty penalty(set_.penalty()[slot], alpha);
    objective += penalty.value(x[slot]);
    violation =
        violation.max(penalty.descent(x[slot], gradient[slot]).abs() * (1 / set_.spread()[slot]));
  }
  for (Index lane = 0; lane < size_of(states); ++lane) {
    State& state = states[lane];
    state.gradient = lane_of(gradient, lane);
    state.loss = loss[lane];
    state.objective = objective[lane];
    state.violation = violation[lane];
  }
}

void NewtonSolver::refresh_hessian(const Vector& x) {
  Curvature curvature = model_.curvature(set_.columns(), x);
  if (!keeps_coupling_) curvature.coupling.reset();
  const Weights& weights = model_.design().input().weights;
  for (Index i = 0; i < weights.rows(); ++i) {
    curvature.diagonal.row(i).array() += damping_ * typical_curvature_ * weights[i];
  }
  hessian_.set(std::move(curvature));
  set_.forget_gram();
  steps_.forget_gram();
  for (AndersonMixer& mixer : mixers_) mixer.forget();
  has_hessian_ = true;
  wasted_ = 0.0;
  steps_since_refresh_ = 0;
}

// As a fit nears a perfect one the curvature fades with the loss, so the same gradient would leave
// more error in the coefficients.
double NewtonSolver::tolerance_of(const State& state) const {
  constexpr double kMostTightening = 1e-3;
  const double scale = set_.problem().scale;
  const bool fades = state.alpha > 0 && model_.loss().cause_of_divergence() != nullptr;
  const double left =
      fades ? std::clamp(2 * state.objective / (scale * scale), kMostTightening, 1.0) : 1.0;
  // On this few entries of X, two more digits cost microseconds.
  constexpr Index kFewEntries = 2000;
  const bool is_small = model_.design().rows() * model_.stride() <= kFewEntries;
  const double extra = is_small && state.alpha > 0 ? 1e-2 : 1.0;
  return std::max(extra * left * tolerance_at(set_, state.alpha, state.x, stopping_.tol),
                  set_.precision_at(state.x).noise());
}

double NewtonSolver::slope(const State& from, const Vector& step, const Vector& gradient) const {
  double total = 0.0;
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const CoordinatePenalty penalty = set_.penalty()[slot].times(from.alpha);
    const double x = from.x[slot];
    // |x + step| - |x| in terms of the step, so that a small one is not lost to rounding.
    const double outwards = std::copysign(1.0, x) * step[slot];
    const double l1_change = std::max(outwards, -outwards - (2 * std::abs(x)));
    total += (step[slot] * (gradient[slot] + (penalty.l2 * (x + (step[slot] / 2))))) +
             (penalty.l1 * l1_change);
  }
  return total;
}

std::vector<Vector> NewtonSolver::propose(const std::vector<State>& states, const Indices& lanes,
                                          bool may_mix) {
  std::vector<Iterate> models;
  for (const Index lane : lanes) {
    const State& state = states[lane];
    models.push_back(
        {state.alpha, state.x, 1, 0, state.gradient, kModelReduction * state.violation});
  }
  // The factor is left at the last point solved, so going back and forth saves edits of it.
  const bool backwards = steps_since_refresh_++ % 2 == 1;
  if (backwards) std::reverse(models.begin(), models.end());
  constexpr Index kStepsPerHessian = 4;
  steps_.solve(models.front(), models.front(), models, kStepsPerHessian);
  if (backwards) std::reverse(models.begin(), models.end());

  std::vector<Vector> targets;
  for (Index m = 0; m < size_of(lanes); ++m) {
    const State& state = states[lanes[m]];
    const Vector& plain = models[m].x;
    targets.push_back(plain);
    if (!may_mix) continue;
    Vector mixed = mixers_[lanes[m]].mix(plain, (plain - state.x).cwiseProduct(set_.spread()));
    for (Index slot = 0; slot < set_.size(); ++slot) {
      const CoordinatePenalty penalty = set_.penalty()[slot].times(state.alpha);
      mixed[slot] = penalty.is_free(plain[slot]) ? penalty.piece(plain[slot]).clamp(mixed[slot])
                                                 : plain[slot];
    }
    constexpr double kLeastDescent = 0.1;
    if (slope(state, mixed - state.x, state.gradient) <
        kLeastDescent * slope(state, plain - state.x, state.gradient)) {
      targets.back() = mixed;
    } else {
      mixers_[lanes[m]].forget();
    }
  }
  return targets;
}

double NewtonSolver::search_lines(std::vector<State>& states, const Indices& lanes,
                                  std::vector<Vector> targets) {
  Indices open = first_indices(size_of(lanes));
  // A loss with a logarithm is a difference of terms about this large, however close the fit.
  const double least_noise =
      model_.loss().cause_of_divergence() == nullptr ? 0.0 : 8 * kEpsilon * typical_curvature_;
  std::vector<double> shares(lanes.size(), 1.0);
  for (Index cuts = 0; !open.empty() && cuts <= kMostCuts; ++cuts) {
    std::vector<State> trials;
    for (const Index m : open) trials.push_back({states[lanes[m]].alpha, targets[m], {}});
    evaluate(trials);
    Indices failed;
    for (Index t = 0; t < size_of(open); ++t) {
      const Index m = open[t];
      State& state = states[lanes[m]];
      const Vector step = targets[m] - state.x;
      const double first = slope(state, step, state.gradient);
      const double rise = trials[t].objective - state.objective;
      const Precision precision = set_.precision_at(state.x);
      const double noise = (kObjectiveNoise * std::abs(state.objective)) + least_noise +
                           (precision.noise() * (precision.scale + precision.size));
      // Where the objective cannot tell, the mean of the slopes at both ends estimates its change.
      const double change = std::abs(rise) > noise || std::isnan(rise)
                                ? rise
                                : (first + slope(state, step, trials[t].gradient)) / 2;
      constexpr double kSufficient = 0.05;
      if (change <= kSufficient * first ||
          (std::abs(rise) <= noise && trials[t].violation < state.violation)) {
        state = std::move(trials[t]);
        continue;
      }
      const double minimum = first / (2 * (first - change));
      const double cut = minimum > 0.1 ? std::min(minimum, 0.5) : 0.1;
      shares[m] *= cut;
      targets[m] = state.x + (cut * step);
      mixers_[lanes[m]].forget();
      failed.push_back(m);
    }
    open = failed;
  }
  return *std::min_element(shares.begin(), shares.end());
}

// Rows beyond their margins have no curvature, so a rough step, a damped one or one that is cut
// short of a margin would meet the same rows again and again.
void NewtonSolver::step_to_margins(std::vector<State>& states, Index lane) {
  const double alpha = states[lane].alpha;
  const auto at = [&](const Vector& x) {
    std::vector<State> one = {{alpha, x, {}}};
    evaluate(one);
    return std::move(one.front());
  };
  State& state = states[lane];
  if (lane > 0) {
    State neighbour = at(states[lane - 1].x);
    if (neighbour.objective < state.objective) state = std::move(neighbour);
  }
  damping_ = kLeastDamping;
  refresh_hessian(state.x);
  constexpr double kReduction = 1e-3;
  const double goal =
      std::max(kReduction * std::min(state.violation, alpha * set_.largest_penalty()),
               tolerance_of(state) / 2);
  std::vector<Iterate> model = {{alpha, state.x, 1, 0, state.gradient, goal}};
  steps_.solve(model.front(), model.front(), model, 1);
  const Vector step = model.front().x - state.x;
  const double share = line_minimum(model_, set_, alpha, state.x, step);
  state = at(share == 1 ? model.front().x : state.x + (share * step));
}

Cost NewtonSolver::evaluation_cost() const {
  return model_.product_cost(set_.columns()) + (kLossCost * real(model_.offset().size()));
}

bool NewtonSolver::take_step(std::vector<State>& states, const Indices& lanes, bool is_alone,
                             const Iterate& latest) {
  Lanes before = Lanes::Zero();
  for (const Index lane : lanes) before[lane] = states[lane].violation;
  const double share = search_lines(states, lanes, propose(states, lanes, !is_alone));
  double contraction = 0.0;
  for (const Index lane : lanes) {
    contraction = std::max(contraction, states[lane].violation / before[lane]);
  }

  const Cost cost = (lane_share(size_of(lanes)) * evaluation_cost()) + steps_.last_cost();
  if (contraction > kSlowContraction) wasted_ += cost;
  if (steps_since_refresh_ == 1) {
    meets_margins_ = share < 1 && model_.loss().has_margin();
    damping_ = share < 1 ? std::max(damping_ * kDampingChange / share, kDampingAfterCut)
                         : std::max(damping_ / kDampingChange, kLeastDamping);
    damping_ = std::min(damping_, 1.0);
    // A new Hessian that is slow at once, and near the solution, is missing its coupling.
    constexpr double kNear = 1e-3;
    if (contraction > 0.5 && before.maxCoeff() < kNear * set_.problem().scale) {
      keeps_coupling_ = true;
    }
  }
  // One point has the Hessian to itself, so a new one gives a true Newton step.
  constexpr double kCheapShare = 0.3;
  return share < kSlowContraction || (is_alone && contraction > kSlowContraction) ||
         (lanes.size() == 1 && steps_.refresh_cost(latest) < kCheapShare * cost);
}

bool NewtonSolver::solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window,
                         Index /*windows_left*/) {
  const bool rough = window.size() == 1 && !set_.is_complete() &&
                     set_.size() > size_at_last_call_ && window[0].alpha > 0;
  size_at_last_call_ = set_.size();
  start_from_line(set_, older, newer, window);
  std::vector<State> states;
  states.reserve(window.size());
  for (const Iterate& point : window) states.push_back({point.alpha, point.x, {}});
  evaluate(states);
  for (AndersonMixer& mixer : mixers_) mixer.forget();
  // Without a penalty, every step is a true Newton step, so that its rate can tell if it will end.
  const bool is_unpenalized = window.front().alpha == 0;

  // Past a share of the penalty, every column would seem to be needed.
  const double short_of_penalty = kGrowingReduction * window[0].alpha * set_.largest_penalty();
  const double rough_tolerance =
      std::max(std::min(kRoughTolerance * set_.problem().scale, short_of_penalty),
               kGrowingReduction * states[0].violation);
  // After this many steps, the points are too unlike to share a Hessian. Each then gets its own.
  constexpr Index kMostSharedSteps = 30;
  bool must_refresh = !has_hessian_;
  bool in_turn = false;
  meets_margins_ = false;
  Lanes steps = Lanes::Zero();
  while (true) {
    const bool is_alone = is_unpenalized || steps.maxCoeff() >= kMostSharedSteps || meets_margins_;
    // In turn, the steps at one alpha share its factor.
    in_turn = in_turn || is_alone || steps_.refactoring_cost() > evaluation_cost();
    Indices lanes;
    for (Index lane = 0; lane < size_of(window) && (lanes.empty() || !in_turn); ++lane) {
      const double tolerance = std::max(rough ? rough_tolerance : 0.0, tolerance_of(states[lane]));
      if (states[lane].violation > tolerance &&
          window[lane].iterations_left(stopping_.max_iter) > 0) {
        lanes.push_back(lane);
        ++window[lane].iterations;
        ++steps[lane];
      }
    }
    if (lanes.empty()) break;
    if (is_alone && !is_unpenalized && model_.loss().has_margin()) {
      if (window[lanes.front()].is_far) {
        window[lanes.front()].iterations = Iterate::kPatience;
        break;
      }
      step_to_margins(states, lanes.front());
      continue;
    }
    keeps_coupling_ = keeps_coupling_ || is_alone;
    if (must_refresh || wasted_ > steps_.refresh_cost(window.back())) {
      refresh_hessian(states[lanes[lanes.size() / 2]].x);
    }
    must_refresh = take_step(states, lanes, is_alone, window.back());
  }
  if (is_unpenalized) check_for_optimum(states, window.front().iterations < stopping_.max_iter);
  for (Index lane = 0; lane < size_of(window); ++lane) window[lane].x = states[lane].x;
  solved_ = std::move(states);
  return !rough;
}

void NewtonSolver::check_for_optimum(std::vector<State>& states, bool has_ended) {
  const char* const cause = model_.loss().cause_of_divergence();
  if (cause != nullptr &&
      (has_ended ? gains_by_doubling(states[0]) || keeps_moving(states) : has_run_off(states[0]))) {
    throw NoOptimum(std::string("no finite optimum exists: the unpenalized columns ") + cause +
                    ". Use a positive alpha and positive penalty factors, or bounds");
  }
}

// Doubling the coefficients lowers the loss where all rows are separated, and never at an optimum.
bool NewtonSolver::gains_by_doubling(const State& state) const {
  constexpr double kSaturated = 1e-6;
  if (state.loss > kSaturated * set_.problem().scale * set_.problem().scale) return false;
  std::vector<State> doubled = {{0.0, 2 * state.x, {}}};
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (set_.penalty()[slot].bounds.clamp(2 * state.x[slot]) != 2 * state.x[slot]) return false;
  }
  evaluate(doubled);
  return doubled[0].loss < (state.loss / 2) - (8 * kEpsilon * typical_curvature_);
}

// Near a finite optimum a Newton step is tiny. Where the loss only levels off, the gradient is as
// small, but each step still moves some linear predictor by about one.
bool NewtonSolver::keeps_moving(std::vector<State>& states) {
  constexpr Index kMostTries = 3;
  constexpr double kLinearRate = 0.05;
  constexpr double kLargeMove = 0.05;
  for (Index tries = 0; tries < kMostTries && states[0].violation > 0; ++tries) {
    const State before = states[0];
    damping_ = kLeastDamping;
    refresh_hessian(before.x);
    search_lines(states, {0}, propose(states, {0}, false));
    if (largest_predictor(states[0].x - before.x) < kLargeMove) break;
    const double left = states[0].violation / before.violation;
    if (left >= kLinearRate && left <= 1 - kLinearRate) return true;
  }
  return false;
}

// Steps stall where the exponentials of the predictors no longer fit in float64.
bool NewtonSolver::has_run_off(const State& state) const {
  constexpr double kFarOut = 200.0;
  return largest_predictor(state.x) > kFarOut;
}

double NewtonSolver::largest_predictor(const Vector& x) const {
  const Weights& weights = model_.design().input().weights;
  const Matrix linear = model_.times(set_.columns(), x);
  double largest = 0.0;
  for (Index i = 0; i < weights.rows(); ++i) {
    if (weights[i] > 0) largest = std::max(largest, linear.row(i).cwiseAbs().maxCoeff());
  }
  return largest;
}

}  // namespace riata
