#include <pybind11/stl.h>

#include <map>

#include "bindings.h"
#include "riata/moments.h"
#include "riata/spectrum.h"
#include "riata/subsets.h"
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
    std::copy(solution.columns.begin(), solution.columns.end(),
              columns.mutable_data() + start[row]);
    std::copy(solution.values.begin(), solution.values.end(), values.mutable_data() + start[row]);
  }
  using py::literals::operator""_a;
  return py::dict("starts"_a = starts, "columns"_a = columns, "values"_a = values,
                  "alpha"_a = field_of(paths, &Solution::alpha),
                  "intercept"_a = field_of(paths, &Solution::intercept),
                  "df"_a = field_of(paths, &Solution::df),
                  "deviance_explained"_a = field_of(paths, &Solution::deviance_explained),
                  "null_deviance"_a = field_of(paths, &Solution::null_deviance),
                  "certificate"_a = field_of(paths, &Solution::certificate),
                  "duality_gap"_a = field_of(paths, &Solution::duality_gap),
                  "iterations"_a = field_of(paths, &Solution::iterations),
                  "converged"_a = field_of(paths, &Solution::converged));
}

// Calls fit(Data) or fit(Moments), without the GIL.
template <class Fit>
auto on_source(const py::handle& source, const Fit& fit) {
  if (py::isinstance<Moments>(source)) {
    const auto& moments = source.cast<const Moments&>();
    return without_gil([&] { return fit(moments); });
  }
  const Data data = data_of(source);
  return without_gil([&] { return fit(data); });
}

std::optional<MatrixView> gamma_of(const py::handle& options) {
  const py::object gamma = options.attr("gamma");
  return gamma.is_none() ? std::nullopt : std::optional(matrix_view(gamma));
}

FamilyOptions family_of(const py::handle& family) {
  static const std::map<std::string, Family> kKinds = {{"gaussian", Family::kGaussian},
                                                       {"binomial", Family::kBinomial},
                                                       {"multinomial", Family::kMultinomial},
                                                       {"poisson", Family::kPoisson},
                                                       {"gamma", Family::kGamma},
                                                       {"tweedie", Family::kTweedie},
                                                       {"huber", Family::kHuber},
                                                       {"squared_hinge", Family::kSquaredHinge},
                                                       {"cox", Family::kCox}};
  FamilyOptions options;
  options.kind = kKinds.at(family.attr("name").cast<std::string>());
  if (options.kind == Family::kGaussian) return options;
  options.classes = family.attr("n_classes").cast<Index>();
  options.power = family.attr("power").cast<double>();
  options.threshold = family.attr("threshold").cast<double>() * family.attr("scale").cast<double>();
  options.efron = family.attr("efron").cast<bool>();
  if (const py::object strata = family.attr("strata"); !strata.is_none()) {
    const auto labels = strata.cast<py::array_t<std::int32_t, py::array::c_style>>();
    options.strata.assign(labels.data(), labels.data() + labels.size());
  }
  return options;
}

py::tuple bound_best_subsets(const py::handle& source, const py::handle& options) {
  const SubsetOptions search{options.attr("most_columns").cast<Index>(),
                             options.attr("forced").cast<std::vector<Index>>(),
                             options.attr("exact").cast<bool>(),
                             options.attr("time_limit").cast<std::optional<double>>(),
                             options.attr("fit_intercept").cast<bool>(),
                             execution_of(options.attr("run"))};
  const Subsets found =
      on_source(source, [&](const auto& rows) { return best_subsets(rows, search); });
  return py::make_tuple(found.columns, array_of(found.mean_squares), found.optimal);
}

py::dict bound_fit_path(const py::handle& source, const py::handle& options) {
  PathOptions path;
  path.family = family_of(options.attr("family"));
  path.l1_ratio = options.attr("l1_ratio").cast<double>();
  path.alphas = vector_view(options.attr("alphas"));
  path.alpha_count = options.attr("alpha_count").cast<Index>();
  path.eps = options.attr("eps").cast<std::optional<double>>();
  path.model = model_of(options.attr("model"));
  path.stopping = stopping_of(options);
  path.warm_start = dense_view(options.attr("warm_start"));
  path.duality_gap = options.attr("duality_gap").cast<bool>();
  path.execution = execution_of(options.attr("run"));
  return to_arrays(on_source(source, [&](const auto& rows) { return fit_path(rows, path); }));
}

py::tuple bound_fit_ridge(const py::handle& source, const py::handle& options) {
  const VectorView alphas = vector_view(options.attr("alphas"));
  const RidgeOptions ridge{
      {alphas.data, alphas.data + alphas.size},  gamma_of(options),
      model_of(options.attr("model")),           stopping_of(options),
      options.attr("effective_df").cast<bool>(), options.attr("covariance").cast<bool>(),
      execution_of(options.attr("run"))};
  std::vector<Path> paths;
  py::list extras;
  for (RidgeFit& fit :
       on_source(source, [&](const auto& rows) { return fit_ridge(rows, ridge); })) {
    paths.push_back({std::move(fit.solution)});
    extras.append(py::make_tuple(fit.effective_df, fit.noise_variance, fit.intercept_variance,
                                 array_of(fit.covariance)));
  }
  return py::make_tuple(to_arrays(paths), extras);
}

py::dict bound_tikhonov(const py::handle& a, const py::handle& b, const py::handle& options) {
  const TikhonovOptions views{
      options.attr("alpha").cast<double>(), gamma_of(options),
      vector_view(options.attr("x0")),      vector_view(options.attr("lower")),
      vector_view(options.attr("upper")),   stopping_of(options),
      execution_of(options.attr("run"))};
  const MatrixView matrix = matrix_view(a);
  const DenseView<double> targets = dense_view(b);
  std::vector<Path> paths;
  for (Solution& solution : without_gil([&] { return tikhonov(matrix, targets, views); })) {
    paths.push_back({std::move(solution)});
  }
  return to_arrays(paths);
}

py::array bound_leave_one_out(const py::handle& data, bool fit_intercept, const py::handle& basis,
                              const py::handle& filters, const py::handle& projections,
                              const py::handle& run) {
  const Data views = data_of(data);
  const RidgeSpectrum spectrum{dense_view(basis), dense_view(filters), dense_view(projections)};
  const Execution execution = execution_of(run);
  return array_of(
      without_gil([&] { return leave_one_out_errors(views, fit_intercept, spectrum, execution); }));
}

}  // namespace

void bind_fitting(py::module_& module) {
  module.def("fit_path", &bound_fit_path);
  module.def("best_subsets", &bound_best_subsets);
  py::register_local_exception<NoOptimum>(module, "NoOptimum", PyExc_ValueError)
      .attr("__module__") = "riata._core";
  const auto on_predictors = [](auto function) {
    return [function](const py::handle& family, const py::handle& y, const py::handle& weights,
                      const py::handle& linear) {
      const FamilyOptions options = family_of(family);
      const Data views{{}, dense_view(y), vector_view(weights), dense_view(linear)};
      return array_of(without_gil(
          [&] { return function(options, views.y, views.sample_weight, views.offset); }));
    };
  };
  module.def("deviances", on_predictors(&deviances));
  module.def("curvatures", on_predictors(&curvatures));
  module.def("fit_ridge", &bound_fit_ridge);
  module.def("tikhonov", &bound_tikhonov);
  module.def("leave_one_out_errors", &bound_leave_one_out);
  module.def("check_model",
             [](const py::handle& model, Index columns) { check_model(model_of(model), columns); });
  module.def("check_data", [](const py::handle& data) { check_data(data_of(data)); });
  module.def("column_spreads", [](const py::handle& data, const py::handle& run) {
    const Data views = data_of(data);
    const Execution execution = execution_of(run);
    const ColumnSpreads spreads = without_gil([&] { return column_spreads(views, execution); });
    return py::make_tuple(array_of(spreads.mean), array_of(spreads.variance));
  });
  const auto on_columns = [](auto function) {
    return [function](const py::handle& data, bool centre, const py::handle& by_column,
                      const py::handle& run) {
      const Data views = data_of(data);
      const VectorView values = vector_view(by_column);
      const Execution execution = execution_of(run);
      return array_of(without_gil([&] { return function(views, centre, values, execution); }));
    };
  };
  module.def("row_products", on_columns(&row_products));
  module.def("loss_gradient", on_columns(&loss_gradient));
}

}  // namespace riata::bindings
