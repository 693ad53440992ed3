# Defines pdesc::archive. Debian's shared libarchive loads libxml2 and 30 MB of ICU, for a format
# that pdesc does not read. Its static one brings only what tar and zip need, so that comes first.

find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
if(TARGET pdesc::archive)
  return()
endif()
add_library(pdesc::archive INTERFACE IMPORTED)
target_include_directories(pdesc::archive INTERFACE ${LibArchive_INCLUDE_DIRS})

find_library(PDESC_LIBARCHIVE_A libarchive.a)
set(pdesc_static_set ${PDESC_LIBARCHIVE_A})
foreach(name bz2 lzma zstd nettle)
  find_library(PDESC_${name}_LIBRARY ${name})
  list(APPEND pdesc_static_set ${PDESC_${name}_LIBRARY})
endforeach()
# Other systems build it against other libraries.
if(EXISTS /etc/debian_version AND PDESC_LIBARCHIVE_A MATCHES "^/usr/lib/"
   AND LibArchive_LIBRARY MATCHES "^/usr/lib/" AND NOT pdesc_static_set MATCHES NOTFOUND)
  target_link_libraries(pdesc::archive INTERFACE ${pdesc_static_set} ZLIB::ZLIB)
else()
  target_link_libraries(pdesc::archive INTERFACE LibArchive::LibArchive ZLIB::ZLIB)
endif()
