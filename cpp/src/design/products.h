#pragma once

#include "base/context.h"
#include "base/lanes.h"

namespace riata {

/// Products with X, or with some of its rows. X is centred if its design is, and is not weighted.
class Products {
 public:
  Products() = default;
  Products(const Products&) = delete;
  Products& operator=(const Products&) = delete;
  virtual ~Products() = default;

  /// X[:, columns] * coefficients.
  [[nodiscard]] virtual LaneVector times(const Indices& columns,
                                         const LaneVector& coefficients) const = 0;
  [[nodiscard]] virtual Values times(const Indices& columns, const Values& coefficients) const = 0;

  /// Sets `output`, which has an entry for each of the columns, to X[:, columns]' * by_row.
  virtual void transpose_times(const Indices& columns, const LaneVector& by_row,
                               LaneVector& output) const = 0;
  virtual void transpose_times(const Indices& columns, const Values& by_row,
                               Values& output) const = 0;
};

}  // namespace riata
