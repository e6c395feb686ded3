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

/// Runs on this many threads, and stops when Python has a signal to handle.
Execution interruptible(int threads);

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
