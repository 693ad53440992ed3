#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "analysis/draw/select.h"

// What every drawing shows: a box for each op that does work, and the tensors between them.
// Weights, constants and the ops that only hand those over are a part of the box that reads them.

namespace pdesc {

struct Wire {
  const Value* value;
  std::string_view slot;
  int from;  // A box, or kFromOutside the selection.
};
inline constexpr int kFromOutside = -1;

struct Box {
  const Node* node;
  std::string title;  // The op's type, or the name of an input or an output.
  bool is_port = false;
  std::vector<Wire> inputs = {};
  std::vector<const Value*> weights = {};
  std::vector<const Node*> constants = {};
  std::vector<const Value*> leaving = {};  // Results that are read outside the selection.
};

struct Sketch {
  std::vector<Box> boxes;  // In the order of the program, in which a loop follows its body.
  absl::flat_hash_map<const Node*, int> box_of;  // For an op inside several, the first.
};

Sketch SketchOf(const Graph& graph, const NodeSet& selected);

}  // namespace pdesc
