// What a Gaussian fit reads: rows, or their moments.
#pragma once

#include <memory>

#include "design/design.h"
#include "fit/targets.h"
#include "riata/moments.h"

namespace riata {

class Source {
 public:
  /// `data` has been checked. See DesignInput for `expected_products`.
  Source(const Data& data, bool centre, double expected_products, const Context& context,
         const char* name = "X");
  Source(const Moments& moments, bool centre, const Context& context);

  [[nodiscard]] const Gram& gram() const;
  [[nodiscard]] const ColumnMoments& moments() const;
  [[nodiscard]] bool has_rows() const { return targets_.has_value(); }
  /// How many rows have a positive weight.
  [[nodiscard]] double rows() const { return rows_; }
  [[nodiscard]] double total_weight() const { return total_weight_; }

  /// For moments, a few made-up rows that give every coefficient vector the same loss.
  const Design& design();

 private:
  void make_up_rows();

  const Context& context_;
  bool centre_;
  double rows_;
  double total_weight_;
  std::optional<Targets> targets_;
  ColumnMoments moments_;
  std::unique_ptr<Gram> gram_;
  Matrix made_up_;
  std::unique_ptr<Design> design_;
};

/// Throws unless the moments have seen a row and their vectors have the stated sizes.
void check_moments(const Moments& moments);

}  // namespace riata
