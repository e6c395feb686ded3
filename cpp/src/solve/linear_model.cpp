#include "solve/linear_model.h"

namespace riata {

std::vector<LinearModel::Block> LinearModel::blocks_of(const Indices& variables) const {
  std::vector<Block> blocks(loss_.outputs());
  const Index size = stride();
  for (Index position = 0; position < size_of(variables); ++position) {
    const Index output = blocks.size() == 1 ? 0 : variables[position] / size;
    const Index column = variables[position] - (output * size);
    if (column == size - 1) {
      blocks[output].intercept = position;
    } else {
      blocks[output].positions.push_back(position);
      blocks[output].columns.push_back(column);
    }
  }
  return blocks;
}

Predictors LinearModel::times(const Indices& variables, const LaneVector& x) const {
  Predictors linear;
  for (const Block& block : blocks_of(variables)) {
    Indices columns;
    LaneVector coefficients;
    for (Index c = 0; c < size_of(block.columns); ++c) {
      if (x[block.positions[c]].abs().maxCoeff() == 0) continue;
      columns.push_back(block.columns[c]);
      coefficients.push_back(x[block.positions[c]]);
    }
    linear.push_back(design_.times(columns, coefficients));
    if (block.intercept < 0) continue;
    for (Lanes& value : linear.back()) value += x[block.intercept];
  }
  return linear;
}

void LinearModel::transpose_times(const Indices& variables, const Predictors& by_row,
                                  LaneVector& output) const {
  const std::vector<Block> blocks = blocks_of(variables);
  for (Index k = 0; k < size_of(blocks); ++k) {
    const Block& block = blocks[k];
    LaneVector products(block.columns.size());
    design_.transpose_times(block.columns, by_row[k], products);
    for (Index c = 0; c < size_of(products); ++c) output[block.positions[c]] = products[c];
    if (block.intercept >= 0) output[block.intercept] = sum(by_row[k]);
  }
}

Lanes LinearModel::evaluate(const Indices& variables, const LaneVector& x, const Indices& wanted,
                            LaneVector& gradient) const {
  Predictors values = times(variables, x);
  for (Index k = 0; k < size_of(values); ++k) {
    for (Index i = 0; i < offset_.rows(); ++i) values[k][i] += offset_(i, k);
  }
  Lanes loss = loss_.evaluate(values);
  transpose_times(wanted, values, gradient);
  return loss;
}

Curvature LinearModel::curvature(const Indices& variables, const Vector& x) const {
  const Predictors fit = times(variables, in_all_lanes(x));
  Matrix linear = offset_;
  for (Index k = 0; k < linear.cols(); ++k) linear.col(k) += lane_of(fit[k], 0);
  return loss_.curvature(linear);
}

Cost LinearModel::product_cost(const Indices& variables) const {
  constexpr Cost kRowCost = 10.0;
  Cost cost = 0.0;
  for (const Block& block : blocks_of(variables)) {
    cost += design_.restricted_cost(block.columns) + (kRowCost * real(design_.rows()));
  }
  return cost;
}

void Hessian::product(const Indices& from, const LaneVector& input, const Indices& to,
                      LaneVector& output) const {
  Predictors linear = model_.times(from, input);
  Predictors coupled;
  if (curvature_.coupling) {
    coupled = linear;
    curvature_.coupling(linear, coupled);
  }
  for (Index k = 0; k < size_of(linear); ++k) {
    for (Index i = 0; i < size_of(linear[k]); ++i) {
      linear[k][i] *= curvature_.diagonal(i, k);
      if (!coupled.empty()) linear[k][i] -= coupled[k][i];
    }
  }
  model_.transpose_times(to, linear, output);
}

void Hessian::multiply(const Indices& variables, const LaneVector& input,
                       LaneVector& output) const {
  product(variables, input, first_indices(model_.variables()), output);
}

LaneProduct Hessian::restricted_to(const Indices& variables) const {
  return [this, variables](const LaneVector& input, LaneVector& output) {
    product(variables, input, variables, output);
  };
}

Matrix Hessian::block_by_products(const Indices& variables, Index count) const {
  Matrix result(size_of(variables), count);
  context_.parallel_for(ceil_div(count, kLanes), context_.threads_for(block_cost(variables, count)),
                        [&](Index group) {
                          const Index first = group * kLanes;
                          const Index width = std::min(kLanes, count - first);
                          const Indices rows(variables.begin() + first, variables.end());
                          LaneVector units(width, Lanes::Zero());
                          for (Index c = 0; c < width; ++c) units[c][c] = 1.0;
                          LaneVector products(rows.size());
                          product({rows.begin(), rows.begin() + width}, units, rows, products);
                          for (Index c = 0; c < width; ++c)
                            result.col(first + c).tail(size_of(rows)) = lane_of(products, c);
                        });
  return result;
}

Matrix Hessian::leading_block(const Indices& variables, Index count) const {
  if (curvature_.coupling) return block_by_products(variables, count);
  Matrix result = Matrix::Zero(size_of(variables), count);
  const std::vector<LinearModel::Block> blocks = model_.blocks_of(variables);
  for (Index k = 0; k < size_of(blocks); ++k) {
    const auto& [positions, columns, intercept] = blocks[k];
    const Vector weights = curvature_.diagonal.col(k);
    const double total = weights.sum();
    const Index leading =
        std::lower_bound(positions.begin(), positions.end(), count) - positions.begin();
    if (leading > 0) {
      const Matrix block = model_.design().weighted_block(
          columns, leading, Weights({weights.data(), weights.size()}, weights.size()));
      for (Index j = 0; j < leading; ++j) {
        for (Index i = j; i < size_of(columns); ++i)
          result(positions[i], positions[j]) = total * block(i, j);
      }
    }
    if (intercept < 0) continue;
    if (intercept < count) result(intercept, intercept) = total;
    const Index wanted = intercept < count ? size_of(columns) : leading;
    LaneVector sums(wanted);
    model_.design().transpose_times({columns.begin(), columns.begin() + wanted},
                                    in_all_lanes(weights), sums);
    for (Index c = 0; c < wanted; ++c) {
      result(std::max(intercept, positions[c]), std::min(intercept, positions[c])) = sums[c][0];
    }
  }
  return result;
}

Cost Hessian::block_cost(const Indices& variables, Index count) const {
  const double share = real(count) / real(size_of(variables));
  // Each product reads half of the columns on average, and only on its way back.
  if (curvature_.coupling)
    return real(ceil_div(count, kLanes)) * model_.product_cost(variables) * (2 - share) / 4;
  Cost cost = model_.product_cost(variables) / 2;
  for (const auto& block : model_.blocks_of(variables)) {
    if (block.columns.empty()) continue;
    cost += model_.design().block_cost(block.columns,
                                       static_cast<Index>(share * real(size_of(block.columns))));
  }
  return cost;
}

Cost Hessian::restricted_cost(const Indices& variables) const {
  return model_.product_cost(variables);
}

}  // namespace riata
