# A separate project that embeds riata. scripts/test builds it, and test_consumer.py runs it.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(RIATA_FOLDER)
  add_subdirectory(${RIATA_FOLDER} riata)
else()
  find_package(riata 0.1 REQUIRED)
endif()
# Set after riata is added, so that these differ from the library's flags.
add_compile_options(-Wall -Wextra -Werror ${CONSUMER_FLAGS})

find_package(Eigen3 REQUIRED NO_MODULE)
add_executable(fit fit.cpp)
target_link_libraries(fit PRIVATE riata::riata Eigen3::Eigen)

find_path(JSON_INCLUDE nlohmann/json.hpp REQUIRED)
add_executable(score score.cpp)
target_include_directories(score SYSTEM PRIVATE ${JSON_INCLUDE})
target_link_libraries(score PRIVATE riata::score)
