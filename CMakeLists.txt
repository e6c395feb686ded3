cmake_minimum_required(VERSION 3.21)
project(riata VERSION 0.1.0 LANGUAGES CXX)

set(RIATA_ISA "baseline" CACHE STRING "Instruction set of the library: baseline, v3, v4 or native")
option(RIATA_BUILD_TESTS "Build the C++ tests" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/library.cmake)

if(SKBUILD)
  add_subdirectory(cpp/bindings)
else()
  riata_add_library(riata ${RIATA_ISA})
  add_library(riata::riata ALIAS riata)
  include(cmake/export.cmake)
endif()

if(RIATA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
