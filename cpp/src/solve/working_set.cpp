#include "solve/working_set.h"

#include <algorithm>

namespace riata {

WorkingSet::WorkingSet(const Quadratic& problem)
    : problem_(problem), slots_(problem.linear.size(), -1) {
  if (problem.gram.whole()) admit(first_indices(problem.linear.size()));
}

void WorkingSet::admit(const Indices& columns, Indices idle) {
  const Index old_size = size();
  const Index new_size = old_size + std::max<Index>(0, size_of(columns) - size_of(idle));
  for (Index slot = old_size; slot < new_size; ++slot) idle.push_back(slot);
  columns_.resize(new_size);
  penalty_.resize(new_size);
  spread_.conservativeResize(new_size);
  linear_.conservativeResize(new_size);
  for (Index c = 0; c < size_of(columns); ++c) {
    const Index slot = idle[c];
    const Index column = columns[c];
    if (slot < old_size) slots_[columns_[slot]] = -1;
    slots_[column] = slot;
    columns_[slot] = column;
    penalty_[slot] = problem_.penalty[column];
    spread_[slot] = problem_.spread[column];
    linear_[slot] = problem_.linear[column];
    largest_penalty_ = std::max(largest_penalty_, pull_of(slot));
  }
}

double WorkingSet::pull_of(Index slot) const {
  if (penalty_[slot].is_pinned()) return 0.0;
  return (penalty_[slot].l1 + (penalty_[slot].l2 * problem_.scale / spread_[slot])) / spread_[slot];
}

Indices WorkingSet::slots_by_need(Index& missing) const {
  Indices slots = first_indices(size());
  const auto end = std::stable_partition(slots.begin(), slots.end(), [&](Index slot) {
    return slot >= size_of(computed_) || computed_[slot] != columns_[slot];
  });
  missing = end - slots.begin();
  return slots;
}

Indices WorkingSet::columns_in(const Indices& slots) const {
  Indices columns(slots.size());
  for (Index i = 0; i < size_of(slots); ++i) columns[i] = columns_[slots[i]];
  return columns;
}

Cost WorkingSet::gram_cost() const {
  if (problem_.gram.whole() || computed_ == columns_) return 0.0;
  Index missing = 0;
  const Indices slots = slots_by_need(missing);
  // Each entry is written twice, once across the direction of memory.
  constexpr Cost kStoreCost = 8.0;
  return problem_.gram.block_cost(columns_in(slots), missing) +
         (kStoreCost * real(missing) * real(size()));
}

ConstMatrixRef WorkingSet::gram() {
  if (auto whole = problem_.gram.whole()) return *whole;
  if (computed_ != columns_) {
    if (size() > gram_.cols()) {
      // An odd number of cache lines to a column spreads a row over the sets of the cache.
      const Index wanted = std::min(size() + (size() / 2), size_of(slots_));
      const Index capacity = (ceil_div(wanted, kLanes) | 1) * kLanes;
      const Index known = size_of(computed_);
      Matrix larger(capacity, capacity);
      larger.topLeftCorner(known, known) = gram_.topLeftCorner(known, known);
      gram_.swap(larger);
    }
    Index missing = 0;
    const Indices slots = slots_by_need(missing);
    const Matrix block = problem_.gram.leading_block(columns_in(slots), missing);
    constexpr Index kBlock = 16;
    for (Index first = 0; first < missing; first += kBlock) {
      for (Index i = first; i < size(); ++i) {
        for (Index j = first; j < std::min({first + kBlock, missing, i + 1}); ++j) {
          gram_(slots[i], slots[j]) = gram_(slots[j], slots[i]) = block(i, j);
        }
      }
    }
    computed_ = columns_;
  }
  return gram_.topLeftCorner(size(), size());
}

}  // namespace riata
