#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/status.h>

// Walks over a binary program that build no messages.

namespace pdesc {

// Whether parsing would take more than `limit` bytes of memory, by estimate.
bool WouldExceedMemory(std::string_view bytes, uint64_t limit);

// Where the bytes stop being a program. Looks no further than `memory_limit` would let a parse go.
absl::Status LocateDamage(std::string_view bytes, uint64_t memory_limit);

// The program without its `op_callstack` attributes; `bytes` itself if it is damaged.
std::string WithoutCallStacks(std::string_view bytes);

// Block 0 with only its feed and fetch ops and their variables; empty if the program is damaged.
std::string OnlyPorts(std::string_view bytes);

}  // namespace pdesc
