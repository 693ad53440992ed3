// What is the same on every system.

#include <array>
#include <charconv>
#include <random>

#include "sys/process.h"

namespace pdesc::sys {

Path Absolute(const Path& path) {
  std::error_code ignored;
  return path.empty() ? path : std::filesystem::absolute(path, ignored);
}

std::string TemporaryName() {
  std::array<char, 8> hex{};
  char* end = std::to_chars(hex.data(), hex.data() + hex.size(), std::random_device()(), 16).ptr;
  return std::string(kTemporaryPrefix).append(hex.data(), end) + "-" + std::to_string(ProcessId());
}

}  // namespace pdesc::sys
