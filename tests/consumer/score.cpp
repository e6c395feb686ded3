// Loads model.json, and prints its prediction for each line of an age and a town ("-" if missing).
#include <riata/load.h>

#include <iostream>

namespace {

double expected_claims(const riata::score::Model& model, double age, riata::score::Value town) {
  const std::array<riata::score::Value, 2> record = {age, town};
  double prediction = 0.0;
  model.linear_of_record(record.data(), &prediction);
  riata::score::apply_link(model.parts().link, &prediction, model.outputs());
  return prediction;
}

}  // namespace

int main() try {
  const riata::score::Model model = riata::score::load("model.json");
  std::cout.precision(17);
  double age = 0.0;
  for (std::string town; std::cin >> age >> town;) {
    const auto level = town == "-" ? riata::score::Value{} : std::string_view(town);
    std::cout << expected_claims(model, age, level) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
