#include "riata/score.h"

#include "allocations.h"
#include "check.h"
#include "linear_algebra.h"

namespace problems {
namespace {

namespace score = riata::score;

// Output k has the intercept k.
score::Model model_with(const MatrixXd& coefficients) {
  score::Parts parts;
  parts.features = coefficients.rows();
  for (Index k = 0; k < coefficients.cols(); ++k) {
    score::Output& output = parts.outputs.emplace_back();
    output.intercept = static_cast<double>(k);
    for (Index j = 0; j < coefficients.rows(); ++j) {
      if (coefficients(j, k) == 0) continue;
      output.features.push_back(j);
      output.values.push_back(coefficients(j, k));
    }
  }
  return score::Model(parts);
}

TEST(batches_are_scored_without_allocating) {
  const Regression problem(0, 1030, 70, 0.3);  // More rows than one block.
  const Storages storages(problem.x);
  for (const double density : {0.0, 0.02, 1.0}) {
    const MatrixXd coefficients = Regression(1, 70, 2, density).x;
    const score::Model model = model_with(coefficients);
    EXPECT((model.width() == 70) == (density == 1.0));
    MatrixXd expected = product(problem.x, coefficients).transpose();
    expected.row(1).array() += 1;
    for (int storage = 0; storage < Storages::kCount; ++storage) {
      const riata::MatrixView x = storages.view(storage);
      MatrixXd found(2, 1030);
      const std::size_t before = check::allocated_bytes();
      std::visit([&](const auto& view) { model.linear(view, found.data()); }, x);
      EXPECT(check::allocated_bytes() == before);
      EXPECT((found - expected).norm() < 1e-11);
    }
  }
}

TEST(rows_and_records_are_scored_without_allocating) {
  const std::string long_level(100, 'z');  // Too long for a string to hold inline.
  const std::size_t at_start = check::allocated_bytes();
  const score::Model model({4,
                            {{0.5, {0, 1, 2, 3}, {2.0, -1.0, 1.0, 4.0}}},
                            score::Link::kLogit,
                            {{"age", {}, false}, {"town", {long_level, "a"}, true}},
                            {"no", "yes"},
                            "str"});
  const auto linear = [&](score::Value town, Index unseen) {
    const std::array<score::Value, 2> record = {0.125, town};
    double value = 0.0;
    EXPECT(model.linear_of_record(record.data(), &value) == unseen);
    return value;
  };
  const std::size_t before = check::allocated_bytes();
  EXPECT(before > at_start);
  EXPECT(linear(long_level, -1) == -0.25 && linear("a", -1) == 1.75);
  EXPECT(linear({}, -1) == 4.75 && linear("b", 1) == 0.75);
  const std::array<float, 4> row = {0.25, 1, 0, 0};
  EXPECT(model.predict(row.data()) == 0.5);
  EXPECT(check::allocated_bytes() == before);
  EXPECT(check::rejects([&] { linear(3.0, -1); }, "'town' takes the text of a level"));
}

TEST(scoring_rejects_bad_input) {
  Regression problem(2, 5, 6);
  problem.x(3, 4) = NAN;
  const Storages storages(problem.x);
  std::array<double, 5> out{};
  for (int storage = 0; storage < Storages::kCount; ++storage) {
    const auto score_with = [&](Index features) {
      const score::Model model = model_with(MatrixXd::Zero(features, 1));
      std::visit([&](const auto& x) { model.linear(x, out.data()); }, storages.view(storage));
    };
    EXPECT(check::rejects([&] { score_with(6); }, "NaN or infinity in column 4"));
    EXPECT(check::rejects([&] { score_with(7); }, "X has 6 features"));
  }
}

TEST(softmax_does_not_overflow) {
  std::array<double, 3> values = {1000.0, -1000.0, 1000.0};
  score::apply_link(score::Link::kSoftmax, values.data(), 3);
  EXPECT(values == std::array{0.5, 0.0, 0.5});
}

}  // namespace
}  // namespace problems
