// Runs the tests whose names contain the first argument, or all of them.
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "check.h"

namespace {

auto& tests() {
  static std::vector<std::pair<const char*, void (*)()>> all;
  return all;
}

}  // namespace

bool check::add_test(const char* name, void (*body)()) noexcept {
  tests().emplace_back(name, body);
  return true;
}

int main(int argc, char** argv) {
  int passed = 0;
  int failed = 0;
  for (const auto& [name, body] : tests()) {
    if (argc > 1 && std::strstr(name, argv[1]) == nullptr) continue;
    try {
      body();
      ++passed;
    } catch (const std::exception& error) {
      std::printf("FAILED %s: %s\n", name, error.what());
      ++failed;
    }
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}
