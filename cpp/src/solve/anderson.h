#pragma once

#include "base/types.h"

namespace riata {

/// Speeds up a slowly contracting iteration by mixing its last few results.
class AndersonMixer {
 public:
  void forget() {
    results_.clear();
    steps_.clear();
  }

  /// `step` is how far the iteration moved to give `result`, in units that make entries comparable.
  /// Returns the mix of results whose steps would most nearly cancel.
  Vector mix(const Vector& result, const Vector& step) {
    constexpr std::size_t kMemory = 5;
    // A difference that is nearly a mix of newer ones adds only rounding.
    constexpr double kLeastNovelty = 1e-5;
    Vector mixed = result;
    std::vector<std::pair<Vector, Vector>>
        basis;  // Orthonormal step differences, and their results.
    for (Index past = size_of(steps_) - 1; past >= 0; --past) {
      Vector direction = step - steps_[past];
      Vector change = result - results_[past];
      const double size = direction.norm();
      for (const auto& [unit, effect] : basis) {
        const double share = unit.dot(direction);
        direction -= share * unit;
        change -= share * effect;
      }
      const double novelty = direction.norm();
      if (!(novelty > kLeastNovelty * size)) break;
      basis.emplace_back(direction / novelty, change / novelty);
      mixed -= basis.back().first.dot(step) * basis.back().second;
    }
    if (steps_.size() == kMemory) {
      steps_.erase(steps_.begin());
      results_.erase(results_.begin());
    }
    results_.push_back(result);
    steps_.push_back(step);
    return mixed;
  }

 private:
  std::vector<Vector> results_;
  std::vector<Vector> steps_;
};

}  // namespace riata
