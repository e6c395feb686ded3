// Reads a count of rows and of columns, X and y, and prints a line of predictions for each fit.
#include <riata/eigen.h>
#include <riata/predict.h>
#include <riata/ridge.h>

#include <iostream>

namespace {

riata::Path lasso_path(const Eigen::MatrixXd& x, const Eigen::VectorXd& y) {
  riata::PathOptions options;
  options.alpha_count = 20;
  options.model.standardize = true;
  return riata::fit_path({riata::view(x), riata::view(y), {}, {}}, options).front();
}

riata::Solution ridge(const Eigen::SparseMatrix<double>& x, const Eigen::VectorXd& y) {
  riata::RidgeOptions options;
  options.alphas = {2.0};
  return riata::fit_ridge({riata::view(x), riata::view(y), {}, {}}, options).front().solution;
}

riata::Solution smooth(const Eigen::MatrixXd& a, const Eigen::VectorXd& b) {
  Eigen::MatrixXd differences = Eigen::MatrixXd::Identity(a.cols() - 1, a.cols());
  differences.diagonal(1).setConstant(-1);
  riata::TikhonovOptions options;
  options.alpha = 5.0;
  options.gamma = riata::view(differences);
  return riata::tikhonov(riata::view(a), riata::view(b), options).front();
}

Eigen::VectorXd predict(const riata::Solution& solution, const Eigen::MatrixXd& x) {
  const riata::score::Model model = riata::model_of(solution, x.cols());
  Eigen::VectorXd predictions(x.rows());
  model.linear(riata::view(x), predictions.data());
  return predictions;
}

}  // namespace

int main() try {
  Eigen::Index rows = 0;
  Eigen::Index columns = 0;
  std::cin >> rows >> columns;
  Eigen::MatrixXd x(rows, columns);
  Eigen::VectorXd y(rows);
  for (double& value : x.reshaped()) std::cin >> value;
  for (double& value : y) std::cin >> value;

  riata::Path fits = lasso_path(x, y);
  fits.push_back(ridge(x.sparseView(), y));
  fits.push_back(smooth(x, y));
  std::cout.precision(17);
  for (const riata::Solution& fit : fits) std::cout << predict(fit, x).transpose() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
