#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/desc/program_desc.h"
#include "pdesc/desc/shape.h"

// Arguments that hold several things.

namespace pdesc::cli {

// "a=1" "b=2,3,c=4" is three assignments. `form` is for the error: "OLD=NEW".
absl::StatusOr<std::map<std::string, std::string>> ParseAssignments(
    const std::vector<std::string>& words, std::string_view form);

// "x=1,3,48,-1" "y=1x2".
absl::StatusOr<std::map<std::string, Shape>> ParseShapes(const std::vector<std::string>& words);

// "a, b" is two names, unless `program` has a tensor with that very name.
absl::StatusOr<std::vector<std::string>> ParseTensorNames(const std::vector<std::string>& words,
                                                          const ProgramDesc& program);

}  // namespace pdesc::cli
