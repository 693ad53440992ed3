#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "sys/files.h"
#include "sys/posix.h"

namespace pdesc::sys {

std::pair<timespec, timespec> TimesOf(const struct stat& info) {
  return {info.st_mtim, info.st_ctim};
}

char** WholeEnvironment() { return environ; }

// A fault for each 4 KiB is half of a short command's time. So the heap takes its addresses at
// once, keeps them, and asks for large pages. Only those that it touches cost memory.
void TuneHeap() {
#ifdef __GLIBC__
  constexpr int kReserved = 1 << 30;
  constexpr int kUsualPad = 128 << 10;
  constexpr uintptr_t kLargePage = 2 << 20;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  }
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_TOP_PAD, kReserved);
  char* const start = static_cast<char*>(sbrk(0));
  // It is never touched. It moves the heap on to where the first large page starts.
  const size_t gap = -reinterpret_cast<uintptr_t>(start) % kLargePage;
  [[maybe_unused]] static void* volatile const kGap = std::malloc(gap + size_t{2} * kUsualPad);
  mallopt(M_TOP_PAD, kUsualPad);
  madvise(start + gap, kReserved - kLargePage, MADV_HUGEPAGE);
#endif
}

std::string NameOnDisk(std::string_view name) { return std::string(name); }

void StartSync(const File& file, uint64_t offset, uint64_t count) {
  sync_file_range(file.number(), static_cast<off_t>(offset), static_cast<off_t>(count),
                  SYNC_FILE_RANGE_WRITE);
}

bool Sync(const File& file) { return fsync(file.number()) == 0; }

}  // namespace pdesc::sys
