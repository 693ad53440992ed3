#include "builder/draft.h"

namespace pdesc {

// How large each thing was that a call can add to.
struct Draft::Mark {
  BlockDesc* block;
  size_t ops, vars, root_vars, blocks, inputs;
  int depth;
  Variables outputs;

  // Shows `visit` each block that may have grown, with its first new variable and op.
  void ForEachBlock(ProgramDesc& program,
                    absl::FunctionRef<void(BlockDesc&, size_t, size_t)> visit) const {
    BlockDesc& root = *program.MutableBlock(0);
    visit(*block, vars, ops);
    if (block != &root) visit(root, root_vars, root.OpSize());
    for (size_t i = blocks; i < program.Size(); ++i) visit(*program.MutableBlock(i), 0, 0);
  }
};

std::string Describe(Variable variable) {
  return Cat(Quote(variable.name()), " (", DataTypeName(variable.type()), " ",
             variable.shape().ToString(), ")");
}

Draft::Draft(ProgramDesc start)
    : program(std::move(start)), block(program.MutableBlock(0)), temporaries(program) {
  for (const BlockDesc& each : program.Blocks()) {
    for (const VarDesc& var : each.Vars()) known_[var.Name()];
  }
}

void Draft::Atomically(std::string_view call, absl::FunctionRef<void()> build) {
  const Mark mark{block,
                  block->OpSize(),
                  block->Vars().size(),
                  program.Block(0).Vars().size(),
                  program.Size(),
                  inputs.size(),
                  depth,
                  outputs};
  try {
    build();
    Keep(mark);
  } catch (const ops::NoRule& mistake) {
    Undo(mark);
    throw Error(Cat(Printable(call), ": ", mistake.why));
  } catch (...) {
    Undo(mark);
    throw;
  }
}

void Draft::Keep(const Mark& mark) {
  mark.ForEachBlock(program, [&](BlockDesc& grown, size_t first_var, size_t first_op) {
    for (size_t i = first_var; i < grown.Vars().size(); ++i) known_[grown.Vars()[i].Name()];
    for (size_t i = first_op; i < grown.OpSize() && !scope.empty(); ++i) {
      if (!grown.Op(i)->HasAttr("op_namescope")) grown.Op(i)->SetAttr("op_namescope", "/" + scope);
    }
  });
}

void Draft::Undo(const Mark& mark) {
  mark.ForEachBlock(program, [&](BlockDesc& grown, size_t first_var, size_t first_op) {
    size_t index = 0;
    grown.RemoveVarsIf([&](const VarDesc& var) {
      if (index++ < first_var) return false;
      known_.erase(var.Name());
      if (weights.ok()) weights->erase(var.Name());
      return true;
    });
    grown.RemoveOp(first_op, grown.OpSize());
  });
  program.TruncateBlocks(mark.blocks);
  inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(mark.inputs), inputs.end());
  outputs = mark.outputs;
  block = mark.block;
  depth = mark.depth;
}

std::string Draft::NewName(std::string_view name) const {
  std::string full = Cat(scope, name);
  if (name.empty()) Mistake("it needs a name");
  if (full == "feed" || full == "fetch" || full == kEmptyVarName)
    Mistake("the name ", Quote(full), " is reserved");
  if (known_.contains(full) || block->HasVarRecursive(full))
    Mistake("there is already a variable called ", Quote(full));
  return full;
}

bool Draft::IsTaken(const std::string& name) const {
  const auto next = known_.lower_bound(name + ".");
  return known_.contains(name) || (next != known_.end() && next->first.starts_with(name + "."));
}

std::string Draft::LayerName(std::string_view key) {
  return names.Peek(Cat(scope, key), [&](const std::string& name) { return IsTaken(name); });
}

Variable Draft::Declare(BlockDesc& where, const std::string& name, const ops::TensorType& type) {
  if (!ElementSize(type.type)) Mistake(DataTypeName(type.type), " is not a numeric data type");
  for (const int64_t dim : type.dims) {
    if (dim < Shape::kUnknown || dim > INT32_MAX)
      Mistake(Quote(name), " cannot have a dimension of ", dim, "; give a size, or -1 for any");
  }
  ops::Dims least = type.dims;
  std::replace(least.begin(), least.end(), Shape::kUnknown, int64_t{1});
  if (!ByteSize(type.type, least)) Mistake(Quote(name), " is too large for any memory");
  VarDesc& var = *where.Var(name);
  var.SetDataType(type.type);
  var.SetShape(type.dims);
  known_[name].reset();
  temporaries.Reserve(name);
  return Variable(var);
}

const std::string& Draft::Use(Variable variable) const {
  if (block->FindVarRecursive(variable.name()) != &variable.desc()) {
    Mistake(Quote(variable.name()),
            " belongs to another builder, or to a loop or a branch that has ended");
  }
  return variable.name();
}

ops::Known& Draft::KnownOf(const std::string& name) {
  std::optional<ops::Known>& known = known_[name];
  if (!known) {
    ops::TensorType declared = emitter().TypeOf(name);
    for (int64_t& dim : declared.dims) dim = std::max(dim, ops::kUnknown);
    known = ops::Known{.dims = std::move(declared.dims), .type = declared.type};
  }
  return *known;
}

}  // namespace pdesc
