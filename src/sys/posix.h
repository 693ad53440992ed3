#pragma once

#include <sys/stat.h>

#include <utility>

// What posix.cc needs from linux.cc or macos.cc.

namespace pdesc::sys {

// When the content last changed, and when anything did.
std::pair<timespec, timespec> TimesOf(const struct stat& info);
char** WholeEnvironment();
// For a process that fills its memory quickly, and ends soon.
void TuneHeap();

}  // namespace pdesc::sys
