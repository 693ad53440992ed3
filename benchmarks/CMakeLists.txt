find_package(benchmark CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_executable(pdesc_benchmarks in_process.cc)
target_include_directories(pdesc_benchmarks SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(pdesc_benchmarks PRIVATE pdesc benchmark::benchmark nlohmann_json::nlohmann_json simdjson::simdjson)
pdesc_set_compile_options(pdesc_benchmarks)
