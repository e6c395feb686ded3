// The scorer for Python's Model.
#include <pybind11/stl.h>

#include "bindings.h"
#include "riata/predict.h"
#include "views.h"

namespace riata::bindings {
namespace {

// Below this many multiplications, giving up the GIL would cost more than the work.
constexpr Index kLeastWorkWithoutGil = 4096;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Counts = py::array_t<Index, py::array::c_style | py::array::forcecast>;
using ColumnTuple = std::tuple<std::string, std::vector<std::string>, bool>;

score::Parts parts_of(Index features,
                      const std::vector<std::tuple<double, Counts, Doubles>>& outputs,
                      const std::string& link, const std::vector<ColumnTuple>& columns,
                      std::vector<std::string> classes, std::string class_type) {
  score::Parts parts{
      features, {}, score::link_named(link), {}, std::move(classes), std::move(class_type)};
  for (const auto& [intercept, used, values] : outputs) {
    parts.outputs.push_back({intercept,
                             {used.data(), used.data() + used.size()},
                             {values.data(), values.data() + values.size()}});
  }
  for (const auto& [name, levels, has_missing] : columns)
    parts.columns.push_back({name, levels, has_missing});
  return parts;
}

class Scorer {
 public:
  /// `hooks` has the functions `level_of`, `as_row` and `warn_unseen`, for all but the usual cases.
  Scorer(const score::Parts& parts, py::object hooks) : model_(parts), hooks_(std::move(hooks)) {
    for (const score::Column& column : parts.columns) {
      names_.emplace_back(column.name);
      has_levels_ = has_levels_ || column.is_categorical();
    }
  }

  /// Of shape (rows,) for one output. Returns None for an array that needs converting first.
  [[nodiscard]] py::object linear(const py::handle& matrix, int threads) const {
    if (py::isinstance<py::array>(matrix) && !is_readable(matrix, 2)) return py::none();
    const MatrixView x = matrix_view(matrix);
    const Index rows = rows_of(x);
    if (cols_of(x) != model_.features()) return py::none();
    py::array_t<double> result = model_.outputs() == 1
                                     ? py::array_t<double>(rows)
                                     : py::array_t<double>({rows, model_.outputs()});
    double* const out = result.mutable_data();
    if (rows * model_.width() < kLeastWorkWithoutGil) {
      std::visit([&](const auto& view) { model_.linear(view, out); }, x);
    } else {
      without_gil([&] { predict_linear(model_, x, out, {threads, {}}); });
    }
    return result;
  }

  /// A float, an array for several outputs, or the position of a class.
  [[nodiscard]] py::object predict_one(const py::handle& row) const {
    double single = 0.0;
    std::vector<double> several(model_.outputs() > 1 ? model_.outputs() : 0);
    double* const out = several.empty() ? &single : several.data();
    if (!linear_of_row(row, out) && !linear_of_row(hooks_.attr("as_row")(row), out)) {
      throw py::type_error("a row must be a 1-D array, a list or a dict");
    }
    if (!model_.parts().classes.empty()) return py::int_(model_.class_of(out));
    score::apply_link(model_.parts().link, out, model_.outputs());
    if (several.empty()) return py::float_(single);
    return py::array_t<double>(model_.outputs(), out);
  }

 private:
  static bool is_readable(const py::handle& object, int dimensions) {
    const auto array = py::reinterpret_borrow<py::array>(object);
    static PyObject* const kDouble = py::dtype::of<double>().release().ptr();
    static PyObject* const kFloat = py::dtype::of<float>().release().ptr();
    const auto* const fields = py::detail::array_proxy(array.ptr());
    return Py_TYPE(array.ptr()) == py::detail::npy_api::get().PyArray_Type_ &&
           array.ndim() == dimensions && (fields->descr == kDouble || fields->descr == kFloat) &&
           (array.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_) != 0;
  }

  static void check_length(Index length, Index expected) {
    if (length == expected) return;
    throw py::value_error("the row has " + std::to_string(length) +
                          " values, but the model takes " + std::to_string(expected));
  }

  bool linear_of_row(const py::handle& row, double* out) const {
    if (py::isinstance<py::array>(row)) {
      if (!is_readable(row, 1)) return false;
      const auto array = py::reinterpret_borrow<py::array>(row);
      check_length(array.shape(0), model_.features());
      if (array.itemsize() == sizeof(double)) {
        model_.linear(static_cast<const double*>(array.data()), out, array.strides(0) / 8);
      } else {
        model_.linear(static_cast<const float*>(array.data()), out, array.strides(0) / 4);
      }
    } else if (PyDict_Check(row.ptr())) {
      if (names_.empty())
        throw py::value_error(
            "this model was fitted without column names: pass a list or an array");
      linear_of_record([&](Index column) { return value_named(row, names_[column]); }, out);
    } else if (PyList_Check(row.ptr()) || PyTuple_Check(row.ptr())) {
      linear_of_list(py::tuple(py::reinterpret_borrow<py::object>(row)), out);
    } else {
      return false;
    }
    return true;
  }

  static py::object value_named(const py::handle& record, const py::str& name) {
    if (PyObject* value = PyDict_GetItem(record.ptr(), name.ptr()))
      return py::reinterpret_borrow<py::object>(value);
    // Names are compared as text, since a frame's may be numbers.
    for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(record)) {
      if (py::str(key).equal(name)) return py::reinterpret_borrow<py::object>(value);
    }
    throw py::value_error("the row lacks the column " + py::repr(name).cast<std::string>());
  }

  void linear_of_list(const py::tuple& values, double* out) const {
    const auto length = static_cast<Index>(values.size());
    if (has_levels_) {
      check_length(length, static_cast<Index>(names_.size()));
      linear_of_record([&](Index column) -> py::object { return values[column]; }, out);
      return;
    }
    check_length(length, model_.features());
    std::vector<double> numbers(length);
    for (Index j = 0; j < length; ++j) numbers[j] = number_of(PyTuple_GET_ITEM(values.ptr(), j), j);
    model_.linear(numbers.data(), out);
  }

  [[nodiscard]] double number_of(const py::handle& value, Index column) const {
    const double number = PyFloat_AsDouble(value.ptr());
    if (number != -1.0 || PyErr_Occurred() == nullptr) return number;
    PyErr_Clear();
    const std::string name =
        names_.empty() ? std::to_string(column) : py::repr(names_[column]).cast<std::string>();
    throw py::value_error("column " + name + " must hold a number, not " +
                          py::repr(value).cast<std::string>());
  }

  template <class ValueAt>
  void linear_of_record(const ValueAt& value_at, double* out) const {
    const auto count = static_cast<Index>(names_.size());
    std::vector<py::object> held(count);  // The record points into these strings.
    std::vector<score::Value> record(count);
    for (Index c = 0; c < count; ++c) {
      held[c] = value_at(c);
      if (!model_.parts().columns[c].is_categorical()) {
        record[c] = number_of(held[c], c);
        continue;
      }
      if (!PyUnicode_Check(held[c].ptr())) held[c] = hooks_.attr("level_of")(held[c]);
      if (held[c].is_none()) continue;
      Py_ssize_t size = 0;
      const char* text = PyUnicode_AsUTF8AndSize(held[c].ptr(), &size);
      if (text == nullptr) throw py::error_already_set();
      record[c] = std::string_view(text, size);
    }
    const Index unseen = model_.linear_of_record(record.data(), out);
    if (unseen >= 0) hooks_.attr("warn_unseen")(names_[unseen], py::make_tuple(held[unseen]));
  }

  score::Model model_;
  py::object hooks_;
  std::vector<py::str> names_;
  bool has_levels_ = false;
};

}  // namespace

void bind_scorer(py::module_& module) {
  module.attr("FORMAT_VERSION") = score::kFormatVersion;
  py::class_<score::Parts>(module, "Parts", py::module_local())
      .def(py::init(&parts_of))
      .def("check", &score::check)
      .def("checksum", &score::checksum);
  py::class_<Scorer>(module, "Scorer", py::module_local())
      .def(py::init<const score::Parts&, py::object>())
      .def("linear", &Scorer::linear)
      .def("predict_one", &Scorer::predict_one);
  module.def("apply_link", [](const std::string& name,
                              py::array_t<double, py::array::c_style> values, Index outputs) {
    const score::Link link = score::link_named(name);
    double* const data = values.mutable_data();
    const Index size = values.size();
    without_gil([&] {
      for (Index first = 0; first + outputs <= size; first += outputs)
        score::apply_link(link, data + first, outputs);
    });
    return values;
  });
}

}  // namespace riata::bindings
