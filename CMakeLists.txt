cmake_minimum_required(VERSION 3.22)
project(pdesc VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Open, check, edit and convert PaddlePaddle models without Paddle")

option(PDESC_BUILD_CLI "Build the pdesc command" ${PROJECT_IS_TOP_LEVEL})
option(PDESC_BUILD_PYTHON "Build the Python package (needs nanobind)" OFF)
option(PDESC_BUILD_TESTS "Build the tests and the examples" OFF)
option(PDESC_BUILD_EXAMPLES "Build the examples" OFF)
option(PDESC_BUILD_BENCHMARKS "Build the in-process benchmarks" OFF)
option(PDESC_BUILD_FUZZERS "Link the fuzz targets with libFuzzer (needs clang)" OFF)
option(PDESC_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(PDESC_UNITY_BUILD "Compile each layer as one unit, which is several times faster" ON)
option(PDESC_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
set(PDESC_LICENSES "" CACHE PATH "A folder of the static libraries' licences, to ship with the wheel")

set(has_front_end OFF)
if(PDESC_BUILD_CLI OR PDESC_BUILD_PYTHON)
  set(has_front_end ON)
endif()
option(PDESC_WITH_LIBARCHIVE "Open tar, gzip and zip archives" ${has_front_end})
option(PDESC_WITH_FLATBUFFERS "Read the .nb files of Paddle-Lite 2.7 and later" ${has_front_end})
option(PDESC_WITH_DAGRE "Draw a model as an HTML page" ${has_front_end})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/Bundle.cmake)
include(cmake/Dependencies.cmake)
include(cmake/EmbedData.cmake)
include(cmake/Helpers.cmake)

set(PDESC_GENERATED ${PROJECT_BINARY_DIR}/generated)
pdesc_compile_proto(${PROJECT_SOURCE_DIR}/proto pdesc ${PDESC_GENERATED} schema_sources)

pdesc_embed_data(${PDESC_GENERATED}/embedded_data.cc)
pdesc_embed_page(${PDESC_GENERATED}/embedded_page.cc)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cc)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|sys)/[^/]*$")
if(WIN32)
  set(system_sources windows.cc)
elseif(APPLE)
  set(system_sources posix.cc macos.cc)
else()
  set(system_sources posix.cc linux.cc)
endif()
list(TRANSFORM system_sources PREPEND ${PROJECT_SOURCE_DIR}/src/sys/)
list(APPEND library_sources ${system_sources} ${PROJECT_SOURCE_DIR}/src/sys/common.cc)
add_library(pdesc STATIC ${library_sources} ${schema_sources} ${PDESC_GENERATED}/embedded_data.cc
            ${PDESC_GENERATED}/embedded_page.cc)
add_library(pdesc::pdesc ALIAS pdesc)
set_target_properties(pdesc PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(pdesc PUBLIC cxx_std_20)
target_include_directories(pdesc
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_include_directories(pdesc SYSTEM
  PUBLIC $<BUILD_INTERFACE:${PDESC_GENERATED}>
  PRIVATE ${PROTOZERO_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR}
          ${FP16_INCLUDE_DIR} ${YAML_INCLUDE_DIR})
# glog is public for the sake of compat/paddle.h alone.
target_link_libraries(pdesc
  PUBLIC protobuf::libprotobuf absl::status absl::statusor absl::span absl::function_ref
         absl::hash glog::glog
  PRIVATE absl::strings absl::str_format absl::flat_hash_map absl::flat_hash_set
          absl::inlined_vector absl::cord simdjson::simdjson pdesc::yaml)
if(WIN32)
  target_link_libraries(pdesc PRIVATE shell32 user32)
endif()
set_source_files_properties(src/export/write.cc PROPERTIES
                            COMPILE_DEFINITIONS PDESC_VERSION="${PROJECT_VERSION}")
pdesc_set_compile_options(pdesc)
pdesc_compile_by_layer(pdesc ${library_sources})
include(cmake/Readers.cmake)

if(PDESC_BUILD_CLI)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(nlohmann_json CONFIG REQUIRED)
  find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
  find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
  file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cc)
  add_executable(pdesc_cli ${cli_sources})
  set_target_properties(pdesc_cli PROPERTIES OUTPUT_NAME pdesc)
  target_include_directories(pdesc_cli PRIVATE src)
  target_include_directories(pdesc_cli SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
  target_compile_definitions(pdesc_cli PRIVATE PDESC_VERSION="${PROJECT_VERSION}")
  pdesc_prefer_archives(pdesc_cli)
  target_link_libraries(pdesc_cli PRIVATE pdesc CLI11::CLI11 nlohmann_json::nlohmann_json
                                          ${UTF8PROC_LIBRARY})
  pdesc_set_compile_options(pdesc_cli)
  list(FILTER cli_sources EXCLUDE REGEX "/main.cc$")
  pdesc_compile_by_layer(pdesc_cli ${cli_sources})
endif()

if(PDESC_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(PDESC_BUILD_EXAMPLES OR PDESC_BUILD_TESTS)
  add_subdirectory(examples)
endif()

if(PDESC_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(PDESC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PDESC_INSTALL)
  include(cmake/Install.cmake)
endif()
