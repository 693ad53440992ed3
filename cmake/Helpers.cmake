find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
find_path(FP16_INCLUDE_DIR fp16.h REQUIRED)

function(pdesc_set_compile_options target)
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX GLOG_NO_ABBREVIATED_SEVERITIES
                               _CRT_SECURE_NO_WARNINGS)
  endif()
  if(MSVC)
    # /W4 has shadowing and most narrowing; 4242 and 4254 are the rest.
    # 5030 is about GCC's attributes.
    target_compile_options(${target} PRIVATE /W4 /w14242 /w14254 /wd5030 /bigobj /permissive- /utf-8
                           /Zc:preprocessor
                           $<$<BOOL:${PDESC_WARNINGS_AS_ERRORS}>:/WX>)
    return()
  endif()
  # Protobuf counts in int, so a change of sign alone is let pass.
  # Designated initializers leave fields out on purpose. GCC 12 sees overlaps in std::string that
  # are not there (its bug 105329), and takes a source file inside a unity unit for a header.
  # The prefix map keeps the checkout's path out of what ships, and out of ccache's keys.
  # With no fused multiply-add, an ARM machine writes the same weights as another.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow
                         -Wno-sign-conversion -Wno-missing-field-initializers
                         -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -ffp-contract=off
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-subobject-linkage>
                         $<$<BOOL:${PDESC_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Compiles `folder`/framework.proto under the name `prefix`/framework.proto.
function(pdesc_compile_proto folder prefix out_folder sources_variable)
  set(sources ${out_folder}/${prefix}/framework.pb.cc ${out_folder}/${prefix}/framework.pb.h)
  file(MAKE_DIRECTORY ${out_folder})
  set(protoc protobuf::protoc)
  if(NOT TARGET ${protoc}) # As where protobuf was built for another system.
    find_program(PDESC_PROTOC protoc REQUIRED)
    set(protoc ${PDESC_PROTOC})
  endif()
  add_custom_command(
    OUTPUT ${sources}
    COMMAND ${protoc} --proto_path=${prefix}=${folder} --cpp_out=${out_folder}
            ${prefix}/framework.proto
    DEPENDS ${folder}/framework.proto
    VERBATIM)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -w)
  set(${sources_variable} ${sources} PARENT_SCOPE)
endfunction()

# Parsing protobuf's and Abseil's headers costs more than a typical source file does, so the
# sources of each layer compile as one unit. Their file-local names must therefore differ.
# Clang's analyzer follows paths in included files only if the unit's name has "UnifiedSource".
function(pdesc_compile_by_layer target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PDESC_UNITY_BUILD}
                                             UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    string(REGEX REPLACE "^[^/]*/([^/]*)/.*" "\\1" group ${path})
    if(path MATCHES "/composites/") # They would double the largest unit.
      set(group composites)
    endif()
    if(path MATCHES "^src/io/(checkpoint|lite)/") # The descriptors' own files need neither.
      set(group readers)
    endif()
    if(path MATCHES "^src/analysis/page/") # It brings the page's source with it.
      set(group page)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${group})
  endforeach()
endfunction()
