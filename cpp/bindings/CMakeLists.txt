find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(all_variants baseline v3 v4)
else()
  set(all_variants baseline)
endif()
set(RIATA_VARIANTS "${all_variants}" CACHE STRING "Instruction sets to build the extension for")

# Each instruction set gets a module of its own: in one binary they would share inline code.
foreach(isa IN LISTS RIATA_VARIANTS)
  riata_add_library(riata_${isa} ${isa} STATIC)
  set_target_properties(riata_${isa} PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                VISIBILITY_INLINES_HIDDEN ON)
  pybind11_add_module(_core_${isa} NO_EXTRAS module.cpp views.cpp fitting.cpp moments.cpp scorer.cpp)
  # One unit, so that pybind11 is compiled once.
  set_target_properties(_core_${isa} PROPERTIES UNITY_BUILD ON)
  target_compile_definitions(_core_${isa} PRIVATE RIATA_MODULE=_core_${isa})
  target_link_libraries(_core_${isa} PRIVATE riata_${isa})
  riata_compile_for(_core_${isa} ${isa})
  install(TARGETS _core_${isa} DESTINATION riata)
endforeach()

pybind11_add_module(_cpu NO_EXTRAS cpu.cpp)
install(TARGETS _cpu DESTINATION riata)

foreach(header views model_parts score load)
  install(FILES ${PROJECT_SOURCE_DIR}/cpp/include/riata/${header}.h DESTINATION riata/include/riata)
endforeach()
