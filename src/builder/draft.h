#pragma once

#include <map>
#include <string>

#include "ops/emitter.h"
#include "ops/lowering.h"
#include "ops/shapes.h"
#include "pdesc/builder/builder.h"

namespace pdesc {

// Leaves the call that is being made. Draft::Atomically turns it into an Error.
template <typename... Pieces>
[[noreturn]] void Mistake(const Pieces&... pieces) {
  throw ops::NoRule{Cat(pieces...)};
}

// "'x' (float32 [-1, 3])".
std::string Describe(Variable variable);

// All the state of a Builder.
class Draft {
 public:
  explicit Draft(ProgramDesc start);

  // Runs one call of the builder. If it throws, all that it added is taken away again.
  void Atomically(std::string_view call, absl::FunctionRef<void()> build);

  ops::Emitter emitter() { return {*block, temporaries}; }

  // `name` inside the scope. It must be new.
  std::string NewName(std::string_view name) const;
  // Whether a variable has this full name, or starts with it before a dot.
  bool IsTaken(const std::string& name) const;
  // The full name for the next op of a kind, "stem/conv2d_1". Declaring a result uses it up.
  std::string LayerName(std::string_view key);
  Variable Declare(BlockDesc& where, const std::string& name, const ops::TensorType& type);

  // The variable's name, once it is known to be ours and in sight of the current block.
  const std::string& Use(Variable variable) const;
  Variable Named(const std::string& name) const { return Variable(*block->FindVarRecursive(name)); }
  // From its declaration, unless more has been noted.
  ops::Known& KnownOf(const std::string& name);

  ProgramDesc program;
  BlockDesc* block;  // The one being built.
  int depth = 0;
  absl::StatusOr<Weights> weights = Weights();
  Model source{ProgramDesc()};  // The model that is built on.
  Variables inputs;
  Variables outputs;
  std::string scope;
  UniqueNames names;
  ops::NameSource temporaries;

 private:
  struct Mark;
  void Keep(const Mark& mark);
  void Undo(const Mark& mark);

  // Has an entry for every name in the program.
  std::map<std::string, std::optional<ops::Known>, std::less<>> known_;
};

}  // namespace pdesc
