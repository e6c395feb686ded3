#include "solve/subset_search.h"

namespace riata {
namespace {

// A column with less than this share of its square outside the chosen ones depends on them.
constexpr double kLeastRemainder = 1e-11;
// A swap must gain more than this share of y's square, so that rounding cannot cycle.
constexpr double kLeastSwapGain = 1e-10;

// The regression of y and of every column on the chosen columns. A step costs O(kp).
class Stepwise {
 public:
  explicit Stepwise(const Quadratic& problem)
      : problem_(problem),
        squares_(problem.spread.cwiseAbs2()),
        remainders_(squares_),
        pulls_(problem.linear) {}

  [[nodiscard]] const Indices& chosen() const { return chosen_; }
  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] bool is_independent(Index j) const {
    return remainders_[j] > kLeastRemainder * squares_[j];
  }

  /// The column that gains most in place of the one at `position`, or besides all for -1, and its
  /// net gain. The column is -1 if none is independent.
  [[nodiscard]] std::pair<Index, double> best_entry(Index position) const {
    const bool swaps = position >= 0;
    const Vector& shares = swaps ? members_[position].shares : pulls_;
    const double weight = swaps ? 1 / members_[position].inverse[position] : 0.0;
    const double coefficient = swaps ? members_[position].coefficient : 0.0;
    Index best = -1;
    double most = -1.0;
    for (Index j = 0; j < pulls_.size(); ++j) {
      const double remainder = remainders_[j] + (weight * shares[j] * shares[j]);
      const double pull = pulls_[j] + (weight * coefficient * shares[j]);
      if (pull * pull <= most * remainder || remainder <= kLeastRemainder * squares_[j] ||
          squares_[j] == 0)
        continue;
      best = j;
      most = pull * pull / remainder;
    }
    return {best, most - (weight * coefficient * coefficient)};
  }

  void add(Index column) {
    Member added{problem_.gram.apply(Vector::Unit(pulls_.size(), column)), {}, {}, 0.0};
    const Index size = size_of(members_);
    Vector direction = Vector::Ones(size + 1);
    Vector outside = added.products;
    for (Index m = 0; m < size; ++m) {
      direction[m] = -members_[m].shares[column];
      outside += direction[m] * members_[m].products;
    }
    const double remainder = remainders_[column];
    added.shares = outside / remainder;
    added.coefficient = pulls_[column] / remainder;
    added.inverse = direction / remainder;
    for (Member& member : members_) member.inverse.conservativeResizeLike(Vector::Zero(size + 1));
    for (Index m = 0; m < size; ++m) members_[m].add(direction[m], added);
    gain_ += added.coefficient * pulls_[column];
    pulls_ -= added.coefficient * outside;
    remainders_ -= outside.cwiseProduct(added.shares);
    members_.push_back(std::move(added));
    chosen_.push_back(column);
    for (const Index j : chosen_) remainders_[j] = 0.0;
  }

  void remove(Index position) {
    const Member removed = std::move(members_[position]);
    members_.erase(members_.begin() + position);
    chosen_.erase(chosen_.begin() + position);
    const double weight = 1 / removed.inverse[position];
    const Index later = size_of(members_) - position;
    for (Member& member : members_) {
      member.add(-weight * member.inverse[position], removed);
      member.inverse.segment(position, later) = member.inverse.tail(later).eval();
      member.inverse.conservativeResize(size_of(members_));
    }
    gain_ -= weight * removed.coefficient * removed.coefficient;
    pulls_ += weight * removed.coefficient * removed.shares;
    remainders_ += weight * removed.shares.cwiseAbs2();
    for (const Index j : chosen_) remainders_[j] = 0.0;
  }

 private:
  struct Member {
    Vector products;  // Its column of G.
    Vector shares;    // Its coefficient in the regression of each column.
    Vector inverse;   // Its column of the inverse of the chosen block of G.
    double coefficient;

    void add(double factor, const Member& other) {
      shares += factor * other.shares;
      inverse += factor * other.inverse;
      coefficient += factor * other.coefficient;
    }
  };

  const Quadratic& problem_;
  Vector squares_;
  Vector remainders_;  // The square of each column's residual.
  Vector pulls_;       // Each column's product with the residual of y.
  Indices chosen_;
  std::vector<Member> members_;
  double gain_ = 0.0;
};

}  // namespace

SubsetTable select_forward(const Quadratic& problem, const Indices& forced, Index most_added,
                           const Context& context) {
  Stepwise fit(problem);
  for (const Index column : forced) {
    if (problem.spread[column] > 0 && fit.is_independent(column)) fit.add(column);
  }
  const Index fixed = size_of(fit.chosen());
  SubsetTable table{{{}}, {fit.gain()}};
  for (Index added = 1; added <= most_added; ++added) {
    const Index entering = fit.best_entry(-1).first;
    if (entering < 0) break;
    fit.add(entering);
    for (Index swaps = 0; swaps < 10 * added; ++swaps) {
      context.poll();
      Index leaving = -1;
      std::pair<Index, double> best{-1, kLeastSwapGain * problem.scale * problem.scale};
      for (Index position = fixed; position < fixed + added; ++position) {
        const auto swap = fit.best_entry(position);
        if (swap.second <= best.second || swap.first == fit.chosen()[position]) continue;
        best = swap;
        leaving = position;
      }
      if (leaving < 0) break;
      fit.remove(leaving);
      fit.add(best.first);
    }
    table.columns.emplace_back(fit.chosen().begin() + fixed, fit.chosen().end());
    table.gains.push_back(fit.gain());
  }
  return table;
}

}  // namespace riata
