#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/json.h"

namespace pdesc::cli {

// Becomes a Python that calls `main` of one of the package's modules, with `options` as text and
// then `paths`, which need not be UTF-8. It returns only a failure, which starts with `needs`.
Outcome HandOver(const std::string& module, std::string_view needs, const Json& options,
                 const std::vector<std::string>& paths);

}  // namespace pdesc::cli
