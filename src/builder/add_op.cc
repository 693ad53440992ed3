// The builder's ops: their results, and the shapes of those.

#include <set>

#include <absl/strings/str_join.h>

#include "builder/arguments.h"
#include "builder/data_types.h"

namespace pdesc {
namespace {

constexpr int64_t kMostResults = 1 << 16;

using KnownBySlot = std::map<std::string, std::vector<ops::Known>, std::less<>>;

const OpForm& FormOf(std::string_view type) {
  const auto found = OpForms().find(type);
  if (found != OpForms().end() && ops::FindOp(type)) return found->second;
  const ops::OpSpec* newer = ops::FindOp(Cat("pd_op.", type));
  if (newer && OpForms().contains(newer->legacy))
    Mistake("its legacy name is ", Quote(newer->legacy));
  std::vector<std::string> known;
  known.reserve(OpForms().size());
  for (const auto& entry : OpForms()) known.push_back(entry.first);
  Mistake("the builder has no rule for this op, so append it with its results declared",
          DidYouMean(type, known));
}

KnownBySlot ApplyRule(Draft& draft, const OpDesc& op) {
  const ops::OpSpec& spec = *ops::FindOp(op.Type());
  const auto lookup = [&](const std::string& name) -> const ops::Known& {
    return draft.KnownOf(name);
  };
  const auto inputs = [&] {
    std::vector<std::string> described;
    for (const ops::Operand& operand : spec.operands) {
      for (const std::string& name : op.InputOrEmpty(operand.name))
        described.push_back(Describe(draft.Named(name)));
    }
    return described.empty() ? "its arguments" : absl::StrJoin(described, " and ");
  };
  ops::Shapes shapes(op, spec, lookup);
  try {
    spec.shape(shapes);
  } catch (const ops::CannotTell&) {
    Mistake("the rank of its result cannot be told from ", inputs(),
            ", so append it with its results declared");
  } catch (const ops::Mismatch& mismatch) {
    Mistake("it cannot take ", inputs(), ": ", mismatch.why);
  } catch (const std::out_of_range&) {
    Mistake("one of its lists is too short for ", inputs());
  }
  return std::move(shapes.results);
}

// Follows sizes through the casts and constants that carry them to an op.
void FollowValues(Draft& draft, size_t first_op) {
  for (size_t i = first_op; i < draft.block->OpSize(); ++i) {
    const OpDesc& op = *draft.block->Op(i);
    draft.KnownOf(op.Output("Out")[0]).values = ApplyRule(draft, op).at("Out")[0].values;
  }
}

// Of a slot that is a list: the parts of a split, the slices of an unstack, the states of an RNN.
int64_t ResultCount(Draft& draft, ops::Lowering& op) {
  if (op.draft.Type() == "rnn") return static_cast<int64_t>(op.draft.Input("PreState").size());
  if (op.draft.Type() == "unstack" && ops::IntAttr(op.draft, "num") == 0) {
    const ops::Dims dims = *draft.KnownOf(op.Input("X")).dims;
    const auto rank = static_cast<int64_t>(dims.size());
    const int64_t axis = ops::IntAttr(op.draft, "axis");
    if (axis < -rank || axis >= rank) Mistake("there is no axis ", axis);
    op.draft.SetAttr("num", static_cast<int32_t>(dims[(axis + rank) % rank]));
  }
  const auto sections =
      static_cast<int64_t>(std::max(ops::IntsAttr(op.draft, "sections").size(),
                                    op.draft.InputOrEmpty("SectionsTensorList").size()));
  const int64_t count = ops::IntAttr(op.draft, "num");
  if (sections > 0 && count != 0) Mistake("it takes sections or num, not both");
  if (sections + count <= 0 || sections + count > kMostResults)
    Mistake("the number of its results must be known, and from 1 to ", WithCommas(kMostResults));
  return sections + count;
}

// The op table's results come first, in its order.
std::vector<OpForm::Slot> ResultSlots(const ops::OpSpec& spec, const OpForm& form) {
  const auto place = [&](const OpForm::Slot& slot) {
    return std::find(spec.results.begin(), spec.results.end(), slot.name);
  };
  std::vector<OpForm::Slot> slots = form.outputs;
  std::erase_if(slots, [&](const OpForm::Slot& slot) {
    return slot.is_optional && (place(slot) == spec.results.end() || slot.name == "ReserveSpace");
  });
  std::stable_sort(slots.begin(), slots.end(),
                   [&](const auto& a, const auto& b) { return place(a) < place(b); });
  return slots;
}

// Gives the slots whose variables are new.
std::vector<std::string> DeclareOutputs(Draft& draft, const ops::OpSpec& spec, const OpForm& form,
                                        std::string_view name, ops::Lowering& op) {
  const std::string stem =
      name.empty() ? draft.LayerName(spec.legacy).substr(draft.scope.size()) : std::string(name);
  std::vector<std::string> fresh;
  int declared = 0;
  for (const OpForm::Slot& slot : ResultSlots(spec, form)) {
    // batch_norm's MeanOut is its Mean.
    if (const std::string input = slot.name.substr(0, slot.name.rfind("Out"));
        input != slot.name && op.draft.HasInput(input)) {
      op.draft.SetOutput(slot.name, op.draft.Input(input));
      continue;
    }
    std::vector<std::string> names(slot.is_list ? ResultCount(draft, op) : 1);
    for (std::string& result : names) {
      result = draft.NewName(declared == 0 && !name.empty() ? stem : Cat(stem, ".tmp_", declared));
      draft.Declare(*draft.block, result, {ResultTypeOf(draft, op.draft, slot.name), {-1}});
      ++declared;
    }
    op.draft.SetOutput(slot.name, names);
    fresh.push_back(slot.name);
  }
  return fresh;
}

Variables AddOp(Draft& draft, std::string_view type, const Variables& operands,
                const Arguments& arguments, std::string_view name) {
  const OpForm& form = FormOf(type);
  const ops::OpSpec& spec = *ops::FindOp(type);
  const size_t first_op = draft.block->OpSize();
  ops::Emitter emit = draft.emitter();
  OpDesc call;
  ops::Lowering op{call, emit, OpDesc(type)};
  BindArguments(draft, spec, form, operands, arguments, op);
  CheckInputTypes(draft, form, op.draft);
  FollowValues(draft, first_op);

  const std::vector<std::string> slots = DeclareOutputs(draft, spec, form, name, op);
  KnownBySlot shaped = ApplyRule(draft, op.draft);
  Variables results;
  for (const std::string& slot : slots) {
    const Names names = op.draft.Output(slot);
    for (size_t i = 0; i < std::min(names.size(), shaped[slot].size()); ++i) {
      const ops::Known& known = shaped[slot][i];
      const Variable result =
          draft.Declare(*draft.block, names[i], {draft.Named(names[i]).type(), *known.dims});
      draft.KnownOf(names[i]).values = known.values;
      if (slot != "XShape") results.push_back(result);
    }
  }
  // The rule that completes a lowered op completes this one too.
  call = op.draft;
  if (spec.lower) spec.lower(op);
  emit.Append(op.draft);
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
  std::string name;
  draft_->Atomically("constant", [&] {
    if (ElementCount(shape.dims()) != static_cast<int64_t>(values.size()))
      Mistake(Counted(values.size(), "value"), " cannot fill the shape ", shape.ToString());
    const auto place = ops::ValuesAttrFor(type);
    if (!place || !ops::AttributeOf(values, place->second))
      Mistake("its values cannot be stored as ", DataTypeName(type));
    ops::Numbers stored = values;
    for (double& value : stored) value = ops::AsStored(value, type);
    const size_t first_op = draft_->block->OpSize();
    name = draft_->emitter().Constant({type, shape.dims()}, stored);
    FollowValues(*draft_, first_op);
  });
  return draft_->Named(name);
}

Variables Builder::Append(const OpDesc& op, const std::vector<VarDesc>& results) {
  Variables declared;
  draft_->Atomically(op.Type(), [&] {
    for (const std::string& name : op.InputArgumentNames(true)) {
      if (name != kEmptyVarName && !draft_->block->HasVarRecursive(name))
        Mistake("there is no variable ", Quote(name));
    }
    OpDesc scoped = op;
    std::multiset<std::string> unmatched;
    for (const std::string& name : op.OutputArgumentNames()) unmatched.insert(name);
    for (const VarDesc& result : results) {
      if (unmatched.erase(result.Name()) != 1 || !result.Tensor() ||
          !result.Tensor()->has_data_type())
        Mistake(Quote(result.Name()), " must be one of its outputs, and have a data type");
      declared.push_back(draft_->Declare(*draft_->block, draft_->NewName(result.Name()),
                                         {result.GetDataType(), result.GetShape()}));
      scoped.RenameOutput(result.Name(), declared.back().name());
    }
    if (!unmatched.empty()) Mistake("its output ", Quote(*unmatched.begin()), " is not declared");
    if (!op.SubBlockIds().empty()) Mistake("it cannot name a block");
    draft_->block->AppendOp(scoped);
  });
  return declared;
}

}  // namespace pdesc
