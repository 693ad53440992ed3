find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# Optimising tests costs more time than it saves.
add_compile_options(-O0)

# A second copy of the schema under Paddle's file name and package, as a program has it that links
# a Paddle runtime.
set(twin ${CMAKE_CURRENT_BINARY_DIR}/twin)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../proto/framework.proto)
file(READ ../proto/framework.proto schema)
string(REPLACE "package pdesc.proto" "package paddle.framework.proto" schema "${schema}")
file(CONFIGURE OUTPUT ${twin}/framework.proto CONTENT "${schema}" @ONLY)
add_custom_command(OUTPUT ${twin}/framework.pb.cc ${twin}/framework.pb.h
                   COMMAND protobuf::protoc --proto_path=${twin} --cpp_out=${twin} framework.proto
                   DEPENDS ${twin}/framework.proto VERBATIM)
add_executable(twin_schema_test link/twin_schema_test.cc ${twin}/framework.pb.cc)
target_include_directories(twin_schema_test SYSTEM PRIVATE ${twin})
target_link_libraries(twin_schema_test PRIVATE pdesc GTest::gtest_main)
add_test(NAME twin_schema COMMAND twin_schema_test)

add_library(fuzz_targets OBJECT fuzz/targets.cc)
target_link_libraries(fuzz_targets PUBLIC pdesc)
target_include_directories(fuzz_targets PUBLIC .)
pdesc_set_compile_options(fuzz_targets)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cc)
add_executable(unit_tests ${unit_sources})
target_compile_definitions(unit_tests PRIVATE PDESC_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE pdesc fuzz_targets GTest::gmock_main rapidcheck)
# save_fault_test.cc fails, or dies in, each of these calls in turn.
foreach(call write fsync rename mkdir unlink)
  target_link_options(unit_tests PRIVATE LINKER:--wrap=${call})
endforeach()
pdesc_set_compile_options(unit_tests)
pdesc_compile_by_layer(unit_tests ${unit_sources})
# The compatibility header changes what a const block gives, so the other tests must not see it.
set_source_files_properties(unit/compat_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT "RC_PARAMS=seed=2018 max_success=200")

# These see the private headers.
file(GLOB internal_sources CONFIGURE_DEPENDS internal/*.cc)
add_executable(internal_tests ${internal_sources})
target_include_directories(internal_tests PRIVATE ../src)
target_link_libraries(internal_tests PRIVATE pdesc absl::flat_hash_map GTest::gtest_main)
pdesc_set_compile_options(internal_tests)
pdesc_compile_by_layer(internal_tests ${internal_sources})
gtest_discover_tests(internal_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# Built always, so that it cannot rot; it is a fuzzer only when linked with libFuzzer.
add_library(fuzz_entry OBJECT fuzz/entry.cc)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(PDESC_BUILD_FUZZERS)
  add_executable(fuzzers)
  target_link_libraries(fuzzers PRIVATE fuzz_entry fuzz_targets -fsanitize=fuzzer)
endif()

# The part of the sweep that needs the private headers.
add_executable(sweep_tool sweep/tool.cc)
target_include_directories(sweep_tool PRIVATE ../src)
target_link_libraries(sweep_tool PRIVATE pdesc absl::flat_hash_map nlohmann_json::nlohmann_json
                      simdjson::simdjson)
pdesc_set_compile_options(sweep_tool)
