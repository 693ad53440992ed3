#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace pdesc {

// Runs a program from PATH, with no shell, and gives what it prints. NOT_FOUND if there is none.
absl::StatusOr<std::string> RunFilter(const std::vector<std::string>& command,
                                      std::string_view input);

}  // namespace pdesc
