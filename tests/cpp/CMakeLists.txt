file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(riata_tests ${sources})
target_include_directories(riata_tests PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(riata_tests PRIVATE riata::riata Eigen3::Eigen)
# These tests reach inside the library, where types depend on the instruction set.
riata_compile_for(riata_tests ${RIATA_ISA})
target_precompile_headers(riata_tests PRIVATE <Eigen/Core> <random>)
add_test(NAME riata_tests COMMAND riata_tests)
