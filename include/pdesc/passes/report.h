#pragma once

#include <string>
#include <vector>

namespace pdesc {

// What a pass did, in sentences for people. Every pass takes an optional one, and adds to it.
struct Report {
  std::vector<std::string> changes;
  std::vector<std::string> warnings;
};

}  // namespace pdesc
