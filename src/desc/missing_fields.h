#pragma once

#include <string>
#include <vector>

#include "pdesc/framework.pb.h"

namespace pdesc {

// A required field that is unset, which makes Paddle refuse the whole file.
struct MissingField {
  int block = -1;  // Each is -1 or empty where it does not apply.
  int op = -1;
  std::string variable = {};
  std::string message;
};

// One entry for each incomplete part, up to `most`.
std::vector<MissingField> MissingFields(const proto::ProgramDesc& program, size_t most);

}  // namespace pdesc
