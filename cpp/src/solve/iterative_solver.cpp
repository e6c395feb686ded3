#include "solve/iterative_solver.h"

#include <array>

#include "solve/conjugate_gradients.h"

namespace riata {
namespace {

// While the support is changing, a rough step is enough to tell the next one.
constexpr double kRoughReduction = 0.1;
constexpr double kFineReduction = 1e-3;
// Damping keeps a step along a null direction to about ten times a typical coefficient.
constexpr double kDampingShare = 0.1;
constexpr Index kMostStepsPerRound = 500;
// Clipping a step can raise the objective in a direction that the next step mends at once, so a
// step has only to beat the worst of this many recent values.
constexpr std::size_t kObjectiveMemory = 4;
constexpr Index kMostBacktracks = 30;
constexpr double kBacktrack = 0.4;

class LaneSolver {
 public:
  LaneSolver(const WorkingSet& set, const LaneProduct& product, const Context& context,
             const std::vector<Iterate>& window)
      : set_(set),
        product_(product),
        context_(context),
        size_(set.size()),
        x_(size_),
        gradient_(size_),
        change_(size_),
        cg_(size_) {
    // Spare lanes repeat the last point.
    for (Index lane = 0; lane < kLanes; ++lane) {
      const Iterate& point = window[std::min(lane, size_of(window) - 1)];
      alpha_[lane] = point.alpha;
      lane_of(x_, lane) = point.x;
    }
    headroom_.fill(Lanes::Zero());
    if (window.front().gradient.size() > 0) {
      for (Index lane = 0; lane < kLanes; ++lane) {
        lane_of(gradient_, lane) = window[std::min(lane, size_of(window) - 1)].gradient;
      }
      return;
    }
    multiply(x_, gradient_);
    Lanes objective = Lanes::Zero();
    for (Index j = 0; j < size_; ++j) {
      objective += x_[j] * ((gradient_[j] / 2) - set.linear()[j]) + penalty_of(j).value(x_[j]);
      gradient_[j] -= set.linear()[j];
    }
    // The objective at zero stands in for the values before the start.
    headroom_.back() = (-objective).max(0.0);
  }

  [[nodiscard]] Index products() const { return products_; }
  [[nodiscard]] const LaneVector& x() const { return x_; }
  [[nodiscard]] const LaneVector& gradient() const { return gradient_; }

  /// Returns each lane's largest violation, and sets up the Newton system of its free coefficients.
  Lanes measure() {
    Lanes worst = Lanes::Zero();
    Lanes squares = Lanes::Zero();
    Lanes count = Lanes::Zero();
    Lanes entering = Lanes::Zero();
    for (Index j = 0; j < size_; ++j) {
      const LanePenalty penalty = penalty_of(j);
      const double spread = set_.spread()[j];
      const Lanes& x = x_[j];
      const Lanes descent = penalty.descent(x, gradient_[j]);
      const Lanes free = penalty.is_free(x);
      // One where the descent is not zero, however small it is.
      constexpr double kHuge = std::numeric_limits<double>::max();
      const Lanes movable = free.max((descent.abs() * kHuge * kHuge).min(1.0));
      cg_.residual[j] = descent;
      cg_.inverse[j] = movable;
      if (set_.penalty()[j].is_pinned()) continue;
      worst = worst.max(descent.abs() * (1 / spread));
      squares += (x * spread).square();
      count += movable;
      entering += movable - free;
    }
    damping_ = kDampingShare * worst / ratio_or_zero(squares, count).sqrt().max(worst).max(kTiny);
    reduction_ = (entering + clipped_ > 0).select(Lanes::Constant(kRoughReduction), kFineReduction);
    return worst;
  }

  /// One damped Newton step in the lanes where `worst` is above `tolerance`.
  void improve(const Lanes& worst, const Lanes& tolerance, Index most_products) {
    const Lanes active = (worst > tolerance).cast<double>();
    solve_newton_system(active, (reduction_ * worst).max(tolerance / 2), most_products);
    search_line(active);
  }

 private:
  static constexpr double kTiny = std::numeric_limits<double>::min();

  void multiply(const LaneVector& input, LaneVector& output) {
    context_.poll();
    product_(input, output);
    ++products_;
  }

  [[nodiscard]] LanePenalty penalty_of(Index j) const { return {set_.penalty()[j], alpha_}; }

  // What the ridge penalty and the damping add to G's diagonal.
  [[nodiscard]] Lanes diagonal_shift(Index j) const {
    return (alpha_ * set_.penalty()[j].l2) + (damping_ * set_.spread()[j] * set_.spread()[j]);
  }

  void solve_newton_system(const Lanes& active, const Lanes& goal, Index most_products) {
    for (Index j = 0; j < size_; ++j) {
      const double spread = set_.spread()[j];
      cg_.inverse[j] *= active / (diagonal_shift(j) + (spread * spread)).max(kTiny);
    }
    const Index most_steps = std::min(kMostStepsPerRound, most_products - products_);
    products_ +=
        cg_.run(product_, [&](Index j) { return diagonal_shift(j); }, goal, most_steps, context_);
  }

  // Sets `cg_.direction` to x after `length` times the step, clipped at kinks and bounds, and
  // `change_` to the way there.
  void clip_step(const Lanes& length) {
    Lanes clipped = Lanes::Zero();
    for (Index j = 0; j < size_; ++j) {
      const Lanes wanted = x_[j] + (length * cg_.solution[j]);
      const Lanes reached = penalty_of(j).reach(x_[j], gradient_[j], wanted);
      clipped += (wanted - reached).abs();
      cg_.direction[j] = reached;
      change_[j] = reached - x_[j];
    }
    clipped_ = clipped;
  }

  // The residuals of conjugate gradients give G times their whole step without another product.
  void recover_image() {
    for (Index j = 0; j < size_; ++j) {
      cg_.image[j] = (penalty_of(j).descent(x_[j], gradient_[j]) - cg_.residual[j]) -
                     (diagonal_shift(j) * cg_.solution[j]);
    }
  }

  void search_line(const Lanes& active) {
    Lanes allowed = Lanes::Zero();
    for (const Lanes& headroom : headroom_) allowed = allowed.max(headroom);
    Lanes length = active;
    Lanes rise;
    for (Index backtracks = 0;; ++backtracks) {
      clip_step(length);
      if (backtracks == 0 && clipped_.sum() == 0) {
        recover_image();
      } else {
        multiply(change_, cg_.image);
      }
      rise.setZero();
      for (Index j = 0; j < size_; ++j) {
        // Written in terms of the change, so that a small one is not lost to rounding.
        const CoordinatePenalty& penalty = set_.penalty()[j];
        const Lanes& change = change_[j];
        const Lanes ridge = (alpha_ * penalty.l2 / 2) * (cg_.direction[j] + x_[j]);
        rise += (change * (gradient_[j] + (cg_.image[j] / 2) + ridge)) +
                (alpha_ * penalty.l1 * (cg_.direction[j].abs() - x_[j].abs()));
      }
      const auto failed = rise > allowed / 2;
      if (!failed.any()) break;
      length = failed.select(
          backtracks < kMostBacktracks ? (kBacktrack * length).eval() : Lanes::Zero(), length);
    }
    x_.swap(cg_.direction);
    for (Index j = 0; j < size_; ++j) gradient_[j] += cg_.image[j];
    std::rotate(headroom_.begin(), headroom_.begin() + 1, headroom_.end());
    headroom_.back().setZero();
    for (Lanes& headroom : headroom_) headroom -= rise;
  }

  Lanes alpha_;
  Lanes damping_;
  Lanes reduction_;
  Lanes clipped_ = Lanes::Zero();
  std::array<Lanes, kObjectiveMemory> headroom_;  // Recent objective values minus the present one.
  const WorkingSet& set_;
  const LaneProduct& product_;
  const Context& context_;
  Index size_;
  Index products_ = 0;
  LaneVector x_;
  LaneVector gradient_;
  LaneVector change_;
  ConjugateGradients cg_;  // The line search borrows its vectors.
};

}  // namespace

IterativeOutcome solve_iteratively(const WorkingSet& set, const LaneProduct& product,
                                   const Lanes& tolerance, Index most_products, Index most_rounds,
                                   std::vector<Iterate>& window, const Context& context) {
  LaneSolver solver(set, product, context, window);
  Lanes worst = solver.measure();
  for (Index round = 0; round < most_rounds && solver.products() < most_products; ++round) {
    if ((worst <= tolerance).all()) break;
    solver.improve(worst, tolerance, most_products);
    for (Index lane = 0; lane < size_of(window); ++lane) {
      if (worst[lane] > tolerance[lane]) ++window[lane].iterations;
    }
    worst = solver.measure();
  }
  for (Index lane = 0; lane < size_of(window); ++lane) {
    window[lane].x = lane_of(solver.x(), lane);
    if (window[lane].gradient.size() > 0) window[lane].gradient = lane_of(solver.gradient(), lane);
  }
  return {solver.products(), (worst <= tolerance).all()};
}

}  // namespace riata
