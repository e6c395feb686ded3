#pragma once

#include "solve/quadratic.h"

namespace riata {

/// The columns that the solvers may move, each in a slot, with their block of G on demand.
/// Where G is held whole, every column is a member and its slot is its number.
class WorkingSet {
 public:
  explicit WorkingSet(const Quadratic& problem);

  [[nodiscard]] Index size() const { return size_of(columns_); }
  [[nodiscard]] const Indices& columns() const { return columns_; }
  [[nodiscard]] bool contains(Index column) const { return slots_[column] >= 0; }
  [[nodiscard]] Index slot_of(Index column) const { return slots_[column]; }
  [[nodiscard]] bool is_complete() const { return size() == size_of(slots_); }

  [[nodiscard]] const Quadratic& problem() const { return problem_; }
  [[nodiscard]] const Penalty& penalty() const { return penalty_; }
  [[nodiscard]] const Vector& spread() const { return spread_; }
  [[nodiscard]] const Vector& linear() const { return linear_; }

  /// The size of a penalty's pull at alpha = 1, in the units of a violation.
  [[nodiscard]] double pull_of(Index slot) const;
  [[nodiscard]] double largest_penalty() const { return largest_penalty_; }

  [[nodiscard]] Precision precision_at(const Vector& x) const {
    return {problem_.scale, x.cwiseAbs().dot(spread_)};
  }

  /// Adds columns. They take over the `idle` slots first, and then new slots at the end.
  void admit(const Indices& columns, Indices idle = {});

  /// G[columns, columns]. Computes the entries that it has not seen before.
  ConstMatrixRef gram();

  /// To be called when the entries of G have changed.
  void forget_gram() { computed_.clear(); }

  /// What the next call of gram() will cost.
  [[nodiscard]] Cost gram_cost() const;

 private:
  /// Slots whose entries of G are missing come first.
  [[nodiscard]] Indices slots_by_need(Index& missing) const;
  [[nodiscard]] Indices columns_in(const Indices& slots) const;

  const Quadratic& problem_;
  Indices columns_;
  Indices slots_;
  Penalty penalty_;
  Vector spread_;
  Vector linear_;
  double largest_penalty_ = 0.0;
  Matrix gram_;
  Indices computed_;  ///< The column that each slot had when its entries were computed.
};

}  // namespace riata
