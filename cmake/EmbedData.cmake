# Writes a source file whose `function` gives files by name, so that pdesc needs none at run time.
# The other arguments are names under `folder`, or NAME=PATH.
function(pdesc_embed output function folder)
  set(names "")
  set(paths "")
  foreach(name IN LISTS ARGN)
    if(name MATCHES "^([^=]+)=(.+)$")
      list(APPEND names ${CMAKE_MATCH_1})
      list(APPEND paths ${CMAKE_MATCH_2})
    else()
      list(APPEND names ${name})
      list(APPEND paths ${folder}/${name})
    endif()
  endforeach()
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbedded.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -Doutput=${output} -Dfunction=${function} "-Dnames=${names}"
            "-Dpaths=${paths}" -P ${script}
    DEPENDS ${paths} ${script}
    VERBATIM)
endfunction()

function(pdesc_embed_data output)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data data/*.json)
  pdesc_embed(${output} EmbeddedData ${PROJECT_SOURCE_DIR}/data ${names})
endfunction()

# The page's own source, and the library that lays it out.
function(pdesc_embed_page output)
  set(names "")
  if(PDESC_WITH_DAGRE)
    find_file(PDESC_DAGRE dagre.min.js PATH_SUFFIXES share/nodejs/dagre/dist
              lib/node_modules/dagre/dist REQUIRED)
    get_filename_component(dist ${PDESC_DAGRE} DIRECTORY)
    find_file(PDESC_DAGRE_LICENSE NAMES LICENSE copyright NO_DEFAULT_PATH REQUIRED
              PATHS ${dist}/.. ${dist}/../../../doc/node-dagre-layout)
    file(GLOB names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/page/src page/src/*)
    list(FILTER names EXCLUDE REGEX "\\.ts$")
    list(APPEND names dagre.js=${PDESC_DAGRE} dagre.txt=${PDESC_DAGRE_LICENSE})
  endif()
  pdesc_embed(${output} EmbeddedPage ${PROJECT_SOURCE_DIR}/page/src ${names})
endfunction()
