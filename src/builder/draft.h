#pragma once

#include <set>
#include <string>

#include "graph/editor.h"
#include "pdesc/builder/builder.h"

namespace pdesc {

// "'x' (float32 [-1, 3])".
std::string Describe(Variable variable);

// All the state of a Builder. A call that is a mistake leaves by ops::Refuse, and Atomically turns
// that into an Error.
class Draft {
 public:
  explicit Draft(ProgramDesc start);

  // Runs one call of the builder. If it throws, all that it added is taken away again.
  void Atomically(std::string_view call, absl::FunctionRef<void()> build);

  BlockDesc& root() { return *editor.program().MutableBlock(0); }

  // `name` inside the scope. It must be new.
  std::string NewName(std::string_view name) const;
  // Whether a variable has this full name, or starts with it before a dot.
  bool IsTaken(const std::string& name) const;
  // The full name for the next op of a kind, "stem/conv2d_1". Declaring a result uses it up.
  std::string LayerName(std::string_view key);
  const ops::Operand* Declare(BlockDesc& where, const std::string& name, Fact fact);
  const ops::Operand* Declare(BlockDesc& where, const std::string& name, DataType type,
                              const Ints& dims);

  // The variable, once it is known to be ours and in sight of the current block.
  const ops::Operand* Use(Variable variable);
  ops::Operands UseAll(const Variables& variables);

  Editor editor;
  int depth = 0;
  Model source{ProgramDesc()};  // Gives the result its origin and its side files.
  absl::StatusOr<Weights> weights = Weights();
  Variables inputs;
  Variables outputs;
  std::string scope;
  UniqueNames names;

 private:
  struct Mark;
  void Keep(const Mark& mark);
  void Undo(const Mark& mark);

  std::set<std::string, std::less<>> declared_;  // Every name in the program.
};

Variables VariablesOf(const ops::Operands& operands);

}  // namespace pdesc
