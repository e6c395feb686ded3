#include "riata/subsets.h"

#include "base/checks.h"
#include "fit/least_squares.h"
#include "solve/subset_search.h"

namespace riata {
namespace {

constexpr Index kMostExactColumns = 60;
// With a time limit, the search's memory is the limit: a factor for each level of the tree.
constexpr Index kMostTimedColumns = 500;
// About ten seconds of trying every subset.
constexpr double kMostEnumeration = 3e10;

void check_subset_options(const SubsetOptions& options, Index columns, Index targets) {
  require(targets == 1, "a subset search takes one column of y, not ", targets);
  const Index forced = size_of(options.forced);
  require(options.most_columns >= forced && options.most_columns <= columns,
          "the number of columns to choose must be from ", forced, ", which are forced in, to ",
          columns, ", not ", options.most_columns);
  for (const Index column : options.forced)
    require(column >= 0 && column < columns, "the forced column ", column, " is out of range");
  require(!options.time_limit || *options.time_limit > 0, "time_limit must be positive");
  const Index open = columns - forced;
  const Index added = options.most_columns - forced;
  // Forward selection is exact for one column.
  if (!options.exact || open <= kMostExactColumns || added <= 1) return;
  double work = real(open) * real(open);
  for (Index k = 1; k < added && work <= kMostEnumeration; ++k)
    work *= real(open - k + 1) / real(k);
  require(open <= kMostTimedColumns && (options.time_limit || work <= kMostEnumeration),
          "an exact search for ", added, " of ", open,
          " columns would take too long. The limit is ", kMostExactColumns, " columns, or ",
          kMostTimedColumns,
          " with a time_limit or for very small subsets. The forward method has no limit");
}

Subsets search(const Source& source, const SubsetOptions& options, const Context& context) {
  ModelOptions model;
  model.fit_intercept = options.fit_intercept;
  const LeastSquares loss(source, model, 1.0);
  const Quadratic problem = loss.quadratic(0);
  Indices forced = options.forced;
  std::sort(forced.begin(), forced.end());
  require(std::adjacent_find(forced.begin(), forced.end()) == forced.end(),
          "a column is forced in twice");

  const Index added = options.most_columns - size_of(forced);
  SubsetTable table = select_forward(problem, forced, added, context);
  Subsets subsets;
  subsets.optimal =
      options.exact &&
      (added <= 1 || search_exactly(problem, forced, options.time_limit, table, context));
  for (Index size = 0; size < size_of(table.gains); ++size) {
    Indices& columns = subsets.columns.emplace_back(forced);
    columns.insert(columns.end(), table.columns[size].begin(), table.columns[size].end());
    std::sort(columns.begin(), columns.end());
    subsets.mean_squares.push_back(std::max(loss.null_loss(0) - table.gains[size], 0.0));
  }
  return subsets;
}

}  // namespace

Subsets best_subsets(const Data& data, const SubsetOptions& options) {
  check_data(data);
  check_subset_options(options, cols_of(data.x), data.y.cols);
  const Context context(options.execution);
  // Each step and each swap reads X once.
  return search(Source(data, options.fit_intercept, real(options.most_columns), context), options,
                context);
}

Subsets best_subsets(const Moments& moments, const SubsetOptions& options) {
  check_moments(moments);
  check_subset_options(options, moments.columns, moments.targets);
  const Context context(options.execution);
  return search(Source(moments, options.fit_intercept, context), options, context);
}

}  // namespace riata
