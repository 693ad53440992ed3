// libFuzzer's way in. PDESC_FUZZ_TARGET picks the reader.

#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const name = std::getenv("PDESC_FUZZ_TARGET");
  static const pdesc::fuzz::Target target = pdesc::fuzz::Targets().at(name ? name : "binary");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
