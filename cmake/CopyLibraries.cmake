# Runs at install time, for Bundle.cmake: copies what `binary` needs into `folder`, with the
# licences of those libraries and of the `archives` inside it.
# No variable here may be called as an install component is: the script that includes this would
# compare with its value, and skip the next binary.

file(GET_RUNTIME_DEPENDENCIES MODULES ${binary} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so)")
find_program(dpkg dpkg-query)
file(MAKE_DIRECTORY ${folder}/licenses)
foreach(library IN LISTS needed)
  # Under the name that is asked for, and not as a link, which a wheel cannot hold.
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} ${folder}/${name})
endforeach()

if(dpkg)
  set(patterns "")
  list(FILTER archives INCLUDE REGEX "^/")
  foreach(library IN LISTS needed archives)
    file(REAL_PATH ${library} real)
    cmake_path(GET real FILENAME name)
    list(APPEND patterns "*/${name}")
  endforeach()
  execute_process(COMMAND ${dpkg} --search ${patterns} OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX REPLACE ":[^\n]*\n" ";" packages "${owners}")
  foreach(package IN LISTS packages)
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(COPY_FILE /usr/share/doc/${package}/copyright ${folder}/licenses/${package})
    endif()
  endforeach()
endif()
