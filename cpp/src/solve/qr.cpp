#include "solve/qr.h"

#include <Eigen/QR>
#include <algorithm>
#include <utility>

namespace riata {
namespace {

// A scaled column this close to the span of the others is a combination of them, but for rounding.
constexpr double kRankTolerance = 1e-13;

// Eigen's own factorizations cannot be interrupted, so these drive its reflectors a step at a time.

// Reflects the block's rows into the triangle above them.
void absorb_rows(Matrix& upper, Matrix block, const Context& context) {
  constexpr Index kPanel = 32;
  const Index size = upper.cols();
  for (Index first = 0; first < size; first += kPanel) {
    context.poll();
    const Index width = std::min(kPanel, size - first);
    const Index rest = size - first - width;
    Matrix panel(width + block.rows(), width);
    panel << upper.block(first, first, width, width), block.middleCols(first, width);
    const Eigen::HouseholderQR<MatrixRef> qr(panel);
    upper.block(first, first, width, width) = panel.topRows(width).triangularView<Eigen::Upper>();
    if (rest == 0) break;
    // The reflectors are [I; V], and their product is I - [I; V] T [I; V]' with T^-1 as below.
    const Matrix v = panel.bottomRows(block.rows());
    Matrix inverse_t = v.transpose() * v;
    const Vector acts = (qr.hCoeffs().array() != 0).cast<double>();
    inverse_t.diagonal() = (acts.array() > 0).select(qr.hCoeffs().cwiseInverse(), 1.0);
    Matrix change = acts.asDiagonal() * upper.block(first, first + width, width, rest);
    change.noalias() += v.transpose() * block.rightCols(rest);
    inverse_t.transpose().triangularView<Eigen::Lower>().solveInPlace(change);
    upper.block(first, first + width, width, rest) -= change;
    block.rightCols(rest).noalias() -= v * change;
  }
}

struct Pivoted {
  Indices order;
  Vector taus;  // One for each step that was taken.
};

// QR in place with column pivoting, until no column has more than `tolerance` left.
Pivoted pivot(Matrix& matrix, double tolerance, const Context& context) {
  const Index rows = matrix.rows();
  Pivoted result{first_indices(matrix.cols()), Vector(std::min(rows, matrix.cols()))};
  Vector norms = matrix.colwise().squaredNorm();
  for (Index step = 0; step < result.taus.size(); ++step) {
    context.poll();
    Index best = 0;
    if (norms.tail(norms.size() - step).maxCoeff(&best) <= tolerance * tolerance) {
      result.taus.conservativeResize(step);
      break;
    }
    matrix.col(step).swap(matrix.col(step + best));
    std::swap(result.order[step], result.order[step + best]);
    double diagonal = 0.0;
    matrix.col(step).tail(rows - step).makeHouseholderInPlace(result.taus[step], diagonal);
    matrix(step, step) = diagonal;
    const auto reflector = matrix.col(step).tail(rows - step - 1);
    const Index rest = matrix.cols() - step - 1;
    context.parallel_ranges(rest, real(rest) * real(rows - step), [&](Range range) {
      for (Index j = step + 1 + range.begin; j < step + 1 + range.end; ++j) {
        auto below = matrix.col(j).tail(reflector.size());
        const double change = result.taus[step] * (matrix(step, j) + reflector.dot(below));
        matrix(step, j) -= change;
        below -= change * reflector;
        norms[j] = below.squaredNorm();
      }
    });
  }
  return result;
}

// Householder QR keeps the digits of small rows if the large rows come first.
Indices sort_rows_by_size(Matrix& matrix) {
  const Vector sizes = matrix.cwiseAbs().rowwise().maxCoeff();
  Indices order = first_indices(matrix.rows());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  for (Index j = 0; j < matrix.cols(); ++j) matrix.col(j) = gather(matrix.col(j), order);
  return order;
}

}  // namespace

Matrix compress_rows(Index rows, Index columns, const std::function<Matrix(Range)>& read,
                     const Context& context) {
  if (rows <= columns) return read({0, rows});
  constexpr Index kBlockRows = 512;
  const Index parts =
      std::min(context.threads_for(real(rows) * real(columns) * real(columns)), rows / columns);
  std::vector<Matrix> uppers(parts, Matrix::Zero(columns, columns));
  context.parallel_for(parts, parts, [&](Index part) {
    const Range mine = piece_of(rows, parts, part);
    for (Index first = mine.begin; first < mine.end; first += kBlockRows) {
      absorb_rows(uppers[part], read({first, std::min(first + kBlockRows, mine.end)}), context);
    }
  });
  for (Index part = 1; part < parts; ++part) absorb_rows(uppers.front(), uppers[part], context);
  return std::move(uppers.front());
}

RankRevealing reveal_rank(Matrix matrix, const Vector& scale, const Context& context) {
  matrix *= scale.cwiseInverse().asDiagonal();
  sort_rows_by_size(matrix);
  const Pivoted pivoted = pivot(matrix, kRankTolerance, context);
  const Index rank = pivoted.taus.size();
  const Index dependent = matrix.cols() - rank;
  RankRevealing result{pivoted.order,
                       matrix.topLeftCorner(rank, rank).triangularView<Eigen::Upper>(),
                       matrix.topRightCorner(rank, dependent)};
  const Vector ordered = gather(scale, result.order);
  // Back substitution. Rounding must not pass for a share in a combination: in the original units
  // that share could be huge.
  for (Index j = 0; j < dependent; ++j) {
    context.poll();
    auto shares = result.combinations.col(j);
    for (Index i = rank - 1; i >= 0; --i) {
      shares[i] = std::abs(shares[i]) <= kRankTolerance ? 0.0 : shares[i] / result.upper(i, i);
      if (shares[i] != 0) shares.head(i) -= shares[i] * result.upper.col(i).head(i);
    }
    shares = shares.cwiseQuotient(ordered.head(rank)) * ordered[rank + j];
  }
  result.upper *= ordered.head(rank).asDiagonal();
  return result;
}

LeastNorm::LeastNorm(const Matrix& combinations, const Vector& scale, const Context& context)
    : scale_(scale), reflectors_(scale.size(), combinations.rows()) {
  reflectors_ << Matrix::Identity(combinations.rows(), combinations.rows()),
      combinations.transpose();
  reflectors_ = scale.cwiseInverse().asDiagonal() * reflectors_;
  row_order_ = sort_rows_by_size(reflectors_);
  Pivoted pivoted = pivot(reflectors_, 0.0, context);
  column_order_ = std::move(pivoted.order);
  taus_ = std::move(pivoted.taus);
}

Vector LeastNorm::solve(const Vector& basic) const {
  const Index size = scale_.size();
  const Index rank = taus_.size();
  Vector sorted = Vector::Zero(size);
  for (Index i = 0; i < rank; ++i) {
    const double known = reflectors_.col(i).head(i).dot(sorted.head(i));
    sorted[i] = (basic[column_order_[i]] - known) / reflectors_(i, i);
  }
  double workspace = 0.0;
  for (Index i = rank - 1; i >= 0; --i) {
    sorted.tail(size - i).applyHouseholderOnTheLeft(reflectors_.col(i).tail(size - i - 1), taus_[i],
                                                    &workspace);
  }
  Vector x(size);
  for (Index i = 0; i < size; ++i) x[row_order_[i]] = sorted[i] / scale_[row_order_[i]];
  return x;
}

}  // namespace riata
