# `cpack` makes a .deb and a .tar.gz of the command, with the libraries that it needs inside.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The pdesc project")
set(CPACK_PACKAGE_VENDOR pdesc)
set(CPACK_PACKAGE_FILE_NAME pdesc-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} pdesc command /
                                 ${PROJECT_BINARY_DIR} pdesc libraries /)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS graphviz)
# dpkg-shlibdeps would also ask for the libraries that the bundled ones need, which are inside too.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc ERROR_QUIET)
string(REGEX MATCH "[0-9.]+" libc "${libc}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc}), libgcc-s1, libstdc++6 (>= 12)")
include(CPack)
