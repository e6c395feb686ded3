#include "riata/moments.h"

#include <algorithm>
#include <utility>

#include "base/checks.h"
#include "fit/source.h"

namespace riata {
namespace {

Eigen::Map<Vector> mapped(std::vector<double>& values) { return {values.data(), size_of(values)}; }

void check_width(Index columns) {
  require(columns <= Moments::kMostColumns, "the moments of ", columns, " columns need ",
          std::round(real(columns) * real(columns) * sizeof(double) / 1e8) / 10,
          " GB; the limit is ", Moments::kMostColumns, " columns");
}

Moments moments_of(const Data& data, const Context& context) {
  Moments moments;
  if (!data.sample_weight.empty() && as_vector(data.sample_weight).isZero(0.0)) return moments;
  const Source source(data, true, kInfinity, context);
  const ColumnMoments& found = source.moments();
  const Index p = moments.columns = found.x_mean.size();
  const Index size = p + (moments.targets = found.y_mean.size());
  moments.rows = source.rows();
  moments.weight = source.total_weight();
  moments.mean.resize(size);
  mapped(moments.mean) << found.x_mean, found.y_mean;
  moments.mean_tail.resize(size);
  mapped(moments.mean_tail) << found.x_mean_tail, found.y_mean_tail;
  moments.y_variance.assign(found.y_variance.begin(), found.y_variance.end());

  moments.covariance.resize(size * p);
  Eigen::Map<Matrix> covariance(moments.covariance.data(), size, p);
  const auto copy_lower = [&](const ConstMatrixRef& gram) {
    for (Index j = 0; j < p; ++j)
      covariance.col(j).segment(j, p - j) = gram.col(j).segment(j, p - j);
  };
  const auto whole = source.gram().whole();
  whole ? copy_lower(*whole) : copy_lower(source.gram().leading_block(first_indices(p), p));
  covariance.diagonal() = found.x_variance;
  covariance.bottomRows(moments.targets) = found.covariance.transpose();
  return moments;
}

// Rows are copied a chunk at a time, so that X is read from memory once whatever its order.
template <class Scalar>
void add_groups(const DenseView<Scalar>& x, const Data& data, const std::int32_t* groups,
                std::vector<Moments>& moments, const Context& context) {
  constexpr Index kCachedEntries = Index{1} << 20;
  // With fewer rows than this, merging a piece costs about as much as summing it.
  constexpr Index kLeastRowsPerPiece = 512;
  const Index count = size_of(moments);
  const Index chunk = std::max(kCachedEntries / x.cols, count * kLeastRowsPerPiece);
  const Targets targets(data);
  const DenseView<double> y = targets.view();
  const Index threads = context.threads_for(real(x.rows) * real(x.cols) * real(x.cols) / kLanes);
  const bool by_row = std::abs(x.row_stride) > std::abs(x.col_stride);
  std::vector<Indices> members(count);
  for (Index first = 0; first < x.rows; first += chunk) {
    for (Indices& rows : members) rows.clear();
    for (Index i = first; i < std::min(first + chunk, x.rows); ++i) members[groups[i]].push_back(i);
    context.parallel_for(count, threads, [&](Index group) {
      const Indices& rows = members[group];
      const Index size = size_of(rows);
      if (size == 0) return;
      using Piece = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
      const Piece piece = by_row
                              ? Piece(Piece::NullaryExpr(
                                    x.cols, size, [&](Index j, Index i) { return x(rows[i], j); }))
                              : Piece(Piece::NullaryExpr(
                                    size, x.cols, [&](Index i, Index j) { return x(rows[i], j); }));
      const Matrix y_piece =
          Matrix::NullaryExpr(size, y.cols, [&](Index i, Index j) { return y(rows[i], j); });
      const Vector weights =
          Vector::NullaryExpr(data.sample_weight.empty() ? 0 : size,
                              [&](Index i) { return data.sample_weight[rows[i]]; });
      const DenseView<Scalar> view{piece.data(), size, x.cols, by_row ? x.cols : 1,
                                   by_row ? 1 : size};
      Moments found = moments_of(
          {view, {y_piece.data(), size, y.cols, 1, size}, {weights.data(), weights.size()}, {}},
          context);
      if (moments[group].weight == 0) {
        moments[group] = std::move(found);
      } else {
        moments[group].merge(found);
      }
    });
  }
}

// Rows of no weight add nothing to a sparse product, so each group reads X under its own weights.
template <class Scalar, class StorageIndex>
void add_groups(const SparseView<Scalar, StorageIndex>& x, const Data& data,
                const std::int32_t* groups, std::vector<Moments>& moments, const Context& context) {
  const Index threads = context.threads_for(real(x.entries) * real(size_of(moments)));
  context.parallel_for(size_of(moments), threads, [&](Index group) {
    const Vector weights = Vector::NullaryExpr(x.rows, [&](Index i) {
      if (groups[i] != group) return 0.0;
      return data.sample_weight.empty() ? 1.0 : data.sample_weight[i];
    });
    moments[group] = moments_of({x, data.y, {weights.data(), x.rows}, data.offset}, context);
  });
}

}  // namespace

void Moments::update(const Data& data, const Execution& execution) {
  check_width(cols_of(data.x));
  if (rows_of(data.x) == 0 && data.y.rows == 0) return;
  check_rows(data);
  Moments found = moments_of(data, Context(execution));
  if (weight == 0) {
    *this = std::move(found);
  } else {
    merge(found);
  }
}

void Moments::merge(const Moments& other) {
  if (other.weight == 0) return;
  check_moments(other);
  if (weight == 0) {
    *this = Moments(other);
    return;
  }
  check_moments(*this);
  require(columns == other.columns, "X has ", other.columns, " columns, but earlier rows had ",
          columns);
  require(targets == other.targets, "y has ", other.targets, " columns, but earlier rows had ",
          targets);
  const Index size = columns + targets;
  const auto theirs = [](const std::vector<double>& values) {
    return as_vector({values.data(), size_of(values)});
  };
  const Vector gap =
      (theirs(other.mean) - mapped(mean)) + (theirs(other.mean_tail) - mapped(mean_tail));
  const double total = weight + other.weight;
  const double own_share = weight / total;
  const double share = other.weight / total;

  for (Index j = 0; j < columns; ++j) {
    const Index start = (j * size) + j;
    auto column = mapped(covariance).segment(start, size - j);
    column = (own_share * column) + (share * theirs(other.covariance).segment(start, size - j)) +
             (own_share * share * gap[j] * gap.tail(size - j));
  }
  mapped(y_variance) = (own_share * mapped(y_variance)) + (share * theirs(other.y_variance)) +
                       (own_share * share * gap.tail(targets).cwiseAbs2());
  // The step is taken from the heavier side, so that a far-off light piece costs no digits.
  for (Index j = 0; j < size; ++j) {
    const Moments& heavier = share > own_share ? other : *this;
    const double step = (share > own_share ? -own_share : share) * gap[j];
    const SplitSum sum = split_sum(heavier.mean[j], heavier.mean_tail[j] + step);
    mean[j] = sum.rounded;
    mean_tail[j] = sum.tail;
  }
  rows += other.rows;
  weight = total;
}

std::vector<double> Moments::fit_variances(const std::vector<Index>& used,
                                           const DenseView<double>& coefficients) const {
  check_moments(*this);
  const Index count = size_of(used);
  require(coefficients.cols == count && std::is_sorted(used.begin(), used.end()) &&
              (count == 0 || (used.front() >= 0 && used.back() < columns)),
          "the coefficients do not match the columns that they use");
  std::vector<double> variances(coefficients.rows);
  for (Index first = 0; first < coefficients.rows; first += kLanes) {
    const Index width = std::min(kLanes, coefficients.rows - first);
    Indices active;
    LaneVector values;
    for (Index c = 0; c < count; ++c) {
      const Lanes value = Lanes::NullaryExpr(
          [&](Index lane) { return lane < width ? coefficients(first + lane, c) : 0.0; });
      if (value.abs().maxCoeff() == 0) continue;
      active.push_back(used[c]);
      values.push_back(value);
    }
    Lanes total = Lanes::Zero();
    for (Index a = 0; a < size_of(active); ++a) {
      const double* column = &covariance[active[a] * (columns + targets)];
      std::array<Lanes, 2> below = {Lanes::Zero(), Lanes::Zero()};
      Index b = a + 1;
      for (; b + 1 < size_of(active); b += 2) {
        below[0] += column[active[b]] * values[b];
        below[1] += column[active[b + 1]] * values[b + 1];
      }
      if (b < size_of(active)) below[0] += column[active[b]] * values[b];
      total += values[a] * ((column[active[a]] * values[a]) + (2 * (below[0] + below[1])));
    }
    std::copy_n(total.data(), width, variances.begin() + first);
  }
  return variances;
}

std::vector<Moments> moments_by_group(const Data& data, const std::int32_t* groups, Index count,
                                      const Execution& execution) {
  check_data(data);
  check_width(cols_of(data.x));
  for (Index i = 0; i < data.y.rows; ++i) {
    require(groups[i] >= 0 && groups[i] < count, "groups is out of range at row ", i);
  }
  const Context context(execution);
  std::vector<Moments> moments(count);
  std::visit([&](const auto& x) { add_groups(x, data, groups, moments, context); }, data.x);
  return moments;
}

}  // namespace riata
