#include "io/deferred_signals.h"

#include <atomic>
#include <csignal>
#include <mutex>

#include "sys/process.h"

namespace pdesc {
namespace {

std::mutex deferral_mutex;
int deferrals = 0;
std::atomic<int> deferring_process = 0;
std::atomic<int> deferred_signal = 0;

void NoteSignal(int number) {
  if (sys::ProcessId() == deferring_process) {
    deferred_signal = number;
    return;
  }
  // A child that another thread forked has this handler, but no save to finish.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

DeferredSignals::DeferredSignals() {
  const std::lock_guard lock(deferral_mutex);
  if (deferring_process.exchange(sys::ProcessId()) != sys::ProcessId())
    deferred_signal = deferrals = 0;
  if (deferrals++ == 0) sys::SwapStopHandlers(SIG_DFL, NoteSignal);
}

DeferredSignals::~DeferredSignals() {
  const std::lock_guard lock(deferral_mutex);
  if (--deferrals > 0) return;
  sys::SwapStopHandlers(NoteSignal, SIG_DFL);
  if (const int number = deferred_signal.exchange(0)) sys::SignalThisProcess(number);
}

absl::Status DeferredSignals::CheckNoneCame(const Path& path) {
  if (deferred_signal == 0) return absl::OkStatus();
  return At(path, absl::AbortedError("writing was interrupted by a signal"));
}

}  // namespace pdesc
