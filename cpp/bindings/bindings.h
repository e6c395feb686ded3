#pragma once

#include <pybind11/pybind11.h>

namespace riata::bindings {

void bind_fitting(pybind11::module_& module);
void bind_moments(pybind11::module_& module);
void bind_scorer(pybind11::module_& module);

}  // namespace riata::bindings
