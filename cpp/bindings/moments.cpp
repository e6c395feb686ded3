#include "riata/moments.h"

#include <pybind11/stl.h>

#include "bindings.h"
#include "views.h"

namespace riata::bindings {

// Python sees moments as immutable, so that threads can share them without the GIL.
void bind_moments(py::module_& module) {
  using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
  const auto part = [](std::vector<double> Moments::* member) {
    return [member](const py::object& self) {
      const std::vector<double>& values = self.cast<const Moments&>().*member;
      py::array_t<double> array(static_cast<Index>(values.size()), values.data(), self);
      array.attr("setflags")(false);
      return array;
    };
  };
  py::class_<Moments>(module, "Moments", py::module_local())
      .def(
          py::init([](Index columns, Index targets, double rows, double weight, const Doubles& mean,
                      const Doubles& tail, const Doubles& covariance, const Doubles& y_variance) {
            const auto copy = [](const Doubles& array) {
              return std::vector<double>(array.data(), array.data() + array.size());
            };
            return Moments{columns,          targets,         rows, weight, copy(mean), copy(tail),
                           copy(covariance), copy(y_variance)};
          }))
      .def_readonly("columns", &Moments::columns)
      .def_readonly("targets", &Moments::targets)
      .def_readonly("rows", &Moments::rows)
      .def_readonly("weight", &Moments::weight)
      .def_property_readonly("mean", part(&Moments::mean))
      .def_property_readonly("mean_tail", part(&Moments::mean_tail))
      .def_property_readonly("covariance", part(&Moments::covariance))
      .def_property_readonly("y_variance", part(&Moments::y_variance));
  module.def("fit_variances",
             [](const Moments& moments, const py::array_t<Index, py::array::c_style>& used,
                const py::handle& coefficients) {
               const std::vector<Index> columns(used.data(), used.data() + used.size());
               const DenseView<double> view = dense_view(coefficients);
               return array_of(without_gil([&] { return moments.fit_variances(columns, view); }));
             });
  module.attr("MOST_MOMENT_COLUMNS") = Moments::kMostColumns;
  module.def("moments_of", [](const py::handle& data, const py::handle& run) {
    const Data views = data_of(data);
    const Execution execution = execution_of(run);
    Moments moments;
    without_gil([&] { moments.update(views, execution); });
    return moments;
  });
  module.def("merge_moments", [](const std::vector<const Moments*>& parts) {
    Moments total;
    without_gil([&] {
      for (const Moments* moments : parts) total.merge(*moments);
    });
    return total;
  });
  module.def("moments_by_group", [](const py::handle& data,
                                    const py::array_t<std::int32_t, py::array::c_style>& groups,
                                    Index count, const py::handle& run) {
    const Data views = data_of(data);
    if (groups.size() != views.y.rows) throw py::value_error("groups needs an entry per row");
    const Execution execution = execution_of(run);
    return without_gil([&] { return moments_by_group(views, groups.data(), count, execution); });
  });
}

}  // namespace riata::bindings
