// The builder's ops: their results, and the shapes of those.

#include <set>

#include <absl/strings/str_join.h>

#include "builder/arguments.h"

namespace pdesc {
namespace {

const ops::OpDef& EntryFor(std::string_view type) {
  const ops::OpDef* def = ops::FindOp(type);
  if (def && !def->is_hidden) return *def;
  def = ops::FindPirOp(type).first;
  if (def && !def->is_hidden) ops::Refuse("its legacy name is ", Quote(def->name));
  std::vector<std::string> known;
  for (const ops::OpDef& other : ops::AllOps()) {
    if (!other.is_hidden) known.emplace_back(other.name);
  }
  ops::Refuse("the builder has no rule for this op, so append it with its results declared",
              DidYouMean(type, known));
}

void InferOrExplain(ops::Call& call) {
  const auto inputs = [&] {
    std::vector<std::string> described;
    for (size_t i = 0; i < call.args.size(); ++i) {
      for (const Variable input :
           call.def().params[i].is_tensor() ? VariablesOf(call.args[i].tensors) : Variables())
        described.push_back(Describe(input));
    }
    return described.empty() ? "its arguments" : absl::StrJoin(described, " and ");
  };
  try {
    call.Infer();
  } catch (const ops::CannotTell&) {
    ops::Refuse("the rank of its result cannot be told from ", inputs(),
                ", so append it with its results declared");
  } catch (const ops::Mismatch& mismatch) {
    ops::Refuse("it cannot take ", inputs(), ": ", mismatch.why);
  }
}

Variables AddOp(Draft& draft, std::string_view type, const Variables& operands,
                const Arguments& arguments, std::string_view name) {
  ops::Call call = BindArguments(draft, EntryFor(type), operands, arguments);
  InferOrExplain(call);
  const std::string stem =
      name.empty() ? draft.LayerName(type).substr(draft.scope.size()) : std::string(name);
  Variables results;
  int declared = 0;
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const ops::Result& result = call.def().results[i];
    if (result.Is(ops::Result::kOptional) || !result.same_as.empty()) continue;
    if (call.facts[i].empty()) call.facts[i].push_back({result.type.value_or(call.Type())});
    for (const Fact& fact : call.facts[i]) {
      const std::string own = declared == 0 && !name.empty() ? stem : Cat(stem, ".tmp_", declared);
      call.outputs[i].push_back(draft.Declare(draft.editor.block(), draft.NewName(own), fact));
      if (!result.Is(ops::Result::kScratch)) results.emplace_back(*call.outputs[i].back()->var);
      ++declared;
    }
  }
  draft.editor.Add(std::move(call));
  return results;
}

}  // namespace

Variables Builder::OpResults(std::string_view type, const Variables& operands,
                             const Arguments& arguments, std::string_view name) {
  Variables results;
  draft_->Atomically(type, [&] { results = AddOp(*draft_, type, operands, arguments, name); });
  return results;
}

Variable Builder::Op(std::string_view type, const Variables& operands, const Arguments& arguments,
                     std::string_view name) {
  return OpResults(type, operands, arguments, name).at(0);
}

Variable Builder::Constant(const Shape& shape, const std::vector<double>& values, DataType type) {
  const ops::Operand* constant = nullptr;
  draft_->Atomically("constant", [&] {
    if (ElementCount(shape.dims()) != std::ssize(values))
      ops::Refuse(Counted(values.size(), "value"), " cannot fill the shape ", shape.ToString());
    Numbers elements(values.begin(), values.end());
    for (Number& element : elements)
      element = type == proto::VarType::BOOL && element.exact() ? element.As(type) : element;
    constant = draft_->editor.Constant(type, shape.dims(), elements);
  });
  return Variable(*constant->var);
}

Variables Builder::Append(const OpDesc& op, const std::vector<VarDesc>& results) {
  Variables declared;
  draft_->Atomically(op.Type(), [&] {
    for (const std::string& name : op.InputArgumentNames(true)) {
      if (name != kEmptyVarName && !draft_->editor.block().HasVarRecursive(name))
        ops::Refuse("there is no variable ", Quote(name));
    }
    OpDesc scoped = op;
    std::multiset<std::string> unmatched;
    for (const std::string& name : op.OutputArgumentNames()) unmatched.insert(name);
    for (const VarDesc& result : results) {
      if (unmatched.erase(result.Name()) != 1 || !result.Tensor() ||
          !result.Tensor()->has_data_type())
        ops::Refuse(Quote(result.Name()), " must be one of its outputs, and have a data type");
      declared.emplace_back(*draft_
                                 ->Declare(draft_->editor.block(), draft_->NewName(result.Name()),
                                           result.GetDataType(), result.GetShape())
                                 ->var);
      scoped.RenameOutput(result.Name(), declared.back().name());
    }
    if (!unmatched.empty())
      ops::Refuse("its output ", Quote(*unmatched.begin()), " is not declared");
    if (!op.SubBlockIds().empty()) ops::Refuse("it cannot name a block");
    draft_->editor.block().AppendOp(scoped);
  });
  return declared;
}

}  // namespace pdesc
