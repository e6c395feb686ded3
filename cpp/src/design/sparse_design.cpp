#include "design/sparse_design.h"

#include <algorithm>
#include <utility>

#include "design/dense_gram.h"
#include "design/sparse_gram.h"
#include "design/sparse_products.h"

namespace riata {
namespace {

// A stored G is worth having while it is no larger than this many copies of X.
constexpr double kMostGramCopies = 2.0;
// Each expected product with all of G comes with tens of products on the working set.
constexpr double kSparsePassesPerProduct = 16.0;

class SparseDesign final : public Design {
 public:
  SparseDesign(SparseColumns x, const DesignInput& input, const Context& context)
      : Design(input, x.cols(), context), x_(std::move(x)) {
    read_moments();
    check_columns([&](Index j) { return Vector(as_vector({x_[j].values, x_[j].size})); });
    store_gram_if_it_pays();
  }

  [[nodiscard]] Matrix weighted_block(const Indices& columns, Index count,
                                      const Weights& weights) const override {
    return block_from_rows(x_.rows_of(columns), columns, count, weights);
  }

  [[nodiscard]] LaneVector times(const Indices& columns,
                                 const LaneVector& coefficients) const override {
    return sum_of_columns(columns, coefficients);
  }
  [[nodiscard]] Values times(const Indices& columns, const Values& coefficients) const override {
    return sum_of_columns(columns, coefficients);
  }

  void transpose_times(const Indices& columns, const LaneVector& by_row,
                       LaneVector& output) const override {
    dot_columns(columns, by_row, output);
  }
  void transpose_times(const Indices& columns, const Values& by_row,
                       Values& output) const override {
    dot_columns(columns, by_row, output);
  }

  [[nodiscard]] Matrix read(Range rows, const Indices& columns) const override {
    Matrix block = -gather(centre_, columns).transpose().replicate(rows.size(), 1);
    for (Index c = 0; c < size_of(columns); ++c) {
      const SparseLine line = x_[columns[c]];
      Index e = std::lower_bound(line.indices, line.indices + line.size, rows.begin) - line.indices;
      for (; e < line.size && line.indices[e] < rows.end; ++e) {
        block(line.indices[e] - rows.begin, c) += line.values[e];
      }
    }
    return block;
  }

  [[nodiscard]] Cost row_products_cost() const override {
    const double pairs = real(entries_) * (1 + (real(entries_) / real(cols()) / 2));
    return (kSparseEntryCost * pairs) + (real(rows()) * real(rows()));
  }

  [[nodiscard]] Matrix row_products(const Vector& scale) const override {
    Matrix products = Matrix::Zero(rows(), rows());
    Vector shares = Vector::Zero(rows());  // Each row's product with the centre.
    for (Index j = 0; j < cols(); ++j) {
      context_.poll();
      const SparseLine line = x_[j];
      for (Index e = 0; e < line.size; ++e) {
        const double factor = scale[j] * scale[j] * line.values[e];
        shares[line.indices[e]] += factor * centre_[j];
        for (Index k = e; k < line.size; ++k)
          products(line.indices[k], line.indices[e]) += factor * line.values[k];
      }
    }
    const double centre_square = centre_.cwiseProduct(scale).squaredNorm();
    for (Index i = 0; i < rows(); ++i)
      products.col(i).array() += (centre_square - shares[i]) - shares.array();
    return products;
  }

  [[nodiscard]] LaneProduct restricted_to(const Indices& columns) const override {
    return prepared_product(
        columns, Vector::NullaryExpr(rows(), [&](Index i) { return input_.weights[i]; }));
  }

  // By rows, so that each is read once and nothing has an entry for every row.
  [[nodiscard]] LaneProduct prepared_product(const Indices& columns,
                                             const Vector& weights) const override {
    // The column of ones is an empty one less a centre of minus one.
    const Vector centre = Vector::NullaryExpr(size_of(columns), [&](Index c) {
      return columns[c] < cols() ? centre_[columns[c]] : -1.0;
    });
    const Values by_row = values_of(weights);
    const Vector sums = Vector::NullaryExpr(centre.size(), [&](Index c) {
      return columns[c] < cols() ? dot(x_[columns[c]], by_row) : 0.0;
    });
    // Centring takes centre * shift' and its transpose off the product.
    const Vector shift = sums - (weights.sum() / 2 * centre);
    return [weighted = weighted_rows(columns, weights), centre, shift](const LaneVector& input,
                                                                       LaneVector& output) {
      on_distinct_lanes(input, output, [&](const auto& factors, auto& image) {
        const auto along_centre = dot(centre, factors);
        const auto along_shift = dot(shift, factors);
        for (Index c = 0; c < centre.size(); ++c)
          image[c] = -(centre[c] * along_shift) - (shift[c] * along_centre);
        for (Index i = 0; i < weighted.size(); ++i) {
          scatter(weighted[i], dot(weighted[i], factors), image.data());
        }
      });
    };
  }

  [[nodiscard]] Cost block_cost(const Indices& columns, Index count) const override {
    const double entries = real(x_.entries_in(columns));
    const double share = real(count) / real(size_of(columns));
    const double pairs = share * entries * (1 + (entries / real(rows())));
    return (kSparseEntryCost * (real(rows()) + (4 * entries) + pairs)) +
           (real(size_of(columns)) * real(count));
  }

  [[nodiscard]] Cost restricted_cost(const Indices& columns) const override {
    return 2 * kSparseEntryCost * real(x_.entries_in(columns));
  }

 private:
  template <class Value>
  [[nodiscard]] std::vector<Value> sum_of_columns(const Indices& columns,
                                                  const std::vector<Value>& coefficients) const {
    std::vector<Value> fit(rows(), -dot(gather(centre_, columns), coefficients));
    for (Index c = 0; c < size_of(columns); ++c) {
      scatter(x_[columns[c]], coefficients[c], fit.data());
    }
    return fit;
  }

  template <class Value>
  void dot_columns(const Indices& columns, const std::vector<Value>& by_row,
                   std::vector<Value>& output) const {
    const Value total = sum(by_row);
    const Cost cost = kSparseEntryCost * real(entries_) * real(size_of(columns)) / real(cols());
    context_.parallel_ranges(size_of(columns), cost, [&](Range range) {
      for (Index c = range.begin; c < range.end; ++c) {
        output[c] = dot(x_[columns[c]], by_row) - (centre_[columns[c]] * total);
      }
    });
  }

  void subtract_fit(const Vector& coefficients, std::vector<Precise>& residuals) const override {
    Precise mean = 0.0;
    for (Index j = 0; j < cols(); ++j) {
      const SparseLine line = x_[j];
      const Precise coefficient = coefficients[j];
      for (Index e = 0; e < line.size; ++e)
        residuals[line.indices[e]] -= line.values[e] * coefficient;
      mean += centre_[j] * coefficient;
    }
    for (Precise& residual : residuals) residual += mean;
  }

  [[nodiscard]] Vector correlate(const std::vector<Precise>& by_row) const override {
    const Precise total = std::accumulate(by_row.begin(), by_row.end(), Precise{0});
    return Vector::NullaryExpr(cols(), [&](Index j) {
      const SparseLine line = x_[j];
      Precise sum = -centre_[j] * total;
      for (Index e = 0; e < line.size; ++e) sum += line.values[e] * by_row[line.indices[e]];
      return static_cast<double>(sum);
    });
  }

  // Mean and variance. The zeros are counted together, so this suits a column with many of them.
  [[nodiscard]] Spread spread_of_column(const SparseLine& column) const {
    double stored_weight = 0.0;
    double mean = 0.0;
    for (Index e = 0; e < column.size; ++e) {
      const double weight = input_.weights[column.indices[e]];
      stored_weight += weight;
      mean += weight * column.values[e];
    }
    double variance = std::max(0.0, 1 - stored_weight) * mean * mean;
    for (Index e = 0; e < column.size; ++e) {
      const double deviation = column.values[e] - mean;
      variance += input_.weights[column.indices[e]] * deviation * deviation;
    }
    return {mean, variance};
  }

  // A column with a large mean has few zeros, so centring it outright adds little.
  Spread spread_of_full_column(Index j) {
    Vector values = Vector::Zero(rows());
    for (Index e = 0; e < x_[j].size; ++e) values[x_[j].indices[e]] = x_[j].values[e];
    const Spread spread = spread_of(as_column({values.data(), rows()}), 0, input_.weights);
    if (!input_.centre) return spread;
    CompressedLines centred;
    for (Index i = 0; i < rows(); ++i) {
      if (input_.weights[i] > 0) centred.add(i, values[i] - spread.mean);
    }
    centred.end_line();
    x_.replace(j, std::move(centred));
    return spread;
  }

  void read_moments() {
    Vector& mean = moments_.x_mean;
    Vector& variance = moments_.x_variance;
    mean.resize(x_.cols());
    variance.resize(x_.cols());
    moments_.x_mean_tail.resize(x_.cols());
    const auto keep = [&](Index j, Spread spread) {
      mean[j] = spread.mean;
      variance[j] = spread.variance;
      moments_.x_mean_tail[j] = spread.mean_tail;
    };
    const Cost pass = kSparseEntryCost * real(x_.entries_in(all_));
    context_.parallel_ranges(cols(), pass, [&](Range range) {
      for (Index j = range.begin; j < range.end; ++j) keep(j, spread_of_column(x_[j]));
    });
    Vector stored_mean = mean;
    for (Index j = 0; j < cols(); ++j) {
      if (!(mean[j] * mean[j] > kMostImplicitRatio * variance[j])) continue;
      context_.poll();
      keep(j, spread_of_full_column(j));
      // The mean that was taken off is rounded, so a little of it remains.
      stored_mean[j] = spread_of_column(x_[j]).mean;
    }
    centre_ = input_.centre ? stored_mean : Vector::Zero(cols());
    entries_ = x_.entries_in(all_);

    moments_.covariance.resize(cols(), input_.y.cols);
    for (Index target = 0; target < input_.y.cols; ++target) {
      context_.poll();
      const Vector weighted = Vector::NullaryExpr(rows(), [&](Index i) {
        return input_.weights[i] * (input_.y(i, target) - moments_.y_mean[target]);
      });
      const double total = weighted.sum();
      context_.parallel_ranges(cols(), pass, [&](Range range) {
        for (Index j = range.begin; j < range.end; ++j) {
          const SparseLine column = x_[j];
          double sum = -stored_mean[j] * total;
          for (Index e = 0; e < column.size; ++e) {
            sum += column.values[e] * weighted[column.indices[e]];
          }
          moments_.covariance(j, target) = sum;
        }
      });
    }
  }

  // Adds the column at `position` of X'WX, from the diagonal down, to `sums`.
  void add_lower_column(const CompressedLines& by_row, Index column, Index position,
                        const Weights& weights, double* sums) const {
    context_.poll();
    const SparseLine line = x_[column];
    for (Index e = 0; e < line.size; ++e) {
      const double factor = weights[line.indices[e]] * line.values[e];
      if (factor == 0) continue;
      const SparseLine row = by_row[line.indices[e]];
      for (Index k = row.size - 1; k >= 0 && row.indices[k] >= position; --k) {
        sums[row.indices[k]] += factor * row.values[k];
      }
    }
  }

  [[nodiscard]] Matrix block_from_rows(const CompressedLines& by_row, const Indices& columns,
                                       Index count, const Weights& weights) const {
    const Vector centre = gather(centre_, columns);
    const Vector means = Vector::NullaryExpr(centre.size(), [&](Index c) {
      const SparseLine line = x_[columns[c]];
      double mean = 0.0;
      for (Index e = 0; e < line.size; ++e) mean += weights[line.indices[e]] * line.values[e];
      return mean;
    });
    Matrix block = Matrix::Zero(size_of(columns), count);
    context_.parallel_for(count, context_.threads_for(block_cost(columns, count)), [&](Index c) {
      add_lower_column(by_row, columns[c], c, weights, block.col(c).data());
      block.col(c) += ((centre[c] - means[c]) * centre) - (centre[c] * means);
    });
    return block;
  }

  // The rows of X[:, columns] times the roots of their weights. They are sorted by length, so that
  // the processor predicts where each one ends.
  [[nodiscard]] CompressedLines weighted_rows(const Indices& columns, const Vector& weights) const {
    const auto for_each_entry = [&](const auto& visit) {
      for (Index c = 0; c < size_of(columns); ++c) {
        const SparseLine line = columns[c] < cols() ? x_[columns[c]] : SparseLine{};
        for (Index e = 0; e < line.size; ++e) {
          if (weights[line.indices[e]] > 0) visit(line.indices[e], c, line.values[e]);
        }
      }
    };
    Indices lengths(rows(), 0);
    for_each_entry([&](Index i, Index /*c*/, double /*value*/) { ++lengths[i]; });
    // The first position of each length, once the counts have been summed.
    Indices positions(size_of(columns) + 2, 0);
    for (const Index length : lengths) positions[length + 1] += length > 0 ? 1 : 0;
    std::partial_sum(positions.begin(), positions.end(), positions.begin());
    CompressedLines weighted;
    weighted.starts.resize(positions.back() + 1);
    for (Index length = 1; length <= size_of(columns); ++length) {
      for (Index line = positions[length]; line < positions[length + 1]; ++line) {
        weighted.starts[line + 1] = weighted.starts[line] + length;
      }
    }
    weighted.indices.resize(weighted.starts.back());
    weighted.values.resize(weighted.starts.back());
    Indices next(rows());
    for (Index i = 0; i < rows(); ++i) {
      if (lengths[i] > 0) next[i] = weighted.starts[positions[lengths[i]]++];
    }
    const Vector roots = weights.cwiseSqrt();
    for_each_entry([&](Index i, Index c, double value) {
      weighted.indices[next[i]] = static_cast<std::int32_t>(c);
      weighted.values[next[i]++] = roots[i] * value;
    });
    return weighted;
  }

  // How many entries of X'X would not be zero if the columns were independent, from a sample.
  [[nodiscard]] double likely_gram_entries() const {
    const Index count = std::min<Index>(cols(), 64);
    const Eigen::ArrayXd sizes = Eigen::ArrayXd::NullaryExpr(
        count, [&](Index c) { return real(x_[c * cols() / count].size); });
    double share = 0.0;
    for (const double size : sizes) share += 1 - (sizes * (-size / real(rows()))).exp().mean();
    return share / real(count) * real(cols()) * real(cols());
  }

  void store_gram_if_it_pays() {
    const double pass = kSparseEntryCost * real(entries_);
    if (cols() > rows() ||
        block_cost(all_, cols()) > input_.expected_products * kSparsePassesPerProduct * pass) {
      return;
    }
    const double most_entries = kMostGramCopies * real(entries_);
    constexpr double kDoubt = 1.5;
    if (likely_gram_entries() > kDoubt * most_entries) return;
    const CompressedLines by_row = x_.rows_of(all_);
    if (real(cols()) * real(cols()) <= most_entries) {
      stored_gram_ = std::make_unique<DenseGram>(
          block_from_rows(by_row, all_, cols(), input_.weights), cols(), context_);
      return;
    }
    // The true number of entries is known only once they have been computed.
    std::vector<CompressedLines> columns(cols());
    std::atomic<Index> entries = 0;
    context_.parallel_for(cols(), context_.threads_for(pass), [&](Index j) {
      if (2 * real(entries) > most_entries) return;
      Vector sums = Vector::Zero(cols());
      add_lower_column(by_row, j, j, input_.weights, sums.data());
      for (Index i = j; i < cols(); ++i) {
        if (sums[i] != 0) columns[j].add(i, sums[i]);
      }
      entries += size_of(columns[j].indices);
    });
    if (2 * real(entries) > most_entries) return;
    CompressedLines lower;
    for (const CompressedLines& column : columns) {
      lower.indices.insert(lower.indices.end(), column.indices.begin(), column.indices.end());
      lower.values.insert(lower.values.end(), column.values.begin(), column.values.end());
      lower.end_line();
    }
    stored_gram_ = std::make_unique<SparseGram>(std::move(lower), centre_);
  }

  SparseColumns x_;
  Index entries_ = 0;
  Vector centre_;  // What is still to be taken off each stored column.
};

}  // namespace

std::unique_ptr<Design> make_sparse_design(SparseColumns x, const DesignInput& input,
                                           const Context& context) {
  return std::make_unique<SparseDesign>(std::move(x), input, context);
}

}  // namespace riata
