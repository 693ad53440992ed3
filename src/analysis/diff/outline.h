#pragma once

#include <map>
#include <string>
#include <vector>

#include "pdesc/desc/program_desc.h"

namespace pdesc {

// An op without its names.
struct Node {
  struct Input {
    std::string slot;
    const VarDesc* var = nullptr;
    int producer = -1;   // A position in the outline; -1 for a weight and the like.
    std::string result;  // Which of the producer's results it is.
  };

  const OpDesc* op = nullptr;
  int position = 0;  // In its block.
  // As text, without bookkeeping. A constant operand of a PIR op is here too.
  std::map<std::string, std::string> attrs;
  std::vector<Input> inputs;
};

// The ops in an order that depends only on how they are connected: depth first from the outputs.
// PIR's parameters and constants are left out, as legacy programs have no ops for them.
std::vector<Node> Outline(const ProgramDesc& program);

}  // namespace pdesc
