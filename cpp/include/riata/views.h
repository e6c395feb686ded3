// Views of the caller's memory. riata reads through them during a call and keeps nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

namespace riata {

using Index = std::ptrdiff_t;

/// Contiguous doubles. An empty view stands for an argument that was not given.
struct VectorView {
  const double* data = nullptr;
  Index size = 0;

  [[nodiscard]] bool empty() const { return size == 0; }
  double operator[](Index position) const { return data[position]; }
};

/// A dense matrix in any order. Strides count elements, and may be zero or negative.
template <class Scalar>
struct DenseView {
  const Scalar* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }
  Scalar operator()(Index row, Index col) const {
    return data[(row * row_stride) + (col * col_stride)];
  }
};

enum class Compression : std::uint8_t { kByColumn, kByRow };

/// A CSC or CSR matrix. Indices may be unsorted, and duplicate entries add up.
template <class Scalar, class StorageIndex>
struct SparseView {
  Compression compression = Compression::kByColumn;
  Index rows = 0;
  Index cols = 0;
  const StorageIndex* starts = nullptr;  ///< One per compressed column or row, and the end.
  const StorageIndex* indices = nullptr;
  const Scalar* values = nullptr;
  Index entries = 0;  ///< The length of `indices` and of `values`.
};

using MatrixView = std::variant<DenseView<double>, DenseView<float>,
                                SparseView<double, std::int32_t>, SparseView<double, std::int64_t>,
                                SparseView<float, std::int32_t>, SparseView<float, std::int64_t>>;

inline Index rows_of(const MatrixView& matrix) {
  return std::visit([](const auto& view) { return view.rows; }, matrix);
}

inline Index cols_of(const MatrixView& matrix) {
  return std::visit([](const auto& view) { return view.cols; }, matrix);
}

/// A vector as a matrix of one column.
inline DenseView<double> as_column(VectorView vector) {
  return {vector.data, vector.size, 1, 1, vector.size};
}

}  // namespace riata
