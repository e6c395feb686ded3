#include "fit/alpha_grid.h"

#include "solve/path_solver.h"

namespace riata {
namespace {

// How far below the start a path on standardized data ends.
constexpr double kDefaultEps = 1e-3;
// Ridge never reaches zero. At this many times the trace of G, it keeps under 1% of any fit.
constexpr double kRidgeStart = 100.0;

}  // namespace

Quadratic without_penalized(Quadratic problem) {
  for (CoordinatePenalty& penalty : problem.penalty) {
    if (penalty.is_penalized()) penalty.bounds = {0.0, 0.0};
  }
  return problem;
}

NullFit fit_unpenalized(const Quadratic& problem, const Stopping& stopping,
                        const Context& context) {
  NullFit fit{Vector::Zero(problem.linear.size()), -problem.linear};
  const auto moves = [](const CoordinatePenalty& penalty) {
    return !penalty.is_penalized() && !penalty.is_pinned();
  };
  if (std::none_of(problem.penalty.begin(), problem.penalty.end(), moves)) return fit;
  solve_path(without_penalized(problem), {0.0}, Vector(fit.x), stopping, context,
             [&](const PathPoint& point) {
               for (Index c = 0; c < point.x.size(); ++c) fit.x[point.columns[c]] = point.x[c];
               fit.gradient = point.gradient;
             });
  return fit;
}

AlphaRange alpha_range(const Quadratic& problem, const NullFit& null_fit) {
  const Index columns = problem.linear.size();
  const double noise = Precision{problem.scale, null_fit.x.cwiseAbs().dot(problem.spread)}.noise();
  // How hard each penalized column pulls, per unit of its spread, in a direction that it may take.
  Vector pull = Vector::Zero(columns);
  AlphaRange range;
  double ridge_trace = 0.0;
  for (Index j = 0; j < columns; ++j) {
    const CoordinatePenalty& penalty = problem.penalty[j];
    if (!penalty.is_penalized()) continue;
    const double descent = std::abs(penalty.times(0.0).descent(0.0, null_fit.gradient[j]));
    if (descent <= noise * problem.spread[j]) continue;
    pull[j] = descent / problem.spread[j];
    if (penalty.l1 > 0) {
      range.largest = std::max(range.largest, descent / penalty.l1);
    } else {
      ridge_trace += problem.spread[j] * problem.spread[j] / penalty.l2;
    }
  }
  range.largest = std::max(range.largest, kRidgeStart * ridge_trace);
  if (range.largest == 0) return range;

  // The path goes on until both penalties are slight for each column in its own units. A column
  // that pulls weakly may be noise, so it has less say.
  const double strongest = pull.maxCoeff();
  double reach = range.largest;
  for (Index j = 0; j < columns; ++j) {
    if (pull[j] == 0) continue;
    const CoordinatePenalty& penalty = problem.penalty[j];
    const double spread = problem.spread[j];
    const double weakness = strongest / pull[j];
    if (penalty.l1 > 0) reach = std::min(reach, weakness * strongest * spread / penalty.l1);
    if (penalty.l2 > 0) reach = std::min(reach, weakness * spread * spread / penalty.l2);
  }
  range.smallest = kDefaultEps * reach;
  return range;
}

std::vector<double> alpha_grid(const std::vector<AlphaRange>& ranges, Index count,
                               std::optional<double> eps) {
  AlphaRange whole{0.0, kInfinity};
  for (const AlphaRange& range : ranges) {
    if (range.largest == 0) continue;
    whole = {std::max(whole.largest, range.largest), std::min(whole.smallest, range.smallest)};
  }
  // Every alpha gives the same fit then, so any grid will do.
  if (whole.largest == 0) whole = {1.0, kDefaultEps};
  const double log_ratio =
      eps ? std::log(*eps) : std::log(whole.smallest) - std::log(whole.largest);
  std::vector<double> alphas(count, whole.largest);
  for (Index i = 1; i < count; ++i) alphas[i] *= std::exp(log_ratio * real(i) / real(count - 1));
  return alphas;
}

std::vector<double> sort_descending(const std::vector<double>& alphas, Indices& positions) {
  std::stable_sort(positions.begin(), positions.end(),
                   [&](Index a, Index b) { return alphas[a] > alphas[b]; });
  std::vector<double> descending;
  descending.reserve(positions.size());
  for (const Index position : positions) descending.push_back(alphas[position]);
  return descending;
}

}  // namespace riata
