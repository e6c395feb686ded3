// The cross products of a packed block that is mostly zeros, as indicator columns are.
#pragma once

#include "design/panels.h"

namespace riata {

/// Two panels meet by way of the nonzero entries of the one that has fewer. The result lands on
/// either side of the diagonal, until `fold` brings it below.
class PanelEntries {
 public:
  explicit PanelEntries(Index columns) : lists_(ceil_div(columns, kPanelWidth)) {}

  /// Adds the first `depth` rows to `sums`, which is square and of whole panels. Returns false, and
  /// adds nothing, if they have too few zeros for that to pay.
  bool add(Panels panels, Index depth, Matrix& sums, Index threads, const Context& context);

  static void fold(Matrix& sums);

 private:
  struct Entry {
    double value = 0.0;
    Index row = 0;
  };

  /// Of one panel, column after column.
  struct List {
    std::vector<Entry> entries;
    std::array<Index, kPanelWidth + 1> starts{};

    void read(const PanelRow* panel, Index depth);
    void add_products(const PanelRow* other, double* sums, Index stride) const;
  };

  std::vector<List> lists_;
};

}  // namespace riata
