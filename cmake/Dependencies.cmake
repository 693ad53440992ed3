# The libraries that libpdesc.a links. The installed package reads this file too.

# Recent protobuf links Abseil, which only its own package file knows. Debian's has no such file.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(absl CONFIG REQUIRED)
find_package(glog CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
if(PDESC_WITH_LIBARCHIVE)
  include(${CMAKE_CURRENT_LIST_DIR}/LibArchive.cmake)
endif()
find_library(PDESC_YAML_LIBRARY yaml REQUIRED)
if(NOT TARGET pdesc::yaml)
  add_library(pdesc::yaml UNKNOWN IMPORTED)
  set_target_properties(pdesc::yaml PROPERTIES IMPORTED_LOCATION ${PDESC_YAML_LIBRARY})
endif()
