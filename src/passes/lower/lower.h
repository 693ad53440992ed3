#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "pdesc/desc/program_desc.h"

namespace pdesc {

struct Lowered {
  ProgramDesc program;  // Of no use if anything was refused.
  // How many ops of each type were refused for each reason.
  std::map<std::pair<std::string, std::string>, int64_t> refusals = {};
};

// `pir` must have passed Check.
Lowered LowerProgram(const ProgramDesc& pir);

}  // namespace pdesc
