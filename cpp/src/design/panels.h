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

/// A view of a block of rows, stored as panels of kPanelWidth columns that are each contiguous by
/// row.
struct Panels {
  PanelRow* rows = nullptr;
  Index depth = 0;  ///< From one panel to the next.

  /// The first row of the panel that holds this column.
  [[nodiscard]] PanelRow* panel_of(Index column) const {
    return rows + (column / kPanelWidth * depth);
  }
  [[nodiscard]] Panels from_row(Index row) const { return {rows + row, depth}; }
};

/// Room for a block. Columns that are never written hold zero.
class PanelBuffer {
 public:
  PanelBuffer(Index depth, Index columns)
      : depth_(depth | 1),  // An odd depth spreads the panels over the sets of the cache.
        rows_(depth_ * ceil_div(columns, kPanelWidth), PanelRow::Zero()) {}

  Panels view() { return {rows_.data(), depth_}; }

 private:
  Index depth_;
  std::vector<PanelRow> rows_;
};

/// Writes the given rows of A into the first rows of the panels. Called from several threads.
using RowPacker = std::function<void(Range rows, Panels panels)>;

struct ProductShape {
  Index rows = 0;     ///< Of A.
  Index columns = 0;  ///< Of A.
  Index leading = 0;  ///< How many columns of A'A are wanted.
  /// Multiply in single precision, at twice the speed. Blocks are still summed in double.
  bool is_rough = false;
  /// Look for zeros to skip. All of A'A is then computed.
  bool has_many_zeros = false;

  [[nodiscard]] Cost cost() const;
};

/// The leading columns of A'A, on and below the diagonal, with spare rows and columns.
Matrix lower_cross_products(const ProductShape& shape, const RowPacker& pack,
                            const Context& context);

}  // namespace riata
