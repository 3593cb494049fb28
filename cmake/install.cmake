# The command, the library and its headers, for `find_package(lissom)` and the target lissom::lissom.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lissom)
set_target_properties(lissom_library PROPERTIES EXPORT_NAME lissom)
install(TARGETS lissom)
install(TARGETS lissom_library EXPORT lissom INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/lissom TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN page EXCLUDE)
install(EXPORT lissom NAMESPACE lissom:: FILE lissom-targets.cmake DESTINATION ${config_folder})
write_basic_package_version_file(lissom-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/lissom-config.cmake ${PROJECT_BINARY_DIR}/lissom-config-version.cmake
        DESTINATION ${config_folder})
