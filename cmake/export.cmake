# The header-only scorer, and what find_package(riata) needs.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(riata_score INTERFACE)
add_library(riata::score ALIAS riata_score)
set_target_properties(riata_score PROPERTIES EXPORT_NAME score)
target_compile_features(riata_score INTERFACE cxx_std_17)
target_include_directories(
  riata_score INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(riata PUBLIC riata_score)
set_target_properties(riata PROPERTIES VERSION ${PROJECT_VERSION}
                                       SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/riata)
install(TARGETS riata riata_score EXPORT riata_targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/cpp/include/ TYPE INCLUDE)
install(EXPORT riata_targets NAMESPACE riata:: FILE riataTargets.cmake DESTINATION ${config_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/riataConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/riataConfig.cmake
              ${PROJECT_BINARY_DIR}/riataConfigVersion.cmake DESTINATION ${config_folder})
