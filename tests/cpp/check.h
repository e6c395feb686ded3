// A few lines of test harness, so that the tests need nothing but a compiler.
#pragma once

#include <stdexcept>
#include <string>

namespace check {

bool add_test(const char* name, void (*body)()) noexcept;

inline void expect(bool holds, const char* text, const char* file, int line) {
  if (!holds) throw std::logic_error(std::string(file) + ":" + std::to_string(line) + ": " + text);
}

/// Whether `action` throws an Error whose message contains `part`.
template <class Error, class Action>
bool throws(const Action& action, const std::string& part = "") {
  try {
    action();
  } catch (const Error& error) {
    return std::string(error.what()).find(part) != std::string::npos;
  }
  return false;
}

template <class Action>
bool rejects(const Action& action, const std::string& part = "") {
  return throws<std::invalid_argument>(action, part);
}

}  // namespace check

#define TEST(name)                                           \
  void name();                                               \
  const bool name##_added = check::add_test(#name, &(name)); \
  void name()

#define EXPECT(...) check::expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
