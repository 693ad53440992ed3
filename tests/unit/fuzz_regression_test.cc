// Every fuzz target, over the seeds and over each input that has ever broken one.

#include "fuzz/targets.h"
#include "unit/testing.h"

namespace pdesc {
namespace {

TEST(Fuzz, KnownInputsBreakNoPromise) {
  int inputs = 0;
  for (const char* folder : {"cases", "samples", "fuzz/inputs"}) {
    for (const auto& entry : fs::recursive_directory_iterator(fs::path(PDESC_TESTS) / folder)) {
      if (!entry.is_regular_file()) continue;
      for (const auto& [name, target] : fuzz::Targets()) target(ReadFile(entry.path()));
      ++inputs;
    }
  }
  EXPECT_GT(inputs, 20);
}

}  // namespace
}  // namespace pdesc
