#pragma once

#include "graph/editor.h"

namespace pdesc {

bool HasComplexNumbers(const ProgramDesc& program);
bool HasComplexNumbers(const Node& node);

// An op that cannot do without complex numbers.
struct Unsplit {
  const Node& node;
  std::string problem;  // The rest of a sentence that starts with the runtime's name.
};

// Has `editor` write each op on complex numbers in ops on their real and imaginary parts. A complex
// weight is declared again with one more axis, of 2. After an obstacle the editor is of no use.
std::optional<Unsplit> SplitComplexNumbers(Graph& graph, Editor& editor);

}  // namespace pdesc
