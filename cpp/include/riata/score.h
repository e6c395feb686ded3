// Scoring with a fitted model. This header needs only the standard library, and a call that
// succeeds allocates nothing. A Model is immutable, so threads may share one.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "riata/model_parts.h"
#include "riata/views.h"

namespace riata::score {

/// A raw value of one column: missing, a number, or the text of a level.
using Value = std::variant<std::monostate, double, std::string_view>;

/// Turns one row's linear predictors into means or probabilities, in place.
inline void apply_link(Link link, double* values, Index outputs) {
  if (link == Link::kIdentity) return;
  if (link == Link::kSoftmax) {
    const double largest = *std::max_element(values, values + outputs);
    double total = 0.0;
    for (Index k = 0; k < outputs; ++k) total += values[k] = std::exp(values[k] - largest);
    for (Index k = 0; k < outputs; ++k) values[k] /= total;
    return;
  }
  for (Index k = 0; k < outputs; ++k) {
    values[k] = link == Link::kLog ? std::exp(values[k]) : 1 / (1 + std::exp(-values[k]));
  }
}

/// Each `linear` function writes outputs() linear predictors per row. NaN or infinity in a value
/// that it reads throws std::invalid_argument naming the column. It reads every feature, unless the
/// model has 64 or more and uses under an eighth of them.
class Model {
 public:
  /// Throws std::invalid_argument if the parts are inconsistent.
  explicit Model(Parts parts) : parts_(std::move(parts)) {
    check(parts_);
    arrange_coefficients();
    index_levels();
  }

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] Index features() const { return parts_.features; }
  [[nodiscard]] Index outputs() const { return static_cast<Index>(parts_.outputs.size()); }
  /// How many features of a dense row are read.
  [[nodiscard]] Index width() const { return width_; }

  /// The mean or the probability for one row of features(). For a model with one output.
  template <class Scalar>
  [[nodiscard]] double predict(const Scalar* row) const {
    if (!is_single_)
      detail::reject("this model has several outputs: use linear() and apply_link()");
    double value = intercepts_[0] + product(row, 1, weights_.data());
    if (!std::isfinite(value)) explain(row, 1);
    apply_link(parts_.link, &value, 1);
    return value;
  }

  /// The position in `parts().classes` of the class that these linear predictors choose.
  [[nodiscard]] Index class_of(const double* linear) const {
    if (is_single_) return linear[0] > 0 ? 1 : 0;
    return std::max_element(linear, linear + outputs()) - linear;
  }

  /// One row of features().
  template <class Scalar>
  void linear(const Scalar* row, double* out, Index stride = 1) const {
    for (Index k = 0; k < outputs(); ++k) {
      out[k] = intercepts_[k] + product(row, stride, weights_.data() + (k * width_));
    }
    if (!std::isfinite(out[0])) explain(row, stride);
  }

  /// One value for each of `parts().columns`. A level that was not seen in training adds nothing;
  /// returns the last column that had one, or -1.
  Index linear_of_record(const Value* record, double* out) const {
    std::copy(intercepts_.begin(), intercepts_.end(), out);
    Index unseen = -1;
    for (Index c = 0; c < static_cast<Index>(parts_.columns.size()); ++c) {
      const Column& column = parts_.columns[c];
      const double* number = std::get_if<double>(&record[c]);
      if (!column.is_categorical()) {
        if (number == nullptr || !std::isfinite(*number)) {
          detail::reject("column '" + column.name +
                         "' must hold a number, and not NaN or infinity");
        }
        add_entry(first_features_[c], *number, out);
        continue;
      }
      if (number != nullptr)
        detail::reject("column '" + column.name + "' takes the text of a level");
      const Index level = find_level(c, std::get_if<std::string_view>(&record[c]));
      if (level < 0) unseen = c;
      if (level >= 0) add_entry(first_features_[c] + level, 1.0, out);
    }
    return unseen;
  }

  /// A batch. `out` is rows x outputs(), by row.
  template <class Scalar>
  void linear(const DenseView<Scalar>& x, double* out) const {
    check_width(x.cols);
    if (x.rows == 1 || std::abs(x.row_stride) > std::abs(x.col_stride)) {
      for (Index i = 0; i < x.rows; ++i) {
        linear(x.data + (i * x.row_stride), out + (i * outputs()), x.col_stride);
      }
      return;
    }
    for (Index first = 0; first < x.rows; first += kBlockRows) {
      const Index count = std::min(kBlockRows, x.rows - first);
      linear_by_column<Scalar>(
          {x.data + (first * x.row_stride), count, x.cols, x.row_stride, x.col_stride},
          out + (first * outputs()));
    }
  }

  template <class Scalar, class StorageIndex>
  void linear(const SparseView<Scalar, StorageIndex>& x, double* out) const {
    check_width(x.cols);
    for (Index i = 0; i < x.rows; ++i) {
      std::copy(intercepts_.begin(), intercepts_.end(), out + (i * outputs()));
    }
    const bool by_row = x.compression == Compression::kByRow;
    for (Index n = 0; n < (by_row ? x.rows : width_); ++n) {
      const Index line = by_row ? n : feature_at(n);
      const Range entries{x.starts[line], x.starts[line + 1]};
      if (entries.first < 0 || entries.second > x.entries) {
        detail::reject("sparse X has an invalid index pointer");
      }
      if (by_row) {
        add_sparse_row(x, entries, out + (line * outputs()));
      } else {
        add_sparse_column(x, entries, n, out);
      }
    }
  }

 private:
  using Range = std::pair<Index, Index>;

  static constexpr Index kBlockRows = 1024;
  // Separate sums let the compiler use vector registers without reordering anything.
  static constexpr Index kSums = 4;
  static constexpr Index kLeastSparseFeatures = 64;
  // A cache line holds this many features, so skipping fewer saves no reading.
  static constexpr Index kFeaturesPerUsed = 8;
  // Up to this, a table with a weight for every feature stays in cache.
  static constexpr Index kMostTabulatedFeatures = Index{1} << 16;
  static constexpr Index kMostWeights = Index{1} << 28;

  void arrange_coefficients() {
    for (const Output& output : parts_.outputs) {
      intercepts_.push_back(output.intercept);
      used_.insert(used_.end(), output.features.begin(), output.features.end());
    }
    std::sort(used_.begin(), used_.end());
    used_.erase(std::unique(used_.begin(), used_.end()), used_.end());
    width_ = static_cast<Index>(used_.size());
    is_single_ = outputs() == 1;
    is_dense_ = features() < kLeastSparseFeatures || width_ * kFeaturesPerUsed >= features();
    if (is_dense_) {
      width_ = features();
      used_.clear();
    } else {
      // Open addressing, at most a quarter full. Its size follows the model and not `features`.
      std::size_t size = 4;
      while (size < 4 * used_.size()) size *= 2;
      slots_.assign(size, -1);
      for (Index position = 0; position < width_; ++position) {
        slots_[slot_of(used_[position])] = position;
      }
    }
    if (width_ > kMostWeights / outputs()) detail::reject("the model has too many coefficients");
    weights_.assign(outputs() * width_, 0.0);
    for (Index k = 0; k < outputs(); ++k) {
      const Output& output = parts_.outputs[k];
      for (std::size_t e = 0; e < output.values.size(); ++e) {
        weights_[(k * width_) + position_of(output.features[e])] = output.values[e];
      }
    }
    if (is_dense_ || !is_single_ || features() > kMostTabulatedFeatures) return;
    by_feature_.assign(features(), 0.0);
    for (Index j = 0; j < width_; ++j) by_feature_[used_[j]] = weights_[j];
  }

  void index_levels() {
    Index first = 0;
    for (const Column& column : parts_.columns) {
      first_features_.push_back(first);
      first += column.width();
      std::vector<Index>& order = level_orders_.emplace_back(column.levels.size());
      for (std::size_t i = 0; i < order.size(); ++i) order[i] = static_cast<Index>(i);
      std::sort(order.begin(), order.end(),
                [&](Index a, Index b) { return column.levels[a] < column.levels[b]; });
    }
  }

  [[nodiscard]] Index find_level(Index c, const std::string_view* text) const {
    const Column& column = parts_.columns[c];
    if (text == nullptr) return column.has_missing_level ? column.width() - 1 : -1;
    const std::vector<Index>& order = level_orders_[c];
    const auto found = std::partition_point(
        order.begin(), order.end(), [&](Index level) { return column.levels[level] < *text; });
    return found != order.end() && column.levels[*found] == *text ? *found : -1;
  }

  [[nodiscard]] std::size_t slot_of(Index feature) const {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15U;
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = (static_cast<std::uint64_t>(feature) * kGoldenRatio >> 32U) & mask;
    while (slots_[slot] >= 0 && used_[slots_[slot]] != feature) slot = (slot + 1) & mask;
    return slot;
  }

  [[nodiscard]] Index position_of(Index feature) const {
    return is_dense_ ? feature : slots_[slot_of(feature)];
  }

  [[nodiscard]] Index feature_at(Index position) const {
    return is_dense_ ? position : used_[position];
  }

  void add_entry(Index feature, double value, double* out) const {
    const Index position = position_of(feature);
    if (position < 0) return;
    if (!std::isfinite(value)) reject_feature(feature);
    for (Index k = 0; k < outputs(); ++k) out[k] += value * weights_[(k * width_) + position];
  }

  static Index checked(Index index, Index length) {
    if (index < 0 || index >= length) detail::reject("sparse X has an index that is out of range");
    return index;
  }

  template <class View>
  void add_sparse_row(const View& x, Range entries, double* out) const {
    const std::vector<double>& weights = is_dense_ ? weights_ : by_feature_;
    if (is_single_ && !weights.empty()) {
      double sum = 0.0;
      for (Index e = entries.first; e < entries.second; ++e) {
        sum += x.values[e] * weights[checked(x.indices[e], x.cols)];
      }
      if (std::isfinite(sum)) {
        *out += sum;
        return;
      }
    }
    for (Index e = entries.first; e < entries.second; ++e) {
      add_entry(checked(x.indices[e], x.cols), x.values[e], out);
    }
  }

  template <class View>
  void add_sparse_column(const View& x, Range entries, Index position, double* out) const {
    const Index count = outputs();
    for (Index k = 0; k < count; ++k) {
      const double weight = weights_[(k * width_) + position];
      double check = 0.0;
      for (Index e = entries.first; e < entries.second; ++e) {
        out[(checked(x.indices[e], x.rows) * count) + k] += x.values[e] * weight;
        check += 0.0 * x.values[e];
      }
      if (std::isnan(check)) reject_feature(feature_at(position));
    }
  }

  template <class Scalar>
  double product(const Scalar* row, Index stride, const double* weights) const {
    std::array<double, kSums> sums{};
    Index j = 0;
    if (is_dense_ && stride == 1) {
      for (; j + kSums <= width_; j += kSums) {
        for (Index s = 0; s < kSums; ++s) sums[s] += row[j + s] * weights[j + s];
      }
    }
    for (; j < width_; j += kSums) {
      const auto add = [&](double& sum, Index at) {
        if (at < width_) sum += row[feature_at(at) * stride] * weights[at];
      };
      for (Index s = 0; s < kSums; ++s) add(sums[s], j + s);
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  }

  // Sums in the order of `product`, so that a prediction does not depend on the layout of X.
  template <class Scalar>
  void linear_by_column(const DenseView<Scalar>& x, double* out) const {
    std::array<std::array<double, kBlockRows>, kSums> sums;
    for (Index k = 0; k < outputs(); ++k) {
      for (auto& part : sums) std::fill_n(part.begin(), x.rows, 0.0);
      for (Index j = 0; j < width_; ++j) {
        const Scalar* column = x.data + (feature_at(j) * x.col_stride);
        const double weight = weights_[(k * width_) + j];
        auto& part = sums[j % kSums];
        for (Index i = 0; i < x.rows; ++i) part[i] += column[i * x.row_stride] * weight;
      }
      for (Index i = 0; i < x.rows; ++i) {
        const double total = (sums[0][i] + sums[2][i]) + (sums[1][i] + sums[3][i]);
        const double value = intercepts_[k] + total;
        if (!std::isfinite(value)) explain(x.data + (i * x.row_stride), x.col_stride);
        out[(i * outputs()) + k] = value;
      }
    }
  }

  // NaN and infinity carry into the sum even under a zero weight, so only a sum needs checking.
  template <class Scalar>
  void explain(const Scalar* row, Index stride) const {
    for (Index j = 0; j < width_; ++j) {
      if (!std::isfinite(row[feature_at(j) * stride])) reject_feature(feature_at(j));
    }
  }

  [[noreturn]] void reject_feature(Index feature) const {
    const auto after = std::upper_bound(first_features_.begin(), first_features_.end(), feature);
    detail::reject("X contains NaN or infinity in column " +
                   (parts_.columns.empty()
                        ? std::to_string(feature)
                        : "'" + parts_.columns[after - first_features_.begin() - 1].name + "'"));
  }

  void check_width(Index columns) const {
    if (columns == features()) return;
    detail::reject("X has " + std::to_string(columns) + " features, but the model is expecting " +
                   std::to_string(features()) + " features as input.");
  }

  Parts parts_;
  bool is_single_ = true;
  bool is_dense_ = true;
  Index width_ = 0;
  std::vector<double> intercepts_;
  std::vector<double> weights_;  // Outputs x width, by output.
  std::vector<Index> used_;      // The feature at each position, for a sparse model.
  std::vector<Index> slots_;
  std::vector<double> by_feature_;  // A sparse model's weights with its zeros, for sparse rows.
  std::vector<Index> first_features_;
  std::vector<std::vector<Index>> level_orders_;
};

}  // namespace riata::score
