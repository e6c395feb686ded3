#include "views.h"

namespace riata::bindings {
namespace {

template <class Scalar>
bool holds(const py::handle& array) {
  return py::isinstance<py::array_t<Scalar>>(array);
}

template <class Scalar>
py::array borrow(const py::handle& object, py::ssize_t dimensions) {
  if (!holds<Scalar>(object)) throw py::type_error("expected an array of another dtype");
  auto array = py::reinterpret_borrow<py::array>(object);
  if (array.ndim() != dimensions) throw py::type_error("expected an array of another shape");
  return array;
}

template <class Scalar>
std::pair<const Scalar*, Index> contiguous(const py::handle& object) {
  const py::array array = borrow<Scalar>(object, 1);
  if ((array.flags() & py::array::c_style) == 0)
    throw py::type_error("expected a contiguous array");
  return {static_cast<const Scalar*>(array.data()), array.size()};
}

template <class Scalar>
DenseView<Scalar> dense_of(const py::handle& object) {
  const py::array array = borrow<Scalar>(object, 2);
  constexpr auto kSize = static_cast<Index>(sizeof(Scalar));
  return {static_cast<const Scalar*>(array.data()), array.shape(0), array.shape(1),
          array.strides(0) / kSize, array.strides(1) / kSize};
}

template <class Scalar, class StorageIndex>
MatrixView sparse_of(const py::handle& matrix) {
  const bool by_row = matrix.attr("format").cast<std::string>() == "csr";
  const auto [rows, cols] = matrix.attr("shape").cast<std::pair<Index, Index>>();
  const auto [starts, start_count] = contiguous<StorageIndex>(matrix.attr("indptr"));
  const auto [indices, index_count] = contiguous<StorageIndex>(matrix.attr("indices"));
  const auto [values, value_count] = contiguous<Scalar>(matrix.attr("data"));
  if (start_count != (by_row ? rows : cols) + 1) {
    throw py::value_error("a sparse matrix has an index pointer of the wrong length");
  }
  return SparseView<Scalar, StorageIndex>{by_row ? Compression::kByRow : Compression::kByColumn,
                                          rows,
                                          cols,
                                          starts,
                                          indices,
                                          values,
                                          std::min(index_count, value_count)};
}

template <class Scalar>
MatrixView sparse_with_values(const py::handle& matrix) {
  return holds<std::int32_t>(matrix.attr("indices")) ? sparse_of<Scalar, std::int32_t>(matrix)
                                                     : sparse_of<Scalar, std::int64_t>(matrix);
}

}  // namespace

VectorView vector_view(const py::handle& array) {
  if (array.is_none()) return {};
  const auto [data, size] = contiguous<double>(array);
  return {data, size};
}

DenseView<double> dense_view(const py::handle& array) {
  return array.is_none() ? DenseView<double>{} : dense_of<double>(array);
}

MatrixView matrix_view(const py::handle& matrix) {
  if (py::isinstance<py::array>(matrix)) {
    return holds<float>(matrix) ? MatrixView(dense_of<float>(matrix)) : dense_of<double>(matrix);
  }
  return holds<float>(matrix.attr("data")) ? sparse_with_values<float>(matrix)
                                           : sparse_with_values<double>(matrix);
}

Data data_of(const py::handle& data) {
  return {matrix_view(data.attr("x")), dense_view(data.attr("y")),
          vector_view(data.attr("sample_weight")), dense_view(data.attr("offset"))};
}

ModelOptions model_of(const py::handle& options) {
  return {vector_view(options.attr("penalty_factor")), vector_view(options.attr("prior_mean")),
          vector_view(options.attr("lower")),          vector_view(options.attr("upper")),
          options.attr("fit_intercept").cast<bool>(),  options.attr("standardize").cast<bool>()};
}

Stopping stopping_of(const py::handle& options) {
  return {options.attr("tol").cast<double>(), options.attr("max_iter").cast<Index>()};
}

Execution execution_of(const py::handle& run) {
  // A plain pointer, since the callback is copied without the GIL. `run` keeps it alive.
  PyObject* const cancelled = run.attr("cancelled").ptr();
  return {run.attr("threads").cast<int>(), [cancelled] {
            const py::gil_scoped_acquire acquire;
            if (cancelled != Py_None && py::handle(cancelled).attr("is_set")().cast<bool>()) {
              PyErr_SetNone(PyExc_KeyboardInterrupt);
              return true;
            }
            return PyErr_CheckSignals() != 0;
          }};
}

}  // namespace riata::bindings
