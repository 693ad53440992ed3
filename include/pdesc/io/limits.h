#pragma once

#include <cstddef>
#include <cstdint>

namespace pdesc {

// Bounds on what is read. Past one, reading fails with RESOURCE_EXHAUSTED. Weights have
// no limit: they are streamed.
struct Limits {
  // Binary or text. The largest real program seen is 3 MB.
  uint64_t max_program_bytes = 256 << 20;
  // Estimated before parsing. An empty attribute takes 150 times its size in the file.
  uint64_t max_memory_bytes = 1 << 30;
  uint64_t max_json_bytes = 64 << 20;
  size_t max_json_depth = 256;
  // How many blocks one block can see variables of, which bounds the cost of a look-up.
  size_t max_enclosing_blocks = 256;

  // Of an archive. The ratio, to its own size, counts once it has unpacked to 1 GiB.
  uint64_t max_unpacked_bytes = uint64_t{32} << 30;
  uint64_t max_unpacked_ratio = 100;
  uint64_t max_archive_entries = 100'000;

  // Nesting costs stack, so a higher max_json_depth or max_enclosing_blocks counts as these.
  static constexpr size_t kJsonDepthCeiling = 8192;
  static constexpr size_t kEnclosingBlocksCeiling = 1024;
};

}  // namespace pdesc
