// A'A for a matrix A that is never stored: its rows are packed a block at a time, and are
// converted, gathered, centred and weighted on the way. The kernel is riata's own because it is
// two to four times as fast as Eigen 3.4's rankUpdate, which would also pack a second time.
#pragma once

#include <functional>

#include "base/context.h"
#include "base/lanes.h"

namespace riata {

/// Columns in a panel: three registers, which leaves enough registers for the sums.
inline constexpr Index kPanelWidth = 3 * kRegisterWidth;
using PanelRow = Eigen::Array<double, kPanelWidth, 1>;

/// A block of rows, stored as panels of kPanelWidth columns that are each contiguous by row.
class Panels {
 public:
  /// Columns that are never written hold zero.
  Panels(Index depth, Index columns)
      : depth_(depth | 1),  // An odd depth spreads the panels over the sets of the cache.
        rows_(depth_ * ceil_div(columns, kPanelWidth), PanelRow::Zero()) {}

  /// The first row of the panel that holds this column.
  PanelRow* panel_of(Index column) { return &rows_[column / kPanelWidth * depth_]; }
  [[nodiscard]] const PanelRow* panel_of(Index column) const {
    return &rows_[column / kPanelWidth * depth_];
  }

 private:
  Index depth_;
  std::vector<PanelRow> rows_;
};

/// Writes the given rows of A into the first rows of the panels. Called from several threads.
using RowPacker = std::function<void(Range rows, Panels& panels)>;

struct ProductShape {
  Index rows = 0;     ///< Of A.
  Index columns = 0;  ///< Of A.
  Index leading = 0;  ///< How many columns of A'A are wanted.

  [[nodiscard]] Cost cost() const;
};

/// The leading columns of A'A, on and below the diagonal, with spare rows and columns.
Matrix lower_cross_products(const ProductShape& shape, const RowPacker& pack,
                            const Context& context);

}  // namespace riata
