// Every option of a path in combination. RIATA_RANDOM_CASES and RIATA_RANDOM_SEED pick the cases.
#include <array>
#include <cstdlib>
#include <map>
#include <sstream>

#include "check.h"
#include "optimality.h"

namespace problems {
namespace {

using riata::Family;

constexpr std::array kFamilyNames = {"gaussian", "binomial", "multinomial",   "poisson", "gamma",
                                     "tweedie",  "huber",    "squared_hinge", "cox"};

class RandomCase {
 public:
  explicit RandomCase(unsigned seed) : random_(seed), problem_(draw_problem(seed)) {
    notes_ << "seed " << seed << ", " << rows() << " x " << cols();
    draw_columns();
    draw_response();
    draw_model();
    draw_alphas();
  }

  [[nodiscard]] Index size() const { return problem_.x.size(); }
  [[nodiscard]] std::string notes() const { return notes_.str(); }
  [[nodiscard]] const char* family() const {
    return kFamilyNames[static_cast<int>(options_.family.kind)];
  }

  /// What is wrong with the fit, or nothing.
  std::string fault() {
    const int storage = below(Storages::kCount);
    notes_ << ", storage " << storage;
    const Storages storages(problem_.x);
    std::vector<riata::Path> paths;
    try {
      paths = riata::fit_path(problem_.data(storages.view(storage)), options_);
    } catch (const riata::NoOptimum& error) {
      return may_diverge() ? "" : error.what();
    } catch (const std::exception& error) {
      return error.what();
    }
    // The certificate's 1e-9 is relative to the residuals at the start, which reach 100 here.
    constexpr double kMostViolation = 1e-7;
    const double found = violation(problem_, options_, paths);
    notes_ << ", violation " << found;
    for (const riata::Solution& solution : paths[0]) {
      if (solution.converged) continue;
      notes_ << ", certificate " << solution.certificate << " at alpha " << solution.alpha;
      return has_no_penalty_ ? "not converged with unpenalized columns" : "not converged";
    }
    return found <= kMostViolation ? "" : "converged but not optimal";
  }

 private:
  [[nodiscard]] Index rows() const { return problem_.x.rows(); }
  [[nodiscard]] Index cols() const { return problem_.x.cols(); }
  int below(Index count) { return static_cast<int>(random_() % count); }
  double among(const std::vector<double>& values) { return values[below(values.size())]; }

  bool sometimes(const char* name) {
    const bool chosen = below(4) == 0;
    if (chosen) notes_ << ", " << name;
    return chosen;
  }

  VectorXd vector_among(Index size, const std::vector<double>& values) {
    VectorXd drawn(size);
    for (double& value : drawn) value = among(values);
    return drawn;
  }

  Regression draw_problem(unsigned seed) {
    const Index n = 3 + below(static_cast<Index>(among({4, 20, 70})));
    const Index p = 1 + below(static_cast<Index>(among({3, 12, 40})));
    // A few are tall enough for blocks of rows, or wide enough to outgrow the cache of columns.
    Regression problem(seed, n + (seed % 100 == 99 ? 1100 : 0), p + (seed % 100 == 98 ? 600 : 0),
                       among({1.0, 1.0, 0.5, 0.15}));
    if (seed % 100 == 98) problem.y /= 4;  // The spread that a narrow one has.
    if (seed % 10 == 7)
      problem.x.col(0) = (problem.x.col(0).cast<float>().array() + 9).cast<double>();
    return problem;
  }

  void draw_columns() {
    MatrixXd& x = problem_.x;
    if (sometimes("duplicate column")) x.col(below(cols())) = x.col(0);
    if (sometimes("constant column")) x.col(below(cols())).setConstant(among({0.0, 2.0}));
    if (sometimes("whole numbers")) x = x.unaryExpr([](double v) { return std::round(v); });
    if (sometimes("units")) x *= vector_among(cols(), {1.0 / 64, 1.0, 64.0}).asDiagonal();
    problem_.weights.head(3).setOnes();  // These rows hold each class, and an event.
    if (!sometimes("weights")) problem_.weights.resize(0);
  }

  void draw_response() {
    riata::FamilyOptions& family = options_.family;
    family.kind = static_cast<Family>(below(3) == 0 ? 0 : below(kFamilyNames.size()));
    const bool has_classes =
        family.kind == Family::kMultinomial || family.kind == Family::kSquaredHinge;
    if (has_classes) family.classes = 2 + below(2);
    if (family.kind == Family::kMultinomial || family.classes > 2) outputs_ = family.classes;
    family.power = among({1.1, 1.5, 1.9});
    family.threshold = among({0.1, 1.0});
    MatrixXd& y = problem_.y;
    for (Index i = 0; i < rows(); ++i) {
      const double positive = std::exp(y(i) / 3);
      if (has_classes || family.kind == Family::kBinomial) {
        y(i) = std::min<double>(i < 3 ? i : std::floor(positive), family.classes - 1);
      } else if (family.kind == Family::kGamma) {
        y(i) = positive;
      } else if (family.kind != Family::kGaussian && family.kind != Family::kHuber) {
        y(i) = std::floor(positive) + (i == 0 ? 1 : 0);
      }
    }
    if (family.kind == Family::kCox) draw_survival();
    if (family.kind == Family::kGaussian && sometimes("two targets")) {
      y.conservativeResize(rows(), outputs_ = 2);
      y.col(1) = normal(rows(), 1, random_);
    }
    if (sometimes("offset")) problem_.offset = normal(rows(), below(2) ? 1 : outputs_, random_);
  }

  void draw_survival() {
    options_.family.efron = !sometimes("breslow");
    if (sometimes("strata")) {
      for (Index i = 0; i < rows(); ++i) options_.family.strata.push_back(7 * below(2));
    }
    MatrixXd y(rows(), 3);
    for (Index i = 0; i < rows(); ++i) {
      y(i, 1) = problem_.y(i) + 1 + below(3);
      y(i, 0) = below(static_cast<Index>(y(i, 1)));
      y(i, 2) = i == 0 ? 1 : among({0, 1, 1});
    }
    problem_.y = y.rightCols(sometimes("start times") ? 3 : 2);
  }

  void draw_model() {
    riata::ModelOptions& model = options_.model;
    model.fit_intercept = !sometimes("no intercept");
    model.standardize = sometimes("standardize");
    if (sometimes("factors")) factors_ = vector_among(cols(), {0.0, 0.25, 1.0, 1.0, 1.0, 5.0});
    if (sometimes("prior")) prior_ = vector_among(cols(), {0.0, 0.0, -0.2, 0.3});
    if (sometimes("lower")) lower_ = vector_among(cols(), {-INFINITY, -0.3, 0.0, 0.1});
    if (sometimes("upper")) upper_ = vector_among(cols(), {INFINITY, 0.1, 0.5});
    if (sometimes("warm start")) start_ = 0.3 * normal(cols(), outputs_, random_);
    // In the units of the columns, since a predictor of hundreds overflows exp.
    for (Index j = 0; j < cols(); ++j) {
      const double unit = problem_.x.col(j).cwiseAbs().maxCoeff() > 8 ? 1.0 / 64 : 1.0;
      for (VectorXd* values : {&prior_, &lower_, &upper_}) {
        if (values->size() > 0) (*values)[j] *= unit;
      }
      if (start_.size() > 0) start_.row(j) *= unit;
    }
    model.penalty_factor = view_of(factors_);
    model.prior_mean = view_of(prior_);
    model.lower = view_of(lower_);
    model.upper = view_of(upper_);
    options_.warm_start = dense_view(start_);
  }

  void draw_alphas() {
    options_.l1_ratio = among({1.0, 1.0, 0.95, 0.5, 0.01, 0.0});
    options_.alpha_count = 1 + below(12);
    if (sometimes("eps")) options_.eps = among({1.0, 0.1, 1e-4});
    if (sometimes("alphas")) alphas_ = vector_among(1 + below(4), {0.0, 1e-4, 0.02, 0.3, 50.0});
    options_.alphas = view_of(alphas_);
    options_.duality_gap = options_.family.kind == Family::kGaussian && sometimes("gap");
    options_.execution.threads = 1 + below(2);
    notes_ << ", l1_ratio " << options_.l1_ratio;
    // Standardizing takes the penalty off a constant column, which counts without an intercept.
    has_no_penalty_ = (factors_.array() == 0).any() || (alphas_.array() == 0).any() ||
                      (options_.model.standardize && !options_.model.fit_intercept);
  }

  [[nodiscard]] bool may_diverge() const {
    const Family kind = options_.family.kind;
    return has_no_penalty_ && kind != Family::kGaussian && kind != Family::kGamma &&
           kind != Family::kHuber && kind != Family::kSquaredHinge;
  }

  std::mt19937 random_;
  Regression problem_;
  std::ostringstream notes_;
  riata::PathOptions options_;
  Index outputs_ = 1;
  bool has_no_penalty_ = false;
  VectorXd factors_, prior_, lower_, upper_, alphas_;
  MatrixXd start_;
};

unsigned setting(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoul(text);
}

TEST(random_paths_are_optimal) {
  const unsigned first = setting("RIATA_RANDOM_SEED", 0);
  const unsigned end = first + setting("RIATA_RANDOM_CASES", 400);
  std::map<std::string, std::multimap<Index, std::string>> faults;
  for (unsigned seed = first; seed < end; ++seed) {
    RandomCase drawn(seed);
    if (const std::string fault = drawn.fault(); !fault.empty()) {
      faults[drawn.family() + (": " + fault)].emplace(drawn.size(), drawn.notes());
    }
  }
  for (const auto& [fault, cases] : faults) {
    std::printf("%s, %zu times. The smallest: %s\n", fault.c_str(), cases.size(),
                cases.begin()->second.c_str());
  }
  EXPECT(faults.empty());
}

TEST(the_smallest_case_of_each_hard_kind) {
  constexpr std::array kSeeds = {
      104U,     // Alphas too unlike to share a Hessian.
      389U,     // Cox, where the Hessian's diagonal is not enough.
      78U,      // Cox, with late entries whose risk dwarfs the others'.
      182613U,  // Tweedie, warm-started far up the exponential.
      158059U,  // Tweedie, with a nearly perfect fit.
      23351U,   // Cox, with a prior mean that fits perfectly.
      2488U,    // Gamma, with more unpenalized columns than rows.
      1665U,    // The same for Huber.
      12235U,   // Least squares, warm-started among collinear unpenalized columns.
  };
  for (const unsigned seed : kSeeds) EXPECT(RandomCase(seed).fault().empty());
}

}  // namespace
}  // namespace problems
