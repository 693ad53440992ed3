# Runs at install time, for Bundle.cmake: copies what `binary` needs into `folder`.

file(GET_RUNTIME_DEPENDENCIES MODULES ${binary} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so)")
find_program(dpkg dpkg-query)
file(MAKE_DIRECTORY ${folder}/licenses)
foreach(library IN LISTS libraries)
  # Under the name that is asked for, and not as a link, which a wheel cannot hold.
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} ${folder}/${name})
  if(dpkg)
    cmake_path(GET real FILENAME real_name)
    execute_process(COMMAND ${dpkg} --search "*/${real_name}" OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(COPY_FILE /usr/share/doc/${package}/copyright ${folder}/licenses/${package})
    endif()
  endif()
endforeach()
