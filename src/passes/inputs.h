#pragma once

#include "graph/editor.h"

// For the passes that change what a program starts with.

namespace pdesc {

struct Input {
  Editor::End end() const { return {name, value->var->Name()}; }

  std::string name;
  const Value* value;
};

// In their order. The graph must be of a sound program.
std::vector<Input> InputsOf(const Graph& graph);
// Fails unless it is there and is a tensor.
absl::StatusOr<Input> FindInput(const std::vector<Input>& inputs, const std::string& name);

// The first of the highest rank, whose first size is taken for the batch. Null if none has an axis.
const Input* LeadingInput(const std::vector<Input>& inputs);

// Commits the editor's work, and has the program start with these inputs and then with the ops that
// `add` adds. It may throw what that does.
void StartWith(Editor& editor, const Graph& graph, const std::vector<Input>& inputs,
               absl::FunctionRef<void()> add);

}  // namespace pdesc
