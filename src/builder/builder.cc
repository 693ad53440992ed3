// The builder's inputs, outputs, names and result. Ops are in add_op.cc, sub-blocks in regions.cc.

#include "pdesc/builder/builder.h"

#include <absl/strings/str_split.h>

#include "analysis/sound.h"
#include "analysis/target_facts.h"
#include "builder/draft.h"
#include "desc/ports.h"
#include "model/model_access.h"
#include "model/weight_fit.h"
#include "support/status.h"

namespace pdesc {
namespace {

void OrThrow(const absl::Status& status, std::string_view what = {}) {
  if (!status.ok()) throw Error(Cat(what, what.empty() ? "" : ": ", MessageOf(status)));
}

template <typename T>
T OrThrow(absl::StatusOr<T> result, std::string_view call) {
  OrThrow(result.status(), call);
  return *std::move(result);
}

}  // namespace

Builder::Builder() : draft_(std::make_unique<Draft>(ProgramDesc())) {
  FactsOfEntries().Stamp(draft_->editor.program());
}

Builder::Builder(const Model& model) {
  if (model.program().IsPir()) throw Error("a PIR model must be lowered before it is built on");
  OrThrow(model.HasUnusableWeights() ? model.weights().status() : CheckWeightsFit(model),
          "the model cannot be built on");
  OrThrow(RequireSound(model.program(), "the model cannot be built on"));
  draft_ = std::make_unique<Draft>(model.program());
  draft_->weights = model.weights();
  draft_->source = model;
  for (const std::string& name : program().GetFeedTargetNames())
    draft_->inputs.push_back(Find(name));
  for (const std::string& name : program().GetFetchTargetNames())
    draft_->outputs.push_back(Find(name));
  draft_->editor.block().RemoveOpsIf(
      [](const OpDesc& op) { return IsPortOp(op, Side::kInput) || IsPortOp(op, Side::kOutput); });
}

Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

Variable Builder::Input(std::string_view name, const Shape& shape, DataType type) {
  BlockDesc& root = draft_->root();
  draft_->Atomically("input", [&] {
    draft_->inputs.emplace_back(
        *draft_->Declare(root, draft_->NewName(name), type, shape.dims())->var);
    root.FindVar(inputs().back().name())->SetNeedCheckFeed(true);
  });
  return inputs().back();
}

Variable Builder::Parameter(std::string_view name, const Weight& data) {
  BlockDesc& root = draft_->root();
  VarDesc* var = nullptr;
  draft_->Atomically("parameter", [&] {
    if (!draft_->weights.ok()) ops::Refuse("the model that is built on lacks its own weights");
    if (data.kind() != proto::VarType::LOD_TENSOR) ops::Refuse("its data must be a dense tensor");
    const std::string full = draft_->NewName(name);
    draft_->Declare(root, full, data.type(), data.shape().dims());
    var = root.FindVar(full);
    var->SetPersistable(true);
    var->SetIsParameter(true);
    draft_->weights->emplace(full, data);
  });
  return Variable(*var);
}

Variable Builder::Parameter(std::string_view name, const Shape& shape,
                            absl::Span<const float> values) {
  return Parameter(name, OrThrow(Weight::Floats(shape, values), "parameter"));
}

Variable Builder::Output(Variable value, std::string_view name) {
  draft_->Atomically("output", [&] {
    if (draft_->depth > 0)
      ops::Refuse("a loop or a branch cannot add one; return the value from it");
    draft_->Use(value);
  });
  // A runtime tells its inputs and outputs apart by name.
  const auto holds = [&](const Variables& list) {
    return std::count(list.begin(), list.end(), value) > 0;
  };
  const bool named = name.empty() || Cat(scope(), name) == value.name();
  if (!named || holds(inputs()) || holds(outputs()) || value.desc().Persistable())
    value = Op("assign", {value}, {}, name);
  return draft_->outputs.emplace_back(value);
}

void Builder::Atomically(absl::FunctionRef<void()> build) { draft_->Atomically("", build); }

void Builder::ClearOutputs() { draft_->outputs.clear(); }
const Variables& Builder::inputs() const { return draft_->inputs; }
const Variables& Builder::outputs() const { return draft_->outputs; }
const ProgramDesc& Builder::program() const { return draft_->editor.program(); }
const std::string& Builder::scope() const { return draft_->scope; }

void Builder::SetScope(std::string_view scope) {
  std::string tidy;
  for (const auto part : absl::StrSplit(ForAbseil(scope), '/', absl::SkipEmpty()))
    absl::StrAppend(&tidy, part, "/");
  draft_->scope = std::move(tidy);
}

std::string Builder::UniqueName(std::string_view key) {
  const auto taken = [&](const std::string& name) { return draft_->IsTaken(name); };
  return draft_->names.Generate(Cat(scope(), key), taken).substr(scope().size());
}

Variable Builder::Find(std::string_view name) const {
  if (name.starts_with('/') && !draft_->editor.block().HasVarRecursive(name)) name.remove_prefix(1);
  for (const std::string& spelling : {std::string(name), Cat(name, ".tmp_0")}) {
    const VarDesc* var = draft_->editor.block().FindVarRecursive(spelling);
    for (size_t i = 1; !var && i < program().Size(); ++i)
      var = program().Block(i).FindVar(spelling);
    if (var && var->GetType() == proto::VarType::LOD_TENSOR) return Variable(*var);
  }
  const std::set<std::string> known = program().Block(0).LocalVarNames();
  throw Error(
      Cat("there is no tensor ", Quote(name), DidYouMean(name, {known.begin(), known.end()})));
}

Model Builder::Finish() const {
  if (draft_->depth > 0) throw Error("a model cannot be finished inside a loop or a branch");
  if (outputs().empty()) throw Error("a model needs an output");
  ProgramDesc whole = program();
  for (const Side side : {Side::kInput, Side::kOutput}) {
    std::vector<std::string> names;
    for (const Variable port : side == Side::kInput ? inputs() : outputs())
      names.push_back(port.name());
    AddLegacyPorts(whole, side, names);
  }
  OrThrow(RequireSound(whole, "the model would be faulty"));
  return OrThrow(ModelAccess::Derive(draft_->source, std::move(whole), draft_->weights), "finish");
}

}  // namespace pdesc
