# The readers that need a library of their own. Each is one file, compiled apart from its layer, so
# that a program which does not call it links none of it. Without its option, it refuses by name.

set_source_files_properties(src/io/archive.cc src/io/lite/flat.cc PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON)

if(PDESC_WITH_LIBARCHIVE)
  set_property(SOURCE src/io/archive.cc PROPERTY COMPILE_DEFINITIONS PDESC_WITH_LIBARCHIVE)
  target_link_libraries(pdesc PRIVATE pdesc::archive)
endif()

if(PDESC_WITH_FLATBUFFERS)
  find_program(PDESC_FLATC flatc REQUIRED)
  find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
  add_custom_command(
    OUTPUT ${PDESC_GENERATED}/lite_generated.h
    COMMAND ${PDESC_FLATC} --cpp -o ${PDESC_GENERATED} ${PROJECT_SOURCE_DIR}/proto/lite.fbs
    DEPENDS ${PROJECT_SOURCE_DIR}/proto/lite.fbs
    VERBATIM)
  target_sources(pdesc PRIVATE ${PDESC_GENERATED}/lite_generated.h)
  target_include_directories(pdesc SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR})
  set_property(SOURCE src/io/lite/flat.cc PROPERTY COMPILE_DEFINITIONS PDESC_WITH_FLATBUFFERS)
endif()
