#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// The only ways between a path and text. Text is UTF-8, with '/' between its parts on every system.
// Where paths are bytes, both pass them on as they are.

namespace pdesc {

using Path = std::filesystem::path;

std::string ToText(const Path& path);
Path ToPath(std::string_view text);

namespace sys {

// Whether a file can have exactly this name, and be a file in its folder under it.
bool CanNameFile(std::string_view name);

// Equal for two names that are one file's on the system's usual disks.
std::string NameOnDisk(std::string_view name);

// While it lives, C libraries on this thread take text for UTF-8, where a locale can say so.
class Utf8Locale {
 public:
  Utf8Locale();
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale();  // NOLINT(performance-trivially-destructible): only on Windows.

 private:
  [[maybe_unused]] void* before_ = nullptr;
};

}  // namespace sys
}  // namespace pdesc
