#pragma once

// For writing a graph again in a form whose values are written once: PIR, or ONNX.

#include "graph/arrays.h"
#include "ops/emit.h"

namespace pdesc {

// Infers the facts as such a form needs them. A rank that varies is left unknown, and a type is
// that which the op's kernel gives, whatever is declared.
void InferAsItRuns(Graph& graph, TensorArrays& arrays);
// Whether the result is taken to be [1], as before Paddle 2.5, although the op now gives a scalar.
bool HasBecomeAScalar(ops::Call call);

// Adds a loop or a branch, with all that it changes as its results.
class RegionReplay {
 protected:
  ~RegionReplay() = default;

  void ReplayRegions(const Node& node, ops::Emit& emit);

  virtual ops::Operands AddBranch(const Node&, const ops::Operand* truth,
                                  absl::FunctionRef<ops::Operands(bool)> branch, ops::Emit& emit) {
    return emit.If(truth, branch);
  }
  virtual void ReplayNodes(const Region& region) = 0;
  // What a value now is. Where nothing has written it, it is a blank like `like`.
  virtual const ops::Operand* Held(const Value* value, const Value& like) = 0;
  virtual void Bind(const Value* value, const ops::Operand* tensor) = 0;
  // Whether it goes in and out of regions.
  virtual bool IsPassed(const Value& value) const = 0;

 private:
  ops::Operands ReplayLoop(const Node& node, const ops::Operand* truth,
                           const std::vector<const Value*>& results, ops::Emit& emit);
};

}  // namespace pdesc
