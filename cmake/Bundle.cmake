# Installs a program or a module, and with it the shared libraries that it needs, but for the C and
# C++ runtimes. Debian's libprotobuf.a cannot go into a module and its simdjson is shared only, so
# not all can be linked statically. Both folders are relative to the prefix. The libraries are
# the component "libraries", which a plain `cmake --install` leaves out. Nothing is bundled on
# another system than Linux, or where PDESC_LICENSES says that the libraries are static.
function(pdesc_install_bundled target destination libraries)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR PDESC_LICENSES)
    install(TARGETS ${target} DESTINATION ${destination} COMPONENT command)
    if(PDESC_LICENSES)
      install(DIRECTORY ${PDESC_LICENSES}/ DESTINATION ${libraries}/licenses COMPONENT libraries
              EXCLUDE_FROM_ALL)
    endif()
    return()
  endif()
  file(RELATIVE_PATH to_libraries /${destination} /${libraries})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}"
                        INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  # The older kind of path serves the libraries' own dependencies too.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} DESTINATION ${destination} COMPONENT command)
  install(CODE "set(binary \"$<TARGET_FILE:${target}>\")
                set(archives \"$<TARGET_PROPERTY:${target},PDESC_ARCHIVES>;${PDESC_LIBARCHIVE_A}\")
                set(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${libraries}\")
                include(\"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CopyLibraries.cmake\")"
          COMPONENT libraries EXCLUDE_FROM_ALL)
endfunction()

# Finding forty shared libraries takes as long as inspecting a model does. Where Debian's static
# ones are there, a program links those first, and the shared ones then drop out.
function(pdesc_prefer_archives target)
  get_filename_component(folder "${Protobuf_LIBRARY_RELEASE}" DIRECTORY)
  file(GLOB archives "${folder}/libabsl_*.a")
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT archives)
    return()
  endif()
  foreach(name protobuf z glog gflags lzma yaml utf8proc archive bz2 zstd nettle)
    if(EXISTS ${folder}/lib${name}.a)
      list(APPEND archives ${folder}/lib${name}.a)
    endif()
  endforeach()
  # glog's libunwind stays shared. It comes after libgcc_s, so that it does not unwind exceptions.
  file(GLOB shared ${folder}/libunwind.so ${folder}/libz.so)
  target_link_libraries(${target} PRIVATE $<TARGET_FILE:pdesc> -Wl,--as-needed gcc_s
                                          -Wl,--start-group ${archives} -Wl,--end-group ${shared})
  set_target_properties(${target} PROPERTIES PDESC_ARCHIVES "${archives}")
endfunction()

function(pdesc_install_completions share)
  set(from ${PROJECT_SOURCE_DIR}/completions)
  install(FILES ${from}/pdesc DESTINATION ${share}/bash-completion/completions COMPONENT command)
  install(FILES ${from}/_pdesc DESTINATION ${share}/zsh/vendor-completions COMPONENT command)
  install(FILES ${from}/pdesc.fish DESTINATION ${share}/fish/vendor_completions.d COMPONENT command)
endfunction()
