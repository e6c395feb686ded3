#include "solve/linear_model.h"

namespace riata {
namespace {

bool is_zero(double value) { return value == 0; }
bool is_zero(const Lanes& lanes) { return lanes.abs().maxCoeff() == 0; }

// The terms of one output that are not zero.
template <class Value>
struct Terms {
  Indices columns;
  std::vector<Value> coefficients;
  Value intercept = filled<Value>(0.0);
};

template <class Value>
std::vector<Terms<Value>> terms_of(const std::vector<LinearModel::Block>& blocks,
                                   const std::vector<Value>& x) {
  std::vector<Terms<Value>> outputs;
  for (const LinearModel::Block& block : blocks) {
    Terms<Value>& terms = outputs.emplace_back();
    terms.columns.reserve(block.columns.size());
    terms.coefficients.reserve(block.columns.size());
    for (Index c = 0; c < size_of(block.columns); ++c) {
      if (is_zero(x[block.positions[c]])) continue;
      terms.columns.push_back(block.columns[c]);
      terms.coefficients.push_back(x[block.positions[c]]);
    }
    if (block.intercept >= 0) terms.intercept = x[block.intercept];
  }
  return outputs;
}

template <class Value>
Predictors<Value> predictors_at(const Products& x, const std::vector<Terms<Value>>& outputs) {
  Predictors<Value> linear;
  for (const Terms<Value>& terms : outputs) {
    linear.push_back(x.times(terms.columns, terms.coefficients));
    for (Value& value : linear.back()) value += terms.intercept;
  }
  return linear;
}

// The transpose of that.
template <class Value>
void correlate(const Products& x, const std::vector<LinearModel::Block>& blocks,
               const Predictors<Value>& by_row, std::vector<Value>& output) {
  for (Index k = 0; k < size_of(blocks); ++k) {
    const LinearModel::Block& block = blocks[k];
    std::vector<Value> products(block.columns.size());
    x.transpose_times(block.columns, by_row[k], products);
    for (Index c = 0; c < size_of(products); ++c) output[block.positions[c]] = products[c];
    if (block.intercept >= 0) output[block.intercept] = sum(by_row[k]);
  }
}

// Sets `output` to [X 1]' f([X 1] input), where f(predictors, first row) works in place. Returns
// the sum of what f returns.
template <class Transform>
Lanes through_rows(const LinearModel& model, const Indices& from, const LaneVector& input,
                   const Indices& to, LaneVector& output, bool is_by_row,
                   const Transform& transform) {
  Lanes total = Lanes::Zero();
  const std::vector<LinearModel::Block> sources = model.blocks_of(from);
  const std::vector<LinearModel::Block> targets = &from == &to ? sources : model.blocks_of(to);
  on_distinct_lanes(input, output, [&](const auto& point, auto& image) {
    using Value = typename std::decay_t<decltype(image)>::value_type;
    const std::vector<Terms<Value>> terms = terms_of(sources, point);
    const Index size = size_of(to);
    constexpr Index kRowEntries = 15;  // What the transform is worth in columns of X.
    const Cost cost =
        lane_share(kLanesOf<Value>) * 4 * real(model.design().rows() * (size + kRowEntries));
    image = model.design().sum_over_blocks<Value>(
        size + 1, cost, is_by_row, [&](const Products& x, Index first, auto& part) {
          Predictors<Value> values = predictors_at(x, terms);
          part[size] = transform(values, first);
          correlate(x, targets, values, part);
        });
    total += image.back();
    image.pop_back();
  });
  return total;
}

}  // namespace

std::vector<LinearModel::Block> LinearModel::blocks_of(const Indices& variables) const {
  std::vector<Block> blocks(loss_.outputs());
  for (Block& block : blocks) {
    block.positions.reserve(variables.size() / blocks.size());
    block.columns.reserve(variables.size() / blocks.size());
  }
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

Matrix LinearModel::times(const Indices& variables, const Vector& x) const {
  const Predictors<double> linear =
      predictors_at(design_, terms_of(blocks_of(variables), values_of(x)));
  return Matrix::NullaryExpr(design_.rows(), size_of(linear),
                             [&](Index i, Index k) { return linear[k][i]; });
}

Lanes LinearModel::evaluate(const Indices& variables, const LaneVector& x, const Indices& wanted,
                            LaneVector& gradient) const {
  return through_rows(*this, variables, x, wanted, gradient, loss_.is_by_row(),
                      [&](auto& values, Index first) {
                        for (Index k = 0; k < size_of(values) && has_offset_; ++k) {
                          for (Index i = 0; i < size_of(values[k]); ++i)
                            values[k][i] += offset_(first + i, k);
                        }
                        return loss_.evaluate(values, first);
                      });
}

Curvature LinearModel::curvature(const Indices& variables, const Vector& x) const {
  return loss_.curvature(offset_ + times(variables, x));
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
  const bool is_by_row = !curvature_.coupling || model_.loss().is_by_row();
  through_rows(model_, from, input, to, output, is_by_row, [&](auto& linear, Index first) {
    const auto plain = curvature_.coupling ? linear : std::decay_t<decltype(linear)>{};
    for (Index k = 0; k < size_of(linear); ++k) {
      for (Index i = 0; i < size_of(linear[k]); ++i)
        linear[k][i] *= curvature_.diagonal(first + i, k);
    }
    if (curvature_.coupling) curvature_.coupling->subtract(plain, linear, first);
    return 0.0;
  });
}

void Hessian::multiply(const Indices& variables, const LaneVector& input,
                       LaneVector& output) const {
  product(variables, input, first_indices(model_.variables()), output);
}

LaneProduct Hessian::restricted_to(const Indices& variables) const {
  if (!curvature_.coupling && model_.loss().outputs() == 1 && variables != prepared_for_) {
    prepared_ = model_.design().prepared_product(variables, curvature_.diagonal.col(0));
    prepared_for_ = variables;
  }
  if (prepared_) return std::cref(prepared_);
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
  // Among collinear columns, a step would otherwise be rounding divided by rounding. This changes
  // the way to the optimum and not the optimum, since gradients are exact.
  constexpr double kStiffening = 3e-10;
  Matrix block = curvature_.coupling ? block_by_products(variables, count)
                                     : block_by_weights(variables, count);
  block.diagonal() *= 1 + kStiffening;
  return block;
}

Matrix Hessian::block_by_weights(const Indices& variables, Index count) const {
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
    Values sums(wanted);
    model_.design().transpose_times({columns.begin(), columns.begin() + wanted}, values_of(weights),
                                    sums);
    for (Index c = 0; c < wanted; ++c) {
      result(std::max(intercept, positions[c]), std::min(intercept, positions[c])) = sums[c];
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
