// A run of ops that scale and shift goes into the convolution or the matrix product beside it, or
// else becomes one product and one sum.

#include "graph/programs.h"
#include "graph/spelling.h"
#include "passes/sensitive.h"
#include "passes/simplify/weighted_op.h"
#include "passes/simplify/work.h"

namespace pdesc {
namespace {

// A weight that another op reads too would be stored twice.
constexpr uint64_t kMostSharedBytes = 1 << 20;

// Each op but the first is the only reader of the one before.
struct Chain {
  const Node& last() const { return *nodes.back(); }

  std::vector<const Node*> nodes;
  const Value* input;
  const Value* result;
  Affine affine;
  std::optional<WeightedOp> before = {};  // Whose result only this reads.
  bool drops_height = false;              // As Paddle does after a convolution along one axis.
};

class Fuser {
 public:
  explicit Fuser(Simplification& work) : work_(work) {}

  void Run() && {
    FindChains();
    absl::flat_hash_set<const Chain*> taken;
    absl::flat_hash_map<const Node*, const Chain*> leading;
    for (const Chain& chain : chains_) {
      if (!chain.before && HasOneReader(*chain.result)) leading[chain.result->users[0]] = &chain;
    }
    absl::flat_hash_set<const Node*> changed;
    for (const Chain& chain : chains_) {
      if (!chain.before) continue;
      const Chain* lead = leading[chain.before->node];
      if (lead && !CanLead(*lead, *chain.before, true)) lead = nullptr;
      if (!FuseAround(*chain.before, lead, &chain)) continue;
      taken.insert({lead, &chain});
      changed.insert(chain.before->node);
    }
    for (const Chain& chain : chains_) {
      if (taken.contains(&chain)) continue;
      const std::optional<WeightedOp> after =
          !chain.before && HasOneReader(*chain.result) && !changed.contains(chain.result->users[0])
              ? AsProduct(chain.result->users[0])
              : std::nullopt;
      if (after && CanLead(chain, *after, false) && FuseAround(*after, &chain, nullptr)) continue;
      const bool can_go = !chain.drops_height && work_.CanForward(*chain.result, *chain.input);
      const int needed = chain.affine.scales() + chain.affine.shifts() + chain.drops_height;
      if (std::ssize(chain.nodes) > std::max(needed, can_go ? 0 : 1) &&
          (chain.before || !IsSensitive(*chain.result)))
        Rewrite(chain, chain.affine);
    }
  }

 private:
  bool IsSensitive(const Value& value) {
    if (!sensitive_) sensitive_ = SensitiveValues(work_.graph);
    return sensitive_->contains(&value);
  }

  bool HasOneReader(const Value& value) const {
    return value.users.size() == 1 && value.users[0]->region == value.region && value.var &&
           !value.var->Persistable() && !work_.IsPassedOn(value);
  }

  std::optional<WeightedOp> AsProduct(const Node* node) const {
    std::optional<WeightedOp> product =
        node && !work_.IsReplaced(*node) ? AsWeightedOp(node) : std::nullopt;
    if (product && product->weights->users.size() > 1 &&
        product->weights->array->data.size() > kMostSharedBytes)
      product.reset();
    return product;
  }

  void FindChains() {
    for (const Node* node : work_.graph.nodes()) {
      if (work_.IsRemoved(*node) || !node->def) continue;
      if (node->def->name == "squeeze2") {
        FollowSqueeze(*node);
      } else if (const std::optional<AffineOp> op = AsAffine(*node); op && op->input->var) {
        Follow(*node, *op);
      }
    }
  }

  void Follow(const Node& node, const AffineOp& op) {
    const bool is_alone = HasOneReader(*op.input);
    Chain* chain = is_alone ? ending_in_[op.input] : nullptr;
    std::optional<Affine> both =
        chain && chain->affine.CanPrecede(op.affine) ? chain->affine.Then(op.affine) : std::nullopt;
    // Only the last op may write the variable of the first one's input again.
    if (!both || !work_.Lasts(*chain->input, node, chain->nodes)) {
      std::optional<WeightedOp> before = is_alone ? AsProduct(op.input->producer) : std::nullopt;
      if (before && op.affine.axis.value_or(before->result_axis) != before->result_axis)
        before.reset();
      both = Affine{before ? std::optional(before->result_axis) : std::nullopt}.Then(op.affine);
      if (!both) return;
      chain = &chains_.emplace_back(Chain{.input = op.input, .before = before});
    }
    chain->nodes.push_back(&node);
    chain->result = op.result;
    chain->affine = *std::move(both);
    ending_in_[op.result] = chain;
  }

  void FollowSqueeze(const Node& node) {
    const ops::Call c = CallOf(node);
    if (work_.IsReplaced(node) || !c.Has("X") || c.outputs[0].empty() || c["axes"].is_run_time())
      return;
    const auto* x = static_cast<const Value*>(c.Tensor());
    const Dims dims = x->fact.dims.value_or(Dims());
    const Numbers& axes = c["axes"].numbers;
    if (dims.size() != 4 || dims[2] != 1 || (axes != Numbers{2} && axes != Numbers{-2}) ||
        !HasOneReader(*x) || !work_.IsPlain(*x))
      return;
    const Chain* chain = ending_in_[x];
    const std::optional<WeightedOp> before = chain ? chain->before : AsProduct(x->producer);
    if (!before || before->result_axis != 1 || !work_.IsPlain(*before->result)) return;
    const auto* result = static_cast<const Value*>(c.outputs[0][0]);
    Follow(node, {x, result, {}});
    if (Chain* longer = ending_in_[result]) longer->drops_height = true;
  }

  // With `has_trail`, a shift may go through to the ops after the product.
  bool CanLead(const Chain& lead, const WeightedOp& product, bool has_trail) const {
    const Affine& affine = lead.affine;
    const bool lets_shift_through = product.sees_each_input_alike && has_trail;
    return lead.result == product.input && !lead.drops_height && affine.CanPrecede({}) &&
           (lets_shift_through || affine.scales()) &&
           affine.axis.value_or(product.input_axis) == product.input_axis &&
           work_.Lasts(*lead.input, *product.node, lead.nodes) &&
           (lets_shift_through ||
            std::ranges::all_of(affine.scale, [](double scale) { return std::abs(scale) > 1e-6; }));
  }

  // In the shape that a runtime takes for a bias, and the arguments that line it up.
  ops::Args PerChannel(const Chain& chain, const Affine& affine,
                       const std::vector<double>& values) {
    const size_t rank = ops::Call::DimsOf(chain.result).size();
    const bool is_inner = affine.axis && values.size() > 1 && *affine.axis + 1 < rank;
    const bool takes_axis = is_inner && LinesUpAtAnyAxis(work_.graph.program());
    Ints dims(is_inner && !takes_axis ? rank : std::min<size_t>(rank, 1), 1);
    if (!dims.empty()) dims[dims.size() > 1 ? *affine.axis : 0] = std::ssize(values);
    ops::Args args = {{"Y", work_.AddWeight(*chain.result, Array::OfFloats(dims, {values.begin(),
                                                                                  values.end()}))}};
    if (takes_axis) args.emplace_back("axis", static_cast<int64_t>(*affine.axis));
    return args;
  }

  // Has the chain compute this in its place. If that is nothing, a copy is left for the next round.
  bool Rewrite(const Chain& chain, const Affine& affine) {
    std::vector<std::pair<const char*, ops::Args>> steps;
    if (affine.scales())
      steps.emplace_back("elementwise_mul", PerChannel(chain, affine, affine.scale));
    if (affine.shifts())
      steps.emplace_back("elementwise_add", PerChannel(chain, affine, affine.shift));
    const auto rewrite = [&](ops::Call&, ops::Emit& emit) {
      const ops::Operand* x = chain.drops_height ? emit.Squeeze(chain.input, {2}) : chain.input;
      for (auto [type, args] : steps) args.emplace_back("X", x), x = emit.Op(type, args);
      return x;
    };
    if (!work_.Replace(chain.last(), {chain.input}, rewrite)) return false;
    for (const Node* node : absl::MakeSpan(chain.nodes).first(chain.nodes.size() - 1))
      work_.Remove(*node);
    const size_t left = steps.size() + chain.drops_height;
    // A batch norm that leaves only a bias counts too.
    work_.savings.fused += std::max(chain.nodes.size(), left + 1) - left;
    work_.savings.copies += left == 0;
    return true;
  }

  // One of the chains may be null.
  bool FuseAround(const WeightedOp& product, const Chain* lead, const Chain* trail) {
    const Affine first = lead ? lead->affine : Affine();
    const Affine last = trail ? trail->affine : Affine();
    if (!lead && !last.scales() && !(product.bias && last.shifts())) return false;
    // Padding is not shifted, so there the shift stays, divided by the scale.
    const bool shift_stays = first.shifts() && !(product.sees_each_input_alike && trail);
    Affine through = {.axis = product.result_axis, .shift = std::vector<double>(product.results())};
    if (first.shifts() && !shift_stays) through.shift = product.ShiftThrough(first);
    if (product.bias)
      std::ranges::transform(through.shift, product.bias->array->Floats(), through.shift.begin(),
                             std::plus());
    std::optional<Affine> bias = through.Then(last);
    if (!bias) return false;
    bias->scale = {1};
    Affine rest = first;
    for (size_t i = 0; shift_stays && i < rest.shift.size(); ++i)
      rest.shift[i] /= std::exchange(rest.scale[i], 1);

    if (trail && !Rewrite(*trail, product.bias ? Affine() : *bias)) return false;
    if (shift_stays && !Rewrite(*lead, rest))
      throw Unreadable{absl::InternalError("an op could not be fused")};
    if (lead && !shift_stays) {
      for (const Node* node : lead->nodes) work_.Remove(*node);
      work_.Reread(*product.node, *product.input, lead->input);
      work_.savings.fused += lead->nodes.size();
    }
    const auto store = [&](const Value& old, Array array) {
      work_.Reread(*product.node, old, work_.AddWeight(old, std::move(array)));
    };
    store(*product.weights, product.ScaledWeights(first, last));
    if (product.bias)
      store(*product.bias,
            Array::OfFloats(product.bias->array->dims, {bias->shift.begin(), bias->shift.end()}));
    return true;
  }

  Simplification& work_;
  std::optional<absl::flat_hash_set<const Value*>> sensitive_;
  std::deque<Chain> chains_;
  absl::flat_hash_map<const Value*, Chain*> ending_in_;
};

}  // namespace

void FuseAffineOps(Simplification& work) { Fuser(work).Run(); }

}  // namespace pdesc
