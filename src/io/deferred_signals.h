#pragma once

#include "io/file.h"

namespace pdesc {

// While any of these lives, SIGINT, SIGTERM and SIGHUP are noted in place of ending the process,
// so that a save can take its files away first. The last one to go raises the signal again.
// Signals that the program handles or ignores are left alone.
//
// It installs a handler, because a blocked signal would only go to another thread.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  // Fails, naming the file that is being written, once a signal has come.
  static absl::Status CheckNoneCame(const Path& path);
};

}  // namespace pdesc
