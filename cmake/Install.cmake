include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pdesc)

install(TARGETS pdesc EXPORT pdescTargets)
if(PDESC_BUILD_CLI)
  pdesc_install_bundled(pdesc_cli ${CMAKE_INSTALL_BINDIR} lib/pdesc)
  pdesc_install_completions(${CMAKE_INSTALL_DATADIR})
  if(PROJECT_IS_TOP_LEVEL AND CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
    include(cmake/Package.cmake)
  endif()
endif()
install(DIRECTORY include/pdesc TYPE INCLUDE)
install(FILES ${PDESC_GENERATED}/pdesc/framework.pb.h proto/framework.proto
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pdesc)
install(FILES LICENSE TYPE DOC COMPONENT command)

install(EXPORT pdescTargets NAMESPACE pdesc:: DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/pdescConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/pdescConfig.cmake.in pdescConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pdescConfig.cmake cmake/Dependencies.cmake cmake/LibArchive.cmake
              ${PROJECT_BINARY_DIR}/pdescConfigVersion.cmake
        DESTINATION ${package_folder})

# Paths are relative to the .pc file, so that `cmake --install --prefix` works.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(PDESC_WITH_LIBARCHIVE)
  set(pc_readers " -larchive -lz")
endif()
configure_file(cmake/pdesc.pc.in pdesc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pdesc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
