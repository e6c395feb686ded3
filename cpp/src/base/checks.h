// Argument checks. Each failure is a std::invalid_argument that names the argument.
#pragma once

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "riata/problem.h"

namespace riata {

// Messages avoid iostreams, whose locale state is unsafe in a statically linked extension.
inline std::string to_text(const char* text) { return text; }

inline std::string to_text(Index count) { return std::to_string(count); }

inline std::string to_text(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%g", value);
  return text.data();
}

template <class... Parts>
[[noreturn, gnu::noinline]] void reject(Parts... parts) {
  throw std::invalid_argument((to_text(parts) + ...));
}

template <class... Parts>
void require(bool condition, Parts... parts) {
  if (!condition) reject(parts...);
}

/// `check_data`, but all the weights may be zero.
void check_rows(const Data& data);

void check_stopping(const Stopping& stopping);

void check_alphas(VectorView alphas);

void check_finite(const char* name, const DenseView<double>& values);

}  // namespace riata
