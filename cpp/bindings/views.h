// NumPy arrays as riata's views. The Python layer has already chosen dtypes that need no copy.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "riata/problem.h"

namespace riata::bindings {

namespace py = pybind11;

/// Views of these arguments are valid while the arguments live. None gives an empty view.
VectorView vector_view(const py::handle& array);
DenseView<double> dense_view(const py::handle& array);
/// A 2-D array, or a SciPy matrix in CSR or CSC format.
MatrixView matrix_view(const py::handle& matrix);

/// Reads the attributes of the same names.
Data data_of(const py::handle& data);
ModelOptions model_of(const py::handle& options);

Stopping stopping_of(const py::handle& options);

/// Runs on `run.threads` threads. Stops when Python has a signal to handle, or `run.cancelled` is
/// an event that is set.
Execution execution_of(const py::handle& run);

template <class Value>
py::array_t<Value> array_of(const std::vector<Value>& values) {
  return py::array_t<Value>(static_cast<Index>(values.size()), values.data());
}

/// Calls `fit` without the GIL. An interruption raises what the signal handler raised.
template <class Fit>
auto without_gil(const Fit& fit) {
  try {
    const py::gil_scoped_release release;
    return fit();
  } catch (const Interrupted&) {
    throw py::error_already_set();
  }
}

}  // namespace riata::bindings
