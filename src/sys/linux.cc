#include <fcntl.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/posix.h"

namespace pdesc::sys {

std::pair<timespec, timespec> TimesOf(const struct stat& info) {
  return {info.st_mtim, info.st_ctim};
}

char** WholeEnvironment() { return environ; }

std::string NameOnDisk(std::string_view name) { return std::string(name); }

void StartSync(const File& file, uint64_t offset, uint64_t count) {
  sync_file_range(file.number(), static_cast<off_t>(offset), static_cast<off_t>(count),
                  SYNC_FILE_RANGE_WRITE);
}

bool Sync(const File& file) { return fsync(file.number()) == 0; }

}  // namespace pdesc::sys
