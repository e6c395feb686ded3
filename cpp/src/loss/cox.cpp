#include <cmath>
#include <utility>

#include "base/checks.h"
#include "loss/loss.h"

namespace riata {
namespace {

// A time at which something happened, within one stratum.
struct EventTime {
  Index count = 0;
  double weight = 0.0;
  bool opens_stratum = false;
};

// A row is at risk at the event times [first, end).
struct Exposure {
  Index row = 0;
  Index first = 0;
  Index end = 0;
  bool has_event = false;  // At the last of those times.
};

// At each event time, the sum of some value over the rows at risk and over those with the event.
struct TimeSums {
  LaneVector at_risk;
  LaneVector of_events;
};

// With r = w exp(e), each event adds log(at_risk - share * of_events) of r to the loss. Under
// Efron's rule the shares of d tied events are 0, 1/d, ..., and under Breslow's all are zero.
class Cox final : public Loss {
 public:
  explicit Cox(const LossInput& input) : Loss(input) {
    check();
    find_risk_sets();
    for_each_event([&](Index time, double weight, double share) {
      saturated_ += weight * std::log(times_[time].weight * (1 - share));
    });
  }

  Lanes evaluate(Predictors& values) const override {
    LaneVector& linear = values[0];
    Lanes loss = Lanes::Constant(-saturated_);
    const LaneVector risks = risks_of(linear);
    for (const Exposure& exposure : exposures_) {
      if (exposure.has_event) loss -= input_.weights[exposure.row] * linear[exposure.row];
    }
    const TimeSums sums = sum_by_time(risks);
    distribute(risks, linear, [&](Index time, double weight, double share) -> Lanes {
      const Lanes total = combine(sums, time, share).max(kLeastTotal);
      loss += weight * log_of(total);
      return weight / total;
    });
    for (const Exposure& exposure : exposures_) {
      if (exposure.has_event) linear[exposure.row] -= input_.weights[exposure.row];
    }
    return loss;
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    LaneVector expected = in_all_lanes(linear.col(0));
    const LaneVector risks = risks_of(expected);
    const TimeSums sums = sum_by_time(risks);
    distribute(risks, expected, [&](Index time, double weight, double share) -> Lanes {
      return weight / combine(sums, time, share).max(kLeastTotal);
    });
    return {lane_of(expected, 0), [this, risks, sums](const Predictors& input, Predictors& output) {
              for (Index i = 0; i < size_of(risks); ++i) output[0][i] = risks[i] * input[0][i];
              const TimeSums moved = sum_by_time(output[0]);
              distribute(risks, output[0], [&](Index time, double weight, double share) -> Lanes {
                const Lanes inverse = combine(sums, time, share).max(kLeastTotal).inverse();
                return (weight * inverse) * (combine(moved, time, share) * inverse);
              });
            }};
  }

  [[nodiscard]] Vector start(const Matrix& /*offset*/) const override {
    require(!times_.empty(), "y has no event in a row with a positive weight");
    return Vector::Zero(1);
  }

  [[nodiscard]] const char* cause_of_divergence() const override {
    return "put some events in a perfect order";
  }

 private:
  static constexpr double kLeastTotal = 1e-290;

  [[nodiscard]] double start_of(Index row) const {
    return input_.y.cols == 3 ? input_.y(row, 0) : -kInfinity;
  }
  [[nodiscard]] double stop_of(Index row) const { return input_.y(row, input_.y.cols - 2); }
  [[nodiscard]] double event_of(Index row) const { return input_.y(row, input_.y.cols - 1); }

  void check() const {
    const DenseView<double>& y = input_.y;
    require(y.cols == 2 || y.cols == 3,
            "y must have the columns time and event, or start, stop and event");
    const auto& strata = input_.family.strata;
    require(strata.empty() || size_of(strata) == y.rows, "strata has ", size_of(strata),
            " entries, but y has ", y.rows, " rows");
    for (Index i = 0; i < y.rows; ++i) {
      require(event_of(i) == 0 || event_of(i) == 1,
              "the event, which is the last column of y, must be 0 or 1, but it is ", event_of(i),
              " at row ", i);
      require(start_of(i) < stop_of(i), "start must be before stop in y, but is not at row ", i);
    }
  }

  void find_risk_sets() {
    using Key = std::pair<std::int32_t, double>;
    const auto key = [&](Index row, double time) {
      return Key{input_.family.strata.empty() ? 0 : input_.family.strata[row], time};
    };
    std::vector<Key> keys;
    for (Index i = 0; i < input_.y.rows; ++i) {
      if (input_.weights[i] > 0 && event_of(i) == 1) keys.push_back(key(i, stop_of(i)));
    }
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    for (Index t = 0; t < size_of(keys); ++t)
      times_.push_back({0, 0.0, t == 0 || keys[t].first != keys[t - 1].first});

    const auto times_up_to = [&](Index row, double time) {
      return std::upper_bound(keys.begin(), keys.end(), key(row, time)) - keys.begin();
    };
    for (Index i = 0; i < input_.y.rows; ++i) {
      const Exposure exposure{i, times_up_to(i, start_of(i)), times_up_to(i, stop_of(i)),
                              event_of(i) == 1};
      if (input_.weights[i] == 0 || exposure.first == exposure.end) continue;
      exposures_.push_back(exposure);
      if (!exposure.has_event) continue;
      ++times_[exposure.end - 1].count;
      times_[exposure.end - 1].weight += input_.weights[i];
    }
  }

  template <class Visit>
  void for_each_event(const Visit& visit) const {
    for (Index time = 0; time < size_of(times_); ++time) {
      const Index terms = input_.family.efron ? times_[time].count : 1;
      for (Index term = 0; term < terms; ++term)
        visit(time, times_[time].weight / real(terms), real(term) / real(terms));
    }
  }

  // Centres the linear predictors in place, which changes nothing but keeps them in range.
  [[nodiscard]] LaneVector risks_of(LaneVector& linear) const {
    Lanes largest = Lanes::Constant(-kInfinity);
    for (const Exposure& exposure : exposures_) largest = largest.max(linear[exposure.row]);
    LaneVector risks(linear.size(), Lanes::Zero());
    for (const Exposure& exposure : exposures_) {
      linear[exposure.row] -= largest;
      risks[exposure.row] = input_.weights[exposure.row] * exp_of(linear[exposure.row]);
    }
    return risks;
  }

  static Lanes combine(const TimeSums& sums, Index time, double share) {
    return sums.at_risk[time] - (share * sums.of_events[time]);
  }

  [[nodiscard]] TimeSums sum_by_time(const LaneVector& values) const {
    TimeSums sums{LaneVector(times_.size(), Lanes::Zero()),
                  LaneVector(times_.size(), Lanes::Zero())};
    for (const Exposure& exposure : exposures_) {
      const Lanes& value = values[exposure.row];
      sums.at_risk[exposure.end - 1] += value;
      if (!times_[exposure.first].opens_stratum) sums.at_risk[exposure.first - 1] -= value;
      if (exposure.has_event) sums.of_events[exposure.end - 1] += value;
    }
    for (Index time = size_of(times_) - 1; time > 0; --time) {
      if (!times_[time].opens_stratum) sums.at_risk[time - 1] += sums.at_risk[time];
    }
    return sums;
  }

  // The transpose of the sums: each row gets its risk times the terms of the events that it is in.
  template <class Term>
  void distribute(const LaneVector& risks, LaneVector& output, const Term& term_of) const {
    LaneVector cumulative(times_.size(), Lanes::Zero());
    LaneVector tied(times_.size(), Lanes::Zero());
    for_each_event([&](Index time, double weight, double share) {
      const Lanes term = term_of(time, weight, share);
      cumulative[time] += term;
      tied[time] += share * term;
    });
    for (Index time = 1; time < size_of(times_); ++time) {
      if (!times_[time].opens_stratum) cumulative[time] += cumulative[time - 1];
    }
    std::fill(output.begin(), output.end(), Lanes::Zero());
    for (const Exposure& exposure : exposures_) {
      Lanes hazard = cumulative[exposure.end - 1];
      if (!times_[exposure.first].opens_stratum) hazard -= cumulative[exposure.first - 1];
      if (exposure.has_event) hazard -= tied[exposure.end - 1];
      output[exposure.row] = risks[exposure.row] * hazard;
    }
  }

  std::vector<EventTime> times_;
  std::vector<Exposure> exposures_;
  double saturated_ = 0.0;
};

}  // namespace

std::unique_ptr<Loss> make_cox(const LossInput& input) { return std::make_unique<Cox>(input); }

}  // namespace riata
