# Writes a source file whose `function` gives files by name, so that pdesc needs none at run time.
# The other arguments are names under `folder`, or NAME=PATH.
function(pdesc_embed output function folder)
  set(entries "")
  foreach(name IN LISTS ARGN)
    set(path ${folder}/${name})
    if(name MATCHES "^([^=]+)=(.+)$")
      set(name ${CMAKE_MATCH_1})
      set(path ${CMAKE_MATCH_2})
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} content)
    string(APPEND entries "{\"${name}\", R\"pdesc(${content})pdesc\"},\n")
  endforeach()
  list(LENGTH ARGN count)
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include <array>
#include "analysis/embedded_data.h"
absl::Span<const std::pair<std::string_view, std::string_view>> pdesc::@function@() {
  static const std::array<std::pair<std::string_view, std::string_view>, @count@> kFiles = {{@entries@}};
  return kFiles;
}
]])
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
