# Installs a program or a module, and with it the shared libraries that it needs, but for the C and
# C++ runtimes. Debian's libprotobuf.a cannot go into a module and its simdjson is shared only, so
# linking statically is not an option. Both folders are relative to the prefix. The libraries are
# the component "libraries", which a plain `cmake --install` leaves out.
function(pdesc_install_bundled target destination libraries)
  file(RELATIVE_PATH to_libraries /${destination} /${libraries})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  # The older kind of path serves the libraries' own dependencies too.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} DESTINATION ${destination} COMPONENT command)
  install(CODE "set(binary \"$<TARGET_FILE:${target}>\")
                set(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${libraries}\")
                include(\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CopyLibraries.cmake\")"
          COMPONENT libraries EXCLUDE_FROM_ALL)
endfunction()

function(pdesc_install_completions share)
  set(from ${PROJECT_SOURCE_DIR}/completions)
  install(FILES ${from}/pdesc DESTINATION ${share}/bash-completion/completions COMPONENT command)
  install(FILES ${from}/_pdesc DESTINATION ${share}/zsh/vendor-completions COMPONENT command)
  install(FILES ${from}/pdesc.fish DESTINATION ${share}/fish/vendor_completions.d COMPONENT command)
endfunction()
