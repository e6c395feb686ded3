#include "solve/path_solver.h"

#include <deque>
#include <utility>

#include "solve/window_solver.h"

namespace riata {
namespace {

// A column is a candidate if it would enter at a slightly smaller alpha than the window's last:
// smaller by this share of the way there, which is about how far a predicted gradient errs ...
constexpr double kPredictionMargin = 0.15;
// ... and by at least this share of alpha, which covers the effect of the other candidates.
constexpr double kLeastMargin = 0.02;
// With correlated columns nearly all are violators until a few have entered, so a round admits at
// most this many more than the size of the support.
constexpr Index kLeastAdmitted = 48;
// Where nearly all members have entered, correlation is low, and the set may grow faster.
constexpr double kFullShare = 0.8;
constexpr Index kFastGrowth = 2;
// With this share of the columns in, the rest cost less to hold than to check.
constexpr double kNearlyAll = 0.8;
// Attempts at a point that admit no column can only improve on rounding.
constexpr Index kMostFruitlessAttempts = 3;

// A step to below this share of the last alpha may be split into steps ...
constexpr double kFarShare = 0.3;
// ... that each go to this share, over a range of at most this ratio.
constexpr double kWaypointShare = 0.8;
constexpr double kLongestWay = 1e16;

/// An alpha to solve at, with its position in the path, or -1 if it is only on the way.
struct Stop {
  double alpha = 0.0;
  Index position = 0;
};

/// The gradient over all columns at one alpha.
struct CheckedPoint {
  double alpha = 0.0;
  Vector gradient;
};

/// The largest violation of each lane, per unit of a column's spread.
struct Violations {
  Lanes inside = Lanes::Zero();
  Lanes outside = Lanes::Zero();
};

class PathSolver {
 public:
  PathSolver(WorkingSet& set, Objective& objective, const Stopping& stopping)
      : problem_(set.problem()),
        stopping_(stopping),
        columns_(problem_.linear.size()),
        set_(set),
        solver_(objective),
        gradients_(columns_),
        inverse_spread_((problem_.spread.array() > 0).select(problem_.spread.cwiseInverse(), 0.0)),
        urgency_(Vector::Zero(columns_)) {}

  void run(const std::vector<double>& alphas, const Vector& start, const PointReceiver& receive) {
    begin_at(alphas.front(), start);
    for (Index position = 0; position < size_of(alphas); ++position)
      stops_.push_back({alphas[position], position});
    Index fruitless = 0;
    bool advanced = false;
    while (!stops_.empty()) {
      fill_window();
      const bool grew = admit_candidates(advanced);
      const Index windows_left = ceil_div(size_of(stops_), kLanes);
      const bool precise = solver_.solve(older_, newer_, window_, windows_left);
      fruitless = grew || advanced || !precise ? 0 : fruitless + 1;
      for (Iterate& point : window_) ++point.attempts;

      const Violations violations = check_all_columns();
      Index accepted = 0;
      bool is_lost = false;
      for (; accepted < size_of(window_); ++accepted) {
        const Iterate& point = window_[accepted];
        const Precision precision = set_.precision_at(point.x);
        const double inside = violations.inside[accepted];
        const double outside = violations.outside[accepted];
        const double certificate = std::max(inside, outside) / precision.unit();
        const bool solved = precise && certificate <= stopping_.tol &&
                            outside <= std::max(inside, precision.noise());
        const bool stuck = point.iterations >= stopping_.max_iter ||
                           (accepted == 0 && fruitless >= kMostFruitlessAttempts);
        is_lost = !solved && stuck && stops_.front().position < 0;
        if (!solved && (!stuck || is_lost)) break;
        if (const Index position = stops_.front().position; position >= 0) {
          receive({position, set_.columns(), point.x, lane_of(std::as_const(gradients_), accepted),
                   certificate, std::max<Index>(point.iterations, 1), accepted});
        }
        reached_ = stops_.front().alpha;
        stops_.pop_front();
      }
      advanced = accepted > 0;
      if (stops_.empty()) break;
      slide_window(accepted);
      if (is_lost) {
        // The waypoints after one that has failed would each fail as slowly.
        while (stops_.front().position < 0) stops_.pop_front();
      } else if (!window_.empty() && window_.front().is_far &&
                 window_.front().iterations >= Iterate::kPatience) {
        add_waypoints();
      } else {
        continue;
      }
      start_again();
      fruitless = 0;
    }
  }

 private:
  void fill_window() {
    while (size_of(window_) < std::min(kLanes, size_of(stops_))) {
      const double before = window_.empty() ? reached_ : window_.back().alpha;
      Iterate& point = window_.emplace_back();
      point.alpha = stops_[window_.size() - 1].alpha;
      point.is_far = point.alpha > 0 && point.alpha < kFarShare * before &&
                     stopping_.max_iter > Iterate::kPatience;
    }
  }

  // Where a fit nears a perfect one, a long step changes the support, or the rows within the
  // margin, nearly one at a time. From the last solution, short steps change few.
  void add_waypoints() {
    const double target = stops_.front().alpha;
    // No violation is above the scale, so at this alpha the penalty holds every coefficient.
    double holding = 0.0;
    for (Index slot = 0; slot < set_.size(); ++slot) {
      if (const double pull = set_.pull_of(slot); pull > 0)
        holding = std::max(holding, problem_.scale / pull);
    }
    const double top = std::min({reached_, holding, target * kLongestWay});
    const auto count =
        static_cast<Index>(std::log(std::max(top / target, 1.0)) / -std::log(kWaypointShare));
    for (Index k = 1; k <= count; ++k)
      stops_.push_front({target / std::pow(kWaypointShare, real(k)), -1});
  }

  // From the last solution, with no line to follow.
  void start_again() {
    window_.clear();
    reached_ = stops_.front().alpha;
    older_ = newer_;
    earlier_checked_ = last_checked_;
    urgency_.setZero();
  }

  void begin_at(double alpha, const Vector& start) {
    Indices entering;
    for (Index j = 0; j < columns_; ++j) {
      const CoordinatePenalty& penalty = problem_.penalty[j];
      const bool always_free = penalty.l1 == 0 && penalty.is_free(0.0);
      if (!set_.contains(j) && (start[j] != 0 || always_free)) entering.push_back(j);
    }
    set_.admit(entering);
    newer_ = {alpha, Vector::NullaryExpr(set_.size(),
                                         [&](Index slot) { return start[set_.columns()[slot]]; })};
    older_ = newer_;
    if (set_.is_complete()) return;
    last_checked_ = {alpha, -problem_.linear};
    if (!start.isZero(0.0) || problem_.linear.isZero(0.0)) {
      solver_.gradients(set_.columns(), in_all_lanes(newer_.x), gradients_);
      last_checked_.gradient = lane_of(gradients_, 0);
    }
    earlier_checked_ = last_checked_;
  }

  void compute_gradients() {
    std::vector<std::pair<Index, Index>> used;  // Sorted by column, to read X in order.
    for (Index slot = 0; slot < set_.size(); ++slot) {
      if (is_used(slot)) used.emplace_back(set_.columns()[slot], slot);
    }
    std::sort(used.begin(), used.end());
    Indices columns;
    LaneVector coefficients(used.size(), Lanes::Zero());
    for (const auto& [column, slot] : used) {
      for (Index lane = 0; lane < kLanes; ++lane) {
        coefficients[size_of(columns)][lane] =
            window_[std::min(lane, size_of(window_) - 1)].x[slot];
      }
      columns.push_back(column);
    }
    solver_.gradients(columns, coefficients, gradients_);
  }

  [[nodiscard]] bool is_used(Index slot) const {
    return std::any_of(window_.begin(), window_.end(), [&](const Iterate& point) {
      return point.x.size() > 0 && point.x[slot] != 0;
    });
  }

  [[nodiscard]] Lanes window_alphas() const {
    return Lanes::NullaryExpr(
        [&](Index lane) { return window_[std::min(lane, size_of(window_) - 1)].alpha; });
  }

  [[nodiscard]] Lanes violations_of(Index column, const Lanes& x, const Lanes& alpha) const {
    const LanePenalty penalty(problem_.penalty[column], alpha);
    return penalty.descent(x, gradients_[column]).abs() * inverse_spread_[column];
  }

  // A quick test that clears most columns.
  [[nodiscard]] bool is_held_at_zero(Index column, const Lanes& alpha) const {
    return (gradients_[column].abs() - (problem_.penalty[column].l1 * alpha)).maxCoeff() <= 0;
  }

  Violations check_all_columns() {
    compute_gradients();
    const Lanes alpha = window_alphas();
    Violations worst;
    for (Index slot = 0; slot < set_.size(); ++slot) {
      Lanes x = Lanes::Zero();
      for (Index lane = 0; lane < size_of(window_); ++lane) x[lane] = window_[lane].x[slot];
      worst.inside = worst.inside.max(violations_of(set_.columns()[slot], x, alpha));
    }
    for (Index j = 0; j < columns_; ++j) {
      if (is_held_at_zero(j, alpha) || set_.contains(j)) continue;
      worst.outside = worst.outside.max(violations_of(j, Lanes::Zero(), alpha));
    }
    return worst;
  }

  void slide_window(Index accepted) {
    const Index checked = size_of(window_);
    if (!set_.is_complete()) {
      for (Index lane = std::max<Index>(0, checked - 2); lane < checked; ++lane) {
        std::swap(earlier_checked_, last_checked_);
        last_checked_.alpha = window_[lane].alpha;
        last_checked_.gradient = lane_of(gradients_, lane);
      }
      urgency_.setZero();
      if (accepted < checked) {
        const Lanes alpha = (1 - kLeastMargin) * window_alphas();
        const Lanes failed = Lanes::NullaryExpr(
            [&](Index lane) { return lane >= accepted && lane < checked ? 1.0 : 0.0; });
        for (Index j = 0; j < columns_; ++j) {
          if (is_held_at_zero(j, alpha)) continue;
          urgency_[j] = (failed * violations_of(j, Lanes::Zero(), alpha)).maxCoeff();
        }
      }
    }
    for (Index lane = 0; lane < accepted; ++lane) {
      older_ = std::exchange(newer_, std::move(window_[lane]));
    }
    window_.erase(window_.begin(), window_.begin() + accepted);
  }

  // Admits the columns that failed the last check and those that are predicted to enter within
  // the window. Returns whether there were any.
  bool admit_candidates(bool may_evict) {
    if (set_.is_complete()) return false;
    const double target = window_.back().alpha;
    const double steps = steps_to(target, earlier_checked_.alpha, last_checked_.alpha, kLanes);
    const double margin =
        std::max(kPredictionMargin * (last_checked_.alpha - target), kLeastMargin * target);
    const double alpha = std::max(target - margin, target / 2);
    const Vector predicted =
        last_checked_.gradient + (steps * (last_checked_.gradient - earlier_checked_.gradient));

    std::vector<std::pair<double, Index>> ranked;
    for (Index j = 0; j < columns_; ++j) {
      if (urgency_[j] == 0 && std::abs(predicted[j]) <= alpha * problem_.penalty[j].l1) continue;
      const double violation =
          std::abs(problem_.penalty[j].times(alpha).descent(0.0, predicted[j]));
      // Columns that are known to be needed come before any that are only predicted.
      const double known = urgency_[j] > 0 ? urgency_[j] + problem_.scale : 0.0;
      urgency_[j] = known > 0 ? known : violation * inverse_spread_[j];
      if (urgency_[j] > 0 && !set_.contains(j)) ranked.emplace_back(-urgency_[j], j);
    }
    const Vector& latest = window_.front().attempts > 0 ? window_.front().x : newer_.x;
    const Index support = (latest.array() != 0).count();
    const Index growth = real(support) >= kFullShare * real(set_.size()) ? kFastGrowth : 1;
    const Index count = std::min(size_of(ranked), kLeastAdmitted + (growth * support));
    std::nth_element(ranked.begin(), ranked.begin() + count, ranked.end());
    Indices entering(count);
    for (Index c = 0; c < count; ++c) entering[c] = ranked[c].second;
    if (real(set_.size() + count) >= kNearlyAll * real(columns_)) {
      entering.clear();
      for (Index j = 0; j < columns_; ++j) {
        if (!set_.contains(j)) entering.push_back(j);
      }
      may_evict = false;
    }
    std::sort(entering.begin(), entering.end());

    // Evicting only after progress rules out a cycle.
    set_.admit(entering, may_evict ? idle_slots() : Indices{});
    const auto widen = [&](Iterate& point) {
      point.x.conservativeResizeLike(Vector::Zero(set_.size()));
    };
    widen(older_);
    widen(newer_);
    for (Iterate& point : window_) {
      if (point.attempts > 0) widen(point);
    }
    return !entering.empty();
  }

  [[nodiscard]] Indices idle_slots() const {
    std::vector<bool> held(set_.size(), false);
    for (const Index slot : solver_.held_slots()) held[slot] = true;
    Indices idle;
    for (Index slot = 0; slot < set_.size(); ++slot) {
      if (!held[slot] && urgency_[set_.columns()[slot]] == 0 && older_.x[slot] == 0 &&
          newer_.x[slot] == 0 && set_.penalty()[slot].l1 > 0 && !is_used(slot)) {
        idle.push_back(slot);
      }
    }
    return idle;
  }

  const Quadratic& problem_;
  Stopping stopping_;
  Index columns_;
  WorkingSet& set_;
  Objective& solver_;

  std::deque<Stop> stops_;  // Those that are not yet solved, from the window's on.
  double reached_ = kInfinity;
  Iterate older_;  // The last two accepted points.
  Iterate newer_;
  std::vector<Iterate> window_;

  LaneVector gradients_;  // Of the window's points when they were last checked.
  CheckedPoint earlier_checked_;
  CheckedPoint last_checked_;
  Vector inverse_spread_;
  Vector urgency_;  // Positive for the columns that the next attempt is likely to need.
};

}  // namespace

void solve_path(const Quadratic& problem, const std::vector<double>& alphas, const Vector& start,
                const Stopping& stopping, const Context& context, const PointReceiver& receive) {
  WorkingSet set(problem);
  // A single fit has no line to start from, and begins again each time its working set grows.
  WindowSolver objective(set, stopping, context, alphas.size() == 1 ? 120.0 : 40.0);
  solve_path(set, objective, alphas, start, stopping, receive);
}

void solve_path(WorkingSet& set, Objective& objective, const std::vector<double>& alphas,
                const Vector& start, const Stopping& stopping, const PointReceiver& receive) {
  if (!alphas.empty()) PathSolver(set, objective, stopping).run(alphas, start, receive);
}

}  // namespace riata
