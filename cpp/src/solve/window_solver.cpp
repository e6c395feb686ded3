#include "solve/window_solver.h"

#include "design/dense_gram.h"
#include "solve/iterative_solver.h"

namespace riata {
namespace {

// Below this cost, the exact solver is used for its exactness whatever the other might save.
constexpr Cost kNegligibleWindowCost = 2e6;
// The vector operations of one step of conjugate gradients, for each slot.
constexpr Cost kVectorCost = 30.0;
// A first attempt stops this far short, since it may lack columns that would undo the last digits.
constexpr double kRoughness = 1e4;
// Entries of G that are computed now serve later windows too.
constexpr Index kMostSharingWindows = 4;

}  // namespace

Index WindowSolver::expected_support(const Iterate& latest) const {
  Index nonzero = 0;
  Index without_kink = 0;
  for (Index slot = 0; slot < set_.size(); ++slot) {
    if (latest.x[slot] != 0) {
      ++nonzero;
    } else if (set_.penalty()[slot].l1 == 0) {
      ++without_kink;
    }
  }
  // A whole G makes every column a member, so the members say little about the support.
  const Index others = set_.size() - nonzero - without_kink;
  return nonzero + without_kink + std::min(others / 2, kLanes + (nonzero / 4));
}

Lanes WindowSolver::tolerances(const std::vector<Iterate>& window, bool rough) const {
  return (rough ? kRoughness : 1.0) * Lanes::NullaryExpr([&](Index lane) {
           const Iterate& point = window[std::min(lane, size_of(window) - 1)];
           return point.tolerance > 0 ? point.tolerance
                                      : tolerance_at(set_, point.alpha, point.x, stopping_.tol);
         });
}

void WindowSolver::gradients(const Indices& columns, const LaneVector& x, LaneVector& output) {
  const Quadratic& problem = set_.problem();
  problem.gram.multiply(columns, x, output);
  for (Index j = 0; j < problem.linear.size(); ++j) output[j] -= problem.linear[j];
}

Cost WindowSolver::refresh_cost(const Iterate& latest) const {
  const Gram& gram = set_.problem().gram;
  if (!stores_gram_) return gram.restricted_cost(set_.columns());
  return gram.block_cost(set_.columns(), set_.size()) +
         ExactSolver::factoring_cost(0, expected_support(latest));
}

bool WindowSolver::solve(const Iterate& older, const Iterate& newer, std::vector<Iterate>& window,
                         Index windows_left) {
  const Gram& gram = set_.problem().gram;
  const double size = real(set_.size());
  const bool fits = set_.size() <= kLargestFactor || gram.whole();
  const Cost building =
      fits ? set_.gram_cost() / real(std::min(windows_left, kMostSharingWindows)) : kInfinity;
  const Iterate& latest = window.back().attempts > 0 ? window.back() : newer;
  // A Newton step needs only a digit or two, and revisits supports that the factor has left.
  const bool is_step = window.front().tolerance > 0;
  const Index support = expected_support(latest);
  const auto count = [](const Iterate& point) { return (point.x.array() != 0).count(); };
  const Index edits = is_step ? std::abs(count(window.front()) - count(window.back())) : 0;
  const Cost exact_cost = building + exact_.cost(window, support, edits);

  const double share = lane_share(size_of(window));
  const Cost stored_product = (share * size * size) + (kVectorCost * size);
  const Cost design_product = (share * gram.restricted_cost(set_.columns())) + (kVectorCost * size);
  const bool store =
      building + (products_per_window_ * stored_product) <= products_per_window_ * design_product;
  const Cost product_cost = store ? stored_product : design_product;
  const Cost budget = exact_cost - (store ? building : 0.0);
  const bool is_exact = (!is_step && exact_cost <= kNegligibleWindowCost) ||
                        budget <= products_per_window_ * product_cost;
  stores_gram_ = is_exact || store;
  was_exact_ = is_exact;
  last_cost_ = is_exact ? exact_cost - building : products_per_window_ * product_cost;
  if (is_exact) {
    exact_.solve(older, newer, window);
    return true;
  }

  const bool rough = window.back().attempts == 0 && !set_.is_complete();
  start_from_line(set_, older, newer, window);
  Index rounds = 0;
  for (const Iterate& point : window)
    rounds = std::max(rounds, point.iterations_left(stopping_.max_iter));
  const auto on_stored_gram = [&] {
    return [this, block = set_.gram()](const LaneVector& input, LaneVector& output) {
      // A step moves only the free coefficients.
      Indices slots;
      LaneVector moves;
      slots.reserve(input.size());
      moves.reserve(input.size());
      for (Index slot = 0; slot < size_of(input); ++slot) {
        if (input[slot].abs().sum() == 0) continue;
        slots.push_back(slot);
        moves.push_back(input[slot]);
      }
      multiply_columns(block, slots, moves, output, context_);
    };
  };
  const LaneProduct product = store ? on_stored_gram() : gram.restricted_to(set_.columns());
  constexpr double kUnlimited = 1e15;
  const auto most_products = static_cast<Index>(std::min(budget / product_cost, kUnlimited));
  const IterativeOutcome outcome = solve_iteratively(set_, product, tolerances(window, rough),
                                                     most_products, rounds, window, context_);

  if (outcome.converged || !fits) {
    if (!rough) products_per_window_ = rough_products_ + real(outcome.products);
    rough_products_ = rough ? real(outcome.products) : 0.0;
    return !rough;
  }
  // It has now cost as much as the exact solver would have, so that takes over.
  was_exact_ = true;
  constexpr double kSetback = 3.0;
  products_per_window_ = kSetback * real(outcome.products);
  for (Iterate& point : window) point.attempts = std::max<Index>(point.attempts, 1);
  exact_.solve(older, newer, window);
  return true;
}

}  // namespace riata
