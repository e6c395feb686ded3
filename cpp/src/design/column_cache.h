#pragma once

#include "design/dense_products.h"

namespace riata {

/// Centred copies of the columns in use, each contiguous. Where X is stored by row, a product with
/// a few of its columns would otherwise read nearly all of it.
class ColumnCache {
 public:
  ColumnCache(Index rows, Index columns, const Context& context)
      : rows_(rows), slots_(columns, -1), context_(context) {}

  /// Where these columns of x are among the copies. It makes those that are missing.
  template <class Scalar>
  Indices slots_of(const DenseView<Scalar>& x, const Vector& centre, const Indices& columns) {
    const Index first = assign_slots(columns);
    const Cost cost = kLanes * kStreamCost * real(rows_) * real(size_of(held_) - first);
    context_.parallel_ranges(rows_, cost, [&](Range rows) {
      for (Index top = rows.begin; top < rows.end; top += kLanes) {
        context_.poll();
        for (Index slot = first; slot < size_of(held_); ++slot) {
          for (Index i = top; i < std::min(top + kLanes, rows.end); ++i) {
            copies_(i, slot) = x(i, held_[slot]) - centre[held_[slot]];
          }
        }
      }
    });
    Indices slots(columns.size());
    for (Index c = 0; c < size_of(columns); ++c) slots[c] = slots_[columns[c]];
    return slots;
  }

  [[nodiscard]] DenseView<double> view() const {
    return {copies_.data(), rows_, copies_.cols(), 1, copies_.rows()};
  }
  [[nodiscard]] const Vector& centre() const { return zeros_; }
  [[nodiscard]] const Products& products() const { return *products_; }

 private:
  // Returns the first slot that is new.
  Index assign_slots(const Indices& columns) {
    const auto is_missing = [&](Index column) { return slots_[column] < 0; };
    const Index missing = std::count_if(columns.begin(), columns.end(), is_missing);
    if (!products_ || size_of(held_) + missing > copies_.cols()) {
      // Starting again drops the columns that are no longer used. Pages are touched only on use.
      constexpr Index kRoom = 3;
      constexpr Index kLeastColumns = 256;
      const Index wanted = std::max({kRoom * size_of(columns), kLeastColumns, copies_.cols()});
      for (const Index column : held_) slots_[column] = -1;
      held_.clear();
      // An odd number of cache lines to a column spreads a row over the sets of the cache.
      copies_.resize((ceil_div(rows_, kLanes) | 1) * kLanes, std::min(wanted, size_of(slots_)));
      zeros_.setZero(copies_.cols());
      products_ = make_dense_products(view(), zeros_, false, 0, context_);
    }
    const Index first = size_of(held_);
    for (const Index column : columns) {
      if (!is_missing(column)) continue;
      slots_[column] = size_of(held_);
      held_.push_back(column);
    }
    return first;
  }

  Index rows_;
  Indices slots_;  ///< By column, and -1 for one that has no copy.
  Indices held_;   ///< The column in each slot.
  const Context& context_;
  Matrix copies_;
  Vector zeros_;
  std::unique_ptr<Products> products_;
};

}  // namespace riata
