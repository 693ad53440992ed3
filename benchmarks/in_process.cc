// Reading a program, beside other C++ that reads the same bytes. Each time includes freeing.
// Usage: pdesc_benchmarks [Google Benchmark's flags] PROGRAM...

#include <benchmark/benchmark.h>

#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>

#include <protozero/pbf_reader.hpp>
#include <simdjson.h>

#include "pdesc/pdesc.h"

namespace {

enum class Part { kProgram, kBlock, kOp, kLeaf };

// Steps over every field of every block, variable, op, slot and attribute, and keeps nothing.
size_t Walk(protozero::pbf_reader message, Part part) {
  size_t fields = 0;
  for (; message.next(); ++fields) {
    const uint32_t tag = message.tag();
    if (part == Part::kProgram && tag == 1) {
      fields += Walk(message.get_message(), Part::kBlock);
    } else if (part == Part::kBlock && (tag == 3 || tag == 4)) {
      fields += Walk(message.get_message(), tag == 4 ? Part::kOp : Part::kLeaf);
    } else if (part == Part::kOp && (tag == 1 || tag == 2 || tag == 4)) {
      fields += Walk(message.get_message(), Part::kLeaf);
    } else {
      message.skip();
    }
  }
  return fields;
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
// `job` tells whether it succeeded.
void Add(const std::string& name, const std::string& path, const std::function<bool()>& job) {
  benchmark::RegisterBenchmark((name + " " + path).c_str(),
                               [job](benchmark::State& state) {
                                 for ([[maybe_unused]] auto round : state) {
                                   if (!job())
                                     return state.SkipWithError("it could not read the program");
                                 }
                               })
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

void AddProgram(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  Add("parse", path, [=] { return pdesc::ParseProgram(bytes).ok(); });
  if (pdesc::Identify(bytes) == pdesc::FileKind::kPirProgram) {
    Add("load", path, [=] { return pdesc::LoadProgram(path).ok(); });
    Add("nlohmann", path, [=] { return nlohmann::json::parse(bytes).is_object(); });
    Add("simdjson", path, [=] {
      simdjson::dom::parser parser;
      return parser.parse(bytes).error() == simdjson::SUCCESS;
    });
    return;
  }
  Add("trimmed", path,
      [=] { return pdesc::ParseProgram(bytes, {.keep_call_stacks = false}).ok(); });
  Add("stock", path, [=] { return pdesc::proto::ProgramDesc().ParseFromString(bytes); });
  Add("signature", path, [=] { return pdesc::ReadSignature(bytes).ok(); });
  Add("walk", path, [=] { return Walk(protozero::pbf_reader(bytes), Part::kProgram) > 0; });
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (int i = 1; i < argc; ++i) AddProgram(argv[i]);
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
