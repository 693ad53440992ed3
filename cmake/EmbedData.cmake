# Writes a source file that holds every JSON file under data/, so that pdesc needs none at run time.
function(pdesc_embed_data output)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data data/*.json)
  set(entries "")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${name})
    file(READ data/${name} content)
    string(APPEND entries "{\"${name}\", R\"json(${content})json\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "analysis/embedded_data.h"
absl::Span<const std::pair<std::string_view, std::string_view>> pdesc::EmbeddedData() {
  static const std::pair<std::string_view, std::string_view> kFiles[] = {@entries@};
  return kFiles;
}
]])
endfunction()
