#include "analysis/shape_inference.h"

#include <cmath>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include "analysis/graph.h"
#include "desc/pir_names.h"
#include "desc/ports.h"
#include "desc/var_type.h"
#include "pdesc/desc/shape.h"
#include "support/status.h"

namespace pdesc {
namespace {

using ops::Dims;
using ops::Known;

constexpr int kDeepestInference = 256;
constexpr int64_t kVisitsPerOp = 64;

Known FromDeclaration(const proto::VarType& type, bool trust_dims) {
  Known known;
  if (const proto::VarType::TensorDesc* tensor = TensorOf(type)) {
    known.type = tensor->data_type();
    if (trust_dims) known.dims = RepeatedToVector(tensor->dims());
    for (size_t i = 0; trust_dims && i < known.dims->size(); ++i) {
      int64_t& dim = (*known.dims)[i];
      if (dim < 0 || dim > int64_t{1} << 48) dim = ops::kUnknown;
    }
  }
  for (const proto::VarType& element : type.pir_elements())
    known.elements.push_back(FromDeclaration(element, trust_dims));
  return known;
}

// What holds of both.
Known Either(Known a, const Known& b) {
  if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) a.dims.reset();
  for (size_t i = 0; a.dims && i < a.dims->size(); ++i) {
    if ((*a.dims)[i] != (*b.dims)[i]) (*a.dims)[i] = ops::kUnknown;
  }
  if (!a.dims || a.values != b.values) a.values.reset();
  for (size_t i = 0; i < a.elements.size(); ++i)
    a.elements[i] = Either(a.elements[i], i < b.elements.size() ? b.elements[i] : Known());
  return a;
}

// Before 2.5, Paddle gave shape [1] where it now gives rank 0.
bool LacksRank0(const ProgramDesc& program) {
  return program.Version() > 0 ? program.Version() < 2'005'000
                               : program.HasOpVersionMap() && program.OpVersion("set_value") < 4;
}

// Paddle starts a loop variable that has no value yet as a scalar, typed as what it will become.
bool IsStandIn(const OpDesc& op) {
  if (op.Type() != "pd_op.full" && op.Type() != "fill_constant") return false;
  const std::vector<const VarDesc*> results = OwnAccessesOf(op).writes;
  return op.InputArgumentNames(true).empty() && ops::IntsAttr(op, "shape").empty() &&
         results.size() == 1 && !results[0]->Dims().empty() &&
         ElementCount(results[0]->Dims()) != 1;
}

class Inferrer {
 public:
  Inferrer(const ProgramDesc& program, const CustomOps& custom_ops)
      : program_(program), custom_ops_(custom_ops), lacks_rank_0_(LacksRank0(program)) {}

  Inference Run(const absl::flat_hash_map<const VarDesc*, Dims>& inputs) && {
    const Uses uses(program_);
    for (const BlockDesc& block : program_.Blocks()) {
      visits_left_ += kVisitsPerOp * static_cast<int64_t>(block.OpSize());
      for (const VarDesc& var : block.Vars())
        now_[&var] =
            FromDeclaration(var.Proto()->type(),
                            var.Persistable() || (block.ID() == 0 && uses.Writers(var).empty()));
    }
    for (const Port& port : Ports(program_, Side::kInput)) {
      if (const VarDesc* var = program_.Block(0).FindVar(port.variable))
        now_[var] = FromDeclaration(var->Proto()->type(), true);
    }
    for (const auto& [var, dims] : inputs) {
      ranks_hold_ &= var->Dims().size() == dims.size();
      now_[var].dims = dims;
      out_.tensors[var] = now_[var];
    }
    RunBlock(program_.Block(0));
    return std::move(out_);
  }

 private:
  using State = absl::flat_hash_map<const VarDesc*, Known>;

  const Known& Lookup(const BlockDesc& block, const std::string& name) const {
    const auto found = now_.find(block.FindVarRecursive(name));
    return found == now_.end() ? nothing_ : found->second;
  }

  // All that is left when a rule cannot tell: the declared rank, unless an input's has changed.
  Known Unknown(const proto::VarType& type) const {
    Known known = FromDeclaration(type, false);
    const proto::VarType::TensorDesc* tensor = TensorOf(type);
    if (ranks_hold_ && tensor && tensor->dims_size() > 0)
      known.dims = Dims(tensor->dims_size(), ops::kUnknown);
    for (int i = 0; i < type.pir_elements_size(); ++i)
      known.elements[i] = Unknown(type.pir_elements(i));
    return known;
  }

  void Write(const VarDesc* var, Known known) {
    if (!var || var->Persistable()) return;
    known.type = var->TryGetDataType().value_or(known.type);
    const bool declared_as_one = var->Dims().size() == 1 && var->Dims()[0] == 1;
    if (!program_.IsPir() && known.dims && known.dims->empty() &&
        (declared_as_one || lacks_rank_0_))
      known.dims = Dims{1};
    const auto [entry, fresh] = out_.tensors.try_emplace(var, known);
    // A name that is used again for a tensor of another rank is declared as the last.
    const bool same_rank =
        !entry->second.dims || !known.dims || entry->second.dims->size() == known.dims->size();
    if (!fresh) entry->second = same_rank ? Either(entry->second, known) : known;
    now_[var] = std::move(known);
  }

  void WriteUnknown(const OpDesc& op) {
    for (const std::string& name : op.OutputArgumentNames()) {
      if (const VarDesc* var = op.Block()->FindVarRecursive(name))
        Write(var, Unknown(var->Proto()->type()));
    }
  }

  void WriteResults(const OpDesc& op,
                    const std::map<std::string, std::vector<Known>, std::less<>>& results) {
    for (const auto& slot : op.Proto()->outputs()) {
      const auto found = results.find(slot.parameter());
      size_t next = 0;
      const auto take = [&](const proto::VarType& type) {
        Known known =
            found != results.end() && next < found->second.size() ? found->second[next++] : Known();
        if (const auto* tensor = TensorOf(type)) known.type = tensor->data_type();
        return known.dims ? known : Unknown(type);
      };
      for (const std::string& name : slot.arguments()) {
        const VarDesc* var = op.Block()->FindVarRecursive(name);
        if (!var) continue;
        Known known =
            var->Proto()->type().pir_elements().empty() ? take(var->Proto()->type()) : Known();
        for (const proto::VarType& element : var->Proto()->type().pir_elements())
          known.elements.push_back(take(element));
        Write(var, std::move(known));
      }
    }
  }

  std::vector<Known> Operands(const OpDesc& op) const {
    std::vector<Known> operands;
    for (const std::string& name : op.InputArgumentNames())
      operands.push_back(Lookup(*op.Block(), name));
    return operands;
  }

  // For PIR: one tensor to each result, in order.
  void WriteInOrder(const OpDesc& op, const std::vector<Known>& tensors) {
    size_t next = 0;
    for (const std::string& name : op.OutputArgumentNames()) {
      const VarDesc* var = op.Block()->FindVarRecursive(name);
      if (var) Write(var, next < tensors.size() ? tensors[next] : Unknown(var->Proto()->type()));
      ++next;
    }
  }

  // Gives what the block yields.
  std::vector<Known> RunBlock(const BlockDesc& block) {
    std::vector<Known> yielded;
    int index = 0;
    ++depth_;
    for (const OpDesc& op : block.Ops()) {
      --visits_left_;
      if (op.Type() == kPirYield) yielded = Operands(op);
      try {
        RunOp(op);
      } catch (const ops::CannotTell&) {
        WriteUnknown(op);
      } catch (const ops::Mismatch& mismatch) {
        Fail(op, index, mismatch.why);
      } catch (const std::out_of_range&) {
        Fail(op, index, "one of its lists is too short for them");
      }
      ++index;
    }
    --depth_;
    return yielded;
  }

  void Fail(const OpDesc& op, int index, std::string_view why) {
    std::vector<std::string> inputs;
    const auto describe = [&](std::string_view name, const Known& known) {
      if (known.dims && inputs.size() < 6)
        inputs.push_back(Cat(name, Shape(*known.dims).ToString()));
    };
    for (const std::string& name : op.InputArgumentNames()) {
      const Known& known = Lookup(*op.Block(), name);
      // A PIR constant is an attribute in all but form.
      if (!program_.IsPir() || !known.values || inputs.empty()) describe(Quote(name) + " ", known);
      for (const Known& element : known.elements) describe("", element);
    }
    // A branch may be there just so that it is not taken at this size.
    if (branches_ == 0) {
      out_.mismatch.Update(Invalid("op ", index, " (", Printable(op.Type()), ") of block ",
                                   op.Block()->ID(), " cannot take ",
                                   absl::StrJoin(inputs, " and "), ": ", why));
    }
    WriteUnknown(op);
  }

  void RunOp(const OpDesc& op) {
    const std::string& type = op.Type();
    if (IsPortOp(op, Side::kInput) || type == "fetch" || type == kPirParameter || type == kPirYield)
      return;
    if (type == kPirFetch) return WriteInOrder(op, Operands(op));
    if (type == kPirCombine) return WriteInOrder(op, {Known{.elements = Operands(op)}});
    if (type == kPirSplit) return WriteInOrder(op, Operands(op).at(0).elements);
    if (type == kPirSlice)
      return WriteInOrder(op, {Operands(op).at(0).elements.at(ops::IntAttr(op, "index"))});
    if (!op.SubBlockIds().empty()) return RunControlFlow(op);
    if (const CustomOp* custom = FindCustomOp(custom_ops_, type)) return RunCustom(op, *custom);
    const ops::OpSpec* spec = ops::FindOp(type);
    if (!spec) return GiveUp(op);
    if (IsStandIn(op)) return WriteUnknown(op);
    const auto lookup = [&](const std::string& name) -> const Known& {
      return Lookup(*op.Block(), name);
    };
    ops::Shapes shapes(op, *spec, lookup);
    spec->shape(shapes);
    if (shapes.cost) out_.costs[&op] = *shapes.cost;
    WriteResults(op, shapes.results);
  }

  void GiveUp(const OpDesc& op) {
    if (given_up_.insert(&op).second) ++out_.ops_without_rule[op.Type()];
    WriteUnknown(op);
  }

  void RunCustom(const OpDesc& op, const CustomOp& custom) {
    std::map<std::string, std::vector<Known>, std::less<>> results;
    for (const auto& [slot, output] : custom.outputs) {
      const NameList& source = InputsOf(op, output.follows);
      Known known{.dims = source.empty() ? std::nullopt : Lookup(*op.Block(), source[0]).dims};
      if (!output.shape.empty()) {
        Dims dims = known.dims.value_or(Dims());
        dims.resize(output.shape.size(), ops::kUnknown);
        for (size_t i = 0; i < dims.size(); ++i) dims[i] = output.shape[i].value_or(dims[i]);
        known.dims = dims;
      }
      results[slot].assign(OutputsOf(op, slot).size(), known);
    }
    WriteResults(op, results);
  }

  void RunControlFlow(const OpDesc& op) {
    const std::vector<int> ids = op.SubBlockIds();
    const bool runnable = depth_ < kDeepestInference && visits_left_ > 0 &&
                          std::all_of(ids.begin(), ids.end(), [&](int id) {
                            return static_cast<size_t>(id) < program_.Size();
                          });
    if (runnable && op.Type() == kPirIf && ids.size() == 2)
      return RunIf(op, program_.Block(ids[0]), program_.Block(ids[1]));
    if (runnable && op.Type() == kPirWhile && RunPirWhile(op, program_.Block(ids[0]))) return;
    if (runnable && (op.Type() == "while" || op.Type() == "conditional_block") &&
        RunLegacyBlock(op, program_.Block(ids[0])))
      return;
    if (!given_up_.contains(&op)) {
      for (const int id : ids) {
        if (static_cast<size_t>(id) >= program_.Size()) continue;
        for (const OpDesc* inner : OpsInRunOrder(program_.Block(id))) WriteUnknown(*inner);
      }
    }
    GiveUp(op);
  }

  void RunIf(const OpDesc& op, const BlockDesc& if_true, const BlockDesc& if_false) {
    ++branches_;
    std::vector<Known> results = RunBlock(if_true);
    const std::vector<Known> others = RunBlock(if_false);
    --branches_;
    results.resize(std::min(results.size(), others.size()));
    for (size_t i = 0; i < results.size(); ++i) results[i] = Either(results[i], others[i]);
    WriteInOrder(op, results);
  }

  // Both kinds of loop run until what is known stops changing, and fail if that takes too long.
  bool RunPirWhile(const OpDesc& op, const BlockDesc& body) {
    std::vector<Known> state = Operands(op);
    const auto& arguments = body.Proto()->pir_arguments();
    if (state.size() != static_cast<size_t>(arguments.size()) + 1) return false;
    state.erase(state.begin());
    while (visits_left_-- > 0) {
      for (size_t i = 0; i < state.size(); ++i)
        Write(body.FindVar(arguments[static_cast<int>(i)].name()), state[i]);
      const std::vector<Known> next = RunBlock(body);
      if (next.size() != state.size() + 1) return false;
      const std::vector<Known> before = state;
      for (size_t i = 0; i < state.size(); ++i) state[i] = Either(state[i], next[i + 1]);
      if (state == before) return WriteInOrder(op, state), true;
    }
    return false;
  }

  bool RunLegacyBlock(const OpDesc& op, const BlockDesc& body) {
    const bool loops = op.Type() == "while";
    const std::vector<const VarDesc*> written = CapturesOf(body).writes;
    while (visits_left_-- > 0) {
      State before;
      for (const VarDesc* var : written) {
        if (out_.tensors.contains(var) || now_[var].dims) before[var] = now_[var];
      }
      branches_ += !loops;
      RunBlock(body);
      branches_ -= !loops;
      bool settled = true;
      for (const auto& [var, known] : before) {
        now_[var] = Either(known, now_[var]);
        settled &= now_[var] == known;
      }
      if (settled || !loops) return true;
    }
    return false;
  }

  const ProgramDesc& program_;
  const CustomOps& custom_ops_;
  const bool lacks_rank_0_;
  const Known nothing_;
  State now_;
  absl::flat_hash_set<const OpDesc*> given_up_;
  Inference out_;
  bool ranks_hold_ = true;
  int64_t visits_left_ = 0;
  int depth_ = 0;
  int branches_ = 0;
};

}  // namespace

Inference InferShapes(const ProgramDesc& program,
                      const absl::flat_hash_map<const VarDesc*, Dims>& inputs,
                      const CustomOps& custom_ops) {
  return Inferrer(program, custom_ops).Run(inputs);
}

}  // namespace pdesc
