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

Variables VariablesOf(const ops::Operands& operands) {
  Variables variables;
  for (const ops::Operand* operand : operands) variables.emplace_back(*operand->var);
  return variables;
}

Draft::Draft(ProgramDesc start) : editor(std::move(start)) {
  for (const BlockDesc& block : editor.program().Blocks()) {
    for (const VarDesc& var : block.Vars()) declared_.insert(var.Name());
  }
}

void Draft::Atomically(std::string_view call, absl::FunctionRef<void()> build) {
  BlockDesc& block = editor.block();
  const Mark mark{&block,
                  block.OpSize(),
                  block.Vars().size(),
                  root().Vars().size(),
                  editor.program().Size(),
                  inputs.size(),
                  depth,
                  outputs};
  try {
    build();
    Keep(mark);
  } catch (const ops::Decline& mistake) {
    Undo(mark);
    throw Error(Cat(Printable(call), ": ", mistake.why));
  } catch (...) {
    Undo(mark);
    throw;
  }
}

void Draft::Keep(const Mark& mark) {
  mark.ForEachBlock(editor.program(), [&](BlockDesc& grown, size_t first_var, size_t first_op) {
    for (size_t i = first_var; i < grown.Vars().size(); ++i)
      declared_.insert(grown.Vars()[i].Name());
    for (size_t i = first_op; i < grown.OpSize() && !scope.empty(); ++i) {
      if (!grown.Op(i)->HasAttr("op_namescope")) grown.Op(i)->SetAttr("op_namescope", "/" + scope);
    }
  });
}

void Draft::Undo(const Mark& mark) {
  mark.ForEachBlock(editor.program(), [&](BlockDesc& grown, size_t first_var, size_t first_op) {
    size_t index = 0;
    grown.RemoveVarsIf([&](const VarDesc& var) {
      if (index++ < first_var) return false;
      declared_.erase(var.Name());
      if (weights.ok()) weights->erase(var.Name());
      return true;
    });
    grown.RemoveOp(first_op, grown.OpSize());
  });
  editor.program().TruncateBlocks(mark.blocks);
  inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(mark.inputs), inputs.end());
  outputs = mark.outputs;
  depth = mark.depth;
}

std::string Draft::NewName(std::string_view name) const {
  std::string full = Cat(scope, name);
  if (name.empty()) ops::Refuse("it needs a name");
  if (full == "feed" || full == "fetch" || full == kEmptyVarName)
    ops::Refuse("the name ", Quote(full), " is reserved");
  if (declared_.contains(full) || editor.block().HasVarRecursive(full))
    ops::Refuse("there is already a variable called ", Quote(full));
  return full;
}

bool Draft::IsTaken(const std::string& name) const {
  const auto next = declared_.lower_bound(name + ".");
  return declared_.contains(name) || (next != declared_.end() && next->starts_with(name + "."));
}

std::string Draft::LayerName(std::string_view key) {
  return names.Peek(Cat(scope, key), [&](const std::string& name) { return IsTaken(name); });
}

const ops::Operand* Draft::Declare(BlockDesc& where, const std::string& name, DataType type,
                                   const Ints& dims) {
  for (const int64_t dim : dims) {
    if (dim < Shape::kUnknown || dim > INT32_MAX)
      ops::Refuse(Quote(name), " cannot have a dimension of ", dim, "; give a size, or -1 for any");
  }
  return Declare(where, name, Fact::Of(type, dims));
}

const ops::Operand* Draft::Declare(BlockDesc& where, const std::string& name, Fact fact) {
  if (!ElementSize(fact.type)) ops::Refuse(DataTypeName(fact.type), " is not a numeric data type");
  Ints least = Declared(fact.dims.value_or(Dims()));
  std::ranges::replace(least, Shape::kUnknown, 1);
  if (!ByteSize(fact.type, least) ||
      std::ranges::any_of(least, [](int64_t dim) { return dim > INT32_MAX; }))
    ops::Refuse(Quote(name), " is too large for any memory");
  declared_.insert(name);
  return editor.Declare(where, name, std::move(fact));
}

const ops::Operand* Draft::Use(Variable variable) {
  if (editor.block().FindVarRecursive(variable.name()) != &variable.desc()) {
    ops::Refuse(Quote(variable.name()),
                " belongs to another builder, or to a loop or a branch that has ended");
  }
  return editor.Of(variable.desc());
}

ops::Operands Draft::UseAll(const Variables& variables) {
  ops::Operands operands;
  for (const Variable variable : variables) operands.push_back(Use(variable));
  return operands;
}

}  // namespace pdesc
