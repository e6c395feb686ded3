#include <cmath>
#include <utility>

#include "base/checks.h"
#include "loss/elementary.h"
#include "loss/loss.h"
#include "loss/range_sums.h"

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
  bool enters_late = false;  // After the first event time of its stratum.
  bool is_tied = false;      // It has an event that Efron's rule shares with others.
};

double larger(double a, double b) { return std::max(a, b); }
Lanes larger(const Lanes& a, const Lanes& b) { return a.max(b); }

// One term of the loss: an event, or under Breslow's rule all those at one time.
struct Term {
  Index time = 0;
  double weight = 0.0;
  double share = 0.0;
};

// With r = w exp(e), each event adds log(at_risk - share * of_events) of r to the loss. Under
// Efron's rule the shares of d tied events are 0, 1/d, ..., and under Breslow's all are zero.
class Cox final : public Loss {
 public:
  explicit Cox(const LossInput& input) : Loss(input) {
    check();
    find_risk_sets();
    for (Index time = 0; time < size_of(times_); ++time) {
      const Index count = input_.family.efron ? times_[time].count : 1;
      for (Index t = 0; t < count; ++t) {
        const Term term{time, times_[time].weight / real(count), real(t) / real(count)};
        terms_.push_back(term);
        saturated_ += term.weight * std::log(times_[time].weight * (1 - term.share));
      }
    }
  }

  Lanes evaluate(Predictors<Lanes>& values, Index /*first*/) const override {
    return loss_at(values[0]);
  }
  double evaluate(Predictors<double>& values, Index /*first*/) const override {
    return loss_at(values[0]);
  }

  [[nodiscard]] Curvature curvature(const Matrix& linear) const override {
    Values centred = values_of(linear.col(0));
    const Values risks = risks_of(centred);
    const Values totals = totals_of(risks);
    Values expected(risks.size(), 0.0);
    spread(
        totals,
        [&](Index t, double total) { return terms_[t].weight / larger(total, kLeastTotal); },
        [&](Index row, double hazard) { expected[row] = risks[row] * hazard; });
    return {as_vector(expected),
            Coupling([this, risks, totals](const auto& input, auto& output, Index /*first*/) {
              auto moved = input[0];
              using Value = std::decay_t<decltype(moved[0])>;
              for (Index i = 0; i < size_of(risks); ++i) moved[i] *= risks[i];
              const auto term_of = [&](Index t, const Value& change) -> Value {
                const double inverse = 1 / larger(totals[t], kLeastTotal);
                return (terms_[t].weight * inverse) * (change * inverse);
              };
              spread(totals_of(moved), term_of,
                     [&](Index row, const Value& sum) { output[0][row] -= risks[row] * sum; });
            })};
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
      const Index first = times_up_to(i, start_of(i));
      const Index end = times_up_to(i, stop_of(i));
      if (input_.weights[i] == 0 || first == end) continue;
      exposures_.push_back({i, first, end, !times_[first].opens_stratum, false});
      if (exposures_.back().enters_late) late_times_ = std::max(late_times_, end);
      if (event_of(i) == 0) continue;
      events_.push_back(i);
      ++times_[end - 1].count;
      times_[end - 1].weight += input_.weights[i];
    }
    for (Exposure& exposure : exposures_) {
      exposure.is_tied =
          input_.family.efron && event_of(exposure.row) == 1 && times_[exposure.end - 1].count > 1;
    }
  }

  template <class Value>
  Value loss_at(std::vector<Value>& linear) const {
    auto loss = filled<Value>(-saturated_);
    const std::vector<Value> risks = risks_of(linear);
    for (const Index row : events_) loss -= input_.weights[row] * linear[row];
    std::vector<Value> totals = totals_of(risks);
    for (Value& total : totals) total = larger(total, filled<Value>(kLeastTotal));

    std::fill(linear.begin(), linear.end(), filled<Value>(0.0));
    spread(
        totals, [&](Index t, const Value& total) -> Value { return terms_[t].weight / total; },
        [&](Index row, const Value& hazard) { linear[row] = risks[row] * hazard; });
    for (const Index row : events_) linear[row] -= input_.weights[row];

    take_logs(doubles_of(totals), size_of(totals) * kLanesOf<Value>, 0.0);
    for (Index t = 0; t < size_of(terms_); ++t) loss += terms_[t].weight * totals[t];
    return loss;
  }

  // Centres the linear predictors in place, which changes nothing but keeps them in range.
  template <class Value>
  [[nodiscard]] std::vector<Value> risks_of(std::vector<Value>& linear) const {
    auto largest = filled<Value>(-kInfinity);
    for (const Exposure& exposure : exposures_) largest = larger(largest, linear[exposure.row]);
    for (Value& value : linear) value -= largest;
    std::vector<Value> risks = linear;
    exponentiate(doubles_of(risks), size_of(risks) * kLanesOf<Value>);
    for (Index i = 0; i < size_of(risks); ++i) risks[i] *= input_.weights[i];
    return risks;
  }

  // For each term, at_risk - share * of_events of these values.
  template <class Value>
  [[nodiscard]] std::vector<Value> totals_of(const std::vector<Value>& values) const {
    std::vector<Value> at_risk(times_.size(), filled<Value>(0.0));
    std::vector<Value> of_events = at_risk;
    RangeTree<Value> late(late_times_);
    for (const Exposure& exposure : exposures_) {
      const Value& value = values[exposure.row];
      if (exposure.enters_late) {
        late.cover(exposure.first, exposure.end, [&](Value& node) { node += value; });
      } else {
        at_risk[exposure.end - 1] += value;
      }
      if (exposure.is_tied) of_events[exposure.end - 1] += value;
    }
    for (Index time = size_of(times_) - 1; time > 0; --time) {
      if (!times_[time].opens_stratum) at_risk[time - 1] += at_risk[time];
    }
    late.hand_down();
    for (Index time = 0; time < late_times_; ++time) at_risk[time] += late[time];
    std::vector<Value> totals(terms_.size());
    for (Index t = 0; t < size_of(terms_); ++t) {
      totals[t] = at_risk[terms_[t].time] - (terms_[t].share * of_events[terms_[t].time]);
    }
    return totals;
  }

  // The transpose of that: each row receives the sum of term_of over the terms that it is in.
  template <class Value, class TermOf, class Receive>
  void spread(const std::vector<Value>& totals, const TermOf& term_of,
              const Receive& receive) const {
    std::vector<Value> cumulative(times_.size(), filled<Value>(0.0));
    std::vector<Value> tied = cumulative;
    for (Index t = 0; t < size_of(terms_); ++t) {
      const Value term = term_of(t, totals[t]);
      cumulative[terms_[t].time] += term;
      tied[terms_[t].time] += terms_[t].share * term;
    }
    RangeTree<Value> late(late_times_);
    for (Index time = 0; time < late_times_; ++time) late[time] = cumulative[time];
    late.sum_up();
    for (Index time = 1; time < size_of(times_); ++time) {
      if (!times_[time].opens_stratum) cumulative[time] += cumulative[time - 1];
    }
    for (const Exposure& exposure : exposures_) {
      auto sum = filled<Value>(0.0);
      if (exposure.enters_late) {
        late.cover(exposure.first, exposure.end, [&](const Value& node) { sum += node; });
      } else {
        sum += cumulative[exposure.end - 1];
      }
      if (exposure.is_tied) sum -= tied[exposure.end - 1];
      receive(exposure.row, sum);
    }
  }

  std::vector<Term> terms_;
  Indices events_;  // Their rows.
  std::vector<EventTime> times_;
  std::vector<Exposure> exposures_;
  Index late_times_ = 0;  // No row that enters late is at risk past these.
  double saturated_ = 0.0;
};

}  // namespace

std::unique_ptr<Loss> make_cox(const LossInput& input) { return std::make_unique<Cox>(input); }

}  // namespace riata
