// Tells which builds of the extension this processor can run. Compiled for the baseline.
#include <pybind11/pybind11.h>

namespace {

// The checks include the operating system's support for the wider registers.
pybind11::list supported_variants() {
  pybind11::list variants;
#if defined(__x86_64__) && defined(__GNUC__)
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  if (v4) variants.append("v4");
  if (v3) variants.append("v3");
#endif
  variants.append("baseline");
  return variants;
}

}  // namespace

PYBIND11_MODULE(_cpu, module) {
  module.def("supported_variants", &supported_variants, "The variants that can run, best first.");
}
