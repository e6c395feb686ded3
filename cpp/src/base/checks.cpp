#include "base/checks.h"

#include <cmath>

#include "base/types.h"

namespace riata {
namespace {

void check_length(const char* name, VectorView values, Index expected, const char* unit) {
  require(values.empty() || values.size == expected, name, " has ", values.size,
          " entries, but X has ", expected, " ", unit, "s");
}

void check_entries(const char* name, VectorView values, Index expected, const char* unit,
                   bool allow_negative) {
  check_length(name, values, expected, unit);
  for (Index i = 0; i < values.size; ++i) {
    require(std::isfinite(values[i]), name, " contains NaN or infinity at ", unit, " ", i);
    require(allow_negative || values[i] >= 0, name, " is negative at ", unit, " ", i);
  }
}

}  // namespace

void check_finite(const char* name, const DenseView<double>& values) {
  for (Index j = 0; j < values.cols; ++j) {
    for (Index i = 0; i < values.rows; ++i) {
      if (std::isfinite(values(i, j))) continue;
      require(values.cols > 1, name, " contains NaN or infinity at row ", i);
      reject(name, " contains NaN or infinity in column ", j, " (row ", i, ")");
    }
  }
}

void check_data(const Data& data) {
  check_rows(data);
  require(data.sample_weight.empty() || as_vector(data.sample_weight).maxCoeff() > 0,
          "sample_weight is all zero: at least one weight must be positive");
}

void check_rows(const Data& data) {
  const Index rows = rows_of(data.x);
  require(rows > 0 && cols_of(data.x) > 0, "X is empty: it has ", rows, " rows and ",
          cols_of(data.x), " columns");
  require(data.y.rows == rows, "y has ", data.y.rows, " rows, but X has ", rows);
  require(data.y.cols > 0, "y has no columns");
  check_finite("y", data.y);

  check_entries("sample_weight", data.sample_weight, rows, "row", false);

  if (data.offset.empty()) return;
  require(data.offset.rows == rows, "offset has ", data.offset.rows, " rows, but X has ", rows);
  check_finite("offset", data.offset);
}

void check_model(const ModelOptions& model, Index columns) {
  check_entries("penalty_factor", model.penalty_factor, columns, "column", false);
  check_entries("prior_mean", model.prior_mean, columns, "column", true);
  check_length("lower", model.lower, columns, "column");
  check_length("upper", model.upper, columns, "column");
  if (model.lower.empty() && model.upper.empty()) return;
  for (Index j = 0; j < columns; ++j) {
    const double lower = model.lower.empty() ? -kInfinity : model.lower[j];
    const double upper = model.upper.empty() ? kInfinity : model.upper[j];
    require(lower < kInfinity, "lower is ", lower, " at column ", j);
    require(upper > -kInfinity, "upper is ", upper, " at column ", j);
    require(lower <= upper, "lower (", lower, ") is above upper (", upper, ") at column ", j);
  }
}

void check_stopping(const Stopping& stopping) {
  require(stopping.tol > 0 && std::isfinite(stopping.tol), "tol must be positive, not ",
          stopping.tol);
  require(stopping.max_iter > 0, "max_iter must be at least 1, not ", stopping.max_iter);
}

void check_alphas(VectorView alphas) {
  for (Index i = 0; i < alphas.size; ++i) {
    require(std::isfinite(alphas[i]) && alphas[i] >= 0,
            "alpha must be finite and not negative, not ", alphas[i]);
  }
}

}  // namespace riata
