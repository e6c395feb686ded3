// The extension module. It is compiled once per instruction set, under the name RIATA_MODULE.
#include "bindings.h"

PYBIND11_MODULE(RIATA_MODULE, module) {
  riata::bindings::bind_moments(module);
  riata::bindings::bind_fitting(module);
  riata::bindings::bind_scorer(module);
}
