#include "design/dense_moments.h"

#include "design/pack.h"

namespace riata {
namespace {

// Sums are taken about an origin near the mean, and corrected afterwards. The correction cancels
// digits, so the pass is repeated if it is more than this many times the variance that remains.
constexpr double kMostCorrection = 1024.0;

// The weighted mean of a few evenly spaced rows. It is exact for a constant column.
template <class Scalar>
Vector rough_means(const DenseView<Scalar>& x, const Weights& weights) {
  constexpr Index kMostRows = 32;
  constexpr Index kLeastStep = 64;  // Keeps this a small share of the pass that follows.
  const Index step = std::max(kLeastStep, x.rows / kMostRows);
  const Index heaviest = weights.heaviest();
  Vector origin = Vector::NullaryExpr(x.cols, [&](Index j) { return x(heaviest, j); });
  Vector sum = Vector::Zero(x.cols);
  double total = weights[heaviest];
  for (Index i = step; i < x.rows; i += step) {
    for (Index j = 0; j < x.cols; ++j) sum[j] += weights[i] * (x(i, j) - origin[j]);
    total += weights[i];
  }
  return origin + (sum / total);
}

// Moves the origin of each column to the value that most of its rows have, if there is one, so that
// an indicator is mostly zeros however it was scaled. Does so only if most columns have one, and
// returns whether they do.
template <class Scalar>
bool move_to_usual_values(const DenseView<Scalar>& x, const Weights& weights, Vector& origin) {
  constexpr Index kSample = 16;
  constexpr Index kLeastColumns = 5 * kPanelWidth;
  if (x.cols < kLeastColumns || x.rows < kLanes * kSample) return false;
  const Eigen::Array<Index, kSample, 1> rows = decltype(rows)::NullaryExpr([&](Index i) {
    const Index row = i * (x.rows - 1) / (kSample - 1);
    return weights[row] > 0 ? row : weights.heaviest();
  });
  Vector moved = origin;
  Index zeros = 0;
  for (Index j = 0; j < x.cols; ++j) {
    Eigen::Array<double, kSample, 1> sample;
    // Pairs of unequal values cancel, which leaves the majority if there is one.
    double usual = 0.0;
    Index lead = 0;
    for (Index i = 0; i < kSample; ++i) {
      sample[i] = x(rows[i], j);
      if (lead == 0) usual = sample[i];
      lead += sample[i] == usual ? 1 : -1;
    }
    if (const Index count = (sample == usual).count(); 2 * count > kSample) {
      moved[j] = usual;
      zeros += count;
    }
  }
  if (2 * zeros < kSample * x.cols) return false;
  origin = moved;
  return true;
}

// `read(origin)` returns the means about that origin, and leaves the mean squares and the
// covariances in `moments`.
template <class Read>
Vector read_about_mean(Vector origin, ColumnMoments& moments, const Read& read) {
  moments.x_mean = std::move(origin);
  const Index columns = moments.x_mean.size();
  for (int pass = 0;; ++pass) {
    Vector drift = read(moments.x_mean);
    moments.x_mean_tail.resize(columns);
    for (Index j = 0; j < columns; ++j) {
      const SplitSum mean = split_sum(moments.x_mean[j], drift[j]);
      moments.x_mean[j] = mean.rounded;
      moments.x_mean_tail[j] = mean.tail;
    }
    moments.x_variance -= drift.cwiseAbs2();
    const bool cancelled =
        (drift.array().square() > kMostCorrection * moments.x_variance.array()).any();
    if (!cancelled || pass > 0) return drift;
  }
}

// Adds a packed block to the sums of its columns, which start at `first`.
void add_column_sums(Panels panels, const ConstVectorRef& roots, const ConstMatrixRef& targets,
                     Index first, Index count, Matrix& sums) {
  for (Index c = 0; c < count; c += kPanelWidth) {
    const PanelRow* panel = panels.panel_of(c);
    const auto sum = [&](Index kind) { return Eigen::Map<PanelRow>(&sums(first + c, kind)); };
    PanelRow values = PanelRow::Zero();
    PanelRow squares = PanelRow::Zero();
    PanelRow products = PanelRow::Zero();
    for (Index r = 0; r < roots.size(); ++r) {
      values += panel[r] * roots[r];
      squares += panel[r].square();
      products += panel[r] * targets(r, 0);
    }
    sum(0) += values;
    sum(1) += squares;
    sum(2) += products;
    for (Index target = 1; target < targets.cols(); ++target) {
      products.setZero();
      for (Index r = 0; r < roots.size(); ++r) products += panel[r] * targets(r, target);
      sum(2 + target) += products;
    }
  }
}

}  // namespace

template <class Scalar>
void read_column_moments(const DenseView<Scalar>& x, const DesignInput& input,
                         ColumnMoments& moments, const Context& context) {
  // A block is long in the direction of memory, and stays in cache until it has been summed.
  const bool by_row = x.col_stride == 1;
  const Index depth = std::min<Index>(x.rows, by_row ? 16 : 1024);
  const Index width = by_row ? 32 * kPanelWidth : kPanelWidth;
  const Vector roots = input.weights.roots({0, x.rows});
  const Matrix targets = Matrix::NullaryExpr(x.rows, input.y.cols, [&](Index i, Index target) {
    return roots[i] * (input.y(i, target) - moments.y_mean[target]);
  });
  const Index parts = context.threads_for(ProductShape{x.rows, x.cols, 0}.cost());

  read_about_mean(rough_means(x, input.weights), moments, [&](const Vector& origin) -> Vector {
    Matrix sums = Matrix::Zero(round_up(x.cols, kPanelWidth), 2 + targets.cols());
    context.parallel_for(parts, parts, [&](Index part) {
      const Range mine = piece_of(x.cols, parts, part, kPanelWidth);
      PanelBuffer buffer(depth, std::min(width, x.cols));
      const Panels panels = buffer.view();
      for (Index first = mine.begin; first < mine.end; first += width) {
        context.poll();
        const Range columns{first, std::min(first + width, mine.end)};
        for (Index top = 0; top < x.rows; top += depth) {
          const Range rows{top, std::min(top + depth, x.rows)};
          pack(x, {rows}, {columns}, ShiftAndScale{origin.data(), &roots[top]}, panels);
          add_column_sums(panels, roots.segment(top, rows.size()),
                          targets.middleRows(top, rows.size()), first, columns.size(), sums);
        }
      }
    });
    const auto drift = sums.col(0).head(x.cols);
    moments.x_variance = sums.col(1).head(x.cols);
    // A mean of y is rounded, so the centred targets do not quite sum to zero.
    moments.covariance = sums.topRightCorner(x.cols, targets.cols());
    for (Index target = 0; target < targets.cols(); ++target) {
      moments.covariance.col(target) -= drift * roots.dot(targets.col(target));
    }
    return drift;
  });
}

template <class Scalar>
Matrix read_covariance(const DenseView<Scalar>& x, const DesignInput& input, ColumnMoments& moments,
                       const Context& context) {
  // The cross products of [X 1 Y] hold every sum that is needed.
  const Index p = x.cols;
  const Index targets = input.y.cols;
  Matrix sums;
  Vector start = rough_means(x, input.weights);
  ProductShape shape{x.rows, p + 1 + targets, p + 1};
  shape.has_many_zeros = targets < p && move_to_usual_values(x, input.weights, start);
  const Vector drift = read_about_mean(start, moments, [&](const Vector& origin) {
    const auto pack_rows = [&](Range rows, Panels panels) {
      const Vector roots = input.weights.roots(rows);
      pack(x, {rows}, {{0, p}}, ShiftAndScale{origin.data(), roots.data()}, panels);
      for (Index r = 0; r < rows.size(); ++r) panels.panel_of(p)[r][p % kPanelWidth] = roots[r];
      pack(input.y, {rows}, {{0, targets}}, ShiftAndScale{moments.y_mean.data(), roots.data()},
           panels, p + 1);
    };
    sums = lower_cross_products(shape, pack_rows, context);
    moments.x_variance = sums.diagonal().head(p);
    return Vector(sums.row(p).head(p));
  });
  moments.covariance = sums.block(p + 1, 0, targets, p).transpose();
  for (Index target = 0; target < targets; ++target) {
    moments.covariance.col(target) -= drift * sums(p + 1 + target, p);
  }
  for (Index j = 0; j < p; ++j) sums.col(j).segment(j, p - j) -= drift[j] * drift.tail(p - j);
  return sums;
}

template void read_column_moments(const DenseView<float>&, const DesignInput&, ColumnMoments&,
                                  const Context&);
template void read_column_moments(const DenseView<double>&, const DesignInput&, ColumnMoments&,
                                  const Context&);
template Matrix read_covariance(const DenseView<float>&, const DesignInput&, ColumnMoments&,
                                const Context&);
template Matrix read_covariance(const DenseView<double>&, const DesignInput&, ColumnMoments&,
                                const Context&);

}  // namespace riata
