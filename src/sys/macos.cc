#include <crt_externs.h>
#include <fcntl.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/posix.h"

namespace pdesc::sys {

std::pair<timespec, timespec> TimesOf(const struct stat& info) {
  return {info.st_mtimespec, info.st_ctimespec};
}

char** WholeEnvironment() { return *_NSGetEnviron(); }

void TuneHeap() {}

std::string NameOnDisk(std::string_view name) {
  std::string folded(name);
  for (char& c : folded) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return folded;
}

void StartSync(const File& /*file*/, uint64_t /*offset*/, uint64_t /*count*/) {}

// fsync stops at the drive's cache, but is all that some file systems have.
bool Sync(const File& file) {
  return fcntl(file.number(), F_FULLFSYNC) == 0 || fsync(file.number()) == 0;
}

}  // namespace pdesc::sys
