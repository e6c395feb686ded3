// A loss as a function of coefficients, and its Hessian as a Gram matrix.
#pragma once

#include "design/design.h"
#include "loss/loss.h"

namespace riata {

/// Each output has p + 1 variables: one per column and then its intercept.
class LinearModel {
 public:
  /// `offset` is rows x outputs.
  LinearModel(const Design& design, const Loss& loss, Matrix offset)
      : design_(design),
        loss_(loss),
        offset_(std::move(offset)),
        has_offset_(!offset_.isZero(0.0)) {}

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const Loss& loss() const { return loss_; }
  [[nodiscard]] const Matrix& offset() const { return offset_; }
  [[nodiscard]] Index stride() const { return design_.cols() + 1; }
  [[nodiscard]] Index variables() const { return stride() * loss_.outputs(); }

  /// The linear predictors of these variables, without the offset.
  [[nodiscard]] Matrix times(const Indices& variables, const Vector& x) const;

  /// Returns the loss, and sets `gradient` for the variables that are `wanted`.
  Lanes evaluate(const Indices& variables, const LaneVector& x, const Indices& wanted,
                 LaneVector& gradient) const;

  [[nodiscard]] Curvature curvature(const Indices& variables, const Vector& x) const;

  /// Of a product with these variables' columns and one with their transpose.
  [[nodiscard]] Cost product_cost(const Indices& variables) const;

  /// Those of the variables that belong to one output.
  struct Block {
    Indices positions;  ///< In the list of variables.
    Indices columns;
    Index intercept = -1;  ///< Its position, if it is there.
  };
  [[nodiscard]] std::vector<Block> blocks_of(const Indices& variables) const;

 private:
  const Design& design_;
  const Loss& loss_;
  Matrix offset_;
  bool has_offset_;
};

class Hessian final : public Gram {
 public:
  Hessian(const LinearModel& model, const Context& context) : model_(model), context_(context) {}

  void set(Curvature curvature) {
    curvature_ = std::move(curvature);
    prepared_ = nullptr;
    prepared_for_.clear();
  }

  [[nodiscard]] Matrix leading_block(const Indices& variables, Index count) const override;
  void multiply(const Indices& variables, const LaneVector& input,
                LaneVector& output) const override;
  [[nodiscard]] LaneProduct restricted_to(const Indices& variables) const override;
  [[nodiscard]] Cost block_cost(const Indices& variables, Index count) const override;
  [[nodiscard]] Cost restricted_cost(const Indices& variables) const override;

 private:
  void product(const Indices& from, const LaneVector& input, const Indices& to,
               LaneVector& output) const;
  [[nodiscard]] Matrix block_by_weights(const Indices& variables, Index count) const;
  [[nodiscard]] Matrix block_by_products(const Indices& variables, Index count) const;

  const LinearModel& model_;
  const Context& context_;
  Curvature curvature_;
  mutable LaneProduct prepared_;  ///< It serves many Newton steps.
  mutable Indices prepared_for_;
};

}  // namespace riata
