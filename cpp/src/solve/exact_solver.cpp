#include "solve/exact_solver.h"

#include <cstring>
#include <utility>

namespace riata {
namespace {

constexpr double kNotInFactor = -1.0;
// A column this close to the span of the support, in squared sine, gets a line search of its own.
constexpr double kDependentPivot = 1e-10;
// The least pivot that rounding leaves any meaning in.
constexpr double kLeastPivot = 4 * kEpsilon;
// A line through two solutions is a good guess only about as far as they are apart.
constexpr double kMostSteps = 2.0;
// An entry of the factor or of G, read once by a matrix-vector product.
constexpr Cost kEntryCost = 0.5;

}  // namespace

Cost ExactSolver::factoring_cost(Index from, Index to) {
  const auto cube = [](Index size) { return real(size) * real(size) * real(size); };
  return ((cube(to) - cube(from)) / (4 * kLanes)) + (2 * real(to) * real(to - from));
}

bool ExactSolver::refactors() const {
  return std::any_of(set_.penalty().begin(), set_.penalty().end(),
                     [](const CoordinatePenalty& penalty) { return penalty.l2 > 0; });
}

Cost ExactSolver::cost(const std::vector<Iterate>& window, Index size, Index edits) const {
  constexpr double kSolvesPerPoint = 4.0;
  const Index points = size_of(window);
  const bool keeps_factor = (points == 1 && window.front().alpha == alpha_) || !refactors();
  const Cost factoring = keeps_factor ? factoring_cost(std::min(factor_.size(), size), size)
                                      : real(points) * factoring_cost(0, size);
  return factoring + (real(edits) * real(size) * real(size)) +
         (real(points) * kSolvesPerPoint * kEntryCost * real(size) * real(set_.size()));
}

void ExactSolver::solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window) {
  const ConstMatrixRef gram = set_.gram();
  gram_ = gram.data();
  stride_ = gram.outerStride();
  factored_ridge_.resize(set_.size(), kNotInFactor);

  // Gradients are computed afresh for each window, so that rounding does not build up.
  State before;
  State latest;
  if (window.back().attempts == 0) {
    before = state_at(older);
    latest = state_at(newer);
  }
  for (Iterate& point : window) {
    set_alpha(point.alpha);
    if (point.attempts > 0) {
      x_ = point.x;
      gradient_ = point.gradient.size() > 0 ? point.gradient : state_at(point).gradient;
    } else {
      start_from_line(before, latest, point.alpha);
    }
    point.iterations += converge(point.iterations_left(stopping_.max_iter));
    point.x = x_;
    if (window.back().attempts == 0) before = std::exchange(latest, {point.alpha, x_, gradient_});
  }
}

void ExactSolver::forget_gram() {
  support_.clear();
  factor_.truncate(0);
  factored_ridge_.clear();
}

void ExactSolver::set_alpha(double alpha) {
  alpha_ = alpha;
  penalty_.resize(set_.size());
  for (Index slot = 0; slot < set_.size(); ++slot) {
    penalty_[slot] = set_.penalty()[slot].times(alpha);
  }
}

ExactSolver::State ExactSolver::state_at(const Iterate& point) const {
  State state{point.alpha, point.x, -set_.linear()};
  add_columns(point.x, state.gradient);
  return state;
}

void ExactSolver::start_from_line(const State& older, const State& newer, double alpha) {
  const double steps = steps_to(alpha, older.alpha, newer.alpha, kMostSteps);
  // The gradient is affine in x, so it follows the same line.
  x_ = newer.x + (steps * (newer.x - older.x));
  gradient_ = newer.gradient + (steps * (newer.gradient - older.gradient));
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const CoordinatePenalty& penalty = penalty_[slot];
    const double from = newer.x[slot];
    move(slot, penalty.is_free(from) ? penalty.piece(from).clamp(x_[slot]) : from);
  }
}

// sum += G * coefficients, four columns to each pass over the sum.
void ExactSolver::add_columns(const Vector& coefficients, Vector& sum) const {
  std::array<Index, 4> held{};
  Index count = 0;
  for (Index slot = 0; slot < coefficients.size(); ++slot) {
    if (coefficients[slot] == 0) continue;
    held[count++] = slot;
    if (count < size_of(held)) continue;
    const auto term = [&](Index i) { return coefficients[held[i]] * column(held[i]); };
    sum += (term(0) + term(1)) + (term(2) + term(3));
    count = 0;
  }
  for (Index i = 0; i < count; ++i) sum += coefficients[held[i]] * column(held[i]);
}

void ExactSolver::move(Index slot, double value) {
  if (value == x_[slot]) return;
  gradient_ += (value - x_[slot]) * column(slot);
  x_[slot] = value;
}

Index ExactSolver::converge(Index most_rounds) {
  const Vector& spread = set_.spread();
  double slack = 1.0;
  for (Index round = 0;; ++round) {
    context_.poll();
    const Precision precision = set_.precision_at(x_);
    const double tolerance = stopping_.tol * precision.unit();
    const double threshold = slack * precision.noise();
    double worst = 0.0;
    violators_.clear();
    for (Index slot = 0; slot < set_.size(); ++slot) {
      const double violation = std::abs(penalty_[slot].descent(x_[slot], gradient_[slot]));
      if (violation <= threshold * spread[slot]) continue;
      worst = std::max(worst, violation / spread[slot]);
      if (!penalty_[slot].is_free(x_[slot]) || x_[slot] == 0) {
        violators_.push_back({violation / spread[slot], slot});
      }
    }
    if (worst == 0 || round >= most_rounds) return std::max<Index>(round, 1);
    // The noise is only an estimate. Raising it ends any cycle that rounding might cause.
    constexpr double kNearNoise = 1e3;
    if (worst <= std::max(tolerance, kNearNoise * threshold)) slack *= 2;

    find_support();
    match_factor_to_support();
    finish_on_support();
  }
}

// Returns whether the coordinate became free or stopped being so.
bool ExactSolver::update_coordinate(Index slot) {
  const CoordinatePenalty& penalty = penalty_[slot];
  const bool was_free = penalty.is_free(x_[slot]);
  move(slot, penalty.minimizer(x_[slot], gradient_[slot], entry(slot, slot)));
  return penalty.is_free(x_[slot]) != was_free;
}

void ExactSolver::find_support() {
  const auto update_if_above = [&](Index slot, double least) -> Index {
    const double violation = std::abs(penalty_[slot].descent(x_[slot], gradient_[slot]));
    return violation > least * set_.spread()[slot] && update_coordinate(slot) ? 1 : 0;
  };
  // A column whose violation the worse ones have mostly explained would only leave again.
  constexpr double kLeastRemaining = 0.5;
  // Of columns that are the same but for rounding, the first enters, however X was summed.
  const auto rank = [](const Violator& violator) {
    constexpr int kBitsDropped = 24;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &violator.violation, sizeof bits);
    return std::pair(~((bits + (1U << (kBitsDropped - 1))) >> kBitsDropped), violator.slot);
  };
  std::sort(violators_.begin(), violators_.end(),
            [&](const Violator& a, const Violator& b) { return rank(a) < rank(b); });
  Index changes = 0;
  for (const auto& [violation, slot] : violators_) {
    changes += update_if_above(slot, kLeastRemaining * violation);
  }

  // Far from the solution, sweeps sort out the support more cheaply than edits of the factor do.
  constexpr Index kManyChanges = 16;
  constexpr Index kFewChanges = 4;
  constexpr Index kMostSweeps = 30;
  if (changes < kManyChanges + (factor_.size() / 4)) return;
  const double noise = set_.precision_at(x_).noise();
  for (Index sweep = 0; sweep < kMostSweeps && changes > kFewChanges; ++sweep) {
    context_.poll();
    changes = 0;
    for (Index slot = 0; slot < set_.size(); ++slot) changes += update_if_above(slot, noise);
  }
}

void ExactSolver::match_factor_to_support() {
  const auto stale = std::find_if(support_.begin(), support_.end(), [&](Index slot) {
    return factored_ridge_[slot] != penalty_[slot].l2;
  });
  for (auto slot = stale; slot != support_.end(); ++slot) factored_ridge_[*slot] = kNotInFactor;
  support_.erase(stale, support_.end());
  factor_.truncate(size_of(support_));
  drop_fixed();

  // A coefficient with no kink counts once it has moved: at zero it may duplicate another.
  Indices entering;
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (factored_ridge_[slot] == kNotInFactor && x_[slot] != 0 &&
        penalty_[slot].is_free(x_[slot])) {
      entering.push_back(slot);
    }
  }
  // Small coefficients are the likeliest to leave, which is cheapest from the end of the factor.
  const auto size = [&](Index slot) { return std::abs(x_[slot]) * set_.spread()[slot]; };
  std::stable_sort(entering.begin(), entering.end(),
                   [&](Index a, Index b) { return size(a) > size(b); });
  for (Index done = 0; done < size_of(entering);) {
    const Index count = std::min(kLanes, size_of(entering) - done);
    const Index appended = append(&entering[done], count, kDependentPivot);
    done += appended;
    if (appended < count) admit_dependent(entering[done++]);
  }
}

// Takes every coefficient that is at a kink or a bound out of the factor.
void ExactSolver::drop_fixed() {
  const Index size = size_of(support_);
  Indices leaving;
  Cost removal_cost = 0.0;
  for (Index position = 0; position < size; ++position) {
    const Index slot = support_[position];
    if (penalty_[slot].is_free(x_[slot])) continue;
    leaving.push_back(position);
    factored_ridge_[slot] = kNotInFactor;
    removal_cost += real(size) * real(size - position);
  }
  if (leaving.empty()) return;
  const Index first = leaving.front();
  support_.erase(std::remove_if(support_.begin(), support_.end(),
                                [&](Index slot) { return factored_ridge_[slot] == kNotInFactor; }),
                 support_.end());
  if (removal_cost <= factoring_cost(first, size_of(support_))) {
    for (auto position = leaving.rbegin(); position != leaving.rend(); ++position) {
      context_.poll();
      factor_.remove(*position);
    }
    return;
  }
  const Indices kept(support_.begin() + first, support_.end());
  support_.resize(first);
  factor_.truncate(first);
  for (Index done = 0; done < size_of(kept);) {
    const Index count = std::min(kLanes, size_of(kept) - done);
    const Index appended = append(&kept[done], count, kLeastPivot);
    done += appended;
    if (appended < count) force_append(kept[done++]);
  }
}

void ExactSolver::gather_entries(const Index* slots, Index count) {
  const Index size = size_of(support_);
  // Spare lanes repeat the last column, so that the loop has a fixed length.
  std::array<const double*, kLanes> columns{};
  for (Index c = 0; c < kLanes; ++c) columns[c] = column(slots[std::min(c, count - 1)]).data();
  entries_.resize(size + count);
  for (Index i = 0; i < size + count; ++i) {
    const Index row = i < size ? support_[i] : slots[i - size];
    for (Index c = 0; c < kLanes; ++c) entries_[i][c] = columns[c][row];
  }
  for (Index c = 0; c < count; ++c) entries_[size + c][c] += penalty_[slots[c]].l2;
}

Index ExactSolver::append(const Index* slots, Index count, double least_pivot) {
  context_.poll();
  gather_entries(slots, count);
  const Index appended = factor_.append(entries_, count, least_pivot);
  for (Index c = 0; c < appended; ++c) {
    support_.push_back(slots[c]);
    factored_ridge_[slots[c]] = penalty_[slots[c]].l2;
  }
  return appended;
}

void ExactSolver::force_append(Index slot) {
  gather_entries(&slot, 1);
  factor_.force_append(entries_, kLeastPivot);
  support_.push_back(slot);
  factored_ridge_[slot] = penalty_[slot].l2;
}

// The column is, or nearly is, a combination of the support. Trading one for the other leaves the
// fit as it is, so the trade goes on until some coefficient reaches a kink or a bound.
void ExactSolver::admit_dependent(Index slot) {
  do {
    const Index size = size_of(support_);
    Indices slots = support_;
    slots.push_back(slot);
    const Vector products =
        Vector::NullaryExpr(size, [&](Index i) { return entry(slots[i], slot); });
    Vector direction(size + 1);
    direction << -products, 1.0;
    factor_.solve_in_place(direction.head(size));

    const double curvature = hessian(slot, slot) + products.dot(direction.head(size));
    double slope = 0.0;
    double extent = 0.0;
    for (Index i = 0; i <= size; ++i) {
      slope += residual(slots[i]) * direction[i];
      extent += std::abs(direction[i]) * set_.spread()[slots[i]];
    }
    // Where the trade is free of cost, prefer the solution that does without this column.
    const Interval piece = penalty_[slot].piece(x_[slot]);
    const double least_curvature = kEpsilon * extent * extent;
    // Along a true null direction the slope holds the rounding of every column in the trade.
    constexpr double kRoundings = 16.0;
    const double reach = curvature <= kRoundings * least_curvature ? extent : set_.spread()[slot];
    const bool flat =
        std::abs(slope + (curvature * x_[slot])) <= set_.precision_at(x_).noise() * reach;
    double length =
        flat ? piece.clamp(0.0) - x_[slot] : slope / std::max(curvature, least_curvature);

    Index blocker = -1;
    double blocked_at = 0.0;
    for (Index i = 0; i <= size; ++i) {
      const double from = x_[slots[i]];
      const double to = from + (length * direction[i]);
      const double reached = penalty_[slots[i]].piece(from).clamp(to);
      if (reached == to) continue;
      length = (reached - from) / direction[i];
      blocker = i;
      blocked_at = reached;
    }
    Vector change = -x_;
    for (Index i = 0; i <= size; ++i) {
      double& x = x_[slots[i]];
      x = i == blocker ? blocked_at
                       : penalty_[slots[i]].piece(x).clamp(x + (length * direction[i]));
    }
    change += x_;
    add_columns(change, gradient_);
    drop_fixed();

    if (x_[slot] == 0 || !penalty_[slot].is_free(x_[slot])) return;
    if (blocker < 0) {
      force_append(slot);
      return;
    }
  } while (append(&slot, 1, kDependentPivot) == 0);
}

// Newton steps for the current signs. Each one either ends there or fixes some coefficients.
void ExactSolver::finish_on_support() {
  Vector change = -x_;
  const Index moved = size_of(support_);
  Vector residuals = Vector::NullaryExpr(moved, [&](Index i) { return residual(support_[i]); });
  while (residuals.size() > 0) {
    context_.poll();
    Vector step = residuals;
    factor_.solve_in_place(step);
    residuals = step_towards(step, residuals);
    drop_fixed();
  }
  change += x_;

  // The gradient on the support is known now, so the other slots may be the cheaper ones to visit.
  if (2 * moved <= set_.size()) {
    add_columns(change, gradient_);
    return;
  }
  for (Index slot = 0; slot < set_.size(); ++slot) {
    gradient_[slot] = factored_ridge_[slot] == kNotInFactor
                          ? gradient_[slot] + column(slot).dot(change)
                          : -penalty_[slot].slope(x_[slot]);
  }
}

// Takes the step as far as signs and bounds allow. Returns the residuals of the coefficients that
// are still free, or nothing if the whole step was taken.
Vector ExactSolver::step_towards(const Vector& step, const Vector& residuals) {
  const Index size = size_of(support_);
  Indices crossing;
  Vector clipped(size);
  Vector excess = Vector::Zero(size);
  double share = 1.0;
  Index first = -1;
  for (Index i = 0; i < size; ++i) {
    const double from = x_[support_[i]];
    clipped[i] = penalty_[support_[i]].piece(from).clamp(from + step[i]);
    excess[i] = (from + step[i]) - clipped[i];
    if (excess[i] == 0) continue;
    crossing.push_back(i);
    const double allowed = (clipped[i] - from) / step[i];
    if (first < 0 || allowed < share) {
      share = allowed;
      first = i;
    }
  }

  // Either clip all that cross, or stop at the first. Each falls short of the minimum for these
  // signs by a quadratic form, and the one that falls less short is taken.
  double clipping_loss = 0.0;
  for (const Index i : crossing) {
    for (const Index j : crossing) {
      clipping_loss += excess[i] * hessian(support_[j], support_[i]) * excess[j];
    }
  }
  Vector remaining = Vector::Zero(size);
  if (crossing.empty() || clipping_loss < (1 - share) * (1 - share) * residuals.dot(step)) {
    for (Index i = 0; i < size; ++i) x_[support_[i]] = clipped[i];
    if (crossing.empty()) return {};
    for (const Index j : crossing) {
      for (Index i = 0; i < size; ++i) remaining[i] += entry(support_[i], support_[j]) * excess[j];
    }
  } else {
    for (Index i = 0; i < size; ++i) {
      double& x = x_[support_[i]];
      x = i == first ? clipped[i] : penalty_[support_[i]].piece(x).clamp(x + (share * step[i]));
    }
    remaining = (1 - share) * residuals;
  }
  Index kept = 0;
  for (Index i = 0; i < size; ++i) {
    if (penalty_[support_[i]].is_free(x_[support_[i]])) remaining[kept++] = remaining[i];
  }
  return remaining.head(kept);
}

}  // namespace riata
