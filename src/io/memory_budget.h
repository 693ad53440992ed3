#pragma once

#include "pdesc/io/limits.h"
#include "support/status.h"

namespace pdesc {

inline absl::Status TooMuchMemory(const Limits& limits) {
  return absl::ResourceExhaustedError(Cat("reading it would take more than the limit of ",
                                          HumanBytes(limits.max_memory_bytes), " of memory"));
}

// For a format whose parts can be shared, so that a file's size says nothing of its content's.
class MemoryBudget {
 public:
  explicit MemoryBudget(const Limits& limits) : limits_(limits), left_(limits.max_memory_bytes) {}

  absl::Status Spend(uint64_t bytes) {
    if (bytes > left_) return TooMuchMemory(limits_);
    left_ -= bytes;
    return absl::OkStatus();
  }

 private:
  Limits limits_;
  uint64_t left_;
};

}  // namespace pdesc
