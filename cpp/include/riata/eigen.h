// Views of Eigen objects. No Eigen type crosses into the compiled library, so the caller's version
// of Eigen and compiler flags need not match the library's.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <stdexcept>

#include "riata/views.h"

namespace riata {

/// A matrix, a vector, a map or a block of float or double, in either order.
template <class Derived>
DenseView<typename Derived::Scalar> view(const Eigen::DenseBase<Derived>& matrix) {
  static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0,
                "an expression has no memory to view: assign it to a matrix first");
  const Derived& stored = matrix.derived();
  return {stored.data(), stored.rows(), stored.cols(), stored.rowStride(), stored.colStride()};
}

template <class Scalar, int kOptions, class StorageIndex>
SparseView<Scalar, StorageIndex> view(
    const Eigen::SparseMatrix<Scalar, kOptions, StorageIndex>& matrix) {
  if (!matrix.isCompressed())
    throw std::invalid_argument("call makeCompressed() on the matrix first");
  return {matrix.IsRowMajor ? Compression::kByRow : Compression::kByColumn,
          matrix.rows(),
          matrix.cols(),
          matrix.outerIndexPtr(),
          matrix.innerIndexPtr(),
          matrix.valuePtr(),
          matrix.nonZeros()};
}

inline VectorView vector_view(const Eigen::VectorXd& vector) {
  return {vector.data(), vector.size()};
}

// A view of a temporary would dangle.
template <class Derived>
void view(Eigen::PlainObjectBase<Derived>&&) = delete;
template <class Scalar, int kOptions, class StorageIndex>
void view(Eigen::SparseMatrix<Scalar, kOptions, StorageIndex>&&) = delete;
void vector_view(Eigen::VectorXd&&) = delete;

}  // namespace riata
