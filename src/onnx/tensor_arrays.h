#pragma once

#include "graph/graph.h"
#include "onnx/builder.h"

namespace pdesc::onnx {

// A program's tensor arrays, as ONNX's sequences.
class TensorArrays {
 public:
  explicit TensorArrays(const Graph& graph);

  // For Infer. What is read from an array has the rank of what is written, whatever is declared.
  bool InferRead(const Node& node);
  // Says whether the op is one that makes, writes or reads an array. `ready` gives an operand.
  bool Translate(const Node& node, absl::FunctionRef<const ops::Operand*(const Value*)> ready,
                 Builder& o);

 private:
  // The same for all values of one array.
  const Value* Root(const Value* array);

  absl::flat_hash_map<const Value*, const Value*> parents_;
  absl::flat_hash_map<const Value*, const Value*> first_written_;  // By the root.
};

bool IsArray(const Value& value);
const ops::Operand* EmptySequence(DataType type, Builder& o);

}  // namespace pdesc::onnx
