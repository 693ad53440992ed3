#include "io/deferred_signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>

#include "support/status.h"

namespace pdesc {
namespace {

using SignalHandler = void (*)(int);

std::mutex deferral_mutex;
int deferrals = 0;
std::atomic<pid_t> deferring_process = 0;
std::atomic<int> deferred_signal = 0;

void NoteSignal(int number) {
  if (getpid() == deferring_process) {
    deferred_signal = number;
    return;
  }
  // A child that another thread forked has this handler, but no save to finish.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void SwapHandlers(SignalHandler from, SignalHandler to) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

DeferredSignals::DeferredSignals() {
  const std::lock_guard lock(deferral_mutex);
  if (deferring_process.exchange(getpid()) != getpid()) deferred_signal = deferrals = 0;
  if (deferrals++ == 0) SwapHandlers(SIG_DFL, NoteSignal);
}

DeferredSignals::~DeferredSignals() {
  const std::lock_guard lock(deferral_mutex);
  if (--deferrals > 0) return;
  SwapHandlers(NoteSignal, SIG_DFL);
  if (const int number = deferred_signal.exchange(0)) kill(getpid(), number);
}

absl::Status DeferredSignals::CheckNoneCame(const Path& path) {
  if (deferred_signal == 0) return absl::OkStatus();
  return At(path.native(), absl::AbortedError("writing was interrupted by a signal"));
}

}  // namespace pdesc
