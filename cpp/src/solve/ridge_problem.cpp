#include "solve/ridge_problem.h"

namespace riata {
namespace {

LaneVector scaled(const Vector& scale, LaneVector values) {
  for (Index i = 0; i < scale.size(); ++i) values[i] *= scale[i];
  return values;
}

}  // namespace

Index RidgeProblem::penalty_row_count(const Indices& columns) const {
  return gamma == nullptr ? size_of(columns) : gamma->rows();
}

Matrix RidgeProblem::penalty_rows(Range rows, const Indices& columns) const {
  if (gamma != nullptr) {
    return gamma->read(rows, columns) * gather(penalty_scale, columns).asDiagonal();
  }
  Matrix block = Matrix::Zero(rows.size(), size_of(columns));
  for (Index c = rows.begin; c < rows.end; ++c)
    block(c - rows.begin, c) = penalty_scale[columns[c]];
  return block;
}

Vector RidgeProblem::penalty_diagonal() const {
  if (gamma == nullptr) return penalty_scale.cwiseAbs2();
  const ColumnMoments& moments = gamma->moments();
  return real(gamma->rows()) * penalty_scale.array().square() *
         (moments.x_variance.array() + moments.x_mean.array().square());
}

Vector RidgeProblem::penalty_gradient(const Vector& x) const {
  const Vector gap = penalty_scale.cwiseProduct(anchor_gap + x);
  if (gamma == nullptr || gap.isZero(0.0)) return penalty_scale.cwiseProduct(gap);
  return -real(gamma->rows()) *
         penalty_scale.cwiseProduct(gamma->residual_sums(0, gap).correlations);
}

Vector RidgeGram::scale_of(const Indices& columns) const {
  const double rows = problem_.gamma == nullptr ? 1.0 : real(problem_.gamma->rows());
  return std::sqrt(alpha_ * rows) * gather(problem_.penalty_scale, columns);
}

Matrix RidgeGram::leading_block(const Indices& columns, Index count) const {
  Matrix block = problem_.design.gram().leading_block(columns, count);
  const Vector scale = scale_of(columns);
  if (problem_.gamma == nullptr) {
    block.diagonal().head(count) += scale.head(count).cwiseAbs2();
    return block;
  }
  const Matrix penalty = problem_.gamma->gram().leading_block(columns, count);
  for (Index j = 0; j < count; ++j) {
    const Index length = scale.size() - j;
    block.col(j).segment(j, length) +=
        scale[j] * penalty.col(j).segment(j, length).cwiseProduct(scale.tail(length));
  }
  return block;
}

void RidgeGram::multiply(const Indices& columns, const LaneVector& input,
                         LaneVector& output) const {
  problem_.design.gram().multiply(columns, input, output);
  const Vector scale = scale_of(columns);
  if (problem_.gamma == nullptr) {
    for (Index c = 0; c < scale.size(); ++c) output[columns[c]] += scale[c] * scale[c] * input[c];
    return;
  }
  LaneVector image(output.size());
  problem_.gamma->gram().multiply(columns, scaled(scale, input), image);
  const Vector all = scale_of(first_indices(size_of(output)));
  for (Index j = 0; j < all.size(); ++j) output[j] += all[j] * image[j];
}

LaneProduct RidgeGram::restricted_to(const Indices& columns) const {
  const LaneProduct penalty =
      problem_.gamma == nullptr ? nullptr : problem_.gamma->gram().restricted_to(columns);
  return [loss = problem_.design.gram().restricted_to(columns), penalty, scale = scale_of(columns)](
             const LaneVector& input, LaneVector& output) {
    loss(input, output);
    if (!penalty) {
      for (Index c = 0; c < scale.size(); ++c) output[c] += scale[c] * scale[c] * input[c];
      return;
    }
    LaneVector image(input.size());
    penalty(scaled(scale, input), image);
    for (Index c = 0; c < scale.size(); ++c) output[c] += scale[c] * image[c];
  };
}

Cost RidgeGram::block_cost(const Indices& columns, Index count) const {
  return problem_.design.gram().block_cost(columns, count) +
         (problem_.gamma == nullptr ? 0.0 : problem_.gamma->gram().block_cost(columns, count));
}

Cost RidgeGram::restricted_cost(const Indices& columns) const {
  return problem_.design.gram().restricted_cost(columns) +
         (problem_.gamma == nullptr ? 0.0 : problem_.gamma->gram().restricted_cost(columns));
}

}  // namespace riata
