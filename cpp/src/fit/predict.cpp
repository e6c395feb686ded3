#include "riata/predict.h"

#include "base/context.h"

namespace riata {
namespace {

template <class Scalar>
void predict_rows(const score::Model& model, const DenseView<Scalar>& x, double* out,
                  const Context& context) {
  const Cost cost = 2 * real(x.rows) * real(model.width()) * real(model.outputs());
  context.parallel_ranges(x.rows, cost, [&](Range rows) {
    DenseView<Scalar> part = x;
    part.data += rows.begin * x.row_stride;
    part.rows = rows.size();
    model.linear(part, out + (rows.begin * model.outputs()));
  });
}

template <class Scalar, class StorageIndex>
void predict_rows(const score::Model& model, const SparseView<Scalar, StorageIndex>& x, double* out,
                  const Context& context) {
  if (x.compression == Compression::kByColumn) {
    model.linear(x, out);
    return;
  }
  context.parallel_ranges(x.rows, 4 * real(x.entries) * real(model.outputs()), [&](Range rows) {
    SparseView<Scalar, StorageIndex> part = x;
    part.starts += rows.begin;
    part.rows = rows.size();
    model.linear(part, out + (rows.begin * model.outputs()));
  });
}

}  // namespace

void predict_linear(const score::Model& model, const MatrixView& x, double* out,
                    const Execution& execution) {
  const Context context(execution);
  std::visit([&](const auto& view) { predict_rows(model, view, out, context); }, x);
}

}  // namespace riata
