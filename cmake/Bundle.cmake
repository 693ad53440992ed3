# Installs a program or a module with the shared libraries that it needs, but for the C and C++
# runtimes. Debian's libprotobuf.a cannot go into a module and its simdjson is shared only, so
# static linking is not an option. Both folders are relative to the prefix.
function(pdesc_install_bundled target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESTINATION;LIBRARIES;COMPONENT" "")
  file(RELATIVE_PATH to_libraries /${arg_DESTINATION} /${arg_LIBRARIES})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  # The older kind of path serves the libraries' own dependencies too.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} DESTINATION ${arg_DESTINATION} COMPONENT ${arg_COMPONENT})
  install(CODE "set(binary \"$<TARGET_FILE:${target}>\")
                set(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${arg_LIBRARIES}\")
                include(\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CopyLibraries.cmake\")"
          COMPONENT ${arg_COMPONENT})
endfunction()
