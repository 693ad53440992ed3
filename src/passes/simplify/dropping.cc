// An op goes if it does nothing, if it undoes or goes on from the one before, or if it repeats one.

#include <ranges>

#include "graph/dead_code.h"
#include "graph/spelling.h"
#include "ops/families/layout.h"
#include "ops/fold.h"
#include "passes/simplify/work.h"

namespace pdesc {
namespace {

using ops::Call;

const Value& ValueOf(const ops::Operand* tensor) { return *static_cast<const Value*>(tensor); }

// Paddle's versions give a scalar either rank, so only a reshape makes sure of one.
bool HaveOneShape(const Value& a, const Value& b) {
  return a.fact.dims && a.fact.dims == b.fact.dims && !a.fact.is_guess && !b.fact.is_guess &&
         !a.fact.dims->empty() && a.fact.dims != Dims{1};
}

bool OnlyReshapes(const Call& c) {
  const std::string_view name = c.def().name;
  return name.starts_with("reshape") || name.starts_with("flatten") ||
         name.starts_with("squeeze") || name.starts_with("unsqueeze");
}

// A legacy program may declare another type than a kernel gives.
bool IsOfItsDeclaredType(const Value& value) {
  if (!value.producer || value.producer->role == Role::kInput || value.is_weight()) return true;
  if (!value.producer->def) return false;
  const Call c = CallOf(*value.producer);
  return c.outputs[0] == ops::Operands{&value} &&
         c.def().results[0].type.value_or(c.KernelType()) == value.fact.type;
}

bool DoesNothing(const Call& c, const Value& x, const Value& result) {
  const std::string_view name = c.def().name;
  if (name == "assign" || name == "share_data") return true;
  if (name == "concat" || name == "sum") return c.args[0].tensors.size() == 1;
  if (name == "cast") return c.KernelType() == x.fact.type && IsOfItsDeclaredType(x);
  if (name == "scale") return c.Real("scale") == 1 && c.Real("bias") == 0;
  if (name == "dropout")
    return c.Flag("is_test") && c.Text("dropout_implementation") == "upscale_in_train";
  if (name == "expand_v2") return HaveOneShape(x, result) && Product(*x.fact.dims).fixed();
  return (name == "slice" || name == "tile") && HaveOneShape(x, result);
}

bool MayGiveOtherValuesEachTime(const Call& c) {
  if (c.Takes("is_test")) return !c.Flag("is_test");
  return c.def().is_random || c.def().name == "empty" ||
         (c.Takes("random_u") && c.Real("random_u") == 0);
}

template <typename T>
void AppendToKey(std::string& key, T value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

void AppendToKey(std::string& key, const Numbers& numbers) {
  AppendToKey(key, numbers.size());
  for (const Number& number : numbers) {
    AppendToKey(key, number.is_real());
    number.is_real() ? AppendToKey(key, number.real())
                     : AppendToKey(key, number.whole().declared());
  }
}

// Equal for the ops of a block that give the same.
std::string KeyOfOp(const Node& node, const Call& c) {
  std::string key = Cat(node.region->block->ID(), c.def().name, " ");
  // A constant that only stands in for a loop's state is declared as that state.
  if (const VarDesc* var = c.outputs[0][0]->var; var && node.def->name == "fill_constant")
    key += Shape(var->Dims()).ToString();
  for (size_t i = 0; i < c.args.size(); ++i) {
    const ops::Arg& arg = c.At(i);
    AppendToKey(key, arg.numbers);
    for (const std::string& word : arg.words) key += Cat(word.size(), ":", word);
    for (const ops::Operand* tensor : arg.is_constant ? ops::Operands() : arg.tensors)
      AppendToKey(key, reinterpret_cast<uintptr_t>(tensor));
    key += ';';
  }
  return key;
}

class Dropper {
 public:
  explicit Dropper(Simplification& work) : work_(work) {}

  void Visit(const Node& node) {
    if (!node.def || !node.mismatch.empty() || OverwrittenBy(*node.op) || IsCalibrated(node))
      return;
    Departures departures;
    const Call c = CallOf(node, &departures);
    if (!departures.empty() || c.outputs[0].empty()) return;
    try {
      if (MergeWithEarlier(node, c) || ops::IsConstant(c.outputs[0][0])) return;
      if (!Shorten(node, c)) TakeKnownArguments(node, c);
    } catch (const ops::Decline&) {
      return;
    }
  }

 private:
  // A value, as a transpose of another.
  struct Turned {
    const Value* source;
    Ints order;
  };

  bool Skip(const Node& node, const Value& result, const Value& equal, size_t& count) {
    if (!work_.CanForward(result, equal)) return false;
    work_.Forward(result, equal);
    work_.Remove(node);
    ++count;
    return true;
  }

  bool MergeWithEarlier(const Node& node, const Call& c) {
    const auto is_plain = [&](const Use& use) {
      return use.value && std::ranges::all_of(TensorsOf(use), [&](const Value* tensor) {
               return work_.IsPlain(*tensor);
             });
    };
    if (MayGiveOtherValuesEachTime(c) || !std::ranges::all_of(node.operands, is_plain))
      return false;
    const auto [entry, is_first] = earlier_.try_emplace(KeyOfOp(node, c), &node);
    const Node& twin = *entry->second;
    if (is_first || work_.IsRemoved(twin) || twin.results.size() != node.results.size())
      return false;
    std::vector<std::pair<const Value*, const Value*>> equals;
    for (size_t i = 0; i < node.results.size(); ++i) {
      const Value* own = node.results[i].value;
      const Value* other = twin.results[i].value;
      if (!own || !own->is_read) continue;
      if (!other || node.results[i].slot != twin.results[i].slot ||
          !work_.CanForward(*own, *other) || (work_.IsReplaced(twin) && own != c.outputs[0][0]))
        return false;
      equals.emplace_back(own, other);
    }
    for (const auto& [own, other] : equals) work_.Forward(*own, *other);
    work_.Remove(node);
    ++(node.role == Role::kCompute ? work_.savings.repeated : work_.savings.constants);
    return true;
  }

  bool Shorten(const Node& node, const Call& c) {
    const auto is_another_read = [&](const Use& use) {
      return use.value && use.value != c.outputs[0][0] && use.value->is_read;
    };
    if (c.args.empty() || !c.def().params[0].is_tensor() || c.args[0].tensors.empty() ||
        c.outputs[0].size() != 1 || std::ranges::any_of(node.results, is_another_read))
      return false;
    const Value& x = ValueOf(c.args[0].tensors[0]);
    const Value& result = ValueOf(c.outputs[0][0]);
    if (OnlyReshapes(c)) return JoinReshapes(node, c, x, result);
    if (c.def().name.starts_with("transpose")) return JoinTransposes(node, c, x, result);
    if (DoesNothing(c, x, result)) return Skip(node, result, x, work_.savings.idle);
    if (c.def().name != "dropout" || !c.Flag("is_test")) return false;
    const bool is_done = work_.Replace(node, {&x}, [&](Call&, ops::Emit& emit) {
      return emit.Scale(&x, 1 - c.Real("dropout_prob"));
    });
    work_.savings.idle += is_done;
    return is_done;
  }

  bool JoinTransposes(const Node& node, const Call& c, const Value& x, const Value& result) {
    const auto before = turned_.find(&x);
    Turned own = {before == turned_.end() ? &x : before->second.source, c.Integers("axis")};
    if (before != turned_.end() && before->second.order.size() != own.order.size()) return false;
    for (int64_t& axis : own.order) {
      axis = static_cast<int64_t>(ops::Axis(axis, own.order.size()));
      if (before != turned_.end()) axis = before->second.order[axis];
    }
    if (!work_.IsPlain(*own.source)) return false;
    size_t& count = own.source == &x ? work_.savings.idle : work_.savings.paired;
    if (std::ranges::is_sorted(own.order) && Skip(node, result, *own.source, count)) return true;
    if (work_.IsPlain(result)) turned_[&result] = own;
    return TakeFromSource(node, x, *own.source, [&](Call&, ops::Emit& emit) {
      return emit.Transpose(own.source, own.order);
    });
  }

  bool JoinReshapes(const Node& node, const Call& c, const Value& x, const Value& result) {
    const auto before = reshaped_.find(&x);
    const Value& source = before == reshaped_.end() ? x : *before->second;
    if (HaveOneShape(x, result) && Skip(node, result, x, work_.savings.idle)) return true;
    if (HaveOneShape(source, result) && Skip(node, result, source, work_.savings.paired))
      return true;
    if (work_.IsPlain(result) && work_.IsPlain(source)) reshaped_[&result] = &source;
    const auto from = [&](const Value& tensor) {
      return [&](Call&, ops::Emit& emit) {
        const std::optional<Ints> shape = ops::PlainShape(tensor.fact.dims, result.fact.dims);
        if (!shape || shape->empty() || result.fact.is_guess) throw ops::CannotTell();
        return emit.Op("reshape2", {{"X", &tensor}, {"shape", *shape}});
      };
    };
    if (TakeFromSource(node, x, source, from(source))) return true;
    const bool is_done =
        c.Takes("shape") && IsComputed(c["shape"]) && work_.Replace(node, {&x}, from(x));
    work_.savings.inlined += is_done;
    return is_done;
  }

  // In place of reading `x`, if the op that makes that can then go.
  bool TakeFromSource(const Node& node, const Value& x, const Value& source,
                      Simplification::Rewrite rewrite) {
    if (&source == &x || x.users.size() != 1 || !work_.Replace(node, {&source}, rewrite))
      return false;
    work_.Remove(*x.producer);
    ++work_.savings.paired;
    return true;
  }

  static bool IsComputed(const ops::Arg& arg) {
    return !arg.tensors.empty() && (!arg.is_constant || arg.in_pieces);
  }

  // Sizes and axes that come from tensors, and are known.
  void TakeKnownArguments(const Node& node, const Call& c) {
    ops::Args known;
    ops::Operands reads;
    for (size_t i = 0; i < c.args.size(); ++i) {
      const ops::Param& param = c.def().params[i];
      const ops::Operands& tensors = c.args[i].tensors;
      const auto is_sure = [](const ops::Operand* x) {
        return !x->array && ops::IsConstant(x) && !x->fact.is_guess;
      };
      if (!param.is_tensor() && !IsRealType(param.type) && IsComputed(c.args[i]) &&
          std::ranges::all_of(tensors, is_sure)) {
        known.emplace_back(param.name, c.Integers(param.name));
      } else {
        reads.insert(reads.end(), tensors.begin(), tensors.end());
      }
    }
    // How Paddle reads the attributes of set_value depends on the program's stamp.
    if (known.empty() || c.def().name == "set_value") return;
    work_.savings.inlined += work_.Replace(node, reads, [&](Call& call, ops::Emit&) {
      for (const auto& [name, arg] : known) call[name] = arg;
      return nullptr;
    });
  }

  Simplification& work_;
  absl::flat_hash_map<std::string, const Node*> earlier_;
  absl::flat_hash_map<const Value*, Turned> turned_;
  absl::flat_hash_map<const Value*, const Value*> reshaped_;  // From what.
};

// Whether an op in place is needed shows only from the outputs back.
void DropDeadOverwrites(Simplification& work) {
  const auto overwrites = [](const Node* node) { return node->def && OverwrittenBy(*node->op); };
  if (std::ranges::none_of(work.graph.root().nodes, overwrites)) return;
  const Needed needed = NeededForOutputs(work.graph);
  for (const Node* node : work.graph.root().nodes) {
    if (overwrites(node) && !needed.nodes.contains(node)) work.Remove(*node), ++work.savings.dead;
  }
}

}  // namespace

void DropAndMergeOps(Simplification& work) {
  DropDeadOverwrites(work);
  Dropper dropper(work);
  for (const Node* node : work.graph.nodes()) dropper.Visit(*node);
  for (const Node* node : work.graph.nodes() | std::views::reverse) {
    if (work.RemoveIfUnread(*node) && node->role == Role::kCompute) ++work.savings.dead;
  }
}

}  // namespace pdesc
