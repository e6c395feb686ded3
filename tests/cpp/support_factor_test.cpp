#include "solve/support_factor.h"

#include "check.h"
#include "problems.h"

namespace {

using riata::Index;
using riata::Matrix;
using riata::Vector;

Index append(riata::SupportFactor& factor, const Matrix& gram, riata::Indices& support, Index first,
             Index count) {
  for (Index c = 0; c < count; ++c) support.push_back(first + c);
  riata::LaneVector entries(support.size(), riata::Lanes::Zero());
  for (Index i = 0; i < riata::size_of(support); ++i) {
    for (Index c = 0; c < count; ++c) entries[i][c] = gram(support[i], first + c);
  }
  const Index appended = factor.append(entries, count, 1e-10);
  support.resize(factor.size());
  return appended;
}

void expect_solves(const riata::SupportFactor& factor, const Matrix& matrix) {
  const Vector expected = Vector::LinSpaced(matrix.rows(), 1, 2);
  Vector found = matrix * expected;
  factor.solve_in_place(found);
  EXPECT((found - expected).norm() < 1e-10);
}

TEST(an_edited_factor_solves_its_block) {
  std::mt19937 random(0);
  const Matrix x = problems::normal(300, 100, random);
  const Matrix gram = x.transpose() * x;
  riata::SupportFactor factor;
  riata::Indices support;
  for (Index next = 0, count = 2; next + count <= 100; next += count, count = 2 + (count * 3 % 7)) {
    EXPECT(append(factor, gram, support, next, count) == count);
    const auto position = static_cast<Index>(random() % support.size());
    factor.remove(position);
    support.erase(support.begin() + position);
    expect_solves(factor, gram(support, support));
  }
}

TEST(appending_stops_at_a_dependent_column) {
  std::mt19937 random(1);
  Matrix x = problems::normal(20, 6, random);
  x.col(4) = x.col(0) - (2 * x.col(3));
  riata::SupportFactor factor;
  riata::Indices support;
  EXPECT(append(factor, x.transpose() * x, support, 0, 6) == 4);
}

TEST(a_blocked_factor_solves_the_matrix) {
  std::mt19937 random(2);
  const Matrix x = problems::normal(400, 205, random);
  const Matrix gram = x.transpose() * x;
  riata::SupportFactor factor;
  EXPECT(factor.factor(gram, 205, 1e-10, riata::Context({})));
  expect_solves(factor, gram);
}

}  // namespace
