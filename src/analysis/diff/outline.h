#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace pdesc {

// A node without its names.
struct Step {
  const Node* node = nullptr;
  // As text, with defaults and without bookkeeping. A constant operand of a PIR op is here too.
  std::map<std::string, std::string> attrs;
  std::vector<const Use*> inputs = {};  // The other operands.
};

// The nodes in an order that depends only on how they are connected: depth first from the outputs.
// PIR's parameters and constants are left out, as legacy programs have no ops for them.
std::vector<Step> Outline(const Graph& graph);

// What a constant holds; empty for any other value.
std::string ConstantText(const Value& value);

}  // namespace pdesc
