#pragma once

#include <memory>

#include "graph/graph.h"
#include "onnx/model.h"
#include "pdesc/io/weight.h"

namespace pdesc::onnx {

// Something to say of one op, or of the program if `node` is null.
struct Remark {
  const Node* node;
  std::string why;  // "it needs LoD".
  int opset = 0;    // That would remove it, if any would.
};

struct Translation {
  std::unique_ptr<Model> model;  // Of no use if there is an obstacle.
  std::vector<Remark> obstacles = {};
  std::vector<Remark> warnings = {};
};

// The graph must be of a sound program, and is of no further use for inference. Without `weights`,
// only the remarks are of use. It may throw Unreadable.
Translation Translate(Graph& graph, const Weights* weights, int opset);

}  // namespace pdesc::onnx
