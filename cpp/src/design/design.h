// X behind one interface. Only a design knows storage, centring and weights.
#pragma once

#include <memory>

#include "design/gram.h"
#include "design/products.h"
#include "design/weights.h"

namespace riata {

/// Weighted first and second moments of the columns of X and of the targets.
struct ColumnMoments {
  Vector x_mean;
  Vector x_variance;  ///< Exactly zero for a constant column.
  Vector y_mean;
  Vector y_variance;
  Matrix covariance;   ///< p x targets.
  Vector x_mean_tail;  ///< What rounding took off the means.
  Vector y_mean_tail;

  /// Makes a column constant if its spread is only the rounding of its mean.
  void settle_constants();
};

/// What a design is made from. All of it must outlive the design.
struct DesignInput {
  DenseView<double> y;
  Weights weights;
  bool centre = true;  ///< Whether columns are taken about their means, for an intercept.
  /// How many products with all of G are expected. Where they would cost more than G itself, the
  /// design computes G whole. Infinity asks a dense design for that outright.
  double expected_products = 1.0;
  const char* name = "X";  ///< For messages.
};

/// Centring a product by a correction cancels mean^2 against the mean square. Above this ratio of
/// mean^2 to variance, a column is centred before it is multiplied.
inline constexpr double kMostImplicitRatio = 16.0;

/// From this many columns, a rough G saves more than it costs to make up for its errors.
inline constexpr Index kLeastRoughColumns = 512;

/// Sums that are taken in extended precision, where the platform has it.
using Precise = long double;

/// What the residuals of one target come to, for given coefficients and the best intercept.
struct ResidualSums {
  Vector correlations;  ///< X'W r.
  double intercept = 0.0;
  double mean_square = 0.0;
};

class Design : public Gram, public Products {
 public:
  [[nodiscard]] const ColumnMoments& moments() const { return moments_; }

  /// The fastest form of G: a stored one, or this design.
  [[nodiscard]] const Gram& gram() const {
    if (stored_gram_) return *stored_gram_;
    return *this;
  }

  [[nodiscard]] Index rows() const { return input_.weights.rows(); }
  [[nodiscard]] Index cols() const { return moments_.x_mean.size(); }
  [[nodiscard]] const Indices& all_columns() const { return all_; }
  [[nodiscard]] const DesignInput& input() const { return input_; }

  /// Sums visit(x, first, part) over blocks of rows, where x has the rows from `first` on and
  /// `part`, of this size, is to be set. A block is still in cache for a second product with it.
  /// Unless `may_split`, all rows are one block.
  template <class Value, class Visit>
  [[nodiscard]] std::vector<Value> sum_over_blocks(Index size, Cost cost, bool may_split,
                                                   const Visit& visit) const {
    std::vector<Value> total(size, filled<Value>(0.0));
    if (!may_split || row_blocks_.empty()) {
      visit(*this, 0, total);
      return total;
    }
    const Index threads = context_.threads_for(cost);
    std::vector<std::vector<Value>> sums(threads, total);
    context_.parallel_for(threads, threads, [&](Index thread) {
      const Range mine = piece_of(size_of(row_blocks_), threads, thread);
      std::vector<Value> part = total;
      for (Index block = mine.begin; block < mine.end; ++block) {
        visit(*row_blocks_[block].x, row_blocks_[block].first, part);
        for (Index c = 0; c < size; ++c) sums[thread][c] += part[c];
      }
    });
    for (const std::vector<Value>& part : sums) {
      for (Index c = 0; c < size; ++c) total[c] += part[c];
    }
    return total;
  }

  /// [X 1]' diag(weights) [X 1] on these columns, of which number p is the ones, if preparing it
  /// makes it faster than two products with X.
  [[nodiscard]] virtual LaneProduct prepared_product(const Indices& /*columns*/,
                                                     const Vector& /*weights*/) const {
    return nullptr;
  }

  /// `leading_block` under other weights. The centring stays that of the design's own weights.
  [[nodiscard]] virtual Matrix weighted_block(const Indices& columns, Index count,
                                              const Weights& weights) const = 0;

  [[nodiscard]] Matrix leading_block(const Indices& columns, Index count) const final {
    return weighted_block(columns, count, input_.weights);
  }

  void multiply(const Indices& columns, const LaneVector& input, LaneVector& output) const final;

  /// G[columns, columns] to about seven digits, if that is quicker than all of them.
  [[nodiscard]] virtual std::optional<Matrix> rough_block(const Indices& /*columns*/) const {
    return std::nullopt;
  }

  /// X[rows, columns] as a dense matrix.
  [[nodiscard]] virtual Matrix read(Range rows, const Indices& columns) const = 0;

  /// The lower triangle of X diag(scale)^2 X', with spare rows and columns.
  [[nodiscard]] virtual Matrix row_products(const Vector& scale) const = 0;
  [[nodiscard]] virtual Cost row_products_cost() const = 0;

  [[nodiscard]] ResidualSums residual_sums(Index target, const Vector& coefficients) const;

 protected:
  Design(const DesignInput& input, Index columns, const Context& context);

  /// Checks the moments of X, which a design has just filled in, and settles which columns are
  /// constant. `column` returns a column's stored values, and is used to explain a failure.
  void check_columns(const std::function<Vector(Index)>& column);

  /// Sets `output` to G[to, from] * input.
  void multiply_block(const Indices& from, const LaneVector& input, const Indices& to,
                      LaneVector& output) const;

  /// residuals -= X * coefficients.
  virtual void subtract_fit(const Vector& coefficients, std::vector<Precise>& residuals) const = 0;
  [[nodiscard]] virtual Vector correlate(const std::vector<Precise>& by_row) const = 0;

  struct RowBlock {
    Index first = 0;
    std::unique_ptr<Products> x;
  };

  DesignInput input_;
  const Context& context_;
  Indices all_;
  ColumnMoments moments_;
  std::unique_ptr<Gram> stored_gram_;
  std::vector<RowBlock> row_blocks_;
};

/// Reads X once for its moments. Throws if X is malformed or holds NaN or infinity.
std::unique_ptr<Design> make_design(const MatrixView& x, const DesignInput& input,
                                    const Context& context);

}  // namespace riata
