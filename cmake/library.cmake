find_package(Threads REQUIRED)
if(SKBUILD)
  # The cmeel-eigen package keeps its CMake files in a folder of its own in site-packages.
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /cmeel.prefix OUTPUT_VARIABLE eigen_hints)
endif()
# No version is asked for, because Eigen 5 does not count itself compatible with 3.4.
find_package(Eigen3 REQUIRED NO_MODULE HINTS ${eigen_hints})
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "riata needs Eigen 3.4 or later, and found ${Eigen3_VERSION}")
endif()

file(GLOB_RECURSE RIATA_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/src/*.cpp)

function(riata_compile_for target isa)
  if(isa MATCHES "^v[34]$")
    target_compile_options(${target} PRIVATE -march=x86-64-${isa})
  elseif(isa STREQUAL "native")
    target_compile_options(${target} PRIVATE -march=native)
  elseif(NOT isa STREQUAL "baseline")
    message(FATAL_ERROR "Unknown instruction set '${isa}': use baseline, v3, v4 or native")
  endif()
  # These let loops with comparisons and roots be vectorized. None of them reorders arithmetic.
  target_compile_options(${target} PRIVATE -ffp-contract=fast -fno-math-errno -fno-trapping-math
                                           -Wall -Wextra)
  # Eight lanes then fill one cache line, and never straddle two.
  target_compile_definitions(${target} PRIVATE EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=64)
  if(NOT SKBUILD)
    # The linker keeps one copy of each inline function. A caller's Eigen, built with other flags,
    # aligns memory differently, so the library's goes by another name.
    target_compile_definitions(${target} PRIVATE Eigen=RiataEigen)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 reports this inside its own AVX-512 headers.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
    # It would copy vectors in 16-byte pieces, and a wider load of such a copy stalls.
    if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
      target_compile_options(${target} PRIVATE -mmove-max=512 -mstore-max=512)
    endif()
  endif()
endfunction()

# Eigen is most of the work of compiling. One unit does it once, which suits a clean build.
# Otherwise a precompiled header saves a third, and keeps rebuilds short.
function(riata_share_eigen target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} PRIVATE <Eigen/Core> <functional> <optional> <thread> <variant>)
  endif()
endfunction()

# Further arguments go to add_library.
function(riata_add_library target isa)
  add_library(${target} ${ARGN} ${RIATA_SOURCES})
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(
    ${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>
    PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  riata_share_eigen(${target})
  riata_compile_for(${target} ${isa})
endfunction()
