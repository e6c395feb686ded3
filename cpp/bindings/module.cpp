// The extension module. It is compiled once per instruction set, under the name RIATA_MODULE.
#include <pybind11/stl.h>

#include "riata/path.h"
#include "views.h"

namespace riata::bindings {
namespace {

// One field of every solution, as an array of alphas x targets.
template <class Field>
py::array_t<Field> field_of(const std::vector<Path>& paths, Field Solution::* field) {
  py::array_t<Field> array({paths.front().size(), paths.size()});
  Field* next = array.mutable_data();
  for (std::size_t alpha = 0; alpha < paths.front().size(); ++alpha) {
    for (const Path& path : paths) *next++ = path[alpha].*field;
  }
  return array;
}

// The coefficients are the rows of a CSR matrix, by alpha and then by target.
py::dict to_arrays(const std::vector<Path>& paths) {
  std::vector<const Solution*> rows;
  py::array_t<Index> starts(static_cast<Index>((paths.front().size() * paths.size()) + 1));
  Index* const start = starts.mutable_data();
  start[0] = 0;
  for (std::size_t alpha = 0; alpha < paths.front().size(); ++alpha) {
    for (const Path& path : paths) {
      start[rows.size() + 1] = start[rows.size()] + static_cast<Index>(path[alpha].values.size());
      rows.push_back(&path[alpha]);
    }
  }
  py::array_t<Index> columns(start[rows.size()]);
  py::array_t<double> values(start[rows.size()]);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Solution& solution = *rows[row];
    std::copy(solution.columns.begin(), solution.columns.end(), columns.mutable_data() + start[row]);
    std::copy(solution.values.begin(), solution.values.end(), values.mutable_data() + start[row]);
  }
  using py::literals::operator""_a;
  return py::dict("starts"_a = starts, "columns"_a = columns, "values"_a = values,
                  "alpha"_a = field_of(paths, &Solution::alpha),
                  "intercept"_a = field_of(paths, &Solution::intercept),
                  "df"_a = field_of(paths, &Solution::df),
                  "deviance_explained"_a = field_of(paths, &Solution::deviance_explained),
                  "certificate"_a = field_of(paths, &Solution::certificate),
                  "duality_gap"_a = field_of(paths, &Solution::duality_gap),
                  "iterations"_a = field_of(paths, &Solution::iterations),
                  "converged"_a = field_of(paths, &Solution::converged));
}

py::dict bound_fit_path(const py::handle& data, const py::handle& options) {
  PathOptions path;
  path.l1_ratio = options.attr("l1_ratio").cast<double>();
  path.alphas = vector_view(options.attr("alphas"));
  path.alpha_count = options.attr("alpha_count").cast<Index>();
  path.eps = options.attr("eps").cast<std::optional<double>>();
  path.model = model_of(options.attr("model"));
  path.stopping = {options.attr("tol").cast<double>(), options.attr("max_iter").cast<Index>()};
  path.warm_start = dense_view(options.attr("warm_start"));
  path.duality_gap = options.attr("duality_gap").cast<bool>();
  path.execution = interruptible(options.attr("threads").cast<int>());
  const Data views = data_of(data);
  return to_arrays(without_gil([&] { return fit_path(views, path); }));
}

}  // namespace
}  // namespace riata::bindings

PYBIND11_MODULE(RIATA_MODULE, module) {
  module.def("fit_path", &riata::bindings::bound_fit_path);
}
